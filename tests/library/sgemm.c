/* sgemm: BLAS's conventions, its manners towards the CBLAS, and bad arguments. */
#include "tests/library/conventions.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROW_MAJOR_AS_STORED XOVER_ROW_MAJOR, XOVER_NO_TRANSPOSE, XOVER_NO_TRANSPOSE

/* Leaves out the variants that refuse small products. */
#define FOR_ANY_SHAPE(forced, kernel, reach)   \
    FOR_EACH_CANDIDATE (forced, kernel, reach) \
        if (!strstr((forced)->schedule, "_large"))

static void multiplies_a_known_pair_at_any_alignment(void **state)
{
    enum {
        STRIDE = 3 * sizeof(float) + 1
    };
    const float a_rows[2][3] = {{1, 2, 3}, {4, 5, 6}}, b[3][2] = {{7, 8}, {9, 10}, {11, 12}};
    _Alignas(float) char a[1 + 2 * STRIDE];
    memcpy(a + 1, a_rows[0], sizeof a_rows[0]);
    memcpy(a + 1 + STRIDE, a_rows[1], sizeof a_rows[1]);
    FOR_ANY_SHAPE(forced, xover_sgemm_kernel(), ALL_DEVICES)
    {
        float c[] = {1, 2, 3, 4};
        assert_ok(xover_sgemm_with(*state, ROW_MAJOR_AS_STORED, 2, 2, 3, 2,
                                   xover_rows(a + 1, STRIDE), xover_rows(b, sizeof b[0]), 10,
                                   xover_rows(c, 2 * sizeof *c), forced));
        assert_on(forced, c[0] == 126 && c[1] == 148 && c[2] == 308 && c[3] == 348);
    }
}

static void every_convention_agrees_with_openblas(void **state)
{
    check_conventions(*state, NULL, 5, 3, 4, 0.5f, -2);
    check_conventions(*state, NULL, 45, 53, 64, 0.5f, -2);
    FOR_ANY_SHAPE(forced, xover_sgemm_kernel(), ALL_DEVICES)
    check_conventions(*state, forced, 13, 7, 19, -1.5f, 0.5f);
}

static void products_may_span_tiles_and_panels(void **state)
{
    FOR_EACH_CANDIDATE (forced, xover_sgemm_kernel(), CPU_SCHEDULES)
        check_conventions(*state, forced, 101, 83, 261, 1, 0.5f);
    FOR_ANY_SHAPE(forced, xover_sgemm_kernel(), ALL_DEVICES)
    if (!strstr(forced->schedule, "along_k"))
        check_conventions(*state, forced, 131, 133, 9, 1, 0.5f);
}

/* Large enough that A is copied, and that threads divide k; thin enough that B is streamed. */
static void products_may_be_long_in_any_direction(void **state)
{
    FOR_EACH_CANDIDATE (forced, xover_sgemm_kernel(), CPU_SCHEDULES) {
        if (strstr(forced->schedule, "tile_h=96"))
            continue;
        check_conventions(*state, forced, 61, 262, 2203, 1, 0.5f);
        check_conventions(*state, forced, strstr(forced->schedule, "_large") ? 35 : 3, 515, 37, 1,
                          0);
    }
    FOR_EACH_CANDIDATE (forced, xover_sgemm_kernel(), ALL_DEVICES)
        if (strcmp(forced->schedule, "along_k") == 0)
            check_conventions(*state, forced, 3, 5, 523, -1.5f, 0.5f);
}

static void dgemm_keeps_double_precision(void **state)
{
    const double a[2][2] = {{1, 0x1p-50}, {2, 3}}, b[2][2] = {{1, 4}, {1, 0}};
    FOR_ANY_SHAPE(forced, xover_dgemm_kernel(), ALL_DEVICES)
    {
        double c[2][2] = {{0, 0}, {0, 0x1p-45}};
        assert_ok(xover_dgemm_with(*state, ROW_MAJOR_AS_STORED, 2, 2, 2, 1,
                                   xover_rows(a, sizeof *a), xover_rows(b, sizeof *b), 1,
                                   xover_rows(c, sizeof *c), forced));
        assert_on(forced,
                  c[0][0] == 1 + 0x1p-50 && c[0][1] == 4 && c[1][0] == 5 && c[1][1] == 8 + 0x1p-45);
    }
    double c[2][2];
    assert_ok(xover_dgemm(*state, XOVER_COLUMN_MAJOR, XOVER_TRANSPOSE, XOVER_NO_TRANSPOSE, 2, 2, 2,
                          1, *a, 2, *b, 2, 0, *c, 2));
    assert_true(c[0][0] == 1 + 0x1p-48 && c[0][1] == 14 && c[1][0] == 1 && c[1][1] == 2);
    assert_refused(xover_dgemm(*state, ROW_MAJOR_AS_STORED, 2, 2, 2, 1, *a, 1, *b, 2, 0, *c, 2),
                   "dgemm: lda is 1");
}

