/* histogram_u8: description, reference and typed functions. */
#include "kernels/histogram_u8/histogram.h"

static void reference(const xover_work *work)
{
    const uint8_t *in = work->arguments[IN].const_data;
    uint64_t counts[BINS] = {0};
    for (size_t i = 0; i < work->shape[N]; i++)
        counts[in[i]]++;
    memcpy(work->arguments[COUNTS].data, counts, sizeof counts);
}

/* Variants take a short cut through runs of one value, so the last eighth of the input is one. */
static void generate(const uint64_t *shape, xover_value *arguments, uint64_t seed)
{
    const size_t run = shape[N] / 8;
    if (run)
        memset((uint8_t *)arguments[IN].data + shape[N] - run, (int)(seed % BINS), run);
}

static void combine(const xover_work *work, const void *partials, size_t count)
{
    const uint64_t *of_tile = partials;
    if (count == 1) {
        memcpy(work->arguments[COUNTS].data, of_tile, BINS * sizeof *of_tile);
        return;
    }
    uint64_t counts[BINS] = {0};
    for (size_t tile = 0; tile < count; tile++, of_tile += BINS)
        for (size_t bin = 0; bin < BINS; bin++)
            counts[bin] += of_tile[bin];
    memcpy(work->arguments[COUNTS].data, counts, sizeof counts);
}

static void add_part(void *total, const void *part)
{
    for (size_t bin = 0; bin < BINS; bin++)
        ((uint64_t *)total)[bin] += ((const uint64_t *)part)[bin];
}

/* Each tile has 2 KiB of counts to be added up, so tiles grow until a thread has at most eight. */
#define CPU_VARIANT(unit, unit_needed)                                                             \
    {.name = #unit,                                                                                \
     .backend = XOVER_CPU,                                                                         \
     .version = histogram_u8_version_##unit,                                                       \
     .vector_unit = (unit_needed),                                                                 \
     .parameters = {{.name = "tile", .values = "32768, 8192, 131072"}},                            \
     .function = histogram_##unit,                                                                 \
     .items = "n",                                                                                 \
     .tile_items =                                                                                 \
         "threads == 1 ? max(n, 1) : " EVEN_TILES("n", "max(tile, ceil_div(n, 8 * threads))", 64), \
     .partial_bytes = BINS * sizeof(uint64_t),                                                     \
     .combine = combine},

/* A group keeps `copies` of each bin, and each of its tile_w threads has at least 128 bytes to
 * repay clearing them. 1,024 groups fill any GPU; more are needed only so that none counts 2^32. */
#define DEVICE_VARIANT(device_backend, text, compiled, narrow, clearing_groups, clearing_items) \
    {.name = "private_bins",                                                                    \
     .backend = (device_backend),                                                               \
     .parameters = {{.name = "tile_w", .values = "256, 1024" narrow},                           \
                    {"copies", "8, 1, 32", XOVER_PASS_ARGUMENT}},                               \
     .source = (text),                                                                          \
     .ptx = (compiled),                                                                         \
     .launches = {{"clear_counts", {(clearing_groups)}, {(clearing_items)}, NULL},              \
                  {.entry = "count_blocks",                                                     \
                   .groups = {"max(1 + n / 2147483648, min(ceil_div(n, 128 * tile_w), 1024))"}, \
                   .group_size = {"tile_w"},                                                    \
                   .local_bytes = "4 * 256 * copies"}}},

static const xover_variant variants[] = {
    XOVER_FOR_EACH_UNIT(CPU_VARIANT)                                                 //
    DEVICE_VARIANT(XOVER_OPENCL, histogram_u8_opencl, NULL, ", 32", "8", "32")       //
    DEVICE_VARIANT(XOVER_CUDA, histogram_u8_cuda, histogram_u8_ptx, "", NULL, "256") //
};

static const xover_kernel kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "histogram_u8",
    .dimensions = {[N] = {.name = "n"}},
    .arguments = {[IN] = {.name = "in", .type = XOVER_U8, .access = XOVER_READ, .elements = "n"},
                  [COUNTS] = {.name = "counts",
                              .type = XOVER_U64,
                              .access = XOVER_WRITE,
                              .elements = "256"}},
    .reference = reference,
    .generate = generate,
    .series = {{.name = "default", .min_size = 64, .max_size = 64 << 20}},
    /* One thread until there are some microseconds of work to share. */
    .defaults = {{"n < 65536", "cpu", "threads=1"}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
    .divisible = "n",
    .uses = {[COUNTS].sharing = XOVER_SHARING_COMBINED},
    .combine = add_part,
};

const xover_kernel *xover_histogram_u8_kernel(void)
{
    return &kernel;
}

static inline xover_status call(xover_context *ctx, size_t n, xover_value in, xover_value counts,
                                const xover_call_options *options)
{
    const uint64_t shape[] = {n};
    const xover_value arguments[] = {in, counts};
    return xover_call(ctx, &kernel, shape, arguments, options);
}

xover_status xover_histogram_u8(xover_context *ctx, size_t n, const uint8_t *in,
                                uint64_t counts[256])
{
    return call(ctx, n, xover_array(in), xover_array(counts), NULL);
}

xover_status xover_histogram_u8_with(xover_context *ctx, size_t n, xover_value in,
                                     xover_value counts, const xover_call_options *options)
{
    return call(ctx, n, in, counts, options);
}
