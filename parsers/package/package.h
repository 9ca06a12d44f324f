/* Packages: archives that an installer would take. Each ecosystem is a gb_ecosystem in a file of its own. */
#pragma once

#include "parsers/archive/rules.h"
#include "worker/wire/families/package.h"

typedef enum {
    GB_LAYER_NONE, /* not a layer; to `read`, the package's own archive */
    GB_LAYER_MANIFEST,
    GB_LAYER_PAYLOAD,
} gb_layer_kind;

/* How well a listing fits an ecosystem. The best fit wins, and of equals the first in the registry. */
typedef enum {
    GB_FIT_NONE,
    GB_FIT_IF_CLAIMED, /* by --ecosystem or the file's name, and only if nothing else fits better */
    GB_FIT_LIKELY,
    GB_FIT_SURE,
} gb_fit;

typedef struct gb_package gb_package;

typedef struct {
    const char *name;
    const char *suffixes; /* that no other kind of file has */
    unsigned containers;
    gb_archive_rules rules;
    bool extracts_payload;
    bool merges_layers; /* into one folder, where they can clash */
    /* Whether it needs a member's content. This is asked before the archive is known to be a package. */
    bool (*keeps)(gb_bytes name);
    /* `ret_root` is the folder that the installer drops, with its slash; it starts out empty. */
    gb_fit (*detect)(const gb_listing *listing, gb_bytes *ret_root);
    /* Where the installer puts a member, if not at its path. It may be NULL, as may `keeps` and `layer`. */
    gb_bytes (*installed_path)(const gb_package *package, gb_bytes path);
    gb_layer_kind (*layer)(const gb_package *package, gb_bytes name);
    /* Reads the package's archive, and then each layer. Records have their installed names by now. */
    bool (*read)(gb_package *package, const gb_listing *part, gb_layer_kind kind);
} gb_ecosystem;

struct gb_package {
    gb_parse *parse;
    gb_container container;
    bool is_unwanted;            /* --ecosystem none */
    const gb_ecosystem *claimed; /* or NULL */
    const gb_ecosystem *ecosystem;
    gb_bytes root;
    size_t root_parts;
    gb_bytes name; /* empty while it is unknown, as is `version` */
    gb_bytes version;
    bool knows_dependencies;
    gb_tape dependencies;
    gb_tape hooks;
    gb_listing merged; /* the layers so far, if the ecosystem merges them */
};

void gb_package_start(gb_package *package, const gb_listing *listing);
void gb_package_clear(gb_package *package);
/* For gb_listing_options. */
bool gb_package_keeps(const void *package, gb_bytes name);
/* Chooses the ecosystem and checks it against the claim. False if the archive is no package. */
bool gb_package_detect(gb_package *package, const gb_listing *listing);
/* Marks the manifests, gives records their installed names, and marks what is odd only to the installer. */
void gb_package_mark(const gb_package *package, gb_listing *part, bool is_layer);
gb_layer_kind gb_package_layer(const gb_package *package, const gb_record *record);
/* Writes the "package" of a result. */
void gb_package_write(gb_package *package, gb_tape *out);
/* For an artifact that is no archive at all: a finding if it was claimed to be a package. */
void gb_package_refute_claim(gb_parse *parse);
