/* Reads a 7z's header for its methods and the form of its properties, after 7zFormat.txt and Methods.txt of
 * the LZMA SDK. */
#include "parsers/archive/seven_zip.h"

#include <lzma.h>
#include <stdlib.h>

#include "parsers/archive/seven_zip_filter.h"
#include "parsers/archive/text.h"
#include "worker/base/cursor.h"

#define START_BYTES 32
#define MAX_CODERS 8
#define BCJ2_STREAMS 4
#define MAX_HEADER_BYTES GB_MIB

enum {
    END = 0x00,
    PLAIN_HEADER = 0x01,
    MAIN_STREAMS = 0x04,
    FILES = 0x05,
    PACK_INFO = 0x06,
    UNPACK_INFO = 0x07,
    SUBSTREAMS = 0x08,
    SIZES = 0x09,
    DIGESTS = 0x0A,
    FOLDERS = 0x0B,
    UNPACKED_SIZES = 0x0C,
    STREAM_COUNTS = 0x0D,
    ATTRIBUTES = 0x15,
    PACKED_HEADER = 0x17,
    HAS_SEVERAL_STREAMS = 0x10,
    HAS_PROPERTIES = 0x20,
};

enum {
    LZMA2 = 0x21,
    LZMA = 0x030101,
    PPMD = 0x030401,
    BCJ = 0x03030103,
    BCJ2 = 0x0303011B,
    AES = 0x06F10701,
};

typedef struct {
    uint64_t id;
    const char *name;
    bool is_read;
    lzma_vli filter; /* if it is one for machine code */
    const gb_codec *codec;
} method;

static const method methods[] = {
    {0x00, "Copy", true},
    {0x03, "Delta", true},
    {LZMA2, "LZMA2", true},
    {LZMA, "LZMA", true},
    {PPMD, "PPMd", true},
    {BCJ, "BCJ", true, LZMA_FILTER_X86},
    {BCJ2, "BCJ2", true},
    {0x03030205, "PPC", true, LZMA_FILTER_POWERPC},
    {0x03030401, "IA64", true, LZMA_FILTER_IA64},
    {0x03030501, "ARM", true, LZMA_FILTER_ARM},
    {0x03030701, "ARMT", true, LZMA_FILTER_ARMTHUMB},
    {0x03030805, "SPARC", true, LZMA_FILTER_SPARC},
    {0x040108, "Deflate", true, .codec = &gb_deflate_codec},
    {0x040202, "BZip2", true, .codec = &gb_bzip2_codec},
    {AES, "AES", true},
    {0x0A, "ARM64", false},
    {0x0B, "RISCV", false},
    {0x020302, "Swap2", false},
    {0x020304, "Swap4", false},
    {0x040109, "Deflate64", false},
    {0x04F71101, "Zstandard", false},
};

/* A chain of coders, which 7z calls a folder. */
typedef struct {
    uint64_t ids[MAX_CODERS];
    uint64_t count;
    gb_bytes properties; /* of the last coder that has any */
    gb_bytes wiring;     /* which coder feeds which, and which of them read the packed streams */
    bool last_has_properties;
} chain;

typedef struct {
    uint64_t offset;
    gb_cursor packed_sizes;
    uint64_t chains;
} streams_info;

static const method *method_of(uint64_t id)
{
    static const method unknown = {.name = "an unknown method"};
    for (size_t i = 0; i < GB_COUNT(methods); i++) {
        if (methods[i].id == id)
            return &methods[i];
    }
    return &unknown;
}

static bool accept(gb_cursor *cursor, uint8_t byte)
{
    return gb_cursor_accept(cursor, gb_bytes_at(&byte, 1));
}

/* Each leading one of the first byte stands for a further byte. Its other bits are the highest. */
static bool read_number(gb_cursor *cursor, uint64_t *ret_number)
{
    uint8_t first;
    size_t more = 0;
    if (!gb_cursor_u8(cursor, &first))
        return false;
    while (more < 8 && first & 0x80 >> more)
        more++;
    *ret_number = more < 8 ? (uint64_t)(first & 0x7F >> more) << 8 * more : 0;
    return gb_cursor_copy(cursor, ret_number, more);
}

