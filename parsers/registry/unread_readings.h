/* The readings that have no parser here: archives, containers and images of disks that other programs find.
 */
#pragma once

#include "parsers/registry/readings.h"

/* Looks at the start of the source for an archive that has no format here. Call it after the asking. */
GB_MUST_USE bool gb_readings_ask_witness(gb_readings *readings);
/* The same for the image of a disk, which compressed data can be as well. */
GB_MUST_USE bool gb_readings_ask_disk(gb_readings *readings);
/* For a compressed source, which starts with `head`. */
void gb_readings_ask_arrow(gb_readings *readings, gb_bytes head);
/* Has the source searched for a container, if 7-Zip or bsdtar would search it. */
void gb_readings_start_search(gb_readings *readings);
/* Notes or counts what was found, once the source has been read. */
void gb_readings_report_unread(gb_readings *readings, const gb_format *main);
