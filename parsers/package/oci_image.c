#include "parsers/package/oci_image.h"

#include <inttypes.h>

#include "parsers/archive/anomaly.h"
#include "parsers/archive/tree.h"
#include "parsers/package/oci_blobs.h"
#include "parsers/package/oci_lazy.h"
#include "parsers/text/json.h"

#define MAX_INDEX_DEPTH 8
#define SHA256_HEX_BYTES (2 * SHA256_DIGEST_SIZE)

typedef struct {
    gb_package *package;
    const gb_listing *listing;
    gb_blob *blobs;
    gb_name_index digests; /* to positions in the listing */
    size_t manifests;      /* of images, so far */
} image;

static void image_clear(image *whole)
{
    gb_name_index_clear(&whole->digests);
}

/* A member that has been read as JSON. */
typedef struct {
    const gb_record *record;
    gb_tape tape;
} document;

static void document_clear(document *file)
{
    gb_tape_clear(&file->tape);
}

static gb_blob *blob_of(const image *whole, const gb_record *record)
{
    return &whole->blobs[record - whole->listing->records];
}

static gb_value field(const image *whole, const document *file, gb_value map, const char *key)
{
    return gb_go_field(whole->listing, file->record, map, key);
}

static gb_value root_field(const image *whole, const document *file, const char *key)
{
    return field(whole, file, gb_tape_root(&file->tape), key);
}

static bool fail_digest(const image *whole, const gb_record *record, gb_bytes expected, const char *found)
{
    return gb_fail(whole->listing->parse, GB_MALFORMED_CHECKSUM, GB_AT(.member = record->entry.path),
                   "expected %.*s, found %s", GB_SHOW(expected), found);
}

/* Many manifests may name one large config, so each reading is charged. */
static bool open_document(const image *whole, const gb_record *record, document *ret_file)
{
    gb_parse *parse = whole->listing->parse;
    gb_bytes json = blob_of(whole, record)->json;
    ret_file->record = record;
    if (json.size == 0)
        return gb_fail_manifest(whole->listing, record, "it is not JSON, or is too large");
    gb_json_options options = {record->entry.path, .duplicate_code = GB_AMBIGUOUS_MANIFEST};
    return gb_charge_expanded(parse, json.size) && gb_json_read(parse, json, &options, &ret_file->tape);
}

/* The digest that a member's path promises: blobs/ALGORITHM/HEX, or Docker's HEX.json. Else nothing. */
static void spell_promise(gb_buffer *out, gb_bytes name)
{
    gb_bytes hex = gb_bytes_before(name, '.');
    if (gb_bytes_starts(name, GB_LITERAL("blobs/")) && gb_path_depth(name) == 2)
        gb_buffer_printf(out, "%.*s:%.*s", GB_SHOW(gb_bytes_before(gb_text_after(name, "/"), '/')),
                         GB_SHOW(gb_path_last_part(name)));
    else if (gb_bytes_span(name, "0123456789abcdef") == SHA256_HEX_BYTES &&
             gb_bytes_is(gb_bytes_from(name, SHA256_HEX_BYTES), ".json"))
        gb_buffer_printf(out, "sha256:%.*s", GB_SHOW(hex));
    else if (gb_bytes_starts(name, GB_LITERAL("sha256:")))
        gb_buffer_add_bytes(out, name);
}

static bool check_names(const image *whole)
{
    GB_EACH_RECORD (record, whole->listing) {
        GB_AUTO(gb_buffer) promise = {0};
        spell_promise(&promise, record->name);
        const gb_record *file = promise.size > 0 ? gb_listing_open(whole->listing, record->name) : NULL;
        if (file && !gb_bytes_is(gb_buffer_bytes(&promise), blob_of(whole, file)->digest))
            return fail_digest(whole, record, gb_buffer_bytes(&promise), blob_of(whole, file)->digest);
    }
    return true;
}

/* Docker links a repeated layer as "../ID/layer.tar". A later ".." may follow a link. */
static bool climbs_midway(gb_bytes path)
{
    while (gb_bytes_starts(path, GB_LITERAL("../")))
        path = gb_bytes_from(path, strlen("../"));
    return gb_path_has_parent_part(path);
}

