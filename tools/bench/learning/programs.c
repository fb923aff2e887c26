/* The planted programs' costs. */
#include "tools/bench/learning/programs.h"

/* clang-format off */
#define CPU {50, 2, 1, 0, 20e3, 0}
#define THREADS {8e3, 0.9, 1, 0, 200e3, 0}
#define GPU {60e3, 0.4, 1, 0, 100e6, 0}

static const struct {
    const char *name;
    struct planted planted;
} PROGRAMS[PROGRAM_COUNT] = {
    [CPU_AND_GPU] = {"a CPU and a GPU", {"cpu, gpu", 2, {CPU, GPU}, .least = 200, .most = 2e7}},
    [THREE_DEVICES] = {"one thread, many, and a GPU",
        {"serial, threads, gpu", 3, {CPU, THREADS, GPU}, .least = 200, .most = 2e7}},
    [TWO_SORTS] = {"n log n and n squared",
        {"merge, insertion", 2, {{300, 25, 1.1, 0, 0, 0}, {10, 0.3, 2, 0, 0, 0}},
         .least = 10, .most = 1e6}},
    [EIGHT_ALTERNATIVES] = {"eight alternatives, four of them useless",
        {"serial, scalar, threads, many_threads, gpu, slow_gpu, quadratic, interpreted", 8,
         {CPU, {40, 7, 1, 0, 0, 0}, THREADS, {70e3, 0.55, 1, 0, 1e6, 0},
          {400e3, 0.35, 1, 0, 100e6, 0}, {500e3, 0.8, 1, 0, 20e6, 0}, {20, 0.02, 2, 0, 0, 0},
          {2e3, 60, 1, 0, 5e6, 0}}, .least = 200, .most = 2e7}},
    [ONE_SIZE] = {"a CPU and a GPU, at one size",
        {"cpu, gpu", 2, {CPU, GPU}, .least = 2e6, .most = 2e6}},
    [MATRIX_PRODUCT] = {"a matrix product, by m, n and k",
        {"cpu, gpu", 2, {{200, 0.02, 1, 0.3, 20e3, 0}, {40e3, 0.0005, 1, 1.5, 100e6, 0}},
         "m, n, k", 3, .least = 2, .most = 6000}},
};
/* clang-format on */

const char *program_name(enum planted_program program)
{
    return PROGRAMS[program].name;
}

struct planted program_make(enum planted_program program, uint64_t seed)
{
    struct planted planted = PROGRAMS[program].planted;
    planted.noise = 0.1;
    planted.spike_share = 0.01;
    planted.seed = seed << 32;
    return planted;
}

size_t program_best(const struct planted *planted)
{
    const double largest[] = {planted->most, planted->most, planted->most, planted->most};
    size_t best = 0;
    for (size_t i = 1; i < planted->alternative_count; i++)
        if (planted_ns(planted, i, largest) < planted_ns(planted, best, largest))
            best = i;
    return best;
}