static void a_beta_of_zero_hides_nan_in_c(void **state)
{
    FOR_ANY_SHAPE(forced, xover_sgemm_kernel(), ALL_DEVICES)
    check_conventions(*state, forced, 8, 17, 3, 1, 0);
}

static void without_a_product_c_is_only_scaled(void **state)
{
    FOR_ANY_SHAPE(forced, xover_sgemm_kernel(), ALL_DEVICES)
    {
        check_conventions(*state, forced, 3, 5, 4, 0, 2);
        check_conventions(*state, forced, 3, 5, 0, 1, 0);
    }
    FOR_EACH_CANDIDATE (forced, xover_sgemm_kernel(), CPU_SCHEDULES)
        check_conventions(*state, forced, 33, 35, 34, 0, 2);
    float c = 3;
    assert_ok(xover_sgemm(*state, ROW_MAJOR_AS_STORED, 1, 1, 0, 1, NULL, 0, NULL, 0, 2, &c, 1));
    assert_true(c == 6);
}

static void nan_and_infinity_stay_in_their_row_and_column(void **state)
{
    const float a[2][2] = {{1, NAN}, {1, 1}}, b[2][2] = {{1, 1}, {1, INFINITY}};
    FOR_ANY_SHAPE(forced, xover_sgemm_kernel(), ALL_DEVICES)
    {
        float c[2][2] = {{0}};
        assert_ok(xover_sgemm_with(*state, ROW_MAJOR_AS_STORED, 2, 2, 2, 1,
                                   xover_rows(a, sizeof *a), xover_rows(b, sizeof *b), 0,
                                   xover_rows(c, sizeof *c), forced));
        assert_on(forced, isnan(c[0][0]) && isnan(c[0][1]) && c[1][0] == 2 && c[1][1] == INFINITY);
    }
}

enum {
    SIDE = 128 /* of a product for which OpenBLAS uses its threads */
};

static bool squares_ones(xover_context *ctx, xover_decision *decision)
{
    float ones[SIDE][SIDE], c[SIDE][SIDE];
    for (size_t i = 0; i < SIDE * SIDE; i++)
        ones[i / SIDE][i % SIDE] = 1;
    const xover_call_options options = {
        .struct_size = sizeof options, .schedule = "cblas", .decision = decision};
    const xover_value factor = xover_rows(ones, sizeof *ones);
    return xover_sgemm_with(ctx, ROW_MAJOR_AS_STORED, SIDE, SIDE, SIDE, 1, factor, factor, 0,
                            xover_rows(c, sizeof *c), &options) == XOVER_OK &&
           c[0][0] == SIDE && c[SIDE - 1][SIDE - 1] == SIDE;
}

static void it_leaves_the_threads_of_the_cblas_alone(void **state)
{
    void (*set_threads)(int);
    int (*get_threads)(void);
    find_in_openblas("openblas_set_num_threads", &set_threads);
    find_in_openblas("openblas_get_num_threads", &get_threads);
    for (int threads = 1; threads <= 2; threads++) {
        set_threads(threads);
        const int as_set = get_threads();
        xover_decision decision = {.struct_size = sizeof decision};
        assert_true(squares_ones(*state, &decision));
        assert_string_equal(decision.schedule, "cblas");
        assert_int_equal(get_threads(), as_set);
    }
}

static atomic_bool should_stop;

static void *multiply_until_stopped(void *ctx)
{
    while (!should_stop)
        if (!squares_ones(ctx, NULL))
            return NULL;
    return ctx;
}

