/* The figures that need a fresh process: a cold calibration, and xover_open. */
#include "tools/bench/bench.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

namespace
{

constexpr int OPEN_ROUNDS = 21;
const std::vector<std::string> FIRST_KERNELS = {"index_squares_i32", "add_i32", "copy_rgba_f32",
                                                "resize_bgr_u8"};

struct Outcome {
    std::string output;
    double seconds;
    double peak_bytes; /* of the largest of its processes */
};

Outcome run_program(std::vector<std::string> words)
{
    std::vector<char *> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string &word : words)
        arguments.push_back(word.data());
    arguments.push_back(nullptr);
    int ends[2];
    require(pipe(ends) == 0, "cannot make a pipe");
    const double start_ns = now_ns();
    const pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        close(ends[0]);
        close(ends[1]);
        execvp(arguments[0], arguments.data());
        _exit(127);
    }
    close(ends[1]);
    std::string output;
    char piece[4096];
    for (ssize_t count; (count = read(ends[0], piece, sizeof piece)) > 0;)
        output.append(piece, size_t(count));
    close(ends[0]);
    int status = -1;
    rusage usage = {};
    require(child > 0 && wait4(child, &status, 0, &usage) == child && status == 0,
            words[0] + " failed");
    return {output, (now_ns() - start_ns) / 1e9, double(usage.ru_maxrss) * 1024};
}

} // namespace

std::string output_of(const std::vector<std::string> &words)
{
    return run_program(words).output;
}

void bench_calibrate(const Settings &settings)
{
    const std::string cache = settings.database + ".driver-cache";
    std::filesystem::remove(settings.database);
    std::filesystem::remove_all(cache);
    const std::vector<std::string> command = {
        "env", "POCL_CACHE_DIR=" + cache, XOVER_COMMAND, "calibrate", "--db", settings.database};
    std::vector<std::string> first = command, rest = command;
    size_t count = 0;
    for (const xover_kernel *const *kernel = xover_builtin_kernels(); *kernel; kernel++, count++) {
        bool is_first = std::count(FIRST_KERNELS.begin(), FIRST_KERNELS.end(), (*kernel)->name) > 0;
        std::vector<std::string> &words = is_first ? first : rest;
        words.insert(words.end(), {"--kernel", (*kernel)->name});
    }
    const Outcome four = run_program(first), others = run_program(rest);
    record("calibrating squares, add, copy and resize, cold",
           format("%.0f s and %.2f GB", four.seconds, four.peak_bytes / 1e9),
           "at most 60 s and 2 GB", four.seconds <= 60 && four.peak_bytes <= 2e9);
    const double seconds = four.seconds + others.seconds;
    record(format("calibrating all %zu kernels, cold", count), format("%.0f s", seconds),
           "at most 100 s", seconds <= 100);
}

void bench_open(const Settings &settings)
{
    std::vector<double> times_ns, sizes_bytes;
    int most_threads = 0, most_drivers = 0;
    for (int round = 0; round < OPEN_ROUNDS; round++) {
        std::istringstream line(run_program({OPEN_PROBE, settings.database}).output);
        double ns, bytes;
        int threads, drivers;
        require(bool(line >> ns >> bytes >> threads >> drivers),
                "the probe of xover_open said nothing");
        times_ns.push_back(ns);
        sizes_bytes.push_back(bytes);
        most_threads = std::max(most_threads, threads);
        most_drivers = std::max(most_drivers, drivers);
    }
    const double ns = median(times_ns), bytes = median(sizes_bytes);
    record("`xover_open`, calibrated",
           format("%s and %.1f MB; %d drivers, %d threads", format_time(ns).c_str(), bytes / 1e6,
                  most_drivers, most_threads),
           "at most 0.7 ms and 4 MB; no driver, no thread",
           ns <= 0.7e6 && bytes <= 4e6 && most_threads == 0 && most_drivers == 0);
}
