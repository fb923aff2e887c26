/* The cost surface: what it predicts, whom it picks, and the ranges that follow. */
#include "src/dispatch/surface.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    COLUMNS = 5, /* not a multiple of the lanes */
    RUNGS = 10
};

static void assert_within(double value, double expected, double fraction)
{
    if (!(fabs(value / expected - 1.0) <= fraction))
        fail_msg("%g is not within %g%% of %g", value, 100.0 * fraction, expected);
}

static struct surface_shape shape_of(uint64_t width, uint64_t height)
{
    return (struct surface_shape){{width, height}, .size = (double)width * (double)height};
}

static double true_ns(size_t column, double size)
{
    return 100.0 * pow(4.0, (double)column) + size / (double)(column + 1);
}

struct ladder {
    struct surface_shape shapes[RUNGS];
    struct surface_cell cells[RUNGS][COLUMNS];
};

/* Sizes from 4 to 4^RUNGS, largest first: squares in two dimensions, a line in one. */
static struct ladder ladder_of(size_t dimension_count)
{
    struct ladder ladder;
    for (size_t i = 0; i < RUNGS; i++) {
        uint64_t side = UINT64_C(1) << (RUNGS - i);
        ladder.shapes[i] = dimension_count == 1 ? shape_of(side * side, 1) : shape_of(side, side);
        for (size_t column = 0; column < COLUMNS; column++)
            ladder.cells[i][column] =
                (struct surface_cell){true_ns(column, ladder.shapes[i].size), 0.01};
    }
    return ladder;
}

static void predict(const struct ladder *ladder, size_t dimension_count, struct surface_shape shape,
                    struct surface_estimate *estimates)
{
    struct surface *surface =
        surface_create(dimension_count, ladder->shapes, RUNGS, &ladder->cells[0][0], COLUMNS);
    assert_non_null(surface);
    surface_predict(surface, shape.dimensions, shape.size, estimates);
    surface_destroy(surface);
}

static void measured_shapes_are_exact_and_free_of_risk(void **state)
{
    (void)state;
    for (size_t dimensions = 1; dimensions <= 2; dimensions++) {
        struct ladder ladder = ladder_of(dimensions);
        ladder.cells[4][2].ns *= 3.0;
        for (size_t i = 0; i < RUNGS; i++) {
            struct surface_estimate estimates[COLUMNS];
            predict(&ladder, dimensions, ladder.shapes[i], estimates);
            for (size_t column = 0; column < COLUMNS; column++) {
                assert_within(estimates[column].ns, ladder.cells[i][column].ns, 1e-6);
                assert_within(estimates[column].noise_ns, 0.01 * estimates[column].ns, 1e-6);
                assert_true(estimates[column].risk_ns == 0.0);
            }
        }
    }
}

static void prediction_follows_the_knee_between_measurements(void **state)
{
    (void)state;
    for (size_t dimensions = 1; dimensions <= 2; dimensions++) {
        struct ladder ladder = ladder_of(dimensions);
        for (uint64_t side = 3; side < 1024; side += side / 3) {
            struct surface_shape shape =
                dimensions == 1 ? shape_of(side * side, 1) : shape_of(side, side);
            struct surface_estimate estimates[COLUMNS];
            predict(&ladder, dimensions, shape, estimates);
            for (size_t column = 0; column < COLUMNS; column++)
                assert_within(estimates[column].ns, true_ns(column, shape.size), 0.03);
        }
    }
}

static void floor_holds_below_and_time_is_proportional_above(void **state)
{
    (void)state;
    for (size_t dimensions = 1; dimensions <= 2; dimensions++) {
        struct ladder ladder = ladder_of(dimensions);
        struct surface_estimate empty[COLUMNS], large[COLUMNS], absurd[COLUMNS];
        predict(&ladder, dimensions, shape_of(0, 0), empty);
        predict(&ladder, dimensions, dimensions == 1 ? shape_of(1 << 26, 1) : shape_of(8192, 8192),
                large);
        predict(&ladder, dimensions, shape_of(UINT64_MAX, UINT64_MAX), absurd);
        for (size_t column = 0; column < COLUMNS; column++) {
            assert_within(empty[column].ns, true_ns(column, 4.0), 0.02);
            assert_within(large[column].ns, 64.0 * true_ns(column, 0x1p20), 0.02);
            assert_true(isfinite(absurd[column].ns + absurd[column].risk_ns));
        }
    }
}

