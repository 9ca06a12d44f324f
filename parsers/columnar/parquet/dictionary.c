#include "parsers/columnar/parquet/dictionary.h"

#include "parsers/columnar/bits.h"
#include "parsers/table/names.h"

#define LENGTH_BYTES 4

static const char too_short[] = "a dictionary page is too short for its values";

void gb_parquet_dictionary_clear(gb_parquet_dictionary *dictionary)
{
    gb_buffer_clear(&dictionary->storage);
    gb_buffer_clear(&dictionary->starts);
    *dictionary = (gb_parquet_dictionary){0};
}

static const char *index_arrays(gb_parquet_dictionary *dictionary)
{
    gb_cursor in = gb_cursor_over(dictionary->values);
    dictionary->starts.size = 0;
    uint32_t *starts =
        (uint32_t *)(void *)gb_buffer_extend(&dictionary->starts, (dictionary->count + 1) * sizeof(uint32_t));
    starts[0] = LENGTH_BYTES;
    dictionary->longest = 0;
    for (size_t i = 0; i < dictionary->count; i++) {
        uint32_t size;
        if (!gb_cursor_le32(&in, &size) || !gb_cursor_skip(&in, size))
            return too_short;
        dictionary->longest = GB_MAX(dictionary->longest, size);
        starts[i + 1] = (uint32_t)(dictionary->values.size - in.left) + LENGTH_BYTES;
    }
    return NULL;
}

static const char *convert_all(gb_parquet_dictionary *dictionary, const gb_parquet_node *leaf)
{
    size_t width = gb_parquet_given_width(leaf);
    gb_parquet_values values = {0};
    gb_buffer converted = {0};
    uint8_t *out = gb_buffer_extend(&converted, dictionary->count * width);
    const char *problem = NULL;
    gb_parquet_values_open(&values, leaf, GB_PARQUET_PLAIN, dictionary->values);
    for (size_t done = 0; done < dictionary->count && !problem; done += GB_PARQUET_STEP) {
        size_t step = GB_MIN(dictionary->count - done, GB_PARQUET_STEP);
        problem = gb_parquet_read_converted(&values, step, out + done * width);
    }
    gb_buffer_clear(&dictionary->storage);
    dictionary->storage = converted;
    dictionary->values = gb_buffer_bytes(&converted);
    return problem;
}

const char *gb_parquet_dictionary_load(gb_parquet_dictionary *dictionary, const gb_parquet_node *leaf,
                                       gb_bytes page, size_t count)
{
    bool is_boolean = leaf->physical == GB_PARQUET_BOOLEAN;
    size_t least_width = leaf->stored_width > 0 ? leaf->stored_width : LENGTH_BYTES;
    if (count > (is_boolean ? page.size * 8 : page.size / least_width))
        return too_short;
    dictionary->count = count;
    dictionary->values = page;
    if (leaf->field->type == GB_TYPE_NULL)
        return NULL;
    if (gb_parquet_given_width(leaf) == 0)
        return index_arrays(dictionary);
    return gb_parquet_is_direct(leaf) && !is_boolean ? NULL : convert_all(dictionary, leaf);
}

const char *gb_parquet_dictionary_check(const gb_parquet_dictionary *dictionary, const uint32_t *indices,
                                        size_t count)
{
    /* The top bit of either term marks an index that is too large. Lanes let the compiler use vectors. */
    enum {
        LANES = 8
    };
    const uint32_t last = (uint32_t)dictionary->count - 1;
    uint32_t marks[LANES] = {0};
    uint32_t mark = 0;
    size_t i = 0;
    for (; count - i >= LANES; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++)
            marks[lane] |= indices[i + lane] | (last - indices[i + lane]);
    }
    for (; i < count; i++)
        mark |= indices[i] | (last - indices[i]);
    for (size_t lane = 0; lane < LANES; lane++)
        mark |= marks[lane];
    return mark > INT32_MAX ? "an index is outside its dictionary" : NULL;
}

bool gb_parquet_dictionary_repeats(const gb_parquet_dictionary *dictionary)
{
    GB_AUTO(gb_name_index) seen = {0};
    const uint32_t *starts = (const uint32_t *)(const void *)dictionary->starts.data;
    for (size_t i = 0; i + 1 < dictionary->starts.size / sizeof *starts; i++) {
        size_t size = starts[i + 1] - starts[i] - LENGTH_BYTES;
        if (!gb_name_index_add(&seen, gb_bytes_slice(dictionary->values, starts[i], size), i))
            return true;
    }
    return false;
}

GB_SPECIALISED void gather(size_t width, const uint8_t *values, const uint32_t *indices, size_t count,
                           uint8_t *out)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * width, values + indices[i] * width, width);
}

void gb_parquet_gather_fixed(const gb_parquet_dictionary *dictionary, size_t width, const uint32_t *indices,
                             size_t count, uint8_t *out)
{
    GB_FOR_WIDTH(width, gather, dictionary->values.data, indices, count, out);
}

/* At least the size of the arrays. For short ones a guess saves a pass. */
static size_t most_bytes(const gb_parquet_dictionary *dictionary, const uint32_t *indices, size_t count)
{
    const uint32_t *starts = (const uint32_t *)(const void *)dictionary->starts.data;
    if (dictionary->longest <= GB_SHORT_COPY_BYTES)
        return count * dictionary->longest;
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += starts[indices[i] + 1] - starts[indices[i]] - LENGTH_BYTES;
    return total;
}

bool gb_parquet_gather_arrays(const gb_parquet_dictionary *dictionary, const uint32_t *indices, size_t count,
                              gb_meter *meter, gb_buffer *data, int32_t *ends)
{
    const uint32_t *starts = (const uint32_t *)(const void *)dictionary->starts.data;
    const uint8_t *values = dictionary->values.data;
    const uint8_t *end = values + dictionary->values.size;
    size_t most = most_bytes(dictionary, indices, count);
    if (!gb_meter_take(meter, most, 1))
        return false;
    gb_buffer_reserve(data, most + GB_SHORT_COPY_BYTES);
    uint8_t *out = data->data;
    size_t at = data->size;
    for (size_t i = 0; i < count; i++) {
        uint32_t start = starts[indices[i]];
        size_t size = starts[indices[i] + 1] - start - LENGTH_BYTES;
        gb_copy_string(out + at, values + start, size, end);
        at += size;
        ends[i] = (int32_t)at;
    }
    meter->taken -= most - (at - data->size);
    data->size = at;
    return true;
}
