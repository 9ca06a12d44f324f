#include "parsers/rows/json_values.h"

/* Objects become maps when they have very many keys, or many of which each object has few. */
enum {
    MAX_STRUCT_FIELDS = 4096,
    MAX_SPARSE_FIELDS = 256,
    SPARSENESS = 16,
    /* The keys of the rows themselves stay columns for longer: a table may be wide, and have many gaps. */
    MAX_SPARSE_COLUMNS = 1024,
    COLUMN_SPARSENESS = 64,
    USES_OF_A_COLUMN = 4,
};

typedef struct gb_json_tally {
    gb_shape *shape;
    gb_json_key key;
    uint64_t last_object; /* the number of the last object that had this key */
    /* Objects mostly have their keys in the order of the one before. */
    struct gb_json_tally *likely_next;
    struct gb_json_tally *likely_first;
    uint64_t objects;
    uint64_t entries;
    size_t last_length;
} tally;

static gb_region *region_of(const gb_json_lexer *lex)
{
    return &lex->reader->parse->region;
}

static tally *tally_of(const gb_json_lexer *lex, gb_shape *shape)
{
    if (!shape->tally) {
        shape->tally = gb_region_alloc(region_of(lex), 1, sizeof(tally));
        *shape->tally = (tally){.shape = shape, .key = gb_json_key_of(shape->name)};
    }
    return shape->tally;
}

size_t gb_json_last_length(const gb_shape *shape)
{
    return shape->tally ? shape->tally->last_length : 0;
}

static const uint8_t *observe_other_number(gb_json_lexer *lex, const uint8_t *at, gb_shape *shape)
{
    gb_usual_float number;
    if (gb_json_float(lex, at, &number)) {
        shape->saw |= gb_float_evidence(&number);
        return at + number.size;
    }
    const uint8_t *end = gb_json_any_number(lex, at);
    if (end)
        shape->saw |= end[-1] <= '9' ? gb_number_evidence(gb_bytes_at(at, (size_t)(end - at))) : GB_SAW_FLOAT;
    return end;
}

static const uint8_t *observe_object(gb_json_lexer *lex, const uint8_t *at, gb_shape *shape, size_t depth);
static const uint8_t *observe_list(gb_json_lexer *lex, const uint8_t *at, gb_shape *shape, size_t depth);

static inline __attribute__((always_inline)) const uint8_t *observe(gb_json_lexer *lex, const uint8_t *at,
                                                                    gb_shape *shape, size_t depth)
{
    gb_bytes text;
    gb_plain_number number;
    if (*at == '"') {
        shape->saw |= GB_SAW_TEXT;
        return gb_json_take_string(lex, at, &text);
    }
    if (*at <= '9' && gb_json_plain_number(lex, at, &number)) {
        shape->saw |= gb_plain_evidence(&number);
        return at + number.size;
    }
    if ((*at == 't') | (*at == 'f') | (*at == 'n')) {
        shape->saw |= *at == 'n' ? 0 : GB_SAW_BOOL;
        return gb_json_word(lex, at);
    }
    if (*at == '{')
        return observe_object(lex, at, shape, depth + 1);
    return *at == '[' ? observe_list(lex, at, shape, depth + 1) : observe_other_number(lex, at, shape);
}

static const uint8_t *observe_list(gb_json_lexer *lex, const uint8_t *at, gb_shape *shape, size_t depth)
{
    gb_shape *item = shape->item ? shape->item : gb_shape_at(region_of(lex), &shape->item);
    size_t length = 0;
    bool more;
    shape->saw |= GB_SAW_LIST;
    for (at = gb_json_enter(lex, at, depth, &more); more; length++)
        at = gb_json_next(lex, observe(lex, at, item, depth), ']', &more);
    tally_of(lex, shape)->last_length = length;
    return at;
}

static bool is_better_as_map(const gb_shape *shape)
{
    size_t fields = gb_shape_member_count(shape);
    const tally *counts = shape->tally;
    return fields > MAX_STRUCT_FIELDS || (fields > MAX_SPARSE_FIELDS && counts->objects > SPARSENESS &&
                                          counts->objects * fields / SPARSENESS > counts->entries);
}

/* With a key of its own in each row, the gaps would grow as the square of the file. */
static bool are_rows_better_as_maps(const gb_shape *rows)
{
    size_t fields = gb_shape_member_count(rows);
    const tally *counts = rows->tally;
    if (fields <= MAX_SPARSE_FIELDS || counts->objects <= MAX_SPARSE_FIELDS)
        return false;
    return counts->objects * fields / COLUMN_SPARSENESS > counts->entries &&
           (fields > MAX_SPARSE_COLUMNS || counts->entries < fields * USES_OF_A_COLUMN);
}

void gb_json_settle_rows(gb_json_lexer *lex, gb_shape *rows)
{
    if (are_rows_better_as_maps(rows))
        gb_shape_make_map(region_of(lex), rows);
}

void gb_json_mix_as_json(gb_shape *shape)
{
    shape->mixes_as_json = true;
    if (shape->item)
        gb_json_mix_as_json(shape->item);
    if (shape->entry)
        gb_json_mix_as_json(shape->entry);
    for (size_t i = 0; i < gb_shape_member_count(shape); i++)
        gb_json_mix_as_json(gb_shape_member_at(shape, i));
}

