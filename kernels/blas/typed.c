/* The typed functions of sgemm and dgemm: from BLAS's conventions to the row-major description. */
#include "kernels/blas/blas.h"
#include "src/core/status.h"

/* One of the caller's matrices, and the caller's words for it. */
struct matrix {
    const char *name, *lead_name;
    size_t lines, length; /* rows and their length, or in column-major layout, columns */
};

static bool is_transpose(xover_transpose value)
{
    return value == XOVER_NO_TRANSPOSE || value == XOVER_TRANSPOSE ||
           value == XOVER_CONJUGATE_TRANSPOSE;
}

static xover_status check_conventions(const xover_kernel *kernel, xover_layout layout,
                                      xover_transpose transpose_a, xover_transpose transpose_b)
{
    if (layout != XOVER_ROW_MAJOR && layout != XOVER_COLUMN_MAJOR)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s: layout is %d, not XOVER_ROW_MAJOR or XOVER_COLUMN_MAJOR", kernel->name,
                    (int)layout);
    if (is_transpose(transpose_a) && is_transpose(transpose_b))
        return XOVER_OK;
    return fail(XOVER_ERROR_ARGUMENT,
                "%s: transpose_%c is %d, not XOVER_NO_TRANSPOSE, XOVER_TRANSPOSE or "
                "XOVER_CONJUGATE_TRANSPOSE",
                kernel->name, is_transpose(transpose_a) ? 'b' : 'a',
                (int)(is_transpose(transpose_a) ? transpose_b : transpose_a));
}

static inline xover_status check_matrix(const xover_kernel *kernel, const struct matrix *matrix,
                                        const void *data, size_t element_bytes, size_t lead,
                                        xover_layout layout)
{
    if (matrix->lines == 0 || matrix->length == 0)
        return XOVER_OK;
    if (!data)
        return fail(XOVER_ERROR_ARGUMENT, "%s: %s is NULL", kernel->name, matrix->name);
    if (lead < matrix->length)
        return fail(XOVER_ERROR_ARGUMENT, "%s: %s is %zu, but a %s of %s has %zu elements",
                    kernel->name, matrix->lead_name, lead,
                    layout == XOVER_ROW_MAJOR ? "row" : "column", matrix->name, matrix->length);
    ptrdiff_t stride, bytes;
    if (__builtin_mul_overflow(lead, element_bytes, &stride) ||
        __builtin_mul_overflow(stride, matrix->lines, &bytes))
        return fail(XOVER_ERROR_ARGUMENT, "%s: with an %s of %zu, the size of %s overflows",
                    kernel->name, matrix->lead_name, lead, matrix->name);
    return XOVER_OK;
}

/* A column-major matrix is its row-major transpose, and C' = B' A'. */
static inline xover_status call(xover_context *ctx, const xover_kernel *kernel, xover_layout layout,
                                bool transpose_a, bool transpose_b, size_t m, size_t n, size_t k,
                                xover_value alpha, xover_value a, xover_value b, xover_value beta,
                                xover_value c, const xover_call_options *options)
{
    if (layout == XOVER_ROW_MAJOR) {
        const uint64_t shape[] = {m, n, k, transpose_a, transpose_b};
        const xover_value arguments[] = {alpha, a, b, beta, c};
        return xover_call(ctx, kernel, shape, arguments, options);
    }
    const uint64_t shape[] = {n, m, k, transpose_b, transpose_a};
    const xover_value arguments[] = {alpha, b, a, beta, c};
    const xover_status status = xover_call(ctx, kernel, shape, arguments, options);
    if (status != XOVER_ERROR_ARGUMENT)
        return status;
    return fail(status, "%s (in column-major layout, read b for a and n for m, and the reverse)",
                xover_last_error());
}

