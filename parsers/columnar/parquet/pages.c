#include "parsers/columnar/parquet/pages.h"

#include <isa-l/crc.h>

#include "parsers/columnar/parquet/field_ids.h"
#include "parsers/core/ranges.h"

#define CODEC_LZO 3
#define USUAL_HEADER_BYTES (4 * GB_KIB)

/* In the order of CompressionCodec. */
static const gb_block_codec codecs[] = {
    GB_BLOCK_PLAIN,   GB_BLOCK_SNAPPY, GB_BLOCK_GZIP,    [CODEC_LZO + 1] = GB_BLOCK_BROTLI,
    GB_BLOCK_LZ4_ANY, GB_BLOCK_ZSTD,   GB_BLOCK_LZ4_RAW,
};

/* The place borrows from `path`. */
static gb_where locate(const gb_parquet_pages *pages, gb_buffer *path)
{
    gb_parquet_path(pages->leaf, path);
    return (gb_where){
        .object = gb_buffer_bytes(path),
        .offset = (uint64_t)(pages->current.rest.at - pages->file->footer.pages.data),
        .has_offset = true,
    };
}

static bool fail(const gb_parquet_pages *pages, const gb_code *code, const char *before, const char *after)
{
    GB_AUTO(gb_buffer) path = {0};
    gb_where where = locate(pages, &path);
    return gb_fail(pages->file->parse, code, &where, "%s%s", before, after);
}

bool gb_parquet_pages_refuse(const gb_parquet_pages *pages, const char *problem)
{
    return fail(pages, GB_MALFORMED_PARQUET, problem, "");
}

bool gb_parquet_pages_start(gb_parquet_pages *pages, gb_parquet_file *file, const gb_parquet_node *leaf,
                            const gb_parquet_chunk *chunk)
{
    gb_bytes whole = file->footer.pages;
    gb_bytes bytes = gb_bytes_slice(whole, chunk->offset, chunk->size + file->footer.chunk_slack);
    pages->file = file;
    pages->leaf = leaf;
    pages->next = (gb_parquet_place){gb_cursor_over(bytes), chunk->values};
    pages->current = pages->next;
    pages->furthest = bytes.data;
    pages->declared_end = bytes.data + GB_MIN(bytes.size, chunk->size);
    pages->dictionary_page = (gb_parquet_page){0};
    pages->has_dictionary = false;
    pages->may_end_early = false;
    pages->plain_of = NULL;
    pages->entries = 0;
    if (chunk->codec == CODEC_LZO || (size_t)chunk->codec >= GB_COUNT(codecs))
        return fail(pages, GB_UNSUPPORTED_METHOD, "the codec is ",
                    chunk->codec == CODEC_LZO ? "LZO" : "not known");
    pages->codec = codecs[chunk->codec];
    return true;
}

size_t gb_parquet_pages_memory(const gb_parquet_pages *pages)
{
    return pages->plain.capacity + pages->values.previous.capacity + pages->dictionary.storage.capacity +
           pages->dictionary.starts.capacity;
}

void gb_parquet_pages_release(gb_parquet_pages *pages)
{
    gb_parquet_dictionary_clear(&pages->dictionary);
    pages->has_dictionary = false;
    gb_parquet_values_clear(&pages->values);
    gb_buffer_clear(&pages->plain);
    pages->plain_of = NULL;
    pages->entries = 0;
}

static bool check_stored(gb_parquet_pages *pages, const gb_parquet_page *page)
{
    gb_parquet_file *file = pages->file;
    gb_fetch(file->parse, page->stored);
    if (page->has_checksum && !file->is_survey &&
        crc32_gzip_refl(0, page->stored.data, page->stored.size) != page->checksum) {
        GB_AUTO(gb_buffer) path = {0};
        gb_where where = locate(pages, &path);
        gb_add_finding(file->parse, GB_MALFORMED_CHECKSUM, &where, "the CRC-32 of a page");
    }
    if (pages->codec == GB_BLOCK_PLAIN)
        return true;
    if (!gb_block_size_possible(pages->codec, page->stored, page->plain_size))
        return gb_parquet_pages_refuse(pages, "a compressed page is too short for its declared size");
    return gb_meter_unpack(&file->meter, page->plain_size);
}

/* Done once for each page, however often it is opened. */
static bool admit(gb_parquet_pages *pages)
{
    gb_parquet_file *file = pages->file;
    pages->furthest = pages->next.rest.at;
    file->meter.stored += pages->current.rest.left - pages->next.rest.left;
    return file->meter.stored <= file->footer.pages.size ||
           gb_parquet_pages_refuse(pages, "column chunks overlap");
}

