/* index_squares_i32: description, reference and typed functions. */
#include "kernels/index_squares_i32/index_squares.h"

static void reference(const xover_work *work)
{
    for (size_t i = 0; i < work->shape[N]; i++)
        write_u32(work->arguments[OUT].data, i, (uint32_t)i * (uint32_t)i);
}

#define CPU_VARIANT(unit, unit_needed)                                                 \
    {.name = #unit,                                                                    \
     .backend = XOVER_CPU,                                                             \
     .version = index_squares_i32_version_##unit,                                      \
     .vector_unit = (unit_needed),                                                     \
     .parameters = {[TILE] = {.name = "tile", .values = "65536, 4096, 16384, 262144"}, \
                    [STREAM] = {.name = "stream", .values = "0, 1"}},                  \
     .function = index_squares_##unit,                                                 \
     .items = "n",                                                                     \
     .tile_items = EVEN_TILES("n", "tile", 64)},

/* Each of a group's tile_w threads does `items` elements, four at a time. */
#define DEVICE_VARIANT(device_backend, text, compiled, narrow)                      \
    {.name = "vector",                                                              \
     .backend = (device_backend),                                                   \
     .parameters = {{.name = "tile_w", .values = "256, 64, 128, 1024" narrow},      \
                    {"items", "4, 16, 64", XOVER_PASS_ARGUMENT}},                   \
     .source = (text),                                                              \
     .takes_slices = true,                                                          \
     .ptx = (compiled),                                                             \
     .launches = {{.entry = "index_squares",                                        \
                   .groups = {"ceil_div(slice_end - slice_begin, tile_w * items)"}, \
                   .group_size = {"tile_w"}}}},

static const xover_variant variants[] = {
    XOVER_FOR_EACH_UNIT(CPU_VARIANT)                                              //
    DEVICE_VARIANT(XOVER_OPENCL, index_squares_i32_opencl, NULL, ", 32")          //
    DEVICE_VARIANT(XOVER_CUDA, index_squares_i32_cuda, index_squares_i32_ptx, "") //
};

static const xover_kernel kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "index_squares_i32",
    .dimensions = {[N] = {.name = "n"}},
    .arguments =
        {[OUT] = {.name = "out", .type = XOVER_I32, .access = XOVER_WRITE, .elements = "n"}},
    .reference = reference,
    .series = {{.name = "default", .min_size = 16, .max_size = 64 << 20}},
    /* One thread while the output fits a core's own cache, and streaming once it fits no cache. */
    .defaults = {{"n < 131072", "cpu", "threads=1"},
                 {"n < 16777216", "cpu", "stream=0"},
                 {NULL, "cpu", "stream=1"}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
    .slices = "n",
    .uses = {[OUT] = {.first = "4 * slice_begin", .end = "4 * slice_end"}},
};

const xover_kernel *xover_index_squares_i32_kernel(void)
{
    return &kernel;
}

static inline xover_status call(xover_context *ctx, size_t n, xover_value out,
                                const xover_call_options *options)
{
    const uint64_t shape[] = {n};
    return xover_call(ctx, &kernel, shape, &out, options);
}

xover_status xover_index_squares_i32(xover_context *ctx, size_t n, int32_t *out)
{
    return call(ctx, n, xover_array(out), NULL);
}

xover_status xover_index_squares_i32_with(xover_context *ctx, size_t n, xover_value out,
                                          const xover_call_options *options)
{
    return call(ctx, n, out, options);
}
