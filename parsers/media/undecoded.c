/* Media that we only hash. Their suffixes are promises all the same, because a host hands such files to a
 * converter, and a converter goes by the content: it would follow a playlist, or run PostScript. */
#include "parsers/core/decoders.h"
#include "parsers/media/formats.h"
#include "parsers/media/media.h"

#define SIGNATURES(...) ((const gb_bytes[]){__VA_ARGS__, {0}})

/* These have no signature, or many. They keep their promise unless they are text. */
#define UNSIGNED_IMAGES ".tga .pcx .dib .sgi .ras .wmf .emf"
#define UNSIGNED_VIDEO ".mpg .mpeg .m2ts"
/* Loaders take these for sound. They promise nothing, since other files bear them too. */
#define SHARED_SUFFIXES ".asf .avr .ircam .nut .paf .pvf .raw .sds .svx .wve .xi"

static bool starts_with_any(gb_bytes head, const gb_bytes *signatures)
{
    for (; signatures->size > 0; signatures++) {
        if (gb_bytes_starts(head, *signatures))
            return true;
    }
    return false;
}

/* The signatures are short, so they count only under a name that promises the like. On its own, a file that
 * is text can still be read as text. */
static gb_match match(const gb_sample *sample, const gb_format *format, bool fits)
{
    const gb_format *promised = fits ? gb_format_promised(sample->parse->name) : NULL;
    if (fits && format->gives & GB_GIVES_MEDIA && gb_name_has_suffix(sample->parse->name, SHARED_SUFFIXES))
        promised = format;
    if (!promised || !gb_formats_are_alike(promised, format))
        return GB_MATCH_NONE;
    return sample->parse->parent ? GB_MATCH_NAME : GB_MATCH_FALLBACK;
}

static bool is_binary_named(const gb_sample *sample, const char *suffixes)
{
    return !sample->is_text && gb_name_has_suffix(sample->parse->name, suffixes) &&
           !gb_starts_as_manifest(sample->head);
}

static bool is_netpbm(gb_bytes head)
{
    return head.size > 2 && head.data[0] == 'P' && head.data[1] >= '1' && head.data[1] <= '7' &&
           head.data[2] <= ' ';
}

static gb_match detect_image(const gb_sample *sample)
{
    const gb_bytes *signatures =
        SIGNATURES(GB_LITERAL("\0\0\1\0"), GB_LITERAL("\0\0\2\0"), GB_LITERAL("icns"), /* icons and cursors */
                   GB_LITERAL("\0\0\0\x0CjP  "), GB_LITERAL("\xFF\x4F\xFF\x51"),       /* JPEG 2000 */
                   GB_LITERAL("\0\0\0\x0CJXL "), GB_LITERAL("\xFF\x0A"),               /* JPEG XL */
                   GB_LITERAL("\x76\x2F\x31\x01"),                                     /* OpenEXR */
                   GB_LITERAL("8BPS"), GB_LITERAL("DDS "), GB_LITERAL("qoif"));
    bool fits = starts_with_any(sample->head, signatures) || is_netpbm(sample->head) ||
                is_binary_named(sample, UNSIGNED_IMAGES);
    return match(sample, &gb_other_image_format, fits);
}

static gb_match detect_audio(const gb_sample *sample)
{
    const gb_bytes *signatures =
        SIGNATURES(GB_LITERAL("FORM"), GB_LITERAL(".snd"), GB_LITERAL("caff"), GB_LITERAL("riff"),
                   GB_LITERAL("#!AMR"), GB_LITERAL("NIST_1A"), GB_LITERAL("Creative Voice"),
                   GB_LITERAL("ADIF"), GB_LITERAL("OggS"), GB_LITERAL("2BIT"), GB_LITERAL("\x64\xA3"),
                   GB_LITERAL(" paf"), GB_LITERAL("fap "), GB_LITERAL("PVF1"), GB_LITERAL("\xF0\x7E"),
                   GB_LITERAL("ALawSoundFile"), GB_LITERAL("Extended Instrument"), GB_LITERAL("wvpk"),
                   GB_LITERAL("MAC "), GB_LITERAL("\x0B\x77") /* AC-3 */);
    bool is_aac = (gb_bytes_be(sample->head, 0, 2) & 0xFFF6) == 0xFFF0;
    return match(sample, &gb_other_audio_format, is_aac || starts_with_any(sample->head, signatures));
}

static bool is_transport_stream(const gb_sample *sample)
{
    const size_t packet_bytes = 188;
    return !sample->is_text && gb_bytes_be(sample->head, 0, 1) == 'G' &&
           gb_bytes_be(sample->head, packet_bytes, 1) == 'G';
}

static gb_match detect_video(const gb_sample *sample)
{
    const gb_bytes *signatures = SIGNATURES(
        GB_LITERAL("FLV\1"), GB_LITERAL("\x30\x26\xB2\x75"), /* Windows Media */
        GB_LITERAL("\x06\x0E\x2B\x34") /* MXF */, GB_LITERAL("\0\0\1\xBA") /* MPEG */,
        GB_LITERAL("nut/multimedia"), GB_LITERAL("YUV4MPEG2"), GB_LITERAL("DKIF"), GB_LITERAL(".RMF"));
    bool fits = starts_with_any(sample->head, signatures) || is_transport_stream(sample) ||
                is_binary_named(sample, UNSIGNED_VIDEO);
    return match(sample, &gb_other_video_format, fits);
}

/* The header starts with its own size, in either byte order. */
static gb_match detect_nifti(const gb_sample *sample)
{
    const gb_bytes *signatures = SIGNATURES(GB_LITERAL("\x5C\1\0\0"), GB_LITERAL("\0\0\1\x5C"),
                                            GB_LITERAL("\x1C\2\0\0"), GB_LITERAL("\0\0\2\x1C"));
    return match(sample, &gb_nifti_format, starts_with_any(sample->head, signatures));
}

static gb_match detect_mesh(const gb_sample *sample)
{
    const gb_bytes *signatures = SIGNATURES(GB_LITERAL("glTF"), GB_LITERAL("ply"), GB_LITERAL("solid"));
    return match(sample, &gb_mesh_format,
                 starts_with_any(sample->head, signatures) || is_binary_named(sample, ".stl"));
}

const gb_format gb_other_image_format = {
    .name = "other_image",
    .suffixes = ".ico .cur .icns .jp2 .j2k .j2c .jpc .jpf .jpx .jxl .exr .psd .dds .qoi .pbm .pgm .ppm "
                ".pnm " UNSIGNED_IMAGES,
    .gives = GB_GIVES_IMAGE,
    .detect = detect_image,
};

const gb_format gb_other_audio_format = {
    .name = "other_audio",
    .suffixes = ".aiff .aif .aifc .au .caf .w64 .amr .nist .voc .aac .spx .wma",
    .gives = GB_GIVES_AUDIO,
    .detect = detect_audio,
};

const gb_format gb_other_video_format = {
    .name = "other_video",
    .suffixes = ".flv .f4v .wmv .mxf .ogv .ogm .3gp .3g2 " UNSIGNED_VIDEO,
    .gives = GB_GIVES_VIDEO,
    .detect = detect_video,
};

const gb_format gb_nifti_format = {"nifti", ".nii", .detect = detect_nifti};
const gb_format gb_mesh_format = {"mesh", ".glb .ply .stl", .detect = detect_mesh};
