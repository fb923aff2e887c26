/* Adds one to ten integers in the application's own device memory, without moving a byte. */
#include "own.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <xover/kernels.h>

enum {
    N = 10,
    WITH_GUARD = 64
};

static void require(bool holds, const char *complaint)
{
    if (!holds) {
        fprintf(stderr, "device_memory: %s\n", complaint);
        exit(1);
    }
}

static void check(xover_status status)
{
    require(status == XOVER_OK, xover_last_error());
}

int main(void)
{
    int32_t before[WITH_GUARD], after[WITH_GUARD];
    uint32_t random = (uint32_t)time(NULL);
    for (size_t i = 0; i < WITH_GUARD; i++) {
        random = random * 1664525 + 1013904223;
        before[i] = (int32_t)(random >> 22);
    }
    require(own_create(before, sizeof before), "there is no device to allocate on");

    xover_context *ctx;
    xover_buffer *buffer;
    xover_decision ran = {.struct_size = sizeof ran};
    /* Without keep_on_stream, xover weighs the device against a round trip to the CPU. */
    xover_call_options options = {
        .struct_size = sizeof options, .keep_on_stream = true, .decision = &ran};
    check(xover_open(NULL, &ctx));
    check(own_wrap(ctx, N * sizeof *before, &buffer));
    check(
        xover_add_i32_with(ctx, N, xover_in_buffer(buffer), 1, xover_in_buffer(buffer), &options));
    check(xover_buffer_destroy(buffer));
    uint64_t moved = xover_count(ctx, XOVER_COUNT_UPLOAD_BYTES, NULL) +
                     xover_count(ctx, XOVER_COUNT_DOWNLOAD_BYTES, NULL);
    xover_close(ctx);

    require(own_read(after, sizeof after) && own_destroy(), "the memory did not outlive xover");
    for (size_t i = 0; i < WITH_GUARD; i++)
        require(after[i] == before[i] + (i < N), i < N ? "a sum is wrong" : "a guard was written");
    require(moved == 0, "data was moved");
    for (size_t i = 0; i < N; i++)
        printf("%d + 1 = %d\n", before[i], after[i]);
    printf("ran on %s, moved 0 bytes, and left the guard bytes intact\n", ran.device);
    return 0;
}
