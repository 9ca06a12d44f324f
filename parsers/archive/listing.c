#include "parsers/archive/listing.h"

#include "parsers/archive/path.h"
#include "parsers/archive/text.h"
#include "parsers/core/memory.h"
#include "parsers/core/open.h"
#include "worker/wire/utf8.h"

/* As much as a zip can hold, and more than any system takes. */
#define MAX_PATH_BYTES UINT16_MAX

typedef struct {
    gb_listing *listing;
    const gb_listing_options *options;
    uint64_t room_to_keep;
    uint64_t name_bytes;
} filler;

void gb_listing_clear(gb_listing *listing)
{
    free(listing->records);
    listing->records = NULL;
    listing->count = 0;
}

static gb_record *add_record(gb_listing *listing, const gb_entry *entry)
{
    if (listing->count == listing->capacity) {
        listing->capacity =
            listing->zip ? listing->zip->count : listing->capacity + listing->capacity / 2 + 8;
        listing->records = gb_resize(listing->records, listing->capacity, sizeof *listing->records);
    }
    gb_region *region = &listing->parse->region;
    gb_record *record = &listing->records[listing->count++];
    *record = (gb_record){.entry = *entry};
    record->entry.path = gb_bytes_keep(region, entry->path);
    record->entry.other_path = gb_bytes_keep(region, entry->other_path);
    record->entry.target = gb_bytes_keep(region, entry->target);
    record->name = gb_path_clean(region, record->entry.path, entry->uses_backslash);
    return record;
}

static bool read_content(filler *fill, gb_record *record, gb_source *content)
{
    const gb_listing_options *options = fill->options;
    gb_parse *parse = fill->listing->parse;
    if (options->detects && !gb_member_is_known(parse, record->entry.path, content, &record->is_known))
        return false;
    uint8_t *copy = NULL;
    if (record->entry.size <= fill->room_to_keep / 4 && options->keeps(options->context, record->name)) {
        fill->room_to_keep -= record->entry.size;
        copy = gb_region_alloc(&parse->region, record->entry.size + 1, 1);
        record->kept = gb_bytes_at(copy, record->entry.size);
    }
    gb_hasher hasher;
    gb_hasher_start(&hasher);
    gb_bytes piece;
    do {
        uint64_t position = content->position;
        if (!gb_source_next(content, record->entry.size - position, &piece))
            return false;
        gb_hasher_add(&hasher, piece);
        if (copy)
            memcpy(copy + position, piece.data, piece.size);
    } while (piece.size > 0);
    record->digest = gb_hasher_finish(&hasher);
    record->has_digest = true;
    return true;
}

static bool list_member(gb_walk *walk, const gb_visit *member)
{
    filler *fill = walk->context;
    if (member->entry.path.size > MAX_PATH_BYTES || member->entry.target.size > MAX_PATH_BYTES)
        return gb_fail(walk->parse, GB_MALFORMED_ARCHIVE, GB_AT(.member = member->entry.path),
                       "a path of 64 KiB or more");
    fill->name_bytes += member->entry.path.size + member->entry.target.size;
    if (fill->name_bytes > walk->parse->limits->max_report_bytes)
        return gb_fail(walk->parse, GB_LIMIT_REPORT, NULL, NULL);
    gb_record *record = add_record(fill->listing, &member->entry);
    return !member->content || read_content(fill, record, member->content);
}

bool gb_listing_fill(gb_listing *listing, const gb_listing_options *options)
{
    filler fill = {listing, options, .room_to_keep = listing->parse->limits->max_memory_bytes / 8};
    return listing->walk(&(gb_walk){listing->parse, list_member, &fill}, listing);
}

void gb_listing_append(gb_listing *listing, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        gb_record *copy = add_record(listing, &record->entry);
        copy->digest = record->digest;
        copy->has_digest = record->has_digest;
        copy->is_manifest = record->is_manifest;
        copy->reported = record->oddities;
    }
}

static void put_name(gb_tape *out, const char *key, const char *exact_key, gb_bytes name)
{
    gb_put_text(out, key, name);
    if (!gb_utf8_valid(name))
        gb_put_bytes(out, exact_key, name);
}

static void write_record(gb_tape *out, const gb_record *record)
{
    static const char *const types[] = {"file", "dir", "symlink", "hardlink", "special", "special"};
    const gb_entry *entry = &record->entry;
    gb_tape_map(out);
    put_name(out, "path", "path_bytes", entry->path);
    gb_put_string(out, "type", types[entry->type]);
    gb_put_uint(out, "size", entry->size);
    gb_put_uint(out, "mode", entry->mode);
    if (record->has_digest)
        gb_put_sha256(out, "sha256", &record->digest);
    else
        gb_put_null(out, "sha256");
    if (entry->type == GB_ENTRY_SYMLINK || entry->type == GB_ENTRY_HARDLINK)
        put_name(out, "target", "target_bytes", entry->target);
    else
        gb_put_null(out, "target");
    if (gb_value_present(record->nested))
        gb_put_value(out, "nested", record->nested);
    gb_tape_end(out);
}

/* Growing by steps would need the old and the new tape in memory at once. */
static size_t likely_size(const gb_listing *listing)
{
    size_t size = 0;
    GB_EACH_RECORD (record, listing) {
        size += 200 + record->entry.path.size + record->entry.target.size;
        size += gb_value_present(record->nested) ? gb_value_encoding(record->nested).size : 0;
    }
    return size;
}

bool gb_listing_write(const gb_listing *listing, gb_tape *out)
{
    gb_buffer_reserve(&out->buffer, GB_MIN(likely_size(listing), listing->parse->limits->max_report_bytes));
    gb_put_list(out, "members");
    GB_EACH_RECORD (record, listing) {
        write_record(out, record);
        if (!gb_check_report_size(listing->parse, out))
            return false;
    }
    gb_tape_end(out);
    return true;
}

gb_record *gb_listing_find(const gb_listing *listing, gb_bytes name)
{
    for (size_t i = listing->count; i-- > 0;) {
        if (listing->records[i].entry.type != GB_ENTRY_DIR && gb_bytes_equal(listing->records[i].name, name))
            return &listing->records[i];
    }
    return NULL;
}
