/* A pool: its settings, its queues, the threads that run jobs and the zygotes that they borrow. */
#pragma once

#include "worker/host/event_log.h"
#include "worker/host/job.h"
#include "worker/host/launcher.h"
#include "worker/host/quarantine.h"

struct gb_pool {
    /* Fixed at creation. */
    uint64_t max_jobs;
    uint64_t max_bytes;
    char *worker;
    gb_sandbox sandbox;
    uint64_t id;
    gb_event_log log;
    gb_quarantine quarantine;

    pthread_mutex_t lock;
    pthread_cond_t work;   /* idle runners wait on this */
    pthread_cond_t ending; /* gb_pool_free waits on this */
    gb_policy *policy;
    bool is_halted;
    bool is_closing;
    unsigned holders; /* the owner, and each job */
    uint64_t submitted;
    /* Waiting jobs, in the order in which they are served. A stopped one needs only its report. */
    gb_job_list stopped;
    gb_job_list steps;
    gb_job_list queued;
    gb_job_list running;
    uint64_t busy;    /* running jobs that have not stepped aside */
    unsigned tidying; /* running jobs that came from `stopped` */
    uint64_t charged_bytes;
    unsigned runners;
    unsigned idle_runners;
    gb_launcher *idle_launchers;
    unsigned idle_launcher_count;
};

/* Gives up one hold, and frees the pool with the last. It takes the lock. */
void gb_pool_release(gb_pool *pool);
GB_MUST_USE gb_status gb_pool_borrow_launcher(gb_pool *pool, gb_launcher **ret_launcher);
void gb_pool_return_launcher(gb_pool *pool, gb_launcher *launcher);
