/* Generated descriptions say what the clauses said. */
#include "maps.xover.h"
#include "reductions.xover.h"
#include "src/core/description.h"
#include "stencils.xover.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static struct description *describe(const xover_kernel *kernel)
{
    struct description *description = NULL;
    if (description_create(kernel, &description) != XOVER_OK)
        fail_msg("%s", xover_last_error());
    return description;
}

static void clauses_reach_the_description(void **state)
{
    (void)state;
    const xover_kernel *kernel = squash_kernel();
    assert_string_equal(kernel->name, "test.squash");
    assert_true(kernel->absolute_tolerance == 1e-5 && kernel->relative_tolerance == 1e-4);
    assert_true(kernel->arguments[0].low == -4 && kernel->arguments[0].high == 4);
    assert_int_equal(kernel->arguments[1].access, XOVER_WRITE);
    assert_string_equal(kernel->series[1].name, "in_place");
    assert_int_equal(axpy_kernel()->arguments[2].access, XOVER_READ_WRITE);
    assert_int_equal(axpy_kernel()->series[0].min_size, 8);
    assert_int_equal(axpy_kernel()->series[0].max_size, 1 << 20);
    assert_true(box_3x3_kernel()->absolute_tolerance == 0);
}

static void series_have_the_given_or_the_evident_shape(void **state)
{
    (void)state;
    const struct {
        const xover_kernel *kernel;
        uint64_t shape[2];
    } cases[] = {{axpy_kernel(), {400}},
                 {laplace_kernel(), {20, 20}},
                 {gather_kernel(), {400, 1000}},
                 {window_kernel(), {400, 4}}};
    for (size_t i = 0; i < XOVER_COUNT(cases); i++) {
        struct description *description = describe(cases[i].kernel);
        uint64_t shape[XOVER_MAX_DIMENSIONS] = {0};
        assert_true(series_shape(description, 0, 400, shape));
        assert_memory_equal(shape, cases[i].shape, sizeof cases[i].shape);
        description_destroy(description);
    }
}

static void range_may_depend_on_the_shape(void **state)
{
    (void)state;
    uint32_t where[200], counts[5] = {0};
    xover_value arguments[] = {xover_array(NULL), xover_array(where), xover_array(NULL)};
    gather_kernel()->generate((uint64_t[]){XOVER_COUNT(where), 5}, arguments, 1);
    for (size_t i = 0; i < XOVER_COUNT(where); i++) {
        assert_in_range(where[i], 0, 4);
        counts[where[i]]++;
    }
    for (size_t i = 0; i < XOVER_COUNT(counts); i++)
        assert_true(counts[i] > 0);
}

static void tall_grids_fit_cudas_limits(void **state)
{
    (void)state;
    struct description *description = describe(number_rows_kernel());
    const struct variant *cuda = &description->variants[description->variant_count - 2];
    const int64_t h = 3000000000, tile_h = 4;
    const int64_t variables[VARIABLE_COUNT] = {1, h, [XOVER_MAX_DIMENSIONS] = 64,
                                               tile_h, [SLICE_END] = h};
    int64_t rows = formula_value(&cuda->launches[0].groups[1], variables, 1);
    int64_t layers = formula_value(&cuda->launches[0].groups[2], variables, 1);
    assert_in_range(rows, 1, 65535);
    assert_in_range(layers, 1, 65535);
    assert_true(rows * layers * tile_h >= h);
    description_destroy(description);
}

static void only_code_with_doubles_needs_them(void **state)
{
    (void)state;
    const xover_kernel *with = differences_kernel(), *without = squash_kernel();
    struct description *descriptions[] = {describe(with), describe(without)};
    assert_true(descriptions[0]->variants[with->variant_count - 1].needs_double);
    assert_false(descriptions[1]->variants[without->variant_count - 1].needs_double);
    description_destroy(descriptions[0]);
    description_destroy(descriptions[1]);
}

static void cuda_variants_carry_ptx(void **state)
{
    (void)state;
#ifdef TEST_NVRTC
    const xover_kernel *kernel = dot_kernel();
    const char *ptx = kernel->variants[kernel->variant_count - 1].ptx;
    assert_non_null(strstr(ptx, ".entry xover_reduce("));
    assert_null(strstr(ptx, "fma.")); /* it would round differently from the CPU */
#else
    skip();
#endif
}

static void reference_sum_does_not_stall(void **state)
{
    (void)state;
    enum {
        COUNT = 1 << 20
    };
    float *tenths = malloc(COUNT * sizeof *tenths), result = 0;
    assert_non_null(tenths);
    for (size_t i = 0; i < COUNT; i++)
        tenths[i] = 0.1f;
    const xover_value arguments[] = {xover_array(tenths), xover_array(tenths),
                                     xover_array(&result)};
    dot_kernel()->reference(&(xover_work){.shape = (uint64_t[]){COUNT}, .arguments = arguments});
    assert_true(result == COUNT * (0.1f * 0.1f));
    free(tenths);
}

static void authors_default_applies_from_its_threshold(void **state)
{
    (void)state;
#ifdef XOVER_HAVE_OPENCL
    xover_context *ctx;
    assert_int_equal(xover_open(NULL, &ctx), XOVER_OK);
    for (uint64_t n = 4999; n <= 5000; n++) {
        xover_decision decision = {.struct_size = sizeof decision};
        assert_int_equal(xover_decide(ctx, axpy_kernel(), &n, NULL, NULL, &decision), XOVER_OK);
        assert_string_equal(decision.device, n < 5000 ? "cpu" : "opencl:0");
    }
    xover_close(ctx);
#else
    skip();
#endif
}

static void host_function_takes_pointers_and_strides(void **state)
{
    (void)state;
    xover_context *ctx;
    assert_int_equal(xover_open(NULL, &ctx), XOVER_OK);
    uint8_t pixels[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    assert_int_equal(swap_red_and_blue(ctx, 1, 2, pixels[0], 4, pixels[0], 4), XOVER_OK);
    assert_memory_equal(pixels, "\3\2\1\4\7\6\5\10", sizeof pixels);
    int16_t found = 9;
    assert_int_equal(gather(ctx, 1, 0, &found, &(uint32_t){0}, &(int16_t){0}),
                     XOVER_ERROR_ARGUMENT);
    assert_non_null(strstr(xover_last_error(), "m > 0"));
    xover_close(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clauses_reach_the_description),
        cmocka_unit_test(series_have_the_given_or_the_evident_shape),
        cmocka_unit_test(range_may_depend_on_the_shape),
        cmocka_unit_test(tall_grids_fit_cudas_limits),
        cmocka_unit_test(only_code_with_doubles_needs_them),
        cmocka_unit_test(cuda_variants_carry_ptx),
        cmocka_unit_test(reference_sum_does_not_stall),
        cmocka_unit_test(authors_default_applies_from_its_threshold),
        cmocka_unit_test(host_function_takes_pointers_and_strides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
