/* Adds shapes between the rungs, wherever size placement asks for them. */
#include "tuner/plan/place.h"
#include "tuner/plan/state.h"

#include <stdlib.h>

enum {
    MOST_POOL_STEPS = 256,
    /* However noisy the machine, placement ends after this many shapes for each series, and
     * twice as many for the first. The bracketing of crossovers may take as many again. */
    MOST_PLACED_PER_SERIES = 10,
    /* Of those, this many may be costly: each takes as long as dozens of the others. */
    MOST_COSTLY_PER_SERIES = 3
};

#define POOL_STEPS_PER_DOUBLING 6.0
/* A shape is worth adding if it should save 0.5% over one doubling of size, */
#define LEAST_GAIN (0.005 * POOL_STEPS_PER_DOUBLING)
/* or twice that, if a call takes this long. */
#define COSTLY_NS 2e6
/* Past this, a measurement on each side of a crossover would take seconds. */
#define LONGEST_BRACKETED_CALL_NS 5e7
/* Calls on resident data are rarer than calls on host data. */
#define RESIDENT_WEIGHT 0.25

/* The sizes are odd, like most that a caller brings. */
static size_t fill_pool(const struct plan_series *series, double top, struct surface_shape *pool)
{
    double bottom = fmax(series->min_size, 1.0), ratio = top / bottom;
    size_t steps = (size_t)fmin(log2(fmax(ratio, 1.0)) * POOL_STEPS_PER_DOUBLING, MOST_POOL_STEPS);
    for (size_t i = 0; i < steps; i++) {
        double size = bottom * pow(ratio, ((double)i + 0.5) / (double)steps);
        size = fmin(fmax(odd_size(size), bottom), top);
        pool[i] = plan_shape_in_series(series, size).shape;
    }
    return steps;
}

/* What size placement is shown of one combination of modes. */
struct view {
    struct plan_entry columns[2 * PLAN_MAX_CONTENDERS];
    struct place_contest contests[1 + PLAN_MAX_CONTENDERS];
    struct surface_pair pairs[PLAN_MAX_CONTENDERS];
    struct place_problem problem;
};

static void choose_columns(const struct plan *plan, size_t modes, struct view *view)
{
    struct plan_candidate contenders[PLAN_MAX_CONTENDERS];
    size_t count = plan_contenders(plan, modes, contenders), columns = 0, contests = 0;
    for (size_t i = 0; i < count; i++) {
        view->columns[columns++] = (struct plan_entry){.candidate = contenders[i]};
        view->pairs[i] = (struct surface_pair){plan->groups[contenders[i].group].device, i, i};
    }
    view->contests[contests++] = (struct place_contest){0, count, 1.0};
    for (size_t device = 0; device < plan->device_count; device++) {
        size_t first = columns;
        for (size_t i = 0; i < count && !plan->devices[device].is_cpu; i++) {
            if (plan->groups[contenders[i].group].device != device)
                continue;
            view->pairs[i].resident = columns;
            view->columns[columns++] =
                (struct plan_entry){.candidate = contenders[i], .resident = true};
        }
        if (columns > first)
            view->contests[contests++] =
                (struct place_contest){first, columns - first, RESIDENT_WEIGHT};
    }
    view->problem = (struct place_problem){.dimension_count = plan->problem.dimension_count,
                                           .column_count = columns,
                                           .contests = view->contests,
                                           .contest_count = contests,
                                           .costly_ns = COSTLY_NS};
}

/* Returns how many of the shapes are not rungs. */
static size_t tabulate(const struct plan *plan, size_t modes, struct view *view,
                       struct surface_shape *shapes, struct surface_cell *cells)
{
    size_t placed = 0;
    view->problem.shapes = shapes;
    view->problem.cells = cells;
    for (size_t i = 0; i < plan->site_count; i++) {
        const struct site *site = plan->sites[i];
        if (site->at.modes != modes)
            continue;
        shapes[view->problem.shape_count++] = site->at.shape;
        placed += !site->is_rung;
        for (size_t k = 0; k < view->problem.column_count; k++) {
            const struct plan_entry *result =
                plan_result(site, view->columns[k].candidate, view->columns[k].resident);
            if (result)
                cells[k] = (struct surface_cell){result->time.ns, result->time.noise};
        }
        surface_share_transfers(cells, view->pairs, view->contests[0].column_count);
        cells += view->problem.column_count;
    }
    return placed;
}

static bool is_near_a_measurement(const struct place_problem *problem,
                                  const struct surface_shape *shape)
{
    struct position wanted = {{0}}, other = {{0}};
    position_of(problem->dimension_count, shape->dimensions, shape->size, &wanted);
    for (size_t i = 0; i < problem->shape_count; i++) {
        position_of(problem->dimension_count, problem->shapes[i].dimensions,
                    problem->shapes[i].size, &other);
        other.axes[POSITION_ALIGNMENT] = wanted.axes[POSITION_ALIGNMENT];
        if (position_distance(problem->dimension_count, &wanted, &other) <
            0.25 / POOL_STEPS_PER_DOUBLING)
            return true;
    }
    return false;
}

