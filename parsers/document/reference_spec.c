#include "parsers/document/reference_spec.h"

#include "parsers/template/embedded.h"
#include "parsers/text/text.h"
#include "worker/base/suffix.h"
#include "worker/wire/families/document.h"

static bool leaves_folder(gb_bytes path)
{
    return gb_bytes_starts(path, GB_LITERAL("/")) || gb_text_has(path, "../") ||
           (gb_bytes_starts(path, GB_LITERAL("~")) && gb_text_has(path, "/"));
}

static bool names_storage(gb_bytes url)
{
    static const char *const schemes[] = {
        "file",      "local",      "s3",     "s3a",        "gs",  "gcs",  "az",        "abfs",
        "abfss",     "adl",        "hdfs",   "webhdfs",    "hf",  "sftp", "ssh",       "smb",
        "dbfs",      "oss",        "oci",    "memory",     "zip", "tar",  "reference", "simplecache",
        "filecache", "blockcache", "cached", "asynclocal", NULL};
    gb_bytes after_scheme = gb_text_after(url, ":");
    /* A word and a colon alone may be a permission, as in file:read. */
    bool goes_on_as_path = leaves_folder(after_scheme) || gb_bytes_starts(after_scheme, GB_LITERAL(":"));
    return goes_on_as_path && gb_word_index(schemes, gb_text_before(url, ":")) >= 0;
}

bool gb_reference_spec_needs(gb_bytes key, gb_bytes rest)
{
    static const char *const keys[] = {"version", "refs", "templates", "gen", "record_size", NULL};
    gb_bytes first_item = gb_text_skip_space(gb_bytes_slice(rest, 1, SIZE_MAX));
    return gb_word_index(keys, key) >= 0 ||
           (gb_bytes_starts(rest, GB_LITERAL("[")) && gb_bytes_starts(first_item, GB_LITERAL("\"")));
}

bool gb_reference_spec_is_named(gb_bytes name)
{
    return gb_name_has_suffix(name, ".zmetadata");
}

bool gb_reference_spec_starts(gb_bytes start)
{
    if (!gb_bytes_starts(start, GB_LITERAL("{")) || gb_text_has(start, "\n{"))
        return false;
    bool has_parts = gb_text_has(start, "\"refs\"") || gb_text_has(start, "\"gen\"") ||
                     gb_text_has(start, "\"templates\"");
    gb_bytes first_url = gb_text_before(gb_text_after(gb_text_after(start, "["), "\""), "\"");
    return (has_parts && gb_text_has(start, "\"version\"")) || names_storage(first_url) ||
           gb_text_has(start, "\".zgroup\"");
}

static bool has_zarr_keys(gb_value map)
{
    GB_EACH_ENTRY (key, value, map) {
        gb_bytes name = gb_value_bytes(key);
        if (gb_bytes_ends(name, GB_LITERAL(".zarray")) || gb_bytes_ends(name, GB_LITERAL(".zgroup")) ||
            gb_bytes_ends(name, GB_LITERAL("zarr.json")) || gb_bytes_ends(name, GB_LITERAL(".zmetadata")))
            return true;
    }
    return false;
}

/* Python counts with True and False too, and fsspec only compares a number that no file could seek to. */
static bool is_count(gb_value value)
{
    gb_kind kind = gb_value_kind(value);
    return kind == GB_BOOL || kind == GB_INT || kind == GB_UINT || kind == GB_BIGINT || kind == GB_FLOAT;
}

/* [url, offset, length]: little else looks like it. A whole file is [url], which ordinary JSON has too, with
 * addresses of the web and with routes. So that counts for the schemes that only a file system has. */
static bool is_reference(gb_value value)
{
    gb_bytes url = gb_value_bytes(gb_value_item(value, 0));
    bool has_text_after = gb_value_kind(gb_value_item(value, 1)) == GB_TEXT;
    if (names_storage(url) && (gb_value_size(value) == 1 || (gb_value_size(value) == 3 && !has_text_after)))
        return true;
    return gb_value_size(value) == 3 && is_count(gb_value_item(value, 1)) &&
           is_count(gb_value_item(value, 2)) && (gb_text_has(url, "://") || leaves_folder(url));
}

