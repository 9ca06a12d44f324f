/* rpm takes only names and bytes from a payload. Types, modes, sizes, targets and hard links come from the
 * header, and its sizes also say where the next member starts. */
#include "parsers/package/rpm_files.h"

#include <ctype.h>
#include <sys/stat.h>

#include "parsers/archive/rpm_stripped.h"
#include "parsers/archive/tree.h"

enum {
    TAG_NAME = 1000,
    TAG_EPOCH = 1003,
    TAG_SIZES = 1028,
    TAG_SOURCE_RPM = 1044,
    TAG_IS_SOURCE = 1106,
    TAG_FOLDER_INDEXES = 1116,
    TAG_NAMES = 1117,
    TAG_FOLDERS = 1118,
    TAG_ORIGINAL_NAMES = 1120,
    TAG_LONG_SIZES = 5008,
    TYPE_INT16 = 3,
    TYPE_INT32 = 4,
    TYPE_INT64 = 5,
    TYPE_TEXTS = 8,
};

static const struct {
    uint32_t tag;
    uint32_t type;
} columns[] = {
    {1027, TYPE_TEXTS}, /* whole paths */
    {1028, TYPE_INT32}, /* sizes */
    {1030, TYPE_INT16}, /* modes */
    {1036, TYPE_TEXTS}, /* targets */
    {1037, TYPE_INT32}, /* flags */
    {1095, TYPE_INT32}, /* devices */
    {1096, TYPE_INT32}, /* inodes */
    {1116, TYPE_INT32}, /* indexes of folders */
    {1117, TYPE_TEXTS}, /* names */
    {1118, TYPE_TEXTS}, /* folders */
    {5008, TYPE_INT64}, /* long sizes */
};

typedef struct {
    const gb_listing *payload;
    gb_name_index positions;
    gb_buffer path;
} finder;

static void finder_clear(finder *members)
{
    gb_name_index_clear(&members->positions);
    gb_buffer_clear(&members->path);
}

static gb_bytes key_of(gb_bytes path)
{
    if (gb_bytes_starts(path, GB_LITERAL("./")))
        return gb_bytes_from(path, 2);
    return gb_bytes_starts(path, GB_LITERAL("/")) ? gb_bytes_from(path, 1) : path;
}

static gb_record *member_for(finder *members, const gb_rpm_file *file)
{
    size_t position = gb_name_index_find(&members->positions, key_of(gb_rpm_file_path(file, &members->path)));
    return position == GB_NO_POSITION ? NULL : &members->payload->records[position];
}

/* Of several names, the last alone has the content. */
static bool has_same_content(finder *members, const gb_rpm_file *file, gb_record *record)
{
    const gb_record *origin = gb_record_origin(record);
    if (origin->entry.type != GB_ENTRY_FILE || origin->entry.size != file->entry.size)
        return false;
    if (file->entry.size == 0)
        return true;
    gb_record *earlier = file->earlier_link ? member_for(members, file->earlier_link) : record;
    return earlier && gb_record_origin(earlier) == origin && (origin != record) == file->has_later_link;
}

static bool is_stored_as_described(finder *members, const gb_rpm_file *file)
{
    gb_record *record = member_for(members, file);
    if (!record)
        return false;
    if (file->entry.type == GB_ENTRY_FILE)
        return has_same_content(members, file, record);
    if (record->entry.type != file->entry.type)
        return false;
    return file->entry.type != GB_ENTRY_SYMLINK ||
           (gb_bytes_equal(record->entry.target, file->entry.target) &&
            file->declared_size == file->entry.target.size);
}

static bool is_set_id(const gb_entry *entry)
{
    return entry->type == GB_ENTRY_FILE && entry->mode & (S_ISUID | S_ISGID);
}

/* One that the payload sets too has its note already. */
static void note_set_id(finder *members, const gb_rpm_file *file)
{
    gb_record *record = is_set_id(&file->entry) ? member_for(members, file) : NULL;
    if (record && !is_set_id(&gb_record_origin(record)->entry))
        gb_add_finding(members->payload->parse, GB_NOTE_SPECIAL_MEMBER, GB_AT(.member = record->entry.path),
                       "setuid or setgid in the rpm's header");
}

static void doubt(const gb_listing *payload, gb_bytes path, const char *detail)
{
    gb_add_finding(payload->parse, GB_AMBIGUOUS_MEMBER_HEADER, GB_AT(.member = path), "%s", detail);
}

static bool has_tag(const gb_listing *payload, uint32_t tag)
{
    return gb_rpm_type(&payload->rpm->header, tag) != 0;
}

/* In a header of the oldest form rpm checks no types, and reads each list as the type that it expects. */
static void check_types(const gb_listing *payload)
{
    for (size_t i = 0; i < GB_COUNT(columns); i++) {
        uint32_t type = gb_rpm_type(&payload->rpm->header, columns[i].tag);
        if (type != 0 && type != columns[i].type)
            gb_add_finding(payload->parse, GB_AMBIGUOUS_MEMBER_HEADER, NULL,
                           "tag %u of the rpm's header has an odd type", columns[i].tag);
    }
}

