/* xover explain, on made-up results for a kernel whose module is absent. */
#include "tests/command/run.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char *text_of(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "(absent)";
}

static void assert_near(const json_t *object, const char *name, double expected)
{
    double found = json_number_value(json_object_get(object, name));
    if (fabs(found / expected - 1) > 0.1)
        fail_msg("%s is %g, not about %g", name, found, expected);
}

static void assert_decides(const char *line, const char *device, const char *source)
{
    json_t *root = succeed_with_json(line);
    assert_string_equal(text_of(root, "device"), device);
    assert_string_equal(text_of(root, "source"), source);
    json_decref(root);
}

static void cost_comes_in_parts_with_the_runners_up(void **state)
{
    (void)state;
    plant_results("default", "Big");
    json_t *root = succeed_with_json("xover explain test.scale n=1M --json");
    assert_string_equal(text_of(root, "device"), "cuda:0");
    assert_string_equal(text_of(root, "schedule"), "tiled tile=256");
    assert_string_equal(text_of(root, "source"), "measured");
    assert_near(root, "predicted_ns", 520000);
    assert_near(root, "upload_ns", 205000);
    assert_near(root, "run_ns", 110000);
    assert_near(root, "download_ns", 205000);
    const json_t *runner_up = json_array_get(json_object_get(root, "candidates"), 1);
    assert_string_equal(text_of(runner_up, "device"), "cpu");
    assert_near(runner_up, "margin_pct", 92);
    assert_string_equal(text_of(json_object_get(root, "first_call"), "device"), "cpu");
    json_decref(root);
}

static void choice_changes_exactly_where_it_says(void **state)
{
    (void)state;
    plant_results("default", "Big");
    json_t *root = succeed_with_json("xover explain test.scale 1024 --json");
    const json_t *change = json_array_get(json_object_get(root, "changes"), 0);
    assert_string_equal(text_of(change, "direction"), "larger");
    assert_near(change, "size", PLANTED_CROSSOVER);
    long size = lround(json_number_value(json_object_get(change, "size")));
    json_decref(root);
    assert_int_equal(
        strtol(sql("x.db", "SELECT size FROM crossovers WHERE residency = 'host'"), NULL, 10),
        size);
    for (int below = 0; below <= 1; below++) {
        char line[64];
        snprintf(line, sizeof line, "xover explain test.scale %ld --json", size - below);
        assert_decides(line, below ? "cpu" : "cuda:0", "measured");
    }
}

static void text_reads_like_an_answer(void **state)
{
    (void)state;
    plant_results("default", "Big");
    const char *text = succeed("xover explain test.scale 1M");
    assert_fits_page(text);
    assert_contains(text, "test.scale at n=1000000, with data on the host, runs on\n"
                          "  cuda:0  tiled tile=256\nin about 5");
    assert_contains(text, " us: upload 20");
    assert_contains(text, "A first call runs on cpu");
    assert_contains(text, "Runners-up:");
    assert_contains(text, "and below (n=");
    text = succeed("xover explain test.scale 1M --resident ' CUDA:0'");
    assert_contains(text, "with data on cuda:0, runs on");
    assert_null(strstr(text, "first call"));
    assert_contains(succeed("xover explain test.scale 1Ki --device cuda"), " 1/20 ");
}

static void residency_overrides_and_forcing_each_decide(void **state)
{
    (void)state;
    plant_results("default", "Big");
    assert_decides("xover explain test.scale 20k --json", "cpu", "measured");
    assert_decides("xover explain test.scale 20k --json --resident cuda:0", "cuda:0", "measured");
    assert_decides("xover explain test.scale 1M --json --device cpu", "cpu", "forced");
    assert_decides("export XOVER_DEVICE=cpu; xover explain test.scale 1M --json", "cpu", "forced");
    assert_decides("xover explain --module \"$modules/none.so\" --kernel test.scale 1M --json",
                   "cuda:0", "measured");
    sql("x.db",
        "INSERT INTO overrides (kernel, min_size, device) VALUES (' Test.Scale', 9, 'CPU')");
    assert_decides("xover explain test.scale 1M --json", "cpu", "override");
}

static void default_is_explained_with_its_remedy(void **state)
{
    (void)state;
    assert_decides("xover explain add_i32 n=1024 --json", "cpu", "default");
    const struct outcome *outcome = run_shell("echo junk >x.db; xover explain add_i32 n=1024");
    assert_int_equal(outcome->status, 0);
    assert_contains(outcome->out, "the kernel's default");
    assert_contains(outcome->err, "is not an SQLite database");
}

static void bad_question_is_refused(void **state)
{
    (void)state;
    plant_results("default", "Big");
    refuse("xover explain", 2, "KERNEL SHAPE");
    refuse("xover explain test.scael n=1", 2, "did you mean test.scale?");
    refuse("xover explain test.scale", 2, "lacks n");
    refuse("xover explain test.scale m=4", 2, "not one of its dimensions");
    refuse("xover explain test.scale -4", 2, "is negative");
    refuse("xover explain test.scale n=9e18", 2, "overflows");
    refuse("xover explain test.scale n=4 --resident gpu", 2, "cuda");
    refuse("xover explain test.scale n=4 --resident cuda:7", 1, "cuda:7");
    refuse("xover explain test.scale n=4 --profile video", 2, "Valid: default");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(cost_comes_in_parts_with_the_runners_up),
        SCRATCH_TEST(choice_changes_exactly_where_it_says),
        SCRATCH_TEST(text_reads_like_an_answer),
        SCRATCH_TEST(residency_overrides_and_forcing_each_decide),
        SCRATCH_TEST(default_is_explained_with_its_remedy),
        SCRATCH_TEST(bad_question_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
