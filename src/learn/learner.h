/* Learns from live calls which of a few alternatives is the fastest at each size.
 *
 * Calls are gathered into cells by their keys. Most calls only look up their cell's answer. One
 * now and then is a sample: it goes through learner_pick, which may make it an experiment, is
 * timed by the caller, and is handed to learner_record. A learner reads no clock and does no I/O.
 * Threads may share it. */
#ifndef XOVER_LEARN_LEARNER_H
#define XOVER_LEARN_LEARNER_H

#include "src/learn/key.h"

#include <stdatomic.h>
#include <stdbool.h>

enum learner_mode {
    LEARN_ALWAYS, /* experiments within a bound */
    /* Its one number is the guess's predicted time, and every alternative has started. It leaves
     * the guess alone unless that misses the prediction. */
    LEARN_ON_A_MISS,
    LEARN_FREELY /* experiments until everything that is not hopeless has been measured */
};

struct learner_options {
    size_t alternative_count, number_count;
    enum learner_mode mode;
    double longest_experiment_ns; /* that one may be expected to take; 0: no limit */
};

enum {
    ANSWER_BITS = 11,
    ANSWER_COUNT = 1 << ANSWER_BITS,
    ANSWER_RATE = 15 /* the bits that say how often a call is a sample: one in 2^rate */
};

/* Each answer is a cell's key, its alternative above that, and its rate in the lowest bits, which
 * `mask` always clears. They lie in an open-addressed table, where 0 is a gap. */
struct answers {
    _Atomic uint64_t mask; /* turns a call's key into its cell's */
    _Atomic uint64_t of[ANSWER_COUNT];
};

struct learner;

/* It takes under a megabyte, whatever the calls. NULL if memory ran out. */
struct learner *learner_create(const struct learner_options *options);
void learner_destroy(struct learner *learner); /* accepts NULL */

static inline size_t answer_place(uint64_t cell_key)
{
    return (size_t)(cell_key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - ANSWER_BITS));
}

/* The answer for a key; 0, which makes every call a sample, if its cell has none. */
static inline uint64_t learner_answer(const struct learner *learner, uint64_t key)
{
    const struct answers *answers = (const struct answers *)(const void *)learner;
    key &= atomic_load_explicit(&answers->mask, memory_order_relaxed);
    for (size_t place = answer_place(key);; place = (place + 1) % ANSWER_COUNT) {
        uint64_t answer = atomic_load_explicit(&answers->of[place], memory_order_relaxed);
        if (__builtin_expect((answer & KEY_ALL & ~(uint64_t)ANSWER_RATE) == key, 1) || !answer)
            return answer;
    }
}

static inline unsigned answer_alternative(uint64_t answer)
{
    return (unsigned)(answer >> KEY_BITS);
}

/* One call in this many should be a sample. It is a power of two. */
static inline uint32_t answer_period(uint64_t answer)
{
    return UINT32_C(1) << (answer & ANSWER_RATE);
}

enum sample_kind {
    SAMPLE_NONE,      /* it is not to be timed */
    SAMPLE_ORDINARY,  /* of the cell's answer */
    SAMPLE_START_UP,  /* the alternative has not run before */
    SAMPLE_DISCOVERY, /* an experiment with an alternative that may be faster, for all we know */
    SAMPLE_WATCH,     /* one at whichever size is cheap, to see whether conditions have changed */
    SAMPLE_RECHECK    /* one that a cell pays for itself, likewise */
};

struct sampled_call {
    uint64_t key;
    unsigned alternative;
    enum sample_kind kind;
    uint32_t calls;  /* that it stands for, if the caller has counted them; 0: its cell's period */
    unsigned answer; /* what the calls that are not samples get */
    bool has_moved;  /* that has just changed */
    float slowdown;  /* under LEARN_ON_A_MISS, the guess's time over its prediction */
};

/* Never waits: if another thread is using the learner, the call is not a sample after all. */
struct sampled_call learner_pick(struct learner *learner, uint64_t key);

/* Takes the times of a sample that has finished. Says whether it added to what is worth storing. */
bool learner_record(struct learner *learner, struct sampled_call sample, uint64_t start_ns,
                    uint64_t end_ns);

/* Shuns an alternative that has failed, but for rare retries. `ns` is 0 if it was not timed. */
void learner_record_failure(struct learner *learner, struct sampled_call sample, double ns);

/* An alternative's time at one point. */
struct learned_time {
    double numbers[MAX_NUMBERS];
    unsigned alternative;
    double ns;
    double noise; /* of one sample, as a fraction */
    unsigned samples;
};

/* These add what was measured elsewhere, unless the learner knows better. `rule` is from
 * key_of_rule. */
void learner_seed(struct learner *learner, uint64_t rule, const struct learned_time *time);
void learner_seed_start_up(struct learner *learner, unsigned alternative, double ns);

/* What the learner knows, leaving out disturbances. The times of one cell share their numbers. */
struct learned {
    double start_up_ns[MAX_ALTERNATIVES];
    size_t count;
    struct learned_time times[];
};

/* The caller frees it; NULL if memory ran out. */
struct learned *learner_export(struct learner *learner);

/* These bracket a fork, so that the child gets a learner that is whole. */
void learner_lock(struct learner *learner);
void learner_unlock(struct learner *learner);

#endif
