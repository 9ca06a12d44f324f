#include "parsers/columnar/parquet/values.h"

#include "parsers/columnar/bits.h"

#define TYPE(name) (1U << GB_PARQUET_##name)
#define ANY_TYPE UINT32_MAX

static const struct {
    const char *name;
    uint32_t types;
} encodings[GB_PARQUET_ENCODING_COUNT] = {
    [GB_PARQUET_PLAIN] = {"PLAIN", ANY_TYPE},
    [1] = {"GROUP_VAR_INT", 0},
    [GB_PARQUET_PLAIN_DICTIONARY] = {"PLAIN_DICTIONARY", ANY_TYPE},
    [GB_PARQUET_RLE] = {"RLE", TYPE(BOOLEAN)},
    [GB_PARQUET_BIT_PACKED] = {"BIT_PACKED", 0},
    [GB_PARQUET_DELTA_BINARY_PACKED] = {"DELTA_BINARY_PACKED", TYPE(INT32) | TYPE(INT64)},
    [GB_PARQUET_DELTA_LENGTH_BYTE_ARRAY] = {"DELTA_LENGTH_BYTE_ARRAY", TYPE(BYTE_ARRAY)},
    [GB_PARQUET_DELTA_BYTE_ARRAY] = {"DELTA_BYTE_ARRAY", TYPE(BYTE_ARRAY) | TYPE(FIXED_BYTES)},
    [GB_PARQUET_RLE_DICTIONARY] = {"RLE_DICTIONARY", ANY_TYPE},
    [GB_PARQUET_BYTE_STREAM_SPLIT] = {"BYTE_STREAM_SPLIT", ~(TYPE(BOOLEAN) | TYPE(INT96) | TYPE(BYTE_ARRAY))},
    [GB_PARQUET_ALP] = {"ALP", TYPE(FLOAT) | TYPE(DOUBLE)},
};

bool gb_parquet_encoding_suits(int32_t encoding, gb_parquet_physical physical)
{
    return (encodings[encoding].types >> physical) & 1;
}

const char *gb_parquet_encoding_name(int32_t encoding)
{
    return encodings[encoding].name;
}

void gb_parquet_values_open(gb_parquet_values *values, const gb_parquet_node *leaf, int32_t encoding,
                            gb_bytes bytes)
{
    values->leaf = leaf;
    values->encoding = encoding;
    values->started = false;
    values->in = gb_cursor_over(bytes);
    values->index = 0;
    values->previous.size = 0;
}

void gb_parquet_values_clear(gb_parquet_values *values)
{
    gb_buffer_clear(&values->previous);
}

/* Leaves the cursor at what follows the numbers. */
static bool start_lengths(gb_deltas *lengths, gb_cursor *in)
{
    gb_bytes rest;
    if (!gb_deltas_start(lengths, gb_cursor_rest(in)) || !gb_deltas_rest(*lengths, &rest))
        return false;
    *in = gb_cursor_over(rest);
    return true;
}

static bool read_header(gb_parquet_values *values)
{
    uint8_t width;
    uint32_t size;
    gb_bytes bytes;
    switch (values->encoding) {
    case GB_PARQUET_PLAIN_DICTIONARY:
    case GB_PARQUET_RLE_DICTIONARY:
        if (!gb_cursor_u8(&values->in, &width) || width > 32)
            return false;
        values->runs = gb_runs_over(gb_cursor_rest(&values->in), width);
        return true;
    case GB_PARQUET_RLE:
        if (!gb_cursor_le32(&values->in, &size) || !gb_cursor_take(&values->in, size, &bytes))
            return false;
        values->runs = gb_runs_over(bytes, 1);
        return true;
    case GB_PARQUET_DELTA_BINARY_PACKED:
        return gb_deltas_start(&values->numbers, gb_cursor_rest(&values->in));
    case GB_PARQUET_DELTA_LENGTH_BYTE_ARRAY:
        return start_lengths(&values->numbers, &values->in);
    case GB_PARQUET_DELTA_BYTE_ARRAY:
        return start_lengths(&values->prefixes, &values->in) && start_lengths(&values->numbers, &values->in);
    case GB_PARQUET_BYTE_STREAM_SPLIT:
        return values->in.left % values->leaf->stored_width == 0;
    case GB_PARQUET_ALP:
        return gb_alp_start(&values->alp, gb_cursor_rest(&values->in));
    default:
        return true;
    }
}

