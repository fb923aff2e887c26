/* sgemm on the CPU, for one vector unit: a patch of C in registers, made from A where it lies and
 * from a panel of B that is packed once for all the rows of a tile. */
#include "kernels/arithmetic.h"
#include "kernels/sgemm/sgemm.h"

enum {
    /* A patch leaves just enough registers for a row of the panel and an element of A. */
    PATCH_ROWS = 6,
    PATCH_VECTORS = XOVER_VECTOR_BYTES == 64 ? 4 : 2,
    PATCH_COLUMNS = PATCH_VECTORS * LANES,
    PANEL_BYTES = 32768,  /* it stays in the first-level cache */
    PREFETCHED_ROWS = 16, /* of B, whose rows are too far apart for the processor to follow */
    MAX_DEPTH = 256,      /* so that a tile's part of A stays in the second-level cache */
    DEPTH = PANEL_BYTES / sizeof(float) / PATCH_COLUMNS < MAX_DEPTH
                ? PANEL_BYTES / sizeof(float) / PATCH_COLUMNS
                : MAX_DEPTH
};

/* c = alpha * a * b + beta * c, for one panel. Steps are in bytes. */
struct product {
    const char *a, *b;
    char *c;
    size_t a_row_step, a_depth_step, b_depth_step, c_row_step;
    size_t rows, columns, depth;
    float alpha, beta;
};

static ALWAYS_INLINE void update_row(char *c, const vector_f32 *sums, size_t vectors,
                                     size_t columns, float alpha, float beta)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < vectors; i++, c += sizeof *sums) {
        vector_f32 value = sums[i] * alpha;
        if (i + 1 < vectors || columns == vectors * LANES) {
            store_floats(c,
                         beta != 0 ? multiply_add(load_floats(c), broadcast(beta), value) : value);
            continue;
        }
        if (beta != 0)
            value = multiply_add(load_some_floats(c, columns % LANES), broadcast(beta), value);
        store_some_floats(c, value, columns % LANES);
    }
}

static ALWAYS_INLINE void prefetch_past(const void *address, size_t bytes)
{
    __builtin_prefetch((const void *)((uintptr_t)address + bytes));
}

static ALWAYS_INLINE void multiply_patch(const struct product *product, size_t top, size_t rows,
                                         size_t vectors)
{
    const size_t a_row_step = product->a_row_step, c_row_step = product->c_row_step;
    const char *a = product->a + top * a_row_step, *b = product->b;
    char *c = product->c + top * c_row_step;
    vector_f32 sums[PATCH_ROWS][PATCH_VECTORS];
#pragma GCC unroll 24
    for (size_t i = 0; i < rows * vectors; i++) {
        sums[i / vectors][i % vectors] = broadcast(0);
        prefetch_past(c, i / vectors * c_row_step + i % vectors * sizeof(vector_f32));
    }
    for (size_t left = product->depth; left > 0; left--) {
#pragma GCC unroll 6
        for (size_t row = 0; row < rows; row++) {
            const vector_f32 element = broadcast(read_f32(a + row * a_row_step, 0));
#pragma GCC unroll 4
            for (size_t i = 0; i < vectors; i++)
                sums[row][i] =
                    multiply_add(element, load_floats(b + i * sizeof element), sums[row][i]);
        }
        a += product->a_depth_step;
        b += product->b_depth_step;
    }
    const size_t columns = product->columns;
    const float alpha = product->alpha, beta = product->beta;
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
    if (product->columns <= LANES)
        multiply_rows(product, 1);
    else if (PATCH_VECTORS == 2 || product->columns <= 2 * LANES)
        multiply_rows(product, 2);
    else if (product->columns <= 3 * LANES)
        multiply_rows(product, PATCH_VECTORS - 1);
    else
        multiply_rows(product, PATCH_VECTORS);
}

/* Rows of the panel are filled up with zeros to whole vectors. */
static void pack(float panel[DEPTH][PATCH_COLUMNS], const char *b, size_t stride, size_t columns,
                 size_t depth)
{
    for (size_t row = 0; row < depth; row++, b += stride) {
        for (size_t at = 0; at <= sizeof panel[row]; at += LINE_BYTES)
            prefetch_past(b, PREFETCHED_ROWS * stride + at);
        if (columns == PATCH_COLUMNS)
            memcpy(panel[row], b, sizeof panel[row]);
        else
            for (size_t x = 0; x < columns; x += LANES)
                store_floats(&panel[row][x],
                             load_some_floats(b + x * sizeof(float), min_size(LANES, columns - x)));
    }
}

static inline void interleave(vector_f32 pair[2], vector_f32 one, vector_f32 other)
{
#if XOVER_VECTOR_BYTES == 64
    const vector_u32 low = lane_numbers() / 2 + lane_numbers() % 2 * LANES;
    pair[0] = _mm512_permutex2var_ps(one, (__m512i)low, other);
    pair[1] = _mm512_permutex2var_ps(one, (__m512i)(low + LANES / 2), other);
#elif XOVER_VECTOR_BYTES == 32
    const __m256 low = _mm256_unpacklo_ps(one, other), high = _mm256_unpackhi_ps(one, other);
    pair[0] = _mm256_permute2f128_ps(low, high, 0x20);
    pair[1] = _mm256_permute2f128_ps(low, high, 0x31);
#else
    pair[0] = (vector_f32){one[0], other[0], one[1], other[1]};
    pair[1] = (vector_f32){one[2], other[2], one[3], other[3]};
#endif
}

