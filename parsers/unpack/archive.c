#include "parsers/unpack/archive.h"

#include "parsers/archive/cut_links.h"
#include "parsers/archive/text.h"
#include "parsers/archive/tree.h"
#include "parsers/archive/unsure_links.h"
#include "parsers/core/open.h"
#include "parsers/core/unread.h"
#include "parsers/unpack/alias.h"
#include "parsers/unpack/extract.h"
#include "parsers/unpack/nested.h"
#include "parsers/unpack/selection.h"

/* Up to this size, holding a member costs less than any second decoding of it. */
#define SMALL_MEMBER_BYTES GB_MIB

typedef struct {
    gb_listing *listing;
    gb_parse *parse;
    gb_package *package; /* NULL for a plain archive */
    const gb_layer *layer;
    gb_archive_rules rules;
    bool is_shallow;
    bool extracts;                 /* its own members */
    gb_record *selected;           /* the member that `read` gives */
    gb_task_action payload_action; /* what is asked of a package's payload */
    gb_nested_results nested;
    size_t next; /* in the second walk */
    size_t end;
} archive;

static gb_layer_kind layer_kind(const archive *job, const gb_record *record)
{
    return job->package && !job->layer && record->has_digest ? gb_package_layer(job->package, record)
                                                             : GB_LAYER_NONE;
}

static bool is_expected(const archive *job)
{
    return job->package && job->package->is_expected;
}

/* The caller asked for a listing, or for one member. */
static bool spares_others(const archive *job)
{
    return job->is_shallow || job->parse->action == GB_TASK_READ;
}

/* A package's identity is in its manifest layer, so even a shallow scan opens that. */
static bool is_opened(const archive *job, const gb_record *record)
{
    gb_layer_kind kind = layer_kind(job, record);
    if (kind == GB_LAYER_PAYLOAD)
        return !job->is_shallow || job->payload_action != GB_TASK_SCAN;
    if (kind == GB_LAYER_MANIFEST)
        return true;
    bool is_asked_for = record == job->selected ? !job->is_shallow : !spares_others(job);
    return record->has_digest && record->is_known && is_asked_for && !is_expected(job);
}

/* What is empty here may have content for another reader, and no bytes would leave it out of the count. */
static uint64_t unread_size(const gb_entry *entry)
{
    return entry->has_frail_content && entry->type == GB_ENTRY_FILE ? GB_MAX(entry->size, 1) : entry->size;
}

static void count_unread(const archive *job, const gb_record *record)
{
    gb_unread_reason reason = is_expected(job)     ? GB_UNREAD_PACKAGE
                              : spares_others(job) ? GB_UNREAD_UNASKED
                                                   : GB_UNREAD_UNKNOWN;
    bool is_examined = job->package && record->is_manifest && !record->entry.has_frail_content;
    if (record->entry.is_passed_over)
        gb_count_unread(job->parse, record->entry.path, record->entry.size, GB_UNREAD_UNASKED);
    else if (record->has_digest && !is_examined)
        gb_count_unread(job->parse, record->entry.path, unread_size(&record->entry), reason);
}

/* What the caller can do about a member of the artifact that rejects it. */
static const char *advice_for(const archive *job, const gb_member *member)
{
    if (job->parse->session->advice || member->essential || job->parse->parent || job->selected)
        return job->parse->session->advice;
    return GB_SHALLOW_ADVICE;
}

/* Parsers may rewind, which in a solid stream decodes all that came before. Holding the member in memory
 * whenever that is more than the member itself keeps the time linear. */
static bool prepare_for_rewinding(const archive *job, const gb_visit *member)
{
    gb_source *content = member->content;
    uint64_t size = member->entry.size;
    bool is_worth_holding = size <= SMALL_MEMBER_BYTES || member->rewind_cost > size;
    if (gb_source_is_view(content) || !is_worth_holding || size > job->parse->limits->max_memory_bytes / 4)
        return true;
    gb_bytes whole;
    if (size > SMALL_MEMBER_BYTES)
        gb_buffer_reserve(&content->buffer, size + SMALL_MEMBER_BYTES);
    return gb_source_view(content, &whole);
}

static bool keep_nested(archive *job, gb_record *record, const gb_tape *nested)
{
    return nested->buffer.size == 0 || job->is_shallow ||
           gb_nested_keep(&job->nested, record, gb_tape_root(nested));
}

static bool wants_raw_bytes(const gb_parse *parse)
{
    const char *form = gb_parse_option(parse, "to");
    return !gb_parse_option(parse, "object") && (!form || strcmp(form, "raw") == 0);
}

