/* A trace gives the same totals however it was saved, and whether it is a file or a pipe. */
#include "tuner/traces.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#define CALL(dur, gap)                                                    \
    "{" gap "\"name\":\"add_i32\",\"cat\":\"call\",\"dur\":" #dur "," gap \
    "\"args\":{\"shape\":\"n=5\"}}"

static const char *const LAYOUTS[] = {
    "[\n" CALL(9, "") ",\n" CALL(3, "") "\n]\n",
    "[\r\n" CALL(9, "") ",\r\n" CALL(3, "") ",\r\n{\"name\":\"cut o",
    "[" CALL(9, "") "," CALL(3, "") "]",
    "[\n  " CALL(9, "\n    ") ",\n  " CALL(3, "\n    ") "\n]\n",
    "{\"traceEvents\": [" CALL(9, "\n") "," CALL(3, "\n") "]}"};

static const struct encoding {
    const char *mark;
    size_t unit_bytes, low_byte;
} ENCODINGS[] = {{"", 1, 0}, {"\xef\xbb\xbf", 1, 0}, {"\xff\xfe", 2, 0}, {"\xfe\xff", 2, 1}};

static void write_encoded(int file, const char *text, const struct encoding *encoding)
{
    char bytes[1024] = "";
    size_t length = strlen(encoding->mark);
    memcpy(bytes, encoding->mark, length);
    for (; *text; text++, length += encoding->unit_bytes)
        bytes[length + encoding->low_byte] = *text;
    assert_int_equal(write(file, bytes, length), length);
}

static void assert_holds_both_calls(int file)
{
    char path[32];
    double total_us = 0;
    json_t *totals = json_object();
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    assert_int_equal(trace_add_calls(path, totals), XOVER_OK);
    assert_int_equal(json_unpack(totals, "{s:{s:F!}!}", "add_i32", "n=5", &total_us), 0);
    assert_true(total_us == 12);
    json_decref(totals);
    close(file);
}

static void every_layout_and_encoding_reads_alike_from_a_file_or_a_pipe(void **state)
{
    (void)state;
    for (size_t i = 0; i < XOVER_COUNT(LAYOUTS); i++)
        for (size_t j = 0; j < XOVER_COUNT(ENCODINGS); j++) {
            int file = memfd_create("trace", 0), ends[2];
            write_encoded(file, LAYOUTS[i], &ENCODINGS[j]);
            assert_holds_both_calls(file);
            assert_int_equal(pipe(ends), 0);
            write_encoded(ends[1], LAYOUTS[i], &ENCODINGS[j]);
            close(ends[1]);
            assert_holds_both_calls(ends[0]);
        }
}

static void a_resaved_trace_that_is_not_json_has_its_line_named(void **state)
{
    (void)state;
    char path[32];
    int file = memfd_create("trace", 0);
    json_t *totals = json_object();
    write_encoded(file, "[\n  " CALL(9, "\n") ",\n  oops\n]", &ENCODINGS[1]);
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    assert_int_equal(trace_add_calls(path, totals), XOVER_ERROR_ARGUMENT);
    assert_non_null(strstr(xover_last_error(), "line 5 is not JSON"));
    json_decref(totals);
    close(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_and_encoding_reads_alike_from_a_file_or_a_pipe),
        cmocka_unit_test(a_resaved_trace_that_is_not_json_has_its_line_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
