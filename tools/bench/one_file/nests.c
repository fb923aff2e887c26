/* BabelStream's and PolyBench's loops, nested in the order that those have them, and the solver's.
 * Their arrays are restrict, and the outermost loop that is independent is the parallel one. */
#include "tools/bench/one_file/nests.h"

#define heat OWN(heat_item)
#define spmv OWN(spmv_item)
#define axpby OWN(axpby_item)
#include "tools/bench/one_file/solver.c" /* NOLINT(bugprone-suspicious-include) */
#undef heat
#undef spmv
#undef axpby

#define VECTOR double *restrict
#define PARALLEL _Pragma("omp parallel for")

NEST(copy)
{
    VECTOR a = arrays[0], *restrict c = arrays[1];
    PARALLEL
    for (int i = 0; i < n; i++)
        c[i] = a[i];
}

NEST(mul)
{
    VECTOR c = arrays[0], *restrict b = arrays[1];
    PARALLEL
    for (int i = 0; i < n; i++)
        b[i] = ALPHA * c[i];
}

NEST(add)
{
    VECTOR a = arrays[0], *restrict b = arrays[1], *restrict c = arrays[2];
    PARALLEL
    for (int i = 0; i < n; i++)
        c[i] = a[i] + b[i];
}

NEST(triad)
{
    VECTOR b = arrays[0], *restrict c = arrays[1], *restrict a = arrays[2];
    PARALLEL
    for (int i = 0; i < n; i++)
        a[i] = b[i] + ALPHA * c[i];
}

NEST(dot)
{
    VECTOR a = arrays[0], *restrict b = arrays[1];
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    *(double *)arrays[2] = sum;
}

NEST(gemm)
{
    double(*restrict a)[n] = arrays[0], (*restrict b)[n] = arrays[1], (*restrict c)[n] = arrays[2];
    PARALLEL
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            c[i][j] *= BETA;
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                c[i][j] += ALPHA * a[i][k] * b[k][j];
    }
}

NEST(two_products)
{
    double(*restrict a)[n] = arrays[0], (*restrict b)[n] = arrays[1], (*restrict c)[n] = arrays[2];
    double(*restrict product)[n] = arrays[3], (*restrict d)[n] = arrays[4];
    PARALLEL
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            product[i][j] = 0;
            for (int k = 0; k < n; k++)
                product[i][j] += ALPHA * a[i][k] * b[k][j];
        }
    }
    PARALLEL
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            d[i][j] *= BETA;
            for (int k = 0; k < n; k++)
                d[i][j] += product[i][k] * c[k][j];
        }
    }
}

NEST(syrk)
{
    double(*restrict a)[n] = arrays[0], (*restrict c)[n] = arrays[1];
#pragma omp parallel for schedule(static, 4) /* since the rows grow */
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i; j++)
            c[i][j] *= BETA;
        for (int k = 0; k < n; k++)
            for (int j = 0; j <= i; j++)
                c[i][j] += ALPHA * a[i][k] * a[j][k];
    }
}

NEST(atax)
{
    double(*restrict a)[n] = arrays[0], *restrict x = arrays[1], *y = arrays[2];
    for (int j = 0; j < n; j++)
        y[j] = 0;
#pragma omp parallel for reduction(+ : y[:n])
    for (int i = 0; i < n; i++) {
        double product = 0;
        for (int j = 0; j < n; j++)
            product += a[i][j] * x[j];
        for (int j = 0; j < n; j++)
            y[j] += a[i][j] * product;
    }
}

NEST(mvt)
{
    double(*restrict a)[n] = arrays[0], *restrict y1 = arrays[1], *restrict y2 = arrays[2];
    VECTOR x1 = arrays[3], *restrict x2 = arrays[4];
    PARALLEL
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            x1[i] += a[i][j] * y1[j];
    PARALLEL
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            x2[i] += a[j][i] * y2[j];
}

