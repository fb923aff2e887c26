/* Translates between BLAS's calls and the kernels' shapes and arguments. */
#include "kernels/blas/blas.h"

#include <limits.h>

#define TRAITS(name, NAME, Name, operation, type, reals) \
    [NAME] = {&name##_description, operation, type,      \
              (size_t)((type) == XOVER_F32 ? 4 : 8) * (reals), (reals) == 2},
const struct blas_traits blas_traits[ROUTINE_COUNT] = {FOR_EACH_ROUTINE(TRAITS)};

static struct blas_matrix stored(const struct blas_call *call, int transpose, const void *data,
                                 int64_t rows, int64_t columns, int64_t lead)
{
    const bool has_rows = (call->layout == XOVER_ROW_MAJOR) == (transpose == XOVER_NO_TRANSPOSE);
    return (struct blas_matrix){data, has_rows ? rows : columns, has_rows ? columns : rows, lead};
}

void blas_matrices(const struct blas_call *call, struct blas_matrix matrices[MATRIX_COUNT])
{
    const enum blas_operation operation = blas_traits[call->routine].operation;
    const int64_t rows = operation == BLAS_SYRK ? call->n : call->m;
    const int64_t order = call->side == BLAS_LEFT ? call->m : call->n;
    matrices[MATRIX_A] = operation == BLAS_TRSM
                             ? (struct blas_matrix){call->a, order, order, call->lda}
                             : stored(call, call->transpose_a, call->a, rows, call->k, call->lda);
    matrices[MATRIX_B] = operation == BLAS_GEMM
                             ? stored(call, call->transpose_b, call->b, call->k, call->n, call->ldb)
                             : (struct blas_matrix){0};
    matrices[MATRIX_C] = stored(call, XOVER_NO_TRANSPOSE, call->c, rows, call->n, call->ldc);
}

void blas_change_layout(struct blas_call *call)
{
    const struct blas_call was = *call;
    const enum blas_operation operation = blas_traits[call->routine].operation;
    call->layout = was.layout == XOVER_ROW_MAJOR ? XOVER_COLUMN_MAJOR : XOVER_ROW_MAJOR;
    if (operation != BLAS_GEMM)
        call->triangle = was.triangle == BLAS_UPPER ? BLAS_LOWER : BLAS_UPPER;
    if (operation == BLAS_SYRK) {
        call->transpose_a =
            was.transpose_a == XOVER_NO_TRANSPOSE ? XOVER_TRANSPOSE : XOVER_NO_TRANSPOSE;
        return;
    }
    call->m = was.n;
    call->n = was.m;
    if (operation == BLAS_TRSM) {
        call->side = was.side == BLAS_LEFT ? BLAS_RIGHT : BLAS_LEFT;
        return;
    }
    call->transpose_a = was.transpose_b;
    call->a = was.b;
    call->lda = was.ldb;
    call->transpose_b = was.transpose_a;
    call->b = was.a;
    call->ldb = was.lda;
}

bool blas_is_zero(enum blas_routine routine, const union blas_scalar *scalar)
{
    const xover_type type = blas_traits[routine].type;
    return read_real(type, scalar, 0) == 0 && read_real(type, scalar, 1) == 0;
}

static xover_value part_of(xover_type type, const union blas_scalar *scalar, size_t part)
{
    return type == XOVER_F32 ? xover_f32(scalar->f32[part]) : xover_f64(scalar->f64[part]);
}

void blas_to_kernel(const struct blas_call *call, uint64_t shape[XOVER_MAX_DIMENSIONS],
                    xover_value arguments[XOVER_MAX_ARGUMENTS])
{
    const struct blas_traits *traits = &blas_traits[call->routine];
    const xover_value alpha = part_of(traits->type, &call->alpha, 0);
    const xover_value beta = part_of(traits->type, &call->beta, 0);
    const xover_value a = xover_rows(call->a, (size_t)call->lda * traits->element_bytes);
    const xover_value c = xover_rows(call->c, (size_t)call->ldc * traits->element_bytes);
    const bool is_transposed = call->transpose_a != XOVER_NO_TRANSPOSE;
    switch (traits->operation) {
    case BLAS_GEMM:
        shape[M] = (uint64_t)call->m;
        shape[N] = (uint64_t)call->n;
        shape[K] = (uint64_t)call->k;
        shape[TRANSPOSE_A] = is_transposed;
        shape[TRANSPOSE_B] = call->transpose_b != XOVER_NO_TRANSPOSE;
        arguments[ALPHA] = alpha;
        arguments[A] = a;
        arguments[B] = xover_rows(call->b, (size_t)call->ldb * traits->element_bytes);
        arguments[BETA] = beta;
        arguments[C] = c;
        arguments[ALPHA_IMAGINARY] = part_of(traits->type, &call->alpha, 1);
        arguments[BETA_IMAGINARY] = part_of(traits->type, &call->beta, 1);
        arguments[CONJUGATE_A] = xover_u32(call->transpose_a == XOVER_CONJUGATE_TRANSPOSE);
        arguments[CONJUGATE_B] = xover_u32(call->transpose_b == XOVER_CONJUGATE_TRANSPOSE);
        break;
    case BLAS_SYRK:
        shape[SYRK_N] = (uint64_t)call->n;
        shape[SYRK_K] = (uint64_t)call->k;
        shape[SYRK_TRANSPOSE] = is_transposed;
        arguments[SYRK_ALPHA] = alpha;
        arguments[SYRK_A] = a;
        arguments[SYRK_BETA] = beta;
        arguments[SYRK_C] = c;
        arguments[SYRK_UPPER] = xover_u32(call->triangle == BLAS_UPPER);
        break;
    case BLAS_TRSM:
        shape[TRSM_M] = (uint64_t)call->m;
        shape[TRSM_N] = (uint64_t)call->n;
        shape[TRSM_RIGHT] = call->side == BLAS_RIGHT;
        arguments[TRSM_ALPHA] = alpha;
        arguments[TRSM_A] = a;
        arguments[TRSM_B] = c;
        arguments[TRSM_UPPER] = xover_u32(call->triangle == BLAS_UPPER);
        arguments[TRSM_TRANSPOSE] = xover_u32(is_transposed);
        arguments[TRSM_UNIT] = xover_u32(call->diagonal == BLAS_UNIT);
        break;
    }
}

