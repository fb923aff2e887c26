/* Whatever lies at the database's path, loading ends with a cause, and writing spoils nothing. */
#include "tests/db/fixture.h"

#include <signal.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOBODY = 65534
};

static void assert_problem(const char *path, bool is_unreadable, const char *cause)
{
    struct snapshot *snapshot = load_machine(path, &DESK);
    assert_contains(snapshot->problem, cause);
    assert_int_equal(snapshot->is_unreadable, is_unreadable);
    assert_int_equal(snapshot->match, MATCH_NONE);
    assert_int_equal(snapshot->device_count + snapshot->kernel_count, 0);
    snapshot_free(snapshot);
}

static void assert_loads(const char *path)
{
    struct snapshot *snapshot = load_machine(path, &DESK);
    assert_string_equal(snapshot->problem, "");
    assert_int_equal(snapshot->kernel_count, 1);
    assert_true(snapshot->kernels[0].contenders[0].points[0].run_ns == 10);
    snapshot_free(snapshot);
}

static void assert_cannot_write(const char *path, const char *cause)
{
    char error[STORE_ERROR_BYTES];
    assert_null(store_open(path, STORE_WRITE, error));
    assert_contains(error, cause);
}

static void assert_refused_untouched(const char *path, const char *cause)
{
    struct bytes before = read_bytes(path);
    size_t bytes;
    assert_problem(path, true, cause);
    assert_null(snapshot_load_image(path, SAMPLE_IMAGE, &bytes));
    assert_cannot_write(path, cause);
    assert_file_is(path, before);
    free(before.data);
}

static void assert_reads_as_empty(const char *path)
{
    char error[STORE_ERROR_BYTES];
    struct store *store = store_open(path, STORE_READ, error);
    assert_non_null(store);
    assert_true(store_bind(store, &DESK, &CPU, 1));
    struct store_table *table = store_query(store, VIEW_CHOICES, NULL);
    assert_int_equal(table->row_count, 0);
    store_table_free(table);
    assert_false(store_put_broken_icds(store, NULL, 0));
    store_close(store);
}

static void missing_file_is_made_only_by_a_writer(void **state)
{
    (void)state;
    assert_problem("a/b/x.db", false, "a/b/x.db does not exist; run `xover calibrate`");
    assert_reads_as_empty("a/b/x.db");
    assert_int_not_equal(access("a", F_OK), 0);
    make_database("a/b/x.db");
    assert_loads("a/b/x.db");
}

static void no_path_at_all_is_explained(void **state)
{
    (void)state;
    assert_problem("", false, "set XOVER_DB or HOME");
    assert_reads_as_empty("");
    assert_cannot_write("", "XOVER_DB");
}

static void empty_file_is_uncalibrated(void **state)
{
    (void)state;
    write_bytes("x.db", "", 0);
    assert_problem("x.db", false, "has no results");
    assert_reads_as_empty("x.db");
    assert_file_is("x.db", (struct bytes){(unsigned char *)"", 0});
    make_database("x.db");
    assert_loads("x.db");
}

static void names_special_to_sqlite_are_plain_files(void **state)
{
    (void)state;
    static const char *const NAMES[] = {":memory:", "file:x.db?mode=memory"};
    for (size_t i = 0; i < COUNT(NAMES); i++) {
        struct store *store = open_desk(NAMES[i]);
        publish_sample(store, "scale", 10);
        store_close(store);
        assert_int_equal(access(NAMES[i], F_OK), 0);
        assert_loads(NAMES[i]);
    }
}

static void truncated_file_is_refused_wherever_it_ends(void **state)
{
    (void)state;
    make_database("whole.db");
    struct bytes whole = read_bytes("whole.db");
    /* Every length within the header, then on, just before and just after each half page. */
    for (size_t length = 1; length < whole.count; length++) {
        if (length > 101 && (length + 1) % 2048 > 2)
            continue;
        write_bytes("x.db", whole.data, length);
        if (length > 1)
            assert_refused_untouched("x.db", "is damaged");
        else
            assert_refused_untouched("x.db", "x.db is ");
    }
    free(whole.data);
}

