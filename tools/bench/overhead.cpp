/* A call through xover against the same work written directly against a driver. */
#include "tools/bench/overhead.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace
{

constexpr size_t ROUNDS = 61; /* a driver's threads make single turns vary widely */
constexpr double MAX_RATIO = 1.1;

void require_sums(const int32_t *out, size_t n, const char *whose)
{
    for (size_t i = 0; i < n; i++) {
        if (out[i] != int32_t(i) + OVERHEAD_ADDEND)
            require(false, format("%s add is wrong at element %zu", whose, i));
    }
}

std::vector<Contestant> race_add(xover_context *ctx, const ByHand &by_hand, size_t n, bool resident,
                                 size_t rounds)
{
    std::vector<int32_t> in(n), out(n);
    std::iota(in.begin(), in.end(), 0);
    const xover_value from = resident ? xover_in_buffer(by_hand.in) : xover_array(in.data());
    const xover_value to = resident ? xover_in_buffer(by_hand.out) : xover_array(out.data());
    xover_call_options options = {};
    options.struct_size = sizeof options;
    options.keep_on_stream = resident;
    options.device = resident ? nullptr : by_hand.device.c_str();
    auto call = [&] { check(xover_add_i32_with(ctx, n, from, OVERHEAD_ADDEND, to, &options)); };

    xover_decision decision = {};
    decision.struct_size = sizeof decision;
    options.decision = &decision;
    call();
    options.decision = nullptr;
    if (!resident)
        require_sums(out.data(), n, "xover's");
    const auto width = size_t(decision.parameters[0]), items = size_t(decision.parameters[1]);
    const Geometry geometry = {(n + width * items - 1) / (width * items), width, int32_t(items)};
    std::fill(out.begin(), out.end(), 0);
    by_hand.add(n, geometry, in.data(), out.data());
    require_sums(out.data(), n, "the hand-written");

    std::vector<Contestant> contestants = {contestant("xover", call), contestant("by hand", [&] {
                                               by_hand.add(n, geometry,
                                                           resident ? nullptr : in.data(),
                                                           resident ? nullptr : out.data());
                                           })};
    race(contestants, rounds);
    if (resident) {
        void *data;
        check(xover_add_i32_with(ctx, n, from, 0, to, &options));
        call();
        check(xover_buffer_host(by_hand.out, XOVER_READ, &data));
        require_sums(static_cast<const int32_t *>(data), n, "xover's");
    }
    return contestants;
}

} // namespace

const xover_variant &add_variant(xover_backend backend)
{
    const xover_kernel *kernel = xover_add_i32_kernel();
    return *std::find_if(kernel->variants, kernel->variants + kernel->variant_count,
                         [=](const xover_variant &variant) { return variant.backend == backend; });
}

void bench_overhead(const Settings &settings, xover_context *ctx, const ByHand &by_hand,
                    const std::string &name)
{
    if (settings.rehearse) {
        race_add(ctx, by_hand, 1024, true, 1);
        race_add(ctx, by_hand, 1024, false, 1);
        return;
    }
    print_table("add_i32 on " + name + ", against the driver",
                {"data", "n", "xover", "by hand", "ratio"});
    for (bool resident : {true, false}) {
        const char *data = resident ? "on the device" : "on the host";
        double worst = 0;
        for (size_t n : {size_t(1024), OVERHEAD_MAX_ELEMENTS}) {
            const std::vector<Contestant> contestants = race_add(ctx, by_hand, n, resident, ROUNDS);
            const double xover_ns = team_ns(contestants, "xover"),
                         by_hand_ns = team_ns(contestants, "by hand");
            print_row({data, format_count(n), format_time(xover_ns), format_time(by_hand_ns),
                       format("%.2f", xover_ns / by_hand_ns)});
            worst = std::max(worst, xover_ns / by_hand_ns);
        }
        record(format("a call on %s against the driver, data %s", by_hand.device.c_str(), data),
               format("%.2f times at worst", worst), format("at most %g", MAX_RATIO),
               worst <= MAX_RATIO);
    }
}
