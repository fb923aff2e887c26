/* gemm in four precisions: descriptions and references. */
#include "kernels/blas/blocked.h"
#include "kernels/blas/libraries.h"

static void real_reference(xover_type type, const xover_work *work)
{
    const uint64_t *shape = work->shape;
    const xover_value *arguments = work->arguments;
    const double alpha = read_real(type, &arguments[ALPHA], 0);
    const double beta = read_real(type, &arguments[BETA], 0);
    for (size_t y = 0; y < shape[M]; y++) {
        void *c = row_of(&arguments[C], y);
        for (size_t x = 0; x < shape[N]; x++) {
            double sum = 0;
            for (size_t i = 0; i < shape[K] && alpha != 0; i++)
                sum += read_element(type, &arguments[A], shape[TRANSPOSE_A], y, i) *
                       read_element(type, &arguments[B], shape[TRANSPOSE_B], i, x);
            const double kept = beta != 0 ? beta * read_real(type, c, x) : 0;
            write_real(type, c, x, shape[K] ? alpha * sum + kept : kept);
        }
    }
}

static void complex_reference(xover_type type, const xover_work *work)
{
    const uint64_t *shape = work->shape;
    const xover_value *arguments = work->arguments;
    const struct number alpha = complex_scalar(type, arguments, ALPHA, ALPHA_IMAGINARY);
    const struct number beta = complex_scalar(type, arguments, BETA, BETA_IMAGINARY);
    const size_t k = is_zero(alpha) ? 0 : shape[K];
    for (size_t y = 0; y < shape[M]; y++) {
        for (size_t x = 0; x < shape[N]; x++) {
            struct number sum = {0, 0}, result = {0, 0};
            for (size_t i = 0; i < k; i++)
                sum = add_product(sum,
                                  complex_element(type, &arguments[A], shape[TRANSPOSE_A],
                                                  arguments[CONJUGATE_A].u32, y, i),
                                  complex_element(type, &arguments[B], shape[TRANSPOSE_B],
                                                  arguments[CONJUGATE_B].u32, i, x));
            if (k > 0)
                result = add_product(result, alpha, sum);
            if (!is_zero(beta))
                result = add_product(result, beta,
                                     complex_element(type, &arguments[C], false, false, y, x));
            write_real(type, row_of(&arguments[C], y), 2 * x, result.real);
            write_real(type, row_of(&arguments[C], y), 2 * x + 1, result.imaginary);
        }
    }
}

/* A beta of 0 takes another path in every variant. */
static void generate_real(const uint64_t *shape, xover_value *arguments, uint64_t seed)
{
    (void)shape;
    if (seed % 4 == 0)
        arguments[BETA] = xover_u64(0);
}

/* Complex products cancel, so their tolerance is absolute, and alpha keeps the results near 1. */
static void generate_complex(xover_type type, const uint64_t *shape, xover_value *arguments,
                             uint64_t seed)
{
    const double k = shape[K] ? (double)shape[K] : 1;
    write_real(type, &arguments[ALPHA], 0, read_real(type, &arguments[ALPHA], 0) / k);
    write_real(type, &arguments[ALPHA_IMAGINARY], 0,
               read_real(type, &arguments[ALPHA_IMAGINARY], 0) / k);
    if (seed % 4 == 0)
        arguments[BETA] = arguments[BETA_IMAGINARY] = xover_u64(0);
}

#define DIMENSIONS                                                                  \
    {                                                                               \
        [M] = {.name = "m"}, [N] = {.name = "n"}, [K] = {.name = "k"},              \
        [TRANSPOSE_A] = {.name = "transpose_a", .is_mode = true}, [TRANSPOSE_B] = { \
            .name = "transpose_b",                                                  \
            .is_mode = true                                                         \
        }                                                                           \
    }

