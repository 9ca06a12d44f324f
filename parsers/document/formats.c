/* JSON, YAML and XML as artifacts. */
#include "parsers/document/formats.h"

#include "parsers/document/encoding.h"
#include "parsers/document/json.h"
#include "parsers/document/reference_spec.h"
#include "parsers/document/text.h"
#include "parsers/document/xml.h"
#include "parsers/document/yaml.h"
#include "parsers/template/embedded.h"
#include "worker/wire/families/document.h"

#define START_BYTES (4 * GB_KIB)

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
    gb_find(parse, GB_NOTE_DOCUMENT_ENCODING, NULL, "%s", gb_encoding_name(encoding));
    *ret_text = storage->size > 0 ? gb_buffer_bytes(storage) : GB_LITERAL("");
    return true;
}

static bool reads_json(const gb_parse *parse)
{
    const char *form = gb_parse_option(parse, "to");
    return parse->action == GB_TASK_READ && (!form || strcmp(form, "json") == 0);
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
    return gb_text_skip_space(gb_encoding_sample(gb_bytes_slice(sample->head, 0, START_BYTES), storage));
}

/* A scan keeps only what the checks look at, so that a large document needs little memory. */
bool gb_json_is_checked(gb_bytes key, gb_bytes rest)
{
    return gb_bytes_is(key, "chat_template") || gb_reference_spec_needs(key, rest);
}

static bool parse_json_text(gb_parse *parse, gb_bytes text, bool non_finite)
{
    GB_AUTO(gb_tape) tape = {0};
    gb_json_options options = {.non_finite = non_finite,
                               .keeps = parse->action == GB_TASK_SCAN ? gb_json_is_checked : NULL};
    if (!gb_json_read(parse, text, &options, &tape))
        return false;
    gb_value root = gb_tape_root(&tape);
    if (!gb_reference_spec_check(parse, root))
        return false;
    if (parse->action == GB_TASK_RENDER)
        return gb_template_render_document(parse, root);
    if (!gb_template_check_document(parse, root))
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
    gb_bytes text;
    return gb_document_text(parse, source, &storage, &text) && parse_json_text(parse, text, true);
}

/* An INI section, a log line and a template start with a bracket too. */
static bool starts_as_json(gb_bytes start)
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

static gb_match detect_json(const gb_sample *sample)
{
    GB_AUTO(gb_buffer) storage = {0};
    const gb_parse *parse = sample->parse;
    gb_bytes start = start_of(sample, &storage);
    if (gb_name_has_suffix(parse->name, ".json .geojson .topojson .jsonld .ipynb .webmanifest .har")) {
        /* An array of objects is a table, unless the caller asks for the document itself. */
        bool is_asked_for = reads_json(parse) && gb_parse_option(parse, "to");
        return is_asked_for && gb_bytes_starts(start, GB_LITERAL("[")) ? GB_MATCH_WEAK_MAGIC : GB_MATCH_NAME;
    }
    if (!starts_as_json(start))
        return GB_MATCH_NONE;
    /* fsspec reads a reference spec under any name. */
    return gb_reference_spec_starts(start) ? GB_MATCH_WEAK_MAGIC : GB_MATCH_GUESS;
}

typedef struct {
    gb_parse *parse;
    uint64_t count;
} yaml_stream;

static bool use_yaml_document(void *context, gb_value document)
{
    yaml_stream *stream = context;
    stream->count++;
    if (!gb_template_check_strings(stream->parse, document, GB_LITERAL("")))
        return false;
    gb_document_send(stream->parse, document);
    return true;
}

static bool parse_yaml(gb_parse *parse, gb_source *source)
{
    GB_AUTO(gb_buffer) storage = {0};
    gb_bytes text;
    yaml_stream stream = {.parse = parse};
    bool has_complex_key = false;
    gb_yaml_options options = {.has_complex_key = &has_complex_key};
    if (!gb_document_text(parse, source, &storage, &text) ||
        !gb_yaml_read_each(parse, text, &options, use_yaml_document, &stream))
        return false;
    /* Some tools render the whole file before they parse it. */
    return (!has_complex_key || gb_template_check_text(parse, text, GB_LITERAL(""))) &&
           write_result(parse, stream.count);
}

static gb_match detect_yaml(const gb_sample *sample)
{
    GB_AUTO(gb_buffer) storage = {0};
    if (gb_name_has_suffix(sample->parse->name, ".yaml .yml .cff"))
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
    gb_put_string(&parse->result, "root", summary.root);
    gb_put_uint(&parse->result, "elements", summary.elements);
    gb_tape_end(&parse->result);
    return true;
}

static gb_match detect_xml(const gb_sample *sample)
{
    GB_AUTO(gb_buffer) storage = {0};
    gb_bytes start = start_of(sample, &storage);
    bool is_markup = gb_bytes_starts(start, GB_LITERAL("<"));
    bool points_outside = is_markup && (gb_text_has(start, "<!ENTITY") || gb_text_has(start, "/XInclude"));
    if (gb_bytes_starts(start, GB_LITERAL("<?xml ")) || points_outside)
        return GB_MATCH_WEAK_MAGIC;
    if (gb_name_has_suffix(sample->parse->name,
                           ".xml .svg .xsd .xsl .xslt .rdf .rss .atom .xhtml .pom .nuspec "
                           ".kml .gpx .owl .tmx .xliff .xlf .graphml .wsdl"))
        return GB_MATCH_NAME;
    /* HTML and text with tags in it are seldom well-formed. */
    if (!is_markup || gb_text_has(start, "<html") ||
        gb_name_has_suffix(sample->parse->name, ".html .htm .md"))
        return GB_MATCH_NONE;
    return !gb_text_has(sample->parse->name, ".") || gb_text_has(start, " xmlns") ? GB_MATCH_GUESS
                                                                                  : GB_MATCH_NONE;
}

const gb_format gb_strict_json_format = {
    .name = "json",
    .abilities = GB_CAN_READ | GB_CAN_RENDER,
    .parse = parse_strict_json,
};

const gb_format gb_json_document_format = {
    .name = "json",
    .abilities = GB_CAN_READ | GB_CAN_RENDER,
    .detected_only = true,
    .detect = detect_json,
    .parse = parse_json,
};

const gb_format gb_yaml_format = {
    .name = "yaml",
    .abilities = GB_CAN_READ,
    .detect = detect_yaml,
    .parse = parse_yaml,
};

const gb_format gb_xml_format = {.name = "xml", .detect = detect_xml, .parse = parse_xml};
