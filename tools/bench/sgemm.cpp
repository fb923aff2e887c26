/* sgemm against OpenBLAS called directly, on square and skinny products. */
#include "tools/bench/bench.h"

#include <cblas.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace
{

constexpr int MIN_SIDE = 32, MAX_SIDE = 2048;
constexpr double MAX_RATIO = 1.05;

double race_product(xover_context *ctx, int m, int n, int k, const float *a, const float *b)
{
    std::vector<float> c(size_t(m) * size_t(n));
    std::vector<Contestant> contestants = {
        contestant("xover",
                   [&] {
                       check(xover_sgemm(ctx, XOVER_ROW_MAJOR, XOVER_NO_TRANSPOSE,
                                         XOVER_NO_TRANSPOSE, size_t(m), size_t(n), size_t(k), 1, a,
                                         size_t(k), b, size_t(n), 0, c.data(), size_t(n)));
                   }),
        contestant("OpenBLAS", [&] {
            cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0,
                        c.data(), n);
        })};
    const std::string shape = format("m=%d n=%d k=%d", m, n, k);
    contestants[0].run(1);
    const std::vector<float> ours = c;
    std::fill(c.begin(), c.end(), NAN);
    contestants[1].run(1);
    require(
        std::equal(c.begin(), c.end(), ours.begin(),
                   [](float one, float other) { return std::fabs(one - other) <= 1e-4f * one; }),
        "OpenBLAS and xover disagree at " + shape);
    race(contestants);
    const double xover_ns = team_ns(contestants, "xover"),
                 peer_ns = team_ns(contestants, "OpenBLAS");
    print_row(
        {shape, format_time(xover_ns), format_time(peer_ns), format("%.2f", xover_ns / peer_ns)});
    return xover_ns / peer_ns;
}

} // namespace

void bench_sgemm(const Settings &settings)
{
    const Context ctx(settings);
    check(xover_check(ctx, xover_sgemm_kernel()));
    std::vector<float> a(size_t(MAX_SIDE) * MAX_SIDE), b(a.size());
    std::minstd_rand random(1);
    for (std::vector<float> *matrix : {&a, &b})
        std::generate(matrix->begin(), matrix->end(),
                      [&] { return std::generate_canonical<float, 24>(random); });

    print_table(format("sgemm against OpenBLAS, with its %s code", openblas_get_corename()),
                {"shape", "xover", "OpenBLAS", "ratio"});
    double worst = 0;
    for (int side = MIN_SIDE; side <= MAX_SIDE; side *= 2)
        worst = std::max(worst, race_product(ctx, side, side, side, a.data(), b.data()));
    for (int side = 4 * MIN_SIDE; side <= MAX_SIDE; side *= 4) {
        worst = std::max(worst, race_product(ctx, side, MIN_SIDE, side, a.data(), b.data()));
        worst = std::max(worst, race_product(ctx, MIN_SIDE, side, side, a.data(), b.data()));
        worst = std::max(worst, race_product(ctx, side, side, MIN_SIDE, a.data(), b.data()));
    }
    record("`sgemm` against OpenBLAS", format("%.2f times its time at worst", worst),
           format("at most %g", MAX_RATIO), worst <= MAX_RATIO);
}
