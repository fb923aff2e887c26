/* Which candidate a call gets, given made-up timings. */
#include "tests/call/rig.h"

#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MEDIUM = 1 << 16
};

/* Transfers cost ten calls' savings, so the device wins only with data that stays on it. */
static const struct world SLOW_LINK = {
    .transfer_ns = 1000,
    .upload_ns_per_byte = 2.25,
    .download_ns_per_byte = 2.25,
    .lines = {{false, "threads=1", 10, 1}, {true, "tile_w=64", 10, 0.1}}};

static xover_decision decide(xover_context *ctx, uint64_t n, const char *residency)
{
    xover_decision decision = {.struct_size = sizeof decision};
    assert_ok(
        xover_decide(ctx, xover_add_i32_kernel(), (uint64_t[]){n, 0}, residency, NULL, &decision));
    return decision;
}

#define assert_decides(ctx, n, residency, expected)      \
    do {                                                 \
        xover_decision got_ = decide(ctx, n, residency); \
        assert_string_equal(got_.device, expected);      \
    } while (0)

static size_t stored_crossover(void)
{
    sqlite3 *db;
    sqlite3_stmt *query;
    sqlite3_open(rig_database, &db);
    sqlite3_prepare_v2(
        db, "SELECT size FROM crossovers WHERE series = 'default' AND residency = 'host'", -1,
        &query, NULL);
    assert_int_equal(sqlite3_step(query), SQLITE_ROW);
    size_t size = (size_t)sqlite3_column_int64(query, 0);
    assert_int_equal(sqlite3_step(query), SQLITE_DONE);
    sqlite3_finalize(query);
    sqlite3_close(db);
    return size;
}

static void calls_change_device_exactly_at_the_stored_crossover(void **state)
{
    (void)state;
    rig_plant(xover_add_i32_kernel(), TWO_WAY);
    size_t crossover = stored_crossover();
    assert_in_range(crossover, 228000, 252000);
    xover_context *ctx = OPEN();
    for (int repeat = 0; repeat < 2; repeat++) {
        assert_false(runs_on_device(ctx, 1));
        assert_false(runs_on_device(ctx, crossover - 1));
        assert_true(runs_on_device(ctx, crossover));
    }
    xover_decision far = decide(ctx, 1ull << 34, NULL);
    assert_string_equal(far.device, rig_device);
    assert_int_equal(far.source, XOVER_SOURCE_MEASURED);
    assert_non_null(strstr(far.schedule, "tile_w=64"));
    assert_ok(xover_check(ctx, xover_add_i32_kernel()));
    assert_refused(xover_check(ctx, xover_sum_f32_kernel()), XOVER_ERROR_STALE, "not calibrated");
    xover_close(ctx);
}

static void the_cost_is_given_in_parts_and_depends_on_residency(void **state)
{
    (void)state;
    rig_plant(xover_add_i32_kernel(), TWO_WAY);
    xover_context *ctx = OPEN();
    xover_decision host = decide(ctx, LARGE, "host");
    assert_near(host.run_ns, 20000 + 0.1 * LARGE, 100);
    assert_near(host.upload_ns, 50000 + 0.2 * LARGE, 100);
    assert_near(host.predicted_ns, host.run_ns + 2 * host.upload_ns, 100);
    assert_decides(ctx, 10, NULL, "cpu");
    xover_decision resident = decide(ctx, 10, rig_device);
    assert_string_equal(resident.device, rig_device);
    assert_true(resident.upload_ns == 0 && resident.download_ns == 0);
    xover_close(ctx);
}

static void slower_downloads_change_the_choice_after_a_reload(void **state)
{
    (void)state;
    struct world slower = TWO_WAY;
    slower.download_ns_per_byte = 10;
    rig_plant(xover_add_i32_kernel(), TWO_WAY);
    xover_context *ctx = OPEN();
    rig_plant(xover_add_i32_kernel(), slower);
    assert_true(runs_on_device(ctx, LARGE));
    assert_ok(xover_reload(ctx));
    assert_false(runs_on_device(ctx, LARGE));

    FILE *file = fopen(rig_database, "w");
    assert_true(file && fputs("this is no database, but it is long enough to seem one", file) >= 0);
    fclose(file);
    assert_refused(xover_reload(ctx), XOVER_ERROR_DATABASE, rig_database);
    assert_int_equal(decide(ctx, LARGE, NULL).source, XOVER_SOURCE_MEASURED);
    xover_close(ctx);
}

