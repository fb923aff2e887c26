/* A call through xover against the same work written directly against a driver. */
#ifndef XOVER_BENCH_OVERHEAD_H
#define XOVER_BENCH_OVERHEAD_H

#include "tools/bench/bench.h"

/* How xover launched add_i32, for the hand-written call to launch it likewise. */
struct Geometry {
    size_t groups, group_size;
    int32_t items;
};

/* add_i32 by hand, on one device with two arrays of OVERHEAD_MAX_ELEMENTS. */
struct ByHand {
    std::string device;
    xover_buffer *in, *out; /* the arrays, wrapped */
    /* Uploads `in` unless it is NULL, launches, downloads to `out` likewise, and waits once. */
    std::function<void(size_t n, const Geometry &, const int32_t *in, int32_t *out)> add;
};

constexpr size_t OVERHEAD_MAX_ELEMENTS = 1 << 20;
constexpr int32_t OVERHEAD_ADDEND = 1;

/* The description's variant for a back end. */
const xover_variant &add_variant(xover_backend backend);

void bench_overhead(const Settings &settings, xover_context *ctx, const ByHand &by_hand,
                    const std::string &name);

#endif
