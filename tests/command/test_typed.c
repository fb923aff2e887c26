/* Sizes, times, shapes and names are read as people type them, and printed as people read them. */
#include "tests/command/run.h"
#include "tools/command/command.h"
#include "tools/command/names.h"
#include "tools/command/quantity.h"

#include <xover/kernels.h>

#include <math.h>

static void sizes_are_read_exactly(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint64_t value;
    } CASES[] = {{"0", 0},
                 {"1048576", 1 << 20},
                 {"1M", 1000000},
                 {"1Mi", 1 << 20},
                 {"64ki", 65536},
                 {"1.5k", 1500},
                 {"0.5Gi", 1 << 29},
                 {"1.024K", 1024},
                 {"1e6", 1000000},
                 {"1.5E+06", 1500000},
                 {"1024.0", 1024},
                 {"2^20", 1 << 20},
                 {"1_000_000", 1000000},
                 {"1'000'000", 1000000},
                 {"1,048,576", 1 << 20},
                 {"9223372036854775807", INT64_MAX}};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        uint64_t value;
        if (size_read(CASES[i].text, strlen(CASES[i].text), &value))
            fail_msg("%s", xover_last_error());
        assert_int_equal(value, CASES[i].value);
    }
}

static void doubtful_sizes_are_refused_with_the_cause(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"-1", "negative"},         {"1.5", "not a whole"},
        {"1e-1", "not a whole"},    {"9223372036854775808", "too large"},
        {"1e19", "too large"},      {"99999999999999999999", "too large"},
        {"2^64", "too large"},      {"9999999Ti", "too large"},
        {"1,024", "ambiguous"},     {"1,5M", "ambiguous"},
        {"1,2,3", "ambiguous"},     {"1.024", "ambiguous"},
        {"1.000.000", "ambiguous"}, {"4MB", "not bytes"},
        {"4MiB", "not bytes"},      {"010", "starts with 0"},
        {"", "not a number"},       {"many", "not a number"},
        {"1e", "not a number"},     {"1_", "not a number"},
        {"nan", "not a number"},    {"1Q", "not a number"}};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        uint64_t value;
        assert_int_equal(size_read(CASES[i][0], strlen(CASES[i][0]), &value), XOVER_ERROR_ARGUMENT);
        assert_contains(xover_last_error(), CASES[i][1]);
    }
}

static void times_are_read_or_refused(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double seconds;
    } GOOD[] = {{"90", 90},    {"90s", 90},    {"2m", 120},     {" 2 min ", 120},
                {"1m30s", 90}, {"1.5h", 5400}, {"16ms", 0.016}, {"1e2", 100}};
    static const char *const BAD[][2] = {
        {"0", "zero"},           {"-5", "negative"},          {"1:30", "ambiguous"},
        {"1,5", "ambiguous"},    {"1m30", "ambiguous"},       {"", "not a time"},
        {"inf", "not a time"},   {"0x10", "not a time"},      {"2d", "not a time"},
        {"30s1m", "not a time"}, {"1e99", "more than a year"}};
    double seconds;
    for (size_t i = 0; i < COUNT(GOOD); i++) {
        assert_int_equal(duration_read(GOOD[i].text, false, &seconds), XOVER_OK);
        assert_true(fabs(seconds - GOOD[i].seconds) < 1e-12);
    }
    for (size_t i = 0; i < COUNT(BAD); i++) {
        assert_int_equal(duration_read(BAD[i][0], false, &seconds), XOVER_ERROR_ARGUMENT);
        assert_contains(xover_last_error(), BAD[i][1]);
    }
    assert_int_equal(duration_read("16", true, &seconds), XOVER_ERROR_ARGUMENT);
    assert_contains(xover_last_error(), "without a unit");
}

/* The shape in its plain form, or the refusal. */
static const char *read_as(const xover_kernel *kernel, const char *typed)
{
    static char text[SHAPE_TEXT_BYTES];
    struct description *description;
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    assert_int_equal(description_create(kernel, &description), XOVER_OK);
    xover_status status = shape_read(description, typed, shape);
    if (!status)
        shape_format(description, shape, text);
    description_destroy(description);
    return status ? xover_last_error() : text;
}

