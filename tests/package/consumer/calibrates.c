/* An application that calibrates by itself, and reads the tuner's errors through libxover. */
#include "call.h"

#include <xover/tuner.h>

int main(void)
{
    const xover_kernel *const kernels[] = {xover_add_i32_kernel()};
    xover_hand_over(kernels, 1);

    xover_calibrate_options options = {sizeof options, .devices = "abacus", .budget_s = 2};
    if (xover_calibrate(&options) != XOVER_ERROR_ARGUMENT ||
        !strstr(xover_last_error(), "abacus")) {
        fprintf(stderr, "the tuner's error did not arrive: \"%s\"\n", xover_last_error());
        return 1;
    }
    options.devices = "cpu";
    xover_context *ctx = NULL;
    if (xover_calibrate(&options) != XOVER_OK || xover_open(NULL, &ctx) != XOVER_OK) {
        fprintf(stderr, "%s\n", xover_last_error());
        return 1;
    }
    xover_decision ran = {0};
    const bool is_right = call_is_right(ctx, &ran);
    xover_close(ctx);
    return !is_right;
}