static bool open_member(archive *job, gb_record *record, gb_source *content, bool reads)
{
    gb_layer layer = {job->package, layer_kind(job, record)};
    gb_member member = {.path = record->entry.path,
                        .name = record->alias.size > 0 ? record->alias : record->name,
                        .other_names = record->other_names,
                        .is_unread = record->entry.has_frail_content};
    if (reads) {
        member.essential = true;
        member.action = GB_TASK_READ;
    } else if (layer.kind != GB_LAYER_NONE) {
        member.essential = true;
        member.action = layer.kind == GB_LAYER_PAYLOAD ? job->payload_action : GB_TASK_SCAN;
        member.format = &gb_layer_format;
        member.context.layer = &layer;
    }
    GB_AUTO(gb_tape) nested = {0};
    gb_session *session = job->parse->session;
    const char *outer_advice = session->advice;
    session->advice = advice_for(job, &member);
    bool opened = gb_source_rewind(content) && gb_open_member(job->parse, &member, content, &nested) &&
                  keep_nested(job, record, &nested);
    session->advice = outer_advice;
    return opened;
}

static bool revisit(gb_walk *walk, const gb_visit *member)
{
    archive *job = walk->context;
    gb_record *record = &job->listing->records[job->next++];
    gb_source *content = member->content;
    walk->stop = job->next == job->end;
    bool sends_bytes = record == job->selected && wants_raw_bytes(job->parse);
    bool reads = record == job->selected && !sends_bytes;
    bool opens = content && (reads || is_opened(job, record));
    if (opens && !prepare_for_rewinding(job, member))
        return false;
    if (job->extracts && !gb_extract_member(job->parse, &job->rules, record, content))
        return false;
    if (sends_bytes && !gb_send_content(job->parse, content))
        return false;
    return !opens || open_member(job, record, content, reads);
}

static bool walk_again(archive *job)
{
    gb_listing *listing = job->listing;
    GB_EACH_RECORD (record, listing) {
        bool opens = is_opened(job, record) || (record == job->selected && !wants_raw_bytes(job->parse));
        if (opens || job->extracts || record == job->selected)
            job->end = (size_t)(record - listing->records) + 1;
        if (!opens)
            count_unread(job, record);
        else if (record->entry.has_frail_content)
            gb_count_unread(job->parse, record->entry.path, unread_size(&record->entry),
                            GB_UNREAD_UNSUPPORTED);
        if (!opens && layer_kind(job, record) != GB_LAYER_NONE)
            job->parse->session->incomplete = true;
    }
    if (job->end > 0 && !listing->walk(&(gb_walk){job->parse, revisit, job, .is_repeat = true}, listing))
        return false;
    if (job->extracts)
        gb_extract_links(listing, &job->rules);
    return true;
}

static bool has_payload(const archive *job)
{
    GB_EACH_RECORD (record, job->listing) {
        if (layer_kind(job, record) == GB_LAYER_PAYLOAD)
            return true;
    }
    return false;
}

/* A member that a package itself lacks is looked for in its payload. */
static bool select_member(archive *job, gb_member_tree *tree)
{
    const char *path = gb_parse_option(job->parse, "member");
    if (!path || (job->parse->parent && !job->layer))
        return gb_fail(job->parse, GB_UNSUPPORTED_REQUEST, NULL,
                       "an archive is read one member at a time, with --member");
    gb_record *record = gb_find_selected(job->listing, tree, gb_bytes_of(path));
    if (record && record->has_digest && gb_rules_allow_output(&job->rules, record))
        job->selected = record;
    else if (!record && has_payload(job))
        job->payload_action = GB_TASK_READ;
    else
        return gb_fail(job->parse, GB_UNSUPPORTED_SELECTION, GB_AT(.member = gb_bytes_of(path)),
                       "no readable file has that path");
    return true;
}

static bool plan_output(archive *job, gb_member_tree *tree)
{
    if (job->parse->action == GB_TASK_READ)
        return select_member(job, tree);
    if (job->parse->action != GB_TASK_EXTRACT)
        return true;
    job->extracts = job->layer || !job->package || !job->package->ecosystem->extracts_payload;
    job->payload_action = job->extracts ? GB_TASK_SCAN : GB_TASK_EXTRACT;
    return true;
}

static bool read_package(gb_package *package, const gb_listing *part, const gb_layer *layer)
{
    if (layer && package->ecosystem->check_merged)
        gb_listing_append(&package->merged, part);
    return package->ecosystem->read(package, part, layer ? layer->kind : GB_LAYER_NONE);
}

