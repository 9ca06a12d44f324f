#include "parsers/core/open.h"

#include "parsers/archive/text.h"
#include "parsers/archive/zip_records.h"
#include "parsers/codec/codec.h"
#include "parsers/core/decoders.h"
#include "parsers/core/ranges.h"
#include "parsers/core/slices.h"
#include "parsers/core/unread.h"
#include "parsers/encode/encoder.h"
#include "parsers/package/package.h"
#include "parsers/registry/names.h"
#include "parsers/registry/other_names.h"
#include "parsers/registry/readings.h"
#include "parsers/registry/unread_readings.h"

/* A fault in a member ends its main reading, but a danger under another still rejects. */
static bool check_readings(gb_readings *readings, const gb_format *main, bool parsed)
{
    gb_parse *parse = readings->parse;
    if (!parsed && (!parse->failed || parse->session->has_stopped || readings->source->broken)) {
        gb_readings_note_unchecked(readings);
        return false;
    }
    return gb_readings_check(readings, main) && parsed;
}

/* Every program that sniffs finds the compression, so a name's promise is kept by what lies beneath it. */
static gb_readings readings_of(gb_parse *parse, gb_source *source)
{
    gb_bytes name = gb_name_plain(parse->name);
    bool is_chosen = !parse->parent && (parse->session->task->format || parse->action == GB_TASK_RENDER);
    return (gb_readings){parse, source, name, !is_chosen,
                         .is_named_as_compressed = name.size < parse->name.size};
}

/* ---- The main reading ---- */

/* A checkpoint is a zip as well, but its result has no place for hooks. It may also hand itself to the reader
 * of zips, which looks for packages itself. */
static bool check_for_package(gb_parse *parse, gb_source *source, const gb_format *format)
{
    gb_bytes whole;
    if (parse->parent || !format->built_on || strcmp(parse->format, format->name) != 0)
        return true;
    if (format->abilities & GB_CAN_EXTRACT)
        gb_package_refute_claim(parse);
    if (!gb_source_view(source, &whole))
        return false;
    if (gb_bytes_starts(whole, GB_ZIP_LOCAL_MAGIC))
        gb_package_check_disguise(parse, whole);
    return true;
}

static bool run_parser(gb_parse *parse, gb_source *source, const gb_format *format)
{
    if (parse->nesting > parse->limits->max_nesting)
        return gb_fail(parse, GB_LIMIT_NESTING, NULL, NULL);
    if (!format->internal)
        gb_parse_identify(parse, format->name);
    if (!parse->parent && !format->internal && !(format->abilities & GB_CAN_EXTRACT))
        gb_package_refute_claim(parse);
    if (parse->action != GB_TASK_SCAN && !(format->abilities & (1U << parse->action))) {
        /* What is wrong with the file matters more than what is wrong with the request. */
        parse->action = GB_TASK_SCAN;
        return format->parse(parse, source) && gb_fail(parse, GB_UNSUPPORTED_REQUEST, NULL, NULL);
    }
    return format->parse(parse, source) && check_for_package(parse, source, format) &&
           gb_check_report_size(parse, &parse->result);
}

/* `format` is NULL, or one that we know and do not read. */
static bool refuse(gb_readings *readings, const gb_format *format)
{
    gb_parse *parse = readings->parse;
    gb_parse_identify(parse, format ? format->name : NULL);
    if (readings->watch.has_ended && !gb_readings_check(readings, format))
        return false;
    if (!format)
        return gb_fail(parse, GB_UNSUPPORTED_FORMAT, NULL, readings->is_empty ? "the file is empty" : NULL);
    return gb_fail(parse, GB_UNSUPPORTED_FORMAT, NULL, "it is %s%s%s", format->name,
                   format->advice ? "; " : "", format->advice ? format->advice : "");
}

static bool leave_unread(gb_readings *readings, const gb_format *format)
{
    gb_parse *parse = readings->parse;
    if (format)
        gb_parse_identify(parse, format->name);
    if (!gb_readings_check(readings, format))
        return false;
    if (format && !format->is_sidecar)
        gb_add_finding(parse, GB_NOTE_UNREAD_FORMAT, NULL, "%s", format->name);
    gb_count_unread(parse, GB_LITERAL(""), readings->watch.size,
                    format ? GB_UNREAD_UNSUPPORTED : GB_UNREAD_UNKNOWN);
    return true;
}

