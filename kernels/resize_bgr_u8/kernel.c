/* resize_bgr_u8: description, reference and typed functions. */
#include "kernels/resize_bgr_u8/resize.h"

static uint8_t to_byte(float channel)
{
    if (channel >= 1.0f)
        return 255;
    return channel > 0.0f ? (uint8_t)(channel * 255.0f) : 0;
}

static void reference(const xover_work *work)
{
    const uint64_t *shape = work->shape;
    for (size_t y = 0; y < shape[DST_H]; y++) {
        size_t sy = y * shape[SRC_H] / shape[DST_H];
        if (work->arguments[FLIP].u32)
            sy = shape[SRC_H] - 1 - sy;
        const void *src = row_of(&work->arguments[SRC], sy);
        uint8_t *dst = row_of(&work->arguments[DST], y);
        for (size_t x = 0; x < shape[DST_W]; x++) {
            size_t sx = x * shape[SRC_W] / shape[DST_W];
            for (size_t channel = 0; channel < 3; channel++)
                dst[x * 3 + channel] = to_byte(read_f32(src, sx * 4 + 2 - channel));
        }
    }
}

/* The items are rows, and `tile` counts pixels. Nothing streams: what is written is a small part
 * of what is read. */
#define CPU_VARIANT(unit, unit_needed)                                             \
    {.name = #unit,                                                                \
     .backend = XOVER_CPU,                                                         \
     .version = resize_bgr_u8_version_##unit,                                      \
     .vector_unit = (unit_needed),                                                 \
     .parameters = {[TILE] = {.name = "tile", .values = "32768, 512, 2048, 8192"}, \
                    [PREFETCH] = {.name = "prefetch", .values = "0, 1"}},          \
     .function = resize_bgr_##unit,                                                \
     .items = "dst_h",                                                             \
     .tile_items = EVEN_TILES("dst_h", "max(1, ceil_div(tile, dst_w))", 1)},

/* Each thread does `items` pixels of a column, or more where the grid would be too tall. */
#define DEVICE_VARIANT(device_backend, text, compiled, least_items)                             \
    {.name = "tiled",                                                                           \
     .backend = (device_backend),                                                               \
     .parameters = {{.name = "tile_w", .values = "64, 16, 256"},                                \
                    {.name = "tile_h", .values = "4, 1, 16"},                                   \
                    {.name = "items", .values = "1, 4"}},                                       \
     .constraint = "tile_w * tile_h >= " least_items " && tile_w * tile_h <= 1024",             \
     .source = (text),                                                                          \
     .takes_slices = true,                                                                      \
     .ptx = (compiled),                                                                         \
     .launches = {{.entry = "resize_bgr",                                                       \
                   .groups = {"ceil_div(dst_w, tile_w)",                                        \
                              "min(ceil_div(slice_end - slice_begin, tile_h * items), 65535)"}, \
                   .group_size = {"tile_w", "tile_h"}}}},

static const xover_variant variants[] = {
    XOVER_FOR_EACH_UNIT(CPU_VARIANT)                                        //
    DEVICE_VARIANT(XOVER_OPENCL, resize_bgr_u8_opencl, NULL, "16")          //
    DEVICE_VARIANT(XOVER_CUDA, resize_bgr_u8_cuda, resize_bgr_u8_ptx, "64") //
};

/* Of the source, before any flip, that some rows of the destination read. */
#define FIRST_ROW "slice_begin * src_h / dst_h"
#define LAST_ROW "(slice_end - 1) * src_h / dst_h"

static const xover_kernel kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "resize_bgr_u8",
    .dimensions = {[SRC_W] = {.name = "src_w"},
                   [SRC_H] = {.name = "src_h"},
                   [DST_W] = {.name = "dst_w"},
                   [DST_H] = {.name = "dst_h"}},
    .arguments = {[SRC] = {.name = "src",
                           .type = XOVER_F32,
                           .access = XOVER_READ,
                           .elements = "src_w * 4",
                           .rows = "src_h",
                           .low = -0.125,
                           .high = 1.125},
                  [DST] = {.name = "dst",
                           .type = XOVER_U8,
                           .access = XOVER_WRITE,
                           .elements = "dst_w * 3",
                           .rows = "dst_h"},
                  [FLIP] = {.name = "flip", .type = XOVER_U32, .low = 0, .high = 1}},
    .size = "dst_w * dst_h",
    /* There is a pixel to read, and the products that find it do not overflow. */
    .requirement = "src_w * dst_w > 0 && src_h * dst_h > 0",
    .reference = reference,
    .special_values = true,
    .series =
        {{"default",
          "dst_h = sqrt(size * 9 / 16), dst_w = size / dst_h, src_w = dst_w * 3, src_h = dst_h * 3",
          16, 3 << 20},
         {"enlarge",
          "dst_h = sqrt(size * 9 / 16), dst_w = size / dst_h, src_w = ceil_div(dst_w * 2, 3), "
          "src_h = ceil_div(dst_h * 2, 3)",
          16, 8 << 20}},
    /* Waking a thread costs about as much as this many pixels. */
    .defaults = {{"dst_w * dst_h < 65536", "cpu", "threads=1"}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
    .slices = "dst_h",
    .uses = {[SRC] = {.first = "flip ? src_h - 1 - " LAST_ROW " : " FIRST_ROW,
                      .end = "flip ? src_h - " FIRST_ROW " : 1 + " LAST_ROW},
             [DST] = {.first = "slice_begin", .end = "slice_end"}},
};

const xover_kernel *xover_resize_bgr_u8_kernel(void)
{
    return &kernel;
}

static inline xover_status call(xover_context *ctx, size_t src_w, size_t src_h, xover_value src,
                                size_t dst_w, size_t dst_h, xover_value dst, bool flip,
                                const xover_call_options *options)
{
    const uint64_t shape[] = {src_w, src_h, dst_w, dst_h};
    const xover_value arguments[] = {src, dst, xover_u32(flip)};
    return xover_call(ctx, &kernel, shape, arguments, options);
}

xover_status xover_resize_bgr_u8(xover_context *ctx, size_t src_w, size_t src_h, const float *src,
                                 size_t src_stride, size_t dst_w, size_t dst_h, uint8_t *dst,
                                 size_t dst_stride, bool flip)
{
    return call(ctx, src_w, src_h, xover_rows(src, src_stride), dst_w, dst_h,
                xover_rows(dst, dst_stride), flip, NULL);
}

xover_status xover_resize_bgr_u8_with(xover_context *ctx, size_t src_w, size_t src_h,
                                      xover_value src, size_t dst_w, size_t dst_h, xover_value dst,
                                      bool flip, const xover_call_options *options)
{
    return call(ctx, src_w, src_h, src, dst_w, dst_h, dst, flip, options);
}
