/* BLAS's routines by the libraries that users trust, each opened when first needed. A version is
 * NULL, and a setup XOVER_ERROR_UNAVAILABLE, where the library is absent. */
#ifndef XOVER_KERNELS_BLAS_LIBRARIES_H
#define XOVER_KERNELS_BLAS_LIBRARIES_H

#include "kernels/blas/blas.h"

const char *blas_cblas_version(void);
xover_status blas_cblas_setup(const xover_work *work, void **state);

const char *blas_cublas_version(void);
xover_status blas_cublas_setup(const xover_work *work, void **state);
void blas_cublas_teardown(void *state);

const char *blas_clblast_version(void);
xover_status blas_clblast_setup(const xover_work *work, void **state);

typedef xover_status library_callback(const xover_work *work);
#define DECLARE_CALLBACKS(name, ...) library_callback name##_cblas, name##_cublas, name##_clblast;
FOR_EACH_ROUTINE(DECLARE_CALLBACKS)

enum {
    LIBRARY_TEXT_BYTES = 256 /* of a version, or of the reason why there is none */
};

#define CBLAS_VARIANT(routine, shapes)                                              \
    {                                                                               \
        .name = "cblas", .backend = XOVER_CPU, .version = "1", .accepts = (shapes), \
        .callback = routine##_cblas, .setup = blas_cblas_setup,                     \
        .library_version = blas_cblas_version                                       \
    }

/* On PoCL it takes 16 s to start, so it is calibrated only on GPUs. */
#define CLBLAST_VARIANT(routine, shapes)                                                 \
    {                                                                                    \
        .name = "clblast", .backend = XOVER_OPENCL, .version = "1", .accepts = (shapes), \
        .gpu_only = true, .callback = routine##_clblast, .setup = blas_clblast_setup,    \
        .library_version = blas_clblast_version                                          \
    }

#define CUBLAS_VARIANT(routine, shapes)                                               \
    {                                                                                 \
        .name = "cublas", .backend = XOVER_CUDA, .version = "1", .accepts = (shapes), \
        .callback = routine##_cublas, .setup = blas_cublas_setup,                     \
        .teardown = blas_cublas_teardown, .library_version = blas_cublas_version      \
    }

/* Formulas for shapes, given the extents of the product. CLBlast pads its copies of the three
 * matrices by up to 128 each way, keeps them in one buffer, and indexes that with an int. */
#define FITS_INT(m, n, k) "max(" #m ", max(" #n ", " #k ")) < 2147483648"
#define FITS_CLBLAST(m, n, k)                                                               \
    "max(" #m ", max(" #n ", " #k ")) < 16777216 && (" #m " + 128) * (" #k " + 128) + (" #n \
    " + 128) * (" #m " + " #k " + 256) < 2147483648"

#define FLAG_ARGUMENT(flag)                          \
    {                                                \
        .name = (flag), .type = XOVER_U32, .high = 1 \
    }

#endif
