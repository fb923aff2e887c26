/* Three indices, structs, shared outputs and the built-in reductions give the right results. */
#include "forms.xover.h"
#include "tests/generate/results.h"

#include <math.h>
#include <string.h>

static void check_diffuse(const struct target *target)
{
    enum {
        W = 21,
        H = 19,
        D = 4,
        PITCH = W + 3,
        PLANE = H * PITCH,
        COUNT = D * PLANE
    };
    const float *noise = random_floats(COUNT);
    double *u = random_bytes(COUNT * sizeof *u);
    for (size_t i = 0; i < COUNT; i++)
        u[i] = noise[i];
    double *v = copy_of(u, COUNT * sizeof *u);
    assert_ok(diffuse_with(target->ctx, W, H, D, xover_rows(u, PITCH * sizeof *u),
                           xover_rows(v, PITCH * sizeof *v), &target->options));
    for (size_t i = 0; i < COUNT; i++) {
        const size_t x = i % PITCH, y = i / PITCH % H, z = i / PLANE;
        const bool is_mapped = x >= 1 && x < W - 1 && y >= 1 && y < H - 1 && z >= 1 && z < D - 1;
        assert_true(v[i] == (!is_mapped ? u[i]
                                        : u[i - 1] + u[i + 1] + u[i - PITCH] + u[i + PITCH] +
                                              u[i - PLANE] + u[i + PLANE] - 6 * u[i]));
    }
}

void map_has_three_indices_with_lower_bounds(void **state)
{
    for_each_variant(state, diffuse_kernel(), check_diffuse);
}

static void check_advance(const struct target *target)
{
    enum {
        N = 300
    };
    particle *before = random_bytes(N * sizeof *before), *after = random_bytes(N * sizeof *after);
    for (int i = 0; i < N; i++)
        before[i] = (particle){{(float)i, -1}, i % 3, i / 4.0, i % 2 ? ION : ELECTRON};
    assert_ok(advance_with(target->ctx, N, (push){{0.5f, 2}, 3}, true, xover_array(before),
                           xover_array(after), &target->options));
    for (int i = 0; i < N; i++) {
        assert_true(after[i].position[0] == (float)i + 1.5f && after[i].position[1] == 5);
        assert_true(after[i].mass == i / 4.0 && after[i].species == before[i].species);
        assert_int_equal(after[i].is_alive, i % 3 && i % 2);
    }
}

void structs_are_scalars_and_elements(void **state)
{
    for_each_variant(state, advance_kernel(), check_advance);
}

static void check_deposit_into(const struct target *target, size_t m)
{
    const size_t n = 5000, pitch = m + 1;
    uint32_t *where = random_bytes(n * sizeof *where);
    const float *mass = random_floats(n);
    float *weights = random_floats(2 * pitch),
          *expected_weights = copy_of(weights, 2 * pitch * sizeof *weights);
    struct cell *cells = random_bytes(m * sizeof *cells);
    for (size_t i = 0; i < m; i++)
        cells[i] = (struct cell){0.5, 7, 1};
    struct cell *expected = copy_of(cells, m * sizeof *cells);
    for (size_t i = 0; i < n; i++) {
        where[i] = (uint32_t)(where[i] % 2 ? m - 1 : where[i] % m);
        expected[where[i]].mass += mass[i];
        expected[where[i]].balance -= (int)(i % 3);
        expected[where[i]].count++;
        expected_weights[i % 2 * pitch + where[i]] += mass[i];
    }
    assert_ok(deposit_with(target->ctx, n, m, xover_array(where), xover_array(mass),
                           xover_array(cells), xover_rows(weights, pitch * sizeof *weights),
                           &target->options));
    assert_memory_equal(cells, expected, m * sizeof *cells);
    for (size_t i = 0; i < 2 * pitch; i++)
        assert_true(weights[i] == expected_weights[i]);
}

static void check_deposit(const struct target *target)
{
    check_deposit_into(target, 37);
    if (strncmp(target->options.schedule, "private", strlen("private")) != 0)
        check_deposit_into(target, 100001); /* over 2 MiB */
}

void accumulating_loses_no_update(void **state)
{
    for_each_variant(state, deposit_kernel(), check_deposit);
}

