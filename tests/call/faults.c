/* Fails each driver call in turn, and each allocation, under whole calls and pipelines. */
#include "tests/call/rig.h"
#include "tests/sim_cuda/sim_cuda.h"
#include "tests/sim_opencl/sim_opencl.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    N = 1000,
    BYTES = N * 4
};

static const struct world DEVICE_WINS = {
    .transfer_ns = 10,
    .upload_ns_per_byte = 0.001,
    .download_ns_per_byte = 0.001,
    .lines = {{false, "threads=1", 1000, 1}, {true, NULL, 10, 0.1}}};

/* ---- The linker sends xover's allocations here ---- */

static _Atomic long allocations_to_go; /* the one that takes it from 1 to 0 fails */

static bool is_allocation_failing(void)
{
    return allocations_to_go > 0 && --allocations_to_go == 0;
}

#define WRAP(type, name, parameters, arguments)                          \
    type __real_##name parameters;                                       \
    type __wrap_##name parameters;                                       \
    type __wrap_##name parameters                                        \
    {                                                                    \
        return is_allocation_failing() ? NULL : __real_##name arguments; \
    }
WRAP(void *, malloc, (size_t bytes), (bytes))
WRAP(void *, calloc, (size_t count, size_t bytes), (count, bytes))
WRAP(void *, realloc, (void *old, size_t bytes), (old, bytes))
WRAP(void *, aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes))
WRAP(char *, strdup, (const char *text), (text))

/* ---- Either simulated driver ---- */

static const struct sim_cuda_control *cuda;
static const struct sim_opencl_control *opencl;

static void plant_and_find_driver(void)
{
    rig_plant(xover_add_i32_kernel(), DEVICE_WINS);
    if (rig_backend == XOVER_CUDA)
        cuda = dlsym(dlopen("libcuda.so.1", RTLD_NOW), SIM_CUDA_CONTROL_SYMBOL);
    else
        opencl = dlsym(dlopen(SIM_OPENCL_LIBRARY, RTLD_NOW), SIM_OPENCL_CONTROL_SYMBOL);
    assert_true(cuda || opencl);
}

enum fault {
    OUT_OF_MEMORY,
    PASSING,
    LOST
};

static void inject(uint64_t nth_call, const char *function, enum fault fault)
{
    static const int cuda_errors[] = {2, 999, 719}, opencl_errors[] = {-4, -59, -36};
    if (cuda) {
        cuda->recover();
        cuda->inject(
            (struct sim_cuda_fault){nth_call, function, cuda_errors[fault], fault == LOST});
    } else {
        opencl->inject(
            (struct sim_opencl_fault){nth_call, function, opencl_errors[fault], fault == LOST});
    }
}

static bool has_fired(void)
{
    return cuda ? cuda->fault_fired() : opencl->fault_fired();
}

static int64_t live_objects(void)
{
    if (!cuda)
        return opencl->live_objects();
    struct sim_cuda_counters live = cuda->counters();
    assert_int_equal(cuda->context_depth(), 0);
    return (int64_t)(live.live_allocations + live.live_host_allocations + live.live_modules +
                     live.live_streams + live.live_events + live.live_context_retains);
}

/* ---- The work ---- */

static int32_t *in, *out;

static void reset_arrays(void)
{
    for (int32_t i = 0; i < N; i++)
        in[i] = out[i] = i;
}

/* Two stages with a buffer between them. */
static xover_status run_pipeline(xover_context *ctx, xover_event **event)
{
    xover_pipeline *pipeline = NULL;
    xover_buffer *between = NULL;
    xover_status status = xover_pipeline_create(ctx, &pipeline);
    if (!status)
        status = xover_buffer_create(ctx, BYTES, 1, &between);
    if (!status)
        status = xover_add_i32_with(ctx, N, xover_array(in), 1, xover_in_buffer(between),
                                    CALL(.pipeline = pipeline));
    if (!status)
        status = xover_add_i32_with(ctx, N, xover_in_buffer(between), 2, xover_array(out),
                                    CALL(.pipeline = pipeline));
    if (!status)
        status = xover_pipeline_run(pipeline, event);
    return !status && event ? xover_event_wait(*event) : status;
}

