/* XML whose meaning depends on another file of its archive or upload.
 *
 * A document and its DTD are checked apart. That is enough only if the DTD is named as one, has no modules
 * but plain ones, and neither file can complete an external entity or an XInclude that the other has begun.
 */
#pragma once

#include "parsers/core/source.h"

/* What one file was seen to hold. All zero is nothing. */
typedef struct {
    bool names_dtd;
    bool dtd_may_be_beside;
    bool dtd_is_unchecked;
    bool names_catalog;
    bool names_module;
    bool is_plain;           /* a DTD in an archive, as xml_modules.h describes */
    bool has_unsure_modules; /* the DTDs of its archive, up to this one */
    bool has_parameter_entity;
    bool has_xinclude_default; /* an attribute's default names that namespace */
    bool has_include;          /* an element of that name in any namespace, or an entity that may hold one */
} gb_xml_ties;

/* A DTD names its modules as a document names its DTD: by a plain relative path. */
bool gb_xml_may_be_module(gb_bytes system_id);
void gb_xml_ties_add_dtd(gb_xml_ties *ties, gb_bytes system_id);
void gb_xml_ties_add_entity(gb_xml_ties *ties, bool is_parameter, gb_bytes content);
/* Looks at a DTD as one part of a larger one, and consumes nothing. */
GB_MUST_USE bool gb_xml_ties_survey_dtd(gb_parse *parse, gb_xml_ties *ties, gb_source *text);
/* Makes the report incomplete if the file has neighbours, and may mean something else with them. */
void gb_xml_ties_report(gb_parse *parse, const gb_xml_ties *ties, bool is_dtd);
