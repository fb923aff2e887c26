/* gemm on the CPU, for one precision and vector unit: how the work is cut up. A block takes k a
 * slab at a time. Each slab of A stays in the second-level cache while panels of B pass by it. */
#ifndef XOVER_KERNELS_BLAS_CPU_H
#define XOVER_KERNELS_BLAS_CPU_H

#include "kernels/blas/blas.h"
#include "kernels/blas/pack.h"

#include <stdlib.h>

enum {
    /* Where B is read only once, it is read so many rows at a time, which the processor follows. */
    STREAMED_ROWS = 16,
    /* Up to this k, the time goes into writing C, which is then done a band of rows at a time. */
    SHALLOW_DEPTH = 16,
    BAND_ROWS = 4 * PATCH_ROWS,
    /* Copying A pays once so many panels use it, unless it lies within a few pages already. */
    PANELS_TO_PACK_A = 4,
    COMPACT_BYTES = 131072
};

/* Some rows and columns of the product, over a stretch of k, and where they go. */
struct block {
    size_t top, rows, left, columns, first_k, end_k;
    char *c;
    size_t c_stride;
    real alpha, beta;
};

static void plan_prefetches(const xover_value *b, bool is_transposed, const struct block *block,
                            struct product *product)
{
    const size_t columns = min_size(PATCH_COLUMNS, block->columns);
    const size_t patches = block->rows / PATCH_ROWS, rounds = product->depth / STEPS_A_ROUND;
    if (!patches || !rounds)
        return;
    product->next_b_step = b->stride;
    product->next_b_rows = is_transposed ? columns : product->depth;
    product->next_b_row_bytes = (is_transposed ? product->depth : columns) * sizeof(real);
    product->rows_a_patch = (product->next_b_rows + patches - 1) / patches;
    product->rows_a_round = (product->rows_a_patch + rounds - 1) / rounds;
}

static void multiply_slab(const xover_work *work, const struct block *block, size_t first_k,
                          struct product *product)
{
    const xover_value *b = &work->arguments[B];
    const bool is_transposed = work->shape[TRANSPOSE_B];
    const size_t b_bytes = b->stride * work->shape[is_transposed ? N : K];
    const size_t column_step = is_transposed ? b->stride : sizeof(real);
    const size_t depth_step = is_transposed ? sizeof(real) : b->stride;
    const char *first = (const char *)b->data + block->left * column_step + first_k * depth_step;
    /* Packing does not pay for a panel that is read once, or lies close together already. */
    const bool is_used_in_place =
        block->rows <= PATCH_ROWS || b_bytes <= PANEL_BYTES / 2 || b->stride <= PANEL_ROW_BYTES;
    _Alignas(LINE_BYTES) real panel[DEPTH][PATCH_COLUMNS];
    if (b_bytes > COMPACT_BYTES)
        plan_prefetches(b, is_transposed, block, product);
    for (size_t x = 0; x < block->columns; x += PATCH_COLUMNS) {
        const char *source = first + x * column_step;
        product->next_b = x + PATCH_COLUMNS < block->columns
                              ? (uintptr_t)source + PATCH_COLUMNS * column_step
                              : (uintptr_t)first + product->depth * depth_step;
        product->columns = min_size(PATCH_COLUMNS, block->columns - x);
        product->c = block->c + x * sizeof(real);
        product->b = (const char *)panel;
        product->b_depth_step = sizeof panel[0];
        if (is_transposed) {
            pack_transposed_b(panel, source, b->stride, product->columns, product->depth);
        } else if (is_used_in_place && product->columns % WIDTH == 0) {
            product->b = source;
            product->b_depth_step = b->stride;
        } else {
            pack_b(panel, source, b->stride, product->columns, product->depth);
        }
        multiply_panel(product);
    }
    product->b = NULL; /* the panel is gone */
}

/* NULL where A is better used in place, which is also what happens if memory runs out. */
static char *room_for_a(const xover_work *work, const struct block *block)
{
    const bool is_transposed = work->shape[TRANSPOSE_A];
    const size_t lines =
        is_transposed ? min_size(DEPTH, block->end_k - block->first_k) : block->rows;
    const size_t bytes = lines * work->arguments[A].stride;
    const bool pays = is_transposed ? bytes > COMPACT_BYTES / 2
                                    : bytes > 4 * COMPACT_BYTES &&
                                          block->columns >= PANELS_TO_PACK_A * PATCH_COLUMNS;
    return pays && block->rows > PATCH_ROWS
               ? aligned_alloc(LINE_BYTES, (block->rows / PATCH_ROWS + 1) * PACKED_PATCH_BYTES)
               : NULL;
}

/* Without its B, and its place in C's rows. */
static ALWAYS_INLINE struct product
product_of_slab(const xover_work *work, const struct block *block, size_t first_k, size_t depth)
{
    const xover_value *a = &work->arguments[A];
    const size_t row_step = work->shape[TRANSPOSE_A] ? sizeof(real) : a->stride;
    const size_t depth_step = work->shape[TRANSPOSE_A] ? a->stride : sizeof(real);
    return (struct product){.a = (const char *)a->data + block->top * row_step +
                                 first_k * depth_step,
                            .a_patch_step = PATCH_ROWS * row_step,
                            .a_row_step = row_step,
                            .a_depth_step = depth_step,
                            .c_row_step = block->c_stride,
                            .rows = block->rows,
                            .depth = depth,
                            .alpha = block->alpha,
                            .beta = first_k == block->first_k ? block->beta : 1};
}

