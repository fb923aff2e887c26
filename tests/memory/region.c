/* Overlap of padded rows, against marking every byte. */
#include "src/memory/region.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The digits of `number` give every small region in turn. */
static struct region numbered(size_t number)
{
    size_t row_bytes = number % 4;
    return (struct region){NULL, number / 4 % 9, row_bytes, number / 36 % 4,
                           row_bytes + number / 144};
}

static uint64_t bytes_of(const struct region *region)
{
    uint64_t marks = 0;
    for (size_t row = 0; row < region->rows; row++)
        for (size_t i = 0; i < region->row_bytes; i++)
            marks |= (uint64_t)1 << (region->begin + row * region->stride + i);
    return marks;
}

static void regions_overlap_only_if_they_have_a_byte_in_common(void **state)
{
    (void)state;
    const size_t count = (size_t)144 * 6;
    for (size_t i = 0; i < count * count; i++) {
        struct region one = numbered(i / count), other = numbered(i % count);
        assert_int_equal(regions_overlap(&one, &other), (bytes_of(&one) & bytes_of(&other)) != 0);
        other.space = &other;
        assert_false(regions_overlap(&one, &other));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_overlap_only_if_they_have_a_byte_in_common),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
