/* Copies measurements into a surface, and fills the cells that were not measured. */
#include "src/dispatch/surface_model.h"

#include <stdlib.h>

/* Even the steadiest timing differs this much from one run to the next. */
#define LEAST_NOISE 0.005
/* A tie costs up to the noise in regret, so a noisy measurement must not widen it further. */
#define MOST_NOISE 0.03
/* Times outside this range are clamped, so that they and their ratios fit a float. */
#define LEAST_NS 1e-3
#define MOST_NS 1e14
/* A filled cell must be predicted this much faster to beat a measured one, */
#define FILLED_DOUBT 0.1f
/* and this much more for each doubling to the column's nearest measurement. */
#define FILLED_DOUBT_PER_DOUBLING 0.05f
/* No noise makes a time look this many times the best. */
#define LOST_RATIO 1.3
/* Where the padding among the centres lies: further than any shape. */
#define NOWHERE 1e6f

struct ranked_shape {
    double size;
    size_t index;
};

static int by_size(const void *left, const void *right)
{
    const struct ranked_shape *a = left, *b = right;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static double clamp(double value, double low, double high)
{
    return value > high ? high : value > low ? value : low;
}

static bool is_timed(struct surface_cell cell)
{
    return cell.ns > 0.0 && cell.ns < INFINITY;
}

void surface_share_transfers(struct surface_cell *row, const struct surface_pair *pairs,
                             size_t pair_count)
{
    const struct surface_pair *end = pairs + pair_count;
    double best_ns = INFINITY;
    for (const struct surface_pair *pair = pairs; pair < end; pair++)
        best_ns = is_timed(row[pair->host]) ? fmin(best_ns, row[pair->host].ns) : best_ns;
    for (const struct surface_pair *pair = pairs; pair < end; pair++) {
        if (row[pair->host].ns != 0.0 || !is_timed(row[pair->resident]))
            continue;
        const struct surface_pair *fastest = NULL;
        for (const struct surface_pair *other = pairs; other < end; other++)
            if (other->device == pair->device && is_timed(row[other->host]) &&
                is_timed(row[other->resident]) &&
                (!fastest || row[other->host].ns < row[fastest->host].ns))
                fastest = other;
        /* One that has lost even without transfers needs no more than that bound. */
        if (fastest || row[pair->resident].ns > LOST_RATIO * best_ns)
            row[pair->host] = row[pair->resident];
        if (fastest)
            row[pair->host].ns += fmax(row[fastest->host].ns - row[fastest->resident].ns, 0.0);
    }
}

static float *take(float **next, size_t count)
{
    float *taken = *next;
    *next += count;
    return taken;
}

/* One block holds the surface and all its tables. */
static struct surface *allocate(size_t dimension_count, size_t shape_count, size_t column_count)
{
    size_t stride = lanes_round_up(column_count), table = shape_count * stride;
    size_t centre_count = shape_count < SURFACE_MAX_CENTRES ? shape_count : SURFACE_MAX_CENTRES;
    size_t centre_stride = 2 * lanes_round_up((centre_count + 1) / 2);
    size_t weight_count = dimension_count > 1 ? centre_stride * stride : table;
    size_t effect_count = dimension_count > 1 ? 0 : table;
    size_t axis_floats = position_axis_count(dimension_count) * centre_stride;
    size_t term_floats = dimension_count > 1 ? (1 + 2 * dimension_count) * stride : 0;
    size_t float_count = 3 * table + 4 * stride + term_floats + weight_count + effect_count +
                         axis_floats + 2 * shape_count;
    size_t head_bytes = sizeof(struct surface) + 2 * shape_count * sizeof(double) +
                        shape_count * dimension_count * sizeof(uint64_t);
    head_bytes = (head_bytes + sizeof(lanes) - 1) / sizeof(lanes) * sizeof(lanes);
    void *block = calloc(1, head_bytes + float_count * sizeof(float));
    if (!block)
        return NULL;

    struct surface *surface = block;
    surface->dimension_count = dimension_count;
    surface->shape_count = shape_count;
    surface->column_count = column_count;
    surface->stride = stride;
    surface->centre_count = centre_count;
    surface->centre_stride = centre_stride;
    surface->sizes = (double *)(surface + 1);
    surface->bytes = surface->sizes + shape_count;
    surface->dimensions = (uint64_t *)(surface->bytes + shape_count);
    float *next = (float *)block + head_bytes / sizeof(float);
    surface->ns = take(&next, table);
    surface->noise = take(&next, table);
    surface->doubt = take(&next, table);
    surface->floor_ns = take(&next, stride);
    surface->top_ns = take(&next, stride);
    surface->term_ns = take(&next, term_floats);
    surface->roughness = take(&next, stride);
    surface->offset = take(&next, stride);
    surface->weights = take(&next, weight_count);
    surface->alignment_effects = take(&next, effect_count);
    surface->centre_axes = take(&next, axis_floats);
    surface->log_sizes = take(&next, shape_count);
    surface->alignments = take(&next, shape_count);
    return surface;
}

/* Until the gaps are filled, a doubt above 0 marks a cell with no time. */
static void copy_shape(struct surface *surface, size_t row, const struct surface_shape *shape,
                       const struct surface_cell *cells, float *log_ns)
{
    size_t dimension_count = surface->dimension_count;
    surface->sizes[row] = shape->size;
    surface->bytes[row] = shape->bytes;
    surface->log_sizes[row] = position_log_size(shape->size);
    surface->alignments[row] = position_alignment(dimension_count, shape->dimensions);
    memcpy(&surface->dimensions[row * dimension_count], shape->dimensions,
           dimension_count * sizeof(uint64_t));
    for (size_t column = 0; column < surface->column_count; column++) {
        size_t cell = row * surface->stride + column;
        double ns = cells[column].ns;
        surface->noise[cell] = (float)clamp(cells[column].noise, LEAST_NOISE, MOST_NOISE);
        surface->ns[cell] = 1.0f;
        if (ns > 0.0 && ns < INFINITY) {
            surface->ns[cell] = (float)clamp(ns, LEAST_NS, MOST_NS);
            log_ns[cell] = log2f(surface->ns[cell]);
        } else {
            surface->doubt[cell] = ns > 0.0 ? INFINITY : FILLED_DOUBT;
        }
    }
}

static void copy_centres(struct surface *surface, const struct position *positions)
{
    for (size_t axis = 0; axis < position_axis_count(surface->dimension_count); axis++)
        for (size_t i = 0; i < surface->centre_stride; i++)
            surface->centre_axes[axis * surface->centre_stride + i] =
                i < surface->centre_count ? positions[surface_centre_shape(surface, i)].axes[axis]
                                          : NOWHERE;
}

/* The most, in doublings, that a column measured at both shapes is slower at `to`. A column was
 * left out because it lost, and with any kinder change it could overtake one that it lost to. */
static float worst_change(const struct surface *surface, const float *log_ns, size_t from,
                          size_t to)
{
    size_t a = from * surface->stride, b = to * surface->stride;
    float worst = -INFINITY;
    for (size_t column = 0; column < surface->column_count; column++) {
        float change = log_ns[b + column] - log_ns[a + column];
        if (surface->doubt[a + column] + surface->doubt[b + column] == 0.0f && change > worst)
            worst = change;
    }
    return isinf(worst) ? surface->log_sizes[to] - surface->log_sizes[from] : worst;
}

struct neighbour {
    size_t shape;
    float distance; /* INFINITY: there is none */
};

/* The nearest shape where `column` was timed, among those before `shape` (step -1) or after. */
static struct neighbour timed_neighbour(const struct surface *surface,
                                        const struct position *positions, size_t shape,
                                        size_t column, ptrdiff_t step)
{
    struct neighbour nearest = {0, INFINITY};
    for (size_t i = shape + (size_t)step; i < surface->shape_count; i += (size_t)step) {
        float distance = fabsf(surface->log_sizes[i] - surface->log_sizes[shape]);
        if (distance >= nearest.distance)
            break;
        if (surface->doubt[i * surface->stride + column] != 0.0f)
            continue;
        if (surface->dimension_count > 1)
            distance =
                position_distance(surface->dimension_count, &positions[i], &positions[shape]);
        if (distance < nearest.distance)
            nearest = (struct neighbour){i, distance};
    }
    return nearest;
}

/* Between its measurements a column gains on none of the others. Below them it keeps its launch
 * floor, and above them it grows at least in proportion. */
static void fill_cell(struct surface *surface, const struct position *positions, float *log_ns,
                      size_t shape, size_t column)
{
    size_t stride = surface->stride, cell = shape * stride + column;
    struct neighbour below = timed_neighbour(surface, positions, shape, column, -1);
    struct neighbour above = timed_neighbour(surface, positions, shape, column, 1);
    float low = log_ns[below.shape * stride + column], high = log_ns[above.shape * stride + column];
    if (isinf(below.distance) && isinf(above.distance)) {
        surface->doubt[cell] = INFINITY;
        return;
    }
    if (isinf(below.distance)) {
        log_ns[cell] = high;
    } else if (isinf(above.distance)) {
        log_ns[cell] = low + fmaxf(worst_change(surface, log_ns, below.shape, shape),
                                   surface->log_sizes[shape] - surface->log_sizes[below.shape]);
        /* The only rival timed here may be one that a cache's edge spared. */
        log_ns[cell] = fmaxf(log_ns[cell], log_ns[cell - surface->stride]);
    } else {
        low += worst_change(surface, log_ns, below.shape, shape);
        high += worst_change(surface, log_ns, above.shape, shape);
        float part = (below.distance + SURFACE_GRAIN) /
                     (below.distance + above.distance + 2.0f * SURFACE_GRAIN);
        log_ns[cell] = low + part * (high - low);
    }
    log_ns[cell] = (float)clamp(log_ns[cell], log2(LEAST_NS), log2(MOST_NS));
    surface->ns[cell] = exp2f(log_ns[cell]);
    surface->doubt[cell] += FILLED_DOUBT_PER_DOUBLING * fminf(below.distance, above.distance);
}

static void fill_gaps(struct surface *surface, const struct position *positions, float *log_ns)
{
    for (size_t shape = 0; shape < surface->shape_count; shape++)
        for (size_t column = 0; column < surface->column_count; column++)
            if (surface->doubt[shape * surface->stride + column] != 0.0f)
                fill_cell(surface, positions, log_ns, shape, column);
}

struct surface *surface_create(size_t dimension_count, const struct surface_shape *shapes,
                               size_t shape_count, const struct surface_cell *cells,
                               size_t column_count)
{
    if (!shape_count || !column_count || dimension_count > SURFACE_MAX_DIMENSIONS)
        return NULL;
    struct surface *surface = allocate(dimension_count, shape_count, column_count);
    struct ranked_shape *order = calloc(shape_count, sizeof *order);
    struct position *positions = calloc(shape_count, sizeof *positions);
    float *log_ns = calloc(shape_count * lanes_round_up(column_count), sizeof *log_ns);
    bool fitted = false;
    if (surface && order && positions && log_ns) {
        for (size_t i = 0; i < shape_count; i++)
            order[i] = (struct ranked_shape){shapes[i].size, i};
        qsort(order, shape_count, sizeof *order, by_size);
        for (size_t row = 0; row < shape_count; row++) {
            const struct surface_shape *shape = &shapes[order[row].index];
            copy_shape(surface, row, shape, &cells[order[row].index * column_count], log_ns);
            position_of(dimension_count, shape->dimensions, shape->size, &positions[row]);
        }
        copy_centres(surface, positions);
        fill_gaps(surface, positions, log_ns);
        fitted = surface_fit(surface, positions, log_ns);
    }
    free(log_ns);
    free(positions);
    free(order);
    if (fitted)
        return surface;
    free(surface);
    return NULL;
}

void surface_destroy(struct surface *surface)
{
    free(surface);
}
