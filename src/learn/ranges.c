/* Reads a snapshot for one choice. */
#include "src/learn/ranges.h"

#include "src/core/hash.h"
#include "src/core/status.h"
#include "src/dispatch/choose.h"

#include <math.h>
#include <stdlib.h>

/* A stored time counts as this many samples, so that live ones soon outweigh it. */
static const unsigned STORED_SAMPLES = 4;

static int alternative_of(const struct stand_in *stand_in, const struct snapshot_contender *stored)
{
    for (size_t i = 0; i < stand_in->definition.alternative_count; i++)
        if (stand_in->description->variants[i].key == stored->variant_key)
            return (int)i;
    return NONE;
}

const struct snapshot_kernel *stored_results(const struct stand_in *stand_in,
                                             const struct snapshot *snapshot)
{
    /* With other GPUs, any alternative may be another thing altogether. */
    for (size_t i = 0; snapshot->match >= MATCH_HARDWARE && i < snapshot->kernel_count; i++) {
        const struct snapshot_kernel *kernel = &snapshot->kernels[i];
        if (kernel->signature != stand_in->description->signature ||
            kernel->dimension_count != stand_in->definition.dimension_count)
            continue;
        for (size_t j = 0; j < kernel->contender_count; j++)
            if (alternative_of(stand_in, &kernel->contenders[j]) != NONE)
                return kernel;
    }
    return NULL;
}

/* All that the ranges are made from. */
struct sources {
    const struct stand_in *stand_in;
    const struct snapshot_kernel *results;
    const struct knowledge *knowledge; /* for its overrides */
    int forced;
};

static int find_pinned(const struct sources *sources, double size, unsigned takers)
{
    if (sources->forced != NONE && takers >> sources->forced & 1)
        return sources->forced;
    for (size_t i = 0; i < sources->knowledge->override_count; i++) {
        const struct override *override = &sources->knowledge->overrides[i];
        bool applies =
            size >= override->min_size && size <= override->max_size &&
            *override->rule.schedule.variant &&
            (!override->has_residency || override->residency.device.backend == XOVER_CPU);
        for (unsigned rest = applies ? takers : 0; rest; rest &= rest - 1) {
            struct schedule schedule = {.variant = (size_t)__builtin_ctz(rest)};
            if (pattern_matches(sources->stand_in->description, &override->rule.schedule,
                                &schedule))
                return (int)schedule.variant;
        }
    }
    return NONE;
}

static unsigned find_guess(const struct sources *sources, double size, unsigned takers)
{
    const struct definition *definition = &sources->stand_in->definition;
    const struct snapshot_kernel *results = definition->dimension_count == 1 ? sources->results : 0;
    for (size_t i = results ? results->choice_count : 0; i-- > 0;) {
        if (results->choices[i].min_size > size)
            continue;
        int stored =
            alternative_of(sources->stand_in, &results->contenders[results->choices[i].contender]);
        if (stored != NONE && takers >> stored & 1)
            return (unsigned)stored;
        break;
    }
    unsigned guess = (unsigned)__builtin_ctz(takers);
    double from = 0;
    for (unsigned i = 0; i < definition->alternative_count; i++) {
        if (takers >> i & 1 && definition->guess_from[i] > from &&
            definition->guess_from[i] <= size) {
            from = definition->guess_from[i];
            guess = i;
        }
    }
    return guess;
}

static int by_size(const void *one, const void *other)
{
    double a = ((const struct range *)one)->min_size, b = ((const struct range *)other)->min_size;
    return (a > b) - (a < b);
}

/* Begins a range wherever anything might change. */
static void list_starts(const struct sources *sources, struct ranges *out)
{
    const struct definition *definition = &sources->stand_in->definition;
    out->of[out->count++].min_size = 0;
    for (size_t i = 0; i < definition->alternative_count; i++) {
        out->of[out->count++].min_size = definition->min_size[i];
        out->of[out->count++].min_size = definition->end_size[i];
        out->of[out->count++].min_size = definition->guess_from[i];
    }
    for (size_t i = 0; i < sources->knowledge->override_count; i++) {
        out->of[out->count++].min_size = ceil(sources->knowledge->overrides[i].min_size);
        out->of[out->count++].min_size = floor(sources->knowledge->overrides[i].max_size) + 1;
    }
    for (size_t i = 0; sources->results && i < sources->results->choice_count; i++)
        out->of[out->count++].min_size = sources->results->choices[i].min_size;
    qsort(out->of, out->count, sizeof *out->of, by_size);
}

