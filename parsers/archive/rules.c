#include "parsers/archive/rules.h"

#include "parsers/archive/anomaly.h"
#include "parsers/archive/node.h"
#include "parsers/archive/path.h"
#include "parsers/archive/text.h"
#include "parsers/archive/tree.h"
#include "parsers/codec/trailer.h"
#include "worker/base/utf8.h"

/* An anomaly gets the first code where the rules count it grave, else the second, if it has one. */
typedef struct {
    uint32_t anomaly;
    const gb_code *grave;
    const gb_code *mild;
    const char *detail;
} verdict;

static const verdict verdicts[] = {
    {GB_ANOMALY_ESCAPES, GB_UNSAFE_PATH_ESCAPE},
    {GB_ANOMALY_ABSOLUTE, GB_UNSAFE_PATH_ABSOLUTE, GB_NOTE_ABSOLUTE_PATH},
    {GB_ANOMALY_LINK_LEAVES, GB_UNSAFE_PATH_LINK, GB_NOTE_OUTSIDE_LINK},
    {GB_ANOMALY_LINK_TANGLED, GB_UNSAFE_PATH_LINK, NULL, "it passes through too many links to tell"},
    {GB_ANOMALY_BEHIND_OUTSIDE_LINK, GB_UNSAFE_PATH_LINK, NULL,
     "the member would be written through such a link"},
    {GB_ANOMALY_DEVICE, GB_UNSAFE_PATH_DEVICE, GB_NOTE_SPECIAL_MEMBER, "a device"},
    {GB_ANOMALY_NUL, GB_AMBIGUOUS_MEMBER_NAME, NULL, "its path or target holds a NUL"},
    {GB_ANOMALY_NAMELESS, GB_AMBIGUOUS_MEMBER_NAME, NULL, "it would replace the root"},
    {GB_ANOMALY_TWO_NAMES, GB_AMBIGUOUS_MEMBER_NAME, GB_NOTE_MEMBER_NAME, "its header gives a second name"},
    {GB_ANOMALY_BACKSLASH, GB_AMBIGUOUS_MEMBER_NAME, NULL, "a backslash parts folders on Windows alone"},
    {GB_ANOMALY_NOT_UTF8, GB_AMBIGUOUS_MEMBER_NAME, GB_NOTE_MEMBER_NAME, "it is not UTF-8"},
    {GB_ANOMALY_DIFFERS, GB_AMBIGUOUS_DUPLICATE_MEMBER, GB_NOTE_DUPLICATE_MEMBER, "their content differs"},
    {GB_ANOMALY_ALSO_FOLDER, GB_AMBIGUOUS_DUPLICATE_MEMBER, NULL, "one of them is a folder"},
    {GB_ANOMALY_COLLIDES_GRAVELY, GB_AMBIGUOUS_COLLISION, GB_NOTE_COLLISION,
     "a manifest or a link is among them"},
    {GB_ANOMALY_COLLIDES_WITH_LINK, GB_AMBIGUOUS_COLLISION, GB_NOTE_COLLISION, "a link is among them"},
    {GB_ANOMALY_COLLIDES, GB_AMBIGUOUS_COLLISION, GB_NOTE_COLLISION},
    {GB_ANOMALY_IDLE_SIZE, GB_AMBIGUOUS_MEMBER_HEADER, GB_NOTE_ARCHIVE_LAYOUT,
     "a folder or hard link has a size"},
    {GB_ANOMALY_REPEATS, NULL, GB_NOTE_DUPLICATE_MEMBER, "their content is the same"},
    {GB_ANOMALY_EMPTY_AND_FOLDER, NULL, GB_NOTE_DUPLICATE_MEMBER, "an empty file is also a folder"},
    {GB_ANOMALY_CONTROL, NULL, GB_NOTE_MEMBER_NAME, "it holds a control character"},
    {GB_ANOMALY_PARENT_PART, GB_AMBIGUOUS_MEMBER_NAME, GB_NOTE_MEMBER_NAME,
     "it has a .. part, and stays inside"},
    {GB_ANOMALY_BEHIND_LINK, GB_AMBIGUOUS_MEMBER_NAME, GB_NOTE_MEMBER_NAME,
     "it passes through a link, and stays inside"},
    {GB_ANOMALY_LINK_UNSURE, NULL, GB_NOTE_SECOND_READING,
     "some readers make other links, and where those lead was not checked"},
    {GB_ANOMALY_DANGLES, NULL, GB_NOTE_DANGLING_LINK},
    {GB_ANOMALY_PIPE, NULL, GB_NOTE_SPECIAL_MEMBER, "a pipe or socket"},
    {GB_ANOMALY_SET_ID, NULL, GB_NOTE_SPECIAL_MEMBER, "setuid or setgid"},
};

