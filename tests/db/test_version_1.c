/* version_1.sql is the dump of a real calibration. Every release must open it whole. */
#include "tests/db/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const PUBLIC_NAMES[] = {"machines",   "devices",    "kernels",
                                           "timings",    "transfers",  "choices",
                                           "crossovers", "rejections", "overrides"};

/* The same names and columns in `path` hold the rows that they hold in the untouched file. */
static void assert_has_every_row(const char *path)
{
    restore_version_1("old.db");
    for (size_t i = 0; i < COUNT(PUBLIC_NAMES); i++) {
        const char *name = PUBLIC_NAMES[i];
        char query[2048], columns[512];
        snprintf(query, sizeof query, "SELECT group_concat(name) FROM pragma_table_info('%s')",
                 name);
        snprintf(columns, sizeof columns, "%s", sql("old.db", query));
        snprintf(query, sizeof query,
                 "ATTACH 'old.db' AS old;"
                 "SELECT count(*) > 0, count(*) = (SELECT count(*) FROM main.%s),"
                 " (SELECT count(*) FROM (SELECT %s FROM old.%s EXCEPT SELECT %s FROM main.%s))"
                 " FROM old.%s",
                 name, columns, name, columns, name, name);
        if (strncmp(sql(path, query), "1|1|0", 5) != 0)
            fail_msg("%s gives %s", name, sql(path, query));
    }
}

static void copy_value(const char *query, char *value, size_t bytes)
{
    snprintf(value, bytes, "%s", sql("x.db", query));
    value[strcspn(value, "\n")] = '\0';
}

static void the_dispatcher_reads_all_of_it_and_changes_nothing(void **state)
{
    (void)state;
    char fingerprint[64], cpu[256], counts[64], expected[64], image[32];
    restore_version_1("x.db");
    copy_value("SELECT fingerprint FROM machine", fingerprint, sizeof fingerprint);
    copy_value("SELECT cpu FROM machine", cpu, sizeof cpu);
    copy_value("SELECT count(*), sum(contender_count), sum(choice_count) FROM publication",
               expected, sizeof expected);
    copy_value("SELECT min(id) FROM image", image, sizeof image);
    struct bytes before = read_bytes("x.db");

    struct snapshot *snapshot =
        load_machine("x.db", &(struct store_machine){fingerprint, cpu, "", ""});
    size_t contenders = 0, choices = 0, image_bytes;
    assert_string_equal(snapshot->problem, "");
    assert_int_equal(snapshot->match, MATCH_EXACT);
    assert_int_equal(snapshot->override_count, 1);
    assert_true(snapshot->devices[1].transfers[0][0].count > 0);
    for (size_t i = 0; i < snapshot->kernel_count; i++) {
        contenders += snapshot->kernels[i].contender_count;
        choices += snapshot->kernels[i].choice_count;
    }
    snprintf(counts, sizeof counts, "%zu|%zu|%zu", snapshot->kernel_count, contenders, choices);
    assert_string_equal(counts, expected);
    void *compiled = snapshot_load_image("x.db", (uint64_t)strtoll(image, NULL, 10), &image_bytes);
    assert_non_null(compiled);
    assert_file_is("x.db", before);
    free(compiled);
    free(before.data);
    snapshot_free(snapshot);
}

static struct store *open_for_writing(const char *path)
{
    char error[STORE_ERROR_BYTES];
    struct store *store = store_open(path, STORE_WRITE, error);
    if (!store)
        fail_msg("%s", error);
    return store;
}

/* This also fails if a released migration is edited. */
static void it_migrates_to_the_schema_of_a_new_file(void **state)
{
    (void)state;
    restore_version_1("x.db");
    store_close(open_for_writing("x.db"));
    assert_has_every_row("x.db");
    make_database("new.db");
    assert_contains(sql("x.db", "ATTACH 'new.db' AS new;"
                                "SELECT 'differences: ' || count(*) FROM"
                                " (SELECT name, sql FROM new.sqlite_master"
                                "  EXCEPT SELECT name, sql FROM main.sqlite_master)"),
                    "differences: 0");
}

static void it_merges_into_a_new_file(void **state)
{
    (void)state;
    struct store_merged merged;
    restore_version_1("x.db");
    struct store *store = open_for_writing("new.db");
    assert_true(store_merge(store, "x.db", &merged));
    store_close(store);
    assert_has_every_row("new.db");
}

static void the_command_reads_it_and_changes_nothing(void **state)
{
    (void)state;
    char error[STORE_ERROR_BYTES];
    restore_version_1("x.db");
    struct bytes before = read_bytes("x.db");
    struct store *store = store_open("x.db", STORE_READ, error);
    assert_non_null(store);
    for (enum store_view view = 0; view < VIEW_COUNT; view++) {
        struct store_table *table = store_query(store, view, NULL);
        assert_non_null(table);
        store_table_free(table);
    }
    store_close(store);
    assert_file_is("x.db", before);
    free(before.data);
}

/* The first release refuses a higher version, and replaces rows without a thought for the added
 * tables. What those said of a row must go with it. */
static void the_first_release_can_go_on_writing_to_it(void **state)
{
    (void)state;
    struct sample sample;
    sample_init(&sample, "scale", 10);
    sample.verdicts[0].criteria = sample.publication.tolerances = 5;
    sample.timings[0].time.is_busy = true;
    struct store *store = open_desk("x.db");
    publish(store, &sample);
    store_close(store);
    const char *counts =
        "SELECT (SELECT count(*) FROM verdict_criteria), (SELECT count(*) FROM "
        "busy_timing), (SELECT count(*) FROM publication_basis); PRAGMA user_version";
    assert_string_equal(sql("x.db", counts), "1|1|1\n1");
    sql("x.db", "PRAGMA foreign_keys = ON; DELETE FROM publication;"
                "INSERT OR REPLACE INTO verdict SELECT * FROM verdict WHERE 1;"
                "INSERT OR REPLACE INTO timing SELECT * FROM timing WHERE 1");
    assert_string_equal(sql("x.db", counts), "0|0|0\n1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_dispatcher_reads_all_of_it_and_changes_nothing),
        SCRATCH_TEST(it_migrates_to_the_schema_of_a_new_file),
        SCRATCH_TEST(the_command_reads_it_and_changes_nothing),
        SCRATCH_TEST(the_first_release_can_go_on_writing_to_it),
        SCRATCH_TEST(it_merges_into_a_new_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
