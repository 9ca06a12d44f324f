#include "parsers/array/hdf5/attributes.h"

#include <stdlib.h>

#include "parsers/array/attribute.h"
#include "parsers/array/cells.h"
#include "parsers/array/hdf5/dataset.h"
#include "parsers/array/hdf5/pickles.h"
#include "parsers/core/memory.h"
#include "parsers/document/keras.h"
#include "parsers/pickle/walk.h"
#include "parsers/table/zone.h"
#include "parsers/text/text.h"

typedef struct {
    gb_hdf5_file *file;
    const gb_hdf5_node *node;
    gb_tape *out;
    gb_hdf5_meaning *meaning;
    gb_buffer previous_name;
    gb_buffer names; /* of C strings in `region` */
    gb_region region;
} attribute_walk;

static void attribute_walk_clear(attribute_walk *walk)
{
    gb_buffer_clear(&walk->previous_name);
    gb_buffer_clear(&walk->names);
    gb_region_clear(&walk->region);
}

bool gb_hdf5_attribute_load(gb_hdf5_attribute *attribute, gb_hdf5_file *file, const gb_hdf5_node *node,
                            hid_t object, const char *name)
{
    *attribute = (gb_hdf5_attribute){
        .array = {.parse = file->parse,
                  .path = gb_bytes_of(name),
                  .is_stored = true,
                  .fetch = gb_array_fetch_in_place},
        .id = H5Aopen(object, name, H5P_DEFAULT),
    };
    gb_array *array = &attribute->array;
    GB_AUTO(gb_hid) space = attribute->id < 0 ? H5I_INVALID_HID : H5Aget_space(attribute->id);
    hid_t type =
        gb_hdf5_read_shape(space, array, attribute->shape) ? H5Aget_type(attribute->id) : H5I_INVALID_HID;
    if (type < 0)
        return false;
    uint64_t count = gb_array_span(array, 0);
    if (!gb_hdf5_type_init(&attribute->type, file, type, &array->element)) {
        array->refusal = GB_UNSUPPORTED_ARRAY;
        array->reason = "its type is damaged, too large or nested too deeply";
    } else if (count > file->bytes.size || H5Aget_storage_size(attribute->id) > file->bytes.size) {
        array->refusal = GB_MALFORMED_HDF5;
        array->reason = "it is larger than the file";
    }
    if (array->refusal || count == 0)
        return true;
    file->reading = node;
    array->state = gb_alloc(count, array->element.size);
    attribute->is_loaded =
        H5Aread(attribute->id, gb_hdf5_type_in_memory(&attribute->type), array->state) >= 0;
    if (!attribute->is_loaded) {
        gb_hdf5_error error = gb_hdf5_last_error();
        array->refusal = error.code;
        array->reason = gb_region_copy(&attribute->type.region, gb_bytes_of(error.detail));
    }
    return true;
}

void gb_hdf5_attribute_clear(gb_hdf5_attribute *attribute)
{
    gb_array *array = &attribute->array;
    if (attribute->is_loaded && gb_element_is_variable(&array->element))
        gb_hdf5_reclaim(gb_hdf5_type_in_memory(&attribute->type), H5P_DEFAULT, array->state,
                        gb_array_span(array, 0));
    free(array->state);
    gb_hdf5_type_clear(&attribute->type);
    gb_hid_clear(&attribute->id);
}

static bool is_lone_string(const gb_array *array)
{
    gb_element_kind kind = array->element.kind;
    return (kind == GB_ELEMENT_CHARS || kind == GB_ELEMENT_STRING) && gb_array_span(array, 0) == 1;
}

static void note(const attribute_walk *walk, const gb_code *code, const gb_array *attribute,
                 const char *detail)
{
    gb_add_finding(walk->file->parse, code,
                   GB_AT(.object = gb_hdf5_path(walk->file, walk->node), .target = attribute->path), "%s",
                   detail);
}

/* A pickle could spell the prefix with an escape. */
static bool may_spell_zone(gb_bytes text)
{
    return gb_text_has(text, "dateutil/") || gb_text_has(text, "\\");
}

