/* A description survives JSON, and a file that is not a good module is refused by its cause. */
#include "src/core/description.h"
#include "tests/command/run.h"
#include "tuner/catalog.h"

#include <xover/kernels.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The caller frees the copy. */
static xover_kernel *assert_survives(const xover_kernel *kernel)
{
    char *json = catalog_to_json(kernel);
    xover_kernel *copy;
    if (catalog_from_json(json, &copy))
        fail_msg("%s", xover_last_error());
    struct description *before, *after;
    assert_int_equal(description_create(kernel, &before), XOVER_OK);
    assert_int_equal(description_create(copy, &after), XOVER_OK);
    assert_int_equal(before->signature, after->signature);
    assert_int_equal(before->revision, after->revision);
    assert_int_equal(before->default_count, after->default_count);
    char *again = catalog_to_json(copy);
    assert_string_equal(json, again);
    free(json);
    free(again);
    description_destroy(before);
    description_destroy(after);
    return copy;
}

static void every_built_in_kernel_keeps_its_keys(void **state)
{
    (void)state;
    const xover_kernel *const *kernels = xover_builtin_kernels();
    assert_non_null(kernels[0]);
    for (; *kernels; kernels++)
        catalog_free(assert_survives(*kernels));
}

static void a_description_in_a_version_1_database_keeps_its_keys(void **state)
{
    (void)state;
    restore_version_1("x.db");
    xover_kernel *kernel;
    struct description *description;
    if (catalog_from_json(sql("x.db", "SELECT description FROM revision JOIN publication"
                                      " ON revision = revision.id WHERE kernel = 'sum_f32'"),
                          &kernel))
        fail_msg("%s", xover_last_error());
    assert_int_equal(description_create(kernel, &description), XOVER_OK);
    char keys[64];
    snprintf(keys, sizeof keys, "%lld|%lld", (long long)description->signature,
             (long long)description->revision);
    assert_string_equal(
        sql("x.db", "SELECT signature, revision FROM publication WHERE kernel = 'sum_f32'"), keys);
    description_destroy(description);
    catalog_free(kernel);
}

static void what_json_cannot_say_survives_too(void **state)
{
    (void)state;
    xover_variant variants[] = {scale_kernel.variants[0], scale_kernel.variants[1]};
    xover_kernel kernel = scale_kernel;
    kernel.variants = variants;
    kernel.arguments[0].low = -INFINITY;
    kernel.relative_tolerance = 0.1;
    variants[1].source = "/* caf\xe9, in Latin-1 */";
    variants[1].launches[0].groups[2] = "2";
    variants[1].version = "";
    xover_kernel *copy = assert_survives(&kernel);
    assert_string_equal(copy->variants[1].source, variants[1].source);
    assert_null(copy->variants[1].launches[0].groups[1]);
    assert_true(copy->arguments[0].low == -INFINITY && copy->relative_tolerance == 0.1);
    catalog_free(copy);
}

static void wrong_json_is_refused(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"", "not JSON"},
        {"[]", "wrong kind"},
        {"{\"name\": 7}", "wrong kind"},
        {"{\"series\": [{}, {}, {}, {}, {}, {}, {}, {}, {}]}", "wrong kind"},
        {"{\"name\": \"a.b\"}", "variants"},
    };
    for (size_t i = 0; i < COUNT(CASES); i++) {
        xover_kernel *kernel;
        assert_int_equal(catalog_from_json(CASES[i][0], &kernel), XOVER_ERROR_DESCRIPTION);
        assert_contains(xover_last_error(), CASES[i][1]);
        assert_null(kernel);
    }
}

static void module_in_the_current_folder_is_found(void **state)
{
    (void)state;
    json_t *root = succeed_with_json(
        "cp \"$modules/none.so\" mine.so && xover kernels --module mine.so --json");
    const char *name, *dimension;
    assert_int_equal(
        json_unpack(root, "{s[{ss s[s!]}!]}", "kernels", "kernel", &name, "dimensions", &dimension),
        0);
    assert_string_equal(name, "test.scale");
    assert_string_equal(dimension, "n");
    json_decref(root);
}

static void bad_module_is_refused_by_its_cause(void **state)
{
    (void)state;
    refuse("xover kernels --module absent.so", 1, "No such file");
    refuse("echo text >a.so; xover kernels --module a.so", 1, "not a shared library");
    refuse("xover kernels --module .", 1, "not a shared library");
    refuse("head -c 3000 \"$modules/none.so\" >a.so; xover kernels --module a.so", 1, "cut short");
    refuse("xover kernels --module \"$modules/no_list.so\"", 1, "lacks xover_module_kernels");
    refuse("xover kernels --module \"$modules/newer_layout.so\"", 1, "built for a newer xover");
    refuse("xover kernels --module \"$modules/newer_function.so\"", 1, "built for a newer xover");
    refuse("xover kernels --module \"$modules/no_reference.so\"", 1, "reference is missing");
    refuse(
        "cp \"$modules/none.so\" b.so; xover kernels --module b.so --module \"$modules/none.so\"",
        2, "both have a kernel named test.scale");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_built_in_kernel_keeps_its_keys),
        SCRATCH_TEST(a_description_in_a_version_1_database_keeps_its_keys),
        cmocka_unit_test(what_json_cannot_say_survives_too),
        cmocka_unit_test(wrong_json_is_refused),
        SCRATCH_TEST(module_in_the_current_folder_is_found),
        SCRATCH_TEST(bad_module_is_refused_by_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
