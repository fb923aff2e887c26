/* dgemm under each of the names that a system's BLAS lacks. */
#ifndef XOVER_TESTS_BLAS_WHEEL_H
#define XOVER_TESTS_BLAS_WHEEL_H

#include <stdint.h>

#define FOR_EACH_FORTRAN_NAME(X) \
    X(dgemm_64_, int64_t) X(scipy_dgemm_, int32_t) X(scipy_dgemm_64_, int64_t)
#define FOR_EACH_CBLAS_NAME(X) \
    X(cblas_dgemm64_, int64_t) \
    X(cblas_dgemm_64, int64_t) X(scipy_cblas_dgemm, int32_t) X(scipy_cblas_dgemm64_, int64_t)

#define FORTRAN_SIGNATURE(name, integer)                                                          \
    __attribute__((visibility("default"))) void name(                                             \
        const char *of_a, const char *of_b, const integer *m, const integer *n, const integer *k, \
        const double *alpha, const double *a, const integer *lda, const double *b,                \
        const integer *ldb, const double *beta, double *c, const integer *ldc)
#define CBLAS_SIGNATURE(name, integer)                                                      \
    __attribute__((visibility("default"))) void name(                                       \
        int layout, int of_a, int of_b, integer m, integer n, integer k, double alpha,      \
        const double *a, integer lda, const double *b, integer ldb, double beta, double *c, \
        integer ldc)

#define DECLARE_FORTRAN(name, integer) FORTRAN_SIGNATURE(name, integer);
#define DECLARE_CBLAS(name, integer) CBLAS_SIGNATURE(name, integer);
FOR_EACH_FORTRAN_NAME(DECLARE_FORTRAN)
FOR_EACH_CBLAS_NAME(DECLARE_CBLAS)

enum {
    NAME_COUNT = 7
};

/* The module's: multiplies (1 2) by (3 4)' under each name. With 64-bit integers, the leading
 * dimensions that do not matter have their upper halves in use, and zeros in their lower. */
__attribute__((visibility("default"))) void multiply_under_each_name(double results[NAME_COUNT]);

#endif
