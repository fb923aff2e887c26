/* A hand-written description that is incomplete or contradicts itself is refused by its field. */
#include <xover/describe.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum {
    X,
    FACTOR,
    Y
};

enum {
    LOOP,
    SOURCE,
    CALLBACK,
    VARIANT_COUNT
};

static void scale(const xover_work *work, size_t begin, size_t end)
{
    const float *x = work->arguments[X].data;
    float *y = work->arguments[Y].data;
    for (size_t i = begin; i < end; i++)
        y[i] = work->arguments[FACTOR].f32 * x[i];
}

static void reference(const xover_work *work)
{
    scale(work, 0, work->shape[0]);
}

static xover_status callback(const xover_work *work)
{
    reference(work);
    return XOVER_OK;
}

static void teardown(void *state)
{
    (void)state;
}

static const xover_variant good_variants[VARIANT_COUNT] = {
    {"loop", XOVER_CPU, "1", .function = scale, .items = "n"},
    {"plain", XOVER_OPENCL, .source = "never compiled",
     .parameters = {{.name = "tile_w", .values = "64, 256"}},
     .launches = {{"scale", .groups = {"ceil_div(n, tile_w)"}, .group_size = {"tile_w"}}}},
    {"library", XOVER_CPU, "1", .callback = callback},
};

static const xover_kernel good_kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "test.scale",
    .dimensions = {{.name = "n"}, {.name = "in_place", .is_mode = true}},
    .arguments = {[X] = {"x", XOVER_F32, XOVER_READ, .elements = "n"},
                  [FACTOR] = {.name = "factor", .type = XOVER_F32},
                  [Y] = {"y", XOVER_F32, XOVER_WRITE, "n", .in_place_of = "x"}},
    .reference = reference,
    .series = {{.name = "default", .min_size = 1, .max_size = 1024}},
    .defaults = {{.when = "n < 100", .device = "cpu", .schedule = "library"}},
    .variant_count = VARIANT_COUNT,
};

static xover_kernel kernel;
static xover_variant variants[VARIANT_COUNT];

static void start_from_good(void)
{
    memcpy(variants, good_variants, sizeof variants);
    kernel = good_kernel;
    kernel.variants = variants;
}

/* Doubles 3 into `y`. */
static xover_status call(float *y)
{
    xover_context *ctx;
    assert_int_equal(xover_open(NULL, &ctx), XOVER_OK);
    const float x = 3;
    const xover_value arguments[XOVER_MAX_ARGUMENTS] = {xover_array(&x), xover_f32(2),
                                                        xover_array(y)};
    const uint64_t shape[XOVER_MAX_DIMENSIONS] = {1};
    xover_status status = xover_call(ctx, &kernel, shape, arguments, NULL);
    xover_close(ctx);
    return status;
}

static void assert_refused(const char *change, const char *cause)
{
    float y = 0;
    const xover_status status = call(&y);
    if (status != XOVER_ERROR_DESCRIPTION || !strstr(xover_last_error(), cause))
        fail_msg("after %s: expected \"%s\", but got status %d and \"%s\"", change, cause, status,
                 status ? xover_last_error() : "");
    assert_true(y == 0);
}

#define REFUSED(change, cause) (start_from_good(), (change), assert_refused(#change, cause))

static void the_unchanged_description_runs(void **state)
{
    (void)state;
    float y = 0;
    start_from_good();
    assert_int_equal(call(&y), XOVER_OK);
    assert_true(y == 6);
}