static void missing_cells_are_filled_but_doubted(void **state)
{
    (void)state;
    for (size_t dimensions = 1; dimensions <= 2; dimensions++) {
        struct ladder ladder = ladder_of(dimensions);
        for (size_t i = 0; i < RUNGS; i++) {
            ladder.cells[i][3].ns = i < 3 ? ladder.cells[i][3].ns : 0.0;
            ladder.cells[i][4].ns = 0.0;
        }
        ladder.cells[1][0].ns = 0.0;
        ladder.cells[1][1].ns = INFINITY;
        struct surface_estimate estimates[COLUMNS];
        predict(&ladder, dimensions, ladder.shapes[1], estimates);
        assert_within(estimates[0].ns, true_ns(0, ladder.shapes[1].size), 0.05);
        assert_true(estimates[0].risk_ns > 0.05 * estimates[0].ns);
        assert_true(isinf(estimates[1].ns) && isinf(estimates[4].ns));
        /* Measured only at large sizes, it must not seem to have no launch floor. */
        predict(&ladder, dimensions, ladder.shapes[RUNGS - 1], estimates);
        assert_true(estimates[3].ns >= true_ns(3, 4.0));
        assert_true(isfinite(estimates[1].ns));
    }
}

static void loser_left_out_past_a_cliff_does_not_overtake(void **state)
{
    (void)state;
    struct ladder ladder = ladder_of(1);
    for (size_t i = 0; i < 2; i++) {
        ladder.cells[i][0].ns = 0.0;
        ladder.cells[i][1].ns *= 6.0;
    }
    struct surface_estimate estimates[COLUMNS];
    predict(&ladder, 1, shape_of(500000, 1), estimates);
    assert_int_equal(surface_choose(estimates, 2), 1);
}

/* Column 0 is three times slower on tall shapes, and column 1 on odd widths. */
static void equal_sizes_differ_by_aspect_and_alignment(void **state)
{
    (void)state;
    struct surface_shape shapes[4 * RUNGS];
    struct surface_cell cells[4 * RUNGS][2];
    for (size_t i = 0; i < 4 * RUNGS; i++) {
        uint64_t length = UINT64_C(1024) << i / 4, is_tall = i % 2, is_odd = i / 2 % 2;
        shapes[i] = shape_of((is_tall ? 32 : length) + is_odd, is_tall ? length : 32);
        cells[i][0] = (struct surface_cell){shapes[i].size * (is_tall ? 3.0 : 1.0), 0.0};
        cells[i][1] = (struct surface_cell){shapes[i].size * (is_odd ? 3.0 : 1.0), 0.0};
    }
    struct surface *surface = surface_create(2, shapes, 4 * RUNGS, &cells[0][0], 2);
    assert_non_null(surface);
    struct surface_estimate estimates[2];
    struct surface_shape wide_odd = shape_of(24001, 32), tall_aligned = shape_of(32, 24000);
    surface_predict(surface, wide_odd.dimensions, wide_odd.size, estimates);
    assert_within(estimates[1].ns / estimates[0].ns, 3.0, 0.15);
    surface_predict(surface, tall_aligned.dimensions, tall_aligned.size, estimates);
    assert_within(estimates[0].ns / estimates[1].ns, 3.0, 0.15);
    surface_destroy(surface);
}

static void steady_column_wins_far_from_an_erratic_ones_good_result(void **state)
{
    (void)state;
    struct ladder ladder = ladder_of(2);
    for (size_t i = 0; i < RUNGS; i++)
        ladder.cells[i][1].ns = ladder.cells[i][0].ns * (i % 3 == 2 ? 30.0 : 0.8);
    struct surface_estimate estimates[COLUMNS];
    predict(&ladder, 2, ladder.shapes[0], estimates);
    assert_int_equal(surface_choose(estimates, 2), 1);
    predict(&ladder, 2, shape_of(4096, 4096), estimates);
    assert_int_equal(surface_choose(estimates, 2), 0);
}

