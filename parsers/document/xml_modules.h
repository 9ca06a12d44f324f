/* DTDs that are harmless however they are put together.
 *
 * A plain DTD spells out each declaration of an entity, in every section whether included or ignored. Its
 * parameter entities hold no markup, and its only external ones are modules: files beside it that are named
 * as DTDs, and so are checked too. A module is used only between declarations. So no choice of sections and
 * no order of modules can make a declaration that was not seen.
 */
#pragma once

#include "parsers/core/parse.h"

typedef struct gb_dtd_set {
    gb_region *region;
    struct gb_dtd_letter *names; /* of parameter entities */
    bool has_module;
    bool has_odd_dtd;
} gb_dtd_set;

/* The one set of the artifact that `parse` is part of. */
gb_dtd_set *gb_dtd_set_of(gb_parse *parse);
/* Whether the text is plain, beside those that were added before. */
bool gb_dtd_set_add(gb_dtd_set *set, gb_bytes text);
