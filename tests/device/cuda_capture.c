/* Calls beside a graph capture, and on the capturing stream. */
#include "tests/device/cuda_application.h"

#include <pthread.h>

static void begin_capture(CUstream stream)
{
    assert_cuda(driver.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

static void end_empty_capture(CUstream stream)
{
    assert_cuda(driver.cuGraphDestroy(end_capture(stream, 0)));
}

/* From starting the GPU to closing it; gives the first failure. */
static void *use_every_feature(void *result)
{
    const xover_options options = {.struct_size = sizeof options, .database = ""};
    xover_context *ctx = NULL;
    xover_buffer *buffer;
    xover_event *event;
    void *host;
    xover_status status = xover_open(&options, &ctx);
    if (!status)
        status = xover_buffer_create(ctx, LARGE, 1, &buffer);
    if (!status)
        status = xover_buffer_host(buffer, XOVER_WRITE, &host);
    if (!status)
        status = xover_index_squares_i32_with(ctx, COUNT, xover_in_buffer(buffer),
                                              CALL(.device = "cuda:0", .event = &event));
    if (!status) {
        (void)xover_event_done(event);
        status = xover_event_wait(event);
    }
    if (!status)
        status = xover_buffer_host(buffer, XOVER_READ, &host);
    if (!status)
        status = xover_sum_f32_with(ctx, COUNT, xover_array(host), xover_array(&(float){0}),
                                    CALL(.device = "cuda:0"));
    xover_close(ctx);
    *(xover_status *)result = status;
    return NULL;
}

static void work_in_another_thread_leaves_a_capture_alone(void **state)
{
    (void)state;
    pthread_t thread;
    xover_status status;
    begin_capture(app.stream);
    assert_int_equal(pthread_create(&thread, NULL, use_every_feature, &status), 0);
    pthread_join(thread, NULL);
    assert_int_equal(status, XOVER_OK);
    end_empty_capture(app.stream);
}

static void so_does_work_in_the_capturing_thread_whose_mode_is_kept(void **state)
{
    (void)state;
    CUstream blocking;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
    xover_status status;
    assert_cuda(driver.cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
    xover_buffer *elsewhere = wrap(app.memory, app.stream), *on_default = wrap(app.memory, NULL);
    assert_cuda(driver.cuThreadExchangeStreamCaptureMode(&mode));
    begin_capture(blocking);
    use_every_feature(&status);
    assert_ok(status);
    assert_ok(add_one(elsewhere, elsewhere, NULL));
    assert_refused(add_one(on_default, on_default, NULL), XOVER_ERROR_UNAVAILABLE, "captured");
    end_empty_capture(blocking);
    assert_cuda(driver.cuThreadExchangeStreamCaptureMode(&mode));
    assert_int_equal(mode, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    assert_memory_counts_from(app.memory, 1);
}

static void a_warmed_call_is_captured_and_runs_at_each_launch(void **state)
{
    (void)state;
    assert_ok(xover_warm(app.ctx, xover_add_i32_kernel(), "cuda:0"));
    begin_capture(app.stream);
    xover_buffer *buffer = wrap(app.memory, app.stream);
    assert_ok(add_one(buffer, buffer, NULL));
    assert_ok(add_one(buffer, buffer, CALL(.device = "cuda:0")));
    assert_ok(xover_buffer_destroy(buffer));
    CUgraph graph = end_capture(app.stream, 2);
    assert_memory_counts_from(app.memory, 0);
    replay(graph, app.stream, 3);
    assert_memory_counts_from(app.memory, 6);
}

static void it_is_captured_even_where_the_cpu_would_win(void **state)
{
    (void)state;
    xover_decision decision = {.struct_size = sizeof decision};
    rig_plant(xover_add_i32_kernel(),
              (struct world){.transfer_ns = 10,
                             .lines = {{false, "threads=1", 10, 0.01}, {true, "", 1e6, 1}}});
    assert_ok(xover_reload(app.ctx));
    xover_buffer *buffer = wrap(app.memory, app.stream);
    assert_ok(add_one(buffer, buffer, CALL(.device = "cuda:0")));
    assert_ok(add_one(buffer, buffer, CALL(.decision = &decision)));
    assert_string_equal(decision.device, "cpu");
    begin_capture(app.stream);
    assert_ok(add_one(buffer, buffer, NULL));
    replay(end_capture(app.stream, 1), app.stream, 1);
    assert_memory_counts_from(app.memory, 3);
}

static void a_pipeline_is_captured_whole(void **state)
{
    (void)state;
    xover_pipeline *pipeline;
    xover_buffer *buffer = wrap(app.memory, app.stream);
    assert_ok(xover_pipeline_create(app.ctx, &pipeline));
    assert_ok(add_one(buffer, buffer, CALL(.pipeline = pipeline)));
    assert_ok(add_one(buffer, buffer, CALL(.pipeline = pipeline)));
    assert_ok(xover_pipeline_run(pipeline, NULL));
    begin_capture(app.stream);
    assert_ok(xover_pipeline_run(pipeline, NULL));
    replay(end_capture(app.stream, 2), app.stream, 2);
    assert_memory_counts_from(app.memory, 6);
    xover_pipeline_destroy(pipeline);
}

/* The sum's first launch leaves four partial sums in scratch memory, for its second. */
static void the_scratch_memory_of_a_graph_is_never_used_for_anything_else(void **state)
{
    (void)state;
    const xover_call_options *in_four_groups = CALL(.schedule = "tile_w=64 items=4");
    const float one = 1;
    unsigned one_bits;
    CUdeviceptr total;
    xover_buffer *sum, *small;
    void *host;
    memcpy(&one_bits, &one, sizeof one);
    assert_cuda(driver.cuMemsetD32Async(app.memory, one_bits, COUNT, app.stream));
    assert_cuda(driver.cuMemAlloc(&total, sizeof one));
    assert_ok(xover_buffer_wrap_cuda(app.ctx, (void *)total, sizeof one, 1, 0, app.stream, &sum));
    xover_value in = xover_in_buffer(wrap(app.memory, app.stream));
    assert_ok(xover_sum_f32_with(app.ctx, COUNT, in, xover_in_buffer(sum), in_four_groups));
    assert_cuda(driver.cuMemsetD32Async(total, 0, 1, app.stream));
    begin_capture(app.stream);
    assert_ok(xover_sum_f32_with(app.ctx, COUNT, in, xover_in_buffer(sum), in_four_groups));
    CUgraph graph = end_capture(app.stream, 2);

    assert_ok(xover_buffer_create(app.ctx, 4 * sizeof(int32_t), 1, &small));
    assert_ok(
        xover_index_squares_i32_with(app.ctx, 4, xover_in_buffer(small), CALL(.device = "cuda:0")));
    replay(graph, app.stream, 1);
    assert_ok(xover_buffer_host(small, XOVER_READ, &host));
    assert_memory_equal(host, ((int32_t[]){0, 1, 4, 9}), 4 * sizeof(int32_t));
    assert_ok(xover_buffer_host(sum, XOVER_READ, &host));
    assert_true(*(float *)host == COUNT);
}

#define assert_not_captured(call) assert_refused(call, XOVER_ERROR_UNAVAILABLE, "captur")

static void any_other_call_is_refused_before_anything_is_queued(void **state)
{
    (void)state;
    static int32_t host[COUNT];
    CUstream other_stream;
    CUdeviceptr other_memory;
    xover_buffer *created;
    assert_cuda(driver.cuStreamCreate(&other_stream, CU_STREAM_NON_BLOCKING));
    assert_cuda(driver.cuMemAlloc(&other_memory, BYTES));
    assert_ok(xover_buffer_create(app.ctx, BYTES, 1, &created));
    xover_buffer *buffer = wrap(app.memory, app.stream), *other = wrap(other_memory, other_stream);
    xover_value captured = xover_in_buffer(buffer);
    assert_ok(add_one(buffer, created, CALL(.device = "cuda:0")));

    begin_capture(app.stream);
    assert_not_captured(xover_index_squares_i32_with(app.ctx, COUNT, captured, NULL)); /* cold */
    assert_not_captured(xover_add_i32_with(app.ctx, COUNT, captured, 1, xover_array(host), NULL));
    assert_not_captured(xover_add_i32_with(app.ctx, COUNT, xover_array(host), 1, captured, NULL));
    assert_not_captured(add_one(buffer, created, NULL));
    assert_not_captured(add_one(created, buffer, NULL));
    assert_not_captured(add_one(buffer, other, NULL));
    assert_not_captured(add_one(other, buffer, NULL));
    assert_not_captured(add_one(buffer, buffer, CALL(.device = "cpu")));
    assert_not_captured(
        xover_index_squares_i32_with(app.ctx, COUNT, captured, CALL(.device = "cpu")));
    assert_not_captured(xover_buffer_host(buffer, XOVER_READ, &(void *){NULL}));
    end_empty_capture(app.stream);

    assert_int_equal(host[0], 0);
    assert_memory_counts_from(app.memory, 0);
    assert_ok(add_one(created, buffer, NULL));
    assert_memory_counts_from(app.memory, 2);
}

static size_t callback_count;

static xover_status clear_output(const xover_work *work)
{
    callback_count++;
    return driver.cuMemsetD32Async((uintptr_t)work->arguments[2].data, 0, COUNT, work->queue)
               ? XOVER_ERROR_DEVICE
               : XOVER_OK;
}

static void a_callback_is_not_entered_for_a_call_that_cannot_be_captured(void **state)
{
    (void)state;
    static int32_t host[COUNT];
    const xover_kernel *kernel = kernel_with_callback(clear_output, NULL);
    const uint64_t shape[] = {COUNT, 0};
    xover_value arguments[] = {xover_in_buffer(wrap(app.memory, app.stream)), xover_i32(1),
                               xover_array(host)};
    assert_ok(xover_call(app.ctx, kernel, shape, arguments, CALL(.schedule = "library")));
    begin_capture(app.stream);
    assert_not_captured(xover_call(app.ctx, kernel, shape, arguments, CALL(.schedule = "library")));
    end_empty_capture(app.stream);
    assert_int_equal(callback_count, 1);
}

static void a_capture_may_begin_before_an_earlier_call_is_waited_for(void **state)
{
    (void)state;
    xover_event *event, *captured;
    xover_buffer *buffer = wrap(app.memory, app.stream);
    assert_ok(add_one(buffer, buffer, NULL));
    assert_ok(add_one(buffer, buffer, CALL(.event = &event)));
    begin_capture(app.stream);
    assert_ok(add_one(buffer, buffer, CALL(.event = &captured)));
    assert_true(xover_event_done(captured));
    assert_ok(xover_event_wait(captured));
    assert_ok(xover_event_wait(event));
    replay(end_capture(app.stream, 1), app.stream, 1);
    assert_memory_counts_from(app.memory, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        APPLICATION_TEST(work_in_another_thread_leaves_a_capture_alone),
        APPLICATION_TEST(so_does_work_in_the_capturing_thread_whose_mode_is_kept),
        APPLICATION_TEST(a_warmed_call_is_captured_and_runs_at_each_launch),
        APPLICATION_TEST(it_is_captured_even_where_the_cpu_would_win),
        APPLICATION_TEST(a_pipeline_is_captured_whole),
        APPLICATION_TEST(the_scratch_memory_of_a_graph_is_never_used_for_anything_else),
        APPLICATION_TEST(any_other_call_is_refused_before_anything_is_queued),
        APPLICATION_TEST(a_callback_is_not_entered_for_a_call_that_cannot_be_captured),
        APPLICATION_TEST(a_capture_may_begin_before_an_earlier_call_is_waited_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
