/* Where declared features make cells paths, it matters which files `datasets` reads, and with which loader.
 * The report is complete only if that loader refuses each of them, or reads it as we did. */
#pragma once

#include "parsers/upload/choice.h"
#include "parsers/upload/vote.h"

/* How `datasets` would load one config. */
typedef struct {
    const gb_descriptions *descriptions;
    unsigned loaders;
    bool is_listed;         /* by the card; the loader then gets files of every format */
    gb_selection files;     /* in its order */
    gb_selection declarers; /* each metadata.parquet and zip that is offered to it */
    bool has_loose_metadata;
    bool may_give_labels; /* some split has no loose metadata */
} gb_loading;

/* `entry` is absent where the card lists no configs. */
gb_loading gb_loading_of(const gb_descriptions *descriptions, unsigned loaders, gb_value entry);
void gb_loading_clear(gb_loading *loading);
/* Whether it is named as TSV, or is a zip of such files. A split takes the dialect of its first. */
bool gb_file_has_tabs(const gb_descriptions *descriptions, size_t file);
/* `is_ours` tells whether a split of the same config has the file. */
bool gb_loading_misreads_file(const gb_loading *loading, size_t file, bool is_ours);
/* Whether it parts the cells of a split in another way than we do. */
bool gb_loading_misreads_split(const gb_loading *loading, const gb_choice *choice, bool has_tabs);
/* Whether the config's options give it other cells than they give us. */
bool gb_loading_misreads_options(const gb_loading *loading, gb_value entry);

/* Whether a loader of media takes file names from this file, or from a member of it, that we did not see.
 * `is_read` tells whether the config's splits read it as a shard. */
bool gb_loading_misreads_metadata(const gb_loading *loading, size_t file, gb_value entry, bool is_read);
/* Reports surveyed metadata whose own features do not agree on which cells are files. */
void gb_loading_compare_metadata(const gb_loading *loading);
/* For a loader of media. `has_paths` says that features make some cells paths. */
void gb_loading_check_labels(const gb_loading *loading, bool has_paths);
/* Whether it hands a decoder a member of this zip that may be a manifest. `entry` is the config's. */
bool gb_loading_decodes_manifest(const gb_loading *loading, size_t file, gb_value entry);

/* Whether a file of this format is a table that its name hides from us, and not from a loader. */
bool gb_table_is_disguised(gb_bytes path, gb_value format);
/* `member` may be empty. */
void gb_misreading_report(gb_parse *parse, gb_bytes member);
/* For a config whose files may be others than ours. They could bring features of their own. */
void gb_misreading_report_files(gb_parse *parse, const gb_where *config);
/* For a card that loaders do not see, because of its byte order mark. */
void gb_misreading_check_card(const gb_descriptions *descriptions);
/* For the `loaders` that may win the vote. */
void gb_misreading_check_loaders(gb_parse *parse, unsigned loaders);
void gb_misreading_check_name(gb_parse *parse, gb_bytes path);
void gb_misreading_check_git(gb_parse *parse, gb_bytes path);
/* What a column of paths holds must not depend on a guess, so such a file is read just as pandas reads it. */
void gb_put_strict_dialect(bool has_tabs, gb_tape *out);
