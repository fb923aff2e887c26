/* add_i32: description, reference and typed functions. */
#include "kernels/add_i32/add.h"

static void reference(const xover_work *work)
{
    const xover_value *arguments = work->arguments;
    for (size_t i = 0; i < work->shape[N]; i++)
        write_u32(arguments[OUT].data, i, read_u32(arguments[IN].data, i) + arguments[ADDEND].u32);
}

/* In place, a streaming store only evicts the line that was just read. */
#define CPU_VARIANT(unit, unit_needed)                                                 \
    {.name = #unit,                                                                    \
     .backend = XOVER_CPU,                                                             \
     .version = add_i32_version_##unit,                                                \
     .vector_unit = (unit_needed),                                                     \
     .parameters = {[TILE] = {.name = "tile", .values = "65536, 4096, 16384, 262144"}, \
                    [STREAM] = {.name = "stream", .values = "0, 1"}},                  \
     .accepts = "!(in_place && stream)",                                               \
     .function = add_##unit,                                                           \
     .items = "n",                                                                     \
     .tile_items = EVEN_TILES("n", "tile", 64)},

/* Each of a group's tile_w threads does `items` elements, four at a time. */
#define DEVICE_VARIANT(device_backend, text, compiled, narrow)                 \
    {.name = "vector",                                                         \
     .backend = (device_backend),                                              \
     .parameters = {{.name = "tile_w", .values = "256, 64, 128, 1024" narrow}, \
                    {"items", "4, 16, 64", XOVER_PASS_ARGUMENT}},              \
     .source = (text),                                                         \
     .ptx = (compiled),                                                        \
     .launches = {                                                             \
         {.entry = "add", .groups = {"ceil_div(n, tile_w * items)"}, .group_size = {"tile_w"}}}},

static const xover_variant variants[] = {
    XOVER_FOR_EACH_UNIT(CPU_VARIANT)                           //
    DEVICE_VARIANT(XOVER_OPENCL, add_i32_opencl, NULL, ", 32") //
    DEVICE_VARIANT(XOVER_CUDA, add_i32_cuda, add_i32_ptx, "")  //
};

static const xover_kernel kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "add_i32",
    .dimensions = {[N] = {.name = "n"}, [IN_PLACE] = {.name = "in_place", .is_mode = true}},
    .arguments = {[IN] = {.name = "in", .type = XOVER_I32, .access = XOVER_READ, .elements = "n"},
                  [ADDEND] = {.name = "addend", .type = XOVER_I32},
                  [OUT] = {.name = "out",
                           .type = XOVER_I32,
                           .access = XOVER_WRITE,
                           .elements = "n",
                           .in_place_of = "in"}},
    .reference = reference,
    .series = {{"default", "n = size", 8, 64 << 20},
               {"in_place", "n = size, in_place = 1", 8, 64 << 20}},
    /* One thread while the data fits a core's own cache, and streaming once it fits no cache. */
    .defaults = {{"n < 131072", "cpu", "threads=1"},
                 {"n < 16777216 || in_place", "cpu", "stream=0"},
                 {NULL, "cpu", "stream=1"}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
    .divisible = "n",
};

const xover_kernel *xover_add_i32_kernel(void)
{
    return &kernel;
}

static inline xover_status call(xover_context *ctx, size_t n, xover_value in, int32_t addend,
                                xover_value out, const xover_call_options *options)
{
    const uint64_t shape[] = {n, same_array(in, out)};
    const xover_value arguments[] = {in, xover_i32(addend), out};
    return xover_call(ctx, &kernel, shape, arguments, options);
}

xover_status xover_add_i32(xover_context *ctx, size_t n, const int32_t *in, int32_t addend,
                           int32_t *out)
{
    return call(ctx, n, xover_array(in), addend, xover_array(out), NULL);
}

xover_status xover_add_i32_with(xover_context *ctx, size_t n, xover_value in, int32_t addend,
                                xover_value out, const xover_call_options *options)
{
    return call(ctx, n, in, addend, out, options);
}