static void wrong_kernel_is_named(void **state)
{
    (void)state;
    REFUSED(kernel.uses[9].members = "1f", "uses[9]: there is no such array");
    REFUSED(kernel.uses[X].members = "1f2", "uses[0]: members must be like");
    REFUSED(kernel.uses[Y].first = "slice_begin", "uses[2]: first and end go together");
    REFUSED(kernel.slices = "slice_end", "slices: ");
    REFUSED(kernel.struct_size = 0, "set it to sizeof(xover_kernel)");
    REFUSED(kernel.struct_size += 8, "built for a newer xover");
    REFUSED(kernel.name = NULL, "name must be like \"package.kernel\"");
    REFUSED(kernel.name = "my app.scale", "but is \"my app.scale\"");
    REFUSED(kernel.reference = NULL, "test.scale: reference is missing");
    REFUSED(kernel.absolute_tolerance = -1, "absolute_tolerance");
    REFUSED(kernel.relative_tolerance = NAN, "relative_tolerance");
    REFUSED(kernel.size = "n * m", "size: ");
    REFUSED(kernel.requirement = "n >", "requirement: ");
    REFUSED(kernel.variants = NULL, "variants and variant_count");
    REFUSED(kernel.variant_count = 0, "variants and variant_count");
    REFUSED((kernel.variants = &variants[SOURCE], kernel.variant_count = 1), "one for the CPU");
}

static void wrong_dimension_is_named(void **state)
{
    (void)state;
    REFUSED(kernel.dimensions[0].is_mode = true, "dimensions needs one that is not a mode");
    REFUSED(kernel.dimensions[1].is_mode = false, "dimensions[1]: in_place must have is_mode");
    REFUSED(kernel.dimensions[2].name = "n", "dimensions[2]: name \"n\" is used twice");
    REFUSED(kernel.dimensions[2].name = "2nd", "dimensions[2]: name \"2nd\" must be a C ident");
    REFUSED(kernel.dimensions[2].name = "size", "dimensions[2]: name \"size\" is reserved");
}

static void wrong_argument_is_named(void **state)
{
    (void)state;
    xover_argument *arguments = kernel.arguments;
    REFUSED(arguments[Y].name = NULL, "arguments[2]: name is missing");
    REFUSED(arguments[Y].name = "x", "arguments[2]: name \"x\" is used twice");
    REFUSED(arguments[X].type = 0, "arguments[0]: type of x is missing");
    REFUSED(arguments[X].access = 0, "x has elements or rows, as an array does, but no access");
    REFUSED(arguments[X].access = 4, "access of x");
    REFUSED(arguments[X].elements = NULL, "elements of the array x is missing");
    REFUSED(arguments[X].elements = "m", "arguments[0]: elements: ");
    REFUSED(arguments[X].rows = "(n", "arguments[0]: rows: ");
    REFUSED(arguments[X].low = 1, "low of x is above its high");
    REFUSED(arguments[X].in_place_of = "y", "in_place_of is for outputs only");
    REFUSED(arguments[FACTOR].type = XOVER_U8, "scalar factor must have 32 or 64 bits");
    REFUSED(arguments[Y].in_place_of = "factor", "\"factor\", which is not an input array");
    REFUSED(kernel.dimensions[1].name = "other", "in_place_of needs a mode named in_place");
    REFUSED(arguments[Y] = (xover_argument){0}, "arguments needs an array that is written");
}

static void wrong_series_or_default_is_named(void **state)
{
    (void)state;
    REFUSED(kernel.series[0] = (xover_series){0}, "series needs one named \"default\"");
    REFUSED(kernel.series[0].name = "wide", "series[0]: name of the first series");
    REFUSED(kernel.series[1] = kernel.series[0], "series[1]: name \"default\" is used twice");
    REFUSED(kernel.series[0].min_size = 2048, "series[0]: min_size must be from 1 to max_size");
    REFUSED(kernel.series[0].shape = "m = size", "series[0]: shape must set each dimension once");
    REFUSED(kernel.dimensions[2].name = "m", "series[0]: shape does not set n");
    REFUSED(kernel.series[0].shape = "n = size * size * size * size * size * size * size",
            "overflows at max_size");
    REFUSED(kernel.requirement = "n < 1000", "series[0]: at max_size");
    REFUSED(kernel.defaults[0].device = NULL, "defaults[0]: device is missing");
    REFUSED(kernel.defaults[0].device = "gpu", "defaults[0]: ");
    REFUSED(kernel.defaults[0].device = "cuda", "defaults[0]: no variant for cuda");
    REFUSED(kernel.defaults[0].schedule = "absent", "has the schedule \"absent\"");
    REFUSED(kernel.defaults[0].when = "n = 1", "defaults[0]: when: ");
}

