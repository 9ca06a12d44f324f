#include "parsers/document/yaml.h"

#include <search.h>
#include <stdio.h>
#include <yaml.h>

#include "parsers/document/yaml_pyyaml.h"
#include "parsers/document/yaml_schema.h"
#include "parsers/document/yaml_surrogates.h"
#include "parsers/text/encoding.h"
#include "parsers/text/keys.h"
#include "parsers/text/text.h"
#include "worker/base/utf8.h"
#include "worker/wire/families/document.h"

/* Aliases may add this many bytes of values, and so many more for each byte of text. */
#define ALIAS_BYTES (8 * GB_MIB)
#define ALIAS_BYTES_PER_BYTE 64
/* libyaml compares each %TAG of a document with all the others, and with every tag. */
#define MAX_TAG_DIRECTIVES 256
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
    gb_parse *parse;
    const gb_yaml_options *options;
    gb_bytes text;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t given; /* bytes that libyaml has had */
    bool hides_surrogates;
    gb_buffer scalar; /* of the event, if its surrogates were restored */
    gb_tape document;
    gb_region region; /* the document's anchors */
    void *anchors;    /* a search tree of those */
    size_t depth;
    size_t deepest; /* within the node being read */
    uint64_t alias_bytes_left;
} reader;

static bool read_node(reader *yaml, role as);

static gb_where place_of(const reader *yaml, yaml_mark_t mark)
{
    return (gb_where){
        .member = yaml->options->member,
        .line = yaml->options->lines_before + mark.line + 1,
        .column = mark.column + 1,
    };
}

static bool fail(reader *yaml, const gb_code *code, yaml_mark_t mark, const char *detail)
{
    gb_where where = place_of(yaml, mark);
    if (gb_code_in_class(code, "limit"))
        return gb_fail(yaml->parse, code, &where, "%s", detail);
    return gb_text_fail(yaml->parse, yaml->options->fault, code, &where, detail);
}

static bool fail_here(reader *yaml, const gb_code *code, const char *detail)
{
    return fail(yaml, code, yaml->event.start_mark, detail);
}

static bool fail_as_libyaml_says(reader *yaml)
{
    const yaml_parser_t *parser = &yaml->parser;
    const char *problem = parser->problem ? parser->problem : "libyaml gave up";
    if (parser->error == YAML_READER_ERROR) {
        gb_where at = gb_text_place(yaml->text, parser->problem_offset);
        const gb_code *code = gb_utf8_valid(yaml->text) ? GB_MALFORMED_YAML : GB_MALFORMED_ENCODING;
        return fail(yaml, code, (yaml_mark_t){.line = at.line - 1, .column = at.column - 1}, problem);
    }
    char detail[160];
    snprintf(detail, sizeof detail, "%s%s%s", problem, parser->context ? " " : "",
             parser->context ? parser->context : "");
    return fail(yaml, GB_MALFORMED_YAML, parser->problem_mark, detail);
}

static gb_bytes scalar_text(const reader *yaml)
{
    if (yaml->scalar.size > 0)
        return gb_buffer_bytes(&yaml->scalar);
    return gb_bytes_at(yaml->event.data.scalar.value, yaml->event.data.scalar.length);
}

static void restore_scalar(reader *yaml)
{
    bool has_escapes = yaml->event.data.scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    gb_where where = place_of(yaml, yaml->event.start_mark);
    if (gb_yaml_restore_surrogates(scalar_text(yaml), has_escapes, &yaml->scalar))
        gb_add_finding(yaml->parse, GB_NOTE_LONE_SURROGATE, &where, NULL);
}

static bool advance(reader *yaml)
{
    yaml_event_delete(&yaml->event);
    yaml->scalar.size = 0;
    if (!yaml_parser_parse(&yaml->parser, &yaml->event))
        return !yaml->parse->failed && fail_as_libyaml_says(yaml);
    if (yaml->hides_surrogates && yaml->event.type == YAML_SCALAR_EVENT)
        restore_scalar(yaml);
    return true;
}

/* libyaml reads all the directives of a document within one call, so this is the place to stop it. */
static int give_text(void *context, unsigned char *to, size_t capacity, size_t *ret_size)
{
    reader *yaml = context;
    if (yaml->parser.tag_directives.top - yaml->parser.tag_directives.start > MAX_TAG_DIRECTIVES)
        return fail(yaml, GB_LIMIT_MARKUP, yaml->parser.mark, "too many %TAG directives");
    gb_bytes piece = gb_bytes_slice(yaml->text, yaml->given, capacity);
    if (piece.size > 0)
        memcpy(to, piece.data, piece.size);
    yaml->given += piece.size;
    *ret_size = piece.size;
    return true;
}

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
    gb_where where = place_of(yaml, yaml->event.start_mark);
    yaml->deepest = GB_MAX(yaml->deepest, depth);
    return gb_check_depth(yaml->parse, depth, &where);
}

/* NULL if there is none. */
static const anchor *anchor_of_alias(const reader *yaml)
{
    anchor wanted = {.name = (const char *)yaml->event.data.alias.anchor};
    anchor **slot = tfind(&wanted, &yaml->anchors, by_name);
    return slot ? *slot : NULL;
}

