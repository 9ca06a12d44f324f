/* Cells that are declared to be files. */
#include "parsers/core/decoders.h"
#include "parsers/core/path_rule.h"
#include "parsers/table/cells.h"
#include "parsers/table/declared.h"
#include "parsers/table/named_files.h"
#include "parsers/table/table.h"
#include "parsers/text/encoding.h"
#include "parsers/text/json.h"
#include "parsers/text/text.h"
#include "worker/wire/families/table.h"

static void check_plainness(const gb_cells *at, size_t index, gb_bytes path)
{
    if (gb_path_has_plain_colons(path) && !gb_path_enters_git(path))
        return;
    gb_where where = gb_cells_locate(at, index, path);
    gb_add_finding(at->check->parse, GB_NOTE_SECOND_READING, &where,
                   "loaders may take this path for an address, or for a file in .git");
    at->check->parse->session->incomplete = true;
}

static void doubt_cell(const gb_cells *at, size_t index)
{
    gb_where where = gb_cells_locate(at, index, (gb_bytes){0});
    gb_doubt_media(at->check->parse, &where);
}

/* At the end of its buffer, pandas loses any number of the spaces that begin a row. */
static void check_indent(const gb_cells *at, size_t index, gb_bytes path, unsigned uses)
{
    gb_bytes bare = gb_text_skip_space(path);
    if (bare.size == path.size)
        return;
    check_plainness(at, index, bare);
    if (uses & GB_FILE_IS_DECODED && !gb_path_promises_media(bare))
        doubt_cell(at, index);
}

/* Python may decode a legacy encoding otherwise, and so open another of the upload's files. */
static void check_spelling(const gb_cells *at, size_t index, gb_bytes path)
{
    const gb_table_job *job = at->check->parse->context.table;
    gb_value name = job ? gb_value_get(job->options, "encoding") : (gb_value){0};
    gb_encoding encoding;
    if (!gb_value_present(name) || gb_path_promises_media(path) ||
        !gb_encoding_find(gb_value_bytes(name), &encoding))
        return;
    bool is_ascii = true;
    for (size_t i = 0; i < path.size; i++)
        is_ascii &= path.data[i] < 0x80;
    if (!is_ascii && encoding >= GB_ENCODING_WINDOWS_1252)
        doubt_cell(at, index);
}

static void name_file(const gb_cells *at, size_t index, gb_bytes path, unsigned uses)
{
    gb_tape *out = at->check->references;
    gb_cells_check_path(at, index, path, false);
    if (path.size == 0 || !gb_path_stays_inside(path))
        return;
    check_plainness(at, index, path);
    if (uses & GB_FILE_MUST_EXIST)
        check_indent(at, index, path, uses);
    if (uses & GB_FILE_IS_DECODED) {
        check_spelling(at, index, path);
        gb_check_decoded_path(at->check->parse, path);
    }
    if (!out)
        return;
    gb_where where = gb_cells_locate(at, index, path);
    gb_named_file_write((gb_named_file){path, where.object, where.row, uses}, out);
}

static bool is_picture(const gb_feature *feature)
{
    return strcmp(feature->report_name, "image") == 0;
}

/* Pillow follows nothing, but has PostScript run. Under any other name, that is doubted whatever the cells
 * say. */
static void open_as(const gb_cells *at, size_t index, const gb_feature *feature, gb_bytes path, unsigned uses)
{
    if (is_picture(feature) && gb_path_names_postscript(path))
        doubt_cell(at, index);
    name_file(at, index, path, is_picture(feature) ? uses : uses | GB_FILE_IS_DECODED);
}

static void refer_to(const gb_cells *at, size_t index, const gb_feature *feature, gb_bytes path)
{
    open_as(at, index, feature, path, GB_FILE_MUST_EXIST);
}

/* For a path that is opened only under some reading, or only if there is such a file. */
static void may_refer_to(const gb_cells *at, size_t index, const gb_feature *feature, gb_bytes path)
{
    open_as(at, index, feature, path, 0);
}

