/* Device memory, pooled for each device, and host memory of the fast kind.
 * Everything here needs the context's memory_lock. */
#ifndef XOVER_MEMORY_BLOCKS_H
#define XOVER_MEMORY_BLOCKS_H

#include "src/runtime/context.h"

/* What a device that shares the host's memory needs of an array's address. */
enum {
    SHARE_ALIGNMENT = 128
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
    void *memory;
    size_t bytes;
    bool is_pending; /* work that fills it may still be on `queue` */
    void *queue;
};

/* Trims the pool if it must. XOVER_ERROR_MEMORY if that is not enough. */
xover_status block_acquire(struct device_state *device, size_t bytes, struct block **out);
xover_status block_share(struct device_state *device, void *host, size_t bytes, struct block **out);

/* No work that uses a pooled block may be left on any queue. NULL is ignored. */
void block_release(struct block *block);

/* Gives the pool's idle memory back to the driver. */
void blocks_trim(struct device_state *device);

struct host_block {
    LIST_ENTRY(host_block) link;
    char *data;
    size_t bytes;
    bool is_public; /* from xover_host_allocate, rather than a buffer's */
    uint32_t tried_devices, pinned_devices;
    void *pins[MAX_DEVICES];
};

xover_status host_block_create(xover_context *ctx, size_t bytes, struct host_block **out);
void host_block_destroy(xover_context *ctx, struct host_block *block);

/* The block from xover_host_allocate that holds an address, or NULL. */
struct host_block *host_block_find(xover_context *ctx, const void *address);

/* Whether it is large enough for pinning to pay. NULL is not. */
bool host_block_is_pinnable(const struct host_block *block);

/* Pins it for a device, once. A failure only makes copies slower. */
void host_block_pin(struct host_block *block, struct device_state *device);

#endif