NEST(gesummv)
{
    double(*restrict a)[n] = arrays[0], (*restrict b)[n] = arrays[1];
    VECTOR x = arrays[2], *restrict y = arrays[3];
    PARALLEL
    for (int i = 0; i < n; i++) {
        double first = 0, second = 0;
        for (int j = 0; j < n; j++) {
            first += a[i][j] * x[j];
            second += b[i][j] * x[j];
        }
        y[i] = ALPHA * first + BETA * second;
    }
}

/* The stencils make one step there and one back. */

NEST(jacobi_1d)
{
    for (int half = 0; half < 2; half++) {
        VECTOR a = arrays[half], *restrict b = arrays[!half];
        PARALLEL
        for (int i = 1; i < n - 1; i++)
            b[i] = 0.33333 * (a[i - 1] + a[i] + a[i + 1]);
    }
}

NEST(jacobi_2d)
{
    for (int half = 0; half < 2; half++) {
        double(*restrict a)[n] = arrays[half], (*restrict b)[n] = arrays[!half];
        PARALLEL
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                b[i][j] = 0.2 * (a[i][j] + a[i][j - 1] + a[i][j + 1] + a[i + 1][j] + a[i - 1][j]);
    }
}

NEST(heat_3d)
{
    for (int half = 0; half < 2; half++) {
        double(*restrict a)[n][n] = arrays[half], (*restrict b)[n][n] = arrays[!half];
        PARALLEL
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                for (int k = 1; k < n - 1; k++)
                    b[i][j][k] = 0.125 * (a[i + 1][j][k] - 2 * a[i][j][k] + a[i - 1][j][k]) +
                                 0.125 * (a[i][j + 1][k] - 2 * a[i][j][k] + a[i][j - 1][k]) +
                                 0.125 * (a[i][j][k + 1] - 2 * a[i][j][k] + a[i][j][k - 1]) +
                                 a[i][j][k];
    }
}

NEST(fdtd_2d)
{
    double(*restrict hz)[n] = arrays[0], (*restrict ex)[n] = arrays[1],
                     (*restrict ey)[n] = arrays[2];
    for (int j = 0; j < n; j++)
        ey[0][j] = ALPHA;
    PARALLEL
    for (int i = 1; i < n; i++)
        for (int j = 0; j < n; j++)
            ey[i][j] -= 0.5 * (hz[i][j] - hz[i - 1][j]);
    PARALLEL
    for (int i = 0; i < n; i++)
        for (int j = 1; j < n; j++)
            ex[i][j] -= 0.5 * (hz[i][j] - hz[i][j - 1]);
    PARALLEL
    for (int i = 0; i < n - 1; i++)
        for (int j = 0; j < n - 1; j++)
            hz[i][j] -= 0.7 * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
}

NEST(heat)
{
    const size_t side = (size_t)n;
    for (int half = 0; half < 2; half++) {
        double(*restrict u)[n][n] = arrays[half], (*restrict v)[n][n] = arrays[!half];
        PARALLEL
        for (size_t z = 0; z < side; z++)
            for (size_t y = 0; y < side; y++)
                for (size_t x = 0; x < side; x++)
                    OWN(heat_item)(x, y, z, side, side, side, RATE, u, v);
    }
}

NEST(spmv)
{
    const int32_t *restrict starts = arrays[0], *restrict columns = arrays[1];
    VECTOR values = arrays[2], *restrict x = arrays[3], *restrict y = arrays[4];
    PARALLEL
    for (size_t i = 0; i < (size_t)n; i++)
        OWN(spmv_item)(i, (size_t)n, starts, columns, values, x, y);
}

NEST(axpby)
{
    VECTOR x = arrays[0], *restrict y = arrays[1];
    PARALLEL
    for (size_t i = 0; i < (size_t)n; i++)
        OWN(axpby_item)(i, (size_t)n, ALPHA, x, BETA, y);
}
