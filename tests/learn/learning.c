/* What a choice learns, and what learning costs. */
#include "tests/learn/support.h"

#include "src/learn/state.h"
#include "src/runtime/choice_state.h"

static xover_context *ctx;

static int open_context(void **state)
{
    (void)state;
    ctx = open_on("");
    return 0;
}

static int close_context(void **state)
{
    (void)state;
    xover_close(ctx);
    return 0;
}

static void every_crossover_is_found(void **state)
{
    (void)state;
    struct planted planted = program_make(EIGHT_ALTERNATIVES, 1);
    xover_choice *choice = choice_in(ctx, &planted, NULL);
    assert_at_most(tally_regret(planted_run(&planted, choice, 40000)), 1.1);
    const struct {
        double size;
        size_t best;
    } expected[] = {{2000, 0}, {40e3, 2}, {600e3, 3}, {10e6, 4}};
    for (size_t i = 0; i < COUNT(expected); i++)
        assert_true(run_at(&planted, choice, expected[i].size, 1000).picks[expected[i].best] > 900);
}

static void shapes_of_one_size_get_different_answers(void **state)
{
    (void)state;
    struct planted planted = program_make(MATRIX_PRODUCT, 1);
    xover_choice *choice = choice_in(ctx, &planted, NULL);
    planted_run(&planted, choice, 40000);
    assert_at_most(tally_regret(planted_run(&planted, choice, 10000)), 1.03);
    const double cube[] = {400, 400, 400}, slab[] = {5000, 5000, 2.5};
    int on_gpu[2] = {0};
    for (int i = 0; i < 200; i++) {
        const double *shape = i % 2 ? slab : cube;
        xover_pick pick = xover_choose_shape(choice, shape);
        planted_clock_advance(planted_ns(&planted, (size_t)pick.index, shape));
        xover_done(pick);
        on_gpu[i % 2] += pick.index;
    }
    assert_true(on_gpu[0] > 90 && on_gpu[1] < 10);
}

static void settled_experiments_cost_under_one_percent(void **state)
{
    (void)state;
    struct planted planted = program_make(ONE_SIZE, 1);
    xover_choice *choice = choice_in(ctx, &planted, NULL);
    planted_run(&planted, choice, 2000);
    struct tally tally = planted_run(&planted, choice, 20000);
    assert_at_most(tally_regret(tally), 1.01);
    assert_true(tally.picks[ON_CPU] > 0);
}

static void a_short_program_of_small_calls_never_tries_the_others(void **state)
{
    (void)state;
    struct planted planted = program_make(CPU_AND_GPU, 1);
    planted.least = 10;
    planted.most = 2000;
    assert_int_equal(planted_run(&planted, choice_in(ctx, &planted, NULL), 20000).picks[ON_GPU], 0);
}

static void a_slow_start_is_not_held_against_an_alternative(void **state)
{
    (void)state;
    struct planted planted = program_make(ONE_SIZE, 1);
    planted.costs[ON_GPU].start_up_ns = 60e9;
    assert_true(planted_run(&planted, choice_in(ctx, &planted, NULL), 100).picks[ON_GPU] > 75);
}

static void one_spike_changes_nothing(void **state)
{
    (void)state;
    /* Whichever call it strikes, the first and only sample of an alternative included. */
    for (size_t spiked = 0; spiked < 30; spiked++) {
        struct planted planted = program_make(ONE_SIZE, 1);
        planted.spike_share = 0;
        xover_context *own = open_on("");
        xover_choice *choice = choice_in(own, &planted, NULL);
        planted_run(&planted, choice, spiked);
        planted.costs[ON_CPU].slowdown = planted.costs[ON_GPU].slowdown = 20;
        planted_run(&planted, choice, 1);
        planted.costs[ON_CPU].slowdown = planted.costs[ON_GPU].slowdown = 1;
        size_t on_cpu = planted_run(&planted, choice, 2000).picks[ON_CPU];
        assert_at_most(on_cpu, spiked < 20 ? 200 : 10);
        xover_close(own);
    }
}

static void calls_leave_a_slowed_alternative_and_come_back(void **state)
{
    (void)state;
    struct planted planted = program_make(THREE_DEVICES, 1);
    xover_choice *choice = choice_in(ctx, &planted, NULL);
    planted_run(&planted, choice, 20000);
    planted.costs[2].slowdown = 20;
    assert_at_most(tally_regret(planted_run(&planted, choice, 20000)), 1.05);
    planted.costs[2].slowdown = 1;
    assert_at_most(tally_regret(planted_run(&planted, choice, 20000)), 1.05);
}

static void an_alternative_that_was_slow_from_the_start_is_found_later(void **state)
{
    (void)state;
    struct planted planted = program_make(CPU_AND_GPU, 1);
    xover_choice *choice = choice_in(ctx, &planted, NULL);
    planted.costs[ON_GPU].slowdown = 20;
    planted_run(&planted, choice, 20000);
    planted.costs[ON_GPU].slowdown = 1;
    planted_run(&planted, choice, 5000);
    assert_at_most(tally_regret(planted_run(&planted, choice, 5000)), 1.05);
}

