/* Fits a surface's trend, residuals and roughness to a full table of times. */
#include "src/dispatch/surface_model.h"

#include <stdlib.h>

/* A launch floor no longer bends a curve this many doublings of time above it. */
#define ABOVE_FLOOR 3.0f
/* A size may count elements while the time follows their cube, or the other way round. */
#define LEAST_EXPONENT 0.25f
#define MOST_EXPONENT 3.0f
/* One cliff, bracketed ever more tightly, does not make a column rough at other sizes. */
#define CLIFF_VARIANCE 0.5f
/* The effect of alignment is learnt from steps within about this many doublings, */
#define EFFECT_REACH 4.0f
/* no step counts as shorter than this, */
#define EFFECT_GRAIN 0.5f
/* and the belief that there is no effect weighs as much as one step from odd to aligned. */
#define EFFECT_SCEPTICISM 3.0f
/* Risk for each unit of variance in the logarithm of time. */
#define RISK_PER_VARIANCE 0.25f
/* However rough a column is, a large enough lead must still win. */
#define MOST_RISK 0.5f
/* Bytes can be told from size where two shapes, whose sizes are within the first factor, differ by
 * the second in their bytes for each unit of size. */
#define SIMILAR_SIZES 4.0
#define DISTINCT_INTENSITIES 8.0
/* The terms resemble each other, so their costs take many rounds to settle. */
#define BALANCING_ROUNDS 32

/* One slope for all columns, from the shape where each has left its floor to the largest. */
static float fit_exponent(const struct surface *surface, const float *log_ns)
{
    size_t last = surface->shape_count - 1, stride = surface->stride;
    float rise = 0.0f, run = 0.0f;
    for (size_t column = 0; column < surface->column_count; column++) {
        size_t shape = 0;
        while (shape < last && log_ns[shape * stride + column] < log_ns[column] + ABOVE_FLOOR)
            shape++;
        rise += log_ns[last * stride + column] - log_ns[shape * stride + column];
        run += surface->log_sizes[last] - surface->log_sizes[shape];
    }
    return run >= 1.0f ? fminf(fmaxf(rise / run, LEAST_EXPONENT), MOST_EXPONENT) : 1.0f;
}

static bool has_distinct_intensities(const struct surface *surface)
{
    const double *sizes = surface->sizes, *bytes = surface->bytes;
    for (size_t i = 0; i < surface->shape_count; i++) {
        for (size_t j = i + 1; j < surface->shape_count && sizes[j] <= SIMILAR_SIZES * sizes[i];
             j++) {
            double one = bytes[i] * sizes[j], other = bytes[j] * sizes[i];
            if (fmin(one, other) > 0.0 &&
                fmax(one, other) >= DISTINCT_INTENSITIES * fmin(one, other))
                return true;
        }
    }
    return false;
}

static void terms_at(const struct surface *surface, size_t shape, float terms[SURFACE_MAX_TERMS])
{
    surface_terms(surface->dimension_count, &surface->dimensions[shape * surface->dimension_count],
                  surface->sizes[shape], surface->bytes[shape], terms);
}

/* 1 in the lanes whose cells were measured, else 0. */
static lanes measured_lanes(const struct surface *surface, size_t cell)
{
    return -__builtin_convertvector(lanes_load(&surface->doubt[cell]) == 0.0f, lanes);
}

/* Fits four columns' costs. `terms` has a row of `count` for each shape, the last being its work.
 * Each round multiplies a cost by the mean of measured over predicted, weighted by its share of the
 * prediction. So costs stay positive, and every shape counts alike, however long it takes. */
static void balance_columns(const struct surface *surface, size_t column, const float *terms,
                            size_t count, lanes *costs)
{
    const float tiny = 1e-20f; /* stands in for 0, in columns and terms with nothing to go by */
    for (size_t i = 0; i < count; i++)
        costs[i] = lanes_of(1.0f);
    for (int round = 0; round < BALANCING_ROUNDS; round++) {
        lanes shares[SURFACE_MAX_TERMS + 1] = {0}, weighted[SURFACE_MAX_TERMS + 1] = {0};
        for (size_t shape = 0; shape < surface->shape_count; shape++) {
            size_t cell = shape * surface->stride + column;
            lanes ns = lanes_load(&surface->floor_ns[column]) + tiny;
            for (size_t i = 0; i < count; i++)
                ns += costs[i] * terms[shape * count + i];
            lanes scale = measured_lanes(surface, cell) / ns;
            lanes ratio = lanes_load(&surface->ns[cell]) * scale;
            for (size_t i = 0; i < count; i++) {
                shares[i] += terms[shape * count + i] * scale;
                weighted[i] += terms[shape * count + i] * scale * ratio;
            }
        }
        for (size_t i = 0; i < count; i++)
            costs[i] = costs[i] * (weighted[i] / (shares[i] + tiny)) + tiny;
    }
}

