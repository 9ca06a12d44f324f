#include "parsers/document/xml_handlers.h"

#include <libxml/SAX2.h>
#include <libxml/entities.h>
#include <libxml/valid.h>
#include <stdio.h>

#include "parsers/document/xml_vocabulary.h"
#include "parsers/text/text.h"
#include "worker/wire/families/document.h"

/* Entities may add this many bytes, and so many more for each byte of text. Each use has a cost of its own.
 */
#define ENTITY_BYTES (8 * GB_MIB)
#define ENTITY_BYTES_PER_BYTE 32
#define ENTITY_USE_BYTES 32
#define MAX_DEFAULTS 1024
#define DEFAULT_USE_BYTES 8
/* A DTD alone gives its defaults to no element but a stand-in. */
#define MAX_DEFAULTS_IN_DTD 16384

gb_xml_reader *gb_xml_reader_of(void *context)
{
    return ((xmlParserCtxt *)context)->_private;
}

static gb_bytes bytes_of(const xmlChar *text)
{
    return gb_bytes_of(text ? (const char *)text : "");
}

gb_where gb_xml_place(const gb_xml_reader *xml)
{
    int line = xml->parser ? xmlSAX2GetLineNumber(xml->parser) : 1;
    return (gb_where){.member = xml->options->member, .line = (uint64_t)GB_MAX(line, 1)};
}

static void find(gb_xml_reader *xml, const gb_code *code, gb_bytes object, gb_bytes target)
{
    gb_where where = gb_xml_place(xml);
    where.object = object;
    where.target = target;
    if (!xml->stopped)
        gb_add_finding(xml->parse, code, &where, NULL);
}

bool gb_xml_stop(gb_xml_reader *xml, const gb_code *code, gb_where where, const char *detail)
{
    if (!xml->stopped && gb_code_in_class(code, "limit"))
        gb_fail(xml->parse, code, &where, "%s", detail);
    else if (!xml->stopped)
        gb_text_fail(xml->parse, xml->options->fault, code, &where, detail);
    xml->stopped = true;
    return false;
}

/* Since 2.11, libxml2 has a budget for entities that no option lifts. */
static const gb_code *limit_behind(const gb_xml_error *error, const char *detail)
{
    if (error->code == XML_ERR_ENTITY_LOOP || strstr(detail, "Maximum entity"))
        return GB_LIMIT_ALIASES;
    return strstr(detail, "Excessive depth") ? GB_LIMIT_DEPTH : NULL;
}

/* XML 1.1 may refer to control characters, and may undeclare a prefix. libxml2 reads it as 1.0. */
static bool needs_version_1_1(const gb_xml_reader *xml, const gb_xml_error *error, const char *detail)
{
    bool is_control = error->code == XML_ERR_INVALID_CHAR && strstr(detail, "CharRef") && error->int1 > 0 &&
                      error->int1 < ' ';
    return xml->declares_1_1 && (is_control || strstr(detail, "Empty XML namespace"));
}

/* A module need not make sense alone, and a plain one is harmless wherever it is put. */
static void give_up(gb_xml_reader *xml)
{
    xml->gave_up |= !xml->stopped;
    xml->stopped = true;
}

static void on_error(void *context, gb_xml_error *error)
{
    gb_xml_reader *xml = gb_xml_reader_of(context);
    if (error->level != XML_ERR_FATAL &&
        (error->level != XML_ERR_ERROR || error->domain != XML_FROM_NAMESPACE))
        return;
    /* A namespace's name is only ever compared, so readers take any text. */
    if (error->code == XML_WAR_NS_URI)
        return;
    char detail[160];
    snprintf(detail, sizeof detail, "%s", error->message ? error->message : "");
    detail[strcspn(detail, "\n")] = 0;
    gb_where where = gb_xml_place(xml);
    where.column = context == xml->parser ? (uint64_t)GB_MAX(error->int2, 0) : 0;
    const gb_code *limit = limit_behind(error, detail);
    if (limit)
        gb_xml_stop(xml, limit, where, detail);
    else if (strstr(detail, "not proper UTF-8") || error->code == XML_ERR_INVALID_ENCODING)
        gb_xml_stop(xml, GB_MALFORMED_ENCODING, where, "not UTF-8, and no other encoding is declared");
    else if (needs_version_1_1(xml, error, detail))
        gb_xml_stop(xml, GB_UNSUPPORTED_XML, where,
                    "it is XML 1.1, and uses what 1.0 forbids; --format text reads its lines");
    else if (xml->ties.is_plain)
        give_up(xml);
    else if (xml->ties.names_module)
        gb_xml_stop(xml, GB_UNSUPPORTED_XML, where,
                    "this DTD cannot be checked without the other files that it names");
    else
        gb_xml_stop(xml, GB_MALFORMED_XML, where, detail);
}