/* A member is not opened on a guess. Where its start says nothing, its end still may. */
static bool choose_format(gb_readings *readings, const gb_format **ret_format)
{
    bool is_member = readings->parse->contained;
    *ret_format = gb_readings_best(readings, is_member ? GB_MATCH_NAME : GB_MATCH_FALLBACK);
    if (*ret_format || !is_member)
        return true;
    if (!gb_readings_settle(readings))
        return false;
    *ret_format = gb_readings_best(readings, GB_MATCH_NAME);
    return !*ret_format || gb_source_rewind(readings->source);
}

/* A reader of an upload's shards says for itself which format it read. */
static bool run_internal(gb_readings *readings, const gb_format *reader)
{
    gb_parse *parse = readings->parse;
    bool parsed = run_parser(parse, readings->source, reader);
    const gb_format *main = parse->format ? gb_format_find(parse->format) : NULL;
    /* An archive is scanned as one too, in a step that knows its members. */
    return !main || main->gives & GB_GIVES_MEMBERS ? parsed : check_readings(readings, main, parsed);
}

/* The choice of a format may have read on and come back, so an earlier sample is no longer valid. */
static bool check_unread_packages(gb_parse *parse, gb_source *source)
{
    if (!gb_source_fill(source, GB_SAMPLE_BYTES))
        return false;
    gb_package_check_old_deb(parse, source->window);
    gb_package_check_new_apk(parse, source->window);
    return true;
}

static bool open_plain(gb_parse *parse, gb_source *source, const gb_format *format)
{
    /* An upload's step opens its file as a member. */
    if (format && format->internal && !parse->parent)
        return run_parser(parse, source, format);
    GB_AUTO(gb_readings) readings = readings_of(parse, source);
    gb_sample sample;
    parse->name = readings.name;
    if (!gb_sample_take(parse, source, &sample))
        return false;
    parse->session->has_postscript |= gb_starts_as_postscript(sample.head);
    if (!format && gb_sample_is_lfs_pointer(&sample))
        return gb_fail(parse, GB_UNSUPPORTED_LFS_POINTER, NULL, NULL);
    gb_readings_ask(&readings, &sample);
    if (!gb_readings_ask_witness(&readings) || !gb_readings_ask_disk(&readings))
        return false;
    gb_readings_watch(&readings);
    if (!format && !choose_format(&readings, &format))
        return false;
    if (!format || !format->parse)
        return parse->contained && parse->action == GB_TASK_SCAN ? leave_unread(&readings, format)
                                                                 : refuse(&readings, format);
    if (parse->compression_count == 0 && !check_unread_packages(parse, source))
        return false;
    if (format->internal)
        return run_internal(&readings, format);
    return check_readings(&readings, format, run_parser(parse, source, format)) &&
           gb_read_under_other_names(&readings, format);
}

/* ---- Compression ---- */

static bool open_source(gb_parse *parse, gb_source *source, const gb_format *format);

/* A caller who gives the format has set the names aside. A package gives that of its layers, but 7-Zip still
 * writes those under their names. */
static bool heeds_names(const gb_parse *parse, const gb_format *format)
{
    return !format || parse->context.layer;
}

static bool open_decoded(gb_parse *parse, gb_source *source, const gb_codec *codec, const gb_format *format)
{
    GB_AUTO(gb_buffer) stored_name = {0};
    if (codec == &gb_gzip_codec && heeds_names(parse, format)) {
        if (!gb_source_fill(source, GB_GZIP_HEADER_BYTES))
            return false;
        gb_buffer_add_bytes(&stored_name,
                            gb_gzip_stored_name(gb_bytes_slice(source->window, 0, GB_GZIP_HEADER_BYTES)));
    }
    GB_AUTO(gb_source) plain = gb_codec_open(codec, parse, source);
    if (!open_source(parse, &plain, format))
        return false;
    gb_check_stored_name(parse, gb_buffer_bytes(&stored_name), "its gzip header");
    if (!parse->partial && !gb_source_drain(&plain))
        return false;
    gb_count_under_stored_name(parse, gb_buffer_bytes(&stored_name), plain.charged);
    return true;
}

