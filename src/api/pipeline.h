/* A recorded sequence of calls, with the placement that it last worked out. */
#ifndef XOVER_API_PIPELINE_H
#define XOVER_API_PIPELINE_H

#include "src/dispatch/placement.h"
#include "src/execute/task.h"

enum {
    MAX_PIPELINE_STAGES = 256
};

/* A candidate for every stage. */
struct plan_of_stages {
    struct choice *choices;
    double total_ns; /* INFINITY if there is no such plan */
};

/* What the stages, in order, do to one array. */
struct array_history {
    unsigned events;
    uint32_t reuse; /* the most that any of them promises */
};

/* Hashes of what a placement depends on. */
struct problem_key {
    uint64_t arrays; /* which they are, and where */
    uint64_t shares; /* the part that a run bears of moving those that it only reads */
};

struct xover_pipeline {
    struct owned owned;
    struct task task;
    size_t array_count; /* over all stages, counting repeats */
    bool has_run;
    _Atomic uint64_t last_call; /* the ticket of its latest asynchronous run */

    struct placement_stage *problem_stages;
    struct placement_array *problem_arrays;
    struct array_history *histories;
    struct choice *device_choices; /* for each device, each stage's best there */
    uint64_t epoch;                /* for which, with `key`, the plans hold; 0: none */
    struct problem_key key;
    bool shares_matter; /* if not, they hold whatever key.shares is */
    struct plan_of_stages wanted, ready;
    double forgone_ns;
};

/* The `decide` of a pipeline's task. */
xover_status pipeline_decide(struct task *task);

#endif
