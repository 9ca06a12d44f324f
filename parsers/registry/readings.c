#include "parsers/registry/readings.h"

#include "parsers/archive/text.h"
#include "parsers/core/open.h"
#include "parsers/model/program.h"
#include "parsers/package/package.h"
#include "parsers/registry/unread_readings.h"
#include "worker/wire/families/archive.h"

typedef enum {
    ABSENT,
    FAULTY,
    SOUND,
} outcome;

static bool is_promised(const gb_readings *readings, const gb_format *format)
{
    return gb_format_is_promised(format, readings->name);
}

const gb_format *gb_readings_best(const gb_readings *readings, gb_match least)
{
    const gb_format *const *formats = gb_formats();
    const gb_format *best = NULL;
    for (size_t i = 0; formats[i]; i++) {
        if (readings->matches[i] >= least) {
            best = formats[i];
            least = readings->matches[i] + 1;
        }
    }
    return best;
}

/* Formats read the name from the parse. */
static gb_match ask(const gb_readings *readings, const gb_format *format, const gb_sample *sample)
{
    gb_bytes own_name = readings->parse->name;
    readings->parse->name = readings->name;
    gb_match match = format->detect ? format->detect(sample) : GB_MATCH_NONE;
    readings->parse->name = own_name;
    return match;
}

void gb_readings_ask(gb_readings *readings, const gb_sample *sample)
{
    const gb_format *const *formats = gb_formats();
    readings->is_empty = sample->head.size == 0;
    if (!readings->is_empty)
        memcpy(readings->start, sample->head.data, GB_MIN(sample->head.size, sizeof readings->start));
    for (size_t i = 0; formats[i]; i++)
        readings->matches[i] = ask(readings, formats[i], sample);
}

/* A caller that takes packages by their content, as a proxy does, may hand any file to an installer. */
static bool may_be_installed(const gb_parse *parse)
{
    return !parse->parent && parse->session->task->packages == GB_PACKAGES_ANY;
}

/* Otherwise only a name, or the lack of any other format, sends a file to a reader that passes over junk. */
static bool may_lie_behind_junk(const gb_readings *readings)
{
    const gb_format *promised = gb_format_promised(readings->name);
    const gb_format *best = gb_readings_best(readings, GB_MATCH_NAME);
    if (best && !(best->gives & GB_GIVES_MEMBERS) && may_be_installed(readings->parse))
        return true;
    return best ? promised && promised != best && promised->lies == GB_LIES_AT_BLOCKS : readings->name_binds;
}

void gb_readings_watch(gb_readings *readings)
{
    gb_readings_start_search(readings);
    readings->watch.tries_every_block = may_lie_behind_junk(readings);
    gb_watch_source(&readings->watch, readings->source);
}

void gb_readings_clear(gb_readings *readings)
{
    if (readings->source->watch == &readings->watch)
        readings->source->watch = NULL;
    gb_watch_clear(&readings->watch);
    gb_foreign_search_clear(&readings->foreign);
}

static bool settle_by_probe(gb_readings *readings, const gb_format *format, gb_match *match)
{
    gb_source *source = readings->source;
    gb_sample sample;
    if (!gb_source_rewind(source) || !gb_sample_take(readings->parse, source, &sample))
        return false;
    sample.size = readings->watch.has_ended ? readings->watch.size : sample.size;
    *match = ask(readings, format, &sample);
    return *match != GB_MATCH_UNDECIDED || format->probe(source, match);
}

bool gb_readings_settle(gb_readings *readings)
{
    const gb_format *const *formats = gb_formats();
    if (!readings->watch.has_ended && !readings->parse->partial && !gb_source_drain(readings->source))
        return false;
    for (size_t i = 0; formats[i]; i++) {
        gb_match *match = &readings->matches[i];
        if (*match == GB_MATCH_UNDECIDED && !settle_by_probe(readings, formats[i], match))
            return false;
        /* A parser starts at the start, so what lies behind junk is never the main reading. */
        if (formats[i]->lies != GB_LIES_AT_BLOCKS && gb_watch_find(&readings->watch, formats[i]))
            *match = GB_MAX(*match, GB_MATCH_WEAK_MAGIC);
    }
    return true;
}

