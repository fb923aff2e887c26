/* Answers the planner from known curves, and judges what a dispatcher would make of the answers. */
#include "tests/plan/machine.h"

#include "tuner/plan/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void machine_line(void *user, double size, struct surface_shape *shape)
{
    (void)user;
    shape->dimensions[0] = (uint64_t)size;
    shape->size = floor(size);
}

double machine_fraction(uint64_t *state)
{
    return (double)(plan_random(state) >> 11) * 0x1p-53;
}

static double normal(uint64_t *state)
{
    double sum = -6.0;
    for (int i = 0; i < 12; i++)
        sum += machine_fraction(state);
    return sum;
}

static bool same_shape(const struct surface_shape *a, const struct surface_shape *b)
{
    return memcmp(a->dimensions, b->dimensions, sizeof a->dimensions) == 0;
}

static bool same_candidate(struct plan_candidate a, struct plan_candidate b)
{
    return a.group == b.group && a.configuration == b.configuration;
}

static void keep(struct machine *machine, const struct plan_known *answer)
{
    bool is_new = !machine->problem.groups[answer->entry.candidate.group].is_cpu;
    size_t slot = machine->known_count;
    for (size_t i = 0; i < machine->known_count; i++) {
        const struct plan_known *known = &machine->known[i];
        if (!same_candidate(known->entry.candidate, answer->entry.candidate))
            continue;
        assert_int_not_equal(known->entry.outcome, PLAN_REJECTED); /* never asked for again */
        is_new = false;
        if (known->entry.resident == answer->entry.resident &&
            known->at.modes == answer->at.modes && same_shape(&known->at.shape, &answer->at.shape))
            slot = i;
    }
    assert_true(slot < MACHINE_MAX_ANSWERS);
    machine->known[slot] = *answer;
    machine->known_count += slot == machine->known_count;
    machine->first_use_count += is_new;
    machine->clock_s += is_new ? machine->first_use_s : 0.0;
}

static void answer(struct machine *machine, const struct plan_shape *at, struct plan_entry *entry,
                   enum effort effort)
{
    static const double noise_factor[] = {3.0, 1.0, 0.6}, least_s[] = {0.5e-3, 3e-3, 9e-3};
    static const double calls[] = {5, 9, 23}, costly_calls[] = {3, 5, 11};
    static const double spike_factor[] = {1.0, 0.3, 0.1};
    assert_false(entry->resident && machine->problem.groups[entry->candidate.group].is_cpu);
    double ns = machine->curve(entry->candidate, entry->resident, at);
    entry->outcome = ns == REJECT ? PLAN_REJECTED : ns == CANNOT_RUN ? PLAN_CANNOT_RUN : PLAN_TIMED;
    entry->time.effort = effort;
    machine->answer_count++;
    if (entry->outcome != PLAN_TIMED)
        return;
    entry->time.noise = machine->noise * noise_factor[effort];
    entry->time.ns = ns * machine->slowdown * exp(entry->time.noise * normal(&machine->random));
    if (machine->outlier_every && machine->answer_count % machine->outlier_every == 0)
        entry->time.ns *= 500.0;
    if (machine->spike_chance > 0.0 &&
        machine_fraction(&machine->random) < machine->spike_chance * spike_factor[effort])
        entry->time.ns *= 2.0 * pow(15.0, machine_fraction(&machine->random));
    machine->clock_s +=
        fmax(least_s[effort], ns * 1e-9 * (ns > 5e6 ? costly_calls : calls)[effort]);
}

static bool measure(void *user, const struct plan_shape *at, struct plan_entry *entries,
                    size_t count, enum effort effort)
{
    struct machine *machine = user;
    machine->slowdown = exp(machine->drift * fabs(normal(&machine->random)));
    assert_in_range(count, 1, PLAN_MAX_BATCH);
    for (size_t i = 0; i < count; i++) {
        answer(machine, at, &entries[i], effort);
        machine->fingerprint ^= entries[i].candidate.configuration + at->shape.dimensions[0];
        machine->fingerprint = plan_random(&machine->fingerprint);
    }
    /* Rejections last: a batch may name a candidate twice, once for each residency. */
    for (size_t i = 0; i < count; i++)
        if (entries[i].outcome != PLAN_REJECTED)
            keep(machine, &(struct plan_known){*at, entries[i]});
    for (size_t i = 0; i < count; i++)
        if (entries[i].outcome == PLAN_REJECTED &&
            (!i || !same_candidate(entries[i - 1].candidate, entries[i].candidate)))
            keep(machine, &(struct plan_known){*at, entries[i]});
    return ++machine->batch_count != machine->stop_at_batch;
}

static double elapsed_s(void *user)
{
    return ((const struct machine *)user)->clock_s;
}

static double left_s(void *user)
{
    const struct machine *machine = user;
    return machine->budget_s > 0.0 ? machine->budget_s - machine->clock_s : INFINITY;
}

struct plan *machine_plan(struct machine *machine)
{
    if (!machine->known)
        machine->known = calloc(MACHINE_MAX_ANSWERS, sizeof *machine->known);
    assert_non_null(machine->known);
    machine->problem.known = machine->known;
    machine->problem.known_count = machine->known_count;
    struct plan *plan = plan_create(&machine->problem,
                                    &(struct plan_measurer){measure, elapsed_s, left_s, machine});
    assert_non_null(plan);
    return plan;
}

