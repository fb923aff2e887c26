/* Builds complex gemm, syrk and trsm from blocks of real gemm. */
#include "kernels/blas/blocked.h"
#include "src/os/os.h"

enum {
    COMPLEX_BLOCK = 24, /* columns, and steps of k, that are copied at a time */
    SOLVED_BLOCK = 16   /* unknowns that are found between two products */
};

/* A matrix of reals, as a product sees it. */
struct operand {
    xover_type type;
    xover_value stored;
    bool is_transposed;
};

static size_t least(size_t one, size_t other)
{
    return one < other ? one : other;
}

static char *address_of(struct operand matrix, size_t row, size_t column)
{
    return (char *)row_of(&matrix.stored, matrix.is_transposed ? column : row) +
           (matrix.is_transposed ? row : column) * (matrix.type == XOVER_F32 ? 4 : 8);
}

static double get(struct operand matrix, size_t row, size_t column)
{
    return read_real(matrix.type, address_of(matrix, row, column), 0);
}

static void put(struct operand matrix, size_t row, size_t column, double value)
{
    write_real(matrix.type, address_of(matrix, row, column), 0, value);
}

/* The part that starts at an element. */
static struct operand from(struct operand matrix, size_t row, size_t column)
{
    matrix.stored.data = address_of(matrix, row, column);
    return matrix;
}

static struct operand transposed(struct operand matrix)
{
    matrix.is_transposed = !matrix.is_transposed;
    return matrix;
}

static void run_widest_gemm(xover_type type, const uint64_t *shape, const xover_value *arguments)
{
    static const int64_t tile[] = {[TILE_H] = 384, [TILE_W] = 1024};
    cpu_function *widest = NULL;
#define CONSIDER(unit, unit_needed)        \
    if ((unit_needed) <= os_vector_unit()) \
        widest = type == XOVER_F32 ? sgemm_##unit : dgemm_##unit;
    XOVER_FOR_EACH_UNIT(CONSIDER)
    if (shape[M] > 0 && shape[N] > 0)
        widest(&(xover_work){.shape = shape, .arguments = arguments, .parameters = tile}, 0,
               ((shape[M] - 1) / (size_t)tile[TILE_H] + 1) *
                   ((shape[N] - 1) / (size_t)tile[TILE_W] + 1));
}

/* c = alpha * a * b + beta * c. A transposed c is made as c' = b' * a'. */
static void multiply(size_t m, size_t n, size_t k, double alpha, struct operand a, struct operand b,
                     double beta, struct operand c)
{
    const bool flips = c.is_transposed;
    const struct operand left = flips ? transposed(b) : a, right = flips ? transposed(a) : b;
    const uint64_t shape[] = {flips ? n : m, flips ? m : n, k, left.is_transposed,
                              right.is_transposed};
    xover_value arguments[] = {[A] = left.stored, [B] = right.stored, [C] = c.stored};
    write_real(c.type, &arguments[ALPHA], 0, alpha);
    write_real(c.type, &arguments[BETA], 0, beta);
    run_widest_gemm(c.type, shape, arguments);
}

static void scale_complex(struct operand c, size_t rows, size_t columns, struct number beta)
{
    for (size_t y = 0; y < rows; y++) {
        for (size_t x = 0; x < columns; x++) {
            struct number value = {0, 0};
            if (!is_zero(beta))
                value = complex_element(c.type, &c.stored, false, false, y, x);
            if (beta.real != 1 || beta.imaginary != 0)
                value = add_product((struct number){0, 0}, beta, value);
            put(c, y, 2 * x, value.real);
            put(c, y, 2 * x + 1, value.imaginary);
        }
    }
}

/* Rows of pairs times a real matrix that has, for each x + iy of alpha * B, the square
 * (x, y; -y, x), are the rows of the complex product. */
static void complex_gemm(xover_type type, const xover_work *work, size_t top, size_t rows)
{
    const xover_value *arguments = work->arguments;
    const uint64_t *shape = work->shape;
    double a_room[BLOCKED_ITEM][2 * COMPLEX_BLOCK], b_room[2 * COMPLEX_BLOCK][2 * COMPLEX_BLOCK];
    const struct operand a = {type, xover_rows(a_room, sizeof *a_room), false};
    const struct operand b = {type, xover_rows(b_room, sizeof *b_room), false};
    const struct operand c = from((struct operand){type, arguments[C], false}, top, 0);
    const struct number alpha = complex_scalar(type, arguments, ALPHA, ALPHA_IMAGINARY);
    scale_complex(c, rows, shape[N], complex_scalar(type, arguments, BETA, BETA_IMAGINARY));
    for (size_t first = 0; first < shape[K] && !is_zero(alpha); first += COMPLEX_BLOCK) {
        const size_t depth = least(COMPLEX_BLOCK, shape[K] - first);
        for (size_t y = 0; y < rows; y++) {
            for (size_t i = 0; i < depth; i++) {
                const struct number value =
                    complex_element(type, &arguments[A], shape[TRANSPOSE_A],
                                    arguments[CONJUGATE_A].u32, top + y, first + i);
                put(a, y, 2 * i, value.real);
                put(a, y, 2 * i + 1, value.imaginary);
            }
        }
        for (size_t left = 0; left < shape[N]; left += COMPLEX_BLOCK) {
            const size_t columns = least(COMPLEX_BLOCK, shape[N] - left);
            for (size_t i = 0; i < depth; i++) {
                for (size_t x = 0; x < columns; x++) {
                    const struct number value = add_product(
                        (struct number){0, 0}, alpha,
                        complex_element(type, &arguments[B], shape[TRANSPOSE_B],
                                        arguments[CONJUGATE_B].u32, first + i, left + x));
                    put(b, 2 * i, 2 * x, value.real);
                    put(b, 2 * i, 2 * x + 1, value.imaginary);
                    put(b, 2 * i + 1, 2 * x, -value.imaginary);
                    put(b, 2 * i + 1, 2 * x + 1, value.real);
                }
            }
            multiply(rows, 2 * columns, 2 * depth, 1, a, b, 1, from(c, 0, 2 * left));
        }
    }
}

