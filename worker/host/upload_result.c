/* The result of an upload. Paths, sizes and digests are the supervisor's; workers gave types, counts and
 * rows. */
#include "worker/host/json.h"
#include "worker/host/upload_state.h"

#define PREVIEW_ROWS 100
#define PREVIEW_BYTES 1000000

static void add_cuts(gb_upload_split *split, gb_value cuts, size_t first_row)
{
    GB_EACH_ITEM (cut, cuts) {
        uint64_t row = gb_value_uint(gb_value_get(cut, "row"));
        if (row >= split->preview_rows - first_row)
            continue;
        gb_tape_map(&split->preview_cut);
        gb_put_uint(&split->preview_cut, "row", first_row + row);
        gb_put_value(&split->preview_cut, "column", gb_value_get(cut, "column"));
        gb_tape_end(&split->preview_cut);
    }
}

void gb_upload_add_preview(gb_upload *upload, gb_upload_split *split, gb_value shard_result)
{
    GB_AUTO(gb_buffer) json = {0};
    size_t first_row = split->preview_rows;
    size_t size_before = split->preview.buffer.size + split->preview_cut.buffer.size;
    if (split->preview_is_closed)
        return;
    GB_EACH_ITEM (row, gb_value_get(shard_result, "preview")) {
        gb_json_write(&json, row);
        gb_buffer_add_byte(&json, ',');
        if (split->preview_rows < PREVIEW_ROWS && split->preview_bytes + json.size < PREVIEW_BYTES) {
            gb_tape_value(&split->preview, row);
            split->preview_rows++;
        }
    }
    split->preview.buffer.failed |= json.failed;
    split->preview_bytes += json.size;
    split->preview_is_closed = split->preview_rows == PREVIEW_ROWS || split->preview_rows < split->rows;
    add_cuts(split, gb_value_get(shard_result, "preview_cut"), first_row);
    gb_upload_keep(upload, split->preview.buffer.size + split->preview_cut.buffer.size - size_before);
}

static void put_columns(gb_tape *out, const gb_upload_split *split)
{
    GB_AUTO(gb_buffer) type = {0};
    gb_put_list(out, "columns");
    for (size_t i = 0; i < split->schema->child_count; i++) {
        type.size = 0;
        gb_field_spell(&split->schema->children[i], &type);
        gb_tape_map(out);
        gb_put_string(out, "name", split->schema->children[i].name);
        gb_put_text(out, "type", gb_buffer_bytes(&type));
        gb_put_uint(out, "nulls", split->nulls[i]);
        gb_tape_end(out);
    }
    gb_tape_end(out);
    out->buffer.failed |= type.failed;
}

static void write_split(const gb_upload *upload, gb_upload_split *split, gb_tape *out)
{
    gb_tape_end(&split->preview);
    gb_tape_end(&split->preview_cut);
    out->buffer.failed |= split->preview.buffer.failed || split->preview_cut.buffer.failed;
    gb_tape_map(out);
    gb_put_value(out, "name", gb_value_get(split->plan, "name"));
    gb_put_list(out, "files");
    GB_EACH_ITEM (index, gb_value_get(split->plan, "files"))
        gb_tape_string(out, gb_upload_file_at(upload, index)->path);
    gb_tape_end(out);
    gb_put_uint(out, "rows", split->rows);
    put_columns(out, split);
    gb_put_value(out, "preview", gb_tape_root(&split->preview));
    if (gb_value_size(gb_tape_root(&split->preview_cut)) > 0)
        gb_put_value(out, "preview_cut", gb_tape_root(&split->preview_cut));
    gb_tape_end(out);
}

static void put_configs(gb_upload *upload, gb_tape *out)
{
    gb_upload_split *split = upload->splits;
    gb_put_list(out, "configs");
    GB_EACH_ITEM (config, gb_value_get(gb_tape_root(&upload->plan), "configs")) {
        gb_tape_map(out);
        gb_put_value(out, "name", gb_value_get(config, "name"));
        gb_put_value(out, "default", gb_value_get(config, "default"));
        gb_put_list(out, "splits");
        for (size_t count = gb_value_size(gb_value_get(config, "splits")); count > 0; count--)
            write_split(upload, split++, out);
        gb_tape_end(out);
        gb_tape_end(out);
    }
    gb_tape_end(out);
}

static void put_files(const gb_upload *upload, gb_tape *out)
{
    gb_put_list(out, "unassigned");
    for (size_t i = 0; i < upload->file_count; i++) {
        if (!upload->files[i].is_used)
            gb_tape_string(out, upload->files[i].path);
    }
    gb_tape_end(out);
    gb_put_list(out, "files");
    for (size_t i = 0; i < upload->file_count; i++) {
        const gb_upload_file *file = &upload->files[i];
        gb_tape_map(out);
        gb_put_string(out, "path", file->path);
        gb_put_uint(out, "size", file->size);
        gb_put_string(out, "sha256", file->digest.hex);
        gb_put_string(out, "format", file->format);
        gb_tape_end(out);
    }
    gb_tape_end(out);
}

void gb_upload_write_result(gb_upload *upload)
{
    gb_outcome *outcome = &upload->job->outcome;
    gb_tape *out = &outcome->result;
    gb_tape_map(out);
    gb_put_string(out, "kind", "dataset");
    put_configs(upload, out);
    put_files(upload, out);
    gb_tape_end(out);
    outcome->out_of_memory |= out->buffer.failed;
    if (out->buffer.size > upload->job->request.limits.max_report_bytes)
        gb_upload_exceed(upload, GB_LIMIT_REPORT);
}

/* The digest is of what `sha256sum --zero` prints. An upload that was not all listed and hashed has none. */
static void write_digest(const gb_upload *upload, gb_input *input)
{
    struct sha256_ctx hash;
    uint64_t size = 0;
    sha256_init(&hash);
    for (const gb_upload_file *file = upload->files; file < upload->files + upload->file_count; file++) {
        if (!file->digest.hex[0])
            return;
        sha256_update(&hash, GB_DIGEST_CHARACTERS, (const uint8_t *)file->digest.hex);
        sha256_update(&hash, 2, (const uint8_t *)"  ");
        sha256_update(&hash, strlen(file->path) + 1, (const uint8_t *)file->path);
        size += file->size;
    }
    sha256_update(&hash, strlen(upload->oddities.hex), (const uint8_t *)upload->oddities.hex);
    input->digest = gb_digest_finish(&hash);
    input->size = size;
    input->is_sized = true;
}

void gb_upload_write_identity(gb_upload *upload)
{
    gb_tape *identity = &upload->job->outcome.identity;
    gb_tape_map(identity);
    gb_put_string(identity, "format", "dataset");
    gb_put_list(identity, "compression");
    gb_tape_end(identity);
    gb_tape_end(identity);
    upload->job->outcome.out_of_memory |= identity->buffer.failed;
    if (!gb_upload_is_over(upload))
        write_digest(upload, &upload->job->input);
}
