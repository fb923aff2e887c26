/* Merging is a union in which the better-founded result wins, or it is nothing. */
#include "tests/db/fixture.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static struct store_merged merge(const char *path, const char *other)
{
    char error[STORE_ERROR_BYTES];
    struct store_merged merged = {0};
    struct bytes before = read_bytes(other);
    struct store *store = store_open(path, STORE_WRITE, error);
    if (!store || !store_merge(store, other, &merged))
        fail_msg("%s", store ? store_error(store) : error);
    store_close(store);
    assert_file_is(other, before);
    free(before.data);
    assert_string_equal(sql(path, "PRAGMA foreign_key_check; PRAGMA integrity_check"), "ok");
    return merged;
}

static void assert_merge_changes_nothing(const char *path, const char *other)
{
    struct bytes before = read_bytes(path);
    struct store_merged merged = merge(path, other);
    assert_int_equal(merged.machines + merged.kernels + merged.timings + merged.overrides, 0);
    assert_file_is(path, before);
    free(before.data);
}

static float first_time(const char *path, const struct store_machine *machine)
{
    struct snapshot *snapshot = load_machine(path, machine);
    assert_string_equal(snapshot->problem, "");
    assert_int_equal(snapshot->kernel_count, 1);
    float ns = snapshot->kernels[0].contenders[0].points[0].run_ns;
    snapshot_free(snapshot);
    return ns;
}

static void unlike_machines_end_up_side_by_side(void **state)
{
    (void)state;
    struct store_machine server = {"5e", "Model 7, avx512, 64 cores", "10de:0002", "nvidia 1"};
    struct store *store = open_machine("b.db", &server, (struct store_device[]){CPU, SMALL_GPU}, 2);
    assert_true(store_put_broken_icds(store, &(struct store_broken_icd){"/a.icd", "hung"}, 1));
    publish_sample(store, "scale", 20);
    store_close(store);
    make_database("a.db");

    struct store_merged merged = merge("all.db", "a.db");
    assert_true(merged.machines == 1 && merged.kernels == 1);
    assert_true(merged.timings == 6 && merged.overrides == 1);
    merge("all.db", "b.db");
    assert_true(first_time("all.db", &DESK) == 10 && first_time("all.db", &server) == 20);
    assert_string_equal(sql("all.db", "SELECT (SELECT count(*) FROM timings), (SELECT count(*) "
                                      "FROM transfers), (SELECT path FROM broken_icds)"),
                        "12|3|/a.icd");
    size_t bytes;
    void *image = snapshot_load_image("all.db", SAMPLE_IMAGE, &bytes);
    assert_non_null(image);
    free(image);
    assert_merge_changes_nothing("all.db", "a.db");
    assert_merge_changes_nothing("all.db", "b.db");
    assert_merge_changes_nothing("all.db", "all.db");
}

static void calibrate(const char *path, double ns, int samples, bool is_settled)
{
    struct sample sample;
    sample_init(&sample, "scale", ns);
    sample.publication.is_settled = is_settled;
    for (size_t i = 0; i < COUNT(sample.timings); i++)
        sample.timings[i].time.samples = samples;
    struct store *store = open_desk(path);
    publish(store, &sample);
    store_close(store);
}

static void more_samples_win_in_either_order(void **state)
{
    (void)state;
    calibrate("careful.db", 10, 21, true);
    calibrate("hasty.db", 20, 3, true);
    merge("one.db", "careful.db");
    merge("one.db", "hasty.db");
    merge("hasty.db", "careful.db");
    assert_true(first_time("one.db", &DESK) == 10 && first_time("hasty.db", &DESK) == 10);
    const char *query = "SELECT min(median_ns), min(samples), count(*) FROM timings";
    assert_string_equal(sql("one.db", query), "10.0|21|6");
    assert_string_equal(sql("hasty.db", query), "10.0|21|6");
}

static void settled_result_beats_a_first_one(void **state)
{
    (void)state;
    calibrate("settled.db", 10, 3, true);
    calibrate("first.db", 20, 21, false);
    merge("settled.db", "first.db");
    assert_true(first_time("settled.db", &DESK) == 10);
}

