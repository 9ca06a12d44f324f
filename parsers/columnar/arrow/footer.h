/* The footer of an Arrow file, which holds its schema and says where its messages are. */
#pragma once

#include "parsers/columnar/arrow/schema.h"

#define GB_ARROW_MAGIC GB_LITERAL("ARROW1")

/* Its vectors point at `metadata`, so it must not be moved. */
typedef struct {
    gb_bytes messages; /* the file, up to the footer */
    gb_flatbuffer metadata;
    gb_flat_vector dictionaries;
    gb_flat_vector batches;
    uint64_t bytes_read;
} gb_arrow_footer;

GB_MUST_USE bool gb_arrow_footer_read(gb_parse *parse, gb_bytes file, gb_arrow_footer *ret_footer,
                                      gb_arrow_schema *ret_schema);
/* Reads one message of footer->dictionaries or footer->batches, whichever holds this kind. */
GB_MUST_USE bool gb_arrow_footer_message(gb_parse *parse, gb_arrow_footer *footer, gb_arrow_message_kind kind,
                                         size_t index, gb_arrow_message *ret_message);
