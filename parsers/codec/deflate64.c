/* Deflate64, which Windows Explorer uses for large files and which none of our libraries reads.
 *
 * It is deflate (RFC 1951) with a 64 KiB window, two more distance codes, and 16 extra bits for the last
 * length code.
 */
#include "parsers/codec/decoder.h"

enum {
    MAX_CODE_BITS = 15,
    END_OF_BLOCK = 256,
    LAST_LENGTH_SYMBOL = 285,
    LITERAL_SYMBOLS = 288,
    DISTANCE_SYMBOLS = 32,
    LENGTH_SYMBOLS = 19,
    WINDOW_BYTES = 1 << 16,
};

/* A canonical Huffman code: how many codes each length has, and the symbols in the order of their codes. */
typedef struct {
    uint16_t counts[MAX_CODE_BITS + 1];
    uint16_t symbols[LITERAL_SYMBOLS];
} huffman;

typedef struct {
    gb_decoder *decoder;
    bool failed; /* after which every read gives zeros */
    uint32_t bits;
    unsigned bit_count;
    bool in_coded_block;
    bool is_last_block;
    uint32_t stored_left;
    uint32_t match_left;
    uint32_t distance;
    uint64_t written;
    huffman literals;
    huffman distances;
    uint8_t window[WINDOW_BYTES];
} inflater;

static void refuse(inflater *state, const char *reason)
{
    if (!state->failed)
        gb_decoder_fail(state->decoder, GB_MALFORMED_COMPRESSION, reason);
    state->failed = true;
}

static uint32_t read_bits(inflater *state, unsigned count)
{
    while (state->bit_count < count) {
        gb_bytes byte;
        state->failed = state->failed || !gb_decoder_take(state->decoder, 1, &byte);
        if (state->failed)
            return 0;
        state->bits |= (uint32_t)byte.data[0] << state->bit_count;
        state->bit_count += 8;
    }
    uint32_t value = state->bits & ((1U << count) - 1);
    state->bits >>= count;
    state->bit_count -= count;
    return value;
}

static void build_code(inflater *state, huffman *code, const uint8_t *lengths, unsigned symbol_count)
{
    size_t placed = 0;
    int unused = 1;
    for (unsigned length = 1; length <= MAX_CODE_BITS; length++) {
        size_t before = placed;
        for (unsigned symbol = 0; symbol < symbol_count; symbol++) {
            if (lengths[symbol] == length)
                code->symbols[placed++] = (uint16_t)symbol;
        }
        code->counts[length] = (uint16_t)(placed - before);
        unused = 2 * unused - code->counts[length];
    }
    if (unused < 0)
        refuse(state, "too many Huffman codes");
}

static unsigned read_symbol(inflater *state, const huffman *code)
{
    unsigned rank = 0; /* among the codes that are at least this long */
    unsigned shorter = 0;
    for (unsigned length = 1; length <= MAX_CODE_BITS; length++) {
        rank = 2 * rank + read_bits(state, 1);
        if (rank < code->counts[length])
            return code->symbols[shorter + rank];
        rank -= code->counts[length];
        shorter += code->counts[length];
    }
    refuse(state, "invalid Huffman code");
    return 0;
}

static void use_fixed_codes(inflater *state)
{
    uint8_t lengths[LITERAL_SYMBOLS];
    memset(lengths, 8, sizeof lengths);
    memset(lengths + 144, 9, 256 - 144);
    memset(lengths + 256, 7, 280 - 256);
    build_code(state, &state->literals, lengths, LITERAL_SYMBOLS);
    memset(lengths, 5, DISTANCE_SYMBOLS);
    build_code(state, &state->distances, lengths, DISTANCE_SYMBOLS);
}

