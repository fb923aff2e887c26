/* Calls on every kind of CUDA memory and stream that an application may hold. */
#include "src/memory/buffer.h"
#include "tests/device/cuda_application.h"

#include <dlfcn.h>
#include <stdalign.h>

static uint64_t bytes_moved(void)
{
    return xover_count(app.ctx, XOVER_COUNT_UPLOAD_BYTES, NULL) +
           xover_count(app.ctx, XOVER_COUNT_DOWNLOAD_BYTES, NULL);
}

/* In place on the GPU, after work that is still on the stream, and then on the CPU. */
static void assert_usable(CUdeviceptr memory, CUstream stream)
{
    int32_t *values = rig_counting_array(COUNT);
    xover_buffer *buffer = wrap(memory, stream);
    uint64_t moved_before = bytes_moved();
    assert_cuda(driver.cuMemcpyHtoDAsync(memory, values, BYTES, stream));
    assert_ok(add_one(buffer, buffer, NULL));
    assert_int_equal(bytes_moved(), moved_before);
    assert_memory_counts_from(memory, 1);
    assert_ok(add_one(buffer, buffer, CALL(.device = "cpu")));
    assert_memory_counts_from(memory, 2);
    assert_ok(xover_buffer_destroy(buffer));
    rig_free_array(values);
}

static void managed_pool_and_pinned_memory_are_used_in_place(void **state)
{
    (void)state;
    static alignas(4096) int32_t registered[COUNT];
    CUdeviceptr managed, pooled;
    void *pinned;
    assert_cuda(driver.cuMemAllocManaged(&managed, BYTES, CU_MEM_ATTACH_GLOBAL));
    assert_cuda(driver.cuMemAllocAsync(&pooled, BYTES, app.stream));
    assert_cuda(driver.cuMemAllocHost(&pinned, BYTES));
    assert_cuda(driver.cuMemHostRegister(registered, BYTES, CU_MEMHOSTREGISTER_DEVICEMAP));
    const CUdeviceptr kinds[] = {pooled, managed, (uintptr_t)pinned, (uintptr_t)registered};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        assert_usable(kinds[i], app.stream);
        assert_usable(kinds[i], NULL);
    }
    assert_cuda(driver.cuMemFree(pooled));
}

static void managed_memory_overlaps_its_own_host_pointer(void **state)
{
    (void)state;
    CUdeviceptr managed;
    assert_cuda(driver.cuMemAllocManaged(&managed, 2 * BYTES, CU_MEM_ATTACH_GLOBAL));
    write_counting(managed);
    xover_value in = xover_in_buffer(wrap(managed, app.stream));
    int32_t *host = (int32_t *)managed;
    assert_refused(xover_add_i32_with(app.ctx, COUNT, in, 1, xover_array(host + 1), NULL),
                   XOVER_ERROR_ARGUMENT, "overlaps");
    assert_ok(xover_add_i32_with(app.ctx, COUNT, in, 1, xover_array(host + COUNT), NULL));
    assert_counts_from(host + COUNT, COUNT, 1);
}

static void an_array_pinned_in_parts_is_copied_whole(void **state)
{
    (void)state;
    enum {
        ROWS = 8,
        STRIDE = BYTES / ROWS,
        PIXELS = STRIDE / 16 - 1,
        PART_BYTES = 4096
    };
    static alignas(PART_BYTES) int32_t in[COUNT], out[COUNT];
    for (int32_t i = 0; i < COUNT; i++)
        in[i] = i;
    for (size_t at = 0; at < BYTES - PART_BYTES; at += PART_BYTES) {
        assert_cuda(driver.cuMemHostRegister((char *)in + at, PART_BYTES, 0));
        assert_cuda(driver.cuMemHostRegister((char *)out + at, PART_BYTES, 0));
    }
    assert_ok(xover_add_i32_with(app.ctx, COUNT, xover_array(in), 1, xover_array(out),
                                 CALL(.device = "cuda:0")));
    assert_counts_from(out, COUNT, 1);
    assert_ok(xover_copy_rgba_f32_with(app.ctx, PIXELS, ROWS, xover_rows(in, STRIDE),
                                       xover_rows(out, STRIDE), CALL(.device = "cuda:0")));
    for (int32_t i = 0; i < COUNT; i++)
        assert_int_equal(out[i], i + (i % (STRIDE / 4) >= 4 * PIXELS));
}

