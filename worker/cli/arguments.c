#include "worker/cli/arguments.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "worker/cli/terminal.h"

const flag flags[] = {
    {"output", 'o', TAKES_OUTPUT, "PATH", "write here, and only if the artifact is accepted"},
    {"directory", 'C', TAKES_FOLDER, "DIR", "the folder to extract into; nothing in it is overwritten"},
    {"context", 0, TAKES_CONTEXT, "FILE", "the JSON object that the template is rendered over"},
    {"head", 0, TAKES_HEAD, "HASH", "a hash noted earlier, which must still be in the log"},
    {"json", 0, TAKES_JSON, NULL, "print JSON, even on a terminal"},
    {"format", 0, TAKES_REQUEST, "NAME", "skip detection"},
    {"name", 0, TAKES_REQUEST, "NAME", "the artifact's name, for stdin"},
    {"in-place", 0, TAKES_REQUEST, NULL, "take no snapshot; only for files that cannot change"},
    {"limit", 0, TAKES_REQUEST, "KEY=VALUE", "set a budget; may be repeated"},
    {"jobs", 'j', TAKES_CONTROL, "N", "how many artifacts to parse at once (default: one per processor)"},
    {"pool-bytes", 0, TAKES_CONTROL, "SIZE", "the memory that all jobs share (default: the machine's)"},
    {"policy", 0, TAKES_CONTROL, "FILE", "limits, formats, rulings and approvals"},
    {"events", 0, TAKES_CONTROL, "FILE", "append to this hash-chained event log"},
    {"events-sync", 0, TAKES_CONTROL, NULL, "put each event on the disk before going on"},
    {"quarantine", 0, TAKES_CONTROL, "DIR", "keep each artifact that kills its worker, with its report"},
    {"quarantine-bytes", 0, TAKES_CONTROL, "SIZE", "the cap on that folder (default: 1G)"},
    {"seal", 0, TAKES_SANDBOX, "auto|strict|filter", "how the four system calls are enforced"},
    {"worker", 0, TAKES_SANDBOX, "PATH", "another glovebox-worker than the installed one"},
    {0},
};

static bool succeeded(gb_status status)
{
    if (status.code != GB_OK)
        complain("%s", gb_last_error());
    return status.code == GB_OK;
}

static gb_value find_named(gb_value list, const char *name)
{
    for (gb_iter items = gb_value_iter(list); items.left > 0;) {
        gb_value item = gb_iter_next(&items);
        if (strcmp(text_at(item, "name"), name) == 0)
            return item;
    }
    return (gb_value){0};
}

static bool set_limit(arguments *given, const char *pair)
{
    char key[64];
    const char *equals = strchr(pair, '=');
    snprintf(key, sizeof key, "%.*s", (int)strcspn(pair, "="), pair);
    if (equals && find_named(gb_value_get(given->catalog, "limits"), key).at)
        return succeeded(gb_request_set(given->request, key, equals + 1));
    complain("--limit takes KEY=VALUE with a key that `glovebox %s --help` lists, not \"%s\"",
             given->command->name, pair);
    return false;
}

static bool apply(arguments *given, const flag *known, const char *value)
{
    if (known->group & (TAKES_SANDBOX | TAKES_CONTROL))
        return succeeded(gb_config_set(given->config, known->name, value));
    if (strcmp(known->name, "limit") == 0)
        return set_limit(given, value);
    if (known->group & (TAKES_OUTPUT | TAKES_FOLDER))
        given->output = value;
    else if (known->group == TAKES_CONTEXT)
        given->context = value;
    else if (known->group == TAKES_HEAD)
        given->head = value;
    else if (known->group == TAKES_JSON)
        given->wants_json = strcmp(value, "false") != 0;
    else if (strcmp(known->name, "name") == 0)
        given->name = value;
    else if (strcmp(known->name, "to") == 0)
        given->to = value;
    return known->group != TAKES_REQUEST || succeeded(gb_request_set(given->request, known->name, value));
}

/* `name` is a long name, or one letter. */
static bool find_flag(const arguments *given, const char *name, flag *ret_flag)
{
    for (const flag *known = flags; known->name; known++) {
        if (strcmp(known->name, name) == 0 || (known->letter && name[0] == known->letter && !name[1])) {
            *ret_flag = *known;
            return (known->group & given->command->takes) != 0;
        }
    }
    gb_value option = find_named(gb_value_get(given->catalog, "options"), name);
    const char *form = text_at(option, "form");
    *ret_flag =
        (flag){.name = text_at(option, "name"), .group = TAKES_REQUEST, .form = form[0] ? form : NULL};
    return option.at && (given->command->takes & TAKES_REQUEST);
}

/* Takes --name, --name=value, --name value, -x value or -xvalue, and moves `words` past it. */
static bool read_flag(arguments *given, char ***words)
{
    const char *word = *(*words)++;
    bool is_long = word[1] == '-';
    const char *start = word + 1 + is_long;
    const char *end = is_long ? start + strcspn(start, "=") : start + 1;
    const char *value = *end ? end + is_long : NULL;
    char name[64];
    flag known;
    snprintf(name, sizeof name, "%.*s", (int)(end - start), start);
    if (strcmp(name, is_long ? "help" : "h") == 0) {
        given->wants_help = true;
        return true;
    }
    if (!find_flag(given, name, &known)) {
        complain("%s does not take %s; see `glovebox %s --help`", given->command->name, word,
                 given->command->name);
        return false;
    }
    if (!value)
        value = known.form ? **words : "true";
    if (!value) {
        complain("%s needs a value: %s", word, known.form);
        return false;
    }
    *words += value == **words;
    return apply(given, &known, value);
}

bool arguments_read(arguments *given, char **words)
{
    const command *chosen = given->command;
    if (!succeeded(gb_config_new(&given->config)) ||
        !succeeded(gb_request_new(chosen->action, &given->request)))
        return false;
    given->operands = words;
    for (bool takes_flags = true; *words;) {
        if (takes_flags && strcmp(*words, "--") == 0) {
            takes_flags = false;
            words++;
        } else if (!takes_flags || (*words)[0] != '-' || !(*words)[1]) {
            given->operands[given->operand_count++] = *words++;
        } else if (!read_flag(given, &words)) {
            return false;
        }
    }
    size_t count = given->operand_count;
    if (given->wants_help || (count >= chosen->min_operands && count <= chosen->max_operands))
        return true;
    complain("usage: glovebox %s %s", chosen->name, chosen->operands);
    return false;
}

void arguments_clear(arguments *given)
{
    gb_config_free(given->config);
    gb_request_free(given->request);
}

bool arguments_want_prose(const arguments *given)
{
    return !given->wants_json && isatty(STDOUT_FILENO);
}
