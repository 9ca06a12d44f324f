/* Scans files in parallel, and prints what each holds or why it was rejected.
 *
 *     cc scan.c $(pkg-config --cflags --libs glovebox) -o scan && ./scan FILE...
 */
#include <glovebox.h>
#include <stdio.h>
#include <stdlib.h>

static const char *text_at(gb_value map, const char *key)
{
    return gb_value_text(gb_value_get(map, key));
}

/* Only words of glovebox's own are printed. A name from inside a file could hold terminal escapes. */
static gb_verdict print_outcome(const char *path, gb_job *job)
{
    gb_verdict verdict = gb_job_wait(job);
    gb_value report = gb_job_report(job);
    gb_value rejection = gb_value_get(report, "rejection");
    if (verdict == GB_ACCEPTED)
        printf("%s: %s (%s)\n", path, text_at(gb_value_get(report, "result"), "kind"),
               text_at(report, "format"));
    else if (verdict == GB_REJECTED)
        printf("%s: %s: %s\n", path, text_at(rejection, "code"), text_at(rejection, "message"));
    else
        printf("%s: %s\n", path, text_at(gb_value_get(report, "error"), "message"));
    return verdict;
}

static void require(gb_status status)
{
    if (status.code != GB_OK) {
        fprintf(stderr, "scan: %s\n", gb_last_error());
        exit(2);
    }
}

int main(int argc, char **argv)
{
    gb_pool *pool;
    gb_request *request;
    require(gb_pool_new(NULL, &pool));
    require(gb_request_new(GB_SCAN, &request));
    require(gb_request_set(request, "timeout_ms", "10000"));

    gb_job **jobs = calloc((size_t)argc, sizeof(gb_job *));
    if (!jobs)
        return 2;
    for (int i = 1; i < argc; i++)
        require(gb_pool_submit_path(pool, request, argv[i], &jobs[i]));

    bool all_accepted = true;
    for (int i = 1; i < argc; i++) {
        all_accepted &= print_outcome(argv[i], jobs[i]) == GB_ACCEPTED;
        gb_job_free(jobs[i]);
    }
    free(jobs);
    gb_request_free(request);
    gb_pool_free(pool);
    return all_accepted ? 0 : 1;
}
