/* blur_u8 on the CPU, for one vector unit, with a short way for radius 1 and 2.
 *
 * Their weights are binomial. Both passes then fit 16 bits, and the pass down a column is a chain
 * of additions of each row to the one before, which stays in registers. */
#include "kernels/blur_u8/taps.h"

enum {
    MAX_BINOMIAL_RADIUS = 2,
    MAX_LINKS = 2 * MAX_BINOMIAL_RADIUS,
    BAND_ROWS = 8,       /* walked at a time: with their outputs, they about fit one cache set */
    SEGMENT_BYTES = 4096 /* of a row at a time, which bounds the chains kept between bands */
};

/* What a strip, one vector wide, remembers of the rows above. */
struct chain {
    struct sums links[MAX_LINKS];
};

struct band {
    const uint8_t *src[BAND_ROWS];
    uint8_t *dst; /* NULL while the chains are being filled */
    size_t dst_stride, rows, channels, row_bytes;
    size_t src_ahead, dst_ahead; /* from a byte to the one that the next band will need */
};

static ALWAYS_INLINE vector_u32 advance(struct chain *chain, const vector_u32 *taps, size_t radius)
{
    struct sums sums = weigh_pair(taps[0], taps[2 * radius], 1);
    if (radius == 2)
        sums = add_sums(sums, weigh_pair(taps[1], taps[3], 4));
    sums = add_sums(sums, weigh_pair(taps[radius], taps[radius], radius == 2 ? 3 : 1));
    for (size_t i = 0; i < 2 * radius; i++) {
        const struct sums above = chain->links[i];
        chain->links[i] = sums;
        sums = add_sums(sums, above);
    }
    const uint16_t shift = (uint16_t)(4 * radius), half = (uint16_t)(1 << (shift - 1));
    return narrow((sums.first + half) >> shift, (sums.second + half) >> shift);
}

static inline void prefetch_past(const void *address, size_t bytes)
{
    __builtin_prefetch((const void *)((uintptr_t)address + bytes), 0, 2);
}

/* For a strip whose taps all lie inside the row. */
static ALWAYS_INLINE void walk_strip(struct chain *kept, const struct band *band, size_t x,
                                     size_t rows, size_t radius)
{
    struct chain chain = *kept;
    const size_t channels = band->channels, dst_stride = band->dst_stride;
    uint8_t *const dst = band->dst;
#pragma GCC unroll 8
    for (size_t y = 0; y < rows; y++) {
        const uint8_t *from = band->src[y] + x - radius * channels;
        vector_u32 taps[MAX_LINKS + 1];
        for (size_t tap = 0; tap <= 2 * radius; tap++)
            taps[tap] = load_vector(from + tap * channels);
        prefetch_past(from, band->src_ahead);
        const vector_u32 bytes = advance(&chain, taps, radius);
        if (dst) {
            prefetch_past(dst + y * dst_stride + x, band->dst_ahead);
            store_vector(dst + y * dst_stride + x, bytes);
        }
    }
    *kept = chain;
}

#if XOVER_VECTOR_BYTES == 64
enum {
    HAS_EDGE_STRIPS = true
};

/* The lanes of a vector that starts at `begin` whose bytes lie below `end`. */
static inline uint64_t lanes_below(size_t begin, size_t end)
{
    return _bzhi_u64(UINT64_MAX, (unsigned)min_size(end - min_size(begin, end), STEP));
}

/* The channel of each byte of the strip at x. */
static inline __m512i channels_at(size_t x, size_t channels)
{
#define THIRDS 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2
    static const uint8_t thirds[] = {THIRDS, THIRDS, THIRDS, THIRDS};
    if (channels == 3)
        return _mm512_loadu_si512(thirds + x % 3);
    return _mm512_set1_epi32(0x03020100) & _mm512_set1_epi8((char)(channels - 1));
}

/* For any strip of a row of at least four bytes. Taps outside the row are masked out of the loads,
 * and come from the pixel at that end. */
