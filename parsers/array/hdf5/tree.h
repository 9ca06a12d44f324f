/* An open HDF5 file, and the tree of its links.
 *
 * The library follows whatever links a path leads through, so it is never given a path. The tree is built one
 * link at a time, objects are opened by address, and paths are resolved here.
 */
#pragma once

#include "parsers/array/cf.h"
#include "parsers/array/hdf5/library.h"

typedef enum {
    GB_HDF5_BROKEN, /* a finding has said why */
    GB_HDF5_GROUP,
    GB_HDF5_DATASET,
    GB_HDF5_TYPE,
    GB_HDF5_SOFT_LINK,
    GB_HDF5_EXTERNAL_LINK,
    GB_HDF5_USER_LINK,
} gb_hdf5_node_kind;

/* One link, and the object of a hard one. */
typedef struct gb_hdf5_node {
    gb_hdf5_node_kind kind;
    const char *name;
    struct gb_hdf5_node *parent;
    struct gb_hdf5_node *first;    /* the first hard link to the same object, which may be this one */
    struct gb_hdf5_node *children; /* in byte order of names; only a group's first link has them */
    size_t child_count;
    haddr_t address;
    const char *target; /* of a soft or external link */
    const char *target_file;
    /* For a dataset that virtual ones draw on: whether they may. */
    bool is_judged;
    bool is_safe_source;
    size_t entry_offset; /* where its object's entry is in the report's list of arrays, if it has one */
    bool has_entry;
    const gb_cf *cf; /* of a dataset's first link; NULL if it has no such attribute */
} gb_hdf5_node;

typedef struct {
    gb_parse *parse;
    gb_bytes bytes;
    gb_hid id;
    gb_hdf5_node root;
    void *by_address; /* a search tree of first links */
    gb_buffer path;
    gb_buffer reference;         /* the text of the last one that was followed */
    const gb_hdf5_node *reading; /* whose values were read last */
    gb_buffer unlinked;          /* pointers to the nodes that only references lead to */
    bool has_lost_reference;     /* the library would not say where one leads */
    /* What its pickles have taken so far. */
    uint64_t pickle_bytes;
    uint64_t pickle_work;
    uint64_t pickled_row_bytes;
    uint64_t blosc2_work; /* what the check of its Blosc2 chunks has taken */
} gb_hdf5_file;

/* Reports every link that leaves the file. Clear `file` either way. */
GB_MUST_USE bool gb_hdf5_file_open(gb_hdf5_file *file, gb_parse *parse, gb_bytes bytes);
void gb_hdf5_file_clear(gb_hdf5_file *file);

void gb_hdf5_append_path(const gb_hdf5_node *node, gb_buffer *out);
/* Valid until the next call. */
gb_bytes gb_hdf5_path(gb_hdf5_file *file, const gb_hdf5_node *node);
/* If no link leads there, the node has no parent, is named by its address and joins `unlinked`. It is NULL
 * if there are too many. */
const gb_hdf5_node *gb_hdf5_node_at_address(gb_hdf5_file *file, haddr_t address);
/* The link of this name, which is not followed. NULL if there is none. */
gb_hdf5_node *gb_hdf5_child(const gb_hdf5_node *group, gb_bytes name);
/* Follows soft links, and stops at any other link that is not hard. NULL if there is no such path.
 * With `as_shown`, a name that is not UTF-8 may be spelled as the report shows it. */
gb_hdf5_node *gb_hdf5_resolve(gb_hdf5_file *file, const char *path, bool as_shown);

/* The library's last error as a finding on `node`, or as the fault that stops the parse. Both return false.
 */
bool gb_hdf5_report_error(gb_hdf5_file *file, const gb_hdf5_node *node);
bool gb_hdf5_fail_error(gb_hdf5_file *file, const gb_hdf5_node *node);
