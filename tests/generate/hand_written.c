/* One hand-written description that uses what the built-in kernels do not: eight dimensions and
 * modes, doubles, a constraint, local memory, accepted shapes, and a callback with hooks. */
#include <xover/describe.h>
#include <xover/tuner.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <cmocka.h>

#define PAIRS "a * b * c * d * e * f"

enum {
    AXIS_COUNT = 6,
    NEGATES = 6,
    IN_PLACE = 7,
    LENGTH = 2 * 3 * 5 * 7, /* of the tests' shape */
    SETUP_NS = 20000000
};

static int setups, teardowns;

/* Swaps neighbours, and in one mode negates them. */
static void swap_pairs(const xover_work *work, size_t begin, size_t end)
{
    const double *x = work->arguments[0].data, sign = work->shape[NEGATES] ? -1 : 1;
    double *y = work->arguments[1].data;
    for (size_t i = 2 * begin; i < 2 * end; i += 2) {
        const double first = x[i];
        y[i] = sign * x[i + 1];
        y[i + 1] = sign * first;
    }
}

static void reference(const xover_work *work)
{
    size_t pairs = 1;
    for (size_t i = 0; i < AXIS_COUNT; i++)
        pairs *= work->shape[i];
    swap_pairs(work, 0, pairs);
}

static xover_status create_handle(const xover_work *work, void **state)
{
    (void)work;
    nanosleep(&(struct timespec){.tv_nsec = SETUP_NS}, NULL);
    setups++;
    *state = &teardowns;
    return XOVER_OK;
}

static void destroy_handle(void *state)
{
    ++*(int *)state;
}

static xover_status call_library(const xover_work *work)
{
    if (work->state != &teardowns || work->shape[NEGATES])
        return xover_set_error(XOVER_ERROR_DEVICE, "called without its handle, or to negate");
    reference(work);
    return XOVER_OK;
}

#define DEVICE_SOURCE(index, local_memory, barrier)                                            \
    "{ " index local_memory "count_t count = 2 * " PAIRS ", i = group * TILE_X * tile_y + at;" \
    "  if (i < count) shared[at] = x[i];" barrier                                              \
    "  if (i < count) y[i] = negates ? -shared[at ^ 1] : shared[at ^ 1]; }"
#define DIMENSIONS                                                                                \
    "count_t a, count_t b, count_t c, count_t d, count_t e, count_t f, count_t negates, count_t " \
    "in_place"
#define DEVICE_FIELDS                                                                            \
    .name = "local", .constraint = "tile_x * tile_y <= 64",                                      \
    .parameters = {{"tile_x", "32", XOVER_PASS_MACRO}, {"tile_y", "2, 4", XOVER_PASS_ARGUMENT}}, \
    .launches = {{"swap", .groups = {"ceil_div(2 * " PAIRS ", tile_x * tile_y)"},                \
                  .group_size = {"tile_x", "tile_y"}, .local_bytes = "8 * tile_x * tile_y"}}

static const char opencl_source[] =
    "typedef ulong count_t;"
    "__kernel void swap(__global const double *x, __global double *y, " DIMENSIONS ","
    "                   int tile_y, __local double *shared)" DEVICE_SOURCE(
        "count_t group = get_group_id(0), at = get_local_id(1) * TILE_X + get_local_id(0);", "",
        "barrier(CLK_LOCAL_MEM_FENCE);");

static const char cuda_source[] =
    "typedef unsigned long long count_t;"
    "extern \"C\" __global__ void swap(const double *x, double *y, " DIMENSIONS
    ", int tile_y)" DEVICE_SOURCE(
        "count_t group = blockIdx.x, at = threadIdx.y * TILE_X + threadIdx.x;",
        "extern __shared__ double shared[];", "__syncthreads();");

static const xover_variant variants[] = {
    /* It leaves the default series to the library, which so wins whatever the timings. */
    {"loop", XOVER_CPU, "1", .accepts = "negates || a != 64", .function = swap_pairs,
     .items = PAIRS},
    {"library", XOVER_CPU, "1", .accepts = "!negates", .callback = call_library,
     .setup = create_handle, .teardown = destroy_handle},
    {.backend = XOVER_OPENCL, .source = opencl_source, DEVICE_FIELDS},
    {.backend = XOVER_CUDA, .source = cuda_source, DEVICE_FIELDS},
};

#define SHAPE "a = size, b = 1, c = 1, d = 1, e = 1, f = 1"

static const xover_kernel kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "test.swap_pairs",
    .dimensions = {{.name = "a"},
                   {.name = "b"},
                   {.name = "c"},
                   {.name = "d"},
                   {.name = "e"},
                   {.name = "f"},
                   {"negates", true},
                   {"in_place", true}},
    .arguments = {{"x", XOVER_F64, XOVER_READ, .elements = "2 * " PAIRS},
                  {"y", XOVER_F64, XOVER_WRITE, "2 * " PAIRS, .in_place_of = "x"}},
    .reference = reference,
    .series = {{"default", SHAPE, 64, 64},
               {"negated_in_place", SHAPE ", negates = 1, in_place = 1", 64, 64}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
};

