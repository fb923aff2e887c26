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

#ifdef __cplusplus
}
#endif

#endif
