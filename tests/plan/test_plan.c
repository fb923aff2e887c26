/* The planner, on seeded curves whose crossovers and best schedules are known. */
#include "tests/plan/machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CPU,
    GPU,
    SEEDS = 12,
    MOST_RANGES = 16,
    /* The CPU's parameters: threads, streaming stores, tile. The GPU's: tile width and height. */
    CPU_TILES = 12,
    CPU_COUNT = 2 * 2 * CPU_TILES,
    GPU_WIDTHS = 6,
    GPU_HEIGHTS = 5,
    GPU_COUNT = GPU_WIDTHS * GPU_HEIGHTS
};

#define LARGEST_SIZE 0x1p26

static int32_t cpu_values[CPU_COUNT][3], gpu_values[GPU_COUNT][2];
static const struct plan_group plain_groups[] = {{0, true, 0, 1, NULL}, {7, false, 0, 1, NULL}};
static const struct plan_group tuned_groups[] = {{0, true, 3, CPU_COUNT, &cpu_values[0][0]},
                                                 {7, false, 2, GPU_COUNT, &gpu_values[0][0]}};
/* The second series is in place. */
static const struct plan_series lines[] = {
    {.shape_at = machine_line, .min_size = 16, .max_size = LARGEST_SIZE},
    {.shape_at = machine_line, .min_size = 16, .max_size = LARGEST_SIZE, .modes = 5}};

static int list_configurations(void **state)
{
    (void)state;
    for (int i = 0; i < CPU_COUNT; i++) {
        cpu_values[i][0] = 1 + i / (2 * CPU_TILES);
        cpu_values[i][1] = i / CPU_TILES % 2;
        cpu_values[i][2] = 256 << i % CPU_TILES;
    }
    for (int i = 0; i < GPU_COUNT; i++) {
        gpu_values[i][0] = 8 << i / GPU_HEIGHTS;
        gpu_values[i][1] = 1 << i % GPU_HEIGHTS;
    }
    return 0;
}

static struct machine machine_of(const struct plan_group *groups, curve_function *curve,
                                 uint64_t seed)
{
    return (struct machine){.problem = {.dimension_count = 1,
                                        .groups = groups,
                                        .group_count = 2,
                                        .series = lines,
                                        .series_count = groups == tuned_groups ? 2 : 1,
                                        .seed = seed},
                            .curve = curve,
                            .noise = 0.015,
                            .first_use_s = 0.05,
                            .random = seed};
}

static double planted_size;

static double one_crossover(struct plan_candidate candidate, bool resident,
                            const struct plan_shape *at)
{
    double size = at->shape.size;
    if (candidate.group == CPU)
        return 50.0 + size;
    return 50.0 + 0.75 * planted_size + (resident ? 0.02 : 0.25) * size;
}

/* The CPU falls out of a cache at a million elements, and the GPU starts paging at 16 million. */
static double three_crossovers(struct plan_candidate candidate, bool resident,
                               const struct plan_shape *at)
{
    double size = at->shape.size;
    if (candidate.group == CPU)
        return (size < 1e3 ? 4000.0 : 0.0) + size * (size < 1e6 ? 0.2 : 1.0);
    return 1000.0 + size * (resident ? 0.1 : size < 1.6e7 ? 0.5 : 2.0);
}

static double no_crossover(struct plan_candidate candidate, bool resident,
                           const struct plan_shape *at)
{
    return candidate.group == CPU ? 50.0 + at->shape.size
                                  : 9000.0 + at->shape.size * (resident ? 8.0 : 10.0);
}

static double identical(struct plan_candidate candidate, bool resident, const struct plan_shape *at)
{
    (void)candidate, (void)resident;
    return 500.0 + 0.1 * at->shape.size;
}

/* Two threads win from about 64K. Streaming stores are three times slower until the last cache
 * ends, at 8M, and always in place. Each device's best tile grows with the size. */
static double realistic(struct plan_candidate candidate, bool resident, const struct plan_shape *at)
{
    double size = at->shape.size;
    if (candidate.group == GPU) {
        const int32_t *values = gpu_values[candidate.configuration];
        double miss =
            fabs(log2(values[0] / (16.0 * pow(size, 0.125)))) + fabs(log2(values[1] / 4.0));
        return 20000.0 + size * (0.3 * (1.0 + 0.25 * miss) + (resident ? 0.0 : 1.0));
    }
    const int32_t *values = cpu_values[candidate.configuration];
    double spilled = size * size / (size * size + 8e6 * 8e6), each_ns = 0.1 + 0.6 * spilled;
    if (values[1])
        each_ns = at->modes ? 3.0 * each_ns : 0.3 + 0.15 * spilled;
    each_ns *= 1.0 + 0.06 * fabs(log2(values[2] / (8.0 * sqrt(size))));
    return values[0] == 1 ? 30.0 + size * each_ns : 3000.0 + 0.55 * size * each_ns;
}

