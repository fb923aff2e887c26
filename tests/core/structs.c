/* A program of today on a library whose structs have grown. Each of the program's structs ends at
 * a page that cannot be touched, so reading or writing past one is a crash. */
#include "tests/core/later_release.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

static void *before_a_wall(const void *data, size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED && bytes <= page);
    assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
    return memcpy(pages + page - bytes, data, bytes);
}

#define WALLED(type, ...) \
    ((type *)before_a_wall(&(type){.struct_size = sizeof(type), __VA_ARGS__}, sizeof(type)))

/* Each variant leaves its own mark. */
static void fill(const xover_work *work, int32_t mark)
{
    for (size_t i = 0; i < work->shape[0]; i++)
        ((int32_t *)work->arguments[0].data)[i] = mark;
}

static void reference(const xover_work *work)
{
    fill(work, 0);
}

static void first(const xover_work *work, size_t begin, size_t end)
{
    (void)begin, (void)end;
    fill(work, 1);
}

static void second(const xover_work *work, size_t begin, size_t end)
{
    (void)begin, (void)end;
    fill(work, 2);
}

static xover_kernel *walled_kernel(void)
{
    const xover_variant variants[] = {{.name = "first", .version = "1", .function = first},
                                      {.name = "second", .version = "1", .function = second}};
    return WALLED(
        xover_kernel, .name = "test.mark", .dimensions = {{.name = "n"}},
        .arguments = {{.name = "out", .type = XOVER_I32, .access = XOVER_WRITE, .elements = "n"}},
        .reference = reference, .series = {{.name = "default", .min_size = 1, .max_size = 64}},
        .variants = before_a_wall(variants, sizeof variants),
        .variant_count = XOVER_COUNT(variants));
}

static void fields_that_a_program_lacks_are_zero(void **state)
{
    (void)state;
    assert_true(later_kernel_bytes() > sizeof(xover_kernel));
    assert_int_equal(later_field_of_kernel(walled_kernel()), 0);
    assert_int_equal(later_field_of_options(WALLED(xover_calibrate_options, .force = true)), 0);
    assert_int_equal(later_field_of_options(NULL), 0);
}

static void an_earlier_programs_calls_reach_its_own_variants(void **state)
{
    (void)state;
    const xover_kernel *kernel = walled_kernel();
    xover_decision *ran = WALLED(xover_decision, .startup_ns = -1);
    xover_context *ctx;
    int32_t out[4] = {0};
    const xover_value array = xover_array(out);
    assert_int_equal(xover_open(WALLED(xover_options, .database = ""), &ctx), XOVER_OK);
    for (uint64_t call = 0; call < 6; call++) {
        uint64_t n = 3 + call % 2;
        out[n - 1] = 0;
        assert_int_equal(xover_call(ctx, kernel, &n, &array, NULL), XOVER_OK);
        assert_int_equal(out[n - 1], 1);
    }
    const uint64_t n = 4;
    assert_int_equal(xover_call(ctx, kernel, &n, &array,
                                WALLED(xover_call_options, .schedule = "second", .decision = ran)),
                     XOVER_OK);
    assert_int_equal(out[3], 2);
    assert_string_equal(ran->schedule, "second");
    assert_true(ran->struct_size == sizeof *ran && ran->startup_ns == 0);
    assert_int_equal(xover_decide(ctx, kernel, &n, NULL, NULL, ran), XOVER_OK);
    assert_string_equal(ran->schedule, "first");
    xover_close(ctx);
}

static void assert_size_refused(xover_status status, xover_status expected)
{
    assert_int_equal(status, expected);
    assert_non_null(strstr(xover_last_error(), "set it to sizeof"));
}

static void a_size_that_no_release_had_is_refused(void **state)
{
    (void)state;
    xover_options options = {.struct_size = sizeof options - 1, .database = ""};
    xover_decision decision = {.struct_size = sizeof decision - 1};
    xover_call_options call = {.struct_size = sizeof call - 1};
    xover_kernel *kernel = walled_kernel(), *odd = walled_kernel();
    xover_context *ctx;
    int32_t out = 0;
    const xover_value array = xover_array(&out);
    const uint64_t n = 1;
    assert_size_refused(xover_open(&options, &ctx), XOVER_ERROR_ARGUMENT);
    options.struct_size++;
    assert_int_equal(xover_open(&options, &ctx), XOVER_OK);
    assert_size_refused(xover_call(ctx, kernel, &n, &array, &call), XOVER_ERROR_ARGUMENT);
    call = (xover_call_options){.struct_size = sizeof call, .decision = &decision};
    assert_size_refused(xover_call(ctx, kernel, &n, &array, &call), XOVER_ERROR_ARGUMENT);
    assert_size_refused(xover_decide(ctx, kernel, &n, NULL, NULL, &decision), XOVER_ERROR_ARGUMENT);
    for (odd->struct_size = sizeof *odd - 1; odd->struct_size <= sizeof *odd + 1;
         odd->struct_size += 2)
        assert_size_refused(xover_call(ctx, odd, &n, &array, NULL), XOVER_ERROR_DESCRIPTION);
    assert_int_equal(out, 0);
    xover_close(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_that_a_program_lacks_are_zero),
        cmocka_unit_test(an_earlier_programs_calls_reach_its_own_variants),
        cmocka_unit_test(a_size_that_no_release_had_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
