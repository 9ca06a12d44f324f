/* JSON, YAML and XML as artifacts. */
#include "parsers/document/formats.h"

#include <ctype.h>

#include "parsers/core/open.h"
#include "parsers/document/json_cells.h"
#include "parsers/document/json_comments.h"
#include "parsers/document/keras.h"
#include "parsers/document/model_config.h"
#include "parsers/document/onnx_json.h"
#include "parsers/document/reference_probe.h"
#include "parsers/document/reference_spec.h"
#include "parsers/document/xml.h"
#include "parsers/document/xml_encoding.h"
#include "parsers/document/xml_vocabulary.h"
#include "parsers/document/yaml.h"
#include "parsers/template/embedded.h"
#include "parsers/text/encoding.h"
#include "parsers/text/json.h"
#include "parsers/text/text.h"
#include "worker/wire/families/document.h"

#define JSON_SUFFIXES ".json .jsonc .code-workspace .geojson .topojson .jsonld .ipynb .webmanifest .har"
#define YAML_SUFFIXES ".yaml .yml .cff"
#define XML_SUFFIXES                                                                                 \
    ".xml .svg .xsd .xsl .xslt .rdf .rss .atom .xhtml .pom .nuspec .kml .gpx .owl .tmx .xliff .xlf " \
    ".graphml .wsdl .svgz"

bool gb_document_text(gb_parse *parse, gb_source *source, gb_buffer *storage, gb_bytes *ret_text)
{
    gb_bytes raw;
    if (!gb_source_view(source, &raw))
        return false;
    gb_encoding encoding = gb_encoding_detect(raw);
    size_t mark_size = gb_encoding_mark_size(raw, encoding);
    *ret_text = gb_bytes_slice(raw, mark_size, SIZE_MAX);
    if (encoding == GB_ENCODING_UTF8)
        return true;
    size_t used = gb_encoding_convert(*ret_text, encoding, storage);
    if (used < ret_text->size)
        return gb_fail(parse, GB_MALFORMED_ENCODING, GB_AT_OFFSET(mark_size + used), "not %s",
                       gb_encoding_name(encoding));
    gb_add_finding(parse, GB_NOTE_DOCUMENT_ENCODING, NULL, "%s", gb_encoding_name(encoding));
    *ret_text = storage->size > 0 ? gb_buffer_bytes(storage) : GB_LITERAL("");
    return true;
}

static bool reads_json(const gb_parse *parse)
{
    const char *form = gb_parse_option(parse, "to");
    return parse->action == GB_TASK_READ && (!form || strcmp(form, "json") == 0);
}

bool gb_document_keeps_tags(const gb_parse *parse)
{
    const char *tags = gb_parse_option(parse, "tags");
    return tags && strcmp(tags, "keep") == 0;
}

void gb_document_send(gb_parse *parse, gb_value document)
{
    if (reads_json(parse))
        gb_send_value(parse->session, GB_FRAME_DOCUMENT, document);
}

bool gb_document_open_result(gb_parse *parse, uint64_t documents)
{
    if (parse->action == GB_TASK_READ && !reads_json(parse))
        return gb_fail(parse, GB_UNSUPPORTED_REQUEST, NULL, "a document is read with --to json");
    gb_tape_map(&parse->result);
    gb_put_string(&parse->result, "kind", "document");
    gb_put_uint(&parse->result, "documents", documents);
    return true;
}

static bool write_result(gb_parse *parse, uint64_t documents)
{
    if (!gb_document_open_result(parse, documents))
        return false;
    gb_tape_end(&parse->result);
    return true;
}

/* The first of a sample's text, after any white space. */
static gb_bytes start_of(const gb_sample *sample, gb_buffer *storage)
{
    return gb_text_skip_space(
        gb_encoding_sample(gb_bytes_slice(sample->head, 0, GB_DOCUMENT_START_BYTES), storage));
}

