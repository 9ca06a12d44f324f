#include "parsers/document/xml_dtd.h"

#include "parsers/core/open.h"
#include "parsers/core/path_rule.h"
#include "parsers/document/xml_modules.h"
#include "parsers/text/text.h"

#define MAX_PLAIN_DTD_BYTES (4 * GB_MIB)

bool gb_xml_may_be_module(gb_bytes system_id)
{
    return gb_path_stays_inside(system_id) && !gb_text_has(system_id, ":") && !gb_text_has(system_id, "%");
}

void gb_xml_ties_add_dtd(gb_xml_ties *ties, gb_bytes system_id)
{
    static const char *const remote[] = {"http", "https", "urn", "about", NULL};
    bool is_remote =
        gb_text_has(system_id, ":") && gb_word_index(remote, gb_text_before(system_id, ":")) >= 0;
    /* A reader may end the file's name at any of these. */
    bool is_cut = gb_text_has(system_id, "#") || gb_text_has(system_id, "?") || gb_text_has(system_id, "%00");
    ties->names_dtd = true;
    ties->dtd_may_be_beside = !is_remote;
    ties->dtd_is_unchecked = is_cut || !gb_name_has_suffix(system_id, GB_DTD_SUFFIXES);
}

/* A tag lies wholly within one general entity, whose parameter entities have been replaced by now. */
void gb_xml_ties_add_entity(gb_xml_ties *ties, bool is_parameter, gb_bytes content)
{
    ties->has_parameter_entity |= is_parameter;
    ties->has_include |=
        !is_parameter && (gb_text_has(content, "<include") || gb_text_has(content, ":include"));
}

static gb_parse *file_of(gb_parse *parse)
{
    return parse->is_second ? parse->parent : parse;
}

/* The files of an upload go to several workers, so none of them sees every module. */
static bool is_in_archive(const gb_parse *file)
{
    const gb_format *holder =
        file->parent && file->parent->format ? gb_format_find(file->parent->format) : NULL;
    return holder && holder->gives & GB_GIVES_MEMBERS;
}

bool gb_xml_ties_survey_dtd(gb_parse *parse, gb_xml_ties *ties, gb_source *text)
{
    if (!is_in_archive(file_of(parse)))
        return true;
    if (!gb_source_fill(text, MAX_PLAIN_DTD_BYTES + 1))
        return false;
    gb_dtd_set *set = gb_dtd_set_of(parse);
    ties->is_plain = text->window.size <= MAX_PLAIN_DTD_BYTES && gb_dtd_set_add(set, text->window);
    set->has_odd_dtd |= !ties->is_plain;
    ties->has_unsure_modules = set->has_module && set->has_odd_dtd;
    return true;
}

static const char *doubt_of_document(const gb_xml_ties *ties)
{
    if (ties->names_dtd && ties->names_catalog)
        return "the DTD that its catalog chooses";
    if (!ties->dtd_may_be_beside)
        return NULL;
    if (ties->dtd_is_unchecked)
        return "a DTD that is not named as one";
    if (ties->has_parameter_entity)
        return "its DTD as its own parameter entities change it";
    return ties->has_include ? "its DTD, by which an element may be an XInclude" : NULL;
}

static const char *doubt_of_dtd(const gb_xml_ties *ties)
{
    if (ties->has_unsure_modules || (ties->names_module && !ties->is_plain))
        return "its modules in their places";
    return ties->has_include ? "a document, in which an entity may be an XInclude" : NULL;
}

/* Old versions of libxml2 leave out a prefix's default if the prefix is already bound to the value of the
 * element's first default. */
static const char *doubt_of_defaults(const gb_xml_ties *ties)
{
    return ties->has_xinclude_default && ties->has_include ? "defaults that other versions of libxml2 apply"
                                                           : NULL;
}

void gb_xml_ties_report(gb_parse *parse, const gb_xml_ties *ties, bool is_dtd)
{
    gb_parse *file = file_of(parse);
    const char *doubt = doubt_of_defaults(ties);
    if (!doubt && file->parent)
        doubt = is_dtd ? doubt_of_dtd(ties) : doubt_of_document(ties);
    if (!doubt)
        return;
    gb_add_finding(file, GB_NOTE_SECOND_READING, NULL, "with %s; that was not checked", doubt);
    parse->session->incomplete = true;
}
