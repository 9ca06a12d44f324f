/* A file that is a pickle: Python's own, joblib's, or a checkpoint in the older form of torch.save. */
#include "parsers/model/formats.h"
#include "parsers/model/tensors.h"
#include "parsers/pickle/detect.h"
#include "parsers/pickle/joblib_old.h"
#include "parsers/pickle/joblib_zlib.h"
#include "parsers/pickle/judge.h"
#include "parsers/pickle/torch.h"

bool gb_is_torch_flatbuffer(gb_bytes head, uint64_t size)
{
    gb_cursor cursor = gb_cursor_over(head);
    uint32_t root;
    return gb_cursor_le32(&cursor, &root) && root < size && gb_cursor_accept(&cursor, GB_LITERAL("PTMF"));
}

void gb_report_torchscript(gb_parse *parse, gb_bytes member)
{
    bool is_inert = gb_pickles_of(parse) == GB_PICKLES_INERT;
    gb_add_finding(parse, is_inert ? GB_NOTE_TORCHSCRIPT : GB_CODE_EXEC_TORCHSCRIPT, GB_AT(.member = member),
                   NULL);
}

bool gb_pickle_reject(gb_parse *parse, gb_bytes member, gb_bytes head)
{
    GB_AUTO(gb_pickle) machine = {parse};
    GB_AUTO(gb_buffer) name = {0};
    gb_cursor cursor = gb_pickle_start(&machine, gb_bytes_slice(head, 0, GB_SAMPLE_BYTES));
    gb_py value;
    bool goes_on = true;
    while (goes_on && machine.imports.size == 0)
        goes_on = gb_pickle_load(&machine, &cursor, &value);
    gb_pickle_name_first(&machine, &name);
    const gb_where *where = GB_AT(.member = member, .target = gb_buffer_bytes(&name));
    const char *detail = name.size > 0 ? "the target is the first thing that it imports" : "";
    if (member.size == 0)
        return gb_fail(parse, GB_CODE_EXEC_PICKLE, where, "%s", detail);
    gb_add_finding(parse, GB_CODE_EXEC_PICKLE, where, "%s", detail);
    return true;
}

/* Whatever follows the storages is there for a later load. */
static bool load_checkpoint(gb_pickle *machine, gb_cursor *cursor, gb_py *ret_root)
{
    gb_py later;
    return gb_torch_load_legacy(machine, cursor, ret_root) &&
           (cursor->left == 0 || gb_pickle_load_all(machine, cursor, &later));
}

/* In torch's oldest form, a member of a tar has raw bytes after a pickle that names a type of storage. What
 * passes for a later pickle here may be those bytes, and hide the one that torch loads next. */
static bool load_pickles(gb_pickle *machine, gb_cursor *cursor, gb_py *ret_root)
{
    bool loaded = gb_pickle_load_all(machine, cursor, ret_root);
    if (machine->parse->contained && machine->has_several && gb_pickle_imports_from(machine, "torch"))
        machine->other_reading = "as a part of torch's tar form, it could import other names";
    return loaded;
}

static bool parse_plain(gb_parse *parse, gb_source *source)
{
    gb_bytes whole;
    if (!gb_source_fill(source, GB_SAMPLE_BYTES))
        return false;
    if (gb_pickles_of(parse) == GB_PICKLES_REJECT)
        return gb_pickle_reject(parse, GB_LITERAL(""), source->window);
    if (!gb_source_view(source, &whole))
        return false;
    bool is_checkpoint = gb_torch_is_legacy(whole);
    if (is_checkpoint)
        gb_parse_identify(parse, "pytorch");
    GB_AUTO(gb_pickle) machine = {parse, .is_joblib = !is_checkpoint};
    GB_AUTO(gb_tensors) tensors = {&machine};
    gb_cursor cursor = gb_pickle_start(&machine, whole);
    gb_py root;
    bool loaded = (is_checkpoint ? load_checkpoint : load_pickles)(&machine, &cursor, &root) &&
                  gb_tensors_gather(&tensors, root);
    if (loaded)
        gb_joblib_check_old_reading(&machine, whole);
    return gb_tensors_finish(&tensors, source) && loaded;
}

static bool parse_pickle(gb_parse *parse, gb_source *source)
{
    if (!gb_source_fill(source, GB_SAMPLE_BYTES))
        return false;
    if (!gb_joblib_is_packed(source->window))
        return parse_plain(parse, source);
    GB_AUTO(gb_source) plain = gb_joblib_unpack(source);
    return parse_plain(parse, &plain);
}

const gb_format gb_pickle_format = {
    .name = "pickle",
    .suffixes = GB_PICKLE_SUFFIXES,
    .gives = GB_GIVES_ARRAYS,
    .abilities = GB_CAN_READ,
    .detect = gb_pickle_detect,
    .probe = gb_pickle_probe,
    .parse = parse_pickle,
};