static inline xover_status call_on_host(xover_context *ctx, const xover_kernel *kernel,
                                        size_t bytes, xover_layout layout,
                                        xover_transpose transpose_a, xover_transpose transpose_b,
                                        size_t m, size_t n, size_t k, xover_value alpha,
                                        const void *a, size_t lda, const void *b, size_t ldb,
                                        xover_value beta, void *c, size_t ldc)
{
    xover_status status = check_conventions(kernel, layout, transpose_a, transpose_b);
    if (status)
        return status;
    const bool has_rows = layout == XOVER_ROW_MAJOR;
    const bool a_has_rows = has_rows == (transpose_a == XOVER_NO_TRANSPOSE);
    const bool b_has_rows = has_rows == (transpose_b == XOVER_NO_TRANSPOSE);
    const struct matrix of_a = {"a", "lda", a_has_rows ? m : k, a_has_rows ? k : m};
    const struct matrix of_b = {"b", "ldb", b_has_rows ? k : n, b_has_rows ? n : k};
    const struct matrix of_c = {"c", "ldc", has_rows ? m : n, has_rows ? n : m};
    if (m && n &&
        (check_matrix(kernel, &of_a, a, bytes, lda, layout) ||
         check_matrix(kernel, &of_b, b, bytes, ldb, layout) ||
         check_matrix(kernel, &of_c, c, bytes, ldc, layout)))
        return XOVER_ERROR_ARGUMENT;
    return call(ctx, kernel, layout, transpose_a != XOVER_NO_TRANSPOSE,
                transpose_b != XOVER_NO_TRANSPOSE, m, n, k, alpha, xover_rows(a, lda * bytes),
                xover_rows(b, ldb * bytes), beta, xover_rows(c, ldc * bytes), NULL);
}

static xover_status call_with(xover_context *ctx, const xover_kernel *kernel, xover_layout layout,
                              xover_transpose transpose_a, xover_transpose transpose_b, size_t m,
                              size_t n, size_t k, xover_value alpha, xover_value a, xover_value b,
                              xover_value beta, xover_value c, const xover_call_options *options)
{
    const xover_status status = check_conventions(kernel, layout, transpose_a, transpose_b);
    if (status)
        return status;
    return call(ctx, kernel, layout, transpose_a != XOVER_NO_TRANSPOSE,
                transpose_b != XOVER_NO_TRANSPOSE, m, n, k, alpha, a, b, beta, c, options);
}

const xover_kernel *xover_sgemm_kernel(void)
{
    return &sgemm_description;
}

xover_status xover_sgemm(xover_context *ctx, xover_layout layout, xover_transpose transpose_a,
                         xover_transpose transpose_b, size_t m, size_t n, size_t k, float alpha,
                         const float *a, size_t lda, const float *b, size_t ldb, float beta,
                         float *c, size_t ldc)
{
    return call_on_host(ctx, &sgemm_description, sizeof *c, layout, transpose_a, transpose_b, m, n,
                        k, xover_f32(alpha), a, lda, b, ldb, xover_f32(beta), c, ldc);
}

xover_status xover_sgemm_with(xover_context *ctx, xover_layout layout, xover_transpose transpose_a,
                              xover_transpose transpose_b, size_t m, size_t n, size_t k,
                              float alpha, xover_value a, xover_value b, float beta, xover_value c,
                              const xover_call_options *options)
{
    return call_with(ctx, &sgemm_description, layout, transpose_a, transpose_b, m, n, k,
                     xover_f32(alpha), a, b, xover_f32(beta), c, options);
}

const xover_kernel *xover_dgemm_kernel(void)
{
    return &dgemm_description;
}

xover_status xover_dgemm(xover_context *ctx, xover_layout layout, xover_transpose transpose_a,
                         xover_transpose transpose_b, size_t m, size_t n, size_t k, double alpha,
                         const double *a, size_t lda, const double *b, size_t ldb, double beta,
                         double *c, size_t ldc)
{
    return call_on_host(ctx, &dgemm_description, sizeof *c, layout, transpose_a, transpose_b, m, n,
                        k, xover_f64(alpha), a, lda, b, ldb, xover_f64(beta), c, ldc);
}

xover_status xover_dgemm_with(xover_context *ctx, xover_layout layout, xover_transpose transpose_a,
                              xover_transpose transpose_b, size_t m, size_t n, size_t k,
                              double alpha, xover_value a, xover_value b, double beta,
                              xover_value c, const xover_call_options *options)
{
    return call_with(ctx, &dgemm_description, layout, transpose_a, transpose_b, m, n, k,
                     xover_f64(alpha), a, b, xover_f64(beta), c, options);
}