static bool read_alias(reader *yaml)
{
    const anchor *named = anchor_of_alias(yaml);
    if (!named)
        return fail_here(yaml, GB_MALFORMED_YAML, "this alias has no anchor before it");
    if (!gb_value_present(named->value))
        return fail_here(yaml, GB_LIMIT_ALIASES, "this alias is inside its own anchor, so it never ends");
    size_t size = gb_value_encoding(named->value).size;
    if (size > yaml->alias_bytes_left)
        return fail_here(yaml, GB_LIMIT_ALIASES, "aliases may add 8 MiB, and 64 times the size of the text");
    yaml->alias_bytes_left -= size;
    gb_tape_value(&yaml->document, named->value);
    return gb_charge_expanded(yaml->parse, size) && reach_depth(yaml, yaml->depth + named->height);
}

static gb_yaml_type judge_number(reader *yaml, gb_bytes text, role as)
{
    bool is_text;
    const char *doubt = gb_yaml_number_doubt(text, as == AS_VERSION, &is_text);
    if (!doubt)
        return GB_YAML_PLAIN;
    gb_where where = place_of(yaml, yaml->event.start_mark);
    gb_add_finding(yaml->parse, GB_NOTE_YAML_NUMBER, &where, "%.*s %s", (int)GB_MIN(text.size, SHOWN_BYTES),
                   (const char *)text.data, doubt);
    return is_text ? GB_YAML_TEXT : GB_YAML_PLAIN;
}

static bool read_scalar(reader *yaml, role as)
{
    const char *tag = (const char *)yaml->event.data.scalar.tag;
    gb_bytes text = scalar_text(yaml);
    if (yaml->options->scalar_text)
        text = yaml->options->scalar_text(yaml->options->context, tag, text);
    gb_yaml_type type =
        yaml->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE ? GB_YAML_PLAIN : GB_YAML_TEXT;
    if (tag)
        type = gb_yaml_tag_type(tag);
    if (as == AS_KEY || (yaml->options->scalars_are_text && text.size > 0))
        type = GB_YAML_TEXT;
    if (as == AS_NAME && type == GB_YAML_PLAIN) {
        if (gb_yaml_scalar_write(text, GB_YAML_NULL, &yaml->document))
            return true;
        type = GB_YAML_TEXT;
    }
    if (type == GB_YAML_PLAIN)
        type = judge_number(yaml, text, as);
    return gb_yaml_scalar_write(text, type, &yaml->document) ||
           fail_here(yaml, GB_MALFORMED_YAML, "the value is not of the type that its tag names");
}

