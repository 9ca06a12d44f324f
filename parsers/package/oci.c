/* Container images, and their layers. A layer is any tar, so one is read as such only on the caller's word.
 */
#include "parsers/archive/node.h"
#include "parsers/archive/tree.h"
#include "parsers/package/oci_hidden.h"
#include "parsers/package/oci_image.h"
#include "parsers/package/oci_lazy.h"
#include "worker/wire/purl.h"

#define WHITEOUT GB_LITERAL(".wh.")
#define OPAQUE_WHITEOUT ".wh..wh..opq"
/* What else starts so is the bookkeeping of aufs, in old layers. */
#define RESERVED GB_LITERAL(".wh..wh.")

static bool keeps(gb_bytes name)
{
    return gb_bytes_is(name, GB_DOCKER_MANIFEST);
}

static bool is_blob(gb_bytes name)
{
    return gb_bytes_starts(name, GB_LITERAL("blobs/sha"));
}

static bool has_caseless(gb_bytes text, const char *word)
{
    while (text.size > 0 && !gb_bytes_starts_caseless(text, word))
        text = gb_bytes_from(text, 1);
    return text.size > 0;
}

/* Many programs have a file of this name. Docker's is a list of records, with keys in any case. */
static bool may_be_saved_list(gb_bytes text)
{
    gb_bytes start = gb_text_skip_space(text);
    return gb_bytes_starts(start, GB_LITERAL("[")) && has_caseless(text, "\"config\"") &&
           has_caseless(text, "\"layer");
}

static bool is_image(const gb_listing *listing)
{
    const gb_record *saved = gb_listing_find(listing, GB_LITERAL(GB_DOCKER_MANIFEST));
    return (saved && may_be_saved_list(saved->kept)) ||
           (gb_listing_find(listing, GB_LITERAL(GB_OCI_INDEX)) &&
            (gb_listing_find(listing, GB_LITERAL("oci-layout")) || gb_find_member(listing, is_blob)));
}

/* An escape or a great size could hide the keys, and an image needs no layers. */
static bool may_hide_saved_list(const gb_listing *listing)
{
    const gb_record *saved = gb_listing_find(listing, GB_LITERAL(GB_DOCKER_MANIFEST));
    if (!saved)
        return gb_listing_open(listing, GB_LITERAL(GB_DOCKER_MANIFEST)) != NULL;
    return !saved->kept.data ||
           (gb_bytes_starts(gb_text_skip_space(saved->kept), GB_LITERAL("[")) &&
            (gb_text_has(saved->kept, "\\u") || has_caseless(saved->kept, "\"config\"")));
}

/* Some tools unpack an image before they read it, so links could make it pass for a layer. */
static bool may_hide_an_image(const gb_listing *listing)
{
    return may_hide_saved_list(listing) || (gb_listing_open(listing, GB_LITERAL(GB_OCI_INDEX)) &&
                                            gb_node_find(listing->root, GB_LITERAL("blobs"), false));
}

static bool is_old_config(gb_bytes name)
{
    return gb_bytes_is(gb_path_last_part(name), "json");
}

static bool is_old_layer(gb_bytes name)
{
    return gb_bytes_is(gb_path_last_part(name), "layer.tar");
}

/* Without a manifest, Docker loads each folder as an image of its first format, which we do not read. */
static void add_old_image(gb_package *package, const gb_listing *listing)
{
    const gb_record *config = gb_find_member(listing, is_old_config);
    if (config && gb_find_member(listing, is_old_layer) &&
        !gb_listing_open(listing, GB_LITERAL(GB_DOCKER_MANIFEST)))
        gb_package_add_hook(package, "unknown", config, GB_NO_TEXT);
}

static bool may_list_images(gb_bytes name)
{
    gb_bytes file = gb_path_last_part(name);
    return gb_bytes_is(file, GB_DOCKER_MANIFEST) || gb_bytes_is(file, GB_OCI_INDEX) || is_old_layer(name);
}

static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    (void)ret_root;
    if (is_image(listing))
        return GB_FIT_SURE;
    return gb_find_member(listing, may_list_images) ? GB_FIT_INSTALLABLE_OR_ASKED : GB_FIT_IF_ASKED;
}

static gb_layer_kind layer(const gb_package *package, gb_bytes name)
{
    return gb_name_index_find(&package->layers, name) != GB_NO_POSITION ? GB_LAYER_PAYLOAD : GB_LAYER_NONE;
}

static void add_whiteout(gb_package *package, const gb_listing *part, gb_bytes folder, gb_bytes name)
{
    GB_AUTO(gb_buffer) path = {0};
    gb_tape *out = gb_package_list(&package->whiteouts);
    gb_buffer_add_bytes(&path, folder);
    gb_buffer_add_bytes(&path, name);
    gb_tape_map(out);
    gb_put_text_or_null(out, "layer", part->parse == package->parse ? GB_NO_TEXT : part->parse->member);
    gb_put_text(out, "path", gb_path_clean(&part->parse->region, gb_buffer_bytes(&path), false));
    gb_put_bool(out, "opaque", name.size == 0);
    gb_tape_end(out);
}

