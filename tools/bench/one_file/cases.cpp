/* Each case as calls of one-file kernels. Sides are near PolyBench's medium and large ones. */
#include "tools/bench/one_file/cases.h"

#include "polybench.xover.h"
#include "solver.xover.h"
#include "streams.xover.h"
#include "video.xover.h"

#include <algorithm>

#define NESTS(name) serial_##name, parallel_##name
#define RUN [](xover_context * ctx, size_t n, void *const *arrays)
#define VECTOR(index) (static_cast<double *>(arrays[index]))
#define MATRIX(index) VECTOR(index), n * sizeof(double)
#define WORDS(index) (static_cast<int32_t *>(arrays[index]))
#define BYTES(index) (static_cast<uint8_t *>(arrays[index]))

namespace
{

void decode(xover_context *ctx, size_t n, void *const *arrays)
{
    check(nv12_to_rgb(ctx, 16 * n, 9 * n, BYTES(0), 16 * n, BYTES(1), 16 * n, BYTES(3), 48 * n));
}

void scale(xover_context *ctx, size_t n, void *const *arrays)
{
    check(bilinear(ctx, 16 * n, 9 * n, BYTES(3), 48 * n, 32 * n / 3, 6 * n, BYTES(4), 32 * n));
}

void filter(xover_context *ctx, size_t n, void *const *arrays)
{
    check(filter_5x5(ctx, 32 * n / 3, 6 * n, WORDS(2), BYTES(4), 32 * n, BYTES(5), 32 * n));
}

} // namespace

