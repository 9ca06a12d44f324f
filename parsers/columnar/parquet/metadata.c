#include "parsers/columnar/parquet/metadata.h"

#include "parsers/columnar/parquet/field_ids.h"
#include "parsers/core/ranges.h"
#include "parsers/text/text.h"

#define MAGIC_BYTES 4
#define TAIL_BYTES 8

/* Every list of the footer, but for one that only an encrypted column has. A page's header has none. */
static const gb_thrift_shape sizes_shape[] = {
    {SIZES_REPETITIONS, GB_THRIFT_I64},
    {SIZES_DEFINITIONS, GB_THRIFT_I64},
    {0},
};
static const gb_thrift_shape geospatial_shape[] = {{GEOSPATIAL_TYPES, GB_THRIFT_I32}, {0}};
static const gb_thrift_shape column_shape[] = {
    {COLUMN_ENCODINGS, GB_THRIFT_I32},
    {COLUMN_PATH, GB_THRIFT_BINARY},
    {COLUMN_PROPERTIES, GB_THRIFT_STRUCT},
    {COLUMN_PAGE_COUNTS, GB_THRIFT_STRUCT},
    {COLUMN_SIZES, .inner = sizes_shape},
    {COLUMN_GEOSPATIAL, .inner = geospatial_shape},
    {0},
};
static const gb_thrift_shape chunk_shape[] = {{CHUNK_COLUMN, .inner = column_shape}, {0}};
static const gb_thrift_shape group_shape[] = {
    {GROUP_CHUNKS, GB_THRIFT_STRUCT, chunk_shape},
    {GROUP_SORTING, GB_THRIFT_STRUCT},
    {0},
};
static const gb_thrift_shape file_shape[] = {
    {FILE_SCHEMA, GB_THRIFT_STRUCT},
    {FILE_GROUPS, GB_THRIFT_STRUCT, group_shape},
    {FILE_PROPERTIES, GB_THRIFT_STRUCT},
    {FILE_ORDERS, GB_THRIFT_STRUCT},
    {0},
};

/* Before 1.2.9, parquet-mr left the header of a dictionary page out of its chunk's size. */
static size_t chunk_slack(gb_bytes writer)
{
    const size_t header_bytes = 100;
    gb_cursor cursor = gb_cursor_over(writer);
    if (!gb_cursor_accept(&cursor, GB_LITERAL("parquet-mr")))
        return 0;
    if (!gb_cursor_accept(&cursor, GB_LITERAL(" version 1.")))
        return gb_cursor_accept(&cursor, GB_LITERAL(" version ")) ? 0 : header_bytes;
    return cursor.left >= 2 && cursor.at[0] <= '2' && cursor.at[1] == '.' ? header_bytes : 0;
}

static gb_parquet_writer_kind kind_of_writer(gb_bytes name)
{
    if (gb_bytes_starts(name, GB_LITERAL("parquet-cpp version 1.")))
        return GB_PARQUET_OLD_ARROW;
    bool is_newer = gb_bytes_starts(name, GB_LITERAL("parquet-cpp-arrow"));
    return !is_newer && gb_text_has(name, "parquet-cpp") ? GB_PARQUET_MAYBE_OLD_ARROW
                                                         : GB_PARQUET_OTHER_WRITER;
}

static bool read_footer(gb_cursor cursor, gb_parquet_footer *footer)
{
    gb_thrift_struct file;
    gb_cursor again = cursor;
    if (!gb_thrift_read(&cursor, &file) || !gb_thrift_lists_fit(&again, file_shape))
        return false;
    footer->rows = gb_thrift_i64(&file, FILE_ROWS, -1);
    footer->is_encrypted = gb_thrift_has(&file, FILE_ENCRYPTION, GB_THRIFT_STRUCT);
    footer->chunk_slack = chunk_slack(gb_thrift_binary(&file, FILE_WRITER));
    footer->writer = kind_of_writer(gb_thrift_binary(&file, FILE_WRITER));
    return footer->rows >= 0 && gb_thrift_structs(&file, FILE_SCHEMA, &footer->elements) &&
           gb_thrift_structs(&file, FILE_GROUPS, &footer->groups) &&
           (!gb_thrift_has(&file, FILE_PROPERTIES, GB_THRIFT_LIST) ||
            gb_thrift_structs(&file, FILE_PROPERTIES, &footer->properties));
}

bool gb_parquet_footer_read(gb_parse *parse, gb_bytes file, gb_parquet_footer *ret_footer)
{
    gb_fetch(parse, gb_bytes_slice(file, 0, MAGIC_BYTES));
    gb_fetch(parse, gb_bytes_slice(file, file.size - GB_MIN(file.size, TAIL_BYTES), TAIL_BYTES));
    if (gb_bytes_ends(file, GB_PARQUET_ENCRYPTED_MAGIC))
        return gb_fail(parse, GB_UNSUPPORTED_ENCRYPTED, NULL, "the Parquet footer is encrypted");
    if (!gb_bytes_starts(file, GB_PARQUET_MAGIC) && !gb_bytes_starts(file, GB_PARQUET_ENCRYPTED_MAGIC))
        return gb_fail(parse, GB_MALFORMED_PARQUET, GB_AT_OFFSET(0), "the file does not start with PAR1");
    if (file.size < MAGIC_BYTES + TAIL_BYTES || !gb_bytes_ends(file, GB_PARQUET_MAGIC))
        return gb_fail(parse, GB_MALFORMED_TRUNCATED, GB_AT_OFFSET(file.size),
                       "the Parquet footer is missing");
    size_t end = file.size - TAIL_BYTES;
    size_t size = gb_load_u32(file.data + end);
    if (size > end - MAGIC_BYTES)
        return gb_fail(parse, GB_MALFORMED_PARQUET, GB_AT_OFFSET(end), "the footer is larger than the file");
    gb_fetch(parse, gb_bytes_slice(file, end - size, size));
    *ret_footer = (gb_parquet_footer){.pages = gb_bytes_slice(file, 0, end - size)};
    return read_footer(gb_cursor_over(gb_bytes_slice(file, end - size, size)), ret_footer) ||
           gb_fail(parse, GB_MALFORMED_PARQUET, GB_AT_OFFSET(end - size), "the footer is damaged");
}

