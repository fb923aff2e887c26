/* A learner's cells: finding them, and merging them when they become too many. */
#include "src/learn/state.h"

#include <stdlib.h>

/* Cells begin a quarter of an octave wide. A crossover inside one then costs under 1%. */
static const uint64_t FINEST_MASK = KEY_ALL & ~UINT64_C(0x00f00f00f00f);
static const unsigned FINEST_IGNORED_BITS = 4;

static const float FIRST_NOISE = 0.15F;

struct learner *learner_create(const struct learner_options *options)
{
    struct learner *learner = calloc(1, sizeof *learner);
    struct estimate *estimates = calloc(options->alternative_count * MAX_CELLS, sizeof *estimates);
    if (!learner || !estimates) {
        free(learner);
        free(estimates);
        return NULL;
    }
    learner->answers.mask = FINEST_MASK;
    learner->options = *options;
    learner->shortest_ns = INFINITY;
    pthread_mutex_init(&learner->lock, NULL);
    for (size_t i = 0; i < options->alternative_count; i++)
        learner->alternatives[i] =
            (struct alternative){.estimates = estimates + i * MAX_CELLS,
                                 .version = 1,
                                 .is_started = options->mode == LEARN_ON_A_MISS,
                                 .noise = FIRST_NOISE,
                                 .samples_since_recovery = UINT16_MAX};
    return learner;
}

void learner_destroy(struct learner *learner)
{
    if (!learner)
        return;
    pthread_mutex_destroy(&learner->lock);
    free(learner->alternatives[0].estimates);
    free(learner);
}

void learner_lock(struct learner *learner)
{
    pthread_mutex_lock(&learner->lock);
}

void learner_unlock(struct learner *learner)
{
    pthread_mutex_unlock(&learner->lock);
}

struct point key_point(const struct learner *learner, uint64_t key)
{
    struct point point = {{0}};
    for (size_t i = 0; i < learner->options.number_count; i++)
        point.of[i] = log2f((float)key_number(key, i));
    return point;
}

void answer_set(struct learner *learner, const struct cell *cell, unsigned rate)
{
    _Atomic uint64_t *place = &learner->answers.of[cell->place];
    uint64_t answer = cell->key | (uint64_t)cell->answer << KEY_BITS | rate;
    /* Writing the same again would take the cache line from every thread that reads it. */
    if (atomic_load_explicit(place, memory_order_relaxed) != answer)
        atomic_store_explicit(place, answer, memory_order_relaxed);
}

void answers_expire(struct learner *learner)
{
    for (size_t i = 0; i < learner->cell_count; i++)
        answer_set(learner, &learner->cells[i], 0);
}

void cell_visit(struct cell *cell, struct point point, double ns)
{
    cell->weight += ns;
    point_move(&cell->at, point, (float)(ns / cell->weight));
}

void estimate_add(struct estimate *estimate, struct point at, float usual, unsigned samples)
{
    if (!samples)
        return;
    estimate->samples += samples;
    float share = (float)samples / (float)estimate->samples;
    point_move(&estimate->at, at, share);
    estimate->usual += share * (usual - estimate->usual);
}

/* The place that holds the cell's answer, or else the gap where it belongs. */
static size_t find_place(const struct learner *learner, uint64_t cell_key)
{
    size_t place = answer_place(cell_key);
    while (learner->answers.of[place] && learner->cells[learner->cell_at[place]].key != cell_key)
        place = (place + 1) % ANSWER_COUNT;
    return place;
}

static struct cell *append(struct learner *learner, struct cell cell, size_t place)
{
    cell.place = place;
    learner->cell_at[place] = (uint16_t)learner->cell_count;
    learner->cells[learner->cell_count] = cell;
    answer_set(learner, &cell, 0);
    return &learner->cells[learner->cell_count++];
}