static void assert_right_or_owned_up(xover_status status, int32_t added)
{
    if (status == XOVER_ERROR_PARTIAL)
        assert_non_null(strstr(xover_last_error(), "may be partly written"));
    else
        assert_counts_from(out, N, status ? 0 : added);
}

static void with_intact_inputs_every_driver_failure_falls_back(void **state)
{
    (void)state;
    plant_and_find_driver();
    int64_t before = live_objects();
    uint64_t fallbacks = 0;
    /* The driver gets the same calls for embedded PTX, and compiling it hundreds of times is slow.
     */
    const xover_kernel *kernel = xover_add_i32_kernel();
    if (kernel->variants[kernel->variant_count - 1].ptx)
        setenv("XOVER_NVRTC", "/nonexistent", 1);
    for (enum fault fault = OUT_OF_MEMORY; fault <= PASSING; fault++) {
        for (uint64_t nth = 1, fired = true; fired; nth++) {
            xover_context *ctx = OPEN();
            reset_arrays();
            inject(nth, NULL, fault);
            assert_ok(xover_add_i32(ctx, N, in, 5, out));
            assert_counts_from(out, N, 5);
            assert_ok(run_pipeline(ctx, NULL));
            assert_counts_from(out, N, 3);
            fired = has_fired();
            inject(0, NULL, fault);
            fallbacks += xover_count(ctx, XOVER_COUNT_FALLBACKS, rig_device);
            xover_close(ctx);
            assert_int_equal(live_objects(), before);
        }
    }
    unsetenv("XOVER_NVRTC");
    assert_true(fallbacks > 20);
}

static void in_place_or_forced_a_failure_says_what_it_left(void **state)
{
    (void)state;
    plant_and_find_driver();
    unsigned seen = 0;
    for (int is_forced = 0; is_forced < 2; is_forced++) {
        xover_context *ctx = OPEN(.device = is_forced ? rig_device : NULL);
        assert_ok(xover_warm(ctx, xover_add_i32_kernel(), NULL));
        for (uint64_t nth = 1, fired = true; fired; nth++) {
            reset_arrays();
            inject(nth, NULL, PASSING);
            xover_status status = xover_add_i32(ctx, N, out, 5, out);
            fired = has_fired();
            assert_right_or_owned_up(status, 5);
            assert_true(is_forced || status == XOVER_OK || status == XOVER_ERROR_PARTIAL);
            seen |= 1u << status;
        }
        inject(0, NULL, PASSING);
        assert_true(!is_forced || xover_count(ctx, XOVER_COUNT_CALLS, "cpu") == 0);
        xover_close(ctx);
    }
    assert_true((seen >> XOVER_OK & 1) && (seen >> XOVER_ERROR_DEVICE & 1) &&
                (seen >> XOVER_ERROR_PARTIAL & 1));
}

/* Returns how many calls both the device and the CPU did a part of. */
static size_t fail_each_step_of_route(const char *route, bool is_in_place, enum fault fault)
{
    char statement[200];
    size_t shared_calls = 0;
    snprintf(statement, sizeof statement,
             "DELETE FROM overrides; INSERT INTO overrides (kernel, device, schedule) "
             "VALUES ('add_i32', '%s', '%s')",
             rig_device, route);
    rig_sql(statement);
    xover_context *ctx = NULL;
    for (uint64_t nth = 1, fired = true; fired; nth++) {
        inject(0, NULL, PASSING);
        if (!ctx) {
            ctx = OPEN();
            assert_ok(xover_warm(ctx, xover_add_i32_kernel(), NULL));
        }
        reset_arrays();
        uint64_t downloads = xover_count(ctx, XOVER_COUNT_DOWNLOADS, rig_device);
        xover_decision ran = {.struct_size = sizeof ran};
        inject(nth, NULL, fault);
        xover_status status = xover_add_i32_with(ctx, N, xover_array(is_in_place ? out : in), 5,
                                                 xover_array(out), CALL(.decision = &ran));
        fired = has_fired();
        assert_true(status == XOVER_OK || (is_in_place && status == XOVER_ERROR_PARTIAL));
        assert_right_or_owned_up(status, 5);
        assert_true(fired || strcmp(ran.device, rig_device) == 0);
        shared_calls += !status && strcmp(ran.device, "cpu") == 0 &&
                        xover_count(ctx, XOVER_COUNT_DOWNLOADS, rig_device) > downloads;
        if (fault == LOST || !fired) {
            xover_close(ctx);
            ctx = NULL;
        }
    }
    inject(0, NULL, PASSING);
    return shared_calls;
}

