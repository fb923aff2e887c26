/* Counts bytes without scattered stores, on AVX-512 with VBMI2, BITALG and GFNI.
 *
 * Bytes are sorted into four quarters by their top two bits. In a quarter, a byte becomes a 64-bit
 * word with the bit of its bin set, and carry-save adders count all 64 bit positions at once. The
 * method is Harold Aptroot's histogram by positional population count. */
#ifndef XOVER_KERNELS_HISTOGRAM_BIT_PLANES_H
#define XOVER_KERNELS_HISTOGRAM_BIT_PLANES_H

#include "kernels/histogram_u8/histogram.h"
#include "kernels/vector.h"

#define WITH_BIT_PLANES __attribute__((target("avx512vbmi,avx512vbmi2,avx512bitalg,gfni,popcnt")))

enum {
    QUARTERS = 4,
    QUARTER_BINS = BINS / QUARTERS,
    PLANES = 4,                   /* ones, twos, fours and eights */
    GROUP_BYTES = 8 << PLANES,    /* that yield one vector of sixteens */
    RUN_BYTES = 31 * GROUP_BYTES, /* a group adds up to 8 to a counter of one byte */
    BATCH_BYTES = 8192,           /* sorted at a time: they stay in the first-level cache */
    QUARTER_BYTES = BATCH_BYTES + 2 * GROUP_BYTES
};

static inline bool has_bit_planes(void)
{
    return __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
           __builtin_cpu_supports("avx512bitalg") && __builtin_cpu_supports("gfni");
}

/* Byte i of the result is how many of the eight words have bit i set. */
WITH_BIT_PLANES static inline __m512i count_positions(__m512i words)
{
    const __m512i first_bytes = _mm512_set1_epi64(0x3830282018100800);
    const __m512i transpose =
        _mm512_add_epi8(first_bytes, _mm512_mullo_epi64(_mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0),
                                                        _mm512_set1_epi8(1)));
    const __m512i each_bit = _mm512_set1_epi64((long long)0x8040201008040201);
    return _mm512_popcnt_epi8(
        _mm512_gf2p8affine_epi64_epi8(each_bit, _mm512_permutexvar_epi8(transpose, words), 0));
}

/* Adds two vectors of bits to a plane, and returns the carries. */
WITH_BIT_PLANES static inline __m512i add_bits(__m512i *plane, __m512i one, __m512i other)
{
    /* The carry is the majority; found from the sum, it needs no copy of a register. */
    *plane = _mm512_ternarylogic_epi64(*plane, one, other, 0x96);
    return _mm512_ternarylogic_epi64(one, other, *plane, 0xd4);
}

/* A rotation reads only the low six bits of each word, so loads one byte apart cover all bytes. */
WITH_BIT_PLANES static inline __m512i add_four(__m512i planes[PLANES], const uint8_t *bytes)
{
    __m512i bits[4];
    for (size_t i = 0; i < 4; i++)
        bits[i] = _mm512_rolv_epi64(_mm512_set1_epi64(1), _mm512_loadu_si512(bytes + i));
    const __m512i twos = add_bits(&planes[0], bits[0], bits[1]);
    return add_bits(&planes[1], twos, add_bits(&planes[0], bits[2], bits[3]));
}

WITH_BIT_PLANES static inline __m512i add_eight(__m512i planes[PLANES], const uint8_t *bytes)
{
    const __m512i fours = add_four(planes, bytes);
    return add_bits(&planes[2], fours, add_four(planes, bytes + 4));
}

/* Counts whole groups, and reads 7 bytes past the last. */
WITH_BIT_PLANES static inline void count_run(uint32_t counts[QUARTER_BINS], const uint8_t *bytes,
                                             size_t count)
{
    __m512i planes[PLANES] = {{0}}, sixteens = {0}, rest = {0};
    for (size_t at = 0; at < count; at += GROUP_BYTES) {
        const __m512i eights = add_eight(planes, bytes + at);
        const __m512i carries = add_bits(&planes[3], eights, add_eight(planes, bytes + at + 64));
        sixteens = _mm512_add_epi8(sixteens, count_positions(carries));
    }
    for (size_t i = PLANES; i-- > 0;)
        rest = _mm512_add_epi8(_mm512_add_epi8(rest, rest), count_positions(planes[i]));
    uint8_t high[QUARTER_BINS], low[QUARTER_BINS];
    _mm512_storeu_si512(high, sixteens);
    _mm512_storeu_si512(low, rest);
    for (size_t bin = 0; bin < QUARTER_BINS; bin++)
        counts[bin] += 16u * high[bin] + low[bin];
}

WITH_BIT_PLANES static ALWAYS_INLINE void sort_vector(uint8_t *ends[QUARTERS], __m512i bytes,
                                                      uint64_t valid)
{
    const uint64_t top = _mm512_movepi8_mask(bytes);
    const uint64_t next = _mm512_movepi8_mask(_mm512_add_epi8(bytes, bytes));
    const uint64_t members[QUARTERS] = {~(top | next) & valid, ~top & next, top & ~next,
                                        top & next};
    for (size_t i = 0; i < QUARTERS; i++) {
        _mm512_storeu_si512(ends[i], _mm512_mask_compress_epi8(bytes, members[i], bytes));
        ends[i] += __builtin_popcountll(members[i]);
    }
}

WITH_BIT_PLANES static void count_batch(uint32_t counts[BINS], const uint8_t *in, size_t count)
{
    _Alignas(LINE_BYTES) uint8_t quarters[QUARTERS][QUARTER_BYTES];
    uint8_t *ends[QUARTERS] = {quarters[0], quarters[1], quarters[2], quarters[3]};
    size_t at = 0;
    for (; at + 64 <= count; at += 64)
        sort_vector(ends, _mm512_loadu_si512(in + at), UINT64_MAX);
    const uint64_t tail = (UINT64_C(1) << (count - at)) - 1;
    sort_vector(ends, _mm512_maskz_loadu_epi8(tail, in + at), tail);

    /* The last group is filled up with zeros, which are taken off the first bin. */
    size_t padded[QUARTERS];
    for (size_t i = 0; i < QUARTERS; i++) {
        const size_t length = (size_t)(ends[i] - quarters[i]), padding = -length % GROUP_BYTES;
        memset(ends[i], 0, GROUP_BYTES + sizeof(uint64_t));
        counts[i * QUARTER_BINS] -= (uint32_t)padding;
        padded[i] = length + padding;
    }
    for (size_t i = 0; i < QUARTERS; i++)
        for (at = 0; at < padded[i]; at += RUN_BYTES)
            count_run(counts + i * QUARTER_BINS, quarters[i] + at,
                      min_size(RUN_BYTES, padded[i] - at));
}

#endif