static void multiply_block(const xover_work *work, const struct block *block)
{
    const bool is_streamed = block->rows <= PATCH_ROWS && !work->shape[TRANSPOSE_B] &&
                             block->columns > 2 * PATCH_COLUMNS;
    const size_t depth = is_streamed ? STREAMED_ROWS : DEPTH;
    char *packed = room_for_a(work, block);
    for (size_t first = block->first_k; first < block->end_k; first += depth) {
        struct product product =
            product_of_slab(work, block, first, min_size(depth, block->end_k - first));
        if (packed && work->shape[TRANSPOSE_A])
            pack_transposed_a(packed, PACKED_PATCH_BYTES, &product);
        else if (packed)
            pack_a(packed, &product);
        multiply_slab(work, block, first, &product);
    }
    free(packed);
}

static void multiply_bands(const xover_work *work, const struct block *block)
{
    struct block band = *block;
    for (size_t done = 0; done < block->rows; done += BAND_ROWS) {
        band.top = block->top + done;
        band.rows = min_size(BAND_ROWS, block->rows - done);
        band.c = block->c + done * block->c_stride;
        multiply_block(work, &band);
    }
}

/* For when there is no product to add, and A and B must not be read. */
static void scale_block(const struct block *block)
{
    for (size_t y = 0; y < block->rows; y++) {
        char *c = block->c + y * block->c_stride;
        for (size_t x = 0; x < block->columns; x++, c += sizeof(real)) {
            const real value = block->beta != 0 ? block->beta * load_one(c) : 0;
            memcpy(c, &value, sizeof value);
        }
    }
}

/* Where one of `count` nearly equal parts of a length starts, in whole multiples of a unit. */
static size_t start_of_part(size_t part, size_t count, size_t length, size_t unit)
{
    if (part == 0 || part == count)
        return part ? length : 0;
    const size_t units = (length + unit - 1) / unit;
    return min_size((part * (units / count) + min_size(part, units % count)) * unit, length);
}

static ALWAYS_INLINE struct block block_of_tile(const xover_work *work, size_t tile, size_t down,
                                                size_t across)
{
    const size_t m = work->shape[M], n = work->shape[N];
    const size_t y = tile / across, x = tile % across;
    struct block block = {.top = start_of_part(y, down, m, PATCH_ROWS),
                          .left = start_of_part(x, across, n, PATCH_COLUMNS),
                          .end_k = work->shape[K],
                          .c_stride = work->arguments[C].stride,
                          .alpha = load_one(&work->arguments[ALPHA]),
                          .beta = load_one(&work->arguments[BETA])};
    block.rows = start_of_part(y + 1, down, m, PATCH_ROWS) - block.top;
    block.columns = start_of_part(x + 1, across, n, PATCH_COLUMNS) - block.left;
    block.c = (char *)row_of(&work->arguments[C], block.top) + block.left * sizeof(real);
    return block;
}

static void multiply_tiles(const xover_work *work, size_t begin, size_t end)
{
    const size_t m = work->shape[M], n = work->shape[N];
    const size_t tile_h = (size_t)work->parameters[TILE_H],
                 tile_w = (size_t)work->parameters[TILE_W];
    const size_t down = m <= tile_h ? 1 : (m + tile_h - 1) / tile_h;
    const size_t across = n <= tile_w ? 1 : (n + tile_w - 1) / tile_w;
    for (size_t tile = begin; tile < end; tile++) {
        const struct block block = block_of_tile(work, tile, down, across);
        if (block.alpha == 0 || block.end_k == 0)
            scale_block(&block);
        else if (block.end_k <= SHALLOW_DEPTH && block.columns > 2 * PATCH_COLUMNS)
            multiply_bands(work, &block);
        else
            multiply_block(work, &block);
    }
}

static void multiply_along_k(const xover_work *work, size_t begin, size_t end)
{
    const struct block block = {.rows = work->shape[M],
                                .columns = work->shape[N],
                                .first_k = begin * STRETCH_OF_K,
                                .end_k = min_size(end * STRETCH_OF_K, work->shape[K]),
                                .c = work->partial,
                                .c_stride = work->shape[N] * sizeof(real),
                                .alpha = load_one(&work->arguments[ALPHA])};
    if (block.alpha == 0)
        scale_block(&block);
    else
        multiply_block(work, &block);
}

static void add_partial_products(const xover_work *work, const char *partials, size_t count)
{
    const size_t n = work->shape[N];
    const real beta = load_one(&work->arguments[BETA]);
    for (size_t y = 0; y < work->shape[M]; y++) {
        for (size_t x = 0; x < n; x += WIDTH) {
            const size_t some = min_size(WIDTH, n - x);
            char *c = (char *)row_of(&work->arguments[C], y) + x * sizeof(real);
            reals sum = beta != 0 ? load_some_reals(c, some) * beta : spread(0);
            for (size_t i = 0; i < count; i++)
                sum += load_some_reals(
                    partials + (i * MAX_PARTIAL_ELEMENTS + y * n + x) * sizeof(real), some);
            store_some_reals(c, sum, some);
        }
    }
}

#endif