/* The device saves about 400 us on each large call, and takes 2 ms to start. */
static xover_context *open_with_startup(xover_start start)
{
    struct world world = TWO_WAY;
    world.device_startup_ns = 2.2e6;
    rig_plant(xover_add_i32_kernel(), world);
    return OPEN(.start = start);
}

static void a_device_starts_once_the_savings_forgone_repay_it(void **state)
{
    (void)state;
    xover_context *ctx = open_with_startup(XOVER_START_AUTOMATIC);
    assert_near(decide(ctx, LARGE, NULL).startup_ns, 2.2e6, 1);
    for (int i = 0; i < 5; i++)
        assert_false(runs_on_device(ctx, LARGE));
    assert_int_equal(xover_count(ctx, XOVER_COUNT_COMPILATIONS, NULL), 0);
    assert_true(runs_on_device(ctx, LARGE));
    assert_true(decide(ctx, LARGE, NULL).startup_ns == 0);
    xover_close(ctx);

    ctx = OPEN();
    assert_true(runs_on_device(ctx, 6 * (size_t)LARGE));
    xover_close(ctx);
}

/* It saves 50 ns a call, and takes 200 us to start. Waiting for 4,000 calls would cost far more. */
static void a_library_on_the_cpu_starts_once_waiting_has_cost_as_much(void **state)
{
    (void)state;
    struct world world = TWO_WAY;
    world.variant_startup_ns = 2e5;
    world.lines[0] = (struct line){false, "threads=1", 150, 0};
    world.lines[1] = (struct line){false, "cblas", 100, 0};
    world.lines[2].fixed_ns = 0;
    rig_plant(xover_sgemm_kernel(), world);
    xover_context *ctx = OPEN();
    float a[64] = {0}, c[64];
    xover_decision decision = {.struct_size = sizeof decision};
    int calls = 0;
    for (; calls < 1000 && strcmp(decision.schedule, "cblas") != 0; calls++)
        assert_ok(xover_sgemm_with(ctx, XOVER_ROW_MAJOR, XOVER_NO_TRANSPOSE, XOVER_NO_TRANSPOSE, 8,
                                   8, 8, 1, xover_rows(a, 32), xover_rows(a, 32), 0,
                                   xover_rows(c, 32), CALL(.decision = &decision)));
    assert_in_range(calls, 90, 110);
    xover_close(ctx);
}

static void a_manual_context_starts_nothing_until_warmed(void **state)
{
    (void)state;
    xover_context *ctx = open_with_startup(XOVER_START_MANUAL);
    for (int i = 0; i < 10; i++)
        assert_false(runs_on_device(ctx, LARGE));
    assert_ok(xover_warm(ctx, xover_add_i32_kernel(), NULL));
    assert_int_equal(xover_count(ctx, XOVER_COUNT_COMPILATIONS, NULL), 1);
    assert_true(runs_on_device(ctx, LARGE));
    assert_int_equal(xover_count(ctx, XOVER_COUNT_COMPILATIONS, NULL), 1);
    xover_close(ctx);
}

static void a_background_start_leaves_the_call_that_asked_on_the_cpu(void **state)
{
    (void)state;
    xover_context *ctx = open_with_startup(XOVER_START_BACKGROUND);
    for (int i = 0; i < 6; i++)
        assert_false(runs_on_device(ctx, LARGE));
    for (int tries = 0; !runs_on_device(ctx, LARGE); tries++) {
        assert_true(tries < 6000);
        usleep(10000);
    }
    xover_close(ctx);
}

