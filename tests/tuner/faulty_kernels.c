/* The tests' kernels whose variants are wrong, each in one way. */
#include "tests/tuner/kernels.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LATE_CRASH_SIZE = 4096 /* beyond every shape that a variant without tiles is verified at */
};

/* Defines a CPU function that is called once, with `in`, `out` and `n` in scope. */
#define FAULTY(name, ...)                                              \
    static void name(const xover_work *work, size_t begin, size_t end) \
    {                                                                  \
        uint32_t *in = work->arguments[IN].data;                       \
        uint32_t *out = work->arguments[OUT].data;                     \
        size_t n = work->shape[0];                                     \
        (void)begin, (void)end, (void)in, (void)out, (void)n;          \
        __VA_ARGS__                                                    \
    }

static void hang(void)
{
    const char *path = getenv("TEST_HUNG");
    FILE *mark = path ? fopen(path, "w") : NULL;
    if (mark)
        fclose(mark);
    for (;;)
        pause();
}

FAULTY(right, add_reference(work);)
FAULTY(crashes, fputs("last words\n", stderr); abort();)
FAULTY(crashes_when_large, if (n >= LATE_CRASH_SIZE) abort(); add_reference(work);)
FAULTY(exits, _Exit(7);)
FAULTY(hangs, hang();)
FAULTY(writes_half, add_range(work, 0, n / 2);)
FAULTY(overruns, add_reference(work); out[n] = ~out[n];)
FAULTY(underruns, add_reference(work); out[-1] = ~out[-1];)
FAULTY(ignores_input, for (size_t i = 0; i < n; i++) out[i] = work->arguments[ADDEND].u32;)
FAULTY(ignores_scalar, memcpy(out, in, n * sizeof *out);)
FAULTY(changes_input, add_reference(work); in[0]++;)
FAULTY(assumes_alignment, if ((uintptr_t)out % 16 == 0) add_reference(work);)
FAULTY(mistakes_tiles, add_range(work, 0, end - begin);)

static xover_status reports_failure(const xover_work *work)
{
    (void)work;
    return xover_set_error(XOVER_ERROR_DEVICE, "the library said no");
}

#define CPU(variant)                                            \
    {                                                           \
        .name = #variant, .version = "1", .function = (variant) \
    }

static const xover_variant faulty_variants[] = {
    CPU(crashes),
    CPU(crashes_when_large),
    CPU(exits),
    CPU(hangs),
    CPU(writes_half),
    CPU(overruns),
    CPU(underruns),
    CPU(ignores_input),
    CPU(ignores_scalar),
    CPU(changes_input),
    CPU(assumes_alignment),
    {.name = "mistakes_tiles",
     .version = "1",
     .function = mistakes_tiles,
     .accepts = "threads == 2", /* so that it is tried with two, however the timings fall */
     .items = "n",
     .parameters = {{.name = "tile", .values = "65536"}}},
    {.name = "reports_failure", .version = "1", .callback = reports_failure},
    CPU(right),
};
const xover_kernel faulty_kernel = {ADD_KERNEL("test.faulty", faulty_variants, LATE_CRASH_SIZE),
                                    .reference = add_reference};

#define ON_BOTH(name, statement)                               \
    DEVICE_VARIANT(name, XOVER_OPENCL, OPENCL_ADD(statement)), \
        DEVICE_VARIANT(name, XOVER_CUDA, CUDA_ADD(statement))

static const xover_variant faulty_device_variants[] = {
    CPU(right),
    ON_BOTH("does_not_compile", "out[i] = no_such_name;"),
    ON_BOTH("overruns", "out[i] = in[i] + addend;"),
    ON_BOTH("changes_input", "if (i < n) out[i] = in[i]++ + addend;"),
    DEVICE_VARIANT("faults", XOVER_CUDA, CUDA_ADD("out[i + (1ull << 36)] = 0;")),
    ON_BOTH("right", RIGHT_STATEMENT),
};
const xover_kernel faulty_device_kernel = {
    ADD_KERNEL("test.faulty_device", faulty_device_variants, 512), .reference = add_reference};

static const xover_variant doomed_variants[] = {CPU(writes_half)};
const xover_kernel doomed_kernel = {ADD_KERNEL("test.doomed", doomed_variants, 512),
                                    .reference = add_reference};

static const xover_variant hanging_variants[] = {CPU(hangs)};
const xover_kernel hanging_kernel = {ADD_KERNEL("test.hanging", hanging_variants, 512),
                                     .reference = add_reference};

static void broken_reference(const xover_work *work)
{
    (void)work;
    abort();
}

static const xover_variant right_variants[] = {CPU(right)};
const xover_kernel broken_reference_kernel = {
    ADD_KERNEL("test.broken_reference", right_variants, 512), .reference = broken_reference};

static void copy_rows(const xover_work *work, size_t dst_stride, float (*change)(float))
{
    for (size_t y = 0; y < work->shape[1]; y++) {
        const float *src =
            (const void *)((const char *)work->arguments[0].data + y * work->arguments[0].stride);
        float *dst = (void *)((char *)work->arguments[1].data + y * dst_stride);
        for (size_t x = 0; x < work->shape[0]; x++)
            dst[x] = change(src[x]);
    }
}

static float unchanged(float value)
{
    return value;
}

static float slightly_off(float value)
{
    return value * 1.00001f;
}

static float too_far_off(float value)
{
    return value * 1.001f;
}

static float without_nan(float value)
{
    return isnan(value) ? 0 : value;
}

static void copy_reference(const xover_work *work)
{
    copy_rows(work, work->arguments[1].stride, unchanged);
}

FAULTY(within_tolerance, copy_rows(work, work->arguments[1].stride, slightly_off);)
FAULTY(misses_tolerance, copy_rows(work, work->arguments[1].stride, too_far_off);)
FAULTY(drops_nan, copy_rows(work, work->arguments[1].stride, without_nan);)
FAULTY(ignores_stride, copy_rows(work, n * sizeof(float), unchanged);)
FAULTY(ignores_mode, if (!work->shape[2]) copy_reference(work);)

static const xover_variant rows_variants[] = {CPU(misses_tolerance), CPU(drops_nan),
                                              CPU(ignores_stride), CPU(ignores_mode),
                                              CPU(within_tolerance)};
const xover_kernel faulty_rows_kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "test.faulty_rows",
    .dimensions = {{.name = "w"}, {.name = "h"}, {.name = "odd", .is_mode = true}},
    .arguments =
        {{.name = "src", .type = XOVER_F32, .access = XOVER_READ, .elements = "w", .rows = "h"},
         {.name = "dst", .type = XOVER_F32, .access = XOVER_WRITE, .elements = "w", .rows = "h"}},
    .reference = copy_reference,
    .relative_tolerance = 1e-4,
    .special_values = true,
    .series = {{"default", "w = sqrt(size), h = size / w", 64, 512},
               {"odd", "w = sqrt(size), h = size / w, odd = 1", 64, 512}},
    .variants = rows_variants,
    .variant_count = XOVER_COUNT(rows_variants)};
