/* The shapes and inputs that candidates are verified on, and the statistics of their timings. */
#include "tuner/verify.h"
#include "tests/tuner/harness.h"
#include "tests/tuner/kernels.h"
#include "tuner/inputs.h"
#include "tuner/statistics.h"

#include <math.h>
#include <string.h>

static struct description *describe(const xover_kernel *kernel)
{
    struct description *description = NULL;
    assert_int_equal(description_create(kernel, &description), XOVER_OK);
    return description;
}

static void edges_cover_empty_single_prime_and_awkward_in_every_mode(void **state)
{
    (void)state;
    struct description *description = describe(&faulty_rows_kernel);
    struct trial_setting settings[MAX_EDGE_TRIALS];
    size_t count = trial_edges(description, 1024, 1, settings);
    size_t empty = 0, one_row = 0, one_column = 0, prime = 0, special = 0, awkward[2] = {0, 0};
    for (const struct trial_setting *setting = settings; setting < settings + count; setting++) {
        uint64_t w = setting->shape[0], h = setting->shape[1];
        assert_true(w * h <= 2048);
        empty += w * h == 0;
        one_row += h == 1 && w > 1;
        one_column += w == 1 && h > 1;
        prime += w == 19 && h == 23;
        special += setting->special;
        awkward[setting->shape[2]] += setting->unaligned && setting->padded;
    }
    assert_true(empty && one_row && one_column && prime && special && awkward[0] && awkward[1]);
    description_destroy(description);
}

static void random_settings_follow_their_seed(void **state)
{
    (void)state;
    struct description *description = describe(&faulty_rows_kernel);
    struct trial_setting one, again, other;
    assert_true(trial_random(description, 1e6, 5, &one));
    assert_true(trial_random(description, 1e6, 5, &again));
    assert_true(trial_random(description, 1e6, 6, &other));
    assert_memory_equal(one.shape, again.shape, sizeof one.shape);
    assert_memory_not_equal(one.shape, other.shape, sizeof one.shape);
    description_destroy(description);
}

static void a_spanning_shape_has_several_tiles_and_a_partial_one(void **state)
{
    (void)state;
    struct description *description = describe(&faulty_kernel);
    struct schedule schedule;
    struct trial_setting setting;
    assert_true(
        schedule_parse(description, XOVER_CPU, "mistakes_tiles threads=2 tile=65536", &schedule));
    assert_true(trial_spanning(description, &schedule, 0, 1e7, 1e7, 1, &setting));
    assert_in_range(setting.shape[0], 2 * 65536 + 1, 5 * 65536);
    assert_int_not_equal(setting.shape[0] % 65536, 0);
    description_destroy(description);
}

static void no_trial_is_larger_than_its_author_allows(void **state)
{
    (void)state;
    static const uint64_t LARGEST[] = {64, 100, 256, 1000, 3000, 50000};
    for (size_t k = 0; k < XOVER_COUNT(LARGEST); k++) {
        xover_kernel kernel = faulty_rows_kernel;
        for (xover_series *series = kernel.series; series->name; series++)
            *series = (xover_series){series->name, series->shape, 4, LARGEST[k]};
        struct description *description = describe(&kernel);
        struct trial_setting settings[MAX_EDGE_TRIALS + 51];
        size_t count = trial_edges(description, 1e6, 1, settings);
        for (uint64_t seed = 0; seed < 50; seed++)
            assert_true(trial_random(description, 1e6, seed, &settings[count++]));
        assert_true(
            trial_spanning(description, &(struct schedule){0}, 0, 1e6, 0, 1, &settings[count++]));
        for (size_t i = 0; i < count; i++)
            assert_in_range(settings[i].shape[0] * settings[i].shape[1], 0, LARGEST[k]);
        description_destroy(description);
    }
}

static void a_spanning_shape_takes_all_the_room_that_its_author_allows(void **state)
{
    (void)state;
    static const uint64_t LARGEST_AND_PRIME[][2] = {{256, 251}, {100000, 99991}};
    for (size_t i = 0; i < XOVER_COUNT(LARGEST_AND_PRIME); i++) {
        xover_kernel kernel = faulty_kernel;
        kernel.series[0].max_size = LARGEST_AND_PRIME[i][0];
        struct description *description = describe(&kernel);
        struct schedule schedule;
        struct trial_setting setting;
        assert_true(schedule_parse(description, XOVER_CPU, "mistakes_tiles threads=2 tile=65536",
                                   &schedule));
        assert_true(trial_spanning(description, &schedule, 0, 1e7, 0, 1, &setting));
        assert_int_equal(setting.shape[0], LARGEST_AND_PRIME[i][1]);
        description_destroy(description);
    }
}

static void scalars_stay_in_range_and_away_from_zero_and_one(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int i = 0; i < 1000; i++) {
        float real = inputs_scalar(&(xover_argument){.type = XOVER_F32}, &random).f32;
        int32_t whole =
            inputs_scalar(&(xover_argument){.type = XOVER_I32, .low = -3, .high = 3}, &random).i32;
        assert_true(real > 0.09f && real < 0.91f);
        assert_in_range(whole * whole, 4, 9);
    }
}

static void one_huge_outlier_moves_neither_median_nor_noise(void **state)
{
    (void)state;
    double samples[] = {100, 101, 99, 102, 98, 100, 103};
    struct measurement calm = summarise(samples, XOVER_COUNT(samples));
    samples[6] *= 500;
    struct measurement disturbed = summarise(samples, XOVER_COUNT(samples));
    assert_true(disturbed.ns == calm.ns && disturbed.noise == calm.noise);
    assert_true(summarise((double[]){100, 50000}, 2).ns == 100);
}

static void a_few_agreeing_samples_are_still_uncertain(void **state)
{
    (void)state;
    const double same[] = {7, 7, 7, 7, 7, 7, 7, 7};
    assert_true(summarise(same, 1).noise > 0.05);
    assert_true(summarise(same, 8).noise < summarise(same, 2).noise);
    assert_true(summarise(same, 8).noise > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edges_cover_empty_single_prime_and_awkward_in_every_mode),
        cmocka_unit_test(random_settings_follow_their_seed),
        cmocka_unit_test(a_spanning_shape_has_several_tiles_and_a_partial_one),
        cmocka_unit_test(no_trial_is_larger_than_its_author_allows),
        cmocka_unit_test(a_spanning_shape_takes_all_the_room_that_its_author_allows),
        cmocka_unit_test(scalars_stay_in_range_and_away_from_zero_and_one),
        cmocka_unit_test(one_huge_outlier_moves_neither_median_nor_noise),
        cmocka_unit_test(a_few_agreeing_samples_are_still_uncertain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