static bool fit_terms(struct surface *surface)
{
    size_t count = 2 + 2 * surface->dimension_count, last = count - 1;
    float *terms = calloc(surface->shape_count * count, sizeof *terms);
    if (!terms)
        return false;
    surface->term_count = last;
    surface->exponent = 1.0f;
    for (size_t shape = 0; shape < surface->shape_count; shape++) {
        terms_at(surface, shape, &terms[shape * count]);
        terms[shape * count + last] = (float)surface->sizes[shape];
    }
    for (size_t column = 0; column < surface->stride; column += LANE_COUNT) {
        lanes costs[SURFACE_MAX_TERMS + 1] = {0};
        balance_columns(surface, column, terms, count, costs);
        for (size_t i = 0; i < last; i++)
            lanes_store(&surface->term_ns[i * surface->stride + column], costs[i]);
        lanes_store(&surface->top_ns[column],
                    costs[last] * (float)surface->sizes[surface->shape_count - 1]);
    }
    free(terms);
    return true;
}

/* Leaves the residuals in `log_ns`. False if memory runs out. */
static bool fit_trend(struct surface *surface, float *log_ns)
{
    size_t last = surface->shape_count - 1, stride = surface->stride;
    surface->exponent = fit_exponent(surface, log_ns);
    for (size_t column = 0; column < surface->column_count; column++) {
        float least_ns = INFINITY;
        for (size_t shape = 0; shape <= last; shape++) {
            float ns = surface->ns[shape * stride + column];
            least_ns = ns < least_ns ? ns : least_ns;
        }
        surface->floor_ns[column] = least_ns;
        surface->top_ns[column] = surface->ns[last * stride + column] - least_ns;
    }
    if (surface->dimension_count > 1 && has_distinct_intensities(surface) && !fit_terms(surface))
        return false;
    for (size_t shape = 0; shape <= last; shape++) {
        float terms[SURFACE_MAX_TERMS];
        terms_at(surface, shape, terms);
        float work =
            exp2f(surface->exponent * (surface->log_sizes[shape] - surface->log_sizes[last]));
        for (size_t column = 0; column < surface->column_count; column++) {
            size_t lane = column % LANE_COUNT;
            log_ns[shape * stride + column] -=
                log2f(surface->floor_ns[column] + work * surface->top_ns[column] +
                      surface_sum_terms(surface, terms, column - lane)[lane]);
        }
    }
    return true;
}

/* Adds to each shape's effects, and to its evidence, what the steps on one side of it show. */
static void gather_effects(struct surface *surface, const float *residuals, bool upwards,
                           float *evidence)
{
    size_t stride = surface->stride, count = surface->shape_count;
    for (size_t column = 0; column < stride; column += LANE_COUNT) {
        lanes sum = {0};
        float weights = 0.0f;
        for (size_t i = 1; i < count; i++) {
            size_t to = upwards ? i : count - 1 - i, from = upwards ? to - 1 : to + 1;
            float gap = fabsf(surface->log_sizes[to] - surface->log_sizes[from]);
            float change = surface->alignments[to] - surface->alignments[from];
            float kept = EFFECT_REACH / (EFFECT_REACH + gap),
                  weight = change / (gap + EFFECT_GRAIN);
            sum = kept * sum + weight * (lanes_load(&residuals[to * stride + column]) -
                                         lanes_load(&residuals[from * stride + column]));
            weights = kept * weights + weight * change;
            float *effects = &surface->alignment_effects[to * stride + column];
            lanes_store(effects, lanes_load(effects) + sum);
            evidence[to] += column ? 0.0f : weights;
        }
    }
}

/* Saw-teeth: regresses the steps between neighbouring sizes on their steps in alignment. */
static bool fit_alignment_effects(struct surface *surface, const float *residuals)
{
    float *evidence = calloc(surface->shape_count, sizeof *evidence);
    if (!evidence)
        return false;
    gather_effects(surface, residuals, true, evidence);
    gather_effects(surface, residuals, false, evidence);
    for (size_t shape = 0; shape < surface->shape_count; shape++)
        for (size_t column = 0; column < surface->stride; column++)
            surface->alignment_effects[shape * surface->stride + column] /=
                evidence[shape] + EFFECT_SCEPTICISM;
    free(evidence);
    return true;
}

static void fit_along_size(struct surface *surface, const float *residuals)
{
    size_t stride = surface->stride;
    memcpy(surface->weights, residuals, surface->shape_count * stride * sizeof *residuals);
    for (size_t shape = 1; shape < surface->shape_count; shape++) {
        float gap = surface->log_sizes[shape] - surface->log_sizes[shape - 1] + SURFACE_GRAIN;
        for (size_t cell = shape * stride; cell < (shape + 1) * stride; cell++) {
            float step = residuals[cell] - residuals[cell - stride];
            surface->roughness[cell - shape * stride] += fminf(step * step / gap, CLIFF_VARIANCE);
        }
    }
}

