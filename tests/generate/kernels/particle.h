/* A user's header, which both kernels and their callers include. */
#ifndef XOVER_TESTS_GENERATE_KERNELS_PARTICLE_H
#define XOVER_TESTS_GENERATE_KERNELS_PARTICLE_H

#include <stdbool.h>
#include <stdint.h>

typedef double real;

enum species {
    ELECTRON = 1,
    ION
};

typedef struct {
    float position[2];
    bool is_alive;
    real mass;
    enum species species;
} particle;

#endif
