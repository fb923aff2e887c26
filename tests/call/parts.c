/* Calls that go through a device in parts. tests/kernels takes every kernel along every route. */
#include "tests/call/rig.h"

#include <jansson.h>
#include <stdio.h>
#include <unistd.h>

enum {
    N = 40000,
    BYTES = N * 4
};

static int32_t *in, *out;

static uint64_t count(xover_context *ctx, xover_counter counter)
{
    return xover_count(ctx, counter, rig_device);
}

static xover_decision add(xover_context *ctx, size_t n, int32_t *from, int32_t *to,
                          const char *schedule)
{
    xover_decision ran = {.struct_size = sizeof ran};
    assert_ok(
        xover_add_i32_with(ctx, n, xover_array(from), 7, xover_array(to),
                           CALL(.device = rig_device, .schedule = schedule, .decision = &ran)));
    return ran;
}

static void any_count_of_parts_may_be_pinned_and_each_byte_moves_once(void **state)
{
    (void)state;
    static const size_t counts[] = {1, 2, 7, 100, 1000000};
    const size_t n = 333;
    for (size_t i = 0; i < XOVER_COUNT(counts); i++) {
        size_t parts = counts[i] < n ? counts[i] : n;
        char schedule[32];
        xover_context *ctx = OPEN();
        memset(out, 0, BYTES);
        snprintf(schedule, sizeof schedule, "PARTS = %zu", counts[i]);
        xover_decision ran = add(ctx, n, in, out, schedule);
        assert_counts_from(out, n, 7);
        assert_int_equal(out[n], 0);
        snprintf(schedule, sizeof schedule, "parts=%zu", parts);
        assert_non_null(strstr(ran.schedule, schedule));
        assert_int_equal(count(ctx, XOVER_COUNT_UPLOADS), parts);
        assert_int_equal(count(ctx, XOVER_COUNT_UPLOAD_BYTES), 4 * n);
        assert_int_equal(count(ctx, XOVER_COUNT_DOWNLOAD_BYTES), 4 * n);
        xover_close(ctx);
    }
}

static void a_route_that_cannot_be_is_refused(void **state)
{
    (void)state;
    xover_context *ctx = OPEN();
    static const char *const wrong[] = {"parts=0", "staging=65", "zero_copy=2", "block_kb=0"};
    for (size_t i = 0; i < XOVER_COUNT(wrong); i++) {
        assert_int_not_equal(xover_add_i32_with(ctx, N, xover_array(in), 7, xover_array(out),
                                                CALL(.device = rig_device, .schedule = wrong[i])),
                             XOVER_OK);
        assert_non_null(strstr(xover_last_error(), "no schedule like the one pinned"));
    }
    xover_close(ctx);
}

static void a_small_packed_call_has_no_copy_and_one_wait(void **state)
{
    (void)state;
    xover_context *ctx = OPEN();
    add(ctx, 1000, in, out, "zero_copy=1");
    assert_counts_from(out, 1000, 7);
    assert_int_equal(count(ctx, XOVER_COUNT_UPLOADS) + count(ctx, XOVER_COUNT_DOWNLOADS), 0);
    assert_int_equal(count(ctx, XOVER_COUNT_WAITS), 1);
    xover_close(ctx);
}

static void a_call_ten_times_the_device_streams_through_it(void **state)
{
    (void)state;
    static const char *const routes[] = {NULL, "parts=2", "staging=2 block_kb=64"};
    for (size_t i = 0; i < XOVER_COUNT(routes); i++) {
        xover_context *ctx = OPEN(.max_device_bytes = 2 * BYTES / 10);
        xover_decision ran = add(ctx, N, in, out, routes[i]);
        assert_counts_from(out, N, 7);
        assert_non_null(strstr(ran.schedule, "parts="));
        add(ctx, N, out, out, routes[i]);
        assert_counts_from(out, N, 14);
        assert_int_equal(xover_count(ctx, XOVER_COUNT_CALLS, "cpu"), 0);
        xover_close(ctx);
    }
}

static void a_call_that_finds_no_room_names_the_cap(void **state)
{
    (void)state;
    xover_context *ctx = OPEN(.max_device_bytes = 100);
    assert_refused(xover_add_i32_with(ctx, N, xover_array(in), 7, xover_array(out),
                                      CALL(.device = rig_device)),
                   XOVER_ERROR_MEMORY, "cap of 100 bytes");
    xover_close(ctx);
}

