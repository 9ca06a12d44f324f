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

/* XML is not among them: an Android build takes it for orders, and writes files at the paths that it names.
 */
static bool has_plain_kind(gb_bytes file)
{
    return !gb_bytes_has(file, '.') || gb_bytes_is(file, "_._") ||
           gb_name_has_suffix(file, ".cs .vb .fs .fsi .txt .md .pdf .csv .sql") ||
           gb_name_has_suffix(file, ".js .map .css .htm .html .ttf .otf .eot .woff .woff2") ||
           gb_name_has_suffix(file, ".png .jpg .jpeg .gif .bmp .ico .svg .webp");
}

/* Other settings may be a tool's, and choose the SDK, what a restore fetches or where output goes. */
static bool is_program_setting(gb_bytes file)
{
    return gb_bytes_is_caseless(file, "app.config") || gb_bytes_is_caseless(file, "web.config") ||
           (gb_bytes_starts_caseless(file, "appsettings.") && gb_name_has_suffix(file, ".json"));
}

/* Visual Studio runs these scripts, and the build reads hidden folders such as .git. */
static bool is_meant_for_a_tool(gb_bytes name, gb_bytes file)
{
    return gb_text_has(name, "/.") || gb_bytes_starts_caseless(file, "gulpfile.") ||
           gb_bytes_starts_caseless(file, "gruntfile.");
}

/* Content becomes part of the project, whose build acts on many kinds of file: it runs templates and
 * transforms, and loads the files and types that resources, markup and scripts name. So only the kinds that
 * it just compiles or copies pass. */
static bool is_active_content(gb_bytes name)
{
    gb_bytes file = gb_path_last_part(name_in_project(name));
    return gb_bytes_starts_caseless(name, "content") && gb_path_depth(name) > 0 &&
           (!(has_plain_kind(file) || is_program_setting(file)) || is_meant_for_a_tool(name, file));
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

/* The compiler's server drops controls and bars from a path, which may join two dots. Without the server, a
 * line break starts another argument. */
static bool is_changed_by_compiler(gb_bytes name)
{
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] < ' ' || name.data[i] == '|')
            return true;
    }
    return false;
}

bool gb_nupkg_may_steer_build(gb_bytes name)
{
    return is_active_content(name) || has_msbuild_syntax(name) || is_changed_by_compiler(name);
}

/* NuGet's packer allows the letters of any script. The keys of a runtime graph also have "+" and "#". */
void gb_nupkg_add_odd_id(gb_package *package, const gb_record *file, gb_bytes id)
{
    for (size_t i = 0; i < id.size; i++) {
        bool is_plain =
            id.data[i] >= 0x80 || isalnum(id.data[i]) || gb_bytes_span(gb_bytes_slice(id, i, 1), "-_.+#") > 0;
        if (!is_plain) {
            gb_package_add_hook(package, "unknown", file, id);
            return;
        }
    }
}

void gb_nupkg_add_odd_assemblies(gb_package *package, const gb_record *manifest, gb_value assemblies)
{
    GB_EACH_ITEM (assembly, gb_value_get(assemblies, "children")) {
        gb_bytes name = gb_value_bytes(gb_xml_attribute(assembly, "assemblyName"));
        if (gb_bytes_span(name, ASSEMBLY_LETTERS) < name.size)
            gb_package_add_hook(package, "unknown", manifest, name);
    }
}

static bool is_plain_action(gb_bytes action)
{
    return action.size == 0 || gb_bytes_is_caseless(action, "None") ||
           gb_bytes_is_caseless(action, "Compile") || gb_bytes_is_caseless(action, "Content") ||
           gb_bytes_is_caseless(action, "EmbeddedResource");
}

void gb_nupkg_add_odd_actions(gb_package *package, const gb_record *manifest, gb_value content_files)
{
    GB_EACH_ITEM (files, gb_value_get(content_files, "children")) {
        gb_bytes action = gb_value_bytes(gb_xml_attribute(files, "buildAction"));
        if (!is_plain_action(action))
            gb_package_add_hook(package, "unknown", manifest, action);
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