/* The square on the diagonal is made aside, since half of it must not be touched. */
static void syrk(xover_type type, const xover_work *work, size_t top, size_t rows)
{
    const xover_value *arguments = work->arguments;
    const size_t k = work->shape[SYRK_K];
    const bool is_upper = arguments[SYRK_UPPER].u32;
    const double alpha = read_real(type, &arguments[SYRK_ALPHA], 0);
    const double beta = read_real(type, &arguments[SYRK_BETA], 0);
    double room[BLOCKED_ITEM][BLOCKED_ITEM];
    const struct operand square = {type, xover_rows(room, sizeof *room), false};
    const struct operand a = {type, arguments[SYRK_A], work->shape[SYRK_TRANSPOSE]};
    const struct operand c = {type, arguments[SYRK_C], false};
    const size_t left = is_upper ? top + rows : 0, right = is_upper ? work->shape[SYRK_N] : top;
    multiply(rows, right - left, k, alpha, from(a, top, 0), transposed(from(a, left, 0)), beta,
             from(c, top, left));
    multiply(rows, rows, k, alpha, from(a, top, 0), transposed(from(a, top, 0)), 0, square);
    for (size_t y = 0; y < rows; y++)
        for (size_t x = is_upper ? y : 0; x < (is_upper ? rows : y + 1); x++)
            put(c, top + y, top + x,
                get(square, y, x) + (beta != 0 ? beta * get(c, top + y, top + x) : 0));
}

static void substitute(struct operand a, struct operand b, size_t order, size_t systems,
                       bool is_upper, bool is_unit)
{
    double unknowns[SOLVED_BLOCK][BLOCKED_ITEM];
    for (size_t solved = 0; solved < order; solved++) {
        const size_t row = is_upper ? order - 1 - solved : solved, first = is_upper ? row + 1 : 0;
        const double diagonal = is_unit ? 1 : get(a, row, row);
        for (size_t x = 0; x < systems; x++)
            unknowns[row][x] = get(b, row, x);
        for (size_t i = first; i < first + solved; i++) {
            const double factor = get(a, row, i);
            for (size_t x = 0; x < systems; x++)
                unknowns[row][x] -= factor * unknowns[i][x];
        }
        for (size_t x = 0; x < systems; x++)
            put(b, row, x, unknowns[row][x] /= diagonal);
    }
}

/* On the right, X * op(A) = B is op(A)' * X' = B'. */
static void trsm(xover_type type, const xover_work *work, size_t first_system, size_t systems)
{
    const xover_value *arguments = work->arguments;
    const bool is_right = work->shape[TRSM_RIGHT];
    const struct operand a = {type, arguments[TRSM_A],
                              (arguments[TRSM_TRANSPOSE].u32 != 0) != is_right};
    const struct operand b =
        from((struct operand){type, arguments[TRSM_B], is_right}, 0, first_system);
    const bool is_upper = (arguments[TRSM_UPPER].u32 != 0) != a.is_transposed;
    const size_t order = work->shape[is_right ? TRSM_N : TRSM_M];
    const double alpha = read_real(type, &arguments[TRSM_ALPHA], 0);
    for (size_t solved = 0; solved < order; solved += SOLVED_BLOCK) {
        const size_t rows = least(SOLVED_BLOCK, order - solved);
        const size_t top = is_upper ? order - solved - rows : solved,
                     first = is_upper ? top + rows : 0;
        multiply(rows, systems, alpha != 0 ? solved : 0, -1, from(a, top, first), from(b, first, 0),
                 alpha, from(b, top, 0));
        if (alpha != 0)
            substitute(from(a, top, top), from(b, top, 0), rows, systems, is_upper,
                       arguments[TRSM_UNIT].u32);
    }
}

static void run_items(enum blas_routine routine, const xover_work *work, size_t begin, size_t end)
{
    static void (*const functions[])(xover_type, const xover_work *, size_t, size_t) = {
        [BLAS_GEMM] = complex_gemm, [BLAS_SYRK] = syrk, [BLAS_TRSM] = trsm};
    const struct blas_traits *traits = &blas_traits[routine];
    const bool has_columns = traits->operation == BLAS_TRSM && !work->shape[TRSM_RIGHT];
    const size_t lines = work->shape[has_columns ? TRSM_N : 0];
    for (size_t item = begin; item < end && item * BLOCKED_ITEM < lines; item++)
        functions[traits->operation](traits->type, work, item * BLOCKED_ITEM,
                                     least(BLOCKED_ITEM, lines - item * BLOCKED_ITEM));
}

void blas_run_own_code(enum blas_routine routine, const xover_work *work)
{
    if (routine == SGEMM || routine == DGEMM)
        run_widest_gemm(blas_traits[routine].type, work->shape, work->arguments);
    else
        run_items(routine, work, 0, SIZE_MAX);
}

#define DEFINE_BLOCKED(name, NAME)                                        \
    void name##_blocked(const xover_work *work, size_t begin, size_t end) \
    {                                                                     \
        run_items(NAME, work, begin, end);                                \
    }
DEFINE_BLOCKED(cgemm, CGEMM)
DEFINE_BLOCKED(zgemm, ZGEMM)
DEFINE_BLOCKED(ssyrk, SSYRK)
DEFINE_BLOCKED(dsyrk, DSYRK)
DEFINE_BLOCKED(strsm, STRSM)
DEFINE_BLOCKED(dtrsm, DTRSM)