/* The specification lets a whiteout remove only from lower layers, but some runtimes remove what is there. */
static bool removes_own_member(const gb_record *whiteout, gb_bytes removed)
{
    const gb_node *node = whiteout->node ? gb_node_find(whiteout->node->parent, removed, false) : NULL;
    return node && node->creator < whiteout;
}

static void read_whiteout(gb_package *package, const gb_listing *part, const gb_record *record, gb_bytes last)
{
    const gb_where *where = GB_AT(.member = record->entry.path);
    gb_bytes folder = gb_bytes_slice(record->name, 0, record->name.size - last.size);
    gb_bytes removed = gb_bytes_from(last, WHITEOUT.size);
    if (gb_bytes_is(last, OPAQUE_WHITEOUT))
        add_whiteout(package, part, folder, GB_NO_TEXT);
    else if (gb_bytes_starts(last, RESERVED))
        return;
    else if (removed.size == 0 || gb_bytes_is(removed, ".") || gb_bytes_is(removed, ".."))
        gb_add_finding(part->parse, GB_UNSAFE_PATH_ESCAPE, where,
                       "a whiteout would remove its own folder, or the one above");
    else if (record->entry.size > 0 || record->entry.type == GB_ENTRY_SYMLINK)
        gb_add_finding(part->parse, GB_AMBIGUOUS_MEMBER_NAME, where,
                       "it is a whiteout to a runtime, and has content for other readers");
    else if (removes_own_member(record, removed))
        gb_add_finding(part->parse, GB_AMBIGUOUS_DUPLICATE_MEMBER, where,
                       "a whiteout follows the member that it names");
    else
        add_whiteout(package, part, folder, removed);
}

static bool is_beneath_a_whiteout(gb_bytes name)
{
    for (gb_bytes part = gb_path_next(&name, false); name.size > 0; part = gb_path_next(&name, false)) {
        if (gb_bytes_starts(part, WHITEOUT) && !gb_bytes_starts(part, RESERVED))
            return true;
    }
    return false;
}

static bool read_whiteouts(gb_package *package, const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        gb_bytes last = gb_path_last_part(record->name);
        if (is_beneath_a_whiteout(record->name))
            gb_add_finding(part->parse, GB_AMBIGUOUS_MEMBER_NAME, GB_AT(.member = record->entry.path),
                           "it lies beneath a whiteout");
        else if (gb_bytes_starts(last, WHITEOUT))
            read_whiteout(package, part, record, last);
        if (!gb_check_report_size(part->parse, &package->whiteouts))
            return false;
    }
    return true;
}

/* A registry serves a blob under its digest, so with no name to compare that is what the caller expects. */
static void check_expected_digest(gb_package *package)
{
    gb_purl expected;
    if (!package->expected || !gb_purl_split(gb_bytes_of(package->expected), &expected) ||
        expected.version.size == 0)
        return;
    GB_AUTO(gb_buffer) wanted = {0};
    gb_percent_decode(&wanted, expected.version);
    if (gb_bytes_equal(gb_buffer_bytes(&wanted), package->version))
        return;
    gb_sha256 digest = gb_sha256_of(package->parse->session->artifact);
    char found[sizeof "sha256:" + 2 * sizeof digest.bytes] = "sha256:";
    gb_digits_hex(found + strlen(found), gb_bytes_at(digest.bytes, sizeof digest.bytes));
    if (!gb_bytes_is(gb_buffer_bytes(&wanted), found))
        gb_add_finding(package->parse, GB_AMBIGUOUS_IDENTITY, NULL, "expected %s, found %.*s",
                       package->expected,
                       GB_SHOW(package->version.size > 0 ? package->version : gb_bytes_of(found)));
}

/* Whatever looks like an image can be served as a layer as well, so it is judged as both. Unlike dpkg, a
 * runtime seeks a hard link's target within the image and follows no symlink there, so a layer may link to a
 * symlink or to a file of a lower layer. */
static bool read_oci(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    if (package->is_rival) {
        bool may_load = may_hide_an_image(part) || gb_find_member(part, is_old_layer);
        return !may_load || gb_oci_add_hidden_triggers(package, part);
    }
    if (!read_whiteouts(package, part))
        return false;
    if (kind != GB_LAYER_NONE)
        return true;
    if ((is_image(part) || may_hide_an_image(part)) && !gb_oci_read_image(package, part))
        return false;
    gb_oci_note_lazy_artifact(part->parse);
    add_old_image(package, part);
    if (package->name.size == 0)
        check_expected_digest(package);
    return true;
}

const gb_ecosystem gb_oci_ecosystem = {
    .name = "oci",
    .suffixes = "",
    .purl_type = "oci",
    .may_be_nameless = true,
    .containers = GB_IN_TAR,
    .rules = {.is_package = true,
              .is_system = true,
              .forms = GB_FORMS_OF_PAX | GB_FORM_MISSED_EXTENSION | GB_FORM_SPARSE | GB_FORM_BINARY_PAX_PATH |
                       GB_FORM_TIMES_IN_PREFIX | GB_FORM_REPEATED_TARGET},
    .takes_any_archive = true,
    .keeps = keeps,
    .detect = detect,
    .layer = layer,
    .read = read_oci,
};
