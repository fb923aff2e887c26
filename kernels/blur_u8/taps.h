/* Weighted sums of vectors of bytes, from which both of blur_u8's CPU methods are made. */
#ifndef XOVER_KERNELS_BLUR_TAPS_H
#define XOVER_KERNELS_BLUR_TAPS_H

#include "kernels/blur_u8/blur.h"
#include "kernels/vector.h"

enum {
    STEP = XOVER_VECTOR_BYTES
};

typedef uint16_t vector_u16 __attribute__((vector_size(XOVER_VECTOR_BYTES)));

/* A 16-bit sum for each byte of a vector, in an order that only `narrow` knows. */
struct sums {
    vector_u16 first, second;
};

/* For any radius but 0. */
cpu_function XOVER_UNIT(blur_any_radius);

#if XOVER_VECTOR_BYTES == 64
#define INTRINSIC(name) _mm512_##name
typedef __m512i native_vector;
#elif XOVER_VECTOR_BYTES == 32
#define INTRINSIC(name) _mm256_##name
typedef __m256i native_vector;
#endif

/* (one + other) * weight, for a weight of at most 64. */
static inline struct sums weigh_pair(vector_u32 one, vector_u32 other, uint16_t weight)
{
#ifdef INTRINSIC
    const native_vector a = (native_vector)one, b = (native_vector)other;
    const native_vector weights = INTRINSIC(set1_epi8)((char)weight);
    return (struct sums){
        (vector_u16)INTRINSIC(maddubs_epi16)(INTRINSIC(unpacklo_epi8)(a, b), weights),
        (vector_u16)INTRINSIC(maddubs_epi16)(INTRINSIC(unpackhi_epi8)(a, b), weights)};
#else
    const vector_u16 a = (vector_u16)one, b = (vector_u16)other;
    return (struct sums){((a & 0xff) + (b & 0xff)) * weight, ((a >> 8) + (b >> 8)) * weight};
#endif
}

/* For each two bytes, the first times weights[0] plus the second times weights[1]. */
static inline vector_u16 weigh_neighbours(vector_u32 bytes, const uint8_t *weights)
{
#ifdef INTRINSIC
    return (vector_u16)INTRINSIC(maddubs_epi16)(
        (native_vector)bytes, INTRINSIC(set1_epi16)((short)(weights[0] | weights[1] << 8)));
#else
    return ((vector_u16)bytes & 0xff) * weights[0] + ((vector_u16)bytes >> 8) * weights[1];
#endif
}

/* Compilers would load the vector again for each use, and most of these span two cache lines. */
static inline vector_u32 load_once(const uint8_t *from)
{
    vector_u32 bytes = load_vector(from);
#ifdef INTRINSIC
    __asm__("" : "+v"(bytes));
#endif
    return bytes;
}

/* The bytes of sums that are all below 256. */
static inline vector_u32 narrow(vector_u16 first, vector_u16 second)
{
#ifdef INTRINSIC
    return (vector_u32)INTRINSIC(packus_epi16)((native_vector)first, (native_vector)second);
#else
    return (vector_u32)(first | second << 8);
#endif
}

static inline struct sums add_sums(struct sums one, struct sums other)
{
    return (struct sums){one.first + other.first, one.second + other.second};
}

/* Reads `count` bytes, fewer than a vector's. */
static inline vector_u32 load_some_bytes(const uint8_t *from, size_t count)
{
#if XOVER_VECTOR_BYTES == 64
    return (vector_u32)_mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)count), from);
#else
    vector_u32 bytes = {0};
    memcpy(&bytes, from, count);
    return bytes;
#endif
}

/* Writes `count` bytes, or a vector's if that is fewer. */
static inline void store_some_bytes(uint8_t *to, vector_u32 bytes, size_t count)
{
    if (count >= STEP) {
        store_vector(to, bytes);
        return;
    }
#if XOVER_VECTOR_BYTES == 64
    _mm512_mask_storeu_epi8(to, _bzhi_u64(UINT64_MAX, (unsigned)count), (__m512i)bytes);
#else
    memcpy(to, &bytes, count);
#endif
}

#endif
