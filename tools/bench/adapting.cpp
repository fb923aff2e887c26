/* Built-in kernels under conditions unlike calibration's, against the better of one thread and all.
 */
#include "tools/bench/bench.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <numeric>

namespace
{

constexpr size_t ROUNDS = 5, LARGEST = 1 << 21;

struct Rhythm {
    const char *name;
    useconds_t pause_us;
    bool is_busy;
    double turn_ns; /* each contestant's, in each round */
};

/* A process that spins on each core, for as long as this lives. */
struct Neighbours {
    explicit Neighbours(size_t count)
    {
        while (children.size() < count) {
            const pid_t child = fork();
            require(child >= 0, "cannot start a busy process");
            if (child == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0)
                for (;;)
                    __asm__ volatile("");
            children.push_back(child);
        }
    }
    Neighbours(const Neighbours &) = delete;
    ~Neighbours()
    {
        for (const pid_t child : children) {
            kill(child, SIGKILL);
            waitpid(child, nullptr, 0);
        }
    }
    std::vector<pid_t> children;
};

using Call = std::function<xover_status(xover_context *, const xover_call_options *)>;

/* The mean, since a stall is part of what a schedule costs. */
double turn_ns(const Rhythm &rhythm, const Call &call, xover_context *ctx,
               const xover_call_options *options)
{
    double total_ns = 0, calls = 0;
    for (const double end_ns = now_ns() + rhythm.turn_ns; now_ns() < end_ns; calls++) {
        if (rhythm.pause_us)
            usleep(rhythm.pause_us);
        const double start_ns = now_ns();
        check(call(ctx, options));
        total_ns += now_ns() - start_ns;
    }
    return total_ns / calls;
}

/* With learning and without. A first round, in which the one learns, is not counted. */
std::array<double, 2> regrets(const Settings &settings, const Rhythm &rhythm, const Call &call)
{
    const Context adapting(settings), fixed(settings, XOVER_LEARN_OFF);
    const std::string all = format("threads=%zu", core_count());
    xover_call_options on_one = {}, on_all = {};
    on_one.struct_size = on_all.struct_size = sizeof on_one;
    on_one.device = on_all.device = "cpu";
    on_one.schedule = "threads=1";
    on_all.schedule = all.c_str();
    turn_ns(rhythm, call, adapting, nullptr);
    std::array<std::vector<double>, 4> turns_ns;
    for (size_t round = 0; round < ROUNDS; round++) {
        turns_ns[0].push_back(turn_ns(rhythm, call, adapting, nullptr));
        turns_ns[1].push_back(turn_ns(rhythm, call, fixed, nullptr));
        turns_ns[2].push_back(turn_ns(rhythm, call, fixed, &on_one));
        turns_ns[3].push_back(turn_ns(rhythm, call, fixed, &on_all));
    }
    const double least_ns = std::min(median(turns_ns[2]), median(turns_ns[3]));
    return {median(turns_ns[0]) / least_ns, median(turns_ns[1]) / least_ns};
}

void measure_rhythm(const Settings &settings, const Rhythm &rhythm)
{
    std::vector<int32_t> in(LARGEST, 1), out(LARGEST, 1);
    const Neighbours neighbours(rhythm.is_busy ? core_count() : 0);
    std::vector<double> all;
    for (size_t n = LARGEST >> 6; n <= LARGEST; n *= 4) {
        const auto add = regrets(settings, rhythm, [&](xover_context *ctx, auto *options) {
            return xover_add_i32_with(ctx, n, xover_array(in.data()), 1, xover_array(out.data()),
                                      options);
        });
        const auto squares = regrets(settings, rhythm, [&](xover_context *ctx, auto *options) {
            return xover_index_squares_i32_with(ctx, n, xover_array(out.data()), options);
        });
        print_row({rhythm.name, format_count(n), format("%.2f, %.2f", add[0], add[1]),
                   format("%.2f, %.2f", squares[0], squares[1])});
        all.insert(all.end(), {add[0], squares[0]});
    }
    const double mean = geometric_mean(all), worst = *std::max_element(all.begin(), all.end());
    record(format("adapting, over the better of one thread and all, %s", rhythm.name),
           format("%.2f in the mean, %.2f at worst", mean, worst), "at most 1.05 and 1.3",
           mean <= 1.05 && worst <= 1.3);
}

void measure_cost(const Settings &settings)
{
    const Context adapting(settings), fixed(settings, XOVER_LEARN_OFF);
    std::array<int32_t, 64> out = {};
    auto squares_in = [&out](xover_context *ctx) {
        return [&out, ctx] { xover_index_squares_i32(ctx, out.size(), out.data()); };
    };
    std::vector<Contestant> contestants = {contestant("on", squares_in(adapting)),
                                           contestant("off", squares_in(fixed))};
    race(contestants, 41);
    const double ns = team_ns(contestants, "on") - team_ns(contestants, "off");
    record("a small call with adapting on, over one with it off", format("%+.1f ns", ns),
           "at most 2 ns", ns <= 2);
}

} // namespace

void bench_adapting(const Settings &settings)
{
    measure_cost(settings);
    print_table("Over the better of one thread and all: adapting, and not",
                {"calls", "elements", "add_i32", "index_squares_i32"});
    measure_rhythm(settings, {"back to back", 0, false, 30e6});
    measure_rhythm(settings, {"3 ms apart", 3000, false, 150e6});
    measure_rhythm(settings, {"beside busy processes", 0, true, 100e6});
}
