/* The typed functions of the kernels that only move memory: known answers and bad arguments. */
#include <xover/kernels.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const char *device;

static int open_context(void **state)
{
    xover_options options = {.struct_size = sizeof options, .database = "", .device = device};
    xover_context *ctx = NULL;
    xover_status status = xover_open(&options, &ctx);
    *state = ctx;
    return (int)status;
}

static int close_context(void **state)
{
    xover_close(*state);
    return 0;
}

static void assert_ok(xover_status status)
{
    if (status != XOVER_OK)
        fail_msg("%s", xover_last_error());
}

static void assert_refused(xover_status status, const char *naming)
{
    assert_int_equal(status, XOVER_ERROR_ARGUMENT);
    if (!strstr(xover_last_error(), naming))
        fail_msg("\"%s\" does not mention %s", xover_last_error(), naming);
}

static void squares_wrap_around(void **state)
{
    static int32_t out[65539];
    out[65538] = -1;
    assert_ok(xover_index_squares_i32(*state, 65538, out));
    assert_int_equal(out[12], 144);
    assert_int_equal(out[46340], 2147395600);
    assert_int_equal(out[46341], -2147479015);
    assert_int_equal(out[65536], 0);
    assert_int_equal(out[65537], 131073);
    assert_int_equal(out[65538], -1);
}

static void sums_wrap_around_in_place_or_not(void **state)
{
    int32_t in[] = {0, -7, INT32_MAX, INT32_MIN, 99}, out[] = {1, 1, 1, 1, 99};
    const int32_t expected[] = {2, -5, INT32_MIN + 1, INT32_MIN + 2, 99};
    assert_ok(xover_add_i32(*state, 4, in, 2, out));
    assert_memory_equal(out, expected, sizeof expected);
    assert_int_equal(in[1], -7);
    assert_ok(xover_add_i32(*state, 4, in, 2, in));
    assert_memory_equal(in, expected, sizeof expected);
}

static void buffers_can_be_added_to_in_place(void **state)
{
    xover_buffer *buffer;
    assert_ok(xover_buffer_create(*state, 100 * sizeof(int32_t), 1, &buffer));
    xover_value array = xover_in_buffer(buffer);
    xover_decision decision = {.struct_size = sizeof decision};
    xover_call_options options = {.struct_size = sizeof options, .decision = &decision};
    assert_ok(xover_index_squares_i32_with(*state, 100, array, NULL));
    assert_ok(xover_add_i32_with(*state, 100, array, -1, array, &options));
    assert_string_equal(decision.device, device);
    void *data;
    assert_ok(xover_buffer_host(buffer, XOVER_READ, &data));
    assert_int_equal(((const int32_t *)data)[99], 9800);
    assert_ok(xover_buffer_destroy(buffer));
}

static void copying_keeps_every_bit_and_the_bytes_between_rows(void **state)
{
    /* A signalling NaN, a negative NaN with a payload, -0 and a denormal. */
    const uint32_t src[] = {0x7f800001, 0xffc12345, 0x80000000, 1, 77, 5, 6, 7, 8};
    const uint32_t expected[] = {0x7f800001, 0xffc12345, 0x80000000, 1, 0, 0, 5, 6, 7, 8, 0};
    uint32_t dst[11] = {0};
    assert_ok(xover_copy_rgba_f32(*state, 1, 2, (const float *)src, 20, (float *)dst, 24));
    assert_memory_equal(dst, expected, sizeof expected);
}

static void channels_are_clamped_truncated_and_reversed(void **state)
{
    const float src[] = {0.5f,  1.0f,   0.999f, 1, NAN,   INFINITY, -INFINITY, NAN,
                         -5.0f, 300.0f, 3e38f,  0, -0.0f, 0.0039f,  0.004f,    1};
    const uint8_t expected[4][3] = {{254, 255, 127}, {0, 255, 0}, {255, 255, 0}, {1, 0, 0}};
    /* Both narrower and wider than any vector. */
    for (size_t repeats = 1; repeats <= 9; repeats += 8) {
        uint8_t dst[4 * 9][3];
        assert_ok(xover_resize_bgr_u8(*state, 4, 1, src, sizeof src, 4 * repeats, 1, dst[0],
                                      sizeof dst, false));
        for (size_t x = 0; x < 4 * repeats; x++)
            assert_memory_equal(dst[x], expected[x / repeats], 3);
    }
}

static void flipping_reads_rows_from_the_bottom(void **state)
{
    const float src[5][4] = {{0.1f}, {0.3f}, {0.5f}, {0.7f}, {0.9f}};
    uint8_t dst[2][3];
    assert_ok(xover_resize_bgr_u8(*state, 1, 5, src[0], 16, 1, 2, dst[0], 3, false));
    assert_int_equal(dst[0][2], 25);
    assert_int_equal(dst[1][2], 127);
    assert_ok(xover_resize_bgr_u8(*state, 1, 5, src[0], 16, 1, 2, dst[0], 3, true));
    assert_int_equal(dst[0][2], 229);
    assert_int_equal(dst[1][2], 127);
}

