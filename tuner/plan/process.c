/* The search's model: an exponential kernel over features whose weights are learnt. */
#include "tuner/plan/process.h"

#include "src/dispatch/lanes.h"

#include <stdlib.h>

/* Before any evidence, crossing a parameter's whole list cuts the correlation by 2 to this power,
 */
#define RANGE_WEIGHT 0.7f
/* and leaving the powers of two, which hardware favours, by 2 to this. */
#define POWER_OF_TWO_WEIGHT 0.5f
/* The part of the variance that is noise, or too local to model. */
#define NOISE_VARIANCE 0.05f
/* The deviation of the logarithm of a weight from its prior. */
#define WEIGHT_DEVIATION 0.5
/* Ascent on the likelihood: few steps suffice, since each refit starts from the last. */
#define REFIT_STEPS 6
#define REFIT_FIRST_STEP 0.4

static bool is_power_of_two(int32_t value)
{
    return value > 0 && (value & (value - 1)) == 0;
}

static void add_feature(struct process *process, size_t parameter, bool is_magnitude, float weight)
{
    size_t index = process->feature_count++;
    process->features[index].parameter = parameter;
    process->features[index].is_magnitude = is_magnitude;
    process->features[index].prior_weight = process->features[index].weight = weight;
}

bool process_init(struct process *process, const struct space *space, size_t pool_capacity)
{
    *process = (struct process){.space = space, .pool_capacity = lanes_round_up(pool_capacity + 1)};
    for (size_t parameter = 0; parameter < space->parameter_count; parameter++) {
        size_t count = space->lists[parameter].count, powers = 0;
        for (size_t i = 0; i < count; i++)
            powers += is_power_of_two(space->lists[parameter].values[i]);
        if (count > 1)
            add_feature(process, parameter, true, RANGE_WEIGHT);
        if (count > 2 && powers > 0 && powers < count)
            add_feature(process, parameter, false, POWER_OF_TWO_WEIGHT);
    }
    size_t capacity = process->pool_capacity;
    process->configurations = calloc(capacity, sizeof *process->configurations);
    process->mean = calloc(capacity, sizeof *process->mean);
    process->variance = calloc(capacity, sizeof *process->variance);
    process->coordinates = calloc(capacity * (process->feature_count + 1), sizeof(float));
    return process->configurations && process->mean && process->variance && process->coordinates;
}

void process_release(struct process *process)
{
    for (size_t i = 0; i < PROCESS_MAX_OBSERVATIONS; i++)
        free(process->rows[i]);
    free(process->coordinates);
    free(process->variance);
    free(process->mean);
    free(process->configurations);
}

static float difference(const struct process *process, size_t feature, size_t a, size_t b)
{
    const float *row = &process->coordinates[feature * process->pool_capacity];
    return process->features[feature].weight * fabsf(row[a] - row[b]);
}

static float covariance(const struct process *process, size_t a, size_t b)
{
    float distance = 0.0f;
    for (size_t feature = 0; feature < process->feature_count; feature++)
        distance += difference(process, feature, a, b);
    return exp2f(-distance);
}

/* From 0 to 1. Sizes and counts act by their ratios; anything else goes by its place in the list.
 */
static float magnitude(const struct space *space, size_t configuration, size_t parameter)
{
    const int32_t *list = space->lists[parameter].values;
    size_t rank = space_rank(space, configuration, parameter);
    size_t last = space->lists[parameter].count - 1;
    if (list[0] <= 0)
        return (float)rank / (float)last;
    return (float)(log((double)list[rank] / list[0]) / log((double)list[last] / list[0]));
}

void process_add_member(struct process *process, size_t configuration)
{
    const struct space *space = process->space;
    size_t member = process->pool_count++;
    process->configurations[member] = configuration;
    for (size_t feature = 0; feature < process->feature_count; feature++) {
        size_t parameter = process->features[feature].parameter;
        int32_t value = space->values[configuration * space->parameter_count + parameter];
        process->coordinates[feature * process->pool_capacity + member] =
            process->features[feature].is_magnitude ? magnitude(space, configuration, parameter)
                                                    : (float)is_power_of_two(value);
    }
    process->variance[member] = 1.0f;
    for (size_t i = 0; i < process->count; i++) {
        float rest = covariance(process, member, process->observed[i]);
        for (size_t k = 0; k < i; k++)
            rest -= process->rows[k][member] * process->rows[k][process->observed[i]];
        process->rows[i][member] = rest / process->pivots[i];
        process->variance[member] -= process->rows[i][member] * process->rows[i][member];
    }
}

