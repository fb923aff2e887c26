/* What a GPU's driver costs without xover: the figures that its cost model and its modelled device
 * rest on. */
#include "tools/bench/gpu/gpu.h"

#include <algorithm>
#include <cstring>

namespace
{

constexpr size_t COPIED_BYTES = 64 << 20;

void time_small_things(const Settings &settings, const Gpu &gpu)
{
    CUevent event;
    CUDA(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
    auto launch = [&] { gpu.launch_add(gpu.stream, gpu.in, gpu.out, 1, {1, 32, 4}); };
    auto wait = [&] { CUDA(cuStreamSynchronize, gpu.stream); };
    std::vector<Contestant> contestants = {
        contestant("a launch", launch),
        contestant("a launch and its wait", [&] { launch(), wait(); }),
        contestant("recording an event", [&] { CUDA(cuEventRecord, event, gpu.stream); }),
        contestant("pushing and popping a context", [&] {
            CUcontext popped;
            CUDA(cuCtxPushCurrent_v2, gpu.context);
            CUDA(cuCtxPopCurrent_v2, &popped);
        })};
    for (Contestant &next : contestants)
        next.leave = wait;
    race(contestants, settings.rehearse ? 1 : 9);
    CUDA(cuEventDestroy_v2, event);
    for (size_t i = 0; !settings.rehearse && i < contestants.size(); i++)
        record_remark(contestants[i].team, format_time(median(contestants[i].samples_ns)));
}

void time_copies(const Settings &settings, const Gpu &gpu)
{
    const size_t bytes = std::min(COPIED_BYTES, gpu.elements * 4);
    std::vector<char> pageable(bytes, 1);
    char *pinned;
    CUstream other;
    CUDA(cuMemHostAlloc, reinterpret_cast<void **>(&pinned), 2 * bytes, 0);
    CUDA(cuStreamCreate, &other, CU_STREAM_NON_BLOCKING);
    auto copy = [&](const char *from, char *to) {
        return [&, from, to] {
            if (from)
                CUDA(cuMemcpyHtoDAsync_v2, gpu.in, from, bytes, gpu.stream);
            if (to)
                CUDA(cuMemcpyDtoHAsync_v2, to, gpu.out, bytes, other);
            CUDA(cuStreamSynchronize, gpu.stream);
            CUDA(cuStreamSynchronize, other);
        };
    };
    std::vector<Contestant> contestants = {
        contestant("a pageable copy up", copy(pageable.data(), nullptr)),
        contestant("a pageable copy down", copy(nullptr, pageable.data())),
        contestant("a pinned copy up", copy(pinned, nullptr)),
        contestant("a pinned copy down", copy(nullptr, pinned)),
        contestant("pinned copies both ways at once, each", copy(pinned, pinned + bytes)),
        contestant("one thread's memcpy", [&] { memcpy(pinned, pageable.data(), bytes); })};
    race(contestants, settings.rehearse ? 1 : 5);
    CUDA(cuStreamDestroy_v2, other);
    CUDA(cuMemFreeHost, pinned);
    for (size_t i = 0; !settings.rehearse && i < contestants.size(); i++)
        record_remark(contestants[i].team,
                      format("%.1f GB/s", double(bytes) / median(contestants[i].samples_ns)));
}

} // namespace

void bench_driver(const Settings &settings)
{
    with_gpu(settings, "driver", [](const Settings &given, const Gpu &gpu) {
        time_small_things(given, gpu);
        time_copies(given, gpu);
    });
}
