/* Moves arrays to where a run needs them. Data goes between devices by way of the host. */
#include "src/core/status.h"
#include "src/memory/run.h"
#include "src/runtime/device_state.h"

#include <string.h>

static uint64_t span_start_ns(const struct run *run)
{
    return run->ctx->is_tracing ? os_now_ns() : 0;
}

static xover_status provide_host_memory(xover_buffer *buffer)
{
    if (buffer->host || buffer->kind == BUFFER_HOST || buffer->kind == BUFFER_TRANSIENT)
        return XOVER_OK;
    xover_status status = host_block_create(buffer->ctx, buffer_bytes(buffer), &buffer->host_block);
    if (!status)
        buffer->host = buffer->host_block->data;
    return status;
}

static xover_status enqueue_copy(struct run *run, xover_buffer *buffer, struct block *block,
                                 enum direction direction)
{
    struct device_state *device = run->suspect = block->device;
    size_t bytes = buffer_bytes(buffer);
    void *queue = run_queue(run, device);
    uint64_t start_ns = span_start_ns(run);
    xover_status status = XOVER_OK;
    if (!bytes || (block->kind == BLOCK_SHARED && direction == UPLOAD))
        return XOVER_OK;
    run->unwaited |= device_bit(device->id);
    if (block->kind == BLOCK_SHARED) {
        status = device->driver->unshare(device->handle, queue, block->memory, bytes);
        return status ? status : run_enqueued(run, device, "download", start_ns, 0);
    }
    host_block_pin(buffer->host_block, device);
    struct transfer transfer = {buffer->host,
                                buffer_stride(buffer, CPU_ID),
                                block->memory,
                                buffer_stride(buffer, device->id),
                                buffer->row_bytes,
                                buffer->rows,
                                0};
    bool is_upload = direction == UPLOAD;
    status = (is_upload ? device->driver->upload : device->driver->download)(device->handle, queue,
                                                                             &transfer);
    if (status)
        return status;
    device_add_count(device, is_upload ? XOVER_COUNT_UPLOADS : XOVER_COUNT_DOWNLOADS, 1);
    device_add_count(device, is_upload ? XOVER_COUNT_UPLOAD_BYTES : XOVER_COUNT_DOWNLOAD_BYTES,
                     bytes);
    return run_enqueued(run, device, is_upload ? "upload" : "download", start_ns, bytes);
}

/* Another run may have left the block's contents on a queue that is not this run's. */
static xover_status follow_pending(struct run *run, struct block *block)
{
    struct device_state *device = run->suspect = block->device;
    if (!block->is_pending || block->queue == run_queue(run, device))
        return XOVER_OK;
    return device->driver->order(device->handle, block->queue, run_queue(run, device));
}

static void mark_pending(const struct run *run, struct block *block)
{
    block->is_pending = block->kind != BLOCK_WRAPPED;
    block->queue = run_queue(run, block->device);
}

/* Starts making the host copy current, and adds to *devices what must be waited for. */
static xover_status start_download(struct run *run, struct use *use, uint32_t *devices)
{
    xover_buffer *buffer = use->buffer;
    xover_status status = provide_host_memory(buffer);
    if (status || (buffer->current & HOST))
        return status;
    if (!buffer->current) {
        if (buffer->kind == BUFFER_CREATED)
            memset(buffer->host, 0, buffer_bytes(buffer));
        return XOVER_OK;
    }
    uint32_t holders = buffer->current;
    while (device_check(run->ctx->devices[first_device(holders)])) {
        holders &= holders - 1;
        if (!holders)
            return fail(XOVER_ERROR_DEVICE, "a buffer's only copy is out of reach: %s",
                        xover_last_error());
    }
    size_t device_id = first_device(holders);
    status = run_wait(run, use->reading_host & ~device_bit(device_id));
    if (!status)
        status = follow_pending(run, buffer->blocks[device_id]);
    if (status)
        return status;
    use->is_host_intact = false;
    run->has_touched_outputs |= use->is_written;
    *devices |= device_bit(device_id);
    return enqueue_copy(run, buffer, buffer->blocks[device_id], DOWNLOAD);
}