static size_t tuned_ranges(struct machine *machine, struct surface_range *ranges)
{
    struct plan *plan = machine_tune(machine, PLAN_DONE);
    struct verdict verdict;
    verdict_load(&verdict, machine, plan, 0, false);
    size_t count = verdict_ranges(&verdict, machine, ranges, MOST_RANGES);
    surface_destroy(verdict.surface);
    machine_release(machine, plan);
    return count;
}

static void assert_within(double value, double expected, double fraction)
{
    if (!(fabs(value / expected - 1.0) <= fraction))
        fail_msg("%g is not within %g%% of %g", value, 100.0 * fraction, expected);
}

static void assert_low_regret(const struct machine *machine, const struct plan *plan)
{
    for (size_t i = 0; i < 2 * machine->problem.series_count; i++) {
        struct regret regret = machine_regret(machine, plan, i / 2, i % 2);
        assert_within(regret.mean, 1.0, 0.05);
        assert_within(regret.worst, 1.0, 0.3);
    }
}

static void planted_crossover_is_found_within_a_tenth(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        planted_size = 3000.0 * pow(1.9, (double)seed);
        struct machine machine = machine_of(plain_groups, one_crossover, seed);
        struct surface_range ranges[MOST_RANGES];
        assert_int_equal(tuned_ranges(&machine, ranges), 2);
        assert_int_equal(ranges[1].column, GPU);
        assert_within(ranges[1].min_size, planted_size, 0.1);
        assert_true(ranges[1].low_size < ranges[1].min_size);
        assert_true(ranges[1].high_size >= ranges[1].min_size);
    }
}

static void several_crossovers_are_all_found(void **state)
{
    (void)state;
    struct machine machine = machine_of(plain_groups, three_crossovers, 1);
    struct surface_range ranges[MOST_RANGES];
    assert_int_equal(tuned_ranges(&machine, ranges), 4);
    assert_within(ranges[1].min_size, 1e3, 0.1);
    assert_within(ranges[2].min_size, 1e6, 0.1);
    assert_within(ranges[3].min_size, 1.6e7, 0.1);
}

static void hopeless_device_gets_no_crossover_and_little_time(void **state)
{
    (void)state;
    struct machine machine = machine_of(plain_groups, no_crossover, 1);
    struct surface_range ranges[MOST_RANGES];
    assert_int_equal(tuned_ranges(&machine, ranges), 1);
    assert_int_equal(ranges[0].column, CPU);
    /* One glance at the GPU's largest size, on both residencies, would take 3.6 s. */
    assert_true(machine.clock_s < 2.5);
}

static void noise_alone_makes_few_crossovers(void **state)
{
    (void)state;
    size_t crossovers = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct machine machine = machine_of(plain_groups, identical, seed);
        struct surface_range ranges[MOST_RANGES];
        crossovers += tuned_ranges(&machine, ranges) - 1;
    }
    assert_in_range(crossovers, 0, SEEDS);
}

/* The CPU is three times faster on multiples of 16, and loses to the GPU on anything else. */
static double saw_teeth(struct plan_candidate candidate, bool resident, const struct plan_shape *at)
{
    if (candidate.group == GPU)
        return 1000.0 + at->shape.size * (resident ? 0.1 : 0.2);
    return 50.0 + at->shape.size * (at->shape.dimensions[0] % 16 ? 0.36 : 0.12);
}

static void saw_teeth_are_followed_between_measurements(void **state)
{
    (void)state;
    struct machine machine = machine_of(plain_groups, saw_teeth, 1);
    struct plan *plan = machine_tune(&machine, PLAN_DONE);
    struct verdict verdict;
    verdict_load(&verdict, &machine, plan, 0, false);
    for (uint64_t n = 48000; n < 10000000; n *= 3)
        for (uint64_t odd = 0; odd < 2; odd++) {
            struct surface_shape shape = {{n + odd}, (double)(n + odd), 0};
            assert_int_equal(verdict_choice(&verdict, &shape).group, odd ? GPU : CPU);
        }
    surface_destroy(verdict.surface);
    machine_release(&machine, plan);
}

