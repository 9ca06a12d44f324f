/* Declared features: what the `datasets` library calls the types of columns, such as class labels and images.
 *
 * They travel in that library's own form, a map from each column's name to a map with a "_type". Whatever is
 * not understood becomes GB_FEATURE_AS_IS, so reading them never fails.
 */
#pragma once

#include "parsers/table/names.h"

typedef enum {
    GB_FEATURE_AS_IS,
    GB_FEATURE_VALUE,
    GB_FEATURE_LIST,
    GB_FEATURE_STRUCT,
    GB_FEATURE_CLASS_LABEL, /* this and all after it say more than a type does */
    GB_FEATURE_JSON,
    GB_FEATURE_ARRAY,
    GB_FEATURE_TRANSLATION,
    GB_FEATURE_MEDIA, /* a file, as its bytes or its path */
} gb_feature_kind;

typedef struct gb_feature {
    gb_feature_kind kind;
    const char *type_name;   /* the library's, such as "Image" */
    const char *report_name; /* ours, such as "image" */
    gb_field field;          /* its name, and how it is stored; the type is null for GB_FEATURE_AS_IS */
    gb_value details;        /* the map that declared it */
    int64_t length;          /* of every list, or -1 */
    gb_bytes *labels;
    size_t label_count;
    struct gb_feature *children; /* of a list, struct, array or translation, as its field has them */
    size_t child_count;
    bool hides_files; /* it replaced a member of the same name, which had files */
} gb_feature;

/* Gives a struct whose children are the columns. It borrows from `declared`, which may be any value. */
gb_feature gb_features_read(gb_region *region, gb_value declared);
/* Sets a struct's or list's field from its children, after they were changed. */
void gb_feature_renew_field(gb_region *region, gb_feature *feature);
/* Whether it is of this kind, or has such a feature at any depth. */
bool gb_feature_has(const gb_feature *feature, gb_feature_kind kind);
/* The same, for `hides_files`. */
bool gb_feature_hides_files(const gb_feature *feature);
/* Whether a column's type does not say all that the feature does. */
bool gb_feature_says_more(const gb_feature *feature);
/* The map that declares those of the columns that say more, written afresh; absent if there are none. */
gb_value gb_features_declare(gb_region *region, const gb_feature *columns);
/* Adds "feature" to the open map of a column in a report, if it says more. `feature` may be NULL. */
void gb_feature_report(const gb_feature *feature, gb_tape *out);

/* Finds features by name. Clear it with gb_name_index_clear. */
gb_name_index gb_feature_index(const gb_feature *parent);

static inline const gb_feature *gb_feature_find(const gb_feature *parent, const gb_name_index *index,
                                                const char *name)
{
    size_t position = gb_name_index_find(index, gb_bytes_of(name));
    return position == GB_NO_POSITION ? NULL : &parent->children[position];
}

/* A copy that lasts as long as the region. */
static inline gb_value gb_value_keep(gb_region *region, gb_value value)
{
    return value.at ? (gb_value){(const uint8_t *)gb_region_copy(region, gb_value_encoding(value))} : value;
}
