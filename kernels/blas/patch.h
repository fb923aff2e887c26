/* The inner loops of gemm: a patch of C in registers, made from rows of A and a panel of B. */
#ifndef XOVER_KERNELS_BLAS_PATCH_H
#define XOVER_KERNELS_BLAS_PATCH_H

#include "kernels/blas/real.h"

enum {
    /* A patch leaves just enough registers for a row of the panel and an element of A. */
    PATCH_ROWS = 6,
    PATCH_VECTORS = XOVER_VECTOR_BYTES == 64 ? 4 : 2,
    PATCH_COLUMNS = PATCH_VECTORS * WIDTH,
    PANEL_ROW_BYTES = PATCH_VECTORS * XOVER_VECTOR_BYTES,
    PANEL_BYTES = 32768, /* it stays in the first-level cache */
    MAX_DEPTH = 256,     /* so that a tile's part of A stays in the second-level cache */
    DEPTH = PANEL_BYTES / PANEL_ROW_BYTES < MAX_DEPTH ? PANEL_BYTES / PANEL_ROW_BYTES : MAX_DEPTH,
    LINE_REALS = LINE_BYTES / REAL_BYTES
};

/* c = alpha * a * b + beta * c, for one panel. Steps are in bytes. */
struct product {
    const char *a, *b;
    char *c;
    size_t a_patch_step, a_row_step, a_depth_step, b_depth_step, c_row_step;
    size_t rows, columns, depth;
    real alpha, beta;
    /* The first patches each fetch one cache line of every row of the next panel's source. */
    uintptr_t next_b;
    size_t next_b_step, next_b_lines;
};

static ALWAYS_INLINE void update_row(char *c, const reals *sums, size_t vectors, size_t columns,
                                     real alpha, real beta)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < vectors; i++, c += sizeof *sums) {
        reals value = sums[i] * alpha;
        if (i + 1 < vectors || columns == vectors * WIDTH) {
            store_reals(c, beta != 0 ? fuse(load_reals(c), spread(beta), value) : value);
            continue;
        }
        if (beta != 0)
            value = fuse(load_some_reals(c, columns % WIDTH), spread(beta), value);
        store_some_reals(c, value, columns % WIDTH);
    }
}

static ALWAYS_INLINE void multiply_patch(const struct product *product, size_t top, size_t rows,
                                         size_t vectors)
{
    const size_t a_row_step = product->a_row_step, c_row_step = product->c_row_step;
    const size_t patch = top / PATCH_ROWS;
    const char *a = product->a + patch * product->a_patch_step + top % PATCH_ROWS * a_row_step;
    const char *b = product->b;
    char *c = product->c + top * c_row_step;
    const bool is_fetching = patch < product->next_b_lines;
    uintptr_t next_b = is_fetching ? product->next_b + patch * LINE_BYTES : (uintptr_t)b;
    const size_t next_b_step = is_fetching ? product->next_b_step : 0;
    reals sums[PATCH_ROWS][PATCH_VECTORS];
#pragma GCC unroll 24
    for (size_t i = 0; i < rows * vectors; i++) {
        sums[i / vectors][i % vectors] = spread(0);
        prefetch_past(c, i / vectors * c_row_step + i % vectors * sizeof(reals));
    }
    for (size_t left = product->depth; left > 0; left--) {
        __builtin_prefetch((const void *)next_b, 0, 2);
        next_b += next_b_step;
        /* A row at a time, the next patch's part of A. */
        if (rows == PATCH_ROWS)
            prefetch_past(a, product->a_patch_step + left % 8 * a_row_step);
#pragma GCC unroll 6
        for (size_t row = 0; row < rows; row++) {
            const reals element = spread(load_one(a + row * a_row_step));
#pragma GCC unroll 4
            for (size_t i = 0; i < vectors; i++)
                sums[row][i] = fuse(element, load_reals(b + i * sizeof element), sums[row][i]);
        }
        a += product->a_depth_step;
        b += product->b_depth_step;
    }
    const size_t columns = product->columns;
    const real alpha = product->alpha, beta = product->beta;
#pragma GCC unroll 6
    for (size_t row = 0; row < rows; row++)
        update_row(c + row * c_row_step, sums[row], vectors, columns, alpha, beta);
}

static ALWAYS_INLINE void multiply_rows(const struct product *product, size_t vectors)
{
    size_t top = 0;
    for (; top + PATCH_ROWS <= product->rows; top += PATCH_ROWS)
        multiply_patch(product, top, PATCH_ROWS, vectors);
    for (; top + 2 <= product->rows; top += 2)
        multiply_patch(product, top, 2, vectors);
    if (top < product->rows)
        multiply_patch(product, top, 1, vectors);
}

static void multiply_panel(const struct product *product)
{
    if (product->columns <= WIDTH)
        multiply_rows(product, 1);
    else if (PATCH_VECTORS == 2 || product->columns <= 2 * WIDTH)
        multiply_rows(product, 2);
    else if (product->columns <= 3 * WIDTH)
        multiply_rows(product, PATCH_VECTORS - 1);
    else
        multiply_rows(product, PATCH_VECTORS);
}

#endif