static void check_levels(const struct target *target)
{
    enum {
        W = 70,
        H = 33
    };
    uint8_t *image = random_bytes(W * H), highest = 0, expected_highest = 0;
    uint64_t counts[256] = {[9] = UINT32_MAX}, expected[256] = {[9] = UINT32_MAX};
    for (size_t i = 0; i < W * H; i++) {
        expected[image[i] /= 2]++;
        expected_highest = image[i] > expected_highest ? image[i] : expected_highest;
    }
    assert_ok(count_levels_with(target->ctx, W, H, xover_rows(image, W), xover_array(counts),
                                xover_array(&highest), &target->options));
    assert_memory_equal(counts, expected, sizeof counts);
    assert_int_equal(highest, expected_highest);
}

void reduction_may_also_accumulate(void **state)
{
    for_each_variant(state, count_levels_kernel(), check_levels);
}

static void check_permute(const struct target *target)
{
    enum {
        N = 1001
    };
    uint32_t order[N];
    float *src = random_floats(N), dst[N];
    for (uint32_t i = 0; i < N; i++)
        order[i] = i * 17 % N;
    assert_ok(permute_with(target->ctx, N, xover_array(order), xover_array(src), xover_array(dst),
                           &target->options));
    for (size_t i = 0; i < N; i++)
        assert_true(dst[order[i]] == src[i]);
}

static void check_last(const struct target *target)
{
    enum {
        N = 900
    };
    const uint8_t *keys = random_bytes(N);
    uint32_t *last = random_bytes(256 * sizeof *last),
             *expected = copy_of(last, 256 * sizeof *last);
    for (uint32_t i = 0; i < N; i++)
        expected[keys[i]] = i;
    assert_ok(
        find_last_with(target->ctx, N, xover_array(keys), xover_array(last), &target->options));
    assert_memory_equal(last, expected, 256 * sizeof *last);
}

void scatter_is_unique_or_in_order(void **state)
{
    for_each_variant(state, permute_kernel(), check_permute);
    for_each_variant(state, find_last_kernel(), check_last);
}

static void check_least(const struct target *target)
{
    enum {
        N = 3000
    };
    float *values = random_floats(N), result = 0;
    for (size_t i = 0; i < N; i += 3)
        values[i] = NAN;
    values[1234] = -9;
    const struct {
        size_t n;
        float least;
    } cases[] = {{N, -9}, {1, INFINITY}, {0, INFINITY}};
    for (size_t i = 0; i < XOVER_COUNT(cases); i++) {
        assert_ok(least_with(target->ctx, cases[i].n, xover_array(values), xover_array(&result),
                             &target->options));
        assert_true(result == cases[i].least);
    }
}

static void check_product(const struct target *target)
{
    enum {
        W = 5,
        H = 77,
        D = 9
    };
    const int8_t *signs = random_bytes(W * H * D);
    uint64_t expected = 1, result = 0;
    for (size_t i = W * H; i < W * H * D; i++)
        expected *= (uint64_t)(signs[i] | 1);
    assert_ok(product_with(target->ctx, W, H, D, xover_rows(signs, W), xover_array(&result),
                           &target->options));
    assert_int_equal(result, expected);
}

static void check_peak(const struct target *target)
{
    enum {
        N = 5000
    };
    float *values = random_floats(N);
    peak found = {0};
    values[4001] = values[777] = 10;
    assert_ok(
        find_peak_with(target->ctx, N, xover_array(values), xover_array(&found), &target->options));
    assert_true(found.value == 10 && found.index == 777);
}

void reductions_take_operators_and_structs(void **state)
{
    for_each_variant(state, least_kernel(), check_least);
    for_each_variant(state, product_kernel(), check_product);
    for_each_variant(state, find_peak_kernel(), check_peak);
}

static void check_tenths(const struct target *target)
{
    const size_t n =
        (size_t)1 << (backend_under_test == XOVER_CUDA ? 18 : 28); /* as it is simulated */
    float sum = 0;
    assert_ok(sum_tenths_with(target->ctx, n, xover_array(&sum), &target->options));
    assert_true(fabs(sum / ((double)0.1f * (double)n) - 1) < 2e-6);
}

void long_sum_keeps_its_tolerance(void **state)
{
    for_each_variant(state, sum_tenths_kernel(), check_tenths);
}
