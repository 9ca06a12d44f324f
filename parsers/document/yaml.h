/* YAML to a tape, by libyaml and the core schema of YAML 1.2.
 *
 * Keys become text as they are written. Aliases are expanded within a budget (limit.aliases), and `<<` keys
 * are merged. A tag that constructs an object or includes a file is a finding, and its node is read as if
 * it had no meaning: a tagged scalar is text. Of keys that repeat the last wins, with a note.
 */
#pragma once

#include "parsers/text/fault.h"

typedef struct {
    gb_bytes member; /* for the place of findings, if the text is a member that has no parse of its own */
    gb_text_fault *fault;  /* see fault.h */
    uint64_t lines_before; /* in the file, before `text` */
    bool tags_are_data;    /* no tag is a finding, as a gem's specification needs */
    bool keeps_tags;       /* a node with an application's tag becomes a map from the tag to its value */
    bool scalars_are_text; /* `no`, `1.10` and `null` are text; only a value that is left out is null */
    bool is_for_pyyaml;    /* what PyYAML would take for another structure, key or type is malformed */
    /* If not NULL, set when a key is a list or a map, as it is in an unquoted {{ template }}. */
    bool *has_complex_key;
    /* Keys, then NULL. Their values, and the items of those, are text unless they are null. */
    const char *const *name_keys;
    /* If not NULL, a key with two different values is a finding with this code instead of note.duplicate_key.
     */
    const gb_code *duplicate_code;
    /* If not NULL, gives the text to read in place of each scalar's own. `tag` may be NULL. */
    gb_bytes (*scalar_text)(void *context, const char *tag, gb_bytes text);
    void *context;
    /* If not NULL, an open map for the entries that repeats and merges replace. PyYAML keeps some: it tells 1
     * from "1", and each half of a surrogate pair from any other text. */
    gb_tape *dropped;
    bool *has_tag_before_comma; /* if not NULL, set where PyYAML would read on in a tag that libyaml ends */
    bool *has_false_name;       /* if not NULL, set where PyYAML may take a name, or an anchor, for false */
} gb_yaml_options;

/* Appends the only document to `out`, or null if there is none; after a failure, nothing. `text` is UTF-8 and
 * may start with a byte order mark. `options` may be NULL. Faults are malformed.yaml and malformed.encoding.
 */
GB_MUST_USE bool gb_yaml_read(gb_parse *parse, gb_bytes text, const gb_yaml_options *options, gb_tape *out);

/* Gives each document of a stream to `use`, which returns false after failing the parse. */
GB_MUST_USE bool gb_yaml_read_each(gb_parse *parse, gb_bytes text, const gb_yaml_options *options,
                                   bool (*use)(void *context, gb_value document), void *context);
/* libyaml skips a byte order mark that starts a line. PyYAML takes it for text, even before a comment. */
bool gb_yaml_has_mark_at_line_start(gb_bytes yaml);
