#include "parsers/package/oci_lazy.h"

#define MAX_FOOTER_BYTES 64

static void note_table(gb_parse *parse, gb_bytes member)
{
    gb_add_finding(parse, GB_NOTE_SECOND_READING, GB_AT(.member = member),
                   "by a layer's table of contents, which was not checked");
    parse->session->incomplete = true;
}

static uint64_t footer_position(uint64_t size)
{
    return size - GB_MIN(size, MAX_FOOTER_BYTES);
}

/* A runtime takes the last bytes as they are stored, whatever frame they belong to. zstd:chunked has had two
 * marks, which end alike. */
static bool is_footer(gb_bytes end)
{
    return gb_text_has(end, "STARGZ") || gb_bytes_ends(end, GB_LITERAL("UlInUx"));
}

void gb_oci_note_lazy_artifact(gb_parse *parse)
{
    gb_bytes whole = parse->session->artifact;
    if (!parse->parent && is_footer(gb_bytes_from(whole, footer_position(whole.size))))
        note_table(parse, GB_NO_TEXT);
}

static bool read_footer(void *context, const gb_record *file, gb_source *content)
{
    const gb_package *package = context;
    if (gb_package_layer(package, file) == GB_LAYER_NONE)
        return true;
    if (!gb_source_seek(content, footer_position(file->entry.size)) ||
        !gb_source_fill(content, MAX_FOOTER_BYTES))
        return false;
    if (is_footer(content->window))
        note_table(package->parse, file->entry.path);
    return true;
}

bool gb_oci_note_lazy_layers(gb_package *package, const gb_listing *image)
{
    return gb_read_files_again(image, read_footer, package);
}

void gb_oci_note_lazy_descriptor(gb_parse *parse, const gb_record *manifest, gb_value annotations)
{
    if (gb_value_kind(annotations) != GB_MAP)
        return;
    GB_EACH_ENTRY (key, value, annotations) {
        if (gb_text_has(gb_value_bytes(key), "zstd-chunked.") ||
            gb_text_has(gb_value_bytes(key), "stargz/toc.")) {
            note_table(parse, manifest->entry.path);
            return;
        }
    }
}