static bool skip_numbers(gb_cursor *cursor, uint64_t count)
{
    uint64_t number;
    while (count > 0 && read_number(cursor, &number))
        count--;
    return count == 0;
}

static bool read_chain(gb_cursor *cursor, chain *ret_chain)
{
    uint64_t all_inputs = 0;
    *ret_chain = (chain){0};
    if (!read_number(cursor, &ret_chain->count) || ret_chain->count == 0 || ret_chain->count > MAX_CODERS)
        return false;
    for (size_t i = 0; i < ret_chain->count; i++) {
        uint8_t flags;
        gb_bytes id;
        uint64_t inputs = 1;
        uint64_t size;
        if (!gb_cursor_u8(cursor, &flags) || !gb_cursor_take(cursor, flags & 15, &id) ||
            (flags & HAS_SEVERAL_STREAMS && !(read_number(cursor, &inputs) && skip_numbers(cursor, 1))) ||
            (flags & HAS_PROPERTIES &&
             !(read_number(cursor, &size) && gb_cursor_take(cursor, size, &ret_chain->properties))))
            return false;
        for (size_t at = 0; at < id.size; at++)
            ret_chain->ids[i] = ret_chain->ids[i] << 8 | id.data[at];
        all_inputs += inputs;
        ret_chain->last_has_properties = flags & HAS_PROPERTIES;
    }
    uint64_t bonds = ret_chain->count - 1;
    gb_bytes rest = gb_cursor_rest(cursor);
    if (!skip_numbers(cursor, 2 * bonds) ||
        (all_inputs - bonds > 1 && !skip_numbers(cursor, all_inputs - bonds)))
        return false;
    ret_chain->wiring = gb_bytes_slice(rest, 0, rest.size - cursor->left);
    return true;
}

/* 7-Zip follows the wiring. libarchive assumes the one that packers write. */
static bool has_usual_wiring(const chain *coders)
{
    if (coders->ids[coders->count - 1] != BCJ2)
        return gb_bytes_equal(coders->wiring, coders->count == 1 ? GB_LITERAL("") : GB_LITERAL("\1\0"));
    return gb_bytes_equal(coders->wiring, coders->count == 2 ? GB_LITERAL("\1\0\0\2\3\4")
                                                             : GB_LITERAL("\5\0\4\1\3\2\2\6\1\0"));
}

/* Gives a bit for each item that has a digest, or no bytes if all have one. */
static bool skip_digests(gb_cursor *cursor, uint64_t count, gb_bytes *ret_bits)
{
    uint8_t has_all;
    *ret_bits = GB_LITERAL("");
    if (count > UINT32_MAX || !gb_cursor_u8(cursor, &has_all) ||
        (!has_all && !gb_cursor_take(cursor, (count + 7) / 8, ret_bits)))
        return false;
    uint64_t present = has_all ? count : 0;
    for (uint64_t i = 0; !has_all && i < count; i++)
        present += ret_bits->data[i / 8] >> (7 - i % 8) & 1;
    return gb_cursor_skip(cursor, 4 * present);
}

static bool end_section(gb_cursor *cursor, uint64_t digests)
{
    gb_bytes bits;
    return (!accept(cursor, DIGESTS) || skip_digests(cursor, digests, &bits)) && accept(cursor, END);
}

/* Leaves the cursor at the first chain. */
static bool open_streams(gb_cursor *cursor, streams_info *ret_info)
{
    uint64_t count;
    if (!accept(cursor, PACK_INFO) || !read_number(cursor, &ret_info->offset) ||
        !read_number(cursor, &count) || !accept(cursor, SIZES))
        return false;
    ret_info->packed_sizes = *cursor;
    return skip_numbers(cursor, count) && end_section(cursor, count) && accept(cursor, UNPACK_INFO) &&
           accept(cursor, FOLDERS) && read_number(cursor, &ret_info->chains) && accept(cursor, 0);
}

