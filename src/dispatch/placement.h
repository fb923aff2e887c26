/* Chooses a device for each stage of a pipeline, at the least total cost with transfers. */
#ifndef XOVER_DISPATCH_PLACEMENT_H
#define XOVER_DISPATCH_PLACEMENT_H

#include "src/dispatch/movement.h"

struct placement_stage {
    uint32_t devices; /* where it can run */
    double run_ns[MAX_DEVICES];
    size_t use_count;
    struct {
        size_t array;
        xover_access access;
    } uses[XOVER_MAX_ARGUMENTS];
};

struct placement_array {
    struct array_location location; /* before the first stage */
    double bytes;
};

struct placement_problem {
    const struct device_facts *devices;
    const struct placement_stage *stages;
    size_t stage_count;
    const struct placement_array *arrays;
    size_t array_count;
};

/* Writes a device for each stage and returns the total; ties go to the earlier device. Its effort
 * is bounded, so it is exact for a short pipeline or for one with few arrays alive at once.
 * Otherwise it is at least as good as staying on any one device. INFINITY if a stage has no device
 * or memory ran out. */
double placement_solve(const struct placement_problem *problem, uint8_t *devices);

#endif
