/* What CLBlast is spared, and what its failures mean; the library is fake_clblast.c. */
#include "kernels/builtin.h"
#include "src/core/schedule.h"
#include "tests/library/support.h"

#include <limits.h>

/* sgemm's arguments. */
enum {
    ALPHA,
    A,
    B,
    BETA,
    C
};

static bool accepts(uint64_t m, uint64_t n, uint64_t k)
{
    struct description *description;
    struct schedule schedule;
    assert_ok(description_create(xover_sgemm_kernel(), &description));
    assert_true(schedule_parse(description, XOVER_OPENCL, "clblast", &schedule));
    bool is_accepted =
        schedule_accepts(description, &schedule, (uint64_t[XOVER_MAX_DIMENSIONS]){m, n, k});
    description_destroy(description);
    return is_accepted;
}

static void matrices_that_an_int_cannot_index_are_not_accepted(void **state)
{
    (void)state;
    assert_true(accepts(26000, 26000, 26000));
    assert_false(accepts(27000, 27000, 27000)); /* each fits, but not their copies side by side */
    assert_false(accepts(50000, 50000, 1));
    assert_false(accepts(1, 50000, 50000));
    assert_false(accepts(50000, 1, 50000));
    assert_false(accepts(INT_MAX, INT_MAX, INT_MAX));
}

/* Calls a routine's variant on 4 by 4 matrices, one of which has its rows that many floats apart.
 */
static xover_status call(const char *routine, const char *status, size_t matrix, size_t lead)
{
    const xover_kernel *kernels[MAX_BUILT_IN_KERNELS], *const *kernel = kernels;
    list_every_built_in_kernel(kernels);
    while (strcmp((*kernel)->name, routine) != 0)
        kernel++;
    const xover_variant *variant = (*kernel)->variants;
    while (strcmp(variant->name, "clblast") != 0)
        variant++;
    uint64_t shape[XOVER_MAX_DIMENSIONS] = {0};
    for (size_t i = 0; (*kernel)->dimensions[i].name && !(*kernel)->dimensions[i].is_mode; i++)
        shape[i] = 4;
    xover_value arguments[XOVER_MAX_ARGUMENTS] = {[ALPHA] = xover_f32(1)};
    const xover_work work = {.shape = shape, .arguments = arguments};
    arguments[matrix].stride = lead * sizeof(float);
    setenv("FAKE_CLBLAST_STATUS", status, 1);
    assert_ok(variant->setup(&work, &(void *){NULL}));
    return variant->callback(&work);
}

static void rows_too_far_apart_for_an_int_are_refused(void **state)
{
    (void)state;
    const size_t matrices[] = {A, B, C};
    for (size_t i = 0; i < XOVER_COUNT(matrices); i++) {
        assert_ok(call("sgemm", "0", matrices[i], 1 << 28));
        assert_int_equal(call("sgemm", "0", matrices[i], 1 << 30), XOVER_ERROR_UNAVAILABLE);
    }
}

static void running_out_of_memory_is_no_device_failure(void **state)
{
    (void)state;
    const char *const lacks[] = {"-4", "-5", "-6", "-61"};
    for (size_t i = 0; i < XOVER_COUNT(lacks); i++) {
        assert_int_equal(call("sgemm", lacks[i], A, 4), XOVER_ERROR_UNAVAILABLE);
        assert_non_null(strstr(xover_last_error(), "out of memory"));
        /* A solve may have written by then, so it must not be run again. */
        assert_int_equal(call("strsm", lacks[i], A, 4), XOVER_ERROR_MEMORY);
    }
    assert_int_equal(call("sgemm", "-54", A, 4), XOVER_ERROR_UNAVAILABLE);
    assert_int_equal(call("sgemm", "-36", A, 4), XOVER_ERROR_DEVICE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matrices_that_an_int_cannot_index_are_not_accepted),
        cmocka_unit_test(rows_too_far_apart_for_an_int_are_refused),
        cmocka_unit_test(running_out_of_memory_is_no_device_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
