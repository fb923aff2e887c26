/* A run: the moving of data for one call or pipeline, from its first transfer to its one wait.
 *
 * Work is only enqueued, on one queue of each device, so a run remembers what it has yet to wait
 * for, and enough of each array's past to start again on the CPU if a device fails. A run belongs
 * to one thread at a time. */
#ifndef XOVER_MEMORY_RUN_H
#define XOVER_MEMORY_RUN_H

#include "src/memory/buffer.h"

/* A window's part in a run. */
struct use {
    struct storage *storage;
    struct window window;
    uint32_t reading_host; /* devices whose queued work reads its host memory */
    struct block *shared;  /* through which one device works on its host memory in place */
    bool is_shared_written;
    bool has_siblings; /* other windows of its storage, in this run */
    bool is_input;     /* what it held at first is needed */
    bool is_written;
    bool is_entangled;   /* it overlaps another use, and one of them is written */
    bool is_host_intact; /* though it is written, the host still has what it held at first */
    struct storage transient;
};

/* Bytes on their way to a device, which other runs wait for and do not copy again. */
struct arrival {
    struct arrival *next;
    const struct use *use;
    struct device_state *device;
    struct rectangle area;
    struct loan *event; /* NULL until the copy is on a queue */
};

struct run_queue {
    void *handle;
    struct loan *loan;  /* NULL if others use the queue too, so that only an event may be awaited */
    struct loan *event; /* NULL until one is needed */
    bool is_applications;
};

struct run {
    struct memory *memory;
    struct use *uses;
    size_t use_count;
    uint32_t queue_devices; /* those that have an entry in `queues` */
    uint32_t unwaited;
    uint32_t marked;      /* of those, the ones whose event stands for all of the run's work */
    uint32_t downloading; /* and the ones whose queued work writes a host array */
    struct block *spent;  /* to release after the wait */
    struct device_state *suspect; /* whose driver was called last */
    bool has_touched_outputs, is_pipeline;
    bool is_captured;     /* its launches go into the application's graph, and do not run */
    struct route staging; /* of pageable memory that is copied whole; plain if there is none */
    struct run_queue queues[MAX_DEVICES];
};

/* ---- run.c ---- */

/* `uses` has room for every array that the run will hold. */
void run_begin(struct run *run, struct memory *memory, struct use *uses);

/* The same bytes, held again, are the same use. All are held before anything is enqueued. */
xover_status run_hold_window(struct run *run, struct storage *storage, struct window window,
                             struct use **out);
struct use *run_hold_host(struct run *run, struct region region);

/* Has the run work on a queue that others use too, unless it has one on that device. */
void run_share_queue(struct run *run, const struct device_state *device, void *queue,
                     bool is_applications);

/* The run's queue on a device: that of its wrapped memory, or else one that it borrows. */
xover_status run_queue(struct run *run, struct device_state *device, void **out);

/* Orders the run's queues after, or before, the other queues that its wrapped memory is on. */
xover_status run_order_queues(struct run *run, bool is_start);

/* Records work put on a device's queue. When tracing, waits so that its span is its own. */
xover_status run_enqueued(struct run *run, struct device_state *device, const char *span,
                          uint64_t start_ns, size_t bytes);

/* Records an event behind the work on each queue, so that a later wait is for that work alone. */
xover_status run_mark(struct run *run);

/* Whether marked work is over, for better or worse. */
bool run_poll(struct run *run);

/* Waits for those of the devices that have work. */
xover_status run_wait(struct run *run, uint32_t devices);

/* Rules out undoing what the run wrote, since later work may have written the same bytes. */
void run_keep_writes(struct run *run);

/* Waits for all, and lets go of everything. After a failure, of the wait or one that `status`
 * tells of, it forgets what the run did, and says whether the inputs are as they were. */
xover_status run_end(struct run *run, xover_status status, bool *has_inputs);

/* ---- coherence.c ---- */

/* One array of one part of a plan. */
struct need {
    struct use *use;
    xover_access access;
    bool may_share;
    /* What run_provide found: where the window starts, and whether it was packed to get there. */
    void *memory;
    bool is_repacked;
};

/* Gives each array memory on the device. After XOVER_ERROR_MEMORY no host array has any more. */
xover_status run_make_room(struct run *run, struct device_state *device, const struct need *needs,
                           size_t count);

/* Gives each array a copy on the device, current if it is read. */
xover_status run_provide(struct run *run, struct device_state *device, struct need *needs,
                         size_t count);

/* Records that work on the device has written the arrays that are outputs, or is about to. */
xover_status run_note_writes(struct run *run, struct device_state *device, const struct need *needs,
                             size_t count);

/* As block_acquire, but it sends idle buffers back to the host if it must. */
xover_status run_acquire(struct run *run, struct device_state *device, size_t bytes,
                         struct block **out);

/* Device memory until the run ends. */
xover_status run_scratch(struct run *run, struct device_state *device, size_t bytes, void **memory);

/* Enqueues what takes outputs to the memory that the application will look at. */
xover_status run_deliver(struct run *run);

/* A run of its own that gives a buffer a copy on one device, for the application. */
xover_status buffer_provide(const xover_buffer *buffer, struct device_state *device,
                            xover_access access);

/* ---- transfer.c ---- */

/* Makes `area` of the use's storage current on a device, which has memory for it unless it is the
 * CPU. What goes to a host array is there only after a wait for the run's `downloading`. */
xover_status run_fetch(struct run *run, struct use *use, struct rectangle area,
                       struct device_state *device);

xover_status storage_provide_host(struct storage *storage);

/* Whether its host memory, which it has, is quick for the device. Pins it if it is xover's own. */
bool storage_is_pinned(struct storage *storage, struct device_state *device);

/* Where `area` starts in the storage's copy on a device, which the run has a queue on. */
struct device_rows run_rows(const struct run *run, const struct storage *storage,
                            const struct device_state *device, struct rectangle area);

/* Drops a use's arrivals. If the run failed, they may never have come. */
void use_drop_arrivals(const struct use *use, bool has_failed);

#endif
