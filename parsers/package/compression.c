/* We take off every compression. An installer takes off those that it knows, once, and node-tar then searches
 * whatever is left for tar headers. */
#include <ctype.h>

#include "parsers/archive/node.h"
#include "parsers/archive/tar_form.h"
#include "parsers/codec/codec.h"
#include "parsers/package/npm.h"
#include "worker/base/utf8.h"

/* node-tar passes over a larger one. */
#define LARGEST_EXTENSION_BYTES GB_MIB
#define LONGEST_FILE_NAME_BYTES 255

void gb_check_claimed_compression(gb_parse *parse, const gb_ecosystem *ecosystem)
{
    const char *only = ecosystem->only_compression;
    unsigned count = parse->compression_count;
    if (count > 1 || (count == 1 && only && strcmp(parse->compression[0], only) != 0))
        gb_add_finding(parse, GB_AMBIGUOUS_SECOND_ARCHIVE, NULL,
                       "its installer does not take off the %s compression", parse->compression[count - 1]);
}

/* Many sound files end in ".bin". */
static bool names_folder_of_commands(gb_bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        bool starts_part = i == 0 || !isalnum(text.data[i - 1]);
        if (starts_part && gb_bytes_starts(gb_bytes_from(text, i), GB_LITERAL(".bin")))
            return true;
    }
    return false;
}

/* npm needs no package.json if a registry or a lock file describes the package. After a PAX size, a later
 * extension may be of any length. */
static bool may_name_hook(gb_bytes part)
{
    static const char *const words[] = {
        GB_NPM_MANIFEST, "shrinkwrap.json", "package-lock.json", "yarn.lock", ".gyp", "size="};
    GB_AUTO(gb_region) region = {0};
    GB_AUTO(gb_buffer) text = {0};
    gb_utf8_repair(&text, part);
    gb_bytes name = gb_name_in_lower_case(&region, gb_name_fold_to_ascii(&region, gb_buffer_bytes(&text)));
    bool found = names_folder_of_commands(name);
    for (size_t i = 0; i < GB_COUNT(words); i++)
        found |= gb_text_has(name, words[i]);
    return found;
}

/* Only short texts are folded, so this goes by parts. */
static bool holds_name_of_hook(gb_bytes text)
{
    while (text.size > 0) {
        size_t size = 0;
        while (size < text.size && text.data[size] != 0 && text.data[size] != '/' && text.data[size] != '\n')
            size++;
        if (size > 0 && may_name_hook(gb_bytes_slice(text, 0, size)))
            return true;
        text = gb_bytes_from(text, size + 1);
    }
    return false;
}

/* How much of the stream, from this header on, node-tar may take for names. */
static uint64_t reach_of_names(const gb_tar_block *block)
{
    uint64_t size;
    if (block->type == 0 || !strchr("LNxXg", block->type))
        return GB_TAR_BLOCK_BYTES;
    if (!gb_tar_number(GB_TAR_FIELD(block->size), &size))
        size = LARGEST_EXTENSION_BYTES;
    return GB_TAR_BLOCK_BYTES + GB_MIN(size, LARGEST_EXTENSION_BYTES);
}

/* Data that does not compress is stored as it is, so a header alone falls on a block's start now and then. */
static bool holds_npm_package(gb_source *source)
{
    size_t reach = GB_TAR_BLOCK_BYTES + LONGEST_FILE_NAME_BYTES;
    uint64_t end_of_names = 0;
    while (gb_source_fill(source, reach) && source->window.size > 0) {
        if (gb_tar_may_be_header(source->window)) {
            uint64_t end = source->position + reach_of_names((const gb_tar_block *)source->window.data);
            end_of_names = GB_MAX(end_of_names, end);
        }
        uint64_t left = end_of_names - GB_MIN(end_of_names, source->position);
        if (holds_name_of_hook(gb_bytes_slice(source->window, 0, GB_MIN(left, reach))))
            return true;
        gb_source_consume(source, GB_MIN(GB_TAR_BLOCK_BYTES, source->window.size));
    }
    return false;
}

static void search_stream(gb_parse *parse, gb_source *source, const char *compression)
{
    if (holds_npm_package(source))
        gb_add_finding(parse, GB_AMBIGUOUS_SECOND_ARCHIVE, NULL,
                       "npm would find another tar amid the %s data", compression);
}

/* node-tar takes off gzip, and zstd too if Node is new enough to have it. */
void gb_check_compression_for_npm(gb_parse *parse)
{
    if (parse->parent || parse->compression_count == 0)
        return;
    bool is_gzip = strcmp(parse->compression[0], "gzip") == 0;
    bool is_zstd = strcmp(parse->compression[0], "zstd") == 0;
    /* These bytes have been checked and charged before. */
    GB_AUTO(gb_quiet) quiet = {0};
    gb_quiet_start(&quiet, parse);
    if (!is_gzip) {
        GB_AUTO(gb_source) stored = gb_source_of_bytes(&quiet.parse, parse->session->artifact);
        search_stream(parse, &stored, parse->compression[0]);
    }
    if ((is_gzip || is_zstd) && parse->compression_count > 1) {
        GB_AUTO(gb_source) stored = gb_source_of_bytes(&quiet.parse, parse->session->artifact);
        GB_AUTO(gb_source)
        inner = gb_codec_open(is_gzip ? &gb_gzip_codec : &gb_zstd_codec, &quiet.parse, &stored);
        search_stream(parse, &inner, parse->compression[1]);
    }
}
