/* Stencils, for the tests of generated code. */
#include <xover/item.h>

#pragma xover map(x < w, y < h) out(dst)
void laplace(size_t x, size_t y, size_t w, size_t h, const float src[h][w], float dst[h][w])
{
    dst[y][x] = src[y][xover_clamp(x - 1, w)] + src[y][xover_clamp(x + 1, w)] +
                src[xover_clamp(y - 1, h)][x] + src[xover_clamp(y + 1, h)][x] - 4 * src[y][x];
}

#pragma xover map(x < w, y < h) out(dst) halo(1)
void box_3x3(int64_t x, int64_t y, size_t w, size_t h, const uint8_t src[h][w], uint8_t dst[h][w])
{
    int total = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            total += src[xover_clamp(y + dy, h)][xover_clamp(x + dx, w)];
    dst[y][x] = (uint8_t)(total / 9);
}

#pragma xover map(i < n) out(sums) halo(radius) shape(n = size, radius = 4)
void window(size_t i, size_t n, size_t radius, const uint32_t values[n], uint32_t sums[n])
{
    sums[i] = 0;
    for (size_t k = 0; k <= 2 * radius; k++)
        sums[i] += values[xover_clamp(i + k - radius, n)];
}
