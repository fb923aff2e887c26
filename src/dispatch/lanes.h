/* Arithmetic on four floats at once, in what every x86-64 and AArch64 processor has. */
#ifndef XOVER_DISPATCH_LANES_H
#define XOVER_DISPATCH_LANES_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    LANE_COUNT = 4
};

typedef float lanes __attribute__((vector_size(LANE_COUNT * sizeof(float))));
typedef int32_t integer_lanes __attribute__((vector_size(LANE_COUNT * sizeof(int32_t))));

static inline size_t lanes_round_up(size_t count)
{
    return (count + LANE_COUNT - 1) / LANE_COUNT * LANE_COUNT;
}

static inline lanes lanes_load(const float *from)
{
    lanes value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void lanes_store(float *to, lanes value)
{
    memcpy(to, &value, sizeof value);
}

static inline lanes lanes_of(float value)
{
    return (lanes){value, value, value, value};
}

static inline lanes lanes_abs(lanes value)
{
    return (lanes)((integer_lanes)value & INT32_MAX);
}

static inline lanes lanes_min(lanes a, lanes b)
{
#ifdef __SSE2__
    return _mm_min_ps(a, b);
#else
    integer_lanes less = a < b;
    return (lanes)((less & (integer_lanes)a) | (~less & (integer_lanes)b));
#endif
}

static inline lanes lanes_sqrt(lanes value)
{
#ifdef __SSE2__
    return _mm_sqrt_ps(value);
#else
    return (lanes){sqrtf(value[0]), sqrtf(value[1]), sqrtf(value[2]), sqrtf(value[3])};
#endif
}

/* 2 to the power of each lane, to five digits, for powers from -126 to 126. */
static inline lanes lanes_exp2(lanes power)
{
    const int32_t exponent_bias = 127, mantissa_bits = 23;
    integer_lanes biased = __builtin_convertvector(power + 127.5f, integer_lanes);
    lanes part = power - __builtin_convertvector(biased - exponent_bias, lanes);
    lanes square = part * part;
    lanes series = (1.0f + part * 0.69312420f) +
                   square * ((0.24022649f + part * 0.05590643f) + square * 0.00966637f);
    return series * (lanes)(biased << mantissa_bits);
}

/* to += factor * from, over a count that is a multiple of LANE_COUNT. */
static inline void lanes_add_scaled(float *to, const float *from, float factor, size_t count)
{
    for (size_t i = 0; i < count; i += LANE_COUNT)
        lanes_store(to + i, lanes_load(to + i) + factor * lanes_load(from + i));
}

#endif
