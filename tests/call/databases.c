/* Whatever state the database is in, a context opens, calls are right, and the cause is told. */
#include "tests/call/rig.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Opens with the log going to `log`. */
static xover_context *open_logged(const char *database, char log[static 1024])
{
    xover_context *ctx = NULL;
    FILE *file = tmpfile();
    int saved = dup(STDERR_FILENO);
    assert_true(file && saved >= 0 && dup2(fileno(file), STDERR_FILENO) >= 0);
    setenv("XOVER_LOG", "warn", 1);
    xover_status status = xover_open(
        &(xover_options){.struct_size = sizeof(xover_options), .database = database}, &ctx);
    unsetenv("XOVER_LOG");
    dup2(saved, STDERR_FILENO);
    close(saved);
    rewind(file);
    log[fread(log, 1, 1023, file)] = '\0';
    fclose(file);
    assert_ok(status);
    return ctx;
}

static void assert_runs_without(const char *database, xover_status status, const char *cause)
{
    char log[1024];
    xover_context *ctx = open_logged(database, log);
    assert_false(runs_on_device(ctx, LARGE));
    assert_refused(xover_check(ctx, xover_add_i32_kernel()), status, cause);
    if (!strstr(log, cause))
        fail_msg("the log has no \"%s\": %s", cause, log);
    xover_close(ctx);
}

static void missing_and_empty_files_ask_for_calibration(void **state)
{
    (void)state;
    assert_runs_without(rig_database, XOVER_ERROR_STALE, "does not exist; run `xover calibrate`");
    assert_int_not_equal(access(rig_database, F_OK), 0);
    close(creat(rig_database, 0600));
    assert_runs_without(rig_database, XOVER_ERROR_STALE, "run `xover calibrate`");
}

static void files_that_cannot_be_read_are_named_for_what_they_are(void **state)
{
    (void)state;
    assert_runs_without(".", XOVER_ERROR_DATABASE, "folder");
    assert_runs_without("/proc/self/exe", XOVER_ERROR_DATABASE, "not a");
    rig_sql("CREATE TABLE recipes (name)");
    assert_runs_without(rig_database, XOVER_ERROR_DATABASE, "another program");
    unlink(rig_database);
    rig_plant_two_way();
    rig_sql("PRAGMA user_version = 99");
    assert_runs_without(rig_database, XOVER_ERROR_DATABASE, "newer");
}

static void a_file_cut_anywhere_still_gives_right_calls(void **state)
{
    (void)state;
    struct stat whole;
    rig_plant_two_way();
    assert_int_equal(stat(rig_database, &whole), 0);
    for (off_t bytes = whole.st_size - 1; bytes > 0; bytes -= bytes > 5000 ? 4001 : 37) {
        assert_int_equal(truncate(rig_database, bytes), 0);
        xover_context *ctx = OPEN();
        assert_false(runs_on_device(ctx, 100));
        assert_refused(xover_check(ctx, xover_add_i32_kernel()), XOVER_ERROR_DATABASE,
                       rig_database);
        xover_close(ctx);
    }
}

static void a_lock_passes_and_a_failed_reload_keeps_the_results(void **state)
{
    (void)state;
    sqlite3 *writer;
    rig_plant_two_way();
    xover_context *early = OPEN();
    assert_int_equal(sqlite3_open(rig_database, &writer), SQLITE_OK);
    assert_int_equal(sqlite3_exec(writer, "BEGIN EXCLUSIVE", NULL, NULL, NULL), SQLITE_OK);
    assert_runs_without(rig_database, XOVER_ERROR_DATABASE, "locked");
    xover_context *late = OPEN();
    assert_refused(xover_reload(early), XOVER_ERROR_DATABASE, "locked");
    assert_true(runs_on_device(early, LARGE));
    sqlite3_close(writer);
    assert_ok(xover_reload(late));
    assert_true(runs_on_device(late, LARGE));
    xover_close(early);
    xover_close(late);
}

static void unsettled_results_are_fresh_unless_a_device_has_none(void **state)
{
    (void)state;
    rig_plant_two_way();
    rig_sql("UPDATE publication SET settled = 0");
    xover_context *ctx = OPEN();
    assert_ok(xover_check(ctx, xover_add_i32_kernel()));

    rig_plant(xover_add_i32_kernel(),
              (struct world){.transfer_ns = 10, .lines = {{false, "threads=1", 10, 1}}});
    rig_sql("UPDATE publication SET settled = 0");
    assert_ok(xover_reload(ctx));
    assert_refused(xover_check(ctx, xover_add_i32_kernel()), XOVER_ERROR_STALE, "every device");
    assert_ok(xover_allow_devices(ctx, "cpu"));
    assert_ok(xover_check(ctx, xover_add_i32_kernel()));
    xover_close(ctx);
}

static void no_home_is_no_error(void **state)
{
    (void)state;
    unsetenv("XOVER_DB");
    unsetenv("XDG_DATA_HOME");
    unsetenv("HOME");
    if (access("/var/lib/xover/xover.db", F_OK) == 0)
        skip();
    assert_runs_without(NULL, XOVER_ERROR_STALE, "XOVER_DB");
}

static void an_edited_schedule_never_reaches_a_launch(void **state)
{
    (void)state;
    static const char *const tiles[] = {"0", "-64", "63", "99999999999999999999", "wide"};
    for (size_t i = 0; i < sizeof tiles / sizeof *tiles; i++) {
        char statement[256];
        unlink(rig_database);
        rig_plant_two_way();
        snprintf(statement, sizeof statement,
                 "UPDATE contender SET schedule = replace(schedule, 'tile_w=64', 'tile_w=%s')",
                 tiles[i]);
        rig_sql(statement);
        xover_context *ctx = OPEN();
        assert_false(runs_on_device(ctx, LARGE));
        assert_int_equal(xover_count(ctx, XOVER_COUNT_FALLBACKS, NULL), 0);
        xover_close(ctx);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(missing_and_empty_files_ask_for_calibration),
        RIG_TEST(files_that_cannot_be_read_are_named_for_what_they_are),
        RIG_TEST(a_file_cut_anywhere_still_gives_right_calls),
        RIG_TEST(a_lock_passes_and_a_failed_reload_keeps_the_results),
        RIG_TEST(unsettled_results_are_fresh_unless_a_device_has_none),
        RIG_TEST(no_home_is_no_error),
        RIG_TEST(an_edited_schedule_never_reaches_a_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