/* A scan keeps only what the checks look at, so that a large document needs little memory. */
static bool is_checked(gb_bytes key, gb_bytes rest)
{
    return gb_bytes_is(key, "chat_template") || gb_model_config_needs(key) ||
           gb_reference_spec_needs(key, rest);
}

static bool is_checked_with_graphs(gb_bytes key, gb_bytes rest)
{
    return gb_onnx_json_needs(key) || is_checked(key, rest);
}

gb_json_options gb_json_options_for_checks(const gb_parse *parse, gb_bytes text, bool non_finite)
{
    gb_json_options options = {.non_finite = non_finite};
    bool may_be_keras = gb_keras_is_description(parse->name) && gb_keras_may_name_class(text);
    if (!gb_model_config_is_whole(parse) && !may_be_keras)
        options.keeps = gb_onnx_json_may_name_file(text) ? is_checked_with_graphs : is_checked;
    return options;
}

static bool parse_json_text(gb_parse *parse, gb_bytes text, bool non_finite)
{
    GB_AUTO(gb_tape) tape = {0};
    gb_json_options options = parse->action == GB_TASK_SCAN
                                  ? gb_json_options_for_checks(parse, text, non_finite)
                                  : (gb_json_options){.non_finite = non_finite};
    options.notes_lost_digits = parse->action == GB_TASK_READ;
    if (!gb_json_read(parse, text, &options, &tape))
        return false;
    gb_value root = gb_tape_root(&tape);
    if (!gb_reference_spec_check(parse, root) || !gb_model_config_check(parse, root))
        return false;
    if (parse->action == GB_TASK_RENDER)
        return gb_template_render_document(parse, root);
    if (!gb_template_check_document(parse, root) || !gb_json_cells_check(parse, text))
        return false;
    gb_document_send(parse, root);
    return write_result(parse, 1);
}

static bool parse_strict_json(gb_parse *parse, gb_source *source)
{
    gb_bytes text;
    if (!gb_source_view(source, &text))
        return false;
    gb_encoding encoding = gb_encoding_detect(text);
    if (encoding != GB_ENCODING_UTF8)
        return gb_fail(parse, GB_UNSUPPORTED_ENCODING, NULL, "%s, and strict JSON is UTF-8",
                       gb_encoding_name(encoding));
    return parse_json_text(parse, text, false);
}

static bool parse_json(gb_parse *parse, gb_source *source)
{
    GB_AUTO(gb_buffer) storage = {0};
    GB_AUTO(gb_buffer) blanked = {0};
    gb_bytes text;
    if (parse->is_second && !gb_reference_probe_doubt(parse, source))
        return false;
    if (!gb_document_text(parse, source, &storage, &text))
        return false;
    if (gb_json_name_allows_comments(parse))
        text = gb_json_blank_comments(parse, text, &blanked);
    return parse_json_text(parse, text, true);
}

/* An INI section, a log line and a template start with a bracket too. */
bool gb_starts_as_json(gb_bytes start)
{
    gb_bytes inside = gb_text_skip_space(gb_bytes_slice(start, 1, SIZE_MAX));
    if (inside.size == 0 || !inside.data[0])
        return false;
    if (start.data[0] == '{')
        return strchr("\"}", inside.data[0]);
    bool is_integer;
    size_t number_size = gb_json_number_size(inside, &is_integer);
    gb_bytes after = gb_text_skip_space(gb_bytes_slice(inside, number_size, SIZE_MAX));
    return start.data[0] == '[' &&
           (strchr("\"[]{", inside.data[0]) || (number_size > 0 && gb_bytes_starts(after, GB_LITERAL(","))));
}

/* A lone object gets a document's checks even as a table, but a list does not. */
static bool may_be_keras_list(const gb_sample *sample, gb_bytes start)
{
    if (sample->parse->action != GB_TASK_SCAN || !gb_keras_is_description(sample->parse->name))
        return false;
    bool is_in_sight = sample->is_whole && gb_encoding_detect(sample->head) == GB_ENCODING_UTF8;
    if (is_in_sight && !gb_keras_may_name_class(sample->head))
        return false;
    return start.size == 0 || start.data[0] == '[';
}

