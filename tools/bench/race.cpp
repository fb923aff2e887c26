/* Times contestants in turns, each on an otherwise idle process. */
#include "tools/bench/bench.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>

namespace
{

/* Long enough to wake a pool's threads and raise the clock, and to dwarf the timer. */
constexpr double WARM_UP_NS = 0.5e6, SAMPLE_NS = 1e6;
/* A call this long finds nothing of the last one in the caches, so it needs no warming. */
constexpr double COLD_CALL_NS = 10e6;
/* The data of a shorter call may fit a shared last cache, which takes a dozen calls to refill.
 * Doubling up to this many makes 15. */
constexpr double CACHED_CALL_NS = 2.5e6;
constexpr size_t REFILLING_CALLS = 8;
/* After MIN_ROUNDS, a contestant stops if it has had this long, or if its team has a member that
 * is this much faster. */
constexpr size_t MIN_ROUNDS = 3;
constexpr double MAX_CONTESTANT_NS = 250e6, HOPELESS_RATIO = 1.5;
/* No pool that is raced spins for longer. */
constexpr double MAX_SETTLE_NS = 300e6;

bool other_thread_is_running()
{
    const std::string self = std::to_string(gettid());
    for (const auto &task : std::filesystem::directory_iterator("/proc/self/task")) {
        std::string status;
        std::getline(std::ifstream(task.path() / "stat"), status);
        if (task.path().filename() != self && status.find(") R ") != std::string::npos)
            return true;
    }
    return false;
}

/* A pool's threads spin after a call, and would take a core from the next contestant. */
void wait_for_pools_to_sleep()
{
    const double deadline_ns = now_ns() + MAX_SETTLE_NS;
    while (other_thread_is_running() && now_ns() < deadline_ns)
        sched_yield();
}

double time_calls(Contestant &contestant, size_t calls)
{
    const double start_ns = now_ns();
    contestant.run(calls);
    return (now_ns() - start_ns) / double(calls);
}

void take_turn(Contestant &contestant)
{
    wait_for_pools_to_sleep();
    if (contestant.enter)
        contestant.enter();
    const double start_ns = now_ns();
    double call_ns = time_calls(contestant, 1);
    if (call_ns < COLD_CALL_NS) {
        const size_t least_calls = call_ns < CACHED_CALL_NS ? REFILLING_CALLS : 1;
        for (size_t calls = 1; calls <= least_calls || now_ns() - start_ns < WARM_UP_NS; calls *= 2)
            call_ns = time_calls(contestant, calls);
        call_ns = time_calls(contestant, size_t(std::ceil(SAMPLE_NS / call_ns)));
    }
    contestant.samples_ns.push_back(call_ns);
    if (contestant.leave)
        contestant.leave();
}

bool has_finished(const Contestant &contestant, const std::vector<Contestant> &all)
{
    const std::vector<double> &samples = contestant.samples_ns;
    if (samples.size() < MIN_ROUNDS)
        return false;
    const double fastest_ns = *std::min_element(samples.begin(), samples.end());
    return fastest_ns * double(samples.size()) > MAX_CONTESTANT_NS ||
           fastest_ns > HOPELESS_RATIO * team_ns(all, contestant.team);
}

} // namespace

double now_ns()
{
    using namespace std::chrono;
    return duration<double, std::nano>(steady_clock::now().time_since_epoch()).count();
}

double median(std::vector<double> values)
{
    std::sort(values.begin(), values.end());
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double geometric_mean(const std::vector<double> &values)
{
    double sum = 0;
    for (double value : values)
        sum += std::log(value);
    return std::exp(sum / double(values.size()));
}

size_t core_count()
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? size_t(CPU_COUNT(&cores)) : 1;
}

void race(std::vector<Contestant> &contestants, size_t rounds)
{
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < contestants.size(); i++) {
            /* Back and forth, so that nobody always follows the same contestant. */
            Contestant &next = contestants[round % 2 ? contestants.size() - 1 - i : i];
            if (!has_finished(next, contestants))
                take_turn(next);
        }
    }
}

double team_ns(const std::vector<Contestant> &contestants, const std::string &team)
{
    double best_ns = 0;
    for (const Contestant &member : contestants) {
        if (member.team == team && (best_ns == 0 || median(member.samples_ns) < best_ns))
            best_ns = median(member.samples_ns);
    }
    return best_ns;
}
