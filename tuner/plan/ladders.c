/* Chooses the rungs, where schedules are searched: along each series, and on past its end. */
#include "tuner/plan/state.h"

enum {
    MOST_RUNGS = 24
};

/* No cache level is narrower than this factor, so each gets a rung. */
#define RUNG_FACTOR 4.0
/* Far enough below a round size that a series' dimensions are no longer round either. */
#define UNALIGNED_PART 0.97
/* A loser whose ratio to the winner shrank by this factor over the last rung is gaining. */
#define LEAST_GAIN 1.15

struct plan_shape plan_shape_in_series(const struct plan_series *series, double size)
{
    struct plan_shape at = {.modes = series->modes};
    series->shape_at(series->user, size, &at.shape);
    return at;
}

static bool add_rung(struct plan *plan, const struct plan_shape *at, bool is_primary,
                     bool is_coarse, bool is_last)
{
    struct site *site = plan_site(plan, at);
    if (!site)
        return false;
    site->is_rung = true;
    site->is_primary |= is_primary;
    site->is_coarse |= is_coarse;
    site->is_last |= is_last;
    return true;
}

/* Rungs count down from the top, so that the costliest is no closer to the next than need be.
 * Every second one is unaligned, or saw-teeth would go unseen. */
static bool build_ladder(struct plan *plan, const struct plan_series *series, bool is_primary)
{
    double bottom = fmax(series->min_size, 1.0), top = fmax(series->max_size, bottom);
    double factor = fmax(RUNG_FACTOR, pow(top / bottom, 1.0 / MOST_RUNGS));
    for (int rung = 0; rung <= MOST_RUNGS + 1; rung++) {
        double size = round(top / pow(factor, rung));
        bool is_bottom = size < bottom * sqrt(factor) && (rung > 0 || size <= bottom);
        if (rung > 0 && rung % 2 == 0)
            size = odd_size(UNALIGNED_PART * size);
        struct plan_shape at = plan_shape_in_series(series, is_bottom ? bottom : size);
        if (!add_rung(plan, &at, is_primary, is_bottom || rung % 2 == 1, rung == 0))
            return false;
        if (is_bottom)
            break;
    }
    return true;
}

bool plan_build_ladders(struct plan *plan)
{
    const struct plan_problem *problem = &plan->problem;
    for (size_t i = 0; i < problem->series_count; i++)
        if (!build_ladder(plan, &problem->series[i], i == 0))
            return false;
    for (size_t i = 0; i < problem->shape_count; i++)
        if (!add_rung(plan, &problem->shapes[i], true, true, true))
            return false;
    return true;
}

/* Of the rung after the one at `size`; 0 if there is no room for one. */
static double size_beyond(const struct plan_series *series, double size)
{
    double next = fmin(RUNG_FACTOR * size, series->reach_size);
    return next >= sqrt(RUNG_FACTOR) * size ? next : 0.0;
}

static const struct site *rung_beyond(const struct plan *plan, const struct plan_series *series,
                                      double size)
{
    if (size_beyond(series, size) == 0.0)
        return NULL;
    struct plan_shape at = plan_shape_in_series(series, size_beyond(series, size));
    const struct site *site = plan_find_site(plan, &at);
    return site && site->is_rung ? site : NULL;
}

double plan_series_top(const struct plan *plan, const struct plan_series *series)
{
    double top = series->max_size;
    while (rung_beyond(plan, series, top))
        top = size_beyond(series, top);
    return top;
}

/* On host data. With SIZE_MAX, the best of any group. */
static double group_ns(const struct plan *plan, const struct site *site, size_t group)
{
    double ns = INFINITY;
    for (size_t k = 0; k < site->result_count; k++) {
        const struct plan_entry *each = &site->results[k];
        if (!each->resident && (group == SIZE_MAX || each->candidate.group == group) &&
            !plan_is_rejected(plan, each->candidate))
            ns = fmin(ns, each->time.ns);
    }
    return ns;
}

/* Whether a variant that loses at `top` would, at its present pace, win within the series' reach.
 */
static bool is_race_open(const struct plan *plan, const struct plan_series *series, double top)
{
    struct plan_shape at = plan_shape_in_series(series, top);
    struct plan_shape below_at = plan_shape_in_series(series, round(top / RUNG_FACTOR));
    const struct site *site = plan_find_site(plan, &at), *below = plan_find_site(plan, &below_at);
    if (!site || !below)
        return false;
    double best_ns = group_ns(plan, site, SIZE_MAX);
    if (best_ns * size_beyond(series, top) / top > PLAN_LONGEST_CALL_NS)
        return false;
    double rungs_left = log(series->reach_size / top) / log(RUNG_FACTOR);
    for (size_t group = 0; group < plan->problem.group_count; group++) {
        double ratio = group_ns(plan, site, group) / best_ns;
        double gain = group_ns(plan, below, group) / group_ns(plan, below, SIZE_MAX) / ratio;
        if (ratio > 1.0 && isfinite(gain) && gain >= LEAST_GAIN && pow(gain, rungs_left) > ratio)
            return true;
    }
    return false;
}

enum plan_status plan_extend_step(struct plan *plan, bool only_measured)
{
    for (size_t i = 0; i < plan->problem.series_count; i++) {
        const struct plan_series *series = &plan->problem.series[i];
        double top = plan_series_top(plan, series), size = size_beyond(series, top);
        if (size == 0.0)
            continue;
        struct plan_shape at = plan_shape_in_series(series, size);
        if (only_measured ? plan_find_site(plan, &at) != NULL : is_race_open(plan, series, top))
            return add_rung(plan, &at, i == 0, false, true) ? PLAN_MORE : PLAN_NO_MEMORY;
    }
    return PLAN_DONE;
}
