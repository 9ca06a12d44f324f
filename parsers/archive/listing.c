#include "parsers/archive/listing.h"

#include "parsers/archive/content.h"
#include "parsers/archive/path.h"
#include "parsers/archive/text.h"
#include "parsers/core/memory.h"
#include "parsers/core/slices.h"
#include "worker/base/utf8.h"

/* As much as a zip can hold, and more than any system takes. */
#define MAX_PATH_BYTES UINT16_MAX
#define SMALLEST_SLICED_BYTES (4 * GB_KIB)
/* 7-Zip follows only a smaller one. Such a member is never read in a slice. */
#define REPARSE_POINT_BYTES SMALLEST_SLICED_BYTES
/* One member may take this part of the room that is left for kept content. */
#define KEPT_SHARE 4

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

/* What is seen in a member will be seen in the archive too, where it is then no second reading. */
static void take_content(gb_listing *listing, gb_record *record, const gb_content *content)
{
    record->digest = content->digest;
    record->has_digest = true;
    record->is_known = content->is_known || content->watch.sightings.size > 0;
    if (content->offset == 0 && listing->container != GB_IN_TAR && gb_watch_saw_an_end(&content->watch))
        listing->parse->packs_an_end = true;
    if (content->offset > 0 && listing->source->watch)
        gb_watch_add_member(listing->source->watch, content->offset, &content->watch);
}

/* The tags of a junction, a symlink and a symlink of WSL, from [MS-FSCC]. */
static bool starts_like_reparse_link(gb_bytes content)
{
    return gb_bytes_starts(content, GB_LITERAL("\x03\0\0\xA0")) ||
           gb_bytes_starts(content, GB_LITERAL("\x0C\0\0\xA0")) ||
           gb_bytes_starts(content, GB_LITERAL("\x1D\0\0\xA0"));
}

/* 7-Zip makes a link of such a member, on Linux too. */
static bool check_reparse_point(gb_parse *parse, const gb_visit *member)
{
    if (!member->entry.may_be_reparse_point || member->entry.size >= REPARSE_POINT_BYTES)
        return true;
    if (!gb_source_fill(member->content, sizeof(uint32_t)))
        return false;
    if (starts_like_reparse_link(member->content->window))
        gb_add_finding(parse, GB_AMBIGUOUS_MEMBER_HEADER, GB_AT(.member = member->entry.path),
                       "only some readers make a link of it");
    return true;
}

static bool read_content(filler *fill, gb_record *record, const gb_visit *member)
{
    const gb_listing_options *options = fill->options;
    gb_parse *parse = fill->listing->parse;
    GB_AUTO(gb_content) content = {0};
    uint8_t *copy = NULL;
    if (record->entry.size <= fill->room_to_keep / KEPT_SHARE &&
        options->keeps(options->context, record->name)) {
        fill->room_to_keep -= record->entry.size;
        copy = gb_region_alloc(&parse->region, record->entry.size + 1, 1);
        record->kept = gb_bytes_at(copy, record->entry.size);
    }
    if (!gb_content_read(parse, member, record->name, options->detects, copy, &content))
        return false;
    take_content(fill->listing, record, &content);
    return true;
}

/* What a stored member of a zip holds is no second reading of the zip, even if nobody reads that member. */
static void watch_passed_over(const gb_listing *listing, const gb_visit *member)
{
    if (member->offset == 0 || !listing->source || !listing->source->watch)
        return;
    GB_AUTO(gb_watch) watch = {0};
    gb_watch_add(&watch, 0, gb_bytes_slice(listing->zip->whole, member->offset, member->entry.size), true);
    gb_watch_add_member(listing->source->watch, member->offset, &watch);
}

/* Most installers know no links in a zip, and take the target for the content of a file. */
static void keep_target(const filler *fill, gb_record *record)
{
    if (fill->listing->zip && record->entry.type == GB_ENTRY_SYMLINK &&
        fill->options->keeps(fill->options->context, record->name))
        record->kept = record->entry.target;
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
    keep_target(fill, record);
    if (member->entry.is_passed_over)
        watch_passed_over(fill->listing, member);
    return !member->content ||
           (check_reparse_point(walk->parse, member) && read_content(fill, record, member));
}

static uint64_t room_to_keep(const gb_parse *parse)
{
    return parse->limits->max_memory_bytes / 8;
}

bool gb_listing_could_keep(const gb_parse *parse, uint64_t size)
{
    return size <= room_to_keep(parse) / KEPT_SHARE;
}

/* Small members cost little, and those that a package keeps are needed here. */
static bool is_worth_a_slice(const filler *fill, const gb_zip_entry *member)
{
    GB_AUTO(gb_region) region = {0};
    const gb_entry *entry = &member->entry;
    return entry->type == GB_ENTRY_FILE && !member->is_skipped && !entry->is_passed_over &&
           entry->size >= SMALLEST_SLICED_BYTES &&
           !fill->options->keeps(fill->options->context,
                                 gb_path_clean(&region, entry->path, entry->uses_backslash));
}

static bool list_after_slices(filler *fill, gb_walk *walk, const bool *sliced, const gb_content *contents)
{
    gb_listing *listing = fill->listing;
    for (size_t i = 0; i < listing->zip->count; i++) {
        if (sliced[i] ? !list_member(walk, &(gb_visit){listing->zip->entries[i].entry})
                      : !gb_zip_walk_one(walk, listing->zip, i))
            return false;
        if (sliced[i])
            take_content(listing, &listing->records[listing->count - 1], &contents[i]);
    }
    return true;
}

static bool list_zip_in_slices(filler *fill, gb_walk *walk)
{
    const gb_zip *zip = fill->listing->zip;
    bool *sliced = gb_alloc(zip->count, sizeof *sliced);
    gb_content *contents = gb_alloc(zip->count, sizeof *contents);
    for (size_t i = 0; i < zip->count; i++)
        sliced[i] = is_worth_a_slice(fill, &zip->entries[i]);
    bool listed = gb_zip_check_total_size(zip) &&
                  gb_contents_read_in_slices(zip, sliced, fill->options->detects, contents) &&
                  list_after_slices(fill, walk, sliced, contents);
    for (size_t i = 0; i < zip->count; i++)
        gb_content_clear(&contents[i]);
    free(contents);
    free(sliced);
    return listed;
}

bool gb_listing_walk_zip(gb_walk *walk, const gb_listing *listing)
{
    return gb_zip_walk(walk, listing->zip);
}

bool gb_listing_fill(gb_listing *listing, const gb_listing_options *options)
{
    filler fill = {listing, options, .room_to_keep = room_to_keep(listing->parse)};
    gb_walk walk = {listing->parse, list_member, &fill};
    if (listing->zip && listing->source && gb_is_worth_slicing(listing->parse) &&
        listing->zip->count <= fill.room_to_keep / sizeof(gb_content))
        return list_zip_in_slices(&fill, &walk);
    bool is_listed = listing->walk(&walk, listing);
    listing->closing_forms = walk.closing_forms;
    return is_listed;
}

void gb_listing_append(gb_listing *listing, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        gb_record *copy = add_record(listing, &record->entry);
        copy->entry.forms &= GB_FORM_STAND_IN | GB_FORM_LOST_NAME;
        copy->digest = record->digest;
        copy->has_digest = record->has_digest;
        copy->is_manifest = record->is_manifest;
        copy->reported = record->anomalies;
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
    if (entry->is_transcoded)
        gb_put_bytes(out, "path_bytes", entry->other_path);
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
        if (out->buffer.size > listing->parse->limits->max_report_bytes)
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
