/* Buffers, the pool, the application's own device memory, and what calls refuse. */
#include "tests/call/rig.h"

#include <xover/cuda.h>
#include <xover/opencl.h>

enum {
    N = 4096,
    BYTES = N * 4
};

static const struct world DEVICE_WINS = {
    .transfer_ns = 10,
    .upload_ns_per_byte = 0.001,
    .download_ns_per_byte = 0.001,
    .lines = {{false, "threads=1", 1000, 1}, {true, NULL, 10, 0.1}}};

static const struct world CPU_WINS = {
    .transfer_ns = 10,
    .upload_ns_per_byte = 0.001,
    .download_ns_per_byte = 0.001,
    .lines = {{false, "threads=1", 10, 0.1}, {true, NULL, 1e6, 1}}};

static uint64_t count(xover_context *ctx, xover_counter counter)
{
    return xover_count(ctx, counter, NULL);
}

static xover_status add_in_place(xover_context *ctx, size_t n, xover_buffer *buffer,
                                 const xover_call_options *options)
{
    return xover_add_i32_with(ctx, n, xover_in_buffer(buffer), 1, xover_in_buffer(buffer), options);
}

static void data_moves_only_when_a_call_needs_it(void **state)
{
    (void)state;
    xover_context *ctx = OPEN(.device = rig_device);
    xover_buffer *in, *out;
    int32_t *data = rig_counting_array(N);
    void *result;
    assert_ok(xover_buffer_wrap(ctx, data, BYTES, 1, 0, &in));
    assert_ok(xover_buffer_create(ctx, BYTES, 1, &out));
    for (int i = 0; i < 10; i++)
        assert_ok(xover_add_i32_with(ctx, N, xover_in_buffer(in), i, xover_in_buffer(out), NULL));
    assert_int_equal(count(ctx, XOVER_COUNT_UPLOAD_BYTES), BYTES);
    assert_int_equal(count(ctx, XOVER_COUNT_DOWNLOADS), 0);
    assert_int_equal(count(ctx, XOVER_COUNT_ALLOCATIONS), 2);
    assert_int_equal(count(ctx, XOVER_COUNT_WAITS), 10);
    assert_ok(xover_buffer_host(out, XOVER_READ, &result));
    assert_ok(xover_buffer_host(out, XOVER_READ, &result));
    assert_counts_from(result, N, 9);
    assert_ok(xover_buffer_destroy(in));
    assert_int_equal(count(ctx, XOVER_COUNT_DOWNLOAD_BYTES), BYTES);
    xover_close(ctx);
    rig_free_array(data);
}

static void aligned_memory_is_shared_where_that_measured_faster(void **state)
{
    (void)state;
    if (rig_backend != XOVER_OPENCL)
        skip();
    struct world world = DEVICE_WINS;
    world.shares_for_free = true;
    rig_plant(xover_index_squares_i32_kernel(), world);
    xover_context *ctx = OPEN();
    void *memory;
    assert_ok(xover_host_allocate(ctx, BYTES + 4, &memory));
    int32_t *out = memory;
    assert_ok(xover_index_squares_i32(ctx, N, out));
    assert_int_equal(out[N - 1], (N - 1) * (N - 1));
    assert_int_equal(xover_count(ctx, XOVER_COUNT_CALLS, rig_device), 1);
    assert_int_equal(count(ctx, XOVER_COUNT_DOWNLOADS) + count(ctx, XOVER_COUNT_ALLOCATIONS), 0);
    assert_ok(xover_index_squares_i32(ctx, N, out + 1));
    assert_int_equal(count(ctx, XOVER_COUNT_DOWNLOADS), 1);
    /* Only the first array that cannot be shared costs an allocation. */
    for (int call = 0; call < 4; call++) {
        assert_ok(xover_index_squares_i32(ctx, N, out + call % 2));
        assert_int_equal(count(ctx, XOVER_COUNT_ALLOCATIONS), 1);
        assert_int_equal(count(ctx, XOVER_COUNT_COMPILATIONS), 1);
    }
    assert_refused(xover_host_free(ctx, out + 1), XOVER_ERROR_ARGUMENT, "not from");
    assert_ok(xover_host_free(ctx, memory));
    xover_close(ctx);
}

