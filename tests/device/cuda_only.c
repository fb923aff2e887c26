/* What only the CUDA back end does. It holds of a real driver as of the simulated one. */
#include "src/backend/cuda/cuda.h"
#include "tests/device/rig.h"
#include "tests/sim_cuda/tests/support.h"

#include <stdalign.h>

static CUcontext current_context(void)
{
    CUcontext context;
    assert_int_equal(cuda.cuCtxGetCurrent(&context), CUDA_SUCCESS);
    return context;
}

static void the_callers_context_is_left_as_it_was(void **state)
{
    (void)state;
    assert_null(current_context());
    struct application application;
    rig.create_application(&application, 64);
    assert_int_equal(cuda.cuCtxPushCurrent_v2(application.context), CUDA_SUCCESS);

    struct program_source source = rig_source(true);
    xover_work work = {0};
    void *huge;
    assert_builds_and_adds(the.device, the.queue, &source);
    assert_fails(the.backend->allocate(the.device, the.devices[0].memory_bytes + 1, &huge),
                 XOVER_ERROR_MEMORY, "out of memory");
    assert_ok(the.backend->enter(the.device, &work));
    assert_ptr_equal(current_context(), work.context);
    assert_ptr_not_equal(work.context, application.context);
    the.backend->leave(the.device);

    CUcontext popped;
    assert_int_equal(cuda.cuCtxPopCurrent_v2(&popped), CUDA_SUCCESS);
    assert_ptr_equal(popped, application.context);
    assert_null(current_context());
    rig.destroy_application(&application);
}

