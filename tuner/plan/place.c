/* Size placement: estimates the regret at every shape of a pool, and where measuring cuts it most.
 *
 * The ratio of two columns is taken to wander like a random walk as the shape moves away from a
 * measurement. How fast is learnt from neighbouring measurements, so doubt is greatest where the
 * top columns are close, where their ratio bends or jumps, and where nothing was measured. */
#include "tuner/plan/place.h"

#include "src/dispatch/position.h"

#include <stdlib.h>

/* Before any evidence, a ratio's logarithm gains this variance with each doubling, */
#define PRIOR_VARIANCE 0.01
/* and that belief weighs as much as this many pairs of measurements on the spot. */
#define PRIOR_WEIGHT 0.2
/* A pair of measurements counts half if the shape is a detour of this many doublings between them.
 */
#define EVIDENCE_REACH 4.0
/* A wrong choice that costs less than this is not worth a measurement. */
#define TOLERATED_REGRET 0.01
/* Gaps are clamped to a factor of e^2: how hopeless a column is says nothing of its roughness. */
#define HOPELESS_GAP 2.0
/* Measuring cannot settle shapes that differ however close they are. */
#define GRAIN 0.25

/* In one dimension the surface goes by size first, and alignment is only a correction. */
#define LINE_ALIGNMENT_SHARE 0.25f

struct placing {
    const struct place_problem *problem;
    struct position *measured, *pool;
    size_t *partner; /* of each measured shape: the nearest other that is no smaller */
    double *log_ns;  /* of each cell; NAN if it has no time */
    struct surface_estimate *estimates;
    float *distances; /* from the pool shape in hand to each measured shape */
    /* For each shape of the pool: */
    float *nearest;
    double *regret, *cost;
};

static bool same_shape(size_t dimension_count, const struct surface_shape *a,
                       const struct surface_shape *b)
{
    return memcmp(a->dimensions, b->dimensions, dimension_count * sizeof *a->dimensions) == 0;
}

static bool is_measured(const struct place_problem *problem, const struct surface_shape *shape)
{
    for (size_t i = 0; i < problem->shape_count; i++)
        if (same_shape(problem->dimension_count, &problem->shapes[i], shape))
            return true;
    return false;
}

static void locate(const struct place_problem *problem, const struct surface_shape *shapes,
                   size_t count, struct position *positions)
{
    for (size_t i = 0; i < count; i++) {
        position_of(problem->dimension_count, shapes[i].dimensions, shapes[i].size, &positions[i]);
        if (problem->dimension_count <= 1)
            positions[i].axes[POSITION_ALIGNMENT] *= LINE_ALIGNMENT_SHARE;
    }
}

static float distance(const struct placing *placing, const struct position *a,
                      const struct position *b)
{
    return position_distance(placing->problem->dimension_count, a, b);
}

static void find_partners(struct placing *placing)
{
    const struct place_problem *problem = placing->problem;
    for (size_t i = 0; i < problem->shape_count; i++) {
        float least = INFINITY;
        placing->partner[i] = i;
        for (size_t j = 0; j < problem->shape_count; j++) {
            float apart = distance(placing, &placing->measured[i], &placing->measured[j]);
            if (j != i && problem->shapes[j].size >= problem->shapes[i].size && apart < least) {
                least = apart;
                placing->partner[i] = j;
            }
        }
    }
    for (size_t cell = 0; cell < problem->shape_count * problem->column_count; cell++) {
        double ns = problem->cells[cell].ns;
        placing->log_ns[cell] = ns > 0.0 && ns < INFINITY ? log(ns) : NAN;
    }
}

static double measured_gap(const struct placing *placing, size_t shape, size_t a, size_t b)
{
    const double *row = &placing->log_ns[shape * placing->problem->column_count];
    double gap = row[a] - row[b];
    return gap > HOPELESS_GAP ? HOPELESS_GAP : gap < -HOPELESS_GAP ? -HOPELESS_GAP : gap;
}

/* How fast the ratio of two columns wanders near the pool shape in hand, per doubling. */
static double local_variance(const struct placing *placing, size_t a, size_t b)
{
    double sum = PRIOR_WEIGHT * PRIOR_VARIANCE, weights = PRIOR_WEIGHT;
    for (size_t i = 0; i < placing->problem->shape_count; i++) {
        size_t j = placing->partner[i];
        double step = measured_gap(placing, i, a, b) - measured_gap(placing, j, a, b);
        if (isnan(step) || j == i)
            continue;
        double apart = distance(placing, &placing->measured[i], &placing->measured[j]);
        double detour = fmax(placing->distances[i] + placing->distances[j] - apart, 0.0);
        double weight = 1.0 / (1.0 + detour / EVIDENCE_REACH);
        sum += weight * step * step / (apart + GRAIN);
        weights += weight;
    }
    return sum / weights;
}

/* The mean of max(0, -x) for a normal x with this mean and deviation. */
static double expected_loss(double gap, double deviation)
{
    const double root_two_pi = 2.5066282746310002;
    double z = gap / deviation;
    return deviation * exp(-0.5 * z * z) / root_two_pi - gap * 0.5 * erfc(z / sqrt(2.0));
}

