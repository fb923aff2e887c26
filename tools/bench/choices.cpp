/* Choices: what a pick costs, and how near to the least possible time they come. */
#include "tools/bench/bench.h"

#include <xover/choice.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <random>
#include <sstream>
#include <thread>

namespace
{

constexpr size_t SIZE_COUNT = 1 << 12, CALLS = 1 << 22, ROUNDS = 7;

/* The thread's own time, so that threads may outnumber the cores. */
double thread_ns()
{
    timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return double(time.tv_sec) * 1e9 + double(time.tv_nsec);
}

double pick_ns(xover_choice *choice, const std::vector<double> &sizes)
{
    std::vector<double> rounds_ns;
    for (size_t round = 0; round < ROUNDS; round++) {
        const double start_ns = thread_ns();
        for (size_t i = 0; i < CALLS; i++) {
            const xover_pick pick = xover_choose(choice, sizes[i % SIZE_COUNT]);
            __asm__ volatile("" : : "r"(pick.index));
            xover_done(pick);
        }
        rounds_ns.push_back((thread_ns() - start_ns) / CALLS);
    }
    return median(rounds_ns);
}

/* The alternatives do nothing, so samples and experiments are part of the cost. */
void measure_cost(size_t thread_count)
{
    std::mt19937 random(1);
    std::vector<double> sizes(SIZE_COUNT), times_ns(thread_count);
    for (double &size : sizes)
        size = std::round(std::pow(10, std::uniform_real_distribution<>(2, 7)(random)));
    const xover_options options = [] {
        xover_options without_database = {};
        without_database.struct_size = sizeof without_database;
        without_database.database = "";
        return without_database;
    }();
    xover_context *ctx;
    xover_choice *choice;
    check(xover_open(&options, &ctx));
    check(xover_choice_create(ctx, "bench.nothing", "one, other", nullptr, &choice));
    pick_ns(choice, sizes);
    std::vector<std::thread> threads;
    threads.reserve(thread_count);
    for (double &ns : times_ns)
        threads.emplace_back([&] { ns = pick_ns(choice, sizes); });
    for (std::thread &thread : threads)
        thread.join();
    xover_close(ctx);
    const double ns = median(times_ns);
    record(format("`xover_choose` and `xover_done`, settled, on %zu thread%s", thread_count,
                  thread_count > 1 ? "s" : ""),
           format("%.1f ns", ns), "at most 10 ns", ns <= 10);
}

void measure_regret(const Settings &settings)
{
    struct Phase {
        std::string name;
        double target, worst_mean;
    };
    std::vector<Phase> phases = {{"from nothing", 1.06, 0},
                                 {"settled", 1.02, 0},
                                 {"best 20 times slower", 1.05, 0},
                                 {"recovered", 1.05, 0},
                                 {"from stored results", 1.02, 0}};
    std::vector<std::string> columns = {"planted costs"};
    for (const Phase &phase : phases)
        columns.push_back(phase.name);
    print_table("Regret of 20,000 calls: the mean of 20 runs, and the worst", columns);
    std::istringstream lines(output_of({PLANTED_PROBE, settings.database + ".planted"}));
    for (std::string name; std::getline(lines >> std::ws, name);) {
        std::vector<std::string> cells = {name};
        for (Phase &phase : phases) {
            double mean, worst;
            require(bool(lines >> mean >> worst), "the planted programs printed no regret");
            cells.push_back(format("%.3f, %.2f", mean, worst));
            phase.worst_mean = std::max(phase.worst_mean, mean);
        }
        print_row(cells);
    }
    for (const Phase &phase : phases)
        record("a choice's mean regret on its worst planted program, " + phase.name,
               format("%.3f", phase.worst_mean), format("at most %.2f", phase.target),
               phase.worst_mean <= phase.target);
}

} // namespace

void bench_choices(const Settings &settings)
{
    measure_cost(1);
    measure_cost(8);
    measure_regret(settings);
}