static void unpack_header(gb_cursor cursor, gb_bytes streams, size_t most, gb_buffer *out)
{
    streams_info info;
    uint64_t number;
    chain coders;
    lzma_filter filters[] = {{.id = LZMA_FILTER_LZMA1}, {.id = LZMA_VLI_UNKNOWN}};
    if (!open_streams(&cursor, &info) || !read_chain(&cursor, &coders) || coders.count != 1 ||
        (coders.ids[0] != LZMA && coders.ids[0] != LZMA2))
        return;
    filters[0].id = coders.ids[0] == LZMA ? LZMA_FILTER_LZMA1 : LZMA_FILTER_LZMA2;
    if (!accept(&cursor, UNPACKED_SIZES) || !read_number(&cursor, &number) || number == 0 ||
        lzma_properties_decode(filters, NULL, coders.properties.data, coders.properties.size) != LZMA_OK)
        return;
    size_t size = GB_MIN(number, most);
    gb_bytes packed = gb_bytes_from(streams, info.offset);
    gb_buffer_reserve(out, size);
    ((lzma_options_lzma *)filters[0].options)->dict_size = GB_MAX(size, LZMA_DICT_SIZE_MIN);
    lzma_stream stream = {
        .next_in = packed.data, .avail_in = packed.size, .next_out = out->data, .avail_out = size};
    if (lzma_raw_decoder(&stream, filters) == LZMA_OK && lzma_code(&stream, LZMA_RUN) <= LZMA_STREAM_END)
        out->size = size - stream.avail_out;
    lzma_end(&stream);
    free(filters[0].options);
}

/* libarchive 3.6 loses its place in PPMd behind a filter, and in LZMA behind any but those for x86. */
static bool is_readable(const chain *coders)
{
    bool has_ppmd = false;
    bool has_lzma = false;
    bool has_x86 = false;
    for (size_t i = 0; i < coders->count; i++) {
        if (!method_of(coders->ids[i])->is_read)
            return false;
        has_ppmd |= coders->ids[i] == PPMD;
        has_lzma |= coders->ids[i] == LZMA;
        has_x86 |= coders->ids[i] == BCJ || coders->ids[i] == BCJ2;
    }
    return coders->count == 1 || (!has_ppmd && (!has_lzma || has_x86));
}

static bool refuse(gb_parse *parse, const chain *coders)
{
    GB_AUTO(gb_buffer) names = {0};
    for (size_t i = 0; i < coders->count; i++)
        gb_buffer_printf(&names, "%s%s", i > 0 ? " with " : "", method_of(coders->ids[i])->name);
    return gb_fail(parse, GB_UNSUPPORTED_METHOD, NULL,
                   "the 7z uses %.*s; pack it again with 7z a -m0=lzma2 -mf=off",
                   GB_SHOW(gb_buffer_bytes(&names)));
}

/* Gives up to `most` bytes of a packed header. False if the header lies past the end. */
static bool open_header(gb_bytes whole, size_t most, gb_buffer *storage, gb_cursor *ret_cursor)
{
    gb_cursor start = gb_cursor_over(gb_bytes_from(whole, 12));
    gb_bytes streams = gb_bytes_from(whole, START_BYTES);
    uint64_t offset;
    uint64_t size;
    *ret_cursor = gb_cursor_over(GB_LITERAL(""));
    if (!gb_cursor_le64(&start, &offset) || !gb_cursor_le64(&start, &size))
        return true;
    if (!gb_cursor_within(streams, offset, size, ret_cursor))
        return false;
    if (accept(ret_cursor, PACKED_HEADER)) {
        unpack_header(*ret_cursor, streams, most, storage);
        *ret_cursor = gb_cursor_over(gb_buffer_bytes(storage));
    }
    return true;
}

