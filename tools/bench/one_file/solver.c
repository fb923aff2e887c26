/* A heat step with fixed walls, and the steps of a sparse solver. Its dot product is stream_dot. */
#include "tools/bench/one_file/inputs.h"

#pragma xover map(x < w, y < h, z < d) out(v) range(rate, 0.11, 0.15) allow(fma)
#pragma xover sizes(4096, 1 << 22)
void heat(size_t x, size_t y, size_t z, size_t w, size_t h, size_t d, double rate,
          const double u[d][h][w], double v[d][h][w])
{
    const double here = u[z][y][x];
    if (x == 0 || x == w - 1 || y == 0 || y == h - 1 || z == 0 || z == d - 1) {
        v[z][y][x] = here;
        return;
    }
    const double around = u[z][y][x - 1] + u[z][y][x + 1] + u[z][y - 1][x] + u[z][y + 1][x] +
                          u[z - 1][y][x] + u[z + 1][y][x];
    v[z][y][x] = here + rate * (around - 6 * here);
}

#pragma xover map(i < n) out(y) inputs(make_matrix) allow(fma) sizes(1024, 1 << 20)
void spmv(size_t i, size_t n, const int32_t starts[n + 1], const int32_t columns[7 * n],
          const double values[7 * n], const double x[n], double y[n])
{
    double sum = 0;
    for (int32_t k = starts[i]; k < starts[i + 1]; k++)
        sum += values[k] * x[columns[k]];
    y[i] = sum;
}

#pragma xover map(i < n) inout(y) allow(fma) sizes(1024, 1 << 22)
void axpby(size_t i, size_t n, double a, const double x[n], double b, double y[n])
{
    y[i] = a * x[i] + b * y[i];
}
