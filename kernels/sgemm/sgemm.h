/* sgemm: what its description and its variants share. All of them see row-major matrices. */
#ifndef XOVER_KERNELS_SGEMM_H
#define XOVER_KERNELS_SGEMM_H

#include "kernels/common.h"
#include "sgemm_variants.h"

enum dimension {
    M,
    N,
    K,
    TRANSPOSE_A,
    TRANSPOSE_B
};

enum argument {
    ALPHA,
    A,
    B,
    BETA,
    C
};

/* An item of the CPU variants is tile_h rows of TILE_COLUMNS columns of C, counted across first. */
enum cpu_parameter {
    TILE_H
};

enum {
    TILE_COLUMNS = 64
};

extern const xover_kernel sgemm_description;

#define DECLARE(unit, vector_unit) cpu_function sgemm_##unit;
XOVER_FOR_EACH_UNIT(DECLARE)

#endif