static bool start(gb_parquet_values *values)
{
    values->started = values->started || read_header(values);
    return values->started;
}

bool gb_parquet_values_indices(gb_parquet_values *values, size_t count, uint32_t *out)
{
    return start(values) && gb_runs_read(&values->runs, count, out);
}

/* The next value of DELTA_BYTE_ARRAY: the start of the one before, and a suffix. */
static bool read_prefixed(gb_parquet_values *values)
{
    uint64_t prefix;
    uint64_t size;
    gb_bytes suffix;
    if (!gb_deltas_read(&values->prefixes, 1, &prefix) || !gb_deltas_read(&values->numbers, 1, &size) ||
        (uint32_t)prefix > values->previous.size || !gb_cursor_take(&values->in, (uint32_t)size, &suffix))
        return false;
    values->previous.size = (uint32_t)prefix;
    gb_buffer_add_bytes(&values->previous, suffix);
    return true;
}

static bool read_fixed_prefixed(gb_parquet_values *values, size_t count, uint8_t *out)
{
    size_t width = values->leaf->stored_width;
    for (size_t i = 0; i < count; i++) {
        if (!read_prefixed(values) || values->previous.size != width)
            return false;
        memcpy(out + i * width, values->previous.data, width);
    }
    return true;
}

static bool read_bits(gb_parquet_values *values, size_t count, uint8_t *out)
{
    if (count > values->in.left * 8 - values->index)
        return false;
    gb_flags_from_bits(out, values->in.at, values->index, count);
    values->index += count;
    return true;
}

static bool read_deltas(gb_parquet_values *values, size_t count, uint8_t *out)
{
    uint64_t numbers[GB_PARQUET_STEP];
    if (!gb_deltas_read(&values->numbers, count, numbers))
        return false;
    if (values->leaf->physical == GB_PARQUET_INT64) {
        memcpy(out, numbers, count * sizeof *numbers);
        return true;
    }
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * sizeof(int32_t), &numbers[i], sizeof(int32_t));
    return true;
}

GB_SPECIALISED void join_streams(const uint8_t *in, size_t stride, size_t width, size_t count, uint8_t *out)
{
    for (size_t i = 0; i < count; i++) {
#pragma GCC unroll 8
        for (size_t byte = 0; byte < width; byte++)
            out[i * width + byte] = in[byte * stride + i];
    }
}

static bool read_streams(gb_parquet_values *values, size_t count, uint8_t *out)
{
    size_t width = values->leaf->stored_width;
    size_t stride = values->in.left / width;
    const uint8_t *in = values->in.at + values->index;
    if (count > stride - values->index)
        return false;
    if (width == 4)
        join_streams(in, stride, 4, count, out);
    else if (width == 8)
        join_streams(in, stride, 8, count, out);
    else
        join_streams(in, stride, width, count, out);
    values->index += count;
    return true;
}

static bool read_vectors(gb_parquet_values *values, size_t count, uint8_t *out)
{
    size_t width = values->leaf->stored_width;
    gb_buffer *vector = &values->previous;
    while (count > 0) {
        if (values->index * width == vector->size) {
            if (!gb_alp_next(&values->alp, width, vector))
                return false;
            values->index = 0;
        }
        size_t step = GB_MIN(count, vector->size / width - values->index);
        memcpy(out, vector->data + values->index * width, step * width);
        values->index += step;
        out += step * width;
        count -= step;
    }
    return true;
}