/* Only FFmpeg follows a manifest that it is given as bytes. */
static void check_content(const gb_cells *at, size_t index, const gb_feature *feature, gb_bytes content)
{
    bool is_played = strcmp(feature->report_name, "audio") == 0 || strcmp(feature->report_name, "video") == 0;
    if (is_played && content.size > 0 && !gb_starts_as_media(at->check->parse, content))
        doubt_cell(at, index);
    if (is_picture(feature) && gb_starts_as_postscript(content))
        doubt_cell(at, index);
}

/* Among values of several kinds we keep text in quotes. A loader that has seen only text so far does not. */
static void check_content_of(const gb_cells *contents, size_t index, const gb_feature *feature)
{
    GB_AUTO(gb_tape) scratch = {0};
    gb_bytes content = gb_cells_bytes(contents, index);
    gb_bytes unquoted = gb_cells_text(contents, index, &scratch);
    check_content(contents, index, feature, content);
    if (unquoted.size != content.size)
        check_content(contents, index, feature, unquoted);
}

/* Loaders turn a list of structs into a struct of lists and back, so lists do not count on either side. */
static const gb_feature *beneath_lists(const gb_feature *feature)
{
    while (feature->kind == GB_FEATURE_LIST)
        feature = feature->children;
    return feature;
}

/* A loader that encodes each row goes through an object's keys where it expects a list of files. */
static bool takes_keys(const gb_cells *at, const gb_feature *feature)
{
    return at->check->prefers_paths && feature->kind == GB_FEATURE_MEDIA;
}

static void follow_object(const gb_cells *at, size_t index, const gb_feature *feature, gb_value object)
{
    gb_bytes content = gb_value_bytes(gb_value_get(object, "bytes"));
    gb_value path = gb_value_get(object, "path");
    GB_EACH_ENTRY (key, member, takes_keys(at, feature) ? object : (gb_value){0})
        may_refer_to(at, index, feature, gb_value_bytes(key));
    check_content(at, index, feature, content);
    if (content.size == 0)
        refer_to(at, index, feature, gb_value_bytes(path));
    else if (at->check->prefers_paths)
        may_refer_to(at, index, feature, gb_value_bytes(path));
    if (gb_value_kind(path) > GB_NULL && gb_value_bytes(path).size == 0 && gb_value_kind(path) != GB_TEXT)
        doubt_cell(at, index);
}

static void follow_json(const gb_cells *at, size_t index, const gb_feature *feature, gb_value value)
{
    feature = beneath_lists(feature);
    if (gb_value_kind(value) == GB_LIST) {
        GB_EACH_ITEM (item, value)
            follow_json(at, index, feature, item);
    } else if (feature->kind != GB_FEATURE_MEDIA) {
        for (size_t i = 0; gb_value_kind(value) == GB_MAP && i < feature->child_count; i++)
            follow_json(at, index, &feature->children[i],
                        gb_value_get(value, feature->children[i].field.name));
    } else if (gb_value_kind(value) == GB_MAP) {
        follow_object(at, index, feature, value);
    } else if (gb_value_kind(value) == GB_TEXT) {
        refer_to(at, index, feature, gb_value_bytes(value));
    } else {
        check_content(at, index, feature, gb_value_bytes(value));
    }
}

/* To a loader, text that we read as JSON may be a path as it stands. Sound JSON breaks the path rule with its
 * escapes and addresses, but after a quote or a bracket only a climb leads out. */
static void check_as_it_stands(const gb_cells *at, size_t index, const gb_feature *feature)
{
    gb_bytes text = gb_cells_bytes(at, index);
    if (gb_text_has(text, "::") || gb_path_stays_inside(text))
        may_refer_to(at, index, feature, text);
    else if (gb_text_has(text, "/../"))
        doubt_cell(at, index);
}

static gb_bytes path_in(const gb_cells *at, size_t index, const gb_feature *feature, gb_tape *scratch)
{
    gb_bytes path = gb_cells_text(at, index, scratch);
    if (path.size != gb_cells_bytes(at, index).size)
        check_as_it_stands(at, index, feature);
    return path;
}

