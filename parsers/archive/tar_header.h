/* The parts of the tar walk: header blocks, the extensions that precede them, and sparse maps. */
#pragma once

#include "parsers/archive/entry.h"

#define GB_TAR_BLOCK_BYTES 512

/* POSIX.1 ustar. GNU uses `prefix` for times and a sparse map. */
typedef struct {
    uint8_t name[100];
    uint8_t mode[8];
    uint8_t owner[16];
    uint8_t size[12];
    uint8_t mtime[12];
    uint8_t checksum[8];
    uint8_t type;
    uint8_t target[100];
    uint8_t magic[8];
    uint8_t owner_names[64];
    uint8_t device[16];
    uint8_t prefix[155];
    uint8_t padding[12];
} gb_tar_block;
_Static_assert(sizeof(gb_tar_block) == GB_TAR_BLOCK_BYTES, "a header is one block");

/* Where star keeps two times at the end of the prefix. node-tar reads them as numbers. */
#define GB_STAR_PREFIX_BYTES 131

#define GB_TAR_FIELD(field) gb_bytes_at(field, sizeof(field))

/* A run of stored bytes in a sparse file. */
typedef struct {
    uint64_t offset;
    uint64_t size;
} gb_tar_extent;

/* Which of GNU's sparse records were seen. */
enum {
    GB_SPARSE_NAME = 1 << 0,
    GB_SPARSE_SIZE = 1 << 1,
    GB_SPARSE_REALSIZE = 1 << 2,
    GB_SPARSE_OFFSET = 1 << 3,
    GB_SPARSE_MAP = 1 << 4,
    GB_SPARSE_MINOR_0 = 1 << 5,
};

/* What the extension headers before one member say. An empty buffer says nothing. */
typedef struct {
    gb_buffer path;
    gb_buffer target;
    gb_buffer size; /* in decimal */
    gb_buffer sparse_path;
    gb_buffer sparse_map; /* uint64_t: offset, size, offset, ... */
    uint64_t sparse_size;
    uint64_t sparse_pairs; /* as the records count them */
    unsigned sparse_keys;
    unsigned forms;
    bool is_huge;
    bool are_lost;          /* 7-Zip passes over them, and goes by the header alone */
    bool has_foreign_holes; /* as Solaris and star give them, which only bsdtar makes */
    bool has_line_break;    /* in a PAX path or target */
    bool has_empty_target;
    bool has_skipped_target; /* node-tar passes over the long one, and takes that of the header */
    bool has_skipped_name;   /* the same for a long name */
    bool has_heeded_header; /* Rust's tar applies one of them to whatever header it next takes for a member */
    bool is_sparse;
    bool map_precedes_data;
    bool has_mtime;
    int64_t mtime;
    unsigned pax_headers;
    const char *conflict; /* why readers would apply them differently */
} gb_tar_extensions;

bool gb_tar_is_header(gb_bytes block);
/* node-tar drops what follows a NUL only as far as the end of the line. */
bool gb_tar_text_resumes(gb_bytes field);
/* The sum of its bytes, as POSIX has it. */
uint32_t gb_tar_checksum(const gb_tar_block *block);
/* Whether its magic says that `prefix` is a part of the path. */
bool gb_tar_is_ustar(const gb_tar_block *block);
/* Octal, or GNU's base 256. False if it is neither, or is negative. */
GB_MUST_USE bool gb_tar_number(gb_bytes field, uint64_t *ret_value);
/* Writes the path of the block itself, and the one that a reader who ignores the magic would see. */
void gb_tar_block_paths(const gb_tar_block *block, gb_buffer *path, gb_buffer *other_path);

void gb_tar_extensions_clear(gb_tar_extensions *extensions);
/* Sets one of the buffers, and records a conflict if it had another value. */
void gb_tar_extend(gb_tar_extensions *extensions, gb_buffer *field, gb_bytes value);
void gb_tar_read_long_name(gb_tar_extensions *extensions, gb_buffer *field, gb_bytes body);
/* Takes in the records of a PAX header. False if they are malformed. */
GB_MUST_USE bool gb_tar_read_pax(gb_tar_extensions *extensions, gb_bytes records);

/* Whether they change where a member lies or what it is called. */
static inline bool gb_tar_extensions_matter(const gb_tar_extensions *extensions)
{
    return extensions->path.size > 0 || extensions->target.size > 0 || extensions->size.size > 0 ||
           extensions->is_sparse;
}