static const char *const devices[] = {
    "cpu",
#ifdef XOVER_HAVE_OPENCL
    "opencl",
#endif
#ifdef XOVER_HAVE_CUDA
    "cuda",
#endif
};

static xover_status swap_and_check(xover_context *ctx, const char *device, const char *schedule,
                                   bool negates, bool in_place)
{
    double x[LENGTH], other[LENGTH] = {0}, *y = in_place ? x : other;
    for (size_t i = 0; i < LENGTH; i++)
        x[i] = 1 + (double)i * 0x1p-50; /* lost in single precision */
    const xover_call_options options = {sizeof options, .device = device, .schedule = schedule};
    xover_status status =
        xover_call(ctx, &kernel, (uint64_t[]){1, 3, 1, 5, 1, 7, negates, in_place},
                   (xover_value[]){xover_array(x), xover_array(y)}, &options);
    for (size_t i = 0; status == XOVER_OK && i < LENGTH; i++)
        assert_true((negates ? -y[i] : y[i]) == 1 + (double)(i ^ 1) * 0x1p-50);
    return status;
}

#define assert_ok(status)                       \
    do {                                        \
        if ((status) != XOVER_OK)               \
            fail_msg("%s", xover_last_error()); \
    } while (0)

static void every_device_is_right_in_every_mode(void **state)
{
    for (size_t i = 0; i < XOVER_COUNT(devices); i++)
        for (int modes = 0; modes < 4; modes++)
            assert_ok(swap_and_check(*state, devices[i], NULL, modes & 1, modes & 2));
}

static void constraint_and_accepted_shapes_are_kept(void **state)
{
    assert_int_equal(swap_and_check(*state, "cpu", "library", true, false),
                     XOVER_ERROR_UNAVAILABLE);
    for (size_t i = 1; i < XOVER_COUNT(devices); i++)
        assert_int_equal(swap_and_check(*state, devices[i], "tile_y=4", false, false),
                         XOVER_ERROR_UNAVAILABLE);
}

static void hooks_run_once_for_a_context(void **state)
{
    (void)state;
    xover_context *ctx;
    setups = teardowns = 0;
    assert_ok(xover_open(NULL, &ctx));
    for (int call = 0; call < 3; call++)
        assert_ok(swap_and_check(ctx, "cpu", "library", false, false));
    assert_true(setups == 1 && teardowns == 0);
    xover_close(ctx);
    assert_int_equal(teardowns, 1);
}

static xover_decision decide(xover_context *ctx, const char *device, const char *schedule)
{
    const xover_call_options options = {sizeof options, .device = device, .schedule = schedule};
    xover_decision decision = {.struct_size = sizeof decision};
    assert_ok(xover_decide(ctx, &kernel, (uint64_t[]){64, 1, 1, 1, 1, 1, 0, 0}, NULL, &options,
                           &decision));
    return decision;
}

static void decision_names_the_variant_and_its_parameters(void **state)
{
    xover_decision decision = decide(*state, "cpu", "library");
    assert_ptr_equal(variants[decision.variant].callback, call_library);
    for (size_t i = 1; i < XOVER_COUNT(devices); i++) {
        decision = decide(*state, devices[i], NULL);
        assert_string_equal(variants[decision.variant].name, "local");
        assert_true(decision.parameters[0] == 32 && decision.parameters[1] == 2);
    }
}

static void calibration_takes_it_and_counts_setup_as_start_up(void **state)
{
    (void)state;
    char path[] = "/tmp/xover-hand-written-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    const xover_calibrate_options options = {sizeof options, .database = path};
    xover_status status = xover_calibrate(&options);
    xover_context *ctx = NULL;
    if (status == XOVER_OK)
        status = xover_open(&(xover_options){sizeof(xover_options), .database = path}, &ctx);
    unlink(path);
    assert_ok(status);
    assert_ok(xover_check(ctx, &kernel));
    assert_int_equal(decide(ctx, NULL, NULL).source, XOVER_SOURCE_MEASURED);
    for (size_t i = 0; i < XOVER_COUNT(devices); i++)
        assert_true(decide(ctx, devices[i], NULL).predicted_ns > 0);
    assert_true(decide(ctx, "cpu", "library").startup_ns >= SETUP_NS / 2.0);
    xover_close(ctx);
}

static int open_context(void **state)
{
    return (int)xover_open(NULL, (xover_context **)state);
}

static int close_context(void **state)
{
    xover_close(*state);
    return 0;
}

int main(void)
{
    static const xover_kernel *const kernels[] = {&kernel};
    xover_hand_over(kernels, XOVER_COUNT(kernels));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_device_is_right_in_every_mode),
        cmocka_unit_test(constraint_and_accepted_shapes_are_kept),
        cmocka_unit_test(hooks_run_once_for_a_context),
        cmocka_unit_test(decision_names_the_variant_and_its_parameters),
        cmocka_unit_test(calibration_takes_it_and_counts_setup_as_start_up),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
