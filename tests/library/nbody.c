/* nbody_f32: known answers, a law of physics and bad arguments. */
#include "tests/library/support.h"

#include <math.h>

static void check_answer(void **state, size_t n, const float *bodies, float softening,
                         const float *expected)
{
    _Alignas(float) char in[3 * 4 * sizeof(float) + 1], out[3 * 3 * sizeof(float) + 1];
    memcpy(in + 1, bodies, n * 4 * sizeof *bodies); /* to be used unaligned */
    FOR_EACH_CANDIDATE (forced, xover_nbody_f32_kernel(), ALL_DEVICES) {
        memset(out, 0x55, sizeof out);
        assert_ok(xover_nbody_f32_with(*state, n, xover_array(in + 1), softening,
                                       xover_array(out + 1), forced));
        for (size_t i = 0; i < 3 * n; i++)
            assert_on(forced, isnan(expected[i]) ? isnan(read_f32(out + 1, i))
                                                 : fabsf(read_f32(out + 1, i) - expected[i]) <=
                                                       2e-6f * fabsf(expected[i]));
    }
}

/* They are 7 apart. */
static void two_bodies_pull_by_the_inverse_square(void **state)
{
    const float bodies[] = {1, 1, 1, 343, 3, 4, 7, 686};
    check_answer(state, 2, bodies, 0, (float[]){4, 6, 12, -2, -3, -6});
}

static void softening_counts_as_distance(void **state)
{
    const float bodies[] = {0, 0, 0, 125, 3, 0, 0, 250};
    check_answer(state, 2, bodies, 4, (float[]){6, 0, 0, -3, 0, 0});
}

static void bodies_at_one_place_do_not_pull_each_other(void **state)
{
    const float bodies[] = {0, 0, 0, 1, 0, 0, 0, 3, 0, 2, 0, 8};
    check_answer(state, 1, bodies, 0, (float[]){0, 0, 0});
    check_answer(state, 3, bodies, 0, (float[]){0, 2, 0, 0, 2, 0, 0, -1, 0});
}

/* The cube of the distance would overflow. */
static void planets_may_be_given_in_si_units(void **state)
{
    const float bodies[] = {0, 0, 0, 2e30f, 1e13f, 0, 0, 6e24f};
    check_answer(state, 2, bodies, 0, (float[]){6e-2f, 0, 0, -2e4f, 0, 0});
}

static void a_nan_position_spoils_every_acceleration(void **state)
{
    const float bodies[] = {0, 0, 0, 1, NAN, 0, 0, 1};
    check_answer(state, 2, bodies, 1, (float[]){NAN, NAN, NAN, NAN, NAN, NAN});
}

/* There are more bodies than the CPU sums in one run, but too many for the simulated driver. */
static void momentum_is_conserved(void **state)
{
    const size_t n = 1101;
    float *bodies = random_floats(4 * n), *accelerations = random_floats(3 * n);
    FOR_EACH_CANDIDATE (forced, xover_nbody_f32_kernel(), CPU_SCHEDULES) {
        assert_ok(xover_nbody_f32_with(*state, n, xover_array(bodies), 0.1f,
                                       xover_array(accelerations), forced));
        double total[3] = {0}, magnitudes = 0;
        for (size_t i = 0; i < 3 * n; i++) {
            const double force = (double)bodies[i / 3 * 4 + 3] * accelerations[i];
            total[i % 3] += force;
            magnitudes += fabs(force);
        }
        assert_on(forced, fabs(total[0]) + fabs(total[1]) + fabs(total[2]) < 1e-6 * magnitudes);
    }
    free(accelerations);
    free(bodies);
}

static void bad_arguments_are_named_and_nothing_is_written(void **state)
{
    float bodies[8] = {1, 2, 3, 4}, accelerations[6] = {99};
    assert_refused(xover_nbody_f32(*state, 2, NULL, 0, accelerations), "bodies is NULL");
    assert_refused(xover_nbody_f32(*state, 2, bodies, 0, NULL), "accelerations is NULL");
    assert_refused(xover_nbody_f32(*state, 2, bodies, 0, bodies), "overlap");
    assert_refused(xover_nbody_f32(*state, SIZE_MAX / 8, bodies, 0, accelerations), "overflow");
    assert_ok(xover_nbody_f32(*state, 0, NULL, 0, NULL));
    assert_true(accelerations[0] == 99 && bodies[0] == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_bodies_pull_by_the_inverse_square),
        cmocka_unit_test(softening_counts_as_distance),
        cmocka_unit_test(bodies_at_one_place_do_not_pull_each_other),
        cmocka_unit_test(planets_may_be_given_in_si_units),
        cmocka_unit_test(a_nan_position_spoils_every_acceleration),
        cmocka_unit_test(momentum_is_conserved),
        cmocka_unit_test(bad_arguments_are_named_and_nothing_is_written),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
