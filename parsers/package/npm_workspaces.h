#pragma once

#include "parsers/package/ecosystem.h"

/* The names of all folders that lead to a manifest, in lower case. */
typedef struct {
    gb_region region;
    gb_name_index names;
} gb_npm_folders;

void gb_npm_folders_fill(gb_npm_folders *folders, const gb_listing *part);
void gb_npm_folders_clear(gb_npm_folders *folders);
void gb_npm_add_workspaces(gb_package *package, const gb_npm_folders *folders, const gb_record *manifest,
                           gb_value root);
