/* Alpine's packages of version 2: gzip members for the signature, the control files and the payload, which
 * together make one tar. */
#include <ctype.h>

#include "parsers/archive/tar_header.h"
#include "parsers/package/ecosystem.h"

static bool is_manifest(gb_bytes name)
{
    return gb_bytes_is(name, ".PKGINFO");
}

/* "a>=1 so:libc.so !b". The last is a conflict. */
static void add_dependencies(gb_package *package, gb_bytes text)
{
    while (text.size > 0) {
        gb_bytes word = gb_bytes_split(&text, ' ');
        size_t size = gb_bytes_span_not(word, "<>=~");
        if (!gb_bytes_starts(word, GB_LITERAL("!")))
            gb_package_add_dependency(package, gb_bytes_slice(word, 0, size), gb_bytes_from(word, size),
                                      "runtime");
    }
}

static void set_once(const gb_listing *part, gb_bytes *field, gb_bytes key, gb_bytes value)
{
    if (field->data && !gb_bytes_equal(*field, value))
        gb_add_finding(part->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = GB_LITERAL(".PKGINFO")),
                       "%.*s has two values", GB_SHOW(key));
    *field = value;
}

/* Each line is "key = value". */
static void read_manifest(gb_package *package, const gb_listing *part, gb_bytes text)
{
    gb_bytes name = GB_NO_TEXT;
    gb_bytes version = GB_NO_TEXT;
    while (text.size > 0) {
        gb_bytes line = gb_bytes_split(&text, '\n');
        gb_bytes key = gb_text_before(line, " = ");
        gb_bytes value = gb_text_after(line, " = ");
        if (gb_bytes_is(key, "pkgname"))
            set_once(part, &name, key, value);
        else if (gb_bytes_is(key, "pkgver"))
            set_once(part, &version, key, value);
        else if (gb_bytes_is(key, "license"))
            gb_package_add_license(package, value);
        else if (gb_bytes_is(key, "depend"))
            add_dependencies(package, value);
    }
    gb_package_identify(package, name, version);
    package->knows_dependencies = true;
}

/* apk keeps its settings, its records and every package's scripts in these, and writes a script there to run
 * it. What lies in "uvol" it hands to a program of that name. */
static bool is_installers_own(gb_bytes path)
{
    static const char *const folders[] = {"etc/apk/", "lib/apk/", "var/cache/apk/", "var/cache/misc/"};
    bool found = gb_bytes_starts(path, GB_LITERAL("uvol/"));
    for (size_t i = 0; i < GB_COUNT(folders); i++)
        found |= gb_text_has(path, folders[i]);
    return found;
}

/* Sound packages add to these two folders. */
static bool is_key_or_protected_path(gb_bytes path)
{
    gb_bytes folder = gb_bytes_slice(path, 0, path.size - gb_path_last_part(path).size);
    return gb_bytes_is(folder, "etc/apk/keys/") || gb_bytes_is(folder, "etc/apk/protected_paths.d/");
}

static bool steers_installer(const gb_record *record)
{
    GB_AUTO(gb_region) region = {0};
    const gb_bytes paths[] = {record->name, gb_path_clean(&region, record->entry.path, false)};
    bool found = gb_path_has_parent_part(record->entry.path);
    for (size_t i = 0; i < GB_COUNT(paths); i++)
        found |= is_installers_own(paths[i]) && !is_key_or_protected_path(paths[i]);
    return found;
}

static const char *hook_kind(const gb_record *record)
{
    static const char *const scripts[] = {"pre-install",   "post-install",   "pre-upgrade", "post-upgrade",
                                          "pre-deinstall", "post-deinstall", "trigger",     NULL};
    gb_bytes name = record->name;
    int script = gb_bytes_starts(name, GB_LITERAL(".")) ? gb_word_index(scripts, gb_bytes_from(name, 1)) : -1;
    if (script >= 0)
        return scripts[script];
    /* apk puts links in place last, so a member passes only through those that were there before. */
    bool is_hook = gb_text_has(name, "commit_hooks.d") || gb_text_has(record->entry.path, "commit_hooks.d");
    if (is_hook)
        return "commit-hook";
    return steers_installer(record) ? "unknown" : NULL;
}

static bool is_meant_for_apk(const gb_listing *listing)
{
    GB_EACH_RECORD (record, listing) {
        if (gb_bytes_starts(record->name, GB_LITERAL(".SIGN.")) ||
            (record->entry.type != GB_ENTRY_DIR && hook_kind(record)))
            return true;
    }
    return false;
}

static bool is_extension(uint8_t type)
{
    return type == 'x' || type == 'g' || type == 'L';
}

/* apk takes a header without a name for an end mark, skips one of a type that it does not know, and believes
 * any size. A prefix counts in any header and replaces a long name, and PAX records last for one header. */
static bool is_read_alike(const gb_tar_block *block, uint64_t size, uint8_t previous_type)
{
    bool is_member = block->type == '0' || (block->type >= '1' && block->type <= '6' && size == 0);
    if (block->name[0] == 0 || (size > 0 && !isdigit(block->size[0])))
        return false;
    if (block->prefix[0] != 0 && block->type != 'x' && (!is_member || previous_type == 'L'))
        return false;
    if (block->prefix[0] != 0 && is_member && !gb_tar_is_ustar(block))
        return false;
    return is_member || (is_extension(block->type) && previous_type != 'x' && previous_type != 'L');
}

