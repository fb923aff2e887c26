/* syrk, one triangle of C = alpha * op(A) * op(A)' + beta * C: descriptions and reference. */
#include "kernels/blas/blocked.h"
#include "kernels/blas/libraries.h"

static void reference(xover_type type, const xover_work *work)
{
    const xover_value *arguments = work->arguments, *a = &arguments[SYRK_A];
    const size_t n = work->shape[SYRK_N];
    const bool is_transposed = work->shape[SYRK_TRANSPOSE], is_upper = arguments[SYRK_UPPER].u32;
    const double alpha = read_real(type, &arguments[SYRK_ALPHA], 0);
    const double beta = read_real(type, &arguments[SYRK_BETA], 0);
    const size_t k = alpha != 0 ? work->shape[SYRK_K] : 0;
    for (size_t y = 0; y < n; y++) {
        void *c = row_of(&arguments[SYRK_C], y);
        for (size_t x = is_upper ? y : 0; x < (is_upper ? n : y + 1); x++) {
            double sum = 0;
            for (size_t i = 0; i < k; i++)
                sum += read_element(type, a, is_transposed, y, i) *
                       read_element(type, a, is_transposed, x, i);
            const double kept = beta != 0 ? beta * read_real(type, c, x) : 0;
            write_real(type, c, x, k > 0 ? alpha * sum + kept : kept);
        }
    }
}

static void generate(const uint64_t *shape, xover_value *arguments, uint64_t seed)
{
    (void)shape;
    if (seed % 4 == 0)
        arguments[SYRK_BETA] = xover_u64(0);
}

#define SQUARE "n = cbrt(size), k = n"
#define SQUARE_SIZES 8 * 8 * 8, (uint64_t)2048 * 2048 * 2048
#define DEEP "n = 32, k = size / 1024"
#define DEEP_SIZES 32 * 32 * 32, 1024 * 65536

#define SYRK(routine, real, tolerance)                                                           \
    static void routine##_reference(const xover_work *work)                                      \
    {                                                                                            \
        reference(real, work);                                                                   \
    }                                                                                            \
    static const xover_variant routine##_variants[] = {                                          \
        BLOCKED_VARIANT(routine, "n"), CBLAS_VARIANT(routine, FITS_INT(n, n, k)),                \
        CLBLAST_VARIANT(routine, "k > 0 && " FITS_CLBLAST(n, n, k)),                             \
        CUBLAS_VARIANT(routine, "k > 0 && " FITS_INT(n, n, k))};                                 \
    const xover_kernel routine##_description = {                                                 \
        .struct_size = sizeof(xover_kernel),                                                     \
        .name = #routine,                                                                        \
        .dimensions = {[SYRK_N] = {.name = "n"},                                                 \
                       [SYRK_K] = {.name = "k"},                                                 \
                       [SYRK_TRANSPOSE] = {.name = "transpose", .is_mode = true}},               \
        .arguments = {[SYRK_ALPHA] = {.name = "alpha", .type = (real), .low = 0.5, .high = 1},   \
                      [SYRK_A] = {.name = "a",                                                   \
                                  .type = (real),                                                \
                                  .access = XOVER_READ,                                          \
                                  .elements = "transpose ? n : k",                               \
                                  .rows = "transpose ? k : n"},                                  \
                      [SYRK_BETA] = {.name = "beta", .type = (real), .low = 0.25, .high = 0.75}, \
                      [SYRK_C] = {.name = "c",                                                   \
                                  .type = (real),                                                \
                                  .access = XOVER_READ_WRITE,                                    \
                                  .elements = "n",                                               \
                                  .rows = "n"},                                                  \
                      [SYRK_UPPER] = FLAG_ARGUMENT("upper")},                                    \
        .size = "n * n * k",                                                                     \
        .requirement = "transpose <= 1",                                                         \
        .reference = routine##_reference,                                                        \
        .relative_tolerance = (tolerance),                                                       \
        .generate = generate,                                                                    \
        .series = {{"default", SQUARE, SQUARE_SIZES},                                            \
                   {"deep", DEEP, DEEP_SIZES},                                                   \
                   {"transpose", SQUARE ", transpose = 1", SQUARE_SIZES},                        \
                   {"transpose_deep", DEEP ", transpose = 1", DEEP_SIZES}},                      \
        .variants = routine##_variants,                                                          \
        .variant_count = XOVER_COUNT(routine##_variants)}

SYRK(ssyrk, XOVER_F32, 2e-5);
SYRK(dsyrk, XOVER_F64, 1e-13);