/* Only the caller relaxes a check. */
static void choose_rules(archive *job)
{
    gb_package *package = job->package;
    if (!job->layer)
        package->is_expected = gb_package_expectation(package) == GB_EXPECTED;
    job->rules = package->is_expected ? package->ecosystem->rules
                                      : gb_rules_without_leniency(&package->ecosystem->rules);
    if (!package->is_expected && !package->is_asked && !job->parse->parent)
        job->parse->session->advice = "if you expect this package, say so with --ecosystem";
}

/* An unsafe path is reported before a damaged manifest, unless the manifest must say which rules apply. */
static bool judge_package(archive *job)
{
    bool needs_manifest = !job->layer && gb_package_expectation(job->package) == GB_EXPECTED_IF_NAMED_SO;
    if (needs_manifest && !read_package(job->package, job->listing, NULL))
        return false;
    choose_rules(job);
    gb_rules_apply(&job->rules, job->listing);
    return needs_manifest || read_package(job->package, job->listing, job->layer);
}

/* A static library keeps only the last part of each path, and a linker finds its members by their symbols. An
 * import library names them all after its DLL. */
static bool is_object_file(gb_bytes name)
{
    return gb_name_has_suffix(name, ".o .obj .lo .bc .dll");
}

static bool judge_and_deliver(archive *job)
{
    gb_listing *listing = job->listing;
    if (job->package)
        gb_package_mark(job->package, listing, job->layer != NULL);
    GB_AUTO(gb_member_tree) tree = {0};
    gb_member_tree_build(&tree, listing, NULL);
    gb_mark_unsure_links(listing, &tree);
    gb_mark_cut_links(listing, &tree);
    if (!job->package && listing->container == GB_IN_AR)
        job->rules.allows_duplicate = is_object_file;
    if (!job->package)
        gb_rules_apply(&job->rules, listing);
    if ((job->package && !judge_package(job)) || !plan_output(job, &tree))
        return false;
    if (!is_expected(job) && !job->is_shallow)
        gb_take_aliases(listing, &tree, job->selected);
    return walk_again(job);
}

static void judge_merged_layers(const archive *job, gb_listing *merged)
{
    if (merged->count == 0)
        return;
    GB_AUTO(gb_member_tree) tree = {0};
    gb_member_tree_build(&tree, merged, NULL);
    gb_mark_unsure_links(merged, &tree);
    gb_rules_apply(&job->rules, merged);
    job->package->ecosystem->check_merged(job->package, merged);
}

static bool write_result(archive *job, gb_package *package)
{
    gb_tape *out = &job->parse->result;
    bool is_package = job->package && !job->layer;
    gb_tape_map(out);
    gb_put_string(out, "kind", is_package ? "package" : "archive");
    if (package->ecosystem)
        gb_package_write(package, out);
    return gb_nested_finish(&job->nested);
}

/* Whoever asks for one member of a file that is a package only by its content does not depend on its
 * manifest. If that is faulty, the file is a plain archive to them. */
static bool is_taken_as_package(gb_package *package, const gb_listing *listing)
{
    if (!gb_package_detect(package, listing))
        return false;
    if (listing->parse->action != GB_TASK_READ || package->claimed || package->ecosystem->layer ||
        gb_package_is_sound(package, listing))
        return true;
    package->ecosystem = NULL;
    return false;
}

bool gb_archive_parse(gb_listing *listing, const gb_layer *layer)
{
    gb_parse *parse = listing->parse;
    archive job = {listing, parse, .layer = layer, .nested.listing = listing};
    job.is_shallow = gb_task_option(parse->session->task, "shallow") != NULL;
    GB_AUTO(gb_package) package = {0};
    if (!layer)
        gb_package_start(&package, listing);
    gb_listing_options options = {
        .detects = !job.is_shallow && !(layer ? layer->package->is_expected : package.is_asked),
        .keeps = gb_package_keeps,
        .context = layer ? layer->package : &package,
    };
    if (!gb_listing_fill(listing, &options))
        return false;
    /* Only these walks read their source to its end. Whatever a second one leaves has been checked. */
    parse->partial = listing->container & (GB_IN_TAR | GB_IN_AR);
    if (layer)
        job.package = layer->package;
    else if (is_taken_as_package(&package, listing))
        job.package = &package;
    parse->is_package = job.package != NULL;
    if (parse->is_package && parse->has_unchecked_rest)
        gb_add_finding(parse, GB_AMBIGUOUS_SECOND_ARCHIVE, NULL,
                       "an installer may read on after its compressed data");
    bool delivered = judge_and_deliver(&job);
    if (!parse->parent)
        parse->session->advice = NULL;
    /* The members of what was to be a package were not looked at. */
    parse->session->incomplete |= package.is_asked && !package.is_expected;
    if (!delivered)
        return false;
    judge_merged_layers(&job, &package.merged);
    gb_hash_passed_over(listing);
    return write_result(&job, &package);
}
