/* Values edited by hand, and memory running out, never reach the dispatcher as nonsense. */
#include "tests/db/fixture.h"
#include "tests/db/snapshot_rules.h"

#include <float.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

static void assert_readers_cope(const char *edit)
{
    struct snapshot *snapshot = load_machine("x.db", &DESK);
    if (!snapshot_is_sound(snapshot))
        fail_msg("the snapshot is unsound after: %s", edit);
    snapshot_free(snapshot);

    char error[STORE_ERROR_BYTES];
    struct sample sample;
    sample_init(&sample, "scale", 10);
    struct store *store = store_open("x.db", STORE_READ, error);
    assert_true(store_bind(store, &DESK, (struct store_device[]){CPU, BIG_GPU}, 2));
    struct store_results *results = store_load(store, &sample.publication.kernel, "default");
    assert_non_null(results);
    for (size_t i = 0; i < results->timing_count; i++)
        assert_true(is_amount(results->timings[i].time.ns) &&
                    is_amount(results->timings[i].time.noise) &&
                    results->timings[i].time.samples >= 0);
    store_results_free(results);
    store_close(store);
}

static void any_value_in_any_column_leaves_a_sound_snapshot(void **state)
{
    (void)state;
    static const char *const VALUES[] = {"NULL",  "-1",     "0", "'text'", "9223372036854775807",
                                         "9e999", "x'00ff'"};
    make_database("x.db");
    /* As some tools would, this lifts the constraints that stop a careless edit. */
    sql("x.db",
        "PRAGMA writable_schema = ON;"
        "UPDATE sqlite_master SET sql = replace(sql, ' NOT NULL', '') WHERE type = 'table'");
    struct bytes original = read_bytes("x.db");
    char *columns = strdup(sql("x.db", "SELECT 'UPDATE OR REPLACE ' || t.name || ' SET ' || c.name "
                                       "FROM sqlite_master t, pragma_table_info(t.name) c "
                                       "WHERE t.type = 'table'"));
    size_t edits = 0;
    for (char *rest, *column = strtok_r(columns, "\n", &rest); column;
         column = strtok_r(NULL, "\n", &rest)) {
        for (size_t i = 0; i < COUNT(VALUES); i++) {
            char edit[256];
            snprintf(edit, sizeof edit, "PRAGMA ignore_check_constraints = ON; %s = %s", column,
                     VALUES[i]);
            write_bytes("x.db", original.data, original.count);
            edits += try_sql("x.db", edit);
            assert_readers_cope(edit);
        }
    }
    assert_true(edits > 500);
    free(columns);
    free(original.data);
}

static void edited_results_cost_only_their_kernel_until_calibrated(void **state)
{
    (void)state;
    static const char *const EDITS[] = {
        "UPDATE contender SET schedule = 'tiled tile=7' WHERE position = 1",
        "UPDATE contender SET points = zeroblob(length(points)) WHERE position = 1",
        "UPDATE contender SET startup_ns = -1 WHERE position = 1",
        "DELETE FROM contender WHERE position = 1",
        "UPDATE choice SET contender = 2 WHERE position = 1",
        "UPDATE choice SET max_size = 'large' WHERE position = 0",
        "DELETE FROM choice WHERE position = 0",
    };
    struct store *store = open_desk("x.db");
    struct sample sample;
    sample_init(&sample, "scale", 10);
    publish_sample(store, "other", 10);
    for (size_t i = 0; i < COUNT(EDITS); i++) {
        publish(store, &sample);
        char edit[256];
        snprintf(edit, sizeof edit,
                 "%s AND publication = (SELECT id FROM publication WHERE kernel = 'scale')",
                 EDITS[i]);
        sql("x.db", edit);
        struct snapshot *snapshot = load_machine("x.db", &DESK);
        assert_contains(snapshot->problem, "has damaged results for scale");
        assert_int_equal(snapshot->kernel_count, 1);
        assert_string_equal(snapshot->kernels[0].name, "other");
        snapshot_free(snapshot);
        struct store_results *results = store_load(store, &sample.publication.kernel, "default");
        assert_false(results->is_published);
        store_results_free(results);
    }
    store_close(store);
}

