/* The seeded calls on which every built-in kernel is checked, and which schedules get each. */
#include "tests/kernels/trials.h"

#include "tuner/inputs.h"

#include <stdlib.h>

static const uint64_t SEED = 0x786f766572;

size_t list_trials(const struct description *description, double max_size, size_t random_count,
                   struct trial_setting settings[MAX_TRIALS])
{
    uint64_t state = SEED;
    size_t count = trial_edges(description, max_size, random_next(&state), settings);
    for (size_t i = 0; i < random_count && i < MAX_RANDOM_TRIALS; i++) {
        if (trial_random(description, max_size, random_next(&state), &settings[count]))
            settings[count++].from_host = i % 3 == 2;
    }
    return count;
}

bool tall_trial(const struct description *description, size_t argument, struct trial_setting *out)
{
    for (size_t tall = 0; tall < description->axis_count; tall++) {
        *out = (struct trial_setting){.seed = SEED, .padded = true};
        for (size_t i = 0; i < description->axis_count; i++)
            out->shape[description->axes[i]] = i == tall ? TALL_ROWS : 2;
        struct extents extents;
        bool is_thin = shape_extents(description, out->shape, &extents) == XOVER_OK;
        for (size_t i = 0; is_thin && i < description->argument_count; i++)
            is_thin = extents.of[i].rows < TALL_ROWS || extents.of[i].row_bytes < TALL_ROWS;
        if (is_thin && extents.of[argument].rows == TALL_ROWS)
            return true;
    }
    return false;
}

bool deck_create(const struct description *description, size_t variant, struct deck *out)
{
    *out = (struct deck){0};
    if (schedule_enumerate(description, variant, TRIAL_CORES, &out->schedules, &out->count) !=
        XOVER_OK)
        return false;
    /* The first stays in front, because it is what runs when nothing was measured. */
    uint64_t state = SEED + variant;
    for (size_t i = out->count - 1; i > 1; i--) {
        size_t other = 1 + (size_t)(random_next(&state) % i);
        struct schedule moved = out->schedules[i];
        out->schedules[i] = out->schedules[other];
        out->schedules[other] = moved;
    }
    return true;
}

void deck_destroy(struct deck *deck)
{
    free(deck->schedules);
}

const struct schedule *deck_deal(struct deck *deck, const struct description *description,
                                 const uint64_t *shape)
{
    for (size_t tried = 0; tried < deck->count; tried++) {
        const struct schedule *schedule = &deck->schedules[deck->next++ % deck->count];
        if (schedule_accepts(description, schedule, shape))
            return schedule;
    }
    return NULL;
}