/* pandas takes COLUMN_meta for a column's type. Others keep prose under such names. */
static bool may_name_zone(gb_bytes name, gb_bytes text)
{
    if (gb_bytes_ends(name, GB_LITERAL("_meta")))
        return may_spell_zone(text);
    return gb_bytes_is(name, "tz") || gb_bytes_is(name, "value_type");
}

/* A reader acts on the text of these, which a pickle with no import could spell. pandas keeps the zones of a
 * table's columns in the dictionary "info". */
static bool is_setting(gb_bytes name, gb_bytes text)
{
    static const char *const names[] = {"PSEUDOATOM", "FLAVOR", "CURACTION", "FILTERS", NULL};
    if (gb_bytes_is(name, "info"))
        return may_spell_zone(text);
    return gb_word_index(names, name) >= 0 || may_name_zone(name, text);
}

static bool is_unpickled(gb_bytes name, gb_bytes text)
{
    if (!gb_bytes_ends(text, GB_LITERAL(".")))
        return false;
    if (gb_hdf5_is_old_filters(name, text))
        return true;
    /* A pickle need not call what it imports: pandas calls the class that it gets from "index_class". */
    if (gb_may_unpickle_to_import(text))
        return true;
    return gb_is_pickle(text) || (is_setting(name, text) && gb_may_unpickle_to_text(text));
}

/* The second way is that of PyTables 1, whose files are still read. Either word may itself be pickled. */
static const char *announcer_of_rows(gb_bytes name, gb_bytes text, bool is_pickle)
{
    if (gb_bytes_is(name, "PSEUDOATOM") && (is_pickle || gb_bytes_is(text, "object")))
        return "PSEUDOATOM";
    if (gb_bytes_is(name, "FLAVOR") && (is_pickle || gb_bytes_is(text, "Object")))
        return "FLAVOR";
    return NULL;
}

static void check_zone(const attribute_walk *walk, gb_bytes text)
{
    gb_bytes path = gb_zone_outside_path(text);
    if (path.size > 0)
        gb_add_finding(walk->file->parse, GB_EXTERNAL_HDF5_REFERENCE,
                       GB_AT(.object = gb_hdf5_path(walk->file, walk->node), .target = path),
                       "as a time zone");
}

static void check_description(const attribute_walk *walk, gb_bytes name, gb_bytes text)
{
    if (gb_bytes_is(name, "model_config") || gb_bytes_is(name, "training_config"))
        gb_keras_check(walk->file->parse, text,
                       GB_AT(.object = gb_hdf5_path(walk->file, walk->node), .target = name));
}

static void look_for_code(const attribute_walk *walk, gb_array *attribute)
{
    /* PyTables reads past a NUL, whatever the type says. */
    gb_element whole = attribute->element;
    whole.padding = GB_PAD_ZEROS;
    gb_bytes text = gb_element_text(&whole, attribute->state);
    bool is_pickle = is_unpickled(attribute->path, text);
    const char *announcer = announcer_of_rows(attribute->path, text, is_pickle);
    if (announcer && walk->meaning)
        walk->meaning->pickled_by = announcer;
    if (is_pickle) {
        attribute->element = whole;
        attribute->element.is_binary = true;
        gb_hdf5_check_pickled_attribute(walk->file, walk->node, attribute->path, text);
        /* PyTables leaves UTF-8 as text, and pandas searches all of it for a type with a zone in brackets. */
        if (may_name_zone(attribute->path, text))
            check_zone(walk, gb_text_after(text, "["));
    } else if (announcer && !walk->meaning) {
        note(walk, GB_NOTE_EMBEDDED_PICKLE, attribute, "in each row, but this is no dataset");
    } else if (may_name_zone(attribute->path, text)) {
        check_zone(walk, text);
    } else {
        check_description(walk, attribute->path, text);
    }
}

/* h5py gives text for an opaque type that is tagged as NumPy's unicode. PyTables does not. */
static void look_in_code_points(const attribute_walk *walk, const gb_array *attribute)
{
    GB_AUTO(gb_buffer) text = {0};
    gb_cell_losses losses = {0};
    gb_cells_encode_text(&text, &attribute->element, attribute->state, &losses);
    check_description(walk, attribute->path, gb_buffer_bytes(&text));
}