static void idle_buffers_make_room_and_failing_that_the_cpu_runs_the_call(void **state)
{
    (void)state;
    rig_plant(xover_add_i32_kernel(), DEVICE_WINS);
    xover_context *ctx = OPEN(.max_device_bytes = 2 * BYTES + BYTES / 2);
    xover_buffer *buffers[4];
    int32_t *data[4];
    for (size_t i = 0; i < 4; i++) {
        data[i] = rig_counting_array(N);
        assert_ok(xover_buffer_wrap(ctx, data[i], BYTES, 1, 0, &buffers[i]));
    }
    for (size_t i = 0; i < 12; i++)
        assert_ok(add_in_place(ctx, N, buffers[i % 4], NULL));
    assert_int_equal(xover_count(ctx, XOVER_COUNT_CALLS, rig_device), 12);

    int32_t *large = rig_counting_array(3 * N);
    assert_ok(xover_add_i32(ctx, 3 * N, large, 5, large));
    assert_int_equal(count(ctx, XOVER_COUNT_FALLBACKS), 1);
    xover_kernel whole = *xover_add_i32_kernel();
    whole.name = "test.whole";
    whole.divisible = NULL;
    assert_refused(xover_call(ctx, &whole, (uint64_t[]){3 * N, 1},
                              (xover_value[]){xover_array(large), xover_i32(5), xover_array(large)},
                              CALL(.device = rig_device)),
                   XOVER_ERROR_MEMORY, "cap");
    assert_counts_from(large, 3 * N, 5);
    for (size_t i = 0; i < 4; i++) {
        assert_ok(xover_buffer_destroy(buffers[i]));
        assert_counts_from(data[i], N, 3);
        rig_free_array(data[i]);
    }
    rig_free_array(large);
    xover_close(ctx);
}

/* Adds one to the application's memory; returns the bytes that xover moved to do so. */
static uint64_t add_to_wrapped(const xover_call_options *options)
{
    xover_context *ctx = OPEN();
    struct rig_memory memory = rig_memory_create(BYTES);
    int32_t *data = rig_counting_array(N), *result = rig_counting_array(N);
    xover_buffer *buffer;
    assert_ok(rig_memory_wrap(ctx, &memory, 40, &buffer));
    rig_memory_enqueue_write(&memory, data);
    assert_ok(add_in_place(ctx, 10, buffer, options));
    rig_memory_read(&memory, result);
    assert_counts_from(result, 10, 1);
    assert_counts_from(result + 10, N - 10, 10);
    if (options && options->event)
        assert_ok(xover_event_wait(*options->event));
    uint64_t moved = count(ctx, XOVER_COUNT_UPLOAD_BYTES) + count(ctx, XOVER_COUNT_DOWNLOAD_BYTES);
    xover_close(ctx);
    rig_memory_read(&memory, result); /* it was not freed */
    rig_memory_destroy(&memory);
    rig_free_array(data);
    rig_free_array(result);
    return moved;
}

static void wrapped_memory_is_worked_on_in_its_streams_order(void **state)
{
    (void)state;
    xover_event *event;
    assert_int_equal(add_to_wrapped(NULL), 0);
    assert_int_equal(add_to_wrapped(CALL(.event = &event)), 0);
    rig_plant(xover_add_i32_kernel(), CPU_WINS);
    assert_int_equal(add_to_wrapped(NULL), 80);
    assert_int_equal(add_to_wrapped(CALL(.event = &event)), 80);
    assert_int_equal(add_to_wrapped(CALL(.keep_on_stream = true)), 0);
}

static void two_streams_are_put_in_order_with_each_other(void **state)
{
    (void)state;
    xover_context *ctx = OPEN();
    struct rig_memory in = rig_memory_create(BYTES), out = rig_memory_create(BYTES);
    int32_t *data = rig_counting_array(N), *result = rig_counting_array(N);
    xover_buffer *from, *to;
    xover_event *event;
    assert_ok(rig_memory_wrap(ctx, &in, BYTES, &from));
    assert_ok(rig_memory_wrap(ctx, &out, BYTES, &to));
    rig_memory_enqueue_write(&in, data);
    rig_memory_enqueue_write(&out, data);
    assert_ok(xover_add_i32_with(ctx, N, xover_in_buffer(from), 3, xover_in_buffer(to),
                                 CALL(.event = &event)));
    rig_memory_read(&out, result);
    assert_counts_from(result, N, 3);
    assert_ok(xover_event_wait(event));
    xover_close(ctx);
    rig_memory_destroy(&in);
    rig_memory_destroy(&out);
    rig_free_array(data);
    rig_free_array(result);
}

