#include <stdio.h>
#include <xover/kernels.h>

int main(void)
{
    static int32_t out[1 << 24];
    xover_decision ran = {.struct_size = sizeof ran};
    xover_call_options options = {.struct_size = sizeof options, .decision = &ran};
    xover_context *ctx;
    xover_status status = xover_open(NULL, &ctx);
    for (size_t n = 1 << 10; n <= 1 << 24 && !status; n *= 128)
        if (!(status = xover_index_squares_i32_with(ctx, n, xover_array(out), &options)))
            printf("n=%-8zu out[9]=%d on %s %s\n", n, out[9], ran.device, ran.schedule);
    xover_close(ctx);
    return status && fprintf(stderr, "%s\n", xover_last_error());
}
