/* A 3 x 3 box blur whose variants are Halide's. */
#ifndef HALIDE_BLUR_KERNEL_H
#define HALIDE_BLUR_KERNEL_H

#include <xover/describe.h>

/* Its dimensions are w and h. Its arguments are `src`, h + 2 rows of w + 2 floats, and `dst`. */
extern const xover_kernel blur_kernel;

#endif