/* ---- A second reading ---- */

static bool parse_second(const gb_readings *readings, gb_parse *second, const gb_format *format,
                         const gb_sighting *sighting)
{
    gb_bytes whole;
    if (!sighting)
        return gb_source_rewind(readings->source) && format->parse(second, readings->source);
    if (!gb_source_view(readings->source, &whole))
        return false;
    uint64_t start = format->lies == GB_LIES_AT_BLOCKS ? sighting->offset : 0;
    GB_AUTO(gb_source) source = gb_source_of_bytes(second, gb_bytes_slice(whole, start, SIZE_MAX));
    return format->parse(second, &source);
}

/* Were an archive read a second time within a second reading, each level would double the work. */
static bool would_repeat(const gb_parse *parse, const gb_format *format)
{
    while (parse && !parse->is_second)
        parse = parse->parent;
    return parse && (format->gives & GB_GIVES_MEMBERS || format->built_on);
}

static bool read_second(const gb_readings *readings, const gb_format *format, const gb_sighting *sighting,
                        outcome *ret_outcome)
{
    gb_parse *parse = readings->parse;
    gb_source *source = readings->source;
    GB_AUTO(gb_parse)
    second = {
        .session = parse->session,
        .limits = parse->limits,
        .parent = parse,
        .name = readings->name,
        .nesting = parse->nesting,
        .format = format->name,
        .contained = true,
        .is_second = true,
    };
    *ret_outcome = format->parse ? FAULTY : SOUND;
    if (!format->parse || would_repeat(parse, format))
        return true;
    gb_parse *owner = source->parse;
    source->parse = &second;
    bool parsed = parse_second(readings, &second, format, sighting);
    source->parse = owner;
    if (parsed && !second.has_own_fault)
        *ret_outcome = SOUND;
    return !source->broken && !parse->session->has_stopped;
}

/* Tables, arrays and archives hold files as values, and the last of those can be read from the end. But pip
 * takes a tarball for a zip if it can, and would install that in place of the package. */
static bool is_stored_within(const gb_readings *readings, const gb_format *main, const gb_sighting *sighting)
{
    return sighting && sighting->format->lies == GB_LIES_AT_END && sighting->offset < readings->watch.size &&
           !(main->gives & GB_GIVES_MEDIA) && !(readings->is_packed && readings->parse->is_package);
}

/* A compressor stores in pieces what it cannot shrink, which leaves a broken copy of a file that it holds. */
static bool is_broken_copy(const gb_readings *readings, const gb_format *main, const gb_sighting *sighting)
{
    return main && is_stored_within(readings, main, sighting) && readings->parse->packs_an_end &&
           (is_promised(readings, main) || readings->is_named_as_compressed);
}

static bool is_built_on(const gb_format *format, const gb_format *base)
{
    return format->built_on && strcmp(format->built_on, base->name) == 0;
}

static void report_second(const gb_readings *readings, const gb_format *main, const gb_format *format,
                          const gb_sighting *sighting, outcome read)
{
    gb_parse *parse = readings->parse;
    gb_value code = gb_value_get(gb_tape_root(&parse->rejection), "code");
    if (parse->failed || gb_value_is(code, GB_AMBIGUOUS_SECOND_ARCHIVE->name)) {
        parse->session->incomplete |= read == FAULTY;
    } else if (read == FAULTY) {
        gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL, "as %s, which could not be checked in full",
                       format->name);
        parse->session->incomplete = true;
    } else if (main && !main->is_text && !is_built_on(format, main) &&
               !is_stored_within(readings, main, sighting)) {
        gb_add_finding(parse, GB_AMBIGUOUS_POLYGLOT, NULL, "%s and %s", main->name, format->name);
    } else {
        gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL, "as %s", format->name);
    }
}

/* A weak signature in front of nothing sound was chance, and a broken promise has a finding of its own. */
static bool is_surely_there(const gb_readings *readings, const gb_format *format, gb_match match,
                            const gb_sighting *sighting)
{
    bool goes_by_name = match == GB_MATCH_NAME || match == GB_MATCH_REFINED;
    bool is_hinted = readings->name_binds && gb_path_hint(readings->name) == format;
    return sighting || match >= GB_MATCH_MAGIC || format->gives & GB_GIVES_MEMBERS || is_hinted ||
           (goes_by_name && readings->name_binds && !is_promised(readings, format));
}

