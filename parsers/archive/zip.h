/* Our own reading of a zip's records. It reports what readers would disagree on, but does not judge paths. */
#pragma once

#include "parsers/archive/entry.h"
#include "parsers/core/format.h"

typedef struct {
    gb_entry entry; /* without a symlink's target, which is its content */
    gb_bytes packed;
    uint64_t offset; /* of its local header */
    uint32_t crc;
    uint32_t attributes;
    uint16_t method;
    uint16_t flags;
    uint8_t host;
    bool is_overridden; /* by libarchive's field for attributes, in the central header */
    bool is_skipped;    /* a finding has said why its content is not read */
} gb_zip_entry;

/* It borrows from the bytes that it was opened on. All zero is an empty one. */
typedef struct {
    gb_parse *parse;
    gb_bytes whole;
    gb_zip_entry *entries; /* in the order of the central directory */
    size_t count;
    gb_bytes prefix;  /* before the first record */
    gb_bytes gap;     /* the last run of bytes between records, if there is one */
    gb_bytes trailer; /* after the end record and its comment */
    bool has_symlink;
} gb_zip;

gb_match gb_zip_detect(const gb_sample *sample);
/* For detection: whether `whole` is a zip with members, and `test` holds for the names of all, or of any. */
bool gb_zip_all_names(gb_bytes whole, bool (*test)(gb_bytes name));
bool gb_zip_any_name(gb_bytes whole, bool (*test)(gb_bytes name));

/* Reads the directory, checks it against the local records, and charges the members. Clear `zip` either way.
 */
GB_MUST_USE bool gb_zip_open(gb_zip *zip, gb_parse *parse, gb_bytes whole);
/* Its two parts, between which entries can be marked as passed over. */
GB_MUST_USE bool gb_zip_read_records(gb_zip *zip, gb_parse *parse, gb_bytes whole);
void gb_zip_skip_unreadable(gb_zip *zip);
/* It is not skipped, not encrypted, and of a method that we know. */
bool gb_zip_is_readable(const gb_zip_entry *entry);
/* Fails the parse for a zip whose sizes or offsets have lost their high bits. `member` may be empty. */
bool gb_zip_refuse_wrapped(gb_parse *parse, gb_bytes member);
void gb_zip_clear(gb_zip *zip);
/* The content of an entry that is not skipped. A stored one is a view, and its CRC is not looked at. Any
 * other is a stream, which checks its size and CRC on reaching the end. */
gb_source gb_zip_content(const gb_zip *zip, const gb_zip_entry *entry);
/* Checks the CRC of a stored entry, and does nothing for another. */
GB_MUST_USE bool gb_zip_check_stored(const gb_zip *zip, const gb_zip_entry *entry);
/* Visits every entry. Unless it is a repeat, all content that is not passed over is read to its end and
 * checked. */
GB_MUST_USE bool gb_zip_walk(gb_walk *walk, const gb_zip *zip);
/* Its two parts: refusing sizes that exceed the budget, and visiting one entry. */
GB_MUST_USE bool gb_zip_check_total_size(const gb_zip *zip);
GB_MUST_USE bool gb_zip_walk_one(gb_walk *walk, const gb_zip *zip, size_t index);
/* As a.z01 and a.zx01 are. */
bool gb_zip_is_named_as_volume(gb_bytes name);
