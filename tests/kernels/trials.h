/* The seeded calls on which every built-in kernel is checked, and which schedules get each. */
#ifndef XOVER_TESTS_KERNELS_TRIALS_H
#define XOVER_TESTS_KERNELS_TRIALS_H

#include "tuner/verify.h"

enum {
    MAX_RANDOM_TRIALS = 256,
    MAX_TRIALS = MAX_EDGE_TRIALS + MAX_RANDOM_TRIALS,
    TRIAL_CORES = 3,  /* so that tiles are shared unevenly, whatever the machine has */
    TALL_ROWS = 65539 /* the first prime past CUDA's limit on a grid's height */
};

/* Edge shapes (0, 1, primes, powers of two), then `random_count` random ones. Returns how many. */
size_t list_trials(const struct description *description, double max_size, size_t random_count,
                   struct trial_setting settings[MAX_TRIALS]);

/* The thinnest call in which an argument has TALL_ROWS rows; false if the kernel has none. */
bool tall_trial(const struct description *description, size_t argument, struct trial_setting *out);

/* One variant's schedules, shuffled, and dealt round and round. */
struct deck {
    struct schedule *schedules;
    size_t count, next;
};

bool deck_create(const struct description *description, size_t variant, struct deck *out);
void deck_destroy(struct deck *deck);

/* The next schedule that accepts the shape, or NULL if none does. */
const struct schedule *deck_deal(struct deck *deck, const struct description *description,
                                 const uint64_t *shape);

#endif
