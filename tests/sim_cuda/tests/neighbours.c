/* What xover believes about the ways in which applications use CUDA beside it: graph capture,
 * reserved ranges and resets. */
#include "support.h"

#include <pthread.h>

struct attempt {
    CUcontext context;
    CUstreamCaptureMode mode;
    CUresult result;
};

static void *allocate_and_free(void *argument)
{
    struct attempt *attempt = argument;
    CUdeviceptr memory;
    driver.cuCtxPushCurrent(attempt->context);
    driver.cuThreadExchangeStreamCaptureMode(&attempt->mode);
    attempt->result = driver.cuMemAlloc(&memory, 64);
    if (attempt->result == CUDA_SUCCESS)
        attempt->result = driver.cuMemFree(memory);
    driver.cuCtxPopCurrent(&attempt->context);
    return NULL;
}

static bool survives_another_thread(CUstreamCaptureMode capture, CUstreamCaptureMode thread_mode)
{
    CUstream stream;
    CUgraph graph;
    pthread_t thread;
    struct attempt attempt = {.mode = thread_mode};
    assert_cuda(driver.cuCtxGetCurrent(&attempt.context));
    assert_cuda(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    assert_cuda(driver.cuStreamBeginCapture(stream, capture));
    assert_int_equal(pthread_create(&thread, NULL, allocate_and_free, &attempt), 0);
    pthread_join(thread, NULL);
    bool has_survived = driver.cuStreamEndCapture(stream, &graph) == CUDA_SUCCESS;
    assert_int_equal(attempt.result, has_survived ? 0 : CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    if (has_survived)
        assert_cuda(driver.cuGraphDestroy(graph));
    assert_cuda(driver.cuStreamDestroy(stream));
    return has_survived;
}

static void allocating_spoils_a_global_capture_unless_the_thread_is_relaxed(void **state)
{
    (void)state;
    const CUstreamCaptureMode global = CU_STREAM_CAPTURE_MODE_GLOBAL;
    assert_false(survives_another_thread(global, global));
    assert_true(survives_another_thread(global, CU_STREAM_CAPTURE_MODE_RELAXED));
    assert_true(survives_another_thread(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, global));
}

static void a_blocking_capture_bars_the_legacy_stream_and_asking_is_safe(void **state)
{
    (void)state;
    CUstream stream;
    CUgraph graph;
    CUstreamCaptureStatus status;
    CUdeviceptr memory = upload(&(int){0}, sizeof(int));
    assert_cuda(driver.cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    assert_cuda(driver.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    assert_int_equal(driver.cuStreamIsCapturing(CU_STREAM_LEGACY, &status),
                     CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    assert_cuda(driver.cuStreamIsCapturing(stream, &status));
    assert_int_equal(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
    assert_int_equal(driver.cuMemsetD32Async(memory, 1, 1, CU_STREAM_LEGACY),
                     CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    assert_int_equal(driver.cuStreamEndCapture(stream, &graph),
                     CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

static void an_event_of_a_capture_cannot_be_waited_for(void **state)
{
    (void)state;
    CUstream stream;
    CUevent event;
    CUgraph graph;
    assert_cuda(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    assert_cuda(driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    assert_cuda(driver.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    assert_cuda(driver.cuEventRecord(event, stream));
    assert_int_equal(driver.cuEventSynchronize(event), CUDA_ERROR_CAPTURED_EVENT);
    assert_int_equal(driver.cuStreamEndCapture(stream, &graph),
                     CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

static void captured_work_runs_only_when_its_graph_is_launched(void **state)
{
    (void)state;
    CUstream stream;
    int value = 1;
    CUdeviceptr memory = upload(&value, sizeof value);
    assert_cuda(driver.cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    assert_cuda(driver.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_cuda(driver.cuMemsetD32Async(memory, 2, 1, stream));
    CUgraph graph = end_capture(stream, 1);
    assert_cuda(driver.cuMemcpyDtoH(&value, memory, sizeof value));
    assert_int_equal(value, 1);
    replay(graph, stream, 1);
    assert_cuda(driver.cuMemcpyDtoH(&value, memory, sizeof value));
    assert_int_equal(value, 2);
}

static void a_range_is_what_was_reserved_and_an_address_range_what_is_mapped(void **state)
{
    (void)state;
    CUdeviceptr range = reserve_granules("mm-"), start;
    size_t bytes;
    assert_cuda(driver.cuPointerGetAttribute(&bytes, CU_POINTER_ATTRIBUTE_RANGE_SIZE, range));
    assert_int_equal(bytes, 3 * GRANULE_BYTES);
    assert_cuda(driver.cuMemGetAddressRange(&start, &bytes, range + GRANULE_BYTES + 1));
    assert_int_equal(start + bytes, range + 2 * GRANULE_BYTES);
    CUresult error = driver.cuMemGetAddressRange(&start, &bytes, range + 2 * GRANULE_BYTES);
    assert_true(error == CUDA_ERROR_NOT_FOUND || error == CUDA_ERROR_INVALID_VALUE);
    free_granules(range, "mm-");
}

static void a_reset_keeps_the_handle_and_changes_the_id(void **state)
{
    (void)state;
    CUcontext before, after;
    unsigned long long first_id, id;
    if (!driver.cuCtxGetId)
        skip();
    assert_cuda(driver.cuCtxGetCurrent(&before));
    assert_cuda(driver.cuCtxGetId(before, &first_id));
    assert_cuda(driver.cuDevicePrimaryCtxReset(0));
    CUresult error = driver.cuCtxGetId(before, &id);
    assert_true(error == CUDA_ERROR_CONTEXT_IS_DESTROYED || error == CUDA_ERROR_INVALID_CONTEXT);
    assert_cuda(driver.cuDevicePrimaryCtxRetain(&after, 0));
    assert_ptr_equal(after, before);
    assert_cuda(driver.cuCtxGetId(after, &id));
    assert_int_not_equal(id, first_id);
    assert_cuda(driver.cuDevicePrimaryCtxRelease(0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_CONTEXT(allocating_spoils_a_global_capture_unless_the_thread_is_relaxed),
        IN_CONTEXT(a_blocking_capture_bars_the_legacy_stream_and_asking_is_safe),
        IN_CONTEXT(an_event_of_a_capture_cannot_be_waited_for),
        IN_CONTEXT(captured_work_runs_only_when_its_graph_is_launched),
        IN_CONTEXT(a_range_is_what_was_reserved_and_an_address_range_what_is_mapped),
        IN_CONTEXT(a_reset_keeps_the_handle_and_changes_the_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
