/* Makes buffers, and answers for their layout and state. */
#include "src/memory/buffer.h"

#include "src/core/status.h"
#include "src/runtime/device_state.h"

#include <stdlib.h>
#include <xover/cuda.h>
#include <xover/opencl.h>

size_t buffer_stride(const xover_buffer *buffer, size_t device_id)
{
    return device_id == (buffer->home ? buffer->home->id : CPU_ID) ? buffer->stride
                                                                   : buffer->row_bytes;
}

bool buffer_fits(const xover_buffer *buffer, struct extent extent, bool has_rows)
{
    bool is_flat = buffer->rows == 1 || (!has_rows && buffer->stride == buffer->row_bytes);
    return !extent_bytes(extent) ||
           (is_flat ? extent_bytes(extent) <= buffer_bytes(buffer)
                    : extent.row_bytes <= buffer->row_bytes && extent.rows <= buffer->rows);
}

size_t buffer_view_stride(const xover_buffer *buffer, size_t device_id, struct extent extent)
{
    return buffer->rows == 1 || extent.row_bytes > buffer->row_bytes
               ? extent.row_bytes
               : buffer_stride(buffer, device_id);
}

struct region buffer_region(const xover_buffer *buffer, struct extent extent)
{
    size_t device_id = buffer->home ? buffer->home->id : CPU_ID;
    struct region region = {buffer, 0, extent.row_bytes, extent.rows,
                            buffer_view_stride(buffer, device_id, extent)};
    if (buffer->home && buffer->home->backend == XOVER_OPENCL) {
        region.space = buffer->blocks[device_id]->memory;
    } else if (buffer->kind != BUFFER_CREATED) {
        region.space = buffer->home;
        region.begin = (uintptr_t)(buffer->home ? buffer->blocks[device_id]->memory : buffer->host);
    }
    return region;
}

struct array_location host_location(const void *data, bool is_packed,
                                    const struct host_block *block)
{
    bool is_shareable = data && is_packed && (uintptr_t)data % SHARE_ALIGNMENT == 0;
    return (struct array_location){HOST, CPU_ID,
                                   (uint16_t)((host_block_is_pinnable(block) ? ARRAY_PINNED : 0) |
                                              (is_shareable ? ARRAY_SHAREABLE : 0))};
}

struct array_location buffer_location(const xover_buffer *buffer)
{
    if (buffer->home)
        return (struct array_location){device_bit(buffer->home->id), (int16_t)buffer->home->id, 0};
    bool is_only_on_host = buffer->current == HOST && !buffer->block_devices;
    struct array_location location =
        host_location(is_only_on_host ? buffer->host : NULL, buffer->stride == buffer->row_bytes,
                      buffer->host_block);
    if (buffer->kind == BUFFER_TRANSIENT)
        return location;
    location.current = buffer->current;
    location.traits |= ARRAY_KEPT;
    /* What the host read after the last write, it will read after the next; and not otherwise. */
    if (buffer->was_written && !buffer->was_read_on_host)
        location.home = NONE;
    return location;
}

struct block *buffer_take_block(xover_buffer *buffer, size_t device_id)
{
    struct block *block = buffer_block(buffer, device_id);
    buffer->block_devices &= ~device_bit(device_id);
    buffer->current &= ~device_bit(device_id);
    return block;
}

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

static xover_status add_buffer(xover_context *ctx, enum buffer_kind kind,
                               const struct region *layout, void *host, xover_buffer **out)
{
    xover_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        return fail_memory();
    buffer->ctx = ctx;
    buffer->kind = kind;
    buffer->row_bytes = layout->row_bytes;
    buffer->rows = layout->rows;
    buffer->stride = layout->stride;
    buffer->host = host;
    buffer->current = kind == BUFFER_HOST ? HOST : 0;
    pthread_mutex_lock(&ctx->memory_lock);
    buffer->host_block = host_block_find(ctx, host);
    LIST_INSERT_HEAD(&ctx->buffers, buffer, link);
    pthread_mutex_unlock(&ctx->memory_lock);
    *out = buffer;
    return XOVER_OK;
}

xover_status xover_buffer_create(xover_context *ctx, size_t row_bytes, size_t rows,
                                 xover_buffer **out)
{
    struct region layout = {.row_bytes = row_bytes, .rows = rows};
    size_t span;
    xover_status status = check_layout(__func__, ctx, &layout, &span, out);
    return status ? status : add_buffer(ctx, BUFFER_CREATED, &layout, NULL, out);
}

xover_status xover_buffer_wrap(xover_context *ctx, void *data, size_t row_bytes, size_t rows,
                               size_t stride, xover_buffer **out)
{
    struct region layout = {NULL, (uintptr_t)data, row_bytes, rows, stride};
    size_t span;
    xover_status status = check_layout(__func__, ctx, &layout, &span, out);
    if (!status && !data && span)
        status = fail_null("data");
    return status ? status : add_buffer(ctx, BUFFER_HOST, &layout, data, out);
}

static xover_status find_home(xover_context *ctx, xover_backend backend, void *memory, size_t span,
                              void **queue, struct device_state **out)
{
    struct foreign place;
    devices_list(ctx, backend);
    if (is_barred_by_fork(ctx, backend) || *ctx->absence[backend]) {
        devices_explain_absence(ctx, (struct device_pattern){backend, NONE});
        return XOVER_ERROR_UNAVAILABLE;
    }
    xover_status status = backend_of(backend)->locate(memory, span, queue, &place);
    return status ? status : device_adopt(ctx, backend, place, out);
}

static xover_status wrap_device(const char *function, xover_context *ctx, xover_backend backend,
                                void *memory, struct region layout, void *queue, xover_buffer **out)
{
    size_t span;
    struct device_state *home;
    xover_status status = check_layout(function, ctx, &layout, &span, out);
    if (status)
        return status;
    if (!memory)
        return fail(XOVER_ERROR_ARGUMENT, "%s: %s is NULL", function,
                    backend == XOVER_CUDA ? "pointer" : "memory");
    status = find_home(ctx, backend, memory, span, &queue, &home);
    if (status)
        return fail(status, "%s: %s", function, xover_last_error());
    struct block *block = malloc(sizeof *block);
    status = block ? add_buffer(ctx, BUFFER_DEVICE, &layout, NULL, out) : fail_memory();
    if (status) {
        free(block);
        return status;
    }
    *block = (struct block){.device = home, .kind = BLOCK_WRAPPED, .memory = memory, .bytes = span};
    pthread_mutex_lock(&ctx->memory_lock);
    (*out)->home = home;
    (*out)->queue = queue;
    (*out)->blocks[home->id] = block;
    (*out)->current = (*out)->block_devices = device_bit(home->id);
    pthread_mutex_unlock(&ctx->memory_lock);
    return XOVER_OK;
}

xover_status xover_buffer_wrap_cuda(xover_context *ctx, void *pointer, size_t row_bytes,
                                    size_t rows, size_t stride, struct CUstream_st *stream,
                                    xover_buffer **out)
{
    return wrap_device(__func__, ctx, XOVER_CUDA, pointer,
                       (struct region){NULL, (uintptr_t)pointer, row_bytes, rows, stride}, stream,
                       out);
}

xover_status xover_buffer_wrap_opencl(xover_context *ctx, struct _cl_mem *memory, size_t row_bytes,
                                      size_t rows, size_t stride, struct _cl_command_queue *queue,
                                      xover_buffer **out)
{
    return wrap_device(__func__, ctx, XOVER_OPENCL, memory,
                       (struct region){NULL, 0, row_bytes, rows, stride}, queue, out);
}
