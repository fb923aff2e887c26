/* On a real GPU: add_i32 against the driver, streaming kernels against a device copy, and sgemm
 * against cuBLAS. */
#include "tools/bench/gpu/gpu.h"

#include <algorithm>
#include <cmath>

namespace
{

constexpr size_t ROW_PIXELS = 1024, BLUR_RADIUS = 2;
constexpr double MIN_COPY_SHARE = 0.85, MIN_TRANSPOSE_SHARE = 0.9, MIN_BLUR_SHARE = 0.6,
                 MAX_CUBLAS_RATIO = 1.05;

void against_the_driver(const Settings &settings, const Gpu &gpu)
{
    auto add = [&](uint64_t n, Geometry geometry, const int32_t *host_in, int32_t *host_out) {
        if (host_in)
            CUDA(cuMemcpyHtoDAsync_v2, gpu.in, host_in, n * 4, gpu.stream);
        gpu.launch_add(gpu.stream, gpu.in, gpu.out, n, geometry);
        if (host_out)
            CUDA(cuMemcpyDtoHAsync_v2, host_out, gpu.out, n * 4, gpu.stream);
        CUDA(cuStreamSynchronize, gpu.stream);
    };
    const size_t count = std::min(gpu.elements, OVERHEAD_MAX_ELEMENTS);
    const ByHand by_hand = {"cuda:0", gpu.wrap(gpu.in, count), gpu.wrap(gpu.out, count), add};
    bench_overhead(settings, gpu.ctx, by_hand, gpu.name);
    check(xover_buffer_destroy(by_hand.in));
    check(xover_buffer_destroy(by_hand.out));
}

void against_a_copy(const Settings &settings, const Gpu &gpu)
{
    const size_t n = gpu.elements, side = size_t(1) << int(std::log2(double(n)) / 2);
    gpu.fill(gpu.in, std::vector<float>(n, 1));
    const xover_value in = xover_in_buffer(gpu.wrap(gpu.in, n)),
                      out = xover_in_buffer(gpu.wrap(gpu.out, n));
    xover_context *ctx = gpu.ctx;
    const xover_call_options *options = &gpu.options;
    std::vector<Contestant> contestants = {
        contestant("device copy",
                   [&] {
                       CUDA(cuMemcpyDtoDAsync_v2, gpu.out, gpu.in, n * 4, gpu.stream);
                       CUDA(cuStreamSynchronize, gpu.stream);
                   }),
        contestant("transpose_f32",
                   [&] { check(xover_transpose_f32_with(ctx, side, n / side, in, out, options)); }),
        contestant("blur_u8",
                   [&] {
                       check(xover_blur_u8_with(ctx, 4 * side, n / side, 1, BLUR_RADIUS, in, out,
                                                options));
                   }),
        contestant("index_squares_i32",
                   [&] { check(xover_index_squares_i32_with(ctx, n, out, options)); }),
        contestant("add_i32", [&] { check(xover_add_i32_with(ctx, n, in, 1, out, options)); }),
        contestant("copy_rgba_f32",
                   [&] {
                       check(xover_copy_rgba_f32_with(ctx, ROW_PIXELS, n / 4 / ROW_PIXELS, in, out,
                                                      options));
                   }),
        contestant("saxpy_f32", [&] { check(xover_saxpy_f32_with(ctx, n, 2, in, out, options)); }),
        contestant("sum_f32", [&] { check(xover_sum_f32_with(ctx, n, in, out, options)); })};
    const double streams[] = {2, 2, 2, 1, 2, 2, 3, 1}; /* arrays that each reads or writes */
    for (Contestant &next : contestants)
        next.run(1);
    const std::vector<float> results = gpu.read(gpu.out, n);
    require(std::fabs(results[0] / float(n) - 1) < 1e-5f && results[n - 1] == 3,
            "the streaming kernels are wrong");
    race(contestants, settings.rehearse ? 1 : 9);
    check(xover_buffer_destroy(in.buffer));
    check(xover_buffer_destroy(out.buffer));
    if (settings.rehearse)
        return;

    print_table("Streaming on the GPU, " + format_count(n) + " elements",
                {"kernel", "GB/s", "of a device copy"});
    auto rate = [&](size_t i) {
        return streams[i] * double(n) * 4 / median(contestants[i].samples_ns);
    };
    double least = INFINITY;
    for (size_t i = 0; i < contestants.size(); i++) {
        print_row({contestants[i].team, format("%.0f", rate(i)),
                   format("%.0f%%", rate(i) / rate(0) * 100)});
        least = i > 2 ? std::min(least, rate(i) / rate(0)) : least;
    }
    record("streaming kernels against a device copy", format("%.0f%% at least", least * 100),
           format("at least %.0f%%", MIN_COPY_SHARE * 100), least >= MIN_COPY_SHARE);
    for (size_t i = 1; i <= 2; i++) {
        const double share = rate(i) / rate(0),
                     target = i == 1 ? MIN_TRANSPOSE_SHARE : MIN_BLUR_SHARE;
        record("`" + contestants[i].team + "` against a device copy", format("%.0f%%", share * 100),
               format("at least %.0f%%", target * 100), share >= target);
    }
}

using Sgemm = int(void *handle, int transpose_a, int transpose_b, int m, int n, int k,
                  const float *alpha, CUdeviceptr a, int lda, CUdeviceptr b, int ldb,
                  const float *beta, CUdeviceptr c, int ldc);

/* Squares a matrix, which comes to the same in either layout. */
double race_product(const Gpu &gpu, Sgemm *sgemm, void *handle, int side)
{
    const size_t n = size_t(side), count = n * n;
    std::vector<float> values(count);
    for (size_t i = 0; i < count; i++)
        values[i] = float(i % 7); /* so that every sum is exact */
    gpu.fill(gpu.in, values);
    const xover_value a = xover_in_buffer(gpu.wrap(gpu.in, count)),
                      c = xover_in_buffer(gpu.wrap(gpu.out, count));
    const float one = 1, zero = 0;
    std::vector<Contestant> contestants = {
        contestant("xover",
                   [&] {
                       check(xover_sgemm_with(gpu.ctx, XOVER_ROW_MAJOR, XOVER_NO_TRANSPOSE,
                                              XOVER_NO_TRANSPOSE, n, n, n, one, a, a, zero, c,
                                              &gpu.options));
                   }),
        contestant("cuBLAS", [&] {
            check_cuda(sgemm(handle, 0, 0, side, side, side, &one, gpu.in, side, gpu.in, side,
                             &zero, gpu.out, side),
                       "cublasSgemm");
            CUDA(cuStreamSynchronize, gpu.stream);
        })};
    contestants[0].run(1);
    const std::vector<float> ours = gpu.read(gpu.out, count);
    gpu.fill(gpu.out, values);
    contestants[1].run(1);
    require(ours == gpu.read(gpu.out, count), format("cuBLAS and xover disagree at n=%d", side));
    race(contestants);
    check(xover_buffer_destroy(a.buffer));
    check(xover_buffer_destroy(c.buffer));
    const double xover_ns = team_ns(contestants, "xover"), peer_ns = team_ns(contestants, "cuBLAS");
    print_row({format("%d", side), format_time(xover_ns), format_time(peer_ns),
               format("%.2f", xover_ns / peer_ns)});
    return xover_ns / peer_ns;
}

void against_cublas(const Gpu &gpu)
{
    void *library = dlopen(format("libcublas.so.%d", CUDA_VERSION / 1000).c_str(), RTLD_NOW);
    if (!library) {
        record_remark("`sgemm` against cuBLAS", "not measured: there is no cuBLAS");
        return;
    }
    void *handle;
    check_cuda(find<int(void **)>(library, "cublasCreate_v2")(&handle), "cublasCreate");
    check_cuda(find<int(void *, CUstream)>(library, "cublasSetStream_v2")(handle, gpu.stream),
               "cublasSetStream");
    print_table("sgemm against cuBLAS", {"n", "xover", "cuBLAS", "ratio"});
    double worst = 0;
    for (int side = 512; side <= 4096; side *= 2)
        worst = std::max(worst,
                         race_product(gpu, find<Sgemm>(library, "cublasSgemm_v2"), handle, side));
    record("`sgemm` against cuBLAS", format("%.2f times its time at worst", worst),
           format("at most %g", MAX_CUBLAS_RATIO), worst <= MAX_CUBLAS_RATIO);
}

} // namespace

void bench_cuda(const Settings &settings)
{
    with_gpu(settings, "cuda", [](const Settings &given, const Gpu &gpu) {
        against_the_driver(given, gpu);
        against_a_copy(given, gpu);
        if (!given.rehearse)
            against_cublas(gpu);
    });
}
