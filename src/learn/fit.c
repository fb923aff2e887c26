/* Predicts an alternative's time at a point, by a plane through the nearest cells' estimates. */
#include "src/learn/state.h"

enum {
    MAX_TERMS = 1 + MAX_NUMBERS
};

/* Estimates this close to the point, in octaves, count nearly as much as one at it. */
static const float NEIGHBOURHOOD = 0.5F;
/* Those that weigh less than this beside the nearest are left out. */
static const float LEAST_WEIGHT = 1e-4F;
static const float DOUBTED_WEIGHT = 0.5F;

/* Until estimates say otherwise, time may be anything from constant to proportional to a number. */
static const double PRIOR_SLOPE = 0.5, PRIOR_SLOPE_DEVIATION = 0.3;
/* No plane fits a real curve better than this, however steady the samples. */
static const double LEAST_MISFIT = 0.05;
/* How far a curve may bend away from the plane for each octave beyond the nearest estimate. */
static const float BEND = 0.2F;

/* The normal equations of a weighted least-squares fit, with the right side as the last column. */
struct equations {
    size_t count;
    double of[MAX_TERMS][MAX_TERMS + 1];
};

static void add_estimate(struct equations *equations, const struct estimate *estimate,
                         struct point at, double weight)
{
    double terms[MAX_TERMS + 1] = {1};
    for (size_t i = 1; i < equations->count; i++)
        terms[i] = estimate->at.of[i - 1] - at.of[i - 1];
    terms[equations->count] = estimate->usual;
    for (size_t row = 0; row < equations->count; row++)
        for (size_t column = 0; column <= equations->count; column++)
            equations->of[row][column] += weight * terms[row] * terms[column];
}

/* Eliminates the slopes first, which leaves in of[0][0] the weight behind the constant term. The
 * matrix is positive definite, so no pivot is needed. */
static void solve(struct equations *equations, struct fit *fit)
{
    size_t count = equations->count;
    for (size_t pivot = count; pivot-- > 0;) {
        for (size_t row = 0; row < count; row++) {
            double factor = equations->of[row][pivot] / equations->of[pivot][pivot];
            for (size_t column = 0; row != pivot && column <= count; column++)
                equations->of[row][column] -= factor * equations->of[pivot][column];
        }
    }
    fit->usual = (float)(equations->of[0][count] / equations->of[0][0]);
    for (size_t i = 1; i < count; i++)
        fit->slope.of[i - 1] = (float)(equations->of[i][count] / equations->of[i][i]);
}

struct fit fit_make(const struct learner *learner, unsigned alternative, struct point at)
{
    const struct alternative *known = &learner->alternatives[alternative];
    const struct estimate *end = known->estimates + learner->cell_count;
    float nearest = INFINITY, climb = INFINITY, worst = INFINITY;
    for (const struct estimate *each = known->estimates; each < end; each++) {
        if (!each->samples)
            continue;
        float squared = point_distance_squared(each->at, at), above = point_climb(each->at, at);
        climb = above < climb ? above : climb;
        worst = each->usual + 2 * above < worst ? each->usual + 2 * above : worst;
        nearest = squared < nearest ? squared : nearest;
    }
    if (isinf(nearest))
        return (struct fit){0};

    struct fit fit = {.is_known = true,
                      .at = at,
                      .doubt = INFINITY,
                      .distance = sqrtf(nearest),
                      .climb = climb,
                      .worst = worst};
    struct equations equations = {.count = 1 + learner->options.number_count};
    const float near = NEIGHBOURHOOD * NEIGHBOURHOOD;
    for (const struct estimate *each = known->estimates; each < end; each++) {
        if (!each->samples)
            continue;
        float squared = point_distance_squared(each->at, at);
        float closeness = (near + nearest) / (near + squared), weight = closeness * closeness;
        if (weight < LEAST_WEIGHT)
            continue;
        float doubt = each->doubt + sqrtf(squared) - fit.distance;
        fit.doubt = doubt < fit.doubt ? doubt : fit.doubt;
        add_estimate(&equations, each, at,
                     weight * (each->doubt > 0 ? DOUBTED_WEIGHT : (float)each->samples));
    }
    double deviation = hypot(known->noise, LEAST_MISFIT);
    double prior_weight = deviation * deviation / (PRIOR_SLOPE_DEVIATION * PRIOR_SLOPE_DEVIATION);
    for (size_t i = 1; i < equations.count; i++) {
        equations.of[i][i] += prior_weight;
        equations.of[i][equations.count] += prior_weight * PRIOR_SLOPE;
    }
    solve(&equations, &fit);
    float chance = (float)(2 * deviation / sqrt(equations.of[0][0]));
    fit.error = chance + BEND * fit.distance;
    return fit;
}

const struct fit *fit_of(struct learner *learner, const struct cell *cell, unsigned alternative)
{
    struct estimate *estimate = estimate_of(learner, cell, alternative);
    unsigned version = learner->alternatives[alternative].version;
    if (estimate->fit_version != version) {
        estimate->fit = fit_make(learner, alternative, cell->at);
        /* However wide the cell, its own samples speak for it. */
        if (estimate->samples >= TRUSTED_SAMPLES)
            estimate->fit.climb = estimate->fit.distance = 0;
        estimate->fit_version = version;
    }
    return &estimate->fit;
}

float fit_rise(const struct fit *fit, struct point from, struct point to)
{
    float rise = 0;
    for (size_t i = 0; i < MAX_NUMBERS; i++)
        rise += fit->slope.of[i] * (to.of[i] - from.of[i]);
    return rise;
}

float expected_time(struct learner *learner, const struct cell *cell, unsigned alternative,
                    struct point at)
{
    /* Far above any real time, and low enough for sums of nanoseconds to stay finite. */
    const float longest = 64;
    const struct fit *fit = fit_of(learner, cell, alternative);
    const struct estimate *estimate = estimate_of(learner, cell, alternative);
    if (!fit->is_known)
        return INFINITY;
    /* Enough samples of its own show a step that the plane would smooth away. */
    float usual = estimate->samples >= ENOUGH_SAMPLES
                      ? estimate->usual + fit_rise(fit, estimate->at, at)
                      : fit->usual + fit_rise(fit, fit->at, at);
    float time = usual + estimate->excess + spike_surcharge(&learner->alternatives[alternative]);
    return time < longest ? time : longest;
}