static gb_match detect_json(const gb_sample *sample)
{
    GB_AUTO(gb_buffer) storage = {0};
    const gb_parse *parse = sample->parse;
    gb_bytes start = start_of(sample, &storage);
    if (gb_model_config_may_be_list(parse) || may_be_keras_list(sample, start))
        return GB_MATCH_WEAK_MAGIC;
    if (gb_name_has_suffix(parse->name, JSON_SUFFIXES) || gb_reference_spec_is_named(parse->name)) {
        /* An array of objects is a table, unless the caller asks for the document itself. */
        bool is_asked_for = reads_json(parse) && gb_parse_option(parse, "to");
        return is_asked_for && gb_bytes_starts(start, GB_LITERAL("[")) ? GB_MATCH_WEAK_MAGIC : GB_MATCH_NAME;
    }
    /* fsspec reads a reference spec under any name. */
    if (gb_starts_as_json(start) && gb_reference_spec_starts(start))
        return GB_MATCH_WEAK_MAGIC;
    if (gb_reference_probe_is_needed(sample, start))
        return GB_MATCH_UNDECIDED;
    return gb_starts_as_json(start) ? GB_MATCH_GUESS : GB_MATCH_NONE;
}

typedef struct {
    gb_parse *parse;
    uint64_t count;
} yaml_stream;

static bool check_yaml_values(gb_parse *parse, gb_value values)
{
    gb_model_config_check_yaml(parse, values);
    return gb_template_check_strings(parse, values, GB_LITERAL(""));
}

static bool use_yaml_document(void *context, gb_value document)
{
    yaml_stream *stream = context;
    stream->count++;
    if (!check_yaml_values(stream->parse, document))
        return false;
    gb_document_send(stream->parse, document);
    return true;
}

/* A template's own syntax, where YAML would not take it for text: outside quotes, and not GitHub's ${{ }}. */
static bool has_action(gb_bytes line, bool must_lead)
{
    size_t at = GB_MIN(gb_text_find(line, "{{"), gb_text_find(line, "{%"));
    gb_bytes before = gb_text_trim(gb_bytes_slice(line, 0, at));
    if (at == SIZE_MAX || before.size == 0)
        return at != SIZE_MAX;
    return !must_lead && !gb_text_has(before, "\"") && !gb_text_has(before, "'") &&
           !gb_text_has(before, "#") && !gb_bytes_ends(before, GB_LITERAL("$"));
}

/* libyaml may notice a line or two late, or, after a line that is all template, much later. */
static bool breaks_on_template(gb_bytes text, uint64_t fault_line)
{
    bool is_go =
        gb_text_has(text, "{{-") || gb_text_has(text, "{{ .Values") || gb_text_has(text, "{{ include");
    for (uint64_t number = 1; number <= fault_line && text.size > 0; number++) {
        gb_bytes line = gb_text_before(text, "\n");
        if (has_action(line, number + 2 < fault_line) || (is_go && gb_text_has(line, "{{")))
            return true;
        text = gb_bytes_slice(text, line.size + 1, SIZE_MAX);
    }
    return false;
}

static bool fail_yaml(gb_parse *parse, gb_bytes text, const gb_text_fault *fault)
{
    if (fault->code == GB_MALFORMED_YAML && breaks_on_template(text, fault->where.line))
        return gb_fail(parse, GB_UNSUPPORTED_YAML_TEMPLATE, &fault->where, "%s",
                       parse->parent ? "--shallow leaves members unopened" : "--format text reads its lines");
    return fault->code && gb_fail(parse, fault->code, &fault->where, "%s", fault->detail);
}

