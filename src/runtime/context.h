/* A context, and the state that its threads share.
 *
 * Locks are taken in this order: memory_lock, a device's prepare_lock, lock. */
#ifndef XOVER_RUNTIME_CONTEXT_H
#define XOVER_RUNTIME_CONTEXT_H

#include "src/backend/backend.h"
#include "src/dispatch/choose.h"
#include "src/os/os.h"
#include "src/runtime/jobs.h"

#include <stdatomic.h>
#include <sys/queue.h>

enum {
    COUNTER_COUNT = XOVER_COUNT_FALLBACKS + 1,
    REASON_BYTES = 320
};

/* A device as this context uses it; its place in the context's list is its device. Until its back
 * end's driver is loaded it is only expected, from the database or because someone named it. */
struct device_state {
    xover_context *ctx;
    size_t id;
    xover_backend backend;
    size_t index;
    char label[LABEL_BYTES];
    void *foreign_context; /* the application's driver context; NULL for xover's own */
    const struct backend *driver;

    /* Under the context's lock. `info` does not change once the back end is listed. */
    struct device_info info;
    char failure[REASON_BYTES]; /* why it is absent or lost; empty while it is usable */

    pthread_mutex_t prepare_lock; /* for starting, building and setting up */
    _Atomic bool is_started;
    struct device *handle;
    void *queue;
    _Atomic(struct prepared_variant *) prepared_variants;
    struct built_program *programs;

    _Atomic(const struct description *) warming; /* in the background; not to be used until done */
    _Atomic uint64_t forgone_ns;                 /* savings that start-up has stood in the way of */
    _Atomic uint64_t counters[COUNTER_COUNT];

    /* Under the context's memory_lock. */
    struct block *idle_blocks;
    size_t held_bytes;
};

/* Two arrays of which one is written. */
struct array_pair {
    uint8_t output, other;
    bool may_be_same; /* in place */
};

/* A kernel that the context has met. */
struct binding {
    struct binding *next;
    struct description *description;
    size_t array_count, pair_count;
    uint8_t arrays[XOVER_MAX_ARGUMENTS]; /* the arguments that are not scalars */
    uint32_t row_arrays;                 /* a bit for each argument that has rows */
    struct array_pair pairs[XOVER_MAX_ARGUMENTS * (XOVER_MAX_ARGUMENTS - 1) / 2];
};

/* One reading of the database. Each thread holds on to the one that it last decided with. */
struct table {
    size_t holders;
    struct snapshot *snapshot;
    struct knowledge **kernels;
    size_t kernel_count;
};

/* Something that xover_close frees if the application has not. */
struct owned {
    LIST_ENTRY(owned) link;
    void (*release)(struct owned *owned);
};

struct xover_context {
    /* Raised by whatever could change a decision, so that threads drop what they remember. */
    _Atomic uint64_t epoch;
    _Atomic(struct thread_caches *) caches;
    struct pool *pool;

    /* Fixed when it is opened. */
    char *path, *profile; /* path is NULL without a database, and `no_path` says why */
    char no_path[REASON_BYTES];
    bool is_tracing, is_forced, wants_no_database;
    struct rule forced;
    xover_start start;
    size_t cores, max_device_bytes;

    bool is_forked; /* this process is a child of the one that opened it */
    LIST_ENTRY(xover_context) link;

    pthread_mutex_t lock; /* held briefly, and never around a driver */
    struct table *table;
    struct binding *bindings;
    struct device_state *devices[MAX_DEVICES];
    _Atomic size_t device_count;
    bool is_listed[MAX_BACKENDS];
    char absence[MAX_BACKENDS][REASON_BYTES]; /* why a listed back end has no devices */
    uint32_t allowed_indices[MAX_BACKENDS];
    bool allows_integrated;
    LIST_HEAD(, owned) owned;

    struct jobs calls, starter;
    _Atomic uint64_t last_queued_call; /* the latest ticket that is not yet on a device's queue */

    pthread_mutex_t memory_lock; /* recursive, since a variant's callback runs under it */
    LIST_HEAD(, xover_buffer) buffers;
    LIST_HEAD(, host_block) host_blocks;
    void *public_host_blocks; /* those from xover_host_allocate, in a tsearch tree by address */
    _Atomic size_t host_block_count; /* of those */
};

static inline void context_changed(xover_context *ctx)
{
    atomic_fetch_add(&ctx->epoch, 1);
}

static inline void device_add_count(struct device_state *device, xover_counter counter,
                                    uint64_t amount)
{
    atomic_fetch_add_explicit(&device->counters[counter], amount, memory_order_relaxed);
}

void recursive_mutex_init(pthread_mutex_t *mutex);

void context_own(xover_context *ctx, struct owned *owned, void (*release)(struct owned *));
void context_disown(xover_context *ctx, struct owned *owned);

/* Reads the database into a new table, and expects the devices that it names. */
xover_status table_load(xover_context *ctx, struct table **out);

/* These four need the context's lock. */
void table_release(struct table *table);
const struct knowledge *table_knowledge(struct table *table, const struct description *description);
xover_status binding_find(xover_context *ctx, const xover_kernel *kernel, struct binding **out);
void bindings_free(xover_context *ctx);

#endif
