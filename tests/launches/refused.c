/* A call of which any launch is beyond the device writes nothing there. */
#include "tests/launches/kernel.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum {
    COUNT = 2048
};

static const struct {
    const char *schedule, *cause;
} REFUSED[] = {{"steps tile_w=2048", "groups of 2048 items"},
               {"much_local_memory", "bytes of local memory"},
               {"tall_grid_above_1000", "groups along y"}};

/* Checks that the kernel ran exactly once, or after a failure not at all. */
static xover_status call(const xover_kernel *kernel, const char *device, const char *schedule,
                         xover_decision *decision)
{
    alignas(4096) static uint32_t y[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        y[i] = i;
    xover_context *ctx;
    assert_int_equal(xover_open(NULL, &ctx), XOVER_OK);
    decision->struct_size = sizeof *decision;
    xover_call_options options = {.struct_size = sizeof options,
                                  .device = device,
                                  .schedule = schedule,
                                  .decision = decision};
    xover_value argument = xover_array(y);
    xover_status status = xover_call(ctx, kernel, &(uint64_t){COUNT}, &argument, &options);
    for (uint32_t i = 0; i < COUNT; i++)
        assert_int_equal(y[i], status ? i : 2 * i + 1);
    xover_close(ctx);
    return status;
}

static void a_forced_call_is_refused_whole(void **state)
{
    xover_decision decision;
    assert_int_equal(call(&two_steps_kernel, *state, "steps tile_w=64", &decision), XOVER_OK);
    for (size_t i = 0; i < XOVER_COUNT(REFUSED); i++) {
        assert_int_equal(call(&two_steps_kernel, *state, REFUSED[i].schedule, &decision),
                         XOVER_ERROR_UNAVAILABLE);
        if (!strstr(xover_last_error(), REFUSED[i].cause))
            fail_msg("%s", xover_last_error());
    }
}

static void an_unforced_call_runs_on_the_cpu(void **state)
{
    xover_decision decision;
    xover_kernel kernel = two_steps_kernel;
    kernel.defaults[0] = (xover_default){NULL, *state, "steps tile_w=64"};
    assert_int_equal(call(&kernel, NULL, NULL, &decision), XOVER_OK);
    assert_string_equal(decision.device, *state);
    for (size_t i = 0; i < XOVER_COUNT(REFUSED); i++) {
        kernel.defaults[0].schedule = REFUSED[i].schedule;
        assert_int_equal(call(&kernel, NULL, NULL, &decision), XOVER_OK);
        assert_string_equal(decision.device, "cpu");
    }
}

static void the_limit_of_the_compiled_entry_counts_too(void **state)
{
    (void)state;
    xover_decision decision;
    assert_int_equal(call(&two_steps_kernel, "opencl:0", "steps tile_w=512", &decision),
                     XOVER_ERROR_UNAVAILABLE);
    assert_non_null(strstr(xover_last_error(), "takes 256 for this entry"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_forced_call_is_refused_whole, "opencl:0"),
        cmocka_unit_test_prestate(an_unforced_call_runs_on_the_cpu, "opencl:0"),
        cmocka_unit_test(the_limit_of_the_compiled_entry_counts_too),
#ifdef XOVER_HAVE_CUDA
        cmocka_unit_test_prestate(a_forced_call_is_refused_whole, "cuda:0"),
        cmocka_unit_test_prestate(an_unforced_call_runs_on_the_cpu, "cuda:0"),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
