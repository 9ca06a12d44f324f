/* The folders and files that an archive would make. Look-ups use balanced trees, so no names make them slow.
 */
#pragma once

#include "parsers/archive/listing.h"

typedef struct gb_node {
    struct gb_node *parent;
    gb_bytes name;
    gb_bytes key; /* the name with Unicode folded; ASCII case is ignored when keys are compared */
    struct gb_node
        *twin; /* the first node whose path is the same but for case and Unicode form; often itself */
    /* Only a first twin has these: the first twins beneath any of its kind, and its later twins. */
    void *children;
    void *variants;
    struct gb_node *older;
    gb_record *creator; /* the first member that needed it */
    gb_record *record;  /* the last member at this path that is not a folder */
    bool is_folder;     /* which wins over `record` */
    bool is_being_followed;
    bool is_contested; /* as contested.h describes */
    uint8_t twin_kinds;
} gb_node;

typedef struct {
    gb_region region;
    gb_node *root;
    gb_node *newest; /* through `older`, all of them */
} gb_nodes;

void gb_nodes_start(gb_nodes *nodes);
void gb_nodes_clear(gb_nodes *nodes);
/* The child of that name, or NULL. A case-blind search falls back on a twin. */
gb_node *gb_node_find(gb_node *parent, gb_bytes name, bool is_case_blind);
/* The child of exactly that name, which is made if need be. `name` is borrowed. */
gb_node *gb_node_make(gb_nodes *nodes, gb_node *parent, gb_bytes name, gb_record *creator);
/* The name as a system that ignores case and Unicode form compares it, as far as that gives ASCII. */
gb_bytes gb_name_fold_to_ascii(gb_region *region, gb_bytes name);
/* Replaces the content of `out` with the path from the root. */
void gb_node_path(const gb_node *node, gb_buffer *out);
