/* libhdf5, set up to read one run of bytes and nothing else. It may be any version from 1.10.5 on. */
#pragma once

#include <hdf5.h>

#include "parsers/core/parse.h"

/* An identifier that GB_AUTO releases, which leaves the last error as it was. One below 1 is none. */
typedef hid_t gb_hid;
void gb_hid_clear(gb_hid *id);

/* Why a call failed. */
typedef struct {
    const gb_code *code;
    char detail[200];
} gb_hdf5_error;

/* The name of every file that we open. It is absolute, or the library would ask for the working folder. */
#define GB_HDF5_FILE_NAME "/dev/null/artifact"

/* Does nothing the second time. */
void gb_hdf5_warm(void);
void gb_hdf5_version(gb_buffer *out);
/* Opens `bytes`, which outlive the file. Negative after failing the parse. */
hid_t gb_hdf5_open(gb_parse *parse, gb_bytes bytes);
/* The cache of metadata also keeps the strings and sequences that were read. */
void gb_hdf5_narrow_cache(hid_t file, size_t most_bytes);
/* Ask straight after the call that failed: the next one forgets it. */
gb_hdf5_error gb_hdf5_last_error(void);

/* The calls whose form differs between versions. Objects are known by their address in the file. */
typedef struct {
    const char *name;
    H5L_type_t type;
    haddr_t address;   /* of a hard link's object */
    size_t value_size; /* of any other link */
} gb_hdf5_link;

/* Visits links in no particular order, until `visit` returns false. False if it did, or on an error. */
GB_MUST_USE bool gb_hdf5_each_link(hid_t group, bool (*visit)(void *context, const gb_hdf5_link *link),
                                   void *context);
/* `name` is that of a hard link in `group`, or "." for the object itself. */
GB_MUST_USE bool gb_hdf5_identify(hid_t group, const char *name, H5O_type_t *ret_type, haddr_t *ret_address);
hid_t gb_hdf5_open_address(hid_t file, haddr_t address);
GB_MUST_USE bool gb_hdf5_read_chunk(hid_t dataset, const hsize_t *origin, uint8_t *to, size_t size,
                                    uint32_t *ret_skipped_filters);
/* Frees what `count` values point to, through the memory manager of `transfer`. */
void gb_hdf5_reclaim(hid_t type, hid_t transfer, void *values, size_t count);