struct plan *machine_tune(struct machine *machine, enum plan_status expected)
{
    struct plan *plan = machine_plan(machine);
    enum plan_status status = plan_quick(plan, 0.3 * left_s(machine));
    if (status == PLAN_DONE) {
        do
            status = plan_refine(plan);
        while (status == PLAN_MORE);
    }
    assert_int_equal(status, expected);
    return plan;
}

void machine_release(struct machine *machine, struct plan *plan)
{
    plan_destroy(plan);
    free(machine->known);
}

void verdict_load(struct verdict *verdict, const struct machine *machine, const struct plan *plan,
                  size_t modes, bool resident)
{
    enum {
        MOST_SHAPES = 256
    };
    static struct surface_shape shapes[MOST_SHAPES];
    static struct surface_cell rows[MOST_SHAPES][2 * PLAN_MAX_CONTENDERS];
    static struct surface_cell cells[MOST_SHAPES * PLAN_MAX_CONTENDERS];
    memset(rows, 0, sizeof rows);
    size_t count = plan_contenders(plan, modes, verdict->columns), shape_count = 0;
    for (size_t i = 0; i < machine->known_count; i++) {
        const struct plan_known *known = &machine->known[i];
        size_t column = 0, row = 0;
        while (column < count && !same_candidate(verdict->columns[column], known->entry.candidate))
            column++;
        if (column == count || known->at.modes != modes)
            continue;
        while (row < shape_count && !same_shape(&shapes[row], &known->at.shape))
            row++;
        assert_true(row < MOST_SHAPES);
        shape_count += row == shape_count;
        shapes[row] = known->at.shape;
        rows[row][known->entry.resident * count + column] = (struct surface_cell){
            known->entry.outcome == PLAN_TIMED ? known->entry.time.ns : INFINITY,
            known->entry.time.noise};
    }
    struct surface_pair pairs[PLAN_MAX_CONTENDERS];
    for (size_t i = 0; i < count; i++)
        pairs[i] = (struct surface_pair){machine->problem.groups[verdict->columns[i].group].device,
                                         count + i, i};
    for (size_t row = 0; row < shape_count; row++) {
        surface_share_transfers(rows[row], pairs, count);
        memcpy(&cells[row * count], &rows[row][resident * count], count * sizeof *cells);
    }
    verdict->column_count = count;
    verdict->curve = machine->curve;
    verdict->modes = modes;
    verdict->surface =
        surface_create(machine->problem.dimension_count, shapes, shape_count, cells, count);
    assert_non_null(verdict->surface);
}

struct plan_candidate verdict_choice(const struct verdict *verdict,
                                     const struct surface_shape *shape)
{
    struct surface_estimate costs[PLAN_MAX_CONTENDERS];
    surface_predict(verdict->surface, shape->dimensions, shape->size, costs);
    for (size_t i = 0; i < verdict->column_count; i++)
        if (verdict->curve(verdict->columns[i], false,
                           &(struct plan_shape){verdict->modes, *shape}) == CANNOT_RUN)
            costs[i].ns = INFINITY;
    size_t column = surface_choose(costs, verdict->column_count);
    assert_true(column < verdict->column_count);
    return verdict->columns[column];
}

double machine_optimum_ns(const struct machine *machine, const struct plan_shape *at, bool resident)
{
    double best_ns = INFINITY;
    for (size_t group = 0; group < machine->problem.group_count; group++) {
        const struct plan_group *given = &machine->problem.groups[group];
        for (size_t i = 0; !(resident && given->is_cpu) && i < given->configuration_count; i++) {
            double ns = machine->curve((struct plan_candidate){group, i}, resident, at);
            best_ns = ns > 0.0 ? fmin(best_ns, ns) : best_ns;
        }
    }
    return best_ns;
}

struct regret machine_regret(const struct machine *machine, const struct plan *plan, size_t series,
                             bool resident)
{
    const int steps = 100;
    const struct plan_series *given = &machine->problem.series[series];
    struct verdict verdict;
    verdict_load(&verdict, machine, plan, given->modes, resident);
    struct regret regret = {1.0, 1.0};
    for (int i = 0; i < steps; i++) {
        struct plan_shape at = {.modes = given->modes};
        double size = given->min_size * pow(given->max_size / given->min_size, (i + 0.3) / steps);
        given->shape_at(given->user, size, &at.shape);
        double ratio = machine->curve(verdict_choice(&verdict, &at.shape), resident, &at) /
                       machine_optimum_ns(machine, &at, resident);
        assert_true(ratio >= 1.0);
        regret.mean *= pow(ratio, 1.0 / steps);
        regret.worst = fmax(regret.worst, ratio);
    }
    surface_destroy(verdict.surface);
    return regret;
}

static double line_costs(void *user, double size, struct surface_estimate *costs)
{
    struct surface_shape shape = {0};
    machine_line(NULL, size, &shape);
    surface_predict(user, shape.dimensions, shape.size, costs);
    return shape.size;
}

size_t verdict_ranges(struct verdict *verdict, const struct machine *machine,
                      struct surface_range *ranges, size_t capacity)
{
    const struct plan_series *series = machine->problem.series;
    return surface_ranges(line_costs, verdict->surface, verdict->column_count, series->min_size,
                          series->max_size, ranges, capacity);
}
