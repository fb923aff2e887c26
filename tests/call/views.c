/* Views of buffers, moving only what a call needs, and pipelines whose shapes change. */
#include "tests/call/rig.h"

enum {
    PIXEL_BYTES = 16,
    WIDE_ROW_BYTES = 3840 * PIXEL_BYTES,
    TALL_ROWS = 200,
    W = 32,
    H = 14,
    ROW_BYTES = W * PIXEL_BYTES,
    FRAME_BYTES = ROW_BYTES * H
};

static int32_t frame[FRAME_BYTES / 4], result[FRAME_BYTES / 4];

static uint64_t count(xover_context *ctx, xover_counter counter)
{
    return xover_count(ctx, counter, NULL);
}

static xover_status copy(xover_context *ctx, xover_value from, xover_value to, const char *device)
{
    return xover_copy_rgba_f32_with(ctx, W, H, from, to, CALL(.device = device));
}

static xover_value view(xover_buffer *buffer, size_t first_byte, size_t first_row)
{
    xover_value value = {0};
    assert_ok(xover_buffer_view(buffer, first_byte, ROW_BYTES, first_row, H, &value.buffer));
    return value;
}

static void a_small_frame_in_a_large_buffer_moves_only_its_own_bytes(void **state)
{
    (void)state;
    xover_context *ctx = OPEN();
    xover_buffer *large;
    assert_ok(xover_buffer_create(ctx, WIDE_ROW_BYTES, TALL_ROWS, &large));
    const xover_value places[] = {xover_in_buffer(large), view(large, 1000 * PIXEL_BYTES, 100)};
    for (uint64_t i = 0; i < 2; i++) {
        memset(result, 0, sizeof result);
        assert_ok(copy(ctx, xover_rows(frame, ROW_BYTES), places[i], rig_device));
        assert_ok(copy(ctx, places[i], xover_rows(result, ROW_BYTES), "cpu"));
        assert_counts_from(result, XOVER_COUNT(result), 0);
        assert_int_equal(count(ctx, XOVER_COUNT_UPLOAD_BYTES), (i + 1) * FRAME_BYTES);
        assert_int_equal(count(ctx, XOVER_COUNT_DOWNLOAD_BYTES), (i + 1) * FRAME_BYTES);
    }
    xover_close(ctx);
}

static void a_reader_of_the_whole_fetches_only_what_a_view_changed(void **state)
{
    (void)state;
    xover_context *ctx = OPEN();
    xover_buffer *whole;
    void *data, *corner;
    assert_ok(xover_buffer_create(ctx, 2 * ROW_BYTES, 2 * H, &whole));
    xover_value quarter = view(whole, ROW_BYTES, H);
    assert_ok(copy(ctx, xover_rows(frame, ROW_BYTES), quarter, rig_device));
    assert_ok(xover_buffer_host(whole, XOVER_READ, &data));
    assert_int_equal(count(ctx, XOVER_COUNT_DOWNLOAD_BYTES), FRAME_BYTES);
    assert_ok(xover_buffer_host(quarter.buffer, XOVER_READ, &corner));
    assert_ptr_equal(corner, (char *)data + 2 * FRAME_BYTES + ROW_BYTES);
    assert_memory_equal((char *)corner + 2 * ROW_BYTES, frame + ROW_BYTES / 4, ROW_BYTES);
    assert_int_equal(((int32_t *)corner)[-1], 0);
    xover_close(ctx);
}

static void a_view_outlives_its_parent_and_updates_wrapped_memory(void **state)
{
    (void)state;
    xover_context *ctx = OPEN(.device = rig_device);
    int32_t *data = rig_counting_array(100);
    xover_buffer *parent, *middle, *inner;
    assert_ok(xover_buffer_wrap(ctx, data, 400, 1, 0, &parent));
    assert_ok(xover_buffer_view(parent, 40, 200, 0, 1, &middle));
    assert_ok(xover_buffer_view(middle, 40, 40, 0, 1, &inner));
    assert_ok(xover_buffer_destroy(parent));
    assert_ok(xover_buffer_destroy(middle));
    assert_ok(xover_add_i32_with(ctx, 10, xover_in_buffer(inner), 5, xover_in_buffer(inner), NULL));
    assert_ok(xover_buffer_destroy(inner));
    assert_counts_from(data, 20, 0);
    assert_counts_from(data + 20, 10, 25);
    assert_counts_from(data + 30, 70, 30);
    xover_close(ctx);
    rig_free_array(data);
}

