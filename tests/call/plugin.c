/* A plug-in with its own, statically linked xover. */
#include <xover/kernels.h>

XOVER_API xover_status plugin_square(size_t n, int32_t *out);

xover_status plugin_square(size_t n, int32_t *out)
{
    xover_context *ctx;
    xover_status status = xover_open(NULL, &ctx);
    if (!status)
        status = xover_index_squares_i32(ctx, n, out);
    xover_close(ctx);
    return status;
}