/* What is a comment or quoted text to libyaml may then be a tag to PyYAML. */
static void check_pyyaml_reading(gb_parse *parse, gb_bytes text, bool has_tag_before_comma)
{
    if (!has_tag_before_comma && !gb_yaml_has_mark_at_line_start(text))
        return;
    gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL, "PyYAML takes %s, and that reading was not checked",
                   has_tag_before_comma ? "a comma for part of a tag" : "a byte order mark for text");
    parse->session->incomplete = true;
}

static bool parse_yaml(gb_parse *parse, gb_source *source)
{
    GB_AUTO(gb_buffer) storage = {0};
    gb_bytes text;
    gb_text_fault fault;
    GB_AUTO(gb_tape) dropped = {0};
    yaml_stream stream = {.parse = parse};
    bool has_complex_key = false;
    bool has_tag_before_comma = false;
    gb_yaml_options options = {.fault = &fault,
                               .dropped = &dropped,
                               .has_complex_key = &has_complex_key,
                               .has_tag_before_comma = &has_tag_before_comma,
                               .keeps_tags = gb_document_keeps_tags(parse)};
    if (!gb_document_text(parse, source, &storage, &text))
        return false;
    gb_tape_map(&dropped);
    if (!gb_yaml_read_each(parse, text, &options, use_yaml_document, &stream))
        return fail_yaml(parse, text, &fault);
    gb_tape_end(&dropped);
    if (dropped.buffer.failed)
        return gb_fail(parse, GB_LIMIT_MEMORY, NULL, "values of over 4 GiB");
    if (!check_yaml_values(parse, gb_tape_root(&dropped)))
        return false;
    check_pyyaml_reading(parse, text, has_tag_before_comma);
    /* Some tools render the whole file before they parse it. */
    return (!has_complex_key || gb_template_check_text(parse, text, GB_LITERAL(""))) &&
           write_result(parse, stream.count);
}

static gb_match detect_yaml(const gb_sample *sample)
{
    GB_AUTO(gb_buffer) storage = {0};
    if (gb_name_has_suffix(sample->parse->name, YAML_SUFFIXES))
        return GB_MATCH_NAME;
    gb_bytes start = start_of(sample, &storage);
    bool has_marker =
        gb_bytes_starts(start, GB_LITERAL("---")) && start.size > 3 && gb_text_is_space(start.data[3]);
    return sample->is_text && (has_marker || gb_bytes_starts(start, GB_LITERAL("%YAML "))) ? GB_MATCH_GUESS
                                                                                           : GB_MATCH_NONE;
}

static bool parse_xml(gb_parse *parse, gb_source *source)
{
    gb_xml_summary summary;
    if (!gb_xml_scan(parse, source, &summary) || !gb_document_open_result(parse, 1))
        return false;
    if (summary.root)
        gb_put_string(&parse->result, "root", summary.root);
    gb_put_uint(&parse->result, "elements", summary.elements);
    gb_tape_end(&parse->result);
    return true;
}

/* A default attribute can put an element in XInclude's namespace, however that is spelled. */
static bool points_outside(gb_bytes text)
{
    return gb_text_has(text, "<!ENTITY") || gb_text_has(text, "<!ATTLIST") || gb_text_has(text, "/XInclude");
}

/* Without its NULs, the ASCII in UTF-16 or UTF-32 reads as it does in UTF-8. */
static gb_bytes without_nuls(gb_bytes text, gb_buffer *storage)
{
    if (text.size == 0 || !memchr(text.data, 0, text.size))
        return text;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i])
            gb_buffer_add_byte(storage, text.data[i]);
    }
    return gb_buffer_bytes(storage);
}

/* Any amount of white space, comments and elements can come before an entity or an inclusion. */
static bool probe_xml(gb_source *source, gb_match *ret_match)
{
    const size_t overlap = sizeof(uint32_t) * strlen("/XInclude");
    *ret_match = GB_MATCH_NONE;
    for (bool goes_on = true; goes_on && *ret_match == GB_MATCH_NONE;) {
        if (!gb_source_fill(source, GB_SAMPLE_BYTES))
            return false;
        gb_bytes piece = gb_bytes_slice(source->window, 0, GB_SAMPLE_BYTES);
        GB_AUTO(gb_buffer) storage = {0};
        if (points_outside(without_nuls(piece, &storage)))
            *ret_match = GB_MATCH_WEAK_MAGIC;
        goes_on = piece.size == GB_SAMPLE_BYTES;
        gb_source_consume(source, goes_on ? piece.size - overlap : piece.size);
    }
    return true;
}

