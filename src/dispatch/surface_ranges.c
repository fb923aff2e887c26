/* Turns costs along a series into ranges of winners and the crossovers between them. */
#include "src/dispatch/surface.h"

#include <math.h>
#include <stdlib.h>

enum {
    STEPS_PER_DOUBLING = 12, /* finds any range that is more than 6% wide */
    MOST_STEPS = 1024,
    MOST_BISECTIONS = 64 /* reaches adjacent sizes in any range of 64-bit dimensions */
};

/* A column that cannot run counts as this many times slower, so that sums stay finite. */
#define IMPOSSIBLE_LOSS 1e6

/* Among many sizes, some lead by a little more than the noise by luck. A range must gain 1% beyond
 * the noise over half a doubling, or as much over more or fewer sizes. */
#define LEAST_RANGE_GAIN (0.01 * STEPS_PER_DOUBLING / 2)

struct run {
    size_t column, first, last; /* in steps, inclusive */
};

struct scan {
    surface_cost_function *cost;
    void *user;
    size_t column_count, step_count;
    double *asked, *sizes;          /* each step's nominal and actual size */
    struct surface_estimate *costs; /* a row for each step, and one for scratch */
    struct run *runs;
    size_t run_count;
};

static const struct surface_estimate *costs_at(const struct scan *scan, size_t step)
{
    return &scan->costs[step * scan->column_count];
}

static double total_ns(const struct surface_estimate *costs, size_t column)
{
    return column == SURFACE_NO_COLUMN ? INFINITY : costs[column].ns + costs[column].risk_ns;
}

/* The fraction by which `winner` leads `rival`, less the noise; not above 0 if they tie. */
static double clear_lead(const struct surface_estimate *costs, size_t winner, size_t rival)
{
    double winner_ns = total_ns(costs, winner), rival_ns = total_ns(costs, rival);
    if (!(winner_ns < INFINITY))
        return winner == SURFACE_NO_COLUMN ? IMPOSSIBLE_LOSS : -IMPOSSIBLE_LOSS;
    if (!(rival_ns < INFINITY))
        return IMPOSSIBLE_LOSS;
    double noise_ns = costs[winner].noise_ns + costs[rival].noise_ns;
    return (rival_ns - winner_ns - noise_ns) / fmax(winner_ns, 1e-9);
}

static void find_runs(struct scan *scan, double min_size, double max_size)
{
    double base = fmax(min_size, 1.0);
    for (size_t step = 0; step < scan->step_count; step++) {
        double part = (double)step / (double)(scan->step_count - 1);
        double size = step ? fmin(round(base * pow(max_size / base, part)), max_size) : min_size;
        scan->asked[step] = fmax(size, min_size);
        scan->sizes[step] =
            scan->cost(scan->user, scan->asked[step], &scan->costs[step * scan->column_count]);
        size_t winner = surface_choose(costs_at(scan, step), scan->column_count);
        if (!step || scan->runs[scan->run_count - 1].column != winner)
            scan->runs[scan->run_count++] = (struct run){winner, step, step};
        scan->runs[scan->run_count - 1].last = step;
    }
}

/* What giving a run to `rival` would lose beyond the noise, summed over its sizes. */
static double loss_if_given(const struct scan *scan, const struct run *run, size_t rival)
{
    double loss = 0.0;
    for (size_t step = run->first; step <= run->last; step++)
        loss += fmax(clear_lead(costs_at(scan, step), run->column, rival), 0.0);
    return loss;
}

static void join_equal_runs(struct scan *scan)
{
    size_t kept = 1;
    for (size_t i = 1; i < scan->run_count; i++) {
        if (scan->runs[i].column == scan->runs[kept - 1].column)
            scan->runs[kept - 1].last = scan->runs[i].last;
        else
            scan->runs[kept++] = scan->runs[i];
    }
    scan->run_count = kept;
}

