/* Kernels whose descriptions are unlike any built-in one's. */
#include <time.h>
#include <xover/describe.h>

/* The two variants divide the shapes between them, which makes a crossover on any machine. */
#define DESCRIBE(kernel, is_small, ...)                                                       \
    static void kernel##_whole(const xover_work *work, size_t begin, size_t end)              \
    {                                                                                         \
        (void)begin, (void)end;                                                               \
        kernel(work);                                                                         \
    }                                                                                         \
    static const xover_variant kernel##_variants[] = {                                        \
        {"small", XOVER_CPU, "1", .accepts = is_small, .function = kernel##_whole},           \
        {"large", XOVER_CPU, "1", .accepts = "!(" is_small ")", .function = kernel##_whole}}; \
    static const xover_kernel kernel##_kernel = {                                             \
        sizeof(xover_kernel),          "tests." #kernel,  __VA_ARGS__, .reference = kernel,   \
        .variants = kernel##_variants, .variant_count = 2}

/* Sets flags[0], and waits up to `most_ms` for another thread to set flags[1]. */
static void wait_for_flag(const xover_work *work)
{
    _Atomic int32_t *flags = work->arguments[0].data;
    flags[0] = 1;
    for (uint32_t ms = 0; ms < work->arguments[1].u32 && !flags[1]; ms++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    flags[0] = flags[1] ? 2 : 3;
}
DESCRIBE(wait_for_flag, "n < 4", .dimensions = {{.name = "n"}},
         .arguments = {{"flags", XOVER_I32, XOVER_READ_WRITE, .elements = "n + 2"},
                       {.name = "most_ms", .type = XOVER_U32, .high = 1}},
         .series = {{"default", NULL, 1, 16}});

/* Two outputs, extents that are not plain dimensions, and names that Python has taken. */
static void steps(const xover_work *work)
{
    const int16_t *edges = work->arguments[0].const_data;
    int64_t *widths = work->arguments[1].data;
    double *halves = work->arguments[4].data;
    for (size_t i = 0; i < work->shape[0]; i++) {
        widths[i] = edges[i + 1] - edges[i] + work->arguments[3].i64 / 2;
        halves[i / 2] = work->arguments[2].f64;
    }
}
DESCRIBE(steps, "n < 256", .dimensions = {{.name = "n"}},
         .arguments = {{"edges", XOVER_I16, XOVER_READ, .elements = "n + 1"},
                       {"widths", XOVER_I64, XOVER_WRITE, .elements = "n"},
                       {.name = "lambda", .type = XOVER_F64},
                       {.name = "device", .type = XOVER_I64},
                       {"halves", XOVER_F64, XOVER_WRITE, .elements = "ceil_div(n, 2)"}},
         .series = {{"default", NULL, 16, 4096}});

/* Numbers each element of a volume by its plane. */
static void planes(const xover_work *work)
{
    const uint64_t w = work->shape[0], h = work->shape[1], d = work->shape[2];
    for (size_t row = 0; row < d * h; row++)
        for (size_t x = 0; x < w; x++)
            ((uint8_t *)work->arguments[0].data)[row * work->arguments[0].stride + x] +=
                (uint8_t)(row / h);
}
DESCRIBE(planes, "w < 256", .dimensions = {{.name = "w"}, {.name = "h"}, {.name = "d"}},
         .arguments = {{"volume", XOVER_U8, XOVER_READ_WRITE, .elements = "w", .rows = "d * h"}},
         .series = {{"default", "w = size, h = 2, d = 2", 16, 4096}});

XOVER_MODULE(&wait_for_flag_kernel, &steps_kernel, &planes_kernel);
