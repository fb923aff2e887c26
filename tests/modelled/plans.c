/* xover's calls on a back end that it has never heard of. Every time here is modelled. */
#include "tests/call/rig.h"
#include "tests/modelled/add.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

enum {
    N = 1024,
    BYTES = N * 4,
    HANG_S = 120
};

static int set_up(void **state)
{
    modelled = (struct modelled_settings){.model = MODELLED_H100, .find_entry = add_find_entry};
    return rig_set_up(state);
}

static xover_status call(xover_context *ctx, uint64_t n, xover_value a, xover_value b,
                         xover_value out, const xover_call_options *options)
{
    return xover_call(ctx, &ADD, &n, (xover_value[]){a, b, out}, options);
}

static void a_new_back_end_is_chosen_by_its_results(void **state)
{
    (void)state;
    struct world world = TWO_WAY;
    world.lines[0].schedule = world.lines[1].schedule = NULL;
    rig_plant(&ADD, world);
    xover_context *ctx = OPEN();
    int32_t *in = rig_counting_array(LARGE), *zeros = calloc(LARGE, 4), *out = calloc(LARGE, 4);
    xover_decision ran = {.struct_size = sizeof ran};
    for (uint64_t n = N; n <= LARGE; n *= N) {
        assert_ok(call(ctx, n, xover_array(in), xover_array(zeros), xover_array(out),
                       CALL(.decision = &ran)));
        assert_string_equal(ran.device, n == N ? "cpu" : "modelled:0");
        assert_counts_from(out, n, 0);
    }
    xover_close(ctx);
    rig_free_array(in);
    free(zeros);
    free(out);
}

/* These calls were timed on an H100, written by hand with plain copies. */
static void the_model_gives_the_times_of_whole_calls_on_an_h100(void **state)
{
    (void)state;
    static const struct {
        size_t n;
        double pageable_ns, pinned_ns;
    } measured[] = {{1 << 10, 22e3, 17e3}, {1 << 20, 1.65e6, 0.30e6}, {1 << 26, 107e6, 17e6}};
    modelled.skips_copies = true;
    xover_context *ctx = OPEN(.device = rig_device);
    assert_ok(xover_warm(ctx, &ADD, NULL));
    for (size_t i = 0; i < XOVER_COUNT(measured); i++) {
        assert_near(add_time_ns(ctx, measured[i].n, false, NULL) / measured[i].pageable_ns, 1,
                    0.25);
        assert_near(add_time_ns(ctx, measured[i].n, true, NULL) / measured[i].pinned_ns, 1, 0.25);
    }
    xover_close(ctx);
}

static xover_value resident_buffer(xover_context *ctx, size_t bytes)
{
    xover_value value = {0};
    assert_ok(xover_buffer_create(ctx, bytes, 1, &value.buffer));
    assert_ok(xover_buffer_upload(value.buffer, rig_device));
    return value;
}

static void queuing_costs_the_host_a_launch_and_an_event_however_long_the_call(void **state)
{
    (void)state;
    const size_t n = 1 << 24, calls = 64;
    const struct gpu_model *model = &modelled.model;
    modelled.skips_copies = true;
    xover_context *ctx = OPEN(.device = rig_device);
    xover_value in = resident_buffer(ctx, 4 * n), out = resident_buffer(ctx, 4 * n);
    xover_event *event;
    assert_ok(xover_warm(ctx, &ADD, NULL));
    double start_ns = modelled_now_ns();
    for (size_t i = 0; i < calls; i++)
        assert_ok(call(ctx, n, in, in, out, CALL(.event = &event)));
    assert_near((modelled_now_ns() - start_ns) / (double)calls, model->launch_ns + model->record_ns,
                model->record_ns / 2);
    assert_ok(xover_event_wait(event));
    assert_near((modelled_now_ns() - start_ns) / (double)(calls * 12 * n) * model->memory_rate, 1,
                0.01);
    xover_close(ctx);
}

/* ---- A copy that lasts until the test ends it ---- */

static sem_t has_begun, may_end;
static const void *slow_host;

static void hold_slow_upload(const struct transfer *transfer)
{
    if (transfer->host == slow_host) {
        sem_post(&has_begun);
        sem_wait(&may_end);
    }
}

struct caller {
    xover_context *ctx;
    xover_value in, zeros;
    pthread_t thread;
    xover_status status;
    int32_t out[N];
};

static void *make_call(void *data)
{
    struct caller *caller = data;
    caller->status =
        call(caller->ctx, N, caller->zeros, caller->in, xover_array(caller->out), NULL);
    return NULL;
}

static void a_slow_copy_holds_up_only_calls_that_need_the_same_bytes(void **state)
{
    (void)state;
    xover_context *ctx = OPEN(.device = rig_device);
    int32_t *data = rig_counting_array(2 * N);
    xover_buffer *whole;
    struct caller callers[3];
    assert_ok(xover_buffer_wrap(ctx, data, 2 * BYTES, 1, 0, &whole));
    xover_value zeros = resident_buffer(ctx, BYTES);
    for (size_t i = 0; i < 3; i++) {
        callers[i] = (struct caller){.ctx = ctx, .zeros = zeros};
        assert_ok(xover_buffer_view(whole, i / 2 * BYTES, BYTES, 0, 1, &callers[i].in.buffer));
    }
    slow_host = data;
    modelled.on_upload = hold_slow_upload;
    assert_int_equal(pthread_create(&callers[0].thread, NULL, make_call, &callers[0]), 0);
    sem_wait(&has_begun);
    assert_int_equal(pthread_create(&callers[1].thread, NULL, make_call, &callers[1]), 0);
    make_call(&callers[2]); /* on the other half of the same buffer */
    assert_int_equal(xover_count(ctx, XOVER_COUNT_CALLS, NULL), 1);
    sem_post(&may_end);
    for (size_t i = 0; i < 3; i++) {
        assert_true(i == 2 || pthread_join(callers[i].thread, NULL) == 0);
        assert_int_equal(callers[i].status, XOVER_OK);
        assert_counts_from(callers[i].out, N, (int32_t)(i / 2 * N));
    }
    assert_int_equal(xover_count(ctx, XOVER_COUNT_UPLOAD_BYTES, NULL), 3 * BYTES);
    xover_close(ctx);
    rig_free_array(data);
}

#define MODELLED_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, rig_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MODELLED_TEST(a_new_back_end_is_chosen_by_its_results),
        MODELLED_TEST(the_model_gives_the_times_of_whole_calls_on_an_h100),
        MODELLED_TEST(queuing_costs_the_host_a_launch_and_an_event_however_long_the_call),
        MODELLED_TEST(a_slow_copy_holds_up_only_calls_that_need_the_same_bytes),
    };
    alarm(HANG_S);
    sem_init(&has_begun, 0, 0);
    sem_init(&may_end, 0, 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
