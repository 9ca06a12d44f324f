/* Makes objects, and collects them by marking and sweeping. */
#include <stdio.h>
#include <utf8proc.h>

#include "parsers/core/memory.h"
#include "parsers/template/values/run.h"

#define LEAST_GARBAGE_BYTES (128 * GB_KIB)

static size_t footprint(const tpl_object *object)
{
    return sizeof *object + object->capacity;
}

static void free_object(tpl_object *object)
{
    if (object->holds_values)
        free(object->index);
    if (object->owns_data)
        free(object->data);
    free(object);
}

void tpl_run_clear(tpl_run *run)
{
    while (run->heap.objects) {
        tpl_object *next = run->heap.objects->next;
        free_object(run->heap.objects);
        run->heap.objects = next;
    }
    gb_buffer_clear(&run->heap.held);
    gb_buffer_clear(&run->spare);
}

static void push_object(gb_buffer *stack, tpl_object *object)
{
    gb_buffer_add(stack, (const void *)&object, sizeof(void *));
}

static tpl_object *object_at(const gb_buffer *stack, size_t offset)
{
    tpl_object *object;
    memcpy((void *)&object, stack->data + offset, sizeof(void *));
    return object;
}

tpl_value tpl_hold(tpl_run *run, tpl_value value)
{
    if (value.kind >= TPL_UNDEFINED && value.object)
        push_object(&run->heap.held, value.object);
    return value;
}

static void mark_object(gb_buffer *pending, tpl_object *object)
{
    if (!object || object->marked)
        return;
    object->marked = true;
    if (object->holds_values)
        push_object(pending, object);
}

/* Returns how many values it looked at. */
static size_t mark_held(const tpl_heap *heap)
{
    GB_AUTO(gb_buffer) pending = {0};
    size_t visited = heap->held.size / sizeof(void *);
    for (size_t offset = 0; offset < heap->held.size; offset += sizeof(void *))
        mark_object(&pending, object_at(&heap->held, offset));
    while (pending.size > 0) {
        pending.size -= sizeof(void *);
        const tpl_object *object = object_at(&pending, pending.size);
        visited += object->size;
        for (size_t i = 0; i < object->size; i++) {
            if (object->items[i].kind >= TPL_UNDEFINED)
                mark_object(&pending, object->items[i].object);
        }
    }
    return visited;
}

static void sweep(tpl_heap *heap)
{
    heap->bytes = 0;
    for (tpl_object **link = &heap->objects; *link;) {
        tpl_object *object = *link;
        if (object->marked) {
            object->marked = false;
            heap->bytes += footprint(object);
            link = &object->next;
        } else {
            *link = object->next;
            free_object(object);
        }
    }
}

/* Garbage may grow as large as what is alive, but takes only a part of the memory that is left. */
static void plan_collection(tpl_run *run)
{
    tpl_heap *heap = &run->heap;
    size_t budget = run->parse->limits->max_memory_bytes;
    size_t left = budget - GB_MIN(budget, heap->bytes);
    heap->collect_at = heap->bytes + GB_MIN(GB_MAX(heap->bytes, LEAST_GARBAGE_BYTES), left / 8);
}

void tpl_release(tpl_run *run, size_t mark)
{
    tpl_heap *heap = &run->heap;
    heap->held.size = mark;
    if (heap->collect_at == 0)
        plan_collection(run);
    if (heap->bytes <= heap->collect_at)
        return;
    size_t visited = mark_held(heap);
    sweep(heap);
    plan_collection(run);
    tpl_spend(run, visited, TPL_SCAN_COST);
}

tpl_value tpl_release_but(tpl_run *run, size_t mark, tpl_value kept)
{
    run->heap.held.size = mark;
    tpl_hold(run, kept);
    tpl_release(run, tpl_mark(run));
    return kept;
}

static size_t checked_size(tpl_run *run, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > run->parse->limits->max_memory_bytes)
        tpl_exceed(run, GB_LIMIT_MEMORY);
    return size;
}

static void account(tpl_run *run, size_t bytes)
{
    run->heap.bytes += bytes;
    if (run->heap.bytes > run->parse->limits->max_memory_bytes)
        tpl_exceed(run, GB_LIMIT_MEMORY);
}

static tpl_value new_object(tpl_run *run, tpl_kind kind, size_t capacity, bool holds_values)
{
    tpl_step(run);
    account(run, sizeof(tpl_object) + capacity);
    tpl_object *object = gb_resize(NULL, 1, sizeof *object + capacity);
    *object = (tpl_object){
        .next = run->heap.objects,
        .data = object + 1,
        .capacity = capacity,
        .holds_values = holds_values,
    };
    run->heap.objects = object;
    push_object(&run->heap.held, object);
    return (tpl_value){.kind = kind, .object = object};
}

static void grow(tpl_run *run, tpl_object *object, size_t used, size_t needed)
{
    size_t capacity = GB_MAX(needed, object->capacity + object->capacity / 2 + 64);
    account(run, capacity - object->capacity);
    void *data = gb_resize(object->owns_data ? object->data : NULL, 1, capacity);
    if (!object->owns_data)
        memcpy(data, object->data, used);
    object->data = data;
    object->capacity = capacity;
    object->owns_data = true;
}