/* The methods come first in a header, so its start is enough. */
bool gb_seven_zip_explain(gb_parse *parse, gb_bytes whole)
{
    GB_AUTO(gb_buffer) header = {0};
    gb_cursor cursor;
    streams_info info;
    if (!open_header(whole, MAX_HEADER_BYTES, &header, &cursor))
        return gb_fail(parse, GB_MALFORMED_TRUNCATED, NULL,
                       "the 7z is cut short, or is the first volume of a split archive");
    if (!accept(&cursor, PLAIN_HEADER) || !accept(&cursor, MAIN_STREAMS) || !open_streams(&cursor, &info))
        return true;
    for (chain coders; info.chains > 0 && read_chain(&cursor, &coders); info.chains--) {
        if (!is_readable(&coders))
            return refuse(parse, &coders);
    }
    return true;
}

/* A chain of one stream needs no second digest. 7-Zip passes over a chain of none, where libarchive gives its
 * bytes to the next member, unless it was skipping those before. */
static bool skip_substreams(gb_parse *parse, gb_cursor *cursor, uint64_t chains, bool has_digests,
                            gb_bytes bits)
{
    bool has_counts = accept(cursor, STREAM_COUNTS);
    uint64_t sizes = 0;
    uint64_t digests = 0;
    bool follows_idle = false;
    for (uint64_t i = 0; i < chains; i++) {
        uint64_t count = 1;
        if (has_counts && (!read_number(cursor, &count) || count > UINT32_MAX))
            return false;
        if (follows_idle && count > 0)
            gb_add_finding(parse, GB_AMBIGUOUS_READERS, NULL, "a member follows a stream that has none");
        follows_idle = count == 0;
        bool has_digest = has_digests && (bits.size == 0 || bits.data[i / 8] >> (7 - i % 8) & 1);
        sizes += count > 0 ? count - 1 : 0;
        digests += count == 1 && has_digest ? 0 : count;
    }
    return (!accept(cursor, SIZES) || skip_numbers(cursor, sizes)) && end_section(cursor, digests);
}

/* Goes through the chains, and the members that they hold. */
typedef struct {
    const gb_listing *listing;
    gb_bytes streams;
    gb_cursor packed_sizes;
    size_t next_member;
    bool has_failed;
} matcher;

/* Gives the last, which is the only one unless the chain has BCJ2. */
static bool take_packed(matcher *match, const chain *coders, gb_bytes *ret_packed)
{
    for (int count = coders->ids[coders->count - 1] == BCJ2 ? BCJ2_STREAMS : 1; count > 0; count--) {
        uint64_t size;
        if (!read_number(&match->packed_sizes, &size))
            return false;
        *ret_packed = gb_bytes_slice(match->streams, 0, size);
        match->streams = gb_bytes_from(match->streams, size);
    }
    return true;
}

/* libarchive ends a link's target at a NUL. 7-Zip writes all of a long one, as a file. */
static uint64_t stored_size(const gb_record *record)
{
    return record->entry.size + record->entry.target.size;
}

static bool take_members(matcher *match, uint64_t size)
{
    uint64_t listed = 0;
    while (match->next_member < match->listing->count && listed < size)
        listed += stored_size(&match->listing->records[match->next_member++]);
    return listed == size;
}

/* libarchive ignores the properties of a filter for machine code. We have no decoder for PPMd. */
static bool is_filtered_alike(matcher *match, const chain *coders, gb_filtered_stream *filtered, size_t first)
{
    uint64_t id = coders->ids[0];
    if (coders->last_has_properties || id == PPMD)
        return false;
    if (id == LZMA2 || filtered->size == 0)
        return true;
    filtered->codec = method_of(id)->codec;
    if (id == LZMA)
        filtered->lzma_properties = coders->properties;
    return gb_filtered_stream_holds(match->listing->parse, filtered, match->listing->records + first,
                                    match->next_member - first, &match->has_failed);
}

