/* Every variant of a module's kernels gives what the C compiler makes of the same source. */
#include "src/core/description.h"
#include "tests/generate/compared/item.h"
#include "tests/generate/compared/joined.h"
#include "tests/generate/schedules.h"
#include "tools/generate/text.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    MAX_ITEMS = 151 * 6,
    PADDING_BYTES = 24,
    FIRST_ARRAY = 1,
    OUTPUT = 4
};

typedef void plain_item(PARAMETERS);

/* The second has whole vectors and a tail between its edges. */
static const uint64_t SHAPES[][2] = {{1, 1}, {151, 6}, {5, 3}};

static struct data {
    uint32_t words[MAX_ITEMS];
    float reals[MAX_ITEMS];
    uint8_t pixels[3 * MAX_ITEMS];
    uint64_t out[MAX_ITEMS];
} given;

static const size_t ITEM_BYTES[] = {[FIRST_ARRAY] = 4, 4, 3, 8};
static const int32_t LEAST_SCALAR = -1234567;

static int32_t scalar_for(const xover_kernel *kernel)
{
    int32_t number = 0;
    while (ARE_JOINED && xover_module_kernels[number] != kernel)
        number++;
    return LEAST_SCALAR + number;
}

static char *array_of(struct data *data, size_t argument)
{
    char *arrays[] = {[FIRST_ARRAY] = (char *)data->words,
                      (char *)data->reals,
                      (char *)data->pixels,
                      (char *)data->out};
    return arrays[argument];
}

static void run_plainly(const xover_kernel *kernel, const uint64_t *shape, struct data *data,
                        size_t first_row, size_t end_row)
{
    char name[128];
    plain_item *item;
    snprintf(name, sizeof name, "plain_%s", strchr(kernel->name, '.') + 1);
    void *symbol = dlsym(RTLD_DEFAULT, name);
    assert_non_null(symbol);
    memcpy(&item, &symbol, sizeof item);
    const int32_t scalar = scalar_for(kernel);
    for (size_t y = first_row; y < end_row; y++)
        for (size_t x = 0; x < shape[0]; x++)
            item(x, y, shape[0], shape[1], scalar, (void *)data->words, (void *)data->reals,
                 (void *)data->pixels, (void *)data->out);
}

/* On padded rows. */
static bool agrees(xover_context *ctx, const xover_kernel *kernel, const xover_kernel *runner,
                   const uint64_t *shape, const xover_call_options *options)
{
    xover_value arguments[OUTPUT + 1] = {xover_i32(scalar_for(kernel))};
    for (size_t i = FIRST_ARRAY; i <= OUTPUT; i++) {
        const size_t row_bytes = shape[0] * ITEM_BYTES[i], stride = row_bytes + PADDING_BYTES;
        arguments[i] = xover_rows(calloc(shape[1], stride), stride);
        for (size_t y = 0; i != OUTPUT && y < shape[1]; y++)
            memcpy((char *)arguments[i].data + y * stride, array_of(&given, i) + y * row_bytes,
                   row_bytes);
    }
    const xover_status status = xover_call(ctx, runner, shape, arguments, options);
    bool is_same = status == XOVER_OK;
    for (size_t y = 0; is_same && y < shape[1]; y++)
        is_same = memcmp((char *)arguments[OUTPUT].data + y * arguments[OUTPUT].stride,
                         given.out + y * shape[0], shape[0] * sizeof *given.out) == 0;
    for (size_t i = FIRST_ARRAY; i <= OUTPUT; i++)
        free(arguments[i].data);
    if (!is_same)
        print_error("%s on %s with %s, at w=%d: %s\n", kernel->name, options->device,
                    options->schedule, (int)shape[0],
                    status ? xover_last_error() : "another result");
    return is_same;
}

static bool can_run(const xover_variant *variant)
{
    /* PoCL would compile a GPU's variant anew. */
    return has_unit(variant->vector_unit) &&
           (variant->backend != XOVER_OPENCL || !variant->gpu_only);
}

/* Of the variants of `runner`, which is the kernel or holds it. */
static size_t count_wrong(xover_context *ctx, const xover_kernel *kernel,
                          const xover_kernel *runner, xover_backend backend, const char *device)
{
    size_t compared = 0, wrong = 0;
    for (size_t i = 0; i < XOVER_COUNT(SHAPES); i++) {
        run_plainly(kernel, SHAPES[i], &given, 0, SHAPES[i][1]);
        for (size_t j = 0; j < runner->variant_count; j++) {
            const xover_variant *variant = &runner->variants[j];
            xover_call_options options = {sizeof options, .device = device,
                                          .schedule = variant->name};
            if (variant->backend != backend || !can_run(variant))
                continue;
            wrong += !agrees(ctx, kernel, runner, SHAPES[i], &options);
            /* A joined kernel has only the footprints of its first. */
            options.schedule = backend == XOVER_CPU ? unusual_schedule(variant)
                                                    : formatted("%s parts=3", variant->name);
            wrong += runner == kernel && !agrees(ctx, kernel, runner, SHAPES[i], &options);
            compared++;
        }
    }
    assert_true(compared > 0);
    return wrong;
}

