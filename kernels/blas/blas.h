/* What the descriptions and variants of BLAS's routines share. They see row-major matrices.
 *
 * Only what changes a matrix's extents is a mode. The choice of a triangle, a unit diagonal or a
 * conjugate changes no time worth measuring, so it is an argument, and its values share timings. */
#ifndef XOVER_KERNELS_BLAS_BLAS_H
#define XOVER_KERNELS_BLAS_BLAS_H

#include "dgemm_variants.h"
#include "kernels/blas/call.h"
#include "kernels/common.h"
#include "sgemm_variants.h"

enum gemm_dimension {
    M,
    N,
    K,
    TRANSPOSE_A,
    TRANSPOSE_B
};

/* Those after C are for complex numbers only. */
enum gemm_argument {
    ALPHA,
    A,
    B,
    BETA,
    C,
    ALPHA_IMAGINARY,
    BETA_IMAGINARY,
    CONJUGATE_A,
    CONJUGATE_B
};

enum syrk_dimension {
    SYRK_N,
    SYRK_K,
    SYRK_TRANSPOSE
};

enum syrk_argument {
    SYRK_ALPHA,
    SYRK_A,
    SYRK_BETA,
    SYRK_C,
    SYRK_UPPER
};

enum trsm_dimension {
    TRSM_M,
    TRSM_N,
    TRSM_RIGHT
};

enum trsm_argument {
    TRSM_ALPHA,
    TRSM_A,
    TRSM_B,
    TRSM_UPPER,
    TRSM_TRANSPOSE,
    TRSM_UNIT
};

/* An item of gemm's CPU variants is a tile of C of at most this size, counted across first. */
enum cpu_parameter {
    TILE_H,
    TILE_W
};

/* For large products, each thread gets as many tiles, of at most this size. */
enum large_parameter {
    KEPT_KB,
    LARGE_THREADS
};
#define LARGE_TILE_ELEMENTS 524288

/* Where C is too small to share, an item is a stretch of k, and each thread has a C of its own. */
#define MAX_PARTIAL_ELEMENTS 16384
#define STRETCH_OF_K 256

#define TEXT_OF(macro) QUOTE(macro)
#define QUOTE(text) #text

#define DECLARE_PRECISION(name, unit)                                       \
    cpu_function name##_##unit, name##_large_##unit, name##_along_k_##unit; \
    void name##_combine_##unit(const xover_work *work, const void *partials, size_t count);
#define DECLARE_UNIT(unit, vector_unit) \
    DECLARE_PRECISION(sgemm, unit) DECLARE_PRECISION(dgemm, unit)
XOVER_FOR_EACH_UNIT(DECLARE_UNIT)

#define DECLARE_DESCRIPTION(name, ...) extern const xover_kernel name##_description;
FOR_EACH_ROUTINE(DECLARE_DESCRIPTION)

/* References and test values are worked out in double precision, whatever the arrays hold. */
static inline double read_real(xover_type type, const void *array, size_t index)
{
    double value;
    if (type == XOVER_F32)
        return read_f32(array, index);
    memcpy(&value, (const char *)array + index * sizeof value, sizeof value);
    return value;
}

static inline void write_real(xover_type type, void *array, size_t index, double value)
{
    if (type == XOVER_F32)
        write_f32(array, index, (float)value);
    else
        memcpy((char *)array + index * sizeof value, &value, sizeof value);
}

static inline double read_element(xover_type type, const xover_value *matrix, bool is_transposed,
                                  size_t row, size_t column)
{
    return is_transposed ? read_real(type, row_of(matrix, column), row)
                         : read_real(type, row_of(matrix, row), column);
}

struct number {
    double real, imaginary;
};

static inline struct number add_product(struct number sum, struct number one, struct number other)
{
    return (struct number){sum.real + one.real * other.real - one.imaginary * other.imaginary,
                           sum.imaginary + one.real * other.imaginary + one.imaginary * other.real};
}

/* As in BLAS, only a transposed matrix can be conjugated. */
static inline struct number complex_element(xover_type type, const xover_value *matrix,
                                            bool is_transposed, bool is_conjugate, size_t row,
                                            size_t column)
{
    const void *line = row_of(matrix, is_transposed ? column : row);
    const size_t at = 2 * (is_transposed ? row : column);
    return (struct number){read_real(type, line, at), read_real(type, line, at + 1) *
                                                          (is_transposed && is_conjugate ? -1 : 1)};
}

static inline struct number complex_scalar(xover_type type, const xover_value *arguments,
                                           size_t real, size_t imaginary)
{
    return (struct number){read_real(type, &arguments[real], 0),
                           read_real(type, &arguments[imaginary], 0)};
}

static inline bool is_zero(struct number number)
{
    return number.real == 0 && number.imaginary == 0;
}

#endif
