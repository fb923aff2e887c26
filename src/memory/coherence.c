/* Moves arrays to where a run needs them. Data goes between devices by way of the host. */
#include "src/core/status.h"
#include "src/memory/run.h"
#include "src/runtime/slot.h"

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
    struct slot *slot = run->suspect = block->slot;
    size_t bytes = buffer_bytes(buffer);
    void *queue = run_queue(run, slot);
    uint64_t start_ns = span_start_ns(run);
    xover_status status = XOVER_OK;
    if (!bytes || (block->kind == BLOCK_SHARED && direction == UPLOAD))
        return XOVER_OK;
    run->unwaited |= seat_bit(slot->seat);
    if (block->kind == BLOCK_SHARED) {
        status = slot->driver->unshare(slot->device, queue, block->memory, bytes);
        return status ? status : run_enqueued(run, slot, "download", start_ns, 0);
    }
    host_block_pin(buffer->host_block, slot);
    struct transfer transfer = {buffer->host,      buffer_stride(buffer, CPU_SEAT),
                                block->memory,     buffer_stride(buffer, slot->seat),
                                buffer->row_bytes, buffer->rows};
    bool is_upload = direction == UPLOAD;
    status =
        (is_upload ? slot->driver->upload : slot->driver->download)(slot->device, queue, &transfer);
    if (status)
        return status;
    slot_count(slot, is_upload ? XOVER_COUNT_UPLOADS : XOVER_COUNT_DOWNLOADS, 1);
    slot_count(slot, is_upload ? XOVER_COUNT_UPLOAD_BYTES : XOVER_COUNT_DOWNLOAD_BYTES, bytes);
    return run_enqueued(run, slot, is_upload ? "upload" : "download", start_ns, bytes);
}

/* Another run may have left the block's contents on a queue that is not this run's. */
static xover_status follow_pending(struct run *run, struct block *block)
{
    struct slot *slot = run->suspect = block->slot;
    if (!block->is_pending || block->queue == run_queue(run, slot))
        return XOVER_OK;
    return slot->driver->order(slot->device, block->queue, run_queue(run, slot));
}

static void mark_pending(const struct run *run, struct block *block)
{
    block->is_pending = block->kind != BLOCK_WRAPPED;
    block->queue = run_queue(run, block->slot);
}

/* Starts making the host copy current, and adds to *seats what must be waited for. */
static xover_status start_download(struct run *run, struct use *use, uint32_t *seats)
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
    while (slot_check(run->ctx->slots[first_seat(holders)])) {
        holders &= holders - 1;
        if (!holders)
            return fail(XOVER_ERROR_DEVICE, "a buffer's only copy is out of reach: %s",
                        xover_last_error());
    }
    size_t seat = first_seat(holders);
    status = run_wait(run, use->reading_host & ~seat_bit(seat));
    if (!status)
        status = follow_pending(run, buffer->blocks[seat]);
    if (status)
        return status;
    use->is_host_intact = false;
    run->has_touched_outputs |= use->is_written;
    *seats |= seat_bit(seat);
    return enqueue_copy(run, buffer, buffer->blocks[seat], DOWNLOAD);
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
    uint32_t seats = 0;
    xover_status status = start_download(run, use, &seats);
    if (!status)
        status = run_wait(run, seats);
    if (!status)
        finish_download(use);
    return status;
}

/* Sends the buffers that no run holds back to the host, and frees their memory on a device. */
static void evict_idle(struct run *run, struct slot *slot)
{
    for (xover_buffer *buffer = LIST_FIRST(&run->ctx->buffers); buffer;
         buffer = LIST_NEXT(buffer, link)) {
        if (buffer->holders || buffer->home == slot || !buffer_block(buffer, slot->seat))
            continue;
        struct use use = {.buffer = buffer};
        if (buffer->current != seat_bit(slot->seat) || download_now(run, &use) == XOVER_OK)
            block_release(buffer_take_block(buffer, slot->seat));
    }
    log_line(LOG_INFO, "%s is out of memory, so idle buffers went back to the host", slot->label);
}

static xover_status acquire(struct run *run, struct slot *slot, size_t bytes, struct block **out)
{
    run->suspect = slot;
    xover_status status = block_acquire(slot, bytes, out);
    if (status != XOVER_ERROR_MEMORY)
        return status;
    evict_idle(run, slot);
    return block_acquire(slot, bytes, out);
}

static void spend(struct run *run, struct block *block)
{
    block->next = run->spent;
    run->spent = block;
}