static void fill_ranges(const struct sources *sources, struct ranges *out)
{
    size_t start_count = out->count;
    out->count = 0;
    for (size_t i = 0; i < start_count && out->of[i].min_size <= KEY_LARGEST_NUMBER; i++) {
        double size = out->of[i].min_size;
        unsigned takers = definition_takers(&sources->stand_in->definition, size);
        int pinned = find_pinned(sources, size, takers);
        struct range range = {size,
                              pinned == NONE
                                  ? key_of_rule(takers, find_guess(sources, size, takers))
                                  : key_of_rule(1U << pinned, (unsigned)pinned),
                              takers, pinned != NONE};
        const struct range *last = out->count ? &out->of[out->count - 1] : NULL;
        if (last && last->rule == range.rule && last->takers == takers &&
            last->is_pinned == range.is_pinned)
            continue;
        out->of[out->count++] = range;
        out->digest = hash_number(hash_number(out->digest, (uint64_t)size),
                                  range.rule + 2 * takers + range.is_pinned);
    }
}

static bool take_surface(const struct sources *sources, const struct snapshot *snapshot,
                         struct ranges *out)
{
    if (!sources->results || sources->stand_in->definition.dimension_count == 1)
        return true;
    struct model *model =
        model_create(sources->stand_in->description, snapshot->devices, sources->results);
    if (!model)
        return false;
    struct cost_table *table = model->table_count ? model->tables : NULL;
    if (table && table->count == table->cpu_columns && table->count <= MAX_ALTERNATIVES) {
        out->surface = table->surface;
        table->surface = NULL;
        for (; out->column_count < table->count; out->column_count++) {
            const struct contender *contender = table->contenders[out->column_count];
            out->alternatives[out->column_count] = (uint8_t)contender->schedule.variant;
            for (size_t i = 0; i < contender->stored->point_count; i++)
                out->digest =
                    hash_number(out->digest, (uint64_t)contender->stored->points[i].run_ns);
        }
    }
    model_destroy(model);
    return true;
}

struct ranges *ranges_create(const struct stand_in *stand_in, const struct snapshot *snapshot,
                             int forced)
{
    struct knowledge *knowledge = knowledge_create(stand_in->description, snapshot);
    if (!knowledge)
        return NULL;
    struct sources sources = {stand_in, stored_results(stand_in, snapshot), knowledge, forced};
    size_t room = 1 + 3 * MAX_ALTERNATIVES + 2 * knowledge->override_count +
                  (sources.results ? sources.results->choice_count : 0);
    struct ranges *ranges = calloc(1, sizeof *ranges + room * sizeof *ranges->of);
    if (ranges && take_surface(&sources, snapshot, ranges)) {
        list_starts(&sources, ranges);
        fill_ranges(&sources, ranges);
    } else {
        free(ranges);
        ranges = NULL;
    }
    knowledge_destroy(knowledge);
    return ranges;
}

void ranges_destroy(struct ranges *ranges)
{
    for (struct ranges *older; ranges; ranges = older) {
        older = ranges->older;
        surface_destroy(ranges->surface);
        free(ranges);
    }
}

unsigned ranges_stored_answer(const struct ranges *ranges, uint64_t key, const double *shape,
                              size_t dimension_count)
{
    if (!ranges->surface)
        return key_guess(key);
    uint64_t dimensions[MAX_NUMBERS];
    double size = 1;
    for (size_t i = 0; i < dimension_count; i++) {
        dimensions[i] = shape[i] > 1 ? (uint64_t)fmin(shape[i], KEY_LARGEST_NUMBER) : 1;
        size *= (double)dimensions[i];
    }
    struct surface_estimate costs[MAX_ALTERNATIVES];
    surface_predict(ranges->surface, dimensions, size, costs);
    for (size_t i = 0; i < ranges->column_count; i++)
        if (!(key_allowed(key) >> ranges->alternatives[i] & 1))
            costs[i].ns = INFINITY;
    size_t winner = surface_choose(costs, ranges->column_count);
    return winner == SURFACE_NO_COLUMN ? key_guess(key) : ranges->alternatives[winner];
}

static void seed_contender(struct learner *learner, const struct snapshot_contender *contender,
                           size_t dimension_count, unsigned alternative,
                           const struct ranges *ranges)
{
    learner_seed_start_up(learner, alternative, contender->startup_ns);
    for (size_t i = 0; i < contender->point_count; i++) {
        struct learned_time time = {.alternative = alternative,
                                    .ns = contender->points[i].run_ns,
                                    .samples = STORED_SAMPLES};
        double size = 1;
        for (size_t j = 0; j < dimension_count; j++) {
            time.numbers[j] = (double)contender->shapes[i * dimension_count + j];
            size *= time.numbers[j];
        }
        if (time.ns > 0)
            learner_seed(learner, ranges ? range_at(ranges, size)->rule : ANY_RULE, &time);
    }
}

void seed_from_results(struct learner *learner, const struct stand_in *stand_in,
                       const struct snapshot_kernel *results, const struct ranges *ranges)
{
    for (size_t i = 0; results && i < results->contender_count; i++) {
        int alternative = alternative_of(stand_in, &results->contenders[i]);
        if (alternative != NONE)
            seed_contender(learner, &results->contenders[i], results->dimension_count,
                           (unsigned)alternative, ranges);
    }
}
