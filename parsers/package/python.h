/* What the ecosystems that hold Python code share. */
#pragma once

#include "parsers/package/ecosystem.h"

/* Takes the name, version and licences from Python's core metadata. */
void gb_python_identify(gb_package *package, const gb_listing *part, const gb_record *metadata);
/* Adds the Requires-Dist fields of that metadata, or one such requirement. */
void gb_python_add_requirements(gb_package *package, const gb_record *metadata);
void gb_python_add_requirement(gb_package *package, const gb_record *manifest, gb_bytes text,
                               const char *scope);

/* Where a package's members land. */
typedef struct {
    /* The path from the root of the environment, or no text for a member that goes to site-packages. */
    gb_bytes (*path_in_environment)(gb_bytes name);
    bool is_partial; /* another layer is unpacked into the same folder */
} gb_python_layout;

/* Whether site.py reads the member when the interpreter starts. */
bool gb_python_is_startup_file(const gb_python_layout *layout, gb_bytes name);
/* Adds a hook for each member that has code run when the interpreter starts. */
void gb_python_add_startup_hooks(gb_package *package, const gb_listing *part, const gb_python_layout *layout);
/* Adds a hook for each member that pip imports after it has unpacked a wheel. */
void gb_python_add_pip_hooks(gb_package *package, const gb_listing *part, const gb_python_layout *layout);
/* conda compiles noarch packages with the environment's Python, from the environment's root. Adds a hook for
 * each member that this may import. */
void gb_python_add_compiler_hooks(gb_package *package, const gb_listing *part, bool is_partial);

/* No version of Python splits or trims such a name, and no system changes more than its case. */
bool gb_python_is_plain_name(gb_bytes name);
/* Takes the next line, as str.splitlines does. */
gb_bytes gb_python_take_line(gb_bytes *rest);
/* `entry` is "name = module:function". A name that leads out of the folder of scripts is a finding. */
void gb_python_check_script_name(const gb_listing *part, const gb_record *manifest, gb_bytes entry);

/* Whether some system could take a path for that of a setup.py or a pyproject.toml. */
bool gb_python_may_be_build_file(gb_bytes name);
