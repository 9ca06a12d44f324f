#include "parsers/upload/choice.h"

#include <stdlib.h>

void gb_choice_clear(gb_choice *choice)
{
    gb_selection_clear(&choice->files);
    gb_selection_clear(&choice->metadata);
    gb_selection_clear(&choice->dropped);
}

/* Licences and the card's pictures are data only where there is nothing else. */
static gb_file_kind vote(const gb_listing *listing, const gb_name_index *pictures, const gb_selection *files,
                         bool *ret_has_main_files)
{
    GB_AUTO(gb_selection) voters = {0};
    for (size_t i = 0; i < files->count; i++) {
        gb_bytes path = listing->paths[files->items[i]];
        if (!gb_path_is_beside_data(path, pictures))
            gb_selection_add(&voters, files->items[i]);
    }
    *ret_has_main_files = false;
    for (size_t i = 0; i < voters.count; i++)
        *ret_has_main_files |= !gb_path_is_metadata(listing->paths[voters.items[i]]);
    return gb_file_kind_of_most(listing, *ret_has_main_files ? &voters : files);
}

/* Tables of other formats go with the commonest only where the card names such a file outright. */
static bool belongs(const gb_split *split, gb_file_kind commonest, gb_bytes path, bool has_main_files)
{
    gb_file_kind kind = gb_file_kind_of(path);
    bool is_named = split->named_kinds & 1U << kind;
    if (kind != commonest)
        return GB_MAX(kind, commonest) <= GB_FILE_TEXT && is_named;
    return kind != GB_FILE_TEXT || is_named || !has_main_files || !gb_path_is_aside(path);
}

/* A split has files of one kind. Media, loose or in zips, may have metadata too. */
gb_choice gb_choice_make(const gb_listing *listing, const gb_name_index *pictures, const gb_split *split,
                         bool takes_metadata)
{
    bool has_main_files;
    gb_choice choice = {split->name, vote(listing, pictures, &split->files, &has_main_files),
                        .member_rank = -1};
    for (size_t i = 0; i < split->files.count; i++) {
        size_t index = split->files.items[i];
        gb_bytes path = listing->paths[index];
        bool is_metadata = takes_metadata && choice.kind >= GB_FILE_ZIP && gb_path_is_metadata(path);
        if (is_metadata)
            gb_selection_add(&choice.metadata, index);
        gb_selection_add(is_metadata || belongs(split, choice.kind, path, has_main_files) ? &choice.files
                                                                                          : &choice.dropped,
                         index);
    }
    return choice;
}

const gb_selection *gb_choice_shards(const gb_choice *choice)
{
    return choice->kind >= GB_FILE_IMAGE || choice->metadata.count > 0 ? &choice->metadata : &choice->files;
}

const char *gb_choice_reader(const gb_choice *choice)
{
    if (choice->metadata.count > 0)
        return "metadata";
    if (choice->kind >= GB_FILE_IMAGE)
        return "media";
    return choice->kind == GB_FILE_TAR ? "webdataset" : choice->kind == GB_FILE_ZIP ? "zip" : "table";
}

static int by_bytes(const void *left, const void *right)
{
    return gb_path_compare(*(const gb_bytes *)left, *(const gb_bytes *)right);
}

/* As for loaders, the classes are the folders of all splits, in order. */
static void put_labels(gb_buffer *labels, gb_tape *out)
{
    gb_bytes *names = (gb_bytes *)(void *)labels->data;
    size_t count = labels->size / sizeof *names;
    if (count == 0)
        return;
    qsort(names, count, sizeof *names, by_bytes);
    gb_put_map(out, "labels");
    gb_put_string(out, "_type", "ClassLabel");
    gb_put_list(out, "names");
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || !gb_bytes_equal(names[i - 1], names[i]))
            gb_tape_text(out, names[i]);
    }
    gb_tape_end(out);
    gb_tape_end(out);
}

static void add_label(gb_buffer *labels, gb_bytes label)
{
    gb_buffer_add(labels, &label, sizeof label);
}

void gb_choices_write_marks(const gb_descriptions *descriptions, const gb_choice *choices, size_t count,
                            gb_tape *out)
{
    GB_AUTO(gb_buffer) labels = {0};
    const char *media = NULL;
    for (const gb_choice *choice = choices; choice < choices + count; choice++) {
        for (size_t i = 0; choice->kind >= GB_FILE_ZIP && i < choice->files.count; i++) {
            size_t file = choice->files.items[i];
            gb_value survey = descriptions->contents[file];
            gb_file_kind kind = choice->kind == GB_FILE_ZIP
                                    ? gb_value_uint(gb_value_get(survey, "kind")) % GB_FILE_KINDS
                                    : choice->kind;
            media = media ? media : gb_media_type_name(kind);
            if (choice->metadata.count > 0)
                continue;
            if (choice->kind != GB_FILE_ZIP)
                add_label(&labels, gb_path_label(descriptions->round->listing.paths[file]));
            GB_EACH_ITEM (label, gb_value_get(survey, "labels"))
                add_label(&labels, gb_value_bytes(label));
        }
    }
    if (media)
        gb_put_string(out, "media", media);
    put_labels(&labels, out);
}