static void wrong_variant_is_named(void **state)
{
    (void)state;
    xover_variant *loop = &variants[LOOP], *source = &variants[SOURCE];
    REFUSED(loop->name = NULL, "variants[0]: name is missing");
    REFUSED(loop->name = "library", "variants[2]: name \"library\" is used twice");
    REFUSED(source->backend = 7, "variants[1]: plain: backend is not");
    REFUSED(loop->function = NULL, "exactly one of function, source and callback");
    REFUSED(loop->callback = callback, "exactly one of function, source and callback");
    REFUSED(variants[CALLBACK].version = "", "library: version is missing");
    REFUSED(loop->backend = XOVER_CUDA, "function is for the CPU");
    REFUSED(source->backend = XOVER_CPU, "source needs backend");
    REFUSED(source->vector_unit = XOVER_VECTOR_AVX2, "vector_unit");
    REFUSED(source->items = "n", "items and combine are for a function only");
    REFUSED((loop->items = NULL, loop->tile_items = "64"), "tile_items and combine need items");
    REFUSED(loop->partial_bytes = 4, "combine goes with partial_bytes");
    REFUSED(source->launches[0] = (xover_launch){0}, "source goes with launches[0].entry");
    REFUSED(source->ptx = "", "ptx for CUDA source");
    REFUSED(loop->teardown = teardown, "setup and teardown are for a callback only");
    REFUSED(loop->accepts = "n % tile_w == 0", "loop: accepts: ");
    REFUSED(source->launches[0].groups[1] = "h", "plain: groups: ");
    REFUSED(source->launches[0].local_bytes = "4 tile_w", "plain: local_bytes: ");
}

static void wrong_parameter_is_named(void **state)
{
    (void)state;
    xover_parameter *tile = variants[SOURCE].parameters, *on_cpu = variants[LOOP].parameters;
    REFUSED(tile->name = "n", "parameters[0]: name \"n\" is used twice");
    REFUSED(tile->values = NULL, "values of tile_w is missing");
    REFUSED(tile->values = "64, wide", "values of tile_w must be 32-bit integers");
    REFUSED(tile->values = "4294967296", "values of tile_w must be 32-bit integers");
    REFUSED(tile->values = "64, 64", "values of tile_w has 64 twice");
    REFUSED(variants[SOURCE].constraint = "tile_w <= n", "plain: constraint: ");
    REFUSED((*on_cpu = *tile, on_cpu->passing = XOVER_PASS_MACRO), "for source only");
    REFUSED((*on_cpu = *tile, on_cpu->name = "threads"), "xover adds the parameter threads");
}

/* The first empty entry ends an array, so anything after it would be ignored without a word. */
static void entry_past_the_end_of_an_array_is_named(void **state)
{
    (void)state;
    xover_variant *source = &variants[SOURCE];
    REFUSED(kernel.dimensions[2].is_mode = true, "dimensions[2]: name is missing");
    REFUSED(kernel.dimensions[5].name = "m", "dimensions[2]: name is missing");
    REFUSED(kernel.arguments[4] = kernel.arguments[X], "arguments[3]: name is missing");
    REFUSED(kernel.series[1].max_size = 64, "series[1]: name is missing");
    REFUSED(kernel.defaults[2].device = "cpu", "defaults[1]: device is missing");
    REFUSED(source->parameters[1].values = "1, 2", "parameters[1]: name is missing");
    REFUSED(source->launches[1].groups[0] = "n", "launches[1]: entry is missing");
    REFUSED(source->launches[2].entry = "finish", "launches[1]: entry is missing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_unchanged_description_runs),
        cmocka_unit_test(wrong_kernel_is_named),
        cmocka_unit_test(wrong_dimension_is_named),
        cmocka_unit_test(wrong_argument_is_named),
        cmocka_unit_test(wrong_series_or_default_is_named),
        cmocka_unit_test(wrong_variant_is_named),
        cmocka_unit_test(wrong_parameter_is_named),
        cmocka_unit_test(entry_past_the_end_of_an_array_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
