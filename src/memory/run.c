/* A run's beginning and end: its arrays, its queues and its waits. */
#include "src/memory/run.h"

#include "src/core/status.h"
#include "src/runtime/slot.h"
#include "src/runtime/trace.h"

#include <stdlib.h>

void run_begin(struct run *run, xover_context *ctx, struct use *uses)
{
    run->ctx = ctx;
    run->uses = uses;
    run->use_count = 0;
    run->queue_seats = run->unwaited = 0;
    run->spent = NULL;
    run->suspect = NULL;
    run->has_touched_outputs = false;
}

void *run_queue(const struct run *run, const struct slot *slot)
{
    return run->queue_seats & seat_bit(slot->seat) ? run->queues[slot->seat] : slot->queue;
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
    struct slot *home = buffer->home;
    if (home)
        buffer->current = seat_bit(home->seat); /* the application may have written it since */
    *out = add_use(run, buffer);
    if (!home)
        return XOVER_OK;
    if (is_barred_by_fork(run->ctx, home->backend))
        return slot_check(home);
    if (!(run->queue_seats & seat_bit(home->seat)))
        run->queues[home->seat] = buffer->queue;
    run->queue_seats |= seat_bit(home->seat);
    run->suspect = home;
    return run->queues[home->seat] == buffer->queue
               ? XOVER_OK
               : home->driver->order(home->device, buffer->queue, run->queues[home->seat]);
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
    buffer->block_seats = 0;
    buffer->holders = 0;
    return add_use(run, buffer);
}

xover_status run_enqueued(struct run *run, struct slot *slot, const char *span, uint64_t start_ns,
                          size_t bytes)
{
    run->unwaited |= seat_bit(slot->seat);
    if (!run->ctx->is_tracing)
        return XOVER_OK;
    xover_status status = slot->driver->wait(slot->device, run_queue(run, slot));
    trace_span(span, span, start_ns, "\"device\":\"%s\",\"bytes\":%zu", slot->label, bytes);
    return status;
}

xover_status run_wait(struct run *run, uint32_t seats)
{
    xover_status first = XOVER_OK;
    for (uint32_t rest = seats & run->unwaited; rest; rest &= rest - 1) {
        struct slot *slot = run->ctx->slots[first_seat(rest)];
        slot_count(slot, XOVER_COUNT_WAITS, 1);
        xover_status status = slot->driver->wait(slot->device, run_queue(run, slot));
        if (status) {
            slot_note_failure(slot);
            first = status;
            run->suspect = slot;
        } else {
            run->unwaited &= ~seat_bit(slot->seat);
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
        for (uint32_t rest = buffer->block_seats; rest; rest &= rest - 1) {
            struct block *block = buffer->blocks[first_seat(rest)];
            block->is_pending &= buffer->holders > 0;
            if (block->kind == BLOCK_SHARED && buffer->current == seat_bit(first_seat(rest)))
                buffer->current = HOST; /* after a failure */
            if (buffer->kind == BUFFER_TRANSIENT || block->kind == BLOCK_SHARED)
                block_release(buffer_take_block(buffer, first_seat(rest)));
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
    while (buffer->block_seats)
        block_release(buffer_take_block(buffer, first_seat(buffer->block_seats)));
    if (buffer->kind != BUFFER_HOST && buffer->host_block)
        host_block_destroy(buffer->ctx, buffer->host_block);
    LIST_REMOVE(buffer, link);
    free(buffer);
}
