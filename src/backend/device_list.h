/* A context's devices: expected, listed, started, perhaps lost, and closed. */
#ifndef XOVER_BACKEND_DEVICE_LIST_H
#define XOVER_BACKEND_DEVICE_LIST_H

#include "src/backend/backend.h"
#include "src/core/device_name.h"
#include "src/os/os.h"

#include <stdatomic.h>

enum {
    COUNTER_COUNT = XOVER_COUNT_ADAPTATIONS + 1,
    REASON_BYTES = 320
};

/* One of a device's queues or events, which a call borrows. */
struct loan {
    struct loan *next;
    void *handle;
    _Atomic unsigned holders;
};

enum loan_kind {
    LOAN_QUEUE,
    LOAN_EVENT, /* its handle is NULL until it is first recorded */
    LOAN_KINDS
};

/* Until its back end's driver is loaded a device is only expected, from the database or because
 * someone named it. */
struct device_state {
    struct device_list *list;
    size_t id;
    xover_backend backend;
    size_t index;
    char label[LABEL_BYTES];
    void *foreign_context; /* the application's driver context; NULL for xover's own */
    const struct backend *driver;

    /* Under the list's lock. `info` does not change once the back end is listed. */
    struct device_info info;
    char failure[REASON_BYTES]; /* why it is absent or lost; empty while it is usable */

    pthread_mutex_t start_lock; /* for starting, building and setting up; recursive */
    _Atomic bool is_started;
    struct device *handle;

    pthread_mutex_t loan_lock;
    struct loan *idle[LOAN_KINDS];

    _Atomic uint64_t counters[COUNTER_COUNT];
};

struct device_list {
    /* Raised by whatever could change a decision, so that threads drop what they remember. */
    _Atomic uint64_t epoch;
    struct device_state *of[MAX_DEVICES];
    _Atomic size_t count;
    bool is_tracing;
    bool is_forked; /* this process is a child of the one that made the list */

    pthread_mutex_t lock; /* held briefly, and never around a driver */
    _Atomic bool is_listed[MAX_BACKENDS];
    char absence[MAX_BACKENDS][REASON_BYTES]; /* why a listed back end has no devices */
};

static inline void devices_changed(struct device_list *list)
{
    atomic_fetch_add(&list->epoch, 1);
}

static inline void device_count(struct device_state *device, xover_counter counter, uint64_t amount)
{
    atomic_fetch_add_explicit(&device->counters[counter], amount, memory_order_relaxed);
}

/* The time, if a span is to be traced from now. */
static inline uint64_t devices_trace_ns(const struct device_list *list)
{
    return list->is_tracing ? os_now_ns() : 0;
}

/* Starts with the CPU, on at most `threads` threads. Even if memory ran out, it is destroyed. */
bool devices_init(struct device_list *list, size_t threads);
/* Their programs, memory and loans must be gone. */
void devices_destroy(struct device_list *list);
void devices_after_fork(struct device_list *list);

/* A driver does not survive fork. This tells a child which ones its parent had loaded. */
void drivers_after_fork(void);
bool is_barred_by_fork(const struct device_list *list, xover_backend backend);

static inline bool device_may_be_called(const struct device_state *device)
{
    return !is_barred_by_fork(device->list, device->backend);
}

/* Adds the device of a label (number 0 if it has none) unless its back end is listed. */
void devices_expect(struct device_list *list, struct device_pattern pattern);

/* Loads a back end's driver, once, and learns which devices there really are. */
void devices_load(struct device_list *list, xover_backend backend);

/* The started device that a user names: for a back end, its first usable one. */
xover_status device_named(struct device_list *list, const char *name, struct device_state **out);

/* The started device on which the application's own memory lies; see the back end's `locate`. */
xover_status device_holding(struct device_list *list, xover_backend backend, void *memory,
                            size_t bytes, void **queue, struct foreign *place,
                            struct device_state **out);

xover_status device_start(struct device_state *device);

/* XOVER_ERROR_UNAVAILABLE, and why, if the driver must not be called: lost, absent, or forked. */
xover_status device_check(struct device_state *device);

/* Says why no device answers to a name, and which there are. */
xover_status devices_explain_absence(struct device_list *list, struct device_pattern pattern);

/* After a driver's failure: a device that is lost is never tried again. Keeps the last error. */
void device_note_failure(struct device_state *device);

/* Nobody else uses it until each of its holders has given it back. NULL is ignored. */
xover_status device_borrow(struct device_state *device, enum loan_kind kind, struct loan **out);
void device_give_back(struct device_state *device, enum loan_kind kind, struct loan *loan);

#endif
