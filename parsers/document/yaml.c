#include "parsers/document/yaml.h"

#include <search.h>

#include "parsers/document/yaml_events.h"
#include "parsers/document/yaml_pyyaml.h"
#include "parsers/document/yaml_schema.h"
#include "parsers/text/keys.h"
#include "parsers/text/text.h"
#include "worker/wire/families/document.h"

/* Aliases may add this many bytes of values, and so many more for each byte of text. */
#define ALIAS_BYTES (8 * GB_MIB)
#define ALIAS_BYTES_PER_BYTE 64
#define SHOWN_BYTES 48

typedef enum {
    AS_VALUE,
    AS_NAME,
    AS_VERSION,
    AS_KEY,
} role;

typedef struct {
    const char *name;
    gb_value value; /* absent while its node is still open */
    size_t height;
    bool is_merge_key;
} anchor;

typedef struct {
    gb_yaml_events events;
    gb_tape document;
    gb_region region; /* the document's anchors */
    void *anchors;    /* a search tree of those */
    size_t depth;
    size_t deepest; /* within the node being read */
    uint64_t alias_bytes_left;
} reader;

static bool read_node(reader *yaml, role as);

static int by_name(const void *left, const void *right)
{
    return strcmp(((const anchor *)left)->name, ((const anchor *)right)->name);
}

static anchor *open_anchor(reader *yaml, const yaml_char_t *name)
{
    anchor *fresh = gb_region_alloc(&yaml->region, 1, sizeof *fresh);
    fresh->name = gb_region_copy(&yaml->region, gb_bytes_of((const char *)name));
    anchor **slot = tsearch(fresh, &yaml->anchors, by_name);
    *slot = fresh;
    return fresh;
}

static void leave_in_region(void *item)
{
    (void)item;
}

static void forget_anchors(reader *yaml)
{
    tdestroy(yaml->anchors, leave_in_region);
    yaml->anchors = NULL;
    gb_region_clear(&yaml->region);
}

static bool reach_depth(reader *yaml, size_t depth)
{
    gb_where where = gb_yaml_place(&yaml->events);
    yaml->deepest = GB_MAX(yaml->deepest, depth);
    return gb_check_depth(yaml->events.parse, depth, &where);
}

/* NULL if there is none. */
static const anchor *anchor_of_alias(const reader *yaml)
{
    anchor wanted = {.name = (const char *)yaml->events.current.data.alias.anchor};
    anchor **slot = tfind(&wanted, &yaml->anchors, by_name);
    return slot ? *slot : NULL;
}

static bool read_alias(reader *yaml)
{
    const anchor *named = anchor_of_alias(yaml);
    if (!named)
        return gb_yaml_fail(&yaml->events, GB_MALFORMED_YAML, "this alias has no anchor before it");
    if (!gb_value_present(named->value))
        return gb_yaml_fail(&yaml->events, GB_LIMIT_ALIASES,
                            "this alias is inside its own anchor, so it never ends");
    size_t size = gb_value_encoding(named->value).size;
    if (size > yaml->alias_bytes_left)
        return gb_yaml_fail(&yaml->events, GB_LIMIT_ALIASES,
                            "aliases may add 8 MiB, and 64 times the size of the text");
    yaml->alias_bytes_left -= size;
    gb_tape_value(&yaml->document, named->value);
    return gb_charge_expanded(yaml->events.parse, size) && reach_depth(yaml, yaml->depth + named->height);
}

static gb_yaml_type judge_number(reader *yaml, gb_bytes text, role as)
{
    bool is_text;
    const char *doubt = gb_yaml_number_doubt(text, as == AS_VERSION, &is_text);
    if (!doubt)
        return GB_YAML_PLAIN;
    gb_where where = gb_yaml_place(&yaml->events);
    gb_add_finding(yaml->events.parse, GB_NOTE_YAML_NUMBER, &where, "%.*s %s",
                   (int)GB_MIN(text.size, SHOWN_BYTES), (const char *)text.data, doubt);
    return is_text ? GB_YAML_TEXT : GB_YAML_PLAIN;
}

