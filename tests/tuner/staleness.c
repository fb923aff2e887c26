/* `xover status` says what a change made stale, and calibration measures only that. */
#include "tests/tuner/harness.h"

#include <stdlib.h>
#include <string.h>

#define BOTH "--kernel test.small --kernel test.other"

/* Changes if any of these timings is taken again. */
#define TIMINGS_WHERE(condition) \
    "SELECT CAST(total(median_ns) * 1000 AS INTEGER) FROM timings WHERE " condition

static void expect_state(size_t kernel, const char *state, const char *reason)
{
    assert_string_equal(text_of(output_item("kernels", kernel), "state"), state);
    assert_contains(text_of(output_item("kernels", kernel), "reason"), reason);
}

static void status_goes_from_missing_to_fresh_and_never_writes(void **state)
{
    (void)state;
    expect_xover(1, "status --json " BOTH);
    expect_state(0, "missing", "has not been calibrated");
    assert_false(exists(DATABASE));
    expect_xover(0, "calibrate --kernel test.small");
    expect_xover(1, "status --json " BOTH);
    expect_state(0, "fresh", "(none)");
    expect_state(1, "missing", "has not been calibrated");
    expect_xover(0, "calibrate " BOTH);
    expect_xover(0, "status " BOTH);
}

static void a_second_run_measures_nothing_unless_forced(void **state)
{
    (void)state;
    expect_xover(0, "calibrate " BOTH);
    long before = query_number(TIMINGS_WHERE("1"));
    expect_xover(0, "calibrate " BOTH);
    assert_int_equal(query_number(TIMINGS_WHERE("1")), before);
    expect_xover(0, "calibrate --force " BOTH);
    assert_int_not_equal(query_number(TIMINGS_WHERE("1")), before);
}

static void a_changed_variant_makes_only_its_own_results_stale(void **state)
{
    (void)state;
    setenv("TEST_SLOW", "second", 1);
    expect_xover(0, "calibrate " BOTH);
    long other = query_number(TIMINGS_WHERE("kernel = 'test.other'"));
    long second = query_number(TIMINGS_WHERE("schedule = 'second'"));
    setenv("TEST_VERSION", "2", 1);
    setenv("TEST_SLOW", "first", 1);
    expect_xover(1, "status --json " BOTH);
    expect_state(0, "stale", "the cpu variant second changed");
    expect_state(1, "fresh", "(none)");

    expect_xover(0, "calibrate " BOTH);
    expect_xover(0, "status " BOTH);
    assert_int_equal(query_number(TIMINGS_WHERE("kernel = 'test.other'")), other);
    long renewed = query_number(TIMINGS_WHERE("schedule = 'second'"));
    assert_true(renewed > 0 && renewed != second);
}

static void a_librarys_version_is_part_of_its_variants_key(void **state)
{
    (void)state;
    const char *count = "SELECT count(*) FROM timings WHERE schedule = 'library'";
    expect_xover(0, "calibrate --kernel test.small");
    assert_int_equal(query_number(count), 0);
    setenv("TEST_LIBRARY", "1.0", 1);
    expect_xover(1, "status --json --kernel test.small");
    expect_state(0, "stale", "was absent and is 1.0");
    expect_xover(0, "calibrate --kernel test.small");
    assert_true(query_number(count) > 0);
    setenv("TEST_LIBRARY", "1.1", 1);
    expect_xover(1, "status --json --kernel test.small");
    expect_state(0, "stale", "was 1.0 and is 1.1");
}

static void an_override_survives_and_one_that_cannot_be_followed_is_reported(void **state)
{
    (void)state;
    expect_xover(0, "calibrate " BOTH);
    query("INSERT INTO overrides (kernel, schedule) VALUES (' Test.Small ', 'SECOND')");
    expect_xover(0, "calibrate --force " BOTH);
    assert_int_equal(query_number("SELECT count(*) FROM overrides"), 1);
    expect_xover(0, "status " BOTH);
    query("INSERT INTO overrides (kernel, schedule) VALUES ('test.small', 'third')");
    expect_xover(1, "status --json " BOTH);
    assert_contains(json_string_value(output_item("problems", 0)),
                    "row 2 of overrides cannot be followed");
    assert_contains(json_string_value(output_item("problems", 0)), "third");
}

