#include "parsers/codec/codec.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <lzma.h>
#include <zstd.h>

#include "parsers/core/memory.h"
#include "worker/base/suffix.h"

/* lz4 and zstd share their skippable frames, and zstd takes any that lz4 leaves. lzma has no signature. */
static const gb_codec *const codecs[] = {
    &gb_gzip_codec, &gb_bzip2_codec, &gb_xz_codec,       &gb_lzip_codec,
    &gb_lz4_codec,  &gb_zstd_codec,  &gb_compress_codec, &gb_lzma_codec,
};

const gb_codec *gb_codec_detect(gb_bytes head)
{
    for (size_t i = 0; i < GB_COUNT(codecs); i++) {
        if (codecs[i]->detect(head))
            return codecs[i];
    }
    return NULL;
}

/* zstd still reads the frames of its versions before 0.8. */
static bool starts_early_zstd(gb_bytes head)
{
    return gb_bytes_starts(head, GB_LITERAL("\xFD\x2F\xB5\x1E")) ||
           (gb_bytes_starts(gb_bytes_slice(head, 1, 3), GB_LITERAL("\xB5\x2F\xFD")) && head.data[0] >= 0x22 &&
            head.data[0] <= 0x27);
}

/* gzip still reads its first format, pack, SCO's compress, and compress with any width of codes. bsdtar and
 * tar read the others. */
bool gb_starts_unread_codec(gb_bytes head)
{
    const gb_bytes marks[] = {GB_LITERAL("\x1F\x9E"),   GB_LITERAL("\x1F\x1E"),  GB_LITERAL("\x1F\xA0"),
                              GB_LITERAL("\x1F\x9D"),   GB_LITERAL("\x89LZO\0"), GB_LITERAL("LRZI\0\6"),
                              GB_LITERAL("GRZipII\0\2")};
    for (size_t i = 0; i < GB_COUNT(marks); i++) {
        if (gb_bytes_starts(head, marks[i]))
            return true;
    }
    return starts_early_zstd(head);
}

bool gb_codec_is_named(gb_bytes name)
{
    for (size_t i = 0; i < GB_COUNT(codecs); i++) {
        if (gb_name_has_suffix(name, codecs[i]->suffixes))
            return true;
    }
    return false;
}

void gb_codecs_warm(void)
{
    uint8_t letter_a[] = {0x4B, 0x04, 0x00};
    uint8_t plain[1];
    struct inflate_state *state = gb_alloc(1, sizeof *state);
    isal_inflate_init(state);
    state->crc_flag = ISAL_GZIP_NO_HDR;
    state->next_in = letter_a;
    state->avail_in = sizeof letter_a;
    state->next_out = plain;
    state->avail_out = sizeof plain;
    isal_inflate(state);
    free(state);
}

void gb_codecs_versions(gb_buffer *out)
{
    const char *bzip2 = BZ2_bzlibVersion();
    gb_buffer_printf(out, "bzip2 %.*s\n", (int)strcspn(bzip2, ","), bzip2);
    gb_buffer_printf(out, "liblzma %s\n", lzma_version_string());
    gb_buffer_printf(out, "lz4 %s\n", LZ4_versionString());
    gb_buffer_printf(out, "zstd %s\n", ZSTD_versionString());
}
