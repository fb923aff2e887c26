/* add_i32 on host arrays, through the GPU: by each of xover's routes, and by each way written by
 * hand. */
#include "tools/bench/gpu/gpu.h"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

namespace
{

constexpr size_t GROUP_SIZE = 256, ITEMS = 4, OVERLAPPED_PARTS = 8, MOST_THREADS = 16;
constexpr size_t SMALL_CHUNK = 64 << 10, LARGE_CHUNK = 256 << 10; /* elements */
constexpr double MAX_RATIO = 1.05;                                /* which is within the noise */

CUdeviceptr mapped(const int32_t *pinned)
{
    CUdeviceptr address;
    CUDA(cuMemHostGetDevicePointer_v2, &address, const_cast<int32_t *>(pinned), 0);
    return address;
}

int32_t *allocate_pinned(size_t elements)
{
    void *memory;
    CUDA(cuMemHostAlloc, &memory, 4 * elements, CU_MEMHOSTALLOC_DEVICEMAP);
    return static_cast<int32_t *>(memory);
}

/* Each of its threads has two slots. Its objects last as long as the process. */
struct Ways {
    struct Slot {
        CUstream stream;
        int32_t *in, *out;
    };

    const Gpu &gpu;
    std::vector<Slot> slots;

    explicit Ways(const Gpu &given) : gpu(given), slots(2 * MOST_THREADS)
    {
        for (Slot &slot : slots) {
            CUDA(cuStreamCreate, &slot.stream, CU_STREAM_NON_BLOCKING);
            slot.in = allocate_pinned(LARGE_CHUNK);
            slot.out = allocate_pinned(LARGE_CHUNK);
        }
    }

    /* With copies, `first` says which of the device's elements to use. */
    void enqueue(CUstream stream, const int32_t *in, int32_t *out, size_t first, size_t n,
                 bool is_in_place) const
    {
        const Geometry geometry = {(n - 1) / (GROUP_SIZE * ITEMS) + 1, GROUP_SIZE, ITEMS};
        if (is_in_place)
            return gpu.launch_add(stream, mapped(in), mapped(out), n, geometry);
        CUDA(cuMemcpyHtoDAsync_v2, gpu.in + 4 * first, in, 4 * n, stream);
        gpu.launch_add(stream, gpu.in + 4 * first, gpu.out + 4 * first, n, geometry);
        CUDA(cuMemcpyDtoHAsync_v2, out, gpu.out + 4 * first, 4 * n, stream);
    }

    void directly(const int32_t *in, int32_t *out, size_t n, size_t parts, bool is_in_place) const
    {
        for (size_t i = 0, each = n / parts; i < parts; i++)
            enqueue(slots[i].stream, in + i * each, out + i * each, i * each, each, is_in_place);
        for (size_t i = 0; i < parts; i++)
            CUDA(cuStreamSynchronize, slots[i].stream);
    }

    void stage_share(const int32_t *in, int32_t *out, size_t n, size_t chunk, size_t thread,
                     size_t threads, bool is_in_place) const
    {
        const size_t step = threads * chunk;
        for (size_t first = thread * chunk, turn = 0; first < n + 2 * step; first += step, turn++) {
            const Slot &slot = slots[2 * thread + turn % 2];
            if (turn >= 2) {
                const size_t earlier = first - 2 * step;
                CUDA(cuStreamSynchronize, slot.stream);
                memcpy(out + earlier, slot.out, 4 * std::min(chunk, n - earlier));
            }
            if (first < n) {
                memcpy(slot.in, in + first, 4 * std::min(chunk, n - first));
                enqueue(slot.stream, slot.in, slot.out, first, std::min(chunk, n - first),
                        is_in_place);
            }
        }
    }

