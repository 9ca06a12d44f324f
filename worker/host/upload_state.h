/* What the parts of the upload driver share. Everything here is used on the job's thread alone. */
#pragma once

#include "worker/host/job.h"
#include "worker/wire/families/upload.h"

#define GB_MAX_STEPS_IN_FLIGHT 256

typedef struct {
    const char *path; /* from the top of the upload */
    uint64_t size;
    gb_digest digest;
    const char *format; /* NULL if it was only hashed */
    bool is_used;       /* it is a card, or in a split */
    bool is_shard;
    bool is_scanned; /* by the step that reads it, as a card or a table */
    bool has_failed;
} gb_upload_file;

/* The values are the planner's, and have been checked. */
typedef struct {
    gb_value config;
    gb_value plan;
    gb_tape shapes;    /* an open list: those of its shards */
    gb_tape witnesses; /* an open list: a path for each of those shapes */
    size_t last_shape; /* where the latest of them starts */
    gb_tape shape;     /* the merged one */
    bool has_failed;
    const gb_field *schema;
    uint64_t rows;
    uint64_t *nulls;
    gb_tape preview; /* these two are open lists */
    gb_tape preview_cut;
    size_t preview_rows;
    size_t preview_bytes;
    bool preview_is_closed;
} gb_upload_split;

typedef struct gb_upload gb_upload;

typedef struct gb_upload_step {
    const char *format;
    const gb_rule *rule;
    gb_upload_file *file; /* NULL if it needs no artifact */
    gb_upload_split *split;
    bool is_rehearsal; /* a later step makes the same findings, so they count only if this one fails */
    bool gives_rows;   /* for the Arrow file of its split */
    bool opens_split;
    /* Steps finish in the order in which they were added. `result` is absent after a failure. */
    gb_status (*finish)(gb_upload *upload, const struct gb_upload_step *step, gb_value result);

    gb_job *job;
    gb_fd spool; /* rows that came while an earlier step was still giving its own */
    bool is_drained;
} gb_upload_step;

struct gb_upload {
    gb_job *job;
    int folder;
    int output; /* or -1 */
    gb_region region;
    gb_upload_file *files; /* in byte order of paths */
    size_t file_count;
    gb_digest oddities; /* of its links and special files; empty if it has none */
    gb_tape card;       /* the result of the card that has the configs */
    const char *card_path;
    gb_tape plan;
    gb_upload_split *splits;
    size_t split_count;
    gb_upload_step steps[GB_MAX_STEPS_IN_FLIGHT]; /* a ring */
    size_t first_step;
    size_t step_count;
    gb_fd arrow; /* the file of the split whose rows are coming */
    uint64_t written_bytes;
    uint64_t kept_bytes;
    bool is_over_budget;
};

/* upload_listing.c */
GB_MUST_USE gb_status gb_upload_list(gb_upload *upload);
/* Opens a listed path, following no link on the way. -1 with errno. */
int gb_upload_open(const gb_upload *upload, const char *path, int flags);

/* upload_plan.c. Gives the upload its splits; none if the plan failed. */
GB_MUST_USE gb_status gb_upload_plan(gb_upload *upload);

/* upload_findings.c. A finding of the supervisor's own; `path` and `detail` may be NULL. */
void gb_upload_find(gb_upload *upload, gb_finding finding, const char *path, const char *detail);
/* Sets a file's format, and holds it to the policy. */
void gb_upload_identify(gb_upload *upload, gb_upload_file *file, const char *format);
/* Takes a step's findings over, as those of its file. */
void gb_upload_adopt(gb_upload *upload, const gb_upload_step *step);
/* Ends the upload with a limit's code. No more steps are started. */
void gb_upload_exceed(gb_upload *upload, const gb_code *code);
/* Counts memory that is kept until the report against max_report_bytes. */
void gb_upload_keep(gb_upload *upload, size_t bytes);

/* upload_steps.c. Starts a step, after finishing the oldest if too many are under way. `extra` is an open
 * map. */
GB_MUST_USE gb_status gb_upload_add_step(gb_upload *upload, gb_upload_step step, gb_tape *extra);
GB_MUST_USE gb_status gb_upload_finish_steps(gb_upload *upload);
void gb_upload_cancel_steps(gb_upload *upload);

/* upload_output.c. Writes all the rows of the oldest step, and spools those of later ones meanwhile. */
GB_MUST_USE gb_status gb_upload_write_rows(gb_upload *upload);
/* Ends the Arrow file of a split, if one is open. */
GB_MUST_USE gb_status gb_upload_close_arrow(gb_upload *upload);

/* upload_result.c */
void gb_upload_add_preview(gb_upload *upload, gb_upload_split *split, gb_value shard_result);
void gb_upload_write_identity(gb_upload *upload);
void gb_upload_write_result(gb_upload *upload);

static inline bool gb_upload_is_over(const gb_upload *upload)
{
    return upload->is_over_budget || upload->job->stop;
}

static inline gb_upload_step *gb_upload_step_at(gb_upload *upload, size_t age_order)
{
    return &upload->steps[(upload->first_step + age_order) % GB_MAX_STEPS_IN_FLIGHT];
}

/* `index` is from the checked plan. */
static inline gb_upload_file *gb_upload_file_at(const gb_upload *upload, gb_value index)
{
    return &upload->files[gb_value_uint(index)];
}

static inline const char *gb_upload_name_of(gb_value config_or_split)
{
    return gb_value_text(gb_value_get(config_or_split, "name"));
}
