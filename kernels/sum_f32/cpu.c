/* sum_f32 on the CPU, for one vector unit.
 *
 * Short blocks are summed in single precision and their sums in double, so that no element passes
 * through more than about 30 roundings, whatever n is. */
#include "kernels/arithmetic.h"
#include "kernels/sum_f32/sum.h"

enum {
    CHAINS = 8, /* of additions that do not wait for each other */
    STEP = CHAINS * LANES,
    BLOCK = 16 * STEP
};

/* Adds values half a turn apart, then a quarter, and so on. The result is thus the same if all the
 * chains' lanes, taken as one ring, are rotated. */
static ALWAYS_INLINE float fold(const vector_f32 sums[CHAINS])
{
    typedef float quad __attribute__((vector_size(16)));
    const vector_f32 folded =
        ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
    quad quads[LANES / 4];
    memcpy(quads, &folded, sizeof quads);
    for (size_t distance = LANES / 8; distance > 0; distance /= 2)
        for (size_t i = 0; i < distance; i++)
            quads[i] += quads[i + distance];
    return (quads[0][0] + quads[0][2]) + (quads[0][1] + quads[0][3]);
}

/* With zeros in the lanes left empty. */
static inline vector_f32 shift_lanes_up(vector_f32 value, size_t distance)
{
#if XOVER_VECTOR_BYTES == 64
    return _mm512_maskz_expand_ps((__mmask16)(~0u << distance), value);
#else
    const vector_i32 from = (vector_i32)lane_numbers() - (int32_t)distance;
#if XOVER_VECTOR_BYTES == 32
    value = _mm256_permutevar8x32_ps(value, (__m256i)from);
#else
    value = (vector_f32){value[0], value[from[1] & 3], value[from[2] & 3], value[from[3] & 3]};
#endif
    return (vector_f32)((vector_i32)value & (from >= 0));
#endif
}

/* Element i goes to place i + skew of the ring. A skew that aligns the loads nearly doubles their
 * rate, and does not change the sum. It needs `count` to be at least a vector. */
static ALWAYS_INLINE float sum_block(const char *in, size_t count, size_t skew)
{
    vector_f32 sums[CHAINS];
    for (size_t i = 0; i < CHAINS; i++)
        sums[i] = broadcast(0);
    size_t at = 0;
    if (skew) {
        /* The ring is turned back by a whole vector, so that the aligned loads start in chain 0. */
        sums[CHAINS - 1] = shift_lanes_up(load_floats(in), skew);
        at = LANES - skew;
    }
    for (; at + STEP <= count; at += STEP)
        for (size_t i = 0; i < CHAINS; i++)
            sums[i] += load_floats(in + (at + i * LANES) * sizeof(float));
#pragma GCC unroll 8
    for (size_t i = 0; i < CHAINS; i++, at += LANES) {
        if (at + LANES <= count)
            sums[i] += load_floats(in + at * sizeof(float));
        else if (at < count)
            sums[i] += load_some_floats(in + at * sizeof(float), count - at);
    }
    return fold(sums);
}

void XOVER_UNIT(sum)(const xover_work *work, size_t begin, size_t end)
{
    const char *in = work->arguments[IN].const_data;
    const size_t skew = ((uintptr_t)in / sizeof(float) + begin) % LANES;
    double total = 0;
    for (; begin + BLOCK <= end; begin += BLOCK)
        total += sum_block(in + begin * sizeof(float), BLOCK, skew);
    if (begin < end)
        total += sum_block(in + begin * sizeof(float), end - begin, end - begin < STEP ? 0 : skew);
    memcpy(work->partial, &total, sizeof total);
}
