/* Places a pipeline's stages together, and keeps the answer until the problem changes. */
#ifndef XOVER_RUNTIME_PLACER_H
#define XOVER_RUNTIME_PLACER_H

#include "src/dispatch/placement.h"
#include "src/runtime/plan.h"

enum {
    MAX_PIPELINE_STAGES = 256
};

/* A candidate for every stage. */
struct placement {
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

struct placer {
    /* While it plans. */
    xover_context *ctx;
    struct plan *plan;
    const struct run *run;

    struct placement_stage *problem_stages;
    struct placement_array *problem_arrays;
    struct array_history *histories;
    struct choice *device_choices; /* for each device, each stage's best there */
    uint64_t epoch;                /* for which, with `key`, the plans hold; 0: none */
    struct problem_key key;
    bool shares_matter; /* if not, they hold whatever key.shares is */
    struct placement wanted, ready;
    double forgone_ns;
};

/* Makes room for so many stages and arrays; false if memory ran out. */
bool placer_grow(struct placer *placer, size_t stage_count, size_t array_count);
void placer_free(struct placer *placer);

/* Decides and prepares every part of a plan whose arrays the run holds. */
xover_status plan_stages(xover_context *ctx, struct placer *placer, struct plan *plan,
                         const struct run *run);

/* Returns the old array, with *has_memory cleared, if it cannot grow. */
void *grow_array(void *array, size_t bytes, bool *has_memory);
#define GROW(array, count, has_memory) \
    ((array) = grow_array(array, (count) * sizeof *(array), has_memory))

#endif
