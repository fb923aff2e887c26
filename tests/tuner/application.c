/* An application, linked statically with xover, calibrates kernels that exist only inside it. */
#include "tests/tuner/harness.h"
#include "tests/tuner/kernels.h"

#include <xover/tuner.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const xover_kernel *const KERNELS[] = {&small_kernel, &other_kernel, &faulty_kernel};

struct watcher {
    size_t calls, notices;
    bool has_seen_time_left;
    const char *cancel_at; /* a part of an activity */
};

static bool watch(const xover_progress *progress, void *user)
{
    struct watcher *watcher = user;
    watcher->calls++;
    watcher->notices += progress->notice != NULL;
    watcher->has_seen_time_left |= progress->left_s > 0;
    return !watcher->cancel_at || !strstr(progress->activity, watcher->cancel_at);
}

static xover_calibrate_options options_for(size_t kernel_count)
{
    return (xover_calibrate_options){.struct_size = sizeof(xover_calibrate_options),
                                     .kernels = KERNELS,
                                     .kernel_count = kernel_count};
}

static bool has_loaded(const char *library)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096];
    bool is_found = false;
    assert_non_null(maps);
    while (fgets(line, sizeof line, maps))
        is_found = is_found || strstr(line, library);
    fclose(maps);
    return is_found;
}

static void own_kernel_is_calibrated_and_then_followed(void **state)
{
    (void)state;
    setenv("TEST_SLOW", "first", 1);
    xover_context *ctx = NULL;
    assert_int_equal(xover_open(NULL, &ctx), XOVER_OK);
    assert_int_not_equal(xover_check(ctx, &small_kernel), XOVER_OK);

    xover_calibrate_options options = options_for(1);
    assert_int_equal(xover_calibrate(&options), XOVER_OK);
    assert_int_equal(xover_reload(ctx), XOVER_OK);
    assert_int_equal(xover_check(ctx, &small_kernel), XOVER_OK);

    uint32_t in[100] = {[99] = 5}, out[100];
    xover_decision decision = {.struct_size = sizeof decision};
    xover_call_options call = {.struct_size = sizeof call, .decision = &decision};
    assert_int_equal(xover_call(ctx, &small_kernel, (uint64_t[]){100},
                                (xover_value[]){xover_array(in), xover_u32(2), xover_array(out)},
                                &call),
                     XOVER_OK);
    assert_int_equal(out[99], 7);
    assert_int_equal(decision.source, XOVER_SOURCE_MEASURED);
    assert_string_equal(decision.schedule, "second");
    xover_close(ctx);
    expect_no_process_left();
}

static void the_application_loads_no_driver_and_its_settings_do_not_reach_the_worker(void **state)
{
    (void)state;
    give_gpus("a");
    setenv("XOVER_DEVICE", "opencl:3", 1);
    setenv("XOVER_TRACE", "trace.json", 1);
    xover_calibrate_options options = options_for(1);
    assert_int_equal(xover_calibrate(&options), XOVER_OK);
    assert_string_equal(query("SELECT DISTINCT device FROM timings ORDER BY 1"), "cpu,cuda:0");
    assert_false(exists("trace.json"));
    assert_false(has_loaded("libcuda") || has_loaded("libnvrtc") || has_loaded("libOpenCL"));
}

static void cancelling_ends_a_hung_worker_and_keeps_what_is_finished(void **state)
{
    (void)state;
    struct watcher watcher = {.cancel_at = "verifying cpu hangs"};
    xover_calibrate_options options = options_for(XOVER_COUNT(KERNELS));
    options.progress = watch;
    options.user = &watcher;
    options.deadline_s = 1000;
    assert_int_equal(xover_calibrate(&options), XOVER_ERROR_CANCELLED);
    assert_true(watcher.has_seen_time_left && watcher.notices > 0);
    assert_string_equal(query("SELECT DISTINCT kernel FROM choices ORDER BY 1"),
                        "test.other,test.small");
    expect_no_process_left();
}