/* In a plain archive, a form with no code passes in silence or has a note from its walk. */
static const struct {
    unsigned form;
    const gb_code *mild;
    const char *detail;
} forms[] = {
    {GB_FORM_ODD_CHECKSUM, GB_NOTE_ARCHIVE_LAYOUT, "its checksum is signed, or is not written as usual"},
    {GB_FORM_NAN, GB_NOTE_ARCHIVE_LAYOUT, "a number in its header is NaN"},
    {GB_FORM_RARE_TYPE, NULL, "it has a rare type of header"},
    {GB_FORM_RARE_RECORD, GB_NOTE_ARCHIVE_LAYOUT,
     "its PAX header is over 1 MiB, or has a key that few readers know"},
    {GB_FORM_TIMES_IN_PREFIX, NULL, "some readers take the times in its header for a folder"},
    {GB_FORM_SPARSE, NULL, "it is sparse"},
    {GB_FORM_BINARY_PAX_PATH, NULL, "its PAX path is not UTF-8"},
    {GB_FORM_BEYOND_USTAR, NULL, "it has an extension header, or stray bytes after a name"},
    {GB_FORM_RARE_FLAGS, NULL, "it has flags for patching or masking"},
    {GB_FORM_FOLDER_BY_MODE, NULL, "it is a folder by its mode, and a file by its name"},
    {GB_FORM_MISSED_EXTENSION, NULL, "some installers miss a record of its extension headers"},
    {GB_FORM_ODD_ORDER, NULL, "no packer writes such extension headers, or in this order"},
    {GB_FORM_REPEATED_TARGET, NULL, "the header of its long name or target has a target too"},
};

/* No packer puts a member behind a link, where each installer goes its own way. Beside a backslash, ".." may
 * be a part on Windows alone. */
static bool is_resolved_alike(const gb_archive_rules *rules, const gb_record *record)
{
    return rules->follows_links && !(record->anomalies & GB_ANOMALY_BEHIND_LINK) &&
           !gb_bytes_has(record->entry.path, '\\');
}

static bool has_header_rules(const gb_archive_rules *rules)
{
    return rules->is_package || rules->keeps_header_rules;
}

static bool is_grave(const gb_archive_rules *rules, uint32_t anomaly, const gb_record *record)
{
    switch (anomaly) {
    case GB_ANOMALY_ABSOLUTE:
        /* Some jars list the root itself as "/". */
        return !rules->is_system &&
               !(record->entry.type == GB_ENTRY_DIR && gb_bytes_is(record->entry.path, "/") &&
                 record->entry.other_path.size == 0);
    case GB_ANOMALY_COLLIDES_GRAVELY:
        return !rules->is_system;
    case GB_ANOMALY_LINK_LEAVES:
        if (record->entry.type == GB_ENTRY_HARDLINK && !record->origin)
            return !rules->drops_hard_links;
        return !rules->is_system && !rules->notes_outside_links;
    case GB_ANOMALY_DEVICE:
        return rules->is_package && !rules->is_system;
    case GB_ANOMALY_TWO_NAMES:
        return has_header_rules(rules);
    case GB_ANOMALY_PARENT_PART:
    case GB_ANOMALY_BEHIND_LINK:
        return rules->is_package && !rules->is_system && !is_resolved_alike(rules, record);
    case GB_ANOMALY_NOT_UTF8:
        return rules->needs_utf8;
    case GB_ANOMALY_DIFFERS:
        return !rules->allows_duplicate || !rules->allows_duplicate(record->name);
    case GB_ANOMALY_COLLIDES_WITH_LINK:
        return !rules->is_system && !rules->allows_twin_links;
    case GB_ANOMALY_COLLIDES:
        return rules->forbids_twins;
    case GB_ANOMALY_IDLE_SIZE:
        return record->entry.type == GB_ENTRY_DIR ? rules->skips_folder_size : has_header_rules(rules);
    default:
        return true;
    }
}

