/* The one interface behind which the CPU, OpenCL and CUDA lie.
 *
 * Every function is thread-safe, explains a failure with fail(), leaks nothing when it fails, and
 * leaves the caller's CUDA context, signal handlers and floating-point mode as they were.
 * None of them spoils a graph capture, in any thread.
 * XOVER_ERROR_MEMORY means that memory ran out and the device is still good. Queues are in order.
 * Nothing here is called in a forked child, nor with zero bytes or an empty grid. */
#ifndef XOVER_BACKEND_BACKEND_H
#define XOVER_BACKEND_BACKEND_H

#include "src/core/backends.h"

struct device_info {
    char name[128];       /* the model */
    char driver[128];     /* with its version; for OpenCL, the platform's name too */
    char uuid[40];        /* hex; empty if unknown */
    char pci_address[16]; /* "0000:3b:00.0"; empty if unknown */
    bool is_gpu, shares_host_memory, has_double;
    bool usable;
    char reason[256]; /* why not */
    uint64_t memory_bytes, max_allocation_bytes;
    size_t max_group_size, max_local_bytes;
};

struct device;  /* a device in one driver context; each back end casts it to its own type */
struct program; /* compiled source, likewise */
struct entry;   /* a function of a program, which owns it */

/* Rows to copy between host memory and device memory. */
struct transfer {
    void *host;
    size_t host_stride;
    void *memory;
    size_t memory_stride;
    size_t row_bytes, rows;
    size_t memory_offset; /* 0 in a back end that has addresses */
};

/* One end of a copy in device memory. */
struct device_rows {
    struct device *device;
    void *queue, *memory;
    size_t stride;
    size_t offset; /* 0 in a back end that has addresses */
};

struct program_source {
    const char *name; /* for the compiler's messages */
    const char *text;
    const char *ptx;           /* used if there is no image and NVRTC cannot compile; may be NULL */
    const char *const *macros; /* "NAME=VALUE" */
    size_t macro_count;
    const void *image; /* from program_image; tried first, and ignored if refused; may be NULL */
    size_t image_bytes;
};

enum {
    /* An array has a pointer, a stride and an origin; then come two slices, and the scratch. */
    MAX_LAUNCH_ARGUMENTS = 3 * XOVER_MAX_ARGUMENTS + XOVER_MAX_DIMENSIONS + XOVER_MAX_PARAMETERS + 3
};

struct launch {
    size_t groups[3], group_size[3];
    size_t local_bytes; /* in OpenCL, one more argument if has_local */
    bool has_local;
    bool is_forced;   /* the caller asked for this device */
    bool may_capture; /* the queue may be capturing; if not set, that is refused */
    size_t argument_count;
    void *arguments[MAX_LAUNCH_ARGUMENTS]; /* each points to the value, or to the memory handle */
    size_t argument_bytes[MAX_LAUNCH_ARGUMENTS];
};

/* The most that an entry can be launched with, on its device. */
struct launch_limits {
    size_t groups[3], group_size[3];
    size_t group_items;          /* the product of the group's sizes */
    size_t local_bytes;          /* of the device */
    size_t declared_local_bytes; /* what the entry's own arrays take of that */
};

/* Where the application's memory lives. */
struct foreign {
    size_t index;  /* in the list of devices */
    void *context; /* NULL if it is the one that open(index, NULL) uses */
    /* Its first byte. Two handles can overlap only if their space, NULL for the host's, is one. */
    const void *space;
    uintptr_t begin;
    xover_access kernel_access, host_access; /* what launches, and copies, may do with it; or 0 */
};

struct backend {
    /* Its one device works in host memory, on the calling thread. It needs no driver, so it is open
     * from the start and survives fork. It has no queue, and only the functions for callbacks. */
    bool is_host;
    bool has_addresses; /* its memory handles are addresses, to which an offset can be added */
    bool shares_events; /* a queue can follow an event of another of its devices */
    bool
        compiles_at_launch; /* a driver may compile at a first launch, and again for a large grid */
    bool image_needs_driver; /* a compiled image is good only with the driver that made it */
    bool loads_icds;         /* listing it loads every installed ICD, a broken one too */

    /* Loads the driver. XOVER_ERROR_UNAVAILABLE, with the reason, if it or its devices are absent.
     * A device's place in the list, which is the same for the life of the process, is its index. */
    xover_status (*list)(struct device_info devices[MAX_BACKEND_DEVICES], size_t *count);

    /* Checks that the queue's kernels can reach at least `bytes` at `memory`; if not,
     * XOVER_ERROR_ARGUMENT. Replaces a handle that depends on the calling thread by one that is
     * ordered with it on every thread. */
    xover_status (*locate)(void *memory, size_t bytes, void **queue, struct foreign *out);