/* The second round follows good calls of the same shape, which take a shorter path. */
static void bad_views_are_refused(void **state)
{
    (void)state;
    xover_context *ctx = OPEN();
    xover_buffer *whole, *bad;
    assert_ok(xover_buffer_create(ctx, 3 * ROW_BYTES, 2 * H, &whole));
    assert_refused(xover_buffer_view(whole, 2 * ROW_BYTES, ROW_BYTES + 1, 0, 1, &bad),
                   XOVER_ERROR_ARGUMENT, "513 bytes from byte 1024 do not fit rows of 1536");
    assert_refused(xover_buffer_view(whole, 0, 1, SIZE_MAX, 2, &bad), XOVER_ERROR_ARGUMENT,
                   "do not fit the buffer's 28");
    assert_refused(xover_buffer_view(NULL, 0, 1, 0, 1, &bad), XOVER_ERROR_ARGUMENT,
                   "buffer is NULL");
    assert_ok(xover_buffer_view(whole, 0, ROW_BYTES, H + 1, H - 1, &bad));
    xover_value first = view(whole, 0, 0);
    for (int round = 0; round < 2; round++) {
        assert_refused(copy(ctx, first, view(whole, ROW_BYTES - 16, H - 1), NULL),
                       XOVER_ERROR_ARGUMENT, "dst overlaps src");
        assert_refused(copy(ctx, first, view(whole, 2, H), NULL), XOVER_ERROR_ARGUMENT,
                       "not aligned");
        assert_refused(copy(ctx, first, xover_in_buffer(bad), NULL), XOVER_ERROR_ARGUMENT,
                       "dst is too small");
        assert_refused(xover_add_i32_with(ctx, ROW_BYTES, first, 1, first, NULL),
                       XOVER_ERROR_ARGUMENT, "rows of 512 bytes are padded to 1536");
        assert_ok(copy(ctx, first, view(whole, ROW_BYTES, 0), NULL)); /* side by side */
        for (int repeat = 0; repeat < 3; repeat++)
            assert_ok(copy(ctx, first, view(whole, 0, H), NULL));
    }
    xover_close(ctx);
}

static void a_familiar_shape_sees_a_buffer_that_a_device_has_written_since(void **state)
{
    (void)state;
    xover_context *ctx = OPEN();
    xover_value values = {0};
    void *data;
    assert_ok(xover_buffer_create(ctx, 40, 1, &values.buffer));
    for (int i = 0; i < 20; i++) {
        xover_event *event = NULL;
        assert_ok(xover_add_i32_with(ctx, 10, values, 1, values,
                                     i % 10 == 4   ? CALL(.device = rig_device)
                                     : i % 10 == 9 ? CALL(.event = &event)
                                                   : CALL(.device = "cpu")));
    }
    assert_ok(xover_buffer_host(values.buffer, XOVER_READ, &data));
    assert_int_equal(((int32_t *)data)[9], 20);
    assert_int_equal(xover_count(ctx, XOVER_COUNT_CALLS, rig_device), 2);
    xover_close(ctx);
}

static void a_pipelines_shape_can_change_between_runs(void **state)
{
    (void)state;
    rig_plant_two_way();
    xover_context *ctx = OPEN();
    int32_t *in = rig_counting_array(LARGE), *out = rig_counting_array(LARGE);
    xover_decision ran = {.struct_size = sizeof ran};
    xover_value between = {0};
    xover_pipeline *pipeline;
    assert_ok(xover_buffer_create(ctx, 4 * LARGE, 1, &between.buffer));
    assert_ok(xover_pipeline_create(ctx, &pipeline));
    assert_ok(xover_add_i32_with(ctx, 1, xover_array(in), 1, between, CALL(.pipeline = pipeline)));
    assert_ok(xover_add_i32_with(ctx, 1, between, 0, xover_array(out), CALL(.pipeline = pipeline)));
    const size_t sizes[] = {10, LARGE / 4, 0, 20};
    for (int32_t run = 0; run < 4; run++) {
        size_t n = sizes[run];
        int32_t beyond = out[n];
        assert_ok(xover_pipeline_set(pipeline, 0, "n", xover_u64(n)));
        assert_ok(xover_pipeline_set(pipeline, 1, "n", xover_u64(n)));
        assert_ok(xover_pipeline_set(pipeline, 1, "addend", xover_i32(run)));
        assert_ok(xover_pipeline_run(pipeline, NULL));
        assert_counts_from(out, n, 1 + run);
        assert_int_equal(out[n], beyond);
        assert_ok(xover_pipeline_decision(pipeline, 1, &ran));
        assert_string_equal(ran.device, n > 20 ? rig_device : "cpu");
    }
    assert_int_equal(count(ctx, XOVER_COUNT_DOWNLOAD_BYTES), LARGE);

    assert_refused(xover_pipeline_set(pipeline, 0, "n", between), XOVER_ERROR_ARGUMENT,
                   "n is a dimension");
    assert_refused(xover_pipeline_set(pipeline, 0, "m", xover_u64(1)), XOVER_ERROR_ARGUMENT,
                   "its dimensions are n, in_place");
    assert_ok(xover_pipeline_set(pipeline, 1, "n", xover_u64(LARGE + 1)));
    for (int repeat = 0; repeat < 2; repeat++)
        assert_refused(xover_pipeline_run(pipeline, NULL), XOVER_ERROR_ARGUMENT,
                       "stage 1, add_i32: in is too small");
    assert_ok(xover_pipeline_set(pipeline, 1, "n", xover_i64(-1)));
    assert_refused(xover_pipeline_run(pipeline, NULL), XOVER_ERROR_ARGUMENT, "is negative");
    xover_close(ctx);
    rig_free_array(in);
    rig_free_array(out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_small_frame_in_a_large_buffer_moves_only_its_own_bytes),
        RIG_TEST(a_reader_of_the_whole_fetches_only_what_a_view_changed),
        RIG_TEST(a_view_outlives_its_parent_and_updates_wrapped_memory),
        RIG_TEST(bad_views_are_refused),
        RIG_TEST(a_familiar_shape_sees_a_buffer_that_a_device_has_written_since),
        RIG_TEST(a_pipelines_shape_can_change_between_runs),
    };
    for (size_t i = 0; i < XOVER_COUNT(frame); i++)
        frame[i] = (int32_t)i;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
