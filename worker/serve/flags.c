#include "worker/serve/flags.h"

#include "worker/serve/log.h"
#include "worker/serve/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    FLAG_TEXT,
    FLAG_NUMBER,
    FLAG_SIZE,
    FLAG_MODE,
    FLAG_SWITCH,
    FLAG_LIMIT,
    FLAG_POOL, /* goes to gb_config_set under its own name */
} flag_kind;

typedef struct {
    const char *name;
    const char *form; /* NULL if it takes no value */
    const char *help;
    flag_kind kind;
    size_t offset;
    const char *initial;
    uint64_t least;
    uint64_t most;
} flag;

#define AT(field) offsetof(serve_settings, field)
#define DAY_SECONDS 86400
#define HELP_COLUMN 28

static const flag flags[] = {
    {"listen", "ADDRESS", "unix:PATH or HOST:PORT (unix:$XDG_RUNTIME_DIR/glovebox.sock)", FLAG_TEXT,
     AT(listen)},
    {"socket-mode", "MODE", "the permissions of a Unix socket", FLAG_MODE, AT(socket_mode), "600", 0, 0777},
    {"token-file", "FILE", "the token that clients must send ($GLOVEBOX_TOKEN)", FLAG_TEXT, AT(token_file)},
    {"queue", "N", "requests let in beyond --jobs", FLAG_NUMBER, AT(queue), "128", 0, 10000},
    {"max-body", "SIZE", "the largest upload", FLAG_SIZE, AT(max_body_bytes), "4G"},
    {"spool", "DIR", "where uploads and data wait ($TMPDIR or /var/tmp)", FLAG_TEXT, AT(spool_folder)},
    {"spool-bytes", "SIZE", "how much may wait there", FLAG_SIZE, AT(spool_bytes), "16G"},
    {"idle-seconds", "N", "the longest silence, and the time for a request's headers", FLAG_NUMBER,
     AT(idle_seconds), "30", 1, DAY_SECONDS},
    {"transfer-seconds", "N", "the time for an upload, and for a download", FLAG_NUMBER, AT(transfer_seconds),
     "900", 1, DAY_SECONDS},
    {"drain-seconds", "N", "how long SIGTERM waits before it halts", FLAG_NUMBER, AT(drain_seconds), "60", 0,
     DAY_SECONDS},
    {"log-requests", NULL, "write a line to stderr for each request", FLAG_SWITCH, AT(log_requests)},
    {"limit", "KEY=VALUE", "a budget for every job, in place of the policy's", FLAG_LIMIT},
    {"jobs", "N", "artifacts parsed at once (the number of processors)", FLAG_POOL},
    {"pool-bytes", "SIZE", "the memory that all jobs share", FLAG_POOL},
    {"seal", "MODE", "auto, strict or filter", FLAG_POOL},
    {"worker", "PATH", "the glovebox-worker program", FLAG_POOL},
    {"policy", "FILE", "a policy; SIGHUP reads it again", FLAG_POOL},
    {"events", "FILE", "an event log to append to", FLAG_POOL},
    {"events-sync", NULL, "put each event on the disk before going on", FLAG_POOL},
    {"quarantine", "DIR", "keep each artifact whose job ends in worker.*", FLAG_POOL},
    {"quarantine-bytes", "N", "the size cap of that folder (1G)", FLAG_POOL},
    {0},
};

void flags_print_help(FILE *out)
{
    fputs("usage: glovebox serve [--listen unix:PATH|HOST:PORT]\n\n"
          "Scan and read files over HTTP: POST /v1/scan, POST /v1/read, GET /healthz, GET /metrics.\n\n"
          "Options, with their defaults:\n",
          out);
    for (const flag *each = flags; each->name; each++) {
        int width = fprintf(out, "      --%s", each->name);
        if (each->form)
            width += fprintf(out, " %s", each->form);
        fprintf(out, "%*s%s", HELP_COLUMN - width, "", each->help);
        if (each->initial)
            fprintf(out, " (%s)", each->initial);
        fputc('\n', out);
    }
    fputs("\nSIGTERM or SIGINT drains. A second one, or SIGQUIT, halts every job at once.\n", out);
}

static bool set_number(const flag *given, const char *text, uint64_t *ret_number)
{
    char *end;
    uint64_t number = strtoull(text, &end, given->kind == FLAG_MODE ? 8 : 10);
    if (isdigit((unsigned char)*text) && !*end && number >= given->least && number <= given->most) {
        *ret_number = number;
        return true;
    }
    if (given->kind == FLAG_MODE)
        return SERVE_FAIL("--%s takes an octal mode such as 660, not '%s'", given->name, text);
    return SERVE_FAIL("--%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'", given->name,
                      given->least, given->most, text);
}

static bool add_limit(const char *pair, serve_settings *settings)
{
    serve_limit *limit = &settings->limits[settings->limit_count];
    size_t key_size = strcspn(pair, "=");
    if (!pair[key_size] || key_size >= sizeof limit->key)
        return SERVE_FAIL("--limit takes KEY=VALUE, not '%s'", pair);
    snprintf(limit->key, sizeof limit->key, "%.*s", (int)key_size, pair);
    limit->value = pair + key_size + 1;
    settings->limit_count++;
    return true;
}

static bool apply(const flag *given, const char *value, gb_config *config, serve_settings *settings)
{
    void *field = (char *)settings + given->offset;
    switch (given->kind) {
    case FLAG_TEXT:
        *(const char **)field = value;
        return true;
    case FLAG_SWITCH:
        *(bool *)field = true;
        return true;
    case FLAG_SIZE:
        return size_of_text(value, field) ||
               SERVE_FAIL("--%s takes a size such as %s, not '%s'", given->name, given->initial, value);
    case FLAG_LIMIT:
        return add_limit(value, settings);
    case FLAG_POOL:
        if (strcmp(given->name, "policy") == 0)
            settings->policy = value;
        return gb_config_set(config, given->name, value).code == GB_OK || SERVE_FAIL("%s", gb_last_error());
    default:
        return set_number(given, value, field);
    }
}

/* `word` is --NAME or --NAME=VALUE. */
static const flag *find_flag(const char *word)
{
    size_t size = strcspn(word, "=");
    for (const flag *each = flags; each->name && strncmp(word, "--", 2) == 0; each++) {
        if (size == 2 + strlen(each->name) && strncmp(word + 2, each->name, size - 2) == 0)
            return each;
    }
    return NULL;
}

bool flags_parse(int argc, char **argv, gb_config *config, serve_settings *settings)
{
    for (const flag *each = flags; each->name; each++) {
        if (each->initial && !apply(each, each->initial, config, settings))
            return false;
    }
    for (int i = 1; i < argc; i++) {
        /* Every command takes --json. The service's answers are JSON anyway. */
        if (strcmp(argv[i], "--json") == 0)
            continue;
        const flag *given = find_flag(argv[i]);
        const char *equals = strchr(argv[i], '=');
        if (!given)
            return SERVE_FAIL("serve does not take '%s'; try 'glovebox serve --help'", argv[i]);
        if (!given->form && equals)
            return SERVE_FAIL("--%s takes no value", given->name);
        if (given->form && !equals && i + 1 == argc)
            return SERVE_FAIL("--%s needs %s", given->name, given->form);

        const char *value = "true";
        if (given->form)
            value = equals ? equals + 1 : argv[++i];
        if (!apply(given, value, config, settings))
            return false;
    }
    return true;
}
