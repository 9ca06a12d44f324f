#include "worker/wire/families/upload.h"

#include "worker/wire/families/table.h"

#define MAX_NAME_BYTES 200

static const gb_rule_field card_step_fields[] = {
    {"configs", &gb_any_rule, GB_OPTIONAL, "As the card has it"},
    {0},
};
const gb_rule gb_card_step_rule = GB_RECORD(card_step_fields);

static const gb_rule_field planned_split_fields[] = {
    {"name", &gb_text_rule, 0, "The split"},
    {"reader", GB_WORDS("table", "metadata", "media", "webdataset", "zip"), 0, "How its shards become rows"},
    {"files", GB_LIST_OF(&gb_count_rule), 0, "Indices into the listing"},
    {"shards", GB_LIST_OF(&gb_count_rule), 0, "Those that have the rows; none for media without metadata"},
    {0},
};
static const gb_rule planned_split_rule = GB_RECORD(planned_split_fields);

static const gb_rule_field planned_config_fields[] = {
    {"name", &gb_text_rule, 0, "The config"},
    {"default", &gb_bool_rule, 0, "Loaders take it when none is named"},
    {"options", GB_MAP_OF(&gb_text_rule), 0, "For its shards"},
    {"splits", GB_LIST_OF(&planned_split_rule), 0, "In order"},
    {0},
};
static const gb_rule planned_config_rule = GB_RECORD(planned_config_fields);

static const gb_rule_field plan_step_fields[] = {
    {"configs", GB_LIST_OF(&planned_config_rule), 0, "In order"},
    {0},
};
const gb_rule gb_plan_step_rule = GB_RECORD(plan_step_fields);

static const gb_rule preview_rule = {.kind = GB_RULE_LIST, .item = GB_MAP_OF(&gb_any_rule), .max_size = 100};

static const gb_rule_field cut_fields[] = {
    {"row", &gb_count_rule, 0, "An index into the preview"},
    {"column", &gb_count_rule, 0, "An index into the columns"},
    {0},
};
static const gb_rule cut_rule = GB_RECORD(cut_fields);

static const gb_rule_field file_step_fields[] = {
    {"format", &gb_format_rule, GB_OPTIONAL | GB_NULLABLE, "The file's format"},
    {"hooks", &gb_count_rule, GB_OPTIONAL, "The install hooks of the packages in it"},
    {"shape", &gb_any_rule, GB_OPTIONAL, "A schema, with the evidence for it"},
    {"rows", &gb_count_rule, GB_OPTIONAL, "The rows that were read"},
    {"nulls", GB_LIST_OF(&gb_count_rule), GB_OPTIONAL, "For each column"},
    {"preview", &preview_rule, GB_OPTIONAL, "The first rows"},
    {"preview_cut", GB_LIST_OF(&cut_rule), GB_OPTIONAL, "Cells that were cut short"},
    {0},
};
const gb_rule gb_file_step_rule = GB_RECORD(file_step_fields);

static const gb_rule_field split_fields[] = {
    {"name", &gb_text_rule, 0, "The split"},
    {"files", GB_LIST_OF(&gb_text_rule), 0, "Its files, in the order of their rows"},
    {"rows", &gb_count_rule, 0, "The rows of all its files"},
    {"columns", GB_LIST_OF(&gb_table_column_rule), 0, "One schema for all its files"},
    {"preview", &preview_rule, 0, "The first rows, within 1 MB"},
    {"preview_cut", GB_LIST_OF(&cut_rule), GB_OPTIONAL, "The cells of the preview that were cut short"},
    {0},
};
static const gb_rule split_rule = GB_RECORD(split_fields);

static const gb_rule_field config_fields[] = {
    {"name", &gb_text_rule, 0, "The config"},
    {"default", &gb_bool_rule, 0, "Loaders take it when none is named"},
    {"splits", GB_LIST_OF(&split_rule), 0, "In order"},
    {0},
};
static const gb_rule config_rule = GB_RECORD(config_fields);

static const gb_rule_field file_fields[] = {
    {"path", &gb_text_rule, 0, "From the top of the upload"},
    {"size", &gb_count_rule, 0, "In bytes"},
    {"sha256", &gb_digest_rule, 0, "Of the bytes that were parsed"},
    {"format", &gb_format_rule, GB_NULLABLE, "Null if the file was only hashed"},
    {0},
};
static const gb_rule file_rule = GB_RECORD(file_fields);

static const gb_rule_field dataset_fields[] = {
    {"kind", GB_WORDS("dataset"), 0, "A whole upload"},
    {"configs", GB_LIST_OF(&config_rule), 0, "In the card's order"},
    {"unassigned", GB_LIST_OF(&gb_text_rule), 0, "The files that are in no split, other than the card"},
    {"files", GB_LIST_OF(&file_rule), 0, "Every file, in byte order of paths"},
    {0},
};
const gb_rule gb_dataset_rule = GB_RECORD(dataset_fields);

bool gb_upload_name_is_safe(gb_bytes name)
{
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] < ' ' || name.data[i] == 0x7F || name.data[i] == '/' || name.data[i] == '\\')
            return false;
    }
    return name.size > 0 && name.size <= MAX_NAME_BYTES && name.data[0] != '.';
}