/* The tools for images shorten a path as text, where the system would follow its links. */
static void refuse_path(const image *whole, const gb_record *record, gb_bytes path)
{
    gb_add_finding(whole->listing->parse, GB_AMBIGUOUS_MEMBER_NAME,
                   GB_AT(.member = record->entry.path, .target = path),
                   "readers of images may find different files by this path");
}

static void check_paths(const image *whole)
{
    GB_EACH_RECORD (record, whole->listing) {
        if (record->anomalies & GB_ANOMALY_BEHIND_LINK || gb_path_has_parent_part(record->entry.path))
            refuse_path(whole, record, record->entry.path);
        else if (climbs_midway(record->entry.target))
            refuse_path(whole, record, record->entry.target);
    }
}

static const gb_record *find_listed(const image *whole, const document *list, gb_bytes path)
{
    if (gb_path_has_parent_part(path))
        refuse_path(whole, list->record, path);
    return gb_listing_open(whole->listing, path);
}

static void index_digests(image *whole)
{
    for (size_t i = 0; i < whole->listing->count; i++)
        gb_name_index_add(&whole->digests, gb_bytes_of(whole->blobs[i].digest), i);
}

/* containerd files every member under its digest, whatever its path. */
static const gb_record *find_by_content(const image *whole, gb_bytes digest)
{
    size_t position = gb_name_index_find(&whole->digests, digest);
    return position == GB_NO_POSITION ? NULL : &whole->listing->records[position];
}

/* A runtime tries each of these, even for a blob that the image holds. */
static void note_urls(const image *whole, const document *file, gb_value descriptor)
{
    GB_EACH_ITEM (url, field(whole, file, descriptor, "urls"))
        gb_package_note_url(whole->package, file->record, gb_text_of(descriptor, "digest"),
                            gb_value_bytes(url));
}

/* Gives NULL for a blob that the image leaves out. */
static bool find_blob(const image *whole, const document *file, gb_value descriptor,
                      const gb_record **ret_record)
{
    gb_bytes digest = gb_value_bytes(field(whole, file, descriptor, "digest"));
    gb_value size = field(whole, file, descriptor, "size");
    gb_bytes hex = gb_text_after(digest, ":");
    *ret_record = NULL;
    if (hex.size == 0 || gb_bytes_span_not(digest, "/\\") < digest.size)
        return gb_fail_manifest(whole->listing, file->record, "a descriptor has no valid digest");
    note_urls(whole, file, descriptor);
    GB_AUTO(gb_buffer) path = {0};
    gb_buffer_printf(&path, "blobs/%.*s/%.*s", GB_SHOW(gb_bytes_before(digest, ':')), GB_SHOW(hex));
    const gb_record *record = gb_listing_open(whole->listing, gb_buffer_bytes(&path));
    if (!record)
        record = find_by_content(whole, digest);
    *ret_record = record;
    if (record && !gb_bytes_is(digest, blob_of(whole, record)->digest))
        return fail_digest(whole, record, digest, blob_of(whole, record)->digest);
    return !record || gb_value_uint(size) == record->entry.size ||
           gb_fail(whole->listing->parse, GB_MALFORMED_PACKAGE, GB_AT(.member = record->entry.path),
                   "its descriptor gives the size %" PRIu64, gb_value_uint(size));
}

static bool fail_missing(const image *whole, const document *file, gb_bytes name)
{
    return gb_fail(whole->listing->parse, GB_MALFORMED_PACKAGE,
                   GB_AT(.member = file->record->entry.path, .target = name),
                   "it names a file that the image lacks");
}

/* A signature or an attestation is filed as a layer too, and is no tar. */
static bool add_layer(const image *whole, const gb_record *record, gb_value diff_id, bool is_called_a_tar)
{
    const gb_blob *blob = blob_of(whole, record);
    if (gb_value_present(diff_id) && blob->plain_digest[0] != 0 && !gb_value_is(diff_id, blob->plain_digest))
        return fail_digest(whole, record, gb_value_bytes(diff_id), blob->plain_digest);
    if (is_called_a_tar || blob->is_tar)
        gb_name_index_add(&whole->package->layers, record->name, 0);
    return true;
}

/* A build that starts from the image runs these first. Without settings of the image's own, Buildah takes
 * those of the container that it was made from. */
