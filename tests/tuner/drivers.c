/* Broken ICDs cost only themselves, and results follow GPUs wherever they go. */
#include "tests/tuner/harness.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define SMALL "--kernel test.small"

/* Changes if any of the model's timings is taken again. */
#define TIMINGS_OF(model)                                                                         \
    "SELECT CAST(total(median_ns) AS INTEGER) FROM timings JOIN devices USING (machine, device) " \
    "WHERE name LIKE '%" model "'"

static const json_t *device_named(const char *part)
{
    for (size_t i = 0;; i++)
        if (strstr(text_of(output_item("devices", i), "name"), part))
            return output_item("devices", i);
}

static void broken_icds_cost_only_their_own_platforms(void **state)
{
    (void)state;
    give_icd("crashing");
    give_icd("faulty");
    give_icd("hanging");
    expect_xover(0, "devices --json --deadline 2");
    assert_string_equal(text_of(output_item("devices", 1), "device"), "opencl:0");
    assert_true(json_is_true(json_object_get(output_item("devices", 1), "usable")));
    assert_true(json_is_false(json_object_get(output_item("devices", 1), "is_gpu")));
    assert_contains(text_of(device_named("crashing.icd"), "reason"), "when loaded, it ");
    assert_contains(text_of(device_named("hanging.icd"), "reason"), "hung");
    assert_true(json_is_false(json_object_get(device_named("hanging.icd"), "usable")));
    expect_no_process_left();
}

static void a_broken_icd_is_recorded_until_it_is_removed(void **state)
{
    (void)state;
    give_icd("crashing");
    give_icd("faulty");
    expect_xover(0, "calibrate " SMALL);
    assert_contains(errors(), "icds/crashing.icd is left out");
    assert_string_equal(query("SELECT DISTINCT device FROM timings ORDER BY 1"), "cpu,opencl:0");
    assert_string_equal(query("SELECT DISTINCT host_memory FROM transfers ORDER BY 1"),
                        "pageable,pinned,shared");
    assert_string_equal(query("SELECT path FROM broken_icds"), "icds/crashing.icd");
    expect_xover(1, "status --json " SMALL);
    assert_contains(json_string_value(output_item("problems", 0)), "icds/crashing.icd is broken");
    assert_contains(json_string_value(output_item("problems", 0)), "Remove that file");

    assert_int_equal(remove("icds/crashing.icd"), 0);
    expect_xover(1, "status --json " SMALL);
    assert_contains(text_of(output_item("kernels", 0), "reason"), "drivers changed");
    expect_xover(0, "calibrate " SMALL);
    expect_xover(0, "status " SMALL);
}

static void the_only_icd_may_crash(void **state)
{
    (void)state;
    give_icd("crashing");
    expect_xover(0, "calibrate " SMALL);
    assert_string_equal(query("SELECT path FROM broken_icds"), "icds/crashing.icd");
}

static void reordered_and_hidden_gpus_keep_their_results(void **state)
{
    (void)state;
    give_gpus("a,b");
    expect_xover(0, "calibrate " SMALL);
    long first = query_number(TIMINGS_OF("A")), second = query_number(TIMINGS_OF("B"));
    assert_true(first > 0 && second > 0);
    static const char *const ARRANGEMENTS[] = {"b,a", "b", "", "a,b"};
    for (size_t i = 0; i < sizeof ARRANGEMENTS / sizeof *ARRANGEMENTS; i++) {
        give_gpus(ARRANGEMENTS[i]);
        expect_xover(0, "status " SMALL);
        expect_xover(0, "calibrate " SMALL);
        assert_contains(errors(), "Nothing needed measuring");
    }
    assert_int_equal(query_number(TIMINGS_OF("A")), first);
    assert_int_equal(query_number(TIMINGS_OF("B")), second);
}

/* Such a process never settles a kernel, so each of its calibrations looks at the results again. */
static void hidden_gpus_keep_their_results_in_a_process_with_one_core(void **state)
{
    cpu_set_t all, one;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    reordered_and_hidden_gpus_keep_their_results(state);
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
}

static void a_replaced_gpu_is_measured_and_never_given_the_old_results(void **state)
{
    (void)state;
    give_gpus("a");
    expect_xover(0, "calibrate " SMALL);
    give_gpus("c");
    expect_xover(1, "status --json " SMALL);
    assert_contains(text_of(output_item("kernels", 0), "reason"), "C) has not been measured");
    expect_xover(0, "calibrate " SMALL);
    expect_xover(0, "status " SMALL);
    assert_true(query_number(TIMINGS_OF("C")) > 0);
}

#define ROUTED "SELECT count(*) FROM timings WHERE schedule LIKE '% zero_copy=1%'"