static void devices_can_be_restricted_at_any_time(void **state)
{
    (void)state;
    rig_plant(xover_add_i32_kernel(), TWO_WAY);
    xover_context *ctx = OPEN();
    assert_true(runs_on_device(ctx, LARGE));
    assert_ok(xover_allow_devices(ctx, "cuda:7, Integrated"));
    assert_false(runs_on_device(ctx, LARGE));
    assert_refused(xover_allow_devices(ctx, "cpu,gpu"), XOVER_ERROR_ARGUMENT,
                   "\"gpu\" is not a device");
    assert_false(runs_on_device(ctx, LARGE));
    assert_ok(xover_allow_devices(ctx, rig_device));
    assert_true(runs_on_device(ctx, LARGE));
    xover_close(ctx);
}

static void forcing_beats_an_override_which_beats_measurement(void **state)
{
    (void)state;
    char insert[256];
    rig_plant(xover_add_i32_kernel(), TWO_WAY);
    snprintf(insert, sizeof insert,
             "INSERT INTO overrides (kernel, series, min_size, max_size, device, schedule) "
             "VALUES (' ADD_i32 ', 'Default', 100, 200, ' %s', 'TILE_W = 128')",
             rig_device);
    rig_sql(insert);
    rig_sql("INSERT INTO overrides (kernel, schedule) VALUES ('add_i32', 'tile_w=77')");
    xover_context *ctx = OPEN();
    assert_false(runs_on_device(ctx, 99));
    assert_true(runs_on_device(ctx, 100));
    assert_true(runs_on_device(ctx, 200));
    assert_false(runs_on_device(ctx, 201));
    xover_decision decision = decide(ctx, 150, NULL);
    assert_int_equal(decision.source, XOVER_SOURCE_OVERRIDE);
    assert_non_null(strstr(decision.schedule, "tile_w=128"));
    assert_ok(
        xover_decide(ctx, xover_add_i32_kernel(), (uint64_t[]){150, 1}, NULL, NULL, &decision));
    assert_int_equal(decision.source, XOVER_SOURCE_MEASURED);
    xover_close(ctx);

    ctx = OPEN(.device = "cpu");
    assert_false(runs_on_device(ctx, 150));
    assert_false(runs_on_device(ctx, LARGE));
    assert_int_equal(decide(ctx, 150, NULL).source, XOVER_SOURCE_FORCED);
    xover_close(ctx);
}

static void forcing_works_without_a_database_and_never_falls_back(void **state)
{
    (void)state;
    int32_t out[4] = {9, 9, 9, 9};
    xover_context *ctx = OPEN(.device = backend_name(rig_backend));
    assert_true(runs_on_device(ctx, 1000));
    assert_refused(xover_index_squares_i32_with(ctx, 4, xover_array(out), CALL(.device = "cuda:9")),
                   XOVER_ERROR_UNAVAILABLE, "cuda:9 is not usable");
    assert_refused(
        xover_index_squares_i32_with(ctx, 4, xover_array(out), CALL(.schedule = "tile_w=3")),
        XOVER_ERROR_UNAVAILABLE, "like the one pinned");
    assert_refused(xover_index_squares_i32_with(ctx, 4, xover_array(out), CALL(.device = "tpu")),
                   XOVER_ERROR_ARGUMENT, "use cpu, opencl, cuda");
    assert_int_equal(out[0], 9);
    xover_close(ctx);
}

static void schedules_with_more_threads_than_allowed_are_left_out(void **state)
{
    (void)state;
    struct world world = TWO_WAY;
    world.lines[1] = (struct line){false, "threads=2", 10, 0.5};
    rig_plant(xover_add_i32_kernel(), world);
    xover_context *ctx = OPEN(.max_threads = 1);
    xover_decision decision = decide(ctx, LARGE, NULL);
    assert_non_null(strstr(decision.schedule, "threads=1"));
    assert_int_equal(decision.source, XOVER_SOURCE_MEASURED);
    xover_close(ctx);
}

static void a_profile_falls_back_to_default(void **state)
{
    (void)state;
    struct world video = SLOW_LINK;
    video.profile = "video";
    video.lines[1].ns_per_size = 5;
    rig_plant(xover_add_i32_kernel(), video);
    rig_plant(xover_add_i32_kernel(), TWO_WAY);
    xover_context *ctx = OPEN(.profile = "video"), *other = OPEN(.profile = "audio");
    assert_decides(ctx, LARGE, NULL, "cpu");
    assert_decides(other, LARGE, NULL, rig_device);
    xover_close(ctx);
    xover_close(other);
}

