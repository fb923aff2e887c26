/* Asynchronous calls on device memory: their order, and what their events stand for. */
#include "tests/call/rig.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    N = 256,
    BYTES = N * 4,
    CALLS = 50,
    HANG_S = 120
};

static int32_t *counting, result[N];

static xover_event *add_later(xover_context *ctx, xover_value from, int32_t addend, xover_value to)
{
    xover_event *event;
    assert_ok(xover_add_i32_with(ctx, N, from, addend, to, CALL(.event = &event)));
    return event;
}

static xover_value wrap(xover_context *ctx, const struct rig_memory *memory)
{
    xover_value value = {0};
    assert_ok(rig_memory_wrap(ctx, memory, BYTES, &value.buffer));
    return value;
}

static xover_context *open_warm(void)
{
    xover_context *ctx = OPEN(.device = rig_device);
    assert_ok(xover_warm(ctx, xover_add_i32_kernel(), NULL));
    return ctx;
}

static void queuing_on_device_memory_takes_no_thread_and_no_wait(void **state)
{
    (void)state;
    xover_context *ctx = open_warm();
    struct rig_memory memory = rig_memory_create(BYTES);
    xover_value wrapped = wrap(ctx, &memory), own = {0};
    xover_event *events[2 * CALLS];
    assert_ok(xover_buffer_create(ctx, BYTES, 1, &own.buffer));
    assert_ok(xover_buffer_upload(own.buffer, rig_device));
    rig_memory_enqueue_write(&memory, counting);
    size_t threads = rig_count_threads();
    uint64_t waits = xover_count(ctx, XOVER_COUNT_WAITS, NULL);
    /* The first of each pair is on the application's queue, and the second on xover's. */
    for (size_t i = 0; i < CALLS; i++) {
        events[2 * i] = i % 2 ? add_later(ctx, own, 1, wrapped) : add_later(ctx, wrapped, 1, own);
        events[2 * i + 1] = add_later(ctx, own, 100, own);
    }
    assert_int_equal(rig_count_threads(), threads);
    assert_int_equal(xover_count(ctx, XOVER_COUNT_WAITS, NULL), waits);
    rig_memory_read(&memory, result);
    assert_counts_from(result, N, CALLS / 2 * 102);
    for (size_t i = XOVER_COUNT(events); i-- > 0;)
        assert_ok(xover_event_wait(events[i]));
    assert_int_equal(xover_count(ctx, XOVER_COUNT_CALLS, rig_device), 2 * CALLS);
    xover_close(ctx);
    rig_memory_destroy(&memory);
}

/* Holds up an OpenCL queue until the result is given to open_gate. */
static void *close_gate(const struct rig_memory *memory)
{
    void *(*create)(void *, int32_t *);
    int32_t (*barrier)(void *, uint32_t, void **, void **);
    xover_work work = {0};
    rig_find_function("libOpenCL.so.1", "clCreateUserEvent", (void *)&create);
    rig_find_function("libOpenCL.so.1", "clEnqueueBarrierWithWaitList", (void *)&barrier);
    assert_ok(backend_of(rig_backend)->enter(memory->device, &work));
    void *gate = create(work.context, NULL);
    assert_int_equal(barrier(memory->queue, 1, &gate, NULL), 0);
    return gate;
}

static void open_gate(void *gate)
{
    int32_t (*set)(void *, int32_t), (*release)(void *);
    rig_find_function("libOpenCL.so.1", "clSetUserEventStatus", (void *)&set);
    rig_find_function("libOpenCL.so.1", "clReleaseEvent", (void *)&release);
    assert_int_equal(set(gate, 0), 0);
    release(gate);
}

static void an_event_stands_for_its_call_and_not_for_later_work(void **state)
{
    (void)state;
    if (rig_backend != XOVER_OPENCL)
        skip();
    xover_context *ctx = open_warm();
    struct rig_memory memory = rig_memory_create(BYTES);
    xover_value wrapped = wrap(ctx, &memory);
    rig_memory_enqueue_write(&memory, counting);
    void *before = close_gate(&memory);
    xover_event *first = add_later(ctx, wrapped, 1, wrapped);
    xover_event *second = add_later(ctx, wrapped, 2, wrapped);
    void *after = close_gate(&memory);
    assert_false(xover_event_done(first));
    assert_true(runs_on_device(ctx, N)); /* a synchronous call is not held up either */
    open_gate(before);
    assert_ok(xover_event_wait(second));
    assert_true(xover_event_done(first));
    assert_ok(xover_event_wait(first));
    open_gate(after);
    rig_memory_read(&memory, result);
    assert_counts_from(result, N, 3);
    xover_close(ctx);
    rig_memory_destroy(&memory);
}