bool gb_parquet_group_next(gb_thrift_list *groups, gb_parquet_group *ret_group)
{
    gb_thrift_struct group;
    if (!gb_thrift_next(groups, &group))
        return false;
    ret_group->rows = (uint64_t)gb_thrift_i64(&group, GROUP_ROWS, -1);
    return ret_group->rows <= INT64_MAX && gb_thrift_structs(&group, GROUP_CHUNKS, &ret_group->chunks);
}

bool gb_parquet_chunk_next(gb_thrift_list *chunks, gb_parquet_chunk *ret_chunk)
{
    gb_thrift_struct chunk;
    gb_thrift_struct column;
    if (!gb_thrift_next(chunks, &chunk))
        return false;
    gb_thrift_child(&chunk, CHUNK_COLUMN, &column);
    /* Writers put 0 for a page that is not there, and some point both offsets at the dictionary. */
    int64_t data = gb_thrift_i64(&column, COLUMN_DATA_OFFSET, -1);
    int64_t dictionary = gb_thrift_i64(&column, COLUMN_DICTIONARY_OFFSET, 0);
    *ret_chunk = (gb_parquet_chunk){
        .file_path = gb_thrift_binary(&chunk, CHUNK_FILE_PATH),
        .is_encrypted = gb_thrift_has(&chunk, CHUNK_ENCRYPTION, GB_THRIFT_STRUCT),
        .physical = gb_thrift_i32(&column, COLUMN_TYPE, -1),
        .codec = gb_thrift_i32(&column, COLUMN_CODEC, -1),
        .values = (uint64_t)gb_thrift_i64(&column, COLUMN_VALUES, -1),
        .offset = (uint64_t)(dictionary > 0 && dictionary < data ? dictionary : data),
        .size = (uint64_t)gb_thrift_i64(&column, COLUMN_SIZE, -1),
    };
    return ret_chunk->file_path.size > 0 || ret_chunk->is_encrypted ||
           (ret_chunk->codec >= 0 && (ret_chunk->values | ret_chunk->offset | ret_chunk->size) <= INT64_MAX);
}

bool gb_parquet_property_next(gb_thrift_list *properties, gb_bytes *ret_key, gb_bytes *ret_value)
{
    gb_thrift_struct property;
    if (!gb_thrift_next(properties, &property))
        return false;
    *ret_key = gb_thrift_binary(&property, PROPERTY_KEY);
    *ret_value = gb_thrift_binary(&property, PROPERTY_VALUE);
    return true;
}

static bool read_size(const gb_thrift_struct *from, int id, size_t *ret_size)
{
    *ret_size = (size_t)gb_thrift_i32(from, id, -1);
    return *ret_size <= INT32_MAX;
}

static bool read_page_details(const gb_thrift_struct *header, gb_parquet_page *page)
{
    gb_thrift_struct details;
    if (page->kind == GB_PARQUET_DATA_PAGE_V2) {
        gb_thrift_child(header, PAGE_DATA_V2, &details);
        page->encoding = gb_thrift_i32(&details, V2_ENCODING, -1);
        page->is_compressed = gb_thrift_number(&details, V2_IS_COMPRESSED, GB_THRIFT_BOOL, true);
        if (!read_size(&details, V2_DEFINITION_SIZE, &page->definition_size) ||
            !read_size(&details, V2_REPETITION_SIZE, &page->repetition_size))
            return false;
    } else if (page->kind == GB_PARQUET_DATA_PAGE || page->kind == GB_PARQUET_DICTIONARY_PAGE) {
        gb_thrift_child(header, page->kind == GB_PARQUET_DATA_PAGE ? PAGE_DATA : PAGE_DICTIONARY, &details);
        page->encoding = gb_thrift_i32(&details, DATA_ENCODING, -1);
        page->definition_encoding = gb_thrift_i32(&details, DATA_DEFINITION_ENCODING, -1);
        page->repetition_encoding = gb_thrift_i32(&details, DATA_REPETITION_ENCODING, -1);
    } else {
        return page->kind >= 0;
    }
    return page->encoding >= 0 && read_size(&details, DATA_VALUES, &page->values);
}

bool gb_parquet_page_next(gb_cursor *chunk, gb_parquet_page *ret_page)
{
    gb_thrift_struct header;
    size_t stored_size;
    if (!gb_thrift_read_with_checksum(chunk, PAGE_CHECKSUM, &header))
        return false;
    *ret_page = (gb_parquet_page){
        .kind = gb_thrift_i32(&header, PAGE_KIND, -1),
        .has_checksum = gb_thrift_has(&header, PAGE_CHECKSUM, GB_THRIFT_I32),
        .checksum = (uint32_t)gb_thrift_i32(&header, PAGE_CHECKSUM, 0),
        .is_compressed = true,
    };
    return read_size(&header, PAGE_PLAIN_SIZE, &ret_page->plain_size) &&
           read_size(&header, PAGE_STORED_SIZE, &stored_size) &&
           gb_cursor_take(chunk, stored_size, &ret_page->stored) && read_page_details(&header, ret_page);
}
