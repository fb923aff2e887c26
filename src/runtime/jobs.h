/* A thread that does jobs in order, started by the first of them. */
#ifndef XOVER_RUNTIME_JOBS_H
#define XOVER_RUNTIME_JOBS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct job {
    struct job *next;
    void (*run)(struct job *job); /* may free the job */
    uint32_t float_mode;          /* of the thread that submitted it, in which it runs */
};

struct jobs {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool is_running, is_stopping;
    struct job *first, *last;
    _Atomic uint64_t submitted, finished; /* tickets count from 1 */
};

/* Also for a forked child, where the thread and its jobs are gone. */
void jobs_init(struct jobs *jobs);

/* Finishes every job first. */
void jobs_destroy(struct jobs *jobs);

/* Returns the job's ticket. If no thread can be started, the job is done at once. */
uint64_t jobs_submit(struct jobs *jobs, struct job *job);

/* Returns at once when called from a job, whose turn comes after the earlier tickets anyway. */
void jobs_wait(struct jobs *jobs, uint64_t ticket);

static inline void jobs_drain(struct jobs *jobs)
{
    jobs_wait(jobs, jobs->submitted);
}

#endif
