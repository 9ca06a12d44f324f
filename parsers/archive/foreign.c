#include "parsers/archive/foreign.h"

#include <ctype.h>

#include "parsers/archive/foreign_marks.h"
#include "parsers/archive/text.h"
#include "parsers/archive/witness.h"

/* 7-Zip gives up after 8 MiB, and a disc has its first mark 32 KiB into it. */
#define SEARCHED_BYTES (8 * GB_MIB + 64 * GB_KIB)
#define BATCH_BYTES (128 * GB_KIB)
#define LONGEST_KEYWORD 8

/* Without these, bsdtar makes only empty files and folders, as it does of most CSV. A keyword may go on
 * from the line before. */
static bool ends_in_keyword(gb_bytes text)
{
    static const char *const keywords[] = {"link", "size", "device", "contents", NULL};
    size_t start = text.size;
    while (start > 0 && text.size - start < LONGEST_KEYWORD && islower(text.data[start - 1]))
        start--;
    gb_bytes before = gb_bytes_slice(text, 0, start);
    bool starts_word = start == 0 || isspace(text.data[start - 1]);
    return gb_bytes_ends(before, GB_LITERAL("\\\n")) ||
           (starts_word && gb_word_index(keywords, gb_bytes_from(text, start)) >= 0);
}

static bool has_keyword(gb_bytes text, size_t from)
{
    for (size_t at = from; at < text.size; at++) {
        at += gb_bytes_index(gb_bytes_from(text, at), '=');
        if (at < text.size && ends_in_keyword(gb_bytes_slice(text, 0, at)))
            return true;
    }
    return false;
}

/* Every batch but the first starts with the end of the one before. */
static void search_batch(gb_foreign_search *search, gb_bytes batch)
{
    size_t left = SEARCHED_BYTES - GB_MIN(search->offset, SEARCHED_BYTES);
    size_t first = search->skips_start && search->offset == 0;
    search->has_found =
        search->has_found || gb_marks_show_container(gb_bytes_slice(batch, first, left)) ||
        (search->may_be_mtree && has_keyword(batch, search->offset > 0 ? GB_MARK_REACH_BYTES : 0));
}

static bool is_over(const gb_foreign_search *search)
{
    return search->has_found || (search->offset >= SEARCHED_BYTES && !search->may_be_mtree);
}

void gb_foreign_start(gb_foreign_search *search, gb_bytes head, bool is_whole)
{
    search->has_found = gb_marks_show_partitions(head);
    search->may_be_mtree = gb_witness_may_see_mtree(head, is_whole);
}

void gb_foreign_add(void *context, gb_bytes piece)
{
    gb_foreign_search *search = context;
    gb_buffer *pending = &search->pending;
    while (piece.size > 0 && !is_over(search)) {
        gb_bytes part = gb_bytes_slice(piece, 0, BATCH_BYTES - pending->size);
        gb_buffer_add_bytes(pending, part);
        piece = gb_bytes_from(piece, part.size);
        if (pending->size < BATCH_BYTES)
            return;
        search_batch(search, gb_buffer_bytes(pending));
        pending->size = GB_MARK_REACH_BYTES;
        search->offset += BATCH_BYTES - pending->size;
        memmove(pending->data, pending->data + BATCH_BYTES - pending->size, pending->size);
    }
}

bool gb_foreign_finish(gb_foreign_search *search, gb_bytes whole)
{
    search_batch(search, whole.size > 0 ? whole : gb_buffer_bytes(&search->pending));
    return search->has_found;
}

void gb_foreign_search_clear(gb_foreign_search *search)
{
    gb_buffer_clear(&search->pending);
}
