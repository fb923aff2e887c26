/* Copies parts of gemm's A and B to where the inner loops read them fastest. */
#ifndef XOVER_KERNELS_BLAS_PACK_H
#define XOVER_KERNELS_BLAS_PACK_H

#include "kernels/blas/patch.h"

enum {
    PREFETCHED_ROWS = 16, /* whose starts are too far apart for the processor to follow */
    /* An odd number of cache lines, so that a patch's rows do not compete for one set. */
    PACKED_ROW_BYTES = DEPTH * REAL_BYTES + LINE_BYTES,
    PACKED_PATCH_BYTES = PATCH_ROWS * PACKED_ROW_BYTES
};

/* Rows of the panel are filled up with zeros to whole vectors. */
static void pack_b(real panel[][PATCH_COLUMNS], const char *b, size_t stride, size_t columns,
                   size_t depth)
{
    for (size_t row = 0; row < depth; row++, b += stride) {
        for (size_t at = 0; at <= sizeof panel[row]; at += LINE_BYTES)
            prefetch_past(b, PREFETCHED_ROWS * stride + at);
        if (columns == PATCH_COLUMNS)
            memcpy(panel[row], b, sizeof panel[row]);
        else
            for (size_t x = 0; x < columns; x += WIDTH)
                store_reals(&panel[row][x],
                            load_some_reals(b + x * sizeof(real), min_size(WIDTH, columns - x)));
    }
}

static void pack_transposed_b(real panel[][PATCH_COLUMNS], const char *b, size_t stride,
                              size_t columns, size_t depth)
{
    for (size_t x = 0; x < columns; x += WIDTH) {
        for (size_t row = 0; row < depth; row += WIDTH) {
            const char *corner = b + x * stride + row * sizeof(real);
            reals square[WIDTH];
#pragma GCC unroll 16
            for (size_t i = 0; i < WIDTH; i++) {
                prefetch_past(corner, (WIDTH + i) * stride);
                square[i] = x + i < columns
                                ? load_some_reals(corner + i * stride, min_size(WIDTH, depth - row))
                                : spread(0);
            }
            transpose_square(square);
#pragma GCC unroll 16
            for (size_t i = 0; i < WIDTH; i++)
                store_reals(&panel[row + i][x], square[i]);
        }
    }
}

/* Each of these copies the product's A, and points the product at the copy. */
static void pack_a(char *packed, struct product *product)
{
    const size_t stride = product->a_row_step, depth = product->depth;
    for (size_t row = 0; row < product->rows; row++) {
        const char *from = product->a + row * stride;
        for (size_t i = 0; i < depth; i += WIDTH) {
            prefetch_past(from, PATCH_ROWS * stride + i * sizeof(real));
            store_reals(packed + row * PACKED_ROW_BYTES + i * sizeof(real),
                        load_some_reals(from + i * sizeof(real), min_size(WIDTH, depth - i)));
        }
    }
    product->a = packed;
    product->a_patch_step = PACKED_PATCH_BYTES;
    product->a_row_step = PACKED_ROW_BYTES;
}

static void pack_transposed_a(char *packed, size_t patch_bytes, struct product *product)
{
    const size_t stride = product->a_depth_step, step = PATCH_ROWS * sizeof(real);
    const size_t whole = product->rows / PATCH_ROWS, rest = product->rows % PATCH_ROWS;
    for (size_t i = 0; i < product->depth; i++) {
        const char *from = product->a + i * stride;
        char *to = packed + i * step;
        for (size_t patch = 0; patch < whole; patch++, from += step, to += patch_bytes) {
            prefetch_past(from, 2 * stride);
            memcpy(to, from, step);
        }
        for (size_t row = 0; row < rest; row++)
            memcpy(to + row * sizeof(real), from + row * sizeof(real), sizeof(real));
    }
    product->a = packed;
    product->a_patch_step = patch_bytes;
    product->a_depth_step = step;
}

#endif
