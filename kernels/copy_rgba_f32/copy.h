/* copy_rgba_f32: what its description and its CPU variants share. */
#ifndef XOVER_KERNELS_COPY_H
#define XOVER_KERNELS_COPY_H

#include "copy_rgba_f32_variants.h"
#include "kernels/common.h"

enum {
    CHANNELS = 4,
    PIXEL_BYTES = CHANNELS * sizeof(float)
};

enum dimension {
    W,
    H
};

enum argument {
    SRC,
    DST
};

enum cpu_parameter {
    TILE,
    STREAM
};

#define DECLARE(unit, vector_unit) cpu_function copy_rgba_##unit;
XOVER_FOR_EACH_UNIT(DECLARE)

#endif