static void a_kernel_that_was_not_handed_over_is_named(void **state)
{
    (void)state;
    xover_calibrate_options options = options_for(1);
    options.kernels = (const xover_kernel *const[]){&sleepy_kernel};
    assert_int_equal(xover_calibrate(&options), XOVER_ERROR_ARGUMENT);
    assert_contains(xover_last_error(), "does not have test.sleepy; pass it to xover_hand_over");
    assert_false(exists(DATABASE));
}

static void another_program_can_be_the_worker(void **state)
{
    (void)state;
    xover_calibrate_options options = options_for(1);
    options.kernels = (const xover_kernel *const[]){&squaring_kernel};
    options.worker = COMMAND_PATH;
    options.modules = (const char *const[]){MODULE_PATH, NULL};
    assert_int_equal(xover_calibrate(&options), XOVER_OK);
    assert_string_equal(query("SELECT DISTINCT kernel FROM choices"), "test.squaring");
}

static void expect_refusal_as(const char *role, const char *message)
{
    xover_calibrate_options options = options_for(1);
    options.deadline_s = 4;
    setenv("TEST_ROLE", role, 1);
    xover_status status = xover_calibrate(&options);
    unsetenv("TEST_ROLE");
    assert_int_equal(status, XOVER_ERROR_ARGUMENT);
    assert_contains(xover_last_error(), "did not hand over");
    assert_contains(xover_last_error(), message);
    assert_false(exists(DATABASE));
    expect_no_process_left();
}

static void a_worker_that_goes_on_as_the_application_is_stopped(void **state)
{
    (void)state;
    expect_refusal_as("runs", "hung for 2 s");
}

static void a_worker_that_calibrates_starts_no_worker_of_its_own(void **state)
{
    (void)state;
    expect_refusal_as("calibrates", "this process is a worker");
}

static bool was_refused_before_hand_over;

static void calibrating_without_the_hand_over_is_refused(void **state)
{
    (void)state;
    assert_true(was_refused_before_hand_over);
}

static void wrong_options_are_named(void **state)
{
    (void)state;
    xover_calibrate_options options = options_for(1);
    options.struct_size = 0;
    assert_int_equal(xover_calibrate(&options), XOVER_ERROR_ARGUMENT);
    assert_contains(xover_last_error(), "struct_size");
    options = options_for(1);
    options.budget_s = -1;
    assert_int_equal(xover_calibrate(&options), XOVER_ERROR_ARGUMENT);
    assert_contains(xover_last_error(), "budget_s");
    options = options_for(1);
    options.worker = "./absent";
    assert_int_equal(xover_calibrate(&options), XOVER_ERROR_ARGUMENT);
    assert_contains(xover_last_error(), "cannot start the worker ./absent");
    assert_false(exists(DATABASE));
}

/* What the program does in a worker where its author forgot the hand-over. */
static int forget_to_hand_over(const char *role)
{
    while (strcmp(role, "runs") == 0)
        pause();
    xover_calibrate_options options = options_for(1);
    options.worker = "/proc/self/exe";
    xover_calibrate(&options);
    puts(xover_last_error());
    return 0;
}

int main(void)
{
    const char *role = getenv("TEST_ROLE");
    if (role)
        return forget_to_hand_over(role);
    was_refused_before_hand_over = xover_calibrate(NULL) == XOVER_ERROR_ARGUMENT &&
                                   strstr(xover_last_error(), "main must call xover_hand_over");
    kernels_read_environment();
    xover_hand_over(KERNELS, XOVER_COUNT(KERNELS));
    const struct CMUnitTest tests[] = {
        IN_FOLDER(own_kernel_is_calibrated_and_then_followed),
        IN_FOLDER(the_application_loads_no_driver_and_its_settings_do_not_reach_the_worker),
        IN_FOLDER(cancelling_ends_a_hung_worker_and_keeps_what_is_finished),
        IN_FOLDER(a_kernel_that_was_not_handed_over_is_named),
        IN_FOLDER(another_program_can_be_the_worker),
        IN_FOLDER(a_worker_that_goes_on_as_the_application_is_stopped),
        IN_FOLDER(a_worker_that_calibrates_starts_no_worker_of_its_own),
        IN_FOLDER(calibrating_without_the_hand_over_is_refused),
        IN_FOLDER(wrong_options_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