static void a_route_that_fails_midway_is_finished_elsewhere_or_owned_up_to(void **state)
{
    (void)state;
    static const char *const routes[] = {"parts=5", "staging=1 block_kb=1", "staging=2 block_kb=1",
                                         "zero_copy=1", "zero_copy=1 staging=2 block_kb=1"};
    plant_and_find_driver();
    int64_t before = live_objects();
    size_t finished_in_place = 0;
    for (size_t i = 0; i < XOVER_COUNT(routes); i++) {
        fail_each_step_of_route(routes[i], false, PASSING);
        fail_each_step_of_route(routes[i], false, OUT_OF_MEMORY);
        finished_in_place += fail_each_step_of_route(routes[i], true, PASSING);
        assert_int_equal(live_objects(), before);
    }
    assert_true(finished_in_place > 5);
    if (cuda && xover_add_i32_kernel()->variants[xover_add_i32_kernel()->variant_count - 1].ptx) {
        setenv("XOVER_NVRTC", "/nonexistent", 1);
        assert_true(fail_each_step_of_route(routes[1], true, LOST) > 0);
        unsetenv("XOVER_NVRTC");
    }
}

/* A call that a later one already rests on cannot be made again on the CPU. */
static void a_queued_call_that_fails_late_starts_again_only_if_it_is_the_latest(void **state)
{
    (void)state;
    plant_and_find_driver();
    for (size_t calls = 1; calls <= 2; calls++) {
        xover_context *ctx = OPEN();
        xover_value values = {0};
        xover_event *events[2];
        reset_arrays();
        assert_ok(xover_warm(ctx, xover_add_i32_kernel(), NULL));
        assert_ok(xover_buffer_wrap(ctx, out, BYTES, 1, 0, &values.buffer));
        assert_ok(xover_buffer_upload(values.buffer, rig_device));
        for (size_t i = 0; i < calls; i++)
            assert_ok(xover_add_i32_with(ctx, N, values, 5, values, CALL(.event = &events[i])));
        inject(1, cuda ? "cuEventSynchronize" : "clWaitForEvents", PASSING);
        xover_status status = xover_event_wait(events[0]);
        assert_true(has_fired());
        assert_int_equal(status, calls == 1 ? XOVER_OK : XOVER_ERROR_PARTIAL);
        assert_ok(xover_buffer_destroy(values.buffer));
        assert_right_or_owned_up(status, 5);
        assert_int_equal(xover_count(ctx, XOVER_COUNT_FALLBACKS, NULL), calls == 1);
        xover_close(ctx);
    }
}

