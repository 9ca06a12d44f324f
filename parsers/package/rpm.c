/* rpm packages. All that they declare is in the header; the tags are those of rpmtag.h. */
#include "parsers/package/ecosystem.h"
#include "parsers/package/rpm_files.h"

#define TIME_DIGITS 8

enum {
    TAG_NAME = 1000,
    TAG_VERSION = 1001,
    TAG_RELEASE = 1002,
    TAG_EPOCH = 1003,
    TAG_LICENSE = 1014,
    TAG_PROVIDED_NAMES = 1047,
    TAG_PROVIDED_VERSIONS = 1113,
    SENSE_LESS = 1 << 1,
    SENSE_GREATER = 1 << 2,
    SENSE_EQUAL = 1 << 3,
};

static const struct {
    const char *scope;
    uint32_t names;
    uint32_t versions;
    uint32_t flags;
} relations[] = {
    {"runtime", 1049, 1050, 1048},  /* Requires */
    {"optional", 5046, 5047, 5048}, /* Recommends */
    {"optional", 5049, 5050, 5051}, /* Suggests */
};

static const struct {
    const char *kind;
    uint32_t scripts;
    uint32_t interpreters;
} scriptlets[] = {
    {"pretrans", 1151, 1153},  {"pre", 1023, 1085},         {"post", 1024, 1086},
    {"posttrans", 1152, 1154}, {"preuntrans", 5103, 5105},  {"preun", 1025, 1087},
    {"postun", 1026, 1088},    {"postuntrans", 5104, 5106}, {"verifyscript", 1079, 1091},
    {"trigger", 1065, 1092},   {"filetrigger", 5066, 5067}, {"transfiletrigger", 5076, 5077},
};

static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    (void)listing;
    (void)ret_root;
    return GB_FIT_SURE;
}

static void identify(gb_package *package, const gb_rpm_header *header)
{
    GB_AUTO(gb_buffer) version = {0};
    gb_rpm_values epochs = gb_rpm_find(header, TAG_EPOCH);
    uint32_t epoch;
    if (gb_rpm_next_number(&epochs, &epoch))
        gb_buffer_printf(&version, "%u:", epoch);
    gb_buffer_add_bytes(&version, gb_rpm_text(header, TAG_VERSION));
    gb_buffer_add_byte(&version, '-');
    gb_buffer_add_bytes(&version, gb_rpm_text(header, TAG_RELEASE));
    gb_package_identify(package, gb_rpm_text(header, TAG_NAME), gb_buffer_bytes(&version));
}

/* "rpmlib(...)" names a feature of rpm itself, not a package. */
static void add_relations(gb_package *package, const gb_rpm_header *header, size_t row)
{
    gb_rpm_values names = gb_rpm_find(header, relations[row].names);
    gb_rpm_values versions = gb_rpm_find(header, relations[row].versions);
    gb_rpm_values all_flags = gb_rpm_find(header, relations[row].flags);
    GB_AUTO(gb_buffer) requirement = {0};
    for (gb_bytes name; gb_rpm_next_text(&names, &name);) {
        gb_bytes version = GB_NO_TEXT;
        uint32_t flags = 0;
        gb_rpm_next_text(&versions, &version);
        gb_rpm_next_number(&all_flags, &flags);
        requirement.size = 0;
        gb_buffer_printf(&requirement, "%s%s%s %.*s", flags & SENSE_LESS ? "<" : "",
                         flags & SENSE_GREATER ? ">" : "", flags & SENSE_EQUAL ? "=" : "", GB_SHOW(version));
        if (!gb_bytes_starts(name, GB_LITERAL("rpmlib(")))
            gb_package_add_dependency(package, name, gb_buffer_bytes(&requirement), relations[row].scope);
    }
}

static bool is_other_than_text(const gb_rpm_header *header, uint32_t tag)
{
    return gb_rpm_type(header, tag) != 0 && !gb_rpm_find(header, tag).is_text;
}