static void read_lengths(inflater *state, const huffman *code, uint8_t *lengths, unsigned count)
{
    for (unsigned at = 0; at < count && !state->failed;) {
        unsigned symbol = read_symbol(state, code);
        unsigned repeats = 1;
        if (symbol == 16)
            repeats = 3 + read_bits(state, 2);
        else if (symbol == 17)
            repeats = 3 + read_bits(state, 3);
        else if (symbol == 18)
            repeats = 11 + read_bits(state, 7);
        if (repeats > count - at || (symbol == 16 && at == 0)) {
            refuse(state, "invalid code lengths");
            return;
        }
        memset(lengths + at, symbol == 16 ? lengths[at - 1] : symbol < 16 ? (int)symbol : 0, repeats);
        at += repeats;
    }
}

static void read_dynamic_codes(inflater *state)
{
    static const uint8_t order[LENGTH_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                  11, 4,  12, 3, 13, 2, 14, 1, 15};
    unsigned literal_count = 257 + read_bits(state, 5);
    unsigned distance_count = 1 + read_bits(state, 5);
    unsigned length_count = 4 + read_bits(state, 4);
    uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS] = {0};
    for (unsigned i = 0; i < length_count; i++)
        lengths[order[i]] = (uint8_t)read_bits(state, 3);
    huffman length_code;
    build_code(state, &length_code, lengths, LENGTH_SYMBOLS);
    read_lengths(state, &length_code, lengths, literal_count + distance_count);
    build_code(state, &state->literals, lengths, literal_count);
    build_code(state, &state->distances, lengths + literal_count, distance_count);
}

static void begin_block(inflater *state)
{
    state->is_last_block = read_bits(state, 1);
    uint32_t type = read_bits(state, 2);
    state->in_coded_block = type != 0;
    if (type == 0) {
        read_bits(state, state->bit_count);
        state->stored_left = read_bits(state, 16);
        if ((state->stored_left ^ read_bits(state, 16)) != 0xFFFF)
            refuse(state, "invalid length of a stored block");
    } else if (type == 1) {
        use_fixed_codes(state);
    } else if (type == 2) {
        read_dynamic_codes(state);
    } else {
        refuse(state, "invalid block type");
    }
}

/* Lengths and distances share one scheme: each 2^`group_bits` symbols have one more extra bit. */
static uint32_t read_scaled(inflater *state, unsigned index, unsigned group_bits)
{
    unsigned group = 1U << group_bits;
    if (index < 2 * group)
        return index;
    unsigned extra_bits = index / group - 1;
    return ((group + index % group) << extra_bits) + read_bits(state, extra_bits);
}

static void put_byte(inflater *state, uint8_t byte)
{
    state->window[state->written++ % WINDOW_BYTES] = byte;
    *state->decoder->out++ = byte;
    state->decoder->room--;
}

static void decode_symbol(inflater *state)
{
    unsigned symbol = read_symbol(state, &state->literals);
    if (symbol < END_OF_BLOCK) {
        put_byte(state, (uint8_t)symbol);
    } else if (symbol == END_OF_BLOCK) {
        state->in_coded_block = false;
    } else {
        state->match_left =
            3 + (symbol == LAST_LENGTH_SYMBOL ? read_bits(state, 16) : read_scaled(state, symbol - 257, 2));
        state->distance = 1 + read_scaled(state, read_symbol(state, &state->distances), 1);
        if (symbol > LAST_LENGTH_SYMBOL || state->distance > state->written)
            refuse(state, "invalid length or distance");
    }
}

static bool step(gb_decoder *decoder)
{
    inflater *state = decoder->state;
    while (decoder->room > 0 && decoder->in_frame && !state->failed) {
        if (state->match_left > 0) {
            state->match_left--;
            put_byte(state, state->window[(state->written - state->distance) % WINDOW_BYTES]);
        } else if (state->stored_left > 0) {
            state->stored_left--;
            put_byte(state, (uint8_t)read_bits(state, 8));
        } else if (state->in_coded_block) {
            decode_symbol(state);
        } else if (state->is_last_block) {
            decoder->in_frame = false;
        } else {
            begin_block(state);
        }
    }
    return !state->failed;
}

static bool begin(gb_decoder *decoder)
{
    inflater *state = gb_alloc(1, sizeof *state);
    state->decoder = decoder;
    decoder->state = state;
    return true;
}

const gb_codec gb_deflate64_codec = {"deflate64", "", NULL, begin, step, free};
