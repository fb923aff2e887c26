/* Schedules and shapes: which are legal, and their text. */
#include "src/core/schedule.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void reference(const xover_work *work)
{
    (void)work;
}

static void rows(const xover_work *work, size_t begin, size_t end)
{
    (void)work, (void)begin, (void)end;
}

static const xover_kernel KERNEL = {
    .struct_size = sizeof(xover_kernel),
    .name = "test.image",
    .dimensions = {{.name = "w"}, {.name = "h"}, {.name = "flip", .is_mode = true}},
    .arguments =
        {{.name = "out", .type = XOVER_F32, .access = XOVER_WRITE, .elements = "w", .rows = "h"}},
    .reference = reference,
    .series = {{"default", "w = sqrt(size), h = size / w", 1, 1000}},
    .variants = &(const xover_variant){.name = "rows",
                                       .version = "1",
                                       .function = rows,
                                       .items = "h",
                                       .parameters = {{.name = "tile", .values = "8, 16, 32"},
                                                      {.name = "unroll", .values = "4, 1"}},
                                       .constraint = "tile * unroll <= 64",
                                       .accepts = "w % unroll == 0"},
    .variant_count = 1};

static struct description *description;

static void every_distinct_legal_schedule_is_listed_and_reads_back(void **state)
{
    (void)state;
    struct schedule *schedules, read;
    size_t count;
    char text[SCHEDULE_TEXT_BYTES];
    assert_int_equal(schedule_enumerate(description, 0, 3, &schedules, &count), XOVER_OK);
    /* Five pairs pass the constraint, for two and for three threads; one thread has no tiles. */
    assert_int_equal(count, 5 + 5 + 2);
    for (size_t i = 0; i < count; i++) {
        schedule_format(description, &schedules[i], text);
        assert_true(i > 0 || strcmp(text, "rows threads=1 tile=8 unroll=4") == 0);
        assert_true(schedule_parse(description, XOVER_CPU, text, &read));
        for (size_t k = 0; k < count; k++)
            assert_int_equal(schedule_equal(&read, &schedules[k]), i == k);
    }
    free(schedules);
}

static void a_stored_schedule_must_be_whole_and_legal(void **state)
{
    (void)state;
    const char *wrong[] = {"",
                           "rows",
                           "rows threads=1 tile=8",
                           "other threads=1 tile=8 unroll=1",
                           "rows threads=0 tile=8 unroll=1",
                           "rows threads=-1 tile=8 unroll=1",
                           "rows threads=99999 tile=8 unroll=1",
                           "rows threads=2 tile=9 unroll=1",
                           "rows threads=2 tile=32 unroll=4",
                           "rows threads=2 tile=8 tile=8"};
    struct schedule read;
    for (size_t i = 0; i < XOVER_COUNT(wrong); i++)
        if (schedule_parse(description, XOVER_CPU, wrong[i], &read))
            fail_msg("\"%s\" was accepted", wrong[i]);
    assert_false(schedule_parse(description, XOVER_CUDA, "rows threads=1 tile=8 unroll=1", &read));
}

static void assert_completes(const char *given, uint64_t w, const char *expected)
{
    struct schedule_pattern pattern;
    struct schedule schedule;
    char text[SCHEDULE_TEXT_BYTES] = "nothing";
    assert_int_equal(pattern_parse(given, &pattern), XOVER_OK);
    if (pattern_complete(description, &pattern, 0, (uint64_t[]){w, 1, 0}, 4, &schedule)) {
        assert_true(pattern_matches(description, &pattern, &schedule));
        schedule_format(description, &schedule, text);
    }
    assert_string_equal(text, expected);
}

static void a_pinned_part_is_completed_to_fit_the_shape(void **state)
{
    (void)state;
    assert_completes(NULL, 8, "rows threads=4 tile=8 unroll=4");
    assert_completes(NULL, 7, "rows threads=4 tile=8 unroll=1");
    assert_completes("  ROWS  Tile = 32 ", 8, "rows threads=4 tile=32 unroll=1");
    assert_completes("threads=1", 8, "rows threads=1 tile=8 unroll=4");
    assert_completes("unroll=4", 7, "nothing");
    assert_completes("width=4", 8, "nothing");
}

static void shapes_read_back_and_never_overflow(void **state)
{
    (void)state;
    uint64_t shape[XOVER_MAX_DIMENSIONS], read[XOVER_MAX_DIMENSIONS];
    char text[SHAPE_TEXT_BYTES];
    struct extents extents;
    assert_true(series_shape(description, 0, 1000, shape));
    shape_format(description, shape, text);
    assert_string_equal(text, "w=31 h=32");
    assert_int_equal(shape_parse(description, "w=31 h=32 flip=1", read), XOVER_OK);
    assert_memory_equal(read, ((uint64_t[]){31, 32, 1}), 3 * sizeof *read);
    assert_int_equal(shape_extents(description, read, &extents), XOVER_OK);
    assert_true(extents.size == 31 * 32 && extent_bytes(extents.of[0]) == 31 * 32 * 4);
    assert_int_equal(shape_extents(description, (uint64_t[]){1u << 31, 1u << 30, 0}, &extents),
                     XOVER_ERROR_ARGUMENT);
    assert_non_null(strstr(xover_last_error(), "overflows the size of out"));
    assert_int_equal(shape_extents(description, (uint64_t[]){1, (uint64_t)-5, 0}, &extents),
                     XOVER_ERROR_ARGUMENT);
    assert_non_null(strstr(xover_last_error(), "negative, in h"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_distinct_legal_schedule_is_listed_and_reads_back),
        cmocka_unit_test(a_stored_schedule_must_be_whole_and_legal),
        cmocka_unit_test(a_pinned_part_is_completed_to_fit_the_shape),
        cmocka_unit_test(shapes_read_back_and_never_overflow),
    };
    if (description_create(&KERNEL, &description))
        return print_error("%s\n", xover_last_error()), 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    description_destroy(description);
    return failures;
}
