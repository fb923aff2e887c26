/* What the section one_file races. */
#ifndef XOVER_BENCH_ONE_FILE_CASES_H
#define XOVER_BENCH_ONE_FILE_CASES_H

#include "tools/bench/bench.h"
#include "tools/bench/one_file/nests.h"

enum class Group {
    STREAM,
    STENCIL,
    VIDEO,
    OTHER
};

struct Case {
    const char *name;
    Group group;
    std::vector<int> sides;
    std::vector<const xover_kernel *> kernels;
    /* A letter for each array, of doubles unless said: 1 is one number, v has n, m has n * n and c
     * n * n * n; e has 7 n, and s and i are a sparse matrix's starts and columns; f is a frame of
     * bytes, and t its filter's taps. */
    const char *arrays;
    nest *serial, *parallel;
    void (*run)(xover_context *ctx, size_t n, void *const *arrays);
};

const std::vector<Case> &one_file_cases();

/* halide.cpp; it adds nothing unless the case is one of PolyBench's stencils. */
void add_halide_stencil(const std::string &name, int n, void *const *arrays,
                        std::vector<Contestant> &contestants);

#endif
