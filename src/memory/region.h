/* Rows of bytes in some address space, and whether two sets of them meet. */
#ifndef XOVER_MEMORY_REGION_H
#define XOVER_MEMORY_REGION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct region {
    const void *space; /* NULL for the host's */
    uintptr_t begin;
    size_t row_bytes, rows, stride; /* stride is at least row_bytes */
};

/* From the first byte to the last. False if that overflows, or passes the end of the space. */
static inline bool region_span(const struct region *region, size_t *bytes)
{
    uintptr_t end;
    *bytes = 0;
    return !region->rows || !region->row_bytes ||
           (!__builtin_mul_overflow(region->stride, region->rows - 1, bytes) &&
            !__builtin_add_overflow(*bytes, region->row_bytes, bytes) && *bytes <= PTRDIFF_MAX &&
            !__builtin_add_overflow(region->begin, *bytes, &end));
}

/* Whether they have a byte in common: rows that interleave do not. Both spans must be valid. */
bool regions_overlap(const struct region *one, const struct region *other);

#endif
