/* Lets xover choose among a Halide pipeline's schedules, and checks each of them. */
#include "kernel.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <xover/tuner.h>

enum {
    WIDTH = 101,
    HEIGHT = 75,
    BUDGET_S = 10,
    REPEATS = 3
};

/* A ramp, which a box blur leaves as it is. */
static float ramp(size_t x, size_t y)
{
    return (float)(x + 3 * y);
}

static xover_status fill(xover_buffer *src, xover_buffer *dst)
{
    float *in, *out;
    xover_status status = xover_buffer_host(src, XOVER_WRITE, (void **)&in);
    if (status != XOVER_OK || (status = xover_buffer_host(dst, XOVER_WRITE, (void **)&out)))
        return status;
    for (size_t i = 0; i < (WIDTH + 2) * (HEIGHT + 2); i++)
        in[i] = ramp(i % (WIDTH + 2), i / (WIDTH + 2));
    for (size_t i = 0; i < WIDTH * HEIGHT; i++)
        out[i] = NAN;
    return XOVER_OK;
}

static xover_status check_result(xover_buffer *dst)
{
    float *out;
    xover_status status = xover_buffer_host(dst, XOVER_READ, (void **)&out);
    for (size_t i = 0; status == XOVER_OK && i < WIDTH * HEIGHT; i++)
        if (!(fabsf(out[i] - ramp(i % WIDTH + 1, i / WIDTH + 1)) < 1e-3f))
            status = xover_set_error(XOVER_ERROR_DEVICE, "a pixel is wrong");
    return status;
}

static uint64_t copies(xover_context *ctx)
{
    return xover_count(ctx, XOVER_COUNT_UPLOADS, NULL) +
           xover_count(ctx, XOVER_COUNT_DOWNLOADS, NULL);
}

/* After the first call the buffers are on the device, and stay there. */
static xover_status check_schedule(xover_context *ctx, xover_buffer *src, xover_buffer *dst,
                                   const char *device, const char *schedule)
{
    const uint64_t shape[] = {WIDTH, HEIGHT};
    const xover_value arguments[] = {xover_in_buffer(src), xover_in_buffer(dst)};
    const xover_call_options options = {sizeof options, .device = device, .schedule = schedule};
    xover_status status = fill(src, dst);
    if (status == XOVER_OK)
        status = xover_call(ctx, &blur_kernel, shape, arguments, &options);
    const uint64_t copies_before = copies(ctx);
    for (int i = 0; status == XOVER_OK && i < REPEATS; i++)
        status = xover_call(ctx, &blur_kernel, shape, arguments, &options);
    if (status == XOVER_OK && copies(ctx) != copies_before)
        return xover_set_error(XOVER_ERROR_DEVICE, "resident data was copied");
    if (status == XOVER_OK && (status = check_result(dst)) == XOVER_OK)
        printf("%-8s %-10s right, with no copy\n", device ? device : "dispatch",
               schedule ? schedule : "");
    return status;
}

static xover_status check_schedules(xover_context *ctx)
{
    static const char *const candidates[][2] = {
        {NULL, NULL},           {"cpu", "serial"},       {"cpu", "parallel"},
        {"opencl", "tile_w=8"}, {"opencl", "tile_w=16"}, {"opencl", "tile_w=32"},
        {"cuda", "tile_w=8"},   {"cuda", "tile_w=16"},   {"cuda", "tile_w=32"}};
    xover_buffer *src, *dst; /* xover_close frees them */
    xover_status status = xover_buffer_create(ctx, (WIDTH + 2) * sizeof(float), HEIGHT + 2, &src);
    if (status == XOVER_OK)
        status = xover_buffer_create(ctx, WIDTH * sizeof(float), HEIGHT, &dst);
    for (size_t i = 0; status == XOVER_OK && i < XOVER_COUNT(candidates); i++) {
        status = check_schedule(ctx, src, dst, candidates[i][0], candidates[i][1]);
        if (status == XOVER_ERROR_UNAVAILABLE && candidates[i][0]) {
            printf("%-8s %-10s skipped: %s\n", candidates[i][0], candidates[i][1],
                   xover_last_error());
            status = XOVER_OK;
        }
    }
    return status;
}

static xover_status print_choices(xover_context *ctx)
{
    if (xover_check(ctx, &blur_kernel) != XOVER_OK) {
        puts("There are no fresh results: run `halide --calibrate` to see xover choose.");
        return XOVER_OK;
    }
    for (uint64_t side = 16; side <= 2048; side *= 2) {
        xover_decision decision = {.struct_size = sizeof decision};
        xover_status status =
            xover_decide(ctx, &blur_kernel, (uint64_t[]){side, side}, NULL, NULL, &decision);
        if (status != XOVER_OK)
            return status;
        printf("%4d x %-4d %9.1f us on %s: %s\n", (int)side, (int)side, decision.predicted_ns / 1e3,
               decision.device, decision.schedule);
    }
    return XOVER_OK;
}

int main(int argc, char **argv)
{
    static const xover_kernel *const kernels[] = {&blur_kernel};
    xover_hand_over(kernels, XOVER_COUNT(kernels));

    const bool calibrates = argc == 2 && strcmp(argv[1], "--calibrate") == 0;
    if (argc > 1 && !calibrates) {
        fputs("Usage: halide [--calibrate]\n", stderr);
        return 2;
    }
    const xover_calibrate_options options = {sizeof options, .budget_s = BUDGET_S};
    xover_context *ctx = NULL;
    const bool is_done = (!calibrates || xover_calibrate(&options) == XOVER_OK) &&
                         xover_open(NULL, &ctx) == XOVER_OK && print_choices(ctx) == XOVER_OK &&
                         check_schedules(ctx) == XOVER_OK;
    if (!is_done)
        fprintf(stderr, "halide: %s\n", xover_last_error());
    xover_close(ctx);
    return !is_done;
}
