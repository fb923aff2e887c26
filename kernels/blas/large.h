/* gemm on the CPU where m, n and k are all large. A block of B stays in the second-level cache
 * while strips of A pass by it, so C is walked along its rows, and is added to half as often or
 * less. */
#ifndef XOVER_KERNELS_BLAS_LARGE_H
#define XOVER_KERNELS_BLAS_LARGE_H

#include "kernels/blas/cpu.h"

enum {
    LARGE_DEPTH = 256,
    LARGE_PATCH_BYTES = PATCH_ROWS * LARGE_DEPTH * REAL_BYTES + LINE_BYTES,
    /* Packing an element of B costs about as much as reading so many of A. */
    PACKING_COST = 4
};

typedef real large_panel[LARGE_DEPTH][PATCH_COLUMNS];

static void pack_panels(const xover_work *work, large_panel *panels, size_t left, size_t columns,
                        size_t first_k, size_t depth)
{
    const xover_value *b = &work->arguments[B];
    for (size_t x = left; x < left + columns; x += PATCH_COLUMNS, panels++) {
        const size_t some = min_size(PATCH_COLUMNS, left + columns - x);
        if (work->shape[TRANSPOSE_B])
            pack_transposed_b(*panels, (const char *)row_of(b, x) + first_k * sizeof(real),
                              b->stride, some, depth);
        else
            pack_b(*panels, (const char *)row_of(b, first_k) + x * sizeof(real), b->stride, some,
                   depth);
    }
}

/* `slab` has A and C for all of the block's rows. Each of a strip's first panels prefetches a sixth
 * of the next strip, a line at a time. */
static void multiply_strips(const struct product *slab, large_panel *panels)
{
    const size_t row_bytes = slab->depth * sizeof(real);
    const size_t sixth = slab->a_depth_step == sizeof(real) ? slab->a_row_step : row_bytes;
    struct product strip = *slab;
    strip.a_patch_step = 2 * LINE_BYTES; /* which is how far ahead a patch fetches its own rows */
    strip.next_b_step = LINE_BYTES;
    strip.rows_a_round = 1;
    strip.rows_a_patch = LARGE_DEPTH;
    for (size_t y = 0; y < slab->rows; y += PATCH_ROWS, strip.a += slab->a_patch_step) {
        strip.rows = min_size(PATCH_ROWS, slab->rows - y);
        for (size_t i = 0, x = 0; x < slab->columns; i++, x += PATCH_COLUMNS) {
            strip.b = (const char *)panels[i];
            strip.c = slab->c + y * slab->c_row_step + x * sizeof(real);
            strip.columns = min_size(PATCH_COLUMNS, slab->columns - x);
            strip.next_b = (uintptr_t)strip.a + slab->a_patch_step + i * sixth;
            strip.next_b_rows = i < PATCH_ROWS ? row_bytes / LINE_BYTES + 1 : 0;
            multiply_panel(&strip);
        }
    }
}

/* A's rows are read where they lie, unless it is transposed. False if memory has run out. */
static bool multiply_large_block(const xover_work *work, const struct block *block)
{
    const size_t kept_panels = (size_t)work->parameters[KEPT_KB] * 1024 / sizeof(large_panel);
    const size_t panel_count = min_size(kept_panels, block->columns / PATCH_COLUMNS + 1);
    const size_t patch_count = work->shape[TRANSPOSE_A] ? block->rows / PATCH_ROWS + 1 : 0;
    large_panel *panels =
        aligned_alloc(LINE_BYTES, panel_count * sizeof *panels + patch_count * LARGE_PATCH_BYTES);
    if (!panels)
        return false;
    const size_t slabs = (block->end_k - 1) / LARGE_DEPTH + 1;
    const size_t across = (block->columns - 1) / (kept_panels * PATCH_COLUMNS) + 1;
    for (size_t i = 0; i < slabs; i++) {
        const size_t first_k = start_of_part(i, slabs, block->end_k, WIDTH);
        struct product slab = product_of_slab(
            work, block, first_k, start_of_part(i + 1, slabs, block->end_k, WIDTH) - first_k);
        slab.b_depth_step = PANEL_ROW_BYTES;
        if (patch_count)
            pack_transposed_a((char *)&panels[panel_count], LARGE_PATCH_BYTES, &slab);
        for (size_t x = 0; x < across; x++) {
            const size_t left = start_of_part(x, across, block->columns, PATCH_COLUMNS);
            slab.columns = start_of_part(x + 1, across, block->columns, PATCH_COLUMNS) - left;
            slab.c = block->c + left * sizeof(real);
            pack_panels(work, panels, block->left + left, slab.columns, first_k, slab.depth);
            multiply_strips(&slab, panels);
        }
    }
    free(panels);
    return true;
}

/* Into how many rows a number of tiles is best arranged. */
static size_t count_tiles_down(size_t tiles, size_t m, size_t n)
{
    size_t best = 1;
    for (size_t down = 2; down <= tiles; down++)
        if (tiles % down == 0 &&
            PACKING_COST * down * n + tiles / down * m < PACKING_COST * best * n + tiles / best * m)
            best = down;
    return best;
}

static void multiply_large_tiles(const xover_work *work, size_t begin, size_t end)
{
    const size_t m = work->shape[M], n = work->shape[N];
    const size_t threads = (size_t)work->parameters[LARGE_THREADS];
    const size_t tiles = threads * ((m * n - 1) / (threads * LARGE_TILE_ELEMENTS) + 1);
    const size_t down = count_tiles_down(tiles, m, n);
    for (size_t tile = begin; tile < end; tile++) {
        const struct block block = block_of_tile(work, tile, down, tiles / down);
        if (block.alpha == 0 || block.end_k == 0)
            scale_block(&block);
        else if (block.rows && block.columns && !multiply_large_block(work, &block))
            multiply_block(work, &block);
    }
}

#endif