/* `length` makes a row's elements from its numbers. */
#define ARGUMENTS(real, length)                                           \
    [ALPHA] = {.name = "alpha", .type = (real), .low = 0.5, .high = 1},   \
    [A] = {.name = "a",                                                   \
           .type = (real),                                                \
           .access = XOVER_READ,                                          \
           .elements = length("transpose_a ? m : k"),                     \
           .rows = "transpose_a ? k : m"},                                \
    [B] = {.name = "b",                                                   \
           .type = (real),                                                \
           .access = XOVER_READ,                                          \
           .elements = length("transpose_b ? k : n"),                     \
           .rows = "transpose_b ? n : k"},                                \
    [BETA] = {.name = "beta", .type = (real), .low = 0.25, .high = 0.75}, \
    [C] = {.name = "c",                                                   \
           .type = (real),                                                \
           .access = XOVER_READ_WRITE,                                    \
           .elements = length("n"),                                       \
           .rows = "m"}
#define REALS(numbers) numbers
#define PAIRS(numbers) "2 * (" numbers ")"

#define TILED_VARIANT(routine, unit, unit_needed)                         \
    {.name = #unit,                                                       \
     .backend = XOVER_CPU,                                                \
     .version = routine##_version_##unit,                                 \
     .vector_unit = (unit_needed),                                        \
     .parameters = {[TILE_H] = {.name = "tile_h", .values = "384, 96"},   \
                    [TILE_W] = {.name = "tile_w", .values = "64, 1024"}}, \
     .constraint = "tile_h * tile_w < 262144",                            \
     .function = routine##_##unit,                                        \
     .items = "ceil_div(m, tile_h) * ceil_div(n, tile_w)",                \
     .tile_items = "1"},

/* The block of B is to stay in the second-level cache, whose size the calibration thus finds. */
#define LARGE_VARIANT(routine, unit, unit_needed)                                      \
    {.name = #unit "_large",                                                           \
     .backend = XOVER_CPU,                                                             \
     .version = routine##_version_##unit,                                              \
     .vector_unit = (unit_needed),                                                     \
     .parameters = {[KEPT_KB] = {.name = "kept_kb", .values = "512, 192"}},            \
     .accepts = "min(m, min(n, k)) > 32",                                              \
     .function = routine##_large_##unit,                                               \
     .items = "threads * ceil_div(m * n, threads * " TEXT_OF(LARGE_TILE_ELEMENTS) ")", \
     .tile_items = "1"},

