/* A context: its settings, and the modules that hold its state. */
#ifndef XOVER_RUNTIME_CONTEXT_H
#define XOVER_RUNTIME_CONTEXT_H

#include "src/dispatch/choose.h"
#include "src/memory/buffer.h"
#include "src/runtime/jobs.h"
#include "src/runtime/prepared_variant.h"

/* Two arrays of which one is written. */
struct array_pair {
    uint8_t output, other;
    bool may_be_same; /* in place */
};

/* A kernel that the context has met. */
struct binding {
    struct binding *next;
    struct description *description;
    _Atomic double least_moved_size; /* below which none of its calls has adapted */
    size_t array_count, pair_count;
    uint8_t arrays[XOVER_MAX_ARGUMENTS]; /* the arguments that are not scalars */
    uint32_t row_arrays;                 /* a bit for each argument that has rows */
    uint32_t outputs;                    /* and for each that is written */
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

/* What puts a device's asynchronous calls in order. It belongs to the call whose turn it is. */
struct async_order {
    struct loan *queue; /* for calls without wrapped memory; NULL until there is one */
    struct loan *event; /* behind the latest call, */
    void *event_queue;  /* which was on this queue */
    uint64_t ticket;
};

struct xover_context {
    _Atomic(struct thread_caches *) caches;
    struct device_list devices;
    struct memory memory;
    struct programs programs;
    struct jobs calls, starter;
    struct async_order async_orders[MAX_DEVICES];

    /* Fixed when it is opened. */
    char *path, *profile; /* path is NULL without a database, and `no_path` says why */
    char no_path[REASON_BYTES];
    bool is_forced, names_database, wants_no_database;
    xover_learning learning;
    uint64_t (*clock)(void); /* for adapting, in nanoseconds; tests put their own here */
    struct rule forced;
    xover_start start;
    size_t cores;
    LIST_ENTRY(xover_context) link;

    /* Held briefly, never around a driver, and taken before the devices' and the memory's. */
    pthread_mutex_t lock;
    struct table *table;
    struct binding *bindings;
    struct xover_choice *choices;
    _Atomic(struct adapter *) adapters; /* only added to, so it is read without the lock */
    uint32_t allowed_indices[MAX_BACKENDS];
    bool allows_integrated;
    LIST_HEAD(, owned) owned;
};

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
