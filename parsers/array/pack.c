#include "parsers/array/pack.h"

static bool is_widened(const gb_element *element, gb_pack_form form)
{
    return form == GB_PACK_NPY && element->kind == GB_ELEMENT_FLOAT && gb_float_is_small(element->format);
}

static bool is_text(const gb_element *element)
{
    return element->kind == GB_ELEMENT_STRING || element->kind == GB_ELEMENT_REFERENCE ||
           (element->kind == GB_ELEMENT_CHARS && element->padding != GB_PAD_ZEROS);
}

uint64_t gb_packed_size(const gb_element *element, gb_pack_form form)
{
    uint64_t size = 0;
    switch (element->kind) {
    case GB_ELEMENT_STRUCT:
        for (size_t i = 0; i < element->child_count; i++)
            size = gb_plus(size, gb_packed_size(&element->children[i], form));
        return size;
    case GB_ELEMENT_ARRAY:
        return gb_times(element->count, gb_packed_size(element->children, form));
    case GB_ELEMENT_STRING:
    case GB_ELEMENT_REFERENCE:
        return GB_MAX(element->longest, 1);
    default:
        return is_widened(element, form) ? sizeof(float) : element->size;
    }
}

bool gb_is_packed(const gb_element *element, gb_pack_form form)
{
    if (element->kind == GB_ELEMENT_ARRAY)
        return gb_is_packed(element->children, form);
    if (element->kind != GB_ELEMENT_STRUCT)
        return !element->big_endian && !is_widened(element, form) && !is_text(element);
    size_t offset = 0;
    for (size_t i = 0; i < element->child_count; i++) {
        if (element->children[i].offset != offset || !gb_is_packed(&element->children[i], form))
            return false;
        offset += element->children[i].size;
    }
    return offset == element->size;
}

/* Inlined for each size, which makes it one instruction. */
static inline void swap_words(gb_run run, uint8_t *to, size_t to_stride, size_t size)
{
    for (size_t i = 0; i < run.count; i++) {
        uint64_t word = 0;
        memcpy(&word, gb_run_at(run, i), size);
        word = __builtin_bswap64(word) >> (64 - 8 * size);
        memcpy(to + i * to_stride, &word, size);
    }
}

static void pack_big_endian(const gb_element *element, gb_run run, uint8_t *to, size_t to_stride)
{
    if (element->kind == GB_ELEMENT_UCS4) {
        for (size_t i = 0; i < run.count; i++)
            swap_words((gb_run){gb_run_at(run, i), 4, element->size / 4}, to + i * to_stride, 4, 4);
    } else if (element->size == 2) {
        swap_words(run, to, to_stride, 2);
    } else if (element->size == 4) {
        swap_words(run, to, to_stride, 4);
    } else if (element->size == 8) {
        swap_words(run, to, to_stride, 8);
    } else {
        for (size_t i = 0; i < run.count; i++)
            gb_element_load(element, gb_run_at(run, i), to + i * to_stride);
    }
}

static void pack_widened(const gb_element *element, gb_run run, uint8_t *to, size_t to_stride)
{
    bool inexact = false;
    for (size_t i = 0; i < run.count; i++) {
        uint8_t stored[2];
        gb_element_load(element, gb_run_at(run, i), stored);
        float value = (float)gb_float_decode(element->format, stored, &inexact);
        memcpy(to + i * to_stride, &value, sizeof value);
    }
}

static void pack_text(const gb_element *element, gb_run run, uint8_t *to, size_t to_stride)
{
    size_t size = gb_packed_size(element, GB_PACK_NPY);
    for (size_t i = 0; i < run.count; i++) {
        gb_bytes text = gb_element_text(element, gb_run_at(run, i));
        memset(to + i * to_stride, 0, size);
        if (text.size > 0)
            memcpy(to + i * to_stride, text.data, GB_MIN(text.size, size));
    }
}