static void changing_a_variant_drops_only_its_results(void **state)
{
    (void)state;
    xover_kernel changed = *xover_add_i32_kernel();
    xover_variant variants[16];
    xover_decision decision = {.struct_size = sizeof decision};
    memcpy(variants, changed.variants, changed.variant_count * sizeof *variants);
    for (size_t i = 0; i < changed.variant_count; i++)
        if (variants[i].backend == rig_backend)
            variants[i].version = "another";
    changed.variants = variants;
    rig_plant(xover_add_i32_kernel(), TWO_WAY);
    xover_context *ctx = OPEN();
    assert_ok(xover_decide(ctx, &changed, (uint64_t[]){LARGE, 0}, NULL, NULL, &decision));
    assert_string_equal(decision.device, "cpu");
    assert_int_equal(decision.source, XOVER_SOURCE_MEASURED);
    assert_refused(xover_check(ctx, &changed), XOVER_ERROR_STALE, "has changed");
    xover_close(ctx);
}

/* Adds 1 in place until a call runs on the device; returns how many ran on the CPU first. */
static int calls_until_moved(const xover_call_options *options, bool host_looks)
{
    enum {
        MOST_CALLS = 40
    };
    xover_context *ctx = OPEN();
    int32_t *data = rig_counting_array(MEDIUM);
    xover_buffer *buffer;
    void *host;
    int calls = 0;
    assert_ok(xover_buffer_wrap(ctx, data, MEDIUM * sizeof *data, 1, 0, &buffer));
    for (; calls < MOST_CALLS && !xover_count(ctx, XOVER_COUNT_CALLS, rig_device); calls++) {
        assert_ok(xover_add_i32_with(ctx, MEDIUM, xover_in_buffer(buffer), 1,
                                     xover_in_buffer(buffer), options));
        if (host_looks)
            assert_ok(xover_buffer_host(buffer, XOVER_READ, &host));
    }
    assert_ok(xover_buffer_destroy(buffer));
    assert_counts_from(data, MEDIUM, calls);
    calls = (int)xover_count(ctx, XOVER_COUNT_CALLS, "cpu");
    rig_free_array(data);
    xover_close(ctx);
    return calls;
}

static void a_buffer_moves_once_the_savings_forgone_exceed_the_transfer(void **state)
{
    (void)state;
    rig_plant(xover_add_i32_kernel(), SLOW_LINK);
    assert_in_range(calls_until_moved(NULL, false), 10, 12);
    assert_int_equal(calls_until_moved(CALL(.reuse = 100), false), 0);
    assert_int_equal(calls_until_moved(CALL(.reuse = 5), false), 40);
    assert_int_equal(calls_until_moved(NULL, true), 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(calls_change_device_exactly_at_the_stored_crossover),
        RIG_TEST(the_cost_is_given_in_parts_and_depends_on_residency),
        RIG_TEST(slower_downloads_change_the_choice_after_a_reload),
        RIG_TEST(a_device_starts_once_the_savings_forgone_repay_it),
        RIG_TEST(a_library_on_the_cpu_starts_once_waiting_has_cost_as_much),
        RIG_TEST(a_manual_context_starts_nothing_until_warmed),
        RIG_TEST(a_background_start_leaves_the_call_that_asked_on_the_cpu),
        RIG_TEST(devices_can_be_restricted_at_any_time),
        RIG_TEST(forcing_beats_an_override_which_beats_measurement),
        RIG_TEST(forcing_works_without_a_database_and_never_falls_back),
        RIG_TEST(schedules_with_more_threads_than_allowed_are_left_out),
        RIG_TEST(a_profile_falls_back_to_default),
        RIG_TEST(changing_a_variant_drops_only_its_results),
        RIG_TEST(a_buffer_moves_once_the_savings_forgone_exceed_the_transfer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
