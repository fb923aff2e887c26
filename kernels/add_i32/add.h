/* add_i32: what its description and its CPU variants share. */
#ifndef XOVER_KERNELS_ADD_H
#define XOVER_KERNELS_ADD_H

#include "add_i32_variants.h"
#include "kernels/common.h"

enum dimension {
    N,
    IN_PLACE
};

enum argument {
    IN,
    ADDEND,
    OUT
};

enum cpu_parameter {
    TILE,
    STREAM
};

#define DECLARE(unit, vector_unit) cpu_function add_##unit;
XOVER_FOR_EACH_UNIT(DECLARE)

#endif
