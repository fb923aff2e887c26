/* What the simulated driver does beyond a real one: its strictness, settings and controls. */
#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    THREADS = 4,
    ROUNDS = 200,
};

struct device_list {
    CUresult result;
    int count;
    char names[2][32];
    CUuuid uuids[2];
};

/* The list is read once a process, so a child asks. */
static struct device_list list_devices(const char *setting)
{
    struct device_list list = {0};
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        setenv("SIM_CUDA_DEVICES", setting, 1);
        list.result = driver.cuInit(0);
        driver.cuDeviceGetCount(&list.count);
        for (int i = 0; i < list.count; i++) {
            driver.cuDeviceGetName(list.names[i], sizeof list.names[i], i);
            driver.cuDeviceGetUuid(&list.uuids[i], i);
        }
        _exit(write(ends[1], &list, sizeof list) != sizeof list);
    }
    close(ends[1]);
    assert_int_equal(read(ends[0], &list, sizeof list), sizeof list);
    close(ends[0]);
    waitpid(child, NULL, 0);
    return list;
}

static void identity_follows_a_device_when_the_list_changes(void **state)
{
    (void)state;
    struct device_list usual = list_devices("a,b"), swapped = list_devices("b,a");
    struct device_list twins = list_devices("a,a"), other = list_devices("c");
    assert_string_equal(usual.names[0], "Simulated GPU A");
    assert_string_equal(usual.names[0], swapped.names[1]);
    assert_memory_equal(&usual.uuids[0], &swapped.uuids[1], sizeof(CUuuid));
    assert_string_equal(twins.names[0], twins.names[1]);
    assert_memory_not_equal(&twins.uuids[0], &twins.uuids[1], sizeof(CUuuid));
    assert_int_equal(other.count, 1);
    assert_int_equal(list_devices("").result, CUDA_ERROR_NO_DEVICE);
    assert_int_equal(list_devices("z").result, CUDA_ERROR_INVALID_DEVICE);
}

static void new_memory_is_junk_that_the_host_cannot_read(void **state)
{
    (void)state;
    CUdeviceptr address;
    int value = 0, ends[2];
    assert_cuda(driver.cuMemAlloc(&address, sizeof value));
    assert_cuda(driver.cuMemcpyDtoH(&value, address, sizeof value));
    assert_int_not_equal(value, 0);
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], (void *)address, 1), -1);
    close(ends[0]);
    close(ends[1]);
}

