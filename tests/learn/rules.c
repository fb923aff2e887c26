/* What comes before learning: arguments, limits, guesses, forcing and failures. */
#include "tests/learn/support.h"

#include <math.h>
#include <stdlib.h>

static int clear_environment(void **state)
{
    (void)state;
    return unsetenv("XOVER_CHOOSE") | unsetenv("XOVER_LEARN");
}

static void refused(const char *name, const char *alternatives, xover_choice_options options,
                    const char *cause)
{
    xover_context *ctx = open_on("");
    xover_choice *choice = (xover_choice *)&options;
    options.struct_size = sizeof options;
    assert_int_equal(xover_choice_create(ctx, name, alternatives, &options, &choice),
                     XOVER_ERROR_ARGUMENT);
    if (!strstr(xover_last_error(), cause))
        fail_msg("\"%s\" lacks \"%s\"", xover_last_error(), cause);
    assert_null(choice);
    xover_close(ctx);
}

static void wrong_arguments_are_named(void **state)
{
    (void)state;
    const xover_choice_options none = {0};
    refused(NULL, "a, b", none, "name is NULL");
    refused("a.b", NULL, none, "alternatives is NULL");
    refused("add_i32", "a, b", none, "like \"package.task\"");
    refused("a.b", "only", none, "2 to 8 names");
    refused("a.b", "a,b,c,d,e,f,g,h,i", none, "2 to 8 names");
    refused("a.b", "cpu gpu", none, "commas between");
    refused("a.b", "cpu,,gpu", none, "commas between");
    refused("a.b", "cpu, CPU", none, "used twice");
    refused("a.b", "a, b", (xover_choice_options){.dimensions = "i,j,k,l,m"}, "1 to 4 names");
    refused("a.b", "a, b", (xover_choice_options){.dimensions = "size"}, "reserved");
    refused("a.b", "a, b", (xover_choice_options){.guess_from = {0, NAN}}, "guess_from[1]");
    refused("a.b", "a, b", (xover_choice_options){.min_size = {[2] = 5}}, "there are 2");
    refused("a.b", "a, b", (xover_choice_options){.min_size = {9}, .max_size = {8}}, "above its");
    refused("a.b", "a, b", (xover_choice_options){.min_size = {0, 12}, .max_size = {10}},
            "a size of 11");
    refused("a.b", "a, b", (xover_choice_options){.longest_experiment_s = -1}, "0 or more");
    setenv("XOVER_CHOOSE", "a.b=tpu", true);
    refused("a.b", "cpu, gpu", none, "no alternative \"tpu\", only cpu, gpu");
    setenv("XOVER_CHOOSE", "gpu", true);
    refused("a.b", "cpu, gpu", none, "XOVER_CHOOSE must be like");

    xover_context *ctx;
    setenv("XOVER_LEARN", "off", true);
    assert_int_equal(xover_open(NULL, &ctx), XOVER_ERROR_ARGUMENT);
}

static void a_name_stands_for_one_choice(void **state)
{
    (void)state;
    xover_context *ctx = open_on("");
    xover_choice *first, *again;
    assert_int_equal(xover_choice_create(ctx, "a.b", "x,y", NULL, &first), XOVER_OK);
    assert_int_equal(xover_choice_create(ctx, "a.b", " x ,\r\n y ", NULL, &again), XOVER_OK);
    assert_ptr_equal(first, again);
    assert_int_equal(xover_choice_create(ctx, "a.b", "y,x", NULL, &again), XOVER_ERROR_ARGUMENT);
    xover_close(ctx);
}

static void a_null_choice_picks_the_first(void **state)
{
    (void)state;
    xover_pick pick = xover_choose(NULL, 1e9);
    assert_int_equal(pick.index, 0);
    xover_done(pick);
    xover_failed(pick);
    assert_int_equal(xover_choose_shape(NULL, (double[]){1, 2}).index, 0);
}

static void senseless_sizes_count_as_zero(void **state)
{
    (void)state;
    const double sizes[] = {NAN, -1, -INFINITY, 0, 1e-300, INFINITY, 1e308};
    struct planted planted = program_make(CPU_AND_GPU, 1);
    xover_context *ctx = open_on("");
    xover_choice *choice = choice_in(ctx, &planted, &(xover_choice_options){.min_size = {0, 1}});
    for (size_t i = 0; i < 7000; i++) {
        double size = sizes[i % COUNT(sizes)];
        xover_pick pick = i % 2 ? xover_choose(choice, size) : xover_choose_shape(choice, &size);
        assert_in_range(pick.index, 0, size > 1);
        planted_clock_advance(pick.index ? 1e3 : 1e5);
        xover_done(pick);
    }
    planted_run(&planted, choice, 10000);
    assert_at_most(tally_regret(planted_run(&planted, choice, 10000)), 1.03);
    xover_close(ctx);
}

static void limits_hold_to_the_last_size(void **state)
{
    (void)state;
    struct planted planted = program_make(CPU_AND_GPU, 1);
    xover_context *ctx = open_on("");
    xover_choice *choice = choice_in(
        ctx, &planted, &(xover_choice_options){.min_size = {0, 1100000}, .max_size = {0, 1100010}});
    assert_true(run_at(&planted, choice, 1100000, 500).picks[ON_GPU] > 450);
    assert_true(run_at(&planted, choice, 1100010, 500).picks[ON_GPU] > 450);
    assert_int_equal(run_at(&planted, choice, 1099999, 500).picks[ON_GPU], 0);
    assert_int_equal(run_at(&planted, choice, 1100011, 500).picks[ON_GPU], 0);
    xover_close(ctx);
}

