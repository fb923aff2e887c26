/* blur_u8: description, reference and typed functions. */
#include "kernels/blur_u8/blur.h"

const uint16_t blur_weights[BLUR_MAX_RADIUS + 1][BLUR_MAX_RADIUS + 1] = BLUR_WEIGHTS;

static uint8_t blurred(const xover_work *work, size_t x, size_t y, size_t channel)
{
    const size_t radius = work->shape[RADIUS];
    const uint16_t *weights = blur_weights[radius];
    uint32_t sum = BLUR_HALF;
    for (size_t down = 0; down <= 2 * radius; down++) {
        const uint8_t *row =
            row_of(&work->arguments[SRC], clamp_tap(y, down, radius, work->shape[H]));
        uint32_t row_sum = 0;
        for (size_t across = 0; across <= 2 * radius; across++) {
            const size_t pixel = clamp_tap(x, across, radius, work->shape[W]);
            row_sum += (uint32_t)weights[across < radius ? radius - across : across - radius] *
                       row[pixel * work->shape[CHANNELS] + channel];
        }
        sum += weights[down < radius ? radius - down : down - radius] * row_sum;
    }
    return (uint8_t)(sum >> BLUR_SHIFT);
}

static void reference(const xover_work *work)
{
    for (size_t y = 0; y < work->shape[H]; y++) {
        uint8_t *dst = row_of(&work->arguments[DST], y);
        for (size_t x = 0; x < work->shape[W]; x++)
            for (size_t channel = 0; channel < work->shape[CHANNELS]; channel++)
                *dst++ = blurred(work, x, y, channel);
    }
}

/* `tile` is in bytes. It is at least 32 rows, since a tile also reads some of its neighbours'. */
#define CPU_VARIANT(unit, unit_needed)                                                   \
    {.name = #unit,                                                                      \
     .backend = XOVER_CPU,                                                               \
     .version = blur_u8_version_##unit,                                                  \
     .vector_unit = (unit_needed),                                                       \
     .parameters = {[TILE] = {.name = "tile", .values = "131072, 16384, 4096, 1048576"}, \
                    [STREAM] = {.name = "stream", .values = "0, 1"}},                    \
     .accepts = "!stream || radius == 1 || radius == 2",                                 \
     .function = blur_##unit,                                                            \
     .items = "h",                                                                       \
     .tile_items = EVEN_TILES("h", "max(32, ceil_div(tile, w * channels))", 1)},

/* A group makes tile_h rows of tile_w bytes. For each row that it reads, it keeps the bytes with
 * their neighbours, and 16-bit sums; every device has the 32 KiB that may take. */
#define ROWS "slice_end - slice_begin"
#define LOCAL_BYTES "(tile_h + 2 * radius) * (3 * tile_w + 8 * ceil_div(radius * channels, 4))"
#define DEVICE_VARIANT(device_backend, text, compiled, narrow, group_rows)                    \
    {.name = "tiled",                                                                         \
     .backend = (device_backend),                                                             \
     .parameters = {{.name = "tile_w", .values = "128, 256" narrow},                          \
                    {"tile_h", "32, 16, 8", XOVER_PASS_ARGUMENT}},                            \
     .accepts = LOCAL_BYTES " <= 32768",                                                      \
     .source = (text),                                                                        \
     .takes_slices = true,                                                                    \
     .ptx = (compiled),                                                                       \
     .launches = {{.entry = "blur",                                                           \
                   .groups = {"ceil_div(w * channels, tile_w) * ceil_div(" ROWS ", tile_h)"}, \
                   .group_size = {"tile_w / 4", (group_rows)},                                \
                   .local_bytes = LOCAL_BYTES}}},

static const xover_variant variants[] = {
    XOVER_FOR_EACH_UNIT(CPU_VARIANT)                                                              //
    DEVICE_VARIANT(XOVER_OPENCL, blur_u8_opencl, NULL, ", 32", "tile_w > 32 ? 1024 / tile_w : 4") //
    DEVICE_VARIANT(XOVER_CUDA, blur_u8_cuda, blur_u8_ptx, "", "1024 / tile_w")                    //
};

static const xover_kernel kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "blur_u8",
    .dimensions = {[W] = {.name = "w"},
                   [H] = {.name = "h"},
                   [CHANNELS] = {.name = "channels"},
                   [RADIUS] = {.name = "radius"}},
    .arguments = {[SRC] = {.name = "src",
                           .type = XOVER_U8,
                           .access = XOVER_READ,
                           .elements = "w * channels",
                           .rows = "h"},
                  [DST] = {.name = "dst",
                           .type = XOVER_U8,
                           .access = XOVER_WRITE,
                           .elements = "w * channels",
                           .rows = "h"}},
    .size = "w * h * channels * (2 * radius + 1)",
    .requirement = "channels <= 4 && radius <= 16",
    .reference = reference,
    .series = {{"default", "channels = 1, radius = 2, w = sqrt(size / 5), h = w", 5 << 8, 5 << 26},
               {"rgb_radius_8", "channels = 3, radius = 8, w = sqrt(size / 51), h = w", 51 << 8,
                51 << 22}},
    /* One thread until there are some microseconds of work to share, and streaming once the images
       fit no cache. */
    .defaults = {{"w * h * channels * (radius > 2 ? radius : 1) < 131072", "cpu", "threads=1"},
                 {"w * h * channels < 1048576", "cpu", "tile=16384"},
                 {"w * h * channels >= 16777216 && (radius == 1 || radius == 2)", "cpu",
                  "stream=1"}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
    .slices = "h",
    .uses = {[SRC] = {.first = "slice_begin - radius", .end = "slice_end + radius"},
             [DST] = {.first = "slice_begin", .end = "slice_end"}},
};

const xover_kernel *xover_blur_u8_kernel(void)
{
    return &kernel;
}

xover_status xover_blur_u8_with(xover_context *ctx, size_t w, size_t h, size_t channels,
                                size_t radius, xover_value src, xover_value dst,
                                const xover_call_options *options)
{
    /* To xover_call this would be empty work, but it is surely a mistake. */
    if (channels == 0)
        return xover_set_error(XOVER_ERROR_ARGUMENT, "blur_u8: channels is 0, but must be 1 to 4");
    const uint64_t shape[] = {w, h, channels, radius};
    const xover_value arguments[] = {src, dst};
    return xover_call(ctx, &kernel, shape, arguments, options);
}

xover_status xover_blur_u8(xover_context *ctx, size_t w, size_t h, size_t channels, size_t radius,
                           const uint8_t *src, size_t src_stride, uint8_t *dst, size_t dst_stride)
{
    return xover_blur_u8_with(ctx, w, h, channels, radius, xover_rows(src, src_stride),
                              xover_rows(dst, dst_stride), NULL);
}
