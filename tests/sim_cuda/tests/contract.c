/* What xover believes about CUDA's driver. Every test must pass on a real GPU too. */
#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char add_source[] =
    "extern \"C\" __global__ void __launch_bounds__(256) add(int *data, int addend, size_t n)"
    "{ if (threadIdx.x < n) data[threadIdx.x] += addend; }";

static CUresult launch_add(CUfunction add, CUdeviceptr data, int addend, CUstream stream)
{
    size_t n = 4;
    return driver.cuLaunchKernel(add, 1, 1, 1, 32, 1, 1, 0, stream, (void *[]){&data, &addend, &n},
                                 NULL);
}

static void only_version_and_error_names_work_before_init(void **state)
{
    (void)state;
    int number = 0;
    const char *name;
    assert_int_equal(driver.cuDeviceGetCount(&number), CUDA_ERROR_NOT_INITIALIZED);
    assert_cuda(driver.cuDriverGetVersion(&number));
    assert_true(number >= 12000);
    assert_cuda(driver.cuGetErrorName(CUDA_ERROR_ILLEGAL_ADDRESS, &name));
    assert_string_equal(name, "CUDA_ERROR_ILLEGAL_ADDRESS");
}

static void devices_have_names_memory_and_distinct_uuids(void **state)
{
    (void)state;
    int count;
    CUdevice device;
    CUuuid previous = {{0}}, uuid;
    assert_cuda(driver.cuDeviceGetCount(&count));
    for (int ordinal = 0; ordinal < count; ordinal++) {
        char name[256] = "";
        size_t bytes = 0;
        assert_cuda(driver.cuDeviceGet(&device, ordinal));
        assert_cuda(driver.cuDeviceGetName(name, sizeof name, device));
        assert_cuda(driver.cuDeviceTotalMem(&bytes, device));
        assert_cuda(driver.cuDeviceGetUuid(&uuid, device));
        assert_true(name[0] && bytes > 0);
        assert_memory_not_equal(&uuid, &previous, sizeof uuid);
        previous = uuid;
        print_message("device %d: %s, sm_%d\n", ordinal, name, architecture_of(device));
    }
    assert_int_equal(driver.cuDeviceGet(&device, count), CUDA_ERROR_INVALID_DEVICE);
}

static void retaining_does_not_make_current_and_the_last_release_ends_it(void **state)
{
    (void)state;
    CUcontext first, second, current;
    CUdeviceptr address;
    unsigned flags;
    int active;
    assert_cuda(driver.cuInit(0));
    assert_cuda(driver.cuDevicePrimaryCtxRetain(&first, 0));
    assert_cuda(driver.cuDevicePrimaryCtxRetain(&second, 0));
    assert_ptr_equal(first, second);
    assert_cuda(driver.cuCtxGetCurrent(&current));
    assert_null(current);
    assert_int_equal(driver.cuMemAlloc(&address, 4), CUDA_ERROR_INVALID_CONTEXT);
    for (int retains = 1; retains >= 0; retains--) {
        assert_cuda(driver.cuDevicePrimaryCtxRelease(0));
        assert_cuda(driver.cuDevicePrimaryCtxGetState(0, &flags, &active));
        assert_int_equal(active, retains);
    }
}

static void *read_current_context(void *context)
{
    driver.cuCtxGetCurrent(context);
    return NULL;
}

static void each_thread_has_its_own_context_stack(void **state)
{
    (void)state;
    CUcontext context;
    pthread_t thread;
    assert_cuda(driver.cuCtxGetCurrent(&context));
    assert_non_null(context);
    assert_int_equal(pthread_create(&thread, NULL, read_current_context, &context), 0);
    pthread_join(thread, NULL);
    assert_null(context);
}

