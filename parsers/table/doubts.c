/* Cells that are paths, in a table that a loader may read otherwise than we do. */
#include "parsers/table/declared.h"
#include "parsers/table/state.h"
#include "worker/wire/families/table.h"

bool gb_table_has_paths(const gb_table *table)
{
    if (!table)
        return false;
    for (const gb_declaration *own = table->parse->declarations; own; own = own->next) {
        if (own->has_files)
            return true;
    }
    return table->job->names_files || gb_value_size(table->job->declarations) > 0;
}

void gb_table_doubt_paths(gb_table *table, const char *reason)
{
    if (!gb_table_has_paths(table) || table->has_doubted)
        return;
    gb_add_finding(table->parse, GB_NOTE_FEATURES, NULL, "they make cells paths, and %s", reason);
    table->parse->session->incomplete = true;
    table->has_doubted = true;
}

void gb_table_doubt_unless(gb_table *table, gb_files_test is_plain, const void *context, const char *reason)
{
    GB_EACH_ITEM (declared, table->job->declarations) {
        GB_AUTO(gb_region) region = {0};
        gb_feature columns = gb_features_read(&region, declared);
        for (size_t i = 0; i < columns.child_count; i++) {
            const gb_feature *each = &columns.children[i];
            if (gb_feature_has(each, GB_FEATURE_MEDIA) && !is_plain(context, each, columns.child_count == 1))
                gb_table_doubt_paths(table, reason);
        }
    }
}
