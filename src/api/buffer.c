/* What the application does with buffers and host memory. */
#include "src/api/buffer.h"

#include "src/core/status.h"
#include "src/memory/run.h"
#include "src/runtime/context.h"

#include <xover/cuda.h>
#include <xover/opencl.h>

/* Checks the arguments that every way of making a buffer shares. */
static xover_status check_layout(const char *function, const xover_context *ctx,
                                 struct region *layout, size_t *span, xover_buffer **out)
{
    if (!ctx || !out)
        return fail(XOVER_ERROR_ARGUMENT, "%s: %s is NULL", function, ctx ? "out" : "ctx");
    *out = NULL;
    if (layout->stride && layout->stride < layout->row_bytes)
        return fail(XOVER_ERROR_ARGUMENT, "%s: stride is %zu bytes, but a row needs %zu", function,
                    layout->stride, layout->row_bytes);
    if (!layout->stride || layout->rows <= 1)
        layout->stride = layout->row_bytes;
    if (!region_span(layout, span))
        return fail(XOVER_ERROR_ARGUMENT, "%s: %zu rows, %zu bytes apart, overflow", function,
                    layout->rows, layout->stride);
    return XOVER_OK;
}

xover_status xover_buffer_create(xover_context *ctx, size_t row_bytes, size_t rows,
                                 xover_buffer **out)
{
    struct region layout = {.row_bytes = row_bytes, .rows = rows};
    size_t span;
    xover_status status = check_layout(__func__, ctx, &layout, &span, out);
    return status ? status : buffer_create(ctx, &ctx->memory, STORAGE_CREATED, &layout, out);
}

xover_status xover_buffer_wrap(xover_context *ctx, void *data, size_t row_bytes, size_t rows,
                               size_t stride, xover_buffer **out)
{
    struct region layout = {NULL, (uintptr_t)data, row_bytes, rows, stride};
    size_t span;
    xover_status status = check_layout(__func__, ctx, &layout, &span, out);
    if (!status && !data && span)
        status = fail_null("data");
    return status ? status : buffer_create(ctx, &ctx->memory, STORAGE_HOST, &layout, out);
}

xover_status wrap_device(const char *function, xover_context *ctx, xover_backend backend,
                         const char *name, void *handle, struct region layout, void *queue,
                         xover_buffer **out)
{
    size_t span;
    layout.begin = backend_of(backend)->has_addresses ? (uintptr_t)handle : 0;
    xover_status status = check_layout(function, ctx, &layout, &span, out);
    if (status)
        return status;
    status = handle ? buffer_wrap_device(ctx, &ctx->memory, backend, handle, layout, queue, out)
                    : (xover_status)fail(XOVER_ERROR_ARGUMENT, "%s is NULL", name);
    return status ? fail(status, "%s: %s", function, xover_last_error()) : XOVER_OK;
}

xover_status xover_buffer_wrap_cuda(xover_context *ctx, void *pointer, size_t row_bytes,
                                    size_t rows, size_t stride, struct CUstream_st *stream,
                                    xover_buffer **out)
{
    return wrap_device(__func__, ctx, XOVER_CUDA, "pointer", pointer,
                       (struct region){NULL, 0, row_bytes, rows, stride}, stream, out);
}

xover_status xover_buffer_wrap_opencl(xover_context *ctx, struct _cl_mem *memory, size_t row_bytes,
                                      size_t rows, size_t stride, struct _cl_command_queue *queue,
                                      xover_buffer **out)
{
    return wrap_device(__func__, ctx, XOVER_OPENCL, "memory", memory,
                       (struct region){NULL, 0, row_bytes, rows, stride}, queue, out);
}

xover_status xover_buffer_view(xover_buffer *buffer, size_t first_byte, size_t row_bytes,
                               size_t first_row, size_t rows, xover_buffer **out)
{
    if (!buffer || !out)
        return fail_null(buffer ? "out" : "buffer");
    *out = NULL;
    struct rectangle area = buffer->area;
    if (first_byte > area.width || row_bytes > area.width - first_byte)
        return fail(XOVER_ERROR_ARGUMENT, "%s: %zu bytes from byte %zu do not fit rows of %zu",
                    __func__, row_bytes, first_byte, area.width);
    if (first_row > area.height || rows > area.height - first_row)
        return fail(XOVER_ERROR_ARGUMENT, "%s: %zu rows from row %zu do not fit the buffer's %zu",
                    __func__, rows, first_row, area.height);
    return buffer_add(buffer->ctx, buffer->storage,
                      (struct rectangle){area.x + first_byte, area.y + first_row, row_bytes, rows},
                      out);
}

static xover_status provide(xover_buffer *buffer, struct device_state *device, xover_access access)
{
    jobs_wait(&buffer->ctx->calls, buffer->storage->last_call);
    return buffer_provide(buffer, device, access);
}

xover_status xover_buffer_host(xover_buffer *buffer, xover_access access, void **data)
{
    if (!buffer || !data)
        return fail_null(buffer ? "data" : "buffer");
    *data = NULL;
    if (access < XOVER_READ || access > XOVER_READ_WRITE)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s: access is not XOVER_READ, XOVER_WRITE or XOVER_READ_WRITE", __func__);
    if (buffer->storage->home && access != XOVER_READ)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s: access must be XOVER_READ for wrapped device memory; write to that memory "
                    "itself",
                    __func__);
    if (buffer->storage->barred_to_host & access)
        return fail(XOVER_ERROR_ARGUMENT, "%s: the memory's flags forbid the host to read it",
                    __func__);
    xover_status status = provide(buffer, buffer->ctx->devices.of[CPU_ID], access);
    if (!status)
        *data = (void *)((uintptr_t)buffer->storage->host +
                         storage_offset(buffer->storage, CPU_ID, buffer->area));
    return status;
}

xover_status xover_buffer_upload(xover_buffer *buffer, const char *name)
{
    if (!buffer || !name)
        return fail_null(buffer ? "device" : "buffer");
    if (buffer->storage->home)
        return fail(XOVER_ERROR_ARGUMENT, "%s: buffer wraps memory that stays on %s", __func__,
                    buffer->storage->home->label);
    struct device_state *device;
    xover_status status = device_named(&buffer->ctx->devices, name, &device);
    return status ? status : provide(buffer, device, XOVER_READ);
}

xover_status xover_buffer_destroy(xover_buffer *buffer)
{
    if (!buffer)
        return XOVER_OK;
    xover_context *ctx = buffer->ctx;
    jobs_wait(&ctx->calls, buffer->storage->last_call);
    xover_status status = buffer->storage->kind == STORAGE_HOST
                              ? provide(buffer, ctx->devices.of[CPU_ID], XOVER_READ)
                              : XOVER_OK;
    buffer_free(buffer);
    return status;
}

xover_status xover_host_allocate(xover_context *ctx, size_t bytes, void **out)
{
    if (!ctx || !out)
        return fail_null(ctx ? "out" : "ctx");
    *out = NULL;
    return host_allocate(&ctx->memory, bytes, out);
}

xover_status xover_host_free(xover_context *ctx, void *data)
{
    if (!data)
        return XOVER_OK;
    if (!ctx)
        return fail_null("ctx");
    jobs_drain(&ctx->calls);
    return host_free(&ctx->memory, data)
               ? XOVER_OK
               : fail(XOVER_ERROR_ARGUMENT,
                      "%s: data is not from this context's xover_host_allocate", __func__);
}
