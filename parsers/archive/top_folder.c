#include "parsers/archive/top_folder.h"

#include "parsers/archive/path.h"
#include "parsers/archive/text.h"

#define ACCESS_TIME_DIGITS 11
/* Python takes a header that it cannot parse for the archive's end, unless that is the first. */
#define FORMS_THAT_MAY_END (GB_FORM_NAN | GB_FORM_ODD_CHECKSUM)

bool gb_has_time_for_a_name(const gb_listing *listing)
{
    GB_EACH_RECORD (record, listing) {
        gb_bytes rest = record->entry.path;
        for (gb_bytes part; (part = gb_path_next(&rest, false)).size > 0;) {
            if (gb_bytes_span(part, "01234567") == ACCESS_TIME_DIGITS)
                return true;
        }
    }
    return false;
}

/* pip also takes a backslash for the end of the folder. A member with two names may be in the folder under
 * either, and so may one with any of `renaming_forms`. */
static bool shares_a_folder(const gb_listing *listing, unsigned renaming_forms)
{
    gb_bytes shared = {0};
    GB_EACH_RECORD (record, listing) {
        const gb_entry *entry = &record->entry;
        gb_bytes folder = gb_bytes_slice(entry->path, 0, gb_bytes_span_not(entry->path, "/\\"));
        if (entry->forms & FORMS_THAT_MAY_END && record != listing->records)
            break;
        if (entry->other_path.size > 0 || entry->forms & renaming_forms)
            continue;
        if (shared.data && !gb_bytes_equal(folder, shared))
            return false;
        shared = folder;
    }
    return !gb_bytes_is(shared, ".");
}

bool gb_may_drop_top_folder(const gb_listing *listing)
{
    return shares_a_folder(listing, 0) ||
           (shares_a_folder(listing, GB_FORM_TIMES_IN_PREFIX) && gb_has_time_for_a_name(listing));
}
