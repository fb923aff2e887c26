/* Chooses the shapes at which candidates are verified. */
#include "tuner/verify.h"

#include "tuner/inputs.h"

#include <math.h>
#include <string.h>

enum {
    RANDOM_DRAWS = 200,    /* before concluding that the requirement leaves no shape this small */
    SPANNED_TILES = 3,     /* a first, an inner and a partial one */
    FIRST_SPAN_SIZE = 1024 /* below which the edge trials have been */
};

/* Moving to primes may take a shape this far past the size that was asked for. */
static const double SIZE_SLACK = 2;

/* A size need not count every array, as when a small image is cut from a large one. */
static const double MAX_ARRAY_BYTES = 32 << 20;

/* How large the trials of one series may be. */
struct bounds {
    double rung; /* the most that its formulas are given as `size` */
    double size; /* of a trial's shape */
};

/* A reference may be far too slow, or may overflow, beyond the sizes that its author gave. */
static double authors_largest_size(const struct description *description, size_t series)
{
    uint64_t max_size = description->series[series].given->max_size;
    uint64_t shape[XOVER_MAX_DIMENSIONS] = {0};
    struct extents extents;
    bool is_known = series_shape(description, series, max_size, shape) &&
                    shape_extents(description, shape, &extents) == XOVER_OK;
    return is_known ? extents.size : (double)max_size;
}

double trial_largest_size(const struct description *description)
{
    double largest = 0;
    for (size_t series = 0; series < description->series_count; series++)
        largest = fmax(largest, authors_largest_size(description, series));
    return largest;
}

static struct bounds bounds_of(const struct description *description, size_t series,
                               double max_size, double asked_size)
{
    double allowed_rung = fmax((double)description->series[series].given->max_size, asked_size);
    double allowed_size = fmax(authors_largest_size(description, series), asked_size);
    return (struct bounds){fmax(fmin(max_size, allowed_rung), 1),
                           fmin(max_size * SIZE_SLACK, allowed_size)};
}

/* The first prime from a number above 1, in steps of 1 or -1. */
static uint64_t prime_from(uint64_t number, int step)
{
    for (;; number += (uint64_t)step) {
        uint64_t divisor = 2;
        while (divisor * divisor <= number && number % divisor != 0)
            divisor++;
        if (divisor * divisor > number)
            return number;
    }
}

static bool is_legal(const struct description *description, const uint64_t *shape,
                     struct bounds bounds)
{
    struct extents extents;
    if (shape_extents(description, shape, &extents) != XOVER_OK)
        return false;
    for (size_t i = 0; i < description->argument_count; i++)
        if ((double)extents.of[i].row_bytes * (double)extents.of[i].rows > MAX_ARRAY_BYTES)
            return false;
    return extents.size <= bounds.size;
}

/* One dimension at a time, so that a requirement on one leaves the others odd. */
static void make_prime(const struct description *description, uint64_t *shape, struct bounds bounds)
{
    for (size_t i = 0; i < description->axis_count; i++) {
        uint64_t *dimension = &shape[description->axes[i]];
        uint64_t round = *dimension;
        if (round <= 1 || round > UINT32_MAX)
            continue;
        *dimension = prime_from(round, 1);
        if (!is_legal(description, shape, bounds))
            *dimension = prime_from(round, -1);
        if (!is_legal(description, shape, bounds))
            *dimension = round;
    }
}

static struct trial_setting draw_layout(uint64_t *state)
{
    uint64_t bits = random_next(state);
    return (struct trial_setting){.seed = random_next(state),
                                  .unaligned = bits & 1,
                                  .padded = bits & 2,
                                  .special = (bits & 12) == 0};
}

struct edges {
    const struct description *description;
    struct bounds bounds; /* of the series in hand */
    uint64_t state;
    struct trial_setting *settings;
    size_t count;
};

static void add_edge(struct edges *edges, const uint64_t *shape, bool awkward, bool special)
{
    if (edges->count == MAX_EDGE_TRIALS || !is_legal(edges->description, shape, edges->bounds))
        return;
    struct trial_setting setting = {.seed = random_next(&edges->state),
                                    .unaligned = awkward,
                                    .padded = awkward,
                                    .special = special};
    memcpy(setting.shape, shape, sizeof setting.shape);
    for (size_t i = 0; i < edges->count; i++) {
        const struct trial_setting *other = &edges->settings[i];
        if (memcmp(other->shape, shape, sizeof other->shape) == 0 && other->padded == awkward &&
            other->special == special)
            return;
    }
    edges->settings[edges->count++] = setting;
}

