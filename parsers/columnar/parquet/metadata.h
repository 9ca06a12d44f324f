/* The structures of parquet.thrift that a reader needs. A function that is not given a parse reports nothing:
 * false means that the structure is damaged, or lacks a field that it must have. */
#pragma once

#include "parsers/columnar/parquet/thrift.h"
#include "parsers/core/parse.h"
#include "worker/wire/families/columnar.h"

#define GB_PARQUET_MAGIC GB_LITERAL("PAR1")
#define GB_PARQUET_ENCRYPTED_MAGIC GB_LITERAL("PARE")

typedef enum {
    GB_PARQUET_BOOLEAN,
    GB_PARQUET_INT32,
    GB_PARQUET_INT64,
    GB_PARQUET_INT96,
    GB_PARQUET_FLOAT,
    GB_PARQUET_DOUBLE,
    GB_PARQUET_BYTE_ARRAY,
    GB_PARQUET_FIXED_BYTES,
} gb_parquet_physical;

enum {
    GB_PARQUET_PLAIN,
    GB_PARQUET_PLAIN_DICTIONARY = 2,
    GB_PARQUET_RLE,
    GB_PARQUET_BIT_PACKED,
    GB_PARQUET_DELTA_BINARY_PACKED,
    GB_PARQUET_DELTA_LENGTH_BYTE_ARRAY,
    GB_PARQUET_DELTA_BYTE_ARRAY,
    GB_PARQUET_RLE_DICTIONARY,
    GB_PARQUET_BYTE_STREAM_SPLIT,
    GB_PARQUET_ALP,
    GB_PARQUET_ENCODING_COUNT,
};

enum {
    GB_PARQUET_DATA_PAGE,
    GB_PARQUET_DICTIONARY_PAGE = 2,
    GB_PARQUET_DATA_PAGE_V2,
};

/* Arrow before 2.0 compressed pages of version 2 and said that it had not. pyarrow goes by the writer's name.
 */
typedef enum {
    GB_PARQUET_OTHER_WRITER,
    GB_PARQUET_OLD_ARROW,
    GB_PARQUET_MAYBE_OLD_ARROW, /* its name, spelled in a way of which we cannot tell what pyarrow makes */
} gb_parquet_writer_kind;

typedef struct {
    gb_bytes pages; /* the file, up to the footer */
    gb_thrift_list elements;
    gb_thrift_list groups;
    gb_thrift_list properties;
    int64_t rows;
    bool is_encrypted;
    size_t chunk_slack; /* how far this writer's chunks may run past their declared size */
    gb_parquet_writer_kind writer;
} gb_parquet_footer;

typedef struct {
    uint64_t rows;
    gb_thrift_list chunks;
} gb_parquet_group;

typedef struct {
    gb_bytes file_path; /* with this, or if it is encrypted, the rest may be missing */
    bool is_encrypted;
    int32_t physical;
    int32_t codec;
    uint64_t values;
    uint64_t offset;
    uint64_t size;
} gb_parquet_chunk;

typedef struct {
    int32_t kind;
    gb_bytes stored;
    size_t plain_size;
    bool has_checksum;
    uint32_t checksum;
    size_t values; /* nulls and empty lists included */
    int32_t encoding;
    int32_t repetition_encoding; /* these two in version 1 */
    int32_t definition_encoding;
    size_t repetition_size; /* these three in version 2 */
    size_t definition_size;
    bool is_compressed;
} gb_parquet_page;

GB_MUST_USE bool gb_parquet_footer_read(gb_parse *parse, gb_bytes file, gb_parquet_footer *ret_footer);
GB_MUST_USE bool gb_parquet_group_next(gb_thrift_list *groups, gb_parquet_group *ret_group);
GB_MUST_USE bool gb_parquet_chunk_next(gb_thrift_list *chunks, gb_parquet_chunk *ret_chunk);
GB_MUST_USE bool gb_parquet_property_next(gb_thrift_list *properties, gb_bytes *ret_key, gb_bytes *ret_value);
/* Takes a header and the bytes that it covers. */
GB_MUST_USE bool gb_parquet_page_next(gb_cursor *chunk, gb_parquet_page *ret_page);
