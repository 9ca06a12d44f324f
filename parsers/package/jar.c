/* Java archives. Any zip can be put on a class path, so all that is in here is optional. */
#include "parsers/package/jar.h"
#include "parsers/document/xml.h"
#include "worker/wire/purl.h"

static bool is_manifest(gb_bytes name)
{
    return gb_bytes_is_caseless(name, "META-INF/MANIFEST.MF");
}

static bool is_index(gb_bytes name)
{
    return gb_bytes_is(name, "META-INF/INDEX.LIST");
}

/* javac loads every plugin on the class path, and starts those that ask for it. So does Groovy's compiler. */
static bool is_plugin_list(gb_bytes name)
{
    return gb_bytes_is(name, "META-INF/services/com.sun.source.util.Plugin") ||
           gb_bytes_is(name, "META-INF/services/org.codehaus.groovy.transform.ASTTransformation") ||
           gb_bytes_is(name, "META-INF/groovy/org.codehaus.groovy.transform.ASTTransformation");
}

static bool is_processor_list(gb_bytes name)
{
    return gb_bytes_is(name, "META-INF/services/javax.annotation.processing.Processor") ||
           is_plugin_list(name);
}

static bool declares_hooks(gb_bytes name)
{
    return is_manifest(name) || is_processor_list(name) || gb_jar_is_module_descriptor(name);
}

static bool keeps(gb_bytes name)
{
    return declares_hooks(name) || is_index(name) || gb_jar_is_properties(name) ||
           gb_jar_is_in_maven_folder(name, "pom.xml");
}

/* Shading leaves several licences and service lists under one name, but no doubt about code is harmless. */
static bool allows_duplicate(gb_bytes name)
{
    bool is_signature =
        gb_bytes_starts_caseless(name, "META-INF/") && gb_name_has_suffix(name, ".SF .RSA .DSA .EC");
    return !is_signature && !is_manifest(name) && !gb_name_has_suffix(name, ".class .jar");
}

/* The compiler needs no manifest to run what a zip on its class path declares. */
static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    (void)ret_root;
    bool is_marked = gb_find_member(listing, declares_hooks) || gb_find_member(listing, is_index) ||
                     gb_find_member(listing, gb_jar_is_properties);
    return is_marked ? GB_FIT_LIKELY : GB_FIT_IF_CLAIMED;
}

/* A shaded jar has those of all that it took in. Its own is the one that the caller expects, or else the
 * longest that the file is named after. */
static const gb_record *find_own_properties(const gb_package *package, const gb_listing *part)
{
    GB_AUTO(gb_buffer) name = {0};
    const gb_record *only = gb_find_member(part, gb_jar_is_properties);
    const gb_record *named = NULL;
    size_t named_size = 0;
    GB_EACH_RECORD (record, part) {
        if (!gb_jar_is_properties(record->name))
            continue;
        if (gb_package_is_expected_as(package, gb_jar_name(&name, record->kept),
                                      gb_jar_version(record->kept)))
            return record;
        gb_bytes artifact = gb_jar_property(record->kept, "artifactId");
        gb_bytes after = gb_bytes_slice(part->parse->name, artifact.size, 1);
        if (gb_bytes_starts(part->parse->name, artifact) && gb_bytes_span(after, "-.") > 0 &&
            artifact.size > named_size) {
            named = record;
            named_size = artifact.size;
        }
        if (only && !gb_bytes_equal(only->name, record->name))
            only = NULL;
    }
    return only ? only : named;
}

/* Gradle writes no pom.properties, so all that a jar has may be those of a library that it took in. They are
 * taken for that if the file has the expected name, and they share neither group nor artifact with it. */
static bool is_shaded_in(const gb_package *package, const gb_listing *part, const gb_record *properties)
{
    gb_purl expected;
    if (!package->expected || !gb_purl_split(gb_bytes_of(package->expected), &expected))
        return false;
    gb_bytes artifact = expected.name;
    gb_bytes group = gb_bytes_split(&artifact, '/');
    return artifact.size > 0 && gb_bytes_starts(part->parse->name, artifact) &&
           !gb_bytes_equal(gb_jar_property(properties->kept, "groupId"), group) &&
           !gb_bytes_equal(gb_jar_property(properties->kept, "artifactId"), artifact);
}

