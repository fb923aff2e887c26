/* A variant made ready on one device: its program built, or its callback set up. */
#ifndef XOVER_RUNTIME_PREPARED_VARIANT_H
#define XOVER_RUNTIME_PREPARED_VARIANT_H

#include "src/runtime/context.h"

/* Lives as long as the context, and does not change once it is in its device's list. */
struct prepared_variant {
    struct prepared_variant *next;
    const struct description *description;
    struct schedule schedule; /* it serves those with the same variant and macros */
    xover_status failure;     /* it is not tried again */
    char *message;
    const struct built_program *program;
    struct entry *entries[XOVER_MAX_LAUNCHES];
    void *state;
};

struct built_program {
    struct built_program *next;
    uint64_t key; /* of the source, its macros and the device */
    struct program *program;
};

/* Takes no lock. NULL if it was never prepared. */
const struct prepared_variant *prepared_variant_find(const struct device_state *device,
                                                     const struct description *description,
                                                     const struct schedule *schedule);

/* Starts the device, and builds or sets up, where that is still to do. */
xover_status variant_prepare(struct device_state *device, const struct description *description,
                             const struct schedule *schedule, const struct prepared_variant **out);

void prepared_variants_destroy(struct device_state *device);

#endif
