#include "parsers/columnar/meter.h"

#define FIRST_ROWS 1024
/* Less than this for each column, and a wide table's time goes into starting and ending batches. */
#define COLUMN_BYTES (16 * GB_KIB)
#define LARGEST_LEAST_BYTES ((uint64_t)1 << 32)

gb_meter gb_meter_for(gb_parse *parse, gb_table *table, size_t column_count)
{
    size_t target = GB_MAX(GB_BATCH_BYTES, column_count * COLUMN_BYTES);
    return (gb_meter){
        .parse = parse,
        .table = table,
        .target_bytes = GB_MIN(target, parse->limits->max_memory_bytes / 32),
        .most_rows = GB_BATCH_ROWS,
        .next_rows = FIRST_ROWS,
    };
}

void gb_meter_enlarge(gb_meter *meter)
{
    meter->target_bytes = GB_MIN(meter->parse->limits->max_memory_bytes / 5, GB_GIB / 4);
    meter->most_rows = meter->target_bytes;
}

size_t gb_meter_start(gb_meter *meter, uint64_t rows_left)
{
    size_t memory = meter->parse->limits->max_memory_bytes;
    size_t ample = GB_MAX(meter->target_bytes + meter->target_bytes / 2, GB_MIN(memory / 16, 32 * GB_MIB));
    meter->rows = GB_MIN(meter->next_rows, rows_left);
    meter->room = GB_MIN(meter->rows > 1 ? ample : memory, INT32_MAX);
    meter->taken = 0;
    meter->overflowed = false;
    return meter->rows;
}

bool gb_meter_retry(gb_meter *meter)
{
    if (!meter->overflowed)
        return false;
    if (meter->rows == 1)
        return gb_fail(meter->parse, GB_LIMIT_MEMORY, NULL, "one row needs more than %zu bytes", meter->room);
    meter->next_rows = GB_MAX(meter->rows / 8, 1);
    return true;
}

/* Decompressed bytes become decoded ones, so only the larger of the two totals counts. */
static bool charge(gb_meter *meter, uint64_t total)
{
    uint64_t fresh = total - GB_MIN(total, meter->charged);
    meter->charged += fresh;
    return gb_charge_expanded(meter->parse, fresh);
}

bool gb_meter_finish(gb_meter *meter)
{
    size_t taken = GB_MAX(meter->taken, meter->rows);
    size_t fitting = meter->target_bytes * meter->rows / taken;
    size_t most = GB_MIN(meter->next_rows * 16, meter->most_rows);
    meter->next_rows = GB_MAX(GB_MIN(fitting, most), 1);
    meter->decoded += taken;
    return charge(meter, meter->decoded - GB_MIN(meter->decoded, meter->stored));
}

static size_t capacity_of(const gb_builder *builder)
{
    size_t capacity = builder->validity.capacity + builder->offsets.capacity + builder->data.capacity;
    for (size_t i = 0; i < builder->field->child_count; i++)
        capacity += capacity_of(&builder->children[i]);
    return capacity;
}

static void release(gb_builder *builder)
{
    gb_buffer_clear(&builder->validity);
    gb_buffer_clear(&builder->offsets);
    gb_buffer_clear(&builder->data);
    for (size_t i = 0; i < builder->field->child_count; i++)
        release(&builder->children[i]);
}

void gb_meter_recycle(const gb_meter *meter, gb_builder *builder)
{
    /* Columns that are large in turn must not each keep the memory of their largest batch. */
    if (capacity_of(builder) > GB_MAX(2 * meter->target_bytes, meter->parse->limits->max_memory_bytes / 8))
        release(builder);
    gb_builder_reset(builder);
}

bool gb_meter_unpack(gb_meter *meter, uint64_t bytes)
{
    meter->unpacked += GB_MIN(bytes, UINT64_MAX - meter->unpacked);
    return charge(meter, meter->unpacked);
}

bool gb_meter_expect(gb_meter *meter, uint64_t rows, uint64_t row_bytes, uint64_t stored)
{
    uint64_t bytes;
    uint64_t wanted = GB_MIN(rows, gb_table_rows_wanted(meter->table));
    if (!__builtin_mul_overflow(wanted, GB_MAX(row_bytes, 1), &bytes) &&
        bytes - GB_MIN(bytes, stored) <= meter->parse->limits->max_expanded_bytes)
        return true;
    return gb_fail(meter->parse, GB_LIMIT_EXPANDED, NULL, "%llu rows are declared", (unsigned long long)rows);
}

uint64_t gb_least_bytes(const gb_field *field)
{
    switch (field->type) {
    case GB_TYPE_STRING:
    case GB_TYPE_BINARY:
    case GB_TYPE_LIST:
    case GB_TYPE_MAP:
        return sizeof(int32_t);
    case GB_TYPE_DENSE_UNION:
        return 1 + sizeof(int32_t);
    default:
        break;
    }
    uint64_t each = field->type == GB_TYPE_FIXED_LIST ? (uint64_t)field->width : 1;
    uint64_t own = gb_field_value_bytes(field);
    uint64_t bytes = GB_MAX(own, 1);
    for (size_t i = 0; i < field->child_count; i++)
        bytes += each * gb_least_bytes(&field->children[i]);
    return GB_MIN(bytes, LARGEST_LEAST_BYTES);
}

bool gb_check_field_depth(gb_parse *parse, size_t depth, gb_bytes name)
{
    const gb_where where = {.object = name};
    if (depth > GB_MAX_FIELD_DEPTH)
        return gb_fail(parse, GB_LIMIT_DEPTH, &where, "a table's types go %d deep at most",
                       GB_MAX_FIELD_DEPTH);
    return gb_check_depth(parse, depth, &where);
}