static void outliers_change_no_decision(void **state)
{
    (void)state;
    planted_size = 50000.0;
    struct surface_range clean[MOST_RANGES], spoilt[MOST_RANGES];
    struct machine machine = machine_of(plain_groups, one_crossover, 1);
    machine.noise = 0.0;
    assert_int_equal(tuned_ranges(&machine, clean), 2);
    for (size_t every = 7, answers = machine.answer_count; every <= answers; every++) {
        machine = machine_of(plain_groups, one_crossover, 1);
        machine.noise = 0.0;
        machine.outlier_every = every;
        assert_int_equal(tuned_ranges(&machine, spoilt), 2);
        assert_within(spoilt[1].min_size, clean[1].min_size, 0.01);
    }
}

static void every_device_gets_its_best_schedule_at_every_size(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 4; seed++) {
        struct machine machine = machine_of(tuned_groups, realistic, seed);
        machine.outlier_every = seed % 2 ? 97 : 0;
        struct plan *plan = machine_tune(&machine, PLAN_DONE);
        assert_low_regret(&machine, plan);
        assert_true(machine.clock_s < 15.0);
        assert_true(plan_work_left_s(plan) == 0.0);
        machine_release(&machine, plan);
    }
}

/* Streaming stores give no warning: they are 30 times slower right up to the cache's edge. */
static double sudden_edge(struct plan_candidate candidate, bool resident,
                          const struct plan_shape *at)
{
    bool streams = candidate.group == CPU && cpu_values[candidate.configuration][1];
    return realistic(candidate, resident, at) * (streams && at->shape.size < 6e6 ? 10.0 : 1.0);
}

static void assert_streams_when_large(curve_function *curve)
{
    struct machine machine = machine_of(tuned_groups, curve, 9);
    struct plan *plan = machine_tune(&machine, PLAN_DONE);
    for (size_t series = 0; series < 2; series++) {
        struct verdict verdict;
        verdict_load(&verdict, &machine, plan, lines[series].modes, false);
        struct plan_candidate choice =
            verdict_choice(&verdict, &(struct surface_shape){{40000000}, .size = 4e7});
        assert_int_equal(choice.group, CPU);
        assert_int_equal(cpu_values[choice.configuration][1], series == 0);
        surface_destroy(verdict.surface);
    }
    machine_release(&machine, plan);
}

static void late_winner_is_not_dropped(void **state)
{
    (void)state;
    assert_streams_when_large(realistic);
    assert_streams_when_large(sudden_edge);
}

static void quick_phase_is_usable_and_keeps_its_allowance(void **state)
{
    (void)state;
    struct machine machine = machine_of(tuned_groups, realistic, 2);
    struct plan *plan = machine_plan(&machine);
    assert_int_equal(plan_quick(plan, 1.0), PLAN_DONE);
    assert_true(machine.clock_s < 1.1);
    assert_within(machine_regret(&machine, plan, 0, false).mean, 1.0, 0.2);
    assert_within(machine_regret(&machine, plan, 0, true).mean, 1.0, 0.3);
    double quick_s = machine.clock_s, estimate_s = plan_work_left_s(plan);
    while (plan_refine(plan) == PLAN_MORE)
        continue;
    assert_within(estimate_s, machine.clock_s - quick_s, 0.6);
    machine_release(&machine, plan);
}

static void same_seed_asks_the_same_questions(void **state)
{
    (void)state;
    uint64_t fingerprints[3];
    for (size_t i = 0; i < 3; i++) {
        struct machine machine = machine_of(tuned_groups, realistic, 4);
        machine.problem.seed = i / 2;
        machine_release(&machine, machine_tune(&machine, PLAN_DONE));
        fingerprints[i] = machine.fingerprint;
    }
    assert_true(fingerprints[0] == fingerprints[1]);
    assert_true(fingerprints[0] != fingerprints[2]);
}

static double unreliable(struct plan_candidate candidate, bool resident,
                         const struct plan_shape *at)
{
    if (candidate.configuration % 3 == 0 || (candidate.group == GPU && candidate.configuration < 9))
        return REJECT;
    if (candidate.group == GPU && at->modes)
        return CANNOT_RUN;
    if (candidate.group == CPU && candidate.configuration % 3 == 1 && at->shape.size > 0x1p20)
        return CANNOT_RUN;
    return realistic(candidate, resident, at);
}

