/* trsm, which replaces B by the X of op(A) * X = alpha * B, or with `right` of X * op(A), where A
 * is triangular: descriptions and reference. */
#include "kernels/blas/blocked.h"
#include "kernels/blas/libraries.h"

#include <math.h>

/* On the right, X * op(A) = B is op(A)' * X' = B'. */
static void reference(xover_type type, const xover_work *work)
{
    const xover_value *arguments = work->arguments, *a = &arguments[TRSM_A],
                      *b = &arguments[TRSM_B];
    const bool is_right = work->shape[TRSM_RIGHT];
    const bool is_transposed = (arguments[TRSM_TRANSPOSE].u32 != 0) != is_right;
    const bool is_upper = (arguments[TRSM_UPPER].u32 != 0) != is_transposed;
    const size_t order = work->shape[is_right ? TRSM_N : TRSM_M];
    const size_t systems = work->shape[is_right ? TRSM_M : TRSM_N];
    const double alpha = read_real(type, &arguments[TRSM_ALPHA], 0);
    for (size_t system = 0; system < systems; system++) {
        for (size_t solved = 0; solved < order; solved++) {
            const size_t row = is_upper ? order - 1 - solved : solved,
                         first = is_upper ? row + 1 : 0;
            double x = alpha != 0 ? alpha * read_element(type, b, is_right, row, system) : 0;
            for (size_t i = first; i < first + solved && alpha != 0; i++)
                x -= read_element(type, a, is_transposed, row, i) *
                     read_element(type, b, is_right, i, system);
            if (alpha != 0 && !arguments[TRSM_UNIT].u32)
                x /= read_element(type, a, false, row, row);
            write_real(type, row_of(b, is_right ? system : row), is_right ? row : system, x);
        }
    }
}

/* A dominant diagonal keeps errors from growing, and NaN shows any use of the other triangle. */
static void generate(xover_type type, const uint64_t *shape, xover_value *arguments)
{
    const size_t order = shape[shape[TRSM_RIGHT] ? TRSM_N : TRSM_M];
    const bool is_upper = arguments[TRSM_UPPER].u32;
    const double scale = 1 / (double)order;
    for (size_t y = 0; y < order; y++) {
        void *a = row_of(&arguments[TRSM_A], y);
        for (size_t x = 0; x < order; x++) {
            const double value = read_real(type, a, x);
            write_real(type, a, x,
                       x == y                ? 0.75 + value / 4
                       : (x > y) == is_upper ? value * scale
                                             : NAN);
        }
    }
}

#define ORDER "(right ? n : m)"
#define SQUARE "m = cbrt(size), n = m"
#define SQUARE_SIZES 8 * 8 * 8, (uint64_t)1536 * 1536 * 1536
#define SKINNY_SIZES 32 * 32 * 32, 32 * 2048 * 2048

#define TRSM(routine, real, tolerance)                                                           \
    static void routine##_reference(const xover_work *work)                                      \
    {                                                                                            \
        reference(real, work);                                                                   \
    }                                                                                            \
    static void routine##_generate(const uint64_t *shape, xover_value *arguments, uint64_t seed) \
    {                                                                                            \
        (void)seed;                                                                              \
        generate(real, shape, arguments);                                                        \
    }                                                                                            \
    static const xover_variant routine##_variants[] = {                                          \
        BLOCKED_VARIANT(routine, "right ? m : n"), CBLAS_VARIANT(routine, FITS_INT(m, n, n)),    \
        CLBLAST_VARIANT(routine, FITS_CLBLAST(m, n, (right ? n : m))),                           \
        CUBLAS_VARIANT(routine, FITS_INT(m, n, n))};                                             \
    const xover_kernel routine##_description = {                                                 \
        .struct_size = sizeof(xover_kernel),                                                     \
        .name = #routine,                                                                        \
        .dimensions = {[TRSM_M] = {.name = "m"},                                                 \
                       [TRSM_N] = {.name = "n"},                                                 \
                       [TRSM_RIGHT] = {.name = "right", .is_mode = true}},                       \
        .arguments =                                                                             \
            {[TRSM_ALPHA] = {.name = "alpha", .type = (real), .low = 0.75, .high = 0.875},       \
             [TRSM_A] = {.name = "a",                                                            \
                         .type = (real),                                                         \
                         .access = XOVER_READ,                                                   \
                         .elements = ORDER,                                                      \
                         .rows = ORDER},                                                         \
             [TRSM_B] = {.name = "b",                                                            \
                         .type = (real),                                                         \
                         .access = XOVER_READ_WRITE,                                             \
                         .elements = "n",                                                        \
                         .rows = "m"},                                                           \
             [TRSM_UPPER] = FLAG_ARGUMENT("upper"),                                              \
             [TRSM_TRANSPOSE] = FLAG_ARGUMENT("transpose"),                                      \
             [TRSM_UNIT] = FLAG_ARGUMENT("unit_diagonal")},                                      \
        .size = "m * n * " ORDER,                                                                \
        .requirement = "right <= 1",                                                             \
        .reference = routine##_reference,                                                        \
        .absolute_tolerance = (tolerance),                                                       \
        .generate = routine##_generate,                                                          \
        .series = {{"default", SQUARE, SQUARE_SIZES},                                            \
                   {"skinny", "n = 32, m = sqrt(size / n)", SKINNY_SIZES},                       \
                   {"right", SQUARE ", right = 1", SQUARE_SIZES},                                \
                   {"right_skinny", "m = 32, n = sqrt(size / m), right = 1", SKINNY_SIZES}},     \
        .variants = routine##_variants,                                                          \
        .variant_count = XOVER_COUNT(routine##_variants),                                        \
        .divisible = "m, n"}

TRSM(strsm, XOVER_F32, 2e-5);
TRSM(dtrsm, XOVER_F64, 1e-13);
