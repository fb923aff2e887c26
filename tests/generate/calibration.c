/* What calibration makes of generated kernels: their test data, and their authors' promises. */
#include "forms.xover.h"
#include "promises.xover.h"
#include "tuner/touches.h"
#include "tuner/trial.h"

#include <xover/tuner.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static void assert_says(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("expected \"%s\" in \"%s\"", part, text);
}

static void trace_tells_conflicts_from_bad_inputs(void **state)
{
    (void)state;
    const struct {
        const xover_kernel *kernel;
        enum touches verdict;
        const char *message;
    } cases[] = {
        {keeps_its_promise_kernel(), TOUCHES_SOUND, ""},
        {sums_real_rows_kernel(), TOUCHES_SOUND, ""},
        {permute_kernel(), TOUCHES_SOUND, ""},
        {deposit_kernel(), TOUCHES_SOUND, ""},
        {find_last_kernel(), TOUCHES_SOUND, ""},
        {breaks_its_promise_kernel(), TOUCHES_CONFLICT, "of y, which an earlier item writes"},
        {reads_too_early_kernel(), TOUCHES_CONFLICT, "it must be inout(y)"},
        {gathers_without_a_range_kernel(), TOUCHES_BAD_INPUTS, "reads outside its arrays"},
        {lacks_inputs_kernel(), TOUCHES_BAD_INPUTS, "as that is `unique`"},
        {sums_random_rows_kernel(), TOUCHES_BAD_INPUTS, "grow far faster than the size"},
    };
    for (size_t i = 0; i < XOVER_COUNT(cases); i++) {
        struct description *description;
        assert_int_equal(description_create(cases[i].kernel, &description), XOVER_OK);
        assert_non_null(cases[i].kernel->trace);
        assert_int_equal(touches_check(description, 1), cases[i].verdict);
        assert_says(xover_last_error(), cases[i].message);
        if (cases[i].verdict == TOUCHES_BAD_INPUTS)
            assert_says(xover_last_error(), "`range` or `inputs`");
        description_destroy(description);
    }
}

static void structs_get_valid_members_and_are_compared_by_them(void **state)
{
    (void)state;
    enum {
        N = 50,
        OUTPUT = 4
    };
    struct description *description;
    struct trial *trial;
    assert_int_equal(description_create(advance_kernel(), &description), XOVER_OK);
    assert_int_equal(
        trial_create(description, &(struct trial_setting){.shape = {N}, .seed = 5}, &trial),
        XOVER_OK);
    const particle *before = trial->arguments[OUTPUT - 1].data;
    for (size_t i = 0; i < N; i++) {
        assert_true(before[i].position[1] >= -8 && before[i].position[1] <= 8);
        assert_true(before[i].mass >= 0 && before[i].mass <= 1);
        assert_in_range(before[i].species, ELECTRON, ION);
        assert_in_range(*(const uint8_t *)&before[i].is_alive, 0, 1);
    }
    assert_in_range(trial->arguments[1].u64 & 0xff, 1, 3);

    particle *last = (particle *)trial->arguments[OUTPUT].data + N - 1;
    ((uint8_t *)&last->is_alive)[1] ^= 1; /* padding */
    last->mass += 1e-9;
    assert_true(trial_has_right_outputs(trial));
    last->species ^= 3;
    assert_false(trial_has_right_outputs(trial));
    trial_destroy(trial);
    description_destroy(description);
}

static xover_status calibrate(const char *database, const xover_kernel *kernel)
{
    return xover_calibrate(&(xover_calibrate_options){
        sizeof(xover_calibrate_options), .database = database, .kernels = &kernel,
        .kernel_count = 1, .devices = "cpu", .budget_s = 2});
}

static void items_seen_to_conflict_run_in_order(void **state)
{
    (void)state;
    enum {
        N = 1 << 18
    };
    static uint32_t y[N];
    char folder[] = "/tmp/xover-promises-XXXXXX", database[64];
    assert_non_null(mkdtemp(folder));
    snprintf(database, sizeof database, "%s/x.db", folder);
    assert_int_not_equal(calibrate(database, sums_random_rows_kernel()), XOVER_OK);
    assert_says(xover_last_error(), "`range` or `inputs`");

    calibrate(database, breaks_its_promise_kernel());
    xover_context *ctx;
    assert_int_equal(
        xover_open(&(xover_options){sizeof(xover_options), .database = database}, &ctx), XOVER_OK);
    for (size_t i = 0; i < N; i++)
        y[i] = 1;
    assert_int_equal(breaks_its_promise(ctx, N, 2, y), XOVER_OK);
    assert_int_equal(y[N - 1], N / 2);
    xover_close(ctx);
    char command[96];
    snprintf(command, sizeof command, "rm -r %s", folder);
    assert_int_equal(system(command), 0);
}

int main(void)
{
    const xover_kernel *kernels[] = {breaks_its_promise_kernel(), sums_random_rows_kernel()};
    xover_hand_over(kernels, XOVER_COUNT(kernels));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trace_tells_conflicts_from_bad_inputs),
        cmocka_unit_test(structs_get_valid_members_and_are_compared_by_them),
        cmocka_unit_test(items_seen_to_conflict_run_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
