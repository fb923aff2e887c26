/* Results follow a GPU's model when the simulated GPUs change after calibration. */
#include "tests/call/rig.h"

static const char *expected;

static void call_twice(void)
{
    xover_context *ctx = OPEN();
    rig_device = expected;
    for (int repeat = 0; repeat < 2; repeat++)
        assert_true(runs_on_device(ctx, LARGE / 4));
    assert_int_equal(xover_count(ctx, XOVER_COUNT_FALLBACKS, NULL), 0);
    xover_close(ctx);
}

static void assert_runs_on(const char *gpus, const char *device)
{
    setenv("SIM_CUDA_DEVICES", "a,b", 1);
    rig_in_child(rig_plant_two_way); /* only `a` has results */
    setenv("SIM_CUDA_DEVICES", gpus, 1);
    expected = device;
    rig_in_child(call_twice);
}

static void a_gpu_that_moved_keeps_its_results(void **state)
{
    (void)state;
    assert_runs_on("b,a", "cuda:1");
}

static void a_gpu_in_anothers_place_does_not_get_its_results(void **state)
{
    (void)state;
    assert_runs_on("c,b", "cpu");
    assert_runs_on("b", "cpu");
    assert_runs_on("", "cpu");
}

static void call_on_the_second_twin(void)
{
    xover_context *ctx = OPEN();
    assert_ok(xover_allow_devices(ctx, "cuda:1"));
    assert_ok(xover_warm(ctx, xover_add_i32_kernel(), "cuda:1"));
    rig_device = "cuda:1";
    assert_false(runs_on_device(ctx, 100));
    assert_true(runs_on_device(ctx, LARGE / 4));
    xover_close(ctx);
}

static void twins_share_results(void **state)
{
    (void)state;
    assert_runs_on("a,a", "cuda:0");
    rig_in_child(call_on_the_second_twin);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_gpu_that_moved_keeps_its_results),
        RIG_TEST(a_gpu_in_anothers_place_does_not_get_its_results),
        RIG_TEST(twins_share_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
