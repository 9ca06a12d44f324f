/* What the ecosystems share. */
#pragma once

#include "parsers/archive/path.h"
#include "parsers/archive/text.h"
#include "parsers/package/package.h"

extern const gb_ecosystem gb_conda_ecosystem;
extern const gb_ecosystem gb_crate_ecosystem;
extern const gb_ecosystem gb_deb_ecosystem;
extern const gb_ecosystem gb_gem_ecosystem;
extern const gb_ecosystem gb_go_ecosystem;
extern const gb_ecosystem gb_jar_ecosystem;
extern const gb_ecosystem gb_npm_ecosystem;
extern const gb_ecosystem gb_nupkg_ecosystem;
extern const gb_ecosystem gb_rpm_ecosystem;
extern const gb_ecosystem gb_sdist_ecosystem;
extern const gb_ecosystem gb_wheel_ecosystem;

#define GB_NO_TEXT ((gb_bytes){0})

/* These copy their texts, and write an empty one as null. */
void gb_package_identify(gb_package *package, gb_bytes name, gb_bytes version);
void gb_package_add_dependency(gb_package *package, gb_bytes name, gb_bytes requirement, const char *scope);
void gb_package_add_hook(gb_package *package, const char *kind, const gb_record *member, gb_bytes command);
void gb_package_note_url(const gb_listing *part, const gb_record *manifest, gb_bytes name, gb_bytes url);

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
bool gb_fail_manifest(const gb_listing *part, const gb_record *manifest, const char *reason);

/* The folder that all members but stray files lie in, with its slash. Empty if there is no such folder. */
gb_bytes gb_only_folder(const gb_listing *listing);
/* Whether `name` is `file`, directly inside some folder at the top. */
bool gb_is_in_top_folder(gb_bytes name, const char *file);
/* An installed_path that drops as many parts as the package's root has, after any leading "./". */
gb_bytes gb_path_beneath_root(const gb_package *package, gb_bytes path);

/* Takes the next line, which ends in CR, LF or both. */
gb_bytes gb_take_line(gb_bytes *rest);
/* Takes the next "Key: value" of an RFC 822 paragraph. The value runs on through indented lines. */
bool gb_fields_next(gb_bytes *rest, gb_bytes *ret_key, gb_bytes *ret_value);
/* The first value of a key in any case, or no text. A second value that differs is a finding. */
gb_bytes gb_fields_get(const gb_listing *part, const gb_record *manifest, const char *key);
/* Adds the Requires-Dist fields of Python's core metadata, or one such requirement. */
void gb_python_add_requirements(gb_package *package, const gb_listing *part, const gb_record *metadata);
void gb_python_add_requirement(gb_package *package, const gb_listing *part, const gb_record *manifest,
                               gb_bytes text, const char *scope);

static inline gb_bytes gb_text_of(gb_value map, const char *key)
{
    return gb_value_bytes(gb_value_get(map, key));
}