static void failing_configurations_never_contend(void **state)
{
    (void)state;
    struct machine machine = machine_of(tuned_groups, unreliable, 3);
    struct plan *plan = machine_tune(&machine, PLAN_DONE);
    struct plan_candidate contenders[PLAN_MAX_CONTENDERS];
    size_t count = plan_contenders(plan, 0, contenders);
    assert_int_equal(contenders[count - 1].group, GPU);
    for (size_t i = 0; i < count; i++)
        assert_int_not_equal(contenders[i].configuration % 3, 0);
    count = plan_contenders(plan, lines[1].modes, contenders);
    assert_int_equal(contenders[count - 1].group, CPU);
    assert_within(machine_regret(&machine, plan, 0, true).mean, 1.0, 0.05);
    assert_within(machine_regret(&machine, plan, 0, false).mean, 1.0, 0.05);
    machine_release(&machine, plan);
}

static double always_wrong(struct plan_candidate candidate, bool resident,
                           const struct plan_shape *at)
{
    (void)resident, (void)at;
    return candidate.group == CPU ? REJECT : CANNOT_RUN;
}

static void kernel_that_never_runs_ends_without_contenders(void **state)
{
    (void)state;
    struct machine machine = machine_of(tuned_groups, always_wrong, 3);
    struct plan *plan = machine_tune(&machine, PLAN_DONE);
    struct plan_candidate contenders[PLAN_MAX_CONTENDERS];
    assert_int_equal(plan_contenders(plan, 0, contenders), 0);
    machine_release(&machine, plan);
}

static void settled_kernel_measures_nothing_again(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 6; seed++) {
        struct machine machine = machine_of(tuned_groups, seed % 2 ? unreliable : realistic, seed);
        machine.noise = 0.01 * (double)seed;
        plan_destroy(machine_tune(&machine, PLAN_DONE));
        size_t batches = machine.batch_count;
        machine_release(&machine, machine_tune(&machine, PLAN_DONE));
        assert_int_equal(machine.batch_count, batches);
    }
}

static void stopped_plan_goes_on_where_it_was(void **state)
{
    (void)state;
    struct machine whole = machine_of(tuned_groups, realistic, 5);
    machine_release(&whole, machine_tune(&whole, PLAN_DONE));
    struct machine machine = machine_of(tuned_groups, realistic, 5);
    for (size_t part = 1; part <= 3; part++) {
        machine.stop_at_batch = part * whole.batch_count / 5;
        plan_destroy(machine_tune(&machine, PLAN_STOPPED));
        assert_int_equal(machine.batch_count, machine.stop_at_batch);
    }
    struct plan *plan = machine_tune(&machine, PLAN_DONE);
    assert_low_regret(&machine, plan);
    assert_within((double)machine.answer_count, (double)whole.answer_count, 0.25);
    machine_release(&machine, plan);
}

static void budget_is_kept(void **state)
{
    (void)state;
    for (int budget_s = 1; budget_s <= 4; budget_s++) {
        struct machine machine = machine_of(tuned_groups, realistic, 6);
        machine.budget_s = budget_s;
        struct plan *plan = machine_tune(&machine, PLAN_STOPPED);
        assert_true(machine.clock_s <= 1.1 * budget_s);
        assert_within(machine_regret(&machine, plan, 0, false).mean, 1.0, 0.2);
        machine_release(&machine, plan);
    }
}

static void named_shape_is_tuned_without_a_series(void **state)
{
    (void)state;
    struct plan_shape named = {3, {{1920000}, 1920000, 0}};
    struct machine machine = machine_of(tuned_groups, realistic, 7);
    machine.problem.series_count = 0;
    machine.problem.shapes = &named;
    machine.problem.shape_count = 1;
    struct plan *plan = machine_tune(&machine, PLAN_DONE);
    struct verdict verdict;
    verdict_load(&verdict, &machine, plan, named.modes, false);
    const int32_t *values = cpu_values[verdict_choice(&verdict, &named.shape).configuration];
    assert_int_equal(values[0], 2);
    assert_int_equal(values[1], 0);
    assert_in_range(values[2], 8192, 16384);
    surface_destroy(verdict.surface);
    machine_release(&machine, plan);
}