static void one_shape_or_a_thousand_make_a_surface(void **state)
{
    (void)state;
    enum {
        MANY = 1000
    };
    static struct surface_shape shapes[MANY];
    static struct surface_cell cells[MANY];
    for (uint64_t i = 0; i < MANY; i++) {
        shapes[i] = shape_of(10 + 7 * (i % 40), 10 + 11 * (i / 40));
        cells[i].ns = true_ns(0, shapes[i].size);
    }
    assert_null(surface_create(2, shapes, 0, cells, 1));
    assert_null(surface_create(SURFACE_MAX_DIMENSIONS + 1, shapes, 1, cells, 1));
    for (size_t count = 1; count <= MANY; count += MANY - 1) {
        struct surface *surface = surface_create(2, shapes, count, cells, 1);
        assert_non_null(surface);
        struct surface_estimate estimate;
        surface_predict(surface, (uint64_t[]){100, 100}, 1e4, &estimate);
        assert_within(estimate.ns, count == 1 ? 100.0 * cells[0].ns : true_ns(0, 1e4), 0.02);
        surface_destroy(surface);
    }
}

static void tie_within_noise_goes_to_the_earlier(void **state)
{
    (void)state;
    struct surface_estimate costs[] = {{INFINITY, 0, 0}, {101, 2, 0}, {100, 2, 0}, {90, 2, 20}};
    assert_int_equal(surface_choose(costs, 4), 1);
    costs[1].ns = 103.0;
    assert_int_equal(surface_choose(costs, 4), 2);
    assert_true(surface_choose(costs, 1) == SURFACE_NO_COLUMN);
}

/* Sizes come in tens. Column 1 wins above 10,000, and by a hair around 100; nothing runs above a
 * million. */
static double stepped_costs(void *user, double size, struct surface_estimate *costs)
{
    (void)user;
    size = 10.0 * floor(size / 10.0);
    double ns = size > 1e6 ? INFINITY : 1000.0;
    double ratio = size > 80.0 && size < 130.0 ? 0.985 : pow(1e4 / size, 0.2) - 0.01;
    costs[0] = (struct surface_estimate){ns, 10.0, 0.0};
    costs[1] = (struct surface_estimate){ns * ratio, 10.0, 0.0};
    return size;
}

static void ranges_meet_at_adjacent_sizes_without_slivers(void **state)
{
    (void)state;
    struct surface_range ranges[8];
    assert_int_equal(surface_ranges(stepped_costs, NULL, 2, 10.0, 1e7, ranges, 8), 3);
    assert_true(ranges[0].column == 0 && ranges[0].min_size == 10.0);
    assert_true(ranges[0].max_size == 10000.0 && ranges[1].min_size == 10010.0);
    assert_within(ranges[1].low_size, 8600.0, 0.07);
    assert_within(ranges[1].high_size, 10500.0, 0.07);
    assert_true(ranges[1].column == 1 && ranges[1].max_size == 1e6);
    assert_true(ranges[2].column == SURFACE_NO_COLUMN && isinf(ranges[2].max_size));
    assert_int_equal(surface_ranges(stepped_costs, NULL, 2, 10.0, 1e6, ranges, 1), 1);
    assert_int_equal(surface_ranges(stepped_costs, NULL, 2, 50.0, 50.0, ranges, 8), 1);
}

/* The second column is 3% slower below 100,000 and 30% faster above, with a ripple of 6%. */
static double rippled_costs(void *user, double size, struct surface_estimate *costs)
{
    (void)user;
    size = floor(size);
    double ratio = (size < 1e5 ? 1.03 : 0.7) * (1.0 + 0.06 * sin(4.0 * log2(size)));
    costs[0] = (struct surface_estimate){1000.0, 5.0, 0.0};
    costs[1] = (struct surface_estimate){1000.0 * ratio, 5.0, 0.0};
    return size;
}

static void scatter_makes_no_crossover(void **state)
{
    (void)state;
    struct surface_range ranges[24];
    assert_int_equal(surface_ranges(rippled_costs, NULL, 2, 10.0, 1e7, ranges, 24), 2);
    assert_true(ranges[1].column == 1 && ranges[1].low_size <= 1e5 && ranges[1].high_size >= 1e5);
}

