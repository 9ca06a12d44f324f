/* Packages: archives that an installer would take. Each ecosystem is a gb_ecosystem in a file of its own. */
#pragma once

#include "parsers/archive/rules.h"
#include "parsers/table/names.h"
#include "worker/wire/families/package.h"

typedef enum {
    GB_LAYER_NONE, /* not a layer; to `read`, the package's own archive */
    GB_LAYER_MANIFEST,
    GB_LAYER_PAYLOAD,
} gb_layer_kind;

/* How well a listing fits an ecosystem. The best fit wins, and of equals the first in the registry. */
typedef enum {
    GB_FIT_NONE,
    GB_FIT_IF_ASKED,    /* any archive would fit, so the caller's word settles it, whatever else fits */
    GB_FIT_INSTALLABLE, /* it has no manifest, but the installer needs none */
    GB_FIT_INSTALLABLE_OR_ASKED, /* both of the above */
    GB_FIT_IF_CLAIMED,           /* by --ecosystem or the file's name, and only if nothing else fits better */
    GB_FIT_LIKELY,
    GB_FIT_SURE,
} gb_fit;

/* How its registry names a file, before the suffix. */
typedef enum {
    GB_NAMED_PLAINLY,    /* NAME-VERSION */
    GB_NAMED_WITH_BUILD, /* NAME-VERSION-BUILD */
    GB_NAMED_BY_VERSION,
} gb_naming;

typedef enum {
    GB_UNEXPECTED,
    GB_EXPECTED_IF_NAMED_SO, /* its name and version, as far as they are known, are not the file's name */
    GB_EXPECTED,
} gb_expectation;

typedef struct gb_package gb_package;

typedef struct {
    const char *name;
    const char *suffixes;       /* that no other kind of file has */
    const char *usual_suffixes; /* that its registry gives, and other files have too; may be NULL */
    gb_naming naming;
    const char *purl_type;
    uint8_t namespace_end; /* the character of a name that ends its namespace, if it can have one */
    bool may_be_nameless;  /* a sound one need not say what it is */
    unsigned containers;
    gb_archive_rules rules;
    bool takes_any_archive; /* its installer needs no particular name or layout, so even a poor fit has hooks
                             */
    bool forbids_backslash;
    const char *only_compression; /* its installer searches any other for tar headers; or NULL */
    bool extracts_payload;
    /* If its layers go into one folder, where they can clash: checks them together. Else NULL. */
    void (*check_merged)(gb_package *package, const gb_listing *merged);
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
    bool is_asked;               /* the caller named an ecosystem or a package */
    const char *expected;        /* the purl of --expect, or NULL */
    const gb_ecosystem *claimed; /* by the caller or by a suffix; or NULL */
    const gb_ecosystem *ecosystem;
    bool is_rival;  /* another ecosystem was chosen, or none, and only this one's hooks are wanted */
    gb_parse *host; /* of a rival, whose own findings go nowhere: the parse that takes its notes on URLs */
    gb_bytes root;
    size_t root_parts;
    gb_bytes name; /* empty while it is unknown, as is `version` */
    gb_bytes version;
    bool is_expected; /* so its members stay unopened, and its ecosystem's leniency applies */
    bool knows_dependencies;
    gb_tape licenses;
    gb_tape dependencies;
    gb_tape hooks;
    gb_tape rival_hooks;
    gb_tape bundled;
    gb_tape whiteouts;
    gb_tape listed_paths; /* that the installer makes, where a manifest names them */
    gb_tape copied_paths; /* those of them whose content it may copy */
    gb_name_index layers; /* the names of the members that are layers, where only a manifest can say so */
    gb_listing merged;    /* the layers so far, if the ecosystem merges them */
};

void gb_package_start(gb_package *package, const gb_listing *listing);
void gb_package_clear(gb_package *package);
/* For gb_listing_options. */
bool gb_package_keeps(const void *package, gb_bytes name);
/* Whether some ecosystem would read this member of a zip, as a manifest or as a layer. */
bool gb_package_may_read(gb_parse *parse, const gb_record *record);
/* Chooses the ecosystem and checks it against the claim. False if the archive is no package.
 * `ecosystem` is set even then if an installer would run code from it. */
bool gb_package_detect(gb_package *package, const gb_listing *listing);
/* Whether the manifests of a detected package are free of faults. It makes no finding. */
bool gb_package_is_sound(const gb_package *package, const gb_listing *listing);
gb_expectation gb_package_expectation(const gb_package *package);
/* Marks the manifests, gives records their installed names, and marks what is odd only to the installer. */
void gb_package_mark(const gb_package *package, gb_listing *part, bool is_layer);
gb_layer_kind gb_package_layer(const gb_package *package, const gb_record *record);
/* Writes the "package" of a result. It is a finding if that is not the one that the caller expects. */
void gb_package_write(gb_package *package, gb_tape *out);
/* For an artifact that is no archive at all: a finding if it was claimed to be a package. */
void gb_package_refute_claim(gb_parse *parse);
/* For an artifact that is a zip and was read as another format, whose result cannot list hooks: a finding if
 * an installer would take it too. */
void gb_package_check_disguise(gb_parse *parse, gb_bytes whole);
/* A finding if dpkg would install a file that starts so, whatever else it is. */
void gb_package_check_old_deb(gb_parse *parse, gb_bytes head);
/* The same for apk. */
void gb_package_check_new_apk(gb_parse *parse, gb_bytes head);
/* Whether pip, reading `whole` as a zip, would find a project to build. */
bool gb_pip_would_build_zip(const gb_parse *parse, gb_bytes whole);
