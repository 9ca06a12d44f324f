/* The harness of the planner. An input is a card; after a NUL may come further paths, one a line. */
#include <stdlib.h>

#include "fuzz/request.h"
#include "fuzz/target.h"
#include "parsers/document/text.h"
#include "parsers/upload/listing.h"
#include "parsers/upload/steps.h"
#include "worker/wire/families/upload.h"

#define MAX_PATHS 64

static const char usual_paths[] = ".hidden/a.csv\nREADME.md\n__x/a.csv\ndata/train-00000-of-00001.parquet\n"
                                  "data/é.csv\nmedia/test/a/1.png\nmedia/test/b/1.png\nmedia/val/1.wav\n"
                                  "media/val/metadata.csv\nreadings/test.jsonl\nreadings/train-0.jsonl.gz\n"
                                  "stations.csv\ntars/0.tar\ntides.py\nzips/0.zip\n";

typedef struct {
    uint32_t kind; /* of the frame that is being sent; 0 between frames */
    gb_buffer result;
} answer;

static void answer_clear(answer *step)
{
    gb_buffer_clear(&step->result);
}

/* These steps send every frame in two pieces. */
static void keep_result(void *context, gb_bytes piece)
{
    answer *step = context;
    if (step->kind == 0) {
        memcpy(&step->kind, piece.data, sizeof step->kind);
        return;
    }
    if (step->kind == GB_FRAME_RESULT)
        gb_buffer_add_bytes(&step->result, piece);
    step->kind = 0;
}

static gb_value run_step(const char *line, gb_value extra, gb_bytes artifact, answer *step)
{
    GB_AUTO(gb_fuzz_request) request;
    gb_fuzz_request_read(&request, line, (gb_bytes){0});
    request.task.extra = extra;
    gb_run_task(&request.task, artifact, (gb_sink){keep_result, step});
    return (gb_value){step->result.data};
}

static int by_bytes(const void *left, const void *right)
{
    return gb_path_compare(*(const gb_bytes *)left, *(const gb_bytes *)right);
}

static size_t put_listing(gb_tape *request, gb_bytes lines)
{
    gb_bytes paths[MAX_PATHS];
    size_t count = 0;
    for (; lines.size > 0 && count < MAX_PATHS; lines = gb_text_after(lines, "\n"))
        paths[count++] = gb_text_before(lines, "\n");
    qsort(paths, count, sizeof *paths, by_bytes);
    gb_put_list(request, "files");
    for (size_t i = 0; i < count; i++)
        gb_tape_bytes(request, paths[i]);
    gb_tape_end(request);
    return count;
}

static void check_split(gb_value split, size_t file_count)
{
    if (!gb_upload_name_is_safe(gb_value_bytes(gb_value_get(split, "name"))))
        gb_fuzz_fail("the planner gives a split an unsafe name");
    if (gb_value_size(gb_value_get(split, "files")) == 0)
        gb_fuzz_fail("the planner gives a split no files");
    GB_EACH_ITEM (index, gb_value_get(split, "files")) {
        if (gb_value_uint(index) >= file_count)
            gb_fuzz_fail("the planner names a file that is not in the listing");
    }
}

void gb_fuzz_planner(const gb_fuzz_target *target, const gb_fuzz_input *input)
{
    GB_AUTO(answer) card = {0};
    GB_AUTO(answer) plan = {0};
    GB_AUTO(gb_tape) request = {0};
    gb_bytes text = input->bytes;
    text.size = text.size > 0 ? strnlen((const char *)text.data, text.size) : 0;
    gb_bytes lines = gb_bytes_slice(input->bytes, text.size + 1, SIZE_MAX);
    gb_value metadata = run_step(target->requests[0], (gb_value){0}, text, &card);
    gb_tape_map(&request);
    gb_put_string(&request, "folder", "tides");
    gb_put_value(&request, "configs", gb_value_get(metadata, "configs"));
    size_t file_count = put_listing(&request, lines.size > 0 ? lines : GB_LITERAL(usual_paths));
    gb_tape_end(&request);
    gb_value planned = run_step(target->requests[1], gb_tape_root(&request), GB_LITERAL(""), &plan);
    GB_EACH_ITEM (config, gb_value_get(planned, "configs")) {
        GB_EACH_ITEM (split, gb_value_get(config, "splits"))
            check_split(split, file_count);
    }
}