static bool refers(gb_value value, bool is_surely_spec)
{
    return gb_value_kind(value) == GB_LIST && gb_value_kind(gb_value_item(value, 0)) == GB_TEXT &&
           (is_surely_spec || is_reference(value));
}

static bool has_references(gb_value refs)
{
    if (gb_value_kind(refs) != GB_MAP)
        return false;
    bool is_surely_spec = has_zarr_keys(refs);
    GB_EACH_ENTRY (key, value, refs) {
        if (refers(value, is_surely_spec))
            return true;
    }
    return false;
}

static void check_references(gb_parse *parse, gb_value refs, bool is_surely_spec)
{
    if (gb_value_kind(refs) != GB_MAP)
        return;
    is_surely_spec = is_surely_spec || has_zarr_keys(refs);
    GB_EACH_ENTRY (key, value, refs) {
        if (refers(value, is_surely_spec))
            gb_add_finding(
                parse, GB_EXTERNAL_REF_REFERENCE_SPEC,
                GB_AT(.object = gb_value_bytes(key), .target = gb_value_bytes(gb_value_item(value, 0))),
                NULL);
    }
}

static bool is_filled(gb_value value, gb_kind kind)
{
    return gb_value_kind(value) == kind && gb_value_size(value) > 0;
}

static bool has_generator(gb_value gen)
{
    GB_EACH_ITEM (item, gen) {
        if (gb_value_present(gb_value_get(item, "dimensions")))
            return true;
    }
    return false;
}

static bool report_templates(gb_parse *parse, gb_value templates, gb_bytes place)
{
    gb_add_finding(parse, GB_CODE_EXEC_REFERENCE_SPEC, GB_AT(.object = place), NULL);
    return gb_template_check_strings(parse, templates, place);
}

/* Python holds 1.0 and True equal to 1. */
static bool has_version_1(gb_value root)
{
    gb_value version = gb_value_get(root, "version");
    return gb_value_float(version) == 1 || gb_value_bool(version);
}

bool gb_reference_spec_may_be(gb_value root)
{
    bool has_parts = is_filled(gb_value_get(root, "refs"), GB_MAP) ||
                     is_filled(gb_value_get(root, "templates"), GB_MAP) ||
                     has_generator(gb_value_get(root, "gen"));
    return (has_version_1(root) && has_parts) || has_references(root);
}

bool gb_reference_spec_check(gb_parse *parse, gb_value root)
{
    gb_value refs = gb_value_get(root, "refs");
    gb_value templates = gb_value_get(root, "templates");
    gb_value gen = gb_value_get(root, "gen");
    bool is_version_1 = has_version_1(root);
    /* fsspec does without `refs`. */
    bool has_parts = gb_value_kind(refs) == GB_MAP || (is_version_1 && has_generator(gen));
    bool has_templates = has_parts && is_filled(templates, GB_MAP);
    bool has_gen = has_parts && is_filled(gen, GB_LIST);
    if (has_templates && !report_templates(parse, templates, GB_LITERAL("/templates")))
        return false;
    /* fsspec renders them even if nothing uses them. But ordinary settings have these two keys as well. */
    if (is_version_1 && !has_parts && is_filled(templates, GB_MAP) &&
        !gb_template_check_strings(parse, templates, GB_LITERAL("/templates")))
        return false;
    if (has_gen && !report_templates(parse, gen, GB_LITERAL("/gen")))
        return false;
    GB_EACH_ITEM (item, has_gen ? gen : (gb_value){0}) {
        gb_bytes url = gb_value_bytes(gb_value_get(item, "url"));
        gb_add_finding(parse, GB_EXTERNAL_REF_REFERENCE_SPEC,
                       GB_AT(.object = GB_LITERAL("/gen"), .target = url), NULL);
    }
    check_references(parse, refs, is_version_1 || has_templates || has_gen);
    check_references(parse, root, false);
    if (gb_reference_spec_is_named(parse->name) && gb_value_present(gb_value_get(root, "record_size")))
        gb_add_finding(parse, GB_EXTERNAL_REF_REFERENCE_SPEC, GB_AT(.object = GB_LITERAL("/record_size")),
                       "its references lie in the Parquet files beside it");
    return !has_templates || gb_template_check_strings(parse, refs, GB_LITERAL("/refs"));
}
