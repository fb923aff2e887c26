/* Help, wrong usage and merging, through the real command. */
#include "tests/command/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void version_is_the_librarys(void **state)
{
    (void)state;
    assert_contains(succeed("xover --version"), xover_version());
}

static void assert_options_are_in(const char *help, const char *manual)
{
    for (const char *at = strstr(help, "\n  --"); at; at = strstr(at + 1, "\n  --")) {
        char option[32];
        snprintf(option, sizeof option, "`%.*s", (int)strcspn(at + 3, " "), at + 3);
        if (!strstr(manual, option))
            fail_msg("docs/command.md lacks %s", option + 1);
    }
}

static void every_command_has_help_that_the_manual_covers(void **state)
{
    (void)state;
    struct bytes manual = read_bytes(SOURCE_FOLDER "/docs/command.md");
    char *overview = strdup(succeed("xover --help"));
    assert_fits_page(overview);
    size_t commands = 0;
    for (char *at = strstr(overview, "\n  "); at; at = strstr(at + 1, "\n  "), commands++) {
        char line[64], usage[64];
        int length = (int)strcspn(at + 3, " ");
        snprintf(line, sizeof line, "xover %.*s --help", length, at + 3);
        snprintf(usage, sizeof usage, "xover %.*s", length, at + 3);
        const char *help = succeed(line);
        assert_contains(help, usage);
        assert_fits_page(help);
        assert_non_null(strstr((char *)manual.data, usage));
        assert_options_are_in(help, (char *)manual.data);
    }
    assert_true(commands >= 8);
    free(overview);
    free(manual.data);
}

static void wrong_usage_names_the_cause_and_writes_nothing(void **state)
{
    (void)state;
    refuse("xover", 2, "Usage: xover COMMAND");
    refuse("xover calibrat", 2, "did you mean calibrate? Valid: devices, kernels");
    refuse("xover --db a.db show", 2, "Options follow the command's name");
    refuse("xover calibrate --budgte 5", 2, "did you mean --budget?");
    refuse("xover show --force", 2, "\"--force\" is not an option of show");
    refuse("xover show --db", 2, "--db needs a value");
    refuse("xover show --db --json", 2, "--db needs a value");
    refuse("xover show --json=yes", 2, "--json takes no value");
    refuse("xover show --db a --db=b", 2, "--db is given twice");
    refuse("xover show add_i32", 2, "name a kernel with --kernel");
    refuse("xover calibrate --kernel add_i23", 2, "did you mean add_i32? Valid: ");
    refuse("xover calibrate --kernel my.blur", 2, "need --module");
    refuse("xover calibrate --budget 0", 2, "--budget: \"0\" is zero");
    refuse("xover calibrate --budget -3", 2, "is negative");
    refuse("xover calibrate --profile video --interval 16", 2, "without a unit");
    refuse("xover calibrate --profile 'a b'", 2, "letters, digits");
    refuse("xover audit --shapes 0", 2, "at least 1");
    refuse("xover merge", 2, "OTHER.db");
    assert_int_not_equal(access("x.db", F_OK), 0);
}

static void output_that_cannot_be_written_is_a_failure(void **state)
{
    (void)state;
    refuse("xover kernels >/dev/full", 1, "could not be written");
}

static void kernels_are_listed_as_named(void **state)
{
    (void)state;
    assert_fits_page(succeed("xover kernels"));
    json_t *root = succeed_with_json("xover kernels --json --kernel=COPY_RGBA_F32 --kernel add_i32 "
                                     "--kernel copy_rgba_f32");
    const char *first, *w, *h, *mode;
    assert_int_equal(json_unpack(root, "{s[{ss s[ss!]}{s[s!]}!]}", "kernels", "kernel", &first,
                                 "dimensions", &w, &h, "modes", &mode),
                     0);
    assert_string_equal(first, "copy_rgba_f32");
    assert_string_equal(h, "h");
    assert_string_equal(mode, "in_place");
    json_decref(root);
}

static void merge_says_what_it_added(void **state)
{
    (void)state;
    make_database("a.db");
    assert_contains(succeed("xover merge a.db"), "machines: 1, kernels: 1, timings: 6");
    assert_contains(succeed("xover merge a.db"), "a.db: nothing new");
    json_t *root = succeed_with_json("xover merge --json --db new/y.db a.db x.db");
    int first, second;
    assert_int_equal(
        json_unpack(root, "{s[{si}{si}]}", "merged", "timings", &first, "timings", &second), 0);
    assert_true(first == 6 && second == 0);
    json_decref(root);
}

static void one_bad_file_stops_the_whole_merge(void **state)
{
    (void)state;
    make_database("a.db");
    refuse("head -c 9000 a.db >b.db; xover merge a.db b.db", 1, "b.db is damaged");
    assert_int_not_equal(access("x.db", F_OK), 0);
    refuse("echo notes >notes.txt; xover merge --db notes.txt a.db", 1, "not an SQLite database");
    assert_string_equal(succeed("cat notes.txt"), "notes\n");
    refuse("unset XOVER_DB HOME XDG_DATA_HOME; xover merge a.db", 1, "set XOVER_DB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(version_is_the_librarys),
        SCRATCH_TEST(every_command_has_help_that_the_manual_covers),
        SCRATCH_TEST(wrong_usage_names_the_cause_and_writes_nothing),
        SCRATCH_TEST(output_that_cannot_be_written_is_a_failure),
        SCRATCH_TEST(kernels_are_listed_as_named),
        SCRATCH_TEST(merge_says_what_it_added),
        SCRATCH_TEST(one_bad_file_stops_the_whole_merge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