static void results_apply_in_the_applications_own_driver_context(void **state)
{
    (void)state;
    rig_plant(xover_add_i32_kernel(), DEVICE_WINS);
    xover_context *ctx = OPEN();
    struct rig_memory memory = rig_memory_create_apart(BYTES);
    int32_t *data = rig_counting_array(N);
    xover_decision ran = {.struct_size = sizeof ran};
    xover_buffer *buffer;
    assert_ok(rig_memory_wrap(ctx, &memory, BYTES, &buffer));
    assert_ok(xover_warm(ctx, xover_add_i32_kernel(), NULL));
    uint64_t warming = count(ctx, XOVER_COUNT_UPLOADS) + count(ctx, XOVER_COUNT_DOWNLOADS);
    rig_memory_enqueue_write(&memory, data);
    assert_ok(add_in_place(ctx, N, buffer, CALL(.decision = &ran)));
    assert_string_equal(ran.device, rig_device);
    assert_int_equal(ran.source, XOVER_SOURCE_MEASURED);
    assert_int_equal(count(ctx, XOVER_COUNT_UPLOADS) + count(ctx, XOVER_COUNT_DOWNLOADS), warming);
    rig_memory_read(&memory, data);
    assert_counts_from(data, N, 1);
    xover_close(ctx);
    rig_memory_destroy(&memory);
    rig_free_array(data);
}

static void memory_of_two_driver_contexts_is_refused(void **state)
{
    (void)state;
    xover_context *ctx = OPEN();
    struct rig_memory one = rig_memory_create(BYTES), other = rig_memory_create_apart(BYTES);
    xover_buffer *in, *out;
    assert_ok(rig_memory_wrap(ctx, &one, BYTES, &in));
    assert_ok(rig_memory_wrap(ctx, &other, BYTES, &out));
    assert_refused(xover_add_i32_with(ctx, N, xover_in_buffer(in), 1, xover_in_buffer(out), NULL),
                   XOVER_ERROR_ARGUMENT, "out is memory of another driver context");
    assert_int_equal(count(ctx, XOVER_COUNT_CALLS), 0);
    xover_close(ctx);
    rig_memory_destroy(&one);
    rig_memory_destroy(&other);
}

static void bad_buffers_are_named_before_anything_runs(void **state)
{
    (void)state;
    xover_context *ctx = OPEN(.device = rig_device), *other = OPEN();
    struct rig_memory memory = rig_memory_create(BYTES);
    int32_t *data = rig_counting_array(N);
    xover_buffer *small, *foreign, *whole, *shifted, *wrapped;
    void *host;
    assert_ok(xover_buffer_create(ctx, 64, 4, &small));
    assert_ok(xover_buffer_create(other, BYTES, 1, &foreign));
    assert_ok(xover_buffer_wrap(ctx, data, BYTES, 1, 0, &whole));
    assert_ok(xover_buffer_wrap(ctx, data + 1, BYTES - 4, 1, 0, &shifted));
    assert_refused(xover_index_squares_i32_with(ctx, 65, xover_in_buffer(small), NULL),
                   XOVER_ERROR_ARGUMENT, "out is too small");
    assert_refused(
        xover_copy_rgba_f32_with(ctx, 8, 1, xover_in_buffer(small), xover_in_buffer(whole), NULL),
        XOVER_ERROR_ARGUMENT, "src is too small");
    assert_refused(add_in_place(ctx, 1, foreign, NULL), XOVER_ERROR_ARGUMENT,
                   "in is a buffer of another");
    assert_refused(
        xover_add_i32_with(ctx, 9, xover_in_buffer(whole), 1, xover_in_buffer(shifted), NULL),
        XOVER_ERROR_ARGUMENT, "out overlaps in");
    assert_refused(
        xover_copy_rgba_f32_with(ctx, 1, 1, xover_in_buffer(small), xover_in_buffer(small), NULL),
        XOVER_ERROR_ARGUMENT, "dst overlaps src");
    assert_refused(xover_buffer_create(ctx, SIZE_MAX / 2, 3, &wrapped), XOVER_ERROR_ARGUMENT,
                   "overflow");
    assert_refused(xover_buffer_wrap(ctx, data, 16, 2, 8, &wrapped), XOVER_ERROR_ARGUMENT,
                   "stride is 8");
    assert_refused(rig_memory_wrap(ctx, &memory, 1 << 30, &wrapped), XOVER_ERROR_ARGUMENT, "bytes");
    if (rig_backend == XOVER_CUDA)
        assert_refused(xover_buffer_wrap_cuda(ctx, data, BYTES, 1, 0, NULL, &wrapped),
                       XOVER_ERROR_ARGUMENT, "device memory");
    assert_ok(rig_memory_wrap(ctx, &memory, BYTES, &wrapped));
    assert_refused(xover_buffer_host(wrapped, XOVER_WRITE, &host), XOVER_ERROR_ARGUMENT,
                   "XOVER_READ");
    assert_int_equal(count(ctx, XOVER_COUNT_CALLS) + count(ctx, XOVER_COUNT_UPLOADS), 0);
    assert_counts_from(data, N, 0);
    xover_close(ctx);
    xover_close(other);
    rig_memory_destroy(&memory);
    rig_free_array(data);
}

