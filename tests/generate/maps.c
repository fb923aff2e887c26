/* Generated maps and gathers give the right results. */
#include "maps.xover.h"
#include "tests/generate/results.h"

#include <math.h>

static const size_t lengths[] = {0, 1, 97, 1031};

static void check_axpy(const struct target *target)
{
    for (size_t k = 0; k < XOVER_COUNT(lengths); k++) {
        size_t n = lengths[k];
        const float *x = random_floats(n + 1) + 1;
        float *y = random_floats(n + 1);
        float *expected = copy_of(y, (n + 1) * sizeof *y);
        for (size_t i = 0; i < n; i++)
            expected[i] += 1.5f * x[i];
        assert_ok(
            axpy_with(target->ctx, n, 1.5f, xover_array(x), xover_array(y), &target->options));
        assert_memory_equal(y, expected, (n + 1) * sizeof *y);
    }
}

void map_updates_an_array(void **state)
{
    for_each_variant(state, axpy_kernel(), check_axpy);
}

static void check_squash(const struct target *target)
{
    const size_t n = 333;
    for (int in_place = 0; in_place < 2; in_place++) {
        const float *before = random_floats(n);
        float *src = copy_of(before, n * sizeof *src);
        float *dst = in_place ? src : random_floats(n);
        assert_ok(
            squash_with(target->ctx, n, xover_array(src), xover_array(dst), &target->options));
        for (size_t i = 0; i < n; i++) {
            double value = before[i];
            double expected = fmin(sqrt(fabs(value)), 1) + fmax(exp(value), 1) + floor(value);
            assert_true(fabs(dst[i] - expected) < 1e-4);
        }
    }
}

void maths_functions_work_in_place_or_not(void **state)
{
    for_each_variant(state, squash_kernel(), check_squash);
}

static void check_swap(const struct target *target)
{
    const size_t w = 71, h = 9, stride = 3 * w + 5;
    for (int in_place = 0; in_place < 2; in_place++) {
        uint8_t *src = random_bytes(h * stride);
        uint8_t *dst = in_place ? src : random_bytes(h * stride);
        uint8_t *expected = copy_of(dst, h * stride);
        for (size_t y = 0; y < h; y++)
            for (size_t i = 0; i < 3 * w; i++)
                expected[y * stride + i] = src[y * stride + i / 3 * 3 + 2 - i % 3];
        assert_ok(swap_red_and_blue_with(target->ctx, w, h, xover_rows(src, stride),
                                         xover_rows(dst, stride), &target->options));
        assert_memory_equal(dst, expected, h * stride);
    }
}

void map_of_rows_leaves_padding_alone(void **state)
{
    for_each_variant(state, swap_red_and_blue_kernel(), check_swap);
}

/* More than 65,535 groups of 4 rows. */
static void check_tall(const struct target *target)
{
    const size_t w = 2, h = 4 * 65535 + 3;
    uint32_t *rows = random_bytes(w * h * sizeof *rows);
    assert_ok(
        number_rows_with(target->ctx, w, h, xover_rows(rows, w * sizeof *rows), &target->options));
    for (size_t i = 0; i < w * h; i++)
        if (rows[i] != i / w + 1000000 * (i % w))
            fail_msg("row %zu holds %u", i / w, rows[i]);
}

/* The simulated CUDA driver would take seconds over the 2^25 threads of such a grid, and runs the
 * same text as OpenCL; descriptions.c checks the grid against CUDA's limits. */
void map_is_taller_than_a_grid(void **state)
{
    if (backend_under_test == XOVER_CUDA)
        skip();
    for_each_variant(state, number_rows_kernel(), check_tall);
}

static void check_gather(const struct target *target)
{
    const size_t n = 500, m = 37;
    const int16_t *table = random_bytes(m * sizeof *table);
    uint32_t *where = random_bytes(n * sizeof *where);
    int16_t *found = random_bytes(n * sizeof *found);
    for (size_t i = 0; i < n; i++)
        where[i] %= m;
    assert_ok(gather_with(target->ctx, n, m, xover_array(table), xover_array(where),
                          xover_array(found), &target->options));
    for (size_t i = 0; i < n; i++)
        assert_int_equal(found[i], table[where[i]]);
}

void gather_looks_up_a_table(void **state)
{
    for_each_variant(state, gather_kernel(), check_gather);
}

static void check_differences(const struct target *target)
{
    for (size_t k = 0; k < XOVER_COUNT(lengths); k++) {
        size_t n = lengths[k];
        double *squares = random_bytes(n * sizeof *squares);
        double *steps = random_bytes((n + 1) * sizeof *steps);
        for (size_t i = 0; i <= n; i++)
            steps[i] = -1;
        for (size_t i = 0; i < n; i++)
            squares[i] = (double)(i * i) + 0x1p40;
        assert_ok(differences_with(target->ctx, n, xover_array(squares), xover_array(steps),
                                   &target->options));
        for (size_t i = 0; i <= n; i++)
            assert_true(steps[i] == (i + 1 < n ? (double)(2 * i + 1) : -1));
    }
}

void map_may_be_shorter_than_its_dimension(void **state)
{
    for_each_variant(state, differences_kernel(), check_differences);
}

static void check_types(const struct target *target)
{
    const size_t n = 150;
    const uint8_t *u8 = random_bytes(n);
    const int8_t *i8 = random_bytes(n);
    const uint16_t *u16 = random_bytes(2 * n);
    const int16_t *i16 = random_bytes(2 * n);
    uint64_t *whole = random_bytes(8 * n);
    double *real = random_bytes(8 * n);
    assert_ok(every_type_with(target->ctx, n, xover_array(u8), xover_array(i8), xover_array(u16),
                              xover_array(i16), 4000000000, -7, 1ULL << 60, -(1LL << 40), 0.5f,
                              0x1p80, xover_array(whole), xover_array(real), &target->options));
    for (size_t i = 0; i < n; i++) {
        int64_t elements = u8[i] + (i8[i] > 0 ? 2 * i8[i] : 0) + u16[i] + i16[i];
        assert_int_equal(whole[i], elements + 4000000000 - 7 + (1LL << 60) - (1LL << 40));
        assert_true(real[i] == 0.5 + 0x1p40 * u8[i]);
    }
}

void every_type_is_passed_intact(void **state)
{
    for_each_variant(state, every_type_kernel(), check_types);
}

static void check_pointers(const struct target *target)
{
    const size_t n = 200;
    int32_t(*rows)[7] = random_bytes(n * sizeof *rows);
    int32_t *spans = random_bytes(n * sizeof *spans);
    for (size_t i = 0; i < 7 * n; i++)
        rows[i / 7][i % 7] %= 100;
    assert_ok(pointers_with(target->ctx, n, xover_rows(rows, sizeof *rows), xover_array(spans),
                            &target->options));
    for (size_t i = 0; i < n; i++) {
        int32_t first = 3 * rows[i][0] + 5 * rows[i][1] + 7 * rows[i][2];
        int32_t second = 3 * rows[i][3] + 5 * rows[i][4] + 7 * rows[i][5];
        assert_int_equal(spans[i], (first > 0 ? first : 0) + (second > 0 ? second : 0) +
                                       rows[i][rows[i][0] % 2 ? 2 : 1]);
    }
}

void helpers_take_pointers_to_any_memory(void **state)
{
    for_each_variant(state, pointers_kernel(), check_pointers);
}
