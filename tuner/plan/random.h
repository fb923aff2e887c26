/* Seeded random numbers (SplitMix64), the same on every machine. */
#ifndef XOVER_TUNER_PLAN_RANDOM_H
#define XOVER_TUNER_PLAN_RANDOM_H

#include <stdint.h>

static inline uint64_t plan_random(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

#endif
