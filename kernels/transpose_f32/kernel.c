/* transpose_f32: description, reference and typed functions. */
#include "kernels/transpose_f32/transpose.h"

static void reference(const xover_work *work)
{
    for (size_t x = 0; x < work->shape[W]; x++) {
        for (size_t y = 0; y < work->shape[H]; y++)
            write_u32(row_of(&work->arguments[DST], x), y,
                      read_u32(row_of(&work->arguments[SRC], y), x));
    }
}

#define CPU_VARIANT(unit, unit_needed)                                               \
    {.name = #unit,                                                                  \
     .backend = XOVER_CPU,                                                           \
     .version = transpose_f32_version_##unit,                                        \
     .vector_unit = (unit_needed),                                                   \
     .parameters = {[TILE_H] = {.name = "tile_h", .values = TRANSPOSE_TILE_HEIGHTS}, \
                    [STREAM] = {.name = "stream", .values = "0, 1"}},                \
     .function = transpose_##unit,                                                   \
     .items = TRANSPOSE_ITEMS},

/* A group of tile_w by tile_h threads turns squares of side tile_w in local memory: `items` of
 * them, or more where the grid would be too tall. */
#define DEVICE_VARIANT(device_backend, text, compiled, narrow)                                   \
    {.name = "tiled",                                                                            \
     .backend = (device_backend),                                                                \
     .parameters = {{.name = "tile_w", .values = "32, 16, 64" narrow},                           \
                    {.name = "tile_h", .values = "8, 4"},                                        \
                    {.name = "items", .values = "1, 4"}},                                        \
     .source = (text),                                                                           \
     .ptx = (compiled),                                                                          \
     .launches = {{.entry = "transpose",                                                         \
                   .groups = {"ceil_div(w, tile_w)", "min(ceil_div(h, tile_w * items), 65535)"}, \
                   .group_size = {"tile_w", "tile_h"},                                           \
                   .local_bytes = "tile_w * (tile_w + 1) * 4"}}},

static const xover_variant variants[] = {
    XOVER_FOR_EACH_UNIT(CPU_VARIANT)                                      //
    DEVICE_VARIANT(XOVER_OPENCL, transpose_f32_opencl, NULL, ", 8")       //
    DEVICE_VARIANT(XOVER_CUDA, transpose_f32_cuda, transpose_f32_ptx, "") //
};

static const xover_kernel kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "transpose_f32",
    .dimensions = {[W] = {.name = "w"}, [H] = {.name = "h"}},
    .arguments = {[SRC] = {.name = "src",
                           .type = XOVER_F32,
                           .access = XOVER_READ,
                           .elements = "w",
                           .rows = "h"},
                  [DST] = {.name = "dst",
                           .type = XOVER_F32,
                           .access = XOVER_WRITE,
                           .elements = "h",
                           .rows = "w"}},
    .reference = reference,
    .special_values = true,
    .series = {{"default", "w = sqrt(size), h = size / w", 16, 64 << 20},
               {"wide", "h = 16, w = size / h", 256, 4 << 20}},
    /* One thread while the arrays fit a core's own cache, and streaming once they fit no cache. */
    .defaults = {{"w * h < 131072", "cpu", "threads=1"},
                 {"w * h < 4194304", "cpu", "stream=0"},
                 {NULL, "cpu", "stream=1"}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
    .divisible = "h",
};

const xover_kernel *xover_transpose_f32_kernel(void)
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

xover_status xover_transpose_f32(xover_context *ctx, size_t w, size_t h, const float *src,
                                 size_t src_stride, float *dst, size_t dst_stride)
{
    return call(ctx, w, h, xover_rows(src, src_stride), xover_rows(dst, dst_stride), NULL);
}

xover_status xover_transpose_f32_with(xover_context *ctx, size_t w, size_t h, xover_value src,
                                      xover_value dst, const xover_call_options *options)
{
    return call(ctx, w, h, src, dst, options);
}
