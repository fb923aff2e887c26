/* nbody_f32: what its description and its CPU variants share. */
#ifndef XOVER_KERNELS_NBODY_H
#define XOVER_KERNELS_NBODY_H

#include "kernels/common.h"
#include "nbody_f32_variants.h"

enum {
    AXES = 3,
    MASS = AXES, /* its place in a body, after the position */
    BODY_FLOATS = 4
};

enum dimension {
    N
};

enum argument {
    BODIES,
    SOFTENING,
    ACCELERATIONS
};

#define DECLARE(unit, vector_unit) cpu_function nbody_##unit;
XOVER_FOR_EACH_UNIT(DECLARE)

#endif