/* Among runs that cost nothing to give away, the narrowest goes first. */
static void merge_slivers(struct scan *scan, size_t capacity)
{
    while (scan->run_count > 1) {
        double least_loss = INFINITY;
        size_t least_width = SIZE_MAX, given = 0, taker = 1;
        for (size_t pair = 0; pair < 2 * (scan->run_count - 1); pair++) {
            size_t from = (pair + 1) / 2, to = pair % 2 ? from - 1 : from + 1;
            double loss = loss_if_given(scan, &scan->runs[from], scan->runs[to].column);
            size_t width = scan->runs[from].last - scan->runs[from].first;
            if (loss < least_loss || (loss == least_loss && width < least_width)) {
                least_loss = loss;
                least_width = width;
                given = from;
                taker = to;
            }
        }
        if (least_loss > LEAST_RANGE_GAIN && scan->run_count <= capacity)
            return;
        scan->runs[given].column = scan->runs[taker].column;
        join_equal_runs(scan);
    }
}

static bool upper_wins(const struct surface_estimate *costs, size_t lower, size_t upper)
{
    if (lower == SURFACE_NO_COLUMN || upper == SURFACE_NO_COLUMN)
        return isinf(total_ns(costs, lower)) &&
               (upper == SURFACE_NO_COLUMN || !isinf(total_ns(costs, upper)));
    struct surface_estimate pair[2] = {costs[lower < upper ? lower : upper],
                                       costs[lower < upper ? upper : lower]};
    return surface_choose(pair, 2) == (lower < upper ? 1U : 0U);
}

/* Bisects between two runs down to adjacent shapes, then widens to where each clearly wins. */
static void place_crossover(const struct scan *scan, size_t index, struct surface_range *ranges)
{
    const struct run *lower = &scan->runs[index - 1], *upper = &scan->runs[index];
    struct surface_estimate *scratch = &scan->costs[scan->step_count * scan->column_count];
    double low = scan->asked[lower->last], high = scan->asked[upper->first];
    double last_below = scan->sizes[lower->last], first_above = scan->sizes[upper->first];
    for (int i = 0; i < MOST_BISECTIONS && high - low > 1.0; i++) {
        double middle = ceil(0.5 * (low + high));
        double size = scan->cost(scan->user, middle, scratch);
        if (size >= first_above ||
            (size > last_below && upper_wins(scratch, lower->column, upper->column))) {
            high = middle;
            first_above = size;
        } else {
            low = middle;
            last_below = size;
        }
    }
    size_t from = lower->last, to = upper->first;
    while (from > lower->first &&
           clear_lead(costs_at(scan, from), lower->column, upper->column) < 0)
        from--;
    while (to < upper->last && clear_lead(costs_at(scan, to), upper->column, lower->column) < 0)
        to++;
    ranges[index - 1].max_size = last_below;
    ranges[index] = (struct surface_range){upper->column, first_above, INFINITY, scan->sizes[from],
                                           scan->sizes[to]};
}

size_t surface_ranges(surface_cost_function *cost, void *user, size_t column_count, double min_size,
                      double max_size, struct surface_range *ranges, size_t capacity)
{
    if (!capacity || !column_count)
        return 0;
    double doublings = log2(fmax(max_size / fmax(min_size, 1.0), 1.0));
    size_t step_count = 2 + (size_t)fmin(doublings * STEPS_PER_DOUBLING, MOST_STEPS);
    struct scan scan = {
        .cost = cost,
        .user = user,
        .column_count = column_count,
        .step_count = step_count,
        .asked = calloc(step_count, sizeof *scan.asked),
        .sizes = calloc(step_count, sizeof *scan.sizes),
        .costs = calloc((step_count + 1) * column_count, sizeof *scan.costs),
        .runs = calloc(step_count, sizeof *scan.runs),
    };
    if (scan.asked && scan.sizes && scan.costs && scan.runs) {
        find_runs(&scan, min_size, max_size);
        merge_slivers(&scan, capacity);
        double first = scan.sizes[0];
        ranges[0] = (struct surface_range){scan.runs[0].column, first, INFINITY, first, first};
        for (size_t i = 1; i < scan.run_count; i++)
            place_crossover(&scan, i, ranges);
    }
    free(scan.runs);
    free(scan.costs);
    free(scan.sizes);
    free(scan.asked);
    return scan.run_count;
}
