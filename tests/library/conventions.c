/* Checks sgemm's BLAS conventions against OpenBLAS. */
#include "tests/library/conventions.h"

#include <dlfcn.h>
#include <math.h>

typedef void sgemm_function(int layout, int transpose_a, int transpose_b, int m, int n, int k,
                            float alpha, const float *a, int lda, const float *b, int ldb,
                            float beta, float *c, int ldc);

struct matrix {
    float *data;
    size_t lines, length, lead;
};

void find_in_openblas(const char *name, void *function_pointer)
{
    void *library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_NODELETE);
    if (!library)
        skip();
    void *function = dlsym(library, name);
    assert_non_null(function);
    memcpy(function_pointer, &function, sizeof function);
}

static size_t count_of(const struct matrix *matrix)
{
    return matrix->lines * matrix->lead + 1;
}

static struct matrix random_matrix(size_t rows, size_t columns, bool lies_in_rows, size_t padding)
{
    struct matrix matrix = {NULL, lies_in_rows ? rows : columns, lies_in_rows ? columns : rows, 0};
    matrix.lead = matrix.length + padding;
    matrix.data = random_floats(count_of(&matrix));
    return matrix;
}

static void spoil(const struct matrix *matrix)
{
    for (size_t line = 0; line < matrix->lines; line++)
        for (size_t i = 0; i < matrix->length; i++)
            matrix->data[line * matrix->lead + i] = NAN;
}

static xover_value value_of(const struct matrix *matrix)
{
    return xover_rows(matrix->data, matrix->lead * sizeof(float));
}

/* Values lie between -1 and 1, so the products' magnitudes add up to less than k. */
static void compare(const struct matrix *c, const float *expected, size_t k, const char *subject,
                    int convention)
{
    for (size_t i = 0; i < count_of(c); i++) {
        const float tolerance = i % c->lead < c->length ? 1e-6f * (float)(k + 1) : 0;
        if (!(fabsf(c->data[i] - expected[i]) <= tolerance))
            fail_msg("%s, convention %d: c[%zu] is %g, but OpenBLAS gives %g", subject, convention,
                     i, c->data[i], expected[i]);
    }
}

void check_conventions(xover_context *ctx, const xover_call_options *forced, size_t m, size_t n,
                       size_t k, float alpha, float beta)
{
    sgemm_function *openblas_sgemm;
    find_in_openblas("cblas_sgemm", &openblas_sgemm);
    for (int convention = 0; convention < 8; convention++) {
        const bool in_rows = convention & 4, flip_a = convention & 2, flip_b = convention & 1;
        const xover_layout layout = in_rows ? XOVER_ROW_MAJOR : XOVER_COLUMN_MAJOR;
        const xover_transpose flipped =
            flip_a && flip_b ? XOVER_CONJUGATE_TRANSPOSE : XOVER_TRANSPOSE;
        const xover_transpose of_a = flip_a ? flipped : XOVER_NO_TRANSPOSE;
        const xover_transpose of_b = flip_b ? flipped : XOVER_NO_TRANSPOSE;
        const struct matrix a = random_matrix(m, k, in_rows != flip_a, 1);
        const struct matrix b = random_matrix(k, n, in_rows != flip_b, 2);
        const struct matrix c = random_matrix(m, n, in_rows, 3);
        float *expected = random_floats(count_of(&c));
        memcpy(expected, c.data, count_of(&c) * sizeof *expected);
        openblas_sgemm((int)layout, (int)of_a, (int)of_b, (int)m, (int)n, (int)k, alpha, a.data,
                       (int)a.lead, b.data, (int)b.lead, beta, expected, (int)c.lead);
        if (alpha == 0) {
            spoil(&a);
            spoil(&b);
        }
        if (beta == 0)
            spoil(&c);
        assert_ok(forced ? xover_sgemm_with(ctx, layout, of_a, of_b, m, n, k, alpha, value_of(&a),
                                            value_of(&b), beta, value_of(&c), forced)
                         : xover_sgemm(ctx, layout, of_a, of_b, m, n, k, alpha, a.data, a.lead,
                                       b.data, b.lead, beta, c.data, c.lead));
        compare(&c, expected, k, forced ? forced->schedule : "dispatched", convention);
        free(expected);
        free(c.data);
        free(b.data);
        free(a.data);
    }
}
