/* A call of a BLAS routine in CBLAS's terms, and its translation to and from a kernel's. */
#ifndef XOVER_KERNELS_BLAS_CALL_H
#define XOVER_KERNELS_BLAS_CALL_H

#include <xover/describe.h>
#include <xover/kernels.h>

/* X(name, NAME, the name in cuBLAS and CLBlast, operation, type, reals in an element) */
#define FOR_EACH_ROUTINE(X)                         \
    X(sgemm, SGEMM, Sgemm, BLAS_GEMM, XOVER_F32, 1) \
    X(dgemm, DGEMM, Dgemm, BLAS_GEMM, XOVER_F64, 1) \
    X(cgemm, CGEMM, Cgemm, BLAS_GEMM, XOVER_F32, 2) \
    X(zgemm, ZGEMM, Zgemm, BLAS_GEMM, XOVER_F64, 2) \
    X(ssyrk, SSYRK, Ssyrk, BLAS_SYRK, XOVER_F32, 1) \
    X(dsyrk, DSYRK, Dsyrk, BLAS_SYRK, XOVER_F64, 1) \
    X(strsm, STRSM, Strsm, BLAS_TRSM, XOVER_F32, 1) \
    X(dtrsm, DTRSM, Dtrsm, BLAS_TRSM, XOVER_F64, 1)

#define ROUTINE_ENUMERATOR(name, NAME, ...) NAME,
enum blas_routine {
    FOR_EACH_ROUTINE(ROUTINE_ENUMERATOR) ROUTINE_COUNT
};

enum blas_operation {
    BLAS_GEMM,
    BLAS_SYRK,
    BLAS_TRSM
};

struct blas_traits {
    const xover_kernel *kernel;
    enum blas_operation operation;
    xover_type type;
    size_t element_bytes;
    bool is_complex;
};

extern const struct blas_traits blas_traits[ROUTINE_COUNT];

/* CBLAS's values, besides xover_layout and xover_transpose. */
enum {
    BLAS_UPPER = 121,
    BLAS_LOWER = 122,
    BLAS_NON_UNIT = 131,
    BLAS_UNIT = 132,
    BLAS_LEFT = 141,
    BLAS_RIGHT = 142
};

/* A real part, then an imaginary one. */
union blas_scalar {
    float f32[2];
    double f64[2];
};

/* `c` is always the output, which trsm calls B. What a routine lacks is 0. */
struct blas_call {
    enum blas_routine routine;
    int layout, transpose_a, transpose_b, triangle, side, diagonal;
    int64_t m, n, k;
    union blas_scalar alpha, beta;
    const void *a, *b;
    void *c;
    int64_t lda, ldb, ldc;
};

/* As it lies in memory: its lines are rows or columns, as the layout says. All in elements. */
struct blas_matrix {
    const void *data;
    int64_t lines, length, lead;
};

enum {
    MATRIX_A,
    MATRIX_B,
    MATRIX_C,
    MATRIX_COUNT
};

/* One that the routine lacks is empty. */
void blas_matrices(const struct blas_call *call, struct blas_matrix matrices[MATRIX_COUNT]);

/* Restates a call in the other layout, which sees each matrix transposed. */
void blas_change_layout(struct blas_call *call);

bool blas_is_zero(enum blas_routine routine, const union blas_scalar *scalar);

/* The shape and arguments for the routine's kernel, from a valid row-major call. */
void blas_to_kernel(const struct blas_call *call, uint64_t shape[XOVER_MAX_DIMENSIONS],
                    xover_value arguments[XOVER_MAX_ARGUMENTS]);

/* The reverse. False unless each stride is whole elements that an int can count. */
bool blas_from_kernel(enum blas_routine routine, const xover_work *work, struct blas_call *call);

#endif