static bool read_sequence(reader *yaml, role as)
{
    gb_tape_list(&yaml->document);
    while (advance(yaml)) {
        if (yaml->event.type == YAML_SEQUENCE_END_EVENT) {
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
    const char *const *name_keys = yaml->options->name_keys;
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
    gb_where where = place_of(yaml, yaml->event.start_mark);
    if (!read_node(yaml, AS_KEY))
        return false;
    gb_value key = gb_tape_value_at(&yaml->document, start);
    *ret_role = role_under(yaml, gb_value_bytes(key));
    if (gb_value_kind(key) == GB_TEXT)
        return true;
    if (gb_value_kind(key) == GB_LIST || gb_value_kind(key) == GB_MAP) {
        gb_add_finding(yaml->parse, GB_NOTE_YAML_KEY, &where, NULL);
        if (yaml->options->has_complex_key)
            *yaml->options->has_complex_key = true;
    }
    GB_AUTO(gb_buffer) text = {0};
    gb_yaml_value_spell(key, &text);
    gb_tape_rollback(&yaml->document, start);
    gb_tape_text(&yaml->document, gb_buffer_bytes(&text));
    return true;
}

static bool at_merge_key(const reader *yaml)
{
    if (yaml->event.type == YAML_ALIAS_EVENT) {
        const anchor *named = anchor_of_alias(yaml);
        return named && named->is_merge_key;
    }
    return yaml->event.type == YAML_SCALAR_EVENT && gb_pyyaml_is_merge_key(&yaml->event, scalar_text(yaml));
}

static bool read_entry(reader *yaml, gb_tape *merged)
{
    role as;
    bool merges = at_merge_key(yaml);
    gb_tape_mark key_start = gb_tape_here(&yaml->document);
    if (!read_key(yaml, &as) || !advance(yaml))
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
    gb_repeats repeats = gb_map_drop_repeats(&yaml->document, start, &key);
    if (repeats != GB_NO_REPEATS) {
        const gb_code *code = repeats == GB_REPEATS_DIFFER ? yaml->options->duplicate_code : NULL;
        where.object = gb_buffer_bytes(&key);
        gb_add_finding(yaml->parse, code ? code : GB_NOTE_DUPLICATE_KEY, &where, NULL);
    }
    gb_merge_finish(merged, &yaml->document, start);
}

static bool read_mapping(reader *yaml)
{
    GB_AUTO(gb_tape) merged = {0};
    gb_tape_mark start = gb_tape_here(&yaml->document);
    gb_where where = place_of(yaml, yaml->event.start_mark);
    gb_tape_map(&yaml->document);
    while (advance(yaml)) {
        if (yaml->event.type == YAML_MAPPING_END_EVENT) {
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
    gb_where where = place_of(yaml, yaml->event.start_mark);
    bool names_file = code == GB_EXTERNAL_REF_YAML_INCLUDE && yaml->event.type == YAML_SCALAR_EVENT;
    if (names_file)
        where.target = scalar_text(yaml);
    gb_add_finding(yaml->parse, code, &where, "%s", gb_buffer_string(&spelled));
}

static bool check_for_pyyaml(reader *yaml, role as)
{
    const gb_yaml_options *options = yaml->options;
    gb_yaml_scalar scalar = {
        .event = &yaml->event,
        .text = scalar_text(yaml),
        .is_key = as == AS_KEY,
        .is_name = as == AS_NAME,
    };
    if (options->has_false_name)
        *options->has_false_name |= gb_pyyaml_may_see_false(&scalar);
    if (options->has_tag_before_comma)
        *options->has_tag_before_comma |= gb_pyyaml_reads_on_in_tag(&scalar, &yaml->parser);
    const char *doubt = options->is_for_pyyaml ? gb_pyyaml_doubt(&scalar) : NULL;
    return !doubt || fail_here(yaml, GB_MALFORMED_YAML, doubt);
}

static bool read_content(reader *yaml, role as)
{
    if (yaml->event.type == YAML_SCALAR_EVENT)
        return check_for_pyyaml(yaml, as) && read_scalar(yaml, as);
    bool is_sequence = yaml->event.type == YAML_SEQUENCE_START_EVENT;
    bool read =
        reach_depth(yaml, ++yaml->depth) && (is_sequence ? read_sequence(yaml, as) : read_mapping(yaml));
    yaml->depth--;
    return read;
}

static bool read_tagged(reader *yaml, role as)
{
    const char *tag = (const char *)yaml->event.data.scalar.tag;
    const gb_code *code = tag && !yaml->options->tags_are_data ? gb_yaml_tag_code(tag) : NULL;
    /* PyYAML takes such a mapping for the value of its key "=". */
    if (tag && yaml->event.type == YAML_MAPPING_START_EVENT && !yaml->options->tags_are_data &&
        gb_yaml_tag_is_scalar(tag))
        return fail_here(yaml, GB_MALFORMED_YAML, "a mapping has the tag of a scalar");
    bool is_kept = code && yaml->options->keeps_tags && as != AS_KEY;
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
    if (yaml->event.type == YAML_ALIAS_EVENT)
        return read_alias(yaml);
    /* The events of all three kinds of node start with the anchor and the tag. */
    const yaml_char_t *name = yaml->event.data.scalar.anchor;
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
    bool has_directives = yaml->event.data.document_start.version_directive ||
                          yaml->event.data.document_start.tag_directives.start;
    return !has_directives || !follows_open_document ||
           fail_here(yaml, GB_MALFORMED_YAML, "a directive needs a line ... to end the document before it");
}

static bool read_stream(reader *yaml, bool (*use)(void *context, gb_value document), void *context)
{
    bool is_open = false;
    while (advance(yaml)) {
        if (yaml->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (yaml->event.type == YAML_DOCUMENT_END_EVENT)
            is_open = yaml->event.data.document_end.implicit;
        if (yaml->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        gb_tape_reset(&yaml->document);
        forget_anchors(yaml);
        if (!check_directives(yaml, is_open) || !advance(yaml) || !read_node(yaml, AS_VALUE))
            return false;
        if (yaml->document.buffer.failed)
            return fail_here(yaml, GB_LIMIT_MEMORY, "values of over 4 GiB");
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
        .parse = parse,
        .options = options ? options : &usual,
        .text = gb_bytes_slice(text, gb_encoding_mark_size(text, GB_ENCODING_UTF8), SIZE_MAX),
        .alias_bytes_left = ALIAS_BYTES + ALIAS_BYTES_PER_BYTE * text.size,
    };
    GB_AUTO(gb_buffer) hidden = {0};
    yaml.hides_surrogates = gb_yaml_hide_surrogates(yaml.text, &hidden);
    if (yaml.hides_surrogates)
        yaml.text = gb_buffer_bytes(&hidden);
    if (yaml.options->fault)
        yaml.options->fault->code = NULL;
    if (!yaml_parser_initialize(&yaml.parser))
        return gb_fail(parse, GB_LIMIT_MEMORY, NULL, NULL);
    yaml_parser_set_encoding(&yaml.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input(&yaml.parser, give_text, &yaml);
    bool read = read_stream(&yaml, use, context);
    forget_anchors(&yaml);
    gb_tape_clear(&yaml.document);
    gb_buffer_clear(&yaml.scalar);
    yaml_event_delete(&yaml.event);
    yaml_parser_delete(&yaml.parser);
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
