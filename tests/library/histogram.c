/* histogram_u8: known answers, lopsided inputs and bad arguments. */
#include "tests/library/support.h"

#include <sys/mman.h>

enum {
    BINS = 256,
    LONG_RUN = 70001 /* several tiles and work-groups, and more than a 16-bit count */
};

static void check_counts(void **state, size_t n, const uint8_t *in, const uint64_t expected[BINS])
{
    FOR_EACH_CANDIDATE (forced, xover_histogram_u8_kernel(), ALL_DEVICES) {
        _Alignas(uint64_t) char counts[BINS * sizeof *expected + 1]; /* to be used unaligned */
        memset(counts, 0xff, sizeof counts);
        assert_ok(
            xover_histogram_u8_with(*state, n, xover_array(in), xover_array(counts + 1), forced));
        assert_on(forced, memcmp(counts + 1, expected, BINS * sizeof *expected) == 0);
    }
}

static void counts_each_value(void **state)
{
    const uint64_t expected[BINS] = {['a'] = 5, ['b'] = 2, ['c'] = 1, ['d'] = 1, ['r'] = 2};
    check_counts(state, 11, (const uint8_t *)"abracadabra", expected);
}

static void no_input_clears_every_count(void **state)
{
    const uint64_t expected[BINS] = {0};
    check_counts(state, 0, NULL, expected);
}

static void every_byte_may_be_the_same(void **state)
{
    static uint8_t bytes[LONG_RUN];
    static const uint8_t values[] = {0, 64, 191, 255};
    for (size_t i = 0; i < XOVER_COUNT(values); i++) {
        uint64_t expected[BINS] = {0};
        expected[values[i]] = LONG_RUN;
        memset(bytes, values[i], sizeof bytes);
        check_counts(state, LONG_RUN, bytes, expected);
    }
}

/* Variants count a run of one value at a stroke, and must see every way for one to be broken. */
static void one_odd_byte_in_a_run_is_counted(void **state)
{
    static uint8_t bytes[64 * 129];
    memset(bytes, 7, sizeof bytes);
    for (size_t i = 0; i < 64; i++)
        bytes[i * 129] = 200;
    const uint64_t expected[BINS] = {[7] = sizeof bytes - 64, [200] = 64};
    check_counts(state, sizeof bytes, bytes, expected);
}

static void a_count_may_pass_two_to_the_32(void **state)
{
    const size_t n = ((size_t)1 << 32) + 10;
    uint8_t *bytes = sparse_zeros(n);
    bytes[n - 1] = 9;
    uint64_t counts[BINS];
    const xover_call_options one_tile = {.struct_size = sizeof one_tile, .schedule = "threads=1"};
    assert_ok(
        xover_histogram_u8_with(*state, n, xover_array(bytes), xover_array(counts), &one_tile));
    assert_int_equal(counts[0], n - 1);
    assert_int_equal(counts[9], 1);
    munmap(bytes, n);
}

static void bad_arguments_are_named_and_nothing_is_written(void **state)
{
    uint64_t counts[BINS] = {99};
    assert_refused(xover_histogram_u8(*state, 1, NULL, counts), "in is NULL");
    assert_refused(xover_histogram_u8(*state, 1, (const uint8_t *)"", NULL), "counts is NULL");
    assert_refused(xover_histogram_u8(*state, 8, (const uint8_t *)counts, counts), "overlap");
    assert_int_equal(counts[0], 99);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_each_value),
        cmocka_unit_test(no_input_clears_every_count),
        cmocka_unit_test(every_byte_may_be_the_same),
        cmocka_unit_test(one_odd_byte_in_a_run_is_counted),
        cmocka_unit_test(a_count_may_pass_two_to_the_32),
        cmocka_unit_test(bad_arguments_are_named_and_nothing_is_written),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