bool gb_parquet_values_fixed(gb_parquet_values *values, size_t count, uint8_t *out)
{
    if (!start(values))
        return false;
    switch (values->encoding) {
    case GB_PARQUET_RLE:
        return gb_runs_read_small(&values->runs, count, 1, out);
    case GB_PARQUET_DELTA_BINARY_PACKED:
        return read_deltas(values, count, out);
    case GB_PARQUET_DELTA_BYTE_ARRAY:
        return read_fixed_prefixed(values, count, out);
    case GB_PARQUET_BYTE_STREAM_SPLIT:
        return read_streams(values, count, out);
    case GB_PARQUET_ALP:
        return read_vectors(values, count, out);
    default:
        if (values->leaf->physical == GB_PARQUET_BOOLEAN)
            return read_bits(values, count, out);
        return gb_cursor_copy(&values->in, out, count * values->leaf->stored_width);
    }
}

static bool read_plain_arrays(gb_cursor *cursor, size_t count, gb_bytes *out)
{
    gb_cursor in = *cursor;
    for (size_t i = 0; i < count; i++) {
        uint32_t size;
        if (!gb_cursor_le32(&in, &size) || !gb_cursor_take(&in, size, &out[i]))
            return false;
    }
    *cursor = in;
    return true;
}

static bool read_sized_arrays(gb_parquet_values *values, size_t count, gb_bytes *out)
{
    uint64_t sizes[GB_PARQUET_STEP];
    if (!gb_deltas_read(&values->numbers, count, sizes))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!gb_cursor_take(&values->in, (uint32_t)sizes[i], &out[i]))
            return false;
    }
    return true;
}

size_t gb_parquet_values_arrays(gb_parquet_values *values, size_t count, gb_bytes *out,
                                const uint8_t **ret_end)
{
    if (!start(values))
        return 0;
    *ret_end = values->in.at + values->in.left;
    if (values->encoding == GB_PARQUET_PLAIN)
        return read_plain_arrays(&values->in, count, out) ? count : 0;
    if (values->encoding == GB_PARQUET_DELTA_LENGTH_BYTE_ARRAY)
        return read_sized_arrays(values, count, out) ? count : 0;
    if (!read_prefixed(values))
        return 0;
    out[0] = gb_buffer_bytes(&values->previous);
    *ret_end = values->previous.data + values->previous.capacity;
    return 1;
}

/* How many were passed; 0 on failure. */
static size_t skip_some(gb_parquet_values *values, size_t count)
{
    union {
        uint32_t indices[GB_PARQUET_STEP];
        uint8_t numbers[GB_PARQUET_STEP * sizeof(uint64_t)];
        gb_bytes arrays[GB_PARQUET_STEP];
    } unused;
    const uint8_t *end;
    if (gb_parquet_uses_dictionary(values->encoding))
        return gb_parquet_values_indices(values, count, unused.indices) ? count : 0;
    if (values->leaf->physical == GB_PARQUET_BYTE_ARRAY || values->encoding == GB_PARQUET_DELTA_BYTE_ARRAY)
        return gb_parquet_values_arrays(values, count, unused.arrays, &end);
    if (values->encoding == GB_PARQUET_BYTE_STREAM_SPLIT) {
        values->index += count;
        return values->index <= values->in.left / values->leaf->stored_width ? count : 0;
    }
    if (values->encoding == GB_PARQUET_PLAIN && values->leaf->physical != GB_PARQUET_BOOLEAN)
        return gb_cursor_skip(&values->in, count * values->leaf->stored_width) ? count : 0;
    return gb_parquet_values_fixed(values, count, unused.numbers) ? count : 0;
}

bool gb_parquet_values_skip(gb_parquet_values *values, size_t count)
{
    while (count > 0) {
        size_t passed = skip_some(values, count);
        if (passed == 0)
            return false;
        count -= passed;
    }
    return true;
}
