/* `xover status` says what a change made stale, and calibration measures only that. */
#include "tests/tuner/harness.h"

#include <stdlib.h>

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
        IN_FOLDER(status_names_a_file_that_is_no_database),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
