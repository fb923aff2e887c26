/* A call as a learner sees it, packed in one word so that it can be looked up without a lock.
 *
 *     bits 0 to 47    four numbers, each as 6 bits of exponent and 6 of fraction
 *     bits 48 to 55   a bit for each alternative that may take the call; never 0
 *     bits 56 to 58   the alternative to use while nothing is known */
#ifndef XOVER_LEARN_KEY_H
#define XOVER_LEARN_KEY_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    MAX_ALTERNATIVES = 8,
    MAX_NUMBERS = 4,
    KEY_FRACTION_BITS = 6,
    KEY_NUMBER_BITS = 12,
    KEY_ALLOWED_SHIFT = MAX_NUMBERS * KEY_NUMBER_BITS,
    KEY_GUESS_SHIFT = KEY_ALLOWED_SHIFT + MAX_ALTERNATIVES,
    KEY_BITS = KEY_GUESS_SHIFT + 3
};

#define KEY_NUMBERS ((UINT64_C(1) << KEY_ALLOWED_SHIFT) - 1)
#define KEY_ALL ((UINT64_C(1) << KEY_BITS) - 1)
/* For a learner that only gathers times, and picks nothing. */
#define ANY_RULE (UINT64_C(1) << KEY_ALLOWED_SHIFT)
#define KEY_LARGEST_NUMBER 0x1p62

/* What is below 1, or is not a number, counts as 1. */
static inline uint64_t key_of_number(double number, size_t place)
{
    enum {
        DOUBLE_FRACTION_BITS = 52,
        DOUBLE_BIAS = 1023
    };
    if (__builtin_expect(!(number >= 1 && number <= KEY_LARGEST_NUMBER), 0))
        number = number > 1 ? KEY_LARGEST_NUMBER : 1;
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return ((bits >> (DOUBLE_FRACTION_BITS - KEY_FRACTION_BITS)) -
            (DOUBLE_BIAS << KEY_FRACTION_BITS))
           << place * KEY_NUMBER_BITS;
}

static inline double key_number(uint64_t key, size_t place)
{
    const unsigned steps = 1U << KEY_FRACTION_BITS;
    unsigned bits = (unsigned)(key >> place * KEY_NUMBER_BITS) % (1U << KEY_NUMBER_BITS);
    return (double)(UINT64_C(1) << bits / steps) * (steps + bits % steps) / steps;
}

static inline uint64_t key_of_rule(unsigned allowed, unsigned guess)
{
    return (uint64_t)allowed << KEY_ALLOWED_SHIFT | (uint64_t)guess << KEY_GUESS_SHIFT;
}

static inline unsigned key_allowed(uint64_t key)
{
    return (uint8_t)(key >> KEY_ALLOWED_SHIFT);
}

static inline unsigned key_guess(uint64_t key)
{
    return (unsigned)(key >> KEY_GUESS_SHIFT) % MAX_ALTERNATIVES;
}

#endif