static void merge_into(struct learner *learner, struct cell *kept, const struct cell *gone)
{
    kept->weight += gone->weight;
    if (kept->weight > 0)
        point_move(&kept->at, gone->at, (float)(gone->weight / kept->weight));
    kept->samples += gone->samples;
    for (unsigned i = 0; i < learner->options.alternative_count; i++) {
        struct estimate *into = estimate_of(learner, kept, i),
                        *from = estimate_of(learner, gone, i);
        estimate_add(into, from->at, from->usual, from->samples);
        into->doubt = fmaxf(into->doubt, from->doubt);
    }
}

/* Doubles the cells' width along each number in turn. Last to go are the guess, and with it the
 * little that a cell's first call gains from it; fewer than MAX_CELLS keys are then left. */
static uint64_t coarser_mask(struct learner *learner)
{
    size_t count = learner->options.number_count, step = learner->coarsenings++;
    size_t bit = FINEST_IGNORED_BITS + step / count;
    if (bit >= KEY_NUMBER_BITS)
        return learner->answers.mask & ~key_of_rule(0, MAX_ALTERNATIVES - 1);
    return learner->answers.mask &
           ~(UINT64_C(1) << ((count - 1 - step % count) * KEY_NUMBER_BITS + bit));
}

static void coarsen(struct learner *learner)
{
    size_t count = learner->cell_count;
    for (size_t i = 0; i < count; i++)
        learner->answers.of[learner->cells[i].place] = 0;
    learner->answers.mask = coarser_mask(learner);
    learner->cell_count = 0;
    for (struct cell *old = learner->cells; old < learner->cells + count; old++) {
        old->key &= learner->answers.mask;
        size_t place = find_place(learner, old->key);
        if (learner->answers.of[place]) {
            merge_into(learner, &learner->cells[learner->cell_at[place]], old);
            continue;
        }
        const struct cell *moved = append(learner, *old, place);
        for (unsigned i = 0; moved != old && i < learner->options.alternative_count; i++)
            *estimate_of(learner, moved, i) = *estimate_of(learner, old, i);
    }
    for (size_t i = 0; i < learner->options.alternative_count; i++)
        learner->alternatives[i].version++;
}

static const struct cell *nearest_cell(const struct learner *learner, struct point point)
{
    const struct cell *nearest = NULL;
    float least = INFINITY;
    for (size_t i = 0; i < learner->cell_count; i++) {
        float distance = point_distance_squared(learner->cells[i].at, point);
        if (distance < least) {
            least = distance;
            nearest = &learner->cells[i];
        }
    }
    return nearest;
}

/* Whether the cell's best has overtaken the guess as sizes grew, and is not a gain on small ones.
 */
static bool has_risen(const struct learner *learner, const struct cell *cell)
{
    const struct point none = {{0}};
    const struct fit *best = &estimate_of(learner, cell, cell->best)->fit;
    const struct fit *guess = &estimate_of(learner, cell, key_guess(cell->key))->fit;
    return fit_rise(best, none, cell->at) < fit_rise(guess, none, cell->at);
}

/* A new cell starts with its neighbour's disturbances and, under the same rule, with its best. */
static struct cell *add_cell(struct learner *learner, uint64_t key, size_t place)
{
    struct cell cell = {.key = key & learner->answers.mask, .at = key_point(learner, key)};
    const struct cell *nearest = nearest_cell(learner, cell.at);
    bool is_alike = nearest && nearest->samples && !((nearest->key ^ cell.key) & ~KEY_NUMBERS) &&
                    (point_climb(nearest->at, cell.at) <= SAFE_STEP || has_risen(learner, nearest));
    cell.answer = cell.best = is_alike ? nearest->best : key_guess(key);
    struct cell *added = append(learner, cell, place);
    for (unsigned i = 0; i < learner->options.alternative_count; i++)
        *estimate_of(learner, added, i) =
            (struct estimate){.excess = nearest ? estimate_of(learner, nearest, i)->excess : 0};
    return added;
}

struct cell *cell_for(struct learner *learner, uint64_t key)
{
    for (;; coarsen(learner)) {
        size_t place = find_place(learner, key & learner->answers.mask);
        if (learner->answers.of[place])
            return &learner->cells[learner->cell_at[place]];
        if (learner->cell_count < MAX_CELLS)
            return add_cell(learner, key, place);
    }
}