gb_archive_rules gb_rules_without_leniency(const gb_archive_rules *rules)
{
    gb_archive_rules strict = *rules;
    strict.is_package = rules->is_package && !rules->is_system;
    strict.keeps_header_rules = rules->is_package;
    strict.is_system = false;
    strict.notes_outside_links = false;
    strict.drops_hard_links = false;
    strict.allows_twin_links = false;
    strict.allows_duplicate = NULL;
    return strict;
}

static const gb_code *code_of(const gb_archive_rules *rules, const verdict *row, const gb_record *record)
{
    if (row->grave && is_grave(rules, row->anomaly, record))
        return row->grave;
    /* A system package links to what other packages install. */
    uint32_t of_links = GB_ANOMALY_LINK_LEAVES | GB_ANOMALY_DANGLES | GB_ANOMALY_LINK_UNSURE;
    return rules->is_system && row->anomaly & of_links ? NULL : row->mild;
}

static bool has_control(gb_bytes text)
{
    bool found = false;
    for (size_t i = 0; i < text.size; i++)
        found |= text.data[i] < ' ' || text.data[i] == 0x7F;
    return found;
}

static bool is_foreign(uint8_t byte)
{
    return byte >= 0x80 || byte == '?';
}

/* In the code pages of East Asia, a letter's second byte may be one of ASCII from "@" on. */
static size_t foreign_span(gb_bytes text, bool has_pairs)
{
    size_t size = 0;
    while (size < text.size && is_foreign(text.data[size])) {
        bool is_pair =
            has_pairs && text.data[size] >= 0x80 && size + 1 < text.size && text.data[size + 1] >= '@';
        size += is_pair ? 2 : 1;
    }
    return size;
}

static bool differs_in_foreign_letters(gb_bytes path, gb_bytes other, bool has_pairs)
{
    while (path.size > 0 && other.size > 0) {
        size_t ours = foreign_span(path, false);
        size_t theirs = foreign_span(other, has_pairs);
        if ((ours > 0) != (theirs > 0) || (ours == 0 && path.data[0] != other.data[0]))
            return false;
        path = gb_bytes_from(path, GB_MAX(ours, 1));
        other = gb_bytes_from(other, GB_MAX(theirs, 1));
    }
    return path.size == other.size;
}

/* Most installers know no such field, and find hooks by the words in the header's own name. On macOS, some
 * foreign letters can spell those. */
static bool keeps_its_words(gb_bytes path, gb_bytes other)
{
    GB_AUTO(gb_region) region = {0};
    if (!gb_bytes_equal(gb_name_fold_to_ascii(&region, other), other))
        return false;
    return differs_in_foreign_letters(path, other, false) || differs_in_foreign_letters(path, other, true);
}

/* A packer mangles a name as it likes to make a stand-in, and only node-tar falls back on one. */
static uint32_t anomalies_of_other_path(const gb_archive_rules *rules, const gb_entry *entry)
{
    gb_bytes other = entry->other_path;
    bool is_stand_in = entry->forms & GB_FORM_STAND_IN;
    if (other.size == 0 || (is_stand_in && !(entry->forms & GB_FORM_SPARSE)))
        return 0;
    bool is_usual = is_stand_in || (!rules->needs_utf8 && gb_path_could_be_transcribed(entry->path, other) &&
                                    (!has_header_rules(rules) || keeps_its_words(entry->path, other)));
    return (is_usual ? 0 : GB_ANOMALY_TWO_NAMES) | (gb_path_escapes(other) ? GB_ANOMALY_ESCAPES : 0) |
           (gb_path_is_absolute(other) ? GB_ANOMALY_ABSOLUTE : 0) |
           (gb_bytes_has(other, 0) ? GB_ANOMALY_NUL : 0);
}

static uint32_t anomalies_of(const gb_archive_rules *rules, const gb_entry *entry)
{
    uint32_t anomalies = anomalies_of_other_path(rules, entry);
    if (gb_bytes_has(entry->path, 0) || gb_bytes_has(entry->target, 0))
        anomalies |= GB_ANOMALY_NUL;
    else if (has_control(entry->path))
        anomalies |= GB_ANOMALY_CONTROL;
    if (!gb_utf8_valid(entry->path) || entry->is_transcoded)
        anomalies |= GB_ANOMALY_NOT_UTF8;
    if (gb_path_has_parent_part(entry->path) && !gb_path_escapes(entry->path))
        anomalies |= GB_ANOMALY_PARENT_PART;
    if (entry->type == GB_ENTRY_DEVICE || entry->type == GB_ENTRY_PIPE)
        anomalies |= entry->type == GB_ENTRY_DEVICE ? GB_ANOMALY_DEVICE : GB_ANOMALY_PIPE;
    if (entry->type == GB_ENTRY_FILE && entry->mode & 06000)
        anomalies |= GB_ANOMALY_SET_ID;
    return anomalies | (entry->has_idle_size ? GB_ANOMALY_IDLE_SIZE : 0);
}

