/* The directories of a disc image. It can have several, which need not agree: ISO 9660's, Joliet's and UDF's.
 */
#pragma once

#include "parsers/archive/entry.h"
#include "parsers/text/encoding.h"

#define GB_SECTOR_BYTES UINT64_C(2048)
#define GB_FIRST_DESCRIPTOR_SECTOR 16

typedef struct {
    gb_bytes path;
    gb_bytes content; /* within the image; for a link, its target */
    gb_entry_type type;
    bool may_be_target; /* its tree can hold links */
    bool is_copy;       /* a link that the main tree should have as well */
    bool is_listed;     /* a member of the listing stands for it */
    bool is_added;      /* it is such a member itself */
} gb_disc_file;

typedef struct {
    gb_parse *parse; /* its region holds the paths */
    gb_bytes image;
    gb_buffer files;     /* of gb_disc_file */
    uint64_t bytes_left; /* of directories and paths that may still be read, which ends any loop */
    bool is_unusual;     /* it has a form that no packer writes */
} gb_disc_trees;

/* Each adds the files of its trees, and gives false if it could not read them all. It makes no finding. */
bool gb_disc_read_iso(gb_disc_trees *trees);
bool gb_disc_read_udf(gb_disc_trees *trees);
bool gb_disc_has_iso(gb_bytes head);
bool gb_disc_has_udf(gb_bytes head);
/* For how many sizes of sector UDF's anchor is in place. 7-Zip asks for no other mark. */
size_t gb_disc_count_anchors(gb_bytes image);

/* Adds a name as UTF-8. Readers end it at a NUL, and go on after what is no character. */
void gb_disc_decode_name(gb_bytes stored, gb_encoding encoding, gb_buffer *out);
/* Adds a file in `folder`, and gives its path. False if the budget is spent. */
GB_MUST_USE bool gb_disc_add(gb_disc_trees *trees, gb_bytes folder, gb_bytes name, gb_disc_file *file);
GB_MUST_USE bool gb_disc_spend(gb_disc_trees *trees, uint64_t bytes);

/* A little-endian field of a descriptor. What lies past its end reads as zero. */
static inline uint64_t gb_disc_number(gb_bytes descriptor, size_t offset, size_t size)
{
    uint64_t number = 0;
    if (offset < descriptor.size)
        memcpy(&number, descriptor.data + offset, GB_MIN(size, descriptor.size - offset));
    return number;
}
