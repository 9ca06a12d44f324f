/* libxml2 is given UTF-8 alone, builds no tree, and never learns where an external entity is, so it has no
 * converter to load and nothing to fetch. To stop it, the reader ends its input: xmlStopParser frees what
 * some callers of the handlers still use. */
#include "parsers/document/xml.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>

#include "parsers/core/format.h"
#include "parsers/core/open.h"
#include "parsers/document/xml_encoding.h"
#include "parsers/document/xml_handlers.h"
#include "parsers/text/text.h"
#include "worker/wire/families/document.h"

#define MAX_ATTRIBUTES 4096
#define MAX_NAMES 200000

#define DTD_HOLDER "<!DOCTYPE _ SYSTEM '_'><_/>"

/* Before 2.12, libxml2 compares each attribute and namespace with all the others, and its table of names
 * stops growing. */
static bool is_crowded(const xmlParserCtxt *parser)
{
#if LIBXML_VERSION < 21200
    return parser->maxatts > 2 * GB_XML_ATTRIBUTE_FIELDS * MAX_ATTRIBUTES ||
           parser->nsNr > 2 * MAX_ATTRIBUTES || xmlDictSize(parser->dict) > MAX_NAMES;
#else
    (void)parser;
    return false;
#endif
}

static int give_text(void *context, char *to, int capacity)
{
    gb_xml_reader *xml = context;
    gb_bytes piece;
    if (is_crowded(xml->parser))
        gb_xml_stop(xml, GB_LIMIT_MARKUP, gb_xml_place(xml),
                    "thousands of attributes or namespaces, or 200,000 names");
    xml->stopped = xml->stopped || !gb_source_next(xml->text, (uint64_t)capacity, &piece);
    if (xml->stopped)
        return 0;
    /* After the root element, libxml2 takes a NUL for the end and would leave the rest unread. */
    if (piece.size > 0 && memchr(piece.data, 0, piece.size))
        return gb_xml_stop(xml, GB_MALFORMED_XML, gb_xml_place(xml), "the text has a NUL");
    gb_xml_decoders_add_text(&xml->decoders, piece);
    memcpy(to, piece.data, piece.size);
    return (int)piece.size;
}

/* libxml2 asks for nothing else, since every other entity is declared to it as internal or unparsed. */
static xmlParserInput *give_dtd(void *context, const xmlChar *public_id __attribute__((unused)),
                                const xmlChar *system_id __attribute__((unused)))
{
    xmlParserInputBuffer *input =
        xmlParserInputBufferCreateIO(give_text, NULL, gb_xml_reader_of(context), XML_CHAR_ENCODING_NONE);
    return xmlNewIOInputStream(context, input, XML_CHAR_ENCODING_NONE);
}

static xmlDoc *read_dtd(gb_xml_reader *xml, int options)
{
    xml->parser->sax->externalSubset = xmlSAX2ExternalSubset;
    xml->parser->sax->resolveEntity = give_dtd;
    return xmlCtxtReadMemory(xml->parser, DTD_HOLDER, sizeof DTD_HOLDER - 1, NULL, NULL,
                             options | XML_PARSE_DTDLOAD);
}

static bool run_library(gb_xml_reader *xml)
{
    xml->parser = xmlNewParserCtxt();
    if (!xml->parser)
        return gb_fail(xml->parse, GB_LIMIT_MEMORY, NULL, NULL);
    xml->parser->_private = xml;
    *xml->parser->sax = gb_xml_handlers;
    /* The budgets here take the place of libxml2's, which refuse ordinary pictures in SVG attributes. */
    int options = XML_PARSE_NOENT | XML_PARSE_NONET | XML_PARSE_HUGE | XML_PARSE_IGNORE_ENC;
    xmlDoc *declarations = xml->is_dtd
                               ? read_dtd(xml, options)
                               : xmlCtxtReadIO(xml->parser, give_text, NULL, xml, NULL, NULL, options);
    if (!declarations || xml->summary.elements == 0)
        gb_xml_stop(xml, GB_MALFORMED_XML, gb_xml_place(xml), "there is no complete root element");
    xmlFreeDoc(declarations);
    xmlFreeParserCtxt(xml->parser);
    return !xml->stopped || xml->gave_up;
}

