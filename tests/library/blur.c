/* blur_u8: known answers, every radius and channel count, awkward rows and bad arguments. */
#include "tests/library/support.h"

enum {
    MAX_RADIUS = 16,
    MAX_CHANNELS = 4
};

static void blur_on(void **state, const xover_call_options *forced, const uint64_t shape[4],
                    const uint8_t *src, uint8_t *dst, size_t stride)
{
    assert_ok(xover_blur_u8_with(*state, shape[0], shape[1], shape[2], shape[3],
                                 xover_rows(src, stride), xover_rows(dst, stride), forced));
}

static bool takes_radius(const xover_call_options *forced, size_t radius)
{
    return radius == 1 || radius == 2 || !strstr(forced->schedule, "stream=1");
}

static void a_point_spreads_binomially_at_radius_2(void **state)
{
    const uint8_t src[5][5] = {[2][2] = 255};
    const uint8_t expected[5][5] = {{1, 4, 6, 4, 1},
                                    {4, 16, 24, 16, 4},
                                    {6, 24, 36, 24, 6},
                                    {4, 16, 24, 16, 4},
                                    {1, 4, 6, 4, 1}};
    FOR_EACH_CANDIDATE (forced, xover_blur_u8_kernel(), ALL_DEVICES) {
        uint8_t dst[5][5];
        blur_on(state, forced, (uint64_t[]){5, 5, 1, 2}, src[0], dst[0], 5);
        assert_on(forced, memcmp(dst, expected, sizeof dst) == 0);
    }
}

/* The end pixel stands for the two beyond it, and so has 11 sixteenths of the weight. */
static void edges_are_clamped_and_channels_kept_apart(void **state)
{
    const uint8_t src[] = {160, 0, 0, 0, 0, 0, 0, 16};
    const uint8_t expected[] = {110, 0, 50, 1, 10, 5, 0, 11};
    FOR_EACH_CANDIDATE (forced, xover_blur_u8_kernel(), ALL_DEVICES) {
        uint8_t dst[sizeof src];
        blur_on(state, forced, (uint64_t[]){4, 1, 2, 2}, src, dst, sizeof src);
        assert_on(forced, memcmp(dst, expected, sizeof dst) == 0);
        blur_on(state, forced, (uint64_t[]){1, 4, 2, 2}, src, dst, 2);
        assert_on(forced, memcmp(dst, expected, sizeof dst) == 0);
    }
}

/* So the weights add up to one, and the largest sums fit. */
static void white_stays_white_at_every_radius(void **state)
{
    uint8_t white[2][70], dst[2][70];
    memset(white, 255, sizeof white);
    FOR_EACH_CANDIDATE (forced, xover_blur_u8_kernel(), ALL_DEVICES) {
        for (size_t radius = 0; radius <= MAX_RADIUS; radius++) {
            if (!takes_radius(forced, radius))
                continue;
            memset(dst, 0, sizeof dst);
            blur_on(state, forced, (uint64_t[]){70, 2, 1, radius}, white[0], dst[0], 70);
            assert_on(forced, memcmp(dst, white, sizeof dst) == 0);
        }
    }
}

/* The source ends where its allocation does, for the sanitiser to see a read past it. */
static void check_against_reference(void **state, enum reach reach, const uint64_t shape[4],
                                    size_t stride, size_t offset)
{
    const size_t image_bytes = (shape[1] - 1) * stride + shape[0] * shape[2];
    const size_t bytes = (offset + image_bytes) / 64 * 64 + 128;
    uint8_t *src = random_bytes(image_bytes);
    uint8_t *expected = calloc(bytes, 1), *dst = aligned_alloc(64, bytes);
    assert_true(expected && dst);
    const xover_value arguments[] = {xover_rows(src, stride),
                                     xover_rows(expected + offset, stride)};
    xover_blur_u8_kernel()->reference(&(xover_work){.shape = shape, .arguments = arguments});
    FOR_EACH_CANDIDATE (forced, xover_blur_u8_kernel(), reach) {
        if (!takes_radius(forced, shape[3]))
            continue;
        memset(dst, 0, bytes);
        blur_on(state, forced, shape, src, dst + offset, stride);
        assert_on(forced, memcmp(dst, expected, bytes) == 0);
    }
    free(dst);
    free(expected);
    free(src);
}

