/* saxpy_f32: known answers and bad arguments. */
#include "tests/library/support.h"

static void scales_x_and_adds_it_to_y(void **state)
{
    const float x[] = {1, -2, 0.5f}, expected[] = {13, 14, 31.5f, 99};
    FOR_EACH_CANDIDATE (forced, xover_saxpy_f32_kernel(), ALL_DEVICES) {
        float y[] = {10, 20, 30, 99};
        assert_ok(xover_saxpy_f32_with(*state, 3, 3, xover_array(x), xover_array(y), forced));
        assert_memory_equal(y, expected, sizeof y);
    }
}

/* Fused, the product's last bits would survive the subtraction. */
static void rounds_the_product_on_every_device(void **state)
{
    enum {
        COUNT = 100
    };
    const float factor = 1 + 0x1p-13f;
    float x[COUNT], y[COUNT];
    FOR_EACH_CANDIDATE (forced, xover_saxpy_f32_kernel(), ALL_DEVICES) {
        for (size_t i = 0; i < COUNT; i++) {
            x[i] = factor;
            y[i] = -(1 + 0x1p-12f);
        }
        assert_ok(
            xover_saxpy_f32_with(*state, COUNT, factor, xover_array(x), xover_array(y), forced));
        for (size_t i = 0; i < COUNT; i++)
            assert_on(forced, y[i] == 0);
    }
}

static void arrays_may_have_any_alignment(void **state)
{
    enum {
        COUNT = 77
    };
    _Alignas(float) char x[COUNT * sizeof(float) + 1], y[COUNT * sizeof(float) + 3];
    FOR_EACH_CANDIDATE (forced, xover_saxpy_f32_kernel(), ALL_DEVICES) {
        for (size_t i = 0; i < COUNT; i++) {
            write_f32(x + 1, i, (float)i);
            write_f32(y + 3, i, 1);
        }
        assert_ok(
            xover_saxpy_f32_with(*state, COUNT, 2, xover_array(x + 1), xover_array(y + 3), forced));
        for (size_t i = 0; i < COUNT; i++)
            assert_on(forced, read_f32(y + 3, i) == (float)(2 * i + 1));
    }
}

static void bad_arguments_are_named_and_nothing_is_written(void **state)
{
    float y[] = {1, 2, 3};
    assert_refused(xover_saxpy_f32(*state, 2, 1, NULL, y), "x is NULL");
    assert_refused(xover_saxpy_f32(*state, 2, 1, y, y + 1), "overlap");
    assert_refused(xover_saxpy_f32(*state, SIZE_MAX / 2, 1, y, y), "overflow");
    assert_ok(xover_saxpy_f32(*state, 0, 1, NULL, NULL));
    assert_true(y[0] == 1 && y[1] == 2 && y[2] == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scales_x_and_adds_it_to_y),
        cmocka_unit_test(rounds_the_product_on_every_device),
        cmocka_unit_test(arrays_may_have_any_alignment),
        cmocka_unit_test(bad_arguments_are_named_and_nothing_is_written),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
