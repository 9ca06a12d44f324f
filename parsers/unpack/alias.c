#include "parsers/unpack/alias.h"

#include "parsers/archive/spelling.h"
#include "parsers/core/open.h"
#include "worker/base/utf8.h"

/* A card or a DTD is checked only under its own name, though that promises nothing. */
static const gb_format *own_format(const gb_record *record, gb_bytes name)
{
    const gb_format *hinted = record->is_known ? gb_path_hint(name) : NULL;
    return hinted ? hinted : gb_path_promise(name);
}

static bool is_plain_text(const gb_format *format)
{
    return format && strcmp(format->name, "text") == 0;
}

static void add_alias(gb_parse *parse, gb_record *record, gb_bytes name, const gb_format *promised)
{
    gb_bytes own_name = record->alias.size > 0 ? record->alias : record->name;
    const gb_format *own = own_format(record, own_name);
    /* Lines of text hold no danger, so the other name decides. */
    if (is_plain_text(promised) && own && own->is_text)
        return;
    bool is_free = !own || (is_plain_text(own) && promised->is_text && !record->is_known);
    if (is_free) {
        record->alias = name;
        record->is_known = true;
    } else if (!gb_formats_are_alike(own, promised) && record->entry.size > 0) {
        gb_add_finding(parse, GB_NOTE_FALSE_SUFFIX, GB_AT(.member = name, .target = record->entry.path),
                       "it is named as %s, and leads to a file that is read as %s", promised->name,
                       own->name);
        parse->session->incomplete = true;
    }
}

/* A file that is opened anyway keeps its name, since another could take a check away. */
static void add_hint(gb_parse *parse, gb_record *record, gb_bytes name, const gb_format *hinted)
{
    gb_bytes own_name = record->alias.size > 0 ? record->alias : record->name;
    if (gb_path_hint(own_name) == hinted || gb_path_hint(record->name) == hinted || record->entry.size == 0)
        return;
    if (!record->is_known) {
        record->alias = name;
        record->is_known = true;
        return;
    }
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.member = name, .target = record->entry.path),
                   "as %s, which was not checked", hinted->name);
    parse->session->incomplete = true;
}

/* Tags, markup, templates and JSON's keys each need one of these marks, and a pickle a control character. */
static bool is_only_a_path(gb_bytes target)
{
    for (size_t i = 0; i < target.size; i++) {
        if (target.data[i] < ' ' || strchr("!<{\"", target.data[i]))
            return false;
    }
    return gb_utf8_valid(target);
}

/* Python and streaming readers make no links from a zip. They write a file that holds the target. */
static void check_target_as_content(const gb_listing *listing, const gb_entry *entry)
{
    if (!listing->zip || entry->type != GB_ENTRY_SYMLINK || is_only_a_path(entry->target))
        return;
    gb_add_finding(listing->parse, GB_NOTE_SECOND_READING, GB_AT(.member = entry->path),
                   "some readers write its target as a file, which was not checked");
    listing->parse->session->incomplete = true;
}

static void check_cut_path(const gb_listing *listing, const gb_entry *entry)
{
    if (!listing->zip || !(gb_unzip_may_cut(entry->path) || gb_unzip_may_cut(entry->other_path)))
        return;
    gb_add_finding(listing->parse, GB_NOTE_SECOND_READING, GB_AT(.member = entry->path),
                   "UnZip may cut its path, to a name that was not checked");
    listing->parse->session->incomplete = true;
}

static void check_unlisted_files(const gb_listing *listing)
{
    GB_EACH_RECORD (record, listing) {
        check_target_as_content(listing, &record->entry);
        check_cut_path(listing, &record->entry);
    }
}

static bool is_wanted(const gb_record *record, const gb_record *only)
{
    return record && record->has_digest && (!only || record == only);
}

static void add_other_name(gb_parse *parse, gb_record *record, gb_bytes name, const gb_format *format)
{
    (void)format;
    if (!record->is_known || record->entry.size == 0 || gb_bytes_equal(name, record->alias))
        return;
    gb_other_name *other = gb_region_alloc(&parse->region, 1, sizeof *other);
    *other = (gb_other_name){name, record->other_names};
    record->other_names = other;
}

typedef struct {
    /* NULL to take every name. */
    const gb_format *(*format_of)(gb_bytes path);
    void (*add)(gb_parse *parse, gb_record *record, gb_bytes name, const gb_format *format);
} naming;

static bool is_link(const gb_entry *entry)
{
    return entry->type == GB_ENTRY_SYMLINK || entry->type == GB_ENTRY_HARDLINK;
}

static void take_name(gb_listing *listing, gb_member_tree *tree, const gb_record *only, naming by,
                      gb_record *record, gb_bytes name)
{
    const gb_entry *entry = &record->entry;
    const gb_format *format = name.size > 0 && by.format_of ? by.format_of(name) : NULL;
    if (by.format_of ? !format : name.size == 0)
        return;
    gb_record *target = is_link(entry) ? gb_member_tree_open(tree, entry->path) : record;
    gb_record *other = is_link(entry) ? gb_member_tree_open_by_origins(tree, entry->path) : record;
    if (!target)
        target = gb_member_tree_open_case_blind(tree, entry->path);
    if (is_wanted(target, only))
        by.add(listing->parse, target, name, format);
    if (other != target && is_wanted(other, only))
        by.add(listing->parse, other, name, format);
    if (tree->steps_left == 0)
        listing->parse->session->incomplete = true;
}

/* People write names that go on after a suffix, so what a cut leaves promises nothing but a document. The
 * member is still read under that name. */
static bool is_idle_promise(const gb_entry *entry, naming by, gb_bytes name)
{
    const gb_format *promised = by.format_of == gb_path_promise ? gb_path_promise(name) : NULL;
    return entry->may_be_cut && !entry->has_frail_name && promised && !(promised->gives & GB_GIVES_DOCUMENT);
}

static void take_names(gb_listing *listing, gb_member_tree *tree, const gb_record *only, naming by)
{
    GB_EACH_RECORD (record, listing) {
        const gb_entry *entry = &record->entry;
        gb_spellings spellings = gb_spellings_of(listing, entry);
        take_name(listing, tree, only, by, record, is_link(entry) ? record->name : entry->other_path);
        for (size_t i = 0; i < spellings.count; i++) {
            if (!is_idle_promise(entry, by, spellings.names[i]))
                take_name(listing, tree, only, by, record, spellings.names[i]);
        }
    }
}

static const gb_format *mere_hint(gb_bytes path)
{
    return gb_path_promise(path) ? NULL : gb_path_hint(path);
}

void gb_take_aliases(gb_listing *listing, gb_member_tree *tree, const gb_record *only)
{
    if (!only)
        check_unlisted_files(listing);
    take_names(listing, tree, only, (naming){gb_path_promise, add_alias});
    take_names(listing, tree, only, (naming){mere_hint, add_hint});
    take_names(listing, tree, only, (naming){NULL, add_other_name});
    GB_EACH_RECORD (record, listing) {
        if (record->alias.size > 0)
            add_other_name(listing->parse, record, record->name, NULL);
    }
}
