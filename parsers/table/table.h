/* The one path that every table takes.
 *
 * A format offers `infer` (source to schema) and `emit` (source and schema to batches), and its parser calls
 * gb_table_parse. All else is done here: distinct names, the choice of rows and columns, quick mode, casts,
 * the check of every batch, statistics, the preview, the frames of `read`, and the result.
 */
#pragma once

#include "parsers/core/source.h"
#include "parsers/table/builder.h"
#include "parsers/table/feature.h"
#include "parsers/table/shape.h"

/* What a format should aim at. Larger batches are split before they are sent. */
#define GB_BATCH_BYTES GB_MIB
#define GB_BATCH_ROWS ((size_t)1 << 16)

typedef struct gb_table gb_table;

typedef struct {
    /* Reported for a batch that gb_column_check refuses, so a format need not check values itself. NULL
     * for a format whose batches are sound by the way it builds them. */
    const gb_code *malformed;
    /* Gives a struct field whose children are the columns; they must outlive gb_table_parse. Names may be
     * NULL, empty, repeated or not UTF-8, at any depth. Types that are too deep are refused by the caller. */
    bool (*infer)(gb_table *table, gb_source *source, void *state, gb_field *ret_schema);
    /* Gives every row in order to gb_table_add, until gb_table_is_full. The source is where `infer` left it.
     * `schema` is the inferred one with its names mended. */
    bool (*emit)(gb_table *table, gb_source *source, void *state, const gb_field *schema);
    /* Adds entries to the open map of the result. May be NULL. */
    void (*describe)(void *state, gb_tape *result);
} gb_table_format;

/* Does parse->action and writes parse->result. `state` is the format's own, and so is its cleanup. */
GB_MUST_USE bool gb_table_parse(gb_parse *parse, gb_source *source, const gb_table_format *format,
                                void *state);

/* Takes a batch: a struct column with no validity and a child for each column of the schema. The children of
 * unwanted columns are not looked at. Nothing is kept, so the buffers may be used again. */
GB_MUST_USE bool gb_table_add(gb_table *table, const gb_column *batch);
/* Adds the rows of a builder of the whole schema, if it has any, and resets it. */
GB_MUST_USE bool gb_table_flush(gb_table *table, gb_builder *rows);
/* Does so once they make a batch of a good size, or are all that is wanted. */
GB_MUST_USE bool gb_table_flush_if_due(gb_table *table, gb_builder *rows);
/* Fails the parse because a value does not fit the type that `emit` was given for its column. */
bool gb_table_fail_type(gb_table *table, const gb_field *column);

/* The next five let `emit` save work. A format that ignores them is slower, and still right. */
bool gb_table_wants_column(const gb_table *table, size_t index);
/* If none of the next `rows` rows is wanted, counts them as passed and returns true. */
bool gb_table_skip(gb_table *table, uint64_t rows);
/* Skips all rows before the first that is wanted, and gives their number. There must be that many. */
uint64_t gb_table_skip_to_start(gb_table *table);
/* The most rows, from the next one on, that can still be of use; UINT64_MAX if there is no bound. */
uint64_t gb_table_rows_wanted(const gb_table *table);
/* No further row is wanted. Ask only when more follow: a true answer marks the table as read in part. */
bool gb_table_is_full(gb_table *table);

/* As gb_parse_option, with the options of a gb_table_job first. */
const char *gb_table_option(const gb_table *table, const char *name);
bool gb_table_option_is(const gb_table *table, const char *name, const char *text);

/* Only the start of the file should be looked at, in `infer` too. */
static inline bool gb_table_is_quick(const gb_table *table)
{
    return gb_table_option_is(table, "quick", "true");
}

/* For the `infer` of a format in text: the schema for its evidence, which must outlive gb_table_parse. Such a
 * format's `emit` may then be given wider types, as other shards need them. */
GB_MUST_USE bool gb_table_resolve(gb_table *table, const gb_shape *rows, gb_field *ret_schema);

/* The wanted rows of tables that follow each other. Each table takes its own rows off both ends. */
typedef struct {
    uint64_t start;
    uint64_t stop;
    uint64_t passed; /* the rows before `start` so far */
} gb_row_range;

/* For a table that is one shard of many. Set parse->context.table to one of these before calling the parser
 * of any table format. Every field may be zero. Such a result has no statistics and no preview.
 *
 * A shape is a schema with the evidence behind it, so that merging the shapes of shards gives what
 * inference from all their rows would. It may have crossed the boundary, and is checked wherever it is read.
 */
