/* sum_f32: description, reference and typed functions. */
#include "kernels/sum_f32/sum.h"

static void reference(const xover_work *work)
{
    double total = 0;
    for (size_t i = 0; i < work->shape[N]; i++)
        total += read_f32(work->arguments[IN].const_data, i);
    write_f32(work->arguments[SUM].data, 0, (float)total);
}

static void combine(const xover_work *work, const void *partials, size_t count)
{
    const double *sums = partials;
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += sums[i];
    write_f32(work->arguments[SUM].data, 0, (float)total);
}

static void add_part(void *total, const void *part)
{
    *(float *)total += *(const float *)part;
}

/* Tiles grow past `tile` so that there are never more than a few hundred sums to keep. */
#define CPU_VARIANT(unit, unit_needed)                                                           \
    {.name = #unit,                                                                              \
     .backend = XOVER_CPU,                                                                       \
     .version = sum_f32_version_##unit,                                                          \
     .vector_unit = (unit_needed),                                                               \
     .parameters = {{.name = "tile", .values = "65536, 16384, 262144"}},                         \
     .function = sum_##unit,                                                                     \
     .items = "n",                                                                               \
     .tile_items =                                                                               \
         "threads == 1 ? max(n, 1) : " EVEN_TILES("n", "(tile * (1 + n / (256 * tile)))", 1024), \
     .partial_bytes = sizeof(double),                                                            \
     .combine = combine},

/* Each of a group's tile_w threads adds `items` times four elements. A single group writes the sum
 * itself, and the second launch is then empty. */
#define GROUPS "max(1, ceil_div(n, 4 * tile_w * items))"
#define DEVICE_VARIANT(device_backend, text, compiled, local, narrow)                 \
    {.name = "tree",                                                                  \
     .backend = (device_backend),                                                     \
     .parameters = {{.name = "tile_w", .values = "256, 64, 1024" narrow},             \
                    {"items", "16, 4, 32", XOVER_PASS_ARGUMENT}},                     \
     .source = (text),                                                                \
     .ptx = (compiled),                                                               \
     .launches = {{"sum_blocks", {GROUPS}, {"tile_w"}, (local)},                      \
                  {"sum_partials", {"n > 4 * tile_w * items"}, {"tile_w"}, (local)}}, \
     .scratch_bytes = "4 * " GROUPS},

static const xover_variant variants[] = {
    XOVER_FOR_EACH_UNIT(CPU_VARIANT)                                         //
    DEVICE_VARIANT(XOVER_OPENCL, sum_f32_opencl, NULL, "4 * tile_w", ", 32") //
    DEVICE_VARIANT(XOVER_CUDA, sum_f32_cuda, sum_f32_ptx, NULL, "")          //
};

static const xover_kernel kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "sum_f32",
    .dimensions = {[N] = {.name = "n"}},
    .arguments =
        {[IN] = {.name = "in", .type = XOVER_F32, .access = XOVER_READ, .elements = "n"},
         [SUM] = {.name = "sum", .type = XOVER_F32, .access = XOVER_WRITE, .elements = "1"}},
    .reference = reference,
    /* No element passes through more than 64 roundings, each of 2^-24. This holds for the test
     * values, which have one sign; in general it is relative to the sum of the magnitudes. */
    .relative_tolerance = 4e-6,
    .series = {{.name = "default", .min_size = 16, .max_size = 64 << 20}},
    /* One thread while the input fits a core's own cache. */
    .defaults = {{"n < 131072", "cpu", "threads=1"}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
    .divisible = "n",
    .uses = {[SUM].sharing = XOVER_SHARING_COMBINED},
    .combine = add_part,
};

const xover_kernel *xover_sum_f32_kernel(void)
{
    return &kernel;
}

static inline xover_status call(xover_context *ctx, size_t n, xover_value in, xover_value sum,
                                const xover_call_options *options)
{
    const uint64_t shape[] = {n};
    const xover_value arguments[] = {in, sum};
    return xover_call(ctx, &kernel, shape, arguments, options);
}

xover_status xover_sum_f32(xover_context *ctx, size_t n, const float *in, float *sum)
{
    return call(ctx, n, xover_array(in), xover_array(sum), NULL);
}

xover_status xover_sum_f32_with(xover_context *ctx, size_t n, xover_value in, xover_value sum,
                                const xover_call_options *options)
{
    return call(ctx, n, in, sum, options);
}
