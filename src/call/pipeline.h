/* A recorded sequence of calls, with the placement that it last worked out. */
#ifndef XOVER_CALL_PIPELINE_H
#define XOVER_CALL_PIPELINE_H

#include "src/call/task.h"
#include "src/dispatch/placement.h"

enum {
    MAX_PIPELINE_STAGES = 256
};

/* A candidate for every stage. */
struct plan_of_stages {
    struct choice *choices;
    double total_ns; /* INFINITY if there is no such plan */
};

struct xover_pipeline {
    struct owned owned;
    struct task task;
    size_t array_count; /* over all stages, counting repeats */
    bool has_run;
    _Atomic uint64_t last_call; /* the ticket of its latest asynchronous run */

    struct placement_stage *problem_stages;
    struct placement_array *problem_arrays;
    uint64_t epoch, problem_key; /* for which the plans hold; epoch 0: none */
    struct plan_of_stages wanted, ready;
    double forgone_ns;
};

/* The `decide` of a pipeline's task. */
xover_status pipeline_decide(struct task *task);

#endif