static ALWAYS_INLINE void walk_edge_strip(struct chain *kept, const struct band *band, size_t x,
                                          size_t radius)
{
    struct chain chain = *kept;
    const size_t channels = band->channels, row_bytes = band->row_bytes, reach = radius * channels;
    const __m512i in_first = channels_at(x, channels);
    const __m512i in_last = _mm512_add_epi8(in_first, _mm512_set1_epi8((char)(4 - channels)));
    uint64_t inside[MAX_LINKS + 1];
    for (size_t tap = 0; tap <= 2 * radius; tap++)
        inside[tap] = lanes_below(x + tap * channels, row_bytes + reach) &
                      ~lanes_below(x + tap * channels, reach);
    for (size_t y = 0; y < band->rows; y++) {
        const uint8_t *row = band->src[y];
        const __m512i first =
            _mm512_shuffle_epi8(_mm512_set1_epi32((int)read_u32(row, 0)), in_first);
        const __m512i last =
            _mm512_shuffle_epi8(_mm512_set1_epi32((int)read_u32(row + row_bytes - 4, 0)), in_last);
        vector_u32 taps[MAX_LINKS + 1];
        for (size_t tap = 0; tap <= 2 * radius; tap++)
            taps[tap] = (vector_u32)_mm512_mask_loadu_epi8(
                tap < radius ? first : last, inside[tap],
                (const void *)((uintptr_t)row + x + tap * channels - reach));
        const vector_u32 bytes = advance(&chain, taps, radius);
        if (band->dst)
            _mm512_mask_storeu_epi8(band->dst + y * band->dst_stride + x, inside[radius],
                                    (__m512i)bytes);
    }
    *kept = chain;
}
#else
enum {
    HAS_EDGE_STRIPS = false
};
#endif

static ALWAYS_INLINE void walk_band(struct chain *chains, const struct band *band, size_t left,
                                    size_t right, size_t radius)
{
    for (size_t x = left; x < right; x += STEP, chains++) {
#if XOVER_VECTOR_BYTES == 64
        if (x == 0 || x + STEP + radius * band->channels > band->row_bytes) {
            walk_edge_strip(chains, band, x, radius);
            continue;
        }
#endif
        const size_t at = min_size(x, right - STEP);
        if (band->rows == BAND_ROWS && band->dst)
            walk_strip(chains, band, at, BAND_ROWS, radius);
        else
            walk_strip(chains, band, at, band->rows, radius);
    }
}

/* The first 2 * radius rows that it reads only fill the chains. */
static ALWAYS_INLINE void walk_segment(const xover_work *work, struct area area, size_t radius)
{
    const xover_value *src = &work->arguments[SRC], *dst = &work->arguments[DST];
    struct chain chains[SEGMENT_BYTES / STEP];
    memset(chains, 0, (area.right - area.left + STEP - 1) / STEP * sizeof *chains);
    struct band band = {.dst_stride = dst->stride,
                        .rows = 2 * radius,
                        .channels = work->shape[CHANNELS],
                        .row_bytes = work->shape[W] * work->shape[CHANNELS],
                        .src_ahead = BAND_ROWS * src->stride,
                        .dst_ahead = BAND_ROWS * dst->stride};
    for (size_t read = 0, y = area.top;;) {
        for (size_t i = 0; i < band.rows; i++)
            band.src[i] = row_of(src, clamp_tap(area.top, read++, radius, work->shape[H]));
        walk_band(chains, &band, area.left, area.right, radius);
        if (y == area.bottom)
            return;
        band.dst = row_of(dst, y);
        band.rows = min_size(BAND_ROWS, area.bottom - y);
        y += band.rows;
    }
}

/* Without edge strips, the area is at least a vector wide and its taps lie inside the row. */
static void blur_binomial(const xover_work *work, struct area area)
{
    for (size_t left = area.left; left < area.right; left += SEGMENT_BYTES) {
        const struct area segment = {left, min_size(left + SEGMENT_BYTES, area.right), area.top,
                                     area.bottom};
        if (work->shape[RADIUS] == 1)
            walk_segment(work, segment, 1);
        else
            walk_segment(work, segment, 2);
    }
}

void XOVER_UNIT(blur)(const xover_work *work, size_t begin, size_t end)
{
    const size_t radius = work->shape[RADIUS], reach = radius * work->shape[CHANNELS];
    const size_t row_bytes = work->shape[W] * work->shape[CHANNELS];
    if (radius == 0) {
        for (size_t y = begin; y < end; y++)
            memcpy(row_of(&work->arguments[DST], y), row_of(&work->arguments[SRC], y), row_bytes);
    } else if (radius > MAX_BINOMIAL_RADIUS || row_bytes < (HAS_EDGE_STRIPS ? 4 : 4 * STEP)) {
        XOVER_UNIT(blur_area)(work, (struct area){0, row_bytes, begin, end});
    } else if (HAS_EDGE_STRIPS) {
        blur_binomial(work, (struct area){0, row_bytes, begin, end});
    } else {
        /* The ends go the long way: as much of them as takes one vector with its taps. */
        const size_t edge = STEP - reach;
        blur_binomial(work, (struct area){edge, row_bytes - edge, begin, end});
        XOVER_UNIT(blur_area)(work, (struct area){0, edge, begin, end});
        XOVER_UNIT(blur_area)(work, (struct area){row_bytes - edge, row_bytes, begin, end});
    }
}