static bool read_scalar(reader *yaml, role as)
{
    const char *tag = (const char *)yaml->events.current.data.scalar.tag;
    gb_bytes text = gb_yaml_scalar_text(&yaml->events);
    if (yaml->events.options->scalar_text)
        text = yaml->events.options->scalar_text(yaml->events.options->context, tag, text);
    gb_yaml_type type =
        yaml->events.current.data.scalar.style == YAML_PLAIN_SCALAR_STYLE ? GB_YAML_PLAIN : GB_YAML_TEXT;
    if (tag)
        type = gb_yaml_tag_type(tag);
    if (as == AS_KEY || (yaml->events.options->scalars_are_text && text.size > 0))
        type = GB_YAML_TEXT;
    if (as == AS_NAME && type == GB_YAML_PLAIN) {
        if (gb_yaml_scalar_write(text, GB_YAML_NULL, &yaml->document))
            return true;
        type = GB_YAML_TEXT;
    }
    if (type == GB_YAML_PLAIN)
        type = judge_number(yaml, text, as);
    return gb_yaml_scalar_write(text, type, &yaml->document) ||
           gb_yaml_fail(&yaml->events, GB_MALFORMED_YAML, "the value is not of the type that its tag names");
}

static bool read_sequence(reader *yaml, role as)
{
    gb_tape_list(&yaml->document);
    while (gb_yaml_advance(&yaml->events)) {
        if (yaml->events.current.type == YAML_SEQUENCE_END_EVENT) {
            gb_tape_end(&yaml->document);
            return true;
        }
        if (!read_node(yaml, as))
            break;
    }
    return false;
}

static role role_under(const reader *yaml, gb_bytes key)
{
    const char *const *name_keys = yaml->events.options->name_keys;
    if (name_keys && gb_word_index(name_keys, key) >= 0)
        return AS_NAME;
    static const char *const versioned[] = {"python", "py",   "go",  "php",     "ruby",
                                            "perl",   "node", "tag", "release", NULL};
    return gb_text_names_version(key) || gb_word_index(versioned, key) >= 0 ? AS_VERSION : AS_VALUE;
}

/* Gives the role of the key's value. */
static bool read_key(reader *yaml, role *ret_role)
{
    gb_tape_mark start = gb_tape_here(&yaml->document);
    gb_where where = gb_yaml_place(&yaml->events);
    if (!read_node(yaml, AS_KEY))
        return false;
    gb_value key = gb_tape_value_at(&yaml->document, start);
    *ret_role = role_under(yaml, gb_value_bytes(key));
    if (gb_value_kind(key) == GB_TEXT)
        return true;
    if (gb_value_kind(key) == GB_LIST || gb_value_kind(key) == GB_MAP) {
        gb_add_finding(yaml->events.parse, GB_NOTE_YAML_KEY, &where, NULL);
        if (yaml->events.options->has_complex_key)
            *yaml->events.options->has_complex_key = true;
    }
    GB_AUTO(gb_buffer) text = {0};
    gb_yaml_value_spell(key, &text);
    gb_tape_rollback(&yaml->document, start);
    gb_tape_text(&yaml->document, gb_buffer_bytes(&text));
    return true;
}

static bool at_merge_key(const reader *yaml)
{
    if (yaml->events.current.type == YAML_ALIAS_EVENT) {
        const anchor *named = anchor_of_alias(yaml);
        return named && named->is_merge_key;
    }
    return yaml->events.current.type == YAML_SCALAR_EVENT &&
           gb_pyyaml_is_merge_key(&yaml->events.current, gb_yaml_scalar_text(&yaml->events));
}

static bool read_entry(reader *yaml, gb_tape *merged)
{
    role as;
    bool merges = at_merge_key(yaml);
    gb_tape_mark key_start = gb_tape_here(&yaml->document);
    if (!read_key(yaml, &as) || !gb_yaml_advance(&yaml->events))
        return false;
    gb_tape_mark value_start = gb_tape_here(&yaml->document);
    if (!read_node(yaml, as))
        return false;
    gb_value value = gb_tape_value_at(&yaml->document, value_start);
    if (merges && gb_merge_add(merged, value))
        gb_tape_rollback(&yaml->document, key_start);
    return true;
}

