/* Checks that an array's buffers cover its length, and that nothing in it points outside them. */
#include "parsers/columnar/arrow/array.h"

static const char too_short[] = "a buffer is too short for its array";

static bool holds(gb_bytes buffer, size_t count, size_t width)
{
    return width == 0 || count <= buffer.size / width;
}

GB_SPECIALISED bool offsets_rise(gb_bytes offsets, size_t width, size_t count, uint64_t limit)
{
    uint64_t previous = 0;
    bool falls = false;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = gb_arrow_number(offsets, width, i);
        falls |= offset < previous;
        previous = offset;
    }
    return !falls && previous <= limit;
}

static const char *check_offsets(const gb_arrow_array *array, uint64_t limit)
{
    size_t count = array->length + 1;
    if (array->length == 0)
        return NULL;
    if (!holds(array->values, count, array->field->width))
        return too_short;
    bool rise = array->field->width == 4 ? offsets_rise(array->values, 4, count, limit)
                                         : offsets_rise(array->values, 8, count, limit);
    return rise ? NULL : "an offset falls or is out of range";
}

static const char *check_views(const gb_arrow_array *array)
{
    if (!holds(array->values, array->length, sizeof(gb_arrow_view)))
        return too_short;
    for (size_t i = 0; i < array->length; i++) {
        gb_arrow_view view;
        memcpy(&view, array->values.data + i * sizeof view, sizeof view);
        if (gb_arrow_is_null(array, i) || (view.size >= 0 && view.size <= GB_ARROW_INLINE_BYTES))
            continue;
        if (view.size < 0 || view.offset < 0 || (size_t)view.buffer >= array->viewed_count ||
            (size_t)view.offset + (size_t)view.size > array->viewed[view.buffer].size)
            return "a view is out of range";
        if (memcmp(view.prefix, array->viewed[view.buffer].data + view.offset, sizeof view.prefix) != 0)
            return "a view's prefix is not the start of its value";
    }
    return NULL;
}

static const char *check_list_views(const gb_arrow_array *array)
{
    size_t width = array->field->width;
    size_t limit = array->children->length;
    if (!holds(array->values, array->length, width) || !holds(array->extra, array->length, width))
        return too_short;
    for (size_t i = 0; i < array->length; i++) {
        uint64_t offset = gb_arrow_number(array->values, width, i);
        if (offset > limit || gb_arrow_number(array->extra, width, i) > limit - offset)
            return "a list view is out of range";
    }
    return NULL;
}

static const char *check_children(const gb_arrow_array *array, size_t each)
{
    for (size_t i = 0; each > 0 && i < array->field->child_count; i++) {
        if (array->children[i].length / each < array->length)
            return "a child array is shorter than its parent";
    }
    return NULL;
}

static const char *check_union(const gb_arrow_array *array)
{
    bool is_dense = array->field->layout == GB_ARROW_DENSE_UNION;
    if (!holds(array->values, array->length, 1) || (is_dense && !holds(array->extra, array->length, 4)))
        return too_short;
    for (size_t i = 0; i < array->length; i++) {
        uint8_t tag = array->values.data[i];
        if (tag >= GB_MAX_UNION_CHILDREN || array->field->child_of_tag[tag] < 0)
            return "a union's tag is not one of its members'";
        const gb_arrow_array *member = &array->children[array->field->child_of_tag[tag]];
        if (is_dense && !gb_arrow_is_null(array, i) && gb_arrow_number(array->extra, 4, i) >= member->length)
            return "a union's offset is out of range";
    }
    return is_dense ? NULL : check_children(array, 1);
}

static const char *check_runs(const gb_arrow_array *array)
{
    const gb_arrow_array *ends = &array->children[0];
    uint64_t previous = 0;
    if (ends->validity || ends->length > array->children[1].length)
        return "a run has no end or no value";
    for (size_t i = 0; i < ends->length; i++) {
        uint64_t end = gb_arrow_number(ends->values, ends->field->width, i);
        if (end <= previous || end > INT64_MAX)
            return "run ends do not rise";
        previous = end;
    }
    return previous >= array->length ? NULL : "the runs end before their array does";
}

const char *gb_arrow_check(const gb_arrow_array *array)
{
    switch (array->field->layout) {
    case GB_ARROW_BITS:
        return holds(array->values, (array->length + 7) / 8, 1) ? NULL : too_short;
    case GB_ARROW_FIXED:
    case GB_ARROW_INDICES:
        return holds(array->values, array->length, array->field->width) ? NULL : too_short;
    case GB_ARROW_BYTES:
        return check_offsets(array, array->extra.size);
    case GB_ARROW_VIEWS:
        return check_views(array);
    case GB_ARROW_LIST:
        return check_offsets(array, array->children->length);
    case GB_ARROW_LIST_VIEWS:
        return check_list_views(array);
    case GB_ARROW_FIXED_LIST:
        return check_children(array, (size_t)array->field->type.width);
    case GB_ARROW_STRUCT:
        return check_children(array, 1);
    case GB_ARROW_SPARSE_UNION:
    case GB_ARROW_DENSE_UNION:
        return check_union(array);
    case GB_ARROW_RUNS:
        return check_runs(array);
    default:
        return NULL;
    }
}