static const uint8_t *find_member(gb_json_lexer *lex, const uint8_t *at, gb_shape *shape, size_t depth,
                                  tally **ret_member)
{
    gb_bytes name;
    at = gb_json_take_key(lex, at, &name);
    if (!at)
        return NULL;
    /* Rows are judged at the end, when the first keys have had their chance to come again. */
    bool is_crowded =
        depth > 1 ? is_better_as_map(shape)
                  : gb_shape_member_count(shape) > MAX_STRUCT_FIELDS && are_rows_better_as_maps(shape);
    if (is_crowded)
        gb_shape_make_map(region_of(lex), shape);
    *ret_member = tally_of(lex, shape->entry ? shape->entry : gb_shape_member(region_of(lex), shape, name));
    return at;
}

static const uint8_t *observe_object(gb_json_lexer *lex, const uint8_t *at, gb_shape *shape, size_t depth)
{
    tally *own = tally_of(lex, shape);
    tally **likely = &own->likely_first;
    uint64_t number = ++own->objects;
    bool more;
    shape->saw |= GB_SAW_OBJECT;
    for (at = gb_json_enter(lex, at, depth, &more); more; own->entries++) {
        tally *member = *likely;
        if (member && !shape->entry && gb_json_key_is_at(lex, &member->key, at))
            at += member->key.name.size + 2;
        else if (!(at = find_member(lex, at, shape, depth, &member)))
            return NULL;
        if (member->last_object == number && !shape->entry)
            gb_json_remember(lex, &lex->duplicate_line, at);
        member->last_object = number;
        *likely = member;
        likely = &member->likely_next;
        at = gb_json_colon(lex, at);
        at = gb_json_next(lex, at ? observe(lex, at, member->shape, depth) : NULL, '}', &more);
    }
    return at;
}

const uint8_t *gb_json_observe(gb_json_lexer *lex, const uint8_t *at, gb_shape *rows)
{
    return observe(lex, at, rows, 0);
}

/* A list of what was seen, the evidence of the items or null, and then each key and its evidence. */
bool gb_json_evidence_write(const gb_shape *shape, gb_tape *out)
{
    if (shape->entry || gb_shape_member_count(shape) > MAX_SPARSE_FIELDS)
        return false;
    gb_tape_list(out);
    gb_tape_uint(out, shape->saw);
    if (!shape->item)
        gb_tape_null(out);
    else if (!gb_json_evidence_write(shape->item, out))
        return false;
    for (size_t i = 0; i < gb_shape_member_count(shape); i++) {
        gb_tape_bytes(out, gb_shape_member_at(shape, i)->name);
        if (!gb_json_evidence_write(gb_shape_member_at(shape, i), out))
            return false;
    }
    gb_tape_end(out);
    return true;
}

bool gb_json_evidence_absorb(gb_region *region, gb_shape *shape, gb_value evidence)
{
    gb_iter rest = gb_value_iter(evidence);
    shape->saw |= (uint32_t)gb_value_uint(gb_iter_next(&rest));
    gb_value item = gb_iter_next(&rest);
    if (gb_value_kind(item) == GB_LIST &&
        !gb_json_evidence_absorb(region, gb_shape_at(region, &shape->item), item))
        return false;
    while (rest.left > 1) {
        gb_shape *member = gb_shape_member(region, shape, gb_value_bytes(gb_iter_next(&rest)));
        if (!gb_json_evidence_absorb(region, member, gb_iter_next(&rest)))
            return false;
    }
    return gb_shape_member_count(shape) <= MAX_SPARSE_FIELDS;
}

static bool is_mixed(const gb_shape *values)
{
    static const uint32_t kinds[] = {GB_SAW_BOOL, GB_SAW_INTEGER | GB_SAW_FLOAT, GB_SAW_TEXT, GB_SAW_LIST,
                                     GB_SAW_OBJECT | GB_SAW_MAP};
    if (!values)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < GB_COUNT(kinds); i++)
        count += (values->saw & kinds[i]) != 0;
    for (size_t i = 0; i < gb_shape_member_count(values); i++) {
        if (is_mixed(gb_shape_member_at(values, i)))
            return true;
    }
    return count > 1 || is_mixed(values->item) || is_mixed(values->entry);
}

/* Beside texts, we take NaN for bytes that excuse the path. A loader takes it for null. */
static bool has_odd_bytes(const gb_shape *files)
{
    while (files->item)
        files = files->item;
    size_t position = gb_name_index_find(&files->index, GB_LITERAL("bytes"));
    const gb_shape *contents =
        position < gb_shape_member_count(files) ? gb_shape_member_at(files, position) : files->entry;
    return contents && (contents->saw & GB_SAW_FLOAT);
}

/* Lists count on neither side, as in the check of the paths. Pillow follows nothing. */
bool gb_json_mixes_files(const gb_shape *values, const gb_feature *feature)
{
    while (feature->kind == GB_FEATURE_LIST)
        feature = feature->children;
    if (!values)
        return false;
    if (feature->kind == GB_FEATURE_MEDIA)
        return has_odd_bytes(values) || (strcmp(feature->report_name, "image") != 0 && is_mixed(values));
    for (size_t i = 0; i < feature->child_count; i++) {
        const gb_feature *child = &feature->children[i];
        size_t position = gb_name_index_find(&values->index, gb_bytes_of(child->field.name));
        bool is_member = position < gb_shape_member_count(values);
        if (gb_json_mixes_files(is_member ? gb_shape_member_at(values, position) : values->entry, child))
            return true;
    }
    return gb_json_mixes_files(values->item, feature);
}
