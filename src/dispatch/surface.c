/* Predicts from a fitted surface and picks a winner. This is on the dispatcher's path. */
#include "src/dispatch/surface_model.h"

/* Risk stops growing here, in doublings: further away is no better known and no worse. */
#define FARTHEST_DISTANCE 8.0f
/* Nothing real comes near these limits; they keep wild input within the range of a float. */
#define LARGEST_RESIDUAL 30.0f
#define LARGEST_POWER 120.0f
#define LARGEST_STRETCH 1e12

/* What all columns share at one shape. */
struct query {
    size_t column_count; /* how many are wanted */
    size_t nearest;      /* the measured shape that lends its noise and doubt */
    float distance;      /* from what is known */
    float work;          /* (size / largest size)^exponent */
    float beyond_last;   /* size / largest size, if that is above 1 */
    const float *terms;
};

/* The last shape whose size is at most `size`, or the first shape. */
static size_t shape_below(const struct surface *surface, double size)
{
    size_t low = 0;
    for (size_t count = surface->shape_count; count > 1; count -= count / 2)
        low = surface->sizes[low + count / 2] <= size ? low + count / 2 : low;
    return low;
}

static bool has_dimensions(const struct surface *surface, size_t shape, const uint64_t *dimensions)
{
    for (size_t i = 0; i < surface->dimension_count; i++)
        if (surface->dimensions[shape * surface->dimension_count + i] != dimensions[i])
            return false;
    return true;
}

static inline void write_estimates(const struct surface *surface, const struct query *query,
                                   size_t column, lanes ns, struct surface_estimate *estimates)
{
    size_t cell = query->nearest * surface->stride + column;
    lanes doubt = lanes_load(&surface->doubt[cell]);
    integer_lanes runs = doubt < INFINITY;
    lanes risk = (doubt + query->distance * lanes_load(&surface->roughness[column])) * ns;
    lanes noise = lanes_load(&surface->noise[cell]) * ns;
    risk = (lanes)((integer_lanes)risk & runs);
    ns += (lanes)((integer_lanes)doubt & ~runs);
    size_t left = query->column_count - column;
    struct surface_estimate last[LANE_COUNT], *out = left < LANE_COUNT ? last : &estimates[column];
#pragma GCC unroll 4
    for (size_t i = 0; i < LANE_COUNT; i++)
        out[i] = (struct surface_estimate){ns[i], noise[i], risk[i]};
    for (size_t i = 0; left < LANE_COUNT && i < left; i++)
        estimates[column + i] = last[i];
}

static inline void finish(const struct surface *surface, const struct query *query, size_t column,
                          lanes residual, struct surface_estimate *estimates)
{
    lanes trend =
        lanes_load(&surface->floor_ns[column]) + query->work * lanes_load(&surface->top_ns[column]);
    trend = query->beyond_last * trend + surface_sum_terms(surface, query->terms, column);
    write_estimates(surface, query, column, trend * lanes_exp2(residual), estimates);
}

/* Starts a query at `log_size`, and returns the nearest log size within the measured range. */
static inline float start_query(const struct surface *surface, double size, float log_size,
                                struct query *query)
{
    size_t last = surface->shape_count - 1;
    float low = surface->log_sizes[0], high = surface->log_sizes[last];
    float inside = log_size < low ? low : log_size > high ? high : log_size;
    double largest = surface->sizes[last] > 1.0 ? surface->sizes[last] : 1.0;
    float power = surface->exponent * (inside - high);
    query->distance = fabsf(log_size - inside);
    query->work = lanes_exp2(lanes_of(power > -LARGEST_POWER ? power : -LARGEST_POWER))[0];
    query->beyond_last = size > largest ? (float)fmin(size / largest, LARGEST_STRETCH) : 1.0f;
    return inside;
}

static inline void add_distance(struct query *query, float distance)
{
    distance += query->distance + SURFACE_GRAIN;
    query->distance = distance < FARTHEST_DISTANCE ? distance : FARTHEST_DISTANCE;
}

static void predict_along_size(const struct surface *surface, size_t below,
                               const uint64_t *dimensions, double size, size_t column_count,
                               struct surface_estimate *estimates)
{
    static const float no_terms[SURFACE_MAX_TERMS];
    struct query query = {.column_count = column_count, .terms = no_terms};
    float log_size = start_query(surface, size, position_log_size(size), &query);
    size_t above = below + 1 < surface->shape_count ? below + 1 : below;
    float gap = surface->log_sizes[above] - surface->log_sizes[below];
    float part = gap > 0.0f ? (log_size - surface->log_sizes[below]) / gap : 0.0f;
    query.nearest = part < 0.5f ? below : above;
    add_distance(&query, gap * part * (1.0f - part));

    const float *alignments = surface->alignments;
    float tooth = position_alignment(surface->dimension_count, dimensions) - alignments[below] -
                  part * (alignments[above] - alignments[below]);
    const float *effects = &surface->alignment_effects[query.nearest * surface->stride];
    const float *from = &surface->weights[below * surface->stride];
    const float *to = &surface->weights[above * surface->stride];
    for (size_t column = 0; column < column_count; column += LANE_COUNT) {
        lanes start = lanes_load(from + column);
        lanes line = start + part * (lanes_load(to + column) - start);
        finish(surface, &query, column, line + tooth * lanes_load(effects + column), estimates);
    }
}

