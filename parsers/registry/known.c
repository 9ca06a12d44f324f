/* The formats that we know by their first bytes and do not read. A report can name them, and their suffixes
 * are promises like any other. */
#include "parsers/core/decoders.h"
#include "parsers/core/format.h"

static bool has_at(const gb_sample *sample, size_t offset, gb_bytes signature)
{
    return gb_bytes_starts(gb_bytes_slice(sample->head, offset, SIZE_MAX), signature);
}

static gb_match match_if(bool fits)
{
    return fits ? GB_MATCH_MAGIC : GB_MATCH_NONE;
}

/* Viewers take a signature anywhere in the first kilobyte, but so late a one could be text about PDF. */
static gb_match detect_pdf(const gb_sample *sample)
{
    gb_bytes start = gb_bytes_slice(sample->head, 0, GB_KIB);
    if (has_at(sample, 0, GB_LITERAL("%PDF-1.")) || has_at(sample, 0, GB_LITERAL("%PDF-2.")))
        return GB_MATCH_MAGIC;
    bool is_named = gb_name_has_suffix(sample->parse->name, ".pdf") && !gb_starts_as_manifest(sample->head);
    return is_named && memmem(start.data, start.size, "%PDF-", 5) ? GB_MATCH_NAME : GB_MATCH_NONE;
}

static gb_match detect_sqlite(const gb_sample *sample)
{
    return match_if(has_at(sample, 0, GB_LITERAL("SQLite format 3\0")));
}

static gb_match detect_avro(const gb_sample *sample)
{
    return match_if(has_at(sample, 0, GB_LITERAL("Obj\1")));
}

static gb_match detect_orc(const gb_sample *sample)
{
    return match_if(has_at(sample, 0, GB_LITERAL("ORC")) && !sample->is_text &&
                    gb_name_has_suffix(sample->parse->name, ".orc"));
}

/* Version 7.3 is HDF5 behind the same text, with 2 in place of this 1. */
static gb_match detect_matlab(const gb_sample *sample)
{
    return match_if(has_at(sample, 0, GB_LITERAL("MATLAB")) &&
                    (has_at(sample, 124, GB_LITERAL("\0\1IM")) || has_at(sample, 124, GB_LITERAL("\1\0MI"))));
}

static gb_match detect_hdf4(const gb_sample *sample)
{
    return match_if(has_at(sample, 0, GB_LITERAL("\x0E\x03\x13\x01")));
}

static gb_match detect_avi(const gb_sample *sample)
{
    return match_if(has_at(sample, 0, GB_LITERAL("RIFF")) && has_at(sample, 8, GB_LITERAL("AVI ")));
}

/* These three can be plain text, but programs that go by the first bytes open the files that they name, or
 * run them. */
static gb_match detect_thin_ar(const gb_sample *sample)
{
    return match_if(has_at(sample, 0, GB_LITERAL("!<thin>\n")));
}

static gb_match detect_playlist(const gb_sample *sample)
{
    return match_if(has_at(sample, 0, GB_LITERAL("#EXTM3U")) ||
                    has_at(sample, 0, GB_LITERAL("ffconcat version 1.0")));
}

static gb_match detect_postscript(const gb_sample *sample)
{
    return match_if(has_at(sample, 0, GB_LITERAL("%!PS")) ||
                    has_at(sample, 0, GB_LITERAL("\xC5\xD0\xD3\xC6")));
}

/* macOS keeps the attributes of NAME in ._NAME wherever it has no better place for them. */
static gb_match detect_appledouble(const gb_sample *sample)
{
    return match_if(has_at(sample, 0, GB_LITERAL("\0\x05\x16\x07\0\x02\0\0")) &&
                    gb_bytes_starts(sample->parse->name, GB_LITERAL("._")));
}

static const gb_format *const formats[] = {
    &(const gb_format){"pdf", ".pdf", .gives = GB_GIVES_PAGES, .detect = detect_pdf},
    &(const gb_format){"sqlite", ".sqlite .sqlite3", .detect = detect_sqlite},
    &(const gb_format){"avro", ".avro", .detect = detect_avro},
    &(const gb_format){"orc", .detect = detect_orc},
    &(const gb_format){"matlab", .advice = "a MATLAB 5 file can be read once it is saved with -v7.3",
                       .detect = detect_matlab},
    &(const gb_format){"hdf4", .advice = "h4toh5 converts it to HDF5", .detect = detect_hdf4},
    &(const gb_format){"avi", ".avi", .gives = GB_GIVES_VIDEO, .detect = detect_avi},
    &(const gb_format){"thin-ar", .advice = "its members are files outside it; pack them with ar, without T",
                       .detect = detect_thin_ar},
    &(const gb_format){"playlist", .advice = "--format text reads its lines", .detect = detect_playlist},
    &(const gb_format){"postscript", .detect = detect_postscript},
    &(const gb_format){"appledouble", .is_sidecar = true, .detect = detect_appledouble},
    NULL,
};

const gb_family gb_known_family = {.formats = formats};
