/* blur_u8: what its description and its CPU variants share. */
#ifndef XOVER_KERNELS_BLUR_H
#define XOVER_KERNELS_BLUR_H

#include "blur_u8_variants.h"
#include "kernels/blur_u8/weights.h"
#include "kernels/common.h"

enum dimension {
    W,
    H,
    CHANNELS,
    RADIUS
};

enum argument {
    SRC,
    DST
};

enum cpu_parameter {
    TILE,
    STREAM
};

extern const uint16_t blur_weights[BLUR_MAX_RADIUS + 1][BLUR_MAX_RADIUS + 1];

/* The position `tap` steps from `centre - radius`, clamped to the `count` that there are. */
static inline size_t clamp_tap(size_t centre, size_t tap, size_t radius, size_t count)
{
    const size_t position = centre + tap < radius ? 0 : centre + tap - radius;
    return position < count ? position : count - 1;
}

/* Their items are rows. */
#define DECLARE(unit, vector_unit) cpu_function blur_##unit;
XOVER_FOR_EACH_UNIT(DECLARE)

#endif