/* Interleaving the halves of a square, once for each bit of its side, transposes it. */
static ALWAYS_INLINE void transpose_square(vector_f32 square[LANES])
{
#pragma GCC unroll 4
    for (size_t bit = 1; bit < LANES; bit *= 2) {
        vector_f32 next[LANES];
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES / 2; i++)
            interleave(&next[2 * i], square[i], square[LANES / 2 + i]);
#pragma GCC unroll 16
        for (size_t i = 0; i < LANES; i++)
            square[i] = next[i];
    }
}

static void pack_transposed(float panel[DEPTH][PATCH_COLUMNS], const char *b, size_t stride,
                            size_t columns, size_t depth)
{
    for (size_t x = 0; x < columns; x += LANES) {
        for (size_t row = 0; row < depth; row += LANES) {
            vector_f32 square[LANES];
#pragma GCC unroll 16
            for (size_t i = 0; i < LANES; i++)
                square[i] = x + i < columns
                                ? load_some_floats(b + (x + i) * stride + row * sizeof(float),
                                                   min_size(LANES, depth - row))
                                : broadcast(0);
            transpose_square(square);
#pragma GCC unroll 16
            for (size_t i = 0; i < LANES; i++)
                store_floats(&panel[row + i][x], square[i]);
        }
    }
}

static void multiply_strip(const xover_work *work, size_t top, size_t rows, size_t left,
                           size_t columns)
{
    const xover_value *a = &work->arguments[A], *b = &work->arguments[B];
    const size_t k = work->shape[K];
    _Alignas(LINE_BYTES) float panel[DEPTH][PATCH_COLUMNS];
    struct product product = {.c = (char *)row_of(&work->arguments[C], top) + left * sizeof(float),
                              .a_row_step = work->shape[TRANSPOSE_A] ? sizeof(float) : a->stride,
                              .a_depth_step = work->shape[TRANSPOSE_A] ? a->stride : sizeof(float),
                              .c_row_step = work->arguments[C].stride,
                              .rows = rows,
                              .columns = columns,
                              .alpha = work->arguments[ALPHA].f32,
                              .beta = work->arguments[BETA].f32};
    /* Packing does not pay for a panel that is read once, or that lies close together already. */
    const bool is_used_in_place = !work->shape[TRANSPOSE_B] && columns % LANES == 0 &&
                                  (rows <= PATCH_ROWS || b->stride * k <= PANEL_BYTES / 2);
    for (size_t first = 0; first < k; first += DEPTH, product.beta = 1) {
        product.depth = min_size(DEPTH, k - first);
        product.a = (const char *)a->data + top * product.a_row_step + first * product.a_depth_step;
        product.b = (const char *)panel;
        product.b_depth_step = sizeof panel[0];
        if (work->shape[TRANSPOSE_B]) {
            pack_transposed(panel, (const char *)row_of(b, left) + first * sizeof(float), b->stride,
                            columns, product.depth);
        } else if (is_used_in_place) {
            product.b = (const char *)row_of(b, first) + left * sizeof(float);
            product.b_depth_step = b->stride;
        } else {
            pack(panel, (const char *)row_of(b, first) + left * sizeof(float), b->stride, columns,
                 product.depth);
        }
        multiply_panel(&product);
    }
}

/* For when there is no product to add, and A and B must not be read. */
static void scale_tile(const xover_work *work, size_t top, size_t bottom, size_t left, size_t right)
{
    const float beta = work->arguments[BETA].f32;
    for (size_t y = top; y < bottom; y++) {
        void *c = row_of(&work->arguments[C], y);
        for (size_t x = left; x < right; x++)
            write_f32(c, x, beta != 0 ? beta * read_f32(c, x) : 0);
    }
}

void XOVER_UNIT(sgemm)(const xover_work *work, size_t begin, size_t end)
{
    const size_t m = work->shape[M], n = work->shape[N], tile_h = (size_t)work->parameters[TILE_H];
    const size_t tiles_across = (n + TILE_COLUMNS - 1) / TILE_COLUMNS;
    for (size_t tile = begin; tile < end; tile++) {
        const size_t top = tile / tiles_across * tile_h, bottom = min_size(top + tile_h, m);
        const size_t left = tile % tiles_across * TILE_COLUMNS;
        const size_t right = min_size(left + TILE_COLUMNS, n);
        if (work->arguments[ALPHA].f32 == 0 || work->shape[K] == 0)
            scale_tile(work, top, bottom, left, right);
        else
            for (size_t x = left; x < right; x += PATCH_COLUMNS)
                multiply_strip(work, top, bottom - top, x, min_size(PATCH_COLUMNS, right - x));
    }
}
