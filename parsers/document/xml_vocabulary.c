#include "parsers/document/xml_vocabulary.h"

#include <ctype.h>

#include "parsers/text/text.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool is_one_of(gb_bytes word, const char *const *words)
{
    return gb_word_index(words, word) >= 0;
}

gb_xml_element gb_xml_element_of(gb_bytes space, gb_bytes name, bool is_in_svg)
{
    gb_xml_element element = {0};
    if (space.size == 0 && !is_in_svg)
        return element;
    bool is_xslt = gb_bytes_is(space, "http://www.w3.org/1999/XSL/Transform");
    bool is_schema =
        is_one_of(space, WORDS("http://www.w3.org/2001/XMLSchema", "http://schemas.xmlsoap.org/wsdl/",
                               "http://www.w3.org/ns/wsdl", "http://relaxng.org/ns/structure/1.0"));
    element.is_shown = space.size == 0 ||
                       is_one_of(space, WORDS("http://www.w3.org/2000/svg", "http://www.w3.org/1999/xhtml"));
    element.includes =
        gb_bytes_is(name, "include") &&
        is_one_of(space, WORDS("http://www.w3.org/2001/XInclude", "http://www.w3.org/2003/XInclude"));
    element.is_script = is_xslt || (element.is_shown && gb_bytes_is(name, "script"));
    element.is_link = gb_bytes_is(name, "a") || gb_bytes_is(name, "area");
    element.imports = (is_xslt || is_schema) &&
                      is_one_of(name, WORDS("import", "include", "redefine", "override", "externalRef"));
    return element;
}

bool gb_xml_root_lists_files(gb_bytes name)
{
    return is_one_of(name, WORDS("MPD", "VRTDataset", "OGRVRTDataSource"));
}

/* Browsers pass over spaces and controls in a scheme, and ignore its case. */
static bool has_scheme(gb_bytes url, const char *scheme)
{
    for (size_t i = 0; i < url.size && *scheme; i++) {
        if (url.data[i] > ' ' && tolower(url.data[i]) != *scheme++)
            return false;
    }
    return !*scheme;
}

bool gb_xml_attribute_runs(const gb_xml_element *element, gb_bytes name, gb_bytes value)
{
    return element->is_shown && (gb_bytes_starts(name, GB_LITERAL("on")) || gb_bytes_is(name, "srcdoc") ||
                                 has_scheme(value, "javascript:"));
}

static bool lies_elsewhere(gb_bytes url)
{
    return url.size > 0 && !has_scheme(url, "#") && !has_scheme(url, "data:");
}

bool gb_xml_attribute_refers(const gb_xml_element *element, gb_bytes space, gb_bytes name, gb_bytes value)
{
    if (gb_bytes_is(space, "http://www.w3.org/2001/XMLSchema-instance"))
        return gb_bytes_ends(name, GB_LITERAL("chemaLocation"));
    if (element->imports)
        return is_one_of(name, WORDS("href", "location", "schemaLocation"));
    return element->is_shown && !element->is_link && is_one_of(name, WORDS("href", "src", "data")) &&
           lies_elsewhere(value);
}