typedef struct gb_table_job {
    gb_value options; /* a map from option name to text */
    gb_tape *shape;   /* receives the shard's shape */
    bool infer_only;  /* stop after that, and write no result */
    gb_value target;  /* a merged shape: rows are converted to it, and the result has its columns */
    /* Sees each checked batch before it is sent. Rows count from 0. False after gb_fail stops the parse. */
    bool (*watch)(void *context, const gb_field *schema, const gb_column *batch, uint64_t first_row);
    /* Comes before `watch`, and gives the batch to use instead: one of the same length, and of `leaving` if
     * that is set. NULL after gb_fail stops the parse. */
    const gb_column *(*rewrite)(void *context, const gb_field *schema, const gb_column *batch,
                                uint64_t first_row);
    /* Comes once `shape` is written, unless `infer_only` is set. It may set that, or the next two. `schema`
     * is the target's, or else the file's own. A table in text can be read as text, whatever its types. */
    bool (*prepare)(void *context, const gb_field *schema, bool is_text);
    const gb_field *read_as; /* the columns to read, in place of `schema` */
    const gb_field *leaving;
    const gb_field *merged; /* the schema in which `prepare` found the declared columns */
    bool counts_columns;    /* a card names or picks them by their places */
    gb_tape *references;    /* as in gb_cell_check */
    bool prefers_paths;     /* as in gb_cell_check */
    bool names_files;       /* cells are paths even without features */
    bool is_renamed;        /* a card gives its columns other names */
    bool refuses_index;     /* a loader fails at the column that pandas makes of an index */
    bool is_checked_apart;  /* the paths that a loader finds were checked in its own reading */
    gb_bytes member_name;   /* if it lies in a zip */
    bool is_no_text;        /* as it lies there, it does not start as UTF-8 */
    gb_value declarations;  /* a list of the upload's features that make cells paths */
    bool is_our_own; /* the supervisor wrote it from rows that were judged, so it makes no findings again */
    gb_value *own_features; /* NULL, or receives those that its own file declares, while it is parsed */
    bool scans_media;       /* in the cells that its own file declares, as a table on its own does */
    gb_row_range *range;    /* in place of the option `rows` */
    void *context;
    bool schema_is_sent; /* by an earlier table of the same job */
} gb_table_job;

static inline bool gb_table_is_our_own(const gb_parse *parse)
{
    return parse->context.table && parse->context.table->is_our_own;
}

/* Whether the features of an upload, or the file's own, make cells paths. */
bool gb_table_has_paths(const gb_table *table);
/* The same, without the file names of metadata. */
bool gb_table_has_declared_paths(const gb_table *table);
bool gb_table_refuses_index(const gb_table *table);
/* For what a loader reads otherwise than we do. If the upload's features make cells paths, it could find one
 * that was not checked, so the report is not complete. */
void gb_table_doubt_paths(gb_table *table, const char *reason);
/* Doubts the paths if a loader may give a column another name than the one that we made of `inferred`. */
void gb_table_check_names(gb_table *table, const gb_field *inferred);
/* Doubts the paths if a loader, which sees each file alone, may find them elsewhere than in `job->merged`. */
void gb_table_check_places(gb_table *table);
/* Doubts the paths in a shard that is not compressed in a way that loaders undo. */
void gb_table_check_compression(gb_table *table);
/* `column` is a declared column with files in it. It `is_alone` if no other is declared. */
typedef bool (*gb_files_test)(const void *context, const gb_feature *column, bool is_alone);
/* The same, unless each such column passes the test. */
void gb_table_doubt_unless(gb_table *table, gb_files_test is_plain, const void *context, const char *reason);

/* Sends the frame that comes before a table's batches. */
void gb_table_send_schema(gb_parse *parse, const gb_field *schema);
/* Writes the shape that holds every value of a list of shapes. Columns are matched by name, and keep the
 * order in which they first appear. Fails with unsupported.schema_mismatch if no type holds them all. */
GB_MUST_USE bool gb_shapes_merge(gb_parse *parse, gb_value shapes, gb_tape *out);
/* The schema of a shape as gb_field_write wrote it, for gb_schema_read. */
static inline gb_value gb_shape_schema(gb_value shape)
{
    return gb_value_get(shape, "schema");
}
