/* Storing what choices learn, and everything that then reads it. */
#include "tests/command/run.h"
#include "tests/learn/support.h"

#include <xover/tuner.h>

#include <stdlib.h>

#define CALIBRATE "xover calibrate -- " PROGRAM " 200 2e7 3000"

static void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in:\n%s", part, text);
}

static double number(const char *query)
{
    return strtod(sql("x.db", query), NULL);
}

static void assert_crossover_is_stored(void)
{
    assert_string_equal(
        sql("x.db", "SELECT kernel, device, schedule FROM choices ORDER BY min_size"),
        "planted.work|cpu|cpu\nplanted.work|cpu|gpu");
    assert_in_range(number("SELECT size FROM crossovers"), GPU_CROSSOVER * 0.85,
                    GPU_CROSSOVER * 1.15);
}

/* The picks of a new process, on calls of one size. */
static size_t gpu_picks(const xover_choice_options *options, double size, size_t calls)
{
    struct planted planted = program_make(CPU_AND_GPU, 2);
    xover_context *ctx = open_on("x.db");
    size_t picks = run_at(&planted, choice_in(ctx, &planted, options), size, calls).picks[ON_GPU];
    xover_close(ctx);
    return picks;
}

static void only_saving_changes_the_database(void **state)
{
    (void)state;
    succeed(PROGRAM " 200 2e7 20000 && test ! -e x.db && " PROGRAM " 200 2e7 20000 save");
    assert_crossover_is_stored();
    assert_string_equal(sql("x.db", "PRAGMA user_version"), "1");

    xover_context *ctx = open_on("");
    assert_int_equal(xover_save(ctx), XOVER_ERROR_DATABASE);
    assert_int_equal(xover_save(NULL), XOVER_ERROR_ARGUMENT);
    xover_close(ctx);
}

static void a_stored_start_up_is_paid_once_it_would_have_been_repaid(void **state)
{
    (void)state;
    succeed(CALIBRATE);
    /* It is 100 ms, and each of these calls would gain 3.1 ms. */
    assert_int_equal(gpu_picks(NULL, 2e6, 25), 0);
    assert_in_range(gpu_picks(NULL, 2e6, 100), 60, 75);
    assert_int_equal(gpu_picks(NULL, 1e9, 1), 1);
    assert_int_equal(gpu_picks(NULL, 2000, 100000), 0);
}

static void without_learning_picks_are_as_shown(void **state)
{
    (void)state;
    succeed(CALIBRATE);
    double crossover = number("SELECT size FROM crossovers");
    setenv("XOVER_LEARN", "0", true);
    assert_int_equal(gpu_picks(NULL, crossover, 500), 500);
    assert_int_equal(gpu_picks(NULL, crossover - 1, 500), 0);
    assert_int_equal(gpu_picks(&(xover_choice_options){.version = "2"}, 1e7, 500), 0);
    unsetenv("XOVER_LEARN");
}

static void results_of_several_dimensions_are_followed(void **state)
{
    (void)state;
    struct planted planted = program_make(MATRIX_PRODUCT, 1);
    xover_context *ctx = open_on("x.db");
    planted_run(&planted, choice_in(ctx, &planted, NULL), 40000);
    assert_int_equal(xover_save(ctx), XOVER_OK);
    xover_close(ctx);
    setenv("XOVER_LEARN", "0", true);
    ctx = open_on("x.db");
    unsetenv("XOVER_LEARN");
    assert_at_most(tally_regret(planted_run(&planted, choice_in(ctx, &planted, NULL), 5000)), 1.05);
    xover_close(ctx);
    assert_has(succeed("xover explain planted.work m=2000 n=2000 k=2000"), "gpu\n");
    succeed("xover report -o page.html && grep -q planted.work page.html");
}

static void the_commands_know_a_choice(void **state)
{
    (void)state;
    assert_has(succeed(CALIBRATE), "alternative\n            0                    cpu\n");
    assert_crossover_is_stored();
    assert_has(succeed("xover show"), "planted.work");
    assert_has(succeed("xover explain planted.work 1e6 --json"), "\"schedule\": \"gpu\"");
    assert_has(succeed("xover explain planted.work 1000 --json"), "\"schedule\": \"cpu\"");
    assert_has(succeed("xover explain planted.work 1e6"), "start-up");
    assert_has(succeed("xover status --device cpu --kernel planted.work"), "planted.work  fresh");
    succeed("xover report -o page.html && grep -q '<code>cpu</code> wins below' page.html");
    succeed("mv x.db other.db && xover merge other.db");
    assert_crossover_is_stored();
}

