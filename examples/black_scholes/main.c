/* Times dispatch beside each fixed choice of device. With --calibrate, it first measures itself. */
#include "kernel.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <xover/tuner.h>

enum {
    MAX_OPTIONS = 1 << 20,
    BUDGET_S = 15,
    ROUNDS = 7,
    WARM_UP_CALLS = 2 /* after each change of device */
};

/* NULL lets xover choose. */
static const char *const devices[] = {NULL, "cpu", "opencl"};

static float spot[MAX_OPTIONS], strike[MAX_OPTIONS], years[MAX_OPTIONS];
static float call[MAX_OPTIONS], put[MAX_OPTIONS];

static xover_status price(xover_context *ctx, uint64_t n, const char *device)
{
    const xover_value arguments[ARGUMENT_COUNT] = {
        [SPOT] = xover_array(spot), [STRIKE] = xover_array(strike), [YEARS] = xover_array(years),
        [RATE] = xover_f32(0.1f),   [VOLATILITY] = xover_f32(0.2f), [CALL] = xover_array(call),
        [PUT] = xover_array(put)};
    const xover_call_options options = {sizeof options, .device = device};
    return xover_call(ctx, &price_kernel, &n, arguments, device ? &options : NULL);
}

/* Each option is a multiple of one whose prices are 4.7594 and 0.8086. */
static void make_options(void)
{
    for (size_t i = 0; i < MAX_OPTIONS; i++) {
        const float multiple = 1 + (float)(i % 101) / 101;
        spot[i] = 42 * multiple;
        strike[i] = 40 * multiple;
        years[i] = 0.5f;
    }
}

static xover_status check(xover_context *ctx, size_t n, const char *device)
{
    for (size_t i = 0; i < n; i++)
        call[i] = put[i] = 0;
    xover_status status = price(ctx, n, device);
    for (size_t i = 0; status == XOVER_OK && i < n; i++) {
        const float multiple = spot[i] / 42;
        if (!(fabsf(call[i] - 4.7594f * multiple) + fabsf(put[i] - 0.8086f * multiple) < 1e-3f))
            status = xover_set_error(XOVER_ERROR_DEVICE, "a price is wrong");
    }
    return status;
}

static double time_us(xover_context *ctx, size_t n, const char *device)
{
    for (int i = 0; i < WARM_UP_CALLS; i++)
        price(ctx, n, device);
    struct timespec start, end;
    timespec_get(&start, TIME_UTC);
    price(ctx, n, device);
    timespec_get(&end, TIME_UTC);
    return difftime(end.tv_sec, start.tv_sec) * 1e6 + (double)(end.tv_nsec - start.tv_nsec) / 1e3;
}

static xover_status print_row(xover_context *ctx, uint64_t n, size_t device_count)
{
    xover_decision decision = {.struct_size = sizeof decision};
    xover_status status = xover_decide(ctx, &price_kernel, &n, NULL, NULL, &decision);
    for (size_t i = 0; status == XOVER_OK && i < device_count; i++)
        status = check(ctx, n, devices[i]);
    if (status != XOVER_OK)
        return status;
    double best_us[] = {NAN, NAN, NAN};
    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < device_count; i++)
            best_us[i] = fmin(best_us[i], time_us(ctx, n, devices[i]));
    printf("%8zu %12.1f %12.1f %15.1f  %s %s\n", (size_t)n, best_us[0], best_us[1], best_us[2],
           decision.device, decision.schedule);
    return XOVER_OK;
}

/* Returning false would cancel. */
static bool show_progress(const xover_progress *progress, void *user)
{
    int *shown_s = user;
    if (progress->notice)
        fprintf(stderr, "%s\n", progress->notice);
    if ((int)progress->elapsed_s > *shown_s) {
        *shown_s = (int)progress->elapsed_s;
        fprintf(stderr, "%3d s  %s\n", *shown_s, progress->activity);
    }
    return true;
}

static xover_status calibrate_if_stale(xover_context *ctx)
{
    if (xover_check(ctx, &price_kernel) == XOVER_OK)
        return XOVER_OK;
    int shown_s = -1;
    const xover_calibrate_options options = {sizeof options, .budget_s = BUDGET_S,
                                             .progress = show_progress, .user = &shown_s};
    xover_status status = xover_calibrate(&options);
    return status == XOVER_OK ? xover_reload(ctx) : status;
}

static xover_status compare(xover_context *ctx)
{
    if (xover_check(ctx, &price_kernel) != XOVER_OK)
        puts("There are no fresh results: run `black_scholes --calibrate` to find the crossover.");
    size_t device_count = XOVER_COUNT(devices);
    if (xover_warm(ctx, &price_kernel, "opencl") != XOVER_OK) {
        printf("Without OpenCL: %s\n", xover_last_error());
        device_count--;
    }
    xover_status status = xover_warm(ctx, &price_kernel, NULL);
    make_options();
    printf("%8s %12s %12s %15s  %s\n", "options", "dispatch us", "always CPU", "always OpenCL",
           "choice");
    for (uint64_t n = 16; status == XOVER_OK && n <= MAX_OPTIONS; n *= 4)
        status = print_row(ctx, n, device_count);
    return status;
}

int main(int argc, char **argv)
{
    static const xover_kernel *const kernels[] = {&price_kernel};
    xover_hand_over(kernels, XOVER_COUNT(kernels));

    const bool calibrates = argc == 2 && strcmp(argv[1], "--calibrate") == 0;
    if (argc > 1 && !calibrates) {
        fputs("Usage: black_scholes [--calibrate]\n", stderr);
        return 2;
    }
    xover_context *ctx = NULL;
    const bool is_done = xover_open(NULL, &ctx) == XOVER_OK &&
                         (!calibrates || calibrate_if_stale(ctx) == XOVER_OK) &&
                         compare(ctx) == XOVER_OK;
    if (!is_done)
        fprintf(stderr, "black_scholes: %s\n", xover_last_error());
    xover_close(ctx);
    return !is_done;
}