static bool decompress(gb_parquet_pages *pages, gb_bytes stored, size_t size, gb_buffer *into)
{
    /* Growing would keep the old page alive beside the new one. */
    if (size > into->capacity || size < into->capacity / 4)
        gb_buffer_clear(into);
    into->size = 0;
    if (!gb_block_decode(&pages->file->decoder, pages->codec, stored, gb_buffer_extend(into, size), size))
        return fail(pages, GB_MALFORMED_PARQUET, "a page does not decompress to its declared size with ",
                    gb_block_codec_name(pages->codec));
    if (pages->leaf->bears_on_paths && gb_block_may_differ(pages->codec, stored, size))
        gb_parquet_doubt(pages->file->parse, pages->leaf, "readers may decompress a page to other bytes");
    return true;
}

/* To give a column as a dictionary, pyarrow drops repeated values but keeps the indices, which then point at
 * later values. */
static void check_repeats(const gb_parquet_pages *pages)
{
    const gb_parquet_node *leaf = pages->leaf;
    if (leaf->bears_on_paths && leaf->may_keep_indices && gb_parquet_dictionary_repeats(&pages->dictionary))
        gb_parquet_doubt(pages->file->parse, leaf, "pyarrow misreads a dictionary that repeats a value");
}

static bool load_dictionary(gb_parquet_pages *pages)
{
    const gb_parquet_page *page = &pages->dictionary_page;
    gb_bytes bytes = page->stored;
    if (!bytes.data)
        return gb_parquet_pages_refuse(pages, "a page has indices, and its column chunk has no dictionary");
    bool is_new = !pages->dictionary_is_checked;
    if (is_new && !check_stored(pages, page))
        return false;
    pages->dictionary_is_checked = true;
    if (pages->codec != GB_BLOCK_PLAIN) {
        if (!decompress(pages, page->stored, page->plain_size, &pages->dictionary.storage))
            return false;
        bytes = gb_buffer_bytes(&pages->dictionary.storage);
    }
    const char *problem = gb_parquet_dictionary_load(&pages->dictionary, pages->leaf, bytes, page->values);
    pages->has_dictionary = !problem;
    if (is_new && !problem)
        check_repeats(pages);
    return !problem || gb_parquet_pages_refuse(pages, problem);
}

static bool meet_dictionary(gb_parquet_pages *pages, const gb_parquet_page *page)
{
    if (pages->dictionary_page.stored.data)
        return gb_parquet_pages_refuse(pages, "a column chunk has two dictionaries");
    if (page->encoding != GB_PARQUET_PLAIN && page->encoding != GB_PARQUET_PLAIN_DICTIONARY)
        return fail(pages, GB_UNSUPPORTED_PARQUET, "a dictionary page is not PLAIN", "");
    pages->dictionary_page = *page;
    pages->dictionary_is_checked = false;
    return true;
}

/* The levels of a version 1 page, which are not there if they could only be 0. */
static bool split_levels(const gb_parquet_pages *pages, gb_cursor *in, int32_t encoding, uint8_t largest,
                         size_t count, gb_runs *ret_runs)
{
    unsigned width = gb_bits_for(largest);
    uint32_t size;
    gb_bytes bytes;
    if (largest == 0)
        return true;
    if (encoding == GB_PARQUET_BIT_PACKED && gb_cursor_take(in, (count * width + 7) / 8, &bytes)) {
        *ret_runs = gb_runs_bit_packed(bytes, width, count);
        if (pages->leaf->bears_on_paths && gb_runs_depend_on_order(ret_runs))
            gb_parquet_doubt(pages->file->parse, pages->leaf,
                             "readers differ on the order of BIT_PACKED levels");
        return true;
    }
    if (encoding != GB_PARQUET_RLE || !gb_cursor_le32(in, &size) || !gb_cursor_take(in, size, &bytes))
        return false;
    *ret_runs = gb_runs_over(bytes, width);
    return true;
}

/* Replaces stored bytes by the `size` plain ones. */
static bool make_plain(gb_parquet_pages *pages, gb_cursor *in, size_t size)
{
    if (pages->codec == GB_BLOCK_PLAIN)
        return true;
    if (pages->plain_of != in->at && !decompress(pages, gb_cursor_rest(in), size, &pages->plain))
        return false;
    pages->plain_of = in->at;
    *in = gb_cursor_over(gb_buffer_bytes(&pages->plain));
    return true;
}

static bool open_version_1(gb_parquet_pages *pages, const gb_parquet_page *page, gb_cursor *in)
{
    gb_parquet_levels levels = pages->leaf->levels;
    if (!make_plain(pages, in, page->plain_size))
        return false;
    return (split_levels(pages, in, page->repetition_encoding, levels.repetition, page->values,
                         &pages->repetitions) &&
            split_levels(pages, in, page->definition_encoding, levels.defined, page->values,
                         &pages->definitions)) ||
           gb_parquet_pages_refuse(pages, "the levels of a page are damaged");
}

/* A page that denies it is given away by its sizes. But pyarrow believes it, and the same bytes can be sound
 * both ways. */
static bool is_compressed(const gb_parquet_pages *pages, const gb_parquet_page *page)
{
    gb_parquet_writer_kind writer = pages->file->footer.writer;
    if (page->is_compressed || writer == GB_PARQUET_OLD_ARROW || pages->codec == GB_BLOCK_PLAIN)
        return true;
    bool sizes_differ = page->plain_size != page->stored.size;
    if (sizes_differ || writer == GB_PARQUET_MAYBE_OLD_ARROW)
        gb_parquet_doubt(pages->file->parse, pages->leaf, "readers differ on whether a page is compressed");
    return sizes_differ;
}

