/* transpose_f32 on the CPU, for one vector unit. */
#include "kernels/transpose_f32/block.h"
#include "kernels/transpose_f32/transpose.h"

enum {
    /* Aligning to cache lines adds a block to each row or column, which a short one cannot repay.
     */
    MIN_ALIGNED_LENGTH = 8 * BLOCK,
    /* Smaller arrays are cached, and prefetching them only costs instructions. */
    MIN_PREFETCHED_ELEMENTS = 1 << 20
};

struct span {
    size_t begin, end;
};

struct tile {
    xover_value src, dst;
    struct span x, y;
    size_t x_lead, y_lead; /* elements before the first cache line of a source or output row */
    size_t h;
    bool prefetch;
};

static inline char *element(const xover_value *array, size_t row, size_t column)
{
    return (char *)row_of(array, row) + column * 4;
}

static size_t lead_of(const xover_value *array, size_t length)
{
    bool rows_agree = array->stride % LINE_BYTES == 0;
    return rows_agree && length >= MIN_ALIGNED_LENGTH ? bytes_to_align(array->data, LINE_BYTES) / 4
                                                      : 0;
}

/* Blocks start on cache lines, except that the first and last overlap their neighbours. After the
 * last it gives span.end. */
static inline size_t next_block(size_t at, struct span span, size_t lead)
{
    return at + BLOCK == span.end ? span.end
                                  : min_size(at < lead ? lead : at + BLOCK, span.end - BLOCK);
}

/* A tile has more rows than the processor's own prefetcher follows. */
static inline void prefetch_block(const xover_value *array, size_t row, size_t column)
{
    for (size_t i = 0; i < BLOCK; i++)
        __builtin_prefetch(element(array, row + i, column), 0, 2);
}

static void transpose_thin(const struct tile *tile)
{
    const struct tile t = *tile;
    for (size_t x = t.x.begin; x < t.x.end; x++) {
        for (size_t y = t.y.begin; y < t.y.end; y++)
            memcpy(element(&t.dst, x, y), element(&t.src, y, x), 4);
    }
}

static void transpose_cached(const struct tile *tile)
{
    const struct tile t = *tile;
    for (size_t x = t.x.begin; x < t.x.end; x = next_block(x, t.x, t.x_lead)) {
        for (size_t y = t.y.begin; y < t.y.end; y = next_block(y, t.y, t.y_lead)) {
            if (t.prefetch) {
                prefetch_block(&t.src, y, x + 2 * BLOCK);
                prefetch_block(&t.dst, x + BLOCK, y);
            }
            transpose_block(element(&t.dst, x, y), t.dst.stride, element(&t.src, y, x),
                            t.src.stride);
        }
    }
}

/* Only whole cache lines are worth streaming, so each output row's share of a tile is moved up to
 * that row's next line. `turned` holds the row from element tile->y.begin on. */
static inline void stream_row(const struct tile *tile, char *row, const uint32_t *turned)
{
    char *to = row + tile->y.begin * 4;
    size_t lead = bytes_to_align(to, LINE_BYTES) / 4;
    size_t end = tile->y.end + bytes_to_align(row + tile->y.end * 4, LINE_BYTES) / 4;
    size_t count = min_size(end, tile->h) - tile->y.begin, i = lead;
    if (tile->y.begin == 0)
        memcpy(to, turned, lead * 4);
    for (; i + BLOCK <= count; i += BLOCK) {
        for (size_t lane = 0; lane < BLOCK; lane += LANES)
            stream_vector(to + (i + lane) * 4, load_vector(turned + i + lane));
    }
    if (i < count)
        memcpy(to + i * 4, turned + i, (count - i) * 4);
}

static void transpose_streamed(const struct tile *tile)
{
    const struct tile t = *tile;
    _Alignas(LINE_BYTES) uint32_t turned[BLOCK][2 * MAX_TILE_H + BLOCK];
    bool on_lines = ((uintptr_t)element(&t.dst, 0, t.y.end) | t.dst.stride) % LINE_BYTES == 0;
    struct span rows = {t.y.begin, on_lines ? t.y.end : min_size(t.y.end + BLOCK, t.h)};
    for (size_t x = t.x.begin; x < t.x.end; x = next_block(x, t.x, t.x_lead)) {
        for (size_t y = rows.begin; y < rows.end; y = next_block(y, rows, 0)) {
            prefetch_block(&t.src, y, x + 2 * BLOCK);
            transpose_block((char *)&turned[0][y - rows.begin], sizeof turned[0],
                            element(&t.src, y, x), t.src.stride);
        }
        for (size_t i = 0; i < BLOCK; i++)
            stream_row(&t, row_of(&t.dst, x + i), turned[i]);
    }
}

/* One of `count` parts of a length, which meet on cache lines. */
static struct span part_of(size_t length, size_t index, size_t count, size_t step, size_t lead)
{
    return (struct span){index == 0 ? 0 : index * step / BLOCK * BLOCK + lead,
                         index + 1 == count ? length : (index + 1) * step / BLOCK * BLOCK + lead};
}

void XOVER_UNIT(transpose)(const xover_work *work, size_t begin, size_t end)
{
    const size_t w = work->shape[W], h = work->shape[H], tile_h = (size_t)work->parameters[TILE_H];
    const size_t across = (w + MAX_TILE_W - 1) / MAX_TILE_W, down = h < tile_h ? 1 : h / tile_h;
    struct tile tile = {.src = work->arguments[SRC], .dst = work->arguments[DST], .h = h};
    tile.prefetch = w * h > MIN_PREFETCHED_ELEMENTS;
    tile.x_lead = lead_of(&tile.src, w);
    tile.y_lead = lead_of(&tile.dst, h);
    bool stream = work->parameters[STREAM] && ((uintptr_t)tile.dst.data | tile.dst.stride) % 4 == 0;
    for (size_t item = begin; item < end; item++) {
        tile.x = part_of(w, item / down, across, w / across, tile.x_lead);
        tile.y = part_of(h, item % down, down, tile_h, tile.y_lead);
        if (w < BLOCK || h < BLOCK)
            transpose_thin(&tile);
        else if (stream)
            transpose_streamed(&tile);
        else
            transpose_cached(&tile);
    }
    if (stream)
        stream_fence();
}