static void finish_download(struct use *use)
{
    if (!(use->buffer->current & HOST)) {
        use->is_host_intact = !use->is_written;
        use->buffer->forgone_ns = 0;
    }
    use->buffer->current |= HOST;
}

static xover_status download_now(struct run *run, struct use *use)
{
    uint32_t devices = 0;
    xover_status status = start_download(run, use, &devices);
    if (!status)
        status = run_wait(run, devices);
    if (!status)
        finish_download(use);
    return status;
}

/* Sends the buffers that no run holds back to the host, and frees their memory on a device. */
static void evict_idle(struct run *run, struct device_state *device)
{
    for (xover_buffer *buffer = LIST_FIRST(&run->ctx->buffers); buffer;
         buffer = LIST_NEXT(buffer, link)) {
        if (buffer->holders || buffer->home == device || !buffer_block(buffer, device->id))
            continue;
        struct use use = {.buffer = buffer};
        if (buffer->current != device_bit(device->id) || download_now(run, &use) == XOVER_OK)
            block_release(buffer_take_block(buffer, device->id));
    }
    log_line(LOG_INFO, "%s is out of memory, so idle buffers went back to the host", device->label);
}

static xover_status acquire(struct run *run, struct device_state *device, size_t bytes,
                            struct block **out)
{
    run->suspect = device;
    xover_status status = block_acquire(device, bytes, out);
    if (status != XOVER_ERROR_MEMORY)
        return status;
    evict_idle(run, device);
    return block_acquire(device, bytes, out);
}

static void spend(struct run *run, struct block *block)
{
    block->next = run->spent;
    run->spent = block;
}

xover_status run_scratch(struct run *run, struct device_state *device, size_t bytes, void **memory)
{
    struct block *block;
    xover_status status = acquire(run, device, bytes, &block);
    if (!status) {
        spend(run, block);
        *memory = block->memory;
    }
    return status;
}

static xover_status provide_on_device(struct run *run, struct device_state *device,
                                      const struct need *need)
{
    struct use *use = need->use;
    xover_buffer *buffer = use->buffer;
    uint32_t here = device_bit(device->id);
    size_t bytes = buffer_bytes(buffer);
    xover_status status = XOVER_OK;
    if (!(buffer->block_devices & here)) {
        run->suspect = device;
        status = need->may_share && bytes && device->driver->share
                     ? block_share(device, buffer->host, bytes, &buffer->blocks[device->id])
                     : acquire(run, device, bytes, &buffer->blocks[device->id]);
        if (status)
            return status;
        buffer->block_devices |= here;
    }
    struct block *block = buffer->blocks[device->id];
    if (block->kind == BLOCK_SHARED) {
        if (need->access & XOVER_WRITE)
            status = run_wait(run, use->reading_host & ~here);
        use->reading_host |= here;
    }
    if (!status)
        status = follow_pending(run, block);
    if (status || !(need->access & XOVER_READ) || (buffer->current & here))
        return status;
    use->reading_host |= here;
    status = enqueue_copy(run, buffer, block, UPLOAD);
    if (!status) {
        mark_pending(run, block);
        buffer->current |= here;
        buffer->forgone_ns = 0;
    }
    return status;
}

static void keep_only(struct run *run, xover_buffer *buffer, size_t device_id)
{
    /* A driver may cache a view of host memory, so a stale one cannot be used again. */
    for (uint32_t rest = buffer->block_devices & ~device_bit(device_id); rest; rest &= rest - 1)
        if (buffer->blocks[first_device(rest)]->kind == BLOCK_SHARED)
            spend(run, buffer_take_block(buffer, first_device(rest)));
    buffer->current = device_bit(device_id);
}

static struct region whole_region(const xover_buffer *buffer)
{
    return buffer_region(buffer, (struct extent){buffer->row_bytes, buffer->rows});
}

