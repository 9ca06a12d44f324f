/* The list of names that `tar -g` stores as the content of a folder. */
#pragma once

#include "parsers/archive/tar_group.h"

/* The archive is at the start of the list, and moves to its end. */
GB_MUST_USE bool gb_tar_check_folder_list(const gb_tar_group *group, gb_bytes path);