static void add_build_triggers(const image *whole, const document *config)
{
    gb_value settings = root_field(whole, config, "config");
    if (gb_value_kind(settings) != GB_MAP)
        settings = root_field(whole, config, "container_config");
    GB_EACH_ITEM (step, field(whole, config, settings, "OnBuild"))
        gb_package_add_hook(whole->package, "onbuild", config->record, gb_value_bytes(step));
}

/* A config lists the digests of the layers without their compression. That of an artifact need not. */
static bool read_config(image *whole, const document *config, gb_value layers, gb_iter *ret_diff_ids)
{
    gb_value diff_ids = field(whole, config, root_field(whole, config, "rootfs"), "diff_ids");
    gb_value labels = gb_value_get(gb_value_get(gb_tape_root(&config->tape), "config"), "Labels");
    if (whole->manifests++ == 0)
        gb_package_add_license(whole->package, gb_text_of(labels, "org.opencontainers.image.licenses"));
    add_build_triggers(whole, config);
    *ret_diff_ids = gb_value_iter(diff_ids);
    return !gb_value_present(diff_ids) || gb_value_size(diff_ids) == gb_value_size(layers) ||
           gb_fail_manifest(whole->listing, config->record,
                            "it lists another number of layers than the manifest");
}

static bool read_layer_descriptor(const image *whole, const document *manifest, gb_value descriptor,
                                  gb_value diff_id)
{
    const gb_record *record;
    gb_value url = gb_value_item(field(whole, manifest, descriptor, "urls"), 0);
    gb_bytes type = gb_value_bytes(field(whole, manifest, descriptor, "mediaType"));
    if (!find_blob(whole, manifest, descriptor, &record))
        return false;
    gb_oci_note_lazy_descriptor(whole->listing->parse, manifest->record,
                                field(whole, manifest, descriptor, "annotations"));
    if (record)
        return add_layer(whole, record, diff_id, gb_text_has(type, ".tar"));
    whole->listing->parse->session->incomplete = true;
    return gb_value_present(url) || fail_missing(whole, manifest, gb_text_of(descriptor, "digest"));
}

static bool read_manifest(image *whole, const document *manifest)
{
    gb_value descriptor = root_field(whole, manifest, "config");
    gb_value layers = root_field(whole, manifest, "layers");
    const gb_record *record;
    GB_AUTO(document) config = {0};
    gb_iter diff_ids;
    if (!find_blob(whole, manifest, descriptor, &record))
        return false;
    if (!record)
        return fail_missing(whole, manifest, gb_text_of(descriptor, "digest"));
    config.record = record;
    bool is_json =
        blob_of(whole, record)->json.size > 0 || gb_text_has(gb_text_of(descriptor, "mediaType"), "image");
    if (!is_json && blob_of(whole, record)->may_be_json)
        gb_package_add_hook(whole->package, "unknown", record, GB_NO_TEXT);
    if ((is_json && !open_document(whole, record, &config)) ||
        !read_config(whole, &config, layers, &diff_ids))
        return false;
    GB_EACH_ITEM (layer, layers) {
        if (!read_layer_descriptor(whole, manifest, layer, gb_iter_next(&diff_ids)))
            return false;
    }
    return true;
}

/* An index of several platforms is often saved with the manifests of only one. But a descriptor can also hold
 * its manifest, or say where to fetch it, and a runtime would then go on where we do not. */
static void note_missing_manifest(const image *whole, const document *index, gb_value descriptor)
{
    gb_parse *parse = whole->listing->parse;
    gb_add_finding(parse, GB_NOTE_MISSING_MANIFEST,
                   GB_AT(.member = index->record->entry.path, .target = gb_text_of(descriptor, "digest")),
                   NULL);
    parse->session->incomplete |= gb_value_present(field(whole, index, descriptor, "data")) ||
                                  gb_value_present(field(whole, index, descriptor, "urls"));
}

