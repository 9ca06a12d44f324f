#include "worker/host/status.h"

gb_status gb_selftest(const gb_config *config, gb_tree **ret_tree)
{
    (void)config;
    (void)ret_tree;
    return gb_error(GB_ERROR_USAGE, "this build has no self-test");
}