static void junk_is_refused(void **state)
{
    (void)state;
    char junk[8192];
    memset(junk, 'j', sizeof junk);
    static const size_t LENGTHS[] = {1, 2, 99, sizeof junk};
    for (size_t i = 0; i < COUNT(LENGTHS); i++) {
        write_bytes("x.db", junk, LENGTHS[i]);
        assert_refused_untouched("x.db", "is not an SQLite database");
    }
}

static void damage_inside_is_found_before_writing(void **state)
{
    (void)state;
    make_database("x.db");
    size_t page =
        strtoul(sql("x.db", "SELECT rootpage FROM sqlite_master WHERE name = 'timing'"), NULL, 10);
    struct bytes file = read_bytes("x.db");
    memset(file.data + (page - 1) * 4096, 0x55, 4096);
    write_bytes("x.db", file.data, file.count);
    assert_cannot_write("x.db", "is damaged");
    assert_file_is("x.db", file);
    free(file.data);
}

/* Leaves the file half overwritten, with the journal that undoes it. */
static void die_while_writing(const char *path)
{
    pid_t child = fork();
    if (child == 0) {
        sqlite3 *db;
        sqlite3_open(path, &db);
        sqlite3_exec(db,
                     "PRAGMA cache_size = 1; BEGIN; DELETE FROM contender;"
                     "CREATE TABLE filler AS SELECT zeroblob(300000)",
                     NULL, NULL, NULL);
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_int_equal(access("x.db-journal", F_OK), 0);
}

static void strangers_database_is_never_touched(void **state)
{
    (void)state;
    sql("wal.db", "PRAGMA journal_mode = WAL; CREATE TABLE notes (text)");
    assert_refused_untouched("wal.db", "another program's database");
    assert_int_not_equal(access("wal.db-shm", F_OK), 0);
    sql("x.db", "CREATE TABLE contender (name); INSERT INTO contender VALUES ('me')");
    assert_refused_untouched("x.db", "another program's database");
    die_while_writing("x.db");
    assert_refused_untouched("x.db", "another program's database");
    assert_int_equal(access("x.db-journal", F_OK), 0);
}

static void restored_dump_is_known_by_its_tables(void **state)
{
    (void)state;
    char error[STORE_ERROR_BYTES];
    make_database("x.db");
    sql("x.db", "PRAGMA application_id = 0; PRAGMA user_version = 0");
    struct bytes before = read_bytes("x.db");
    assert_loads("x.db");
    assert_true(store_check("x.db", error));
    struct store *store = store_open("x.db", STORE_READ, error);
    assert_true(store && store_bind(store, &DESK, &CPU, 1));
    store_close(store);
    assert_file_is("x.db", before);
    free(before.data);
    store_close(open_desk("x.db"));
    assert_string_equal(sql("x.db", "PRAGMA application_id; PRAGMA user_version"), "1481594450\n1");
    assert_loads("x.db");
}

static void newer_schema_is_never_touched(void **state)
{
    (void)state;
    make_database("x.db");
    struct store *store = open_desk("x.db");
    sql("x.db", "PRAGMA user_version = 99");
    assert_refused_untouched("x.db", "is from a newer xover (schema 99");
    assert_false(store_put_broken_icds(store, NULL, 0));
    assert_contains(store_error(store), "changed its schema");
    store_close(store);
}

static void folder_and_pipe_are_named_for_what_they_are(void **state)
{
    (void)state;
    assert_int_equal(mkdir("folder", 0755) + mkfifo("pipe", 0644), 0);
    assert_problem("folder", true, "is a folder");
    assert_cannot_write("folder", "is a folder");
    assert_problem("pipe", true, "pipe or socket");
    assert_cannot_write("pipe", "pipe or socket");
    assert_cannot_write("pipe/below/x.db", "its folder cannot be made");
}

static void lock_is_reported_and_passes(void **state)
{
    (void)state;
    make_database("x.db");
    sqlite3 *writer;
    assert_int_equal(sqlite3_open("x.db", &writer), SQLITE_OK);
    assert_int_equal(sqlite3_exec(writer, "BEGIN IMMEDIATE; DELETE FROM contender", 0, 0, 0), 0);
    assert_loads("x.db");
    assert_int_equal(sqlite3_exec(writer, "ROLLBACK; BEGIN EXCLUSIVE", 0, 0, 0), 0);
    assert_problem("x.db", true, "is locked by another program");
    sqlite3_close(writer);
    assert_loads("x.db");
}

static void endless_view_does_not_hang_the_load(void **state)
{
    (void)state;
    make_database("x.db");
    sql("x.db", "DROP TABLE broken_icd; CREATE VIEW broken_icd AS WITH RECURSIVE n(i) AS "
                "(SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i AS machine, i AS path FROM n");
    assert_problem("x.db", true, "takes far too long");
}

static void hot_journal_is_rolled_back(void **state)
{
    (void)state;
    make_database("x.db");
    die_while_writing("x.db");
    assert_loads("x.db");
    assert_int_not_equal(access("x.db-journal", F_OK), 0);
}

/* Permissions do not bind root, so root becomes nobody until the test ends. */
static void lose_write_access(mode_t file_mode)
{
    chmod("x.db-journal", file_mode);
    assert_int_equal(chmod("x.db", file_mode) + chmod(".", 0555), 0);
    if (getuid() == 0 && seteuid(NOBODY) != 0)
        skip();
}

static int regain_access(void **state)
{
    return seteuid(getuid()) || leave_scratch_folder(state);
}

static void read_only_file_loads_but_is_not_written(void **state)
{
    (void)state;
    make_database("x.db");
    lose_write_access(0444);
    assert_loads("x.db");
    assert_cannot_write("x.db", "cannot be written: it is read-only");
    assert_cannot_write("new.db", "new.db cannot be");
    assert_cannot_write("sub/new.db", "its folder cannot be made (Permission denied)");
}

static void read_only_folder_loads_but_is_not_written(void **state)
{
    (void)state;
    make_database("x.db");
    lose_write_access(0666);
    assert_loads("x.db");
    assert_cannot_write("x.db", "its folder is read-only");
}

static void unreadable_file_says_so(void **state)
{
    (void)state;
    make_database("x.db");
    lose_write_access(0);
    assert_problem("x.db", true, "Permission denied");
}

static void hot_journal_without_write_access_is_left_alone(void **state)
{
    (void)state;
    make_database("x.db");
    die_while_writing("x.db");
    lose_write_access(0444);
    assert_problem("x.db", true, "journal left by a writer that died");
    assert_int_equal(access("x.db-journal", F_OK), 0);
}

#define UNPRIVILEGED_TEST(test) \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, regain_access)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(missing_file_is_made_only_by_a_writer),
        SCRATCH_TEST(no_path_at_all_is_explained),
        SCRATCH_TEST(empty_file_is_uncalibrated),
        SCRATCH_TEST(names_special_to_sqlite_are_plain_files),
        SCRATCH_TEST(truncated_file_is_refused_wherever_it_ends),
        SCRATCH_TEST(junk_is_refused),
        SCRATCH_TEST(damage_inside_is_found_before_writing),
        SCRATCH_TEST(strangers_database_is_never_touched),
        SCRATCH_TEST(restored_dump_is_known_by_its_tables),
        SCRATCH_TEST(newer_schema_is_never_touched),
        SCRATCH_TEST(folder_and_pipe_are_named_for_what_they_are),
        SCRATCH_TEST(lock_is_reported_and_passes),
        SCRATCH_TEST(endless_view_does_not_hang_the_load),
        SCRATCH_TEST(hot_journal_is_rolled_back),
        UNPRIVILEGED_TEST(read_only_file_loads_but_is_not_written),
        UNPRIVILEGED_TEST(read_only_folder_loads_but_is_not_written),
        UNPRIVILEGED_TEST(unreadable_file_says_so),
        UNPRIVILEGED_TEST(hot_journal_without_write_access_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