static bool is_priced_as_pinned(void *host, size_t bytes)
{
    xover_buffer *buffer;
    assert_ok(xover_buffer_wrap(app.ctx, host, bytes, 1, 0, &buffer));
    return storage_location(buffer->storage, (struct window){buffer->area, 0}).traits &
           ARRAY_PINNED;
}

static void a_wrapped_array_is_priced_as_pinned_if_all_of_it_is(void **state)
{
    (void)state;
    static alignas(4096) char parts[3][4096];
    assert_cuda(driver.cuMemHostRegister(parts[0], sizeof *parts, 0));
    assert_cuda(driver.cuMemHostRegister(parts[1], sizeof *parts, 0));
    assert_ok(xover_warm(app.ctx, xover_add_i32_kernel(), "cuda:0"));
    assert_true(is_priced_as_pinned(parts[0] + 1, 2 * sizeof *parts - 1));
    assert_false(is_priced_as_pinned(parts[0] + 1, 2 * sizeof *parts));
    assert_false(is_priced_as_pinned(parts[2], sizeof *parts));
}

/* Each stage adds one in place, in turn through the wrapped memory and through its host pointer. */
static void stages_on_managed_memory_see_each_other_wherever_they_run(void **state)
{
    (void)state;
    const char *const devices[] = {"cpu", "cuda:0"};
    CUdeviceptr managed;
    assert_cuda(driver.cuMemAllocManaged(&managed, BYTES, CU_MEM_ATTACH_GLOBAL));
    xover_value names[] = {xover_in_buffer(wrap(managed, app.stream)),
                           xover_array((void *)managed)};
    for (size_t places = 0; places < 16; places++) {
        xover_pipeline *pipeline;
        write_counting(managed);
        assert_ok(xover_pipeline_create(app.ctx, &pipeline));
        for (size_t i = 0; i < 4; i++)
            assert_ok(
                xover_add_i32_with(app.ctx, COUNT, names[i % 2], 1, names[i % 2],
                                   CALL(.pipeline = pipeline, .device = devices[places >> i & 1])));
        assert_ok(xover_pipeline_run(pipeline, NULL));
        xover_pipeline_destroy(pipeline);
        assert_counts_from((int32_t *)managed, COUNT, 4);
    }
}

static xover_status try_wrap(CUdeviceptr memory, size_t bytes, CUstream stream)
{
    xover_buffer *buffer;
    return xover_buffer_wrap_cuda(app.ctx, (void *)memory, bytes, 1, 0, stream, &buffer);
}

static void only_what_is_mapped_of_a_reserved_range_counts(void **state)
{
    (void)state;
    CUdeviceptr range = reserve_granules("mm-m");
    assert_usable(range + GRANULE_BYTES - BYTES / 2, app.stream);
    assert_ok(try_wrap(range, 2 * GRANULE_BYTES, app.stream));
    assert_refused(try_wrap(range, 2 * GRANULE_BYTES + 1, app.stream), XOVER_ERROR_ARGUMENT,
                   "4194304 bytes mapped");
    assert_refused(try_wrap(range, 4 * GRANULE_BYTES, app.stream), XOVER_ERROR_ARGUMENT, "mapped");
    assert_int_equal(try_wrap(range + 2 * GRANULE_BYTES, 1, app.stream), XOVER_ERROR_ARGUMENT);
    free_granules(range, "mm-m");
}

