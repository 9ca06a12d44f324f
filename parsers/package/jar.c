/* Java archives. Any zip can be put on a class path, so all that is in here is optional. */
#include "parsers/document/xml.h"
#include "parsers/package/ecosystem.h"

static bool is_manifest(gb_bytes name)
{
    return gb_bytes_is_caseless(name, "META-INF/MANIFEST.MF");
}

static bool is_processor_list(gb_bytes name)
{
    return gb_bytes_is(name, "META-INF/services/javax.annotation.processing.Processor");
}

static bool is_in_maven_folder(gb_bytes name, const char *file)
{
    return gb_bytes_starts(name, GB_LITERAL("META-INF/maven/")) && gb_path_depth(name) == 4 &&
           gb_bytes_is(gb_path_last_part(name), file);
}

static bool is_properties(gb_bytes name)
{
    return is_in_maven_folder(name, "pom.properties");
}

static bool keeps(gb_bytes name)
{
    return is_manifest(name) || is_processor_list(name) || is_properties(name) ||
           is_in_maven_folder(name, "pom.xml");
}

/* Shading leaves several licences and service lists under one name, but no doubt about code is harmless. */
static bool allows_duplicate(gb_bytes name)
{
    bool is_signature =
        gb_bytes_starts_caseless(name, "META-INF/") && gb_name_has_suffix(name, ".SF .RSA .DSA .EC");
    return !is_signature && !is_manifest(name) && !gb_name_has_suffix(name, ".class .jar");
}

static gb_fit detect(const gb_listing *listing, gb_bytes *ret_root)
{
    (void)ret_root;
    return gb_find_member(listing, is_manifest) || gb_find_member(listing, is_properties) ? GB_FIT_LIKELY
                                                                                          : GB_FIT_IF_CLAIMED;
}

static gb_bytes property(const gb_record *properties, const char *key)
{
    gb_bytes found = GB_NO_TEXT;
    for (gb_bytes rest = properties->kept; rest.size > 0;) {
        gb_bytes line = gb_bytes_split(&rest, '\n');
        size_t separator = gb_bytes_span_not(line, "=:");
        if (gb_bytes_is(gb_text_trim(gb_bytes_slice(line, 0, separator)), key))
            found = gb_text_trim(gb_bytes_from(line, separator + 1));
    }
    return found;
}

/* A shaded jar has those of all that it took in. Its own is the longest that the file is named after. */
static const gb_record *find_own_properties(const gb_listing *part)
{
    const gb_record *only = gb_find_member(part, is_properties);
    const gb_record *named = NULL;
    size_t named_size = 0;
    GB_EACH_RECORD (record, part) {
        if (!is_properties(record->name))
            continue;
        gb_bytes artifact = property(record, "artifactId");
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

static const char *scope_of(gb_value dependency)
{
    gb_value scope = gb_xml_child_text(dependency, "scope");
    if (gb_value_is(scope, "test"))
        return "dev";
    if (gb_value_is(scope, "provided") || gb_value_is(scope, "system"))
        return "peer";
    return gb_value_is(gb_xml_child_text(dependency, "optional"), "true") ? "optional" : "runtime";
}

static gb_bytes coordinates(gb_buffer *out, gb_bytes group, gb_bytes artifact)
{
    out->size = 0;
    if (group.size > 0 && artifact.size > 0)
        gb_buffer_printf(out, "%.*s:%.*s", GB_SHOW(group), GB_SHOW(artifact));
    return gb_buffer_bytes(out);
}

static void discard(void *context, gb_bytes piece)
{
    (void)context;
    (void)piece;
}

/* No installer reads this copy of the POM, so what is wrong with it is no finding: it gets a session of its
 * own. */
static bool read_pom(const gb_parse *parse, gb_bytes text, gb_tape *out)
{
    gb_session session = {.task = parse->session->task, .sink = {discard}};
    gb_parse quiet = {.session = &session, .limits = parse->limits};
    bool is_read = gb_xml_read(&quiet, text, NULL, out);
    gb_parse_clear(&quiet);
    gb_buffer_clear(&session.sent);
    return is_read;
}

static void add_dependencies(gb_package *package, const gb_listing *part, const gb_record *properties)
{
    GB_AUTO(gb_buffer) text = {0};
    gb_buffer_add(&text, properties->name.data, properties->name.size - strlen("properties"));
    gb_buffer_add_string(&text, "xml");
    const gb_record *pom = gb_listing_find(part, gb_buffer_bytes(&text));
    GB_AUTO(gb_tape) tape = {0};
    if (!pom || !pom->kept.data || !read_pom(part->parse, pom->kept, &tape))
        return;
    package->knows_dependencies = true;
    GB_EACH_ITEM (item, gb_value_get(gb_xml_child(gb_tape_root(&tape), "dependencies"), "children")) {
        gb_bytes name = coordinates(&text, gb_value_bytes(gb_xml_child_text(item, "groupId")),
                                    gb_value_bytes(gb_xml_child_text(item, "artifactId")));
        gb_package_add_dependency(package, name, gb_value_bytes(gb_xml_child_text(item, "version")),
                                  scope_of(item));
    }
}

/* A long value goes on in the next line, after a space. */
static void add_agent(gb_package *package, const gb_record *manifest, gb_bytes value)
{
    GB_AUTO(gb_buffer) class_name = {0};
    for (size_t i = 0; i < value.size; i++) {
        if (!gb_text_is_space(value.data[i]))
            gb_buffer_add_byte(&class_name, value.data[i]);
    }
    gb_package_add_hook(package, "agent", manifest, gb_buffer_bytes(&class_name));
}

static void add_agents(gb_package *package, const gb_record *manifest)
{
    gb_bytes rest = manifest->kept;
    for (gb_bytes key, value; gb_fields_next(&rest, &key, &value);) {
        if (gb_bytes_is_caseless(key, "Premain-Class") || gb_bytes_is_caseless(key, "Agent-Class") ||
            gb_bytes_is_caseless(key, "Launcher-Agent-Class"))
            add_agent(package, manifest, value);
    }
}

static void add_processors(gb_package *package, const gb_record *list)
{
    for (gb_bytes rest = list->kept; rest.size > 0;) {
        gb_bytes class_name = gb_text_trim(gb_bytes_before(gb_take_line(&rest), '#'));
        if (class_name.size > 0)
            gb_package_add_hook(package, "annotation-processor", list, class_name);
    }
}

static bool read_jar(gb_package *package, const gb_listing *part, gb_layer_kind kind)
{
    (void)kind;
    GB_EACH_RECORD (record, part) {
        bool declares_hooks = record->entry.type != GB_ENTRY_DIR &&
                              (is_manifest(record->name) || is_processor_list(record->name));
        if (declares_hooks && !gb_require_manifest(part, record, "manifest"))
            return false;
        if (declares_hooks)
            (is_manifest(record->name) ? add_agents : add_processors)(package, record);
    }
    const gb_record *properties = find_own_properties(part);
    if (!properties)
        return true;
    GB_AUTO(gb_buffer) name = {0};
    gb_package_identify(
        package, coordinates(&name, property(properties, "groupId"), property(properties, "artifactId")),
        property(properties, "version"));
    add_dependencies(package, part, properties);
    return true;
}

const gb_ecosystem gb_jar_ecosystem = {
    .name = "jar",
    .suffixes = ".jar .war .ear",
    .containers = GB_IN_ZIP,
    .rules = {.is_package = true, .allows_duplicate = allows_duplicate},
    .keeps = keeps,
    .detect = detect,
    .read = read_jar,
};
