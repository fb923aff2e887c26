/* Turns costs along a series into ranges of winners and the crossovers between them. */
#include "src/dispatch/surface.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEPS_PER_DOUBLING = 12, /* finds any range that is more than 6% wide */
    MOST_STEPS = 1024,
    MOST_BISECTIONS = 64 /* reaches adjacent sizes in any range of 64-bit dimensions */
};

/* A column that cannot run counts as this many times slower, so that sums stay finite. */
#define IMPOSSIBLE_LOSS 1e6
/* Even a tie loses this much, so that a range ends exactly where its column stops being chosen. */
#define LEAST_LOSS 1e-6

/* What a crossover must save, as a fraction of the time over one doubling of size: this much, */
#define LEAST_SAVING 0.005
/* and this multiple of the scatter, since among many sizes some rival always leads by luck. */
#define SAVING_PER_SCATTER 2.0
/* Curves that scatter more than this are taken to bend in truth. */
#define MOST_SCATTER 0.1

struct run {
    size_t column, first, last; /* in steps, inclusive */
};

/* The best way to reach one step with one column. */
struct trail {
    double loss;
    size_t first;  /* the step at which this column took over */
    size_t before; /* the column that it took over from */
};

struct scan {
    surface_cost_function *cost;
    void *user;
    size_t column_count, step_count;
    double *asked, *sizes;          /* each step's nominal and actual size */
    struct surface_estimate *costs; /* a row for each step, and one for scratch */
    size_t *winners;                /* at each step, taken alone */
    double *wobbles;                /* scratch, one for each step */
    double scatter;
    struct trail *trails; /* a row for each step; its last entry is for no column */
    struct run *runs;
    size_t run_count;
};

static const struct surface_estimate *costs_at(const struct scan *scan, size_t step)
{
    return &scan->costs[step * scan->column_count];
}

static double total_ns(const struct surface_estimate *costs, size_t column)
{
    return column == SURFACE_NO_COLUMN ? INFINITY
                                       : fmax(costs[column].ns + costs[column].risk_ns, 1e-9);
}

static void read_costs(struct scan *scan, double min_size, double max_size)
{
    double base = fmax(min_size, 1.0);
    for (size_t step = 0; step < scan->step_count; step++) {
        double part = (double)step / (double)(scan->step_count - 1);
        double size = step ? fmin(round(base * pow(max_size / base, part)), max_size) : min_size;
        scan->asked[step] = fmax(size, min_size);
        scan->sizes[step] =
            scan->cost(scan->user, scan->asked[step], &scan->costs[step * scan->column_count]);
        scan->winners[step] = surface_choose(costs_at(scan, step), scan->column_count);
    }
}

static double log_ratio(const struct scan *scan, size_t step, size_t column, size_t other)
{
    return log(total_ns(costs_at(scan, step), column) / total_ns(costs_at(scan, step), other));
}

static size_t runner_up(const struct scan *scan, size_t step)
{
    size_t second = SURFACE_NO_COLUMN;
    const struct surface_estimate *costs = costs_at(scan, step);
    for (size_t column = 0; column < scan->column_count; column++)
        if (column != scan->winners[step] && total_ns(costs, column) < total_ns(costs, second))
            second = column;
    return second;
}