static void on_doctype(void *context, const xmlChar *name, const xmlChar *public_id, const xmlChar *system_id)
{
    gb_xml_reader *xml = gb_xml_reader_of(context);
    if (system_id && !xml->is_dtd) {
        find(xml, GB_NOTE_XML_REFERENCE, GB_LITERAL("DOCTYPE"), bytes_of(system_id));
        gb_xml_ties_add_dtd(&xml->ties, bytes_of(system_id));
    }
    xmlSAX2InternalSubset(context, name, public_id, system_id);
}

/* An external entity is reported, and declared as an empty internal one. */
static void on_entity(void *context, const xmlChar *name, int type, const xmlChar *public_id,
                      const xmlChar *system_id, xmlChar *content)
{
    bool is_parameter = type == XML_INTERNAL_PARAMETER_ENTITY || type == XML_EXTERNAL_PARAMETER_ENTITY;
    xmlChar nothing[] = "";
    if (type != XML_INTERNAL_GENERAL_ENTITY && type != XML_INTERNAL_PARAMETER_ENTITY) {
        gb_xml_reader *xml = gb_xml_reader_of(context);
        gb_bytes target = bytes_of(system_id ? system_id : public_id);
        bool is_module = xml->is_dtd && is_parameter && gb_xml_may_be_module(target);
        xml->ties.names_module |= is_module;
        find(xml, is_module ? GB_NOTE_XML_REFERENCE : GB_EXTERNAL_REF_XML_ENTITY, bytes_of(name), target);
        content = nothing;
    }
    gb_xml_decoders_add_entity(&gb_xml_reader_of(context)->decoders, bytes_of(name), is_parameter,
                               bytes_of(content));
    gb_xml_ties_add_entity(&gb_xml_reader_of(context)->ties, is_parameter, bytes_of(content));
    xmlSAX2EntityDecl(context, name,
                      is_parameter ? XML_INTERNAL_PARAMETER_ENTITY : XML_INTERNAL_GENERAL_ENTITY, NULL, NULL,
                      content);
}

/* No parser opens one, and to use one as text is an error. */
static void on_unparsed_entity(void *context, const xmlChar *name, const xmlChar *public_id,
                               const xmlChar *system_id, const xmlChar *notation)
{
    find(gb_xml_reader_of(context), GB_NOTE_XML_REFERENCE, bytes_of(name),
         bytes_of(system_id ? system_id : public_id));
    xmlSAX2UnparsedEntityDecl(context, name, NULL, NULL, notation);
}

/* libxml2 compares each default with all the others at every element that gets them. */
static void on_attribute_declaration(void *context, const xmlChar *element,
                                     const xmlChar *name __attribute__((unused)),
                                     int type __attribute__((unused)), int presence __attribute__((unused)),
                                     const xmlChar *value, xmlEnumeration *choices)
{
    gb_xml_reader *xml = gb_xml_reader_of(context);
    xmlFreeEnumeration(choices);
    gb_xml_decoders_add_name(&xml->decoders, bytes_of(element));
    xml->ties.has_xinclude_default |= gb_text_has(bytes_of(value), "/XInclude");
    if (value && ++xml->defaults > (xml->is_dtd ? MAX_DEFAULTS_IN_DTD : MAX_DEFAULTS))
        gb_xml_stop(xml, GB_LIMIT_MARKUP, gb_xml_place(xml), "over a thousand attributes have defaults");
}

static bool charge(gb_xml_reader *xml, uint64_t size)
{
    xml->entity_bytes += size;
    if (xml->entity_bytes > ENTITY_BYTES + ENTITY_BYTES_PER_BYTE * xml->text->position)
        gb_xml_stop(xml, GB_LIMIT_ALIASES, gb_xml_place(xml),
                    "entities may add 8 MiB, and 32 times the size of the text");
    xml->stopped = xml->stopped || !gb_charge_expanded(xml->parse, size);
    return !xml->stopped;
}

static bool charge_entity(gb_xml_reader *xml, const xmlEntity *entity)
{
    return charge(xml, ENTITY_USE_BYTES + (entity ? (uint64_t)entity->length : 0));
}

/* After NULL, libxml2 would look the entity up itself. One that cannot grow ends the expansion instead. */
static xmlEntity *get_entity(void *context, const xmlChar *name)
{
    xmlEntity *entity = xmlSAX2GetEntity(context, name);
    return charge_entity(gb_xml_reader_of(context), entity) ? entity
                                                            : xmlGetPredefinedEntity(BAD_CAST "apos");
}

static xmlEntity *get_parameter_entity(void *context, const xmlChar *name)
{
    xmlEntity *entity = xmlSAX2GetParameterEntity(context, name);
    return charge_entity(gb_xml_reader_of(context), entity) ? entity : NULL;
}

static void on_instruction(void *context, const xmlChar *target, const xmlChar *data)
{
    bool is_catalog = xmlStrEqual(target, BAD_CAST "oasis-xml-catalog");
    gb_xml_reader_of(context)->ties.names_catalog |= is_catalog;
    if (is_catalog || xmlStrEqual(target, BAD_CAST "xml-stylesheet") ||
        xmlStrEqual(target, BAD_CAST "xml-model"))
        find(gb_xml_reader_of(context), GB_NOTE_XML_REFERENCE, bytes_of(target), bytes_of(data));
}