static union blas_scalar scalar_of(xover_type type, xover_value real, xover_value imaginary)
{
    return type == XOVER_F32 ? (union blas_scalar){.f32 = {real.f32, imaginary.f32}}
                             : (union blas_scalar){.f64 = {real.f64, imaginary.f64}};
}

static int transpose_of(uint64_t is_transposed, bool is_conjugate)
{
    return !is_transposed ? XOVER_NO_TRANSPOSE
           : is_conjugate ? XOVER_CONJUGATE_TRANSPOSE
                          : XOVER_TRANSPOSE;
}

/* Fills in all but the matrices, which it lists. */
static void read_work(const xover_work *work, struct blas_call *call, xover_value *matrices)
{
    const struct blas_traits *traits = &blas_traits[call->routine];
    const bool is_complex = traits->is_complex;
    const xover_value *arguments = work->arguments, zero = xover_u64(0);
    const uint64_t *shape = work->shape;
    switch (traits->operation) {
    case BLAS_GEMM:
        call->m = (int64_t)shape[M];
        call->n = (int64_t)shape[N];
        call->k = (int64_t)shape[K];
        call->transpose_a =
            transpose_of(shape[TRANSPOSE_A], is_complex && arguments[CONJUGATE_A].u32);
        call->transpose_b =
            transpose_of(shape[TRANSPOSE_B], is_complex && arguments[CONJUGATE_B].u32);
        call->alpha = scalar_of(traits->type, arguments[ALPHA],
                                is_complex ? arguments[ALPHA_IMAGINARY] : zero);
        call->beta =
            scalar_of(traits->type, arguments[BETA], is_complex ? arguments[BETA_IMAGINARY] : zero);
        matrices[MATRIX_A] = arguments[A];
        matrices[MATRIX_B] = arguments[B];
        matrices[MATRIX_C] = arguments[C];
        break;
    case BLAS_SYRK:
        call->n = (int64_t)shape[SYRK_N];
        call->k = (int64_t)shape[SYRK_K];
        call->transpose_a = transpose_of(shape[SYRK_TRANSPOSE], false);
        call->triangle = arguments[SYRK_UPPER].u32 ? BLAS_UPPER : BLAS_LOWER;
        call->alpha = scalar_of(traits->type, arguments[SYRK_ALPHA], zero);
        call->beta = scalar_of(traits->type, arguments[SYRK_BETA], zero);
        matrices[MATRIX_A] = arguments[SYRK_A];
        matrices[MATRIX_C] = arguments[SYRK_C];
        break;
    case BLAS_TRSM:
        call->m = (int64_t)shape[TRSM_M];
        call->n = (int64_t)shape[TRSM_N];
        call->side = shape[TRSM_RIGHT] ? BLAS_RIGHT : BLAS_LEFT;
        call->triangle = arguments[TRSM_UPPER].u32 ? BLAS_UPPER : BLAS_LOWER;
        call->transpose_a = transpose_of(arguments[TRSM_TRANSPOSE].u32, false);
        call->diagonal = arguments[TRSM_UNIT].u32 ? BLAS_UNIT : BLAS_NON_UNIT;
        call->alpha = scalar_of(traits->type, arguments[TRSM_ALPHA], zero);
        matrices[MATRIX_A] = arguments[TRSM_A];
        matrices[MATRIX_C] = arguments[TRSM_B];
        break;
    }
}

/* BLAS wants it to cover a line and to be at least 1, even where there is no second line and so no
 * stride. 0 if there is no such number. */
static int64_t leading_dimension(size_t stride, size_t element_bytes, int64_t length)
{
    const size_t elements = stride / element_bytes;
    if (stride % element_bytes != 0 || elements > INT_MAX || length > INT_MAX)
        return 0;
    return (int64_t)elements > length ? (int64_t)elements : length > 0 ? length : 1;
}

bool blas_from_kernel(enum blas_routine routine, const xover_work *work, struct blas_call *call)
{
    const size_t bytes = blas_traits[routine].element_bytes;
    xover_value values[MATRIX_COUNT] = {0};
    struct blas_matrix matrices[MATRIX_COUNT];
    *call = (struct blas_call){.routine = routine, .layout = XOVER_ROW_MAJOR};
    read_work(work, call, values);
    blas_matrices(call, matrices);
    call->a = values[MATRIX_A].data;
    call->b = values[MATRIX_B].data;
    call->c = values[MATRIX_C].data;
    call->lda = leading_dimension(values[MATRIX_A].stride, bytes, matrices[MATRIX_A].length);
    call->ldb = leading_dimension(values[MATRIX_B].stride, bytes, matrices[MATRIX_B].length);
    call->ldc = leading_dimension(values[MATRIX_C].stride, bytes, matrices[MATRIX_C].length);
    return call->lda && call->ldb && call->ldc;
}
