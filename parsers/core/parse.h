/* What a parser works with: its task, its budgets, its result, and the ways to report a fault.
 *
 * A parser function returns false only after gb_fail has said why, and its callers pass that on. Parsers make
 * no system call, see no policy, and keep no state between artifacts.
 */
#pragma once

#include "worker/base/region.h"
#include "worker/wire/families/core.h"
#include "worker/wire/frame.h"
#include "worker/wire/task.h"
#include "worker/wire/unread.h"

/* Where frames go. `write` takes everything or does not return. */
typedef struct {
    void (*write)(void *context, gb_bytes piece);
    void *context;
    /* What the supervisor sends: up to `capacity` bytes, and none only at the end. NULL outside a worker. */
    size_t (*read)(void *to, size_t capacity);
    size_t (*peak_bytes)(void); /* the most memory that the worker has used so far; may be NULL */
} gb_sink;

/* What an artifact and all that is nested in it share. */
typedef struct {
    const gb_task *task;
    gb_sink sink;
    gb_bytes artifact; /* as it is stored */
    uint64_t expanded_bytes;
    uint64_t members;
    bool incomplete;     /* something that should have been read was not */
    bool is_page;        /* rows were left out because the caller asked for a range */
    bool has_stopped;    /* a fatal finding went out */
    bool has_postscript; /* some of it starts so; see parsers/core/decoders.h */
    const char *advice;  /* while it is set, it ends the detail of each danger and each spent budget */
    bool has_sent_media; /* the header of a picture's or sound's values went out */
    const char *config;  /* of an upload; while it is set, the detail of each fault names it */
    gb_unread unread;
    gb_buffer sent;             /* how many findings of each code went out */
    struct gb_slicing *slicing; /* NULL outside gb_run_task */
    struct gb_ranged *ranged;   /* NULL unless the artifact is fetched in ranges */
    uint64_t spooled_bytes;     /* how much of the spool is in use */
} gb_session;

/* What a parent hands to the parser of a member. Each is NULL unless the member has that part to play. */
typedef struct {
    const struct gb_layer *layer;     /* it is a tar within a package */
    struct gb_table_job *table;       /* it is one table of several that share a schema */
    struct gb_shard *shard;           /* it is a file of an upload's split */
    gb_tape *card;                    /* it is an upload's card; this receives its metadata */
    struct gb_references *references; /* it may name the files beside it; see reference.h */
} gb_context;

/* The parse of one artifact, or of one member. */
typedef struct gb_parse {
    gb_session *session;
    const gb_limits *limits;
    struct gb_parse *parent;                 /* NULL for the artifact itself */
    gb_bytes member;                         /* its path in the parent */
    gb_bytes name;                           /* the last part of its name, less suffixes of compression */
    const struct gb_other_name *other_names; /* the paths that lead to it too */
    gb_task_action action;                   /* a member is only scanned, unless its parent asks for more */
    unsigned nesting;
    bool contained; /* an ordinary fault in here leaves the outer artifact acceptable */
    bool partial;   /* the parser stopped early on purpose, so the rest of the source is not read */
    bool is_second; /* it is another reading of its parent's bytes, of which only the dangers are reported */
    bool has_own_fault;   /* it had a fault that does not escalate */
    bool packs_an_end;    /* it has compressed a file whose format lies at the end */
    bool wants_size_only; /* of a picture that another parse decodes */
    bool is_package;
    bool is_unread;          /* it has been counted as that */
    bool has_unchecked_rest; /* after its compressed data, where some program may decode on */
    bool has_second_frame;   /* of compressed data */
    bool is_volume;          /* its name is that of one volume of a split archive */
    const char *format;
    const char *compression[64];
    unsigned compression_count;
    gb_bytes packed;                     /* before any compression was undone; empty if that was a stream */
    gb_tape result;                      /* the parser writes one map here, which starts with "kind" */
    gb_region region;                    /* freed when this parse ends */
    gb_tape rejection;                   /* the first finding that is not a note */
    gb_context context;                  /* what the parent gave gb_open_member */
    struct gb_declaration *declarations; /* the features in a table's own metadata */
    struct gb_dtd_set *dtds;             /* those among its members, at any depth */
    bool failed;
} gb_parse;

void gb_parse_clear(gb_parse *parse);

/* A place, and what it names. Zero and empty fields are left out. */
typedef struct {
    gb_bytes member; /* within this parse; the paths of enclosing members are added */
    gb_bytes object;
    uint64_t line;
    uint64_t row;
    uint64_t column;
    uint64_t offset;
    bool has_offset;
    gb_bytes target;
} gb_where;

#define GB_AT(...) (&(gb_where){__VA_ARGS__})
#define GB_AT_OFFSET(position) GB_AT(.offset = (position), .has_offset = true)

/* Reports a finding of any class and goes on. The supervisor decides whether it rejects. `where` may be
 * NULL, and so may `detail`, which is cut to length and may hold anything. */
void gb_add_finding(gb_parse *parse, const gb_code *code, const gb_where *where, const char *detail, ...)
    GB_PRINTF(4, 5);
/* Reports the fault that stops this parse, and returns false. Only the first one counts, so a caller may add
 * its own after a library has swallowed the cause. */
bool gb_fail(gb_parse *parse, const gb_code *code, const gb_where *where, const char *detail, ...)
    GB_PRINTF(4, 5);

/* Writes the list of paths that leads to `member`, or to the parse's own file if that is empty. */
void gb_write_member_path(gb_tape *out, const gb_parse *parse, gb_bytes member);

/* Each fails the parse with the limit's code when the budget is spent. */
GB_MUST_USE bool gb_charge_expanded(gb_parse *parse, uint64_t bytes);
GB_MUST_USE bool gb_charge_member(gb_parse *parse);
GB_MUST_USE bool gb_check_depth(gb_parse *parse, size_t depth, const gb_where *where);
GB_MUST_USE bool gb_check_report_size(gb_parse *parse, const gb_tape *tape);

/* The text of an option, or NULL. A member that is only scanned gets none: they describe the artifact. */
const char *gb_parse_option(const gb_parse *parse, const char *name);
/* Corrects the format's name, once the parser knows better than detection did. */
void gb_parse_identify(gb_parse *parse, const char *format);

/* Data out. gb_send_frame starts a frame, whose `size` bytes the caller then gives to the session's sink. */
void gb_send_frame(gb_session *session, gb_frame_kind kind, size_t size);
void gb_send_value(gb_session *session, gb_frame_kind kind, gb_value value);
void gb_send_bytes(gb_session *session, gb_bytes bytes);
