#include "parsers/archive/rules.h"

#include "parsers/archive/oddity.h"
#include "parsers/archive/path.h"
#include "parsers/archive/text.h"
#include "parsers/codec/trailer.h"
#include "worker/wire/utf8.h"

/* An oddity gets the first code where the rules count it grave, else the second, if it has one. */
typedef struct {
    uint32_t oddity;
    const gb_code *grave;
    const gb_code *mild;
    const char *detail;
} verdict;

static const verdict verdicts[] = {
    {GB_ODD_ESCAPES, GB_UNSAFE_PATH_ESCAPE},
    {GB_ODD_ABSOLUTE, GB_UNSAFE_PATH_ABSOLUTE, GB_NOTE_ABSOLUTE_PATH},
    {GB_ODD_LINK_LEAVES, GB_UNSAFE_PATH_LINK, GB_NOTE_OUTSIDE_LINK},
    {GB_ODD_LINK_TANGLED, GB_UNSAFE_PATH_LINK, NULL, "it passes through too many links to tell"},
    {GB_ODD_BEHIND_OUTSIDE_LINK, GB_UNSAFE_PATH_LINK, NULL,
     "the member would be written through such a link"},
    {GB_ODD_DEVICE, GB_UNSAFE_PATH_DEVICE, GB_NOTE_SPECIAL_MEMBER, "a device"},
    {GB_ODD_NUL, GB_AMBIGUOUS_MEMBER_NAME, NULL, "its path or target holds a NUL"},
    {GB_ODD_NAMELESS, GB_AMBIGUOUS_MEMBER_NAME, NULL, "it would replace the root"},
    {GB_ODD_TWO_NAMES, GB_AMBIGUOUS_MEMBER_NAME, GB_NOTE_MEMBER_NAME, "its header gives a second name"},
    {GB_ODD_NOT_UTF8, GB_AMBIGUOUS_MEMBER_NAME, GB_NOTE_MEMBER_NAME, "it is not UTF-8"},
    {GB_ODD_DIFFERS, GB_AMBIGUOUS_DUPLICATE_MEMBER, GB_NOTE_DUPLICATE_MEMBER, "their content differs"},
    {GB_ODD_ALSO_FOLDER, GB_AMBIGUOUS_DUPLICATE_MEMBER, NULL, "one of them is a folder"},
    {GB_ODD_COLLIDES_GRAVELY, GB_AMBIGUOUS_COLLISION, GB_NOTE_COLLISION,
     "a manifest or a link is among them"},
    {GB_ODD_COLLIDES_WITH_LINK, GB_AMBIGUOUS_COLLISION, GB_NOTE_COLLISION, "a link is among them"},
    {GB_ODD_COLLIDES, GB_AMBIGUOUS_COLLISION, GB_NOTE_COLLISION},
    {GB_ODD_IDLE_SIZE, GB_AMBIGUOUS_MEMBER_HEADER, GB_NOTE_ARCHIVE_LAYOUT,
     "a folder or hard link has a size"},
    {GB_ODD_REPEATS, NULL, GB_NOTE_DUPLICATE_MEMBER, "their content is the same"},
    {GB_ODD_EMPTY_AND_FOLDER, NULL, GB_NOTE_DUPLICATE_MEMBER, "an empty file is also a folder"},
    {GB_ODD_CONTROL, NULL, GB_NOTE_MEMBER_NAME, "it holds a control character"},
    {GB_ODD_PARENT_PART, NULL, GB_NOTE_MEMBER_NAME, "it has a .. part, and stays inside"},
    {GB_ODD_BEHIND_LINK, NULL, GB_NOTE_MEMBER_NAME, "it passes through a link, and stays inside"},
    {GB_ODD_DANGLES, NULL, GB_NOTE_DANGLING_LINK},
    {GB_ODD_PIPE, NULL, GB_NOTE_SPECIAL_MEMBER, "a pipe or socket"},
    {GB_ODD_SET_ID, NULL, GB_NOTE_SPECIAL_MEMBER, "setuid or setgid"},
};

static bool is_grave(const gb_archive_rules *rules, uint32_t oddity, const gb_record *record)
{
    switch (oddity) {
    case GB_ODD_ABSOLUTE:
        /* Some jars list the root itself as "/". */
        return !rules->is_system &&
               !(record->entry.type == GB_ENTRY_DIR && gb_bytes_is(record->entry.path, "/") &&
                 record->entry.other_path.size == 0);
    case GB_ODD_COLLIDES_GRAVELY:
        return !rules->is_system;
    case GB_ODD_LINK_LEAVES:
        if (record->entry.type == GB_ENTRY_HARDLINK && !record->origin)
            return !rules->drops_hard_links;
        return !rules->is_system && !rules->notes_outside_links;
    case GB_ODD_DEVICE:
        return rules->is_package && !rules->is_system;
    case GB_ODD_TWO_NAMES:
        return rules->is_package;
    case GB_ODD_NOT_UTF8:
        return rules->needs_utf8;
    case GB_ODD_DIFFERS:
        return !rules->allows_duplicate || !rules->allows_duplicate(record->name);
    case GB_ODD_COLLIDES_WITH_LINK:
        return !rules->is_system && !rules->allows_twin_links;
    case GB_ODD_COLLIDES:
        return rules->forbids_twins;
    case GB_ODD_IDLE_SIZE:
        return record->entry.type == GB_ENTRY_DIR ? rules->skips_folder_size : rules->is_package;
    default:
        return true;
    }
}