static void overrides_are_tidied_and_survive_calibration(void **state)
{
    (void)state;
    make_database("x.db");
    sql("x.db", "DELETE FROM overrides;"
                "INSERT INTO overrides (kernel, series, min_size, max_size, device, schedule) "
                "VALUES (' Scale ', '', '1e6', '', char(9) || 'CUDA:0 ', 'Tile=256');"
                "INSERT INTO overrides (device, machine) VALUES ('cpu', 'elsewhere');"
                "INSERT INTO overrides (device, profile) VALUES ('cpu', 'video');"
                "INSERT INTO overrides (device, machine) VALUES ('cpu', ' 00000000000000D1');");
    struct store *store = open_desk("x.db");
    publish_sample(store, "scale", 20);
    store_close(store);
    struct snapshot *snapshot = load_machine("x.db", &DESK);
    assert_int_equal(snapshot->override_count, 2);
    assert_int_equal(snapshot->overrides[0].row, 4);
    const struct snapshot_override *row = &snapshot->overrides[1];
    assert_string_equal(row->kernel, "scale");
    assert_string_equal(row->device, "cuda:0");
    assert_string_equal(row->schedule, "tile=256");
    assert_true(!row->series && !row->residency && !row->problem);
    assert_true(row->min_size == 1e6 && row->max_size == DBL_MAX);
    snapshot_free(snapshot);
}

static void senseless_override_says_what_is_wrong(void **state)
{
    (void)state;
    static const char *const PROBLEMS[] = {"neither a device nor a schedule", "above max_size",
                                           "max_size is not", "min_size is not"};
    make_database("x.db");
    sql("x.db", "INSERT INTO overrides (min_size, max_size, device) "
                "VALUES ('1M', NULL, 'cpu'), (0, -1, 'cpu'), (9, 8, 'cpu'), (1, 2, NULL)");
    struct snapshot *snapshot = load_machine("x.db", &DESK);
    for (size_t i = 0; i < COUNT(PROBLEMS); i++)
        assert_contains(snapshot->overrides[i].problem, PROBLEMS[i]);
    snapshot_free(snapshot);
    sql("x.db", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 5000) "
                "INSERT INTO overrides (min_size, device) SELECT i, 'cpu' FROM n");
    snapshot = load_machine("x.db", &DESK);
    assert_int_equal(snapshot->override_count, 1001);
    assert_contains(snapshot->overrides[1000].problem, "only the newest 1000");
    snapshot_free(snapshot);
}

static sqlite3_mem_methods real_memory;
static long allocations_left = -1;

static void *failing_allocate(int bytes)
{
    return allocations_left-- == 0 ? NULL : real_memory.xMalloc(bytes);
}

static void sqlite_running_out_of_memory_is_not_taken_for_damage(void **state)
{
    (void)state;
    make_database("x.db");
    struct snapshot_request request = {"x.db", "default", DESK.fingerprint, DESK.cpu, DESK.gpus};
    size_t failures = 0;
    /* Most allocations parse the schema, and are alike; a prime stride meets each kind. */
    for (long nth = 0, left = -1; left < 0; nth += 7) {
        allocations_left = nth;
        struct snapshot *snapshot = snapshot_load(&request);
        left = allocations_left;
        allocations_left = -1;
        failures += !snapshot;
        if (snapshot) {
            assert_string_equal(snapshot->problem, "");
            assert_true(snapshot->kernel_count == 1 && snapshot_is_sound(snapshot));
        }
        snapshot_free(snapshot);
    }
    assert_true(failures > 20);
}

int main(void)
{
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &real_memory);
    sqlite3_mem_methods failing_memory = real_memory;
    failing_memory.xMalloc = failing_allocate;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &failing_memory);
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(any_value_in_any_column_leaves_a_sound_snapshot),
        SCRATCH_TEST(edited_results_cost_only_their_kernel_until_calibrated),
        SCRATCH_TEST(overrides_are_tidied_and_survive_calibration),
        SCRATCH_TEST(senseless_override_says_what_is_wrong),
        SCRATCH_TEST(sqlite_running_out_of_memory_is_not_taken_for_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