static void routes_are_timed_on_a_gpu_and_added_to_results_that_lack_them(void **state)
{
    (void)state;
    give_gpus("a");
    expect_xover(0, "calibrate " SMALL);
    assert_true(query_number(ROUTED) > 0);
    assert_int_equal(query_number("SELECT count(*) FROM rejections"), 0);
    query("DELETE FROM timing WHERE schedule LIKE '% zero_copy=1%'");
    assert_int_equal(query_number(ROUTED), 0);
    expect_xover(0, "calibrate " SMALL);
    assert_true(query_number(ROUTED) > 0);
}

static void twins_are_measured_once(void **state)
{
    (void)state;
    give_gpus("a");
    expect_xover(0, "calibrate " SMALL);
    long alone = query_number(TIMINGS_OF("A") " AND device = 'cuda:0'");
    give_gpus("a,a");
    expect_xover(0, "calibrate " SMALL);
    assert_contains(errors(), "Nothing needed measuring");
    assert_int_equal(query_number(TIMINGS_OF("A") " AND device = 'cuda:1'"), alone);
    assert_string_equal(query("SELECT DISTINCT residency FROM choices ORDER BY 1"),
                        "cuda:0,cuda:1,host");
}

static void a_new_driver_makes_only_its_device_stale(void **state)
{
    (void)state;
    give_gpus("a");
    expect_xover(0, "calibrate " SMALL);
    long cpu = query_number("SELECT count(*) FROM timings WHERE device = 'cpu'");
    setenv("SIM_CUDA_DRIVER_VERSION", "13010", 1);
    expect_xover(1, "status --json " SMALL);
    assert_string_equal(text_of(output_item("kernels", 0), "state"), "stale");
    assert_contains(text_of(output_item("kernels", 0), "reason"), "the driver of cuda:0 changed");
    expect_xover(0, "status --device cpu " SMALL);
    expect_xover(0, "calibrate " SMALL);
    expect_xover(0, "status " SMALL);
    assert_true(query_number("SELECT count(*) FROM timings WHERE device = 'cpu'") >= cpu);
}

static void calibrating_one_device_keeps_the_others_results(void **state)
{
    (void)state;
    give_gpus("a,b");
    expect_xover(0, "calibrate --device cuda:1 " SMALL);
    assert_string_equal(query("SELECT DISTINCT device FROM timings ORDER BY 1"), "cpu,cuda:1");
    long second = query_number(TIMINGS_OF("B"));
    expect_xover(1, "status " SMALL);
    expect_xover(0, "calibrate --force --device cuda:0 " SMALL);
    assert_int_equal(query_number(TIMINGS_OF("B")), second);
    assert_string_equal(query("SELECT DISTINCT residency FROM choices ORDER BY 1"),
                        "cuda:0,cuda:1,host");
    expect_xover(0, "status " SMALL);
}

static void a_damaged_image_is_found_and_rebuilt(void **state)
{
    (void)state;
    give_gpus("a");
    expect_xover(0, "calibrate " SMALL);
    assert_int_equal(query_number("UPDATE image SET content = zeroblob(64); SELECT changes()"), 1);
    expect_xover(1, "status --json " SMALL);
    assert_contains(text_of(output_item("kernels", 0), "reason"), "image is damaged");
    expect_xover(0, "calibrate " SMALL);
    expect_xover(0, "status " SMALL);
    assert_true(query_number("SELECT length(content) FROM image") > 64);
}

static void slower_downloads_change_the_choice(void **state)
{
    (void)state;
    const char *host_choice = "SELECT DISTINCT device FROM choices WHERE residency = 'host'";
    give_gpus("a");
    expect_xover(0, "calibrate --kernel test.sleepy");
    assert_string_equal(query(host_choice), "cuda:0");
    setenv("SIM_CUDA_DOWNLOAD_DELAY_MS", "40", 1);
    expect_xover(0, "calibrate --force --kernel test.sleepy");
    assert_string_equal(query(host_choice), "cpu");
    assert_string_equal(query("SELECT DISTINCT device FROM choices WHERE residency = 'cuda:0'"),
                        "cuda:0");
    assert_true(query_number("SELECT min(median_ns) FROM transfers WHERE direction = 'download'") >=
                40000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(broken_icds_cost_only_their_own_platforms),
        IN_FOLDER(a_broken_icd_is_recorded_until_it_is_removed),
        IN_FOLDER(the_only_icd_may_crash),
        IN_FOLDER(reordered_and_hidden_gpus_keep_their_results),
        IN_FOLDER(hidden_gpus_keep_their_results_in_a_process_with_one_core),
        IN_FOLDER(a_replaced_gpu_is_measured_and_never_given_the_old_results),
        IN_FOLDER(routes_are_timed_on_a_gpu_and_added_to_results_that_lack_them),
        IN_FOLDER(twins_are_measured_once),
        IN_FOLDER(a_new_driver_makes_only_its_device_stale),
        IN_FOLDER(calibrating_one_device_keeps_the_others_results),
        IN_FOLDER(a_damaged_image_is_found_and_rebuilt),
        IN_FOLDER(slower_downloads_change_the_choice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