static void rejection_unseats_a_winner(void **state)
{
    (void)state;
    calibrate("trusting.db", 10, 21, true);
    struct sample sample;
    sample_init(&sample, "scale", 20);
    sample.verdicts[0].rejection = "crashed";
    sample.publication.contender_count = sample.publication.choice_count = 1;
    struct store *store = open_desk("wary.db");
    publish(store, &sample);
    store_close(store);
    merge("wary.db", "trusting.db");
    assert_true(first_time("wary.db", &DESK) == 20);
    merge("trusting.db", "wary.db");
    assert_true(first_time("trusting.db", &DESK) == 20);
    assert_merge_changes_nothing("trusting.db", "wary.db");
}

static void calibrate_busily(const char *path)
{
    struct sample sample;
    sample_init(&sample, "scale", 20);
    sample.publication.is_busy = true;
    for (size_t i = 0; i < COUNT(sample.timings); i++) {
        sample.timings[i].time.samples = 64;
        sample.timings[i].time.is_busy = true;
    }
    struct store *store = open_desk(path);
    publish(store, &sample);
    store_close(store);
}

static void quiet_results_beat_busy_ones_in_either_order(void **state)
{
    (void)state;
    const char *query = "SELECT min(median_ns), (SELECT count(*) FROM busy_timing) FROM timings";
    calibrate("quiet.db", 10, 3, true);
    calibrate_busily("busy.db");
    struct store_merged merged = merge("quiet.db", "busy.db");
    assert_int_equal(merged.kernels + merged.timings, 0);
    assert_string_equal(sql("quiet.db", query), "10.0|0");
    merge("all.db", "busy.db");
    assert_string_equal(sql("all.db", query), "20.0|6");
    merge("all.db", "quiet.db");
    assert_string_equal(sql("all.db", query), "10.0|0");
    assert_true(first_time("all.db", &DESK) == 10);
}

static void verify_by(const char *path, uint64_t criteria, const char *rejection)
{
    struct sample sample;
    sample_init(&sample, "scale", 10);
    sample.verdicts[0].criteria = sample.verdicts[1].criteria = criteria;
    sample.verdicts[1].rejection = rejection;
    struct store *store = open_desk(path);
    publish(store, &sample);
    store_close(store);
}

static void criteria_stay_with_the_verdict_that_wins(void **state)
{
    (void)state;
    const char *query = "SELECT criteria FROM verdict_criteria ORDER BY schedule";
    verify_by("lenient.db", 1, NULL);
    verify_by("strict.db", 2, "wrong");
    assert_merge_changes_nothing("strict.db", "strict.db");
    merge("strict.db", "lenient.db");
    assert_string_equal(sql("strict.db", query), "2\n2");
    merge("lenient.db", "strict.db");
    assert_string_equal(sql("lenient.db", query), "1\n2");
}

/* Each letter is a row, the oldest first. */
static void pin(const char *path, const char *letters)
{
    store_close(open_desk(path));
    sql(path, "DELETE FROM overrides");
    for (; *letters; letters++) {
        char statement[64];
        snprintf(statement, sizeof statement, "INSERT INTO overrides (schedule) VALUES ('%c')",
                 *letters);
        sql(path, statement);
    }
}

static void overrides_keep_their_order(void **state)
{
    (void)state;
    static const char *const CASES[][3] = {
        {"a", "aba", "aba"}, {"a", "ba", "ba"},  {"ab", "aba", "aba"},      {"ab", "a", "ab"},
        {"ab", "ba", "ab"},  {"", "cab", "cab"}, {"xay", "bcad", "xbcayd"}, {"ab", "bca", "cab"}};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        pin("x.db", CASES[i][0]);
        pin("other.db", CASES[i][1]);
        assert_int_equal(merge("x.db", "other.db").overrides,
                         strlen(CASES[i][2]) - strlen(CASES[i][0]));
        assert_string_equal(sql("x.db", "SELECT group_concat(schedule, '') FROM "
                                        "(SELECT schedule FROM overrides ORDER BY rowid)"),
                            CASES[i][2]);
        assert_merge_changes_nothing("x.db", "other.db");
    }
}