static bool open_version_2(gb_parquet_pages *pages, const gb_parquet_page *page, gb_cursor *in)
{
    size_t levels_size = page->repetition_size + page->definition_size;
    gb_bytes repetitions;
    gb_bytes definitions;
    if (!gb_cursor_take(in, page->repetition_size, &repetitions) ||
        !gb_cursor_take(in, page->definition_size, &definitions) || levels_size > page->plain_size)
        return gb_parquet_pages_refuse(pages, "the levels of a page are larger than the page");
    pages->repetitions = gb_runs_over(repetitions, gb_bits_for(pages->leaf->levels.repetition));
    pages->definitions = gb_runs_over(definitions, gb_bits_for(pages->leaf->levels.defined));
    return !is_compressed(pages, page) || make_plain(pages, in, page->plain_size - levels_size);
}

static bool open_data(gb_parquet_pages *pages, const gb_parquet_page *page)
{
    gb_cursor in = gb_cursor_over(page->stored);
    if (page->encoding >= GB_PARQUET_ENCODING_COUNT)
        return fail(pages, GB_UNSUPPORTED_PARQUET, "the encoding of a page is not known", "");
    if (!gb_parquet_encoding_suits(page->encoding, pages->leaf->physical))
        return fail(pages, GB_MALFORMED_PARQUET, "the column's type cannot be encoded as ",
                    gb_parquet_encoding_name(page->encoding));
    if (gb_parquet_uses_dictionary(page->encoding) && !pages->has_dictionary && !load_dictionary(pages))
        return false;
    if (page->kind == GB_PARQUET_DATA_PAGE ? !open_version_1(pages, page, &in)
                                           : !open_version_2(pages, page, &in))
        return false;
    gb_parquet_values_open(&pages->values, pages->leaf, page->encoding, gb_cursor_rest(&in));
    pages->entries = page->values;
    pages->next.entries_left -= GB_MIN(page->values, pages->next.entries_left);
    return true;
}

/* Only parsing a header tells how long it is, and bytes that were not fetched would seem to end it. */
static void fetch_header(const gb_parse *parse, gb_bytes rest)
{
    gb_cursor usual = gb_cursor_over(gb_bytes_slice(rest, 0, USUAL_HEADER_BYTES));
    gb_thrift_struct header;
    gb_fetch(parse, gb_cursor_rest(&usual));
    if (!gb_thrift_read_with_checksum(&usual, PAGE_CHECKSUM, &header))
        gb_fetch(parse, rest);
}

static bool is_data(const gb_parquet_page *page)
{
    return page->kind == GB_PARQUET_DATA_PAGE || page->kind == GB_PARQUET_DATA_PAGE_V2;
}

static bool read_header(gb_parquet_pages *pages, gb_parquet_page *ret_page)
{
    pages->current = pages->next;
    if (pages->current.rest.left == 0)
        return gb_parquet_pages_refuse(pages, "a column chunk ends before its values do");
    if (gb_is_ranged(pages->file->parse))
        fetch_header(pages->file->parse, gb_cursor_rest(&pages->next.rest));
    return gb_parquet_page_next(&pages->next.rest, ret_page) ||
           gb_parquet_pages_refuse(pages, "a page header is damaged, or its page is cut short");
}

static bool meet(gb_parquet_pages *pages, const gb_parquet_page *page)
{
    if (!admit(pages))
        return false;
    if (page->kind == GB_PARQUET_DICTIONARY_PAGE)
        return meet_dictionary(pages, page) && load_dictionary(pages);
    return check_stored(pages, page);
}

bool gb_parquet_pages_open(gb_parquet_pages *pages)
{
    for (;;) {
        gb_parquet_page page = {0};
        bool is_new = pages->next.rest.at >= pages->furthest;
        if (!read_header(pages, &page) || (is_new && !meet(pages, &page)))
            return false;
        pages->may_end_early |= pages->current.rest.at >= pages->declared_end;
        if (is_data(&page) && page.values > 0)
            return open_data(pages, &page);
        pages->may_end_early |= is_data(&page);
    }
}

bool gb_parquet_pages_pass(gb_parquet_pages *pages, uint64_t *entries)
{
    while (*entries > 0) {
        gb_parquet_page page = {0};
        if (!read_header(pages, &page))
            return false;
        if (is_data(&page) && page.values > *entries) {
            pages->next = pages->current;
            return true;
        }
        if (!admit(pages) || (page.kind == GB_PARQUET_DICTIONARY_PAGE && !meet_dictionary(pages, &page)))
            return false;
        uint64_t passed = is_data(&page) ? page.values : 0;
        *entries -= passed;
        pages->next.entries_left -= GB_MIN(passed, pages->next.entries_left);
    }
    return true;
}
