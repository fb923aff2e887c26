/* Spreads shapes evenly over the logarithms of three extents. */
#include "tuner/supervisor/scatter.h"

#include <math.h>
#include <string.h>

enum {
    AXES = 3,
    MAX_DRAWS = 1000
};

/* Multiples of these, modulo 1, fill a cube evenly: powers of the root of x^4 + x^3 = 1. */
static const double STEPS[AXES] = {0.8191725134, 0.6710436067, 0.5497004779};

/* The range starts below an extent of 1, since that is common and unlike any other. */
static const double LEAST_LOG = -1, MOST_LOG = 15.5;

/* Past most caches, but only some milliseconds a call. */
static const double MOST_BYTES = 128 << 20, MOST_SIZE = 1 << 26;

bool has_scattered_shapes(const struct description *description)
{
    return description->axis_count == AXES && !strchr(description->kernel->name, '.');
}

bool next_scattered_shape(const struct description *description, size_t *place, uint64_t *shape)
{
    for (size_t draw = 0; draw < MAX_DRAWS; draw++) {
        ++*place;
        for (size_t i = 0; i < AXES; i++) {
            double part = fmod(STEPS[i] * (double)*place, 1);
            shape[description->axes[i]] =
                (uint64_t)fmax(exp2(LEAST_LOG + part * (MOST_LOG - LEAST_LOG)), 1);
        }
        struct extents extents;
        if (shape_extents(description, shape, &extents) == XOVER_OK && extents.size <= MOST_SIZE &&
            total_bytes(description, &extents) <= MOST_BYTES)
            return true;
    }
    return false;
}