#define ALONG_K_VARIANT(routine, real, unit, unit_needed)  \
    {.name = #unit "_along_k",                             \
     .backend = XOVER_CPU,                                 \
     .version = routine##_version_##unit,                  \
     .vector_unit = (unit_needed),                         \
     .accepts = "m * n <= " TEXT_OF(MAX_PARTIAL_ELEMENTS), \
     .function = routine##_along_k_##unit,                 \
     .items = "ceil_div(k, " TEXT_OF(STRETCH_OF_K) ")",    \
     .partial_bytes = MAX_PARTIAL_ELEMENTS * sizeof(real), \
     .combine = routine##_combine_##unit},

#define sgemm_TILED(unit, unit_needed) TILED_VARIANT(sgemm, unit, unit_needed)
#define dgemm_TILED(unit, unit_needed) TILED_VARIANT(dgemm, unit, unit_needed)
#define sgemm_LARGE(unit, unit_needed) LARGE_VARIANT(sgemm, unit, unit_needed)
#define dgemm_LARGE(unit, unit_needed) LARGE_VARIANT(dgemm, unit, unit_needed)
#define sgemm_ALONG_K(unit, unit_needed) ALONG_K_VARIANT(sgemm, float, unit, unit_needed)
#define dgemm_ALONG_K(unit, unit_needed) ALONG_K_VARIANT(dgemm, double, unit, unit_needed)

#define OPENCL_VARIANT(routine, real_bytes)                                                     \
    {                                                                                           \
        .name = "tiled", .backend = XOVER_OPENCL,                                               \
        .parameters = {{.name = "tile_w", .values = "64, 32, 16"}}, .source = routine##_opencl, \
        .launches = {                                                                           \
            {.entry = "gemm",                                                                   \
             .groups = {"ceil_div(m, tile_w) * ceil_div(n, tile_w)"},                           \
             .group_size = {"tile_w / 4", "tile_w / 4"},                                        \
             .local_bytes = "2 * 16 * (tile_w + 4) * " #real_bytes}                             \
        }                                                                                       \
    }

#define CUDA_VARIANT(routine, tile)                                              \
    {                                                                            \
        .name = "tiled_" #tile, .backend = XOVER_CUDA, .source = routine##_cuda, \
        .ptx = routine##_ptx, .launches = {                                      \
            {.entry = "gemm_" #tile,                                             \
             .groups = {"ceil_div(m, " #tile ") * ceil_div(n, " #tile ")"},      \
             .group_size = {"256"}}                                              \
        }                                                                        \
    }

/* A first launch leaves the product of each stretch of k in scratch memory, and a second adds them
 * up in order. */
#define STRETCHES "min(k / 256 + 1, 256)" /* as in the devices' sources */
#define DEVICE_ALONG_K(real_bytes, tile, ...)                                               \
    .name = "along_k", .accepts = "m * n <= " TEXT_OF(MAX_PARTIAL_ELEMENTS),                \
    .scratch_bytes = STRETCHES " * m * n * " #real_bytes,                                   \
    .launches = {{.entry = "gemm_stretches",                                                \
                  .groups = {"ceil_div(m, " #tile ") * ceil_div(n, " #tile ")", STRETCHES}, \
                  __VA_ARGS__},                                                             \
                 {.entry = "gemm_sum", .groups = {"ceil_div(m * n, 32)"}, .group_size = {"32"}}}

#define OPENCL_ALONG_K(routine, real_bytes)                                            \
    {                                                                                  \
        .backend = XOVER_OPENCL, .gpu_only = true, .source = routine##_opencl,         \
        .parameters = {{.name = "tile_w", .values = "32, 16"}},                        \
        DEVICE_ALONG_K(real_bytes, tile_w, .group_size = {"tile_w / 4", "tile_w / 4"}, \
                       .local_bytes = "2 * 16 * (tile_w + 4) * " #real_bytes)          \
    }

#define CUDA_ALONG_K(routine, real_bytes)                                      \
    {                                                                          \
        .backend = XOVER_CUDA, .source = routine##_cuda, .ptx = routine##_ptx, \
        DEVICE_ALONG_K(real_bytes, 64, .group_size = {"256"})                  \
    }

#define SQUARE "m = cbrt(size), n = m, k = m"
#define CUBE(side) ((uint64_t)(side) * (side) * (side))

#define SQUARE_SERIES(largest, largest_transposed)                                      \
    {"default", SQUARE, CUBE(8), CUBE(largest)},                                        \
        {"transpose_a", SQUARE ", transpose_a = 1", CUBE(8), CUBE(largest_transposed)}, \
        {"transpose_b", SQUARE ", transpose_b = 1", CUBE(8), CUBE(largest_transposed)}, \
    {                                                                                   \
        "transpose_both", SQUARE ", transpose_a = 1, transpose_b = 1", CUBE(8),         \
            CUBE(largest_transposed)                                                    \
    }

#define SKINNY_SERIES                                                             \
    {                                                                             \
        "skinny", "n = 32, m = sqrt(size / n), k = m", CUBE(32), 32 * 2048 * 2048 \
    }

/* No default is the CBLAS, since it can hang or end the process: only a calibration or a pinned
 * schedule asks for it. One thread serves until there are some microseconds of work to share. */
#define REAL_GEMM(routine, real, real_bytes, tolerance)                                         \
    static void routine##_reference(const xover_work *work)                                     \
    {                                                                                           \
        real_reference(real, work);                                                             \
    }                                                                                           \
    static const xover_variant routine##_variants[] = {                                         \
        XOVER_FOR_EACH_UNIT(routine##_TILED) CBLAS_VARIANT(routine, FITS_INT(m, n, k)),         \
        OPENCL_VARIANT(routine, real_bytes),                                                    \
        CLBLAST_VARIANT(routine, "k > 0 && " FITS_CLBLAST(m, n, k)),                            \
        CUDA_VARIANT(routine, 64),                                                              \
        CUDA_VARIANT(routine, 128),                                                             \
        CUBLAS_VARIANT(routine, "k > 0 && " FITS_INT(m, n, k)),                                 \
        XOVER_FOR_EACH_UNIT(routine##_ALONG_K) XOVER_FOR_EACH_UNIT(routine##_LARGE)             \
            OPENCL_ALONG_K(routine, real_bytes),                                                \
        CUDA_ALONG_K(routine, real_bytes)};                                                     \
    const xover_kernel routine##_description = {                                                \
        .struct_size = sizeof(xover_kernel),                                                    \
        .name = #routine,                                                                       \
        .dimensions = DIMENSIONS,                                                               \
        .arguments = {ARGUMENTS(real, REALS)},                                                  \
        .requirement = "transpose_a <= 1 && transpose_b <= 1",                                  \
        .reference = routine##_reference,                                                       \
        .relative_tolerance = (tolerance),                                                      \
        .generate = generate_real,                                                              \
        .series = {SQUARE_SERIES(2048, 1024),                                                   \
                   SKINNY_SERIES,                                                               \
                   {"wide", "m = 32, n = sqrt(size / m), k = n", CUBE(32), 32 * 2048 * 2048},   \
                   {"deep", "m = 8, n = 8, k = size / 64", CUBE(32), 64 * 262144},              \
                   {"shallow", "k = 2, m = sqrt(size / k), n = m", CUBE(32), 2 * 2048 * 2048}}, \
        .defaults = {{"m * n * k < 1048576", "cpu", "threads=1"},                               \
                     {"m * n < 262144", "cpu", "tile_h=96 tile_w=64"},                          \
                     {"min(m, min(n, k)) > 128", "cpu", "kept_kb=512"},                         \
                     {NULL, "cpu", "tile_h=384 tile_w=64"}},                                    \
        .variants = routine##_variants,                                                         \
        .variant_count = XOVER_COUNT(routine##_variants),                                       \
        .divisible = "m, n"}

#define COMPLEX_GEMM(routine, real, tolerance)                                                   \
    static void routine##_reference(const xover_work *work)                                      \
    {                                                                                            \
        complex_reference(real, work);                                                           \
    }                                                                                            \
    static void routine##_generate(const uint64_t *shape, xover_value *arguments, uint64_t seed) \
    {                                                                                            \
        generate_complex(real, shape, arguments, seed);                                          \
    }                                                                                            \
    static const xover_variant routine##_variants[] = {                                          \
        BLOCKED_VARIANT(routine, "m"), CBLAS_VARIANT(routine, FITS_INT(m, n, k)),                \
        CLBLAST_VARIANT(routine, "k > 0 && " FITS_CLBLAST(m, n, k)),                             \
        CUBLAS_VARIANT(routine, "k > 0 && " FITS_INT(m, n, k))};                                 \
    const xover_kernel routine##_description = {                                                 \
        .struct_size = sizeof(xover_kernel),                                                     \
        .name = #routine,                                                                        \
        .dimensions = DIMENSIONS,                                                                \
        .arguments = {ARGUMENTS(real, PAIRS),                                                    \
                      [ALPHA_IMAGINARY] =                                                        \
                          {.name = "alpha_imaginary", .type = (real), .low = -1, .high = 1},     \
                      [BETA_IMAGINARY] =                                                         \
                          {.name = "beta_imaginary", .type = (real), .low = -0.5, .high = 0.5},  \
                      [CONJUGATE_A] = FLAG_ARGUMENT("conjugate_a"),                              \
                      [CONJUGATE_B] = FLAG_ARGUMENT("conjugate_b")},                             \
        .requirement = "transpose_a <= 1 && transpose_b <= 1",                                   \
        .reference = routine##_reference,                                                        \
        .absolute_tolerance = (tolerance),                                                       \
        .generate = routine##_generate,                                                          \
        .series = {SQUARE_SERIES(1024, 768), SKINNY_SERIES},                                     \
        .variants = routine##_variants,                                                          \
        .variant_count = XOVER_COUNT(routine##_variants),                                        \
        .divisible = "m, n"}

/* The tolerances suit the test values, which have one sign. TF32, with errors near 5e-4, does not
 * pass, nor does single precision for double. */
REAL_GEMM(sgemm, XOVER_F32, 4, 2e-5);
REAL_GEMM(dgemm, XOVER_F64, 8, 1e-13);
COMPLEX_GEMM(cgemm, XOVER_F32, 2e-5);
COMPLEX_GEMM(zgemm, XOVER_F64, 1e-13);
