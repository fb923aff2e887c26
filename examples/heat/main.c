/* Cools a cube. Its two grids are buffers, so they stay on whichever device runs the steps.
 * To calibrate: xover calibrate --module ./libheat_module.so */
#include "step.xover.h"

#include <math.h>
#include <stdio.h>

enum {
    SIDE = 33,
    STEPS = 20
};

static const double RATE = 0.125, PI = 3.14159265358979323846;

/* Half a sine wave in each direction keeps its shape as it cools. */
static xover_status warm_up(xover_buffer *grid)
{
    void *data;
    xover_status status = xover_buffer_host(grid, XOVER_WRITE, &data);
    double(*u)[SIDE][SIDE] = status ? NULL : data;
    for (int z = 0; u && z < SIDE; z++)
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++)
                u[z][y][x] =
                    sin(PI * x / (SIDE - 1)) * sin(PI * y / (SIDE - 1)) * sin(PI * z / (SIDE - 1));
    return status;
}

int main(void)
{
    xover_decision ran = {.struct_size = sizeof ran};
    const xover_call_options options = {.struct_size = sizeof options, .decision = &ran};
    xover_context *ctx = NULL;
    xover_buffer *grids[2] = {NULL, NULL};
    void *result = NULL;
    xover_status status = xover_open(NULL, &ctx);
    for (int i = 0; i < 2 && !status; i++)
        status = xover_buffer_create(ctx, SIDE * sizeof(double), SIDE * SIDE, &grids[i]);
    if (!status)
        status = warm_up(grids[0]);
    for (int step = 0; step < STEPS && !status; step++)
        status = heat_step_with(ctx, SIDE, SIDE, SIDE, RATE, xover_in_buffer(grids[step % 2]),
                                xover_in_buffer(grids[1 - step % 2]), &options);
    if (!status)
        status = xover_buffer_host(grids[STEPS % 2], XOVER_READ, &result);

    const double expected = pow(1 - 6 * RATE * (1 - cos(PI / (SIDE - 1))), STEPS);
    const double centre = status ? 0 : ((const double *)result)[SIDE * SIDE * SIDE / 2];
    const bool is_right = fabs(centre - expected) < 1e-12;
    if (status)
        fprintf(stderr, "%s\n", xover_last_error());
    else
        printf("after %d steps the centre is at %.6f: %s on %s\n", STEPS, centre,
               is_right ? "right" : "WRONG", ran.device);
    xover_buffer_destroy(grids[0]);
    xover_buffer_destroy(grids[1]);
    xover_close(ctx);
    return !is_right;
}