static void a_fork_during_a_product_harms_neither_process(void **state)
{
    const unsigned patience_s = 60;
    void (*sgemm)(void);
    find_in_openblas("cblas_sgemm", &sgemm);
    assert_true(squares_ones(*state, NULL));
    alarm(patience_s);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, multiply_until_stopped, *state), 0);
    int failures = 0;
    for (int round = 0; round < 10; round++) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(patience_s);
            _exit(!squares_ones(*state, NULL));
        }
        int status = -1;
        failures += child < 0 || waitpid(child, &status, 0) != child || status != 0;
    }
    should_stop = true;
    void *result;
    assert_int_equal(pthread_join(thread, &result), 0);
    alarm(0);
    assert_non_null(result);
    assert_int_equal(failures, 0);
}

static void bad_arguments_are_named_and_nothing_is_written(void **state)
{
    const xover_transpose as_is = XOVER_NO_TRANSPOSE, flipped = XOVER_TRANSPOSE;
    const xover_layout rows = XOVER_ROW_MAJOR, columns = XOVER_COLUMN_MAJOR;
    const float a[16] = {1}, b[16] = {1}, untouched[16] = {0};
    float c[16] = {0};
#define SGEMM(layout, of_a, of_b, a, lda, b, ldb, ldc) \
    xover_sgemm(*state, layout, of_a, of_b, 2, 3, 4, 1, a, lda, b, ldb, 1, c, ldc)
    assert_refused(SGEMM((xover_layout)0, as_is, as_is, a, 4, b, 4, 4), "layout is 0");
    assert_refused(SGEMM(rows, (xover_transpose)1, as_is, a, 4, b, 4, 4), "transpose_a is 1");
    assert_refused(SGEMM(rows, as_is, (xover_transpose)'T', a, 4, b, 4, 4), "transpose_b is 84");
    assert_refused(SGEMM(rows, as_is, as_is, a, 3, b, 4, 4), "lda is 3, but a row of a has 4");
    assert_refused(SGEMM(rows, as_is, flipped, a, 4, b, 3, 4), "ldb is 3, but a row of b has 4");
    assert_refused(SGEMM(columns, as_is, as_is, a, 1, b, 4, 4),
                   "lda is 1, but a column of a has 2");
    assert_refused(SGEMM(columns, as_is, as_is, a, 4, b, 4, 1),
                   "ldc is 1, but a column of c has 2");
    assert_refused(SGEMM(columns, as_is, as_is, NULL, 4, b, 4, 4), "a is NULL");
    assert_refused(SGEMM(rows, as_is, as_is, a, 4, b, SIZE_MAX / 4 + 5, 4), "overflow");
    assert_refused(SGEMM(rows, as_is, as_is, a, 4, c, 4, 4), "overlap");
    assert_ok(xover_sgemm(*state, rows, as_is, as_is, 0, 3, 4, 1, NULL, 0, NULL, 0, 1, NULL, 0));
    assert_memory_equal(c, untouched, sizeof c);
}

/* As in a blocked factorisation: the three interleave in memory, but share no element. */
static void blocks_of_one_matrix_may_be_the_operands(void **state)
{
    float matrix[4][4] = {{0, 0, 1, 2}, {0, 0, 3, 4}, {1, 0, 10, 10}, {0, 2, 10, 10}};
    assert_ok(xover_sgemm(*state, ROW_MAJOR_AS_STORED, 2, 2, 2, -1, &matrix[2][0], 4, &matrix[0][2],
                          4, 1, &matrix[2][2], 4));
    assert_true(matrix[2][2] == 9 && matrix[2][3] == 8 && matrix[3][2] == 4 && matrix[3][3] == 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_leaves_the_threads_of_the_cblas_alone),
        cmocka_unit_test(a_fork_during_a_product_harms_neither_process),
        cmocka_unit_test(multiplies_a_known_pair_at_any_alignment),
        cmocka_unit_test(every_convention_agrees_with_openblas),
        cmocka_unit_test(products_may_span_tiles_and_panels),
        cmocka_unit_test(products_may_be_long_in_any_direction),
        cmocka_unit_test(dgemm_keeps_double_precision),
        cmocka_unit_test(a_beta_of_zero_hides_nan_in_c),
        cmocka_unit_test(without_a_product_c_is_only_scaled),
        cmocka_unit_test(nan_and_infinity_stay_in_their_row_and_column),
        cmocka_unit_test(bad_arguments_are_named_and_nothing_is_written),
        cmocka_unit_test(blocks_of_one_matrix_may_be_the_operands),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