static void overrides_that_can_never_apply_are_reported(void **state)
{
    (void)state;
    setenv("TEST_SLOPPY", "1", 1);
    expect_xover(0, "calibrate " BOTH);
    query("INSERT INTO overrides (device, machine, profile) "
          "SELECT 'cpu', upper(machine) || char(13), 'default' || char(9) FROM machines");
    expect_xover(0, "status " BOTH);
    expect_xover(0, "explain test.small 100 --json");
    assert_contains(output(), "\"override\"");
    query(
        "INSERT INTO overrides (kernel, schedule) VALUES ('test.small', 'second');"
        "INSERT INTO overrides (device, machine) SELECT 'cpu', substr(machine, 1, 8) FROM machines;"
        "INSERT INTO overrides (device, profile) VALUES ('cpu', 'defualt')");
    expect_xover(1, "status --json " BOTH);
    assert_contains(json_string_value(output_item("problems", 0)),
                    "row 2 of overrides cannot be followed: calibration rejected second on cpu");
    assert_contains(json_string_value(output_item("problems", 1)), "is not the whole fingerprint");
    assert_contains(json_string_value(output_item("problems", 2)),
                    "row 4 of overrides is for the profile \"defualt\"");
}

#define SMALL "--kernel test.small"
#define REJECTED "SELECT schedule FROM rejections"

static void a_change_of_tolerance_rejects_and_clears(void **state)
{
    (void)state;
    setenv("TEST_SLOPPY", "1", 1);
    setenv("TEST_SLOW", "first", 1);
    setenv("TEST_TOLERANCE", "1", 1);
    expect_xover(0, "calibrate " SMALL);
    assert_string_equal(query(REJECTED), "");
    unsetenv("TEST_TOLERANCE");
    expect_xover(1, "status --json " SMALL);
    expect_state(0, "stale", "its tolerance, test ranges or input generator changed");
    expect_xover(0, "calibrate " SMALL);
    assert_string_equal(query(REJECTED), "second");
    assert_string_equal(query("SELECT DISTINCT schedule FROM choices"), "first");
    expect_xover(0, "status " SMALL);

    setenv("TEST_TOLERANCE", "2", 1);
    expect_xover(0, "calibrate " SMALL);
    assert_string_equal(query(REJECTED), "");
    assert_string_equal(query("SELECT DISTINCT schedule FROM choices"), "second");
}

static void other_inputs_cost_verifying_but_no_timing(void **state)
{
    (void)state;
    static const char *const CHANGES[][2] = {
        {"TEST_HIGH", "99"}, {"TEST_SPECIAL", "1"}, {"TEST_ADDEND", "5"}, {"TEST_ADDEND", "6"}};
    expect_xover(0, "calibrate " SMALL);
    long before = query_number(TIMINGS_WHERE("1"));
    for (size_t i = 0; i < sizeof CHANGES / sizeof *CHANGES; i++) {
        setenv(CHANGES[i][0], CHANGES[i][1], 1);
        expect_xover(1, "status --json " SMALL);
        expect_state(0, "stale", "since it was verified");
        expect_xover(0, "calibrate " SMALL);
        expect_xover(0, "status " SMALL);
        assert_int_equal(query_number(TIMINGS_WHERE("1")), before);
    }
}

static void a_rejection_under_one_profile_makes_anothers_choices_stale(void **state)
{
    (void)state;
    setenv("TEST_SLOW", "first", 1);
    expect_xover(0, "calibrate " SMALL);
    setenv("TEST_SLOPPY", "1", 1);
    expect_xover(0, "calibrate --force --profile other " SMALL);
    expect_xover(1, "status --json " SMALL);
    expect_state(0, "stale", "has been rejected since");
    expect_xover(0, "calibrate " SMALL);
    assert_string_equal(query("SELECT DISTINCT schedule FROM choices"), "first");
}

