/* A member that links lead to is read again under each of their names, so that no check which depends on a
 * name needs to know of links. */
#pragma once

#include "parsers/registry/readings.h"

/* `own` are the readings under the member's first name, which have been checked. */
GB_MUST_USE bool gb_read_under_other_names(const gb_readings *own, const gb_format *main);
/* Whether the detectors find more in the same content under the name of `other` than under that of `own`. */
bool gb_readings_show_more(const gb_readings *other, const gb_readings *own);