/* apk reads on after one end block, and checks no header's sum. */
static bool goes_on_after_end(gb_bytes window)
{
    return window.size > GB_TAR_BLOCK_BYTES && window.data[GB_TAR_BLOCK_BYTES] != 0;
}

/* apk has a tar reader of its own, and the listing does not say how its headers were written. This leaves the
 * source at the header that it finds. */
static bool find_misread_header(gb_source *source, bool stops_at_member, bool *ret_is_found)
{
    gb_tar_block block = {0};
    if (!gb_source_rewind(source))
        return false;
    while (gb_source_fill(source, 2 * sizeof block)) {
        uint8_t previous_type = block.type;
        uint64_t size;
        if (!gb_tar_is_header(source->window)) {
            *ret_is_found = goes_on_after_end(source->window);
            return true;
        }
        memcpy(&block, source->window.data, sizeof block);
        *ret_is_found = !gb_tar_number(GB_TAR_FIELD(block.size), &size) || size > UINT32_MAX ||
                        !is_read_alike(&block, size, previous_type);
        if (*ret_is_found || (stops_at_member && !is_extension(block.type)))
            return true;
        if (!gb_source_seek(source, source->position + sizeof block + size + -size % sizeof block))
            return false;
    }
    return false;
}

/* A repository's index stands in for the manifest, if some control file comes first, in a gzip member that
 * is not the last. After a header that apk misreads, any may come first. */
static bool needs_no_manifest(const gb_parse *parse, const gb_listing *listing)
{
    gb_bytes first = listing->count > 0 ? listing->records[0].entry.path : GB_NO_TEXT;
    bool is_misread = false;
    if (!parse->has_second_frame)
        return false;
    return (gb_bytes_starts(first, GB_LITERAL(".")) && !gb_bytes_has(first, '/')) ||
           (find_misread_header(listing->source, true, &is_misread) && is_misread);
}

static bool is_in_gzip(const gb_parse *parse)
{
    return parse->compression_count == 1 && strcmp(parse->compression[0], "gzip") == 0;
}

/* Arch Linux has a .PKGINFO too, and other scripts. Its .MTREE marks it, but does not stop apk. */
static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    (void)ret_root;
    const gb_parse *parse = listing->parse;
    bool is_gzip = is_in_gzip(parse);
    if (!gb_find_member(listing, is_manifest))
        return is_gzip && needs_no_manifest(parse, listing) ? GB_FIT_INSTALLABLE : GB_FIT_NONE;
    bool is_for_arch = gb_listing_find(listing, GB_LITERAL(".MTREE")) && !is_meant_for_apk(listing);
    return is_gzip && !is_for_arch ? GB_FIT_SURE : GB_FIT_IF_CLAIMED;
}

static void refuse_header(const gb_listing *part, const gb_where *where)
{
    gb_add_finding(part->parse, GB_AMBIGUOUS_MEMBER_HEADER, where, "apk reads this header in its own way");
}

static bool check_headers(const gb_listing *part)
{
    bool is_misread = false;
    if (!find_misread_header(part->source, false, &is_misread))
        return false;
    if (is_misread)
        refuse_header(part, GB_AT_OFFSET(part->source->position));
    return true;
}

/* apk keeps 32 bits of a size, and knows neither a size nor sparse files in PAX records. */
static void check_sizes(const gb_listing *part)
{
    GB_EACH_RECORD (record, part) {
        if (record->entry.size > UINT32_MAX || record->entry.forms & GB_FORM_SPARSE)
            refuse_header(part, GB_AT(.member = record->entry.path));
    }
}

/* A file waits under a digest of its path and the package's name until all are unpacked. */
static bool is_working_name(gb_bytes part)
{
    return gb_bytes_starts(part, GB_LITERAL(".apk."));
}

/* Arch's own packages are never split into gzip members. */
static bool may_be_for_apk(const gb_parse *parse, const gb_listing *listing)
{
    bool has_mark = gb_listing_find(listing, GB_LITERAL(".MTREE")) != NULL;
    return is_in_gzip(parse) && (parse->has_second_frame || !has_mark || is_meant_for_apk(listing));
}

static bool read_apk(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    (void)kind;
    const gb_record *manifest = gb_find_member(part, is_manifest);
    if (package->is_rival && !may_be_for_apk(package->host, part))
        return true;
    if (!package->is_rival) {
        if (!gb_require_manifest(part, manifest, ".PKGINFO"))
            return false;
        read_manifest(package, part, manifest->kept);
    }
    gb_refuse_foreign_hard_links(part, "apk");
    gb_resolve_names(part);
    GB_EACH_RECORD (record, part) {
        if (hook_kind(record) && record->entry.type != GB_ENTRY_DIR)
            gb_package_add_hook(package, hook_kind(record), record, GB_NO_TEXT);
    }
    gb_refuse_working_names(part, "apk", is_working_name);
    check_sizes(part);
    return check_headers(part);
}

/* Android's packages have the same suffix. */
const gb_ecosystem gb_apk_ecosystem = {
    .name = "apk",
    .suffixes = "",
    .usual_suffixes = ".apk",
    .purl_type = "apk",
    .containers = GB_IN_TAR,
    .rules = {.is_package = true, .is_system = true, .forms = GB_FORMS_OF_PAX, .skips_folder_size = true},
    .takes_any_archive = true,
    .keeps = is_manifest,
    .detect = detect,
    .read = read_apk,
};
