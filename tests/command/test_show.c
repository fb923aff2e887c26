/* xover show, on made-up results for a kernel whose module is absent. */
#include "tests/command/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void answer_comes_first_and_fits_the_page(void **state)
{
    (void)state;
    char name[301] = {0};
    memset(name, 'G', sizeof name - 1);
    plant_results("default", name);
    const char *text = succeed("xover show");
    assert_fits_page(text);
    assert_contains(text, "test.scale\n  With data on the host, cpu wins at the smallest sizes, "
                          "cuda:0 from 4");
    assert_contains(text, "series default, data on cuda:0");
    assert_contains(text, "cuda:0    tiled tile=256");
    assert_contains(text, "starts in 200 ms");
    assert_contains(text, "Candidates rejected: 1");
    assert_contains(text, "Not calibrated: index_squares_i32");
    assert_null(strstr(succeed("xover show --kernel add_i32"), "test.scale"));
}

static void json_has_the_crossover_and_its_uncertainty(void **state)
{
    (void)state;
    plant_results("default", "Big");
    json_t *root = succeed_with_json("xover show --json --kernel test.scale");
    double size, low, high;
    const char *above, *reason;
    assert_int_equal(json_unpack(root, "{s[{s[{sF sF sF ss}] s[{ss}!]}!]}", "kernels", "crossovers",
                                 "size", &size, "low_size", &low, "high_size", &high,
                                 "above_device", &above, "rejections", "reason", &reason),
                     0);
    assert_in_range((uint64_t)size, PLANTED_CROSSOVER * 9 / 10, PLANTED_CROSSOVER * 11 / 10);
    assert_true(low <= size && size <= high && low < high);
    assert_string_equal(above, "cuda:0");
    assert_string_equal(reason, "out[3] is 0, not 9");
    json_decref(root);
}

static void only_a_terminal_gets_colour(void **state)
{
    (void)state;
    plant_results("default", "Big");
    assert_null(strchr(succeed("xover show"), '\033'));
    assert_contains(run_on_terminal("xover show")->out, "\033[1mtest.scale\033[0m");
    const char *plain = run_on_terminal("export NO_COLOR=1; xover show")->out;
    assert_contains(plain, "test.scale");
    assert_null(strchr(plain, '\033'));
}

static void names_from_the_database_stay_text(void **state)
{
    (void)state;
    plant_results("default", "Big\033[2J \xff\"%s");
    assert_contains(succeed("xover show"), "Big?[2J \xff\"%s");
    json_t *root = succeed_with_json("xover show --json");
    const char *name;
    assert_int_equal(json_unpack(root, "{s[{}{ss}]}", "devices", "name", &name), 0);
    assert_string_equal(name, "Big\033[2J ?\"%s");
    json_decref(root);
}

static void profiles_and_machines_are_chosen_by_name(void **state)
{
    (void)state;
    plant_results("video", "Big");
    assert_contains(succeed("xover show --profile video"), "cuda:0 from");
    assert_null(strstr(succeed("xover show"), "cuda:0 from"));
    refuse("xover show --profile vidoe", 2, "did you mean video? Valid: default, video");
    struct store *store = open_desk("x.db");
    publish_sample(store, "add_i32", 10);
    store_close(store);
    assert_contains(succeed("xover show --machine 000000000"), "cuda:0 from 5000.");
    refuse("xover show --machine zz", 2, DESK.fingerprint);
}

static void having_nothing_to_show_says_why(void **state)
{
    (void)state;
    refuse("xover show", 1, "x.db does not exist; run `xover calibrate`");
    assert_int_not_equal(access("x.db", F_OK), 0);
    make_database("x.db");
    refuse("xover show", 1, "no results for this machine");
    refuse("echo junk >x.db; xover show", 1, "is not an SQLite database");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(answer_comes_first_and_fits_the_page),
        SCRATCH_TEST(json_has_the_crossover_and_its_uncertainty),
        SCRATCH_TEST(only_a_terminal_gets_colour),
        SCRATCH_TEST(names_from_the_database_stay_text),
        SCRATCH_TEST(profiles_and_machines_are_chosen_by_name),
        SCRATCH_TEST(having_nothing_to_show_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