static void every_radius_and_channel_count_matches_the_reference(void **state)
{
    for (size_t radius = 0; radius <= MAX_RADIUS; radius++) {
        for (size_t channels = 1; channels <= MAX_CHANNELS; channels++) {
            const size_t w = 1 + next_random() % (150 / channels), h = 1 + next_random() % 5;
            check_against_reference(state, ALL_DEVICES, (uint64_t[]){w, h, channels, radius},
                                    w * channels + next_random() % 4, 0);
        }
    }
}

static void images_may_span_tiles(void **state)
{
    check_against_reference(state, ALL_DEVICES, (uint64_t[]){91, 67, 3, 2}, 276, 0);
    check_against_reference(state, ALL_DEVICES, (uint64_t[]){67, 35, 4, 7}, 269, 1);
}

/* Each way in which a row can end within, at or just past a vector. */
static void rows_of_every_short_length_match_the_reference(void **state)
{
    for (size_t channels = 1; channels <= MAX_CHANNELS; channels++)
        for (size_t w = 1; w * channels <= 140; w++)
            check_against_reference(state, CPU_SCHEDULES,
                                    (uint64_t[]){w, 10, channels, 1 + next_random() % 3},
                                    w * channels, 0);
}

/* The CPU takes long rows in segments, and aligns its stores where the stride allows. */
static void long_rows_match_the_reference_at_any_alignment(void **state)
{
    static const size_t offsets[] = {0, 1, 16, 61};
    for (size_t i = 0; i < XOVER_COUNT(offsets); i++)
        for (size_t radius = 1; radius <= 3; radius++)
            check_against_reference(state, CPU_SCHEDULES,
                                    (uint64_t[]){4100 / (i + 1), 9, i + 1, radius}, 4160,
                                    offsets[(i + radius) % XOVER_COUNT(offsets)]);
}

/* From 8 MiB the CPU prefetches, and walks fewer rows at a time where they share a cache set. */
static void a_large_image_matches_the_reference(void **state)
{
    check_against_reference(state, CPU_SCHEDULES, (uint64_t[]){4090, 2053, 1, 2}, 4096, 0);
}

static void bad_arguments_are_named_and_nothing_is_written(void **state)
{
    const uint8_t src[40] = {255}, untouched[40] = {0};
    uint8_t dst[40] = {0};
    assert_refused(xover_blur_u8(*state, 2, 2, 0, 1, src, 10, dst, 10), "channels");
    assert_refused(xover_blur_u8(*state, 2, 2, 5, 1, src, 10, dst, 10), "channels=5");
    assert_refused(xover_blur_u8(*state, 2, 2, 1, 17, src, 10, dst, 10), "radius=17");
    assert_refused(xover_blur_u8(*state, 4, 2, 3, 1, src, 11, dst, 12), "src_stride");
    assert_refused(xover_blur_u8(*state, 4, 2, 3, 1, src, 12, dst, 11), "dst_stride");
    assert_refused(xover_blur_u8(*state, 2, 2, 1, 1, NULL, 10, dst, 10), "src is NULL");
    assert_refused(xover_blur_u8(*state, 2, 2, 1, 1, dst, 10, dst, 10), "overlap");
    assert_ok(xover_blur_u8(*state, 0, 2, 1, 1, src, 10, dst, 10));
    assert_memory_equal(dst, untouched, sizeof dst);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_spreads_binomially_at_radius_2),
        cmocka_unit_test(edges_are_clamped_and_channels_kept_apart),
        cmocka_unit_test(white_stays_white_at_every_radius),
        cmocka_unit_test(every_radius_and_channel_count_matches_the_reference),
        cmocka_unit_test(images_may_span_tiles),
        cmocka_unit_test(rows_of_every_short_length_match_the_reference),
        cmocka_unit_test(long_rows_match_the_reference_at_any_alignment),
        cmocka_unit_test(a_large_image_matches_the_reference),
        cmocka_unit_test(bad_arguments_are_named_and_nothing_is_written),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
