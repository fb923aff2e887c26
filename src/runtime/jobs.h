/* Jobs that finish in order. Each is either deferred to a thread, which the first of them starts,
 * or launched on a device by its own caller, and then finished by whoever first needs that. */
#ifndef XOVER_RUNTIME_JOBS_H
#define XOVER_RUNTIME_JOBS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum job_state {
    JOB_ADDED,
    JOB_DEFERRED,
    JOB_LAUNCHED
};

struct job {
    void (*finish)(struct job *job);  /* may free the job */
    bool (*is_over)(struct job *job); /* if launched: whether finishing would not wait */

    struct job *next;
    uint64_t ticket; /* they count from 1 */
    enum job_state state;
    pthread_t caller;
    uint32_t float_mode; /* the caller's, in which it is finished */
};

struct jobs {
    pthread_mutex_t lock;
    pthread_cond_t changed, has_work;
    pthread_t thread, finisher;
    bool has_thread, is_stopping;
    bool is_finishing, is_finishing_on_host; /* a job, which is no longer in the list */
    struct job *first, *last, *first_unlaunched;
    _Atomic uint64_t added, finished;
    _Atomic uint64_t wanted; /* the thread finishes the jobs up to this one */
};

/* Also for a forked child, where the thread and the jobs are gone. */
void jobs_init(struct jobs *jobs);

/* Finishes every job first. */
void jobs_destroy(struct jobs *jobs);

/* Gives the job its ticket. It must then be deferred or launched. Returns whether it is its turn:
 * every earlier job is launched or finished. */
bool jobs_add(struct jobs *jobs, struct job *job);
void jobs_await_turn(struct jobs *jobs, const struct job *job);

/* If no thread can be started, the job is finished at once. */
void jobs_defer(struct jobs *jobs, struct job *job);
/* If `is_watched`, the thread finishes it unless another does so first. */
void jobs_launch(struct jobs *jobs, struct job *job, bool is_watched);

/* For a launched job that is being finished: whether no later one has been added. If so, later ones
 * wait for it as for a deferred one. */
bool jobs_hold_back(struct jobs *jobs);

/* Both finish launched jobs, and say whether those up to `ticket` are finished. Waiting stops short
 * at a job that this thread is itself in the middle of. */
bool jobs_wait(struct jobs *jobs, uint64_t ticket);
bool jobs_poll(struct jobs *jobs, uint64_t ticket);

static inline void jobs_drain(struct jobs *jobs)
{
    jobs_wait(jobs, jobs->added);
}

#endif
