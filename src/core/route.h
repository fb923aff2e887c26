/* A route: how a call's arrays go through a device. It is the part of a schedule that is xover's
 * own, and the same for every variant. */
#ifndef XOVER_CORE_ROUTE_H
#define XOVER_CORE_ROUTE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_STAGING_THREADS = 64,
    MAX_BLOCK_KB = 16384,
    DEFAULT_BLOCK_KB = 1024
};

/* All zero is the plain route: one copy of each array, and one launch. */
struct route {
    uint32_t parts;    /* the least; there are more if a part would not fit a block or the device */
    uint32_t staging;  /* the threads that pass pageable memory through pinned blocks */
    uint32_t block_kb; /* of each of those */
    uint32_t zero_copy; /* the kernel works on pinned host memory, or on those blocks */
    uint32_t pinned;    /* it is timed on pinned arrays, and offered only for those */
};

static inline bool route_is_plain(const struct route *route)
{
    return !(route->parts | route->staging | route->block_kb | route->zero_copy | route->pinned);
}

/* The threads that fill blocks; 0 if pageable memory is left to the driver. */
static inline size_t route_threads(const struct route *route)
{
    return route->staging ? route->staging : route->zero_copy;
}

static inline size_t route_block_bytes(const struct route *route)
{
    return (size_t)(route->block_kb ? route->block_kb : DEFAULT_BLOCK_KB) << 10;
}

/* Appends " parts=8" and the like; nothing for the plain route. */
void route_format(const struct route *route, char *text, size_t size);

/* False if a route has no such setting, in any letter case, or that cannot have the value. */
bool route_set(struct route *route, const char *name, int64_t value);

/* Orders the simpler first, as for qsort. */
int route_compare(const struct route *one, const struct route *other);

/* Whether it could gain on a call with so many bytes. Others are neither timed nor offered. */
bool route_suits(const struct route *route, double bytes);

#endif