static void every_failure_under_queued_calls_on_views_is_owned_up_to(void **state)
{
    (void)state;
    plant_and_find_driver();
    int64_t before = live_objects();
    xover_context *ctx = OPEN();
    for (uint64_t nth = 1, fired = true; fired; nth++) {
        xover_buffer *whole;
        xover_value half = {0};
        xover_event *events[2];
        reset_arrays();
        assert_ok(xover_buffer_wrap(ctx, out, BYTES, 1, 0, &whole));
        assert_ok(xover_buffer_view(whole, BYTES / 2, BYTES / 2, 0, 1, &half.buffer));
        assert_ok(xover_add_i32_with(ctx, N / 2, half, 0, half, NULL));
        inject(nth, NULL, PASSING);
        for (size_t i = 0; i < 2; i++)
            assert_ok(xover_add_i32_with(ctx, N / 2, half, 5, half, CALL(.event = &events[i])));
        xover_status first = xover_event_wait(events[0]), second = xover_event_wait(events[1]);
        fired = has_fired();
        inject(0, NULL, PASSING);
        assert_ok(xover_buffer_destroy(whole));
        assert_counts_from(out, N / 2, 0);
        if (first != XOVER_ERROR_PARTIAL && second != XOVER_ERROR_PARTIAL)
            assert_counts_from(out + N / 2, N / 2, N / 2 + 5 * !first + 5 * !second);
        assert_ok(xover_buffer_destroy(half.buffer));
    }
    xover_close(ctx);
    assert_int_equal(live_objects(), before);
}

static void every_allocation_may_fail(void **state)
{
    (void)state;
    plant_and_find_driver();
    int64_t before = live_objects();
    long nth = 1;
    for (bool fired = true; fired; nth++) {
        xover_context *ctx = NULL;
        xover_event *event;
        reset_arrays();
        allocations_to_go = nth;
        xover_status status = xover_open(
            &(xover_options){.struct_size = sizeof(xover_options), .database = rig_database}, &ctx);
        if (!status)
            status = xover_add_i32(ctx, N, in, 3, out);
        assert_right_or_owned_up(status, 3);
        reset_arrays();
        if (!status) {
            status = run_pipeline(ctx, &event);
            assert_right_or_owned_up(status, 3);
        }
        if (status && (status != XOVER_ERROR_MEMORY || !strstr(xover_last_error(), "memory")))
            fail_msg("allocation %ld gave %d: %s", nth, status, xover_last_error());
        xover_close(ctx);
        fired = allocations_to_go == 0;
        allocations_to_go = 0;
        assert_int_equal(live_objects(), before);
    }
    assert_true(nth > 50);
}

/* Last, since a back end may remember the loss for the life of the process. */
static void a_lost_device_is_not_tried_again(void **state)
{
    (void)state;
    plant_and_find_driver();
    xover_context *ctx = OPEN();
    xover_buffer *stranded;
    void *host;
    reset_arrays();
    assert_ok(xover_buffer_create(ctx, BYTES, 1, &stranded));
    assert_ok(xover_add_i32_with(ctx, N, xover_array(in), 1, xover_in_buffer(stranded), NULL));
    inject(1, cuda ? "cuStreamSynchronize" : "clFinish", LOST);
    for (int i = 0; i < 3; i++) {
        assert_ok(xover_add_i32(ctx, N, in, i, out));
        assert_counts_from(out, N, i);
    }
    assert_int_equal(xover_count(ctx, XOVER_COUNT_FALLBACKS, NULL), 1);
    assert_refused(xover_buffer_host(stranded, XOVER_READ, &host), XOVER_ERROR_DEVICE, "lost");
    assert_refused(xover_add_i32_with(ctx, N, xover_array(in), 1, xover_array(out),
                                      CALL(.device = rig_device)),
                   XOVER_ERROR_UNAVAILABLE, "lost");
    inject(0, NULL, PASSING);
    xover_close(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(with_intact_inputs_every_driver_failure_falls_back),
        RIG_TEST(in_place_or_forced_a_failure_says_what_it_left),
        RIG_TEST(a_route_that_fails_midway_is_finished_elsewhere_or_owned_up_to),
        RIG_TEST(a_queued_call_that_fails_late_starts_again_only_if_it_is_the_latest),
        RIG_TEST(every_failure_under_queued_calls_on_views_is_owned_up_to),
        RIG_TEST(every_allocation_may_fail),
        RIG_TEST(a_lost_device_is_not_tried_again),
    };
    in = rig_counting_array(N);
    out = rig_counting_array(N);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