xover_status run_scratch(struct run *run, struct slot *slot, size_t bytes, void **memory)
{
    struct block *block;
    xover_status status = acquire(run, slot, bytes, &block);
    if (!status) {
        spend(run, block);
        *memory = block->memory;
    }
    return status;
}

static xover_status provide_on_device(struct run *run, struct slot *slot, const struct need *need)
{
    struct use *use = need->use;
    xover_buffer *buffer = use->buffer;
    uint32_t here = seat_bit(slot->seat);
    size_t bytes = buffer_bytes(buffer);
    xover_status status = XOVER_OK;
    if (!(buffer->block_seats & here)) {
        run->suspect = slot;
        status = need->may_share && bytes && slot->driver->share
                     ? block_share(slot, buffer->host, bytes, &buffer->blocks[slot->seat])
                     : acquire(run, slot, bytes, &buffer->blocks[slot->seat]);
        if (status)
            return status;
        buffer->block_seats |= here;
    }
    struct block *block = buffer->blocks[slot->seat];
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

static void keep_only(struct run *run, xover_buffer *buffer, size_t seat)
{
    /* A driver may cache a view of host memory, so a stale one cannot be used again. */
    for (uint32_t rest = buffer->block_seats & ~seat_bit(seat); rest; rest &= rest - 1)
        if (buffer->blocks[first_seat(rest)]->kind == BLOCK_SHARED)
            spend(run, buffer_take_block(buffer, first_seat(rest)));
    buffer->current = seat_bit(seat);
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
            keep_only(run, other->buffer, CPU_SEAT);
            other->is_written = true;
            other->is_host_intact = false;
        }
    }
    return status;
}

static bool needs_host_copy(const struct need *need, const struct slot *slot)
{
    return (need->access & XOVER_READ) && !(need->use->buffer->current & seat_bit(slot->seat));
}

xover_status run_provide(struct run *run, struct slot *slot, const struct need *needs, size_t count)
{
    xover_status status = XOVER_OK;
    uint32_t seats = 0;
    for (size_t i = 0; i < count && !status; i++)
        if (needs[i].use->buffer->kind == BUFFER_TRANSIENT)
            status = settle_overlaps(run, &needs[i]);
    for (const struct need *need = needs; need < needs + count && !status; need++) {
        need->use->is_input |= (need->access & XOVER_READ) && !need->use->is_written;
        if (needs_host_copy(need, slot))
            status = start_download(run, need->use, &seats);
        else if (slot->seat == CPU_SEAT)
            status = provide_host_memory(need->use->buffer);
        if (slot->seat == CPU_SEAT && (need->access & XOVER_WRITE))
            seats |= need->use->reading_host;
    }
    if (!status)
        status = run_wait(run, seats);
    for (const struct need *need = needs; need < needs + count && !status; need++) {
        if (needs_host_copy(need, slot))
            finish_download(need->use);
        if (slot->seat != CPU_SEAT)
            status = provide_on_device(run, slot, need);
    }
    return status;
}

void run_note_writes(struct run *run, struct slot *slot, const struct need *needs, size_t count)
{
    for (const struct need *need = needs; need < needs + count; need++) {
        if (!(need->access & XOVER_WRITE))
            continue;
        xover_buffer *buffer = need->use->buffer;
        struct block *block = buffer_block(buffer, slot->seat);
        bool is_on_host = !block || block->kind == BLOCK_SHARED;
        if (block)
            mark_pending(run, block);
        keep_only(run, buffer, slot->seat);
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
    struct slot *home = use->buffer->home;
    xover_status status = XOVER_OK;
    if (use->is_written && !(use->buffer->current & seat_bit(home->seat))) {
        status = slot_check(home);
        if (!status)
            status = run_provide(run, home, &(struct need){use, XOVER_READ, false}, 1);
    }
    if (!status && use->buffer->queue != run_queue(run, home))
        status = home->driver->order(home->device, run_queue(run, home), use->buffer->queue);
    return status;
}

xover_status run_deliver(struct run *run)
{
    xover_status status = XOVER_OK;
    for (struct use *use = run->uses; use < run->uses + run->use_count && !status; use++) {
        xover_buffer *buffer = use->buffer;
        uint32_t seats = 0;
        if (buffer->home) {
            status = deliver_to_device(run, use);
        } else if (use->is_written && !(buffer->current & HOST) &&
                   (buffer->kind == BUFFER_TRANSIENT ||
                    buffer->blocks[first_seat(buffer->current)]->kind == BLOCK_SHARED)) {
            /* No other thread looks at a written array before the wait. */
            status = start_download(run, use, &seats);
            if (!status)
                buffer->current |= HOST;
        }
    }
    return status;
}