void gb_pack(const gb_element *element, gb_pack_form form, gb_run run, uint8_t *to, size_t to_stride)
{
    if (gb_is_packed(element, form)) {
        bool is_dense = run.stride == element->size && to_stride == element->size;
        for (size_t i = 0; i < (is_dense ? 1 : run.count); i++)
            memcpy(to + i * to_stride, gb_run_at(run, i), element->size * (is_dense ? run.count : 1));
    } else if (element->kind == GB_ELEMENT_STRUCT) {
        for (const gb_element *member = element->children; member < element->children + element->child_count;
             member++) {
            gb_pack(member, form, gb_run_of_member(run, member), to, to_stride);
            to += gb_packed_size(member, form);
        }
    } else if (element->kind == GB_ELEMENT_ARRAY) {
        size_t item_size = gb_packed_size(element->children, form);
        for (size_t i = 0; i < run.count && item_size > 0; i++)
            gb_pack(element->children, form, gb_element_items(element, gb_run_at(run, i)), to + i * to_stride,
                    item_size);
    } else if (is_text(element)) {
        pack_text(element, run, to, to_stride);
    } else if (is_widened(element, form)) {
        pack_widened(element, run, to, to_stride);
    } else {
        pack_big_endian(element, run, to, to_stride);
    }
}

static bool is_numpy_complex(const gb_element *element)
{
    const gb_float_format *part = element->is_complex ? element->children->format : NULL;
    return part == &gb_float32 || part == &gb_float64 || part == &gb_float80;
}

static void put_descr(gb_tape *out, const gb_element *element)
{
    static const char letters[] = {
        [GB_ELEMENT_BOOL] = 'b',   [GB_ELEMENT_INT] = 'i',      [GB_ELEMENT_UINT] = 'u',
        [GB_ELEMENT_FLOAT] = 'f',  [GB_ELEMENT_DATETIME] = 'M', [GB_ELEMENT_TIMEDELTA] = 'm',
        [GB_ELEMENT_CHARS] = 'S',  [GB_ELEMENT_UCS4] = 'U',     [GB_ELEMENT_OPAQUE] = 'V',
        [GB_ELEMENT_STRUCT] = 'c', [GB_ELEMENT_STRING] = 'S',   [GB_ELEMENT_REFERENCE] = 'S',
    };
    /* NumPy's f16 is the C long double, which on x86 is not the IEEE format of that size. */
    char letter = element->format == &gb_float128 ? 'V' : letters[element->kind];
    size_t size = gb_packed_size(element, GB_PACK_NPY);
    bool has_order = letter != 'S' && letter != 'V' && size != 1;
    GB_AUTO(gb_buffer) descr = {0};
    gb_buffer_printf(&descr, "%c%c%zu", has_order ? '<' : '|', letter, letter == 'U' ? size / 4 : size);
    if (element->unit && *element->unit)
        gb_buffer_printf(&descr, "[%s]", element->unit);
    gb_put_text(out, "descr", gb_buffer_bytes(&descr));
}

/* Adds the axes of an element that is an array to the open list, and gives what is inside them. */
static const gb_element *write_axes(gb_tape *out, const gb_element *element)
{
    for (; element->kind == GB_ELEMENT_ARRAY; element = element->children)
        gb_tape_uint(out, element->count);
    return element;
}

static void put_type(gb_tape *out, const gb_element *element)
{
    if (element->kind != GB_ELEMENT_STRUCT || is_numpy_complex(element)) {
        put_descr(out, element);
        return;
    }
    gb_put_list(out, "fields");
    for (size_t i = 0; i < element->child_count; i++) {
        const gb_element *member = &element->children[i];
        gb_tape_map(out);
        gb_put_string(out, "name", member->name);
        if (member->kind == GB_ELEMENT_ARRAY) {
            gb_put_list(out, "shape");
            member = write_axes(out, member);
            gb_tape_end(out);
        }
        put_type(out, member);
        gb_tape_end(out);
    }
    gb_tape_end(out);
}

void gb_pack_header(const gb_element *element, const uint64_t *shape, unsigned rank, gb_tape *out)
{
    gb_tape_map(out);
    gb_put_list(out, "shape");
    for (unsigned axis = 0; axis < rank; axis++)
        gb_tape_uint(out, shape[axis]);
    element = write_axes(out, element);
    gb_tape_end(out);
    gb_put_map(out, "element");
    put_type(out, element);
    gb_tape_end(out);
    gb_tape_end(out);
}