static void close_mapping(reader *yaml, gb_tape_mark start, gb_where where, gb_tape *merged)
{
    GB_AUTO(gb_buffer) key = {0};
    gb_tape_end(&yaml->document);
    gb_repeats repeats = gb_map_drop_repeats(&yaml->document, start, &key, yaml->events.options->dropped);
    if (repeats != GB_NO_REPEATS) {
        const gb_code *code = repeats == GB_REPEATS_DIFFER ? yaml->events.options->duplicate_code : NULL;
        where.object = gb_buffer_bytes(&key);
        gb_add_finding(yaml->events.parse, code ? code : GB_NOTE_DUPLICATE_KEY, &where, NULL);
    }
    gb_merge_finish(merged, &yaml->document, start, yaml->events.options->dropped);
}

static bool read_mapping(reader *yaml)
{
    GB_AUTO(gb_tape) merged = {0};
    gb_tape_mark start = gb_tape_here(&yaml->document);
    gb_where where = gb_yaml_place(&yaml->events);
    gb_tape_map(&yaml->document);
    while (gb_yaml_advance(&yaml->events)) {
        if (yaml->events.current.type == YAML_MAPPING_END_EVENT) {
            close_mapping(yaml, start, where, &merged);
            return true;
        }
        if (!read_entry(yaml, &merged))
            break;
    }
    return false;
}

static void report_tag(reader *yaml, const char *tag, const gb_code *code)
{
    GB_AUTO(gb_buffer) spelled = {0};
    gb_yaml_tag_spell(tag, &spelled);
    gb_where where = gb_yaml_place(&yaml->events);
    bool names_file = code == GB_EXTERNAL_REF_YAML_INCLUDE && yaml->events.current.type == YAML_SCALAR_EVENT;
    if (names_file)
        where.target = gb_yaml_scalar_text(&yaml->events);
    gb_add_finding(yaml->events.parse, code, &where, "%s", gb_buffer_string(&spelled));
}

static bool check_for_pyyaml(reader *yaml, role as)
{
    const gb_yaml_options *options = yaml->events.options;
    gb_yaml_scalar scalar = {
        .event = &yaml->events.current,
        .text = gb_yaml_scalar_text(&yaml->events),
        .is_key = as == AS_KEY,
        .is_name = as == AS_NAME,
    };
    if (options->has_false_name)
        *options->has_false_name |= gb_pyyaml_may_see_false(&scalar);
    if (options->has_tag_before_comma)
        *options->has_tag_before_comma |= gb_pyyaml_reads_on_in_tag(&scalar, &yaml->events.parser);
    const char *doubt = options->is_for_pyyaml ? gb_pyyaml_doubt(&scalar) : NULL;
    return !doubt || gb_yaml_fail(&yaml->events, GB_MALFORMED_YAML, doubt);
}

static bool read_content(reader *yaml, role as)
{
    if (yaml->events.current.type == YAML_SCALAR_EVENT)
        return check_for_pyyaml(yaml, as) && read_scalar(yaml, as);
    bool is_sequence = yaml->events.current.type == YAML_SEQUENCE_START_EVENT;
    bool read =
        reach_depth(yaml, ++yaml->depth) && (is_sequence ? read_sequence(yaml, as) : read_mapping(yaml));
    yaml->depth--;
    return read;
}

static bool read_tagged(reader *yaml, role as)
{
    const char *tag = (const char *)yaml->events.current.data.scalar.tag;
    const gb_code *code = tag && !yaml->events.options->tags_are_data ? gb_yaml_tag_code(tag) : NULL;
    /* PyYAML takes such a mapping for the value of its key "=". */
    if (tag && yaml->events.current.type == YAML_MAPPING_START_EVENT &&
        !yaml->events.options->tags_are_data && gb_yaml_tag_is_scalar(tag))
        return gb_yaml_fail(&yaml->events, GB_MALFORMED_YAML, "a mapping has the tag of a scalar");
    bool is_kept = code && yaml->events.options->keeps_tags && as != AS_KEY;
    if (code && (code != GB_NOTE_YAML_TAG || !is_kept))
        report_tag(yaml, tag, code);
    if (!is_kept)
        return read_content(yaml, as);
    GB_AUTO(gb_buffer) spelled = {0};
    gb_yaml_tag_spell(tag, &spelled);
    gb_tape_map(&yaml->document);
    gb_tape_text(&yaml->document, gb_buffer_bytes(&spelled));
    if (!reach_depth(yaml, ++yaml->depth) || !read_content(yaml, as))
        return false;
    yaml->depth--;
    gb_tape_end(&yaml->document);
    return true;
}

