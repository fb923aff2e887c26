/* Checks sgemm's BLAS conventions against OpenBLAS. */
#ifndef XOVER_TESTS_LIBRARY_CONVENTIONS_H
#define XOVER_TESTS_LIBRARY_CONVENTIONS_H

#include "tests/library/support.h"

/* One of OpenBLAS's functions. Skips the test if OpenBLAS is absent. */
void find_in_openblas(const char *name, void *function_pointer);

/* Every layout and pair of transposes, with padded matrices. Where a factor is 0, the matrices
 * that it makes irrelevant hold NaN. With NULL for `forced` it calls xover_sgemm itself. */
void check_conventions(xover_context *ctx, const xover_call_options *forced, size_t m, size_t n,
                       size_t k, float alpha, float beta);

#endif
