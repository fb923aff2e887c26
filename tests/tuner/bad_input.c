/* Bad input to calibration gets a message that says which, and earlier results are kept. */
#include "tests/tuner/harness.h"

#include <stdlib.h>
#include <string.h>

static void refusals_name_their_cause_and_write_nothing(void **state)
{
    static const struct {
        int exit_status;
        const char *words, *message;
    } CASES[] = {
        {2, "calibrate --kernel test.small --budget 0", "--budget"},
        {2, "calibrate --kernel test.small --device tpu",
         "no usable device \"tpu\"; this machine has cpu"},
        {2, "calibrate --kernel test.small --device cuda:5", "no usable device \"cuda:5\""},
        {2, "calibrate --kernel test.small --cold", "name another profile"},
        {2, "calibrate --kernel test.small --shape w=4", "--shape"},
        {2, "calibrate --kernel test.small --shape n=0", "no work"},
        {1, "calibrate --kernel test.small --shape n=1e15", "too large for memory"},
        {1, "calibrate --kernel test.small --from-trace absent.json", "cannot read absent.json"},
        {1, "calibrate --kernel test.small --from-trace junk.json", "holds no call"},
        {1, "calibrate --kernel test.small --from-trace foreign.json",
         "the first is to their.kernel"},
        {2, "calibrate --kernel test.small --worker /bin/true", "did not hand over"},
        {1, "audit --kernel test.small", "has not been calibrated"},
        {1, "audit", "has no results"},
    };
    (void)state;
    write_file("junk.json", "[\n{\"name\":\"test.sm");
    write_file(
        "foreign.json",
        "[\n{\"name\":\"their.kernel\",\"cat\":\"call\",\"dur\":1,\"args\":{\"shape\":\"n=1\"}}");
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        expect_xover(CASES[i].exit_status, CASES[i].words);
        assert_contains(errors(), CASES[i].message);
        assert_false(exists(DATABASE));
    }
}

static void a_constraint_that_leaves_nothing_is_named(void **state)
{
    (void)state;
    setenv("TEST_CONSTRAINT", "unroll > 1", 1);
    assert_int_not_equal(xover("calibrate --kernel test.other"), 0);
    assert_contains(errors(), "unroll > 1");
    assert_contains(errors(), "leaves no schedule");
    assert_false(exists(DATABASE));
}

static void a_kernel_whose_every_candidate_fails_does_not_stop_the_others(void **state)
{
    (void)state;
    for (int run = 0; run < 2; run++) {
        expect_xover(1, "calibrate --kernel test.doomed --kernel test.small");
        assert_contains(errors(), "test.doomed: every candidate failed, such as cpu writes_half");
        assert_string_equal(query("SELECT DISTINCT kernel FROM choices"), "test.small");
        assert_string_equal(query("SELECT kernel FROM rejections"), "test.doomed");
    }
    expect_xover(1, "status --json --kernel test.doomed");
    assert_contains(text_of(output_item("kernels", 0), "reason"), "every candidate was rejected");
}

static void a_crashing_reference_is_not_blamed_on_a_variant(void **state)
{
    (void)state;
    expect_xover(1, "calibrate --kernel test.broken_reference --kernel test.small");
    assert_contains(errors(),
                    "test.broken_reference: its reference or its input generator crashed");
    assert_int_equal(query_number("SELECT count(*) FROM rejections"), 0);
    assert_string_equal(query("SELECT DISTINCT kernel FROM choices"), "test.small");
}

static void a_forced_run_that_gets_nowhere_keeps_the_earlier_results(void **state)
{
    (void)state;
    expect_xover(0, "calibrate --kernel test.small");
    long timings = query_number("SELECT count(*) FROM timings");
    xover("calibrate --kernel test.small --force --budget 0.000001");
    assert_contains(errors(), "the budget ended");
    assert_int_equal(query_number("SELECT count(*) FROM timings"), timings);
    expect_xover(0, "status --kernel test.small");
}

static void a_file_that_is_no_database_is_never_changed(void **state)
{
    static const char NOTES[] =
        "These are somebody's notes, and long enough to be taken for a header.";
    (void)state;
    write_file(DATABASE, NOTES);
    expect_xover(1, "calibrate --kernel test.small");
    assert_contains(errors(), DATABASE);
    char content[2 * sizeof NOTES] = "";
    FILE *file = fopen(DATABASE, "r");
    assert_non_null(file);
    assert_int_equal(fread(content, 1, sizeof content - 1, file), strlen(NOTES));
    fclose(file);
    assert_string_equal(content, NOTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(refusals_name_their_cause_and_write_nothing),
        IN_FOLDER(a_constraint_that_leaves_nothing_is_named),
        IN_FOLDER(a_kernel_whose_every_candidate_fails_does_not_stop_the_others),
        IN_FOLDER(a_crashing_reference_is_not_blamed_on_a_variant),
        IN_FOLDER(a_forced_run_that_gets_nowhere_keeps_the_earlier_results),
        IN_FOLDER(a_file_that_is_no_database_is_never_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
