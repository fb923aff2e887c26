/* A Gaussian process over a pool of configurations, updated one observation at a time. */
#ifndef XOVER_TUNER_PLAN_PROCESS_H
#define XOVER_TUNER_PLAN_PROCESS_H

#include "tuner/plan/space.h"

enum {
    /* An update costs pool x observations; past this many, the search only follows neighbours. */
    PROCESS_MAX_OBSERVATIONS = 256,
    /* For each parameter: its value's magnitude, and whether that is a power of two. */
    PROCESS_MAX_FEATURES = 2 * SPACE_MAX_PARAMETERS
};

struct process {
    const struct space *space;
    size_t pool_count, pool_capacity;
    size_t *configurations; /* of each member of the pool */
    float *mean, *variance; /* of each member; the mean is as of process_predict */

    size_t feature_count;
    struct {
        size_t parameter;
        bool is_magnitude;
        float prior_weight, weight; /* a difference of 1 cuts the correlation by 2^weight */
    } features[PROCESS_MAX_FEATURES];
    float *coordinates; /* a row of pool_capacity for each feature */

    size_t count;                              /* observations */
    size_t observed[PROCESS_MAX_OBSERVATIONS]; /* their members */
    float pivots[PROCESS_MAX_OBSERVATIONS];
    /* Each member's covariance with each observation, less what earlier ones explain. At the
     * observed members, these are the columns of the Cholesky factor. */
    float *rows[PROCESS_MAX_OBSERVATIONS];
};

/* Returns false if memory runs out. Release it either way. */
bool process_init(struct process *process, const struct space *space, size_t pool_capacity);
void process_release(struct process *process);

/* Appends a member to the pool, which must have room. */
void process_add_member(struct process *process, size_t configuration);

/* Notes where the next observation lies. There must be room. False if memory runs out. */
bool process_observe(struct process *process, size_t member);

/* Sets every member's mean from a score for each observation; returns the scores' deviation. */
float process_predict(struct process *process, const float *scores);

/* Learns which features matter from the scores. Costs as much as all observations so far. */
void process_refit(struct process *process, const float *scores);

#endif
