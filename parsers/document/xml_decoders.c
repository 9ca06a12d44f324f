#include "parsers/document/xml_decoders.h"

#include "parsers/core/format.h"
#include "parsers/core/open.h"
#include "parsers/text/text.h"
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

static bool is_among(gb_encoding encoding, const char *names)
{
    return gb_name_has_suffix(gb_bytes_of(gb_encoding_name(encoding)), names);
}

/* An encoding belongs here once it has been compared with glibc, GNU libiconv and ICU, under all its labels.
 */
static gb_xml_agreement agreement_on(gb_encoding encoding)
{
    static const char one_to_one[] =
        "us-ascii windows-1250 windows-1251 windows-1252 windows-1253 windows-1254 "
        "windows-1256 windows-1257 windows-874 tis-620 koi8-r koi8-u macintosh maccyrillic "
        "ibm437 ibm737 ibm775 ibm850 ibm852 ibm855 ibm857 ibm860 ibm861 ibm862 ibm863 ibm865 ibm866 ibm869 "
        "shift_jis euc-jp euc-kr gbk big5";
    if (encoding < GB_ENCODING_WINDOWS_1252)
        return GB_XML_AGREE_ON_ALL;
    if (is_among(encoding, one_to_one) || gb_text_has(gb_bytes_of(gb_encoding_name(encoding)), "ISO-8859-"))
        return GB_XML_AGREE_ON_NAMES;
    return is_among(encoding, "windows-1255 windows-1258") ? GB_XML_AGREE_ON_ASCII : GB_XML_AGREE_ON_TAGS;
}

gb_xml_decoders gb_xml_decoders_for(gb_encoding encoding, gb_bytes label)
{
    gb_encoding declared;
    if (!gb_encoding_find(label, &declared))
        declared = encoding;
    bool is_utf16 = encoding == GB_ENCODING_UTF16LE || encoding == GB_ENCODING_UTF16BE;
    bool changes = is_utf16 && !keeps_decoder(label);
    gb_xml_agreement agreement = agreement_on(declared);
    /* After a mark of UTF-8, names hold bytes that are no letters in our tables, and that ICU may merge. */
    if (encoding != declared && agreement == GB_XML_AGREE_ON_NAMES)
        agreement = GB_XML_AGREE_ON_ASCII;
    return (gb_xml_decoders){
        .encoding = encoding,
        .may_swap_bytes = changes && !gb_name_has_suffix(label, "le be"),
        .may_split_pairs = gb_encoding_has_pairs(encoding) && !is_among(encoding, "shift_jis euc-jp big5"),
        .agreement = agreement,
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

/* ICU's GB2312 takes the bytes below 0xA0 for characters of their own, and is then out of step with us. So
 * the second byte of any pair can start "]]>". */
static bool ends_with_hidden_bracket(gb_encoding encoding, uint64_t last_bytes)
{
    GB_AUTO(gb_buffer) character = {0};
    if (!(last_bytes & 0x80))
        return false;
    for (uint8_t pair[] = {0x80, ']'}; pair[0] < 0xFF; pair[0]++) {
        character.size = 0;
        if (gb_encoding_convert(gb_bytes_at(pair, sizeof pair), encoding, &character) == sizeof pair &&
            ends_with(last_bytes, gb_buffer_bytes(&character)))
            return true;
    }
    return false;
}

void gb_xml_decoders_add_text(gb_xml_decoders *decoders, gb_bytes text)
{
    if (decoders->agreement == GB_XML_AGREE_ON_ALL && !decoders->may_swap_bytes)
        return;
    for (size_t i = 0; i < text.size; i++) {
        decoders->last_bytes = decoders->last_bytes << 8 | text.data[i];
        decoders->has_character_reference |= ends_with(decoders->last_bytes, GB_LITERAL("&#"));
        if (decoders->may_swap_bytes)
            decoders->markup_may_differ |= (decoders->last_bytes & 0xFFFFFF) == SWAPPED_END;
        else if (decoders->agreement == GB_XML_AGREE_ON_TAGS)
            decoders->markup_may_differ |= ends_with(decoders->last_bytes, GB_LITERAL("<!ENTITY"));
        else if (decoders->may_split_pairs && ends_with(decoders->last_bytes, GB_LITERAL("]>")))
            decoders->markup_may_differ |=
                ends_with_hidden_bracket(decoders->encoding, decoders->last_bytes >> 16);
    }
}

static bool is_foreign(gb_bytes text)
{
    return gb_ascii_prefix(text) < text.size;
}

void gb_xml_decoders_add_name(gb_xml_decoders *decoders, gb_bytes name)
{
    decoders->has_foreign_name |= is_foreign(name);
}

void gb_xml_decoders_add_entity(gb_xml_decoders *decoders, gb_bytes name, bool is_parameter, gb_bytes content)
{
    bool is_markup = is_parameter || gb_text_has(content, "<") || gb_text_has(content, "&");
    gb_xml_decoders_add_name(decoders, name);
    decoders->has_foreign_parameter |= is_parameter && is_foreign(name);
    decoders->has_foreign_markup |= is_markup && is_foreign(content);
}

/* In an entity, references can spell a name by the code points that another decoder gives to other bytes. */
static bool may_confuse_names(const gb_xml_decoders *decoders)
{
    if (decoders->agreement == GB_XML_AGREE_ON_NAMES)
        return decoders->has_character_reference && decoders->has_foreign_markup;
    return decoders->agreement < GB_XML_AGREE_ON_NAMES;
}

void gb_xml_decoders_report(gb_parse *parse, const gb_xml_decoders *decoders, bool has_include)
{
    /* A parameter entity can declare anything. Other names can only make an XInclude of an "include". */
    bool names_matter = decoders->has_foreign_parameter || (decoders->has_foreign_name && has_include);
    if (!decoders->markup_may_differ && !(names_matter && may_confuse_names(decoders)))
        return;
    gb_add_finding(parse->is_second ? parse->parent : parse, GB_NOTE_SECOND_READING, NULL,
                   "other decoders may find other markup in it");
    parse->session->incomplete = true;
}