/* A shape that has run before takes a shorter path, which must refuse the same things. */
static void bad_host_arrays_are_refused_for_a_familiar_shape_too(void **state)
{
    (void)state;
    xover_context *ctx = OPEN();
    int32_t *data = rig_counting_array(N);
    float image[64] = {0};
    for (int round = 0; round < 2; round++) {
        assert_refused(xover_add_i32(ctx, 8, data, 1, data + 7), XOVER_ERROR_ARGUMENT,
                       "add_i32: out overlaps in");
        assert_refused(xover_add_i32(ctx, 8, NULL, 1, data), XOVER_ERROR_ARGUMENT, "in is NULL");
        assert_refused(xover_add_i32(ctx, (size_t)-8, data, 1, data), XOVER_ERROR_ARGUMENT,
                       "overflows");
        assert_refused(xover_add_i32(ctx, SIZE_MAX / 4, data, 1, data), XOVER_ERROR_ARGUMENT,
                       "overflows");
        assert_refused(xover_add_i32(NULL, 8, data, 1, data), XOVER_ERROR_ARGUMENT, "ctx is NULL");
        assert_refused(xover_copy_rgba_f32(ctx, 2, 3, image, 31, image + 32, 32),
                       XOVER_ERROR_ARGUMENT, "src_stride is 31 bytes");
        assert_refused(xover_copy_rgba_f32(ctx, 2, 3, image, 32, image + 32, SIZE_MAX / 2),
                       XOVER_ERROR_ARGUMENT, "dst overflows");
        assert_refused(xover_copy_rgba_f32(ctx, 2, 3, image, 64, image + 7, 64),
                       XOVER_ERROR_ARGUMENT, "overlaps");
        assert_counts_from(data, N, 0);
        assert_ok(xover_add_i32(ctx, 0, NULL, 1, NULL));
        assert_ok(xover_add_i32(ctx, 8, data, 8, data + 8));
        assert_ok(xover_copy_rgba_f32(ctx, 2, 3, image, 32, image + 32, 32));
        assert_ok(xover_copy_rgba_f32(ctx, 2, 3, image, 64, image + 8, 64)); /* side by side */
    }
    xover_close(ctx);
    rig_free_array(data);
}

static void in_place_arrays_of_one_span_but_other_rows_are_refused(void **state)
{
    (void)state;
    xover_kernel halves = *xover_copy_rgba_f32_kernel();
    halves.dimensions[2] = (xover_dimension){"in_place", true};
    halves.arguments[1].in_place_of = "src";
    halves.arguments[1].elements = "w * 2";
    float image[64] = {0};
    xover_context *ctx = OPEN();
    assert_refused(xover_call(ctx, &halves, (uint64_t[]){2, 2, 1},
                              (xover_value[]){xover_rows(image, 32), xover_rows(image, 48)}, NULL),
                   XOVER_ERROR_ARGUMENT, "the very same array");
    xover_close(ctx);
}

static xover_status count_ones(xover_context *ctx, size_t n, xover_value in,
                               const xover_call_options *options)
{
    static uint64_t counts[256];
    xover_status status = xover_histogram_u8_with(ctx, n, in, xover_array(counts), options);
    if (!status && !(options && options->pipeline))
        assert_int_equal(counts[1], n);
    return status;
}

static void an_argument_without_rows_refuses_padding(void **state)
{
    (void)state;
    static uint8_t ones[1280];
    memset(ones, 1, sizeof ones);
    xover_context *ctx = OPEN();
    xover_buffer *padded, *packed;
    xover_pipeline *pipeline;
    /* The second round follows good calls of the same shape. */
    for (int round = 0; round < 2; round++) {
        assert_refused(count_ones(ctx, 1000, xover_rows(ones, 128), NULL), XOVER_ERROR_ARGUMENT,
                       "its 1000 bytes are not whole rows of its stride, 128");
        assert_ok(count_ones(ctx, 1000, xover_rows(ones, 1000), NULL));
        assert_ok(count_ones(ctx, 1000, xover_rows(ones, 1024), NULL));
        assert_ok(count_ones(ctx, 1000, xover_rows(ones, 100), NULL));
        assert_ok(count_ones(ctx, 1000, xover_array(ones), NULL));
    }
    assert_ok(xover_buffer_wrap(ctx, ones, 100, 10, 128, &padded));
    assert_ok(xover_buffer_wrap(ctx, ones, 128, 10, 128, &packed));
    assert_refused(count_ones(ctx, 1000, xover_in_buffer(padded), NULL), XOVER_ERROR_ARGUMENT,
                   "rows of 100 bytes are padded to 128");
    assert_ok(count_ones(ctx, 100, xover_in_buffer(padded), CALL(.device = rig_device)));
    assert_ok(count_ones(ctx, 1280, xover_in_buffer(packed), CALL(.device = rig_device)));

    assert_ok(xover_pipeline_create(ctx, &pipeline));
    assert_ok(count_ones(ctx, 1000, xover_array(ones), CALL(.pipeline = pipeline)));
    assert_ok(xover_pipeline_set(pipeline, 0, xover_histogram_u8_kernel()->arguments[0].name,
                                 xover_rows(ones, 128)));
    assert_refused(xover_pipeline_run(pipeline, NULL), XOVER_ERROR_ARGUMENT, "has no rows");
    xover_close(ctx);
}