static bool check_format(const gb_readings *readings, const gb_format *main, const gb_format *format,
                         gb_match match, outcome *ret_outcome)
{
    const gb_sighting *sighting = gb_watch_find(&readings->watch, format);
    *ret_outcome = ABSENT;
    if (sighting ? gb_watch_is_in_member(&readings->watch, sighting)
                 : match < (format->lies == GB_LIES_AT_START ? GB_MATCH_NAME : GB_MATCH_MAGIC))
        return true;
    if (!read_second(readings, format, sighting, ret_outcome))
        return false;
    bool is_worth_saying = *ret_outcome == SOUND ? !format->is_text
                                                 : is_surely_there(readings, format, match, sighting) &&
                                                       !is_broken_copy(readings, main, sighting);
    if (is_worth_saying)
        report_second(readings, main, format, sighting, *ret_outcome);
    return true;
}

bool gb_readings_check_one(gb_readings *readings, const gb_format *main, size_t index)
{
    const gb_format *format = gb_formats()[index];
    gb_match *match = &readings->matches[index];
    outcome read;
    if (*match == GB_MATCH_UNDECIDED && !settle_by_probe(readings, format, match))
        return false;
    if (!check_format(readings, main, format, *match, &read))
        return false;
    /* What a name calls for is not there by chance. */
    if (read == FAULTY && !is_surely_there(readings, format, *match, NULL))
        report_second(readings, main, format, NULL, read);
    return true;
}

/* pip takes these names, and asks first whether the file is a zip. It sees no deeper than the artifact. */
static bool may_reach_pip(const gb_readings *readings)
{
    const gb_parse *parse = readings->parse;
    gb_bytes name = gb_bytes_of(parse->session->task->name);
    if (parse->parent || (parse->compression_count > 0 && !readings->is_packed))
        return false;
    return may_be_installed(parse) || parse->is_package ||
           gb_name_has_suffix(name,
                              ".zip .tar .tar.gz .tgz .tar.bz2 .tbz .tar.xz .txz .tlz .tar.lz .tar.lzma");
}

/* The result lists the hooks of the main reading alone, even if the zip is simply its last member. */
static bool check_zip_for_pip(const gb_readings *readings, const gb_format *zip)
{
    gb_bytes whole;
    if (strcmp(zip->name, "zip") != 0 || !gb_watch_find(&readings->watch, zip) || !may_reach_pip(readings))
        return true;
    if (!gb_source_view(readings->source, &whole))
        return false;
    if (gb_pip_would_build_zip(readings->parse, whole)) {
        gb_add_finding(readings->parse, GB_NOTE_SECOND_READING, NULL,
                       "pip would build the zip at its end, whose hooks are not listed");
        readings->parse->session->incomplete = true;
    }
    return true;
}

/* A proxy passes a damaged picture or index page, and must learn if an installer would find more in it. */
void gb_readings_note_unchecked(const gb_readings *readings)
{
    const gb_format *const *formats = gb_formats();
    gb_parse *parse = readings->parse;
    const gb_format *main = parse->format ? gb_format_find(parse->format) : NULL;
    if (parse->parent || (main && main->gives & GB_GIVES_MEMBERS))
        return;
    if (may_be_installed(parse) && !gb_source_drain(readings->source))
        parse->session->incomplete = true;
    for (size_t i = 0; formats[i]; i++) {
        const gb_format *format = formats[i];
        bool is_seen = readings->matches[i] >= GB_MATCH_WEAK_MAGIC || gb_watch_find(&readings->watch, format);
        bool may_hide = format->lies != GB_LIES_AT_START && !(main && strcmp(main->name, format->name) == 0);
        if (may_hide && is_seen)
            gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL, "as %s, which was not checked", format->name);
    }
}

