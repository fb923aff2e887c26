/* Calls a kernel that is one source file, and checks it. XOVER_DEVICE forces a device. */
#include "saxpy.xover.h"
#include "timing.h"

#include <stdio.h>
#include <string.h>

enum {
    LENGTH = 10007 /* a prime, so that every vector and tile has a remainder */
};

static bool is_right(xover_context *ctx)
{
    static float x[LENGTH], y[LENGTH];
    for (size_t i = 0; i < LENGTH; i++) {
        x[i] = (float)i;
        y[i] = 1;
    }
    if (saxpy(ctx, LENGTH, 2, x, y) != XOVER_OK)
        return false;

    /* The longer form takes options, here to learn what ran. */
    xover_decision ran = {.struct_size = sizeof ran};
    const xover_call_options options = {sizeof options, .decision = &ran};
    if (saxpy_with(ctx, LENGTH, 3, xover_array(x), xover_array(y), &options) != XOVER_OK)
        return false;

    for (size_t i = 0; i < LENGTH; i++) {
        if (y[i] != (float)(5 * i + 1)) {
            fprintf(stderr, "y[%zu] is %g, not %zu\n", i, y[i], 5 * i + 1);
            return false;
        }
    }
    printf("saxpy is right on %s: %s\n", ran.device, ran.schedule);
    return true;
}

int main(int argc, char **argv)
{
    const bool wants_times = argc == 2 && strcmp(argv[1], "--time") == 0;
    if (argc > 1 && !wants_times) {
        fputs("Usage: saxpy [--time]\n", stderr);
        return 2;
    }
    xover_context *ctx = NULL;
    const bool is_done = xover_open(NULL, &ctx) == XOVER_OK && is_right(ctx) &&
                         (!wants_times || print_times(ctx) == XOVER_OK);
    if (!is_done)
        fprintf(stderr, "saxpy failed. %s\n", xover_last_error());
    xover_close(ctx);
    return !is_done;
}