static double contest_regret(const struct placing *placing, const struct place_contest *contest,
                             double away)
{
    const struct surface_estimate *costs = &placing->estimates[contest->first_column];
    size_t winner = surface_choose(costs, contest->column_count);
    double worst = 0.0;
    for (size_t rival = 0; winner != SURFACE_NO_COLUMN && rival < contest->column_count; rival++) {
        double gap = log((costs[rival].ns + costs[rival].risk_ns) /
                         (costs[winner].ns + costs[winner].risk_ns));
        if (rival == winner || gap > HOPELESS_GAP)
            continue;
        double variance =
            local_variance(placing, contest->first_column + winner, contest->first_column + rival);
        worst = fmax(worst, expected_loss(gap + TOLERATED_REGRET, sqrt(variance * away)));
    }
    return contest->weight * worst;
}

static void assess(struct placing *placing, const struct surface *surface, size_t index)
{
    const struct place_problem *problem = placing->problem;
    const struct surface_shape *shape = &problem->pool[index];
    float nearest = INFINITY;
    for (size_t i = 0; i < problem->shape_count; i++) {
        placing->distances[i] = distance(placing, &placing->pool[index], &placing->measured[i]);
        nearest = fminf(nearest, placing->distances[i]);
    }
    placing->nearest[index] = nearest;
    surface_predict(surface, shape->dimensions, shape->size, placing->estimates);
    double fastest_ns = INFINITY;
    for (size_t i = 0; i < problem->contests[0].column_count; i++)
        fastest_ns = fmin(fastest_ns, placing->estimates[problem->contests[0].first_column + i].ns);
    placing->cost[index] = isinf(fastest_ns) ? INFINITY : 1.0 + fastest_ns / problem->costly_ns;
    for (size_t i = 0; nearest > 0.0f && i < problem->contest_count; i++)
        placing->regret[index] += contest_regret(placing, &problem->contests[i], nearest);
}

/* A measurement removes the part of a shape's regret by which it is nearer than any before. */
static double gain_from(const struct placing *placing, size_t index)
{
    double gain = 0.0;
    for (size_t i = 0; i < placing->problem->pool_count; i++) {
        float nearest = placing->nearest[i];
        if (fabsf(placing->pool[i].axes[POSITION_SIZE] -
                  placing->pool[index].axes[POSITION_SIZE]) >= nearest)
            continue;
        float closer = nearest - distance(placing, &placing->pool[i], &placing->pool[index]);
        if (closer > 0.0f)
            gain += placing->regret[i] * closer / (nearest + GRAIN);
    }
    return gain / placing->cost[index];
}

static bool choose_by_regret(struct placing *placing, struct place_choice *choice)
{
    const struct place_problem *problem = placing->problem;
    struct surface *surface =
        surface_create(problem->dimension_count, problem->shapes, problem->shape_count,
                       problem->cells, problem->column_count);
    if (!surface)
        return false;
    find_partners(placing);
    for (size_t i = 0; i < problem->pool_count; i++)
        assess(placing, surface, i);
    surface_destroy(surface);
    for (size_t i = 0; i < problem->pool_count; i++) {
        double gain = gain_from(placing, i);
        if (gain > choice->gain && !is_measured(problem, &problem->pool[i]))
            *choice = (struct place_choice){i, gain};
    }
    return true;
}

/* With too little to judge by, starts a ladder: near each end of the pool, then between them. */
static void choose_rung(const struct placing *placing, struct place_choice *choice)
{
    const struct place_problem *problem = placing->problem;
    const double parts[] = {0.1, 0.9, 0.5};
    double least = INFINITY;
    for (size_t i = 0; i < problem->pool_count; i++) {
        size_t smaller = 0;
        for (size_t j = 0; j < problem->pool_count; j++)
            smaller += problem->pool[j].size < problem->pool[i].size;
        double miss =
            fabs((double)smaller - parts[problem->shape_count] * (double)problem->pool_count);
        if (miss < least && !is_measured(problem, &problem->pool[i])) {
            least = miss;
            *choice = (struct place_choice){i, INFINITY};
        }
    }
}

bool place_next(const struct place_problem *problem, struct place_choice *choice)
{
    const size_t first_rungs = 3;
    *choice = (struct place_choice){SIZE_MAX, -1.0};
    size_t shapes = problem->shape_count + 1, pool = problem->pool_count + 1;
    struct placing placing = {
        .problem = problem,
        .measured = calloc(shapes, sizeof *placing.measured),
        .pool = calloc(pool, sizeof *placing.pool),
        .partner = calloc(shapes, sizeof *placing.partner),
        .log_ns = calloc(shapes * problem->column_count, sizeof *placing.log_ns),
        .estimates = calloc(problem->column_count, sizeof *placing.estimates),
        .distances = calloc(shapes, sizeof *placing.distances),
        .nearest = calloc(pool, sizeof *placing.nearest),
        .regret = calloc(pool, sizeof *placing.regret),
        .cost = calloc(pool, sizeof *placing.cost),
    };
    bool done = placing.measured && placing.pool && placing.partner && placing.log_ns &&
                placing.estimates && placing.distances && placing.nearest && placing.regret &&
                placing.cost;
    if (done) {
        locate(problem, problem->shapes, problem->shape_count, placing.measured);
        locate(problem, problem->pool, problem->pool_count, placing.pool);
        if (problem->shape_count < first_rungs)
            choose_rung(&placing, choice);
        else
            done = choose_by_regret(&placing, choice);
    }
    free(placing.cost);
    free(placing.regret);
    free(placing.nearest);
    free(placing.distances);
    free(placing.estimates);
    free(placing.log_ns);
    free(placing.partner);
    free(placing.pool);
    free(placing.measured);
    return done;
}
