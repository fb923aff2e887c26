/* Asks for the configuration with the greatest expected improvement, after a few random starts.
 *
 * The model sees ranks, not times, so neither an outlier nor a failure (ranked last) distorts it.
 */
#include "tuner/plan/search.h"

#include "tuner/plan/process.h"
#include "tuner/plan/random.h"

#include <math.h>
#include <stdlib.h>

/* The model has nothing to say before this many observations. */
#define RANDOM_STARTS 12
/* The weights are learnt again each time the observations have grown by this factor. */
#define REFIT_GROWTH 1.3
#define FIRST_REFIT 16

enum {
    /* A larger space is sampled, which keeps a question under a few milliseconds, */
    LARGEST_POOL = 20000,
    /* and the neighbours of good configurations join the sample, up to this many. */
    MOST_JOINERS = 4096
};

enum progress {
    ABSENT,
    POOLED,
    ASKED,
    TOLD
};

struct search {
    struct process process;
    uint64_t random;
    uint8_t *progress; /* an enum progress for each configuration */
    double times_ns[PROCESS_MAX_OBSERVATIONS];
    size_t best;
    double best_ns;
    size_t next_refit;
};

static void join_pool(struct search *search, size_t configuration)
{
    process_add_member(&search->process, configuration);
    if (search->progress[configuration] == ABSENT)
        search->progress[configuration] = POOLED;
}

struct search *search_create(const struct space *space, uint64_t seed)
{
    struct search *search = calloc(1, sizeof *search);
    if (!search)
        return NULL;
    size_t count = space->configuration_count;
    size_t sample = count < LARGEST_POOL ? count : LARGEST_POOL;
    size_t capacity = sample < count ? sample + MOST_JOINERS + PROCESS_MAX_OBSERVATIONS : count;
    search->random = seed;
    search->best = SEARCH_NONE;
    search->best_ns = INFINITY;
    search->next_refit = FIRST_REFIT;
    search->progress = calloc(count + 1, sizeof *search->progress);
    if (!process_init(&search->process, space, capacity) || !search->progress) {
        search_destroy(search);
        return NULL;
    }
    /* One from each of `sample` equal stretches. */
    for (size_t i = 0; i < sample; i++) {
        size_t first = i * count / sample, length = (i + 1) * count / sample - first;
        join_pool(search, first + plan_random(&search->random) % length);
    }
    return search;
}

void search_destroy(struct search *search)
{
    if (!search)
        return;
    process_release(&search->process);
    free(search->progress);
    free(search);
}

static void invite_neighbours(struct search *search, size_t configuration)
{
    const struct process *process = &search->process;
    if (process->space->configuration_count <= LARGEST_POOL)
        return;
    size_t neighbours[SPACE_MAX_NEIGHBOURS];
    size_t count = space_neighbours(process->space, configuration, neighbours);
    for (size_t i = 0; i < count && process->pool_count < LARGEST_POOL + MOST_JOINERS; i++)
        if (search->progress[neighbours[i]] == ABSENT)
            join_pool(search, neighbours[i]);
}

static size_t count_faster(const struct search *search, double ns)
{
    size_t faster = 0;
    for (size_t i = 0; i < search->process.count; i++)
        faster += search->times_ns[i] < ns;
    return faster;
}

bool search_tell(struct search *search, size_t configuration, double ns)
{
    const size_t leaders = 3; /* whose neighbours are worth a look */
    struct process *process = &search->process;
    if (search->progress[configuration] == TOLD)
        return true;
    search->progress[configuration] = TOLD;
    if (ns < search->best_ns) {
        search->best_ns = ns;
        search->best = configuration;
    }
    if (process->count == PROCESS_MAX_OBSERVATIONS)
        return true;
    size_t member = 0;
    while (member < process->pool_count && process->configurations[member] != configuration)
        member++;
    if (member == process->pool_count)
        join_pool(search, configuration);
    if (ns < INFINITY && count_faster(search, ns) < leaders)
        invite_neighbours(search, configuration);
    search->times_ns[process->count] = ns;
    return process_observe(process, member);
}

/* Ranks, scaled to a mean of 0 and a variance of 1. Lower is faster. Returns the lowest. */
static float rank_scores(const struct search *search, float *scores)
{
    size_t count = search->process.count;
    float lowest = INFINITY;
    for (size_t i = 0; i < count; i++) {
        size_t equal = 0;
        for (size_t j = 0; j < count; j++)
            equal += search->times_ns[j] == search->times_ns[i];
        double rank = (double)count_faster(search, search->times_ns[i]) + 0.5 * (double)equal;
        scores[i] = (float)(sqrt(12.0) * (rank / (double)count - 0.5));
        lowest = fminf(lowest, scores[i]);
    }
    return lowest;
}

static size_t most_promising(struct search *search)
{
    const float root_two_pi = 2.5066283f;
    struct process *process = &search->process;
    float scores[PROCESS_MAX_OBSERVATIONS] = {0};
    float lowest = rank_scores(search, scores);
    if (process->count >= search->next_refit) {
        process_refit(process, scores);
        search->next_refit = (size_t)(REFIT_GROWTH * (double)process->count);
    }
    float scale = fmaxf(process_predict(process, scores), 0.1f);
    size_t chosen = SEARCH_NONE;
    float greatest = -1.0f;
    for (size_t i = 0; i < process->pool_count; i++) {
        float deviation =
            scale * sqrtf(process->variance[i] > 1e-6f ? process->variance[i] : 1e-6f);
        float z = (lowest - process->mean[i]) / deviation, square = z * z;
        /* A cheap upper bound on the improvement rules out most of the pool. */
        float bound = 1.0f + square * (1.5f + square * (0.625f + square * 0.125f));
        if ((z < 0.0f && deviation < greatest * root_two_pi * bound) ||
            search->progress[process->configurations[i]] != POOLED)
            continue;
        float improvement =
            deviation * (expf(-0.5f * square) / root_two_pi + z * 0.5f * erfcf(-z / sqrtf(2.0f)));
        if (improvement > greatest) {
            greatest = improvement;
            chosen = process->configurations[i];
        }
    }
    return chosen;
}

static size_t any_untried(struct search *search)
{
    const int most_draws = 64; /* after which nearly all are tried, and a scan is quicker */
    size_t count = search->process.space->configuration_count, start = 0;
    for (int i = 0; count && i < most_draws; i++) {
        start = plan_random(&search->random) % count;
        if (search->progress[start] < ASKED)
            break;
    }
    for (size_t i = 0; i < count; i++)
        if (search->progress[(start + i) % count] < ASKED)
            return (start + i) % count;
    return SEARCH_NONE;
}

static size_t untried_neighbour(const struct search *search)
{
    size_t neighbours[SPACE_MAX_NEIGHBOURS];
    size_t count = space_neighbours(search->process.space, search->best, neighbours);
    for (size_t i = 0; i < count; i++)
        if (search->progress[neighbours[i]] < ASKED)
            return neighbours[i];
    return SEARCH_NONE;
}

size_t search_ask(struct search *search)
{
    size_t chosen = SEARCH_NONE, count = search->process.count;
    if (search->best != SEARCH_NONE && count == PROCESS_MAX_OBSERVATIONS)
        chosen = untried_neighbour(search);
    if (chosen == SEARCH_NONE && search->best != SEARCH_NONE && count >= RANDOM_STARTS)
        chosen = most_promising(search);
    if (chosen == SEARCH_NONE)
        chosen = any_untried(search);
    if (chosen != SEARCH_NONE)
        search->progress[chosen] = ASKED;
    return chosen;
}

size_t search_best(const struct search *search)
{
    return search->best;
}
