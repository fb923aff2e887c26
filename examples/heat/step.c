/* One explicit step of the heat equation in a box, whose walls keep their temperature. */
#include <stddef.h>

#pragma xover map(1 <= x < w - 1, 1 <= y < h - 1, 1 <= z < d - 1) inout(next)
#pragma xover range(rate, 0.11, 0.16) sizes(512, 1 << 24)
void heat_step(size_t x, size_t y, size_t z, size_t w, size_t h, size_t d, double rate,
               const double u[d][h][w], double next[d][h][w])
{
    const double around = u[z][y][x - 1] + u[z][y][x + 1] + u[z][y - 1][x] + u[z][y + 1][x] +
                          u[z - 1][y][x] + u[z + 1][y][x];
    next[z][y][x] = u[z][y][x] + rate * (around - 6 * u[z][y][x]);
}
