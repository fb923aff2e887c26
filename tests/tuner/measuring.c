/* What is measured, and how: profiles, an application's own shapes, and calls that feed back. */
#include "tests/tuner/harness.h"
#include "tests/tuner/kernels.h"

#include "src/os/os.h"

#include <stdlib.h>

#define CALL(kernel, shape, us)                                                                 \
    "{\"name\":\"" kernel "\",\"cat\":\"call\",\"ph\":\"X\",\"ts\":0,\"dur\":" us ",\"args\":{" \
    "\"shape\":\"" shape "\",\"device\":\"cpu\",\"schedule\":\"first\"}},\n"

static void a_profile_is_kept_apart_and_remembers_its_conditions(void **state)
{
    const char *conditions =
        "SELECT cold || ' ' || CAST(interval_ns AS INTEGER) FROM kernels WHERE profile = 'video'";
    (void)state;
    expect_xover(0, "calibrate --kernel test.other --profile video --cold --interval 2ms");
    assert_string_equal(query("SELECT DISTINCT profile FROM timings"), "video");
    assert_string_equal(query(conditions), "1 2000000");
    expect_xover(0, "status --kernel test.other --profile video");
    expect_xover(1, "status --kernel test.other");

    expect_xover(0, "calibrate --kernel test.other --profile video --force");
    assert_string_equal(query(conditions), "1 2000000");
    expect_xover(0, "calibrate --kernel test.other --profile video --interval 1ms");
    assert_contains(errors(), "Took ");
    assert_string_equal(query(conditions), "0 1000000");
}

static void every_sample_of_a_profile_waits_its_interval(void **state)
{
    (void)state;
    uint64_t start_ns = os_now_ns();
    expect_xover(0, "calibrate --kernel test.other --profile slow --interval 30ms");
    long taken_ms = (long)((os_now_ns() - start_ns) / 1000000);
    assert_true(taken_ms >= 29 * query_number("SELECT sum(samples) FROM timings"));
}

static void a_named_shape_is_tuned_though_the_kernel_is_fresh(void **state)
{
    (void)state;
    expect_xover(0, "calibrate --kernel test.small");
    expect_xover(0, "calibrate --kernel test.small --shape n=12345");
    assert_string_equal(query("SELECT schedule FROM timings WHERE shape = 'n=12345' ORDER BY 1"),
                        "first,second");
    expect_xover(0, "calibrate --kernel test.small --shape n=12345");
    assert_contains(errors(), "Nothing needed measuring");
}

static void a_cut_off_trace_gives_the_shapes_that_took_the_most_time(void **state)
{
    (void)state;
    write_file("trace.json",
               "[\n" CALL("test.small", "n=777", "400") CALL("test.small", "n=999", "1")
                   CALL("their.kernel", "n=5", "9000") CALL("test.small", "x=1", "9000")
                       CALL("test.small", "n=777", "400.5")
                           CALL("test.small", "n=3001",
                                "50") "{\"name\":\"upload\",\"cat\":\"transfer\",\"dur\":1e6},\n{"
                                      "\"name\":\"test.small\",\"cat\":\"ca");
    expect_xover(0, "calibrate --from-trace trace.json");
    assert_string_equal(query("SELECT DISTINCT shape FROM timings WHERE size > 512 ORDER BY size"),
                        "n=777,n=3001");
    assert_string_equal(query("SELECT DISTINCT kernel FROM timings"), "test.small");
}

static void a_trace_saved_again_by_another_tool_is_understood(void **state)
{
    (void)state;
    write_file("trace.json",
               "{\"traceEvents\": [\n  {\n    \"name\": \"test.small\", \"cat\": \"call\",\n"
               "    \"dur\": 9, \"args\": {\"shape\": \"n=777\"}\n  }\n]}\n");
    expect_xover(0, "calibrate --from-trace trace.json");
    assert_string_equal(query("SELECT DISTINCT shape FROM timings WHERE size > 512"), "n=777");
}

static void the_librarys_own_trace_is_understood(void **state)
{
    (void)state;
    static uint32_t in[4321], out[4321];
    xover_context *ctx = NULL;
    setenv("XOVER_TRACE", "trace.json", 1);
    assert_int_equal(xover_open(NULL, &ctx), XOVER_OK);
    assert_int_equal(xover_call(ctx, &small_kernel, (uint64_t[]){XOVER_COUNT(in)},
                                (xover_value[]){xover_array(in), xover_u32(1), xover_array(out)},
                                NULL),
                     XOVER_OK);
    xover_close(ctx);
    unsetenv("XOVER_TRACE");
    expect_xover(0, "calibrate --from-trace trace.json");
    assert_true(query_number("SELECT count(*) FROM timings WHERE shape = 'n=4321'") > 0);
}

static void a_kernel_that_feeds_on_its_output_is_never_given_denormals(void **state)
{
    (void)state;
    expect_xover(0, "calibrate --kernel test.squaring");
    assert_string_equal(query("SELECT reason FROM rejections"), "");
}

static void a_device_that_its_own_growth_rules_out_is_not_run(void **state)
{
    (void)state;
    give_gpus("a");
    setenv("SIM_CUDA_MEMORY_BYTES", "268435456", 1);
    expect_xover(0, "calibrate --kernel test.small --shape n=100k --shape n=500k --shape n=8M");
    assert_string_equal(query("SELECT DISTINCT device FROM timings WHERE size = 8000000"), "cpu");
    assert_string_equal(
        query("SELECT DISTINCT residency FROM timings WHERE device = 'cuda:0' ORDER BY 1"),
        "cuda:0,host");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_profile_is_kept_apart_and_remembers_its_conditions),
        IN_FOLDER(every_sample_of_a_profile_waits_its_interval),
        IN_FOLDER(a_named_shape_is_tuned_though_the_kernel_is_fresh),
        IN_FOLDER(a_cut_off_trace_gives_the_shapes_that_took_the_most_time),
        IN_FOLDER(a_trace_saved_again_by_another_tool_is_understood),
        IN_FOLDER(the_librarys_own_trace_is_understood),
        IN_FOLDER(a_kernel_that_feeds_on_its_output_is_never_given_denormals),
        IN_FOLDER(a_device_that_its_own_growth_rules_out_is_not_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
