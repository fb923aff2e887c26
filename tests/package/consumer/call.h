/* One checked call, which prints what ran and why. It is C and C++. */
#ifndef CONSUMER_CALL_H
#define CONSUMER_CALL_H

#include <stdio.h>
#include <string.h>
#include <xover/kernels.h>

enum {
    LENGTH = 4099
};

static bool call_is_right(xover_context *ctx, xover_decision *ran)
{
    static int32_t in[LENGTH], out[LENGTH];
    for (int32_t i = 0; i < LENGTH; i++)
        in[i] = i;
    xover_call_options options;
    memset(&options, 0, sizeof options);
    options.struct_size = sizeof options;
    options.decision = ran;
    ran->struct_size = sizeof *ran;
    if (xover_add_i32_with(ctx, LENGTH, xover_array(in), 7, xover_array(out), &options)) {
        fprintf(stderr, "%s\n", xover_last_error());
        return false;
    }
    for (int32_t i = 0; i < LENGTH; i++)
        if (out[i] != i + 7)
            return false;
    printf("%s on %s: %s\n", ran->source == XOVER_SOURCE_MEASURED ? "measured" : "default",
           ran->device, ran->schedule);
    return true;
}

#endif
