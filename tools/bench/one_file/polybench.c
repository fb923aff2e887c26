/* The steps of ten PolyBench kernels, on square grids and matrices. */
#include <stddef.h>

/* 2mm is two of these. */
#pragma xover map(j < n, i < n) inout(c) allow(fma) sizes(4096, 800 * 800)
void gemm(int j, int i, int n, double alpha, double beta, const double a[n][n],
          const double b[n][n], double c[n][n])
{
    double sum = beta * c[i][j];
    for (int k = 0; k < n; k++)
        sum += alpha * a[i][k] * b[k][j];
    c[i][j] = sum;
}

#pragma xover map(j < n, i < n) inout(c) allow(fma) sizes(4096, 1 << 18)
void syrk(int j, int i, int n, double alpha, double beta, const double a[n][n], double c[n][n])
{
    if (j > i)
        return;
    double sum = beta * c[i][j];
    for (int k = 0; k < n; k++)
        sum += alpha * a[i][k] * a[j][k];
    c[i][j] = sum;
}

#pragma xover map(i < n) accumulate(y) allow(fma) sizes(64, 2048)
void atax(int i, int n, const double a[n][n], const double x[n], double y[n])
{
    double product = 0;
    for (int j = 0; j < n; j++)
        product += a[i][j] * x[j];
    for (int j = 0; j < n; j++)
        y[j] += a[i][j] * product;
}

#pragma xover map(i < n) inout(x) allow(fma) sizes(64, 2048)
void mvt_rows(int i, int n, const double a[n][n], const double y[n], double x[n])
{
    double sum = x[i];
    for (int j = 0; j < n; j++)
        sum += a[i][j] * y[j];
    x[i] = sum;
}

#pragma xover map(i < n) inout(x) allow(fma) sizes(64, 2048)
void mvt_columns(int i, int n, const double a[n][n], const double y[n], double x[n])
{
    double sum = x[i];
    for (int j = 0; j < n; j++)
        sum += a[j][i] * y[j];
    x[i] = sum;
}

#pragma xover map(i < n) out(y) allow(fma) sizes(64, 2048)
void gesummv(int i, int n, double alpha, double beta, const double a[n][n], const double b[n][n],
             const double x[n], double y[n])
{
    double first = 0, second = 0;
    for (int j = 0; j < n; j++) {
        first += a[i][j] * x[j];
        second += b[i][j] * x[j];
    }
    y[i] = alpha * first + beta * second;
}

#pragma xover map(1 <= i < n - 1) inout(b) allow(fma) sizes(256, 1 << 18)
void jacobi_1d(int i, int n, const double a[n], double b[n])
{
    b[i] = 0.33333 * (a[i - 1] + a[i] + a[i + 1]);
}

#pragma xover map(1 <= j < n - 1, 1 <= i < n - 1) inout(b) allow(fma) sizes(4096, 1 << 21)
void jacobi_2d(int j, int i, int n, const double a[n][n], double b[n][n])
{
    b[i][j] = 0.2 * (a[i][j] + a[i][j - 1] + a[i][j + 1] + a[i + 1][j] + a[i - 1][j]);
}

#pragma xover map(1 <= k < n - 1, 1 <= j < n - 1, 1 <= i < n - 1) inout(b) allow(fma)
#pragma xover sizes(4096, 1 << 21)
void heat_3d(int k, int j, int i, int n, const double a[n][n][n], double b[n][n][n])
{
    const double here = a[i][j][k];
    b[i][j][k] = 0.125 * (a[i + 1][j][k] - 2 * here + a[i - 1][j][k]) +
                 0.125 * (a[i][j + 1][k] - 2 * here + a[i][j - 1][k]) +
                 0.125 * (a[i][j][k + 1] - 2 * here + a[i][j][k - 1]) + here;
}

#pragma xover map(j < n, i < n) inout(ex, ey) allow(fma) sizes(4096, 1 << 21)
void fdtd_electric(int j, int i, int n, double source, const double hz[n][n], double ex[n][n],
                   double ey[n][n])
{
    if (i == 0)
        ey[i][j] = source;
    else
        ey[i][j] -= 0.5 * (hz[i][j] - hz[i - 1][j]);
    if (j > 0)
        ex[i][j] -= 0.5 * (hz[i][j] - hz[i][j - 1]);
}

#pragma xover map(j < n - 1, i < n - 1) inout(hz) allow(fma) sizes(4096, 1 << 21)
void fdtd_magnetic(int j, int i, int n, const double ex[n][n], const double ey[n][n],
                   double hz[n][n])
{
    hz[i][j] -= 0.7 * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
}
