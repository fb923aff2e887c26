/* resize_bgr_u8 on the CPU, for one vector unit. */
#include "kernels/resize_bgr_u8/resize.h"
#include "kernels/vector.h"

enum {
    TABLE_COLUMNS = 1024 /* whose source offsets are worked out at a time: 8 KiB of stack */
};

/* convert_group does LANES pixels. On x86 it needs no lower clamp: the minimum passes a NaN on,
 * which converts to the most negative integer, and packing saturates what is negative to 0. */
#ifdef __x86_64__
static inline __m128 load_pixel(const char *row, size_t offset)
{
    __m128 pixel;
    memcpy(&pixel, row + offset, sizeof pixel);
    return pixel;
}

#define BGR_OF_RGBA _mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1)
#endif

#if XOVER_VECTOR_BYTES == 64
/* Every fourth pixel, which packing then interleaves into order. */
static inline __m512i scale_pixels(const char *row, const size_t *offsets)
{
    __m512 pixels = _mm512_broadcast_f32x4(load_pixel(row, offsets[0]));
    pixels = _mm512_mask_broadcast_f32x4(pixels, 0x00f0, load_pixel(row, offsets[4]));
    pixels = _mm512_mask_broadcast_f32x4(pixels, 0x0f00, load_pixel(row, offsets[8]));
    pixels = _mm512_mask_broadcast_f32x4(pixels, 0xf000, load_pixel(row, offsets[12]));
    __m512 full = _mm512_set1_ps(255.0f);
    return _mm512_cvttps_epi32(_mm512_min_ps(full, _mm512_mul_ps(pixels, full)));
}

static inline void convert_group(uint8_t *to, const char *row, const size_t *offsets)
{
    __m512i rgba = _mm512_packus_epi16(
        _mm512_packs_epi32(scale_pixels(row, offsets), scale_pixels(row, offsets + 1)),
        _mm512_packs_epi32(scale_pixels(row, offsets + 2), scale_pixels(row, offsets + 3)));
    __m512i bgr = _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0),
        _mm512_shuffle_epi8(rgba, _mm512_broadcast_i32x4(BGR_OF_RGBA)));
    _mm512_mask_storeu_epi32(to, 0x0fff, bgr);
}
#elif XOVER_VECTOR_BYTES == 32
static inline __m256i scale_pixels(const char *row, const size_t *offsets)
{
    __m256 pixels = _mm256_set_m128(load_pixel(row, offsets[4]), load_pixel(row, offsets[0]));
    __m256 full = _mm256_set1_ps(255.0f);
    return _mm256_cvttps_epi32(_mm256_min_ps(full, _mm256_mul_ps(pixels, full)));
}

