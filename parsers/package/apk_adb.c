/* Alpine's packages of version 3. We do not read them, but their start can be that of another format. */
#include <isa-l/igzip_lib.h>

#include "parsers/core/memory.h"
#include "parsers/package/ecosystem.h"

#define MAGIC "ADB.pckg"
#define SHORT_SAMPLE_BYTES 500 /* a shorter one is the whole file */
#define LAST_COMPRESSION 2     /* none, deflate, zstd */

/* The codec would fail on damage further on, where apk has begun to install. And if the sample runs out,
 * the rest of the file may complete the magic. */
static bool may_inflate_to_magic(gb_bytes packed)
{
    uint8_t start[sizeof MAGIC - 1];
    struct inflate_state *state = gb_resize(NULL, 1, sizeof *state);
    isal_inflate_init(state);
    state->next_in = (uint8_t *)packed.data;
    state->avail_in = (uint32_t)packed.size;
    state->next_out = start;
    state->avail_out = sizeof start;
    bool is_open = isal_inflate(state) == ISAL_DECOMP_OK && state->block_state != ISAL_BLOCK_FINISH;
    bool wants_more = is_open && packed.size >= SHORT_SAMPLE_BYTES;
    size_t size = sizeof start - state->avail_out;
    free(state);
    return (wants_more || size == sizeof start) && memcmp(start, MAGIC, size) == 0;
}

static bool may_be_package(gb_bytes head)
{
    if (gb_bytes_starts(head, GB_LITERAL("ADBd")))
        return may_inflate_to_magic(gb_bytes_from(head, 4));
    if (gb_bytes_starts(head, GB_LITERAL("ADBc")))
        return head.size > 4 && head.data[4] <= LAST_COMPRESSION;
    return gb_bytes_starts(head, GB_LITERAL(MAGIC));
}

void gb_package_check_new_apk(gb_parse *parse, gb_bytes head)
{
    if (may_be_package(head))
        gb_add_finding(parse, GB_AMBIGUOUS_POLYGLOT, NULL, "it is also an apk of version 3");
}