/* A scriptlet may be an interpreter alone, as in "%post -p /sbin/ldconfig". */
static void add_scriptlets(gb_package *package, const gb_rpm_header *header, size_t row)
{
    gb_rpm_values scripts = gb_rpm_find(header, scriptlets[row].scripts);
    gb_rpm_values interpreters = gb_rpm_find(header, scriptlets[row].interpreters);
    if (is_other_than_text(header, scriptlets[row].scripts) ||
        is_other_than_text(header, scriptlets[row].interpreters))
        gb_package_add_hook(package, "unknown", NULL, GB_NO_TEXT);
    for (bool is_first = true;; is_first = false) {
        gb_bytes script = GB_NO_TEXT;
        gb_bytes interpreter = GB_NO_TEXT;
        bool has_interpreter = gb_rpm_next_text(&interpreters, &interpreter);
        if (!gb_rpm_next_text(&scripts, &script) && !(is_first && has_interpreter))
            return;
        gb_package_add_hook(package, scriptlets[row].kind, NULL, script.size > 0 ? script : interpreter);
    }
}

static bool is_account(gb_bytes name)
{
    static const char *const kinds[] = {"user", "group", "groupmember", NULL};
    return gb_bytes_has(name, '(') && gb_word_index(kinds, gb_bytes_before(name, '(')) >= 0;
}

/* From 4.19 on, rpm decodes the version of a provided account into lines for systemd-sysusers, and runs that.
 */
static void add_accounts(gb_package *package, const gb_rpm_header *header)
{
    gb_rpm_values names = gb_rpm_find(header, TAG_PROVIDED_NAMES);
    gb_rpm_values versions = gb_rpm_find(header, TAG_PROVIDED_VERSIONS);
    for (gb_bytes name; gb_rpm_next_text(&names, &name);) {
        gb_bytes version = GB_NO_TEXT;
        gb_rpm_next_text(&versions, &version);
        if (is_account(name) && version.size > 0)
            gb_package_add_hook(package, "sysusers", NULL, GB_NO_TEXT);
    }
}

/* A file waits under its name, a semicolon and the time in hex, which can be guessed. */
static bool is_working_name(gb_bytes part)
{
    gb_bytes end = gb_bytes_from(part, part.size - GB_MIN(part.size, 1 + TIME_DIGITS));
    return gb_bytes_starts(end, GB_LITERAL(";")) &&
           gb_bytes_span(gb_bytes_from(end, 1), "0123456789abcdef") == TIME_DIGITS;
}

/* The database holds every package's scriptlets and triggers. Debian's rpm keeps it in a home folder. */
static bool is_in_database(gb_bytes path)
{
    return gb_text_has(path, "var/lib/rpm/") || gb_text_has(path, "sysimage/rpm/") ||
           gb_text_has(path, ".rpmdb/");
}

static void add_planted_records(gb_package *package, const gb_listing *payload)
{
    gb_resolve_names(payload);
    GB_EACH_RECORD (record, payload) {
        if (record->entry.type != GB_ENTRY_DIR &&
            (is_in_database(record->name) || is_in_database(record->entry.path)))
            gb_package_add_hook(package, "unknown", record, GB_NO_TEXT);
    }
}

static bool read_rpm(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    (void)kind;
    const gb_rpm_header *header = &part->rpm->header;
    if (gb_rpm_text(header, TAG_NAME).size == 0)
        return gb_fail(part->parse, GB_MALFORMED_PACKAGE, NULL, "the header has no name");
    identify(package, header);
    gb_package_add_license(package, gb_rpm_text(header, TAG_LICENSE));
    package->knows_dependencies = true;
    for (size_t i = 0; i < GB_COUNT(relations); i++)
        add_relations(package, header, i);
    for (size_t i = 0; i < GB_COUNT(scriptlets); i++)
        add_scriptlets(package, header, i);
    add_accounts(package, header);
    gb_refuse_working_names(part, "rpm", is_working_name);
    if (!gb_rpm_check_files(part))
        return false;
    add_planted_records(package, part);
    return true;
}

const gb_ecosystem gb_rpm_ecosystem = {
    .name = "rpm",
    .suffixes = GB_RPM_SUFFIXES,
    .purl_type = "rpm",
    .containers = GB_IN_RPM,
    .rules = {.is_package = true, .is_system = true},
    .detect = detect,
    .read = read_rpm,
};
