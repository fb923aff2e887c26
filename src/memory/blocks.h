/* A context's memory: a pool on each device, and host memory of the fast kind. */
#ifndef XOVER_MEMORY_BLOCKS_H
#define XOVER_MEMORY_BLOCKS_H

#include "src/backend/device_list.h"
#include "src/core/route.h"

#include <sys/queue.h>

enum {
    /* What a device that shares the host's memory needs of an array's address. */
    SHARE_ALIGNMENT = 128,
    MIN_PINNED_BYTES = 64 << 10, /* drivers copy less than this through a buffer of their own */
    PINNED_BLOCK_SIZES = 9       /* from 64 KiB, doubling up to MAX_BLOCK_KB */
};

enum block_kind {
    BLOCK_POOLED,
    BLOCK_SHARED, /* a view of host memory, for one run */
    BLOCK_WRAPPED /* the application's */
};

struct block {
    struct block *next;
    struct device_state *device;
    enum block_kind kind;
    void *handle;
    size_t bytes;
};

struct block_pool {
    pthread_mutex_t lock;
    struct block *idle;
    struct block *captured; /* which the application's graphs may use at any time */
    size_t held_bytes;

    struct host_block *idle_pinned; /* for staging */
    size_t pinned_bytes;
    _Atomic uint8_t reserved_threads[PINNED_BLOCK_SIZES]; /* that have been given such blocks */
};

/* No lock of this folder is held across a driver's call that can block. `lock` is taken before a
 * storage's. */
struct memory {
    struct device_list *devices;
    /* How calibration found that pageable memory is best staged for a device; plain if not at all.
     */
    struct route (*find_staging)(void *user, const struct device_state *device);
    void *user;
    size_t max_device_bytes;
    struct block_pool pools[MAX_DEVICES];

    pthread_mutex_t lock;
    LIST_HEAD(, xover_buffer) buffers;
    LIST_HEAD(, storage) storages;
    void *host_blocks;               /* from xover_host_allocate, in a tsearch tree by address */
    _Atomic size_t host_block_count; /* of those */
};

/* The most that xover may hold on a device. */
size_t memory_cap_bytes(const struct memory *memory, const struct device_state *device);

/* Trims the pool if it must. XOVER_ERROR_MEMORY if that is not enough. */
xover_status block_acquire(struct memory *memory, struct device_state *device, size_t bytes,
                           struct block **out);
xover_status block_share(struct device_state *device, void *host, size_t bytes, struct block **out);

/* No work that uses it may be left on any queue. NULL is ignored. */
void block_release(struct memory *memory, struct block *block);

/* Keeps a pooled block out of use until the pools are emptied. */
void block_keep_for_graph(struct memory *memory, struct block *block);

void pools_empty(struct memory *memory);

struct host_block {
    struct host_block *next; /* among the idle ones for staging */
    char *data;              /* it starts as zeros */
    size_t bytes;
    void *allocation;
    _Atomic uint32_t tried_devices, pinned_devices;
    void *pins[MAX_DEVICES];
};

xover_status host_block_create(size_t bytes, struct host_block **out);
void host_block_destroy(struct memory *memory, struct host_block *block);

/* The application's blocks. Freeing says whether there was one at `data`. */
xover_status host_allocate(struct memory *memory, size_t bytes, void **out);
bool host_free(struct memory *memory, void *data);
void host_free_all(struct memory *memory);

/* The one of those that holds an address, or NULL. */
struct host_block *host_block_find(struct memory *memory, const void *address);

/* Whether it is large enough for pinning to pay. NULL is not. */
bool host_block_is_pinnable(const struct host_block *block);

/* Pins it for a device, once. A failure only makes copies slower. */
void host_block_pin(struct host_block *block, struct device_state *device);

/* A block for staging, pinned for the device. XOVER_ERROR_MEMORY beyond a bound on all of them. */
xover_status pinned_acquire(struct memory *memory, struct device_state *device, size_t bytes,
                            struct host_block **out);
/* NULL is ignored. */
void pinned_release(struct memory *memory, const struct device_state *device,
                    struct host_block *block);
void pinned_free_all(struct memory *memory);

/* Pins a route's blocks and makes its queues, as part of start-up. A failure only makes calls
 * slower. */
void staging_reserve(struct memory *memory, struct device_state *device, const struct route *route);
bool staging_is_reserved(const struct memory *memory, size_t device_id, const struct route *route);

#endif
