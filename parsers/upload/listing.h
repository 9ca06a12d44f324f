/* The paths of an upload, or of a zip in it, and what their names say. */
#pragma once

#include "parsers/core/parse.h"
#include "parsers/table/names.h"

/* Paths in byte order. They are borrowed. */
typedef struct {
    gb_bytes *paths;
    size_t count;
} gb_listing;

/* Some of a listing's files, by index. All zero is empty. */
typedef struct {
    size_t *items;
    size_t count;
    size_t capacity;
} gb_selection;

/* What loaders take a file for. Each kind is read in one way. */
typedef enum {
    GB_FILE_OTHER,
    GB_FILE_PARQUET,
    GB_FILE_ARROW,
    GB_FILE_JSON,
    GB_FILE_CSV,
    GB_FILE_HDF5,
    GB_FILE_TEXT,
    GB_FILE_TAR,
    GB_FILE_ZIP,
    GB_FILE_IMAGE, /* this and all after it are media */
    GB_FILE_AUDIO,
    GB_FILE_VIDEO,
    GB_FILE_PDF,
    GB_FILE_VOLUME,
    GB_FILE_MESH,
    GB_FILE_KINDS,
} gb_file_kind;

gb_listing gb_listing_of(gb_region *region, gb_value sorted_paths);
int gb_path_compare(gb_bytes a, gb_bytes b);
/* The first index whose path is not before `path`; those that start with `path` follow from there. */
size_t gb_listing_seek(const gb_listing *listing, gb_bytes path);
bool gb_listing_has(const gb_listing *listing, gb_bytes path);
/* The index of what a relative path names from this folder, or GB_NO_POSITION. */
size_t gb_listing_find_beneath(const gb_listing *listing, gb_bytes folder, gb_bytes path);

void gb_selection_clear(gb_selection *selection);
void gb_selection_add(gb_selection *selection, size_t index);

gb_bytes gb_path_name(gb_bytes path);
/* With its last slash; empty at the top. */
gb_bytes gb_path_folder(gb_bytes path);
/* The name of its folder. */
gb_bytes gb_path_label(gb_bytes path);
/* Appends `path` without its "." and empty parts. */
void gb_path_tidy(gb_bytes path, gb_buffer *out);
/* The parts that loaders pass over unless a pattern names them: hidden ones, and folders starting "__". */
size_t gb_path_concealed_parts(gb_bytes path);
bool gb_path_is_metadata(gb_bytes path);
bool gb_path_is_parquet_metadata(gb_bytes path);
/* README.md or .huggingface.yaml, at the top. */
bool gb_path_is_card(gb_bytes path);

/* A licence, requirements and the like, or a picture in a folder of illustrations. */
bool gb_path_is_aside(gb_bytes path);
/* That, or one of the pictures that the card shows, whose names are given. */
bool gb_path_is_beside_data(gb_bytes path, const gb_name_index *pictures);
/* Whether a column of metadata, by its name, names media. */
bool gb_column_names_files(const char *column);

/* By the last suffix that has a kind, unless one after it makes the file a checksum or the like. */
gb_file_kind gb_file_kind_of(gb_bytes path);
/* The same for loaders, which take such a file for data too. */
gb_file_kind gb_file_kind_for_loaders(gb_bytes path);
/* Spells a suffix as loaders compare it, in no more bytes than it has, and returns how many. */
size_t gb_suffix_lower(gb_bytes text, char *out);
/* The feature that loaders give to media of this kind, or NULL. */
const char *gb_media_type_name(gb_file_kind kind);
/* The format that loaders read a table of this kind as, or NULL. */
const char *gb_file_format_name(gb_file_kind kind);
/* The kind of the commonest suffix. Metadata counts only if there is nothing else. */
gb_file_kind gb_file_kind_of_most(const gb_listing *listing, const gb_selection *files);
/* Whether media are sorted into folders that stand for labels: several, all at one depth. */
bool gb_media_have_labels(const gb_listing *listing, const gb_selection *media);
