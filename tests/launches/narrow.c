/* Without measurements, a device that takes only 32 items a group gets a schedule that fits. */
#include "src/core/description.h"
#include "tuner/trial.h"

#include <xover/kernels.h>

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static xover_status call(xover_context *ctx, const xover_kernel *kernel, const char *schedule)
{
    const xover_call_options options = {
        .struct_size = sizeof options, .device = "opencl:0", .schedule = schedule};
    struct description *description;
    struct trial_setting setting = {.seed = 1};
    struct trial *trial;
    assert_int_equal(description_create(kernel, &description), XOVER_OK);
    assert_true(series_shape(description, 0, 3000, setting.shape));
    assert_int_equal(trial_create(description, &setting, &trial), XOVER_OK);
    trial_reset(trial);
    xover_status status = xover_call(ctx, kernel, setting.shape, trial->arguments, &options);
    assert_true(status || trial_has_right_outputs(trial));
    trial_destroy(trial);
    description_destroy(description);
    return status;
}

static void every_built_in_kernel_runs_there(void **state)
{
    (void)state;
    xover_context *ctx;
    assert_int_equal(xover_open(NULL, &ctx), XOVER_OK);
    for (const xover_kernel *const *kernel = xover_builtin_kernels(); *kernel; kernel++)
        if (call(ctx, *kernel, NULL))
            fail_msg("%s", xover_last_error());
    xover_close(ctx);
}

static void warming_finds_such_a_schedule_too(void **state)
{
    (void)state;
    xover_context *ctx;
    assert_int_equal(xover_open(NULL, &ctx), XOVER_OK);
    assert_int_equal(xover_warm(ctx, xover_add_i32_kernel(), "opencl:0"), XOVER_OK);
    xover_close(ctx);
}

static void what_is_pinned_is_kept(void **state)
{
    (void)state;
    xover_context *ctx;
    assert_int_equal(xover_open(NULL, &ctx), XOVER_OK);
    assert_int_equal(call(ctx, xover_add_i32_kernel(), "items=16"), XOVER_OK);
    assert_int_equal(call(ctx, xover_add_i32_kernel(), "tile_w=64"), XOVER_ERROR_UNAVAILABLE);
    assert_non_null(strstr(xover_last_error(), "groups of 64 items"));
    xover_close(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_built_in_kernel_runs_there),
        cmocka_unit_test(warming_finds_such_a_schedule_too),
        cmocka_unit_test(what_is_pinned_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
