/* The planner, on seeded random families of curves: it must find every crossover. */
#include "tests/plan/machine.h"

#include "tuner/plan/random.h"

#include <math.h>
#include <stdlib.h>

enum {
    FAMILIES = 400, /* unless the command line gives a count */
    MOST_CANDIDATES = 5,
    JUDGED_SIZES = 100
};

#define SMALLEST_SIZE 16.0
#define LARGEST_SIZE 0x1p26
/* The planner makes no longer call, so a series ends where even its best would take longer. */
#define LONGEST_CALL_NS 1e9

/* fixed + work * (size / largest)^power * (log size)^logs, and slower past a cache's edge. */
struct curve {
    double fixed_ns, work_ns, power, logs;
    double edge_size, edge_factor;
    double transfer_ns; /* for each element of host data, on a device */
};

/* A candidate is a CPU variant, another schedule of the variant before it, or a device. */
static struct family {
    struct plan_group groups[MOST_CANDIDATES];
    struct curve curves[MOST_CANDIDATES][MOST_CANDIDATES];
    size_t group_count;
} family;

static double log_uniform(uint64_t *state, double low, double high)
{
    return low * pow(high / low, machine_fraction(state));
}

static struct curve draw_curve(uint64_t *state, bool is_device)
{
    struct curve curve = {.power = 1.0, .edge_size = 1.0, .edge_factor = 1.0};
    curve.fixed_ns = machine_fraction(state) < 0.2 ? 0.0 : log_uniform(state, 100.0, 100e6);
    curve.work_ns = log_uniform(state, 1e6, 1e9);
    double growth = machine_fraction(state);
    curve.logs = growth < 0.2;
    if (growth > 0.8) {
        curve.power = 2.0;
        curve.work_ns *= log_uniform(state, 1.0, 1e4);
    }
    if (machine_fraction(state) < 0.5) {
        curve.edge_size = log_uniform(state, 1e3, LARGEST_SIZE);
        curve.edge_factor = log_uniform(state, 1.5, 6.0);
    }
    curve.transfer_ns = is_device ? log_uniform(state, 0.01, 1.0) : 0.0;
    return curve;
}

static void draw_family(uint64_t seed)
{
    static const int32_t values[MOST_CANDIDATES] = {1, 2, 3, 4, 5};
    uint64_t state = seed;
    size_t count = 2 + plan_random(&state) % (MOST_CANDIDATES - 1);
    size_t on_cpu = 1 + plan_random(&state) % count;
    family.group_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || i == on_cpu || machine_fraction(&state) < 0.6) {
            size_t device = i < on_cpu ? 0 : 1 + plan_random(&state) % 2;
            family.groups[family.group_count++] =
                (struct plan_group){device, device == 0, 1, 0, values};
        }
        size_t last = family.group_count - 1;
        struct curve *curves = family.curves[last];
        curves[family.groups[last].configuration_count++] = draw_curve(&state, i >= on_cpu);
    }
    /* The schedules of one device pay for the same copies. */
    for (size_t group = 0; group < family.group_count; group++) {
        size_t first = 0;
        while (family.groups[first].device != family.groups[group].device)
            first++;
        for (size_t i = 0; i < family.groups[group].configuration_count; i++)
            family.curves[group][i].transfer_ns = family.curves[first][0].transfer_ns;
    }
}

static double time_ns(struct plan_candidate candidate, bool resident, const struct plan_shape *at)
{
    const double call_ns = 10.0;
    const struct curve *curve = &family.curves[candidate.group][candidate.configuration];
    double size = at->shape.size, spilled = 1.0 / (1.0 + pow(curve->edge_size / size, 4.0));
    double work_ns = curve->work_ns * pow(size / LARGEST_SIZE, curve->power) *
                     pow(log(size) / log(LARGEST_SIZE), curve->logs);
    return call_ns + curve->fixed_ns + work_ns * pow(curve->edge_factor, spilled) +
           (resident ? 0.0 : curve->transfer_ns * size);
}

struct tally {
    size_t sizes, misses;
    double worst, seconds;
    uint64_t worst_seed;
};

static void judge_family(uint64_t seed, struct tally *tally)
{
    struct plan_series line = {
        .shape_at = machine_line, .min_size = SMALLEST_SIZE, .max_size = LARGEST_SIZE};
    draw_family(seed);
    struct machine machine = {.problem = {.dimension_count = 1,
                                          .groups = family.groups,
                                          .group_count = family.group_count,
                                          .series = &line,
                                          .series_count = 1,
                                          .seed = seed},
                              .curve = time_ns,
                              .noise = 0.005 * (double)(1 + seed % 4),
                              .drift = 0.02,
                              .spike_chance = 0.03,
                              .first_use_s = 0.05,
                              .random = seed};
    while (machine_optimum_ns(&machine, &(struct plan_shape){.shape.size = line.max_size}, false) >
           LONGEST_CALL_NS)
        line.max_size /= 2;
    struct plan *plan = machine_tune(&machine, PLAN_DONE);
    struct verdict verdict;
    verdict_load(&verdict, &machine, plan, 0, false);
    for (int i = 0; i < JUDGED_SIZES; i++) {
        struct plan_shape at = {.modes = 0};
        double part = (i + 0.5) / JUDGED_SIZES;
        machine_line(NULL, SMALLEST_SIZE * pow(line.max_size / SMALLEST_SIZE, part), &at.shape);
        double regret = time_ns(verdict_choice(&verdict, &at.shape), false, &at) /
                        machine_optimum_ns(&machine, &at, false);
        tally->sizes++;
        tally->misses += regret > 1.10;
        if (regret > tally->worst) {
            tally->worst = regret;
            tally->worst_seed = seed;
        }
    }
    tally->seconds += machine.clock_s;
    surface_destroy(verdict.surface);
    machine_release(&machine, plan);
}

static size_t family_count = FAMILIES;

static void every_crossover_of_random_curves_is_found(void **state)
{
    (void)state;
    struct tally tally = {0};
    for (uint64_t seed = 0; seed < family_count; seed++)
        judge_family(seed, &tally);
    print_message("regret is above 1.10 at %zu of %zu sizes, and %.2f at worst (seed %d); "
                  "a family takes %.1f s on the simulated clock\n",
                  tally.misses, tally.sizes, tally.worst, (int)tally.worst_seed,
                  tally.seconds / (double)family_count);
    assert_true(100 * tally.misses <= tally.sizes);
    assert_true(tally.worst <= 2.0);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        family_count = strtoul(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_crossover_of_random_curves_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
