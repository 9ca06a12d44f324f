/* The marks by which 7-Zip knows a container, as `7zz i` lists them. Each row also asks for fields that 7-Zip
 * demands, until it is too long to arise by chance. */
#pragma once

#include "worker/base/bytes.h"

/* No row looks further than this before or after its mark. */
#define GB_MARK_REACH_BYTES (4u << 10)

/* Whether a container of any kind lies anywhere in the bytes. */
bool gb_marks_show_container(gb_bytes bytes);
/* Whether the first bytes are those of a container that we do not read. */
bool gb_marks_start_foreign(gb_bytes head);
/* Whether the file is such a container by a mark that lies further in. */
bool gb_marks_lie_within(gb_bytes head);
bool gb_marks_show_partitions(gb_bytes head);
bool gb_marks_end_dmg(gb_bytes tail);