    void staged(const int32_t *in, int32_t *out, size_t n, size_t chunk, bool is_in_place) const
    {
        const size_t threads = std::min({core_count(), MOST_THREADS, (n - 1) / chunk + 1});
#pragma omp parallel num_threads(threads) if (threads > 1)
        {
            CUcontext popped;
            CUDA(cuCtxPushCurrent_v2, gpu.context);
            stage_share(in, out, n, chunk, size_t(omp_get_thread_num()),
                        size_t(omp_get_num_threads()), is_in_place);
            CUDA(cuCtxPopCurrent_v2, &popped);
        }
    }
};

std::vector<Contestant> list_ways(const Ways &ways, const int32_t *in, int32_t *out, size_t n,
                                  bool is_pinned)
{
    auto directly = [=, &ways](const char *name, size_t parts, bool is_in_place) {
        return contestant(name, [=, &ways] { ways.directly(in, out, n, parts, is_in_place); });
    };
    auto staged = [=, &ways](const char *name, size_t chunk, bool is_in_place) {
        return contestant(name, [=, &ways] { ways.staged(in, out, n, chunk, is_in_place); });
    };
    if (is_pinned)
        return {directly("by hand, plain copies", 1, false),
                directly("by hand, 8 parts", OVERLAPPED_PARTS, false),
                directly("by hand, in place", 1, true)};
    return {directly("by hand, plain copies", 1, false),
            staged("by hand, staged", SMALL_CHUNK, false),
            staged("by hand, staged", LARGE_CHUNK, false),
            staged("by hand, staged and read in place", SMALL_CHUNK, true),
            staged("by hand, staged and read in place", LARGE_CHUNK, true)};
}

/* An empty schedule leaves the route to the calibration. */
Contestant by_route(const Gpu &gpu, int32_t *in, int32_t *out, size_t n,
                    const std::string &schedule)
{
    return contestant(schedule.empty() ? "xover, as calibrated" : schedule, [=, &gpu] {
        xover_call_options options = {};
        options.struct_size = sizeof options;
        options.device = "cuda:0";
        options.schedule = schedule.c_str();
        check(xover_add_i32_with(gpu.ctx, n, xover_array(in), OVERHEAD_ADDEND, xover_array(out),
                                 &options));
    });
}

/* Gives the calibrated call's time over the best by hand. */
double race_ways(const Settings &settings, const Ways &ways, size_t n, bool is_pinned)
{
    const size_t least_pinned = 16 << 10, room = std::max(n, least_pinned);
    std::vector<int32_t> pageable(is_pinned ? 0 : 2 * room);
    void *memory = pageable.data();
    if (is_pinned)
        check(xover_host_allocate(ways.gpu.ctx, 8 * room, &memory));
    int32_t *in = static_cast<int32_t *>(memory), *out = in + room;
    std::iota(in, in + n, 0);

    std::vector<Contestant> contestants = {by_route(ways.gpu, in, out, n, "")};
    const std::string staging = format("staging=%zu", std::min(core_count(), MOST_THREADS));
    for (const std::string &route : {std::string("parts=1"), std::string("parts=8"),
                                     std::string("zero_copy=1"), staging, staging + " zero_copy=1"})
        if (!is_pinned || route.find("staging") == std::string::npos)
            contestants.push_back(by_route(ways.gpu, in, out, n, route));
    const size_t first_by_hand = contestants.size();
    for (const Contestant &way : list_ways(ways, in, out, n, is_pinned))
        contestants.push_back(way);
    for (Contestant &next : contestants) {
        std::fill(out, out + n, 0);
        next.run(1);
        require(std::equal(in, in + n, out,
                           [](int32_t a, int32_t b) { return a + OVERHEAD_ADDEND == b; }),
                "the sums are wrong: " + next.team);
    }
    race(contestants, settings.rehearse ? 0 : 5);
    if (is_pinned)
        check(xover_host_free(ways.gpu.ctx, memory));

    double best_ns = INFINITY;
    for (size_t i = 0; !settings.rehearse && i < contestants.size(); i++) {
        const double ns = team_ns(contestants, contestants[i].team);
        best_ns = i < first_by_hand ? best_ns : std::min(best_ns, ns);
        if (i == 0 || contestants[i].team != contestants[i - 1].team)
            print_row({is_pinned ? "pinned" : "pageable", format_count(n), contestants[i].team,
                       format_time(ns)});
    }
    return settings.rehearse ? 0 : median(contestants[0].samples_ns) / best_ns;
}

void race_routes(const Settings &settings, const Gpu &gpu)
{
    const Ways ways(gpu);
    if (!settings.rehearse)
        print_table("add_i32 on host arrays, through " + gpu.name, {"memory", "n", "way", "time"});
    for (const bool is_pinned : {false, true}) {
        for (const size_t n : {size_t(1) << 10, size_t(1) << 20, size_t(1) << 26}) {
            const double ratio = race_ways(settings, ways, std::min(n, gpu.elements), is_pinned);
            if (!settings.rehearse)
                record(format("%s elements of %s memory, against the best way by hand",
                              format_count(n).c_str(), is_pinned ? "pinned" : "pageable"),
                       format("%.2f times its time", ratio), format("at most %g", MAX_RATIO),
                       ratio <= MAX_RATIO);
        }
    }
}

} // namespace

void bench_routes(const Settings &settings)
{
    with_gpu(settings, "routes", race_routes);
}
