/* Floating-point vector arithmetic, for the kernels whose results have a tolerance. */
#ifndef XOVER_KERNELS_ARITHMETIC_H
#define XOVER_KERNELS_ARITHMETIC_H

#include "kernels/vector.h"

#ifdef __aarch64__
#include <arm_neon.h>
#endif

static inline vector_f32 load_floats(const void *from)
{
    return (vector_f32)load_vector(from);
}

static inline void store_floats(void *to, vector_f32 value)
{
    store_vector(to, (vector_u32)value);
}

/* Reads `count` floats, at most a vector's, and gives 0 in the other lanes. */
static inline vector_f32 load_some_floats(const void *from, size_t count)
{
#if XOVER_VECTOR_BYTES == 64
    return _mm512_maskz_loadu_ps((__mmask16)((1u << count) - 1), from);
#elif XOVER_VECTOR_BYTES == 32
    return _mm256_maskload_ps(from, (__m256i)((vector_i32)lane_numbers() < (int32_t)count));
#else
    return (vector_f32){count > 0 ? read_f32(from, 0) : 0, count > 1 ? read_f32(from, 1) : 0,
                        count > 2 ? read_f32(from, 2) : 0, count > 3 ? read_f32(from, 3) : 0};
#endif
}

static inline void store_some_floats(void *to, vector_f32 value, size_t count)
{
#if XOVER_VECTOR_BYTES == 64
    _mm512_mask_storeu_ps(to, (__mmask16)((1u << count) - 1), value);
#else
    for (size_t i = 0; i < count; i++)
        write_f32(to, i, value[i]);
#endif
}

static inline vector_f32 broadcast(float value)
{
    return value - (vector_f32){0};
}

/* one * other + addend, fused where the unit can. */
static inline vector_f32 multiply_add(vector_f32 one, vector_f32 other, vector_f32 addend)
{
#if XOVER_VECTOR_BYTES == 64
    return _mm512_fmadd_ps(one, other, addend);
#elif XOVER_VECTOR_BYTES == 32
    return _mm256_fmadd_ps(one, other, addend);
#elif defined(__aarch64__)
    return vfmaq_f32(addend, one, other);
#else
    return one * other + addend;
#endif
}

#endif
