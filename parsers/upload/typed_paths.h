/* A column of text that we take for dates or numbers is still text to a loader, and so may name files. */
#pragma once

#include "parsers/table/cell_paths.h"
#include "parsers/table/feature.h"

/* Whether one of `features`, which end in NULL, hands a column of this type to a decoder. */
bool gb_type_hides_paths(const gb_field *field, const gb_feature *const *features);
/* Notes each text as a file that a decoder gets, if the upload has one of that name. */
void gb_texts_name_files(const gb_column *texts, gb_tape *references);
