/* A variant made ready on one device: its program built, or its callback set up. */
#ifndef XOVER_RUNTIME_PREPARED_VARIANT_H
#define XOVER_RUNTIME_PREPARED_VARIANT_H

#include "src/backend/device_list.h"
#include "src/core/schedule.h"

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

struct device_programs {
    _Atomic(struct prepared_variant *) variants;
    struct built_program *built;                 /* under the device's start_lock */
    _Atomic(const struct description *) warming; /* in the background; not to be used until done */
    _Atomic uint64_t forgone_ns;                 /* savings that start-up has stood in the way of */
    /* Under the callbacks' lock: the end of the latest launch that took its turn, and its queue. */
    void *turn_event, *turn_queue;
};

struct programs {
    const char *database; /* of stored images; may be NULL */
    struct device_programs of[MAX_DEVICES];
    /* Callbacks are promised that no two threads enter them at once. Recursive, as they may call
     * xover. */
    pthread_mutex_t callback_lock;
};

/* Takes no lock. NULL if it was never prepared. */
const struct prepared_variant *prepared_variant_find(const struct programs *programs,
                                                     size_t device_id,
                                                     const struct description *description,
                                                     const struct schedule *schedule);

/* Starts the device, and builds or sets up, where that is still to do. */
xover_status variant_prepare(struct programs *programs, struct device_state *device,
                             const struct description *description, const struct schedule *schedule,
                             const struct prepared_variant **out);

/* Fills in what a callback is told of its device, until the back end's `leave`. */
xover_status callback_enter(struct device_state *device, bool is_forced, xover_work *work);

void programs_destroy(struct programs *programs, const struct device_list *devices);

#endif