static void an_asynchronous_call_with_a_route_is_left_to_the_contexts_thread(void **state)
{
    (void)state;
    xover_context *ctx = OPEN();
    xover_value values = {0};
    xover_event *event;
    void *host;
    memcpy(out, in, BYTES);
    assert_ok(xover_buffer_wrap(ctx, out, BYTES, 1, 0, &values.buffer));
    assert_ok(xover_buffer_upload(values.buffer, rig_device));
    assert_ok(xover_add_i32_with(ctx, N, values, 3, values,
                                 CALL(.device = rig_device, .schedule = "parts=4")));
    size_t threads = rig_count_threads();
    assert_ok(
        xover_add_i32_with(ctx, N, values, 4, values,
                           CALL(.device = rig_device, .schedule = "parts=4", .event = &event)));
    assert_true(rig_count_threads() > threads);
    assert_ok(xover_event_wait(event));
    assert_ok(xover_buffer_host(values.buffer, XOVER_READ, &host));
    assert_counts_from(host, N, 7);
    xover_close(ctx);
}

static void an_inexact_kernel_repeats_its_bits_under_a_pinned_schedule(void **state)
{
    (void)state;
    static float values[N];
    uint64_t seed = 1;
    double exact = 0;
    for (size_t i = 0; i < N; i++)
        exact += values[i] = (float)rig_random(&seed) / 0x1p32F;
    xover_context *ctx = OPEN();
    float sums[4];
    for (size_t i = 0; i < XOVER_COUNT(sums); i++) {
        assert_ok(xover_sum_f32_with(ctx, N, xover_array(values), xover_array(&sums[i]),
                                     CALL(.device = rig_device, .schedule = "parts=9 staging=2")));
        assert_memory_equal(&sums[i], sums, sizeof *sums);
    }
    assert_near(sums[0] / exact, 1, 1e-5);
    xover_close(ctx);
}

static void a_kernel_that_says_nothing_of_dividing_runs_whole(void **state)
{
    (void)state;
    xover_kernel whole = *xover_add_i32_kernel();
    whole.name = "test.whole";
    whole.divisible = NULL;
    xover_context *ctx = OPEN();
    memset(out, 0, BYTES);
    assert_ok(xover_call(ctx, &whole, (uint64_t[]){N, 0},
                         (xover_value[]){xover_array(in), xover_i32(7), xover_array(out)},
                         CALL(.device = rig_device, .schedule = "parts=8")));
    assert_counts_from(out, N, 7);
    assert_int_equal(count(ctx, XOVER_COUNT_UPLOADS), 1);
    xover_close(ctx);
}

static void the_trace_has_a_span_for_each_part_and_their_overlap(void **state)
{
    (void)state;
    char folder[] = "parts-XXXXXX";
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    setenv("XOVER_TRACE", "parts-trace.json", true);
    xover_context *ctx = OPEN();
    unsetenv("XOVER_TRACE");
    add(ctx, N, in, out, "parts=3");
    xover_close(ctx);
    json_t *trace = json_load_file("parts-trace.json", 0, NULL), *span;
    assert_true(unlink("parts-trace.json") == 0 && chdir("..") == 0 && rmdir(folder) == 0);
    size_t i;
    json_int_t slices = 0, parts = 0, overlap_percent = 0;
    json_array_foreach(json_is_array(trace) ? trace : json_object_get(trace, "traceEvents"), i,
                       span)
    {
        json_int_t count = 0;
        json_unpack(span, "{s{sI}}", "args", "slices", &count);
        json_unpack(span, "{s{sI sI}}", "args", "parts", &parts, "overlap_percent",
                    &overlap_percent);
        slices += count;
    }
    json_decref(trace);
    assert_true(slices == N && parts == 3);
    assert_in_range(overlap_percent, 1, 99);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(the_trace_has_a_span_for_each_part_and_their_overlap),
        RIG_TEST(any_count_of_parts_may_be_pinned_and_each_byte_moves_once),
        RIG_TEST(a_route_that_cannot_be_is_refused),
        RIG_TEST(a_small_packed_call_has_no_copy_and_one_wait),
        RIG_TEST(a_call_ten_times_the_device_streams_through_it),
        RIG_TEST(a_call_that_finds_no_room_names_the_cap),
        RIG_TEST(an_asynchronous_call_with_a_route_is_left_to_the_contexts_thread),
        RIG_TEST(an_inexact_kernel_repeats_its_bits_under_a_pinned_schedule),
        RIG_TEST(a_kernel_that_says_nothing_of_dividing_runs_whole),
    };
    in = rig_counting_array(N);
    out = rig_counting_array(N);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
