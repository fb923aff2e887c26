/* sgemm: description and reference. */
#include "kernels/sgemm/libraries.h"

static double element(const xover_value *matrix, bool is_transposed, size_t row, size_t column)
{
    return is_transposed ? read_f32(row_of(matrix, column), row)
                         : read_f32(row_of(matrix, row), column);
}

static void reference(const xover_work *work)
{
    const uint64_t *shape = work->shape;
    const double alpha = work->arguments[ALPHA].f32, beta = work->arguments[BETA].f32;
    for (size_t y = 0; y < shape[M]; y++) {
        void *c = row_of(&work->arguments[C], y);
        for (size_t x = 0; x < shape[N]; x++) {
            double sum = 0;
            for (size_t i = 0; i < shape[K] && alpha != 0; i++)
                sum += element(&work->arguments[A], shape[TRANSPOSE_A], y, i) *
                       element(&work->arguments[B], shape[TRANSPOSE_B], i, x);
            const double kept = beta != 0 ? beta * read_f32(c, x) : 0;
            write_f32(c, x, (float)(shape[K] ? alpha * sum + kept : kept));
        }
    }
}

/* A beta of 0 takes another path in every variant. */
static void generate(const uint64_t *shape, xover_value *arguments, uint64_t seed)
{
    (void)shape;
    if (seed % 4 == 0)
        arguments[BETA].f32 = 0;
}

#define CPU_VARIANT(unit, unit_needed)                                   \
    {.name = #unit,                                                      \
     .backend = XOVER_CPU,                                               \
     .version = sgemm_version_##unit,                                    \
     .vector_unit = (unit_needed),                                       \
     .parameters = {[TILE_H] = {.name = "tile_h", .values = "384, 96"}}, \
     .function = sgemm_##unit,                                           \
     .items = "ceil_div(m, tile_h) * ceil_div(n, 64)",                   \
     .tile_items = "1"},

#define CUDA_VARIANT(tile)                                                        \
    {.name = "tiled_" #tile,                                                      \
     .backend = XOVER_CUDA,                                                       \
     .source = sgemm_cuda,                                                        \
     .ptx = sgemm_ptx,                                                            \
     .launches = {{.entry = "sgemm_" #tile,                                       \
                   .groups = {"ceil_div(m, " #tile ") * ceil_div(n, " #tile ")"}, \
                   .group_size = {"256"}}}},

#define FITS_INT "max(m, max(n, k)) < 2147483648"
/* CLBlast pads its copies of the three matrices by up to 128 each way, keeps them in one buffer,
 * and indexes that with an int. */
#define FITS_CLBLAST                   \
    "max(m, max(n, k)) < 16777216 && " \
    "(m + 128) * (k + 128) + (n + 128) * (m + k + 256) < 2147483648"

static const xover_variant variants[] = {
    XOVER_FOR_EACH_UNIT(CPU_VARIANT) //
    {.name = "cblas",
     .backend = XOVER_CPU,
     .version = "1",
     .accepts = FITS_INT,
     .callback = sgemm_cblas,
     .setup = sgemm_cblas_setup,
     .library_version = sgemm_cblas_version},
    {.name = "tiled",
     .backend = XOVER_OPENCL,
     .parameters = {{.name = "tile_w", .values = "64, 32, 16"}},
     .source = sgemm_opencl,
     .launches = {{.entry = "sgemm",
                   .groups = {"ceil_div(m, tile_w) * ceil_div(n, tile_w)"},
                   .group_size = {"tile_w / 4", "tile_w / 4"},
                   .local_bytes = "2 * 16 * (tile_w + 4) * 4"}}},
    {.name = "clblast",
     .backend = XOVER_OPENCL,
     .version = "1",
     .accepts = "k > 0 && " FITS_CLBLAST,
     .gpu_only = true, /* on PoCL it takes 16 s to start */
     .callback = sgemm_clblast,
     .setup = sgemm_clblast_setup,
     .library_version = sgemm_clblast_version},
    CUDA_VARIANT(64)  //
    CUDA_VARIANT(128) //
    {.name = "cublas",
     .backend = XOVER_CUDA,
     .version = "1",
     .accepts = "k > 0 && " FITS_INT,
     .callback = sgemm_cublas,
     .setup = sgemm_cublas_setup,
     .teardown = sgemm_cublas_teardown,
     .library_version = sgemm_cublas_version},
};

#define SQUARE "m = cbrt(size), n = m, k = m"
#define SQUARE_SIZES 8 * 8 * 8, 1024 * 1024 * 1024

const xover_kernel sgemm_description = {
    .struct_size = sizeof(xover_kernel),
    .name = "sgemm",
    .dimensions = {[M] = {.name = "m"},
                   [N] = {.name = "n"},
                   [K] = {.name = "k"},
                   [TRANSPOSE_A] = {.name = "transpose_a", .is_mode = true},
                   [TRANSPOSE_B] = {.name = "transpose_b", .is_mode = true}},
    .arguments = {[ALPHA] = {.name = "alpha", .type = XOVER_F32, .low = 0.5, .high = 1},
                  [A] = {.name = "a",
                         .type = XOVER_F32,
                         .access = XOVER_READ,
                         .elements = "transpose_a ? m : k",
                         .rows = "transpose_a ? k : m"},
                  [B] = {.name = "b",
                         .type = XOVER_F32,
                         .access = XOVER_READ,
                         .elements = "transpose_b ? k : n",
                         .rows = "transpose_b ? n : k"},
                  [BETA] = {.name = "beta", .type = XOVER_F32, .low = 0.25, .high = 0.75},
                  [C] = {.name = "c",
                         .type = XOVER_F32,
                         .access = XOVER_READ_WRITE,
                         .elements = "n",
                         .rows = "m"}},
    .requirement = "transpose_a <= 1 && transpose_b <= 1",
    .reference = reference,
    /* For the test values, which have one sign. TF32, with errors near 5e-4, does not pass. */
    .relative_tolerance = 2e-5,
    .generate = generate,
    .series = {{"default", SQUARE, 8 * 8 * 8, (uint64_t)2048 * 2048 * 2048},
               {"skinny", "n = 32, m = sqrt(size / n), k = m", 32 * 32 * 32, 32 * 2048 * 2048},
               {"wide", "m = 32, n = sqrt(size / m), k = n", 32 * 32 * 32, 32 * 2048 * 2048},
               {"transpose_a", SQUARE ", transpose_a = 1", SQUARE_SIZES},
               {"transpose_b", SQUARE ", transpose_b = 1", SQUARE_SIZES},
               {"transpose_both", SQUARE ", transpose_a = 1, transpose_b = 1", SQUARE_SIZES}},
    /* No default is the CBLAS, since it can hang or end the process: only a calibration or a pinned
     * schedule asks for it. One thread serves until there are some microseconds of work to share.
     */
    .defaults = {{"m * n * k < 1048576", "cpu", "threads=1"},
                 {"m * n < 262144", "cpu", "tile_h=96"},
                 {NULL, "cpu", "tile_h=384"}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
};
