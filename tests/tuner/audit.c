/* `xover audit` measures regret at new shapes, and fails when the database no longer fits. */
#include "tests/tuner/harness.h"

#include <stdio.h>
#include <stdlib.h>

#define AUDIT "audit --json --kernel test.small --shapes 4 --seed 3"

/* One variant is 50 times slower than the other, so no noise comes near this. */
static const double CLEAR_REGRET = 5;

static double figure(const char *key)
{
    return json_number_value(json_object_get(output_item("kernels", 0), key));
}

static void regret_is_measured_at_shapes_that_calibration_did_not_visit(void **state)
{
    (void)state;
    setenv("TEST_SLOW", "first", 1);
    expect_xover(0, "calibrate --kernel test.small");
    long timings = query_number("SELECT count(*) FROM timings");
    xover(AUDIT);
    const json_t *kernel = output_item("kernels", 0);
    assert_string_equal(text_of(kernel, "kernel"), "test.small");
    assert_true(figure("shapes") == 4);
    assert_true(figure("regret_geomean") >= 1 && figure("regret_geomean") < CLEAR_REGRET);
    assert_true(figure("regret_max") >= figure("regret_geomean"));
    assert_true(figure("always_cpu") == 1);
    assert_true(json_is_null(json_object_get(kernel, "always_gpu")));
    assert_string_equal(text_of(kernel, "best_fixed_schedule"), "second");
    for (size_t i = 0; i < 4; i++) {
        const json_t *shape = json_array_get(json_object_get(kernel, "details"), i);
        char sql[256];
        snprintf(sql, sizeof sql, "SELECT count(*) FROM timings WHERE shape = '%s'",
                 text_of(shape, "shape"));
        assert_string_equal(text_of(shape, "schedule"), "second");
        assert_int_equal(query_number(sql), 0);
    }
    assert_int_equal(query_number("SELECT count(*) FROM timings"), timings);
}

static void a_machine_that_behaves_otherwise_now_fails_the_audit(void **state)
{
    (void)state;
    setenv("TEST_SLOW", "first", 1);
    expect_xover(0, "calibrate --kernel test.small");
    setenv("TEST_SLOW", "second", 1);
    expect_xover(1, AUDIT);
    assert_true(figure("regret_geomean") > CLEAR_REGRET);
    assert_contains(errors(), "no longer fit this machine");
}

static void stale_results_fail_the_audit(void **state)
{
    (void)state;
    expect_xover(0, "calibrate --kernel test.small");
    setenv("TEST_VERSION", "2", 1);
    expect_xover(1, AUDIT);
    assert_contains(errors(), "the cpu variant second changed");
}

static void a_dispatched_call_to_a_device_is_warmed_and_compared(void **state)
{
    (void)state;
    give_gpus("a");
    expect_xover(0, "calibrate --kernel test.sleepy");
    xover("audit --json --kernel test.sleepy --shapes 2");
    const json_t *shape = json_array_get(json_object_get(output_item("kernels", 0), "details"), 0);
    assert_string_equal(text_of(shape, "device"), "cuda:0");
    assert_true(figure("always_gpu") == 1);
    assert_true(figure("always_cpu") > figure("regret_geomean"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(regret_is_measured_at_shapes_that_calibration_did_not_visit),
        IN_FOLDER(a_machine_that_behaves_otherwise_now_fails_the_audit),
        IN_FOLDER(stale_results_fail_the_audit),
        IN_FOLDER(a_dispatched_call_to_a_device_is_warmed_and_compared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