    /* `context` is from locate, or NULL for xover's own. Gives the device's own queue too. */
    xover_status (*open)(size_t index, void *context, struct device **out, void **queue);
    void (*close)(struct device *device);
    /* Whether a failure so far has left the device unusable for good. If the application has reset
     * its context, what takes a handle fails or does nothing, and the driver never sees it. */
    bool (*is_lost)(struct device *device);

    xover_status (*allocate)(struct device *device, size_t bytes, void **memory);
    /* Memory that is the host's own bytes, where the device shares them; NULL in CUDA. It is
     * given to release, and what the device wrote is the host's after unshare and a wait. */
    xover_status (*share)(struct device *device, void *host, size_t bytes, void **memory);
    xover_status (*unshare)(struct device *device, void *queue, void *memory, size_t bytes);
    void (*release)(struct device *device, void *memory);
    /* Makes page-aligned host memory quick to copy. */
    xover_status (*pin)(struct device *device, void *host, size_t bytes, void **pin);
    void (*unpin)(struct device *device, void *pin);
    /* Where kernels find pinned host memory. A back end has either this or `share`. */
    xover_status (*map)(struct device *device, void *host, size_t bytes, void **memory);
    /* Whether the application has pinned all of these bytes. Only after list; may be NULL. */
    bool (*is_pinned)(const void *host, size_t bytes);

    /* Copies and launches only enqueue. Bytes between rows are never written. */
    xover_status (*upload)(struct device *device, void *queue, const struct transfer *transfer);
    xover_status (*download)(struct device *device, void *queue, const struct transfer *transfer);
    /* Enqueues a copy between two devices of this back end, in order on both queues. May be NULL.
     */
    xover_status (*copy_across)(struct device_rows from, struct device_rows to, size_t row_bytes,
                                size_t rows);
    /* Likewise on one queue. Needed only by a back end without addresses. */
    xover_status (*copy_within)(struct device_rows from, struct device_rows to, size_t row_bytes,
                                size_t rows);
    /* Only after check_launch has accepted it. */
    xover_status (*launch)(struct device *device, void *queue, struct entry *entry,
                           const struct launch *launch);

    /* Further queues, which run beside the device's own. Destroying one finishes its work. */
    xover_status (*create_queue)(struct device *device, void **queue);
    void (*destroy_queue)(struct device *device, void *queue);
    xover_status (*wait)(struct device *device, void *queue);
    /* Makes later work on `then` follow the work now on `first`, without blocking the host. */
    xover_status (*order)(struct device *device, void *first, void *then);
    /* Whether what is put on the queue goes into a graph and does not run. Then only a launch with
     * may_capture, or a callback, may use it: the rest fail with XOVER_ERROR_UNAVAILABLE, as this
     * does if a capture has left the queue unusable. NULL in a back end without graphs. */
    xover_status (*is_capturing)(struct device *device, void *queue, bool *out);

    /* Makes *event stand for the work now on the queue, and lets that work start. *event is NULL or
     * an earlier event, which is reused; even after a failure it is given to release_event. */
    xover_status (*record)(struct device *device, void *queue, void **event);
    xover_status (*wait_event)(struct device *device, void *event);
    xover_status (*poll_event)(struct device *device, void *event, bool *is_done);
    /* Makes later work on the queue follow the event, without blocking the host. */
    xover_status (*follow)(struct device *device, void *queue, void *event);
    void (*release_event)(struct device *device, void *event);

    /* XOVER_ERROR_DEVICE carries the compiler's log; XOVER_ERROR_UNAVAILABLE: no compiler. */
    xover_status (*build)(struct device *device, const struct program_source *source,
                          struct program **out);
    xover_status (*find_entry)(struct program *program, const char *name, struct entry **out);
    const struct launch_limits *(*entry_limits)(const struct entry *entry);
    /* Queues nothing. XOVER_ERROR_UNAVAILABLE if the geometry is beyond the entry's limits or the
     * driver could not survive the launch, and XOVER_ERROR_DESCRIPTION if the entry takes other
     * arguments. */
    xover_status (*check_launch)(struct device *device, struct entry *entry,
                                 const struct launch *launch);
    /* The compiled image, which the caller frees. */
    xover_status (*program_image)(struct program *program, void **image, size_t *bytes);
    void (*destroy_program)(struct program *program);

    /* XOVER_ERROR_UNAVAILABLE if the driver might not survive a variant's callback. May be NULL. */
    xover_status (*check_callback)(struct device *device, bool is_forced);
    /* Bracket a variant's callback: enter fills work->context and work->device, and makes a CUDA
     * context current until leave. */
    xover_status (*enter)(struct device *device, xover_work *work);
    void (*leave)(struct device *device);
};

/* A back end left out of the build lists nothing, and says so. */
const struct backend *backend_of(xover_backend backend);

#endif
