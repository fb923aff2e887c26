/* What only the OpenCL back end does, on two PoCL devices. */
#include "src/backend/opencl/opencl.h"
#include "tests/device/rig.h"

#include <stdalign.h>
#include <stdio.h>
#include <unistd.h>

static void pocl_is_not_a_gpu_and_shares_the_hosts_memory(void **state)
{
    (void)state;
    assert_int_equal(the.device_count, 2);
    for (size_t i = 0; i < the.device_count; i++) {
        assert_false(the.devices[i].is_gpu);
        assert_true(the.devices[i].shares_host_memory && the.devices[i].has_double);
        assert_non_null(strstr(the.devices[i].driver, "Portable Computing Language"));
    }
}

static void shared_memory_is_worked_on_in_place(void **state)
{
    (void)state;
    static alignas(4096) uint32_t data[1024] = {5, 6};
    uint64_t n = XOVER_COUNT(data);
    uint32_t addend = 1;
    void *memory;
    struct launch launch = add_launch(&memory, &n, &addend);
    assert_ok(the.backend->share(the.device, data, sizeof data, &memory));
    assert_ok(the.backend->launch(the.device, the.queue, entry_named("add"), &launch));
    assert_ok(the.backend->unshare(the.device, the.queue, memory, sizeof data));
    assert_ok(the.backend->wait(the.device, the.queue));
    the.backend->release(the.device, memory);
    assert_int_equal(data[1], 6 + STEP);
    assert_int_equal(data[n - 1], STEP);
}

static void a_context_with_two_devices_works_on_the_queues(void **state)
{
    (void)state;
    struct opencl_hardware first, second;
    assert_ok(opencl_hardware_at(0, &first));
    assert_ok(opencl_hardware_at(1, &second));
    struct application application;
    application.context =
        opencl.clCreateContext(NULL, 2, (cl_device_id[]){first.id, second.id}, NULL, NULL, NULL);
    application.queue = opencl.clCreateCommandQueue(application.context, second.id, 0, NULL);
    application.memory = opencl.clCreateBuffer(application.context, 0, 400, NULL, NULL);
    struct foreign place;
    assert_ok(the.backend->locate(application.memory, 400, &application.queue, &place));
    assert_int_equal(place.index, 1);

    struct device *device;
    void *queue, *image;
    struct program *program;
    struct program_source source = rig_source(false);
    assert_ok(the.backend->open(place.index, place.context, &device, &queue));
    assert_ok(the.backend->build(device, &source, &program));
    assert_adds(device, application.queue, program, application.memory);
    assert_ok(the.backend->program_image(program, &image, &source.image_bytes));
    the.backend->destroy_program(program);
    source.image = image;
    source.text = "this is not a program";
    assert_builds_and_adds(device, queue, &source);
    free(image);
    the.backend->close(device);
    rig.destroy_application(&application);
}

static void a_queue_that_is_missing_or_out_of_order_is_refused(void **state)
{
    (void)state;
    struct application application;
    struct foreign place;
    rig.create_application(&application, 64);
    void *queue = NULL;
    assert_fails(the.backend->locate(application.memory, 64, &queue, &place), XOVER_ERROR_ARGUMENT,
                 "NULL");
    queue = opencl.clCreateCommandQueue(application.context, opencl_device(the.device)->hardware.id,
                                        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    assert_fails(the.backend->locate(application.memory, 64, &queue, &place), XOVER_ERROR_ARGUMENT,
                 "out of order");
    opencl.clReleaseCommandQueue(queue);
    rig.destroy_application(&application);
}

static void warnings_stay_off_the_applications_stderr(void **state)
{
    (void)state;
    struct program_source source = {
        .name = "noisy", .text = "#warning noise\n__kernel void f(__global double *x) { *x = 1; }"};
    struct program *program;
    FILE *capture = tmpfile();
    assert_non_null(capture);
    int original = dup(STDERR_FILENO);
    dup2(fileno(capture), STDERR_FILENO);
    xover_status status = the.backend->build(the.device, &source, &program);
    off_t written_bytes = lseek(STDERR_FILENO, 0, SEEK_END);
    dup2(original, STDERR_FILENO);
    close(original);
    fclose(capture);
    assert_ok(status);
    the.backend->destroy_program(program);
    assert_int_equal(written_bytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pocl_is_not_a_gpu_and_shares_the_hosts_memory),
        cmocka_unit_test(shared_memory_is_worked_on_in_place),
        cmocka_unit_test(a_context_with_two_devices_works_on_the_queues),
        cmocka_unit_test(a_queue_that_is_missing_or_out_of_order_is_refused),
        cmocka_unit_test(warnings_stay_off_the_applications_stderr),
    };
    return cmocka_run_group_tests(tests, open_fixture, close_fixture);
}