static inline void convert_group(uint8_t *to, const char *row, const size_t *offsets)
{
    __m256i rgba = _mm256_packus_epi16(
        _mm256_packs_epi32(scale_pixels(row, offsets), scale_pixels(row, offsets + 1)),
        _mm256_packs_epi32(scale_pixels(row, offsets + 2), scale_pixels(row, offsets + 3)));
    __m256i bgr = _mm256_permutevar8x32_epi32(
        _mm256_shuffle_epi8(rgba, _mm256_broadcastsi128_si256(BGR_OF_RGBA)),
        _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
    __m128i low = _mm256_castsi256_si128(bgr), high = _mm256_extracti128_si256(bgr, 1);
    memcpy(to, &low, 16);
    memcpy(to + 16, &high, 8);
}
#elif defined(__x86_64__)
static inline __m128i scale_pixel(const char *row, size_t offset)
{
    __m128 full = _mm_set1_ps(255.0f);
    __m128i rgba = _mm_cvttps_epi32(_mm_min_ps(full, _mm_mul_ps(load_pixel(row, offset), full)));
    return _mm_shuffle_epi32(rgba, _MM_SHUFFLE(3, 0, 1, 2));
}

static inline void convert_group(uint8_t *to, const char *row, const size_t *offsets)
{
    __m128i packed = _mm_packus_epi16(
        _mm_packs_epi32(scale_pixel(row, offsets[0]), scale_pixel(row, offsets[1])),
        _mm_packs_epi32(scale_pixel(row, offsets[2]), scale_pixel(row, offsets[3])));
    uint32_t bgra[4];
    memcpy(bgra, &packed, sizeof bgra);
    /* Each pixel's alpha is overwritten by the next pixel. */
    for (size_t i = 0; i < 3; i++)
        memcpy(to + i * DST_PIXEL_BYTES, &bgra[i], 4);
    memcpy(to + 3 * DST_PIXEL_BYTES, &bgra[3], DST_PIXEL_BYTES);
}
#else
static inline void convert_group(uint8_t *to, const char *row, const size_t *offsets)
{
    for (size_t i = 0; i < LANES; i++) {
        vector_f32 scaled = (vector_f32)load_vector(row + offsets[i]) * 255.0f;
        vector_i32 positive = (vector_i32)scaled & (scaled > 0.0f), over = scaled > 255.0f;
        vector_i32 rgba =
            __builtin_convertvector((vector_f32)(positive & ~over), vector_i32) | over;
        for (size_t channel = 0; channel < DST_PIXEL_BYTES; channel++)
            to[i * DST_PIXEL_BYTES + channel] = (uint8_t)rgba[2 - channel];
    }
}
#endif

/* Asks for the lines that a group will read. */
static inline void prefetch_group(const char *row, const size_t *offsets)
{
    if (offsets[LANES] - offsets[0] > LANES * LINE_BYTES) {
        for (size_t i = 0; i < LANES; i++)
            __builtin_prefetch(row + offsets[i], 0, 2);
    } else {
        for (size_t offset = offsets[0]; offset < offsets[LANES]; offset += LINE_BYTES)
            __builtin_prefetch(row + offset, 0, 2);
    }
}

/* There are at least LANES offsets. `next_row` is prefetched, unless it is NULL. */
static inline void convert_row(uint8_t *to, const char *row, const char *next_row,
                               const size_t *offsets, size_t count)
{
    if (count < LANES) {
        uint8_t group[LANES * DST_PIXEL_BYTES];
        convert_group(group, row, offsets);
        memcpy(to, group, count * DST_PIXEL_BYTES);
        return;
    }
    /* The last group overlaps the one before it. */
    size_t last = count - LANES;
    for (size_t x = 0; x < last; x += LANES) {
        if (next_row)
            prefetch_group(next_row, offsets + x);
        convert_group(to + x * DST_PIXEL_BYTES, row, offsets + x);
    }
    convert_group(to + last * DST_PIXEL_BYTES, row, offsets + last);
}

/* i * numerator / denominator for one i after another, without dividing. */
struct ratio {
    size_t value, remainder, step, step_remainder, denominator;
};

static inline struct ratio ratio_at(size_t i, size_t numerator, size_t denominator)
{
    return (struct ratio){.value = i * numerator / denominator,
                          .remainder = i * numerator % denominator,
                          .step = numerator / denominator,
                          .step_remainder = numerator % denominator,
                          .denominator = denominator};
}

static inline size_t ratio_next(struct ratio *ratio)
{
    size_t value = ratio->value;
    ratio->remainder += ratio->step_remainder;
    bool carry = ratio->remainder >= ratio->denominator;
    ratio->remainder -= carry ? ratio->denominator : 0;
    ratio->value += ratio->step + carry;
    return value;
}

void XOVER_UNIT(resize_bgr)(const xover_work *work, size_t begin, size_t end)
{
    const xover_value src = work->arguments[SRC], dst = work->arguments[DST];
    const size_t src_h = work->shape[SRC_H], dst_w = work->shape[DST_W];
    const bool flip = work->arguments[FLIP].u32, prefetch = work->parameters[PREFETCH];
    const char *top = row_of(&src, flip ? src_h - 1 : 0);
    const ptrdiff_t stride = (ptrdiff_t)(flip ? -src.stride : src.stride);
    struct ratio column = ratio_at(0, work->shape[SRC_W], dst_w);
    for (size_t x = 0; x < dst_w; x += TABLE_COLUMNS) {
        size_t offsets[TABLE_COLUMNS], count = min_size(TABLE_COLUMNS, dst_w - x);
        memset(offsets, 0, LANES * sizeof offsets[0]);
        for (size_t i = 0; i < count; i++)
            offsets[i] = ratio_next(&column) * SRC_PIXEL_BYTES;

        struct ratio row = ratio_at(begin, src_h, work->shape[DST_H]);
        size_t previous_sy = SIZE_MAX;
        for (size_t y = begin; y < end; y++) {
            uint8_t *to = (uint8_t *)row_of(&dst, y) + x * DST_PIXEL_BYTES;
            size_t sy = ratio_next(&row);
            const char *next_row =
                prefetch && y + 1 < end ? top + (ptrdiff_t)row.value * stride : NULL;
            if (sy == previous_sy)
                memcpy(to, to - dst.stride, count * DST_PIXEL_BYTES);
            else
                convert_row(to, top + (ptrdiff_t)sy * stride, next_row, offsets, count);
            previous_sy = sy;
        }
    }
}
