/* What the ecosystems share. */
#pragma once

#include "parsers/archive/path.h"
#include "parsers/archive/text.h"
#include "parsers/core/quiet.h"
#include "parsers/package/package.h"

extern const gb_ecosystem gb_apk_ecosystem;
extern const gb_ecosystem gb_conda_ecosystem;
extern const gb_ecosystem gb_crate_ecosystem;
extern const gb_ecosystem gb_deb_ecosystem;
extern const gb_ecosystem gb_gem_ecosystem;
extern const gb_ecosystem gb_go_ecosystem;
extern const gb_ecosystem gb_helm_ecosystem;
extern const gb_ecosystem gb_jar_ecosystem;
extern const gb_ecosystem gb_npm_ecosystem;
extern const gb_ecosystem gb_nupkg_ecosystem;
extern const gb_ecosystem gb_oci_ecosystem;
extern const gb_ecosystem gb_rpm_ecosystem;
extern const gb_ecosystem gb_sdist_ecosystem;
extern const gb_ecosystem gb_vsix_ecosystem;
extern const gb_ecosystem gb_wheel_ecosystem;

#define GB_NO_TEXT ((gb_bytes){0})

/* Gives one of a package's lists, opened if this is its first item. */
gb_tape *gb_package_list(gb_tape *list);
gb_value gb_package_finish_list(gb_tape *list);
void gb_put_text_or_null(gb_tape *out, const char *key, gb_bytes text);

/* The parse that takes its notes on URLs, which a rival makes too. */
gb_parse *gb_package_host(const gb_package *package);

/* These copy their texts, and write an empty one as null. */
void gb_package_identify(gb_package *package, gb_bytes name, gb_bytes version);
void gb_package_add_license(gb_package *package, gb_bytes license);
void gb_package_add_dependency(gb_package *package, gb_bytes name, gb_bytes requirement, const char *scope);
void gb_package_add_hook(gb_package *package, const char *kind, const gb_record *member, gb_bytes command);
void gb_package_note_url(const gb_package *package, const gb_record *manifest, gb_bytes name, gb_bytes url);

/* A finding if a name, a version or the like would lead out of the folder that holds installed packages. */
void gb_package_check_folder_name(const gb_package *package, gb_bytes text);
/* The finding for an entry point whose name leads out of the folder of commands. */
void gb_package_refuse_command(const gb_listing *part, const gb_record *manifest, gb_bytes name);

/* A finding for each member with a part of its path, or of a hard link's target, that passes the test. */
void gb_refuse_working_names(const gb_listing *payload, const char *installer, bool (*test)(gb_bytes part));
/* A finding for each hard link to anything but the package's own file. The installer gives the link's owner
 * and mode to whatever the target leads to. */
void gb_refuse_foreign_hard_links(const gb_listing *payload, const char *installer);

/* A finding for each hard link whose target is not, byte for byte, the path of an earlier plain file. */
void gb_refuse_odd_hard_links(const gb_listing *part);
/* A finding for each member whose name, as any system compares names, is that of a link or lies behind one.
 * A link to an ordinary file does not count. */
void gb_refuse_writes_through_links(const gb_listing *part);

/* Settles the ecosystem, after which the package can be added to. */
void gb_package_choose(gb_package *package, const gb_ecosystem *ecosystem, gb_bytes root);
/* Adds the hooks that another ecosystem finds in the listing, which has not been marked yet. If the package
 * has no ecosystem, the first with a hook becomes its own. */
void gb_package_add_rival(gb_package *package, const gb_listing *listing, const gb_ecosystem *ecosystem,
                          gb_bytes root);
/* Whether the archive has symlinks and, once unpacked, that file in that folder. The listing has not been
 * marked yet. */
bool gb_links_lead_to(const gb_listing *listing, gb_bytes folder, const char *file);
bool gb_ecosystem_opens_layers(const gb_ecosystem *ecosystem, const gb_listing *listing);
/* Gives each member that lies behind a link the name of its place in the tree that was built last. */
void gb_resolve_names(const gb_listing *part);

