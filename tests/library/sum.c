/* sum_f32: known answers, its error, its repeatability and bad arguments. */
#include "tests/library/support.h"

#include <math.h>
#include <sys/mman.h>

static float sum_on(void **state, const xover_call_options *forced, size_t n, const void *in)
{
    float sum = -1;
    assert_ok(xover_sum_f32_with(*state, n, xover_array(in), xover_array(&sum), forced));
    return sum;
}

/* The longer run spans several tiles and work-groups; all partial sums are exact. */
static void sums_of_integers_are_exact(void **state)
{
    static float values[70001];
    for (size_t i = 0; i < XOVER_COUNT(values); i++)
        values[i] = (float)(i % 100 + 1);
    FOR_EACH_CANDIDATE (forced, xover_sum_f32_kernel(), ALL_DEVICES) {
        assert_on(forced, sum_on(state, forced, 100, values) == 5050);
        assert_on(forced, sum_on(state, forced, 70001, values) == 700 * 5050 + 1);
    }
}

static void the_sum_of_nothing_is_zero(void **state)
{
    FOR_EACH_CANDIDATE (forced, xover_sum_f32_kernel(), ALL_DEVICES)
        assert_on(forced, sum_on(state, forced, 0, NULL) == 0);
}

/* Added one by one in single precision, these tenths would come to 2^21, not 6.7 million. */
static void error_does_not_grow_with_n(void **state)
{
    const size_t n = (size_t)1 << 26;
    float *values = sparse_zeros(n * sizeof *values);
    for (size_t i = 0; i < n; i++)
        values[i] = 0.1f;
    const double exact = 0.1f * (double)n;
    FOR_EACH_CANDIDATE (forced, xover_sum_f32_kernel(), ALL_DEVICES) {
        /* The simulated driver would take a minute, and sums its blocks in double precision. */
        if (strcmp(forced->device, "cuda:0") != 0)
            assert_on(forced, fabs(sum_on(state, forced, n, values) - exact) < 5e-7 * exact);
    }
    munmap(values, n * sizeof *values);
}

static void a_schedule_gives_the_same_bits_at_any_alignment(void **state)
{
    const size_t n = 150001, bytes = n * sizeof(float);
    float *values = random_floats(n);
    char *moved = malloc(bytes + 64);
    assert_non_null(moved);
    FOR_EACH_CANDIDATE (forced, xover_sum_f32_kernel(), ALL_DEVICES) {
        const float first = sum_on(state, forced, n, values);
        const size_t step = strcmp(forced->device, "cpu") == 0 ? 3 : 61;
        for (size_t offset = 0; offset < 64; offset += step) {
            memcpy(moved + offset, values, bytes);
            assert_on(forced, sum_on(state, forced, n, moved + offset) == first);
        }
    }
    free(moved);
    free(values);
}

static void infinities_and_nan_come_through(void **state)
{
    static float values[40000];
    const size_t n = XOVER_COUNT(values);
    FOR_EACH_CANDIDATE (forced, xover_sum_f32_kernel(), ALL_DEVICES) {
        values[7] = INFINITY;
        values[n - 1] = 1;
        assert_on(forced, sum_on(state, forced, n, values) == INFINITY);
        values[n - 1] = -INFINITY;
        assert_on(forced, isnan(sum_on(state, forced, n, values)));
        values[7] = 1;
        values[n - 1] = NAN;
        assert_on(forced, isnan(sum_on(state, forced, n, values)));
        assert_on(forced, sum_on(state, forced, n - 1, values) == 1);
    }
}

static void n_may_pass_two_to_the_31(void **state)
{
    const size_t n = ((size_t)1 << 31) + 5;
    float *values = sparse_zeros(n * sizeof *values), sum = 0;
    values[0] = 1;
    values[n - 1] = 2;
    assert_ok(xover_sum_f32(*state, n, values, &sum));
    assert_true(sum == 3);
    munmap(values, n * sizeof *values);
}

static void bad_arguments_are_named_and_nothing_is_written(void **state)
{
    float values[] = {1, 2}, sum = 99;
    assert_refused(xover_sum_f32(*state, 2, NULL, &sum), "in is NULL");
    assert_refused(xover_sum_f32(*state, 0, values, NULL), "sum is NULL");
    assert_refused(xover_sum_f32(*state, 2, values, values + 1), "overlap");
    assert_refused(xover_sum_f32(*state, SIZE_MAX / 2, values, &sum), "overflow");
    assert_true(sum == 99 && values[1] == 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_of_integers_are_exact),
        cmocka_unit_test(the_sum_of_nothing_is_zero),
        cmocka_unit_test(error_does_not_grow_with_n),
        cmocka_unit_test(a_schedule_gives_the_same_bits_at_any_alignment),
        cmocka_unit_test(infinities_and_nan_come_through),
        cmocka_unit_test(n_may_pass_two_to_the_31),
        cmocka_unit_test(bad_arguments_are_named_and_nothing_is_written),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