static void follow_texts(const gb_cells *at, const gb_feature *feature)
{
    GB_AUTO(gb_tape) scratch = {0};
    for (size_t i = 0; i < at->column->length; i++) {
        gb_value json = gb_cells_container(at, i, &scratch);
        if (gb_value_present(json))
            follow_json(at, i, feature, json);
        if (feature->kind != GB_FEATURE_MEDIA)
            continue;
        if (gb_value_present(json))
            check_as_it_stands(at, i, feature);
        else
            refer_to(at, i, feature, path_in(at, i, feature, &scratch));
    }
}

/* A loader casts a path of any type to text, and we do not spell numbers as it would. */
static void follow_structs(const gb_cells *cells, const gb_feature *feature)
{
    GB_AUTO(gb_tape) scratch = {0};
    gb_cells paths = gb_cells_named(cells, "path");
    gb_cells contents = gb_cells_named(cells, "bytes");
    for (size_t i = 0; i < cells->column->length; i++) {
        if (gb_column_is_null(cells->column, i))
            continue;
        gb_bytes content = gb_cells_bytes(&contents, i);
        if (content.size > 0)
            check_content_of(&contents, i, feature);
        if (!gb_cells_have_value(&paths, i) || (content.size > 0 && !cells->check->prefers_paths))
            continue;
        if (!gb_cells_hold_bytes(&paths))
            doubt_cell(cells, i);
        else if (content.size == 0)
            refer_to(cells, i, feature, path_in(&paths, i, feature, &scratch));
        else
            may_refer_to(cells, i, feature, path_in(&paths, i, feature, &scratch));
    }
}

/* Objects with very many keys become maps. Their values are taken for whatever a member may be. */
static void follow_maps(const gb_cells *cells, const gb_feature *feature)
{
    GB_AUTO(gb_tape) cell = {0};
    GB_AUTO(gb_tape) scratch = {0};
    GB_AUTO(gb_name_index) names = gb_feature_index(feature);
    gb_cells entries = gb_cells_child(cells, 0);
    gb_cells keys = gb_cells_child(&entries, 0);
    gb_cells values = gb_cells_child(&entries, 1);
    for (size_t i = 0; gb_cells_hold_bytes(&keys) && i < keys.column->length; i++) {
        gb_bytes key = gb_cells_bytes(&keys, i);
        size_t position = gb_name_index_find(&names, key);
        if (position == GB_NO_POSITION && !(feature->kind == GB_FEATURE_MEDIA && gb_bytes_is(key, "path")))
            continue;
        const gb_feature *inner = position == GB_NO_POSITION ? feature : &feature->children[position];
        if (values.field->type == GB_TYPE_STRING && beneath_lists(inner)->kind == GB_FEATURE_MEDIA)
            check_as_it_stands(&values, i, beneath_lists(inner));
        gb_value value =
            values.field->type == GB_TYPE_STRING ? gb_cells_container(&values, i, &cell) : (gb_value){0};
        if (!gb_value_present(value)) {
            gb_tape_reset(&cell);
            if (values.field->type == GB_TYPE_STRING)
                gb_tape_text(&cell, gb_cells_text(&values, i, &scratch));
            else
                gb_cell_write(values.field, values.column, i, &cell);
        }
        follow_json(&values, i, inner, gb_tape_root(&cell));
    }
}

static void check_contents_of_maps(const gb_cells *cells, const gb_feature *feature)
{
    gb_cells entries = gb_cells_child(cells, 0);
    gb_cells keys = gb_cells_child(&entries, 0);
    gb_cells values = gb_cells_child(&entries, 1);
    for (size_t i = 0; i < keys.column->length; i++) {
        if (gb_bytes_is(gb_cells_bytes(&keys, i), "bytes"))
            check_content_of(&values, i, feature);
    }
}

static void check_member_names(const gb_cells *cells, const gb_feature *feature)
{
    for (size_t i = 0; cells->column->length > 0 && i < cells->field->child_count; i++)
        may_refer_to(cells, 0, feature, gb_bytes_of(cells->field->children[i].name));
}

