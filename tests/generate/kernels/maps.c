/* Maps and gathers, for the tests of generated code. */
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define CHANNELS 3

#pragma xover map(i < n) inout(y) sizes(8, 1 << 20) default(opencl, n >= 5000)
void axpy(size_t i, size_t n, float a, const float x[n], float y[n])
{
    y[i] = a * x[i] + y[i];
}

#pragma xover map(i < n) out(dst) in_place(dst, src) range(src, -4, 4) tolerance(1e-5, 1e-4)
void squash(size_t i, size_t n, const float src[n], float dst[n])
{
    dst[i] = fminf(sqrtf(fabsf(src[i])), 1) + fmaxf(expf(src[i]), 1) + floorf(src[i]);
}

#pragma xover map(x < w, y < h) out(dst) in_place(dst, src)
void swap_red_and_blue(size_t x, size_t y, size_t w, size_t h, const uint8_t src[h][CHANNELS * w],
                       uint8_t dst[h][CHANNELS * w])
{
    const uint8_t red = src[y][3 * x], green = src[y][3 * x + 1], blue = src[y][3 * x + 2];
    dst[y][3 * x] = blue;
    dst[y][3 * x + 1] = green;
    dst[y][3 * x + 2] = red;
}

#pragma xover map(x < w, y < h) out(rows)
void number_rows(size_t x, size_t y, size_t w, size_t h, uint32_t rows[h][w])
{
    rows[y][x] = (uint32_t)(y + 1000000 * x);
}

#pragma xover map(i < n) out(looked_up) range(where, 0, m - 1) require(m > 0)
#pragma xover shape(n = size, m = 1000)
void gather(size_t i, size_t n, size_t m, const int16_t table[m], const uint32_t where[n],
            int16_t looked_up[n])
{
    looked_up[i] = table[where[i]];
}

#pragma xover map(i < n - 1) out(steps)
void differences(int64_t i, size_t n, const double values[n], double steps[n - 1])
{
    steps[i] = values[i + 1] - values[i];
}

#pragma xover map(i < n) out(whole, real)
void every_type(size_t i, size_t n, const unsigned char u8[n], const int8_t i8[n],
                const uint16_t u16[n], const short i16[n], unsigned u32, int i32, uint64_t u64,
                int64_t i64, float f32, double f64, uint64_t whole[n], double real[n])
{
    whole[i] = (uint64_t)(u8[i] + i8[i] + u16[i] + i16[i]) + u32 + (uint64_t)i32 + u64 +
               (uint64_t)i64 + (uint64_t)abs(i8[i]);
    real[i] = f32 + sqrt(f64) * u8[i];
}

/* What follows uses names and pointers that are plain C, but not plain OpenCL or CUDA. */

typedef struct {
    int32_t low, high;
} interval;

static const int32_t weights[] = {3, 5, 7};

static int32_t max(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

static int32_t dot(const int32_t *global, const int32_t constant[3])
{
    return global[0] * constant[0] + global[1] * constant[1] + global[2] * constant[2];
}

static void widen(interval *this, const int32_t *triple)
{
    const int32_t *new = triple + 3;
    this->high = max(this->high, dot(triple, weights));
    this->low = -max(-this->low, dot(new, &weights[0]));
}

#pragma xover map(i < n) out(spans) range(local, -100, 100)
void pointers(size_t i, size_t n, const int32_t local[n][6], int32_t spans[n])
{
    interval half = {0, 0};
    const int32_t *row = local[i];
    const bool is_odd = *(const uint32_t *)row & 1;
    widen(&half, row);
    const int32_t extras[2] = {row[1], row[2]};
    spans[i] = half.high - half.low + extras[is_odd];
}
