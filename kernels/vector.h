/* Vectors as wide as the unit that a CPU source is being compiled for. */
#ifndef XOVER_KERNELS_VECTOR_H
#define XOVER_KERNELS_VECTOR_H

#include "kernels/common.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define ALWAYS_INLINE inline __attribute__((always_inline))

enum {
    LANES = XOVER_VECTOR_BYTES / 4,
    LINE_BYTES = 64 /* of the cache */
};

typedef uint32_t vector_u32 __attribute__((vector_size(XOVER_VECTOR_BYTES)));
typedef int32_t vector_i32 __attribute__((vector_size(XOVER_VECTOR_BYTES)));
typedef float vector_f32 __attribute__((vector_size(XOVER_VECTOR_BYTES)));

static inline size_t min_size(size_t one, size_t other)
{
    return one < other ? one : other;
}

/* From an address up to the next multiple of `alignment`, which is a power of two. */
static inline size_t bytes_to_align(const void *address, size_t alignment)
{
    return -(uintptr_t)address & (alignment - 1);
}

static inline vector_u32 load_vector(const void *from)
{
    vector_u32 value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void store_vector(void *to, vector_u32 value)
{
    memcpy(to, &value, sizeof value);
}

/* Stores past the cache, to an address aligned to the vector. Finish with stream_fence. */
static inline void stream_vector(void *to, vector_u32 value)
{
#if XOVER_VECTOR_BYTES == 64
    _mm512_stream_si512(to, (__m512i)value);
#elif XOVER_VECTOR_BYTES == 32
    _mm256_stream_si256(to, (__m256i)value);
#elif defined(__x86_64__)
    _mm_stream_si128(to, (__m128i)value);
#else
    store_vector(to, value);
#endif
}

/* Orders streaming stores before whatever tells another thread that they are done. */
static inline void stream_fence(void)
{
#ifdef __x86_64__
    _mm_sfence();
#endif
}

static ALWAYS_INLINE void put_vector(void *to, vector_u32 value, bool stream)
{
    if (stream)
        stream_vector(to, value);
    else
        store_vector(to, value);
}

/* to[i] = from[i] + addend, for 32-bit elements; with a constant 0 it is a copy. `to` may be
 * `from`. To stream, it must be aligned to an element. */
static ALWAYS_INLINE void add_run(char *to, const char *from, size_t count, uint32_t addend,
                                  bool stream)
{
    const size_t step = XOVER_VECTOR_BYTES, bytes = count * 4;
    if (count < LANES) {
        for (size_t i = 0; i < count; i++)
            write_u32(to, i, read_u32(from, i) + addend);
        return;
    }
    /* The first and last vectors overlap their neighbours, so that those can be aligned. They are
     * read before and written after the rest, which makes that right in place too. */
    vector_u32 first = load_vector(from) + addend, last = load_vector(from + bytes - step) + addend;
    size_t at = bytes_to_align(to, step) / 4 * 4;
    for (; at + 4 * step <= bytes; at += 4 * step) {
        vector_u32 values[4];
        for (size_t i = 0; i < 4; i++)
            values[i] = load_vector(from + at + i * step) + addend;
        for (size_t i = 0; i < 4; i++)
            put_vector(to + at + i * step, values[i], stream);
    }
    for (; at + step <= bytes; at += step)
        put_vector(to + at, load_vector(from + at) + addend, stream);
    store_vector(to, first);
    store_vector(to + bytes - step, last);
}

/* 0, 1, 2, ... */
static inline vector_u32 lane_numbers(void)
{
    static const uint32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load_vector(numbers);
}

#endif
