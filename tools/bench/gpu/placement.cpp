/* The dispatched call beside each forced device, at sizes that calibration does not visit. */
#include "tools/bench/gpu/gpu.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <thread>

namespace
{

constexpr size_t MOST_ELEMENTS = 8 << 20;
constexpr double NEAR_RATIO = 1.1, MIN_NEAR_SHARE = 0.95;

using Options = const xover_call_options *;

xover_value rows(xover_value array, size_t side)
{
    return array.buffer ? array : xover_rows(array.data, 4 * side);
}

/* Its arrays have side * side elements of 4 bytes, or fewer. */
const struct Case {
    const xover_kernel *(*kernel)();
    xover_status (*call)(xover_context *, size_t side, xover_value in, xover_value out, Options);
} CASES[] = {
    {xover_add_i32_kernel,
     [](xover_context *ctx, size_t side, xover_value in, xover_value out, Options options) {
         return xover_add_i32_with(ctx, side * side, in, 1, out, options);
     }},
    {xover_sum_f32_kernel,
     [](xover_context *ctx, size_t side, xover_value in, xover_value out, Options options) {
         return xover_sum_f32_with(ctx, side * side, in, out, options);
     }},
    {xover_transpose_f32_kernel,
     [](xover_context *ctx, size_t side, xover_value in, xover_value out, Options options) {
         return xover_transpose_f32_with(ctx, side, side, rows(in, side), rows(out, side), options);
     }},
    {xover_blur_u8_kernel,
     [](xover_context *ctx, size_t side, xover_value in, xover_value out, Options options) {
         return xover_blur_u8_with(ctx, side, side, 4, 6, rows(in, side), rows(out, side), options);
     }},
    {xover_sgemm_kernel,
     [](xover_context *ctx, size_t side, xover_value in, xover_value out, Options options) {
         return xover_sgemm_with(ctx, XOVER_ROW_MAJOR, XOVER_NO_TRANSPOSE, XOVER_TRANSPOSE, side,
                                 side, side, 1, rows(in, side), rows(in, side), 0, rows(out, side),
                                 options);
     }}};

struct Place {
    const char *name;
    xover_value in, out;
};

/* Keeps the GPU working, on a stream of its own, for as long as it lives. */
class OtherWork
{
  public:
    explicit OtherWork(const Gpu &gpu) : thread(&OtherWork::run, this, std::cref(gpu))
    {
    }
    ~OtherWork()
    {
        is_over = true;
        thread.join();
    }

  private:
    void run(const Gpu &gpu) const
    {
        CUstream stream;
        CUDA(cuCtxPushCurrent_v2, gpu.context);
        CUDA(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
        while (!is_over) {
            gpu.launch_add(stream, gpu.in, gpu.out, gpu.elements, {gpu.elements / 1024, 256, 4});
            CUDA(cuStreamSynchronize, stream);
        }
        CUDA(cuStreamDestroy_v2, stream);
    }

    std::atomic<bool> is_over = false;
    std::thread thread;
};

/* Gives the dispatched call's time over the best forced one's. */
double race_devices(const Settings &settings, const Gpu &gpu, const Case &each, size_t side,
                    const Place &place)
{
    std::vector<Contestant> contestants;
    xover_decision ran = {};
    ran.struct_size = sizeof ran;
    for (const char *device : {"", "cpu", "cuda:0", "opencl:0"}) {
        xover_call_options options = {};
        options.struct_size = sizeof options;
        options.device = *device ? device : nullptr;
        options.decision = *device ? nullptr : &ran;
        const xover_status status = each.call(gpu.ctx, side, place.in, place.out, &options);
        if (status == XOVER_ERROR_UNAVAILABLE && device == std::string("opencl:0"))
            continue;
        check(status);
        options.decision = nullptr;
        contestants.push_back(contestant(
            device, [=, &gpu] { check(each.call(gpu.ctx, side, place.in, place.out, &options)); }));
    }
    if (settings.rehearse)
        return 1;
    race(contestants, 3);
    double best_ns = INFINITY;
    for (size_t i = 1; i < contestants.size(); i++)
        best_ns = std::min(best_ns, median(contestants[i].samples_ns));
    print_row({each.kernel()->name, format("%zu", side), place.name, ran.device,
               format_time(team_ns(contestants, "")), format_time(team_ns(contestants, "cpu")),
               format_time(team_ns(contestants, "cuda:0")),
               format_time(team_ns(contestants, "opencl:0"))});
    return team_ns(contestants, "") / best_ns;
}

void judge_place(const Settings &settings, const Gpu &gpu, const Place &place, size_t elements)
{
    size_t count = 0, near_count = 0;
    double worst = 0;
    for (const Case &each : CASES) {
        for (size_t side = 19; side * side <= elements; side *= 5) {
            const double ratio = race_devices(settings, gpu, each, side, place);
            count++;
            near_count += ratio <= NEAR_RATIO;
            worst = std::max(worst, ratio);
        }
    }
    if (!settings.rehearse)
        record(format("dispatched calls within 10%% of the best device: %s", place.name),
               format("%zu of %zu; %.2f times its time at worst", near_count, count, worst),
               format("%.0f%%", 100 * MIN_NEAR_SHARE),
               double(near_count) >= MIN_NEAR_SHARE * double(count));
}

void judge(const Settings &settings, const Gpu &gpu)
{
    const size_t n = std::min(MOST_ELEMENTS, gpu.elements);
    std::vector<float> in(n, 1), out(n);
    void *memory;
    check(xover_host_allocate(gpu.ctx, 8 * n, &memory));
    float *pinned = static_cast<float *>(memory);
    std::fill(pinned, pinned + n, 1.0F);
    gpu.fill(gpu.in, in);
    for (const Case &each : CASES)
        check(xover_warm(gpu.ctx, each.kernel(), nullptr));
    if (!settings.rehearse)
        print_table(
            "Dispatched and forced, on " + gpu.name,
            {"kernel", "side", "data", "chosen", "dispatched", "cpu", "cuda:0", "opencl:0"});
    const Place resident = {"on the GPU", xover_in_buffer(gpu.wrap(gpu.in, n)),
                            xover_in_buffer(gpu.wrap(gpu.out, n))};
    judge_place(settings, gpu, {"pageable", xover_array(in.data()), xover_array(out.data())}, n);
    judge_place(settings, gpu, {"pinned", xover_array(pinned), xover_array(pinned + n)}, n);
    judge_place(settings, gpu, resident, n);
    {
        const OtherWork other(gpu);
        judge_place(settings, gpu,
                    {"pinned, with the GPU busy", xover_array(pinned), xover_array(pinned + n)}, n);
    }
    check(xover_buffer_destroy(resident.in.buffer));
    check(xover_buffer_destroy(resident.out.buffer));
    check(xover_host_free(gpu.ctx, memory));
}

} // namespace

void bench_placement(const Settings &settings)
{
    with_gpu(settings, "placement", judge);
}
