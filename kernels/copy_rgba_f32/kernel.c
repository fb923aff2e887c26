/* copy_rgba_f32: description, reference and typed functions. */
#include "kernels/copy_rgba_f32/copy.h"

static void reference(const xover_work *work)
{
    for (size_t y = 0; y < work->shape[H]; y++)
        memcpy(row_of(&work->arguments[DST], y), row_of(&work->arguments[SRC], y),
               work->shape[W] * PIXEL_BYTES);
}

#define CPU_VARIANT(unit, unit_needed)                                               \
    {.name = #unit,                                                                  \
     .backend = XOVER_CPU,                                                           \
     .version = copy_rgba_f32_version_##unit,                                        \
     .vector_unit = (unit_needed),                                                   \
     .parameters = {[TILE] = {.name = "tile", .values = "16384, 1024, 4096, 65536"}, \
                    [STREAM] = {.name = "stream", .values = "0, 1"}},                \
     .function = copy_rgba_##unit,                                                   \
     .items = "w * h",                                                               \
     .tile_items = EVEN_TILES("w * h", "tile", 16)},

/* Each thread does `items` pixels of a column, or more where the grid would be too tall. */
#define DEVICE_VARIANT(device_backend, text, compiled, least_items)                              \
    {.name = "tiled",                                                                            \
     .backend = (device_backend),                                                                \
     .parameters = {{.name = "tile_w", .values = "64, 16, 256"},                                 \
                    {.name = "tile_h", .values = "4, 1, 16"},                                    \
                    {.name = "items", .values = "1, 4"}},                                        \
     .constraint = "tile_w * tile_h >= " least_items " && tile_w * tile_h <= 1024",              \
     .source = (text),                                                                           \
     .ptx = (compiled),                                                                          \
     .launches = {{.entry = "copy_rgba",                                                         \
                   .groups = {"ceil_div(w, tile_w)", "min(ceil_div(h, tile_h * items), 65535)"}, \
                   .group_size = {"tile_w", "tile_h"}}}},

static const xover_variant variants[] = {
    XOVER_FOR_EACH_UNIT(CPU_VARIANT)                                        //
    DEVICE_VARIANT(XOVER_OPENCL, copy_rgba_f32_opencl, NULL, "16")          //
    DEVICE_VARIANT(XOVER_CUDA, copy_rgba_f32_cuda, copy_rgba_f32_ptx, "64") //
};

static const xover_kernel kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "copy_rgba_f32",
    .dimensions = {[W] = {.name = "w"}, [H] = {.name = "h"}},
    .arguments = {[SRC] = {.name = "src",
                           .type = XOVER_F32,
                           .access = XOVER_READ,
                           .elements = "w * 4",
                           .rows = "h"},
                  [DST] = {.name = "dst",
                           .type = XOVER_F32,
                           .access = XOVER_WRITE,
                           .elements = "w * 4",
                           .rows = "h"}},
    .reference = reference,
    .special_values = true,
    .series = {{"default", "h = sqrt(size * 9 / 16), w = size / h", 16, 16 << 20},
               {"wide", "h = 2, w = size / h", 16, 1 << 20}},
    /* One thread while the images fit a core's own cache, and streaming once they fit no cache. */
    .defaults = {{"w * h < 32768", "cpu", "threads=1"},
                 {"w * h < 4194304", "cpu", "stream=0"},
                 {NULL, "cpu", "stream=1"}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
    .divisible = "h",
};

const xover_kernel *xover_copy_rgba_f32_kernel(void)
{
    return &kernel;
}

static inline xover_status call(xover_context *ctx, size_t w, size_t h, xover_value src,
                                xover_value dst, const xover_call_options *options)
{
    const uint64_t shape[] = {w, h};
    const xover_value arguments[] = {src, dst};
    return xover_call(ctx, &kernel, shape, arguments, options);
}

xover_status xover_copy_rgba_f32(xover_context *ctx, size_t w, size_t h, const float *src,
                                 size_t src_stride, float *dst, size_t dst_stride)
{
    return call(ctx, w, h, xover_rows(src, src_stride), xover_rows(dst, dst_stride), NULL);
}

xover_status xover_copy_rgba_f32_with(xover_context *ctx, size_t w, size_t h, xover_value src,
                                      xover_value dst, const xover_call_options *options)
{
    return call(ctx, w, h, src, dst, options);
}