static void a_stride_beside_a_buffer_must_be_the_buffers_own(void **state)
{
    (void)state;
    xover_context *ctx = OPEN();
    float out[16];
    xover_value in = {.stride = 64};
    assert_ok(xover_buffer_create(ctx, 256, 1, &in.buffer));
    assert_refused(xover_copy_rgba_f32_with(ctx, 2, 2, in, xover_rows(out, 32), NULL),
                   XOVER_ERROR_ARGUMENT,
                   "a stride of 64, but its buffer's rows are 32 bytes apart");
    assert_refused(xover_add_i32_with(ctx, 24, in, 1, in, NULL), XOVER_ERROR_ARGUMENT,
                   "in is given a stride of 64");
    assert_ok(xover_buffer_create(ctx, 64, 4, &in.buffer));
    assert_ok(xover_copy_rgba_f32_with(ctx, 2, 2, in, xover_rows(out, 32), NULL));
    assert_ok(xover_add_i32_with(ctx, 24, in, 1, in, NULL));
    xover_close(ctx);
}

static void a_scalar_refuses_a_buffer(void **state)
{
    (void)state;
    xover_context *ctx = OPEN();
    xover_buffer *addend;
    int32_t in = 1, out = 0;
    const uint64_t shape[XOVER_MAX_DIMENSIONS] = {1};
    assert_ok(xover_buffer_create(ctx, sizeof in, 1, &addend));
    const xover_value values[] = {xover_array(&in), xover_in_buffer(addend), xover_array(&out)};
    for (int round = 0; round < 2; round++) {
        assert_refused(xover_call(ctx, xover_add_i32_kernel(), shape, values, NULL),
                       XOVER_ERROR_ARGUMENT, "addend is a scalar");
        assert_ok(xover_add_i32(ctx, 1, &in, 1, &out));
    }
    xover_close(ctx);
}

static void structs_of_a_later_release_pass_unless_they_use_its_fields(void **state)
{
    (void)state;
    struct {
        xover_options known;
        uint64_t later;
    } options = {.known.struct_size = sizeof options};
    xover_context *ctx;
    assert_ok(xover_open(&options.known, &ctx));
    xover_close(ctx);
    options.later = 1;
    assert_refused(xover_open(&options.known, &ctx), XOVER_ERROR_ARGUMENT, "newer");
    assert_refused(xover_open(&(xover_options){0}, &ctx), XOVER_ERROR_ARGUMENT, "struct_size");
    assert_null(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(data_moves_only_when_a_call_needs_it),
        RIG_TEST(aligned_memory_is_shared_where_that_measured_faster),
        RIG_TEST(idle_buffers_make_room_and_failing_that_the_cpu_runs_the_call),
        RIG_TEST(wrapped_memory_is_worked_on_in_its_streams_order),
        RIG_TEST(two_streams_are_put_in_order_with_each_other),
        RIG_TEST(results_apply_in_the_applications_own_driver_context),
        RIG_TEST(memory_of_two_driver_contexts_is_refused),
        RIG_TEST(bad_buffers_are_named_before_anything_runs),
        RIG_TEST(bad_host_arrays_are_refused_for_a_familiar_shape_too),
        RIG_TEST(in_place_arrays_of_one_span_but_other_rows_are_refused),
        RIG_TEST(an_argument_without_rows_refuses_padding),
        RIG_TEST(a_stride_beside_a_buffer_must_be_the_buffers_own),
        RIG_TEST(a_scalar_refuses_a_buffer),
        RIG_TEST(structs_of_a_later_release_pass_unless_they_use_its_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