const std::vector<Case> &one_file_cases()
{
    const std::vector<int> lengths = {1 << 14, 1 << 25}, frames = {30, 120};
    /* clang-format off */
    static const std::vector<Case> cases = {
        {"copy", Group::STREAM, lengths, {stream_copy_kernel()}, "vv", NESTS(copy),
         RUN { check(stream_copy(ctx, n, VECTOR(0), VECTOR(1))); }},
        {"mul", Group::STREAM, lengths, {stream_mul_kernel()}, "vv", NESTS(mul),
         RUN { check(stream_mul(ctx, n, ALPHA, VECTOR(0), VECTOR(1))); }},
        {"add", Group::STREAM, lengths, {stream_add_kernel()}, "vvv", NESTS(add),
         RUN { check(stream_add(ctx, n, VECTOR(0), VECTOR(1), VECTOR(2))); }},
        {"triad", Group::STREAM, lengths, {stream_triad_kernel()}, "vvv", NESTS(triad),
         RUN { check(stream_triad(ctx, n, ALPHA, VECTOR(0), VECTOR(1), VECTOR(2))); }},
        {"dot", Group::STREAM, lengths, {stream_dot_kernel()}, "vv1", NESTS(dot),
         RUN { check(stream_dot(ctx, n, VECTOR(0), VECTOR(1), VECTOR(2))); }},
        {"gemm", Group::OTHER, {220, 800}, {gemm_kernel()}, "mmm", NESTS(gemm),
         RUN { check(gemm(ctx, n, ALPHA, BETA, MATRIX(0), MATRIX(1), MATRIX(2))); }},
        {"2mm", Group::OTHER, {220, 800}, {gemm_kernel()}, "mmmmm", NESTS(two_products), RUN {
             check(gemm(ctx, n, ALPHA, 0, MATRIX(0), MATRIX(1), MATRIX(3)));
             check(gemm(ctx, n, 1, BETA, MATRIX(3), MATRIX(2), MATRIX(4)));
         }},
        {"syrk", Group::OTHER, {220, 800}, {syrk_kernel()}, "mm", NESTS(syrk),
         RUN { check(syrk(ctx, n, ALPHA, BETA, MATRIX(0), MATRIX(1))); }},
        {"atax", Group::OTHER, {400, 2000}, {atax_kernel()}, "mvv", NESTS(atax), RUN {
             std::fill_n(VECTOR(2), n, 0);
             check(atax(ctx, n, MATRIX(0), VECTOR(1), VECTOR(2)));
         }},
        {"mvt", Group::OTHER, {400, 2000}, {mvt_rows_kernel(), mvt_columns_kernel()}, "mvvvv",
         NESTS(mvt), RUN {
             check(mvt_rows(ctx, n, MATRIX(0), VECTOR(1), VECTOR(3)));
             check(mvt_columns(ctx, n, MATRIX(0), VECTOR(2), VECTOR(4)));
         }},
        {"gesummv", Group::OTHER, {250, 1300}, {gesummv_kernel()}, "mmvv", NESTS(gesummv),
         RUN { check(gesummv(ctx, n, ALPHA, BETA, MATRIX(0), MATRIX(1), VECTOR(2), VECTOR(3))); }},
        {"jacobi-1d", Group::STENCIL, {400, 2000}, {jacobi_1d_kernel()}, "vv", NESTS(jacobi_1d), RUN {
             check(jacobi_1d(ctx, n, VECTOR(0), VECTOR(1)));
             check(jacobi_1d(ctx, n, VECTOR(1), VECTOR(0)));
         }},
        {"jacobi-2d", Group::STENCIL, {250, 1300}, {jacobi_2d_kernel()}, "mm", NESTS(jacobi_2d), RUN {
             check(jacobi_2d(ctx, n, MATRIX(0), MATRIX(1)));
             check(jacobi_2d(ctx, n, MATRIX(1), MATRIX(0)));
         }},
        {"heat-3d", Group::STENCIL, {40, 120}, {heat_3d_kernel()}, "cc", NESTS(heat_3d), RUN {
             check(heat_3d(ctx, n, MATRIX(0), MATRIX(1)));
             check(heat_3d(ctx, n, MATRIX(1), MATRIX(0)));
         }},
        {"fdtd-2d", Group::STENCIL, {220, 1100}, {fdtd_electric_kernel(), fdtd_magnetic_kernel()},
         "mmm", NESTS(fdtd_2d), RUN {
             check(fdtd_electric(ctx, n, ALPHA, MATRIX(0), MATRIX(1), MATRIX(2)));
             check(fdtd_magnetic(ctx, n, MATRIX(1), MATRIX(2), MATRIX(0)));
         }},
        {"heat", Group::STENCIL, {40, 160}, {heat_kernel()}, "cc", NESTS(heat), RUN {
             check(heat(ctx, n, n, n, RATE, MATRIX(0), MATRIX(1)));
             check(heat(ctx, n, n, n, RATE, MATRIX(1), MATRIX(0)));
         }},
        {"spmv", Group::OTHER, {1 << 14, 1 << 20}, {spmv_kernel()}, "sievv", NESTS(spmv),
         RUN { check(spmv(ctx, n, WORDS(0), WORDS(1), VECTOR(2), VECTOR(3), VECTOR(4))); }},
        {"axpby", Group::OTHER, {1 << 14, 1 << 22}, {axpby_kernel()}, "vv", NESTS(axpby),
         RUN { check(axpby(ctx, n, ALPHA, VECTOR(0), BETA, VECTOR(1))); }},
        {"nv12", Group::VIDEO, frames, {nv12_to_rgb_kernel()}, "fftfff", NESTS(nv12), decode},
        {"bilinear", Group::VIDEO, frames, {bilinear_kernel()}, "fftfff", NESTS(bilinear), scale},
        {"filter", Group::VIDEO, frames, {filter_5x5_kernel()}, "fftfff", NESTS(filter), filter},
        {"pipeline", Group::OTHER, {120}, {nv12_to_rgb_kernel(), bilinear_kernel(), filter_5x5_kernel()},
         "fftfff", NESTS(pipeline), RUN {
             decode(ctx, n, arrays);
             scale(ctx, n, arrays);
             filter(ctx, n, arrays);
         }},
    };
/* clang-format on */
return cases;
}
