/* Forms of a member's header that some packer writes and some installer misreads. A plain archive may have
 * them all. A package may have those that its rules name. */
#pragma once

enum {
    GB_FORM_ODD_CHECKSUM = 1 << 0,
    GB_FORM_NAN = 1 << 1,
    GB_FORM_RARE_TYPE = 1 << 2,
    GB_FORM_RARE_RECORD = 1 << 3,
    GB_FORM_TIMES_IN_PREFIX = 1 << 4,
    GB_FORM_SPARSE = 1 << 5,
    GB_FORM_BINARY_PAX_PATH = 1 << 6,
    GB_FORM_BEYOND_USTAR = 1 << 7, /* an extension header, or a field with more than its text */
    GB_FORM_STAND_IN = 1 << 8,     /* `other_path` is what the header has in place of an extension's path */
    GB_FORM_RARE_FLAGS = 1 << 9,
    GB_FORM_FOLDER_BY_MODE = 1 << 10,
    GB_FORM_LOST_NAME = 1 << 11,        /* 7-Zip always takes that stand-in */
    GB_FORM_MISSED_EXTENSION = 1 << 12, /* Rust's tar goes by the plain header */
    GB_FORM_OPEN_NAME = 1 << 13,        /* a long name or target has no NUL at its end */
    GB_FORM_ODD_ORDER = 1 << 14,        /* the extension headers are outside the grammar of tar_order.h */
    GB_FORM_REPEATED_TARGET = 1 << 15, /* in the header of a long name or target, which node-tar then skips */
};

/* What every packer of tars but that of RubyGems writes. */
#define GB_FORMS_OF_PAX (GB_FORM_BEYOND_USTAR | GB_FORM_STAND_IN)