static const gb_code *code_of(const gb_archive_rules *rules, const verdict *row, const gb_record *record)
{
    if (row->grave && is_grave(rules, row->oddity, record))
        return row->grave;
    /* A system package links to what other packages install. */
    return rules->is_system && row->oddity & (GB_ODD_LINK_LEAVES | GB_ODD_DANGLES) ? NULL : row->mild;
}

static bool has_control(gb_bytes text)
{
    bool found = false;
    for (size_t i = 0; i < text.size; i++)
        found |= text.data[i] < ' ' || text.data[i] == 0x7F;
    return found;
}

static gb_bytes extension_of(gb_bytes path)
{
    const uint8_t *dot = memrchr(path.data, '.', path.size);
    gb_bytes extension = dot ? gb_bytes_from(path, (size_t)(dot - path.data)) : GB_LITERAL("");
    return gb_ascii_prefix(extension) == extension.size ? extension : GB_LITERAL("");
}

/* A name in an old code page, or with "?" for what that lacks, is what a Unicode Path field is for. */
static bool could_be_transcribed(gb_bytes path, gb_bytes other)
{
    return gb_ascii_prefix(path) < path.size &&
           (gb_ascii_prefix(other) < other.size || gb_bytes_has(other, '?')) &&
           gb_path_depth(path) == gb_path_depth(other) &&
           gb_bytes_equal(extension_of(path), extension_of(other));
}

static uint32_t oddities_of_other_path(gb_bytes path, gb_bytes other)
{
    if (other.size == 0)
        return 0;
    return (could_be_transcribed(path, other) ? 0 : GB_ODD_TWO_NAMES) |
           (gb_path_escapes(other) ? GB_ODD_ESCAPES : 0) |
           (gb_path_is_absolute(other) ? GB_ODD_ABSOLUTE : 0) | (gb_bytes_has(other, 0) ? GB_ODD_NUL : 0);
}

static uint32_t oddities_of(const gb_entry *entry)
{
    uint32_t oddities = oddities_of_other_path(entry->path, entry->other_path);
    if (gb_bytes_has(entry->path, 0) || gb_bytes_has(entry->target, 0))
        oddities |= GB_ODD_NUL;
    else if (has_control(entry->path))
        oddities |= GB_ODD_CONTROL;
    if (!gb_utf8_valid(entry->path))
        oddities |= GB_ODD_NOT_UTF8;
    if (gb_path_has_parent_part(entry->path) && !gb_path_escapes(entry->path))
        oddities |= GB_ODD_PARENT_PART;
    if (entry->type == GB_ENTRY_DEVICE || entry->type == GB_ENTRY_PIPE)
        oddities |= entry->type == GB_ENTRY_DEVICE ? GB_ODD_DEVICE : GB_ODD_PIPE;
    if (entry->type == GB_ENTRY_FILE && entry->mode & 06000)
        oddities |= GB_ODD_SET_ID;
    return oddities | (entry->has_idle_size ? GB_ODD_IDLE_SIZE : 0);
}

static void report(const gb_archive_rules *rules, const gb_listing *listing, const verdict *row)
{
    GB_EACH_RECORD (record, listing) {
        const gb_code *code =
            record->oddities & ~record->reported & row->oddity ? code_of(rules, row, record) : NULL;
        const gb_entry *entry = &record->entry;
        gb_where where = {.member = entry->path,
                          .target = entry->target.size > 0 ? entry->target : entry->other_path};
        if (code)
            gb_find(listing->parse, code, &where, "%s", row->detail ? row->detail : "");
    }
}

static void check_outer_bytes(const gb_archive_rules *rules, const gb_zip *zip)
{
    if (rules->forbids_prefix && zip->prefix.size > 0)
        gb_find(zip->parse, GB_AMBIGUOUS_EXTRA_BYTES, GB_AT_OFFSET(0), "before the zip");
    if (rules->is_package && !gb_all_zeros(zip->trailer))
        gb_find(zip->parse, GB_AMBIGUOUS_EXTRA_BYTES, GB_AT_OFFSET(zip->whole.size - zip->trailer.size),
                "after the zip");
}

void gb_rules_apply(const gb_archive_rules *rules, gb_listing *listing)
{
    uint32_t all = 0;
    GB_EACH_RECORD (record, listing) {
        record->oddities |= oddities_of(&record->entry);
        if (record->oddities & (GB_ODD_ESCAPES | GB_ODD_LINK_LEAVES))
            record->oddities &= ~(GB_ODD_PARENT_PART | GB_ODD_DANGLES);
        all |= record->oddities;
    }
    for (size_t i = 0; i < GB_COUNT(verdicts); i++) {
        if (all & verdicts[i].oddity)
            report(rules, listing, &verdicts[i]);
    }
    if (listing->zip)
        check_outer_bytes(rules, listing->zip);
}

bool gb_rules_allow_output(const gb_archive_rules *rules, const gb_record *record)
{
    if (!record->node || record->oddities & (GB_ODD_ESCAPES | GB_ODD_NUL | GB_ODD_LINK_TANGLED))
        return false;
    return !(record->oddities & GB_ODD_LINK_LEAVES) || !is_grave(rules, GB_ODD_LINK_LEAVES, record);
}
