#include "parsers/package/nupkg_build.h"

#include <ctype.h>

#include "parsers/document/xml.h"

#define ASSEMBLY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.,= "
#define PROVIDER_MARK "TypeProviderAssemblyAttribute"

/* NuGet fills in or merges such a file, and gives the result the shorter name. */
static gb_bytes name_in_project(gb_bytes name)
{
    if (gb_name_has_suffix(name, ".pp"))
        name.size -= strlen(".pp");
    else if (gb_name_has_suffix(name, ".transform"))
        name.size -= strlen(".transform");
    return gb_name_on_windows(name);
}

/* A transform can import an assembly, and Visual Studio runs a text template as soon as it is added. A list
 * of resources or licences names files to embed and types to load. MSBuild imports some files by their name.
 * An F# script can refer to any assembly, whose type providers then run. */
static bool is_active_content(gb_bytes name)
{
    return gb_bytes_starts_caseless(name, "content") &&
           gb_name_has_suffix(
               name_in_project(name),
               ".install.xdt .uninstall.xdt .tt .resx .resw .licx .fsx .fsscript .props .targets .rsp");
}

/* Old packers escaped a space, a plus or an at sign twice. */
static bool has_odd_escape(gb_bytes name)
{
    for (gb_bytes_split(&name, '%'); name.size >= 2; gb_bytes_split(&name, '%')) {
        gb_bytes code = gb_bytes_slice(name, 0, 2);
        bool is_usual =
            gb_bytes_is(code, "20") || gb_bytes_is_caseless(code, "2b") || gb_bytes_is(code, "40");
        if (isxdigit(code.data[0]) && isxdigit(code.data[1]) && !is_usual)
            return true;
    }
    return false;
}

/* NuGet pastes a name into a project's text as it is. MSBuild then splits it into several paths, calls its
 * functions and decodes it once more. Those of content files also stand between quotes in a condition. */
static bool has_msbuild_syntax(gb_bytes name)
{
    if (gb_bytes_starts_caseless(name, "contentFiles/") && gb_bytes_has(name, '\''))
        return true;
    return gb_bytes_has(name, ';') || gb_text_has(name, "$(") || gb_text_has(name, "@(") ||
           gb_text_has(name, "%(") || has_odd_escape(name);
}

bool gb_nupkg_may_steer_build(gb_bytes name)
{
    return is_active_content(name) || has_msbuild_syntax(name);
}

void gb_nupkg_add_odd_assemblies(gb_package *package, const gb_record *manifest, gb_value assemblies)
{
    GB_EACH_ITEM (assembly, gb_value_get(assemblies, "children")) {
        gb_bytes name = gb_value_bytes(gb_xml_attribute(assembly, "assemblyName"));
        if (gb_bytes_span(name, ASSEMBLY_LETTERS) < name.size)
            gb_package_add_hook(package, "unknown", manifest, name);
    }
}

static bool is_referenced_assembly(gb_bytes name)
{
    return (gb_bytes_starts_caseless(name, "lib/") || gb_bytes_starts_caseless(name, "ref/")) &&
           gb_name_has_suffix(name, ".dll .exe .winmd");
}

/* An assembly spells out the name of each attribute that it has. */
static bool add_type_provider(void *context, const gb_record *file, gb_source *content)
{
    const size_t overlap = strlen(PROVIDER_MARK) - 1;
    if (!is_referenced_assembly(file->name))
        return true;
    while (gb_source_fill(content, overlap + 1)) {
        if (content->window.size <= overlap)
            return true;
        if (gb_text_has(content->window, PROVIDER_MARK)) {
            gb_package_add_hook(context, "analyzer", file, GB_NO_TEXT);
            return true;
        }
        gb_source_consume(content, content->window.size - overlap);
    }
    return false;
}

bool gb_nupkg_add_type_providers(gb_package *package, const gb_listing *part)
{
    return !gb_find_member(part, is_referenced_assembly) ||
           gb_read_files_again(part, add_type_provider, package);
}