static void the_guess_comes_first_and_is_then_corrected(void **state)
{
    (void)state;
    struct planted planted = program_make(CPU_AND_GPU, 1);
    xover_context *ctx = open_on("");
    xover_choice *choice =
        choice_in(ctx, &planted, &(xover_choice_options){.guess_from = {0, 5e6}});
    assert_int_equal(run_at(&planted, choice, 5e6, 2).picks[ON_GPU], 2);
    assert_int_equal(run_at(&planted, choice, 5e6 - 1, 2).picks[ON_CPU], 2);
    assert_true(run_at(&planted, choice, 1e6, 500).picks[ON_GPU] > 450);
    xover_close(ctx);
}

static void without_learning_the_guess_is_final(void **state)
{
    (void)state;
    setenv("XOVER_LEARN", "0", true);
    struct planted planted = program_make(CPU_AND_GPU, 1);
    xover_context *ctx = open_on("");
    xover_choice *choice =
        choice_in(ctx, &planted, &(xover_choice_options){.guess_from = {0, 5e6}});
    assert_int_equal(run_at(&planted, choice, 5e6 - 1, 2000).picks[ON_GPU], 0);
    assert_int_equal(run_at(&planted, choice, 5e6, 2000).picks[ON_CPU], 0);
    xover_close(ctx);
}

static void forcing_yields_only_to_limits(void **state)
{
    (void)state;
    setenv("XOVER_CHOOSE", "other.task=x , Planted.Work = GPU", true);
    struct planted planted = program_make(CPU_AND_GPU, 1);
    xover_context *ctx = open_on("");
    xover_choice *choice = choice_in(ctx, &planted, &(xover_choice_options){.min_size = {0, 100}});
    assert_int_equal(run_at(&planted, choice, 100, 5000).picks[ON_CPU], 0);
    assert_int_equal(run_at(&planted, choice, 99, 5000).picks[ON_GPU], 0);
    xover_close(ctx);
}

static void each_pick_after_a_failure_is_another(void **state)
{
    (void)state;
    const char *const settings[][2] = {
        {"XOVER_LEARN", "1"}, {"XOVER_LEARN", "0"}, {"XOVER_CHOOSE", "planted.work=gpu"}};
    for (size_t i = 0; i < COUNT(settings); i++) {
        clear_environment(NULL);
        setenv(settings[i][0], settings[i][1], true);
        struct planted planted = program_make(THREE_DEVICES, 1);
        xover_context *ctx = open_on("");
        xover_choice *choice = choice_in(ctx, &planted, NULL);
        planted_run(&planted, choice, 500);
        unsigned tried = 0;
        for (int attempt = 0, last = -1; attempt < 9; attempt++) {
            xover_pick pick = xover_choose(choice, 1e6);
            assert_int_not_equal(pick.index, last);
            tried |= attempt < 3 ? 1U << pick.index : 0;
            last = pick.index;
            xover_failed(pick);
        }
        assert_int_equal(tried, 7);
        xover_close(ctx);
    }
}

/* Returns how many calls failed on the GPU, which does from `failing_size` up. */
static size_t run_failing(struct planted *planted, xover_choice *choice, double failing_size,
                          size_t *on_gpu)
{
    size_t failures = *on_gpu = 0;
    for (int i = 0; i < 20000; i++) {
        double size = 1e5 * pow(100, planted_uniform(&planted->seed));
        xover_pick pick = xover_choose(choice, size);
        if (pick.index == ON_GPU && size >= failing_size) {
            failures++;
            xover_failed(pick);
            pick = xover_choose(choice, size);
            assert_int_equal(pick.index, ON_CPU);
        }
        planted_clock_advance(planted_ns(planted, (size_t)pick.index, &size));
        xover_done(pick);
        *on_gpu += pick.index == ON_GPU;
    }
    return failures;
}

static void a_failed_alternative_is_retried_rarely(void **state)
{
    (void)state;
    struct planted planted = program_make(CPU_AND_GPU, 1);
    xover_context *ctx = open_on("");
    xover_choice *choice = choice_in(ctx, &planted, &(xover_choice_options){.guess_from = {0, 1}});
    size_t on_gpu;
    assert_in_range(run_failing(&planted, choice, 0, &on_gpu), 2, 20);
    for (int round = 0; round < 3; round++)
        run_failing(&planted, choice, INFINITY, &on_gpu);
    assert_true(on_gpu > 19000);
    /* As when its memory is too small: it keeps the sizes below. */
    assert_in_range(run_failing(&planted, choice, 1e6, &on_gpu), 2, 30);
    assert_true(on_gpu > 8000);
    xover_close(ctx);
}

#define TEST(name) cmocka_unit_test_teardown(name, clear_environment)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(wrong_arguments_are_named),
        TEST(a_name_stands_for_one_choice),
        TEST(a_null_choice_picks_the_first),
        TEST(senseless_sizes_count_as_zero),
        TEST(limits_hold_to_the_last_size),
        TEST(the_guess_comes_first_and_is_then_corrected),
        TEST(without_learning_the_guess_is_final),
        TEST(forcing_yields_only_to_limits),
        TEST(each_pick_after_a_failure_is_another),
        TEST(a_failed_alternative_is_retried_rarely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
