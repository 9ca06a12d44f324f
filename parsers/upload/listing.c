#include "parsers/upload/listing.h"

#include <ctype.h>
#include <strings.h>

#include "parsers/core/format.h"
#include "parsers/core/memory.h"
#include "parsers/text/text.h"

#define MAX_SUFFIX_BYTES 12

/* As the `datasets` library has them, each between spaces. */
static const char image_suffixes[] =
    " jpg jpeg png webp gif bmp tif tiff apng blp bufr bw cur dcx dds dib emf eps fit fits flc fli"
    " ftc ftu gbr grib icb icns ico iim im j2c j2k jfif jp2 jpc jpe jpf jpx msp pbm pcd pcx pgm"
    " pnm ppm ps psd pxr ras rgb rgba sgi tga vda vst wmf xbm xpm ";
static const char audio_suffixes[] =
    " wav mp3 flac ogg opus 3g2 3gp aiff asf au avr caf f4v flv htk ircam m4v mat4 mat5 mpc2k mpg"
    " mxf nist nut ogm paf pvf raw rf64 sd2 sds svx voc w64 wavex webm wma wmv wve xi ";
static const char sidecar_suffixes[] =
    ".md5 .md5sum .sha1 .sha256 .sha256sum .sha512 .sig .asc .crc .lock .metadata .dvc .idx .index .bak "
    ".orig .old .tmp "
    ".swp .incomplete .py .ipynb .md .html .xml .yaml .yml .log .pkl .pt .npy .npz .bin .7z .rar";
static const struct {
    const char *suffixes;
    const char *format;  /* of a table */
    const char *feature; /* of media */
} kinds[GB_FILE_KINDS] = {
    [GB_FILE_PARQUET] = {" parquet geoparquet gpq ", "parquet"},
    [GB_FILE_ARROW] = {" arrow ", "arrow"},
    [GB_FILE_JSON] = {" jsonl json ndjson ", "json"},
    [GB_FILE_CSV] = {" csv tsv ", "csv"},
    [GB_FILE_HDF5] = {" h5 hdf5 ", "hdf5"},
    [GB_FILE_TEXT] = {" txt ", "text"},
    [GB_FILE_TAR] = {" tar "},
    [GB_FILE_ZIP] = {" zip "},
    [GB_FILE_IMAGE] = {image_suffixes, NULL, "Image"},
    [GB_FILE_AUDIO] = {audio_suffixes, NULL, "Audio"},
    [GB_FILE_VIDEO] = {" mp4 avi mkv mov mpeg ", NULL, "Video"},
    [GB_FILE_PDF] = {" pdf ", NULL, "Pdf"},
    [GB_FILE_VOLUME] = {" nii ", NULL, "Nifti"},
    [GB_FILE_MESH] = {" glb ply stl ", NULL, "Mesh"},
};

typedef struct {
    gb_file_kind kind;
    char text[MAX_SUFFIX_BYTES + 3]; /* in lower case, between spaces */
    size_t count;
} suffix;

gb_listing gb_listing_of(gb_region *region, gb_value sorted_paths)
{
    gb_listing listing = {.paths = gb_region_alloc(region, gb_value_size(sorted_paths), sizeof(gb_bytes))};
    GB_EACH_ITEM (path, gb_value_kind(sorted_paths) == GB_LIST ? sorted_paths : (gb_value){0})
        listing.paths[listing.count++] = gb_value_bytes(path);
    return listing;
}

