/* Decompression of one page or buffer, whose plain size is declared beside it. */
#pragma once

#include "worker/base/buffer.h"

typedef enum {
    GB_BLOCK_PLAIN,
    GB_BLOCK_SNAPPY,
    GB_BLOCK_GZIP, /* any number of members, or a zlib stream */
    GB_BLOCK_BROTLI,
    GB_BLOCK_ZSTD,
    GB_BLOCK_LZ4_RAW,
    GB_BLOCK_LZ4_FRAME,
    GB_BLOCK_LZ4_ANY, /* Hadoop's framing, or either of the two above: writers have used all three */
} gb_block_codec;

/* The libraries' states, made when first needed. All zero is ready for use. */
typedef struct {
    struct ZSTD_DCtx_s *zstd;
    struct LZ4F_dctx_s *lz4;
    struct inflate_state *inflate;
} gb_block_decoder;

void gb_block_decoder_clear(gb_block_decoder *decoder);
const char *gb_block_codec_name(gb_block_codec codec);
/* False if the codec cannot expand that far, so that no memory is spent on a damaged size. */
bool gb_block_size_possible(gb_block_codec codec, gb_bytes packed, uint64_t size);
/* False unless `packed` gives exactly `size` bytes. */
GB_MUST_USE bool gb_block_decode(gb_block_decoder *decoder, gb_block_codec codec, gb_bytes packed,
                                 uint8_t *to, size_t size);
/* Whether another version of the codec's library could get other bytes from what gb_block_decode took. Asking
 * adds up to a third to the time, so it is for columns whose cells may be paths. */
bool gb_block_may_differ(gb_block_codec codec, gb_bytes packed, size_t size);
