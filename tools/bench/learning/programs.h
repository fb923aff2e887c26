/* The planted programs on which choices are judged. Sizes span five decades, unless said. */
#ifndef XOVER_BENCH_LEARNING_PROGRAMS_H
#define XOVER_BENCH_LEARNING_PROGRAMS_H

#include "tools/bench/learning/planted.h"

enum planted_program {
    CPU_AND_GPU,
    THREE_DEVICES,
    TWO_SORTS,
    EIGHT_ALTERNATIVES,
    ONE_SIZE,
    MATRIX_PRODUCT, /* three dimensions, each over three and a half decades */
    PROGRAM_COUNT
};

const char *program_name(enum planted_program program);

/* With 10% of noise, and a spike in one call of a hundred. */
struct planted program_make(enum planted_program program, uint64_t seed);

/* The alternative that is the best at the largest size. */
size_t program_best(const struct planted *planted);

#endif