static void default_streams_become_the_legacy_stream_of_the_memorys_gpu(void **state)
{
    (void)state;
    size_t last = the.device_count - 1;
    struct device *device;
    void *own_queue, *memory, *streams[] = {NULL, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
    struct program_source source = rig_source(true);
    assert_ok(the.backend->open(last, NULL, &device, &own_queue));
    assert_ok(the.backend->allocate(device, 1024, &memory));
    for (size_t i = 0; i < XOVER_COUNT(streams); i++) {
        struct foreign place;
        assert_ok(the.backend->locate((char *)memory + 24, 1000, &streams[i], &place));
        assert_ptr_equal(streams[i], CU_STREAM_LEGACY);
        assert_int_equal(place.index, last);
        assert_null(place.context);
    }
    assert_builds_and_adds(device, CU_STREAM_LEGACY, &source);
    the.backend->release(device, memory);
    the.backend->close(device);
}

static void a_capturing_stream_takes_only_a_launch_that_means_it(void **state)
{
    (void)state;
    CUstream stream;
    void *memory;
    xover_work work;
    uint32_t host[16] = {0}, addend = 1;
    uint64_t n = XOVER_COUNT(host);
    bool is_capturing;
    assert_ok(the.backend->allocate(the.device, sizeof host, &memory));
    struct transfer transfer = packed(host, memory, sizeof host);
    struct launch launch = add_launch(&memory, &n, &addend);
    struct entry *add = entry_named("add");
    assert_ok(the.backend->enter(the.device, &work));
    assert_cuda(driver.cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    assert_ok(the.backend->upload(the.device, stream, &transfer));
    assert_ok(the.backend->is_capturing(the.device, stream, &is_capturing));
    assert_false(is_capturing);

    assert_cuda(driver.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_ok(the.backend->is_capturing(the.device, stream, &is_capturing));
    assert_true(is_capturing);
    assert_ok(the.backend->locate(memory, sizeof host, &(void *){stream}, &(struct foreign){0}));
#define assert_barred(call) assert_fails(the.backend->call, XOVER_ERROR_UNAVAILABLE, "captured")
    assert_barred(is_capturing(the.device, CU_STREAM_LEGACY, &is_capturing));
    assert_barred(upload(the.device, stream, &transfer));
    assert_barred(upload(the.device, CU_STREAM_LEGACY, &transfer));
    assert_barred(wait(the.device, stream));
    assert_barred(order(the.device, stream, the.queue));
    assert_barred(order(the.device, the.queue, stream));
    assert_barred(launch(the.device, stream, add, &launch));
    launch.may_capture = true;
    assert_ok(the.backend->launch(the.device, stream, add, &launch));
    replay(end_capture(stream, 1), stream, 2);

    assert_cuda(driver.cuMemcpyDtoH(host, (uintptr_t)memory, sizeof host));
    assert_int_equal(host[n - 1], 2 * STEP);
    assert_cuda(driver.cuStreamDestroy(stream));
    the.backend->leave(the.device);
    the.backend->release(the.device, memory);
}

/* To the last GPU, which on many machines is the first again. */
static void a_copy_across_devices_is_in_order_on_both_queues(void **state)
{
    (void)state;
    enum {
        ROWS = 4,
        COLUMNS = 32
    };
    struct device_rows from = {the.device, the.queue, NULL, COLUMNS, 0}, to = {0};
    unsigned char first[ROWS * COLUMNS], later[ROWS * COLUMNS] = {0}, got[ROWS * COLUMNS];
    for (size_t i = 0; i < sizeof first; i++)
        first[i] = (unsigned char)(i + 1);
    assert_ok(the.backend->open(the.device_count - 1, NULL, &to.device, &to.queue));
    assert_ok(the.backend->allocate(from.device, sizeof first, &from.memory));
    assert_ok(the.backend->allocate(to.device, sizeof first, &to.memory));
    struct transfer write = packed(first, from.memory, sizeof first);
    struct transfer overwrite = packed(later, from.memory, sizeof first);
    struct transfer read = packed(got, to.memory, sizeof first);
    for (to.stride = COLUMNS - 1; to.stride <= COLUMNS; to.stride++) {
        assert_ok(the.backend->upload(from.device, from.queue, &write));
        assert_ok(the.backend->copy_across(from, to, to.stride, ROWS));
        assert_ok(the.backend->upload(from.device, from.queue, &overwrite));
        assert_ok(the.backend->wait(from.device, from.queue));
        assert_ok(the.backend->download(to.device, to.queue, &read));
        assert_ok(the.backend->wait(to.device, to.queue));
        for (size_t row = 0; row < ROWS; row++)
            assert_memory_equal(got + row * to.stride, first + row * COLUMNS, to.stride);
    }
    the.backend->release(from.device, from.memory);
    the.backend->release(to.device, to.memory);
    the.backend->close(to.device);
}

static void memory_pinned_twice_is_unpinned_by_its_first_owner_alone(void **state)
{
    (void)state;
    static alignas(4096) char host[4096];
    void *first, *second, *third;
    assert_ok(the.backend->pin(the.device, host, sizeof host, &first));
    assert_ok(the.backend->pin(the.device, host, sizeof host, &second));
    the.backend->unpin(the.device, second);
    assert_ok(the.backend->pin(the.device, host, sizeof host, &third));
    assert_ptr_not_equal(third, first);
    the.backend->unpin(the.device, third);
    the.backend->unpin(the.device, first);
}

/* The device as it would be with another GPU or driver, for the compiler's eyes only. */
static xover_status compile_for(int architecture, int driver_version, char **image)
{
    struct cuda_device device = {.hardware = cuda_device(the.device)->hardware};
    struct program_source source = rig_source(false);
    size_t bytes;
    device.hardware.architecture = architecture;
    if (driver_version)
        device.hardware.driver_version = driver_version;
    return cuda_compile(&device, &source, image, &bytes);
}

static void a_known_gpu_gets_a_cubin_and_an_unknown_one_ptx(void **state)
{
    (void)state;
    char *image;
    assert_memory_equal(the.image, "\177ELF", 4);
    assert_ok(compile_for(990, 0, &image));
    assert_non_null(strstr(image, ".target sm_"));
    free(image);
    assert_fails(compile_for(20, 0, &image), XOVER_ERROR_UNAVAILABLE, "NVRTC");
    assert_fails(compile_for(80, 10020, &image), XOVER_ERROR_UNAVAILABLE, "NVRTC");
}

static void without_nvrtc_an_image_or_the_shipped_ptx_is_used(void **state)
{
    (void)state;
    /* Between two real architectures, so that NVRTC gives PTX for the earlier. */
    char *ptx;
    assert_ok(compile_for(76, 0, &ptx));
    setenv("XOVER_NVRTC", "/absent/libnvrtc.so", 1);

    struct program *program;
    struct program_source source = rig_source(false);
    assert_fails(the.backend->build(the.device, &source, &program), XOVER_ERROR_UNAVAILABLE,
                 "/absent/libnvrtc.so");
    source.ptx = ".version 99.0\n.target sm_75\n.address_size 64\n";
    assert_fails(the.backend->build(the.device, &source, &program), XOVER_ERROR_UNAVAILABLE,
                 "update the driver), and XOVER_NVRTC");
    source.ptx = ptx;
    assert_builds_and_adds(the.device, the.queue, &source);
    source = rig_source(true);
    assert_builds_and_adds(the.device, the.queue, &source);
    free(ptx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_callers_context_is_left_as_it_was),
        cmocka_unit_test(default_streams_become_the_legacy_stream_of_the_memorys_gpu),
        cmocka_unit_test(a_capturing_stream_takes_only_a_launch_that_means_it),
        cmocka_unit_test(a_copy_across_devices_is_in_order_on_both_queues),
        cmocka_unit_test(memory_pinned_twice_is_unpinned_by_its_first_owner_alone),
        cmocka_unit_test(a_known_gpu_gets_a_cubin_and_an_unknown_one_ptx),
        /* Last, since it leaves XOVER_NVRTC set. */
        cmocka_unit_test(without_nvrtc_an_image_or_the_shipped_ptx_is_used),
    };
    if (open_driver(NULL) != 0)
        return 1;
    return cmocka_run_group_tests(tests, open_fixture, close_fixture);
}