/* Some readers give a file the mode of a hard link to it. A file that has such a bit itself has its note. */
static bool sets_id_by_link(gb_record *record)
{
    return record->entry.type == GB_ENTRY_HARDLINK &&
           record->entry.mode & ~gb_record_origin(record)->entry.mode & 06000;
}

static void report(const gb_archive_rules *rules, const gb_listing *listing, const verdict *row)
{
    GB_EACH_RECORD (record, listing) {
        const gb_code *code =
            record->anomalies & ~record->reported & row->anomaly ? code_of(rules, row, record) : NULL;
        const gb_entry *entry = &record->entry;
        gb_where where = {.member = entry->path,
                          .target = entry->target.size > 0 ? entry->target : entry->other_path};
        if (code)
            gb_add_finding(listing->parse, code, &where, "%s", row->detail ? row->detail : "");
        listing->parse->session->incomplete |= code == GB_NOTE_SECOND_READING;
    }
}

static void check_forms(const gb_archive_rules *rules, gb_parse *parse, gb_bytes path, unsigned found)
{
    for (size_t i = 0; found != 0 && i < GB_COUNT(forms); i++) {
        bool is_grave = has_header_rules(rules) && !(rules->forms & forms[i].form);
        const gb_code *code = is_grave ? GB_AMBIGUOUS_MEMBER_HEADER : forms[i].mild;
        if (found & forms[i].form && code)
            gb_add_finding(parse, code, GB_AT(.member = path), "%s", forms[i].detail);
    }
}

static void check_outer_bytes(const gb_archive_rules *rules, const gb_zip *zip)
{
    if (rules->forbids_prefix && zip->prefix.size > 0)
        gb_add_finding(zip->parse, GB_AMBIGUOUS_EXTRA_BYTES, GB_AT_OFFSET(0), "before the zip");
    if (rules->forbids_prefix && zip->gap.size > 0)
        gb_add_finding(zip->parse, GB_AMBIGUOUS_EXTRA_BYTES,
                       GB_AT_OFFSET((uint64_t)(zip->gap.data - zip->whole.data)),
                       "between the zip's records");
    if (rules->is_package && !gb_all_zeros(zip->trailer))
        gb_add_finding(zip->parse, GB_AMBIGUOUS_EXTRA_BYTES,
                       GB_AT_OFFSET(zip->whole.size - zip->trailer.size), "after the zip");
}

void gb_rules_apply(const gb_archive_rules *rules, gb_listing *listing)
{
    uint32_t all = 0;
    GB_EACH_RECORD (record, listing) {
        record->anomalies |= anomalies_of(rules, &record->entry);
        record->anomalies |= sets_id_by_link(record) ? GB_ANOMALY_SET_ID : 0;
        check_forms(rules, listing->parse, record->entry.path, record->entry.forms);
        if (record->anomalies & (GB_ANOMALY_ESCAPES | GB_ANOMALY_LINK_LEAVES))
            record->anomalies &= ~(GB_ANOMALY_PARENT_PART | GB_ANOMALY_DANGLES | GB_ANOMALY_LINK_UNSURE);
        all |= record->anomalies;
    }
    for (size_t i = 0; i < GB_COUNT(verdicts); i++) {
        if (all & verdicts[i].anomaly)
            report(rules, listing, &verdicts[i]);
    }
    check_forms(rules, listing->parse, GB_LITERAL(""), listing->closing_forms);
    if (listing->zip)
        check_outer_bytes(rules, listing->zip);
}

bool gb_rules_allow_output(const gb_archive_rules *rules, const gb_record *record)
{
    if (!record->node || record->anomalies & (GB_ANOMALY_ESCAPES | GB_ANOMALY_NUL | GB_ANOMALY_LINK_TANGLED))
        return false;
    return !(record->anomalies & GB_ANOMALY_LINK_LEAVES) || !is_grave(rules, GB_ANOMALY_LINK_LEAVES, record);
}
