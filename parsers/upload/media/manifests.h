/* A loader may read a cell otherwise than we do, and so hand a decoder any file of the upload. Where there is
 * such a decoder, no file may be one that it would follow to others, whatever the cells say. */
#pragma once

#include "parsers/core/source.h"

enum {
    GB_DECODES_PICTURES = 1 << 0, /* Pillow, which follows no manifest */
    GB_DECODES_OTHERS = 1 << 1,
    GB_DECODES_UNNAMED = 1 << 2, /* files and members that no cell names */
};

/* Those that these features need, as `datasets` spells them. */
unsigned gb_decoders_of_features(gb_value features);
/* And those of these loaders, as parsers/upload/vote.h gives them. */
unsigned gb_decoders_of_loaders(unsigned loaders);
/* Whether its name leaves room for a manifest. */
bool gb_path_may_hold_manifest(gb_bytes path);
/* Whether its name and its first bytes do. */
bool gb_file_may_hold_manifest(gb_bytes path, gb_bytes head);
/* The step that makes the report incomplete if its file is a manifest, or a zip that has one. */
GB_MUST_USE bool gb_manifests_check(gb_parse *parse, gb_source *source);