/* Stages of a pipeline may name host arrays that partly overlap; those meet on the host. */
static xover_status settle_overlaps(struct run *run, const struct need *need)
{
    struct region region = whole_region(need->use->buffer);
    xover_status status = XOVER_OK;
    for (struct use *other = run->uses; other < run->uses + run->use_count && !status; other++) {
        if (other == need->use || other->buffer->kind != BUFFER_TRANSIENT ||
            !(other->is_written || (need->access & XOVER_WRITE)))
            continue;
        struct region other_region = whole_region(other->buffer);
        if (!regions_overlap(&region, &other_region))
            continue;
        status = download_now(run, other);
        if (!status)
            status = run_wait(run, other->reading_host | need->use->reading_host);
        if (!status && (need->access & XOVER_WRITE)) {
            keep_only(run, other->buffer, CPU_ID);
            other->is_written = true;
            other->is_host_intact = false;
        }
    }
    return status;
}

static bool needs_host_copy(const struct need *need, const struct device_state *device)
{
    return (need->access & XOVER_READ) && !(need->use->buffer->current & device_bit(device->id));
}

xover_status run_provide(struct run *run, struct device_state *device, const struct need *needs,
                         size_t count)
{
    xover_status status = XOVER_OK;
    uint32_t devices = 0;
    for (size_t i = 0; i < count && !status; i++)
        if (needs[i].use->buffer->kind == BUFFER_TRANSIENT)
            status = settle_overlaps(run, &needs[i]);
    for (const struct need *need = needs; need < needs + count && !status; need++) {
        need->use->is_input |= (need->access & XOVER_READ) && !need->use->is_written;
        if (needs_host_copy(need, device))
            status = start_download(run, need->use, &devices);
        else if (device->id == CPU_ID)
            status = provide_host_memory(need->use->buffer);
        if (device->id == CPU_ID && (need->access & XOVER_WRITE))
            devices |= need->use->reading_host;
    }
    if (!status)
        status = run_wait(run, devices);
    for (const struct need *need = needs; need < needs + count && !status; need++) {
        if (needs_host_copy(need, device))
            finish_download(need->use);
        if (device->id != CPU_ID)
            status = provide_on_device(run, device, need);
    }
    return status;
}

void run_note_writes(struct run *run, struct device_state *device, const struct need *needs,
                     size_t count)
{
    for (const struct need *need = needs; need < needs + count; need++) {
        if (!(need->access & XOVER_WRITE))
            continue;
        xover_buffer *buffer = need->use->buffer;
        struct block *block = buffer_block(buffer, device->id);
        bool is_on_host = !block || block->kind == BLOCK_SHARED;
        if (block)
            mark_pending(run, block);
        keep_only(run, buffer, device->id);
        need->use->is_written = true;
        need->use->is_host_intact &= !is_on_host;
        run->has_touched_outputs |= is_on_host || buffer->home || !need->use->is_host_intact;
        buffer->was_written = true;
        buffer->was_read_on_host = false;
        buffer->unchanged_runs = 0;
        if (!(need->access & XOVER_READ))
            buffer->forgone_ns = 0;
    }
}

static xover_status deliver_to_device(struct run *run, struct use *use)
{
    struct device_state *home = use->buffer->home;
    xover_status status = XOVER_OK;
    if (use->is_written && !(use->buffer->current & device_bit(home->id))) {
        status = device_check(home);
        if (!status)
            status = run_provide(run, home, &(struct need){use, XOVER_READ, false}, 1);
    }
    if (!status && use->buffer->queue != run_queue(run, home))
        status = home->driver->order(home->handle, run_queue(run, home), use->buffer->queue);
    return status;
}

xover_status run_deliver(struct run *run)
{
    xover_status status = XOVER_OK;
    for (struct use *use = run->uses; use < run->uses + run->use_count && !status; use++) {
        xover_buffer *buffer = use->buffer;
        uint32_t devices = 0;
        if (buffer->home) {
            status = deliver_to_device(run, use);
        } else if (use->is_written && !(buffer->current & HOST) &&
                   (buffer->kind == BUFFER_TRANSIENT ||
                    buffer->blocks[first_device(buffer->current)]->kind == BLOCK_SHARED)) {
            /* No other thread looks at a written array before the wait. */
            status = start_download(run, use, &devices);
            if (!status)
                buffer->current |= HOST;
        }
    }
    return status;
}