/* At these widths a quotient of floats picks the wrong column. */
static void columns_are_chosen_in_integers(void **state)
{
    enum {
        SRC_W = 16384,
        DST_W = 10001
    };
    static float src[SRC_W][4];
    static uint8_t dst[DST_W][3];
    for (size_t x = 0; x < SRC_W; x++)
        src[x][0] = (float)(x % 2);
    assert_ok(xover_resize_bgr_u8(*state, SRC_W, 1, src[0], sizeof src, DST_W, 1, dst[0],
                                  sizeof dst, false));
    for (size_t x = 0; x < DST_W; x++)
        assert_int_equal(dst[x][2], x * SRC_W / DST_W % 2 * 255);
}

static void transposing_turns_rows_into_columns(void **state)
{
    const float src[] = {1, 2, 3, -1, 4, 5, 6}, expected[] = {1, 4, 0, 2, 5, 0, 3, 6, 0};
    float dst[9] = {0};
    assert_ok(xover_transpose_f32(*state, 3, 2, src, 16, dst, 12));
    assert_memory_equal(dst, expected, sizeof expected);
}

static void empty_work_succeeds(void **state)
{
    assert_ok(xover_index_squares_i32(*state, 0, NULL));
    assert_ok(xover_add_i32(*state, 0, NULL, 1, NULL));
    assert_ok(xover_copy_rgba_f32(*state, 0, 5, NULL, 0, NULL, 0));
    assert_ok(xover_resize_bgr_u8(*state, 0, 0, NULL, 0, 5, 0, NULL, 0, true));
    assert_ok(xover_transpose_f32(*state, 5, 0, NULL, 0, NULL, 0));
}

static void bad_arguments_are_named_and_nothing_is_written(void **state)
{
    xover_context *ctx = *state;
    static const float zeros[64];
    float src[64], dst[64] = {0};
    for (size_t i = 0; i < 64; i++)
        src[i] = 1;
    int32_t *integers = (int32_t *)dst;
    uint8_t *bytes = (uint8_t *)dst;
    assert_refused(xover_index_squares_i32(ctx, 4, NULL), "out");
    assert_refused(xover_index_squares_i32(ctx, SIZE_MAX, integers), "index_squares_i32");
    assert_refused(xover_index_squares_i32(ctx, SIZE_MAX / 4 + 2, integers), "index_squares_i32");
    assert_refused(xover_add_i32(ctx, 4, NULL, 1, integers), "NULL");
    assert_refused(xover_add_i32(ctx, 4, integers, 1, integers + 1), "overlap");
    assert_refused(xover_copy_rgba_f32(ctx, 2, 2, src, 31, dst, 32), "src_stride");
    assert_refused(xover_copy_rgba_f32(ctx, 2, 2, src, 32, dst, 16), "dst_stride");
    assert_refused(xover_copy_rgba_f32(ctx, 2, 3, src, 32, dst, SIZE_MAX / 2 + 1), "dst");
    assert_refused(xover_resize_bgr_u8(ctx, 2, 2, src, 32, 4, 2, bytes, 11, false), "dst_stride");
    assert_refused(xover_resize_bgr_u8(ctx, 0, 2, src, 32, 4, 2, bytes, 12, false), "src_w");
    assert_refused(xover_transpose_f32(ctx, 2, 4, src, 8, dst, 8), "dst_stride");
    assert_refused(xover_transpose_f32(ctx, 4, 4, dst, 16, dst, 16), "overlap");
    assert_memory_equal(dst, zeros, sizeof zeros);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(squares_wrap_around),
        cmocka_unit_test(sums_wrap_around_in_place_or_not),
        cmocka_unit_test(buffers_can_be_added_to_in_place),
        cmocka_unit_test(copying_keeps_every_bit_and_the_bytes_between_rows),
        cmocka_unit_test(channels_are_clamped_truncated_and_reversed),
        cmocka_unit_test(flipping_reads_rows_from_the_bottom),
        cmocka_unit_test(columns_are_chosen_in_integers),
        cmocka_unit_test(transposing_turns_rows_into_columns),
        cmocka_unit_test(empty_work_succeeds),
        cmocka_unit_test(bad_arguments_are_named_and_nothing_is_written),
    };
    static const char *const devices[] = {
        "cpu",
#ifdef XOVER_HAVE_OPENCL
        "opencl:0",
#endif
#ifdef XOVER_HAVE_CUDA
        "cuda:0",
#endif
    };
    int failed = 0;
    for (size_t i = 0; i < sizeof devices / sizeof devices[0]; i++) {
        device = devices[i];
        failed |= cmocka_run_group_tests_name(device, tests, open_context, close_context);
    }
    return failed != 0;
}
