/* What the start of an XML file says of its encoding and its kind. */
#pragma once

#include "parsers/text/encoding.h"
#include "parsers/text/fault.h"

/* "<?xm", by which libxml2 knows that encoding. */
#define GB_XML_EBCDIC_START GB_LITERAL("\x4C\x6F\xA7\x94")
#define GB_XML_DECLARATION_BYTES GB_KIB
/* As much in UTF-32, after a byte order mark. */
#define GB_XML_HEAD_BYTES (4 * GB_XML_DECLARATION_BYTES + 4)

/* A byte order mark, or the zeros of UTF-16 and UTF-32, count for more than the declaration, which must
 * then name no encoding that would change the markup. */
GB_MUST_USE bool gb_xml_choose_encoding(gb_bytes head, gb_encoding *ret_encoding, gb_text_fault *ret_fault);
/* The "version" or "encoding" in the declaration of UTF-8 text; empty if there is none. */
gb_bytes gb_xml_declared(gb_bytes head, const char *name);
/* Whether declarations come first, where a document has its DOCTYPE or its root. */
bool gb_xml_starts_as_dtd(gb_bytes text);
