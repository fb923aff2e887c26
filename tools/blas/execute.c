/* A device copies whole matrices both ways, and may fail half way through. So it is given only a
 * copy of a triangle, and an output that is also an input is saved first. */
#include "tools/blas/execute.h"

#include "src/core/status.h"
#include "src/memory/region.h"

#include <stdlib.h>
#include <string.h>

static bool is_within(int value, int first, int last)
{
    return value >= first && value <= last;
}

static bool is_transpose(int value)
{
    return is_within(value, XOVER_NO_TRANSPOSE, XOVER_CONJUGATE_TRANSPOSE);
}

bool call_is_valid(const struct blas_call *call)
{
    const enum blas_operation operation = blas_traits[call->routine].operation;
    if (!is_within(call->layout, XOVER_ROW_MAJOR, XOVER_COLUMN_MAJOR) ||
        !is_transpose(call->transpose_a) || call->m < 0 || call->n < 0 || call->k < 0 ||
        !(operation == BLAS_GEMM ? is_transpose(call->transpose_b)
                                 : is_within(call->triangle, BLAS_UPPER, BLAS_LOWER)) ||
        (operation == BLAS_TRSM && !(is_within(call->side, BLAS_LEFT, BLAS_RIGHT) &&
                                     is_within(call->diagonal, BLAS_NON_UNIT, BLAS_UNIT))))
        return false;
    struct blas_matrix matrices[MATRIX_COUNT];
    blas_matrices(call, matrices);
    for (size_t i = 0; i < MATRIX_COUNT; i++)
        if ((i != MATRIX_B || operation == BLAS_GEMM) &&
            (matrices[i].lead < matrices[i].length || matrices[i].lead < 1))
            return false;
    return true;
}

bool call_suits_xover(const struct blas_call *call)
{
    const struct blas_traits *traits = &blas_traits[call->routine];
    struct blas_matrix matrices[MATRIX_COUNT];
    struct region regions[MATRIX_COUNT] = {0};
    blas_matrices(call, matrices);
    for (size_t i = 0; i < MATRIX_COUNT; i++) {
        if (i == MATRIX_B && traits->operation != BLAS_GEMM)
            continue;
        size_t span;
        regions[i] =
            (struct region){.begin = (uintptr_t)matrices[i].data,
                            .row_bytes = (size_t)matrices[i].length * traits->element_bytes,
                            .rows = (size_t)matrices[i].lines};
        if (__builtin_mul_overflow(matrices[i].lead, traits->element_bytes, &regions[i].stride) ||
            !regions[i].begin || !region_span(&regions[i], &span) || span == 0)
            return false;
    }
    return !blas_is_zero(call->routine, &call->alpha) &&
           !regions_overlap(&regions[MATRIX_C], &regions[MATRIX_A]) &&
           !regions_overlap(&regions[MATRIX_C], &regions[MATRIX_B]);
}

static xover_status run(xover_context *ctx, const struct blas_call *call,
                        const xover_call_options *options)
{
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    xover_value arguments[XOVER_MAX_ARGUMENTS];
    blas_to_kernel(call, shape, arguments);
    return xover_call(ctx, blas_traits[call->routine].kernel, shape, arguments, options);
}

/* A packed copy of the part of a matrix that the routine may touch. */
struct copy {
    struct blas_matrix original;
    size_t element_bytes;
    int triangle; /* 0: all of it */
    char *data;
};

static void transfer(const struct copy *copy, bool is_back)
{
    const size_t bytes = copy->element_bytes, length = (size_t)copy->original.length;
    for (size_t row = 0; row < (size_t)copy->original.lines; row++) {
        const size_t first = copy->triangle == BLAS_UPPER ? row : 0;
        const size_t end = copy->triangle == BLAS_LOWER ? row + 1 : length;
        char *original =
            (char *)copy->original.data + (row * (size_t)copy->original.lead + first) * bytes;
        char *packed = copy->data + (row * length + first) * bytes;
        memcpy(is_back ? original : packed, is_back ? packed : original, (end - first) * bytes);
    }
}

static bool make_copy(const struct blas_call *call, size_t matrix, int triangle, struct copy *copy)
{
    struct blas_matrix matrices[MATRIX_COUNT];
    blas_matrices(call, matrices);
    *copy =
        (struct copy){matrices[matrix], blas_traits[call->routine].element_bytes, triangle, NULL};
    copy->data =
        calloc((size_t)copy->original.lines, (size_t)copy->original.length * copy->element_bytes);
    if (copy->data)
        transfer(copy, false);
    return copy->data;
}

static xover_status run_on_copies(xover_context *ctx, const struct blas_call *call,
                                  const xover_call_options *options)
{
    const enum blas_operation operation = blas_traits[call->routine].operation;
    struct blas_call changed = *call;
    struct copy a = {0}, c = {0};
    xover_status status = XOVER_OK;
    if (!make_copy(call, MATRIX_C, operation == BLAS_SYRK ? call->triangle : 0, &c) ||
        (operation == BLAS_TRSM && !make_copy(call, MATRIX_A, call->triangle, &a)))
        status = fail_memory();
    if (operation == BLAS_TRSM) {
        changed.a = a.data;
        changed.lda = a.original.length;
    } else if (operation == BLAS_SYRK) {
        changed.c = c.data;
        changed.ldc = c.original.length;
    }
    if (!status)
        status = run(ctx, &changed, options);
    if (operation == BLAS_SYRK ? status == XOVER_OK : status == XOVER_ERROR_PARTIAL)
        transfer(&c, true);
    free(a.data);
    free(c.data);
    return status;
}

xover_status call_execute(xover_context *ctx, const struct blas_call *call,
                          xover_decision *decision)
{
    const struct blas_traits *traits = &blas_traits[call->routine];
    xover_call_options options = {.struct_size = sizeof options, .decision = decision};
    if (traits->operation == BLAS_GEMM && blas_is_zero(call->routine, &call->beta))
        return run(ctx, call, decision ? &options : NULL);

    uint64_t shape[XOVER_MAX_DIMENSIONS];
    xover_value arguments[XOVER_MAX_ARGUMENTS];
    xover_decision wanted = {.struct_size = sizeof wanted};
    blas_to_kernel(call, shape, arguments);
    const xover_status status = xover_decide(ctx, traits->kernel, shape, NULL, NULL, &wanted);
    if (status)
        return status;
    if (strcmp(wanted.device, "cpu") != 0)
        return run_on_copies(ctx, call, &options);
    options.device = "cpu"; /* nothing is saved, so no alignment may tempt it to a device */
    return xover_call(ctx, traits->kernel, shape, arguments, &options);
}
