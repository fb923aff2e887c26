/* sgemm and dgemm against OpenBLAS and BLIS, what libxover_blas.so costs, and how well the times of
 * products of any shape are predicted. It is a program of its own, since the other peers bring in
 * the system's BLAS, whose symbols would take the place of the raced one's. */
#include "tools/bench/bench.h"

#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <random>

namespace
{

constexpr double MAX_LARGE_RATIO = 1.05, SKINNY_SPEED_UP = 1.2;
constexpr double MAX_PASSING_NS = 15, MAX_PRELOADED_RATIO = 1.03;
constexpr double LEARNING_NS = 300e6; /* of calls, before a preloaded shape is timed */
constexpr double MAX_ERROR = 2, LEAST_PART_WITHIN = 0.95;
/* Random shapes are drawn again if a matrix or the product would be larger than these. */
constexpr size_t MAX_ELEMENTS = size_t(1) << 25, MAX_EXTENT = 50000, RANDOM_SHAPES = 200;
constexpr double MAX_RANDOM_SIZE = 0x1p32;

struct Shape {
    size_t m, n, k;
    bool transpose_a = false, transpose_b = false;

    std::string text() const
    {
        return format("m=%zu n=%zu k=%zu%s%s", m, n, k, transpose_a ? " transpose_a=1" : "",
                      transpose_b ? " transpose_b=1" : "");
    }
};

const std::vector<Shape> LARGE = {{512, 512, 512}, {1000, 1000, 1000}, {2048, 2048, 2048}};
const std::vector<Shape> SKINNY = {{512, 32, 512},   {32, 512, 512},   {2048, 32, 2048},
                                   {32, 2048, 2048}, {2048, 2048, 32}, {1, 2048, 2048},
                                   {32, 32, 50000}};

/* From the folder in XOVER_BENCH_BLAS, such as a conda environment's lib; else the system's. */
void *open_peer(const char *file)
{
    const char *folder = getenv("XOVER_BENCH_BLAS");
    return dlopen(folder ? format("%s/%s", folder, file).c_str() : file, RTLD_NOW);
}

std::string version_of(void *library, const char *function)
{
    return reinterpret_cast<const char *(*)()>(dlsym(library, function))();
}

template <typename Real> struct Products {
    static constexpr bool IS_SINGLE = sizeof(Real) == sizeof(float);
    const xover_kernel *kernel = IS_SINGLE ? xover_sgemm_kernel() : xover_dgemm_kernel();
    std::vector<Real> a, b, c;

    explicit Products(size_t elements) : a(elements), b(elements), c(elements)
    {
        std::minstd_rand random(1);
        for (std::vector<Real> *matrix : {&a, &b})
            std::generate(matrix->begin(), matrix->end(),
                          [&] { return std::generate_canonical<Real, 24>(random); });
    }

    void call(xover_context *ctx, Shape shape, const xover_call_options *options)
    {
        const uint64_t extents[] = {shape.m, shape.n, shape.k, shape.transpose_a,
                                    shape.transpose_b};
        const xover_value arguments[] = {
            IS_SINGLE ? xover_f32(1) : xover_f64(1),
            xover_rows(a.data(), (shape.transpose_a ? shape.m : shape.k) * sizeof(Real)),
            xover_rows(b.data(), (shape.transpose_b ? shape.k : shape.n) * sizeof(Real)),
            xover_f64(0), xover_rows(c.data(), shape.n * sizeof(Real))};
        check(xover_call(ctx, kernel, extents, arguments, options));
    }

    Contestant by_library(const char *team, void *library, Shape shape)
    {
        using Gemm = void(int, int, int, int, int, int, Real, const Real *, int, const Real *, int,
                          Real, Real *, int);
        Gemm *gemm =
            reinterpret_cast<Gemm *>(dlsym(library, format("cblas_%s", kernel->name).c_str()));
        require(gemm, format("%s has no CBLAS interface", team));
        const int m = int(shape.m), n = int(shape.n), k = int(shape.k);
        return contestant(team, [=] {
            gemm(XOVER_ROW_MAJOR, XOVER_NO_TRANSPOSE, XOVER_NO_TRANSPOSE, m, n, k, 1, a.data(), k,
                 b.data(), n, 0, c.data(), n);
        });
    }

    void require_agreement(std::vector<Contestant> &contestants, Shape shape)
    {
        contestants[0].run(1);
        const std::vector<Real> first(c.begin(), c.begin() + ptrdiff_t(shape.m * shape.n));
        for (Contestant &other : contestants) {
            std::fill_n(c.begin(), first.size(), NAN);
            other.run(1);
            require(std::equal(first.begin(), first.end(), c.begin(),
                               [](Real one, Real two) {
                                   return std::fabs(one - two) <= Real(1e-4) * one;
                               }),
                    other.team + " disagrees at " + shape.text());
        }
    }
};

/* The fastest of xover's own schedules that the calibration kept: what runs without a CBLAS. */
template <typename Real>
std::string own_schedule(xover_context *ctx, Products<Real> &products, Shape shape)
{
    const uint64_t extents[] = {shape.m, shape.n, shape.k, 0, 0};
    xover_decision best = {}, decision = {};
    decision.struct_size = sizeof decision;
    for (size_t i = 0; i < products.kernel->variant_count; i++) {
        const xover_variant &variant = products.kernel->variants[i];
        xover_call_options options = {};
        options.struct_size = sizeof options;
        options.device = "cpu";
        options.schedule = variant.name;
        if (variant.function &&
            xover_decide(ctx, products.kernel, extents, nullptr, &options, &decision) == XOVER_OK &&
            decision.predicted_ns > 0 &&
            (best.predicted_ns == 0 || decision.predicted_ns < best.predicted_ns))
            best = decision;
    }
    require(best.predicted_ns > 0,
            "none of xover's own variants was measured near " + shape.text());
    return best.schedule;
}

/* Gives the times of xover's own code over OpenBLAS's. */
template <typename Real>
std::vector<double> race_shapes(xover_context *ctx, const std::vector<Shape> &shapes,
                                void *openblas, void *blis)
{
    Products<Real> products(2048 * 2048);
    std::vector<double> ratios;
    for (const Shape shape : shapes) {
        const std::string schedule = own_schedule(ctx, products, shape);
        xover_call_options pinned = {};
        pinned.struct_size = sizeof pinned;
        pinned.device = "cpu";
        pinned.schedule = schedule.c_str();
        std::vector<Contestant> all = {
            products.by_library("OpenBLAS", openblas, shape),
            contestant("xover", [&] { products.call(ctx, shape, &pinned); })};
        if (blis)
            all.push_back(products.by_library("BLIS", blis, shape));
        products.require_agreement(all, shape);
        race(all);
        const double ns = team_ns(all, "xover");
        ratios.push_back(ns / team_ns(all, "OpenBLAS"));
        print_row({products.kernel->name, shape.text(), format_time(ns),
                   format("%.2f", ratios.back()),
                   blis ? format("%.2f", ns / team_ns(all, "BLIS")) : "-"});
    }
    return ratios;
}

template <typename Real> void race_peers(xover_context *ctx, void *openblas, void *blis)
{
    const char *name = Products<Real>(0).kernel->name;
    const std::vector<double> large = race_shapes<Real>(ctx, LARGE, openblas, blis);
    const double worst = *std::max_element(large.begin(), large.end());
    const double speed_up = 1 / geometric_mean(race_shapes<Real>(ctx, SKINNY, openblas, blis));
    record(format("xover's own `%s` against OpenBLAS, large", name),
           format("%.2f times its time at worst", worst), format("at most %g", MAX_LARGE_RATIO),
           worst <= MAX_LARGE_RATIO);
    record(format("xover's own `%s` against OpenBLAS, skinny", name),
           format("%.2f times as fast, in geometric mean", speed_up),
           format("at least %g", SKINNY_SPEED_UP), speed_up >= SKINNY_SPEED_UP);
}

template <typename Real> void audit_predictions(xover_context *ctx)
{
    Products<Real> products(MAX_ELEMENTS);
    std::mt19937 random(1);
    auto draw = [&] {
        return size_t(std::pow(MAX_EXTENT + 1.0, std::generate_canonical<double, 32>(random)));
    };
    std::vector<double> errors;
    while (errors.size() < RANDOM_SHAPES) {
        const Shape shape = {draw(), draw(), draw(), random() % 2 == 1, random() % 2 == 1};
        if (std::max({shape.m * shape.n, shape.m * shape.k, shape.n * shape.k}) > MAX_ELEMENTS ||
            double(shape.m * shape.n * shape.k) > MAX_RANDOM_SIZE)
            continue;
        const uint64_t extents[] = {shape.m, shape.n, shape.k, shape.transpose_a,
                                    shape.transpose_b};
        xover_decision decision = {};
        decision.struct_size = sizeof decision;
        check(xover_decide(ctx, products.kernel, extents, nullptr, nullptr, &decision));
        require(decision.predicted_ns > 0, "there are no results for " + shape.text());
        std::vector<Contestant> alone = {
            contestant("xover", [&] { products.call(ctx, shape, nullptr); })};
        race(alone, 3);
        const double ns = team_ns(alone, "xover");
        errors.push_back(std::max(ns / decision.predicted_ns, decision.predicted_ns / ns));
        if (errors.back() > MAX_ERROR)
            print_row({products.kernel->name, shape.text(), decision.schedule,
                       format_time(decision.predicted_ns), format_time(ns)});
    }
    std::sort(errors.begin(), errors.end());
    const double part =
        double(std::upper_bound(errors.begin(), errors.end(), MAX_ERROR) - errors.begin()) /
        double(errors.size());
    record(format("`%s` predicted within %g times, at %zu random shapes", products.kernel->name,
                  MAX_ERROR, errors.size()),
           format("%.0f%%; the median is %.2f times, the worst %.1f", 100 * part, median(errors),
                  errors.back()),
           format("at least %g%%", 100 * LEAST_PART_WITHIN), part >= LEAST_PART_WITHIN);
}

void bench_gemm(const Settings &settings)
{
    const Context ctx(settings);
    setenv("BLIS_NUM_THREADS", std::to_string(core_count()).c_str(), 0); /* its default is one */
    void *openblas = open_peer("libopenblas.so.0"), *blis = open_peer("libblis.so.4");
    if (!openblas)
        return record_remark("gemm", "not measured: install OpenBLAS");
    print_table(format("xover's own gemm against %s, and BLIS %s",
                       version_of(openblas, "openblas_get_config").c_str(),
                       blis ? version_of(blis, "bli_info_get_version_str").c_str() : "(absent)"),
                {"kernel", "shape", "xover", "over OpenBLAS", "over BLIS"});
    race_peers<float>(ctx, openblas, blis);
    race_peers<double>(ctx, openblas, blis);
}

/* The library finds the first BLAS that was loaded, since the benchmark is linked with none. */
void bench_preload(const Settings &settings)
{
    setenv("XOVER_DB", settings.database.c_str(), 1);
    void *openblas = open_peer("libopenblas.so.0"), *library = dlopen(BLAS_LIBRARY, RTLD_NOW);
    if (!openblas)
        return record_remark("preload", "not measured: install OpenBLAS");
    require(library, "libxover_blas.so could not be loaded");
    std::vector<Shape> shapes = {{1, 1, 1},       {4, 4, 4},         {16, 16, 16},
                                 {48, 48, 48},    {64, 64, 64},      {100, 100, 100},
                                 {256, 256, 256}, {1000, 1000, 1000}};
    shapes.insert(shapes.end(), SKINNY.begin(), SKINNY.end());
    Products<double> products(2048 * 2048);
    print_table("dgemm through libxover_blas.so", {"shape", "OpenBLAS", "through xover", "ratio"});
    size_t slower_count = 0;
    for (const Shape &shape : shapes) {
        std::vector<Contestant> both = {products.by_library("OpenBLAS", openblas, shape),
                                        products.by_library("xover", library, shape)};
        products.require_agreement(both, shape);
        for (const double end_ns = now_ns() + LEARNING_NS; now_ns() < end_ns;)
            both[1].run(1);
        race(both, 15);
        const double own_ns = team_ns(both, "OpenBLAS"), ns = team_ns(both, "xover");
        print_row(
            {shape.text(), format_time(own_ns), format_time(ns), format("%.2f", ns / own_ns)});
        slower_count += ns > std::max(own_ns + MAX_PASSING_NS, own_ns * MAX_PRELOADED_RATIO);
        if (&shape == shapes.data())
            record("passing a BLAS call on", format("%.1f ns", ns - own_ns),
                   format("at most %g ns", MAX_PASSING_NS), ns - own_ns <= MAX_PASSING_NS);
    }
    record("shapes that `libxover_blas.so` slows by over 15 ns and 3%",
           format("%zu of %zu", slower_count, shapes.size()), "none", slower_count == 0);
}

void bench_predictions(const Settings &settings)
{
    const Context ctx(settings);
    print_table(format("Products whose time is predicted more than %g times wrong", MAX_ERROR),
                {"kernel", "shape", "schedule", "predicted", "measured"});
    audit_predictions<double>(ctx);
}

} // namespace

int main(int argc, char **argv)
try {
    require(argc == 3, "usage: xover_bench_blas DATABASE gemm|preload|shapes");
    require(!dlsym(RTLD_DEFAULT, "dgemm_"), "another BLAS is loaded already");
    const std::string section = argv[2];
    (section == "gemm"      ? bench_gemm
     : section == "preload" ? bench_preload
                            : bench_predictions)({argv[1], {}});
    print_records();
    return 0;
} catch (const std::exception &error) {
    fprintf(stderr, "benchmark: %s\n", error.what());
    return 1;
}
