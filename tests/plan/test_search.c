/* The model-guided search, on a space with constraints, failures and one known optimum. */
#include "tuner/plan/search.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    PARAMETERS = 4,
    MOST_CONFIGURATIONS = 16 * 6 * 8 * 2,
    SEEDS = 30,
    TRIALS = 50
};

static int32_t values[MOST_CONFIGURATIONS][PARAMETERS];
static struct space space;

/* Block width, block height, items for each thread, and a switch; a block has at most 1,024. */
static int list_configurations(void **state)
{
    (void)state;
    size_t count = 0;
    for (int i = 0; i < MOST_CONFIGURATIONS; i++) {
        int32_t *row = values[count];
        row[0] = 16 * (1 + i % 16);
        row[1] = 1 << i / 16 % 6;
        row[2] = 1 + i / 96 % 8;
        row[3] = i / 768;
        count += row[0] * row[1] <= 1024;
    }
    return space_init(&space, PARAMETERS, count, &values[0][0]) ? 0 : -1;
}

static int release_space(void **state)
{
    (void)state;
    space_release(&space);
    return 0;
}

/* 1 at 64 x 4, 6 items, switch on. */
static double time_of(size_t configuration)
{
    const int32_t *row = values[configuration];
    if (row[1] * row[2] > 64)
        return INFINITY;
    double ns = 1.0 + 0.3 * fabs(log2(row[0] * row[1] / 256.0)) + 0.1 * fabs(log2(row[1] / 4.0));
    return ns * (1.0 + 0.1 * fabs(row[2] - 6.0)) * (row[3] ? 1.0 : 1.4) *
           (row[0] & (row[0] - 1) ? 1.2 : 1.0);
}

static size_t run(uint64_t seed, size_t spoilt_trial, size_t *asked)
{
    struct search *search = search_create(&space, seed);
    assert_non_null(search);
    for (size_t i = 0; i < TRIALS; i++) {
        asked[i] = search_ask(search);
        assert_true(
            search_tell(search, asked[i], time_of(asked[i]) * (i == spoilt_trial ? 500 : 1)));
    }
    size_t best = search_best(search);
    search_destroy(search);
    return best;
}

/* Picking at random would find it for one seed in twelve. */
static void optimum_is_mostly_found_in_a_twelfth_of_the_space(void **state)
{
    (void)state;
    assert_true(space.configuration_count > 12 * TRIALS);
    size_t asked[TRIALS], found = 0, found_despite_outlier = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        found += time_of(run(seed, TRIALS, asked)) == 1.0;
        found_despite_outlier += time_of(run(seed, seed, asked)) == 1.0;
    }
    assert_in_range(found, SEEDS * 8 / 10, SEEDS);
    assert_in_range(found_despite_outlier, SEEDS / 2, SEEDS);
}

static void seed_decides_the_questions(void **state)
{
    (void)state;
    size_t first[TRIALS], again[TRIALS], other[TRIALS];
    run(1, TRIALS, first);
    run(1, TRIALS, again);
    run(2, TRIALS, other);
    assert_memory_equal(first, again, sizeof first);
    assert_memory_not_equal(first, other, sizeof first);
}

static void every_configuration_is_asked_for_once(void **state)
{
    (void)state;
    for (int all_fail = 0; all_fail < 2; all_fail++) {
        bool seen[MOST_CONFIGURATIONS] = {false};
        struct search *search = search_create(&space, 1);
        assert_non_null(search);
        for (size_t i = 0; i < space.configuration_count; i++) {
            size_t configuration = search_ask(search);
            assert_true(configuration < space.configuration_count && !seen[configuration]);
            seen[configuration] = true;
            assert_true(
                search_tell(search, configuration, all_fail ? INFINITY : time_of(configuration)));
        }
        assert_true(search_ask(search) == SEARCH_NONE);
        assert_true(all_fail ? search_best(search) == SEARCH_NONE
                             : time_of(search_best(search)) == 1.0);
        search_destroy(search);
    }
}

static void neighbours_skip_invalid_configurations(void **state)
{
    (void)state;
    const int32_t rows[][2] = {{1, 1}, {2, 2}, {4, 1}, {8, 1}, {1, 2}, {-3, 1}};
    struct space holed;
    assert_true(space_init(&holed, 2, 6, &rows[0][0]));
    size_t neighbours[SPACE_MAX_NEIGHBOURS];
    assert_int_equal(space_neighbours(&holed, 0, neighbours), 3);
    assert_memory_equal(neighbours, ((size_t[]){2, 4, 5}), 3 * sizeof(size_t));
    assert_int_equal(space_rank(&holed, 2, 0), 3);
    space_release(&holed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(optimum_is_mostly_found_in_a_twelfth_of_the_space),
        cmocka_unit_test(seed_decides_the_questions),
        cmocka_unit_test(every_configuration_is_asked_for_once),
        cmocka_unit_test(neighbours_skip_invalid_configurations),
    };
    return cmocka_run_group_tests(tests, list_configurations, release_space);
}
