/* The three passes of an iteration of conjugate gradients. */
#include "matrix.h"

/* q = A p. It returns p . q. */
#pragma xover map(i < n) out(q) reduce(+) inputs(make_matrix) sizes(256, 1 << 22)
real multiply(size_t i, size_t n, const int32_t starts[n + 1],
              const int32_t columns[MOST_IN_A_ROW * n], const real values[MOST_IN_A_ROW * n],
              const real p[n], real q[n])
{
    real sum = 0;
    for (int32_t k = starts[i]; k < starts[i + 1]; k++)
        sum += values[k] * p[columns[k]];
    q[i] = sum;
    return p[i] * sum;
}

/* Moves the solution along p. It returns the square of the new residual. */
#pragma xover map(i < n) inout(x, r) reduce(+) sizes(256, 1 << 22)
real descend(size_t i, size_t n, real alpha, const real p[n], const real q[n], real x[n], real r[n])
{
    x[i] += alpha * p[i];
    r[i] -= alpha * q[i];
    return r[i] * r[i];
}

#pragma xover map(i < n) inout(p) sizes(256, 1 << 22)
void turn(size_t i, size_t n, real beta, const real r[n], real p[n])
{
    p[i] = r[i] + beta * p[i];
}