static const char *scope_of(gb_value dependency)
{
    gb_value scope = gb_xml_child_text(dependency, "scope");
    if (gb_value_is(scope, "test"))
        return "dev";
    if (gb_value_is(scope, "provided") || gb_value_is(scope, "system"))
        return "peer";
    return gb_value_is(gb_xml_child_text(dependency, "optional"), "true") ? "optional" : "runtime";
}

/* No installer reads this copy of the POM, so what is wrong with it is no finding. */
static bool read_pom(const gb_parse *parse, gb_bytes text, gb_tape *out)
{
    GB_AUTO(gb_quiet) quiet = {0};
    gb_quiet_start(&quiet, parse);
    return gb_xml_read(&quiet.parse, text, NULL, out);
}

static void add_from_pom(gb_package *package, const gb_listing *part, const gb_record *properties)
{
    GB_AUTO(gb_buffer) text = {0};
    gb_buffer_add(&text, properties->name.data, properties->name.size - strlen("properties"));
    gb_buffer_add_string(&text, "xml");
    const gb_record *pom = gb_listing_find(part, gb_buffer_bytes(&text));
    GB_AUTO(gb_tape) tape = {0};
    if (!pom || !pom->kept.data || !read_pom(part->parse, pom->kept, &tape))
        return;
    GB_EACH_ITEM (license, gb_value_get(gb_xml_child(gb_tape_root(&tape), "licenses"), "children"))
        gb_package_add_license(package, gb_value_bytes(gb_xml_child_text(license, "name")));
    package->knows_dependencies = true;
    GB_EACH_ITEM (item, gb_value_get(gb_xml_child(gb_tape_root(&tape), "dependencies"), "children")) {
        gb_bytes name = gb_jar_coordinates(&text, gb_value_bytes(gb_xml_child_text(item, "groupId")),
                                           gb_value_bytes(gb_xml_child_text(item, "artifactId")));
        gb_package_add_dependency(package, name, gb_value_bytes(gb_xml_child_text(item, "version")),
                                  scope_of(item));
    }
}

/* A long value goes on in the next line, after a space. */
static gb_bytes unfold(gb_buffer *out, gb_bytes value)
{
    gb_buffer_add_bytes(out, gb_take_line(&value));
    while (value.size > 0)
        gb_buffer_add_bytes(out, gb_bytes_from(gb_take_line(&value), 1));
    return gb_buffer_bytes(out);
}

/* Java decodes a URL, trims any control from its ends, and cuts it at a "#". */
static bool is_plain_path(gb_bytes url)
{
    for (size_t i = 0; i < url.size; i++) {
        if (url.data[i] < ' ')
            return false;
    }
    return gb_bytes_span_not(url, ":%#?") == url.size;
}

/* Java opens these as well. Most are the names of jars beside this one, which get no note. */
static void note_class_path(const gb_package *package, const gb_record *manifest, gb_bytes key, gb_bytes urls)
{
    while (urls.size > 0) {
        gb_bytes url = gb_bytes_split(&urls, ' ');
        if (gb_path_is_absolute(url) || gb_path_escapes(url) || !is_plain_path(url))
            gb_add_finding(gb_package_host(package), GB_NOTE_URL_DEPENDENCY,
                           GB_AT(.member = manifest->entry.path, .object = key, .target = url), NULL);
    }
}

/* Java up to 17 opens the jars that an index names. One that is too large to keep may name any. */
static void note_indexed_jars(const gb_package *package, const gb_record *index)
{
    if (!index->kept.data && index->entry.size > 0)
        gb_add_finding(gb_package_host(package), GB_NOTE_URL_DEPENDENCY, GB_AT(.member = index->entry.path),
                       "the index is too large to read");
    for (gb_bytes rest = index->kept; rest.size > 0;) {
        gb_bytes line = gb_take_line(&rest);
        if (gb_bytes_ends(line, GB_LITERAL(".jar")))
            note_class_path(package, index, GB_NO_TEXT, line);
    }
}

