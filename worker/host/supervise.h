/* Sees one worker through: feeds its frames to the decoder, keeps its deadline, and names the way it ended.
 */
#pragma once

#include <stdatomic.h>

#include "worker/host/exchange.h"
#include "worker/host/launcher.h"

typedef struct {
    gb_launcher *launcher;
    gb_worker *worker;
    gb_exchange *exchange;
    const gb_code *_Atomic const *stop;
    int bell;             /* rung when `stop` is set */
    uint64_t deadline_us; /* moved on by the time spent waiting for a reader */
} gb_supervision;

/* Returns with the worker ended. Unless it gave a whole answer and a clean exit, the outcome has a fatal
 * finding or the status is a failure. */
GB_MUST_USE gb_status gb_supervise(gb_supervision *watch);
/* False, with a fatal finding, once the job is stopped or out of time. */
GB_MUST_USE bool gb_supervision_holds(gb_supervision *watch);