static void calls_on_different_queues_run_in_the_order_made(void **state)
{
    (void)state;
    xover_context *ctx = open_warm();
    struct rig_memory one = rig_memory_create(BYTES), other = rig_memory_create(BYTES),
                      alias = other;
    alias.memory = one.memory;
    xover_value through_one = wrap(ctx, &one), through_other = wrap(ctx, &alias);
    rig_memory_enqueue_write(&one, counting);
    void *gate = rig_backend == XOVER_OPENCL ? close_gate(&one) : NULL;
    add_later(ctx, through_one, 1, through_one);
    xover_event *last = add_later(ctx, through_other, 10, wrap(ctx, &other));
    if (gate)
        open_gate(gate);
    rig_memory_read(&other, result);
    assert_counts_from(result, N, 11);
    assert_ok(xover_event_wait(last));
    xover_close(ctx);
    rig_memory_destroy(&one);
    rig_memory_destroy(&other);
}

static atomic_bool is_gate_open;

static void *open_gate_soon(void *gate)
{
    usleep(50000);
    is_gate_open = true;
    open_gate(gate);
    return NULL;
}

static void calls_in_different_driver_contexts_run_in_the_order_made(void **state)
{
    (void)state;
    xover_context *ctx = open_warm();
    struct rig_memory one = rig_memory_create_apart(BYTES), other = rig_memory_create(BYTES);
    xover_value first = wrap(ctx, &one), second = wrap(ctx, &other);
    assert_ok(xover_event_wait(add_later(ctx, first, 0, first)));
    static _Alignas(4096) int32_t landing[1024];
    pthread_t opener = {0};
    void *pin = NULL;
    if (rig_backend == XOVER_OPENCL) {
        assert_int_equal(pthread_create(&opener, NULL, open_gate_soon, close_gate(&one)), 0);
    } else {
        /* A driver's queue lags, and the simulated one's runs only when something waits for it. */
        assert_ok(backend_of(rig_backend)->pin(one.device, landing, sizeof landing, &pin));
        rig_memory_enqueue_write(&one, counting);
        assert_ok(
            backend_of(rig_backend)
                ->download(one.device, one.queue,
                           &(struct transfer){landing, BYTES, one.memory, BYTES, BYTES, 1, 0}));
    }
    uint64_t waits = xover_count(ctx, XOVER_COUNT_WAITS, NULL);
    add_later(ctx, first, 1, first);
    add_later(ctx, second, 1, second);
    rig_memory_read(&other, result);
    if (rig_backend == XOVER_OPENCL) {
        assert_true(is_gate_open);
        pthread_join(opener, NULL);
    } else {
        assert_counts_from(landing, N, 0);
        assert_int_equal(xover_count(ctx, XOVER_COUNT_WAITS, NULL), waits);
        backend_of(rig_backend)->unpin(one.device, pin);
    }
    xover_close(ctx);
    rig_memory_destroy(&one);
    rig_memory_destroy(&other);
}

static void calls_on_the_host_and_on_a_queue_run_in_the_order_made(void **state)
{
    (void)state;
    xover_context *ctx = open_warm();
    struct rig_memory memory = rig_memory_create(BYTES);
    xover_value wrapped = wrap(ctx, &memory), own = {0};
    assert_ok(xover_buffer_create(ctx, BYTES, 1, &own.buffer));
    add_later(ctx, xover_array(counting), 1, own);
    add_later(ctx, own, 2, wrapped);
    add_later(ctx, wrapped, 4, own);
    add_later(ctx, own, 8, xover_array(result));
    add_later(ctx, xover_array(result), 16, wrapped);
    xover_event *last = add_later(ctx, wrapped, 32, xover_array(result));
    while (!xover_event_done(last))
        usleep(100);
    assert_counts_from(result, N, 63);
    xover_close(ctx);
    rig_memory_destroy(&memory);
}

static void calls_that_are_never_awaited_do_not_hoard_device_memory(void **state)
{
    (void)state;
    xover_context *ctx = OPEN(.device = rig_device);
    struct rig_memory in = rig_memory_create(BYTES);
    xover_value values = wrap(ctx, &in), sum = {0};
    xover_event *event;
    assert_ok(xover_buffer_create(ctx, sizeof(float), 1, &sum.buffer));
    for (size_t i = 0; i < 4 * CALLS; i++) {
        assert_ok(xover_sum_f32_with(ctx, N, values, sum, CALL(.event = &event)));
        rig_memory_read(&in, result); /* the application waits for its own queue */
    }
    assert_in_range(xover_count(ctx, XOVER_COUNT_ALLOCATIONS, NULL), 2, 20);
    xover_close(ctx);
    rig_memory_destroy(&in);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(queuing_on_device_memory_takes_no_thread_and_no_wait),
        RIG_TEST(an_event_stands_for_its_call_and_not_for_later_work),
        RIG_TEST(calls_on_different_queues_run_in_the_order_made),
        RIG_TEST(calls_in_different_driver_contexts_run_in_the_order_made),
        RIG_TEST(calls_on_the_host_and_on_a_queue_run_in_the_order_made),
        RIG_TEST(calls_that_are_never_awaited_do_not_hoard_device_memory),
    };
    alarm(HANG_S);
    counting = rig_counting_array(N);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
