/* Opening an artifact or a member: peel its compression, find its format, run the parser. */
#pragma once

#include "parsers/core/format.h"

/* Does the whole task, and sends every frame but the first and the last. Returns the last. */
gb_frame_end gb_run_task(const gb_task *task, gb_bytes artifact, gb_sink sink);

typedef struct gb_other_name {
    gb_bytes path;
    const struct gb_other_name *next;
} gb_other_name;

typedef struct {
    gb_bytes path;
    /* The parent cannot do without it, as with a deb's payload: any fault in it is the parent's. */
    bool essential;
    gb_task_action action;            /* other than a scan only for an essential member */
    const gb_format *format;          /* NULL to detect it */
    gb_context context;               /* for that format's parser, as parse->context */
    gb_bytes name;                    /* the path that a program would open it by, if that is not `path` */
    const gb_other_name *other_names; /* the paths that lead to it too */
    bool is_unread;                   /* the parent has counted it as that */
} gb_member;

/* Parses a member whose bytes are `source`, under every reading, or else counts it as unread.
 *
 * If its format is known, this writes a gb_nested_rule map to `out`, which is otherwise left empty. It
 * returns false if the parent has failed too: through the source, a shared budget or an essential member.
 */
GB_MUST_USE bool gb_open_member(gb_parse *parent, const gb_member *member, gb_source *source, gb_tape *out);

/* Whether its name or its first bytes give gb_open_member something to do. It consumes nothing. */
GB_MUST_USE bool gb_member_is_known(gb_parse *parent, gb_bytes name, uint64_t size, gb_source *source,
                                    bool *ret_is_known);
/* A file of such a name is read as a DTD if it starts as one. */
#define GB_DTD_SUFFIXES ".dtd .ent .mod"
/* The format that a path promises beneath any compression, or NULL. */
const gb_format *gb_path_promise(gb_bytes path);
/* The format that a path promises only if the content starts as that, as a card's or a DTD's does, or NULL.
 */
const gb_format *gb_path_hint(gb_bytes path);
/* Whether it promises no format, but may send a file to some reader all the same. */
bool gb_path_brings_a_reader(gb_bytes path);
/* Whether a member with this content has a reading under `path` that it lacks under `other`. */
bool gb_path_shows_more(gb_parse *parent, gb_bytes path, gb_bytes other, gb_bytes content);
/* Whether `path` is a name, such as that of a shard index, that brings checks which `other` does not. */
bool gb_path_asks_more(const gb_parse *parse, gb_bytes path, gb_bytes other);
