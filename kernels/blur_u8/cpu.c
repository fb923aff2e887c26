/* blur_u8 on the CPU, for one vector unit, with a short way for radius 1 and 2.
 *
 * Their weights are binomial. Both passes then fit 16 bits, and the pass down a column is a chain
 * of additions of each row to the one before, which stays in registers. */
#include "kernels/blur_u8/taps.h"

enum {
    MAX_BINOMIAL_RADIUS = 2,
    MAX_LINKS = 2 * MAX_BINOMIAL_RADIUS,
    MAX_REACH = MAX_BINOMIAL_RADIUS * BLUR_MAX_CHANNELS,
    MIN_ROW_BYTES = XOVER_VECTOR_BYTES == 64 ? 4 : STEP + 2 * MAX_REACH, /* for walk_end */
    MIN_ALIGNED_ROW_BYTES = 8 * STEP, /* aligning the stores costs one more strip */
    BAND_ROWS = 8, /* walked at a time: with their outputs, they about fit one cache set */
    PREFETCHED_IMAGE_BYTES = 8 << 20, /* a smaller one is likely to be in a cache */
    SET_BYTES = 4096,                 /* rows this far apart fall into one set of the first cache */
    SEGMENT_BYTES = 4096 /* of a row at a time, which bounds the chains kept between bands */
};

_Static_assert(BAND_ROWS > MAX_LINKS, "a whole band is never the one that fills the chains");

/* A rectangle of the image, in bytes and rows. */
struct area {
    size_t left, right, top, bottom;
};

/* What a strip, one vector wide, remembers of the rows above. */
struct chain {
    struct sums links[MAX_LINKS];
};

struct band {
    const uint8_t *src[BAND_ROWS];
    uint8_t *dst; /* NULL while the chains are being filled */
    size_t src_stride, dst_stride, rows, channels, row_bytes;
    size_t skew; /* the strip at x has aligned stores if x + skew is whole vectors */
    bool stream, prefetch;
};

/* Takes a row's sums across, and gives the blurred row that is `radius` above it. */
static ALWAYS_INLINE struct sums advance(struct chain *chain, struct sums sums, size_t radius)
{
    for (size_t i = 0; i < 2 * radius; i++) {
        const struct sums above = chain->links[i];
        chain->links[i] = sums;
        sums = add_sums(sums, above);
    }
    const uint16_t shift = (uint16_t)(4 * radius), half = (uint16_t)(1 << (shift - 1));
    return (struct sums){(sums.first + half) >> shift, (sums.second + half) >> shift};
}

static ALWAYS_INLINE vector_u32 blur_taps(struct chain *chain, const vector_u32 *taps,
                                          size_t radius)
{
    struct sums sums = weigh_pair(taps[0], taps[2 * radius], 1);
    if (radius == 2)
        sums = add_sums(sums, weigh_pair(taps[1], taps[3], 4));
    sums = add_sums(sums, weigh_pair(taps[radius], taps[radius], radius == 2 ? 3 : 1));
    sums = advance(chain, sums, radius);
    return narrow(sums.first, sums.second);
}

/* With one channel, taps are neighbours. Even and odd pixels are then summed apart, each load
 * serving two taps, and nothing is shuffled. */
static ALWAYS_INLINE vector_u32 blur_grey(struct chain *chain, const uint8_t *from, size_t radius)
{
    static const uint8_t padded_weights[][7] = {{0, 1, 2, 1, 0}, {0, 1, 4, 6, 4, 1, 0}};
    const uint8_t *weights = padded_weights[radius - 1] + 1;
    struct sums sums = {{0}, {0}};
#pragma GCC unroll 3
    for (size_t tap = 0; tap <= 2 * radius; tap += 2) {
        const vector_u32 bytes = load_once(from + tap);
        sums.first += weigh_neighbours(bytes, weights + tap);
        sums.second += weigh_neighbours(bytes, weights + tap - 1);
    }
    sums = advance(chain, sums, radius);
    return (vector_u32)(sums.first | sums.second << 8);
}

static ALWAYS_INLINE void prefetch_past(const void *address, size_t bytes)
{
    __builtin_prefetch((const void *)((uintptr_t)address + bytes), 0, 2);
}

