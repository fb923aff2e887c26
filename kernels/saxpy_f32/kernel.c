/* saxpy_f32: description, reference and typed functions. */
#include "kernels/saxpy_f32/saxpy.h"

static void reference(const xover_work *work)
{
    const xover_value *arguments = work->arguments;
    saxpy_one_by_one(arguments[A].f32, arguments[X].data, arguments[Y].data, 0, work->shape[N]);
}

#define CPU_VARIANT(unit, unit_needed)                                       \
    {.name = #unit,                                                          \
     .backend = XOVER_CPU,                                                   \
     .version = saxpy_f32_version_##unit,                                    \
     .vector_unit = (unit_needed),                                           \
     .parameters = {{.name = "tile", .values = "16384, 131072, 2048, 128"}}, \
     .function = saxpy_##unit,                                               \
     .items = "n",                                                           \
     .tile_items = EVEN_TILES("n", "tile", 64)},

#define DEVICE_VARIANT(entry_name, widths, items, is_for_gpus, device_backend, text, compiled) \
    {.name = (entry_name),                                                                     \
     .backend = (device_backend),                                                              \
     .parameters = {{.name = "tile_w", .values = (widths)}},                                   \
     .gpu_only = (is_for_gpus),                                                                \
     .source = (text),                                                                         \
     .ptx = (compiled),                                                                        \
     .launches = {{.entry = (entry_name),                                                      \
                   .groups = {"ceil_div(n, tile_w * " #items ")"},                             \
                   .group_size = {"tile_w"}}}},

#define DEVICE_VARIANTS(...)                                            \
    DEVICE_VARIANT("plain", "256, 64, 1024, 32", 1, false, __VA_ARGS__) \
    DEVICE_VARIANT("unrolled", "256, 128, 32", 4, true, __VA_ARGS__)

static const xover_variant variants[] = {
    XOVER_FOR_EACH_UNIT(CPU_VARIANT)                           //
    DEVICE_VARIANTS(XOVER_OPENCL, saxpy_f32_opencl, NULL)      //
    DEVICE_VARIANTS(XOVER_CUDA, saxpy_f32_cuda, saxpy_f32_ptx) //
};

static const xover_kernel kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "saxpy_f32",
    .dimensions = {[N] = {.name = "n"}},
    .arguments =
        {[A] = {.name = "a", .type = XOVER_F32},
         [X] = {.name = "x", .type = XOVER_F32, .access = XOVER_READ, .elements = "n"},
         [Y] = {.name = "y", .type = XOVER_F32, .access = XOVER_READ_WRITE, .elements = "n"}},
    .size = "n",
    .reference = reference,
    .series = {{"default", "n = size", 16, 64 << 20}},
    /* One thread while the data fits a core's own cache. */
    .defaults = {{"n < 131072", "cpu", "threads=1"}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
    .divisible = "n",
};

const xover_kernel *xover_saxpy_f32_kernel(void)
{
    return &kernel;
}

static inline xover_status call(xover_context *ctx, size_t n, float a, xover_value x, xover_value y,
                                const xover_call_options *options)
{
    const uint64_t shape[] = {n};
    const xover_value arguments[] = {xover_f32(a), x, y};
    return xover_call(ctx, &kernel, shape, arguments, options);
}

xover_status xover_saxpy_f32(xover_context *ctx, size_t n, float a, const float *x, float *y)
{
    return call(ctx, n, a, xover_array(x), xover_array(y), NULL);
}

xover_status xover_saxpy_f32_with(xover_context *ctx, size_t n, float a, xover_value x,
                                  xover_value y, const xover_call_options *options)
{
    return call(ctx, n, a, x, y, options);
}
