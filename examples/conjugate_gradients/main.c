/* Solves A x = 1 by conjugate gradients. The matrix and the vectors are buffers, so only two
 * numbers an iteration leave the device. To calibrate: xover calibrate --module
 * ./libsparse_module.so */
#include "matrix.h"
#include "sparse.xover.h"

#include <math.h>
#include <stdio.h>

enum {
    N = 32 * 64,
    MOST_ITERATIONS = 100
};

enum array {
    STARTS,
    COLUMNS,
    VALUES,
    X,
    R,
    P,
    Q,
    ARRAY_COUNT
};

static int32_t starts[N + 1], columns[MOST_IN_A_ROW * N];
static real values[MOST_IN_A_ROW * N], x[N], r[N], p[N], q[N];

static xover_status solve(xover_context *ctx, const xover_value *a,
                          const xover_call_options *options, int *iterations)
{
    xover_status status = XOVER_OK;
    real residual = N, curvature = 0, next = 0;
    for (; residual > 1e-20 && *iterations < MOST_ITERATIONS && !status; ++*iterations) {
        status = multiply_with(ctx, N, a[STARTS], a[COLUMNS], a[VALUES], a[P], a[Q],
                               xover_array(&curvature), options);
        if (!status)
            status = descend_with(ctx, N, residual / curvature, a[P], a[Q], a[X], a[R],
                                  xover_array(&next), options);
        if (!status)
            status = turn_with(ctx, N, next / residual, a[R], a[P], options);
        residual = next;
    }
    return status;
}

static real largest_error(void)
{
    real largest = 0;
    for (size_t row = 0; row < N; row++) {
        real sum = 0;
        for (int32_t k = starts[row]; k < starts[row + 1]; k++)
            sum += values[k] * x[columns[k]];
        largest = fabs(sum - 1) <= largest ? largest : fabs(sum - 1);
    }
    return largest;
}

int main(void)
{
    void *const data[] = {starts, columns, values, x, r, p, q};
    const size_t bytes[] = {sizeof starts, sizeof columns, sizeof values, sizeof x,
                            sizeof r,      sizeof p,       sizeof q};
    make_matrix(N, starts, columns, values);
    for (size_t i = 0; i < N; i++)
        r[i] = p[i] = 1;

    xover_decision ran = {.struct_size = sizeof ran};
    const xover_call_options options = {.struct_size = sizeof options, .decision = &ran};
    xover_value arrays[ARRAY_COUNT] = {0};
    xover_context *ctx = NULL;
    int iterations = 0;
    xover_status status = xover_open(NULL, &ctx);
    for (int i = 0; i < ARRAY_COUNT && !status; i++)
        status = xover_buffer_wrap(ctx, data[i], bytes[i], 1, 0, &arrays[i].buffer);
    if (!status)
        status = solve(ctx, arrays, &options, &iterations);
    if (status)
        fprintf(stderr, "%s\n", xover_last_error());
    for (int i = 0; i < ARRAY_COUNT; i++)
        xover_buffer_destroy(arrays[i].buffer); /* which brings x home */

    const bool is_right = !status && largest_error() < 1e-9;
    printf("%d iterations: %s on %s\n", iterations, is_right ? "right" : "WRONG", ran.device);
    xover_close(ctx);
    return !is_right;
}