/* The strip at x, whose taps all lie inside the band's rows. */
static ALWAYS_INLINE void walk_rows(struct chain *kept, const struct band *band, size_t x,
                                    size_t radius, bool is_grey, bool is_whole)
{
    struct chain chain = *kept;
    const size_t channels = is_grey ? 1 : band->channels, dst_stride = band->dst_stride;
    const size_t rows = is_whole ? BAND_ROWS : band->rows;
    const bool stream = band->stream && (x + band->skew) % STEP == 0;
    uint8_t *const dst = band->dst;
#pragma GCC unroll 2
    for (size_t y = 0; y < rows; y++) {
        const uint8_t *from = band->src[y] + x - radius * channels;
        vector_u32 taps[MAX_LINKS + 1];
        for (size_t tap = 0; tap <= 2 * radius && !is_grey; tap++)
            taps[tap] = load_once(from + tap * channels);
        const vector_u32 bytes =
            is_grey ? blur_grey(&chain, from, radius) : blur_taps(&chain, taps, radius);
        if (is_whole || dst)
            put_vector(dst + y * dst_stride + x, bytes, stream);
    }
    *kept = chain;
}

static ALWAYS_INLINE void walk_strip(struct chain *chain, const struct band *band, size_t x,
                                     size_t radius)
{
    const bool is_whole = band->rows == BAND_ROWS;
    if (band->channels == 1 && is_whole)
        walk_rows(chain, band, x, radius, true, true);
    else if (band->channels == 1)
        walk_rows(chain, band, x, radius, true, false);
    else if (is_whole)
        walk_rows(chain, band, x, radius, false, true);
    else
        walk_rows(chain, band, x, radius, false, false);
}

#if XOVER_VECTOR_BYTES == 64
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
    return _mm512_add_epi8(_mm512_set1_epi32(0x03020100), _mm512_set1_epi8((char)(x % 4))) &
           _mm512_set1_epi8((char)(channels - 1));
}

static inline __m512i spread_pixel(const uint8_t *four_bytes, __m512i order)
{
    return _mm512_shuffle_epi8(_mm512_set1_epi32((int)read_u32(four_bytes, 0)), order);
}

/* A strip at either end of the row, or both. Taps outside the row are masked out of the loads, and
 * come from the pixel at that end. */
static ALWAYS_INLINE void walk_end(struct chain *kept, const struct band *band, size_t x,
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
        const __m512i first = spread_pixel(row, in_first);
        const __m512i last = spread_pixel(row + row_bytes - 4, in_last);
        vector_u32 taps[MAX_LINKS + 1];
        for (size_t tap = 0; tap <= 2 * radius; tap++)
            taps[tap] = (vector_u32)_mm512_mask_loadu_epi8(
                tap < radius ? first : last, inside[tap],
                (const void *)((uintptr_t)row + x + tap * channels - reach));
        const vector_u32 bytes = blur_taps(&chain, taps, radius);
        if (band->dst)
            _mm512_mask_storeu_epi8(band->dst + y * band->dst_stride + x, inside[radius],
                                    (__m512i)bytes);
    }
    *kept = chain;
}
#else
/* A strip whose taps pass one end of the row. It is walked in a copy, where the pixel at that end
 * is repeated: four bytes at a time, of which the next store covers any too many. */
static ALWAYS_INLINE void walk_end(struct chain *chain, const struct band *band, size_t x,
                                   size_t radius)
{
    uint8_t copies[BAND_ROWS][2 * STEP + 4 * MAX_REACH];
    const size_t channels = band->channels, row_bytes = band->row_bytes;
    const size_t copied_bytes = STEP + 2 * MAX_REACH;
    x = min_size(x, row_bytes - STEP);
    const size_t first = x < MAX_REACH ? 0 : row_bytes - copied_bytes;
    struct band padded = *band;
    padded.dst = band->dst ? band->dst + first : NULL;
    padded.stream = false;
    for (size_t y = 0; y < band->rows; y++) {
        const uint8_t *from = band->src[y] + first;
        uint8_t *to = copies[y] + MAX_REACH;
        for (size_t i = radius; i > 0; i--) {
            memcpy(to - i * channels, from, 4);
            memcpy(to + copied_bytes + i * channels - 4, from + copied_bytes - 4, 4);
        }
        memcpy(to, from, copied_bytes);
        padded.src[y] = to;
    }
    walk_strip(chain, &padded, x - first, radius);
}
#endif

