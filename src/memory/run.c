/* A run's beginning and end: its arrays, its queues and its waits. */
#include "src/memory/run.h"

#include "src/core/status.h"
#include "src/runtime/device_state.h"
#include "src/runtime/trace.h"

#include <stdlib.h>

void run_begin(struct run *run, xover_context *ctx, struct use *uses)
{
    run->ctx = ctx;
    run->uses = uses;
    run->use_count = 0;
    run->queue_devices = run->unwaited = 0;
    run->spent = NULL;
    run->suspect = NULL;
    run->has_touched_outputs = false;
}

void *run_queue(const struct run *run, const struct device_state *device)
{
    return run->queue_devices & device_bit(device->id) ? run->queues[device->id] : device->queue;
}

static struct use *add_use(struct run *run, xover_buffer *buffer)
{
    buffer->latest_use = run->use_count++;
    struct use *use = &run->uses[buffer->latest_use];
    use->buffer = buffer;
    use->initial = buffer->current;
    use->reading_host = 0;
    use->is_input = use->is_written = false;
    use->is_host_intact = buffer->current & HOST;
    buffer->holders++;
    return use;
}

/* A search is needed only while another run holds the buffer too. */
static struct use *find_use(const struct run *run, const xover_buffer *buffer)
{
    if (buffer->latest_use < run->use_count && run->uses[buffer->latest_use].buffer == buffer)
        return &run->uses[buffer->latest_use];
    for (size_t i = 0; buffer->holders && i < run->use_count; i++)
        if (run->uses[i].buffer == buffer)
            return &run->uses[i];
    return NULL;
}

xover_status run_meet_buffer(struct run *run, xover_buffer *buffer, struct use **out)
{
    *out = find_use(run, buffer);
    if (*out)
        return XOVER_OK;
    struct device_state *home = buffer->home;
    if (home)
        buffer->current = device_bit(home->id); /* the application may have written it since */
    *out = add_use(run, buffer);
    if (!home)
        return XOVER_OK;
    if (is_barred_by_fork(run->ctx, home->backend))
        return device_check(home);
    if (!(run->queue_devices & device_bit(home->id)))
        run->queues[home->id] = buffer->queue;
    run->queue_devices |= device_bit(home->id);
    run->suspect = home;
    return run->queues[home->id] == buffer->queue
               ? XOVER_OK
               : home->driver->order(home->handle, buffer->queue, run->queues[home->id]);
}

struct use *run_meet_host(struct run *run, const struct region *region)
{
    /* Packed rows are one row, so that any view of the same bytes finds them. */
    bool is_flat = region->stride == region->row_bytes || region->rows <= 1;
    size_t row_bytes = is_flat ? region->row_bytes * region->rows : region->row_bytes;
    size_t rows = is_flat ? 1 : region->rows, stride = is_flat ? row_bytes : region->stride;
    for (struct use *use = run->uses; use < run->uses + run->use_count; use++)
        if (use->buffer == &use->transient && (uintptr_t)use->buffer->host == region->begin &&
            use->buffer->row_bytes == row_bytes && use->buffer->rows == rows &&
            use->buffer->stride == stride)
            return use;
    xover_buffer *buffer = &run->uses[run->use_count].transient;
    buffer->ctx = run->ctx;
    buffer->kind = BUFFER_TRANSIENT;
    buffer->row_bytes = row_bytes;
    buffer->rows = rows;
    buffer->stride = stride;
    buffer->home = NULL;
    buffer->host = (void *)region->begin;
    buffer->host_block = host_block_find(run->ctx, buffer->host);
    buffer->current = HOST;
    buffer->block_devices = 0;
    buffer->holders = 0;
    return add_use(run, buffer);
}

xover_status run_enqueued(struct run *run, struct device_state *device, const char *span,
                          uint64_t start_ns, size_t bytes)
{
    run->unwaited |= device_bit(device->id);
    if (!run->ctx->is_tracing)
        return XOVER_OK;
    xover_status status = device->driver->wait(device->handle, run_queue(run, device));
    trace_span(span, span, start_ns, "\"device\":\"%s\",\"bytes\":%zu", device->label, bytes);
    return status;
}

xover_status run_wait(struct run *run, uint32_t devices)
{
    xover_status first = XOVER_OK;
    for (uint32_t rest = devices & run->unwaited; rest; rest &= rest - 1) {
        struct device_state *device = run->ctx->devices[first_device(rest)];
        device_add_count(device, XOVER_COUNT_WAITS, 1);
        xover_status status = device->driver->wait(device->handle, run_queue(run, device));
        if (status) {
            device_note_failure(device);
            first = status;
            run->suspect = device;
        } else {
            run->unwaited &= ~device_bit(device->id);
        }
    }
    for (size_t i = 0; i < run->use_count; i++)
        run->uses[i].reading_host &= run->unwaited;
    return first;
}

bool run_undo(struct run *run)
{
    bool is_recoverable = true;
    for (struct use *use = run->uses; use < run->uses + run->use_count; use++) {
        xover_buffer *buffer = use->buffer;
        uint32_t host = use->is_host_intact ? HOST : 0;
        if (!use->is_written) {
            buffer->current = (buffer->current & use->initial) | host;
            continue;
        }
        is_recoverable &= !use->is_input || use->is_host_intact;
        if (use->is_host_intact || buffer->kind == BUFFER_TRANSIENT)
            buffer->current = HOST;
    }
    run->unwaited = 0;
    return is_recoverable;
}

void run_end(struct run *run)
{
    for (struct use *use = run->uses; use < run->uses + run->use_count; use++) {
        xover_buffer *buffer = use->buffer;
        buffer->holders--;
        for (uint32_t rest = buffer->block_devices; rest; rest &= rest - 1) {
            struct block *block = buffer->blocks[first_device(rest)];
            block->is_pending &= buffer->holders > 0;
            if (block->kind == BLOCK_SHARED && buffer->current == device_bit(first_device(rest)))
                buffer->current = HOST; /* after a failure */
            if (buffer->kind == BUFFER_TRANSIENT || block->kind == BLOCK_SHARED)
                block_release(buffer_take_block(buffer, first_device(rest)));
        }
    }
    for (struct block *block = run->spent, *next; block; block = next) {
        next = block->next;
        block_release(block);
    }
    run->use_count = 0;
    run->spent = NULL;
}

void buffer_free(xover_buffer *buffer)
{
    while (buffer->block_devices)
        block_release(buffer_take_block(buffer, first_device(buffer->block_devices)));
    if (buffer->kind != BUFFER_HOST && buffer->host_block)
        host_block_destroy(buffer->ctx, buffer->host_block);
    LIST_REMOVE(buffer, link);
    free(buffer);
}
