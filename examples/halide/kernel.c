/* Describes the pipeline's schedules as callbacks: code that launches itself. */
#include "kernel.h"

#include <HalideRuntime.h>
#include <HalideRuntimeCuda.h>
#include <HalideRuntimeOpenCL.h>
#include <stdlib.h>

enum {
    W,
    H
};

enum {
    SRC,
    DST
};

/* What pipeline.cpp compiles. */
typedef int pipeline(const void *user_context, halide_buffer_t *src, halide_buffer_t *dst);
pipeline blur_serial, blur_parallel;
pipeline blur_opencl_8, blur_opencl_16, blur_opencl_32, blur_cuda_8, blur_cuda_16, blur_cuda_32;

static float *row_of(xover_value array, size_t y)
{
    return (float *)((char *)array.data + y * array.stride);
}

static void reference(const xover_work *work)
{
    for (size_t y = 0; y < work->shape[H]; y++) {
        for (size_t x = 0; x < work->shape[W]; x++) {
            double total = 0;
            for (size_t tap = 0; tap < 9; tap++)
                total += row_of(work->arguments[SRC], y + tap / 3)[x + tap % 3];
            row_of(work->arguments[DST], y)[x] = (float)(total / 9);
        }
    }
}

/* Runs a schedule on the memory that xover gives: the host's, or that of `device`. */
static xover_status run(const xover_work *work, pipeline *schedule,
                        const struct halide_device_interface_t *device)
{
    void *user_context = (void *)work;
    halide_dimension_t dimensions[2][2];
    halide_buffer_t buffers[2];
    int error = 0;
    for (int i = SRC; i <= DST; i++) {
        const xover_value array = work->arguments[i];
        const int32_t border = i == SRC ? 2 : 0;
        if (array.stride > INT32_MAX || array.stride % sizeof(float) != 0)
            return xover_set_error(XOVER_ERROR_UNAVAILABLE, "Halide cannot take this stride");
        dimensions[i][0] = (halide_dimension_t){0, (int32_t)work->shape[W] + border, 1, 0};
        dimensions[i][1] = (halide_dimension_t){0, (int32_t)work->shape[H] + border,
                                                (int32_t)(array.stride / sizeof(float)), 0};
        buffers[i] = (halide_buffer_t){.host = device ? NULL : array.data,
                                       .type = {halide_type_float, 32, 1},
                                       .dimensions = 2,
                                       .dim = dimensions[i]};
    }
    /* With no host pointer, Halide has nothing that it could copy. */
    for (int i = SRC; device && !error && i <= DST; i++)
        error = halide_device_wrap_native(user_context, &buffers[i],
                                          (uintptr_t)work->arguments[i].data, device);
    if (!error)
        error = schedule(user_context, &buffers[SRC], &buffers[DST]);
    for (int i = SRC; i <= DST; i++)
        if (buffers[i].device)
            halide_device_detach_native(user_context, &buffers[i]);
    return error ? XOVER_ERROR_DEVICE : XOVER_OK; /* halide_error gave the message */
}

static xover_status run_serial(const xover_work *work)
{
    return run(work, blur_serial, NULL);
}

static xover_status run_parallel(const xover_work *work)
{
    return run(work, blur_parallel, NULL);
}

static xover_status run_opencl(const xover_work *work)
{
    const int64_t tile_w = work->parameters[0];
    return run(work,
               tile_w == 8    ? blur_opencl_8
               : tile_w == 16 ? blur_opencl_16
                              : blur_opencl_32,
               halide_opencl_device_interface());
}

static xover_status run_cuda(const xover_work *work)
{
    const int64_t tile_w = work->parameters[0];
    return run(work,
               tile_w == 8    ? blur_cuda_8
               : tile_w == 16 ? blur_cuda_16
                              : blur_cuda_32,
               halide_cuda_device_interface());
}

/* Halide keeps the programs that it compiled for a context, until it is told that the context is
 * going. Telling it takes the context and the queue, so set-up keeps them. */
static xover_status keep_device(const xover_work *work, void **state)
{
    xover_work *kept = malloc(sizeof *kept);
    if (!kept)
        return xover_set_error(XOVER_ERROR_MEMORY, "out of memory");
    *kept = (xover_work){.context = work->context, .queue = work->queue};
    *state = kept;
    return XOVER_OK;
}

static void release_opencl(void *state)
{
    halide_device_release(state, halide_opencl_device_interface());
    free(state);
}

static void release_cuda(void *state)
{
    halide_device_release(state, halide_cuda_device_interface());
    free(state);
}

static const xover_variant variants[] = {
    {"serial", XOVER_CPU, PIPELINE_VERSION, .callback = run_serial},
    {"parallel", XOVER_CPU, PIPELINE_VERSION, .callback = run_parallel},
    {"gpu_tile", XOVER_OPENCL, PIPELINE_VERSION,
     .parameters = {{.name = "tile_w", .values = "16, 8, 32"}}, .callback = run_opencl,
     .setup = keep_device, .teardown = release_opencl},
    {"gpu_tile", XOVER_CUDA, PIPELINE_VERSION,
     .parameters = {{.name = "tile_w", .values = "16, 8, 32"}},
     .accepts = "h <= 8 * 65535", /* CUDA's tallest grid */
     .callback = run_cuda, .setup = keep_device, .teardown = release_cuda},
};

const xover_kernel blur_kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "example.halide_blur",
    .dimensions = {[W] = {.name = "w"}, [H] = {.name = "h"}},
    .arguments = {[SRC] = {"src", XOVER_F32, XOVER_READ, .elements = "w + 2", .rows = "h + 2"},
                  [DST] = {"dst", XOVER_F32, XOVER_WRITE, .elements = "w", .rows = "h"}},
    .requirement = "(w + 2) * (h + 2) < 536870912", /* Halide counts bytes in 31 bits */
    .reference = reference,
    .absolute_tolerance = 1e-6,
    .series = {{"default", "w = sqrt(size), h = size / w", 256, 1 << 22}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
};
