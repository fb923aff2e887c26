/* What `xover report` reads and writes, and what it refuses; no browser is needed. */
#include "tests/report/planted.h"

#include <stdio.h>

static void page_is_the_only_output(void **state)
{
    (void)state;
    plant_halve(3);
    const char *before = "cp x.db before.db && mkdir out && xover report -o out/page.html";
    assert_string_equal(succeed(before), "");
    assert_string_equal(succeed("cmp x.db before.db && ls -A out"), "page.html\n");
    succeed("xover report -o - | cmp - out/page.html");
    assert_string_equal(succeed("head -c 15 out/page.html; tail -c 8 out/page.html"),
                        "<!DOCTYPE html></html>\n");
}

static void page_names_no_path_or_address(void **state)
{
    plant_halve(3);
    const char *page = succeed("xover report --db \"$PWD/x.db\" -o -");
    assert_null(strstr(page, *state));
    assert_null(strstr(page, "x.db"));
    assert_null(strstr(page, "://"));
}

static void file_keeps_its_link_and_mode(void **state)
{
    (void)state;
    plant_halve(2);
    assert_string_equal(succeed("echo old >page.html && chmod 640 page.html && ln -s page.html link"
                                " && xover report -o link && test -L link && stat -c %a page.html"
                                " && head -n 1 page.html"),
                        "640\n<!DOCTYPE html>\n");
    assert_string_equal(succeed("umask 027 && xover report -o new.html && stat -c %a new.html"),
                        "640\n");
}

static void failed_write_leaves_the_old_page(void **state)
{
    (void)state;
    plant_halve(2);
    refuse("mkdir out && echo old >out/page.html && ulimit -f 8 && xover report -o out/page.html",
           1, "out/page.html cannot be written: File too large");
    assert_string_equal(succeed("ls -A out && cat out/page.html"), "page.html\nold\n");
    refuse("xover report -o nowhere/page.html", 1, "No such file or directory");
    refuse("xover report -o out", 1, "Is a directory");
}

static void database_is_never_overwritten(void **state)
{
    (void)state;
    plant_halve(2);
    succeed("cp x.db before.db && ln -s x.db link.html");
    refuse("xover report -o x.db", 2, "x.db is a database");
    refuse("xover report -o link.html", 2, "link.html is a database");
    succeed("cmp x.db before.db");
}

static void nothing_to_draw_is_explained(void **state)
{
    (void)state;
    refuse("xover report", 2, "-o report.html");
    refuse("xover report -o page.html", 1, "xover calibrate");
    refuse("echo junk >junk.db; xover report --db junk.db -o page.html", 1, "junk.db");
    plant_halve(2);
    refuse("xover report --kernel add_i32 -o page.html", 1, "no results for add_i32");
    refuse("xover report --kernel test.halv -o page.html", 2, "test.halve");
    refuse("xover report --profile cold -o page.html", 2, "a calibrated profile");
    succeed("test ! -e page.html");
}

static void other_machines_and_profiles_are_drawn_when_named(void **state)
{
    (void)state;
    plant_halve(2);
    sql("x.db", "UPDATE machine SET fingerprint = 'd1', cpu = 'Other'; "
                "UPDATE device SET machine = 'd1'; UPDATE publication SET machine = 'd1'");
    refuse("xover report -o -", 1, "--machine d1");
    assert_contains(succeed("xover report --machine d1 -o -"), "kernel-test.halve");
    plant_results("idle", "Big");
    const char *page = succeed("xover report --profile idle -o -");
    assert_contains(page, "kernel-test.scale");
    assert_null(strstr(page, "kernel-test.halve"));
    assert_contains(page, "--machine d1 --profile default");
}

static void kernel_option_selects(void **state)
{
    (void)state;
    plant_halve(2);
    plant_results("default", "Big");
    const char *count = "| grep -c '<section'";
    char line[128];
    snprintf(line, sizeof line, "xover report -o - %s", count);
    assert_string_equal(succeed(line), "2\n");
    snprintf(line, sizeof line, "xover report --kernel test.scale -o - %s", count);
    assert_string_equal(succeed(line), "1\n");
}

static void caveats_are_stated(void **state)
{
    (void)state;
    static const char *const CAVEATS[] = {"first result", "overrides"};
    plant_halve(2);
    for (size_t i = 0; i < COUNT(CAVEATS); i++)
        assert_null(strstr(succeed("xover report -o -"), CAVEATS[i]));
    sql("x.db", "UPDATE publication SET settled = 0; "
                "INSERT INTO overrides (kernel, device) VALUES ('test.halve', 'cpu')");
    for (size_t i = 0; i < COUNT(CAVEATS); i++)
        assert_contains(succeed("xover report -o -"), CAVEATS[i]);
}

static void edited_database_gives_a_page_or_a_reason(void **state)
{
    (void)state;
    static const char *const EDITS[] = {
        "DELETE FROM timing",
        "DELETE FROM transfer",
        "DELETE FROM choice",
        "DELETE FROM contender",
        "DELETE FROM device WHERE backend = 'cpu'",
        "DELETE FROM device WHERE backend = 'cuda'",
        "UPDATE revision SET description = '{}'",
        "UPDATE contender SET points = x'00'",
        "UPDATE contender SET schedule = 'gone'",
        "UPDATE contender SET variant_key = 1 WHERE position = 1",
        "UPDATE choice SET series = 'gone'",
        "UPDATE choice SET low_size = -9e999, high_size = 9e999",
        "UPDATE choice SET low_size = 'a', high_size = -1",
        "UPDATE timing SET size = -1",
        "UPDATE timing SET size = 9e999",
        "UPDATE timing SET median_ns = 9e999 WHERE schedule LIKE '%64'",
        "UPDATE transfer SET median_ns = 1e300",
        "UPDATE publication SET interval_ns = 9e999"};
    plant_halve(3);
    for (size_t i = 0; i < COUNT(EDITS); i++) {
        succeed("cp x.db edited.db");
        sql("edited.db", EDITS[i]);
        const struct outcome *outcome = run_shell("xover report --db edited.db -o page.html");
        if (outcome->status != 0 && (outcome->status != 1 || !strstr(outcome->err, "xover: ")))
            fail_msg("after %s, the status is %d: %s", EDITS[i], outcome->status, outcome->err);
        const char *found = run_shell("grep -oE '.{0,30}\\b(nan|inf)\\b' page.html")->out;
        if (found[0])
            fail_msg("after %s, the page has %.200s", EDITS[i], found);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(page_is_the_only_output),
        SCRATCH_TEST(page_names_no_path_or_address),
        SCRATCH_TEST(file_keeps_its_link_and_mode),
        SCRATCH_TEST(failed_write_leaves_the_old_page),
        SCRATCH_TEST(database_is_never_overwritten),
        SCRATCH_TEST(nothing_to_draw_is_explained),
        SCRATCH_TEST(other_machines_and_profiles_are_drawn_when_named),
        SCRATCH_TEST(kernel_option_selects),
        SCRATCH_TEST(caveats_are_stated),
        SCRATCH_TEST(edited_database_gives_a_page_or_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
