/* A run: the moving of data for one call or pipeline, from its first transfer to its one wait.
 *
 * Work is only enqueued, so a run remembers which queues it has yet to wait for, and enough of
 * each array's past to start again on the CPU if a device fails. Unless noted, these functions
 * need the context's memory_lock. */
#ifndef XOVER_MEMORY_RUN_H
#define XOVER_MEMORY_RUN_H

#include "src/memory/buffer.h"

/* An array's part in a run. */
struct use {
    xover_buffer *buffer;
    uint32_t initial;      /* where it was current */
    uint32_t reading_host; /* devices whose queued work reads its host memory */
    bool is_input;         /* what it held at first is needed */
    bool is_written;
    bool is_host_intact; /* the host copy is what it held at first */
    xover_buffer transient;
};

struct run {
    xover_context *ctx;
    struct use *uses;
    size_t use_count;
    uint32_t queue_devices; /* those with a queue other than the device's own, in `queues` */
    void *queues[MAX_DEVICES];
    uint32_t unwaited;
    struct block *spent;          /* to release after the wait */
    struct device_state *suspect; /* whose driver was called last */
    bool has_touched_outputs;
};

/* `uses` has room for every array that the run will meet. Needs no lock. */
void run_begin(struct run *run, xover_context *ctx, struct use *uses);

/* Wrapped device memory must be met before anything is enqueued on its device. */
xover_status run_meet_buffer(struct run *run, xover_buffer *buffer, struct use **out);

/* The same rows, met again, are the same use. */
struct use *run_meet_host(struct run *run, const struct region *region);

void *run_queue(const struct run *run, const struct device_state *device);

/* One array of one stage. */
struct need {
    struct use *use;
    xover_access access; /* with XOVER_READ if only part of it is written */
    bool may_share;
};

/* Gives each array a copy on the device, current if it is read. */
xover_status run_provide(struct run *run, struct device_state *device, const struct need *needs,
                         size_t count);

/* Records that work on the device has written the arrays that are outputs, or is about to. */
void run_note_writes(struct run *run, struct device_state *device, const struct need *needs,
                     size_t count);

/* Device memory until the run ends. */
xover_status run_scratch(struct run *run, struct device_state *device, size_t bytes, void **memory);

/* Records work put on the device's queue. When tracing, waits for it so that its span is its own.
 */
xover_status run_enqueued(struct run *run, struct device_state *device, const char *span,
                          uint64_t start_ns, size_t bytes);

/* Enqueues what takes outputs to the memory that the application will look at. */
xover_status run_deliver(struct run *run);

/* Waits for those of the devices that have work. Needs no lock. */
xover_status run_wait(struct run *run, uint32_t devices);

/* After a failure and a wait, forgets what the run did. False if an input is beyond recovery. */
bool run_undo(struct run *run);

/* After the wait. */
void run_end(struct run *run);

/* Frees a buffer that no run holds. */
void buffer_free(xover_buffer *buffer);

#endif