static gb_bytes first_element(gb_bytes markup)
{
    size_t end = 1;
    while (end < markup.size && isalpha(markup.data[end]))
        end++;
    return gb_bytes_slice(markup, 1, end - 1);
}

/* A DTD may start by using a parameter entity, and readers pass over one that is not declared. */
static bool starts_dtd_with_entity(const gb_parse *parse, gb_bytes start)
{
    return gb_bytes_starts(start, GB_LITERAL("%")) && gb_name_has_suffix(parse->name, GB_DTD_SUFFIXES);
}

static bool is_dtd_in_ebcdic(const gb_sample *sample)
{
    return gb_bytes_starts(sample->head, GB_XML_EBCDIC_START) &&
           gb_name_has_suffix(sample->parse->name, GB_DTD_SUFFIXES);
}

static gb_match detect_xml(const gb_sample *sample)
{
    GB_AUTO(gb_buffer) storage = {0};
    const gb_parse *parse = sample->parse;
    gb_bytes start = start_of(sample, &storage);
    bool is_markup = gb_bytes_starts(start, GB_LITERAL("<")) || starts_dtd_with_entity(parse, start);
    bool is_declared =
        gb_bytes_starts(start, GB_LITERAL("<?xml")) && start.size > 5 && gb_text_is_space(start.data[5]);
    if (is_declared ||
        (is_markup && (points_outside(start) || gb_xml_root_lists_files(first_element(start)))))
        return GB_MATCH_WEAK_MAGIC;
    if (gb_name_has_suffix(parse->name, XML_SUFFIXES) || is_dtd_in_ebcdic(sample))
        return GB_MATCH_NAME;
    /* HTML and text with tags in it are seldom well-formed. */
    if (gb_name_has_suffix(parse->name, ".html .htm .md"))
        return GB_MATCH_NONE;
    if (is_markup && !gb_text_has(start, "<html") &&
        (!gb_text_has(parse->name, ".") || gb_text_has(start, " xmlns")))
        return GB_MATCH_GUESS;
    bool goes_on = sample->head.size > GB_DOCUMENT_START_BYTES && !parse->partial;
    return goes_on && sample->is_text && (is_markup || start.size == 0) ? GB_MATCH_UNDECIDED : GB_MATCH_NONE;
}

const gb_format gb_strict_json_format = {
    .name = "json",
    .gives = GB_GIVES_DOCUMENT,
    .is_text = true,
    .abilities = GB_CAN_READ | GB_CAN_RENDER,
    .parse = parse_strict_json,
};

const gb_format gb_json_document_format = {
    .name = "json",
    .suffixes = JSON_SUFFIXES,
    .gives = GB_GIVES_DOCUMENT,
    .is_text = true,
    .abilities = GB_CAN_READ | GB_CAN_RENDER,
    .detected_only = true,
    .detect = detect_json,
    .probe = gb_reference_probe,
    .parse = parse_json,
};

const gb_format gb_yaml_format = {
    .name = "yaml",
    .suffixes = YAML_SUFFIXES,
    .gives = GB_GIVES_DOCUMENT,
    .is_text = true,
    .abilities = GB_CAN_READ,
    .detect = detect_yaml,
    .parse = parse_yaml,
};

const gb_format gb_xml_format = {
    .name = "xml",
    .suffixes = XML_SUFFIXES,
    .gives = GB_GIVES_DOCUMENT,
    .is_text = true,
    .detect = detect_xml,
    .probe = probe_xml,
    .parse = parse_xml,
};
