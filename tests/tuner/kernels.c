/* The tests' well-behaved kernels. */
#include "tests/tuner/kernels.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    SLOWDOWN = 50,
    NAP_NS = 6000000 /* far above a simulated launch, and far below the tests' slow download */
};

static int first_repeats = 1, second_repeats = 1;
static uint32_t second_error, second_crashes_from, generated_addend;

void add_range(const xover_work *work, size_t begin, size_t end)
{
    const uint32_t *in = work->arguments[IN].data;
    volatile uint32_t *out = work->arguments[OUT].data;
    for (size_t i = begin; i < end; i++)
        out[i] = in[i] + work->arguments[ADDEND].u32;
}

void add_reference(const xover_work *work)
{
    add_range(work, 0, work->shape[0]);
}

static void add_first(const xover_work *work, size_t begin, size_t end)
{
    (void)begin, (void)end;
    for (int i = 0; i < first_repeats; i++)
        add_reference(work);
}

static void add_second(const xover_work *work, size_t begin, size_t end)
{
    (void)begin, (void)end;
    if (second_crashes_from && work->shape[0] >= second_crashes_from)
        abort();
    for (int i = 0; i < second_repeats; i++)
        add_reference(work);
    *(uint32_t *)work->arguments[OUT].data ^= second_error;
}

static xover_status add_by_callback(const xover_work *work)
{
    add_reference(work);
    return XOVER_OK;
}

static const char *library_version(void)
{
    return getenv("TEST_LIBRARY");
}

static xover_variant small_variants[] = {
    {.name = "first", .version = "1", .function = add_first},
    {.name = "second", .version = "1", .function = add_second},
    {.name = "library",
     .version = "1",
     .callback = add_by_callback,
     .library_version = library_version},
    DEVICE_VARIANT("plain", XOVER_OPENCL, OPENCL_ADD(RIGHT_STATEMENT)),
    DEVICE_VARIANT("plain", XOVER_CUDA, CUDA_ADD(RIGHT_STATEMENT)),
};
xover_kernel small_kernel = {ADD_KERNEL("test.small", small_variants, 512),
                             .reference = add_reference};

static xover_variant other_variants[] = {{.name = "only",
                                          .version = "1",
                                          .parameters = {{.name = "unroll", .values = "1"}},
                                          .function = add_first}};
xover_kernel other_kernel = {ADD_KERNEL("test.other", other_variants, 128),
                             .reference = add_reference};

static void add_after_a_nap(const xover_work *work, size_t begin, size_t end)
{
    (void)begin, (void)end;
    nanosleep(&(struct timespec){0, NAP_NS}, NULL);
    add_reference(work);
}

static const xover_variant sleepy_variants[] = {
    {.name = "napping", .version = "1", .function = add_after_a_nap},
    DEVICE_VARIANT("plain", XOVER_CUDA, CUDA_ADD(RIGHT_STATEMENT)),
};
xover_kernel sleepy_kernel = {ADD_KERNEL("test.sleepy", sleepy_variants, 128),
                              .reference = add_reference};

static void square_reference(const xover_work *work)
{
    float *y = work->arguments[0].data;
    for (size_t i = 0; i < work->shape[0]; i++)
        y[i] *= y[i];
}

static void square_or_abort(const xover_work *work, size_t begin, size_t end)
{
    (void)begin, (void)end;
    for (size_t i = 0; i < work->shape[0]; i++)
        if (((const float *)work->arguments[0].data)[i] < FLT_MIN)
            abort();
    square_reference(work);
}

static const xover_variant squaring_variants[] = {
    {.name = "wary", .version = "1", .function = square_or_abort}};
xover_kernel squaring_kernel = {.struct_size = sizeof(xover_kernel),
                                .name = "test.squaring",
                                .dimensions = {{.name = "n"}},
                                .arguments = {{.name = "y",
                                               .type = XOVER_F32,
                                               .access = XOVER_READ_WRITE,
                                               .elements = "n",
                                               .low = 0.5,
                                               .high = 0.9}},
                                .reference = square_reference,
                                .series = {{"default", NULL, 64, 512}},
                                .variants = squaring_variants,
                                .variant_count = XOVER_COUNT(squaring_variants)};

static void generate_addend(const uint64_t *shape, xover_value *arguments, uint64_t seed)
{
    (void)shape, (void)seed;
    arguments[ADDEND] = xover_u32(generated_addend);
}

static uint32_t number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

void kernels_read_environment(void)
{
    const char *slow = getenv("TEST_SLOW");
    const char *version = getenv("TEST_VERSION");
    first_repeats = slow && strcmp(slow, "first") == 0 ? SLOWDOWN : 1;
    second_repeats = slow && strcmp(slow, "second") == 0 ? SLOWDOWN : 1;
    small_variants[1].version = version ? version : "1";
    second_error = number_in("TEST_SLOPPY");
    second_crashes_from = number_in("TEST_CRASH_FROM");
    if (number_in("TEST_BROKEN_CUDA"))
        small_variants[4].source = CUDA_ADD("if (i < n) out[i] = in[i];");
    generated_addend = number_in("TEST_ADDEND");
    small_kernel.generate = generated_addend ? generate_addend : NULL;
    small_kernel.absolute_tolerance = number_in("TEST_TOLERANCE");
    small_kernel.arguments[IN].high = number_in("TEST_HIGH");
    small_kernel.special_values = number_in("TEST_SPECIAL");
    other_variants[0].constraint = getenv("TEST_CONSTRAINT");
}
