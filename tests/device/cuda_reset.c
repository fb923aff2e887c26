/* The application resets its GPU, as cudaDeviceReset does, while xover has work set up there. */
#include "tests/device/cuda_application.h"

static size_t teardown_count;

static xover_status do_nothing(const xover_work *work)
{
    (void)work;
    return XOVER_OK;
}

static void count_teardown(void *state)
{
    (void)state;
    teardown_count++;
}

/* Leaves xover holding a stream, events, a module, device and pinned memory, and a callback's
 * state.
 */
static xover_buffer *set_everything_up(void)
{
    const xover_kernel *kernel = kernel_with_callback(do_nothing, count_teardown);

    rig_plant(xover_add_i32_kernel(),
              (struct world){.transfer_ns = 10,
                             .lines = {{false, "threads=1", 1e6, 1}, {true, "", 10, 0.01}}});
    assert_ok(xover_reload(app.ctx));
    xover_buffer *resident;
    void *host;
    assert_ok(xover_warm(app.ctx, kernel, "cuda:0"));
    assert_true(runs_on_device(app.ctx, LARGE / 4));
    assert_ok(xover_buffer_create(app.ctx, LARGE, 1, &resident));
    assert_ok(xover_buffer_host(resident, XOVER_WRITE, &host));
    memset(host, 0, LARGE);
    assert_ok(add_one(resident, resident, CALL(.device = "cuda:0")));
    teardown_count = 0;
    return resident;
}

/* The runtime starts the context again at its next call, and may be given the same addresses. */
static void reset_and_carry_on(void)
{
    CUcontext context;
    assert_cuda(driver.cuDevicePrimaryCtxReset(0));
    assert_cuda(driver.cuDevicePrimaryCtxRetain(&context, 0));
    assert_cuda(driver.cuDevicePrimaryCtxRelease(0));
    assert_cuda(driver.cuStreamCreate(&app.stream, CU_STREAM_NON_BLOCKING));
    assert_cuda(driver.cuMemAlloc(&app.memory, BYTES));
    write_counting(app.memory);
}

/* The simulated driver fails any call that is given an old handle. */
static void close_touching_nothing(struct sim_cuda_counters before)
{
    xover_close(app.ctx);
    app.ctx = NULL;
    struct sim_cuda_counters after = sim->counters();
    assert_int_equal(after.failures, before.failures);
    assert_int_equal(after.launches, before.launches);
    assert_int_equal(after.live_allocations, before.live_allocations);
    assert_int_equal(after.live_streams, before.live_streams);
    assert_int_equal(after.live_context_retains, 1);
    assert_int_equal(teardown_count, 0);
    assert_memory_counts_from(app.memory, 0);
}

static void calls_go_to_the_cpu_and_no_old_handle_is_used(void **state)
{
    (void)state;
    xover_buffer *resident = set_everything_up();
    reset_and_carry_on();
    struct sim_cuda_counters before = sim->counters();
    assert_false(runs_on_device(app.ctx, LARGE / 4));
    assert_false(runs_on_device(app.ctx, LARGE / 4));
    assert_int_equal(xover_count(app.ctx, XOVER_COUNT_FALLBACKS, NULL), 1);
    assert_refused(add_one(resident, resident, CALL(.device = "cuda:0")), XOVER_ERROR_UNAVAILABLE,
                   "reset");
    assert_refused(xover_buffer_host(resident, XOVER_READ, &(void *){NULL}), XOVER_ERROR_DEVICE,
                   "reset");
    close_touching_nothing(before);
}

static void closing_is_the_first_to_notice(void **state)
{
    (void)state;
    set_everything_up();
    reset_and_carry_on();
    close_touching_nothing(sim->counters());
}

static void closing_after_a_last_reset_starts_nothing(void **state)
{
    (void)state;
    int is_active;
    set_everything_up();
    assert_cuda(driver.cuDevicePrimaryCtxReset(0));
    xover_close(app.ctx);
    app.ctx = NULL;
    assert_int_equal(teardown_count, 0);
    assert_cuda(driver.cuDevicePrimaryCtxGetState(0, &(unsigned){0}, &is_active));
    assert_false(is_active);
}

static void without_a_reset_a_callback_is_torn_down(void **state)
{
    (void)state;
    set_everything_up();
    xover_close(app.ctx);
    app.ctx = NULL;
    assert_int_equal(teardown_count, 1);
}

static void new_memory_needs_a_new_xover_context(void **state)
{
    (void)state;
    xover_buffer *buffer;
    set_everything_up();
    reset_and_carry_on();
    xover_status status =
        xover_buffer_wrap_cuda(app.ctx, (void *)app.memory, BYTES, 1, 0, app.stream, &buffer);
    if (!status)
        status = add_one(buffer, buffer, NULL);
    assert_true(status == XOVER_ERROR_DEVICE || status == XOVER_ERROR_UNAVAILABLE);
    assert_non_null(strstr(xover_last_error(), "open xover again"));

    xover_context *old = app.ctx;
    app.ctx = OPEN();
    buffer = wrap(app.memory, app.stream);
    xover_close(old);
    assert_ok(add_one(buffer, buffer, CALL(.device = "cuda:0")));
    assert_memory_counts_from(app.memory, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        APPLICATION_TEST(calls_go_to_the_cpu_and_no_old_handle_is_used),
        APPLICATION_TEST(closing_is_the_first_to_notice),
        APPLICATION_TEST(closing_after_a_last_reset_starts_nothing),
        APPLICATION_TEST(without_a_reset_a_callback_is_torn_down),
        APPLICATION_TEST(new_memory_needs_a_new_xover_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