/* A change of device is the figure that people read, and a cliff may hide between any two sizes.
 * So whatever regret it promises to remove, the pool's shapes on both sides of it are measured. */
static bool bracket_crossover(const struct plan *plan, const struct view *view,
                              struct place_choice *choice)
{
    const struct place_problem *problem = &view->problem;
    struct surface *surface =
        surface_create(problem->dimension_count, problem->shapes, problem->shape_count,
                       problem->cells, problem->column_count);
    if (!surface)
        return false;
    size_t device_before = SIZE_MAX;
    for (size_t i = 0; i < problem->pool_count && choice->index == SIZE_MAX; i++) {
        struct surface_estimate costs[2 * PLAN_MAX_CONTENDERS];
        surface_predict(surface, problem->pool[i].dimensions, problem->pool[i].size, costs);
        size_t winner = surface_choose(costs, problem->contests[0].column_count), device = SIZE_MAX;
        if (winner != SURFACE_NO_COLUMN && costs[winner].ns <= LONGEST_BRACKETED_CALL_NS)
            device = plan->groups[view->columns[winner].candidate.group].device;
        bool crosses = device != device_before && device != SIZE_MAX && device_before != SIZE_MAX &&
                       problem->pool[i].size > problem->pool[i - 1].size;
        for (size_t side = 0; crosses && side < 2; side++)
            if (!is_near_a_measurement(problem, &problem->pool[i - side]))
                *choice = (struct place_choice){i - side, INFINITY};
        device_before = device;
    }
    surface_destroy(surface);
    return true;
}

/* Once enough costly shapes have been placed, takes all that are as large out of the pool. */
static void limit_pool(const struct plan *plan, size_t modes, size_t series_count,
                       struct surface_shape *pool, size_t *pool_count)
{
    size_t placed = 0, kept = 0;
    double costly_size = INFINITY;
    for (size_t i = 0; i < plan->site_count; i++) {
        const struct site *site = plan->sites[i];
        double ns = INFINITY;
        for (size_t device = 0; device < plan->device_count; device++)
            ns = fmin(ns, site->best_ns[device]);
        if (site->at.modes != modes || ns < 0.5 * COSTLY_NS || isinf(ns))
            continue;
        placed += !site->is_rung;
        costly_size = fmin(costly_size, site->at.shape.size);
    }
    if (placed < series_count * MOST_COSTLY_PER_SERIES)
        return;
    for (size_t i = 0; i < *pool_count; i++)
        if (pool[i].size < costly_size)
            pool[kept++] = pool[i];
    *pool_count = kept;
}

/* Replaces `best` and `best_gain` if these modes offer more. False if memory runs out. */
static bool consider_modes(const struct plan *plan, size_t modes, struct plan_shape *best,
                           double *best_gain)
{
    const struct plan_problem *problem = &plan->problem;
    struct view view;
    choose_columns(plan, modes, &view);
    if (view.problem.column_count < 2)
        return true;
    struct surface_shape *pool = calloc(problem->series_count * MOST_POOL_STEPS, sizeof *pool);
    struct surface_shape *shapes = calloc(plan->site_count, sizeof *shapes);
    struct surface_cell *cells =
        calloc(plan->site_count * view.problem.column_count, sizeof *cells);
    struct place_choice choice = {SIZE_MAX, 0.0};
    bool done = pool && shapes && cells;
    if (done) {
        size_t series_count = 0;
        view.problem.pool = pool;
        for (size_t i = 0; i < problem->series_count; i++) {
            if (problem->series[i].modes != modes)
                continue;
            view.problem.pool_count +=
                fill_pool(&problem->series[i], plan_series_top(plan, &problem->series[i]),
                          pool + view.problem.pool_count);
            series_count++;
        }
        size_t placed = tabulate(plan, modes, &view, shapes, cells);
        size_t most_placed =
            (series_count + (problem->series[0].modes == modes)) * MOST_PLACED_PER_SERIES;
        if (placed < 2 * most_placed)
            done = bracket_crossover(plan, &view, &choice);
        if (done && placed < most_placed && choice.index == SIZE_MAX) {
            limit_pool(plan, modes, series_count, pool, &view.problem.pool_count);
            done = !view.problem.pool_count || place_next(&view.problem, &choice);
        }
    }
    if (done && choice.index != SIZE_MAX && choice.gain > *best_gain) {
        *best = (struct plan_shape){modes, pool[choice.index]};
        *best_gain = choice.gain;
    }
    free(cells);
    free(shapes);
    free(pool);
    return done;
}

enum plan_status plan_place_step(struct plan *plan)
{
    const struct plan_series *series = plan->problem.series;
    struct plan_shape best = {0};
    double best_gain = LEAST_GAIN;
    for (size_t i = 0; i < plan->problem.series_count; i++) {
        size_t first = 0;
        while (series[first].modes != series[i].modes)
            first++;
        if (first == i && !consider_modes(plan, series[i].modes, &best, &best_gain))
            return PLAN_NO_MEMORY;
    }
    if (best_gain <= LEAST_GAIN)
        return PLAN_DONE;
    return plan_site(plan, &best) ? PLAN_MORE : PLAN_NO_MEMORY;
}
