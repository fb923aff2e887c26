/* Formulas give what C gives, and say where they are wrong. */
#include "src/core/formula.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static const char *const NAMES[] = {"a", NULL, "b"};

static int64_t value_of(const char *text, int64_t a, int64_t b)
{
    struct formula formula;
    if (formula_compile(text, NAMES, 3, NULL, &formula))
        fail_msg("%s", xover_last_error());
    int64_t value = formula_value(&formula, (int64_t[]){a, 0, b}, -1);
    formula_free(&formula);
    return value;
}

static void assert_refused(const char *text, const char *words)
{
    struct formula formula;
    assert_int_equal(formula_compile(text, NAMES, 3, NULL, &formula), XOVER_ERROR_DESCRIPTION);
    if (!strstr(xover_last_error(), words))
        fail_msg("%.40s: %s", text, xover_last_error());
}

#pragma GCC diagnostic ignored "-Wparentheses"
#define assert_as_in_c(expression) assert_int_equal(value_of(#expression, a, b), expression)

static void operators_bind_as_in_c(void **state)
{
    (void)state;
    for (int64_t a = -7; a <= 7; a++) {
        for (int64_t b = -5; b <= 5; b += 2) {
            assert_as_in_c(b);
            assert_as_in_c(a - b - 3);
            assert_as_in_c(a + b * 3 - a / b % 4);
            assert_as_in_c(100 / b / b * -(a - 1));
            assert_as_in_c(a < b == b >= 2);
            assert_as_in_c(a > 0 || b > 0 && a != -2);
            assert_as_in_c(!a + 1 <= b);
            assert_as_in_c(a > 3 ? 1 : b > 0 ? a : 3 + b);
        }
    }
}

static void functions_are_exact_over_the_whole_range(void **state)
{
    (void)state;
    const int64_t root = 3037000499, cube_root = 2097151;
    assert_int_equal(value_of("min(a, b) * 10 + max(a, b)", 7, 2), 27);
    assert_int_equal(value_of("ceil_div(a, b)", 8, 4), 2);
    assert_int_equal(value_of("ceil_div(a, b)", 9, 4), 3);
    assert_int_equal(value_of("ceil_div(a, b)", -9, 4), -2);
    assert_int_equal(value_of("ceil_div(a, b)", INT64_MAX, 2), INT64_MAX / 2 + 1);
    assert_int_equal(value_of("sqrt(a * a)", root, 0), root);
    assert_int_equal(value_of("sqrt(a * a - 1)", root, 0), root - 1);
    assert_int_equal(value_of("cbrt(a)", INT64_MAX, 0), cube_root);
    assert_int_equal(value_of("cbrt(a * a * a - 1)", cube_root, 0), cube_root - 1);
    assert_int_equal(value_of("a / b + a % b + ceil_div(a, b)", 5, 0), 0);
}

static void overflow_spreads_except_from_what_c_would_skip(void **state)
{
    (void)state;
    const int64_t huge = INT64_MAX;
    assert_int_equal(value_of("(a + 1) * 0", huge, 0), FORMULA_OVERFLOW);
    assert_int_equal(value_of("min(a * 2, 1)", huge, 0), FORMULA_OVERFLOW);
    assert_int_equal(value_of("(-a - 1) / b", huge, -1), FORMULA_OVERFLOW);
    assert_int_equal(value_of("a * a ? 1 : 2", huge, 0), FORMULA_OVERFLOW);
    assert_int_equal(value_of("sqrt(a)", -1, 0), FORMULA_OVERFLOW);
    assert_int_equal(value_of("b ? a * a : 2", huge, 0), 2);
    assert_int_equal(value_of("b && a * a", huge, 0), 0);
    assert_int_equal(value_of("b || a * a", huge, 1), 1);
}

static void mistakes_are_pointed_at(void **state)
{
    (void)state;
    char nested[200] = "", long_sum[601] = "";
    memset(nested, '(', sizeof nested - 1);
    for (size_t i = 0; i < sizeof long_sum - 2; i++)
        long_sum[i] = i % 2 ? '+' : 'a';
    assert_refused("", "a name or a 64-bit number is missing");
    assert_refused("a * c", "\"c\" is unknown in \"a * c\"; it may use a, b, min");
    assert_refused("a b", "an operator is missing at \"b\"");
    assert_refused("(a + 1", "')' is missing at the end");
    assert_refused("min(a)", "a second argument is missing");
    assert_refused("a ? 1", "':' is missing");
    assert_refused("a * 0.5", "at \".5\"");
    assert_refused("9223372036854775808", "64-bit number");
    assert_refused(nested, "nests too deeply");
    assert_refused(long_sum, "too long");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_in_c),
        cmocka_unit_test(functions_are_exact_over_the_whole_range),
        cmocka_unit_test(overflow_spreads_except_from_what_c_would_skip),
        cmocka_unit_test(mistakes_are_pointed_at),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
