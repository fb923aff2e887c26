/* The built-in kernels. Each has three functions:
 *
 *     xover_NAME          takes host pointers, of any alignment, and strides in bytes
 *     xover_NAME_with     takes each array as xover_array, xover_rows or xover_in_buffer, and
 *                         per-call options, which may be NULL
 *     xover_NAME_kernel   gives its description, for xover_decide, xover_warm and the tuner
 *
 * Bytes between rows are never written. Empty work succeeds. A NULL array, a stride shorter than a
 * row, arrays that overlap or a size that overflows is XOVER_ERROR_ARGUMENT, and writes nothing. */
#ifndef XOVER_KERNELS_H
#define XOVER_KERNELS_H

#include <xover/xover.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Every built-in kernel, then NULL. */
XOVER_API const xover_kernel *const *xover_builtin_kernels(void);

/* out[i] = i * i, modulo 2^32. */
XOVER_API xover_status xover_index_squares_i32(xover_context *ctx, size_t n, int32_t *out);
XOVER_API xover_status xover_index_squares_i32_with(xover_context *ctx, size_t n, xover_value out,
                                                    const xover_call_options *options);
XOVER_API const xover_kernel *xover_index_squares_i32_kernel(void);

/* out[i] = in[i] + addend, modulo 2^32. `in` may be `out`, which is the mode `in_place`. */
XOVER_API xover_status xover_add_i32(xover_context *ctx, size_t n, const int32_t *in,
                                     int32_t addend, int32_t *out);
XOVER_API xover_status xover_add_i32_with(xover_context *ctx, size_t n, xover_value in,
                                          int32_t addend, xover_value out,
                                          const xover_call_options *options);
XOVER_API const xover_kernel *xover_add_i32_kernel(void);

/* Copies h rows of w pixels, each four floats, bit for bit. */
XOVER_API xover_status xover_copy_rgba_f32(xover_context *ctx, size_t w, size_t h, const float *src,
                                           size_t src_stride, float *dst, size_t dst_stride);
XOVER_API xover_status xover_copy_rgba_f32_with(xover_context *ctx, size_t w, size_t h,
                                                xover_value src, xover_value dst,
                                                const xover_call_options *options);
XOVER_API const xover_kernel *xover_copy_rgba_f32_kernel(void);

/* Nearest neighbour, RGBA float to BGR bytes. In integers, sx = x * src_w / dst_w and
 * sy = y * src_h / dst_h; with `flip`, row src_h - 1 - sy is read. A channel is clamped to [0, 1],
 * NaN to 0, multiplied by 255.0f and truncated. The bytes are the same on every device. */
XOVER_API xover_status xover_resize_bgr_u8(xover_context *ctx, size_t src_w, size_t src_h,
                                           const float *src, size_t src_stride, size_t dst_w,
                                           size_t dst_h, uint8_t *dst, size_t dst_stride,
                                           bool flip);
XOVER_API xover_status xover_resize_bgr_u8_with(xover_context *ctx, size_t src_w, size_t src_h,
                                                xover_value src, size_t dst_w, size_t dst_h,
                                                xover_value dst, bool flip,
                                                const xover_call_options *options);
XOVER_API const xover_kernel *xover_resize_bgr_u8_kernel(void);

/* dst[x][y] = src[y][x], bit for bit: `src` has h rows of w floats, and `dst` w rows of h. */
XOVER_API xover_status xover_transpose_f32(xover_context *ctx, size_t w, size_t h, const float *src,
                                           size_t src_stride, float *dst, size_t dst_stride);
XOVER_API xover_status xover_transpose_f32_with(xover_context *ctx, size_t w, size_t h,
                                                xover_value src, xover_value dst,
                                                const xover_call_options *options);
XOVER_API const xover_kernel *xover_transpose_f32_kernel(void);

/* y[i] = a * x[i] + y[i], with the product rounded before the sum on every device. */
XOVER_API xover_status xover_saxpy_f32(xover_context *ctx, size_t n, float a, const float *x,
                                       float *y);
XOVER_API xover_status xover_saxpy_f32_with(xover_context *ctx, size_t n, float a, xover_value x,
                                            xover_value y, const xover_call_options *options);
XOVER_API const xover_kernel *xover_saxpy_f32_kernel(void);

/* *sum = in[0] + ... + in[n - 1], which is 0 for n = 0. For any n, the error is at most 4e-6 of the
 * sum of the magnitudes. One device and schedule always give the same bits. */
XOVER_API xover_status xover_sum_f32(xover_context *ctx, size_t n, const float *in, float *sum);
XOVER_API xover_status xover_sum_f32_with(xover_context *ctx, size_t n, xover_value in,
                                          xover_value sum, const xover_call_options *options);
