/* A storage is an array with its copies on the host and on devices. A buffer is a rectangle of one.
 */
#ifndef XOVER_MEMORY_BUFFER_H
#define XOVER_MEMORY_BUFFER_H

#include "src/dispatch/movement.h"
#include "src/memory/blocks.h"
#include "src/memory/pieces.h"
#include "src/memory/region.h"

enum storage_kind {
    STORAGE_CREATED,
    STORAGE_HOST,     /* wraps the application's host memory */
    STORAGE_DEVICE,   /* wraps its device memory, which is the only copy trusted between runs */
    STORAGE_TRANSIENT /* stands for a host array during one run */
};

/* How a storage has been used, by which its next use is foreseen. Nothing else depends on this. */
struct storage_history {
    _Atomic bool was_written, was_read_on_host; /* by a call; and since the last such write */
    _Atomic uint32_t unchanged_runs;            /* of pipelines that have read what it holds now */
    _Atomic uint64_t forgone_ns;                /* savings that moving it has stood in the way of */
};

struct storage {
    struct memory *memory;
    enum storage_kind kind;
    /* The application's memory, or for a created storage a space of its own. The copies that xover
     * makes have packed rows. */
    struct region layout;
    struct device_state *home; /* of wrapped device memory, with its queue */
    void *queue;
    xover_access barred_to_kernels, barred_to_host; /* by that memory's flags */
    bool is_pinned;                                 /* by the application */

    _Atomic uint64_t last_call; /* the ticket of the latest asynchronous call that uses it */
    _Atomic uint32_t uniform;   /* where it is current, if that is so of every byte; else none */
    _Atomic uint32_t block_devices;
    _Atomic(char *) host; /* NULL for zeros, until it is needed */
    struct host_block *host_block;
    struct storage_history history;

    LIST_ENTRY(storage) link; /* these two are under the memory's lock */
    size_t buffer_count;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct piece_map pieces;
    struct block *blocks[MAX_DEVICES]; /* valid for block_devices only; kept while stale */
    struct arrival *arrivals;
    size_t holders;    /* uses by runs in flight */
    size_t latest_use; /* its index in the run that met it last */
    bool is_being_evicted;
};

struct xover_buffer {
    xover_context *ctx;
    struct storage *storage;
    struct rectangle area;
    LIST_ENTRY(xover_buffer) link;
};

/* The bytes of a storage that an argument covers. One without rows may run on through packed rows,
 * and end in part of the next: that is `tail_bytes`. */
struct window {
    struct rectangle area;
    size_t tail_bytes;
};

static inline size_t window_bytes(struct window window)
{
    return window.area.width * window.area.height + window.tail_bytes;
}

/* The first of its rectangles, or the second, which is most often empty. */
static inline struct rectangle window_part(struct window window, size_t index)
{
    struct rectangle area = window.area;
    return index ? (struct rectangle){area.x, area.y + area.height, window.tail_bytes, 1} : area;
}

static inline struct rectangle storage_area(const struct storage *storage)
{
    return (struct rectangle){0, 0, storage->layout.row_bytes, storage->layout.rows};
}

/* Where the application's memory is. */
static inline size_t storage_home_id(const struct storage *storage)
{
    return storage->home ? storage->home->id : CPU_ID;
}

/* Between the rows of its copy on a device. */
static inline size_t storage_stride(const struct storage *storage, size_t device_id)
{
    return device_id == storage_home_id(storage) ? storage->layout.stride
                                                 : storage->layout.row_bytes;
}

static inline size_t storage_offset(const struct storage *storage, size_t device_id,
                                    struct rectangle area)
{
    return area.y * storage_stride(storage, device_id) + area.x;
}

/* Whether it can serve an argument. */
static inline bool buffer_fits(const xover_buffer *buffer, struct extent extent, bool has_rows)
{
    struct rectangle area = buffer->area;
    bool is_flat = area.height == 1 || (!has_rows && buffer->storage->layout.stride == area.width);
    return !extent_bytes(extent) ||
           (is_flat ? extent_bytes(extent) <= area.width * area.height
                    : extent.row_bytes <= area.width && extent.rows <= area.height);
}

/* The stride with which an argument sees the buffer's copy on a device. */
static inline size_t buffer_stride(const xover_buffer *buffer, size_t device_id,
                                   struct extent extent)
{
    return buffer->area.height == 1 || extent.row_bytes > buffer->area.width
               ? extent.row_bytes
               : storage_stride(buffer->storage, device_id);
}

struct window buffer_window(const xover_buffer *buffer, struct extent extent);

/* The memory that an argument would touch. */
struct region buffer_region(const xover_buffer *buffer, struct extent extent);

static inline void history_note_write(struct storage_history *history, xover_access access)
{
    atomic_store_explicit(&history->was_written, true, memory_order_relaxed);
    atomic_store_explicit(&history->was_read_on_host, false, memory_order_relaxed);
    atomic_store_explicit(&history->unchanged_runs, 0, memory_order_relaxed);
    if (!(access & XOVER_READ))
        atomic_store_explicit(&history->forgone_ns, 0, memory_order_relaxed);
}

/* Rows of host memory, and a window, as the cost model sees them. */
struct array_location host_location(const void *data, bool is_packed,
                                    const struct host_block *block);
struct array_location storage_location(struct storage *storage, struct window window);

/* Takes no lock while the storage is uniform. */
bool storage_is_current(struct storage *storage, struct window window, size_t device_id);

/* As piece_map_change. Needs the storage's lock. */
xover_status storage_change(struct storage *storage, struct rectangle area, uint32_t kept,
                            uint32_t added);
void storage_forget(struct storage *storage, struct rectangle area, size_t device_id);

/* Starts it current in host memory, at the layout's address unless it is created. */
void storage_init(struct storage *storage, struct memory *memory, enum storage_kind kind,
                  const struct region *layout);
/* Frees what it holds. */
void storage_clear(struct storage *storage);

xover_status buffer_create(xover_context *ctx, struct memory *memory, enum storage_kind kind,
                           const struct region *layout, xover_buffer **out);
xover_status buffer_wrap_device(xover_context *ctx, struct memory *memory, xover_backend backend,
                                void *handle, struct region layout, void *queue,
                                xover_buffer **out);
/* `area` is within the storage. */
xover_status buffer_add(xover_context *ctx, struct storage *storage, struct rectangle area,
                        xover_buffer **out);
/* The storage goes with its last buffer. */
void buffer_free(xover_buffer *buffer);

void memory_init(struct memory *memory, struct device_list *devices);
void memory_after_fork(struct memory *memory);
/* Writes nothing back: the memory that buffers wrap may be gone by now. */
void memory_destroy(struct memory *memory);

#endif