static void add_series_edges(struct edges *edges, size_t series)
{
    const struct description *description = edges->description;
    uint64_t shape[XOVER_MAX_DIMENSIONS] = {0};
    uint64_t largest = (uint64_t)exp2(floor(log2(edges->bounds.rung)));
    if (series_shape(description, series, largest, shape)) {
        add_edge(edges, shape, false, false);
        make_prime(description, shape, edges->bounds);
        add_edge(edges, shape, true, false);
    }
    if (series_shape(description, series, 1, shape))
        add_edge(edges, shape, true, false);
    if (!series_shape(description, series, (uint64_t)pow((double)largest, 0.6), shape))
        return;
    make_prime(description, shape, edges->bounds);
    add_edge(edges, shape, false, true);
    for (size_t i = 0; i < description->axis_count; i++) {
        uint64_t *dimension = &shape[description->axes[i]];
        uint64_t kept = *dimension;
        for (*dimension = series == 0 ? 0 : 1; *dimension <= 1; ++*dimension)
            add_edge(edges, shape, true, false);
        *dimension = kept;
    }
}

size_t trial_edges(const struct description *description, double max_size, uint64_t seed,
                   struct trial_setting settings[MAX_EDGE_TRIALS])
{
    struct edges edges = {.description = description, .state = seed, .settings = settings};
    for (size_t series = 0; series < description->series_count; series++) {
        edges.bounds = bounds_of(description, series, max_size, 0);
        add_series_edges(&edges, series);
    }
    return edges.count;
}

bool trial_random(const struct description *description, double max_size, uint64_t seed,
                  struct trial_setting *out)
{
    for (int draw = 0; draw < RANDOM_DRAWS; draw++) {
        *out = draw_layout(&seed);
        size_t series = (size_t)(random_next(&seed) % description->series_count);
        struct bounds bounds = bounds_of(description, series, max_size, 0);
        uint64_t size = (uint64_t)pow(bounds.rung, sqrt(random_fraction(&seed)));
        if (!series_shape(description, series, size, out->shape) ||
            !is_legal(description, out->shape, bounds))
            continue;
        for (size_t i = 0; i < description->axis_count; i++) {
            uint64_t *dimension = &out->shape[description->axes[i]];
            uint64_t kept = *dimension;
            *dimension = 1 + (uint64_t)((double)kept * exp2(3 * random_fraction(&seed) - 2));
            if (!is_legal(description, out->shape, bounds))
                *dimension = kept;
        }
        return true;
    }
    return false;
}

/* Tiles, or groups in one direction, of which there are few although more come with size. */
static bool is_short(const struct formula *count, const int64_t *variables, const int64_t *largest)
{
    int64_t now = formula_value(count, variables, 1);
    return now < SPANNED_TILES && formula_value(count, largest, 1) > now;
}

static bool spans_tiles(const struct description *description, const struct schedule *schedule,
                        const uint64_t *shape, const uint64_t *largest_shape)
{
    const struct variant *variant = &description->variants[schedule->variant];
    int64_t variables[VARIABLE_COUNT];
    int64_t largest[VARIABLE_COUNT];
    schedule_variables(description, schedule, shape, variables);
    schedule_variables(description, schedule, largest_shape, largest);
    if (variant->given->items) {
        size_t threads = schedule_threads(description, schedule);
        bool is_tiled = threads > 1 || variant->given->combine;
        int64_t tile =
            is_tiled && variant->tile_index != NONE ? schedule->parameters[variant->tile_index] : 1;
        tile = formula_value(&variant->tile_items, variables, tile);
        double items = (double)formula_value(&variant->items, variables, 1);
        return items > (double)tile * (SPANNED_TILES - 1) && items >= (double)threads;
    }
    for (size_t i = 0; i < variant->launch_count; i++)
        for (size_t axis = 0; axis < 3; axis++)
            if (is_short(&variant->launches[i].groups[axis], variables, largest))
                return false;
    return true;
}

bool trial_spanning(const struct description *description, const struct schedule *schedule,
                    size_t series, double max_size, double asked_size, uint64_t seed,
                    struct trial_setting *out)
{
    uint64_t largest[XOVER_MAX_DIMENSIONS] = {0};
    struct bounds bounds = bounds_of(description, series, max_size, asked_size);
    uint64_t last = (uint64_t)bounds.rung;
    if (!series_shape(description, series, last, largest))
        return false;
    bool found = false;
    *out = (struct trial_setting){.seed = seed, .padded = true};
    for (uint64_t size = 0, next = FIRST_SPAN_SIZE; size < last; next *= 2) {
        size = next < last ? next : last;
        uint64_t round[XOVER_MAX_DIMENSIONS] = {0};
        uint64_t odd[XOVER_MAX_DIMENSIONS];
        if (!series_shape(description, series, size, round) ||
            !is_legal(description, round, bounds))
            continue;
        memcpy(odd, round, sizeof odd);
        make_prime(description, odd, bounds);
        const uint64_t *shape = schedule_accepts(description, schedule, odd) ? odd : round;
        if (!schedule_accepts(description, schedule, shape))
            continue;
        memcpy(out->shape, shape, sizeof out->shape);
        found = true;
        if (spans_tiles(description, schedule, shape, largest))
            break;
    }
    return found;
}