XOVER_API const xover_kernel *xover_sum_f32_kernel(void);

/* counts[v] = how many of the n bytes are v. All 256 counts are written, even for n = 0. */
XOVER_API xover_status xover_histogram_u8(xover_context *ctx, size_t n, const uint8_t *in,
                                          uint64_t counts[256]);
XOVER_API xover_status xover_histogram_u8_with(xover_context *ctx, size_t n, xover_value in,
                                               xover_value counts,
                                               const xover_call_options *options);
XOVER_API const xover_kernel *xover_histogram_u8_kernel(void);

/* A Gaussian blur of 2 * radius + 1 taps each way, for a radius of 0 to 16, of h rows of w pixels
 * of 1 to 4 interleaved channels. Edges are clamped. The bytes are the same on every device, and
 * are those of OpenCV's GaussianBlur with a sigma of 0 and BORDER_REPLICATE. */
XOVER_API xover_status xover_blur_u8(xover_context *ctx, size_t w, size_t h, size_t channels,
                                     size_t radius, const uint8_t *src, size_t src_stride,
                                     uint8_t *dst, size_t dst_stride);
XOVER_API xover_status xover_blur_u8_with(xover_context *ctx, size_t w, size_t h, size_t channels,
                                          size_t radius, xover_value src, xover_value dst,
                                          const xover_call_options *options);
XOVER_API const xover_kernel *xover_blur_u8_kernel(void);

/* These two have CBLAS's values. */
typedef enum xover_layout {
    XOVER_ROW_MAJOR = 101,
    XOVER_COLUMN_MAJOR = 102
} xover_layout;

typedef enum xover_transpose {
    XOVER_NO_TRANSPOSE = 111,
    XOVER_TRANSPOSE = 112,
    XOVER_CONJUGATE_TRANSPOSE = 113 /* the same, for real numbers */
} xover_transpose;

/* C = alpha * op(A) * op(B) + beta * C, as cblas_sgemm: op(A) is m by k, and op(B) is k by n.
 * With a beta of 0, what C held does not matter, even NaN; with an alpha of 0, nor do A and B.
 * Leading dimensions count elements, but the strides of xover_rows count bytes, as ever.
 * The description is row-major: a column-major call swaps m with n, and A with B. */
XOVER_API xover_status xover_sgemm(xover_context *ctx, xover_layout layout,
                                   xover_transpose transpose_a, xover_transpose transpose_b,
                                   size_t m, size_t n, size_t k, float alpha, const float *a,
                                   size_t lda, const float *b, size_t ldb, float beta, float *c,
                                   size_t ldc);
XOVER_API xover_status xover_sgemm_with(xover_context *ctx, xover_layout layout,
                                        xover_transpose transpose_a, xover_transpose transpose_b,
                                        size_t m, size_t n, size_t k, float alpha, xover_value a,
                                        xover_value b, float beta, xover_value c,
                                        const xover_call_options *options);
XOVER_API const xover_kernel *xover_sgemm_kernel(void);

/* The same in double precision, as cblas_dgemm. */
XOVER_API xover_status xover_dgemm(xover_context *ctx, xover_layout layout,
                                   xover_transpose transpose_a, xover_transpose transpose_b,
                                   size_t m, size_t n, size_t k, double alpha, const double *a,
                                   size_t lda, const double *b, size_t ldb, double beta, double *c,
                                   size_t ldc);
XOVER_API xover_status xover_dgemm_with(xover_context *ctx, xover_layout layout,
                                        xover_transpose transpose_a, xover_transpose transpose_b,
                                        size_t m, size_t n, size_t k, double alpha, xover_value a,
                                        xover_value b, double beta, xover_value c,
                                        const xover_call_options *options);
XOVER_API const xover_kernel *xover_dgemm_kernel(void);

/* Gravity between all pairs, with G = 1. A body is x, y, z and mass; an acceleration is x, y, z:
 * the sum over the other bodies of mass * d / (|d|^2 + softening^2)^(3/2), where d leads to the
 * other body. Bodies at the very same place do not pull each other. */
XOVER_API xover_status xover_nbody_f32(xover_context *ctx, size_t n, const float *bodies,
                                       float softening, float *accelerations);
XOVER_API xover_status xover_nbody_f32_with(xover_context *ctx, size_t n, xover_value bodies,
                                            float softening, xover_value accelerations,
                                            const xover_call_options *options);
XOVER_API const xover_kernel *xover_nbody_f32_kernel(void);

#ifdef __cplusplus
}
#endif

#endif
