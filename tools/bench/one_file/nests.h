/* The loop nests that one-file kernels are raced against. Each file of them is compiled twice: for
 * one thread, as serial_NAME, and with OpenMP, as parallel_NAME. */
#ifndef XOVER_BENCH_ONE_FILE_NESTS_H
#define XOVER_BENCH_ONE_FILE_NESTS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `n` is the length of a side. A frame is 16 n by 9 n, and is scaled to two thirds of that. */
typedef void nest(int n, void *const *arrays);

/* clang-format off */
#define FOR_EACH_NEST(X)                                                                        \
    X(copy) X(mul) X(add) X(triad) X(dot) X(gemm) X(two_products) X(syrk) X(atax) X(mvt)        \
    X(gesummv) X(jacobi_1d) X(jacobi_2d) X(heat_3d) X(fdtd_2d) X(heat) X(spmv) X(axpby) X(nv12) \
    X(bilinear) X(filter) X(pipeline)
/* clang-format on */
#define DECLARE_NEST(name) nest serial_##name, parallel_##name;
FOR_EACH_NEST(DECLARE_NEST)

#ifdef _OPENMP
#define OWN(name) parallel_##name
#else
#define OWN(name) serial_##name
#endif
#define NEST(name) __attribute__((flatten)) void OWN(name)(int n, void *const *arrays)

static const double ALPHA = 0.4, BETA = 0.5, RATE = 0.125;

#ifdef __cplusplus
}
#endif

#endif