/* As much of the next band as a strip has, but along one row: the processor's own prefetcher falls
 * behind on many short rows at once. */
static ALWAYS_INLINE void prefetch_run(const struct band *band, size_t x, size_t y)
{
    for (size_t at = x; at < x + band->rows * STEP; at += LINE_BYTES) {
        prefetch_past(band->src[0], (band->rows + y) * band->src_stride + at);
        if (!band->stream)
            prefetch_past(band->dst, (band->rows + y) * band->dst_stride + at);
    }
}

/* The last strip may run on into the next segment, which writes the same bytes. */
static ALWAYS_INLINE void walk_band(struct chain *chains, const struct band *band, size_t left,
                                    size_t right, size_t radius)
{
    const size_t reach = radius * band->channels;
    size_t ahead_x = left, ahead_y = 0;
    for (size_t x = left; x < right; x += STEP - (x + band->skew) % STEP, chains++) {
        if (band->prefetch && band->dst) {
            prefetch_run(band, ahead_x, ahead_y);
            ahead_x += band->rows * STEP;
            ahead_y += ahead_x >= right;
            ahead_x = ahead_x >= right ? left : ahead_x;
        }
        if (x < reach || x + STEP + reach > band->row_bytes)
            walk_end(chains, band, x, radius);
        else
            walk_strip(chains, band, x, radius);
    }
}

static struct band first_band(const xover_work *work)
{
    const xover_value *dst = &work->arguments[DST];
    const size_t row_bytes = work->shape[W] * work->shape[CHANNELS];
    const bool is_aligned = dst->stride % STEP == 0 && row_bytes >= MIN_ALIGNED_ROW_BYTES;
    return (struct band){.src_stride = work->arguments[SRC].stride,
                         .dst_stride = dst->stride,
                         .rows = 2 * work->shape[RADIUS],
                         .channels = work->shape[CHANNELS],
                         .row_bytes = row_bytes,
                         .skew = is_aligned ? (uintptr_t)dst->data % STEP : 0,
                         .stream = is_aligned && work->parameters[STREAM],
                         .prefetch = row_bytes * work->shape[H] >= PREFETCHED_IMAGE_BYTES};
}

/* The first 2 * radius rows that it reads only fill the chains. */
static ALWAYS_INLINE void walk_segment(const xover_work *work, struct area area, size_t radius)
{
    struct chain chains[SEGMENT_BYTES / STEP + 1];
    struct band band = first_band(work);
    /* A strip narrower than a cache line needs its lines again, before other rows evict them. */
    const bool is_crowded =
        band.prefetch && XOVER_VECTOR_BYTES < LINE_BYTES && band.src_stride % SET_BYTES == 0;
    const size_t most_rows = is_crowded ? BAND_ROWS / 2 : BAND_ROWS;
    memset(chains, 0, (area.right - area.left + band.skew + STEP - 1) / STEP * sizeof *chains);
    for (size_t read = 0, y = area.top;;) {
        for (size_t i = 0; i < band.rows; i++)
            band.src[i] =
                row_of(&work->arguments[SRC], clamp_tap(area.top, read++, radius, work->shape[H]));
        walk_band(chains, &band, area.left, area.right, radius);
        if (y == area.bottom)
            return;
        band.dst = row_of(&work->arguments[DST], y);
        band.rows = min_size(most_rows, area.bottom - y);
        y += band.rows;
    }
}

void XOVER_UNIT(blur)(const xover_work *work, size_t begin, size_t end)
{
    const size_t radius = work->shape[RADIUS], row_bytes = work->shape[W] * work->shape[CHANNELS];
    if (radius == 0) {
        for (size_t y = begin; y < end; y++)
            memcpy(row_of(&work->arguments[DST], y), row_of(&work->arguments[SRC], y), row_bytes);
        return;
    }
    if (radius > MAX_BINOMIAL_RADIUS || row_bytes < MIN_ROW_BYTES) {
        XOVER_UNIT(blur_any_radius)(work, begin, end);
        return;
    }
    for (size_t left = 0; left < row_bytes; left += SEGMENT_BYTES) {
        const struct area segment = {left, min_size(left + SEGMENT_BYTES, row_bytes), begin, end};
        if (radius == 1)
            walk_segment(work, segment, 1);
        else
            walk_segment(work, segment, 2);
    }
    if (work->parameters[STREAM])
        stream_fence();
}
