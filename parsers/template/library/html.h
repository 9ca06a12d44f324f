/* Takes HTML out of text, and puts links into it. */
#pragma once

#include "parsers/template/values/run.h"

/* Replaces character references. A name that is not in HTML 4 is unsupported. */
tpl_value tpl_unescape(tpl_run *run, tpl_value text);
/* Drops comments and tags, makes each run of white space one space, and unescapes. */
tpl_value tpl_strip_tags(tpl_run *run, tpl_value text);

typedef struct {
    gb_bytes attributes;  /* for each link but a mail address; escaped, with a space before each */
    tpl_value most_shown; /* how many characters of a web address to show; None for all */
    tpl_value schemes;    /* an array of further prefixes that make a link */
} tpl_linking;

/* `text` is escaped already. */
tpl_value tpl_add_links(tpl_run *run, tpl_value text, const tpl_linking *linking);