static bool starts_as_markup(const gb_xml_reader *xml, gb_bytes text)
{
    if (text.size == 0)
        return false;
    return text.data[0] == '<' || gb_text_is_space(text.data[0]) || (xml->may_be_dtd && text.data[0] == '%');
}

static bool read_source(gb_xml_reader *xml, gb_source *raw)
{
    gb_encoding encoding;
    gb_text_fault fault;
    if (!gb_source_fill(raw, GB_XML_HEAD_BYTES))
        return false;
    if (!gb_xml_choose_encoding(raw->window, &encoding, &fault))
        return gb_xml_stop(xml, fault.code, gb_xml_place(xml), fault.detail);
    GB_AUTO(gb_source) text = gb_encoding_open(xml->parse, raw, encoding);
    if (!gb_source_fill(&text, xml->may_be_dtd ? GB_SAMPLE_BYTES : GB_XML_DECLARATION_BYTES))
        return false;
    /* libxml2 would take anything else for the signature of another encoding. */
    if (!starts_as_markup(xml, text.window))
        return gb_xml_stop(xml, GB_MALFORMED_XML, gb_xml_place(xml), "it does not start with <");
    xml->decoders = gb_xml_decoders_for(encoding, gb_xml_declared(text.window, "encoding"));
    xml->declares_1_1 = gb_bytes_is(gb_xml_declared(text.window, "version"), "1.1");
    xml->is_dtd = xml->may_be_dtd && gb_xml_starts_as_dtd(text.window);
    /* Told to ignore the encoding, libxml2 complains that a DTD's declaration names none. */
    if (xml->is_dtd && gb_bytes_starts(text.window, GB_LITERAL("<?xml ")))
        gb_source_consume(&text, text.window.size - gb_text_after(text.window, "?>").size);
    if (xml->is_dtd && !gb_xml_ties_survey_dtd(xml->parse, &xml->ties, &text))
        return false;
    /* libxml2 may give up on a plain module before its end. */
    if (xml->ties.is_plain)
        gb_xml_decoders_add_text(&xml->decoders, text.window);
    xml->text = &text;
    bool read = run_library(xml);
    xml->text = NULL;
    return read;
}

static const gb_xml_options usual_options = {0};

bool gb_xml_read(gb_parse *parse, gb_bytes text, const gb_xml_options *options, gb_tape *out)
{
    gb_xml_reader xml = {.parse = parse, .options = options ? options : &usual_options, .tree.out = out};
    if (xml.options->fault)
        xml.options->fault->code = NULL;
    GB_AUTO(gb_source) source = gb_source_of_bytes(parse, text);
    gb_tape_mark start = gb_tape_here(out);
    bool read = read_source(&xml, &source);
    if (!read)
        gb_tape_rollback(out, start);
    gb_xml_tree_clear(&xml.tree);
    return read;
}

bool gb_xml_scan(gb_parse *parse, gb_source *source, gb_xml_summary *ret_summary)
{
    gb_xml_reader xml = {.parse = parse, .options = &usual_options};
    xml.may_be_dtd = gb_name_has_suffix(parse->name, GB_DTD_SUFFIXES);
    if (!read_source(&xml, source))
        return false;
    gb_xml_ties_report(parse, &xml.ties, xml.is_dtd);
    gb_xml_decoders_report(parse, &xml.decoders, xml.ties.has_include);
    *ret_summary = xml.is_dtd ? (gb_xml_summary){0} : xml.summary;
    return true;
}

static void ignore_error(void *context, gb_xml_error *error)
{
    (void)context;
    (void)error;
}

static void ignore_message(void *context, const char *format, ...)
{
    (void)context;
    (void)format;
}

void gb_xml_warm(void)
{
    static const char sample[] = "<a/>";
    xmlInitParser();
    xmlSetStructuredErrorFunc(NULL, ignore_error);
    xmlSetGenericErrorFunc(NULL, ignore_message);
    xmlFreeDoc(xmlReadMemory(sample, sizeof sample - 1, NULL, NULL, XML_PARSE_NONET));
}
