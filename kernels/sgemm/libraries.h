/* sgemm by the libraries that users trust, each opened when first needed: the callbacks of three
 * variants. A version is NULL, and a setup XOVER_ERROR_UNAVAILABLE, where the library is absent. */
#ifndef XOVER_KERNELS_SGEMM_LIBRARIES_H
#define XOVER_KERNELS_SGEMM_LIBRARIES_H

#include "kernels/sgemm/sgemm.h"

#include <limits.h>

const char *sgemm_cblas_version(void);
xover_status sgemm_cblas_setup(const xover_work *work, void **state);
xover_status sgemm_cblas(const xover_work *work);

const char *sgemm_cublas_version(void);
xover_status sgemm_cublas_setup(const xover_work *work, void **state);
xover_status sgemm_cublas(const xover_work *work);
void sgemm_cublas_teardown(void *state);

const char *sgemm_clblast_version(void);
xover_status sgemm_clblast_setup(const xover_work *work, void **state);
xover_status sgemm_clblast(const xover_work *work);

enum {
    LIBRARY_TEXT_BYTES = 256 /* of a version, or of the reason why there is none */
};

static inline xover_transpose transpose_of(const xover_work *work, enum dimension mode)
{
    return work->shape[mode] ? XOVER_TRANSPOSE : XOVER_NO_TRANSPOSE;
}

/* A matrix's leading dimension, or 0 unless it is whole floats that an int can count. BLAS wants
 * it to cover a row and to be at least 1, even where there is no second row and so no stride. */
static inline int leading_dimension(const xover_work *work, enum argument matrix)
{
    const uint64_t *shape = work->shape;
    const uint64_t columns = matrix == A   ? shape[shape[TRANSPOSE_A] ? M : K]
                             : matrix == B ? shape[shape[TRANSPOSE_B] ? K : N]
                                           : shape[N];
    const size_t stride = work->arguments[matrix].stride;
    const uint64_t lead = stride / sizeof(float) > columns ? stride / sizeof(float) : columns;
    if (stride % sizeof(float) != 0 || lead > INT_MAX)
        return 0;
    return lead ? (int)lead : 1;
}

#endif