/* Findings for a tar that an installer would seek in other bytes than we did: that of the claimed ecosystem,
 * or npm, which takes a file of any name. */
void gb_check_claimed_compression(gb_parse *parse, const gb_ecosystem *ecosystem);
void gb_check_compression_for_npm(gb_parse *parse);

/* Appends nothing if there is no name. */
void gb_purl_write(gb_buffer *out, const gb_ecosystem *ecosystem, gb_bytes name, gb_bytes version);
/* Whether the caller gave --expect, and this name and version would meet it. */
bool gb_package_is_expected_as(const gb_package *package, gb_bytes name, gb_bytes version);
void gb_package_check_identity(const gb_package *package);

/* The last member that is not a folder and whose name passes the test, or NULL. */
const gb_record *gb_find_member(const gb_listing *part, bool (*test)(gb_bytes name));
/* The same, with a finding if two different names pass. */
const gb_record *gb_find_only_member(const gb_listing *part, bool (*test)(gb_bytes name));
/* Fails the parse if `manifest` is NULL, is not a file, or was too large to keep. */
GB_MUST_USE bool gb_require_manifest(const gb_listing *part, const gb_record *manifest, const char *what);
/* Fails the parse unless a file passes the test. A second one, even of the same name, is a finding. */
GB_MUST_USE bool gb_require_layer(const gb_listing *part, bool (*test)(gb_bytes name), const char *what);
/* Reads a manifest that must be a JSON object. */
GB_MUST_USE bool gb_read_json_manifest(const gb_listing *part, const gb_record *manifest, gb_tape *out);
/* Adds the licences of a package.json. */
void gb_node_add_licenses(gb_package *package, gb_value manifest);
bool gb_fail_manifest(const gb_listing *part, const gb_record *manifest, const char *reason);
/* Goes through the files again, for content that was not kept. */
typedef bool gb_file_reader(void *context, const gb_record *file, gb_source *content);
GB_MUST_USE bool gb_read_files_again(const gb_listing *part, gb_file_reader *read, void *context);

/* The folder that all members but stray files lie in, with its slash. Empty if there is no such folder. */
gb_bytes gb_only_folder(const gb_listing *listing);
/* Whether `name` is `file`, directly inside some folder at the top. */
bool gb_is_in_top_folder(gb_bytes name, const char *file);
/* An installed_path that drops as many parts as the package's root has, after any leading "./". */
gb_bytes gb_path_beneath_root(const gb_package *package, gb_bytes path);

/* The same, but "." counts as a part. */
gb_bytes gb_path_without_top(const gb_package *package, gb_bytes path);
/* An installed_path for the Open Packaging Conventions: "%2E" and the like are decoded, and a backslash is a
 * slash. */
gb_bytes gb_path_decoded(const gb_package *package, gb_bytes path);

/* The value of a key in a manifest that Go reads. Go also takes the key in another case, which is a finding.
 */
gb_value gb_go_field(const gb_listing *part, const gb_record *manifest, gb_value map, const char *key);

/* The name that a hook could have on Windows or macOS: there a backslash parts folders, the end of each part
 * may be dropped, and some letters outside ASCII are the same as letters in it. */
gb_bytes gb_name_on_any_system(gb_region *region, gb_bytes path);
gb_bytes gb_name_in_lower_case(gb_region *region, gb_bytes name);

/* Takes the next line, which ends in CR, LF or both. */
gb_bytes gb_take_line(gb_bytes *rest);
/* Takes the next "Key: value" of an RFC 822 paragraph. The value runs on through indented lines. */
bool gb_fields_next(gb_bytes *rest, gb_bytes *ret_key, gb_bytes *ret_value);
/* The first value of a key in any case, or no text. A second value that differs is a finding. */
gb_bytes gb_fields_get(const gb_listing *part, const gb_record *manifest, const char *key);

static inline gb_bytes gb_text_of(gb_value map, const char *key)
{
    return gb_value_bytes(gb_value_get(map, key));
}