/* Reads the node that starts at the current event, and ends on its last. */
static bool read_node(reader *yaml, role as)
{
    if (yaml->events.current.type == YAML_ALIAS_EVENT)
        return read_alias(yaml);
    /* The events of all three kinds of node start with the anchor and the tag. */
    const yaml_char_t *name = yaml->events.current.data.scalar.anchor;
    if (!name)
        return read_tagged(yaml, as);
    anchor *named = open_anchor(yaml, name);
    named->is_merge_key = at_merge_key(yaml);
    gb_tape_mark start = gb_tape_here(&yaml->document);
    size_t deepest_outside = yaml->deepest;
    yaml->deepest = yaml->depth;
    if (!read_tagged(yaml, as))
        return false;
    gb_bytes encoding = gb_value_encoding(gb_tape_value_at(&yaml->document, start));
    named->value.at = (const uint8_t *)gb_region_copy(&yaml->region, encoding);
    named->height = yaml->deepest - yaml->depth;
    yaml->deepest = GB_MAX(yaml->deepest, deepest_outside);
    return true;
}

/* libyaml follows YAML 1.1 here, which let a directive end the document before it. */
static bool check_directives(reader *yaml, bool follows_open_document)
{
    bool has_directives = yaml->events.current.data.document_start.version_directive ||
                          yaml->events.current.data.document_start.tag_directives.start;
    return !has_directives || !follows_open_document ||
           gb_yaml_fail(&yaml->events, GB_MALFORMED_YAML,
                        "a directive needs a line ... to end the document before it");
}

static bool read_stream(reader *yaml, bool (*use)(void *context, gb_value document), void *context)
{
    bool is_open = false;
    while (gb_yaml_advance(&yaml->events)) {
        if (yaml->events.current.type == YAML_STREAM_END_EVENT)
            return true;
        if (yaml->events.current.type == YAML_DOCUMENT_END_EVENT)
            is_open = yaml->events.current.data.document_end.implicit;
        if (yaml->events.current.type != YAML_DOCUMENT_START_EVENT)
            continue;
        gb_tape_reset(&yaml->document);
        forget_anchors(yaml);
        if (!check_directives(yaml, is_open) || !gb_yaml_advance(&yaml->events) || !read_node(yaml, AS_VALUE))
            return false;
        if (yaml->document.buffer.failed)
            return gb_yaml_fail(&yaml->events, GB_LIMIT_MEMORY, "values of over 4 GiB");
        if (!use(context, gb_tape_root(&yaml->document)))
            return false;
    }
    return false;
}

bool gb_yaml_read_each(gb_parse *parse, gb_bytes text, const gb_yaml_options *options,
                       bool (*use)(void *context, gb_value document), void *context)
{
    static const gb_yaml_options usual = {0};
    reader yaml = {
        .events = {.parse = parse, .options = options ? options : &usual},
        .alias_bytes_left = ALIAS_BYTES + ALIAS_BYTES_PER_BYTE * text.size,
    };
    bool read = gb_yaml_events_start(&yaml.events, text) && read_stream(&yaml, use, context);
    forget_anchors(&yaml);
    gb_tape_clear(&yaml.document);
    gb_yaml_events_clear(&yaml.events);
    return read;
}

typedef struct {
    gb_tape *out;
    size_t count;
} collector;

static bool keep_first(void *context, gb_value document)
{
    collector *documents = context;
    if (documents->count++ == 0)
        gb_tape_value(documents->out, document);
    return true;
}

bool gb_yaml_read(gb_parse *parse, gb_bytes text, const gb_yaml_options *options, gb_tape *out)
{
    collector documents = {.out = out};
    gb_tape_mark start = gb_tape_here(out);
    bool read = gb_yaml_read_each(parse, text, options, keep_first, &documents);
    if (read && documents.count > 1)
        read = gb_text_fail(parse, options ? options->fault : NULL, GB_MALFORMED_YAML,
                            GB_AT(.member = options ? options->member : (gb_bytes){0}),
                            "there is more than one document");
    if (!read)
        gb_tape_rollback(out, start);
    else if (documents.count == 0)
        gb_tape_null(out);
    return read;
}