static bool read_index(image *whole, const document *index, unsigned depth)
{
    if (depth > MAX_INDEX_DEPTH)
        return gb_fail_manifest(whole->listing, index->record, "its indexes are nested too deeply");
    GB_EACH_ITEM (descriptor, root_field(whole, index, "manifests")) {
        const gb_record *record;
        GB_AUTO(document) child = {0};
        if (!find_blob(whole, index, descriptor, &record))
            return false;
        if (!record)
            note_missing_manifest(whole, index, descriptor);
        if (!record || blob_of(whole, record)->is_visited)
            continue;
        blob_of(whole, record)->is_visited = true;
        if (!open_document(whole, record, &child))
            return false;
        bool is_index = gb_value_present(root_field(whole, &child, "manifests"));
        if (is_index && (gb_value_present(root_field(whole, &child, "layers")) ||
                         gb_value_present(root_field(whole, &child, "config"))))
            gb_add_finding(whole->listing->parse, GB_AMBIGUOUS_MANIFEST, GB_AT(.member = record->entry.path),
                           "it is both an index and a manifest");
        if (!(is_index ? read_index(whole, &child, depth + 1) : read_manifest(whole, &child)))
            return false;
    }
    return true;
}

/* "host/folder/name:tag" gives the name, as a purl has it. */
static gb_bytes name_in(gb_bytes reference)
{
    gb_bytes last = gb_path_last_part(reference);
    return gb_bytes_slice(last, 0, gb_bytes_span_not(last, ":@"));
}

static bool read_layout(image *whole, const gb_record *record)
{
    GB_AUTO(document) index = {0};
    if (!open_document(whole, record, &index) || !read_index(whole, &index, 0))
        return false;
    gb_value manifests = gb_value_get(gb_tape_root(&index.tape), "manifests");
    gb_value only = gb_value_item(manifests, 0);
    GB_EACH_ITEM (other, manifests) {
        if (!gb_bytes_equal(gb_text_of(other, "digest"), gb_text_of(only, "digest")))
            return true;
    }
    gb_value annotations = field(whole, &index, only, "annotations");
    gb_bytes reference = gb_text_of(annotations, "io.containerd.image.name");
    gb_bytes tag = gb_text_of(annotations, "org.opencontainers.image.ref.name");
    if (reference.size == 0 && gb_bytes_span_not(tag, "/:") < tag.size)
        reference = tag;
    gb_package_identify(whole->package, name_in(reference), gb_text_of(only, "digest"));
    return true;
}

static bool read_saved_image(image *whole, const document *list, gb_value saved)
{
    gb_bytes config_path = gb_value_bytes(field(whole, list, saved, "Config"));
    gb_value layers = field(whole, list, saved, "Layers");
    const gb_record *record = find_listed(whole, list, config_path);
    GB_AUTO(document) config = {0};
    gb_iter diff_ids;
    if (!record)
        return fail_missing(whole, list, config_path);
    if (!open_document(whole, record, &config) || !read_config(whole, &config, layers, &diff_ids))
        return false;
    GB_EACH_ITEM (path, layers) {
        record = find_listed(whole, list, gb_value_bytes(path));
        if (!record)
            return fail_missing(whole, list, gb_value_bytes(path));
        if (!add_layer(whole, record, gb_iter_next(&diff_ids), true))
            return false;
    }
    return true;
}

static bool read_saved_images(image *whole, const gb_record *record)
{
    GB_AUTO(document) list = {0};
    if (!open_document(whole, record, &list))
        return false;
    gb_value images = gb_tape_root(&list.tape);
    GB_EACH_ITEM (saved, images) {
        if (!read_saved_image(whole, &list, saved))
            return false;
    }
    gb_value tag = gb_value_item(field(whole, &list, gb_value_item(images, 0), "RepoTags"), 0);
    if (whole->package->name.size == 0 && gb_value_size(images) == 1)
        gb_package_identify(whole->package, name_in(gb_value_bytes(tag)), whole->package->version);
    return true;
}

bool gb_oci_read_image(gb_package *package, const gb_listing *listing)
{
    GB_AUTO(image) whole = {package, listing};
    const gb_record *index = gb_listing_open(listing, GB_LITERAL(GB_OCI_INDEX));
    const gb_record *saved = gb_listing_open(listing, GB_LITERAL(GB_DOCKER_MANIFEST));
    check_paths(&whole);
    if (!gb_blobs_read(listing, &whole.blobs))
        return false;
    index_digests(&whole);
    if (!check_names(&whole) || (index && !read_layout(&whole, index)) ||
        (saved && !read_saved_images(&whole, saved)) || !gb_oci_note_lazy_layers(package, listing))
        return false;
    return whole.manifests > 0 ||
           gb_fail(listing->parse, GB_MALFORMED_PACKAGE, NULL, "it holds no image's manifest");
}
