#pragma once

#include "worker/host/status.h"

/* The absolute path of `named`, or if that is NULL of the worker installed with this library. Neither PATH
 * nor the working folder has a say in the latter. The caller frees it. */
GB_MUST_USE gb_status gb_locate_worker(const char *named, char **ret_path);