static gb_bytes attribute_value(const xmlChar **attribute)
{
    return gb_bytes_at(attribute[3], (size_t)(attribute[4] - attribute[3]));
}

static void check_references(gb_xml_reader *xml, const xmlChar *space, const xmlChar *name,
                             const xmlChar **attributes, size_t count)
{
    gb_xml_element element = gb_xml_element_of(bytes_of(space), bytes_of(name), xml->is_svg);
    gb_bytes href = {0};
    gb_bytes script = element.is_script ? bytes_of(name) : (gb_bytes){0};
    for (const xmlChar **attribute = attributes; count-- > 0; attribute += GB_XML_ATTRIBUTE_FIELDS) {
        gb_bytes key = bytes_of(attribute[0]);
        gb_bytes value = attribute_value(attribute);
        if (element.includes && gb_bytes_is(key, "href"))
            href = value;
        if (gb_xml_attribute_runs(&element, key, value))
            script = key;
        else if (gb_xml_attribute_refers(&element, bytes_of(attribute[2]), key, value))
            find(xml, GB_NOTE_XML_REFERENCE, key, value);
    }
    if (element.includes)
        find(xml, GB_EXTERNAL_REF_XINCLUDE, (gb_bytes){0}, href);
    if (script.size > 0 && !xml->has_script)
        find(xml, GB_NOTE_XML_SCRIPT, script, (gb_bytes){0});
    xml->has_script |= script.size > 0;
}

static void add_element(gb_xml_tree *tree, const xmlChar *space, const xmlChar *name,
                        const xmlChar **attributes, size_t count)
{
    gb_xml_tree_open(tree, (const char *)space, (const char *)name);
    for (const xmlChar **attribute = attributes; count-- > 0; attribute += GB_XML_ATTRIBUTE_FIELDS)
        gb_xml_tree_attribute(tree, (const char *)attribute[2], (const char *)attribute[0],
                              attribute_value(attribute));
    gb_xml_tree_enter(tree);
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *space,
                     int declared_count __attribute__((unused)),
                     const xmlChar **declared __attribute__((unused)), int count, int defaulted_count,
                     const xmlChar **attributes)
{
    gb_xml_reader *xml = gb_xml_reader_of(context);
    if (++xml->depth > xml->parse->limits->max_depth)
        gb_xml_stop(xml, GB_LIMIT_DEPTH, gb_xml_place(xml), "");
    if (xml->stopped || (defaulted_count > 0 && !charge(xml, DEFAULT_USE_BYTES * (uint64_t)defaulted_count)))
        return;
    if (xml->summary.elements++ == 0) {
        GB_AUTO(gb_buffer) root = {0};
        gb_xml_name_spell((const char *)space, (const char *)name, &root);
        xml->summary.root = gb_region_copy(&xml->parse->region, gb_buffer_bytes(&root));
        xml->is_svg = xmlStrEqual(name, BAD_CAST "svg");
        if (gb_xml_root_lists_files(bytes_of(name)))
            find(xml, GB_NOTE_XML_REFERENCE, bytes_of(name), (gb_bytes){0});
    }
    xml->ties.has_include |= xmlStrEqual(name, BAD_CAST "include");
    gb_xml_decoders_add_name(&xml->decoders, bytes_of(prefix));
    check_references(xml, space, name, attributes, (size_t)count);
    if (xml->tree.out)
        add_element(&xml->tree, space, name, attributes, (size_t)count);
}

static void on_end(void *context, const xmlChar *name __attribute__((unused)),
                   const xmlChar *prefix __attribute__((unused)),
                   const xmlChar *space __attribute__((unused)))
{
    gb_xml_reader *xml = gb_xml_reader_of(context);
    xml->depth--;
    if (xml->tree.out && !xml->stopped)
        gb_xml_tree_close(&xml->tree);
}

static void on_text(void *context, const xmlChar *text, int size)
{
    gb_xml_reader *xml = gb_xml_reader_of(context);
    if (xml->tree.out)
        gb_buffer_add(&xml->tree.text, text, (size_t)size);
}

const xmlSAXHandler gb_xml_handlers = {
    .initialized = XML_SAX2_MAGIC,
    .startDocument = xmlSAX2StartDocument,
    .internalSubset = on_doctype,
    .entityDecl = on_entity,
    .unparsedEntityDecl = on_unparsed_entity,
    .attributeDecl = on_attribute_declaration,
    .getEntity = get_entity,
    .getParameterEntity = get_parameter_entity,
    .processingInstruction = on_instruction,
    .startElementNs = on_start,
    .endElementNs = on_end,
    .characters = on_text,
    .ignorableWhitespace = on_text,
    .cdataBlock = on_text,
    .serror = on_error,
};
