/* sum_f32: what its description and its CPU variants share. */
#ifndef XOVER_KERNELS_SUM_H
#define XOVER_KERNELS_SUM_H

#include "kernels/common.h"
#include "sum_f32_variants.h"

enum dimension {
    N
};

enum argument {
    IN,
    SUM
};

/* Each leaves its tile's sum, a double, at work->partial. */
#define DECLARE(unit, vector_unit) cpu_function sum_##unit;
XOVER_FOR_EACH_UNIT(DECLARE)

#endif
