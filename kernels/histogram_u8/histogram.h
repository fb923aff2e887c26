/* histogram_u8: what its description and its CPU variants share. */
#ifndef XOVER_KERNELS_HISTOGRAM_H
#define XOVER_KERNELS_HISTOGRAM_H

#include "histogram_u8_variants.h"
#include "kernels/common.h"

enum {
    BINS = 256
};

enum dimension {
    N
};

enum argument {
    IN,
    COUNTS
};

/* Each leaves its tile's counts, BINS of uint64_t, at work->partial. */
#define DECLARE(unit, vector_unit) cpu_function histogram_##unit;
XOVER_FOR_EACH_UNIT(DECLARE)

#endif
