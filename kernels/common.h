/* What the built-in kernels' descriptions, references and typed functions share. */
#ifndef XOVER_KERNELS_COMMON_H
#define XOVER_KERNELS_COMMON_H

#include <xover/describe.h>
#include <xover/kernels.h>

#include <string.h>

typedef void cpu_function(const xover_work *work, size_t begin, size_t end);

/* Host arrays may have any alignment, so references go through these. */
static inline uint32_t read_u32(const void *array, size_t index)
{
    uint32_t value;
    memcpy(&value, (const char *)array + index * sizeof value, sizeof value);
    return value;
}

static inline float read_f32(const void *array, size_t index)
{
    float value;
    memcpy(&value, (const char *)array + index * sizeof value, sizeof value);
    return value;
}

static inline void write_u32(void *array, size_t index, uint32_t value)
{
    memcpy((char *)array + index * sizeof value, &value, sizeof value);
}

static inline void write_f32(void *array, size_t index, float value)
{
    memcpy((char *)array + index * sizeof value, &value, sizeof value);
}

static inline void *row_of(const xover_value *image, size_t y)
{
    return (char *)image->data + y * image->stride;
}

/* The value of the mode `in_place`. */
static inline bool same_array(xover_value one, xover_value other)
{
    return one.buffer == other.buffer && (one.buffer || one.data == other.data);
}

/* A formula for `tile_items`: at most about `tile`, in whole units, and such that each thread gets
 * as many tiles. Three tiles would keep one of two threads waiting for a third of the call. */
#define EVEN_TILES(items, tile, unit)                                                              \
    "(" items " <= " tile " ? " tile " : max(" tile " / 2, " #unit " * ceil_div(" items ", " #unit \
    " * threads * ceil_div(" items ", threads * " tile "))))"

#endif
