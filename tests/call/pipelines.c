/* Pipelines, events and the trace. */
#include "tests/call/rig.h"

#include "src/dispatch/placement.h"

#include <jansson.h>
#include <stdio.h>
#include <unistd.h>

enum {
    N = 1 << 14,
    BYTES = N * 4
};

/* A call saves 0.9 ns an element on the device, and its transfers cost 3: a chain of four pays. */
static const struct world CHAIN_PAYS = {
    .transfer_ns = 1,
    .upload_ns_per_byte = 0.375,
    .download_ns_per_byte = 0.375,
    .lines = {{false, "threads=1", 10, 1}, {true, NULL, 10, 0.1}}};

/* Each stage adds one, from `in` through buffers to `out`. */
static xover_pipeline *record_chain(xover_context *ctx, size_t stages, int32_t *in, int32_t *out)
{
    xover_pipeline *pipeline;
    xover_value from = xover_array(in), to;
    assert_ok(xover_pipeline_create(ctx, &pipeline));
    for (size_t i = 0; i < stages; i++, from = to) {
        to = xover_array(out);
        if (i + 1 < stages)
            assert_ok(xover_buffer_create(ctx, BYTES, 1, &to.buffer));
        assert_ok(xover_add_i32_with(ctx, N, from, 1, to, CALL(.pipeline = pipeline)));
    }
    return pipeline;
}

static void a_chain_goes_to_the_device_when_no_single_stage_would(void **state)
{
    (void)state;
    rig_plant(xover_add_i32_kernel(), CHAIN_PAYS);
    xover_context *ctx = OPEN();
    int32_t *in = rig_counting_array(N), *out = rig_counting_array(N),
            *other = rig_counting_array(N);
    xover_decision decision = {.struct_size = sizeof decision};
    assert_ok(xover_pipeline_run(record_chain(ctx, 3, in, out), NULL));
    assert_counts_from(out, N, 3);
    assert_int_equal(xover_count(ctx, XOVER_COUNT_CALLS, "cpu"), 3);

    xover_pipeline *pipeline = record_chain(ctx, 4, in, out);
    assert_refused(xover_pipeline_decision(pipeline, 0, &decision), XOVER_ERROR_ARGUMENT,
                   "has not run");
    for (int frame = 1; frame <= 5; frame++) {
        int32_t *target = frame % 2 ? out : other;
        assert_ok(xover_pipeline_set(pipeline, 1, "addend", xover_i32(frame)));
        assert_ok(xover_pipeline_set(pipeline, 3, "out", xover_array(target)));
        assert_ok(xover_pipeline_run(pipeline, NULL));
        assert_counts_from(target, N, 3 + frame);
        assert_int_equal(xover_count(ctx, XOVER_COUNT_CALLS, rig_device), 4 * frame);
        assert_int_equal(xover_count(ctx, XOVER_COUNT_UPLOADS, NULL), frame);
        assert_int_equal(xover_count(ctx, XOVER_COUNT_DOWNLOADS, NULL), frame);
        assert_int_equal(xover_count(ctx, XOVER_COUNT_WAITS, NULL), frame);
        assert_int_equal(xover_count(ctx, XOVER_COUNT_ALLOCATIONS, NULL), 5);
    }
    assert_ok(xover_pipeline_decision(pipeline, 2, &decision));
    assert_string_equal(decision.device, rig_device);
    assert_refused(xover_pipeline_set(pipeline, 4, "in", xover_array(in)), XOVER_ERROR_ARGUMENT,
                   "has 4");
    assert_refused(xover_pipeline_set(pipeline, 0, "src", xover_array(in)), XOVER_ERROR_ARGUMENT,
                   "only in, addend, out");
    assert_ok(xover_pipeline_set(pipeline, 3, "out", xover_array(NULL)));
    assert_refused(xover_pipeline_run(pipeline, NULL), XOVER_ERROR_ARGUMENT,
                   "stage 3, add_i32: out is NULL");
    xover_close(ctx);
    rig_free_array(in);
    rig_free_array(out);
    rig_free_array(other);
}

static void a_pipeline_starts_its_device_once_that_is_repaid(void **state)
{
    (void)state;
    struct world world = CHAIN_PAYS;
    world.device_startup_ns = 3.5 * (8 * 0.9 - 3) * N;
    rig_plant(xover_add_i32_kernel(), world);
    xover_context *ctx = OPEN();
    int32_t *in = rig_counting_array(N), *out = rig_counting_array(N);
    xover_pipeline *pipeline = record_chain(ctx, 8, in, out);
    for (int frame = 0; frame < 6; frame++) {
        xover_event *event;
        assert_ok(xover_pipeline_run(pipeline, &event));
        assert_ok(xover_event_wait(event));
        assert_counts_from(out, N, 8);
    }
    assert_int_equal(xover_count(ctx, XOVER_COUNT_CALLS, "cpu"), 3 * 8);
    assert_int_equal(xover_count(ctx, XOVER_COUNT_CALLS, rig_device), 3 * 8);
    xover_close(ctx);
    rig_free_array(in);
    rig_free_array(out);
}