static int by_value(const void *one, const void *other)
{
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

/* How far the two leaders' ratio typically lies from what it is a doubling below and above. The
 * samples of one timing agree far better than timings do, so their noise does not show this. */
static double find_scatter(const struct scan *scan)
{
    const size_t reach = STEPS_PER_DOUBLING;
    size_t count = 0;
    for (size_t step = reach; step + reach < scan->step_count; step++) {
        size_t first = scan->winners[step], second = runner_up(scan, step);
        double wobble = log_ratio(scan, step, first, second) -
                        0.5 * (log_ratio(scan, step - reach, first, second) +
                               log_ratio(scan, step + reach, first, second));
        if (isfinite(wobble))
            scan->wobbles[count++] = fabs(wobble);
    }
    qsort(scan->wobbles, count, sizeof *scan->wobbles, by_value);
    return count ? fmin(scan->wobbles[count / 2], MOST_SCATTER) : 0.0;
}

/* The fraction lost by running `column` at a step. As in a choice, noise favours the earlier. */
static double loss_at(const struct scan *scan, size_t step, size_t column)
{
    const struct surface_estimate *costs = costs_at(scan, step);
    size_t winner = scan->winners[step];
    if (column == winner)
        return 0.0;
    if (isinf(total_ns(costs, column)))
        return IMPOSSIBLE_LOSS;
    double tie_ns = 0.5 * (costs[winner].noise_ns + costs[column].noise_ns);
    double ns = total_ns(costs, column) + (column < winner ? -tie_ns : tie_ns);
    return fmin(fmax(ns / total_ns(costs, winner) - 1.0, LEAST_LOSS), IMPOSSIBLE_LOSS);
}

static size_t column_of(const struct scan *scan, size_t trail)
{
    return trail == scan->column_count ? SURFACE_NO_COLUMN : trail;
}

/* Divides the steps into the runs that lose least in sum, when a crossover costs `price`. */
static void find_runs(struct scan *scan, double price)
{
    size_t width = scan->column_count + 1, best = 0;
    for (size_t step = 0; step < scan->step_count; step++) {
        struct trail *row = &scan->trails[step * width];
        const struct trail *last = step ? row - width : NULL;
        struct trail crossing = {last ? last[best].loss + price : 0.0, step, best};
        /* The last range has no end, so the last step stands for the larger sizes too. */
        double weight = step + 1 < scan->step_count ? 1 : 2 * STEPS_PER_DOUBLING;
        best = 0;
        for (size_t i = 0; i < width; i++) {
            row[i] = last && last[i].loss <= crossing.loss ? last[i] : crossing;
            row[i].loss += weight * loss_at(scan, step, column_of(scan, i));
            best = row[i].loss < row[best].loss ? i : best;
        }
    }
    struct run *end = scan->runs + scan->step_count, *run = end;
    for (size_t left = scan->step_count; left; left = run->first) {
        const struct trail *trail = &scan->trails[(left - 1) * width + best];
        *--run = (struct run){column_of(scan, best), trail->first, left - 1};
        best = trail->before;
    }
    scan->run_count = (size_t)(end - run);
    memmove(scan->runs, run, scan->run_count * sizeof *run);
}

/* Whether `winner` leads `rival` at a step by more than the noise, and more than `scatter`. */
static bool leads(const struct scan *scan, size_t step, size_t winner, size_t rival, double scatter)
{
    const struct surface_estimate *costs = costs_at(scan, step);
    double winner_ns = total_ns(costs, winner), rival_ns = total_ns(costs, rival);
    if (isinf(winner_ns) || isinf(rival_ns))
        return winner == SURFACE_NO_COLUMN || !isinf(winner_ns);
    double noise_ns = costs[winner].noise_ns + costs[rival].noise_ns;
    return rival_ns - winner_ns >= fmax(noise_ns, 2.0 * scatter * winner_ns);
}

/* The earlier column is the simpler one, so it has less to prove. */
static bool ever_leads(const struct scan *scan, const struct run *run, size_t rival)
{
    for (size_t step = run->first; step <= run->last; step++)
        if (leads(scan, step, run->column, rival, run->column < rival ? 0.0 : scan->scatter))
            return true;
    return false;
}

/* Gives a run to a neighbour that it never clearly leads. False if there is no such run. */
static bool absorb_a_run(struct scan *scan)
{
    for (struct run *run = scan->runs; run + 1 < scan->runs + scan->run_count; run++) {
        struct run *early = run[0].column < run[1].column ? run : run + 1;
        struct run *late = early == run ? run + 1 : run;
        size_t column = early->column;
        if (late->column != column && ever_leads(scan, late, column)) {
            if (ever_leads(scan, early, late->column))
                continue;
            column = late->column;
        }
        *run = (struct run){column, run[0].first, run[1].last};
        scan->run_count--;
        memmove(run + 1, run + 2, (size_t)(scan->runs + scan->run_count - run - 1) * sizeof *run);
        return true;
    }
    return false;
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
    while (from > lower->first && !leads(scan, from, lower->column, upper->column, scan->scatter))
        from--;
    while (to < upper->last && !leads(scan, to, upper->column, lower->column, scan->scatter))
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
        .winners = calloc(step_count, sizeof *scan.winners),
        .wobbles = calloc(step_count, sizeof *scan.wobbles),
        .trails = calloc(step_count * (column_count + 1), sizeof *scan.trails),
        .runs = calloc(step_count, sizeof *scan.runs),
    };
    if (scan.asked && scan.sizes && scan.costs && scan.winners && scan.wobbles && scan.trails &&
        scan.runs) {
        read_costs(&scan, min_size, max_size);
        scan.scatter = find_scatter(&scan);
        double price = STEPS_PER_DOUBLING * (LEAST_SAVING + SAVING_PER_SCATTER * scan.scatter);
        do {
            find_runs(&scan, price);
            price *= 1.5;
        } while (scan.run_count > capacity);
        while (absorb_a_run(&scan))
            ;
        double first = scan.sizes[0];
        ranges[0] = (struct surface_range){scan.runs[0].column, first, INFINITY, first, first};
        for (size_t i = 1; i < scan.run_count; i++)
            place_crossover(&scan, i, ranges);
    }
    free(scan.runs);
    free(scan.trails);
    free(scan.wobbles);
    free(scan.winners);
    free(scan.costs);
    free(scan.sizes);
    free(scan.asked);
    return scan.run_count;
}