/* Without folders, rpm splits the whole paths and appends them to any names that are there. */
static void check_split_paths(const gb_listing *payload)
{
    if (gb_rpm_find(&payload->rpm->header, TAG_FOLDERS).left == 0 &&
        (has_tag(payload, TAG_NAMES) || has_tag(payload, TAG_FOLDER_INDEXES)))
        gb_add_finding(payload->parse, GB_AMBIGUOUS_MEMBER_NAME, NULL,
                       "the rpm's header has names without their folders");
}

static bool is_folder_path(gb_bytes path)
{
    return gb_bytes_starts(path, GB_LITERAL("/")) && gb_bytes_ends(path, GB_LITERAL("/"));
}

/* rpm opens the folder and makes the name in it, while the payload has the two joined. It gives the files of
 * a source package a folder of its own. */
static void check_places(const gb_listing *payload, const gb_rpm_files *list)
{
    GB_AUTO(gb_buffer) path = {0};
    bool is_source = has_tag(payload, TAG_IS_SOURCE) && !has_tag(payload, TAG_SOURCE_RPM);
    bool has_whole_paths = !has_tag(payload, TAG_FOLDERS) && !is_source && list->count > 0 &&
                           gb_bytes_starts(list->files[0].name, GB_LITERAL("/"));
    for (const gb_rpm_file *file = list->files; file < list->files + list->count; file++) {
        bool has_plain_folder = file->folder.size == 0 || (!is_source && is_folder_path(file->folder));
        bool has_plain_name =
            has_whole_paths ? gb_bytes_starts(file->name, GB_LITERAL("/")) : !gb_bytes_has(file->name, '/');
        if (!has_plain_folder || !has_plain_name)
            gb_add_finding(payload->parse, GB_AMBIGUOUS_MEMBER_NAME,
                           GB_AT(.member = gb_rpm_file_path(file, &path)),
                           "the rpm's header puts it in another place");
    }
}

/* No macro starts with a digit, and the names of downloads often have escapes such as "%20". */
static bool may_hold_macro(gb_bytes name)
{
    for (gb_bytes_split(&name, '%'); name.size > 0; gb_bytes_split(&name, '%')) {
        if (!isdigit(name.data[0]))
            return true;
    }
    return false;
}

/* rpm expands the names in a source package while it installs them, and a macro can run a command. Without
 * the tag that names its source, a package may be taken for one. The tags from its name to its epoch become
 * macros too, which many users have in the path of their folder of sources. */
static void check_source_names(const gb_listing *payload, const gb_rpm_files *list)
{
    if (has_tag(payload, TAG_SOURCE_RPM) && !has_tag(payload, TAG_IS_SOURCE))
        return;
    for (uint32_t tag = TAG_NAME; tag <= TAG_EPOCH; tag++) {
        if (gb_bytes_has(gb_rpm_text(&payload->rpm->header, tag), '%'))
            gb_add_finding(payload->parse, GB_AMBIGUOUS_MANIFEST, NULL,
                           "rpm would expand a macro in the package's name or version");
    }
    for (const gb_rpm_file *file = list->files; file < list->files + list->count; file++) {
        if (may_hold_macro(file->name))
            gb_add_finding(payload->parse, GB_AMBIGUOUS_MEMBER_NAME, GB_AT(.member = file->name),
                           "rpm would expand a macro in this name");
    }
}

bool gb_rpm_check_files(const gb_listing *payload)
{
    GB_AUTO(finder) members = {payload};
    gb_rpm_files list;
    if (!gb_rpm_files_read(payload->parse, &payload->rpm->header, &list))
        return false;
    if (has_tag(payload, TAG_ORIGINAL_NAMES))
        gb_add_finding(payload->parse, GB_AMBIGUOUS_MEMBER_NAME, NULL,
                       "the rpm's header moves the payload's files");
    if (has_tag(payload, TAG_SIZES) && has_tag(payload, TAG_LONG_SIZES))
        gb_add_finding(payload->parse, GB_AMBIGUOUS_MEMBER_HEADER, NULL,
                       "the rpm's header has two lists of sizes");
    check_types(payload);
    check_split_paths(payload);
    check_places(payload, &list);
    check_source_names(payload, &list);
    for (size_t i = 0; i < payload->count; i++) {
        gb_bytes path = payload->records[i].entry.path;
        if (!gb_name_index_add(&members.positions, key_of(path), i))
            doubt(payload, path, "the payload has it twice");
    }
    for (const gb_rpm_file *file = list.files; file < list.files + list.count; file++) {
        if (!file->is_ghost && !is_stored_as_described(&members, file))
            doubt(payload, gb_rpm_file_path(file, &members.path),
                  "the rpm's header and its payload differ on it");
        note_set_id(&members, file);
    }
    return true;
}
