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
    STEPS_A_ROUND = 8 /* of k, between prefetches */
};

/* c = alpha * a * b + beta * c, for one panel. Steps are in bytes. */
struct product {
    const char *a, *b;
    char *c;
    size_t a_patch_step, a_row_step, a_depth_step, b_depth_step, c_row_step;
    size_t rows, columns, depth;
    real alpha, beta;
    /* The source of the next panel. Each patch prefetches its share of the rows. */
    uintptr_t next_b;
    size_t next_b_step, next_b_row_bytes, next_b_rows, rows_a_patch, rows_a_round;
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

static ALWAYS_INLINE void add_step(reals sums[PATCH_ROWS][PATCH_VECTORS], const char *a,
                                   size_t a_row_step, const char *b, size_t rows, size_t vectors)
{
#pragma GCC unroll 6
    for (size_t row = 0; row < rows; row++) {
        const reals element = spread(load_one(a + row * a_row_step));
#pragma GCC unroll 4
        for (size_t i = 0; i < vectors; i++)
            sums[row][i] = fuse(element, load_reals(b + i * sizeof element), sums[row][i]);
    }
}

static ALWAYS_INLINE void prefetch_row(const char *c, size_t vectors)
{
#pragma GCC unroll 5
    for (size_t at = 0; at <= vectors * sizeof(reals); at += LINE_BYTES)
        prefetch_past(c, at);
}

/* Prefetches are spread over the rounds, since a burst of them stalls the multiplications. */
static ALWAYS_INLINE void multiply_patch(const struct product *product, size_t top, size_t rows,
                                         size_t vectors)
{
    const size_t a_row_step = product->a_row_step, c_row_step = product->c_row_step;
    const size_t a_depth_step = product->a_depth_step, b_depth_step = product->b_depth_step;
    const size_t patch = top / PATCH_ROWS, rounds = product->depth / STEPS_A_ROUND;
    const char *a = product->a + patch * product->a_patch_step + top % PATCH_ROWS * a_row_step;
    const char *b = product->b;
    char *c = product->c + top * c_row_step;
    const size_t a_line_step = a_row_step > LINE_BYTES ? a_row_step : LINE_BYTES;
    size_t next_row = patch * product->rows_a_patch;
    const size_t end_row =
        rows == PATCH_ROWS ? min_size(next_row + product->rows_a_patch, product->next_b_rows) : 0;
    reals sums[PATCH_ROWS][PATCH_VECTORS];
#pragma GCC unroll 24
    for (size_t i = 0; i < rows * vectors; i++)
        sums[i / vectors][i % vectors] = spread(0);
    /* In a shallow product it is too late for this patch, so the one to its right is fetched. */
    for (size_t row = rounds; row < rows; row++)
        prefetch_row(c + row * c_row_step + PANEL_ROW_BYTES, vectors);
    for (size_t round = 0; round < rounds; round++) {
        if (round < rows)
            prefetch_row(c + round * c_row_step, vectors);
        for (size_t i = 0; next_row < end_row && i < product->rows_a_round; i++, next_row++)
            for (size_t at = 0; at <= product->next_b_row_bytes; at += LINE_BYTES)
                __builtin_prefetch(
                    (const void *)(product->next_b + next_row * product->next_b_step + at), 0, 2);
#pragma GCC unroll 6
        for (size_t row = 0; row < rows; row++)
            prefetch_past(a, product->a_patch_step + row * a_line_step);
#pragma GCC unroll 2
        for (size_t i = 0; i < STEPS_A_ROUND; i++, a += a_depth_step, b += b_depth_step)
            add_step(sums, a, a_row_step, b, rows, vectors);
    }
    for (size_t i = product->depth % STEPS_A_ROUND; i > 0;
         i--, a += a_depth_step, b += b_depth_step)
        add_step(sums, a, a_row_step, b, rows, vectors);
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