static void verdicts_of_the_first_release_serve_until_they_are_verified_again(void **state)
{
    (void)state;
    setenv("TEST_SLOW", "first", 1);
    expect_xover(0, "calibrate " SMALL);
    query("DROP TABLE verdict_criteria; DROP TABLE busy_timing; DROP TABLE publication_basis");
    setenv("TEST_SLOPPY", "1", 1);
    expect_xover(0, "status --json " SMALL);
    expect_state(0, "fresh", "an earlier release verified it");
    expect_xover(0, "calibrate " SMALL);
    assert_string_equal(query(REJECTED), "second");
    expect_xover(0, "status --json " SMALL);
    expect_state(0, "fresh", "(none)");
}

static void a_fault_at_a_large_shape_is_not_cleared_by_small_trials(void **state)
{
    (void)state;
    setenv("TEST_CRASH_FROM", "100000", 1);
    expect_xover(0, "calibrate --shape n=100000 " SMALL);
    assert_string_equal(query(REJECTED), "second");
    setenv("TEST_TOLERANCE", "1", 1);
    expect_xover(0, "calibrate " SMALL);
    assert_string_equal(query(REJECTED), "second");
    expect_xover(0, "status " SMALL);
}

/* Whether this machine is quiet now is not the test's to say, so both outcomes are checked. */
static void timings_from_a_busy_machine_are_shown_and_taken_again(void **state)
{
    (void)state;
    expect_xover(0, "calibrate " SMALL);
    long count = query_number("SELECT count(*) FROM timings");
    keeps_load = true;
    query("UPDATE timing SET median_ns = 1e6 + 0.5; INSERT INTO busy_timing "
          "SELECT variant, model, profile, shape, schedule, resident FROM timing");
    expect_xover(0, "status --json " SMALL);
    expect_state(0, "fresh", "timed on a busy machine");
    assert_true(json_is_false(json_object_get(output_item("kernels", 0), "settled")));
    expect_xover(0, "calibrate " SMALL);
    assert_contains(errors(), "Took ");
    assert_true(query_number("SELECT count(*) FROM timings") >= count);
    long kept = query_number("SELECT count(*) FROM timing WHERE median_ns = 1e6 + 0.5");
    long marked = query_number("SELECT count(*) FROM busy_timing");
    assert_true(strstr(errors(), "other programs") ? marked >= kept : marked + kept == 0);
}

static void status_names_a_file_that_is_no_database(void **state)
{
    (void)state;
    write_file(DATABASE, "These are somebody's notes, and long enough to be taken for a header.");
    expect_xover(1, "status --json " BOTH);
    expect_state(0, "missing", "cannot be read");
    assert_contains(json_string_value(output_item("problems", 0)), DATABASE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(status_goes_from_missing_to_fresh_and_never_writes),
        IN_FOLDER(a_second_run_measures_nothing_unless_forced),
        IN_FOLDER(a_changed_variant_makes_only_its_own_results_stale),
        IN_FOLDER(a_librarys_version_is_part_of_its_variants_key),
        IN_FOLDER(an_override_survives_and_one_that_cannot_be_followed_is_reported),
        IN_FOLDER(overrides_that_can_never_apply_are_reported),
        IN_FOLDER(a_change_of_tolerance_rejects_and_clears),
        IN_FOLDER(other_inputs_cost_verifying_but_no_timing),
        IN_FOLDER(a_rejection_under_one_profile_makes_anothers_choices_stale),
        IN_FOLDER(verdicts_of_the_first_release_serve_until_they_are_verified_again),
        IN_FOLDER(a_fault_at_a_large_shape_is_not_cleared_by_small_trials),
        IN_FOLDER(timings_from_a_busy_machine_are_shown_and_taken_again),
        IN_FOLDER(status_names_a_file_that_is_no_database),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
