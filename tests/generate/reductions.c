/* Generated reductions give the right results. */
#include "reductions.xover.h"
#include "tests/generate/results.h"

#include <math.h>

static const size_t lengths[] = {0, 1, 63, 64, 1000, 40009};

/* Products of the random floats are multiples of 1/64, so any order of adding is exact. */
static void check_dot(const struct target *target)
{
    for (size_t k = 0; k < XOVER_COUNT(lengths); k++) {
        size_t n = lengths[k];
        const float *x = random_floats(n), *y = random_floats(n);
        double expected = 0;
        for (size_t i = 0; i < n; i++)
            expected += x[i] * y[i];
        float result = NAN;
        assert_ok(dot_with(target->ctx, n, xover_array(x), xover_array(y), xover_array(&result),
                           &target->options));
        assert_true(result == expected);
    }
}

void reduction_sums_every_item_once(void **state)
{
    for_each_variant(state, dot_kernel(), check_dot);
}

static void check_least(const struct target *target)
{
    for (size_t k = 0; lengths[k] <= 1000; k++) {
        size_t n = lengths[k];
        float *values = random_floats(n);
        for (size_t i = 0; i < n; i++)
            values[i] += i == n * 2 / 3 ? 10 : 20;
        const float *before = copy_of(values, n * sizeof *values);
        float least = NAN;
        assert_ok(double_and_find_least_with(target->ctx, n, xover_array(values),
                                             xover_array(&least), &target->options));
        assert_true(least == (n ? 2 * before[n * 2 / 3] : INFINITY));
        for (size_t i = 0; i < n; i++)
            assert_true(values[i] == 2 * before[i]);
    }
}

void reduction_may_also_write(void **state)
{
    for_each_variant(state, double_and_find_least_kernel(), check_least);
}

static void check_rises(const struct target *target)
{
    static const size_t shapes[][2] = {{0, 3}, {3, 0}, {1, 9}, {7, 700}, {701, 11}};
    for (size_t k = 0; k < XOVER_COUNT(shapes); k++) {
        const size_t w = shapes[k][0], h = shapes[k][1], stride = w + 2;
        const uint8_t *image = random_bytes(h * stride);
        uint64_t expected = 0, count = UINT64_MAX;
        for (const uint8_t *row = image; row < image + h * stride; row += stride)
            for (size_t x = 0; x < w; x++)
                expected += row[x + 2 < w ? x + 2 : w - 1] > row[x];
        assert_ok(count_rises_with(target->ctx, w, h, xover_rows(image, stride),
                                   xover_array(&count), &target->options));
        assert_int_equal(count, expected);
    }
}

void reduction_covers_padded_rows(void **state)
{
    for_each_variant(state, count_rises_kernel(), check_rises);
}
