/* What is done with each thing that libxml2 finds. xml.c runs the library, and gives it its text. */
#pragma once

#include <libxml/parser.h>

#include "parsers/document/xml.h"
#include "parsers/document/xml_decoders.h"
#include "parsers/document/xml_dtd.h"

/* libxml2 gives each attribute as its name, prefix, namespace, value and the value's end. */
#define GB_XML_ATTRIBUTE_FIELDS 5

#if LIBXML_VERSION >= 21200
typedef const xmlError gb_xml_error;
#else
typedef xmlError gb_xml_error;
#endif

typedef struct {
    gb_parse *parse;
    const gb_xml_options *options;
    gb_source *text;
    xmlParserCtxt *parser;
    gb_xml_tree tree; /* not built if its `out` is NULL */
    gb_xml_summary summary;
    gb_xml_ties ties;
    gb_xml_decoders decoders;
    size_t depth;
    uint64_t entity_bytes;
    size_t defaults; /* attributes that the DTD gives a value */
    bool declares_1_1;
    bool is_svg; /* by the name of its root, whatever its namespace */
    bool has_script;
    bool may_be_dtd;
    bool is_dtd; /* the text is declarations alone, and is read as the external subset of a stand-in */
    bool stopped;
    bool gave_up; /* it stopped without a fault */
} gb_xml_reader;

/* They expect the reader in the parser's `_private`. */
extern const xmlSAXHandler gb_xml_handlers;

/* The content of an entity is parsed in a context of its own, which inherits this. */
gb_xml_reader *gb_xml_reader_of(void *context);
gb_where gb_xml_place(const gb_xml_reader *xml);
/* Reports the first fault, and ends the input. Always false. */
bool gb_xml_stop(gb_xml_reader *xml, const gb_code *code, gb_where where, const char *detail);
