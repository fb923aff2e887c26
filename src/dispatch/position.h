/* Where a shape lies in log space, and how far it is from another, in doublings of size. */
#ifndef XOVER_DISPATCH_POSITION_H
#define XOVER_DISPATCH_POSITION_H

#include "src/dispatch/lanes.h"
#include "src/dispatch/surface.h"

enum {
    POSITION_SIZE = 0,
    POSITION_ALIGNMENT = 1,
    POSITION_ASPECT = 2, /* for each dimension: its logarithm, less the mean of all */
    POSITION_MAX_AXES = POSITION_ASPECT + SURFACE_MAX_DIMENSIONS
};

/* Odd dimensions are this far from aligned ones of the same size. */
#define POSITION_ALIGNMENT_WEIGHT 2.0f
/* A multiple of 2^4 fills every vector unit, so it counts as fully aligned. */
#define POSITION_ALIGNED_BITS 4

struct position {
    float axes[POSITION_MAX_AXES];
};

static inline size_t position_axis_count(size_t dimension_count)
{
    return POSITION_ASPECT + (dimension_count > 1 ? dimension_count : 0);
}

/* Empty work lies one doubling below one element. */
static inline float position_log_size(double size)
{
    const double largest = 1e30; /* fits a float */
    return size >= 1.0 ? log2f((float)(size < largest ? size : largest)) : -1.0f;
}

/* From 0, if every dimension is odd, to POSITION_ALIGNMENT_WEIGHT. */
static inline float position_alignment(size_t dimension_count, const uint64_t *dimensions)
{
    int aligned_bits = 0, possible_bits = 0;
    for (size_t i = 0; i < dimension_count; i++) {
        uint64_t length = dimensions[i] ? dimensions[i] : 1;
        int zeros = __builtin_ctzll(length), top_bit = 63 - __builtin_clzll(length);
        aligned_bits += zeros < POSITION_ALIGNED_BITS ? zeros : POSITION_ALIGNED_BITS;
        possible_bits += top_bit < POSITION_ALIGNED_BITS ? top_bit : POSITION_ALIGNED_BITS;
    }
    return POSITION_ALIGNMENT_WEIGHT *
           (possible_bits ? (float)aligned_bits / (float)possible_bits : 1.0f);
}

static inline void position_of(size_t dimension_count, const uint64_t *dimensions, double size,
                               struct position *position)
{
    float *aspect = &position->axes[POSITION_ASPECT];
    float sum = 0.0f;
    for (size_t i = 0; i < dimension_count; i++) {
        aspect[i] = log2f(dimensions[i] ? (float)dimensions[i] : 1.0f);
        sum += aspect[i];
    }
    for (size_t i = 0; i < dimension_count; i++)
        aspect[i] -= sum / (float)dimension_count;
    position->axes[POSITION_SIZE] = position_log_size(size);
    position->axes[POSITION_ALIGNMENT] = position_alignment(dimension_count, dimensions);
}

static inline float position_distance(size_t dimension_count, const struct position *a,
                                      const struct position *b)
{
    float sum = 0.0f;
    for (size_t i = 0; i < position_axis_count(dimension_count); i++)
        sum += (a->axes[i] - b->axes[i]) * (a->axes[i] - b->axes[i]);
    return sqrtf(sum);
}

#endif
