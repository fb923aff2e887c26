/* A bad variant lands in `rejections` with its reason, never wins, and calibration goes on. */
#include "tests/tuner/harness.h"

#include "src/os/os.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *reason_of(const char *device, const char *schedule)
{
    char sql[256];
    snprintf(sql, sizeof sql,
             "SELECT reason FROM rejections WHERE device = '%s' AND schedule = '%s'", device,
             schedule);
    return query(sql);
}

static void bad_cpu_variants_are_rejected_with_their_reasons(void **state)
{
    (void)state;
    expect_xover(0, "calibrate --kernel test.faulty --deadline 2 --shape n=200000");
    assert_contains(errors(), "test.faulty: rejected cpu hangs: hung");
    assert_contains(reason_of("cpu", "crashes"),
                    "crashed (Aborted), having printed \"last words\"");
    assert_contains(reason_of("cpu", "crashes_when_large"), "at n=");
    assert_contains(reason_of("cpu", "crashes_when_large"), ": crashed");
    assert_contains(reason_of("cpu", "exits"), "exited with status 7");
    assert_contains(reason_of("cpu", "hangs"), "hung for");
    assert_contains(reason_of("cpu", "writes_half"), "at n=2048: out[1024] was not written");
    assert_contains(reason_of("cpu", "overruns"), "out of bounds, 0 bytes past the end of out");
    assert_contains(reason_of("cpu", "underruns"), "out of bounds, 4 bytes before out");
    assert_contains(reason_of("cpu", "ignores_input"), "out[0] is ");
    assert_contains(reason_of("cpu", "ignores_scalar"), "but the reference gives");
    assert_contains(reason_of("cpu", "changes_input"), "changed its input in");
    assert_contains(reason_of("cpu", "assumes_alignment"), "unaligned");
    assert_contains(reason_of("cpu", "reports_failure"), "the library said no");
    if (os_usable_cores() > 1)
        assert_contains(reason_of("cpu", "mistakes_tiles threads=2 tile=65536"),
                        "out[65536] was not written");
    assert_string_equal(query("SELECT DISTINCT schedule FROM timings"), "right");
    assert_int_equal(query_number("SELECT count(*) FROM choices JOIN rejections USING (schedule)"),
                     0);
    expect_no_process_left();

    expect_xover(0, "calibrate --kernel test.faulty --deadline 2");
    assert_contains(errors(), "Nothing needed measuring");
}

static void floats_rows_and_modes_are_checked(void **state)
{
    (void)state;
    expect_xover(0, "calibrate --kernel test.faulty_rows");
    assert_contains(reason_of("cpu", "misses_tolerance"), "dst[0][0] is 0.");
    assert_contains(reason_of("cpu", "drops_nan"), "is 0, but the reference gives nan");
    assert_contains(reason_of("cpu", "ignores_stride"), "between rows 0 and 1 of dst");
    assert_contains(reason_of("cpu", "ignores_mode"), "odd=1");
    assert_string_equal(query("SELECT DISTINCT schedule FROM choices"), "within_tolerance");
}

static void expect_device_rejections(const char *device)
{
    expect_xover(0, "calibrate --kernel test.faulty_device");
    assert_contains(reason_of(device, "does_not_compile"), "no_such_name");
    assert_contains(reason_of(device, "overruns"), "past the end of out");
    assert_contains(reason_of(device, "changes_input"), "changed its input in");
    assert_string_equal(
        query("SELECT DISTINCT schedule FROM timings WHERE device != 'cpu' AND " HAS_NO_ROUTE),
        "right");
}

static void bad_opencl_variants_are_rejected(void **state)
{
    (void)state;
    give_icd("faulty");
    expect_device_rejections("opencl:0");
}

static void bad_cuda_variants_are_rejected_and_a_sticky_error_costs_only_one(void **state)
{
    (void)state;
    give_gpus("a");
    expect_device_rejections("cuda:0");
    assert_contains(reason_of("cuda:0", "faults"), "ILLEGAL_ADDRESS");
}

static void a_device_with_no_candidate_left_is_the_first_thing_said(void **state)
{
    (void)state;
    static const char OPENING[] = "Every candidate of test.doomed on cpu was rejected";
    expect_xover(1, "calibrate --kernel test.doomed");
    expect_xover(0, "show --kernel test.doomed");
    assert_memory_equal(output(), OPENING, strlen(OPENING));
    expect_xover(1, "status --kernel test.doomed");
    assert_memory_equal(output(), OPENING, strlen(OPENING));
    expect_xover(0, "report --kernel test.doomed -o -");
    assert_contains(output(), "<dd><b>Every candidate on cpu was rejected.</b>");
}

static void a_device_that_is_left_alone_is_not_said_to_win(void **state)
{
    (void)state;
    static const char OPENING[] = "Every candidate of test.small on cuda:0 was rejected";
    give_gpus("a");
    setenv("TEST_BROKEN_CUDA", "1", 1);
    expect_xover(0, "calibrate --kernel test.small");
    assert_memory_equal(output(), OPENING, strlen(OPENING));
    assert_null(strstr(output(), "wins"));
    expect_xover(0, "status --json --kernel test.small");
    assert_contains(json_string_value(output_item("rejected", 0)), OPENING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(bad_cpu_variants_are_rejected_with_their_reasons),
        IN_FOLDER(a_device_with_no_candidate_left_is_the_first_thing_said),
        IN_FOLDER(a_device_that_is_left_alone_is_not_said_to_win),
        IN_FOLDER(floats_rows_and_modes_are_checked),
        IN_FOLDER(bad_opencl_variants_are_rejected),
        IN_FOLDER(bad_cuda_variants_are_rejected_and_a_sticky_error_costs_only_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
