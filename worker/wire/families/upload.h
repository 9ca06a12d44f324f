/* What the steps of an upload may say. docs/datasets.md describes the steps. */
#pragma once

#include "worker/wire/families/core.h"
#include "worker/wire/rule.h"

#define GB_UPLOAD_FORMATS(X) X("dataset")

#define GB_UPLOAD_CODES(X)                                                                                  \
    X(GB_MALFORMED_DATA_FILES, "malformed.data_files",                                                      \
      "The card names data files that the upload does not have")                                            \
    X(GB_MALFORMED_METADATA, "malformed.metadata",                                                          \
      "The metadata of a folder of media has no file_name column of text")                                  \
    X(GB_MALFORMED_WEBDATASET, "malformed.webdataset",                                                      \
      "The members of the tar do not form WebDataset samples")                                              \
    X(GB_EXTERNAL_REF_FILE_NAME, "external_ref.file_name", "The metadata names a file outside its folder")  \
    X(GB_CODE_EXEC_LOADER_SCRIPT, "code_exec.loader_script",                                                \
      "The upload has a Python script that loaders would run")                                              \
    X(GB_UNSAFE_PATH_UPLOAD_ENTRY, "unsafe_path.upload_entry",                                              \
      "The upload has a link, a device, a pipe or a socket")                                                \
    X(GB_UNSAFE_PATH_UPLOAD_NAME, "unsafe_path.upload_name",                                                \
      "The name of a file, config or split is not safe to use as a path")                                   \
    X(GB_UNSUPPORTED_NO_DATA, "unsupported.no_data",                                                        \
      "The upload has no data files of a kind that glovebox reads")                                         \
    X(GB_UNSUPPORTED_SHARD, "unsupported.shard", "A data file holds something other than a table")          \
    X(GB_NOTE_UNASSIGNED, "note.unassigned_file", "A data file is in no split")                             \
    X(GB_NOTE_SHARED_FILE, "note.shared_file", "A file is in more than one split of a config")              \
    X(GB_NOTE_MISSING_FILE, "note.missing_file", "The metadata names a file that the upload does not have") \
    X(GB_NOTE_SCRIPT, "note.script", "The upload has a Python file that is not a loader")                   \
    X(GB_NOTE_GIT_FOLDER, "note.git_folder", "The .git folder is not part of the upload, and was not read")

#define GB_UPLOAD_OPTIONS(X)
#define GB_UPLOAD_RESULTS(X) X(gb_dataset_rule)

GB_UPLOAD_CODES(GB_DECLARE_CODE)

/* The internal formats, and what each is given as the task's `extra`. Paths are bytes.
 *
 * CARD     {bare}                        on README.md or .huggingface.yaml
 * PLAN     {folder, card, configs, files}  on no artifact; `card` is the path that `configs` came from
 * INSPECT  {essential}                   on a file that is not a card or a table
 * SHARD    {reader, path, options, files, infer_only, target, preview}
 * MERGE    {shapes, files}               on no artifact; a file for each shape
 *
 * In the findings of a step that has a file, the first member is that file, under any name.
 */
#define GB_STEP_CARD "upload.card"
#define GB_STEP_PLAN "upload.plan"
#define GB_STEP_INSPECT "upload.inspect"
#define GB_STEP_SHARD "upload.shard"
#define GB_STEP_MERGE "upload.merge"

extern const gb_rule gb_card_step_rule;
extern const gb_rule gb_plan_step_rule;
extern const gb_rule gb_file_step_rule; /* of INSPECT, SHARD and MERGE */
extern const gb_rule gb_dataset_rule;

/* A config's or split's name must do as one part of a path: at most 200 bytes, not starting with a dot, and
 * with no slash, backslash or control character. */
bool gb_upload_name_is_safe(gb_bytes name);