static void empty_and_huge_allocations_fail_without_sticking(void **state)
{
    (void)state;
    CUdeviceptr address;
    assert_int_equal(driver.cuMemAlloc(&address, 0), CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(driver.cuMemAlloc(&address, (size_t)1 << 42), CUDA_ERROR_OUT_OF_MEMORY);
    assert_cuda(driver.cuMemAlloc(&address, 1));
    assert_int_equal(address % 256, 0);
    assert_cuda(driver.cuMemFree(address));
}

static void pointers_say_where_they_live(void **state)
{
    (void)state;
    CUdeviceptr address, base;
    CUcontext current, owner;
    size_t bytes;
    unsigned type;
    int ordinal;
    void *pinned;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_CONTEXT,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *values[] = {&type, &owner, &ordinal};
    assert_cuda(driver.cuCtxGetCurrent(&current));
    assert_cuda(driver.cuMemAlloc(&address, 1000));
    assert_cuda(driver.cuPointerGetAttributes(3, attributes, values, address + 500));
    assert_true(type == CU_MEMORYTYPE_DEVICE && owner == current && ordinal == 0);
    assert_cuda(driver.cuMemGetAddressRange(&base, &bytes, address + 500));
    assert_true(base == address && bytes == 1000);

    assert_cuda(driver.cuMemAllocHost(&pinned, 64));
    assert_cuda(driver.cuPointerGetAttribute(&type, attributes[0], (uintptr_t)pinned));
    assert_int_equal(type, CU_MEMORYTYPE_HOST);
    assert_cuda(driver.cuMemFreeHost(pinned));

    CUdeviceptr unknown = (uintptr_t)&bytes;
    assert_int_equal(driver.cuPointerGetAttribute(&type, attributes[0], unknown),
                     CUDA_ERROR_INVALID_VALUE);
    assert_cuda(driver.cuPointerGetAttributes(3, attributes, values, unknown));
    assert_true(type == 0 && owner == NULL);
}

static void a_copy_past_the_end_is_refused(void **state)
{
    (void)state;
    static char data[4097];
    CUdeviceptr address = upload(data, sizeof data - 1);
    assert_int_equal(driver.cuMemcpyHtoD(address, data, sizeof data), CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(driver.cuMemcpyDtoH(data, address, sizeof data), CUDA_ERROR_INVALID_VALUE);
}

static void a_2d_copy_leaves_the_bytes_between_rows(void **state)
{
    (void)state;
    char rows[] = "........";
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = upload("ab-cd-ef", 8),
                          .srcPitch = 3,
                          .srcY = 1,
                          .dstMemoryType = CU_MEMORYTYPE_HOST,
                          .dstHost = rows,
                          .dstPitch = 4,
                          .dstXInBytes = 1,
                          .WidthInBytes = 2,
                          .Height = 2};
    assert_cuda(driver.cuMemcpy2D(&copy));
    assert_string_equal(rows, ".cd..ef.");
}

static void work_is_ordered_by_streams_and_events(void **state)
{
    (void)state;
    CUfunction add = function_of(load(add_source, IMAGE_CUBIN), "add");
    CUstream blocking, independent;
    CUevent event;
    CUdeviceptr data;
    int result[4];
    assert_cuda(driver.cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
    assert_cuda(driver.cuStreamCreate(&independent, CU_STREAM_NON_BLOCKING));
    assert_cuda(driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    assert_cuda(driver.cuMemAlloc(&data, sizeof result));

    assert_cuda(driver.cuMemsetD32(data, 1, 4));
    assert_cuda(launch_add(add, data, 10, blocking));
    assert_cuda(launch_add(add, data, 100, CU_STREAM_LEGACY));
    assert_cuda(launch_add(add, data, 1000, CU_STREAM_PER_THREAD));
    assert_cuda(driver.cuEventRecord(event, CU_STREAM_PER_THREAD));
    assert_cuda(driver.cuStreamWaitEvent(independent, event, 0));
    assert_cuda(driver.cuMemcpyDtoHAsync(result, data, sizeof result, independent));
    assert_cuda(driver.cuStreamSynchronize(independent));
    assert_memory_equal(result, ((int[]){1111, 1111, 1111, 1111}), sizeof result);
    assert_cuda(driver.cuStreamQuery(independent));
}

static void a_stream_tells_its_context_and_whether_it_captures(void **state)
{
    (void)state;
    CUstream stream;
    CUcontext current, owner;
    CUstreamCaptureStatus status;
    CUgraph graph;
    assert_cuda(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    assert_cuda(driver.cuCtxGetCurrent(&current));
    assert_cuda(driver.cuStreamGetCtx(stream, &owner));
    assert_ptr_equal(owner, current);
    assert_cuda(driver.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_cuda(driver.cuStreamIsCapturing(stream, &status));
    assert_int_equal(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
    assert_int_equal(driver.cuStreamSynchronize(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_int_equal(driver.cuStreamEndCapture(stream, &graph),
                     CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    assert_cuda(driver.cuStreamDestroy(stream));
}

static void unusable_images_are_refused(void **state)
{
    (void)state;
    CUmodule module;
    char *image = compile(add_source, IMAGE_CUBIN, architecture_of(0) / 10 == 8 ? 90 : 80);
    assert_int_equal(driver.cuModuleLoadData(&module, image), CUDA_ERROR_NO_BINARY_FOR_GPU);
    free(image);
    assert_int_equal(
        driver.cuModuleLoadData(&module, ".version 99.0\n.target sm_75\n.address_size 64\n"),
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    assert_int_equal(driver.cuModuleLoadData(&module,
                                             ".version 8.0\n.target sm_75\n.address_size 64\n"
                                             ".visible .entry k() { frobnicate.u32; }\n"),
                     CUDA_ERROR_INVALID_PTX);
}

static void a_function_reports_its_limit_and_parameters(void **state)
{
    (void)state;
    CUmodule module = load(add_source, IMAGE_CUBIN);
    CUfunction add = function_of(module, "add"), missing;
    int threads;
    size_t offset_bytes, bytes;
    assert_int_equal(driver.cuModuleGetFunction(&missing, module, "other"), CUDA_ERROR_NOT_FOUND);
    assert_cuda(driver.cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, add));
    assert_int_equal(threads, 256);
    if (!driver.cuFuncGetParamInfo)
        return;
    assert_cuda(driver.cuFuncGetParamInfo(add, 2, &offset_bytes, &bytes));
    assert_true(offset_bytes == 16 && bytes == 8);
    assert_int_equal(driver.cuFuncGetParamInfo(add, 3, &offset_bytes, &bytes),
                     CUDA_ERROR_INVALID_VALUE);
}

static void launches_beyond_the_limits_fail_without_sticking(void **state)
{
    (void)state;
    static const unsigned shapes[][7] = {
        {0, 1, 1, 1, 1, 1, 0},   {1, 65536, 1, 1, 1, 1, 0}, {1, 1, 65536, 1, 1, 1, 0},
        {1, 1, 1, 1, 1, 65, 0},  {1, 1, 1, 33, 32, 1, 0},   {1, 1, 1, 1, 1, 1, 1 << 20},
        {1, 1, 1, 257, 1, 1, 0},
    };
    CUfunction add = function_of(load(add_source, IMAGE_CUBIN), "add");
    uint64_t zero = 0;
    void *arguments[] = {&zero, &zero, &zero};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const unsigned *shape = shapes[i];
        assert_int_equal(driver.cuLaunchKernel(add, shape[0], shape[1], shape[2], shape[3],
                                               shape[4], shape[5], shape[6], NULL, arguments, NULL),
                         CUDA_ERROR_INVALID_VALUE);
    }
    assert_cuda(driver.cuLaunchKernel(add, 1, 65535, 1, 1, 1, 1, 0, NULL, arguments, NULL));
    assert_cuda(driver.cuCtxSynchronize());
}

static void a_forked_child_cannot_initialise(void **state)
{
    (void)state;
    int status;
    pid_t child = fork();
    if (child == 0)
        _exit((int)driver.cuInit(0));
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), CUDA_ERROR_NOT_INITIALIZED);
}

static void an_illegal_address_surfaces_later_and_sticks(void **state)
{
    (void)state;
    CUdeviceptr address;
    assert_cuda(launch_add(function_of(load(add_source, IMAGE_CUBIN), "add"), 0, 1, NULL));
    assert_int_equal(driver.cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    assert_int_equal(driver.cuMemAlloc(&address, 4), CUDA_ERROR_ILLEGAL_ADDRESS);
}

/* The first test needs a fresh process, and the last leaves a real driver unusable. */
int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_version_and_error_names_work_before_init),
        cmocka_unit_test(retaining_does_not_make_current_and_the_last_release_ends_it),
        IN_CONTEXT(devices_have_names_memory_and_distinct_uuids),
        IN_CONTEXT(each_thread_has_its_own_context_stack),
        IN_CONTEXT(empty_and_huge_allocations_fail_without_sticking),
        IN_CONTEXT(pointers_say_where_they_live),
        IN_CONTEXT(a_copy_past_the_end_is_refused),
        IN_CONTEXT(a_2d_copy_leaves_the_bytes_between_rows),
        IN_CONTEXT(work_is_ordered_by_streams_and_events),
        IN_CONTEXT(a_stream_tells_its_context_and_whether_it_captures),
        IN_CONTEXT(unusable_images_are_refused),
        IN_CONTEXT(a_function_reports_its_limit_and_parameters),
        IN_CONTEXT(launches_beyond_the_limits_fail_without_sticking),
        IN_CONTEXT(a_forked_child_cannot_initialise),
        IN_CONTEXT(an_illegal_address_surfaces_later_and_sticks),
    };
    return cmocka_run_group_tests(tests, open_driver, NULL);
}