static void full_disk_leaves_no_journal(void **state)
{
    (void)state;
    make_database("x.db");
    make_database("other.db");
    /* Enough that SQLite writes to the file before the commit. */
    sql("other.db", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100)"
                    "INSERT INTO overrides (schedule) SELECT i || hex(zeroblob(20000)) FROM n");
    struct store *store = open_desk("x.db");
    struct bytes before = read_bytes("x.db");
    struct store_merged merged;
    struct rlimit roomy;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &roomy), 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2 * before.count, roomy.rlim_max});
    bool is_merged = store_merge(store, "other.db", &merged);
    setrlimit(RLIMIT_FSIZE, &roomy);
    assert_false(is_merged);
    assert_contains(store_error(store), "x.db cannot be written: the disk");
    store_close(store);
    assert_int_not_equal(access("x.db-journal", F_OK), 0);
    assert_file_is("x.db", before);
    free(before.data);
}

static void the_file_at_fault_is_named(void **state)
{
    (void)state;
    struct store_merged merged;
    make_database("other.db");
    sql("other.db", "ALTER TABLE overrides ADD note; ALTER TABLE timing ADD note");
    struct store *store = open_desk("x.db");
    assert_false(store_merge(store, "other.db", &merged));
    assert_contains(store_error(store), "other.db has tables or rows that xover did not write");
    sql("other.db", "ALTER TABLE timing DROP note");
    assert_true(store_merge(store, "other.db", &merged));
    sql("x.db", "DROP TABLE transfer");
    assert_false(store_merge(store, "other.db", &merged));
    assert_contains(store_error(store), "x.db is damaged");
    store_close(store);
}

static void clashing_labels_stay_with_their_hardware(void **state)
{
    (void)state;
    make_database("a.db");
    struct store_device small_only[] = {CPU, SMALL_GPU};
    small_only[1].label = "cuda:0";
    struct store *store = open_machine("b.db", &DESK, small_only, 2);
    publish_sample(store, "other", 20);
    store_close(store);
    merge("a.db", "b.db");
    assert_string_equal(sql("a.db", "SELECT kernel, device, name FROM crossovers JOIN devices "
                                    "ON device = above_device ORDER BY 1"),
                        "other|cuda:1|Small\nscale|cuda:0|Big");
    assert_merge_changes_nothing("a.db", "b.db");
}

static void assert_refused(struct store *store, const char *other, const char *cause)
{
    struct bytes before = read_bytes("x.db");
    struct store_merged merged;
    char error[STORE_ERROR_BYTES];
    assert_false(store_check(other, error));
    assert_contains(error, cause);
    assert_false(store_merge(store, other, &merged));
    assert_contains(store_error(store), cause);
    assert_file_is("x.db", before);
    free(before.data);
}

static void damaged_file_is_refused_with_no_change(void **state)
{
    (void)state;
    static const char *const EDITS[] = {
        "UPDATE contender SET points = zeroblob(length(points))",
        "UPDATE image SET checksum = 1",
        "DELETE FROM machine",
        "UPDATE timing SET samples = 'many'",
        "DROP TABLE transfer",
    };
    make_database("whole.db");
    struct bytes whole = read_bytes("whole.db");
    struct store *store = open_desk("x.db");
    for (size_t i = 0; i < COUNT(EDITS); i++) {
        write_bytes("other.db", whole.data, whole.count);
        sql("other.db", EDITS[i]);
        assert_refused(store, "other.db", "other.db is damaged");
    }
    write_bytes("other.db", whole.data, whole.count / 2);
    assert_refused(store, "other.db", "other.db is damaged");
    write_bytes("other.db", "", 0);
    assert_refused(store, "other.db", "other.db is empty");
    sql("other.db", "CREATE TABLE notes (text)");
    assert_refused(store, "other.db", "another program's");
    assert_refused(store, "absent.db", "absent.db does not exist");
    struct store_merged merged;
    assert_true(store_merge(store, "whole.db", &merged));
    store_close(store);
    free(whole.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(unlike_machines_end_up_side_by_side),
        SCRATCH_TEST(more_samples_win_in_either_order),
        SCRATCH_TEST(settled_result_beats_a_first_one),
        SCRATCH_TEST(rejection_unseats_a_winner),
        SCRATCH_TEST(quiet_results_beat_busy_ones_in_either_order),
        SCRATCH_TEST(criteria_stay_with_the_verdict_that_wins),
        SCRATCH_TEST(overrides_keep_their_order),
        SCRATCH_TEST(full_disk_leaves_no_journal),
        SCRATCH_TEST(the_file_at_fault_is_named),
        SCRATCH_TEST(clashing_labels_stay_with_their_hardware),
        SCRATCH_TEST(damaged_file_is_refused_with_no_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
