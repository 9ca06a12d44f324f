#include "parsers/upload/references.h"

#include "parsers/core/reference.h"
#include "parsers/table/named_files.h"
#include "worker/wire/families/table.h"

static bool resolves(const gb_listing *listing, gb_bytes folder, gb_bytes path)
{
    return gb_listing_find_beneath(listing, GB_LITERAL(""), path) != GB_NO_POSITION ||
           gb_listing_find_beneath(listing, folder, path) != GB_NO_POSITION;
}

void gb_cells_settle(gb_parse *parse, const gb_listing *listing, gb_bytes path, gb_value result)
{
    for (gb_iter cells = gb_value_iter(gb_value_get(result, "cells")); cells.left > 0;) {
        gb_named_file named = gb_named_file_read(&cells);
        gb_where where = {.member = path, .target = named.path, .object = named.column, .row = named.row};
        if (named.uses & GB_FILE_MUST_EXIST && !resolves(listing, gb_path_folder(path), where.target))
            gb_add_finding(parse, GB_EXTERNAL_REF_CELL_PATH, &where, "the upload has no such file");
    }
}

static bool is_listed(const void *listing, gb_bytes path)
{
    return gb_listing_has(listing, path);
}

void gb_neighbours_settle(gb_parse *parse, const gb_listing *listing, gb_bytes path, gb_value result)
{
    GB_AUTO(gb_references) references = {0};
    gb_references_load(&references, &parse->region, path, gb_value_get(result, "references"));
    gb_references_settle(parse, &references, is_listed, listing);
}
