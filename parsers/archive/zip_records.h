/* The records of a zip, after PKWARE's APPNOTE.TXT. Nothing here makes a finding. */
#pragma once

#include "worker/base/cursor.h"

#define GB_ZIP_LOCAL_MAGIC GB_LITERAL("PK\3\4")
#define GB_ZIP_CENTRAL_MAGIC GB_LITERAL("PK\1\2")
#define GB_ZIP_END_MAGIC GB_LITERAL("PK\5\6")
#define GB_ZIP_DESCRIPTOR_MAGIC GB_LITERAL("PK\7\10")
#define GB_ZIP_CENTRAL_BYTES 46

enum {
    GB_ZIP_ENCRYPTED = 1,
    GB_ZIP_HAS_DESCRIPTOR = 8,
    GB_ZIP_UTF8 = 0x800,
    GB_ZIP_RARE_FLAGS = 0x2060, /* patched data, strong encryption, a masked header */
};

enum {
    GB_ZIP_STORED = 0,
    GB_ZIP_DEFLATED = 8,
    GB_ZIP_PPMD = 98,
};

/* A local or a central header, with its zip64 field applied. */
typedef struct {
    uint16_t flags;
    uint16_t method;
    uint32_t dos_time;
    uint32_t crc;
    uint64_t packed_size;
    uint64_t size;
    uint64_t folder_size; /* what a folder that has no content gives as its size; `size` is then 0 */
    gb_bytes name;
    gb_bytes unicode_name;      /* from a Unicode Path field that matches the name */
    gb_bytes stale_name;        /* from one that does not */
    uint32_t unix_time;         /* 0 if there is none */
    bool has_link_field;        /* an ASi Unix field calls it a symlink */
    bool has_link_attributes;   /* libarchive's own field does */
    unsigned attributes_fields; /* how many of those there are */
    uint8_t field_host;         /* by the last of them; UINT8_MAX if it gives none */
    uint32_t field_attributes;
    bool has_zip64_field;
    bool has_two_numbers; /* readers take a size or offset from different places in that field */
    bool repeats_field;   /* zip64 or Unicode Path: readers take the first or the last */
    /* Central only. */
    uint8_t host;
    uint32_t attributes;
    uint64_t offset;
} gb_zip_header;

/* What the end records say. Positions are in the file. */
typedef struct {
    gb_bytes directory;
    uint64_t directory_start;
    uint64_t count;
    int64_t shift;  /* to add to stored offsets: what was put before the zip after it was made */
    uint64_t start; /* of the end records */
    uint64_t comment_start;
    uint64_t end; /* of the comment */
    bool is_split;
    bool names_other_disk; /* in any record that a reader may go by */
    const char *conflict;  /* why another reader would find another directory */
} gb_zip_end;

/* Finds the last end record that has a directory. */
GB_MUST_USE bool gb_zip_find_end(gb_bytes whole, gb_zip_end *ret_end);
/* As a format's `find`. It takes any end record that some reader would, and needs only the file's tail. */
size_t gb_zip_find(gb_bytes tail, uint64_t offset);
GB_MUST_USE bool gb_zip_read_central(gb_cursor *cursor, gb_zip_header *ret_header);
/* Whether libarchive's field gives the member another host or other attributes than these. */
bool gb_zip_field_overrides(const gb_zip_header *header, uint8_t host, uint32_t attributes);
GB_MUST_USE bool gb_zip_read_local(gb_cursor *cursor, gb_zip_header *ret_header);