static void compute_row(struct process *process, size_t index)
{
    const float farthest = 100.0f; /* keeps lanes_exp2 in range */
    size_t member = process->observed[index], width = lanes_round_up(process->pool_count);
    float *row = process->rows[index];
    memset(row, 0, width * sizeof *row);
    for (size_t feature = 0; feature < process->feature_count; feature++) {
        const float *coordinates = &process->coordinates[feature * process->pool_capacity];
        float weight = process->features[feature].weight, origin = coordinates[member];
        for (size_t i = 0; i < width; i += LANE_COUNT)
            lanes_store(row + i, lanes_load(row + i) +
                                     weight * lanes_abs(lanes_load(coordinates + i) - origin));
    }
    for (size_t i = 0; i < width; i += LANE_COUNT)
        lanes_store(row + i, lanes_exp2(-lanes_min(lanes_load(row + i), lanes_of(farthest))));
    for (size_t k = 0; k < index; k++)
        lanes_add_scaled(row, process->rows[k], -process->rows[k][member], width);
    float pivot = sqrtf(fmaxf(process->variance[member], 0.0f) + NOISE_VARIANCE);
    process->pivots[index] = pivot;
    for (size_t i = 0; i < width; i += LANE_COUNT) {
        lanes part = lanes_load(row + i) / pivot;
        lanes_store(row + i, part);
        lanes_store(process->variance + i, lanes_load(process->variance + i) - part * part);
    }
}

bool process_observe(struct process *process, size_t member)
{
    size_t index = process->count;
    process->rows[index] = calloc(process->pool_capacity, sizeof(float));
    if (!process->rows[index])
        return false;
    process->observed[process->count++] = member;
    compute_row(process, index);
    return true;
}

float process_predict(struct process *process, const float *scores)
{
    float squares = 0.0f;
    size_t width = lanes_round_up(process->pool_count);
    memset(process->mean, 0, width * sizeof *process->mean);
    for (size_t i = 0; i < process->count; i++) {
        float surprise = (scores[i] - process->mean[process->observed[i]]) / process->pivots[i];
        lanes_add_scaled(process->mean, process->rows[i], surprise, width);
        squares += surprise * surprise;
    }
    return sqrtf(squares / (float)process->count);
}

/* Inverts a positive definite matrix in place, by Gauss-Jordan elimination. */
static void invert(double *matrix, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        double *pivot_row = &matrix[k * count], scale = 1.0 / pivot_row[k];
        pivot_row[k] = 1.0;
        for (size_t j = 0; j < count; j++)
            pivot_row[j] *= scale;
        for (size_t i = 0; i < count; i++) {
            if (i == k)
                continue;
            double *row = &matrix[i * count], factor = row[k];
            row[k] = 0.0;
            for (size_t j = 0; j < count; j++)
                row[j] -= factor * pivot_row[j];
        }
    }
}

/* Solves for the scores, and returns their variance under the model. */
static double solve_scores(const double *inverse, const float *scores, size_t count, double *solved)
{
    double variance = 0.0;
    for (size_t i = 0; i < count; i++) {
        solved[i] = 0.0;
        for (size_t j = 0; j < count; j++)
            solved[i] += inverse[i * count + j] * scores[j];
        variance += solved[i] * scores[i] / (double)count;
    }
    return fmax(variance, 1e-9);
}

/* The slope of the log posterior in the logarithm of each weight. */
static void weight_slopes(const struct process *process, const float *scores, double *inverse,
                          double *slopes)
{
    size_t count = process->count;
    const size_t *observed = process->observed;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i; j++)
            inverse[i * count + j] = inverse[j * count + i] =
                covariance(process, observed[i], observed[j]);
        inverse[i * count + i] = 1.0 + NOISE_VARIANCE;
    }
    invert(inverse, count);
    double solved[PROCESS_MAX_OBSERVATIONS];
    double variance = solve_scores(inverse, scores, count, solved);
    for (size_t k = 0; k < process->feature_count; k++)
        slopes[k] = log((double)process->features[k].prior_weight / process->features[k].weight) /
                    (WEIGHT_DEVIATION * WEIGHT_DEVIATION);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i; j++) {
            double pull = (inverse[i * count + j] - solved[i] * solved[j] / variance) * log(2.0) *
                          covariance(process, observed[i], observed[j]);
            for (size_t k = 0; k < process->feature_count; k++)
                slopes[k] += pull * difference(process, k, observed[i], observed[j]);
        }
    }
}

void process_refit(struct process *process, const float *scores)
{
    double *inverse = calloc(process->count * process->count, sizeof *inverse);
    if (!inverse)
        return; /* the present weights still serve */
    double steps[PROCESS_MAX_FEATURES] = {0}, slopes[PROCESS_MAX_FEATURES] = {0};
    for (int round = 0; round < REFIT_STEPS; round++) {
        weight_slopes(process, scores, inverse, slopes);
        for (size_t k = 0; k < process->feature_count; k++) {
            double length = round ? fabs(steps[k]) : REFIT_FIRST_STEP;
            steps[k] = copysign(steps[k] * slopes[k] < 0.0 ? length / 2.0 : length, slopes[k]);
            process->features[k].weight *= (float)exp(steps[k]);
        }
    }
    free(inverse);
    for (size_t i = 0; i < process->pool_count; i++)
        process->variance[i] = 1.0f;
    for (size_t i = 0; i < process->count; i++)
        compute_row(process, i);
}
