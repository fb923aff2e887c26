/* The fitted form of a surface, shared by fitting and prediction.
 *
 *     ns = (floor_ns + top_ns * (size / largest size)^exponent + the further terms) * 2^residual
 *
 * The first factor follows the knee between a launch floor and the work itself. The residual holds
 * all else, such as caches, aspect and alignment, and is treated as a random walk over log space:
 * along one dimension its best estimate is a straight line between the two neighbours, with a
 * correction for alignment, and in several it is a weighted sum of distances to the measured shapes
 * (kriging). */
#ifndef XOVER_DISPATCH_SURFACE_MODEL_H
#define XOVER_DISPATCH_SURFACE_MODEL_H

#include "src/dispatch/position.h"

enum {
    /* Fitting is cubic in the shapes that it uses; beyond this many it takes an even sample. */
    SURFACE_MAX_CENTRES = 256,
    SURFACE_MAX_TERMS = 1 + 2 * SURFACE_MAX_DIMENSIONS
};

/* Two shapes, however close, may differ as if they were this many doublings apart. */
#define SURFACE_GRAIN 0.1f

/* Tables have a row for each shape, in order of size, and `stride` floats in a row. */
struct surface {
    size_t dimension_count, shape_count, column_count, stride;
    double *sizes, *bytes;
    uint64_t *dimensions; /* a row of dimension_count for each shape */
    float *log_sizes;

    float *ns;    /* measured, or filled in from the neighbours */
    float *noise; /* a fraction of ns */
    float *doubt; /* a fraction of ns: 0 if measured, INFINITY if the column cannot run */

    float exponent;
    float *floor_ns, *top_ns; /* one row each */
    size_t term_count;
    float *term_ns;   /* a row for each term */
    float *roughness; /* one row: risk for each doubling away from a measurement */

    /* In one dimension, the residual at each shape. In several, a weight for each centre. */
    float *weights;
    float *alignments;        /* in one dimension: each shape's */
    float *alignment_effects; /* in one dimension: on the residual, near each shape */
    float *offset;            /* one row: the residual's constant part */
    size_t centre_count, centre_stride;
    float *centre_axes; /* a row of centre_stride for each axis */
};

/* Where shapes are flat as well as square, time goes into more than size: the bytes, a fixed cost
 * for each step along a dimension, and the waste in a dimension that is too short for its loop. */
static inline void surface_terms(size_t dimension_count, const uint64_t *dimensions, double size,
                                 double bytes, float terms[SURFACE_MAX_TERMS])
{
    const double largest = 1e24; /* times any cost, it fits a float */
    terms[0] = (float)fmin(bytes, largest);
    for (size_t i = 0; i < dimension_count; i++) {
        terms[1 + 2 * i] = (float)dimensions[i];
        terms[2 + 2 * i] =
            dimensions[i] ? (float)fmin(size / (double)dimensions[i], largest) : 0.0f;
    }
}

static inline lanes surface_sum_terms(const struct surface *surface, const float *terms,
                                      size_t column)
{
    lanes ns = {0};
    for (size_t i = 0; i < surface->term_count; i++)
        ns += terms[i] * lanes_load(&surface->term_ns[i * surface->stride + column]);
    return ns;
}

static inline size_t surface_centre_shape(const struct surface *surface, size_t centre)
{
    if (surface->centre_count == surface->shape_count)
        return centre;
    return centre * (surface->shape_count - 1) / (surface->centre_count - 1);
}

/* Writes centre_stride distances. Those past centre_count are larger than any real one. */
static inline void surface_centre_distances(const struct surface *surface,
                                            const struct position *from, float *distances)
{
    size_t axis_count = position_axis_count(surface->dimension_count);
    size_t stride = surface->centre_stride;
    lanes origin[POSITION_MAX_AXES];
    for (size_t axis = 0; axis < axis_count; axis++)
        origin[axis] = lanes_of(from->axes[axis]);
    for (size_t i = 0; i < stride; i += 2 * LANE_COUNT) {
        lanes first = {0}, second = {0};
        for (size_t axis = 0; axis < axis_count; axis++) {
            const float *row = &surface->centre_axes[axis * stride + i];
            lanes a = lanes_load(row) - origin[axis];
            lanes b = lanes_load(row + LANE_COUNT) - origin[axis];
            first += a * a;
            second += b * b;
        }
        lanes_store(&distances[i], lanes_sqrt(first));
        lanes_store(&distances[i + LANE_COUNT], lanes_sqrt(second));
    }
}

/* Fits the model to the logarithms of a full table, overwriting them. False if memory runs out. */
bool surface_fit(struct surface *surface, const struct position *positions, float *log_ns);

#endif