/* The loader of agents unfolds a key too. */
static bool names_agent(gb_bytes folded_key)
{
    GB_AUTO(gb_buffer) text = {0};
    gb_bytes key = unfold(&text, folded_key);
    return key.data &&
           (gb_bytes_is_caseless(key, "Premain-Class") || gb_bytes_is_caseless(key, "Agent-Class") ||
            gb_bytes_is_caseless(key, "Launcher-Agent-Class"));
}

/* To Java 8 a lone CR ends no line, and so no section. It parts two URLs as a space does. */
static void note_class_path_of_java_8(const gb_package *package, const gb_record *manifest)
{
    GB_AUTO(gb_buffer) joined = {0};
    bool differs = false;
    for (gb_bytes rest = manifest->kept; rest.size > 0; rest = gb_bytes_from(rest, 1)) {
        bool is_lone = rest.data[0] == '\r' && !gb_bytes_starts(rest, GB_LITERAL("\r\n"));
        gb_buffer_add_byte(&joined, is_lone ? ' ' : rest.data[0]);
        differs |= is_lone;
    }
    gb_bytes rest = gb_buffer_bytes(&joined);
    for (gb_bytes key, value; differs && gb_fields_next(&rest, &key, &value);) {
        GB_AUTO(gb_buffer) text = {0};
        if (gb_bytes_is_caseless(key, "Class-Path"))
            note_class_path(package, manifest, key, unfold(&text, value));
    }
}

static void read_manifest(gb_package *package, const gb_record *manifest)
{
    gb_bytes rest = manifest->kept;
    for (gb_bytes key, value; gb_fields_next(&rest, &key, &value);) {
        GB_AUTO(gb_buffer) text = {0};
        if (names_agent(key))
            gb_package_add_hook(package, "agent", manifest, unfold(&text, value));
        else if (gb_bytes_is_caseless(key, "Class-Path"))
            note_class_path(package, manifest, key, unfold(&text, value));
    }
    note_class_path_of_java_8(package, manifest);
}

static void add_processors(gb_package *package, const gb_record *list)
{
    for (gb_bytes rest = list->kept; rest.size > 0;) {
        gb_bytes class_name = gb_text_trim(gb_bytes_before(gb_take_line(&rest), '#'));
        if (class_name.size > 0)
            gb_package_add_hook(package,
                                is_plugin_list(list->name) ? "compiler-plugin" : "annotation-processor", list,
                                class_name);
    }
}

static bool add_hooks(gb_package *package, const gb_listing *part, const gb_record *file)
{
    if (!gb_require_manifest(part, file, "manifest"))
        return false;
    if (is_manifest(file->name))
        read_manifest(package, file);
    else if (is_processor_list(file->name))
        add_processors(package, file);
    else
        gb_jar_add_module_services(package, file);
    return true;
}

static bool read_jar(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    (void)kind;
    GB_EACH_RECORD (record, part) {
        if (record->entry.type != GB_ENTRY_DIR && declares_hooks(record->name) &&
            !add_hooks(package, part, record))
            return false;
        if (is_index(record->name))
            note_indexed_jars(package, record);
    }
    if (package->is_rival)
        return true;
    const gb_record *properties = find_own_properties(package, part);
    if (properties && is_shaded_in(package, part, properties))
        properties = NULL;
    if (!gb_jar_add_bundled(package, part, properties))
        return false;
    if (!properties)
        return true;
    GB_AUTO(gb_buffer) name = {0};
    gb_package_identify(package, gb_jar_name(&name, properties->kept), gb_jar_version(properties->kept));
    add_from_pom(package, part, properties);
    return true;
}

const gb_ecosystem gb_jar_ecosystem = {
    .name = "jar",
    .suffixes = ".jar .war .ear",
    .purl_type = "maven",
    .namespace_end = ':',
    .may_be_nameless = true,
    .containers = GB_IN_ZIP,
    .rules = {.is_package = true, .forms = GB_FORM_FOLDER_BY_MODE, .allows_duplicate = allows_duplicate},
    .keeps = keeps,
    .detect = detect,
    .read = read_jar,
};
