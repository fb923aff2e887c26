/* One kernel at one size, as every contestant is given it. */
#ifndef XOVER_BENCH_JOB_H
#define XOVER_BENCH_JOB_H

#include "tools/bench/bench.h"

enum class Kind {
    SQUARES,
    ADD,
    COPY,
    RESIZE,
    TRANSPOSE,
    BLUR,
    HISTOGRAM,
    SUM,
    SAXPY
};

constexpr int32_t ADDEND = 7;
constexpr float SAXPY_FACTOR = 0.5f;

/* Rows are packed. Blurring is of one channel, 5 by 5. */
struct Job {
    Kind kind;
    size_t w, h; /* of the input; an array is one row */
    size_t out_w, out_h;
    void *in, *out;
    size_t out_bytes;
    size_t moved_bytes; /* read and written, by a streaming kernel; 0 for the others */
};

/* Each adds those of its contestants that can do the job. */
void add_loops(const Job &job, std::vector<Contestant> &contestants);
void add_halide(const Job &job, std::vector<Contestant> &contestants);
void add_opencv(const Job &job, std::vector<Contestant> &contestants);

/* A memcpy on all cores that moves as many bytes as the job. */
Contestant memcpy_contestant(void *to, const void *from, size_t moved_bytes);

#endif
