/* resize_bgr_u8: what its description and its CPU variants share. */
#ifndef XOVER_KERNELS_RESIZE_H
#define XOVER_KERNELS_RESIZE_H

#include "kernels/common.h"
#include "resize_bgr_u8_variants.h"

enum {
    SRC_PIXEL_BYTES = 4 * sizeof(float),
    DST_PIXEL_BYTES = 3
};

enum dimension {
    SRC_W,
    SRC_H,
    DST_W,
    DST_H
};

enum argument {
    SRC,
    DST,
    FLIP
};

enum cpu_parameter {
    TILE,
    PREFETCH /* the next row to be read, which pays once the source is not cached */
};

#define DECLARE(unit, vector_unit) cpu_function resize_bgr_##unit;
XOVER_FOR_EACH_UNIT(DECLARE)

#endif
