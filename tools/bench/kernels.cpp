/* The built-in kernels against plain loops, Halide, OpenCV and memcpy, in one table. */
#include "tools/bench/job.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

namespace
{

constexpr size_t MIN_ELEMENTS = 1 << 10, MAX_ELEMENTS = 64 << 20;
/* Room for a memcpy that moves as much as saxpy's three streams. */
constexpr size_t ARRAY_BYTES = MAX_ELEMENTS * 6, PAGE_BYTES = 4096;
constexpr double MIN_JUDGED_NS = 1000, MAX_HALIDE_LOSS = 1.1;

const struct Entry {
    Kind kind;
    const xover_kernel *(*kernel)();
} ENTRIES[] = {
    {Kind::SQUARES, xover_index_squares_i32_kernel}, {Kind::ADD, xover_add_i32_kernel},
    {Kind::COPY, xover_copy_rgba_f32_kernel},        {Kind::RESIZE, xover_resize_bgr_u8_kernel},
    {Kind::TRANSPOSE, xover_transpose_f32_kernel},   {Kind::BLUR, xover_blur_u8_kernel},
    {Kind::HISTOGRAM, xover_histogram_u8_kernel},    {Kind::SUM, xover_sum_f32_kernel},
    {Kind::SAXPY, xover_saxpy_f32_kernel},
};

struct Memory {
    std::vector<char> storage = std::vector<char>(2 * ARRAY_BYTES + PAGE_BYTES);
    char *in = storage.data() + -uintptr_t(storage.data()) % PAGE_BYTES;
    char *out = in + ARRAY_BYTES;
    std::vector<char> expected;
};

void fill_input(Kind kind, Memory &memory)
{
    uint64_t state = 1;
    for (size_t i = 0; i < MAX_ELEMENTS; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        if (kind == Kind::BLUR || kind == Kind::HISTOGRAM)
            memory.in[i] = char(state >> 56);
        else
            reinterpret_cast<float *>(memory.in)[i] =
                float(state >> 40) / (1 << 24) * 1.25f - 0.125f;
    }
}

/* `elements` counts the floats, integers or bytes of the larger array. */
Job make_job(Kind kind, size_t elements, const Memory &memory)
{
    Job job = {kind, elements, 1, elements, 1, memory.in, memory.out, elements * 4, 0};
    const auto side = size_t(std::sqrt(double(elements)));
    switch (kind) {
    case Kind::SQUARES:
        job.moved_bytes = elements * 4;
        break;
    case Kind::ADD:
        job.moved_bytes = elements * 8;
        break;
    case Kind::SAXPY:
        job.moved_bytes = elements * 12;
        break;
    case Kind::COPY:
        job.w = job.h = job.out_w = job.out_h = side / 2;
        job.moved_bytes = elements * 8;
        break;
    case Kind::RESIZE:
        job.out_h = side / 8;
        job.out_w = elements / 36 / job.out_h;
        job.w = job.out_w * 3;
        job.h = job.out_h * 3;
        job.out_bytes = job.out_w * job.out_h * 3;
        break;
    case Kind::TRANSPOSE:
    case Kind::BLUR:
        job.w = job.h = job.out_w = job.out_h = side;
        job.out_bytes = side * side * (kind == Kind::BLUR ? 1 : 4);
        break;
    case Kind::HISTOGRAM:
        job.out_bytes = 256 * sizeof(uint64_t);
        break;
    case Kind::SUM:
        job.out_bytes = sizeof(float);
        job.moved_bytes = elements * 4;
        break;
    }
    return job;
}

template <typename Call> Contestant checked(Call call)
{
    return contestant("xover", [=] { check(call()); });
}

Contestant xover_contestant(xover_context *ctx, const Job &job)
{
    const size_t w = job.w, h = job.h, out_w = job.out_w, out_h = job.out_h;
    const auto *floats = static_cast<const float *>(job.in);
    const auto *bytes = static_cast<const uint8_t *>(job.in);
    const auto *integers = static_cast<const int32_t *>(job.in);
    auto *out_floats = static_cast<float *>(job.out);
    auto *out_bytes = static_cast<uint8_t *>(job.out);
    auto *out_integers = static_cast<int32_t *>(job.out);
    auto *counts = static_cast<uint64_t *>(job.out);
    switch (job.kind) {
    case Kind::SQUARES:
        return checked([=] { return xover_index_squares_i32(ctx, w, out_integers); });
    case Kind::ADD:
        return checked([=] { return xover_add_i32(ctx, w, integers, ADDEND, out_integers); });
    case Kind::COPY:
        return checked(
            [=] { return xover_copy_rgba_f32(ctx, w, h, floats, w * 16, out_floats, w * 16); });
    case Kind::RESIZE:
        return checked([=] {
            return xover_resize_bgr_u8(ctx, w, h, floats, w * 16, out_w, out_h, out_bytes,
                                       out_w * 3, false);
        });
    case Kind::TRANSPOSE:
        return checked(
            [=] { return xover_transpose_f32(ctx, w, h, floats, w * 4, out_floats, h * 4); });
    case Kind::BLUR:
        return checked([=] { return xover_blur_u8(ctx, w, h, 1, 2, bytes, w, out_bytes, w); });
    case Kind::HISTOGRAM:
        return checked([=] { return xover_histogram_u8(ctx, w, bytes, counts); });
    case Kind::SUM:
        return checked([=] { return xover_sum_f32(ctx, w, floats, out_floats); });
    default:
        return checked([=] { return xover_saxpy_f32(ctx, w, SAXPY_FACTOR, floats, out_floats); });
    }
}

/* Bit for bit, except that a sum depends on its order, and OpenCV rounds where xover truncates. */
bool is_same_output(const Job &job, const std::string &team, const std::vector<char> &expected)
{
    if (job.kind == Kind::SUM) {
        float wanted;
        memcpy(&wanted, expected.data(), sizeof wanted);
        return std::fabs(*static_cast<float *>(job.out) - wanted) <= 1e-5f * wanted;
    }
    if (job.kind == Kind::RESIZE && team == "OpenCV")
        return std::equal(
            expected.begin(), expected.end(), static_cast<uint8_t *>(job.out),
            [](char wanted, uint8_t got) { return unsigned(got - uint8_t(wanted)) <= 1; });
    return memcmp(job.out, expected.data(), job.out_bytes) == 0;
}

/* The first contestant is xover. */
void compare_outputs(const Job &job, std::vector<Contestant> &contestants, Memory &memory,
                     const std::string &name)
{
    for (Contestant &next : contestants) {
        memset(job.out, 0x3c, job.out_bytes);
        if (next.enter)
            next.enter();
        next.run(1);
        if (&next == &contestants.front())
            memory.expected.assign(static_cast<char *>(job.out),
                                   static_cast<char *>(job.out) + job.out_bytes);
        require(is_same_output(job, next.team, memory.expected),
                next.team + " and xover disagree on " + name);
    }
}

struct Scores {
    std::map<std::string, std::vector<double>> speedups; /* over each team */
    std::string halide_losses, slowest_stream;
    double least_memcpy_share = INFINITY;
};

void score(const std::vector<Contestant> &contestants, const Job &job, const std::string &name,
           Scores &scores)
{
    const double xover_ns = team_ns(contestants, "xover");
    for (const char *team : {"loops", "Halide", "OpenCV"}) {
        if (team_ns(contestants, team) > 0 && job.kind != Kind::SAXPY)
            scores.speedups[team].push_back(team_ns(contestants, team) / xover_ns);
    }
    const double halide_ns = team_ns(contestants, "Halide"),
                 memcpy_ns = team_ns(contestants, "memcpy");
    if (halide_ns > 0 && xover_ns > MIN_JUDGED_NS && xover_ns > halide_ns * MAX_HALIDE_LOSS)
        scores.halide_losses += format("%s%s, by %.0f%%", scores.halide_losses.empty() ? "" : "; ",
                                       name.c_str(), (xover_ns / halide_ns - 1) * 100);
    if (memcpy_ns > 0 && memcpy_ns / xover_ns < scores.least_memcpy_share) {
        scores.least_memcpy_share = memcpy_ns / xover_ns;
        scores.slowest_stream = name;
    }
}

void run_job(xover_context *ctx, const Entry &entry, size_t elements, Memory &memory,
             Scores &scores)
{
    const Job job = make_job(entry.kind, elements, memory);
    const std::string shape = job.h == 1 ? format_count(job.w) : format("%zux%zu", job.w, job.h);
    const std::string name = entry.kernel()->name + (" at " + shape);
    std::vector<Contestant> contestants = {xover_contestant(ctx, job)};
    add_loops(job, contestants);
#ifdef HAVE_HALIDE
    add_halide(job, contestants);
#endif
#ifdef HAVE_OPENCV
    add_opencv(job, contestants);
#endif
    compare_outputs(job, contestants, memory, name);
    if (job.moved_bytes > 0 && elements == MAX_ELEMENTS)
        contestants.push_back(memcpy_contestant(memory.out, memory.in, job.moved_bytes));
    race(contestants);

    const double xover_ns = team_ns(contestants, "xover");
    std::vector<std::string> cells = {entry.kernel()->name, shape, format_time(xover_ns)};
    for (const char *team : {"loops", "Halide", "OpenCV", "memcpy"}) {
        const double ns = team_ns(contestants, team);
        cells.push_back(ns > 0 ? format("%.2f", ns / xover_ns) : "-");
    }
    print_row(cells);
    score(contestants, job, name, scores);
}

void record_speedup(Scores &scores, const char *team, const std::string &what, double target)
{
    const std::vector<double> &speedups = scores.speedups[team];
    if (speedups.empty()) {
        record_remark(what, "not measured");
        return;
    }
    const double mean = geometric_mean(speedups);
    record(what, format("%.2f times as fast, in geometric mean", mean),
           format("at least %g", target), mean >= target);
}

} // namespace