static size_t placements;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker's --wrap sets these names */
double __real_placement_solve(const struct placement_problem *problem, uint8_t *devices);
double __wrap_placement_solve(const struct placement_problem *problem, uint8_t *devices);
double __wrap_placement_solve(const struct placement_problem *problem, uint8_t *devices)
{
    placements++;
    return __real_placement_solve(problem, devices);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

/* Runs a stage whose input never changes 70 times; counts the placements after the 20th. */
static size_t late_placements(struct world world, const char *device_at_end)
{
    rig_plant(xover_add_i32_kernel(), world);
    xover_context *ctx = OPEN();
    xover_decision decision = {.struct_size = sizeof decision};
    int32_t *data = rig_counting_array(N), *out = rig_counting_array(N);
    xover_pipeline *pipeline;
    xover_buffer *in;
    assert_ok(xover_buffer_wrap(ctx, data, BYTES, 1, 0, &in));
    assert_ok(xover_pipeline_create(ctx, &pipeline));
    assert_ok(xover_add_i32_with(ctx, N, xover_in_buffer(in), 1, xover_array(out),
                                 CALL(.pipeline = pipeline)));
    for (int run = 1; run <= 70; run++) {
        assert_ok(xover_pipeline_run(pipeline, NULL));
        assert_ok(xover_pipeline_decision(pipeline, 0, &decision));
        if (run == 1)
            assert_string_equal(decision.device, "cpu");
        if (run == 20)
            placements = 0;
    }
    assert_string_equal(decision.device, device_at_end);
    assert_counts_from(out, N, 1);
    xover_close(ctx);
    rig_free_array(data);
    rig_free_array(out);
    return placements;
}

static void a_pipeline_is_placed_again_only_while_its_input_might_yet_move(void **state)
{
    (void)state;
    struct world world = CHAIN_PAYS;
    world.download_ns_per_byte = 0.1;
    assert_int_equal(late_placements(world, rig_device), 0);
    world.upload_ns_per_byte = 3; /* repaid after 24 runs */
    assert_true(late_placements(world, rig_device) > 0);
    world.lines[1].ns_per_size = 2;
    assert_int_equal(late_placements(world, "cpu"), 0);
}

static void stages_may_name_overlapping_parts_of_a_host_array(void **state)
{
    (void)state;
    xover_context *ctx = OPEN(.device = rig_device);
    int32_t data[8] = {0}, out[8];
    xover_pipeline *pipeline;
    assert_ok(xover_pipeline_create(ctx, &pipeline));
    const xover_call_options *record = CALL(.pipeline = pipeline);
    assert_ok(xover_add_i32_with(ctx, 8, xover_array(data), 1, xover_array(data), record));
    assert_ok(xover_add_i32_with(ctx, 4, xover_array(data + 2), 10, xover_array(data + 2), record));
    assert_ok(xover_add_i32_with(ctx, 8, xover_array(data), 100, xover_array(out), record));
    assert_ok(xover_pipeline_run(pipeline, NULL));
    assert_memory_equal(out, ((int32_t[]){101, 101, 111, 111, 111, 111, 101, 101}), sizeof out);
    assert_memory_equal(data, ((int32_t[]){1, 1, 11, 11, 11, 11, 1, 1}), sizeof data);
    xover_close(ctx);
}

static void a_failure_reaches_the_waiter(void **state)
{
    (void)state;
    xover_context *ctx = OPEN();
    int32_t out[4];
    xover_event *bad, *good;
    assert_ok(xover_index_squares_i32_with(ctx, 4, xover_array(out),
                                           CALL(.event = &bad, .device = "cuda:9")));
    assert_ok(xover_index_squares_i32_with(ctx, 4, xover_array(out), CALL(.event = &good)));
    while (!xover_event_done(good))
        usleep(100);
    assert_true(xover_event_done(bad));
    assert_int_equal(out[3], 9);
    assert_ok(xover_event_wait(good));
    assert_refused(xover_event_wait(bad), XOVER_ERROR_UNAVAILABLE, "cuda:9");
    xover_close(ctx);
}

static double total_us(json_t *events, const char *category, size_t *count)
{
    double total = 0;
    *count = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        const char *given = json_string_value(json_object_get(event, "cat"));
        if (given && strcmp(given, category) == 0) {
            total += json_number_value(json_object_get(event, "dur"));
            ++*count;
        }
    }
    return total;
}

static void the_trace_has_upload_run_and_download_apart(void **state)
{
    (void)state;
    char path[64];
    size_t count;
    snprintf(path, sizeof path, "trace-%ld.json", (long)getpid());
    setenv("XOVER_TRACE", "trace-%p.json", 1);
    int32_t *in = rig_counting_array(N), *out = rig_counting_array(N);
    xover_context *ctx = OPEN();
    assert_ok(xover_add_i32(ctx, N, in, 1, out));
    xover_close(ctx);
    ctx = OPEN(.device = rig_device);
    unsetenv("XOVER_TRACE");
    assert_ok(xover_pipeline_run(record_chain(ctx, 2, in, out), NULL));

    json_t *events = json_load_file(path, 0, NULL); /* whole, though the context is open */
    assert_non_null(events);
    assert_true(total_us(events, "call", &count) > 0 && count == 3);
    assert_true(total_us(events, "run", &count) > 0 && count == 3);
    assert_true(total_us(events, "upload", &count) > 0 && count == 1);
    const char *delay_ms = getenv("SIM_CUDA_DOWNLOAD_DELAY_MS");
    assert_true(total_us(events, "download", &count) > (delay_ms ? 1000 * atof(delay_ms) : 0) &&
                count == 1);
    json_decref(events);
    xover_close(ctx);
    unlink(path);
    rig_free_array(in);
    rig_free_array(out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_chain_goes_to_the_device_when_no_single_stage_would),
        RIG_TEST(a_pipeline_starts_its_device_once_that_is_repaid),
        RIG_TEST(a_pipeline_is_placed_again_only_while_its_input_might_yet_move),
        RIG_TEST(stages_may_name_overlapping_parts_of_a_host_array),
        RIG_TEST(a_failure_reaches_the_waiter),
        RIG_TEST(the_trace_has_upload_run_and_download_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
