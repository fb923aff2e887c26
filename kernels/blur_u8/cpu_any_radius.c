/* blur_u8 on the CPU at any radius, for one vector unit: down the columns, then across.
 *
 * The first pass's 16-bit sums are kept as a plane of high bytes and one of low bytes. The second
 * pass is then the same filter of bytes on each, and nothing needs 32 bits. */
#include "kernels/blur_u8/taps.h"

enum {
    MAX_TAPS = 2 * BLUR_MAX_RADIUS + 1,
    MARGIN = BLUR_MAX_RADIUS * BLUR_MAX_CHANNELS,
    SEGMENT_BYTES = 2048 /* of a row at a time, so that the planes stay in the first-level cache */
};

/* A segment's byte x is at MARGIN + x. */
struct planes {
    _Alignas(LINE_BYTES) uint8_t high[MARGIN + SEGMENT_BYTES + 2 * MARGIN + STEP];
    _Alignas(LINE_BYTES) uint8_t low[MARGIN + SEGMENT_BYTES + 2 * MARGIN + STEP];
};

struct filter {
    size_t radius, channels, row_bytes;
    uint16_t weights[BLUR_MAX_RADIUS + 1]; /* the centre's is halved, as it is paired with itself */
};

static ALWAYS_INLINE void filter_down(struct planes *planes, size_t place,
                                      const struct filter *filter, const uint8_t *const *centre,
                                      size_t x, size_t count)
{
    struct sums sums = {{0}, {0}};
    for (size_t tap = 0; tap <= filter->radius; tap++) {
        const uint8_t *above = *(centre - tap) + x, *below = centre[tap] + x;
        sums = add_sums(sums,
                        weigh_pair(count < STEP ? load_some_bytes(above, count) : load_once(above),
                                   count < STEP ? load_some_bytes(below, count) : load_once(below),
                                   filter->weights[tap]));
    }
    store_vector(planes->high + place, narrow(sums.first >> 8, sums.second >> 8));
    store_vector(planes->low + place, narrow(sums.first & 0xff, sums.second & 0xff));
}

static inline vector_u32 filter_across(const struct planes *planes, size_t place,
                                       const struct filter *filter)
{
    struct sums high = {{0}, {0}}, low = high;
    for (size_t tap = 0; tap <= filter->radius; tap++) {
        const size_t left = place - tap * filter->channels, right = place + tap * filter->channels;
        high = add_sums(high, weigh_pair(load_once(planes->high + left),
                                         load_once(planes->high + right), filter->weights[tap]));
        low = add_sums(low, weigh_pair(load_once(planes->low + left),
                                       load_once(planes->low + right), filter->weights[tap]));
    }
    const uint16_t half = BLUR_HALF >> 8;
    return narrow((high.first + (low.first >> 8) + half) >> 8,
                  (high.second + (low.second >> 8) + half) >> 8);
}

static ALWAYS_INLINE void copy_pixel(uint8_t *to, const uint8_t *pixel, size_t channels,
                                     size_t copies)
{
    uint8_t kept[BLUR_MAX_CHANNELS];
    memcpy(kept, pixel, channels);
    for (size_t i = 0; i < copies; i++)
        memcpy(to + i * channels, kept, channels);
}

static void repeat_pixel(uint8_t *to, const uint8_t *pixel, const struct filter *filter)
{
    if (filter->channels == 1)
        copy_pixel(to, pixel, 1, filter->radius);
    else if (filter->channels == 2)
        copy_pixel(to, pixel, 2, filter->radius);
    else if (filter->channels == 3)
        copy_pixel(to, pixel, 3, filter->radius);
    else
        copy_pixel(to, pixel, 4, filter->radius);
}

/* Fills the planes for the row's bytes from `left` to `right`, and as far around as taps reach. */
static inline void fill_planes(struct planes *planes, const struct filter *filter,
                               const uint8_t *const *centre, size_t left, size_t right)
{
    const size_t reach = filter->radius * filter->channels, origin = MARGIN - left;
    const size_t begin = left - min_size(left, reach);
    const size_t end = min_size(right + reach, filter->row_bytes);
    if (end - begin < STEP) {
        filter_down(planes, origin + begin, filter, centre, begin, end - begin);
    } else {
        for (size_t x = begin; x + STEP < end; x += STEP)
            filter_down(planes, origin + x, filter, centre, x, STEP);
        filter_down(planes, origin + end - STEP, filter, centre, end - STEP, STEP);
    }
    uint8_t *const both[] = {planes->high, planes->low};
    for (size_t i = 0; i < XOVER_COUNT(both); i++) {
        if (left < reach)
            repeat_pixel(both[i] + (origin - reach), both[i] + origin, filter);
        if (right + reach > end)
            repeat_pixel(both[i] + (origin + end), both[i] + (origin + end - filter->channels),
                         filter);
    }
}

void XOVER_UNIT(blur_any_radius)(const xover_work *work, size_t begin, size_t end)
{
    const size_t radius = work->shape[RADIUS], channels = work->shape[CHANNELS];
    struct filter filter = {radius, channels, work->shape[W] * channels, {0}};
    memcpy(filter.weights, blur_weights[radius], sizeof filter.weights);
    filter.weights[0] /= 2;
    struct planes planes = {{0}, {0}};
    for (size_t left = 0; left < filter.row_bytes; left += SEGMENT_BYTES) {
        const size_t right = min_size(left + SEGMENT_BYTES, filter.row_bytes);
        for (size_t y = begin; y < end; y++) {
            const uint8_t *rows[MAX_TAPS];
            for (size_t tap = 0; tap <= 2 * radius; tap++)
                rows[tap] =
                    row_of(&work->arguments[SRC], clamp_tap(y, tap, radius, work->shape[H]));
            fill_planes(&planes, &filter, rows + radius, left, right);
            uint8_t *dst = row_of(&work->arguments[DST], y);
            for (size_t x = left; x < right; x += STEP)
                store_some_bytes(dst + x, filter_across(&planes, MARGIN + x - left, &filter),
                                 right - x);
        }
    }
}
