#include "parsers/archive/named_links.h"

#include "parsers/archive/anomaly.h"
#include "parsers/archive/contested.h"
#include "parsers/archive/path.h"
#include "parsers/archive/spelling.h"
#include "parsers/archive/text.h"
#include "parsers/archive/tree.h"
#include "parsers/core/open.h"
#include "parsers/pickle/detect.h"
#include "parsers/text/text.h"
#include "worker/base/utf8.h"

/* UnZip and unrar cut a path at some size above this. */
#define LONGEST_PLAIN_BYTES 2047

/* What the readers may do with a member's path. */
typedef enum {
    SPELLED_ALIKE,
    MAY_FILL_A_GAP, /* people write such paths, so only a link to nothing is doubted */
    MAY_REPLACE,    /* it may land on any other member */
} spelling;

/* 7-Zip leaves out a "..", and unrar also a longer run of dots. */
static bool has_part_of_dots(gb_bytes path)
{
    for (gb_bytes part; (part = gb_path_next(&path, true)).size > 0;) {
        if (gb_bytes_span(part, ".") == part.size)
            return true;
    }
    return false;
}

/* macOS keeps a folder's icon under such a name, of which UnZip drops the last byte. */
static bool is_lone_icon(const gb_listing *listing, const gb_entry *entry)
{
    if (entry->type != GB_ENTRY_FILE || !gb_bytes_ends(entry->path, GB_LITERAL("Icon\r")))
        return false;
    gb_bytes written = gb_bytes_slice(entry->path, 0, entry->path.size - 1);
    return !gb_path_has_byte_that_unzip_drops(written) && !gb_listing_may_hold(listing, written);
}

static bool has_odd_dots(gb_bytes path)
{
    return has_part_of_dots(path) || gb_path_ends_in_dot(path);
}

static bool gains_odd_dots(gb_bytes path_from_dos)
{
    GB_AUTO(gb_buffer) storage = {0};
    return has_odd_dots(gb_unzip_path_from_dos(path_from_dos, &storage));
}

/* Where UnZip writes a name from DOS is known, so that it usually contests one place at most. */
static bool is_frail_anywhere(const gb_listing *listing, const gb_entry *entry)
{
    return entry->has_frail_name &&
           (!listing->zip || gains_odd_dots(entry->path) || gains_odd_dots(entry->other_path));
}

static bool may_replace(const gb_listing *listing, const gb_record *record)
{
    const gb_entry *entry = &record->entry;
    if (listing->zip && gb_path_has_byte_that_unzip_drops(entry->path) && !is_lone_icon(listing, entry))
        return true;
    return is_frail_anywhere(listing, entry) || has_odd_dots(entry->path) ||
           (listing->container != GB_IN_TAR && entry->path.size > LONGEST_PLAIN_BYTES);
}

static spelling spelling_of(const gb_listing *listing, const gb_record *record)
{
    const gb_entry *entry = &record->entry;
    gb_bytes path = entry->path;
    if (entry->type == GB_ENTRY_DIR)
        return SPELLED_ALIKE;
    if (may_replace(listing, record))
        return MAY_REPLACE;
    bool is_plain = entry->other_path.size == 0 && !(entry->forms & GB_FORM_TIMES_IN_PREFIX) &&
                    gb_ascii_prefix(path) == path.size && !gb_bytes_has(path, '\\') &&
                    !gb_path_has_byte_that_unzip_drops(path);
    return is_plain ? SPELLED_ALIKE : MAY_FILL_A_GAP;
}

bool gb_link_name_asks(gb_bytes name)
{
    return gb_path_promise(name) || gb_path_hint(name) || gb_path_brings_a_reader(name);
}

/* Whether the link's name asks no more of a file than the name that it leads to. Only the checks of a
 * document look at more than the suffix. */
static bool adds_no_name(const gb_record *record)
{
    gb_bytes name = gb_path_last_part(record->name);
    gb_bytes target = gb_path_last_part(record->entry.target);
    if (gb_bytes_equal(name, target))
        return true;
    const gb_format *promised = gb_path_promise(name);
    bool is_checkpoint = gb_name_has_suffix(name, GB_CHECKPOINT_SUFFIXES);
    if ((promised ? promised->gives & GB_GIVES_DOCUMENT : !is_checkpoint) || gb_text_has(name, ".json"))
        return false;
    return gb_bytes_ends(target, gb_bytes_from(name, gb_bytes_before(name, '.').size)) &&
           gb_path_promise(target) == promised;
}

static bool may_find_a_gap(const gb_listing *listing, const gb_record *link)
{
    if (listing->container == GB_IN_TAR && link->entry.has_frail_target)
        return true;
    return !adds_no_name(link) && !gb_listing_open(listing, link->entry.path);
}

/* Where case is ignored, the last of the twins is the one that stays. */
static bool leads_to_a_twin(const gb_listing *listing, const gb_record *link)
{
    return !adds_no_name(link) && gb_listing_may_reach_twin(listing, link->entry.path);
}

static bool some_name_asks(const gb_listing *listing, const gb_record *link)
{
    gb_spellings spellings = gb_spellings_of(listing, &link->entry);
    for (size_t i = 0; i < spellings.count; i++) {
        if (gb_link_name_asks(spellings.names[i]))
            return true;
    }
    return gb_link_name_asks(link->name);
}

void gb_mark_named_links(gb_listing *listing, gb_member_tree *tree)
{
    size_t counts[MAY_REPLACE + 1] = {0};
    bool has_twins = false;
    bool has_contested = gb_mark_contested(listing, tree);
    GB_EACH_RECORD (record, listing) {
        counts[spelling_of(listing, record)]++;
        has_twins |= record->anomalies & GB_ANOMALY_COLLIDES;
    }
    GB_EACH_RECORD (record, listing) {
        bool is_link = record->entry.type == GB_ENTRY_SYMLINK || record->entry.type == GB_ENTRY_HARDLINK;
        if (!is_link || !some_name_asks(listing, record))
            continue;
        bool has_filler = counts[MAY_FILL_A_GAP] > (spelling_of(listing, record) == MAY_FILL_A_GAP ? 1 : 0);
        if (counts[MAY_REPLACE] > 0 || (has_filler && may_find_a_gap(listing, record)) ||
            (has_contested && gb_listing_may_meet_contested(listing, record->entry.path)) ||
            (has_twins && leads_to_a_twin(listing, record)))
            record->anomalies |= GB_ANOMALY_LINK_UNSURE;
    }
}
