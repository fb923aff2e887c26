/* What only the CUDA back end does. It holds of a real driver as of the simulated one. */
#include "src/backend/cuda/cuda.h"
#include "src/os/driver.h"
#include "tests/device/rig.h"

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

static void a_capturing_stream_is_refused_and_its_capture_survives(void **state)
{
    (void)state;
    struct capture {
        CUresult (*begin)(CUstream, CUstreamCaptureMode);
        CUresult (*end)(CUstream, CUgraph *);
    } capture;
    const struct os_symbol symbols[] = {
        {"cuStreamBeginCapture_v2", offsetof(struct capture, begin), false},
        {"cuStreamEndCapture", offsetof(struct capture, end), false}};
    assert_null(os_library_bind(os_library_open("libcuda.so.1"), symbols, 2, &capture));
    struct application application;
    struct device *device;
    void *own_queue;
    xover_work work;
    rig.create_application(&application, 64);
    assert_ok(the.backend->open(0, application.context, &device, &own_queue));
    assert_ok(the.backend->enter(device, &work));
    assert_int_equal(capture.begin(application.queue, CU_STREAM_CAPTURE_MODE_RELAXED), 0);

    struct foreign place;
    char host[64] = "";
    struct transfer transfer = packed(host, application.memory, sizeof host);
    assert_fails(the.backend->locate(application.memory, 64, &application.queue, &place),
                 XOVER_ERROR_ARGUMENT, "captured");
    assert_fails(the.backend->upload(device, application.queue, &transfer), XOVER_ERROR_UNAVAILABLE,
                 "captured");
    assert_fails(the.backend->wait(device, application.queue), XOVER_ERROR_UNAVAILABLE, "captured");
    assert_fails(the.backend->order(device, application.queue, own_queue), XOVER_ERROR_UNAVAILABLE,
                 "captured");
    assert_fails(the.backend->order(device, own_queue, application.queue), XOVER_ERROR_UNAVAILABLE,
                 "captured");

    CUgraph graph;
    assert_int_equal(capture.end(application.queue, &graph), CUDA_SUCCESS);
    the.backend->leave(device);
    the.backend->close(device);
    rig.destroy_application(&application);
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
        cmocka_unit_test(a_capturing_stream_is_refused_and_its_capture_survives),
        cmocka_unit_test(memory_pinned_twice_is_unpinned_by_its_first_owner_alone),
        cmocka_unit_test(a_known_gpu_gets_a_cubin_and_an_unknown_one_ptx),
        /* Last, since it leaves XOVER_NVRTC set. */
        cmocka_unit_test(without_nvrtc_an_image_or_the_shipped_ptx_is_used),
    };
    return cmocka_run_group_tests(tests, open_fixture, close_fixture);
}
