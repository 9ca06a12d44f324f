/* The step that scans any file. */
#include "parsers/archive/zip_records.h"
#include "parsers/core/reference.h"
#include "parsers/text/fault.h"
#include "parsers/text/text.h"
#include "parsers/upload/file.h"
#include "parsers/upload/media/manifests.h"
#include "parsers/upload/media/strangers.h"
#include "parsers/upload/round.h"
#include "parsers/upload/shard.h"
#include "parsers/upload/steps.h"
#include "worker/wire/families/upload.h"

/* A host may store an upload under any name, so a script is known by the builder that it defines too. */
static bool check_script(gb_parse *parse, gb_source *source)
{
    static const char *const builders[] = {"GeneratorBasedBuilder", "ArrowBasedBuilder", "BeamBasedBuilder",
                                           "FolderBasedBuilder", "DatasetBuilder"};
    gb_bytes text;
    if (!gb_source_view(source, &text))
        return false;
    for (size_t i = 0; i < GB_COUNT(builders); i++) {
        size_t at = gb_text_find(text, builders[i]);
        if (at != SIZE_MAX) {
            gb_add_finding(parse, GB_CODE_EXEC_LOADER_SCRIPT, GB_AT(.line = gb_text_place(text, at).line),
                           "it uses %s", builders[i]);
            return true;
        }
    }
    gb_add_finding(parse, GB_NOTE_SCRIPT, NULL, NULL);
    return true;
}

/* Loaders put a member's name into the address zip://NAME::ZIP, so a.csv::..\b.zip::c opens another zip.
 * They also double a slash after a colon, which makes a scheme. */
static bool alters_address(gb_bytes name)
{
    return gb_text_has(name, "::") || gb_text_has(name, ":/") || gb_text_has(name, ":\\") ||
           gb_bytes_ends(name, GB_LITERAL(":"));
}

/* Python goes by a member's Unicode name since 3.12, and by the other one before. */
static bool has_altering_name(gb_bytes whole)
{
    gb_zip_end end;
    gb_zip_header header;
    if (!gb_zip_find_end(whole, &end))
        return false;
    for (gb_cursor cursor = gb_cursor_over(end.directory); gb_zip_read_central(&cursor, &header);) {
        if (alters_address(header.name) || alters_address(header.unicode_name))
            return true;
    }
    return false;
}

/* They know a zip by its first bytes, or by a suffix such as .zip or .zip_1. */
static bool check_zipped_names(gb_parse *parse, gb_source *source)
{
    gb_bytes whole;
    if (!gb_source_fill(source, strlen("PK")))
        return false;
    if (!gb_bytes_starts(source->window, GB_LITERAL("PK")) && !gb_text_has(parse->name, ".zip"))
        return true;
    if (!gb_source_view(source, &whole))
        return false;
    if (!has_altering_name(whole))
        return true;
    gb_add_finding(parse, GB_NOTE_SECOND_READING, NULL,
                   "loaders take a member's name for an address, because of its colons; rename it");
    parse->session->incomplete = true;
    return true;
}

/* As with a member of an archive, a way out rejects the upload, and any other fault stays with the file. */
bool gb_inspect_step(gb_parse *parse, gb_source *source)
{
    GB_AUTO(gb_shard) shard = {0};
    GB_AUTO(gb_references) references = {0};
    GB_AUTO(gb_tape) nested = {0};
    GB_AUTO(gb_tape) content = {0};
    gb_member member = {.essential = gb_value_bool(gb_value_get(gb_step_shared(parse), "essential"))};
    if (gb_value_bool(gb_value_get(gb_step_request(parse), "manifests")))
        return gb_manifests_check(parse, source);
    gb_name_config(parse, gb_step_shared(parse));
    if (gb_value_bool(gb_value_get(gb_step_shared(parse), "gathers")))
        member.context.references = &references;
    if (gb_name_has_suffix(parse->name, ".py") && !check_script(parse, source))
        return false;
    if (!check_zipped_names(parse, source))
        return false;
    if (gb_path_is_metadata(parse->name)) {
        gb_shard_init(&shard, (gb_value){0}, gb_step_shared(parse));
        shard.job.scans_media = true;
        member = (gb_member){.format = &gb_table_reader, .context = gb_shard_context(&shard)};
    }
    gb_tape_map(&parse->result);
    gb_tape_map(&content);
    if (!gb_strangers_put_start(parse, source, &content) ||
        !gb_step_open_nested(parse, source, member, &nested))
        return false;
    gb_strangers_put_member(parse, gb_tape_root(&nested), &content);
    gb_put_uint(&content, "decoders", shard.decoders);
    gb_tape_end(&content);
    gb_put_value(&parse->result, "content", gb_tape_root(&content));
    if (member.context.shard)
        gb_shard_put_cells(&shard, &parse->result);
    gb_measure_put_found(gb_tape_root(&nested), &parse->result);
    gb_put_bool(&parse->result, "scanned", true);
    gb_tape_string(&parse->result, "references");
    gb_references_save(&references, &parse->result);
    gb_tape_end(&parse->result);
    return true;
}
