/* Vectors of REAL, for the unit that a CPU source is being compiled for. */
#ifndef XOVER_KERNELS_BLAS_REAL_H
#define XOVER_KERNELS_BLAS_REAL_H

#include "kernels/arithmetic.h"

typedef REAL real;
typedef real reals __attribute__((vector_size(XOVER_VECTOR_BYTES)));

enum {
    WIDTH = XOVER_VECTOR_BYTES / REAL_BYTES,
    WORDS = REAL_BYTES / 4 /* in a real */
};

static inline real load_one(const void *from)
{
    real value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline reals load_reals(const void *from)
{
    return (reals)load_vector(from);
}

static inline void store_reals(void *to, reals value)
{
    store_vector(to, (vector_u32)value);
}

/* Reads `count` reals, at most a vector's, and gives 0 in the other lanes. */
static inline reals load_some_reals(const void *from, size_t count)
{
    return (reals)load_some_floats(from, count * WORDS);
}

static inline void store_some_reals(void *to, reals value, size_t count)
{
    store_some_floats(to, (vector_f32)value, count * WORDS);
}

static inline reals spread(real value)
{
    return value - (reals){0};
}

/* one * other + addend, fused where the unit can. */
static inline reals fuse(reals one, reals other, reals addend)
{
#if REAL_BYTES == 4
    return multiply_add(one, other, addend);
#elif XOVER_VECTOR_BYTES == 64
    return _mm512_fmadd_pd(one, other, addend);
#elif XOVER_VECTOR_BYTES == 32
    return _mm256_fmadd_pd(one, other, addend);
#elif defined(__aarch64__)
    return vfmaq_f64(addend, one, other);
#else
    return one * other + addend;
#endif
}

static inline void interleave(reals pair[2], reals one, reals other)
{
#if XOVER_VECTOR_BYTES == 64
    const vector_u32 lane = lane_numbers() / WORDS;
    const vector_u32 low = lane / 2 * WORDS + lane_numbers() % WORDS + lane % 2 * LANES;
    pair[0] = (reals)_mm512_permutex2var_ps((__m512)one, (__m512i)low, (__m512)other);
    pair[1] = (reals)_mm512_permutex2var_ps((__m512)one, (__m512i)(low + LANES / 2), (__m512)other);
#elif XOVER_VECTOR_BYTES == 32 && REAL_BYTES == 4
    const __m256 low = _mm256_unpacklo_ps(one, other), high = _mm256_unpackhi_ps(one, other);
    pair[0] = _mm256_permute2f128_ps(low, high, 0x20);
    pair[1] = _mm256_permute2f128_ps(low, high, 0x31);
#elif XOVER_VECTOR_BYTES == 32
    const __m256d low = _mm256_unpacklo_pd(one, other), high = _mm256_unpackhi_pd(one, other);
    pair[0] = _mm256_permute2f128_pd(low, high, 0x20);
    pair[1] = _mm256_permute2f128_pd(low, high, 0x31);
#elif REAL_BYTES == 4
    pair[0] = (reals){one[0], other[0], one[1], other[1]};
    pair[1] = (reals){one[2], other[2], one[3], other[3]};
#else
    pair[0] = (reals){one[0], other[0]};
    pair[1] = (reals){one[1], other[1]};
#endif
}

/* Interleaving the halves of a square, once for each bit of its side, transposes it. */
static ALWAYS_INLINE void transpose_square(reals square[WIDTH])
{
#pragma GCC unroll 4
    for (size_t bit = 1; bit < WIDTH; bit *= 2) {
        reals next[WIDTH];
#pragma GCC unroll 8
        for (size_t i = 0; i < WIDTH / 2; i++)
            interleave(&next[2 * i], square[i], square[WIDTH / 2 + i]);
#pragma GCC unroll 16
        for (size_t i = 0; i < WIDTH; i++)
            square[i] = next[i];
    }
}

/* The address need not lie in any array. */
static ALWAYS_INLINE void prefetch_past(const void *address, size_t bytes)
{
    __builtin_prefetch((const void *)((uintptr_t)address + bytes));
}

#endif