/* Six digits, each a parameter. The best is 372645, and a tenth of the rest are rejected. */
static double million(struct plan_candidate candidate, bool resident, const struct plan_shape *at)
{
    if (candidate.group == CPU)
        return 50.0 + at->shape.size;
    if (candidate.configuration % 10 == 9)
        return REJECT;
    double miss = 0.0;
    for (size_t left = candidate.configuration, best = 372645; best; left /= 10, best /= 10)
        miss += fabs((double)(left % 10) - (double)(best % 10));
    return 5000.0 + at->shape.size * (0.01 * (1.0 + 0.1 * miss) + (resident ? 0.0 : 0.3));
}

static void million_configurations_are_searched_in_a_few_hundred(void **state)
{
    (void)state;
    const size_t count = 1000000, digits = 6;
    int32_t *values = calloc(count * digits, sizeof *values);
    assert_non_null(values);
    for (size_t i = 0; i < count; i++)
        for (size_t digit = 0, left = i; digit < digits; digit++, left /= 10)
            values[i * digits + digit] = (int32_t)(left % 10 + 1);
    struct plan_group groups[] = {plain_groups[CPU], {7, false, digits, count, values}};
    struct machine machine = machine_of(groups, million, 1);
    struct plan *plan = machine_tune(&machine, PLAN_DONE);
    struct verdict verdict;
    verdict_load(&verdict, &machine, plan, 0, true);
    struct plan_shape at = {0, {{50000000}, 5e7, 0}};
    double ns = million(verdict_choice(&verdict, &at.shape), true, &at);
    assert_within(ns, million((struct plan_candidate){GPU, 372645}, true, &at), 0.11);
    assert_in_range(machine.first_use_count, 1, 400);
    surface_destroy(verdict.surface);
    machine_release(&machine, plan);
    free(values);
}

/* Tunes a series that ends at a million and may reach 1,000 times as far. */
static double largest_tuned_size(curve_function *curve, struct plan_candidate *winner)
{
    const struct plan_series line = {
        .shape_at = machine_line, .min_size = 16, .max_size = 1e6, .reach_size = 1e9};
    struct machine machine = machine_of(plain_groups, curve, 1);
    machine.problem.series = &line;
    plan_destroy(machine_tune(&machine, PLAN_DONE));
    size_t batch_count = machine.batch_count;
    struct plan *plan = machine_tune(&machine, PLAN_DONE);
    assert_int_equal(machine.batch_count, batch_count);
    double largest = 0.0;
    for (size_t i = 0; i < machine.known_count; i++)
        largest = fmax(largest, machine.known[i].at.shape.size);
    struct verdict verdict;
    verdict_load(&verdict, &machine, plan, 0, false);
    *winner = verdict_choice(&verdict, &(struct surface_shape){{500000000}, .size = 5e8});
    surface_destroy(verdict.surface);
    machine_release(&machine, plan);
    return largest;
}

static void series_goes_on_only_while_a_loser_gains(void **state)
{
    (void)state;
    struct plan_candidate winner;
    planted_size = 1e7;
    assert_within(largest_tuned_size(one_crossover, &winner), 1.6e7, 0.0);
    assert_int_equal(winner.group, GPU);
    assert_within(largest_tuned_size(no_crossover, &winner), 1e6, 0.0);
    assert_int_equal(winner.group, CPU);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planted_crossover_is_found_within_a_tenth),
        cmocka_unit_test(several_crossovers_are_all_found),
        cmocka_unit_test(hopeless_device_gets_no_crossover_and_little_time),
        cmocka_unit_test(noise_alone_makes_few_crossovers),
        cmocka_unit_test(saw_teeth_are_followed_between_measurements),
        cmocka_unit_test(outliers_change_no_decision),
        cmocka_unit_test(every_device_gets_its_best_schedule_at_every_size),
        cmocka_unit_test(series_goes_on_only_while_a_loser_gains),
        cmocka_unit_test(late_winner_is_not_dropped),
        cmocka_unit_test(quick_phase_is_usable_and_keeps_its_allowance),
        cmocka_unit_test(same_seed_asks_the_same_questions),
        cmocka_unit_test(failing_configurations_never_contend),
        cmocka_unit_test(kernel_that_never_runs_ends_without_contenders),
        cmocka_unit_test(settled_kernel_measures_nothing_again),
        cmocka_unit_test(stopped_plan_goes_on_where_it_was),
        cmocka_unit_test(budget_is_kept),
        cmocka_unit_test(named_shape_is_tuned_without_a_series),
        cmocka_unit_test(million_configurations_are_searched_in_a_few_hundred),
    };
    return cmocka_run_group_tests(tests, list_configurations, NULL);
}
