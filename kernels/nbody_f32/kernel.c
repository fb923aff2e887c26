/* nbody_f32: description, reference and typed functions. */
#include "kernels/nbody_f32/nbody.h"

#include <math.h>

static void reference(const xover_work *work)
{
    const void *bodies = work->arguments[BODIES].const_data;
    const double softening = work->arguments[SOFTENING].f32;
    for (size_t i = 0; i < work->shape[N]; i++) {
        double sums[AXES] = {0};
        for (size_t j = 0; j < work->shape[N]; j++) {
            double d[AXES], square = 0;
            for (size_t axis = 0; axis < AXES; axis++) {
                d[axis] = (double)read_f32(bodies, j * BODY_FLOATS + axis) -
                          read_f32(bodies, i * BODY_FLOATS + axis);
                square += d[axis] * d[axis];
            }
            if (square == 0)
                continue;
            square += softening * softening;
            const double pull = read_f32(bodies, j * BODY_FLOATS + MASS) / (square * sqrt(square));
            for (size_t axis = 0; axis < AXES; axis++)
                sums[axis] += d[axis] * pull;
        }
        for (size_t axis = 0; axis < AXES; axis++)
            write_f32(work->arguments[ACCELERATIONS].data, i * AXES + axis, (float)sums[axis]);
    }
}

/* Pulls cancel, so the error is relative to their magnitudes and not to their sum. With a total
 * mass below 1 in the unit cube, those add up to a few, and an absolute tolerance has a meaning. */
static void generate(const uint64_t *shape, xover_value *arguments, uint64_t seed)
{
    (void)seed;
    void *bodies = arguments[BODIES].data;
    for (size_t i = MASS; i < shape[N] * BODY_FLOATS; i += BODY_FLOATS)
        write_f32(bodies, i, read_f32(bodies, i) / (float)shape[N]);
}

#define CPU_VARIANT(unit, unit_needed)                      \
    {.name = #unit,                                         \
     .backend = XOVER_CPU,                                  \
     .version = nbody_f32_version_##unit,                   \
     .vector_unit = (unit_needed),                          \
     .parameters = {{.name = "tile", .values = "32, 128"}}, \
     .function = nbody_##unit,                              \
     .items = "n",                                          \
     .tile_items = EVEN_TILES("n", "tile", 32)},

/* A group has tile_w bodies, and `slices` threads for each. */
#define DEVICE_VARIANT(device_backend, text, compiled, least_items)                 \
    {.name = "tiled",                                                               \
     .backend = (device_backend),                                                   \
     .parameters = {{.name = "tile_w", .values = "64, 32, 256"},                    \
                    {.name = "slices", .values = "4, 1, 16"}},                      \
     .constraint = "tile_w * slices >= " least_items " && tile_w * slices <= 1024", \
     .source = (text),                                                              \
     .takes_slices = true,                                                          \
     .ptx = (compiled),                                                             \
     .launches = {{.entry = "nbody",                                                \
                   .groups = {"ceil_div(slice_end - slice_begin, tile_w)"},         \
                   .group_size = {"tile_w", "slices"},                              \
                   .local_bytes = "16 * tile_w * slices"}}},

static const xover_variant variants[] = {
    XOVER_FOR_EACH_UNIT(CPU_VARIANT)                                //
    DEVICE_VARIANT(XOVER_OPENCL, nbody_f32_opencl, NULL, "32")      //
    DEVICE_VARIANT(XOVER_CUDA, nbody_f32_cuda, nbody_f32_ptx, "64") //
};

static const xover_kernel kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "nbody_f32",
    .dimensions = {[N] = {.name = "n"}},
    .arguments = {[BODIES] = {.name = "bodies",
                              .type = XOVER_F32,
                              .access = XOVER_READ,
                              .elements = "4 * n"},
                  [SOFTENING] = {.name = "softening", .type = XOVER_F32, .low = 0.05, .high = 0.1},
                  [ACCELERATIONS] = {.name = "accelerations",
                                     .type = XOVER_F32,
                                     .access = XOVER_WRITE,
                                     .elements = "3 * n"}},
    .size = "n * n",
    .reference = reference,
    .absolute_tolerance = 2e-5,
    .relative_tolerance = 2e-5,
    .generate = generate,
    .series = {{"default", "n = sqrt(size)", 16, 64 << 20}},
    /* One thread until there are some microseconds of work to share. */
    .defaults = {{"n < 192", "cpu", "threads=1"}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
    .slices = "n",
    .uses = {[ACCELERATIONS] = {.first = "12 * slice_begin", .end = "12 * slice_end"}},
};

const xover_kernel *xover_nbody_f32_kernel(void)
{
    return &kernel;
}

static inline xover_status call(xover_context *ctx, size_t n, xover_value bodies, float softening,
                                xover_value accelerations, const xover_call_options *options)
{
    const uint64_t shape[] = {n};
    const xover_value arguments[] = {bodies, xover_f32(softening), accelerations};
    return xover_call(ctx, &kernel, shape, arguments, options);
}

xover_status xover_nbody_f32(xover_context *ctx, size_t n, const float *bodies, float softening,
                             float *accelerations)
{
    return call(ctx, n, xover_array(bodies), softening, xover_array(accelerations), NULL);
}

xover_status xover_nbody_f32_with(xover_context *ctx, size_t n, xover_value bodies, float softening,
                                  xover_value accelerations, const xover_call_options *options)
{
    return call(ctx, n, bodies, softening, accelerations, options);
}
