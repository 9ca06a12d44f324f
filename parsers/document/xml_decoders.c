#include "parsers/document/xml_decoders.h"

#include "parsers/core/format.h"
#include "parsers/core/open.h"
#include "worker/base/suffix.h"
#include "worker/base/utf8.h"

/* U+3E00 in UTF-8. It is ">" in the other byte order, and no markup ends without that. */
#define SWAPPED_END 0xE3B880

static bool is_label(gb_bytes label, const char *name)
{
    return label.size == strlen(name) && gb_name_has_suffix(label, name);
}

/* Under any other label, libxml2 changes its decoder some way into a file in UTF-16. */
static bool keeps_decoder(gb_bytes label)
{
    return label.size == 0 || is_label(label, "utf-8") || is_label(label, "utf8") ||
           is_label(label, "utf-16") || is_label(label, "utf16");
}

/* iconv joins a letter and its accent in Hebrew and Vietnamese. So two of our names can be one. */
static bool may_confuse_names(gb_encoding encoding)
{
    gb_bytes name = gb_bytes_of(gb_encoding_name(encoding));
    return gb_bytes_is(name, "windows-1255") || gb_bytes_is(name, "windows-1258");
}

gb_xml_decoders gb_xml_decoders_for(gb_encoding encoding, gb_bytes label)
{
    gb_encoding declared;
    if (!gb_encoding_find(label, &declared))
        declared = encoding;
    bool is_utf16 = encoding == GB_ENCODING_UTF16LE || encoding == GB_ENCODING_UTF16BE;
    bool changes = is_utf16 && !keeps_decoder(label);
    return (gb_xml_decoders){
        .encoding = encoding,
        .may_swap_bytes = changes && !gb_name_has_suffix(label, "le be"),
        .may_confuse_names = may_confuse_names(declared),
        .markup_may_differ = changes && declared == GB_ENCODING_UTF8,
    };
}

static bool ends_with(uint64_t last_bytes, gb_bytes end)
{
    for (size_t i = end.size; i-- > 0; last_bytes >>= 8) {
        if ((uint8_t)last_bytes != end.data[i])
            return false;
    }
    return true;
}

/* ICU's GB2312 takes the bytes below 0xA0 for characters of their own, so the second byte of a pair can
 * start "]]>". */
static bool ends_with_hidden_bracket(gb_encoding encoding, uint64_t last_bytes)
{
    GB_AUTO(gb_buffer) character = {0};
    if (!(last_bytes & 0x80))
        return false;
    for (uint8_t pair[] = {0x80, ']'}; pair[0] < 0xA0; pair[0]++) {
        character.size = 0;
        if (gb_encoding_convert(gb_bytes_at(pair, sizeof pair), encoding, &character) == sizeof pair &&
            ends_with(last_bytes, gb_buffer_bytes(&character)))
            return true;
    }
    return false;
}

void gb_xml_decoders_add_text(gb_xml_decoders *decoders, gb_bytes text)
{
    bool has_pairs = gb_encoding_has_pairs(decoders->encoding);
    if (!has_pairs && !decoders->may_swap_bytes)
        return;
    for (size_t i = 0; i < text.size; i++) {
        decoders->last_bytes = decoders->last_bytes << 8 | text.data[i];
        if (decoders->may_swap_bytes)
            decoders->markup_may_differ |= (decoders->last_bytes & 0xFFFFFF) == SWAPPED_END;
        else if (ends_with(decoders->last_bytes, GB_LITERAL("]>")))
            decoders->markup_may_differ |=
                ends_with_hidden_bracket(decoders->encoding, decoders->last_bytes >> 16);
    }
}

/* A parameter entity can declare anything. Other names can only make an XInclude of an "include". */
void gb_xml_decoders_add_name(gb_xml_decoders *decoders, gb_bytes name, bool is_parameter_entity)
{
    if (!decoders->may_confuse_names || gb_ascii_prefix(name) == name.size)
        return;
    decoders->has_unsure_name = true;
    decoders->markup_may_differ |= is_parameter_entity;
}

void gb_xml_decoders_report(gb_parse *parse, const gb_xml_decoders *decoders, bool has_include)
{
    if (!decoders->markup_may_differ && !(decoders->has_unsure_name && has_include))
        return;
    gb_add_finding(parse->is_second ? parse->parent : parse, GB_NOTE_SECOND_READING, NULL,
                   "other decoders may find other markup in it");
    parse->session->incomplete = true;
}
