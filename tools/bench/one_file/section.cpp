/* One-file kernels, calibrated, against the loop nests that they replace, and against Halide. */
#include "tools/bench/one_file/cases.h"
#include "tools/bench/one_file/inputs.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace
{

constexpr size_t RUNS = 5;
constexpr double MIN_JUDGED_NS = 1000, MAX_LOSS = 1.1, TOLERANCE = 1e-9;

/* Arrays are aligned as malloc leaves them, for all contestants alike. */
struct Data {
    Data(const char *given, size_t side);
    void reset();
    bool is_like(const Data &other) const;

    std::string letters;
    size_t n;
    std::vector<std::vector<double>> storage;
    std::vector<void *> arrays;
};

Data::Data(const char *given, size_t side) : letters(given), n(side)
{
    const std::map<char, size_t> counts = {{'1', 1},         {'v', n},          {'m', n * n},
                                           {'c', n * n * n}, {'e', 7 * n},      {'s', n + 1},
                                           {'i', 4 * n},     {'f', 54 * n * n}, {'t', 13}};
    storage.reserve(letters.size());
    for (char letter : letters)
        arrays.push_back(storage.emplace_back(counts.at(letter)).data());
}

void Data::reset()
{
    uint64_t state = 1;
    for (size_t i = 0; i < storage.size(); i++) {
        for (double &value : storage[i]) {
            state = state * 6364136223846793005 + 1442695040888963407;
            const int32_t taps[] = {int32_t(state >> 59) - 6, int32_t(state >> 40 & 31) - 6};
            value = double(state >> 11) * 0x1p-53;
            if (letters[i] == 'f' || letters[i] == 't')
                memcpy(&value, letters[i] == 'f' ? static_cast<const void *>(&state) : taps,
                       sizeof value);
        }
    }
    if (letters[0] == 's')
        make_matrix(n, static_cast<int32_t *>(arrays[0]), static_cast<int32_t *>(arrays[1]));
}

bool Data::is_like(const Data &other) const
{
    for (size_t i = 0; i < storage.size(); i++) {
        const std::vector<double> &a = storage[i], &b = other.storage[i];
        auto is_near = [](double x, double y) { return fabs(x - y) <= TOLERANCE * (1 + fabs(y)); };
        if (memcmp(a.data(), b.data(), a.size() * sizeof(double)) != 0 &&
            (strchr("ftsi", letters[i]) || !std::equal(a.begin(), a.end(), b.begin(), is_near)))
            return false;
    }
    return true;
}

struct Scores {
    std::map<Group, std::vector<double>> speedups;
    std::vector<double> over_halide;
    std::string losses;
};

std::vector<Contestant> contestants_for(xover_context *ctx, const Case &raced, int n,
                                        void *const *arrays)
{
    std::vector<Contestant> contestants = {
        contestant("xover", [=, run = raced.run] { run(ctx, size_t(n), arrays); }),
        contestant("serial", [=, run = raced.serial] { run(n, arrays); }),
        contestant("OpenMP", [=, run = raced.parallel] { run(n, arrays); })};
#ifdef HAVE_HALIDE
    add_halide_stencil(raced.name, n, arrays, contestants);
#endif
    return contestants;
}

void run_case(xover_context *ctx, const Case &raced, int n, Scores &scores)
{
    const std::string name = format("%s at %d", raced.name, n);
    Data data(raced.arrays, size_t(n));
    const std::vector<Contestant> fresh = contestants_for(ctx, raced, n, data.arrays.data());
    {
        Data expected(raced.arrays, size_t(n));
        expected.reset();
        raced.serial(n, expected.arrays.data());
        for (const Contestant &next : fresh) {
            data.reset();
            next.run(1);
            require(data.is_like(expected), next.team + " is wrong on " + name);
        }
    }
    std::map<std::string, std::vector<double>> times_ns;
    for (size_t run = 0; run < RUNS; run++) {
        std::vector<Contestant> contestants = fresh;
        data.reset();
        race(contestants, 3);
        for (const char *team : {"xover", "serial", "OpenMP", "Halide"})
            times_ns[team].push_back(team_ns(contestants, team));
    }
    const double xover_ns = median(times_ns["xover"]), halide_ns = median(times_ns["Halide"]);
    const double serial_ns = median(times_ns["serial"]), parallel_ns = median(times_ns["OpenMP"]);
    const double speedup = std::min(serial_ns, parallel_ns) / xover_ns;
    print_row({raced.name, std::to_string(n), format_time(xover_ns),
               format("%.2f", serial_ns / xover_ns), format("%.2f", parallel_ns / xover_ns),
               halide_ns > 0 ? format("%.2f", halide_ns / xover_ns) : "-"});
    scores.speedups[raced.group].push_back(speedup);
    if (halide_ns > 0)
        scores.over_halide.push_back(halide_ns / xover_ns);
    if (xover_ns > MIN_JUDGED_NS && speedup < 1 / MAX_LOSS)
        scores.losses += format("%s%s, by %.0f%%", scores.losses.empty() ? "" : "; ", name.c_str(),
                                (1 / speedup - 1) * 100);
    if (!strcmp(raced.name, "pipeline"))
        record("the video pipeline at 1080p",
               format("%s, and OpenMP %s", format_time(xover_ns).c_str(),
                      format_time(parallel_ns).c_str()),
               "faster than OpenMP", xover_ns < parallel_ns);
}

void record_mean(const char *what, const std::vector<double> &speedups, double target)
{
    if (!speedups.empty())
        record(format("one-file %s against the better loop nest", what),
               format("%.2f times as fast, in geometric mean", geometric_mean(speedups)),
               format("at least %g", target), geometric_mean(speedups) >= target);
}

} // namespace

std::vector<std::string> one_file_names()
{
    std::vector<std::string> names;
    for (const Case &raced : one_file_cases())
        names.emplace_back(raced.name);
    return names;
}

void bench_one_file(const Settings &settings)
{
    Settings own = settings; /* so that the other sections find only the built-in kernels */
    own.database = settings.database + ".one-file";
    const Context ctx(own);
    const std::vector<std::string> &only = settings.only_kernels;
    Scores scores;
    print_table("One-file kernels: each peer's time divided by xover's",
                {"case", "side", "xover", "one thread", "OpenMP", "Halide"});
    for (const Case &raced : one_file_cases()) {
        if (!only.empty() && !std::count(only.begin(), only.end(), raced.name))
            continue;
        for (const xover_kernel *kernel : raced.kernels) {
            output_of({XOVER_COMMAND, "calibrate", "--db", own.database, "--module",
                       ONE_FILE_MODULE, "--kernel", kernel->name, "--device", "cpu", "--budget",
                       "20", "--quiet"});
            check(xover_reload(ctx));
        }
        for (int n : raced.sides)
            run_case(ctx, raced, n, scores);
    }
    record_mean("streams", scores.speedups[Group::STREAM], 0.97);
    record_mean("stencils", scores.speedups[Group::STENCIL], 1.3);
    record_mean("video stages", scores.speedups[Group::VIDEO], 1.3);
    record("one-file cases above 1 us that are over 10% slower",
           scores.losses.empty() ? "none" : scores.losses, "none", scores.losses.empty());
    if (!scores.over_halide.empty())
        record_remark(
            "one-file stencils against Halide",
            format("%.2f times as fast, in geometric mean", geometric_mean(scores.over_halide)));
}