/* The sum of factors[k * factor_step] * rows[k * stride], four columns wide, for k below count. */
static inline lanes combine(const float *factors, size_t factor_step, const float *rows,
                            size_t stride, size_t count)
{
    lanes even = {0}, odd = {0};
    size_t k = 0;
    for (; k + 1 < count; k += 2) {
        even += factors[k * factor_step] * lanes_load(&rows[k * stride]);
        odd += factors[(k + 1) * factor_step] * lanes_load(&rows[(k + 1) * stride]);
    }
    if (k < count)
        even += factors[k * factor_step] * lanes_load(&rows[k * stride]);
    return even + odd;
}

/* Factors the covariance of a random walk that starts at centre 0 as U'U. Row and column 0 of
 * `upper` stay zero, as does all below the diagonal. */
static void factor_covariance(const struct surface *surface, const struct position *positions,
                              const float *from_start, float *upper)
{
    size_t width = surface->centre_stride;
    for (size_t i = 1; i < surface->centre_count; i++) {
        float *row = &upper[i * width];
        surface_centre_distances(surface, &positions[surface_centre_shape(surface, i)], row);
        row[i] = -SURFACE_GRAIN;
        size_t first = i / LANE_COUNT * LANE_COUNT;
        for (size_t j = first; j < width; j += LANE_COUNT) {
            lanes covariance = (from_start[i] + SURFACE_GRAIN) +
                               (lanes_load(&from_start[j]) - lanes_load(&row[j]));
            lanes_store(&row[j], covariance - combine(&upper[i], width, &upper[j], width, i));
        }
        float pivot = sqrtf(fmaxf(row[i], SURFACE_GRAIN)), scale = 1.0f / pivot;
        for (size_t j = 0; j < width; j++)
            row[j] = j > i && j < surface->centre_count ? row[j] * scale : 0.0f;
        row[i] = pivot;
    }
}

/* Solves for the weights of the four columns that start at `column`. */
static void solve_columns(struct surface *surface, const float *upper, const float *from_start,
                          const float *residuals, size_t column)
{
    size_t count = surface->centre_count, width = surface->centre_stride, stride = surface->stride;
    float *weights = &surface->weights[column];
    lanes start = lanes_load(&residuals[column]), variance = {0};
    for (size_t i = 1; i < count; i++) {
        lanes step = lanes_load(&residuals[surface_centre_shape(surface, i) * stride + column]);
        step =
            (start - step - combine(&upper[i], width, weights, stride, i)) / upper[i * width + i];
        lanes_store(&weights[i * stride], step);
        variance += 2.0f * step * step;
    }
    lanes total = {0}, offset = start;
    for (size_t i = count - 1; i > 0; i--) {
        const float *row = &upper[i * width + i];
        lanes later = combine(row + 1, 1, &weights[i * stride] + stride, stride, count - 1 - i);
        lanes weight = (lanes_load(&weights[i * stride]) - later) / row[0];
        lanes_store(&weights[i * stride], weight);
        total += weight;
        offset -= weight * (from_start[i] + SURFACE_GRAIN);
    }
    lanes_store(weights, -total);
    lanes_store(&surface->offset[column], offset);
    lanes_store(&surface->roughness[column], variance);
}

static bool fit_in_space(struct surface *surface, const struct position *positions,
                         const float *residuals)
{
    float *upper = calloc(surface->centre_count * surface->centre_stride, sizeof *upper);
    if (!upper)
        return false;
    float from_start[SURFACE_MAX_CENTRES] = {0};
    surface_centre_distances(surface, &positions[0], from_start);
    factor_covariance(surface, positions, from_start, upper);
    for (size_t column = 0; column < surface->stride; column += LANE_COUNT)
        solve_columns(surface, upper, from_start, residuals, column);
    free(upper);
    return true;
}

/* What every column shares, such as a cache's edge, is no reason to prefer one of them. */
static void scale_roughness(struct surface *surface, size_t shape_count)
{
    float least = INFINITY;
    for (size_t column = 0; column < surface->column_count; column++)
        if (surface->roughness[column] > 0.0f)
            least = fminf(least, surface->roughness[column]);
    for (size_t column = 0; column < surface->column_count; column++) {
        float variance = fmaxf(surface->roughness[column] - least, 0.0f) / (float)shape_count;
        surface->roughness[column] = fminf(RISK_PER_VARIANCE * variance, MOST_RISK);
    }
}

bool surface_fit(struct surface *surface, const struct position *positions, float *log_ns)
{
    if (!fit_trend(surface, log_ns))
        return false;
    if (surface->dimension_count <= 1) {
        fit_along_size(surface, log_ns);
        scale_roughness(surface, surface->shape_count);
        return fit_alignment_effects(surface, log_ns);
    }
    if (!fit_in_space(surface, positions, log_ns))
        return false;
    scale_roughness(surface, surface->centre_count);
    return true;
}
