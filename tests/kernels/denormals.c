/* Verification sees a device that flushes denormals, in the kernels whose results it would change.
 */
#include "tests/kernels/trials.h"
#include "tuner/trial.h"

#include <xover/kernels.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void flush(struct trial *trial, size_t argument)
{
    const struct extent extent = trial->extents.of[argument];
    for (size_t row = 0; row < extent.rows; row++) {
        const xover_value array = trial->arguments[argument];
        float *values = (float *)((char *)array.data + row * array.stride);
        for (size_t i = 0; i < extent.row_bytes / sizeof *values; i++)
            if (fpclassify(values[i]) == FP_SUBNORMAL)
                values[i] = 0;
    }
}

/* The reference, given flushed inputs, stands for the device. Only the edge trials are sure to run.
 */
static bool flushing_passes(const xover_kernel *kernel)
{
    struct description *description;
    struct trial_setting settings[MAX_TRIALS];
    bool has_passed = true;
    assert_int_equal(description_create(kernel, &description), XOVER_OK);
    for (size_t count = list_trials(description, 3000, 0, settings); count-- > 0;) {
        struct trial *trial;
        assert_int_equal(trial_create(description, &settings[count], &trial), XOVER_OK);
        trial_reset(trial);
        for (size_t i = 0; i < description->argument_count; i++)
            if (kernel->arguments[i].type == XOVER_F32 &&
                (kernel->arguments[i].access & XOVER_READ))
                flush(trial, i);
        if (!trial->extents.is_empty)
            kernel->reference(
                &(xover_work){.shape = trial->setting.shape, .arguments = trial->arguments});
        has_passed &= trial_has_right_outputs(trial);
        trial_destroy(trial);
    }
    description_destroy(description);
    return has_passed;
}

static void an_exact_kernel_must_keep_denormals(void **state)
{
    (void)state;
    assert_false(flushing_passes(xover_saxpy_f32_kernel()));
    assert_false(flushing_passes(xover_transpose_f32_kernel()));
}

static void a_kernel_with_a_tolerance_must_only_if_it_asks_for_special_values(void **state)
{
    (void)state;
    xover_kernel kernel = *xover_saxpy_f32_kernel();
    kernel.relative_tolerance = 1e-5;
    assert_true(flushing_passes(&kernel));
    kernel.special_values = true;
    assert_false(flushing_passes(&kernel));
}

static void an_argument_whose_range_lacks_zero_gets_none(void **state)
{
    (void)state;
    xover_kernel kernel = *xover_saxpy_f32_kernel();
    for (xover_argument *argument = kernel.arguments; argument->name; argument++) {
        argument->low = 1;
        argument->high = 2;
    }
    assert_true(flushing_passes(&kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exact_kernel_must_keep_denormals),
        cmocka_unit_test(a_kernel_with_a_tolerance_must_only_if_it_asks_for_special_values),
        cmocka_unit_test(an_argument_whose_range_lacks_zero_gets_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