static void shapes_are_read_in_every_spelling(void **state)
{
    (void)state;
    static const char *const FRAMES[] = {
        "w=1920 h=1080",     "h=1080,w=1920",    " W = 1920, H = 1080 ",
        "1920x1080",         "1920 X 1080",      "1920*1080",
        "1920 1080",         "1920\303\2271080", "w=1.92k;h=1080",
        "w=1920\th=1080\r\n"};
    for (size_t i = 0; i < COUNT(FRAMES); i++)
        assert_string_equal(read_as(xover_copy_rgba_f32_kernel(), FRAMES[i]), "w=1920 h=1080");
    assert_string_equal(read_as(&scale_kernel, "1Mi"), "n=1048576");
    assert_string_equal(read_as(&scale_kernel, "n=1920x1080"), "n=2073600");
    assert_string_equal(read_as(xover_add_i32_kernel(), "1k in_place=true"), "n=1000 in_place=1");
    assert_string_equal(read_as(xover_resize_bgr_u8_kernel(), "1920x1080 640x360"),
                        "src_w=1920 src_h=1080 dst_w=640 dst_h=360");
}

static void doubtful_shapes_are_refused_with_the_cause(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {{"", "lacks w, h; write it like w=1024 h=1024"},
                                           {"w=5", "lacks h"},
                                           {"1M", "ambiguous: it has 1 number for w, h"},
                                           {"w=5 7", "some numbers have a name"},
                                           {"1920,1080", "ambiguous"},
                                           {"0x400", "hexadecimal"},
                                           {"w=5 w=6 h=1", "w is given twice"},
                                           {"w=5 hh=6", "did you mean h? Valid: w, h"},
                                           {"w=-5 h=1", "w: \"-5\" is negative"},
                                           {"w= h=1", "is not a number"},
                                           {"5x", "is not a number"},
                                           {"1Tx1T", "overflows"}};
    for (size_t i = 0; i < COUNT(CASES); i++)
        assert_contains(read_as(xover_copy_rgba_f32_kernel(), CASES[i][0]), CASES[i][1]);
    assert_contains(read_as(&scale_kernel, "1 500"), "ambiguous");
    assert_contains(read_as(&scale_kernel, "1Tx1T"), "too large");
}

static void nearest_name_is_offered_only_when_near(void **state)
{
    (void)state;
    static const char *const NAMES[] = {"add_i32", "resize_bgr_u8", "sum_f32", "show"};
    assert_string_equal(names_nearest("add_i23", NAMES, COUNT(NAMES)), "add_i32");
    assert_string_equal(names_nearest("resize", NAMES, COUNT(NAMES)), "resize_bgr_u8");
    assert_string_equal(names_nearest("shwo", NAMES, COUNT(NAMES)), "show");
    assert_null(names_nearest("banana", NAMES, COUNT(NAMES)));
    assert_int_equal(names_find(" SUM_F32 ", NAMES, COUNT(NAMES)), 2);
    assert_int_equal(names_find("sum", NAMES, COUNT(NAMES)), -1);
}

static void figures_have_three_digits_and_a_unit(void **state)
{
    (void)state;
    assert_string_equal(human_ns(84.04).text, "84 ns");
    assert_string_equal(human_ns(999.7).text, "1 us");
    assert_string_equal(human_ns(1.254e6).text, "1.25 ms");
    assert_string_equal(human_ns(2e12).text, "2000 s");
    assert_string_equal(human_size(0).text, "0");
    assert_string_equal(human_size(4097).text, "4097");
    assert_string_equal(human_size(65536).text, "64Ki");
    assert_string_equal(human_size(65537).text, "65.5k");
    assert_string_equal(human_size(3 << 20).text, "3Mi");
    assert_string_equal(human_size(1e6).text, "1M");
    assert_string_equal(human_size(1920 * 1080).text, "2.07M");
    assert_string_equal(human_bytes(1000).text, "1000 B");
    assert_string_equal(human_bytes(4 << 20).text, "4 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_read_exactly),
        cmocka_unit_test(doubtful_sizes_are_refused_with_the_cause),
        cmocka_unit_test(times_are_read_or_refused),
        cmocka_unit_test(shapes_are_read_in_every_spelling),
        cmocka_unit_test(doubtful_shapes_are_refused_with_the_cause),
        cmocka_unit_test(nearest_name_is_offered_only_when_near),
        cmocka_unit_test(figures_have_three_digits_and_a_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
