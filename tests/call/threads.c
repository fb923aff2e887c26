/* Many threads on one context, and calls from inside calls. Also run under ThreadSanitizer. */
#include "tests/call/rig.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    THREADS = 16,
    ROUNDS = 60,
    N = 2048,
    BYTES = N * 4,
    SHARED_N = 1 << 16
};

static const struct world CLOSE_RACE = {
    .transfer_ns = 10,
    .upload_ns_per_byte = 0.02,
    .download_ns_per_byte = 0.02,
    .lines = {{false, "threads=1", 10, 1}, {false, "threads=2", 400, 0.5}, {true, NULL, 900, 0.1}}};

static xover_context *ctx;
static xover_buffer *constant;          /* which every thread reads */
static _Atomic(xover_buffer *) mailbox; /* through which they swap their own */
static _Atomic int failures;

/* cmocka's assertions are for the main thread only. */
static void expect(bool holds, const char *what)
{
    if (!holds && failures++ == 0)
        print_error("%s: %s\n", what, xover_last_error());
}

static void *work(void *data)
{
    xover_buffer **own = data;
    uint64_t random = (uintptr_t)data;
    const char *devices[] = {NULL, "cpu", rig_device};
    int32_t *out = rig_counting_array(SHARED_N);
    for (int round = 0; round < ROUNDS; round++) {
        xover_event *event = NULL;
        xover_call_options *options =
            CALL(.device = devices[rig_random(&random) % 3], .event = round % 4 ? NULL : &event);
        expect(
            !xover_add_i32_with(ctx, N, xover_in_buffer(*own), 1, xover_in_buffer(*own), options),
            "own");
        *own = atomic_exchange(&mailbox, *own);
        expect(!event || !xover_event_wait(event), "wait");
        options->event = NULL;
        expect(!xover_add_i32_with(ctx, N, xover_in_buffer(constant), round, xover_array(out),
                                   options),
               "constant");
        expect(out[N - 1] == N - 1 + round, "constant's result");
        size_t n = 1 + rig_random(&random) % SHARED_N;
        expect(!xover_index_squares_i32(ctx, n, out), "plain");
        expect((uint32_t)out[n - 1] == (uint32_t)((n - 1) * (n - 1)), "plain result");
    }
    rig_free_array(out);
    return NULL;
}

static void sixteen_threads_hand_buffers_round_while_the_database_is_reloaded(void **state)
{
    (void)state;
    rig_plant(xover_add_i32_kernel(), CLOSE_RACE);
    rig_plant(xover_index_squares_i32_kernel(), CLOSE_RACE);
    ctx = OPEN(.start = XOVER_START_BACKGROUND);
    int32_t *counting = rig_counting_array(N);
    xover_buffer *buffers[THREADS + 1];
    pthread_t threads[THREADS];
    assert_ok(xover_buffer_wrap(ctx, counting, BYTES, 1, 0, &constant));
    for (size_t i = 0; i <= THREADS; i++)
        assert_ok(xover_buffer_create(ctx, BYTES, 1, &buffers[i]));
    mailbox = buffers[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, &buffers[i]), 0);
    for (size_t i = 0; i < THREADS; i++) {
        expect(!xover_reload(ctx) && !xover_allow_devices(ctx, i % 4 ? NULL : "cpu"), "reload");
        pthread_join(threads[i], NULL);
    }
    assert_int_equal(failures, 0);
    buffers[THREADS] = mailbox;
    int32_t total = 0;
    for (size_t i = 0; i <= THREADS; i++) {
        void *data;
        assert_ok(xover_buffer_host(buffers[i], XOVER_READ, &data));
        total += ((int32_t *)data)[N - 1];
    }
    assert_int_equal(total, THREADS * ROUNDS);
    assert_int_equal(xover_count(ctx, XOVER_COUNT_CALLS, NULL), 3 * THREADS * ROUNDS);
    xover_close(ctx);
    rig_free_array(counting);
}

/* Each row is squared by a call of its own, with a shape that no other row has. */
static void square_rows(const xover_work *work, size_t begin, size_t end)
{
    for (size_t row = begin; row < end; row++) {
        int32_t *out = (int32_t *)work->arguments[0].data + row * N;
        expect(!xover_index_squares_i32_with(ctx, N - row, xover_array(out),
                                             row % 50 ? NULL : CALL(.device = rig_device)),
               "nested");
        expect(work->parameters[0] == 16, "the outer call's parameters");
    }
}

static void square_all_rows(const xover_work *work)
{
    square_rows(work, 0, work->shape[0]);
}

static const xover_kernel NESTING = {
    .struct_size = sizeof(xover_kernel),
    .name = "test.nesting",
    .dimensions = {{.name = "rows"}},
    .arguments =
        {{.name = "out", .type = XOVER_I32, .access = XOVER_READ_WRITE, .elements = "rows * 2048"}},
    .reference = square_all_rows,
    .series = {{.name = "default", .min_size = 1, .max_size = 100}},
    .variants = &(const xover_variant){.name = "rows",
                                       .version = "1",
                                       .function = square_rows,
                                       .items = "rows",
                                       .parameters = {{.name = "tile", .values = "16"}}},
    .variant_count = 1};

static void a_variant_may_call_xover(void **state)
{
    (void)state;
    enum {
        ROWS = 300
    };
    ctx = OPEN();
    int32_t *out = rig_counting_array(ROWS * N);
    xover_value argument = xover_array(out);
    for (int repeat = 0; repeat < 3; repeat++)
        assert_ok(xover_call(ctx, &NESTING, (uint64_t[]){ROWS}, &argument, NULL));
    assert_int_equal(failures, 0);
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(out[row * N + 100], 10000);
    xover_close(ctx);
    rig_free_array(out);
}

static void closing_one_context_leaves_another_working(void **state)
{
    (void)state;
    xover_context *one = OPEN(.device = rig_device), *other = OPEN(.device = rig_device);
    int32_t *data = rig_counting_array(N), *abandoned = rig_counting_array(N);
    xover_buffer *buffer;
    xover_event *event;
    assert_ok(xover_buffer_wrap(other, data, BYTES, 1, 0, &buffer));
    assert_ok(
        xover_add_i32_with(other, N, xover_in_buffer(buffer), 1, xover_in_buffer(buffer), NULL));
    assert_ok(xover_add_i32_with(one, N, xover_array(abandoned), 9, xover_array(abandoned),
                                 CALL(.event = &event)));
    xover_close(one);
    assert_counts_from(abandoned, N, 9);
    assert_ok(
        xover_add_i32_with(other, N, xover_in_buffer(buffer), 1, xover_in_buffer(buffer), NULL));
    assert_ok(xover_buffer_destroy(buffer));
    assert_counts_from(data, N, 2);
    assert_int_equal(xover_count(other, XOVER_COUNT_CALLS, NULL), 2);
    xover_close(other);
    rig_free_array(data);
    rig_free_array(abandoned);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(sixteen_threads_hand_buffers_round_while_the_database_is_reloaded),
        RIG_TEST(a_variant_may_call_xover),
        RIG_TEST(closing_one_context_leaves_another_working),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