/* The packed bytes have readings of their own. Without the suffix of a codec, the name speaks of both. */
static bool open_packed(gb_parse *parse, gb_source *source, const gb_codec *codec, const gb_format *format)
{
    if (parse->compression_count >= parse->limits->max_nesting)
        return gb_fail(parse, GB_LIMIT_NESTING, NULL, NULL);
    if (parse->compression_count == 0 && gb_source_is_view(source))
        parse->packed = source->whole;
    parse->compression[parse->compression_count++] = codec->name;
    bool is_named = gb_codec_is_named(parse->name);
    GB_AUTO(gb_readings)
    readings = {parse, source, is_named ? GB_LITERAL("") : parse->name, .is_named_as_compressed = is_named,
                .is_packed = true};
    gb_bytes unpacked = heeds_names(parse, format) ? gb_name_unpacked(parse->name) : GB_LITERAL("");
    gb_sample sample;
    if (is_named || gb_names_a_copy_of_a_document(parse->name))
        parse->name = gb_name_without_suffix(parse->name);
    if (!gb_sample_take(parse, source, &sample))
        return false;
    gb_readings_ask(&readings, &sample);
    gb_readings_ask_arrow(&readings, sample.head);
    if (!gb_readings_ask_disk(&readings))
        return false;
    gb_readings_watch(&readings);
    bool parsed = open_decoded(parse, source, codec, format);
    if (parsed)
        gb_check_unpacked_name(parse, unpacked);
    return check_readings(&readings, &(gb_format){.name = codec->name}, parsed);
}

static bool open_source(gb_parse *parse, gb_source *source, const gb_format *format)
{
    if (!gb_source_fill(source, GB_CODEC_SAMPLE_BYTES))
        return false;
    const gb_codec *codec = gb_codec_detect(source->window);
    parse->is_volume |= gb_names_a_volume(parse->name);
    return codec ? open_packed(parse, source, codec, format) : open_plain(parse, source, format);
}

/* ---- Members and the artifact ---- */

static void write_nested(gb_tape *out, const gb_parse *parse)
{
    gb_tape_map(out);
    gb_put_string(out, "format", parse->format);
    if (parse->compression_count > 0) {
        gb_put_list(out, "compression");
        for (unsigned i = 0; i < parse->compression_count; i++)
            gb_tape_string(out, parse->compression[i]);
        gb_tape_end(out);
    }
    if (parse->failed || (parse->contained && parse->rejection.buffer.size > 0))
        gb_put_value(out, "rejection", gb_tape_root(&parse->rejection));
    else if (parse->result.buffer.size > 0)
        gb_put_value(out, "result", gb_tape_root(&parse->result));
    gb_tape_end(out);
}

/* The parent fails without a finding of its own, since the member's has been sent. */
static bool adopt_failure(gb_parse *parent, const gb_parse *member)
{
    if (parent->rejection.buffer.size == 0 && member->rejection.buffer.size > 0)
        gb_tape_value(&parent->rejection, gb_tape_root(&member->rejection));
    parent->failed = true;
    return false;
}

static gb_parse probe_of(gb_parse *parent, gb_bytes path)
{
    return (gb_parse){
        .session = parent->session,
        .limits = parent->limits,
        .parent = parent,
        .member = path,
        .name = gb_name_of_path(path),
        .nesting = parent->nesting + 1,
        .contained = true,
    };
}

bool gb_member_is_known(gb_parse *parent, gb_bytes name, uint64_t size, gb_source *source, bool *ret_is_known)
{
    gb_parse probe = probe_of(parent, name);
    gb_sample sample;
    if (!gb_sample_take(&probe, source, &sample))
        return false;
    sample.size = size;
    gb_readings readings = readings_of(&probe, source);
    gb_readings_ask(&readings, &sample);
    *ret_is_known =
        gb_readings_are_known(&readings) || gb_codec_detect(sample.head) || gb_sample_is_lfs_pointer(&sample);
    return true;
}

