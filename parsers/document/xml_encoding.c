#include "parsers/document/xml_encoding.h"

#include <stdio.h>

#include "parsers/core/format.h"
#include "parsers/text/text.h"
#include "worker/base/suffix.h"
#include "worker/wire/families/document.h"

/* libxml2 checks the declaration's syntax later. */
gb_bytes gb_xml_declared(gb_bytes head, const char *name)
{
    head = gb_bytes_slice(head, 0, GB_XML_DECLARATION_BYTES);
    if (!gb_bytes_starts(head, GB_LITERAL("<?xml")) || head.size < 6 || !gb_text_is_space(head.data[5]))
        return GB_LITERAL("");
    gb_bytes value = gb_text_skip_space(gb_text_after(gb_text_after(gb_text_before(head, "?>"), name), "="));
    return gb_text_before(gb_bytes_slice(value, 1, SIZE_MAX),
                          gb_bytes_starts(value, GB_LITERAL("'")) ? "'" : "\"");
}

/* libxml2 starts by the first bytes, and changes to the declared encoding on its way. That must not change
 * the markup. It never changes to UTF-8, and plain UTF-16 or UTF-32 names no byte order. */
static bool keeps_markup(gb_encoding actual, gb_encoding declared, gb_bytes name)
{
    if (actual == GB_ENCODING_UTF8)
        return !gb_encoding_has_pairs(declared);
    bool names_order = gb_name_has_suffix(name, "le be");
    return declared == actual || (declared < GB_ENCODING_WINDOWS_1252 && !names_order);
}

bool gb_xml_choose_encoding(gb_bytes head, gb_encoding *ret_encoding, gb_text_fault *ret_fault)
{
    GB_AUTO(gb_buffer) storage = {0};
    *ret_encoding = gb_encoding_detect(head);
    bool is_evident = *ret_encoding != GB_ENCODING_UTF8 || gb_encoding_mark_size(head, GB_ENCODING_UTF8) > 0;
    head = gb_encoding_sample(gb_bytes_slice(head, 0, GB_XML_HEAD_BYTES), &storage);
    head = gb_bytes_slice(head, 0, GB_XML_DECLARATION_BYTES);
    if (gb_bytes_starts(head, GB_XML_EBCDIC_START))
        return gb_text_fail(NULL, ret_fault, GB_UNSUPPORTED_ENCODING, GB_AT(.line = 1), "EBCDIC");
    if (head.size == GB_XML_DECLARATION_BYTES && gb_bytes_starts(head, GB_LITERAL("<?xml")) &&
        !gb_text_has(head, "?>"))
        return gb_text_fail(NULL, ret_fault, GB_MALFORMED_XML, GB_AT(.line = 1),
                            "the declaration does not end within 1 KiB");
    gb_bytes name = gb_xml_declared(head, "encoding");
    gb_encoding declared = GB_ENCODING_UTF8;
    char detail[160];
    snprintf(detail, sizeof detail, "it declares %.*s", (int)name.size, (const char *)name.data);
    if (name.size > 0 && !gb_encoding_find(name, &declared))
        return gb_text_fail(NULL, ret_fault, GB_UNSUPPORTED_ENCODING, GB_AT(.line = 1), detail);
    bool is_wide = declared != GB_ENCODING_UTF8 && declared < GB_ENCODING_WINDOWS_1252;
    if (is_evident ? !keeps_markup(*ret_encoding, declared, name) : is_wide)
        return gb_text_fail(NULL, ret_fault, GB_MALFORMED_ENCODING, GB_AT(.line = 1), detail);
    if (!is_evident)
        *ret_encoding = declared;
    return true;
}

bool gb_xml_starts_as_dtd(gb_bytes text)
{
    bool is_whole = text.size < GB_SAMPLE_BYTES;
    text = gb_text_skip_space(gb_bytes_slice(text, 0, GB_SAMPLE_BYTES));
    while (gb_bytes_starts(text, GB_LITERAL("<?")) || gb_bytes_starts(text, GB_LITERAL("<!--")))
        text = gb_text_skip_space(gb_text_after(text, text.data[1] == '?' ? "?>" : "-->"));
    if (text.size < sizeof "<!DOCTYPE")
        return is_whole && (text.size == 0 || text.data[0] == '%');
    return text.data[0] == '%' ||
           (gb_bytes_starts(text, GB_LITERAL("<!")) && !gb_bytes_starts(text, GB_LITERAL("<!DOCTYPE")));
}
