/* transpose_f32: what its description and its CPU variants share. */
#ifndef XOVER_KERNELS_TRANSPOSE_H
#define XOVER_KERNELS_TRANSPOSE_H

#include "kernels/common.h"
#include "transpose_f32_variants.h"

enum dimension {
    W,
    H
};

enum argument {
    SRC,
    DST
};

/* An item is a tile of the source. The last tile of a column also takes the rows left over. */
#define TRANSPOSE_ITEMS "max(1, h / tile_h) * ceil_div(w, 1024)"
#define TRANSPOSE_TILE_HEIGHTS "64, 32, 128, 256"
enum {
    MAX_TILE_W = 1024, /* a page of each source row, and no more output rows than the TLB holds */
    MAX_TILE_H = 256
};

enum cpu_parameter {
    TILE_H,
    STREAM
};

#define DECLARE(unit, vector_unit) cpu_function transpose_##unit;
XOVER_FOR_EACH_UNIT(DECLARE)

#endif