/* The second column is within the noise of the first, on either side, until it wins at `*user`. */
static double tied_costs(void *user, double size, struct surface_estimate *costs)
{
    size = floor(size);
    costs[0] = (struct surface_estimate){1000.0, 30.0, 0.0};
    costs[1] = (struct surface_estimate){size < 1e3                     ? 1050.0
                                         : size < *(const double *)user ? 950.0
                                                                        : 500.0,
                                         30.0, 0.0};
    return size;
}

static void change_within_the_noise_is_no_crossover(void **state)
{
    (void)state;
    struct surface_range ranges[24];
    assert_int_equal(surface_ranges(tied_costs, &(double){INFINITY}, 2, 10.0, 1e7, ranges, 24), 1);
    assert_int_equal(ranges[0].column, 0);
    assert_int_equal(surface_ranges(tied_costs, &(double){1e6}, 2, 10.0, 1e7, ranges, 24), 1);
    assert_int_equal(ranges[0].column, 1);
}

static void schedules_of_a_device_share_its_transfers(void **state)
{
    (void)state;
    const struct surface_pair pairs[] = {{1, 0, 1}, {1, 2, 3}, {2, 4, 5}};
    struct surface_cell row[] = {{100, 0}, {400, 0}, {900, 0}, {0, 0}, {50, 0}, {0, 0}};
    surface_share_transfers(row, pairs, 3);
    assert_true(row[1].ns == 400.0 && row[3].ns == 1200.0 && row[5].ns == 0.0);
    row[4].ns = 2000.0;
    surface_share_transfers(row, pairs, 3);
    assert_true(row[5].ns == 2000.0);
}

static struct surface_shape product_of(uint64_t m, uint64_t n, uint64_t k)
{
    return (struct surface_shape){
        {m, n, k}, (double)(m * n * k), 8.0 * (double)(m * n + m * k + n * k)};
}

static double product_ns(struct surface_shape shape)
{
    return 100 + 0.02 * shape.size + 0.1 * shape.bytes;
}

static void squares_and_flat_products_tell_bytes_from_size(void **state)
{
    (void)state;
    struct surface_shape shapes[4 * RUNGS];
    struct surface_cell cells[4 * RUNGS];
    size_t count = 0;
    for (uint64_t side = 4; side < 4 << RUNGS; side *= 2) {
        shapes[count++] = product_of(side, side, side);
        shapes[count++] = product_of(side, side, 2);
        shapes[count++] = product_of(side, 3, side);
        shapes[count++] = product_of(3, side, side);
    }
    for (size_t i = 0; i < count; i++)
        cells[i] = (struct surface_cell){product_ns(shapes[i]), 0.01};
    struct surface *surface = surface_create(3, shapes, count, cells, 1);
    assert_non_null(surface);
    const struct surface_shape far[] = {product_of(1, 4096, 4096), product_of(64, 64, 50000),
                                        product_of(6000, 6000, 6000)};
    for (size_t i = 0; i < sizeof far / sizeof *far; i++) {
        struct surface_estimate estimate;
        surface_predict_first(surface, far[i].dimensions, far[i].size, far[i].bytes, 1, &estimate);
        assert_within(estimate.ns, product_ns(far[i]), 0.1);
    }
    surface_destroy(surface);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(measured_shapes_are_exact_and_free_of_risk),
        cmocka_unit_test(prediction_follows_the_knee_between_measurements),
        cmocka_unit_test(floor_holds_below_and_time_is_proportional_above),
        cmocka_unit_test(missing_cells_are_filled_but_doubted),
        cmocka_unit_test(loser_left_out_past_a_cliff_does_not_overtake),
        cmocka_unit_test(equal_sizes_differ_by_aspect_and_alignment),
        cmocka_unit_test(steady_column_wins_far_from_an_erratic_ones_good_result),
        cmocka_unit_test(one_shape_or_a_thousand_make_a_surface),
        cmocka_unit_test(tie_within_noise_goes_to_the_earlier),
        cmocka_unit_test(ranges_meet_at_adjacent_sizes_without_slivers),
        cmocka_unit_test(scatter_makes_no_crossover),
        cmocka_unit_test(change_within_the_noise_is_no_crossover),
        cmocka_unit_test(schedules_of_a_device_share_its_transfers),
        cmocka_unit_test(squares_and_flat_products_tell_bytes_from_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
