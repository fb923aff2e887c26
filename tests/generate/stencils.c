/* Generated stencils give the right results, at the edges and inside them. */
#include "stencils.xover.h"
#include "tests/generate/results.h"

static const struct {
    size_t w, h;
} shapes[] = {{1, 1}, {2, 5}, {3, 1}, {131, 7}};

/* The position `step` from `at`, taken one at a time while there is room. */
static size_t moved(size_t at, int step, size_t count)
{
    for (; step < 0 && at > 0; step++)
        at--;
    for (; step > 0 && at + 1 < count; step--)
        at++;
    return at;
}

static void check_laplace(const struct target *target)
{
    for (size_t k = 0; k < XOVER_COUNT(shapes); k++) {
        const size_t w = shapes[k].w, h = shapes[k].h, pitch = w + 3;
        const float *src = random_floats(h * w);
        float *dst = random_floats(h * pitch);
        float *expected = copy_of(dst, h * pitch * sizeof *dst);
        for (size_t y = 0; y < h; y++)
            for (size_t x = 0; x < w; x++)
                expected[y * pitch + x] =
                    src[y * w + moved(x, -1, w)] + src[y * w + moved(x, 1, w)] +
                    src[moved(y, -1, h) * w + x] + src[moved(y, 1, h) * w + x] - 4 * src[y * w + x];
        assert_ok(laplace_with(target->ctx, w, h, xover_rows(src, w * sizeof *src),
                               xover_rows(dst, pitch * sizeof *dst), &target->options));
        assert_memory_equal(dst, expected, h * pitch * sizeof *dst);
    }
}

void stencil_clamps_at_the_edges(void **state)
{
    for_each_variant(state, laplace_kernel(), check_laplace);
}

static void check_box(const struct target *target)
{
    for (size_t k = 0; k < XOVER_COUNT(shapes); k++) {
        const size_t w = shapes[k].w, h = shapes[k].h, stride = w + 1;
        const uint8_t *src = random_bytes(h * stride);
        uint8_t *dst = random_bytes(h * w);
        assert_ok(box_3x3_with(target->ctx, w, h, xover_rows(src, stride), xover_rows(dst, w),
                               &target->options));
        for (size_t i = 0; i < w * h; i++) {
            int total = 0;
            for (int tap = 0; tap < 9; tap++)
                total += src[moved(i / w, tap / 3 - 1, h) * stride + moved(i % w, tap % 3 - 1, w)];
            assert_int_equal(dst[i], total / 9);
        }
    }
}

void stencil_with_loops_clamps_at_the_edges(void **state)
{
    for_each_variant(state, box_3x3_kernel(), check_box);
}

static void check_window(const struct target *target)
{
    static const struct {
        size_t n;
        int radius;
    } cases[] = {{300, 0}, {300, 5}, {9, 5}, {4, 20}};
    for (size_t k = 0; k < XOVER_COUNT(cases); k++) {
        const size_t n = cases[k].n;
        const uint32_t *values = random_bytes(n * sizeof *values);
        uint32_t *sums = random_bytes(n * sizeof *sums);
        assert_ok(window_with(target->ctx, n, (size_t)cases[k].radius, xover_array(values),
                              xover_array(sums), &target->options));
        for (size_t i = 0; i < n; i++) {
            uint32_t total = 0;
            for (int step = -cases[k].radius; step <= cases[k].radius; step++)
                total += values[moved(i, step, n)];
            assert_int_equal(sums[i], total);
        }
    }
}

void stencil_may_be_wider_than_the_array(void **state)
{
    for_each_variant(state, window_kernel(), check_window);
}
