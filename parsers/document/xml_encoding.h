/* The encoding of an XML file. */
#pragma once

#include "parsers/document/encoding.h"
#include "parsers/document/fault.h"

#define GB_XML_DECLARATION_BYTES GB_KIB

/* A byte order mark, or the zeros of UTF-16 and UTF-32, count for more than the declaration. */
GB_MUST_USE bool gb_xml_choose_encoding(gb_bytes head, gb_encoding *ret_encoding, gb_text_fault *ret_fault);