/* With the usual wiring, the last coder of a chain gives its content. A filter keeps the size. */
static bool match_chain(matcher *match, const chain *coders, gb_cursor *sizes)
{
    uint64_t last = coders->ids[coders->count - 1];
    gb_filtered_stream filtered = {method_of(last)->filter};
    size_t first = match->next_member;
    gb_cursor first_size = *sizes;
    uint64_t unfiltered;
    if (!read_number(&first_size, &unfiltered) || !skip_numbers(sizes, coders->count - 1) ||
        !read_number(sizes, &filtered.size) || (last != BCJ2 && unfiltered != filtered.size) ||
        !take_packed(match, coders, &filtered.packed) || !take_members(match, filtered.size))
        return false;
    return filtered.filter == 0 || is_filtered_alike(match, coders, &filtered, first);
}

static bool match_streams(matcher *match, gb_cursor *cursor)
{
    streams_info info;
    chain coders;
    gb_bytes bits = GB_LITERAL("");
    if (accept(cursor, END))
        return true;
    if (!open_streams(cursor, &info))
        return false;
    match->streams = gb_bytes_from(match->streams, info.offset);
    match->packed_sizes = info.packed_sizes;
    gb_cursor chains = *cursor;
    for (uint64_t i = 0; i < info.chains; i++) {
        if (!read_chain(cursor, &coders) || !has_usual_wiring(&coders))
            return false;
    }
    if (!accept(cursor, UNPACKED_SIZES))
        return false;
    bool is_alike = true;
    for (uint64_t i = 0; i < info.chains; i++) {
        gb_cursor sizes = *cursor;
        if (!read_chain(&chains, &coders) || !skip_numbers(cursor, coders.count))
            return false;
        is_alike = is_alike && match_chain(match, &coders, &sizes);
    }
    bool has_digests = accept(cursor, DIGESTS);
    return (!has_digests || skip_digests(cursor, info.chains, &bits)) && accept(cursor, END) &&
           (!accept(cursor, SUBSTREAMS) ||
            skip_substreams(match->listing->parse, cursor, info.chains, has_digests, bits)) &&
           accept(cursor, END) && is_alike;
}

/* libarchive 3.6 takes one byte for a type, where 7-Zip takes a number. It also misreads attributes that only
 * some members have, and takes the rest of them for further properties. */
static bool has_plain_properties(gb_cursor *cursor)
{
    uint8_t type;
    while (gb_cursor_u8(cursor, &type) && type < 0x80) {
        uint64_t size;
        gb_cursor body;
        if (type == END)
            return true;
        if (!read_number(cursor, &size) || !gb_cursor_split(cursor, size, &body) ||
            (type == ATTRIBUTES && accept(&body, 0)))
            return false;
    }
    return false;
}

static bool has_content_left(const matcher *match)
{
    for (size_t i = match->next_member; i < match->listing->count; i++) {
        if (stored_size(&match->listing->records[i]) > 0)
            return true;
    }
    return false;
}

static bool is_read_alike(matcher *match, gb_cursor *cursor)
{
    if (!accept(cursor, PLAIN_HEADER) || (accept(cursor, MAIN_STREAMS) && !match_streams(match, cursor)) ||
        has_content_left(match))
        return false;
    return accept(cursor, END) ||
           (accept(cursor, FILES) && skip_numbers(cursor, 1) && has_plain_properties(cursor));
}

bool gb_seven_zip_check(const gb_listing *listing, gb_bytes whole)
{
    gb_parse *parse = listing->parse;
    matcher match = {listing, gb_bytes_from(whole, START_BYTES)};
    GB_AUTO(gb_buffer) header = {0};
    gb_cursor cursor;
    bool is_empty = whole.size <= START_BYTES;
    if (is_empty || (open_header(whole, parse->limits->max_memory_bytes / 4, &header, &cursor) &&
                     is_read_alike(&match, &cursor)))
        return true;
    if (match.has_failed)
        return false;
    gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL, "7-Zip may find other names, types or content in it");
    parse->session->incomplete = true;
    return true;
}