int gb_path_compare(gb_bytes a, gb_bytes b)
{
    size_t shared = GB_MIN(a.size, b.size);
    int order = a.data && b.data ? memcmp(a.data, b.data, shared) : 0;
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

size_t gb_listing_seek(const gb_listing *listing, gb_bytes path)
{
    size_t low = 0;
    for (size_t high = listing->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (gb_path_compare(listing->paths[middle], path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool gb_listing_has(const gb_listing *listing, gb_bytes path)
{
    size_t index = gb_listing_seek(listing, path);
    return index < listing->count && gb_bytes_equal(listing->paths[index], path);
}

size_t gb_listing_find_beneath(const gb_listing *listing, gb_bytes folder, gb_bytes path)
{
    GB_AUTO(gb_buffer) joined = {0};
    gb_buffer_add_bytes(&joined, folder);
    gb_path_tidy(path, &joined);
    size_t index = gb_listing_seek(listing, gb_buffer_bytes(&joined));
    bool is_there = index < listing->count && gb_bytes_equal(listing->paths[index], gb_buffer_bytes(&joined));
    return is_there ? index : GB_NO_POSITION;
}

void gb_selection_clear(gb_selection *selection)
{
    free(selection->items);
    *selection = (gb_selection){0};
}

void gb_selection_add(gb_selection *selection, size_t index)
{
    if (selection->count == selection->capacity) {
        selection->capacity = GB_MAX(2 * selection->capacity, 16);
        selection->items = gb_resize(selection->items, selection->capacity, sizeof index);
    }
    selection->items[selection->count++] = index;
}

gb_bytes gb_path_folder(gb_bytes path)
{
    while (path.size > 0 && path.data[path.size - 1] != '/')
        path.size--;
    return path;
}

gb_bytes gb_path_name(gb_bytes path)
{
    return gb_bytes_slice(path, gb_path_folder(path).size, SIZE_MAX);
}

void gb_path_tidy(gb_bytes path, gb_buffer *out)
{
    for (; path.size > 0; path = gb_text_after(path, "/")) {
        gb_bytes part = gb_text_before(path, "/");
        if (part.size == 0 || gb_bytes_is(part, "."))
            continue;
        if (out->size > 0 && out->data[out->size - 1] != '/')
            gb_buffer_add_byte(out, '/');
        gb_buffer_add_bytes(out, part);
    }
}

size_t gb_path_concealed_parts(gb_bytes path)
{
    size_t count = 0;
    for (; path.size > 0; path = gb_text_after(path, "/")) {
        bool is_hidden = path.data[0] == '.' && !gb_bytes_starts(path, GB_LITERAL("./"));
        count += is_hidden || (gb_bytes_starts(path, GB_LITERAL("__")) && gb_text_has(path, "/"));
    }
    return count;
}

bool gb_path_is_metadata(gb_bytes path)
{
    static const char *const names[] = {"metadata.csv", "metadata.jsonl", "metadata.parquet", NULL};
    return gb_word_index(names, gb_path_name(path)) >= 0;
}

bool gb_path_is_parquet_metadata(gb_bytes path)
{
    return gb_bytes_is(gb_path_name(path), "metadata.parquet");
}

bool gb_path_is_card(gb_bytes path)
{
    return gb_bytes_is(path, "README.md") || gb_bytes_is(path, ".huggingface.yaml");
}

/* Takes the last suffix off a name, and gives it without its dot. Nothing is left of a name that has none. */
static gb_bytes take_suffix(gb_bytes *name)
{
    const uint8_t *dot = name->size > 0 ? memrchr(name->data, '.', name->size) : NULL;
    size_t at = dot ? (size_t)(dot - name->data) : name->size;
    gb_bytes last = gb_bytes_slice(*name, at + 1, SIZE_MAX);
    name->size = dot ? at : 0;
    return last;
}

/* Python makes a k of the Kelvin sign, and of nothing else outside ASCII a lone letter in it. */
size_t gb_suffix_lower(gb_bytes text, char *out)
{
    gb_bytes kelvin = GB_LITERAL("\u212A");
    size_t size = 0;
    while (text.size > 0) {
        bool is_kelvin = gb_bytes_starts(text, kelvin);
        uint8_t byte = is_kelvin ? 'k' : text.data[0];
        out[size++] = (char)(isalnum(byte) || byte == '.' ? tolower(byte) : '?');
        text = gb_bytes_slice(text, is_kelvin ? kelvin.size : 1, SIZE_MAX);
    }
    return size;
}

static suffix known_suffix(gb_bytes last)
{
    suffix found = {.text = " "};
    if (last.size > MAX_SUFFIX_BYTES)
        return found;
    found.text[1 + gb_suffix_lower(last, found.text + 1)] = ' ';
    for (gb_file_kind kind = GB_FILE_OTHER + 1; kind < GB_FILE_KINDS && !found.kind; kind++) {
        if (strstr(kinds[kind].suffixes, found.text))
            found.kind = kind;
    }
    return found;
}

/* Only a table is known by a suffix in the middle of its name, since a.zip.001 is no zip. */
static suffix suffix_of(gb_bytes path, bool takes_sidecars)
{
    gb_bytes name = gb_path_name(path);
    if (gb_name_has_suffix(name, ".gz .gzip .zst .zstd .bz2 .xz .lzma .lz4 .lz .Z"))
        take_suffix(&name);
    for (bool is_last = true; name.size > 0; is_last = false) {
        if (!takes_sidecars && gb_name_has_suffix(name, sidecar_suffixes))
            break;
        suffix found = known_suffix(take_suffix(&name));
        if (found.kind != GB_FILE_OTHER && (is_last || found.kind <= GB_FILE_TEXT))
            return found;
    }
    return (suffix){0};
}

gb_file_kind gb_file_kind_for_loaders(gb_bytes path)
{
    return suffix_of(path, true).kind;
}

const char *gb_media_type_name(gb_file_kind kind)
{
    return kinds[kind].feature;
}

bool gb_path_is_aside(gb_bytes path)
{
    static const char *const texts[] = {"licence", "license",      "copying",   "notice",
                                        "readme",  "requirements", "changelog", "citation",
                                        "authors", "checksums",    "md5sums",   "sha256sums"};
    static const char *const folders[] = {"assets", "figures", "figs", "docs", "doc", NULL};
    gb_bytes name = gb_path_name(path);
    gb_file_kind kind = gb_file_kind_of(name);
    for (size_t i = 0; kind == GB_FILE_TEXT && i < GB_COUNT(texts); i++) {
        size_t size = strlen(texts[i]);
        if (name.size > size && strncasecmp((const char *)name.data, texts[i], size) == 0 &&
            !isalpha(name.data[size]))
            return true;
    }
    if (gb_bytes_ends(name, GB_LITERAL("requirements.txt")))
        return true;
    return kind >= GB_FILE_IMAGE && gb_word_index(folders, gb_text_before(path, "/")) >= 0;
}

bool gb_path_is_beside_data(gb_bytes path, const gb_name_index *pictures)
{
    return gb_path_is_aside(path) || gb_name_index_find(pictures, gb_path_name(path)) != GB_NO_POSITION;
}

bool gb_column_names_files(const char *column)
{
    gb_bytes name = gb_bytes_of(column);
    name.size -= gb_bytes_ends(name, GB_LITERAL("s"));
    return gb_bytes_is(name, "file_name") || gb_bytes_ends(name, GB_LITERAL("_file_name"));
}

gb_file_kind gb_file_kind_of(gb_bytes path)
{
    return suffix_of(path, false).kind;
}

const char *gb_file_format_name(gb_file_kind kind)
{
    return kinds[kind].format;
}

/* Ties go to Parquet, Arrow, JSON and CSV in that order, then to the later in the alphabet. */
static bool outranks(const suffix *a, const suffix *b)
{
    if (a->count != b->count)
        return a->count > b->count;
    if (a->kind != b->kind && GB_MIN(a->kind, b->kind) <= GB_FILE_CSV)
        return a->kind < b->kind;
    return strcmp(a->text, b->text) > 0;
}

static suffix *tally_of(gb_buffer *tallies, const suffix *wanted)
{
    for (size_t at = 0; at < tallies->size; at += sizeof *wanted) {
        suffix *tally = (suffix *)(tallies->data + at);
        if (strcmp(tally->text, wanted->text) == 0)
            return tally;
    }
    gb_buffer_add(tallies, wanted, sizeof *wanted);
    return (suffix *)(tallies->data + tallies->size) - 1;
}

gb_file_kind gb_file_kind_of_most(const gb_listing *listing, const gb_selection *files)
{
    GB_AUTO(gb_buffer) tallies = {0};
    suffix best = {0};
    for (size_t i = 0; i < files->count; i++) {
        gb_bytes path = listing->paths[files->items[i]];
        suffix found = suffix_of(path, false);
        if (found.kind == GB_FILE_OTHER)
            continue;
        suffix *tally = tally_of(&tallies, &found);
        tally->count += !gb_path_is_metadata(path);
        if (best.kind == GB_FILE_OTHER || outranks(tally, &best))
            best = *tally;
    }
    return best.kind;
}

static size_t depth_of(gb_bytes path)
{
    size_t depth = 0;
    for (size_t i = 0; i < path.size; i++)
        depth += path.data[i] == '/';
    return depth;
}

bool gb_media_have_labels(const gb_listing *listing, const gb_selection *media)
{
    bool has_several = false;
    for (size_t i = 1; i < media->count; i++) {
        gb_bytes first = listing->paths[media->items[0]];
        gb_bytes path = listing->paths[media->items[i]];
        if (depth_of(path) != depth_of(first))
            return false;
        has_several |= !gb_bytes_equal(gb_path_label(path), gb_path_label(first));
    }
    return has_several;
}

gb_bytes gb_path_label(gb_bytes path)
{
    gb_bytes folder = gb_path_folder(path);
    return gb_path_name(gb_bytes_slice(folder, 0, folder.size - 1));
}