static void an_alternative_that_often_stalls_is_judged_by_its_mean(void **state)
{
    (void)state;
    struct planted planted = program_make(ONE_SIZE, 1);
    xover_choice *choice = choice_in(ctx, &planted, NULL);
    planted_run(&planted, choice, 500);
    size_t on_gpu = 0;
    for (size_t i = 0; i < 5000; i++) {
        planted.costs[ON_GPU].slowdown = planted_uniform(&planted.seed) < 0.3 ? 40 : 1;
        on_gpu += planted_run(&planted, choice, 1).picks[ON_GPU];
    }
    assert_at_most(on_gpu, 250);
}

static void a_quadratic_alternative_is_never_tried_on_a_large_size(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct planted planted = program_make(TWO_SORTS, seed);
        xover_context *own = open_on("");
        assert_at_most(tally_regret(planted_run(&planted, choice_in(own, &planted, NULL), 2000)),
                       1.1);
        xover_close(own);
    }
}

static void only_tiny_and_huge_calls_still_find_the_gpu(void **state)
{
    (void)state;
    struct planted planted = program_make(CPU_AND_GPU, 1);
    xover_choice *choice = choice_in(ctx, &planted, NULL);
    size_t on_gpu = 0;
    for (int i = 0; i < 500; i++) {
        run_at(&planted, choice, 16, 3);
        on_gpu += run_at(&planted, choice, 2e7, 1).picks[ON_GPU];
    }
    assert_at_most(500 - on_gpu, 100);
}

static void no_experiment_is_longer_than_allowed(void **state)
{
    (void)state;
    struct planted planted = program_make(ONE_SIZE, 1);
    xover_choice *choice =
        choice_in(ctx, &planted, &(xover_choice_options){.longest_experiment_s = 1e-3});
    assert_int_equal(planted_run(&planted, choice, 2000).picks[ON_GPU], 0);
    assert_true(run_at(&planted, choice, 2e5, 2000).picks[ON_GPU] > 1500);
}

static void any_number_of_shapes_fits_the_same_memory(void **state)
{
    (void)state;
    struct planted planted = {"cpu, gpu",   2, {{50, 2, 0.25, 0, 0, 0}, {60e3, 0.4, 0.25, 0, 0, 0}},
                              "a, b, c, d", 4, .least = 1,
                              .most = 1e9};
    xover_choice *choice = choice_in(ctx, &planted, NULL);
    planted_run(&planted, choice, 20000);
    assert_true(choice->learner->coarsenings > 0);
    assert_at_most(sizeof(struct learner) + MAX_ALTERNATIVES * MAX_CELLS * sizeof(struct estimate),
                   1 << 20);
    assert_at_most(tally_regret(planted_run(&planted, choice, 20000)), 1.03);
}

static void a_forgotten_done_does_no_harm(void **state)
{
    (void)state;
    struct planted planted = program_make(ONE_SIZE, 1);
    xover_choice *choice = choice_in(ctx, &planted, NULL);
    size_t on_gpu = 0;
    for (int i = 0; i < 5000; i++) {
        xover_pick pick = xover_choose(choice, 2e6);
        planted_clock_advance(4e6);
        on_gpu += pick.index == ON_GPU;
        if (pick.index == ON_CPU)
            xover_done(pick);
    }
    assert_at_most(on_gpu, 50);
}

static void nested_choices_each_learn(void **state)
{
    (void)state;
    struct planted planted = program_make(ONE_SIZE, 1);
    xover_choice *inner = choice_in(ctx, &planted, NULL), *outer;
    assert_int_equal(xover_choice_create(ctx, "test.outer", "plain, nested", NULL, &outer),
                     XOVER_OK);
    planted_clock_attach(outer);
    size_t on_gpu = 0;
    for (int i = 0; i < 2000; i++) {
        xover_pick pick = xover_choose(outer, 1000);
        if (pick.index == 0)
            planted_clock_advance(6e6);
        else
            on_gpu += planted_run(&planted, inner, 1).picks[ON_GPU];
        xover_done(pick);
    }
    assert_at_most(2000 - on_gpu, 100);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_context, close_context)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_crossover_is_found),
        TEST(shapes_of_one_size_get_different_answers),
        TEST(settled_experiments_cost_under_one_percent),
        TEST(a_short_program_of_small_calls_never_tries_the_others),
        TEST(a_slow_start_is_not_held_against_an_alternative),
        TEST(one_spike_changes_nothing),
        TEST(calls_leave_a_slowed_alternative_and_come_back),
        TEST(an_alternative_that_was_slow_from_the_start_is_found_later),
        TEST(an_alternative_that_often_stalls_is_judged_by_its_mean),
        TEST(a_quadratic_alternative_is_never_tried_on_a_large_size),
        TEST(only_tiny_and_huge_calls_still_find_the_gpu),
        TEST(no_experiment_is_longer_than_allowed),
        TEST(any_number_of_shapes_fits_the_same_memory),
        TEST(a_forgotten_done_does_no_harm),
        TEST(nested_choices_each_learn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
