/* index_squares_i32: what its description and its CPU variants share. */
#ifndef XOVER_KERNELS_INDEX_SQUARES_H
#define XOVER_KERNELS_INDEX_SQUARES_H

#include "index_squares_i32_variants.h"
#include "kernels/common.h"

enum dimension {
    N
};

enum argument {
    OUT
};

enum cpu_parameter {
    TILE,
    STREAM
};

#define DECLARE(unit, vector_unit) cpu_function index_squares_##unit;
XOVER_FOR_EACH_UNIT(DECLARE)

#endif
