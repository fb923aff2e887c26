/* Races sum_f32 and histogram_u8 with CUB, on data that is on the GPU. */
#include "runtime.cuh"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

constexpr size_t BINS = 256, MOST_BYTES = 256 << 20, SCRATCH_BYTES = 64 << 20;
constexpr int ROUNDS = 15;
constexpr double MAX_RATIO = 1.1;

__global__ void fill(float *values, size_t n)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        values[i] = float(unsigned(i) * 2654435761U >> 8) / float(1 << 24);
}

template <typename Call> static double time_us(Call call, cudaStream_t stream)
{
    const auto start = std::chrono::steady_clock::now();
    call();
    RUNTIME(cudaStreamSynchronize(stream));
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
}

template <typename Ours, typename Theirs>
static void race(const char *kernel, size_t bytes, cudaStream_t stream, Ours ours, Theirs theirs)
{
    std::vector<double> our_us, their_us;
    for (int i = 0; i < ROUNDS; i++) {
        our_us.push_back(time_us(ours, stream));
        their_us.push_back(time_us(theirs, stream));
    }
    std::sort(our_us.begin(), our_us.end());
    std::sort(their_us.begin(), their_us.end());
    const double ratio = our_us[ROUNDS / 2] / their_us[ROUNDS / 2];
    printf("| `%s` on %zu KB, against CUB | %.1f us, %.2f times its time | at most %g | %s |\n",
           kernel, bytes >> 10, our_us[ROUNDS / 2], ratio, MAX_RATIO,
           ratio <= MAX_RATIO ? "yes" : "**no**");
}

template <typename Value> static std::vector<Value> fetch(const void *memory, size_t count)
{
    std::vector<Value> values(count);
    RUNTIME(cudaMemcpy(values.data(), memory, count * sizeof(Value), cudaMemcpyDeviceToHost));
    return values;
}

int main()
{
    xover_context *ctx;
    cudaStream_t stream;
    void *values, *ours, *theirs, *scratch;
    XOVER(xover_open(nullptr, &ctx));
    RUNTIME(cudaStreamCreate(&stream));
    RUNTIME(cudaMalloc(&values, MOST_BYTES));
    RUNTIME(cudaMalloc(&ours, 8 * BINS));
    RUNTIME(cudaMalloc(&theirs, 8 * BINS));
    RUNTIME(cudaMalloc(&scratch, SCRATCH_BYTES));
    fill<<<1024, 256, 0, stream>>>(static_cast<float *>(values), MOST_BYTES / 4);
    const xover_value in = wrap(ctx, values, MOST_BYTES, stream),
                      out = wrap(ctx, ours, 8 * BINS, stream);
    const xover_call_options options = on_gpu();
    size_t scratch_bytes = SCRATCH_BYTES;

    puts("### Targets\n\n| what | measured | target | met |\n| --- | --- | --- | --- |");
    for (size_t bytes = MOST_BYTES; bytes >= 64 << 10; bytes /= 64) {
        race(
            "sum_f32", bytes, stream,
            [&] { XOVER(xover_sum_f32_with(ctx, bytes / 4, in, out, &options)); },
            [&] {
                RUNTIME(cub::DeviceReduce::Sum(scratch, scratch_bytes, static_cast<float *>(values),
                                               static_cast<float *>(theirs), int(bytes / 4),
                                               stream));
            });
        EXPECT(std::fabs(fetch<float>(ours, 1)[0] / fetch<float>(theirs, 1)[0] - 1) < 1e-4);
        race(
            "histogram_u8", bytes, stream,
            [&] { XOVER(xover_histogram_u8_with(ctx, bytes, in, out, &options)); },
            [&] {
                RUNTIME(cub::DeviceHistogram::HistogramEven(
                    scratch, scratch_bytes, static_cast<unsigned char *>(values),
                    static_cast<unsigned *>(theirs), int(BINS + 1), 0, int(BINS), int(bytes),
                    stream));
            });
        const std::vector<unsigned> counts = fetch<unsigned>(theirs, BINS);
        EXPECT(std::equal(counts.begin(), counts.end(), fetch<uint64_t>(ours, BINS).begin()));
    }
    xover_close(ctx);
}
