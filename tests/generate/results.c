/* Runs the tests of generated kernels' results on each back end. */
#include "tests/generate/results.h"

#include "tests/generate/schedules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ARRAYS = 256 /* of one check */
};

static const char *const device_names[] = {
    [XOVER_CPU] = "cpu", [XOVER_OPENCL] = "opencl", [XOVER_CUDA] = "cuda"};
xover_backend backend_under_test;
static void *arrays[MAX_ARRAYS];
static size_t array_count;

void *random_bytes(size_t count)
{
    static uint32_t seed = 1;
    assert_true(array_count < MAX_ARRAYS);
    uint8_t *bytes = arrays[array_count++] = malloc(count ? count : 1);
    assert_non_null(bytes);
    for (size_t i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        bytes[i] = (uint8_t)(seed >> 24);
    }
    return bytes;
}

float *random_floats(size_t count)
{
    float *floats = random_bytes(count * sizeof *floats);
    for (size_t i = 0; i < count; i++)
        floats[i] = (float)(*(uint8_t *)&floats[i] % 64) / 8 - 4;
    return floats;
}

void *copy_of(const void *data, size_t bytes)
{
    return memcpy(random_bytes(bytes), data, bytes);
}

static void free_arrays(void)
{
    while (array_count > 0)
        free(arrays[--array_count]);
}

static void check_schedule(xover_context *ctx, const char *schedule,
                           void (*check)(const struct target *target))
{
    const struct target target = {ctx,
                                  {sizeof(xover_call_options),
                                   .device = device_names[backend_under_test],
                                   .schedule = schedule}};
    check(&target);
    free_arrays();
}

void for_each_variant(void **state, const xover_kernel *kernel,
                      void (*check)(const struct target *target))
{
    size_t checked = 0;
    for (size_t i = 0; i < kernel->variant_count; i++) {
        const xover_variant *variant = &kernel->variants[i];
        if (variant->backend != backend_under_test || !has_unit(variant->vector_unit))
            continue;
        check_schedule(*state, variant->name, check);
        if (variant->backend != XOVER_CPU) {
            char divided[64];
            snprintf(divided, sizeof divided, "%s parts=3%s", variant->name,
                     i % 2 ? "" : " staging=2 zero_copy=1");
            check_schedule(*state, divided, check);
        }
        checked++;
        if (variant->items && os_usable_cores() > 1) { /* with private copies, if it accumulates */
            char schedule[64];
            snprintf(schedule, sizeof schedule, "%s threads=2", variant->name);
            check_schedule(*state, schedule, check);
        }
        if (backend_under_test != XOVER_OPENCL) /* on PoCL, another group size is another compile */
            check_schedule(*state, unusual_schedule(variant), check);
    }
    assert_true(checked > 0);
}

static int open_context(void **state)
{
    return (int)xover_open(&(xover_options){sizeof(xover_options), .database = ""},
                           (xover_context **)state);
}

static int close_context(void **state)
{
    free_arrays();
    xover_close(*state);
    return 0;
}

static int run_on(xover_backend chosen)
{
#define LIST_TEST(name) cmocka_unit_test(name),
    const struct CMUnitTest tests[] = {FOR_EACH_RESULT_TEST(LIST_TEST)};
    backend_under_test = chosen;
    print_message("On %s\n", device_names[backend_under_test]);
    return cmocka_run_group_tests_name(device_names[backend_under_test], tests, open_context,
                                       close_context);
}

int main(void)
{
    int failures = run_on(XOVER_CPU);
#ifdef XOVER_HAVE_OPENCL
    failures += run_on(XOVER_OPENCL);
#endif
#ifdef XOVER_HAVE_CUDA
    failures += run_on(XOVER_CUDA);
#endif
    return failures;
}