/* Each distance gives up its lowest bits to its index, so that one minimum finds both. */
static size_t nearest_centre(const float *distances, size_t count)
{
    const int32_t index_mask = SURFACE_MAX_CENTRES - 1;
    integer_lanes index = {0, 1, 2, 3};
    lanes least = lanes_of(INFINITY);
    for (size_t i = 0; i < count; i += LANE_COUNT, index += LANE_COUNT) {
        integer_lanes bits = (integer_lanes)(lanes_load(&distances[i]) + 1.0f);
        least = lanes_min(least, (lanes)((bits & ~index_mask) | index));
    }
    least = lanes_min(least, (lanes){least[2], least[3], least[0], least[1]});
    least = lanes_min(least, (lanes){least[1], least[0], least[3], least[2]});
    return (size_t)(((integer_lanes)least)[0] & index_mask);
}

static void predict_in_space(const struct surface *surface, const uint64_t *dimensions, double size,
                             double bytes, size_t column_count, struct surface_estimate *estimates)
{
    float terms[SURFACE_MAX_TERMS];
    struct query query = {.column_count = column_count, .terms = terms};
    if (surface->term_count)
        surface_terms(surface->dimension_count, dimensions, size, bytes, terms);
    struct position position;
    position_of(surface->dimension_count, dimensions, size, &position);
    position.axes[POSITION_SIZE] = start_query(surface, size, position.axes[POSITION_SIZE], &query);

    float distances[SURFACE_MAX_CENTRES];
    surface_centre_distances(surface, &position, distances);
    size_t count = surface->centre_stride, stride = surface->stride;
    size_t centre = nearest_centre(distances, count);
    query.nearest = surface_centre_shape(surface, centre);
    lanes spread[SURFACE_MAX_CENTRES];
    for (size_t i = 0; i < count; i += LANE_COUNT) {
        lanes four = lanes_load(&distances[i]);
#pragma GCC unroll 4
        for (size_t lane = 0; lane < LANE_COUNT; lane++)
            spread[i + lane] = lanes_of(four[lane]);
    }
    add_distance(&query, distances[centre]);

    for (size_t column = 0; column < column_count; column += LANE_COUNT) {
        /* Four sums, so that no addition waits for the one before. */
        lanes sums[4] = {lanes_load(&surface->offset[column])};
        const float *weights = &surface->weights[column];
        for (size_t i = 0; i < count; i += 4) {
#pragma GCC unroll 4
            for (size_t k = 0; k < 4; k++)
                sums[k] += spread[i + k] * lanes_load(&weights[(i + k) * stride]);
        }
        lanes residual = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        residual = lanes_min(residual, lanes_of(LARGEST_RESIDUAL));
        residual = -lanes_min(-residual, lanes_of(LARGEST_RESIDUAL));
        finish(surface, &query, column, residual, estimates);
    }
}

void surface_predict_first(const struct surface *surface, const uint64_t *dimensions, double size,
                           double bytes, size_t column_count, struct surface_estimate *estimates)
{
    size_t below = shape_below(surface, size);
    for (size_t shape = below + 1; shape-- > 0 && surface->sizes[shape] == size;) {
        if (!has_dimensions(surface, shape, dimensions))
            continue;
        const struct query measured = {.column_count = column_count, .nearest = shape};
        const float *ns = &surface->ns[shape * surface->stride];
        for (size_t column = 0; column < column_count; column += LANE_COUNT)
            write_estimates(surface, &measured, column, lanes_load(ns + column), estimates);
        return;
    }
    if (surface->dimension_count > 1)
        predict_in_space(surface, dimensions, size, bytes, column_count, estimates);
    else
        predict_along_size(surface, below, dimensions, size, column_count, estimates);
}

void surface_predict(const struct surface *surface, const uint64_t *dimensions, double size,
                     struct surface_estimate *estimates)
{
    surface_predict_first(surface, dimensions, size, 0.0, surface->column_count, estimates);
}

size_t surface_choose(const struct surface_estimate *costs, size_t count)
{
    size_t best = SURFACE_NO_COLUMN;
    double best_ns = INFINITY;
    for (size_t i = 0; i < count; i++) {
        double ns = costs[i].ns + costs[i].risk_ns;
        best = ns < best_ns ? i : best;
        best_ns = ns < best_ns ? ns : best_ns;
    }
    if (best == SURFACE_NO_COLUMN)
        return best;
    /* Downwards and without a branch: which column ties is hard to predict. */
    size_t winner = best;
    double limit_ns = best_ns + 0.5 * costs[best].noise_ns;
    for (size_t i = count; i-- > 0;)
        winner = costs[i].ns + costs[i].risk_ns - 0.5 * costs[i].noise_ns <= limit_ns ? i : winner;
    return winner;
}
