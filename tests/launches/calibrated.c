/* Calibration passes quietly over what a device cannot launch. */
#include "tests/tuner/harness.h"

#include <string.h>
#include <unistd.h>

static void expect_quiet_skips(const char *timed_schedules)
{
    assert_int_equal(symlink(LAUNCHES_MODULE, "launches.so"), 0);
    /* At this shape the refused launch of wide_group_up_to_9999 is empty, and its result wrong. */
    expect_xover(0, "calibrate --module ./launches.so --kernel test.two_steps --shape n=20000");
    assert_null(strstr(errors(), "rejected"));
    assert_int_equal(query_number("SELECT count(*) FROM rejections"), 0);
    assert_string_equal(query("SELECT DISTINCT schedule FROM timings "
                              "WHERE device != 'cpu' AND median_ns > 0 AND " HAS_NO_ROUTE
                              " ORDER BY 1"),
                        timed_schedules);
    assert_int_equal(query_number("SELECT count(*) FROM timings WHERE size > 1000 AND "
                                  "median_ns > 0 AND schedule = 'tall_grid_above_1000'"),
                     0);
    expect_xover(0, "status --module ./launches.so --kernel test.two_steps");
}

static void opencl_with_nvidias_limit_rejects_nothing(void **state)
{
    (void)state;
    give_icd("faulty");
    expect_quiet_skips("steps tile_w=64,tall_grid_above_1000");
}

static void cuda_rejects_nothing(void **state)
{
    (void)state;
    give_gpus("a");
    expect_quiet_skips("steps tile_w=512,steps tile_w=64,tall_grid_above_1000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(opencl_with_nvidias_limit_rejects_nothing),
        IN_FOLDER(cuda_rejects_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
