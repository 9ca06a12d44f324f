#include "worker/wire/families/package.h"

#include "worker/wire/families/archive.h"

static const gb_rule_field dependency_fields[] = {
    {"name", &gb_text_rule, 0, "The package that is needed"},
    {"requirement", &gb_text_rule, GB_NULLABLE, "Which versions, in the ecosystem's own syntax"},
    {"scope", GB_WORDS("runtime", "optional", "peer", "build", "dev"), 0, "When it is needed"},
    {0},
};
static const gb_rule dependency_rule = GB_RECORD(dependency_fields);

static const gb_rule_field hook_fields[] = {
    {"kind", &gb_text_rule, 0, "The ecosystem's name for the hook"},
    {"member", &gb_text_rule, GB_NULLABLE, "The member that holds or declares it"},
    {"command", &gb_text_rule, GB_NULLABLE, "What is run, where the package spells it out"},
    {0},
};
static const gb_rule hook_rule = GB_RECORD(hook_fields);

static const gb_rule_field package_fields[] = {
    {"ecosystem",
     GB_WORDS("wheel", "sdist", "npm", "crate", "gem", "jar", "nupkg", "go", "conda", "deb", "rpm"), 0,
     "The kind of package"},
    {"name", &gb_text_rule, GB_NULLABLE, "As the manifest writes it"},
    {"version", &gb_text_rule, GB_NULLABLE, "As the manifest writes it"},
    {"dependencies", GB_LIST_OF(&dependency_rule), GB_NULLABLE, "Null if the package does not say"},
    {"hooks", GB_LIST_OF(&hook_rule), 0, "Code that runs because the package is installed or built"},
    {0},
};
static const gb_rule package_rule = GB_RECORD(package_fields);

static const gb_rule_field result_fields[] = {
    {"kind", GB_WORDS("package"), 0, "An archive that an installer would take"},
    {"package", &package_rule, 0, "What its manifest says"},
    {"members", &gb_members_rule, 0, "In the order of the archive"},
    {0},
};
const gb_rule gb_package_result_rule = GB_RECORD(result_fields);