static void follow(const gb_cells *at, const gb_feature *feature)
{
    feature = beneath_lists(feature);
    if (!gb_feature_has(feature, GB_FEATURE_MEDIA))
        return;
    if (at->field->type == GB_TYPE_MAP && feature->kind == GB_FEATURE_MEDIA)
        check_contents_of_maps(at, feature);
    if (at->field->type == GB_TYPE_STRING) {
        follow_texts(at, feature);
    } else if (gb_cells_hold_bytes(at) && feature->kind == GB_FEATURE_MEDIA) {
        for (size_t i = 0; i < at->column->length; i++)
            check_content(at, i, feature, gb_cells_bytes(at, i));
    } else if (at->field->type == GB_TYPE_MAP && takes_keys(at, feature)) {
        gb_cells entries = gb_cells_child(at, 0);
        gb_cells keys = gb_cells_child(&entries, 0);
        gb_cells values = gb_cells_child(&entries, 1);
        follow(&keys, feature);
        follow(&values, feature);
    } else if (at->field->type == GB_TYPE_MAP) {
        follow_maps(at, feature);
    } else if (at->field->type == GB_TYPE_STRUCT && feature->kind == GB_FEATURE_MEDIA) {
        if (takes_keys(at, feature))
            check_member_names(at, feature);
        follow_structs(at, feature);
    } else {
        GB_AUTO(gb_name_index) names = gb_feature_index(feature);
        for (size_t i = 0; i < at->field->child_count; i++) {
            gb_cells child = gb_cells_child(at, i);
            const gb_feature *inner = at->field->type == GB_TYPE_STRUCT
                                          ? gb_feature_find(feature, &names, child.field->name)
                                          : feature;
            if (inner)
                follow(&child, inner);
        }
    }
}

void gb_declared_paths_check(const gb_cell_check *check, const gb_feature *feature, const gb_field *field,
                             const gb_column *column)
{
    follow(&(gb_cells){check, field, column}, feature);
}

void gb_declared_columns_check(const gb_cell_check *check, const gb_feature *columns, const gb_field *schema,
                               const gb_column *batch)
{
    if (!gb_feature_has(columns, GB_FEATURE_MEDIA))
        return;
    GB_AUTO(gb_name_index) names = gb_feature_index(columns);
    for (size_t i = 0; i < schema->child_count; i++) {
        const gb_feature *feature = gb_feature_find(columns, &names, schema->children[i].name);
        if (feature)
            gb_declared_paths_check(check, feature, &schema->children[i], &batch->children[i]);
    }
}

/* ---- Parquet's FILE ---- */

/* Within an upload it may name one of the files, unless it has a scheme or escapes. */
static void check_uri(const gb_cells *at, size_t index)
{
    gb_bytes uri = gb_cells_bytes(at, index);
    if (uri.size == 0)
        return;
    bool is_beside = at->check->references && gb_path_stays_inside(uri) && !gb_text_has(uri, ":") &&
                     !gb_text_has(uri, "%");
    gb_where where = gb_cells_locate(at, index, uri);
    gb_add_finding(at->check->parse, is_beside ? GB_NOTE_FILE_BESIDE : GB_EXTERNAL_REF_CELL_PATH, &where,
                   "it is of Parquet's type FILE");
    if (is_beside)
        name_file(at, index, uri, GB_FILE_MUST_EXIST);
}

static void check_uris(const gb_cells *at, const gb_field *stored)
{
    for (size_t i = 0; stored->is_uri && gb_cells_hold_bytes(at) && i < at->column->length; i++)
        check_uri(at, i);
    bool is_unchanged = at->field->child_count == stored->child_count;
    for (size_t i = 0; i < stored->child_count; i++) {
        const char *name = stored->children[i].name;
        bool is_in_place = is_unchanged &&
                           (stored->type != GB_TYPE_STRUCT || strcmp(at->field->children[i].name, name) == 0);
        gb_cells child = is_in_place ? gb_cells_child(at, i) : gb_cells_named(at, name);
        if (child.field)
            check_uris(&child, &stored->children[i]);
    }
}

void gb_file_uris_check(const gb_cell_check *check, const gb_field *stored, const gb_field *field,
                        const gb_column *column)
{
    check_uris(&(gb_cells){check, field, column}, stored);
}
