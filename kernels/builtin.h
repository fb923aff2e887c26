/* The kernels that are compiled in: those of xover_builtin_kernels, then BLAS's other routines. */
#ifndef XOVER_KERNELS_BUILTIN_H
#define XOVER_KERNELS_BUILTIN_H

#include <xover/describe.h>

enum {
    MAX_BUILT_IN_KERNELS = 64
};

/* Returns how many. */
size_t list_every_built_in_kernel(const xover_kernel *kernels[MAX_BUILT_IN_KERNELS]);

#endif
