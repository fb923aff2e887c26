/* The arrays on which candidates are timed: pageable host memory, reused from shape to shape. */
#ifndef XOVER_TUNER_WORKER_WORKLOAD_H
#define XOVER_TUNER_WORKER_WORKLOAD_H

#include "src/core/description.h"

/* Starts zeroed. */
struct workload {
    const struct description *description;
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    struct extents extents;
    xover_value arguments[XOVER_MAX_ARGUMENTS];
    size_t bytes, output_bytes;

    /* How many calls may feed on their own output before its floats could leave the normal range,
     * where they are slower; SIZE_MAX if there is no such output. The caller counts in `calls`. */
    size_t steady_calls, calls;

    unsigned char *arena, *sweep;
    size_t arena_bytes;
};

/* May run the kernel's reference and its generator. */
xover_status workload_prepare(struct workload *workload, const struct description *description,
                              const uint64_t *shape);

/* Generates the inputs again. */
void workload_refill(struct workload *workload);

/* Copies the arrays into `bytes` of other memory, and gives the arguments that use them there. */
void workload_copy(const struct workload *workload, void *memory, xover_value *arguments);

/* Whether the argument owns an array that calls both read and write. */
bool workload_feeds_back(const struct workload *workload, size_t argument);

/* Reads the outputs as their next user would, and returns how long that took. */
double workload_read_outputs_ns(const struct workload *workload);

/* Drives the arrays out of the CPU's caches. */
void workload_evict(struct workload *workload);

#endif