static void nothing_happens_until_something_waits(void **state)
{
    (void)state;
    int first = 1, second = 2, result = 0;
    CUstream stream;
    CUdeviceptr address = upload(&first, sizeof first);
    assert_cuda(driver.cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    assert_cuda(driver.cuMemcpyHtoDAsync(address, &second, sizeof second, stream));
    assert_cuda(driver.cuMemcpyDtoHAsync(&result, address, sizeof result, stream));
    second = 3;
    assert_int_equal(driver.cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
    assert_int_equal(result, 0);
    assert_cuda(driver.cuStreamQuery(stream));
    assert_int_equal(result, second);
}

static void a_non_blocking_stream_overtakes_a_synchronous_upload(void **state)
{
    (void)state;
    int value = 1, result;
    CUstream stream;
    CUdeviceptr address = upload(&value, sizeof value);
    value = 2;
    assert_cuda(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    assert_cuda(driver.cuMemcpyDtoHAsync(&result, address, sizeof result, stream));
    assert_cuda(driver.cuStreamSynchronize(stream));
    assert_true(result != 1 && result != value);
    assert_cuda(driver.cuMemcpyDtoH(&result, address, sizeof result));
    assert_int_equal(result, 1);
}

static void stale_handles_are_refused(void **state)
{
    (void)state;
    CUstream stream;
    CUevent event;
    CUdeviceptr address = upload("x", 1);
    assert_cuda(driver.cuStreamCreate(&stream, 0));
    assert_cuda(driver.cuEventCreate(&event, 0));
    assert_cuda(driver.cuStreamDestroy(stream));
    assert_cuda(driver.cuEventDestroy(event));
    assert_cuda(driver.cuMemFree(address));
    assert_int_equal(driver.cuStreamSynchronize(stream), CUDA_ERROR_INVALID_HANDLE);
    assert_int_equal(driver.cuEventSynchronize(event), CUDA_ERROR_INVALID_HANDLE);
    assert_int_equal(driver.cuMemFree(address), CUDA_ERROR_INVALID_VALUE);
}

static void counters_follow_use_and_the_last_release_frees_everything(void **state)
{
    char data[10] = "";
    CUstream stream;
    assert_int_equal(enter_context(state), 0);
    struct sim_cuda_counters before = sim->counters();
    assert_cuda(driver.cuMemcpyDtoH(data, upload(data, 10), 4));
    assert_cuda(driver.cuStreamCreate(&stream, 0));
    struct sim_cuda_counters after = sim->counters();
    assert_int_equal(after.calls - before.calls, 4);
    assert_int_equal(after.upload_bytes - before.upload_bytes, 10);
    assert_int_equal(after.download_bytes - before.download_bytes, 4);
    assert_true(after.live_allocation_bytes == 10 && after.live_streams == 1);
    assert_int_equal(sim->context_depth(), 1);
    leave_context(state);
    after = sim->counters();
    assert_true(!after.live_allocations && !after.live_streams && !after.live_context_retains);
}

static void an_injected_fault_fires_once_unless_sticky(void **state)
{
    (void)state;
    CUdeviceptr address;
    sim->inject((struct sim_cuda_fault){2, "cuMemAlloc", CUDA_ERROR_OUT_OF_MEMORY, false});
    assert_cuda(driver.cuMemAlloc(&address, 1));
    assert_cuda(driver.cuMemFree(address));
    assert_false(sim->fault_fired());
    assert_int_equal(driver.cuMemAlloc(&address, 1), CUDA_ERROR_OUT_OF_MEMORY);
    assert_true(sim->fault_fired());
    assert_cuda(driver.cuMemAlloc(&address, 1));

    sim->inject((struct sim_cuda_fault){1, NULL, CUDA_ERROR_LAUNCH_FAILED, true});
    assert_int_equal(driver.cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
    assert_int_equal(driver.cuMemFree(address), CUDA_ERROR_LAUNCH_FAILED);
    sim->recover();
    assert_cuda(driver.cuMemFree(address));
}

static void settings_limit_memory_age_the_driver_and_slow_copies(void **state)
{
    (void)state;
    char data[600] = "";
    CUdeviceptr address = upload(data, sizeof data), second;
    setenv("SIM_CUDA_MEMORY_BYTES", "1000", 1);
    assert_int_equal(driver.cuMemAlloc(&second, 401), CUDA_ERROR_OUT_OF_MEMORY);
    assert_cuda(driver.cuMemAlloc(&second, 400));
    unsetenv("SIM_CUDA_MEMORY_BYTES");

    CUmodule module;
    const char *ptx = ".version 8.5\n.target sm_80\n";
    assert_cuda(driver.cuModuleLoadData(&module, ptx));
    setenv("SIM_CUDA_DRIVER_VERSION", "12020", 1);
    assert_int_equal(driver.cuModuleLoadData(&module, ptx), CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    unsetenv("SIM_CUDA_DRIVER_VERSION");

    struct timespec start, end; /* a sleep has a lower bound on any machine */
    setenv("SIM_CUDA_DOWNLOAD_DELAY_MS", "20", 1);
    clock_gettime(CLOCK_MONOTONIC, &start);
    assert_cuda(driver.cuMemcpyDtoH(data, address, 1));
    clock_gettime(CLOCK_MONOTONIC, &end);
    unsetenv("SIM_CUDA_DOWNLOAD_DELAY_MS");
    assert_true((end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec >= 20000000);
}

/* Returns NULL if every round came back right. */
static void *fill_and_read(void *context)
{
    bool failed = driver.cuCtxPushCurrent(context);
    for (unsigned round = 0, result; round < ROUNDS && !failed; round++) {
        CUdeviceptr address;
        failed = driver.cuMemAlloc(&address, sizeof result) ||
                 driver.cuMemsetD32Async(address, round, 1, CU_STREAM_PER_THREAD) ||
                 driver.cuMemcpyDtoH(&result, address, sizeof result) ||
                 driver.cuMemFree(address) || result != round;
    }
    return failed ? context : NULL;
}

static void threads_may_share_a_context(void **state)
{
    (void)state;
    CUcontext context;
    pthread_t threads[THREADS];
    assert_cuda(driver.cuCtxGetCurrent(&context));
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, fill_and_read, context), 0);
    for (int i = 0; i < THREADS; i++) {
        void *failure;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
}

/* The first test forks, so it must come before any cuInit. */
int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(identity_follows_a_device_when_the_list_changes),
        cmocka_unit_test(counters_follow_use_and_the_last_release_frees_everything),
        IN_CONTEXT(new_memory_is_junk_that_the_host_cannot_read),
        IN_CONTEXT(nothing_happens_until_something_waits),
        IN_CONTEXT(a_non_blocking_stream_overtakes_a_synchronous_upload),
        IN_CONTEXT(stale_handles_are_refused),
        IN_CONTEXT(an_injected_fault_fires_once_unless_sticky),
        IN_CONTEXT(settings_limit_memory_age_the_driver_and_slow_copies),
        IN_CONTEXT(threads_may_share_a_context),
    };
    return cmocka_run_group_tests(tests, open_driver, NULL);
}