static void overrides_are_obeyed_after_a_reload(void **state)
{
    (void)state;
    succeed(CALIBRATE);
    struct planted planted = program_make(CPU_AND_GPU, 1);
    xover_context *ctx = open_on("x.db");
    xover_choice *choice = choice_in(ctx, &planted, NULL);
    sql("x.db",
        "INSERT INTO overrides (kernel, max_size, schedule) VALUES ('Planted.Work', 500, ' GPU')");
    assert_int_equal(run_at(&planted, choice, 500, 100).picks[ON_GPU], 0);
    assert_int_equal(xover_reload(ctx), XOVER_OK);
    assert_int_equal(run_at(&planted, choice, 500, 5000).picks[ON_CPU], 0);
    assert_true(run_at(&planted, choice, 501, 100).picks[ON_CPU] > 90);
    xover_close(ctx);
    assert_has(succeed("xover explain planted.work 500"), "`overrides` chose it");

    sql("x.db", "INSERT INTO overrides (kernel, device) VALUES ('planted.work', 'cpu')");
    assert_has(run_shell("xover status --device cpu --kernel planted.work")->out,
               "row 2 of overrides cannot be followed");
}

static void killed_processes_lose_nothing(void **state)
{
    (void)state;
    succeed("mkdir tmp; TMPDIR=tmp xover calibrate -- sh -c 'cd /; " PROGRAM
            " 200 1e4 900 kill & " PROGRAM " 1e4 3e5 900 save & " PROGRAM
            " 3e5 2e7 900 kill & wait' "
            "2>/dev/null && rmdir tmp");
    assert_crossover_is_stored();
    assert_true(number("SELECT min(size) FROM timings") < 300);
    assert_true(number("SELECT max(size) FROM timings") > 1e7);

    const struct outcome *outcome = run_shell("rm x.db; " CALIBRATE " kill");
    assert_int_equal(outcome->status, 1);
    assert_has(outcome->err, "was ended by a signal");
    assert_crossover_is_stored();
}

static void processes_that_save_at_once_add_up(void **state)
{
    (void)state;
    succeed("for power in 3 4 5 6 7 8; do " PROGRAM " 1e$power 2e$power 300 save & done; wait");
    assert_int_equal(number("SELECT count(DISTINCT length(size * 6 / 5)) FROM timings"), 6);
    succeed("xover calibrate --force -- " PROGRAM " 2e5 4e5 300");
    assert_true(number("SELECT min(size) FROM timings") > 1e5);
}

static void a_program_that_teaches_nothing_is_told_of(void **state)
{
    (void)state;
    refuse("xover calibrate -- true", 1, "true created no choice");
    refuse("xover calibrate -- ./absent", 1, "cannot run ./absent");
    refuse("xover calibrate --", 2, "-- PROGRAM");
    refuse("xover calibrate --budget 5 -- true", 2, "takes only --db");
    refuse("xover calibrate -- " PROGRAM " 1e5 1e5 1", 1, "gpu was not timed");
    refuse("xover calibrate -- sh -c 'head -c 9999 /dev/zero >$XOVER_JOURNALS/a'", 1, "left out");
    refuse("echo text >x.db; xover calibrate -- touch ran; s=$?; test -e ran || exit $s", 1,
           "x.db");
    assert_has(
        run_shell("rm x.db; xover calibrate -- env XOVER_DB=y.db " PROGRAM " 1e5 1e6 300")->err,
        "will not see the results");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(only_saving_changes_the_database),
        SCRATCH_TEST(a_stored_start_up_is_paid_once_it_would_have_been_repaid),
        SCRATCH_TEST(without_learning_picks_are_as_shown),
        SCRATCH_TEST(results_of_several_dimensions_are_followed),
        SCRATCH_TEST(the_commands_know_a_choice),
        SCRATCH_TEST(overrides_are_obeyed_after_a_reload),
        SCRATCH_TEST(killed_processes_lose_nothing),
        SCRATCH_TEST(processes_that_save_at_once_add_up),
        SCRATCH_TEST(a_program_that_teaches_nothing_is_told_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
