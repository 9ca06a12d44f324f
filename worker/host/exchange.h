/* The decoder of what a worker sends: the code that an attacker meets after the parser.
 *
 * It knows nothing of processes. Bytes go in; checked findings and a result come out in a gb_outcome, and
 * data, written afresh, goes to a gb_output. Any call that returns false has ended the exchange: either the
 * outcome has a fatal finding that says why, or the output's `status` does, or its `emit` said to stop.
 */
#pragma once

#include "worker/host/output.h"
#include "worker/wire/rule.h"

typedef enum {
    GB_STATE_LAUNCHING = 1 << 0,
    GB_STATE_PARSING = 1 << 1,
    GB_STATE_FAILED = 1 << 2,   /* after a fatal finding */
    GB_STATE_ANSWERED = 1 << 3, /* after the result */
    GB_STATE_ENDED = 1 << 4,
} gb_exchange_state;

/* Set `output`, and `result_rule` for an internal step; the rest starts as zeros. */
typedef struct {
    gb_output output;
    const gb_rule *result_rule;
    bool sealed;
    gb_exchange_state state;
    gb_frame_header header;
    size_t header_bytes;
    size_t finding_bytes; /* of those that were kept */
    gb_buffer body;
} gb_exchange;

void gb_exchange_clear(gb_exchange *exchange);
GB_MUST_USE bool gb_exchange_feed(gb_exchange *exchange, gb_bytes bytes);
/* To save a copy: what the current frame still lacks may be read straight to `ret_room`, and is then
 * announced with gb_exchange_advance. Between frames it lacks nothing. */
size_t gb_exchange_room(gb_exchange *exchange, uint8_t **ret_room);
GB_MUST_USE bool gb_exchange_advance(gb_exchange *exchange, size_t size);
/* Whether the last frame has come, and nothing after it. */
bool gb_exchange_has_ended(const gb_exchange *exchange);