static void compare_on(xover_backend backend, const char *device)
{
    const xover_kernel *all =
        ARE_JOINED && backend != XOVER_CPU ? joined(xover_module_kernels, LEAST_SCALAR) : NULL;
    size_t wrong = 0;
    xover_context *ctx;
    assert_int_equal(xover_open(&(xover_options){sizeof(xover_options), .database = ""}, &ctx),
                     XOVER_OK);
    assert_non_null(xover_module_kernels[0]);
    for (const xover_kernel *const *kernel = xover_module_kernels; *kernel; kernel++)
        wrong += count_wrong(ctx, *kernel, all ? all : *kernel, backend, device);
    xover_close(ctx);
    assert_int_equal(wrong, 0);
}

static void cpu_gives_the_compilers_result(void **state)
{
    (void)state;
    compare_on(XOVER_CPU, "cpu");
}

static void opencl_gives_the_compilers_result(void **state)
{
    (void)state;
#ifndef XOVER_HAVE_OPENCL
    skip();
#endif
    compare_on(XOVER_OPENCL, "opencl");
}

static void cuda_gives_the_compilers_result(void **state)
{
    (void)state;
#ifndef XOVER_HAVE_CUDA
    skip();
#endif
    compare_on(XOVER_CUDA, "cuda");
}

/* Spoils the rows that the footprints leave out. Returns how many. */
static size_t spoil(const struct description *description, const int64_t *variables,
                    struct data *data)
{
    size_t count = 0;
    for (size_t i = FIRST_ARRAY; i <= OUTPUT; i++) {
        const size_t row_bytes = (size_t)variables[0] * ITEM_BYTES[i];
        const int64_t first = formula_value(&description->arguments[i].first, variables, 0);
        const int64_t end = formula_value(&description->arguments[i].end, variables, INT64_MAX);
        for (int64_t y = 0; y < variables[1]; y++) {
            const bool is_outside = y < first || y >= end;
            assert_false(i == OUTPUT && is_outside && y == variables[SLICE_BEGIN]);
            if (is_outside)
                memset(array_of(data, i) + (size_t)y * row_bytes, 0x41, row_bytes);
            count += is_outside;
        }
    }
    return count;
}

static void rows_outside_a_footprint_do_not_matter(void **state)
{
    (void)state;
    static struct data spoiled;
    const uint64_t *shape = SHAPES[1];
    size_t spoiled_rows = 0;
    for (const xover_kernel *const *kernel = xover_module_kernels; *kernel; kernel++) {
        struct description *description;
        assert_int_equal(description_create(*kernel, &description), XOVER_OK);
        run_plainly(*kernel, shape, &given, 0, shape[1]);
        for (size_t y = 0; y < shape[1]; y++) {
            const int64_t variables[] = {
                (int64_t)shape[0], (int64_t)shape[1], [SLICE_BEGIN] = (int64_t)y, (int64_t)y + 1};
            spoiled = given;
            spoiled_rows += spoil(description, variables, &spoiled);
            run_plainly(*kernel, shape, &spoiled, y, y + 1);
            if (memcmp(spoiled.out + y * shape[0], given.out + y * shape[0],
                       shape[0] * sizeof *given.out) != 0)
                fail_msg("%s: row %zu reads outside its footprint", (*kernel)->name, y);
        }
        description_destroy(description);
    }
    assert_true(spoiled_rows > 0);
}

int main(void)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < MAX_ITEMS; i++) {
        seed = mix(seed, i);
        given.words[i] = (uint32_t)(seed >> 32) >> (i % 5 ? 0 : seed % 32);
        given.reals[i] = (float)((int64_t)(seed >> 20 & 0xfffff) - 0x80000) / 4099;
        memcpy(given.pixels + 3 * i, &seed, 3);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_gives_the_compilers_result),
        cmocka_unit_test(opencl_gives_the_compilers_result),
        cmocka_unit_test(cuda_gives_the_compilers_result),
        cmocka_unit_test(rows_outside_a_footprint_do_not_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