static bool ask_under_name(gb_parse *probe, gb_source *source, gb_readings *ret_readings)
{
    gb_sample sample;
    *ret_readings = readings_of(probe, source);
    if (!gb_sample_take(probe, source, &sample))
        return false;
    gb_readings_ask(ret_readings, &sample);
    return true;
}

bool gb_path_shows_more(gb_parse *parent, gb_bytes path, gb_bytes other, gb_bytes content)
{
    gb_parse probe = probe_of(parent, path);
    gb_parse own_probe = probe_of(parent, other);
    if (gb_bytes_equal(probe.name, own_probe.name))
        return false;
    GB_AUTO(gb_source) source = gb_source_of_bytes(parent, content);
    gb_readings readings;
    gb_readings own;
    if (!ask_under_name(&probe, &source, &readings) || !ask_under_name(&own_probe, &source, &own))
        return true;
    const gb_format *best = gb_readings_best(&readings, GB_MATCH_NAME);
    return gb_readings_show_more(&readings, &own) ||
           gb_name_brings_more(probe.name, own_probe.name, best ? best->name : "", content);
}

bool gb_open_member(gb_parse *parent, const gb_member *member, gb_source *source, gb_tape *out)
{
    GB_AUTO(gb_parse)
    parse = {
        .session = parent->session,
        .limits = parent->limits,
        .parent = parent,
        .member = member->path,
        .name = gb_name_of_path(member->name.size > 0 ? member->name : member->path),
        .other_names = member->other_names,
        .is_unread = member->is_unread,
        .action = member->action,
        .nesting = parent->nesting + 1,
        .contained = parent->contained || !member->essential,
        .context = member->context,
    };
    bool is_disk;
    bool parsed = gb_other_names_find_disk(member->other_names, source, &is_disk) &&
                  open_source(&parse, source, member->format);
    if (parsed)
        gb_other_names_check(&parse, member->other_names, is_disk);
    /* A failure that the member did not report came from the bytes that an outer parse feeds it. */
    if (!parsed && (member->essential || !parse.failed || source->broken || parent->failed))
        return adopt_failure(parent, &parse);
    if (parse.contained && parse.rejection.buffer.size > 0)
        parse.session->incomplete = true;
    if (parse.failed || parse.format)
        write_nested(out, &parse);
    return true;
}

static void send_result(gb_parse *parse)
{
    gb_send_unread(parse->session);
    gb_send_value(parse->session, GB_FRAME_RESULT, gb_tape_root(&parse->result));
}

gb_frame_end gb_run_task(const gb_task *task, gb_bytes artifact, gb_sink sink)
{
    if (task->action == GB_TASK_ENCODE)
        return gb_run_encoder(task, artifact, sink);
    gb_session session = {.task = task, .sink = sink, .artifact = artifact};
    GB_AUTO(gb_parse)
    parse = {
        .session = &session,
        .limits = &task->limits,
        .name = gb_name_of_path(gb_bytes_of(task->name)),
        .action = task->action,
    };
    gb_slicing slicing;
    gb_ranged ranged;
    gb_slicing_open(&slicing, &session, artifact.size);
    GB_AUTO(gb_source) source = gb_source_of_artifact(&parse, artifact, &ranged);
    const gb_format *format = task->format ? gb_format_find(task->format) : NULL;
    if (task->format && !format)
        gb_fail(&parse, GB_UNSUPPORTED_FORMAT, NULL, "%s cannot be chosen by name", task->format);
    else if (open_source(&parse, &source, format) && !parse.failed)
        send_result(&parse);
    gb_unread_clear(&session.unread);
    gb_slicing_close(&slicing, &session);
    gb_buffer_clear(&session.sent);
    uint64_t extent = session.is_page ? GB_END_PAGE : GB_END_COMPLETE;
    return (gb_frame_end){.complete = parse.failed || session.incomplete ? GB_END_INCOMPLETE : extent,
                          .expanded_bytes = session.expanded_bytes};
}
