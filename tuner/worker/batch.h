/* One request's entries, ready to be called in turn on the workload. */
#ifndef XOVER_TUNER_WORKER_BATCH_H
#define XOVER_TUNER_WORKER_BATCH_H

#include "tuner/statistics.h"
#include "tuner/worker/worker.h"

struct timed_call {
    int entry;
    struct pinned_call *call; /* NULL for the dispatched entry */
    const xover_value *arguments;
    bool is_cpu, streams;
    xover_status status; /* the first failure, after which it is not called again */
    double call_ns;      /* the least seen */
    double spent_ns;
    double samples[MAX_SAMPLES];
    size_t sample_count;
};

/* The workload as buffers on one device. */
struct resident_arguments {
    const struct worker_device *device; /* NULL until they are made */
    xover_value arguments[XOVER_MAX_ARGUMENTS];
};

/* A copy of the workload in memory that is pinned for one device. */
struct pinned_arguments {
    void *memory; /* NULL until it is made */
    xover_value arguments[XOVER_MAX_ARGUMENTS];
};

struct batch {
    struct worker *worker;
    struct timed_call calls[MAX_ENTRIES];
    size_t count;
    struct resident_arguments resident[SNAPSHOT_MAX_DEVICES]; /* as worker->devices */
    struct pinned_arguments pinned[SNAPSHOT_MAX_DEVICES];     /* likewise */
};

/* An entry that cannot run is left with its status; any other failure fails the request. Whatever
 * it returns, batch_finish follows. */
xover_status batch_start(struct batch *batch, struct worker *worker);
void batch_finish(struct batch *batch);

/* Generates the inputs again, on the devices too, unless they are good for so many more calls. */
void batch_keep_steady(struct batch *batch, size_t calls);

/* The wall time of one call, averaged over `calls` in a row. */
double batch_time_calls(struct batch *batch, struct timed_call *timed, size_t calls);

#endif
