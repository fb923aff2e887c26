/* The five kernels of BabelStream. */
#include <stddef.h>

#pragma xover map(i < n) out(c) sizes(1024, 1 << 25)
void stream_copy(size_t i, size_t n, const double a[n], double c[n])
{
    c[i] = a[i];
}

#pragma xover map(i < n) out(b) sizes(1024, 1 << 25)
void stream_mul(size_t i, size_t n, double scalar, const double c[n], double b[n])
{
    b[i] = scalar * c[i];
}

#pragma xover map(i < n) out(c) sizes(1024, 1 << 25)
void stream_add(size_t i, size_t n, const double a[n], const double b[n], double c[n])
{
    c[i] = a[i] + b[i];
}

#pragma xover map(i < n) out(a) allow(fma) sizes(1024, 1 << 25)
void stream_triad(size_t i, size_t n, double scalar, const double b[n], const double c[n],
                  double a[n])
{
    a[i] = b[i] + scalar * c[i];
}

#pragma xover map(i < n) reduce(+) allow(fma) sizes(1024, 1 << 25)
double stream_dot(size_t i, size_t n, const double a[n], const double b[n])
{
    return a[i] * b[i];
}
