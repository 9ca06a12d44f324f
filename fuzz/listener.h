/* The supervisor's end of a job, with no process: its real decoder, and a scratch folder to extract into. */
#pragma once

#include "worker/host/exchange.h"
#include "worker/host/extraction.h"
#include "worker/host/staging.h"

typedef struct {
    gb_exchange exchange;
    gb_outcome outcome;
    gb_staging staging;
    gb_extraction extraction;
    gb_buffer data; /* what the caller would have been given */
    bool stopped;
} gb_listener;

/* The listener must not move afterwards. */
void gb_listener_open(gb_listener *listener, const gb_task *task);
void gb_listener_clear(gb_listener *listener);
void gb_listener_feed(gb_listener *listener, gb_bytes bytes);
/* Ends the job as if a policy had waived all that it can. Whether the job then counts as accepted. */
bool gb_listener_finish(gb_listener *listener);