static CUstream stream_on_second_gpu(void)
{
    int count;
    CUcontext context;
    CUstream stream;
    assert_cuda(driver.cuDeviceGetCount(&count));
    if (count < 2)
        skip();
    assert_cuda(driver.cuDevicePrimaryCtxRetain(&context, 1));
    assert_cuda(driver.cuCtxPushCurrent(context));
    assert_cuda(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    assert_cuda(driver.cuCtxPopCurrent(&context));
    return stream;
}

static void managed_memory_follows_its_stream_to_another_gpu_and_pool_memory_cannot(void **state)
{
    (void)state;
    CUstream far = stream_on_second_gpu();
    CUdeviceptr managed, pooled;
    assert_cuda(driver.cuMemAllocManaged(&managed, BYTES, CU_MEM_ATTACH_GLOBAL));
    assert_cuda(driver.cuMemAllocAsync(&pooled, BYTES, app.stream));
    assert_usable(managed, far);
    assert_int_equal(xover_count(app.ctx, XOVER_COUNT_CALLS, "cuda:1"), 1);
    assert_refused(try_wrap(pooled, BYTES, far), XOVER_ERROR_ARGUMENT, "the stream is on cuda:1");
    assert_cuda(driver.cuMemFree(pooled));
    assert_cuda(driver.cuDevicePrimaryCtxRelease(1));
}

static void data_goes_from_one_gpu_to_another_without_the_host(void **state)
{
    (void)state;
    stream_on_second_gpu();
    xover_buffer *created, *wrapped = wrap(app.memory, app.stream);
    assert_ok(xover_buffer_create(app.ctx, BYTES, 1, &created));
    assert_ok(add_one(wrapped, created, CALL(.device = "cuda:1")));
    assert_ok(add_one(created, created, CALL(.device = "cuda:0")));
    assert_ok(add_one(created, wrapped, CALL(.device = "cuda:1")));
    assert_int_equal(xover_count(app.ctx, XOVER_COUNT_DOWNLOADS, NULL), 0);
    assert_memory_counts_from(app.memory, 3);
    assert_cuda(driver.cuDevicePrimaryCtxRelease(1));
}

#if CUDA_VERSION >= 12040
#define FIND(name)                                                      \
    __typeof__(name) *(name);                                           \
    *(void **)&(name) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name); \
    if (!(name))                                                        \
    skip()

static void a_green_context_uses_the_primary_ones_memory(void **state)
{
    (void)state;
    FIND(cuDeviceGetDevResource);
    FIND(cuDevResourceGenerateDesc);
    FIND(cuGreenCtxCreate);
    FIND(cuCtxFromGreenCtx);
    FIND(cuGreenCtxDestroy);
    CUdevResource resource;
    CUdevResourceDesc description;
    CUgreenCtx green;
    CUcontext context;
    CUstream stream;
    CUdeviceptr its_own;
    assert_cuda(cuDeviceGetDevResource(0, &resource, CU_DEV_RESOURCE_TYPE_SM));
    assert_cuda(cuDevResourceGenerateDesc(&description, &resource, 1));
    assert_cuda(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    assert_cuda(cuCtxFromGreenCtx(&context, green));
    assert_cuda(driver.cuCtxPushCurrent(context));
    assert_cuda(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    assert_cuda(driver.cuMemAlloc(&its_own, BYTES));
    assert_usable(app.memory, NULL);
    assert_cuda(driver.cuCtxPopCurrent(&context));
    assert_usable(app.memory, stream);
    assert_usable(its_own, app.stream);

    xover_close(app.ctx);
    app.ctx = NULL;
    assert_cuda(driver.cuStreamDestroy(stream));
    assert_cuda(cuGreenCtxDestroy(green));
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        APPLICATION_TEST(managed_pool_and_pinned_memory_are_used_in_place),
        APPLICATION_TEST(managed_memory_overlaps_its_own_host_pointer),
        APPLICATION_TEST(an_array_pinned_in_parts_is_copied_whole),
        APPLICATION_TEST(a_wrapped_array_is_priced_as_pinned_if_all_of_it_is),
        APPLICATION_TEST(stages_on_managed_memory_see_each_other_wherever_they_run),
        APPLICATION_TEST(only_what_is_mapped_of_a_reserved_range_counts),
        APPLICATION_TEST(managed_memory_follows_its_stream_to_another_gpu_and_pool_memory_cannot),
        APPLICATION_TEST(data_goes_from_one_gpu_to_another_without_the_host),
#if CUDA_VERSION >= 12040
        APPLICATION_TEST(a_green_context_uses_the_primary_ones_memory),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
