#include "parsers/core/unread.h"

void gb_count_unread(gb_parse *parse, gb_bytes member, uint64_t bytes, gb_unread_reason reason)
{
    if (member.size == 0 && parse->is_unread)
        return;
    parse->is_unread |= member.size == 0;
    if (bytes == 0 || !gb_unread_add(&parse->session->unread, 1, bytes))
        return;
    GB_AUTO(gb_tape) path = {0};
    gb_write_member_path(&path, parse, member);
    gb_unread_name(&parse->session->unread, gb_tape_root(&path), gb_unread_reasons[reason]);
}

void gb_send_unread(gb_session *session)
{
    if (session->unread.files == 0)
        return;
    GB_AUTO(gb_tape) tape = {0};
    gb_unread_write(&session->unread, &tape);
    gb_send_value(session, GB_FRAME_UNREAD, gb_tape_root(&tape));
}
