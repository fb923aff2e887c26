/* The plain loops that one would write, built with -O3 -march=native: on one thread and on all. */
#include "tools/bench/job.h"

#include <omp.h>

#include <cstring>

namespace
{

/* Each has its own loop, since OpenMP's `if` clause would cost the serial one a library call. */
template <typename Body>
void add_loop(std::vector<Contestant> &contestants, size_t count, Body body)
{
    contestants.push_back(contestant("loops", [=] {
        const Body local = body;
        for (size_t i = 0, end = count; i < end; i++)
            local(i);
    }));
    contestants.push_back(contestant("loops", [=] {
#pragma omp parallel for schedule(static) firstprivate(body)
        for (size_t i = 0; i < count; i++)
            body(i);
    }));
}

uint8_t to_byte(float channel)
{
    channel = channel > 0 ? channel : 0;
    return uint8_t(int((channel < 1 ? channel : 1) * 255.0f));
}

void resize_row(const float *__restrict src, const uint32_t *__restrict columns, size_t count,
                uint8_t *__restrict dst)
{
    for (size_t x = 0; x < count; x++) {
        for (size_t channel = 0; channel < 3; channel++)
            dst[x * 3 + channel] = to_byte(src[int(columns[x]) + 2 - int(channel)]);
    }
}

} // namespace

void add_loops(const Job &job, std::vector<Contestant> &contestants)
{
    const size_t w = job.w, h = job.h, out_w = job.out_w, out_h = job.out_h;
    const auto *in = static_cast<const uint32_t *>(job.in);
    auto *out = static_cast<uint32_t *>(job.out);
    const auto *floats = static_cast<const float *>(job.in);
    if (job.kind == Kind::SQUARES) {
        add_loop(contestants, w, [=](size_t i) { out[i] = uint32_t(i) * uint32_t(i); });
    } else if (job.kind == Kind::ADD) {
        add_loop(contestants, w, [=](size_t i) { out[i] = in[i] + ADDEND; });
    } else if (job.kind == Kind::COPY) {
        add_loop(contestants, h,
                 [=](size_t y) { memcpy(out + y * w * 4, in + y * w * 4, w * 16); });
    } else if (job.kind == Kind::RESIZE) {
        /* The loop is given its table of columns for nothing. */
        static std::vector<uint32_t> columns;
        columns.clear();
        for (size_t x = 0; x < out_w; x++)
            columns.push_back(uint32_t(x * w / out_w * 4));
        auto *bytes = static_cast<uint8_t *>(job.out);
        add_loop(contestants, out_h, [=](size_t y) {
            resize_row(floats + y * h / out_h * w * 4, columns.data(), out_w,
                       bytes + y * out_w * 3);
        });
    } else if (job.kind == Kind::SAXPY) {
        auto *y = static_cast<float *>(job.out);
        add_loop(contestants, w, [=](size_t i) { y[i] += SAXPY_FACTOR * floats[i]; });
    }
}

Contestant memcpy_contestant(void *to, const void *from, size_t moved_bytes)
{
    return contestant("memcpy", [=] {
#pragma omp parallel
        {
            const size_t share = moved_bytes / 2 / size_t(omp_get_num_threads());
            const size_t at = share * size_t(omp_get_thread_num());
            memcpy(static_cast<char *>(to) + at, static_cast<const char *>(from) + at, share);
        }
    });
}
