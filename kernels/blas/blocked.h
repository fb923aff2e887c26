/* xover's own CPU code for the routines other than real gemm. It serves where there is no CBLAS
 * and after a device has failed, and spends nearly all of its time in real gemm's code. */
#ifndef XOVER_KERNELS_BLAS_BLOCKED_H
#define XOVER_KERNELS_BLAS_BLOCKED_H

#include "kernels/blas/blas.h"

/* An item is so many rows of C, or for trsm so many right-hand sides. */
#define BLOCKED_ITEM 48

#define BLOCKED_VARIANT(routine, lines)                                                         \
    {                                                                                           \
        .name = "blocked", .backend = XOVER_CPU, .version = "1", .function = routine##_blocked, \
        .items = "ceil_div(" lines ", " TEXT_OF(BLOCKED_ITEM) ")", .tile_items = "1"            \
    }

cpu_function cgemm_blocked, zgemm_blocked, ssyrk_blocked, dsyrk_blocked, strsm_blocked,
    dtrsm_blocked;

/* A whole call of any routine by xover's own code, on this thread. */
void blas_run_own_code(enum blas_routine routine, const xover_work *work);

#endif