static bool write_attribute(const attribute_walk *walk, gb_hdf5_attribute *attribute)
{
    gb_array *array = &attribute->array;
    if (attribute->type.has_objects)
        note(walk, GB_CODE_EXEC_OBJECT_ARRAY, array, "h5py takes its values for addresses");
    if (array->refusal) {
        /* A reader may yet find text in it: PyTables unpickles a string in an array type of no axes. */
        array->parse->session->incomplete = true;
        bool matters = attribute->type.can_name_files;
        note(walk, matters ? array->refusal : GB_NOTE_ATTRIBUTE_LEFT_OUT, array, array->reason);
        return false;
    }
    if (array->is_null || !gb_array_survey(array))
        return false;
    if (array->element.kind == GB_ELEMENT_UCS4 && gb_array_span(array, 0) == 1)
        look_in_code_points(walk, array);
    if (is_lone_string(array)) {
        look_for_code(walk, array);
    } else if (gb_array_weight(array, 0) > GB_MAX_SHOWN_BYTES) {
        note(walk, GB_NOTE_ATTRIBUTE_LEFT_OUT, array, "it is large: read it with --attribute");
        return false;
    }
    if (!gb_attribute_write(array, walk->out))
        note(walk, GB_NOTE_INEXACT_VALUES, array, "read it with --attribute and --to raw");
    return true;
}

/* PyTables keeps attributes among its own variables, and never writes such a name. With "_v__nodepath" it
 * takes the later attributes from another object, which may then announce pickles in this one's rows. */
static void check_reserved_name(const attribute_walk *walk, const gb_array *attribute)
{
    if (!gb_bytes_starts(attribute->path, GB_LITERAL("_v_")))
        return;
    note(walk, GB_NOTE_SECOND_READING, attribute,
         "PyTables takes this attribute for one of its own variables");
    walk->file->parse->session->incomplete = true;
}

static bool put_attribute(attribute_walk *walk, hid_t object, const char *name)
{
    gb_bytes terminated = gb_bytes_at(name, strlen(name) + 1);
    if (gb_bytes_equal(terminated, gb_buffer_bytes(&walk->previous_name))) {
        note(walk, GB_AMBIGUOUS_ARRAY_NAME, &(gb_array){.path = gb_bytes_of(name)},
             "two attributes have this name");
        return true;
    }
    walk->previous_name.size = 0;
    gb_buffer_add_bytes(&walk->previous_name, terminated);
    GB_AUTO(gb_hdf5_attribute) attribute = {0};
    bool is_open = gb_hdf5_attribute_load(&attribute, walk->file, walk->node, object, name);
    if (!is_open)
        gb_hdf5_report_error(walk->file, walk->node);
    check_reserved_name(walk, &attribute.array);
    if (is_open && walk->meaning)
        gb_cf_take(&walk->meaning->cf, &attribute.array);
    gb_tape_string(walk->out, name);
    if (!is_open || !write_attribute(walk, &attribute))
        gb_tape_null(walk->out);
    return gb_check_report_size(walk->file->parse, walk->out);
}

static herr_t collect_name(hid_t object, const char *name, const H5A_info_t *info, void *context)
{
    (void)object;
    (void)info;
    attribute_walk *walk = context;
    const char *kept = gb_region_copy(&walk->region, gb_bytes_of(name));
    gb_buffer_add(&walk->names, &kept, sizeof kept);
    return H5_ITER_CONT;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* To sort them itself, the library believes a stored count, and leaves out what a lookup by name finds. */
static void put_in_order(attribute_walk *walk, hid_t object)
{
    if (H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, collect_name, walk) < 0)
        gb_hdf5_report_error(walk->file, walk->node);
    const char **names = (const char **)walk->names.data;
    size_t count = walk->names.size / sizeof *names;
    if (count > 0)
        qsort(names, count, sizeof *names, compare_names);
    for (size_t i = 0; i < count; i++) {
        if (!put_attribute(walk, object, names[i]))
            return;
    }
}

bool gb_hdf5_put_attributes(gb_hdf5_file *file, const gb_hdf5_node *node, hid_t object,
                            gb_hdf5_meaning *meaning, gb_tape *out)
{
    GB_AUTO(attribute_walk) walk = {.file = file, .node = node, .out = out, .meaning = meaning};
    gb_put_map(out, "attributes");
    put_in_order(&walk, object);
    gb_tape_end(out);
    return !file->parse->failed;
}
