/* Small work stays on the CPU and loads no driver. Forced to a device, it is set up only once.
 *
 * Usage: small_work [DEVICE]     the default is the first of cuda and opencl that exists */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xover/kernels.h>

enum {
    N = 1024,
    CALLS = 100
};

static void require(bool holds, const char *complaint)
{
    if (!holds) {
        fprintf(stderr, "small_work: %s\n", complaint);
        exit(1);
    }
}

static xover_status square(xover_context *ctx, const char *device, xover_decision *ran)
{
    /* Every call gets the same array. A device that shares the host's memory works on an aligned
     * one in place, and allocates only when it is first given one that is not. */
    static int32_t out[N];
    memset(out, 0, sizeof out);
    xover_call_options options = {.struct_size = sizeof options, .device = device, .decision = ran};
    xover_status status = xover_index_squares_i32_with(ctx, N, xover_array(out), &options);
    for (int32_t i = 0; i < N && !status; i++)
        require(out[i] == i * i, "a square is wrong");
    return status;
}

static bool is_a_driver_loaded(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096];
    bool found = false;
    require(maps != NULL, "/proc/self/maps cannot be read");
    while (fgets(line, sizeof line, maps))
        found = found || strstr(line, "/libcuda.so") || strstr(line, "/libOpenCL.so");
    fclose(maps);
    return found;
}

static uint64_t set_up_count(xover_context *ctx)
{
    return xover_count(ctx, XOVER_COUNT_COMPILATIONS, NULL) +
           xover_count(ctx, XOVER_COUNT_ALLOCATIONS, NULL);
}

int main(int argc, char **argv)
{
    xover_context *ctx;
    xover_decision ran = {.struct_size = sizeof ran};
    if (xover_open(NULL, &ctx) || square(ctx, NULL, &ran))
        require(false, xover_last_error());
    require(strcmp(ran.device, "cpu") == 0, "the call did not run on the CPU");
    require(!is_a_driver_loaded(), "a driver was loaded");
    printf("%d squares ran on %s (%s), and no driver was loaded\n", N, ran.device, ran.schedule);

    const char *device = argc > 1 ? argv[1] : "cuda";
    xover_status status = square(ctx, device, &ran);
    if (argc == 1 && status == XOVER_ERROR_UNAVAILABLE)
        status = square(ctx, device = "opencl", &ran);
    if (argc == 1 && status == XOVER_ERROR_UNAVAILABLE) {
        printf("there is no device to force: %s\n", xover_last_error());
    } else {
        uint64_t after_first = set_up_count(ctx);
        for (int call = 2; call <= CALLS && !status; call++)
            status = square(ctx, device, &ran);
        require(!status, xover_last_error());
        require(is_a_driver_loaded() && after_first > 0, "the first call set nothing up");
        require(set_up_count(ctx) == after_first, "a later call compiled or allocated");
        printf("forced to %s, calls 2 to %d compiled and allocated nothing\n", ran.device, CALLS);
    }
    xover_close(ctx);
    return 0;
}
