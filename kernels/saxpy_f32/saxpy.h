/* saxpy_f32: what its description and its CPU variants share. */
#ifndef XOVER_KERNELS_SAXPY_H
#define XOVER_KERNELS_SAXPY_H

#include "kernels/common.h"
#include "saxpy_f32_variants.h"

enum dimension {
    N
};

enum argument {
    A,
    X,
    Y
};

#define DECLARE(unit, vector_unit) cpu_function saxpy_##unit;
XOVER_FOR_EACH_UNIT(DECLARE)

static inline void saxpy_one_by_one(float a, const void *x, void *y, size_t begin, size_t end)
{
    for (size_t i = begin; i < end; i++)
        write_f32(y, i, a * read_f32(x, i) + read_f32(y, i));
}

#endif
