/* `scan` against `read` and `extract`: they agree on the verdict, and the data is what the report describes.
 */
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "fuzz/oracles/oracle.h"
#include "worker/wire/families/table.h"

#define MAX_LEVELS 64

static bool has_option(const gb_fuzz_job *job, const char *name)
{
    return gb_task_option(&job->task, name) != NULL;
}

static bool asks_for_a_part(const gb_fuzz_job *job)
{
    return has_option(job, "rows") || has_option(job, "columns") || has_option(job, "object") ||
           has_option(job, "member");
}

static void write_scan_options(const gb_fuzz_job *job, gb_tape *out)
{
    static const char *const left_out[] = {"to", "member", "object", "attribute", "quick", NULL};
    gb_tape_map(out);
    GB_EACH_ENTRY (name, value, job->task.options) {
        if (gb_word_index(left_out, gb_value_bytes(name)) < 0)
            gb_put_value(out, gb_value_text(name), value);
    }
    /* That is the default of a conversion. */
    if (job->listener.exchange.form == gb_form_find("safetensors") && !has_option(job, "pickles"))
        gb_put_string(out, "pickles", "data");
    gb_tape_end(out);
}

/* A scan leaves the values of arrays unread, so damage there shows only in a read. */
static void compare_verdicts(const gb_fuzz_job *job, const gb_fuzz_job *scan, bool has_read_all)
{
    const gb_finding *in_scan = gb_first_complaint(&scan->listener.outcome);
    const gb_finding *in_job = gb_first_complaint(&job->listener.outcome);
    /* As a table, a JSON file may be lines, or in another encoding; a scan takes it as one document. */
    if (in_scan && gb_code_in_class(in_scan->code, "malformed") &&
        gb_value_is(gb_outcome_format(&scan->listener.outcome), "json") &&
        job->listener.exchange.form != gb_form_find("json"))
        return;
    /* The other way round, a scan guesses the encoding of a table, which as a document must be Unicode. */
    if (in_job && in_job->code == GB_MALFORMED_ENCODING &&
        gb_value_is(gb_value_get(gb_tape_root(&scan->listener.outcome.result), "kind"), "table") &&
        gb_value_is(gb_outcome_format(&scan->listener.outcome), "json") &&
        job->listener.exchange.form == gb_form_find("json"))
        return;
    if (job->is_clean && in_scan && !in_scan->contained && !asks_for_a_part(job))
        gb_fuzz_fail("data is given from a file that a scan rejects as %s", in_scan->code->name);
    if (scan->is_clean && has_read_all && in_job && !in_job->contained &&
        gb_code_in_class(in_job->code, "malformed"))
        gb_fuzz_fail("a scan accepts a file whose data is %s", in_job->code->name);
}

static void compare_rows(const gb_fuzz_job *job, gb_value table)
{
    uint64_t lines = 0;
    for (size_t i = 0; i < job->listener.data.size; i++)
        lines += job->listener.data.data[i] == '\n';
    if (lines != gb_value_uint(gb_value_get(table, "rows")))
        gb_fuzz_fail("a read gives other rows than a scan counts");
}

/* Some packages give the files of an archive within them. */
static bool is_listed(gb_value members, const char *digest)
{
    GB_EACH_ITEM (member, members) {
        gb_value inner = gb_value_get(gb_value_get(gb_value_get(member, "nested"), "result"), "members");
        if (gb_value_is(gb_value_get(member, "sha256"), digest) || is_listed(inner, digest))
            return true;
    }
    return false;
}

static void demand_listed(gb_value members, gb_bytes content)
{
    if (!is_listed(members, gb_digest_of(content).hex))
        gb_fuzz_fail("a file is given whose digest a scan does not list");
}

static void add_file(int folder, const char *name, gb_value members, gb_buffer *digests)
{
    GB_AUTO(gb_buffer) content = {0};
    GB_AUTO(gb_fd) file = openat(folder, name, O_RDONLY | O_NOFOLLOW);
    uint8_t piece[4 * GB_KIB];
    for (ssize_t size; (size = read(file, piece, sizeof piece)) > 0;)
        gb_buffer_add(&content, piece, (size_t)size);
    demand_listed(members, gb_buffer_bytes(&content));
    gb_buffer_printf(digests, "%s ", gb_digest_of(gb_buffer_bytes(&content)).hex);
}

/* False if the tree is too deep to be walked whole. */
static bool add_files(int parent, const char *name, unsigned level, gb_value members, gb_buffer *digests)
{
    DIR *folder = level < MAX_LEVELS ? fdopendir(openat(parent, name, O_RDONLY | O_NOFOLLOW)) : NULL;
    bool is_whole = folder != NULL;
    for (const struct dirent *entry; is_whole && (entry = readdir(folder));) {
        if (entry->d_type == DT_REG)
            add_file(dirfd(folder), entry->d_name, members, digests);
        else if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
                 strcmp(entry->d_name, "..") != 0)
            is_whole = add_files(dirfd(folder), entry->d_name, level + 1, members, digests);
    }
    if (folder)
        closedir(folder);
    return is_whole;
}

static void compare_tree(const gb_fuzz_job *job, gb_value members, bool is_package)
{
    GB_AUTO(gb_buffer) digests = {0};
    /* A note may say that one member takes the place of another. */
    if (!add_files(job->listener.staging.tree, ".", 0, members, &digests) || is_package ||
        job->listener.outcome.finding_count > 0)
        return;
    GB_EACH_ITEM (member, members) {
        gb_value digest = gb_value_get(member, "sha256");
        if (gb_value_kind(digest) == GB_TEXT && !strstr(gb_buffer_string(&digests), gb_value_text(digest)))
            gb_fuzz_fail("a file that a scan lists is not extracted");
    }
}

void gb_oracle_scan(const gb_fuzz_job *job, uint64_t choice)
{
    (void)choice;
    if ((job->task.action != GB_TASK_READ && job->task.action != GB_TASK_EXTRACT) || gb_met_a_limit(job))
        return;
    GB_AUTO(gb_tape) options = {0};
    GB_AUTO(gb_fuzz_job) scan = {job->task, job->artifact};
    write_scan_options(job, &options);
    scan.task.action = GB_TASK_SCAN;
    scan.task.options = gb_tape_root(&options);
    gb_fuzz_job_run(&scan);
    if (gb_met_a_limit(&scan))
        return;
    gb_value result = gb_tape_root(&scan.listener.outcome.result);
    gb_value members = gb_value_get(result, "members");
    const gb_form *form = job->listener.exchange.form;
    bool is_package = gb_value_is(gb_value_get(result, "kind"), "package");
    bool is_table = gb_value_is(gb_value_get(result, "kind"), "table");
    compare_verdicts(job, &scan, !gb_value_present(gb_value_get(result, "arrays")));
    if (!job->is_clean || !scan.is_clean || (is_package && gb_task_option(&scan.task, "shallow")))
        return;
    if (job->task.action == GB_TASK_EXTRACT && gb_value_present(members))
        compare_tree(job, members, is_package);
    else if (has_option(job, "member") && gb_value_present(members) && form == gb_form_find("raw"))
        demand_listed(members, gb_buffer_bytes(&job->listener.data));
    else if (is_table && form == gb_form_find("jsonl"))
        compare_rows(job, result);
}