/* Its mark lies at bytes that many formats leave free, and torch.jit.load asks for nothing else. */
static bool is_torchscript(const gb_readings *readings, uint64_t size)
{
    return gb_is_torch_flatbuffer(gb_bytes_at(readings->start, sizeof readings->start), size);
}

/* A member that only its name makes a program is counted as unread. */
static bool check_for_program(const gb_readings *readings)
{
    gb_parse *parse = readings->parse;
    const gb_sighting *zip = gb_watch_find(&readings->watch, gb_format_find("zip"));
    gb_bytes whole;
    if (zip && !gb_watch_is_in_member(&readings->watch, zip)) {
        if (!gb_source_view(readings->source, &whole))
            return false;
        gb_program_check_zip(parse, whole);
    }
    bool is_named = !parse->parent && readings->name_binds && parse->compression_count == 0;
    return !is_named || gb_program_check_name(parse, readings->source);
}

/* ---- The name's promise ---- */

/* Whether the main reading has done all that `format` would. */
static bool covers(const gb_format *main, const gb_format *format)
{
    return main && (strcmp(main->name, format->name) == 0 || is_built_on(main, format) ||
                    gb_formats_are_alike(main, format));
}

static bool keeps_promise(const gb_readings *readings, const gb_format *main)
{
    const gb_format *const *formats = gb_formats();
    if (main && main->is_sidecar)
        return true;
    for (size_t i = 0; formats[i]; i++) {
        bool fits = covers(main, formats[i]) || (main && is_built_on(formats[i], main)) ||
                    readings->matches[i] == GB_MATCH_FALLBACK;
        if (fits && is_promised(readings, formats[i]))
            return true;
    }
    return readings->is_empty;
}

static const char *broken_promise(const gb_readings *readings, const gb_format *main)
{
    const gb_format *promised = gb_format_promised(readings->name);
    if (promised)
        return keeps_promise(readings, main) ? NULL : promised->name;
    return readings->is_named_as_compressed && !main && !readings->is_empty ? "compressed data" : NULL;
}

bool gb_readings_are_known(const gb_readings *readings)
{
    const gb_format *const *formats = gb_formats();
    for (size_t i = 0; formats[i]; i++) {
        if (readings->matches[i] >= GB_MATCH_NAME || readings->matches[i] == GB_MATCH_UNDECIDED)
            return true;
    }
    return is_torchscript(readings, UINT64_MAX) || broken_promise(readings, NULL) != NULL;
}

bool gb_readings_check(gb_readings *readings, const gb_format *main)
{
    const gb_format *const *formats = gb_formats();
    gb_parse *parse = readings->parse;
    if (!gb_readings_settle(readings))
        return false;
    if (is_torchscript(readings, readings->watch.size))
        gb_report_torchscript(parse, GB_LITERAL(""));
    if (!check_for_program(readings))
        return false;
    const char *broken = broken_promise(readings, main);
    bool is_kept = !broken;
    for (size_t i = 0; formats[i]; i++) {
        const gb_format *format = formats[i];
        bool is_sighted = gb_watch_find(&readings->watch, format) != NULL;
        if (!is_sighted && readings->matches[i] < GB_MATCH_NAME)
            continue;
        /* Of several formats that share a suffix, one is enough. */
        bool is_only_named =
            !is_sighted && readings->matches[i] < GB_MATCH_WEAK_MAGIC && is_promised(readings, format);
        outcome read;
        if (covers(main, format) || (is_only_named && is_kept))
            continue;
        if (!check_format(readings, main, format, readings->matches[i], &read) ||
            !check_zip_for_pip(readings, format))
            return false;
        is_kept |= read == SOUND && is_promised(readings, format);
    }
    if (!is_kept && readings->name_binds && !parse->failed) {
        gb_add_finding(parse, GB_NOTE_FALSE_SUFFIX, NULL, "it is named as %s, and holds %s", broken,
                       main ? main->name : "something else");
        parse->session->incomplete = true;
    }
    gb_readings_report_unread(readings, main);
    /* For the compression around this source, which an upload's step takes off before it opens its file. */
    gb_parse *packer = parse->parent && !parse->parent->format ? parse->parent : parse;
    packer->packs_an_end |= gb_watch_saw_an_end(&readings->watch);
    return true;
}
