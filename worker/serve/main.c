/* glovebox-serve, which `glovebox serve` runs. It is a program of its own because loading libmicrohttpd and
 * GnuTLS takes about 2 ms, which every `glovebox scan` would otherwise pay. */
#include "worker/serve/flags.h"
#include "worker/serve/log.h"
#include "worker/serve/spool.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool wants_help(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            return true;
    }
    return false;
}

static int run(int argc, char **argv, gb_config *config, serve_limit *limits)
{
    const char *runtime = getenv("XDG_RUNTIME_DIR");
    char address[PATH_MAX];
    snprintf(address, sizeof address, "unix:%s/glovebox.sock", runtime && *runtime ? runtime : ".");
    serve_settings settings = {.listen = address, .spool_folder = spool_default_folder(), .limits = limits};
    if (!flags_parse(argc, argv, config, &settings))
        return SERVE_CANNOT_START;

    serve_block_signals();
    if (gb_pool_new(config, &settings.pool).code != GB_OK) {
        serve_log("%s", gb_last_error());
        return SERVE_CANNOT_START;
    }
    int status = serve_run(&settings);
    gb_pool_free(settings.pool);
    return status;
}

int main(int argc, char **argv)
{
    if (wants_help(argc, argv)) {
        flags_print_help(stdout);
        return 0;
    }

    int status = SERVE_CANNOT_START;
    gb_config *config = NULL;
    serve_limit *limits = calloc((size_t)argc, sizeof *limits);
    if (limits && gb_config_new(&config).code == GB_OK)
        status = run(argc, argv, config, limits);
    else
        serve_log("out of memory");
    gb_config_free(config);
    free(limits);
    return status;
}
