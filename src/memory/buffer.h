/* A buffer: an array, with the places that hold a current copy of it. */
#ifndef XOVER_MEMORY_BUFFER_H
#define XOVER_MEMORY_BUFFER_H

#include "src/memory/blocks.h"
#include "src/memory/region.h"

enum buffer_kind {
    BUFFER_CREATED,
    BUFFER_HOST,     /* wraps the application's host memory */
    BUFFER_DEVICE,   /* wraps its device memory, which is the only copy trusted between runs */
    BUFFER_TRANSIENT /* stands for a host array during one run */
};

struct xover_buffer {
    xover_context *ctx;
    enum buffer_kind kind;
    size_t row_bytes, rows;
    size_t stride;             /* of the application's memory; xover's own copies are packed */
    struct device_state *home; /* of wrapped device memory, with its queue */
    void *queue;
    _Atomic uint64_t last_call; /* the ticket of the latest asynchronous call that uses it */

    /* Under the context's memory_lock. */
    LIST_ENTRY(xover_buffer) link;
    void *host;
    struct host_block *host_block;
    uint32_t current; /* none: all zeros */
    uint32_t block_devices;
    struct block *blocks[MAX_DEVICES];  /* valid for block_devices only; kept while stale */
    size_t holders;                     /* runs in flight */
    size_t latest_use;                  /* its index in the run that met it last */
    bool was_written, was_read_on_host; /* by a call; and since the last such write */
    double forgone_ns;                  /* savings that moving it has stood in the way of */
    uint32_t unchanged_runs;            /* of pipelines that have read what it holds now */
};

static inline size_t buffer_bytes(const xover_buffer *buffer)
{
    return buffer->row_bytes * buffer->rows;
}

static inline struct block *buffer_block(const xover_buffer *buffer, size_t device_id)
{
    return buffer->block_devices & device_bit(device_id) ? buffer->blocks[device_id] : NULL;
}

/* Between the rows of its copy on a device. */
size_t buffer_stride(const xover_buffer *buffer, size_t device_id);

/* Whether it can serve an argument. */
bool buffer_fits(const xover_buffer *buffer, struct extent extent, bool has_rows);

/* The stride with which an argument sees its copy on a device. */
size_t buffer_view_stride(const xover_buffer *buffer, size_t device_id, struct extent extent);

/* The application's memory that an argument would touch; for a created buffer, a space of its own.
 */
struct region buffer_region(const xover_buffer *buffer, struct extent extent);

/* Rows of host memory, as the cost model sees them. */
struct array_location host_location(const void *data, bool is_packed,
                                    const struct host_block *block);

/* These need the memory_lock. */
struct array_location buffer_location(const xover_buffer *buffer);
struct block *buffer_take_block(xover_buffer *buffer, size_t device_id);

#endif