/* Pays for `more` bytes, and gives the place for them. */
static uint8_t *make_room(tpl_run *run, tpl_object *object, size_t used, size_t more)
{
    tpl_spend(run, TPL_SCAN_COST + more, 1);
    if (used + more > object->capacity)
        grow(run, object, used, used + more);
    return (uint8_t *)object->data + used;
}

void *tpl_scratch(tpl_run *run, size_t count, size_t item_size)
{
    size_t size = checked_size(run, count, item_size);
    tpl_spend(run, size, 1);
    return memset(new_object(run, TPL_TEXT, size, false).object->data, 0, size);
}

const char *tpl_c_string(tpl_run *run, gb_bytes bytes)
{
    char *copy = tpl_scratch(run, bytes.size + 1, 1);
    return bytes.size > 0 ? memcpy(copy, bytes.data, bytes.size) : copy;
}

tpl_value tpl_new_record(tpl_run *run, tpl_kind kind, size_t size, size_t value_count)
{
    tpl_spend(run, size, 1);
    tpl_value record = new_object(run, kind, size, true);
    memset(record.object->data, 0, size);
    record.object->size = value_count;
    return record;
}

void tpl_new_index(tpl_run *run, tpl_object *dict, size_t count)
{
    account(run, checked_size(run, count, sizeof *dict->index));
    dict->index = gb_alloc(count, sizeof *dict->index);
}

tpl_value tpl_new_text_for(tpl_run *run, size_t size)
{
    return new_object(run, TPL_TEXT, size, false);
}

tpl_value tpl_new_text(tpl_run *run)
{
    return tpl_new_text_for(run, 48);
}

tpl_value tpl_text(tpl_run *run, gb_bytes bytes)
{
    tpl_value text = tpl_new_text_for(run, bytes.size);
    tpl_add(run, text, bytes);
    return text;
}

tpl_value tpl_borrowed_text(tpl_run *run, gb_bytes bytes)
{
    tpl_value text = tpl_new_text_for(run, 0);
    text.object->bytes = bytes.data;
    text.object->size = bytes.size;
    return text;
}

tpl_value tpl_string(tpl_run *run, const char *literal)
{
    return tpl_borrowed_text(run, gb_bytes_of(literal));
}

static uint8_t *lengthen(tpl_run *run, tpl_value text, size_t more)
{
    uint8_t *end = make_room(run, text.object, text.object->size, more);
    text.object->size += more;
    text.object->length = 0;
    return end;
}

void tpl_add(tpl_run *run, tpl_value text, gb_bytes bytes)
{
    if (bytes.size > 0)
        memcpy(lengthen(run, text, bytes.size), bytes.data, bytes.size);
}

void tpl_add_string(tpl_run *run, tpl_value text, const char *string)
{
    tpl_add(run, text, gb_bytes_of(string));
}

void tpl_add_char(tpl_run *run, tpl_value text, uint32_t code_point)
{
    uint8_t encoded[4];
    tpl_add(run, text, gb_bytes_at(encoded, (size_t)utf8proc_encode_char((int32_t)code_point, encoded)));
}

void tpl_add_repeated(tpl_run *run, tpl_value text, gb_bytes bytes, int64_t count)
{
    if (count <= 0 || bytes.size == 0)
        return;
    size_t size = checked_size(run, (size_t)count, bytes.size);
    uint8_t *start = lengthen(run, text, size);
    memcpy(start, bytes.data, bytes.size);
    for (size_t done = bytes.size; done < size; done *= 2)
        memcpy(start + done, start, GB_MIN(done, size - done));
}

void tpl_add_printf(tpl_run *run, tpl_value text, const char *format, ...)
{
    char first_try[128];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(first_try, sizeof first_try, format, arguments);
    va_end(arguments);
    if (size < 0)
        tpl_exceed(run, GB_LIMIT_MEMORY);
    tpl_spend(run, (size_t)size + 4, TPL_STEP_COST);
    char *whole = first_try;
    if ((size_t)size >= sizeof first_try) {
        whole = tpl_scratch(run, (size_t)size + 1, 1);
        va_start(arguments, format);
        vsnprintf(whole, (size_t)size + 1, format, arguments);
        va_end(arguments);
    }
    tpl_add(run, text, gb_bytes_at(whole, (size_t)size));
}

tpl_value tpl_new(tpl_run *run, tpl_kind kind, size_t capacity)
{
    return new_object(run, kind, checked_size(run, capacity, sizeof(tpl_value)), true);
}

void tpl_extend(tpl_run *run, tpl_value array, const tpl_value *items, size_t count)
{
    if (count == 0)
        return;
    size_t size = count * sizeof *items;
    memcpy(make_room(run, array.object, tpl_count(array) * sizeof *items, size), items, size);
    array.object->size += count;
}

void tpl_push(tpl_run *run, tpl_value array, tpl_value item)
{
    tpl_extend(run, array, &item, 1);
}

tpl_value tpl_array(tpl_run *run, tpl_kind kind, const tpl_value *items, size_t count)
{
    tpl_value array = tpl_new(run, kind, count);
    tpl_extend(run, array, items, count);
    return array;
}

tpl_value tpl_pair(tpl_run *run, tpl_value first, tpl_value second)
{
    return tpl_array(run, TPL_TUPLE, (tpl_value[]){first, second}, 2);
}
