/* sgemm by one library, named on the command line:
 *
 *     test_sgemm_library DEVICE VARIANT works|absent
 */
#include "tests/library/conventions.h"

static xover_call_options forced = {.struct_size = sizeof forced};

static void every_convention_agrees_with_openblas(void **state)
{
    check_conventions(*state, &forced, 13, 7, 19, -1.5f, 0.5f);
}

static void a_beta_of_zero_hides_nan_in_c(void **state)
{
    check_conventions(*state, &forced, 8, 17, 3, 1, 0);
}

static void the_library_has_a_version(void **state)
{
    (void)state;
    const xover_variant *variant = xover_sgemm_kernel()->variants;
    while (strcmp(variant->name, forced.schedule) != 0)
        variant++;
    const char *version = variant->library_version();
    assert_true(version && strpbrk(version, "0123456789"));
}

enum {
    SIDE = 64 /* of a product that would go to a library */
};

static xover_status double_identity(xover_context *ctx, const xover_call_options *options,
                                    float c[SIDE][SIDE])
{
    static float identity[SIDE][SIDE];
    for (size_t i = 0; i < SIDE; i++)
        identity[i][i] = 1;
    const xover_value factor = xover_rows(identity, sizeof *identity);
    return xover_sgemm_with(ctx, XOVER_ROW_MAJOR, XOVER_NO_TRANSPOSE, XOVER_NO_TRANSPOSE, SIDE,
                            SIDE, SIDE, 2, factor, factor, 0, xover_rows(c, sizeof *c), options);
}

static void forcing_it_fails_cleanly(void **state)
{
    static float c[SIDE][SIDE] = {{99}};
    assert_int_equal(double_identity(*state, &forced, c), XOVER_ERROR_UNAVAILABLE);
    assert_non_null(strstr(xover_last_error(), "BLAS"));
    assert_true(c[0][0] == 99);
}

static void our_own_variant_stands_in(void **state)
{
    static float c[SIDE][SIDE];
    xover_decision decision = {.struct_size = sizeof decision};
    const xover_call_options options = {
        .struct_size = sizeof options, .device = forced.device, .decision = &decision};
    assert_ok(double_identity(*state, &options, c));
    assert_string_not_equal(decision.schedule, forced.schedule);
    assert_true(c[0][0] == 2 && c[0][1] == 0 && c[SIDE - 1][SIDE - 1] == 2);
}

static void an_unforced_call_succeeds(void **state)
{
    static float c[SIDE][SIDE];
    assert_ok(double_identity(*state, NULL, c));
    assert_true(c[0][0] == 2 && c[0][1] == 0 && c[SIDE - 1][SIDE - 1] == 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest when_it_works[] = {
        cmocka_unit_test(every_convention_agrees_with_openblas),
        cmocka_unit_test(a_beta_of_zero_hides_nan_in_c),
        cmocka_unit_test(the_library_has_a_version),
    };
    const struct CMUnitTest when_absent[] = {
        cmocka_unit_test(an_unforced_call_succeeds),
        cmocka_unit_test(our_own_variant_stands_in),
        cmocka_unit_test(forcing_it_fails_cleanly),
    };
    if (argc != 4)
        return 2;
    forced.device = argv[1];
    forced.schedule = argv[2];
    if (strcmp(argv[3], "works") == 0)
        return cmocka_run_group_tests(when_it_works, open_context, close_context);
    return cmocka_run_group_tests(when_absent, open_context, close_context);
}
