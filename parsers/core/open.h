/* Opening an artifact or a member: peel its compression, find its format, run the parser. */
#pragma once

#include "parsers/core/format.h"

/* Does the whole task, and sends every frame but the first and the last. Returns whether it was complete. */
bool gb_run_task(const gb_task *task, gb_bytes artifact, gb_sink sink);

typedef struct {
    gb_bytes path;
    /* The parent cannot do without it, as with a deb's payload: any fault in it is the parent's. */
    bool essential;
    gb_task_action action;   /* other than a scan only for an essential member */
    const gb_format *format; /* NULL to detect it */
    void *context;           /* for that format's parser, as parse->context */
} gb_member;

/* Parses a member whose bytes are `source`, from its start, and may leave some of them unread.
 *
 * If its format is known, this writes a gb_nested_rule map to `out`, which is otherwise left empty. It
 * returns false if the parent has failed too: through the source, a shared budget or an essential member.
 */
GB_MUST_USE bool gb_open_member(gb_parse *parent, const gb_member *member, gb_source *source, gb_tape *out);

/* Whether gb_open_member would find something to parse. It consumes nothing. */
GB_MUST_USE bool gb_member_is_known(gb_parse *parent, gb_bytes path, gb_source *source, bool *ret_is_known);

/* Calls `use` on the source with all its compression taken off, then checks the streams to their ends. */
GB_MUST_USE bool gb_with_plain_source(gb_parse *parse, gb_source *source,
                                      bool (*use)(gb_parse *parse, gb_source *plain, const void *context),
                                      const void *context);
