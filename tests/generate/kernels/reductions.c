/* Reductions, for the tests of generated code. */
#include <math.h>
#include <xover/item.h>

static float add(float a, float b)
{
    return a + b;
}

#pragma xover map(i < n) reduce(add, 0)
float dot(size_t i, size_t n, const float x[n], const float y[n])
{
    return x[i] * y[i];
}

static float smaller(float a, float b)
{
    return a < b ? a : b;
}

#pragma xover map(i < n) reduce(smaller, INFINITY) inout(values)
float double_and_find_least(size_t i, size_t n, float values[n])
{
    values[i] *= 2;
    return values[i];
}

static uint64_t add_counts(uint64_t a, uint64_t b)
{
    return a + b;
}

#pragma xover map(x < w, y < h) reduce(add_counts, 0)
uint64_t count_rises(size_t x, size_t y, size_t w, size_t h, const uint8_t image[h][w])
{
    return image[y][xover_clamp(x + 2, w)] > image[y][x];
}
