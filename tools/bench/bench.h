/* What the benchmark's sections share: racing contestants, and printing what came of it. */
#ifndef XOVER_BENCH_BENCH_H
#define XOVER_BENCH_BENCH_H

#include <xover/describe.h>
#include <xover/kernels.h>

#include <functional>
#include <string>
#include <vector>

struct Settings {
    std::string database;
    std::vector<std::string> only_kernels; /* empty: all */
    bool rehearse = false; /* run the GPU's sections on a simulated driver, printing no figure */
};

/* ---- race.cpp ---- */

struct Contestant {
    std::string team; /* a team's time is its fastest member's */
    std::function<void(size_t calls)> run;
    std::function<void()> enter, leave; /* optional; around each turn */
    std::vector<double> samples_ns;
};

/* The loop is compiled around the call, so that a short call is not charged for an indirect one. */
template <typename Call> Contestant contestant(const std::string &team, Call call)
{
    auto run = [call](size_t calls) mutable {
        for (size_t i = 0; i < calls; i++) {
            call();
            __asm__ volatile("" ::: "memory");
        }
    };
    return {team, run, nullptr, nullptr, {}};
}

double now_ns();
double median(std::vector<double> values);
double geometric_mean(const std::vector<double> &values);
size_t core_count();

/* Times the contestants in turns. */
void race(std::vector<Contestant> &contestants, size_t rounds = 9);

/* For one call; 0 if the team did not take part. */
double team_ns(const std::vector<Contestant> &contestants, const std::string &team);

/* ---- report.cpp ---- */

std::string format(const char *text, ...) __attribute__((format(printf, 1, 2)));
std::string format_time(double ns); /* a dash for 0 */
std::string format_count(size_t count);

void print_table(const std::string &title, const std::vector<std::string> &columns);
void print_row(const std::vector<std::string> &cells);

/* Rows of the closing table. */
void record(const std::string &what, const std::string &measured, const std::string &target,
            bool met);
void record_remark(const std::string &what, const std::string &remark);
void print_records();
/* Prints what another program of the benchmark did, and takes over its closing rows. */
void adopt_output(const std::string &text);

/* These throw, which ends the benchmark with the message. */
void require(bool condition, const std::string &message);
void throw_last_error();

inline void check(xover_status status)
{
    if (status != XOVER_OK)
        throw_last_error();
}

/* A context on the benchmark's database. */
struct Context {
    explicit Context(const Settings &settings, xover_learning learning = XOVER_LEARN_EXACT);
    Context(const Context &) = delete;
    ~Context();
    operator xover_context *() const
    {
        return ctx;
    }
    xover_context *ctx = nullptr;
};

/* ---- processes.cpp ---- */

/* Runs a program, which must succeed, and gives what it printed. */
std::string output_of(const std::vector<std::string> &words);

/* ---- Sections ---- */

void bench_calibrate(const Settings &settings);
void bench_open(const Settings &settings);
void bench_dispatch(const Settings &settings);
void bench_adapting(const Settings &settings);
void bench_choices(const Settings &settings);
void bench_kernels(const Settings &settings);
void bench_one_file(const Settings &settings);
void bench_starpu(const Settings &settings);
void bench_opencl(const Settings &settings);
void bench_cuda(const Settings &settings);
void bench_driver(const Settings &settings);
void bench_routes(const Settings &settings);
void bench_placement(const Settings &settings);

/* The names of those in the section `kernels`. */
std::vector<std::string> raced_kernels();
std::vector<std::string> one_file_names();

#endif
