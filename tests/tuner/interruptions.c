/* Kills, Ctrl-C, budgets and rival calibrations lose nothing that was finished. */
#include "tests/tuner/harness.h"

#include "db/snapshot.h"
#include "src/os/os.h"
#include "tuner/inputs.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TWO_KERNELS "--kernel test.small --kernel test.other"

enum {
    KILLS = 100,
    KILLS_PER_DATABASE = 10,
    RIVALS = 4
};

/* The loader leaves out, and mentions, a kernel whose rows do not belong together. */
static size_t count_whole_kernels(void)
{
    struct machine machine;
    os_machine(&machine);
    struct snapshot *snapshot = snapshot_load(&(struct snapshot_request){
        DATABASE, "default", machine.fingerprint, machine.cpu, machine.gpus});
    assert_non_null(snapshot);
    assert_false(snapshot->is_unreadable);
    assert_null(strstr(snapshot->problem, "damaged"));
    size_t count = snapshot->kernel_count;
    for (size_t i = 0; i < count; i++)
        assert_true(snapshot->kernels[i].contender_count > 0 &&
                    snapshot->kernels[i].choice_count > 0);
    snapshot_free(snapshot);
    return count;
}

static double least_duration_s(const char *words)
{
    uint64_t least_ns = UINT64_MAX;
    for (int i = 0; i < 2; i++) {
        uint64_t start_ns = os_now_ns();
        expect_xover(0, words);
        uint64_t ns = os_now_ns() - start_ns;
        least_ns = ns < least_ns ? ns : least_ns;
    }
    return (double)least_ns / 1e9;
}

static void a_kill_at_any_moment_leaves_a_whole_database_and_no_worker(void **state)
{
    (void)state;
    const char *words = "calibrate --force --quiet " TWO_KERNELS;
    double duration_s = least_duration_s(words);
    uint64_t random = 7;
    size_t finished = 0, killed = 0;
    for (int i = 0; i < KILLS; i++) {
        if (i % KILLS_PER_DATABASE == 0) {
            remove(DATABASE);
            finished = 0;
        }
        pid_t pid = start_xover(words);
        pause_s(duration_s * random_fraction(&random));
        kill(pid, SIGKILL);
        killed += finish_xover(pid) == 128 + SIGKILL;
        expect_no_process_left();
        size_t whole = count_whole_kernels();
        assert_true(whole >= finished);
        finished = whole;
        if (exists(DATABASE))
            assert_string_equal(query("PRAGMA integrity_check"), "ok");
    }
    assert_true(killed > 0);
    expect_xover(0, "calibrate " TWO_KERNELS);
    expect_xover(0, "status " TWO_KERNELS);
}

static pid_t start_and_let_hang(const char *words)
{
    setenv("TEST_HUNG", "hung", 1);
    pid_t pid = start_xover(words);
    await_file("hung");
    return pid;
}

static void a_hung_worker_dies_with_its_supervisor(void **state)
{
    (void)state;
    pid_t pid = start_and_let_hang("calibrate --kernel test.hanging --deadline 1000");
    kill(pid, SIGKILL);
    finish_xover(pid);
    expect_no_process_left();
}

static void ctrl_c_keeps_what_is_finished_and_the_next_run_goes_on(void **state)
{
    (void)state;
    pid_t pid =
        start_and_let_hang("calibrate --kernel test.small --kernel test.hanging --deadline 1000");
    kill(pid, SIGINT);
    assert_int_equal(finish_xover(pid), 1);
    assert_contains(errors(), "what was finished is kept");
    expect_no_process_left();
    expect_xover(0, "status --json --kernel test.small");
    assert_true(json_is_false(json_object_get(output_item("kernels", 0), "settled")));

    expect_xover(0, "calibrate --kernel test.small");
    expect_xover(0, "status --json --kernel test.small");
    bool has_every_core = os_usable_cores() == (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    assert_true(json_is_true(json_object_get(output_item("kernels", 0), "settled")) ||
                !has_every_core);
}

static void a_budget_ends_even_a_hung_call_and_blames_nobody(void **state)
{
    (void)state;
    expect_xover(1, "calibrate --kernel test.hanging --deadline 1000 --budget 0.5");
    assert_contains(errors(), "the budget ended");
    assert_int_equal(query_number("SELECT count(*) FROM rejections"), 0);
    expect_no_process_left();
}

static void calibrations_take_turns_even_on_different_databases(void **state)
{
    (void)state;
    pid_t holder =
        start_and_let_hang("calibrate --db first.db --kernel test.hanging --deadline 1000");
    expect_xover(1, "calibrate --kernel test.small --budget 1");
    assert_contains(errors(), "another calibration had its turn");
    assert_int_equal(query_number("SELECT count(*) FROM timings"), 0);

    pid_t waiter = start_xover("calibrate --kernel test.small");
    kill(holder, SIGKILL);
    finish_xover(holder);
    assert_int_equal(finish_xover(waiter), 0);
    assert_int_equal(count_whole_kernels(), 1);
}

static void four_at_once_on_a_new_file_all_succeed(void **state)
{
    (void)state;
    pid_t pids[RIVALS];
    for (int i = 0; i < RIVALS; i++)
        pids[i] = start_xover(i % 2 ? "calibrate " TWO_KERNELS : "calibrate --force " TWO_KERNELS);
    for (int i = 0; i < RIVALS; i++)
        assert_int_equal(finish_xover(pids[i]), 0);
    assert_string_equal(query("PRAGMA integrity_check"), "ok");
    assert_int_equal(count_whole_kernels(), 2);
    expect_no_process_left();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_kill_at_any_moment_leaves_a_whole_database_and_no_worker),
        IN_FOLDER(a_hung_worker_dies_with_its_supervisor),
        IN_FOLDER(ctrl_c_keeps_what_is_finished_and_the_next_run_goes_on),
        IN_FOLDER(a_budget_ends_even_a_hung_call_and_blames_nobody),
        IN_FOLDER(calibrations_take_turns_even_on_different_databases),
        IN_FOLDER(four_at_once_on_a_new_file_all_succeed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
