#include "parsers/archive/tar_folder_list.h"

#include "parsers/core/unread.h"

/* Each name has a letter before it and a NUL after it, and one more NUL ends the list. */
typedef enum {
    AT_LETTER,
    IN_NAME,
    AFTER_RETURN, /* which ends the name of a folder's icon on macOS */
    AT_END,
    UNUSUAL,
} list_state;

/* Without line breaks and other control characters, a list can hardly pass for a script or a pickle. */
static list_state step(list_state state, uint8_t byte)
{
    if (state == AT_END || state == UNUSUAL)
        return UNUSUAL;
    if (byte == 0)
        return state == AT_LETTER ? AT_END : AT_LETTER;
    if (state == AT_LETTER)
        return strchr("YNDRTX", byte) ? IN_NAME : UNUSUAL;
    if (state == AFTER_RETURN)
        return UNUSUAL;
    if (byte == '\r')
        return AFTER_RETURN;
    return byte >= ' ' ? IN_NAME : UNUSUAL;
}

bool gb_tar_check_folder_list(const gb_tar_group *group, gb_bytes path)
{
    list_state state = AT_LETTER;
    uint64_t left = group->size;
    gb_bytes piece;
    do {
        if (!gb_source_next(group->source, left, &piece))
            return false;
        for (size_t i = 0; i < piece.size; i++)
            state = step(state, piece.data[i]);
        left -= piece.size;
    } while (left > 0 && piece.size > 0);
    /* Python does not know the type, and unpacks the list as a file. */
    gb_count_unread(group->walk->parse, path, group->size, GB_UNREAD_UNSUPPORTED);
    if (state != AT_END)
        gb_tar_group_doubt(group, path,
                           "Python unpacks this folder as a file, and it holds no list of names");
    return true;
}