std::vector<std::string> raced_kernels()
{
    std::vector<std::string> names;
    for (const Entry &entry : ENTRIES)
        names.push_back(entry.kernel()->name);
    return names;
}

void bench_kernels(const Settings &settings)
{
    const Context ctx(settings);
    Memory memory;
    Scores scores;
    print_table("Kernels: each peer's time divided by xover's",
                {"kernel", "input", "xover", "loops", "Halide", "OpenCV", "memcpy"});
    for (const Entry &entry : ENTRIES) {
        const std::vector<std::string> &only = settings.only_kernels;
        if (!only.empty() && !std::count(only.begin(), only.end(), entry.kernel()->name))
            continue;
        check(xover_check(ctx, entry.kernel()));
        fill_input(entry.kind, memory);
        size_t elements = entry.kind == Kind::SAXPY ? MAX_ELEMENTS : MIN_ELEMENTS;
        for (; elements <= MAX_ELEMENTS; elements *= 4)
            run_job(ctx, entry, elements, memory, scores);
        /* Powers of two are the worst case of most transposes, so an ordinary size runs too. */
        if (entry.kind == Kind::TRANSPOSE)
            run_job(ctx, entry, 3001 * 3001, memory, scores);
    }
    record_speedup(scores, "loops", "against the better of `gcc -O3 -march=native` and OpenMP", 1);
    record_speedup(scores, "Halide", "against Halide", 1.2);
    if (!scores.speedups["Halide"].empty())
        record("cases above 1 us that are over 10% slower than Halide",
               scores.halide_losses.empty() ? "none" : scores.halide_losses, "none",
               scores.halide_losses.empty());
    record_speedup(scores, "OpenCV", "against OpenCV", 2);
    if (!scores.slowest_stream.empty())
        record("bytes a second against `memcpy` on all cores",
               format("%.0f%% at least (%s)", scores.least_memcpy_share * 100,
                      scores.slowest_stream.c_str()),
               "at least 90%", scores.least_memcpy_share >= 0.9);
}
