/* Takes pieces of work through their slots. */
#include "src/memory/relay.h"

#include "src/backend/cpu/pool.h"

#include <stdlib.h>

enum {
    /* A lone thread has a piece going up, one running and one coming down. Among several, each
     * fills one slot while the device has the other. */
    LONE_THREAD_SLOTS = 3,
    SLOTS_EACH = 2
};

size_t relay_slot_count(size_t threads, size_t piece_count)
{
    size_t count = threads > 1 ? SLOTS_EACH * threads : LONE_THREAD_SLOTS;
    return count < piece_count ? count : piece_count;
}

xover_status relay_open(struct relay *relay, size_t threads, size_t block_bytes, void *queue)
{
    size_t wanted = relay_slot_count(threads, relay->piece_count);
    relay->slot_count = 0;
    relay->next_piece = 0;
    relay->failure = XOVER_OK;
    relay->slots = calloc(wanted, sizeof *relay->slots);
    xover_status status = relay->slots ? XOVER_OK : fail_memory();
    while (!status && relay->slot_count < wanted) {
        struct slot *slot = &relay->slots[relay->slot_count];
        if (block_bytes &&
            (status = pinned_acquire(relay->memory, relay->device, block_bytes, &slot->pinned))) {
            status = relay->slot_count ? XOVER_OK : status;
            break;
        }
        relay->slot_count++;
        status = queue ? XOVER_OK : device_borrow(relay->device, LOAN_QUEUE, &slot->loan);
        slot->queue = slot->loan ? slot->loan->handle : queue;
        if (!status && (queue || relay->piece_count > 1))
            status = device_borrow(relay->device, LOAN_EVENT, &slot->event);
    }
    relay->threads = threads < 1 ? 1 : threads < relay->slot_count ? threads : relay->slot_count;
    return status;
}

/* The first failure's message is kept, as it is the thread's own. */
static void note(struct relay *relay, struct slot *slot, xover_status status)
{
    xover_status none = XOVER_OK;
    if (!status)
        return;
    slot->has_failed = true;
    if (atomic_compare_exchange_strong(&relay->failure, &none, status)) {
        relay->message[0] = '\0';
        text_append(relay->message, MESSAGE_BYTES, "%s", xover_last_error());
    }
}

/* This also lets the work start. */
static void mark(struct relay *relay, struct slot *slot)
{
    const struct device_state *device = relay->device;
    if (slot->event && !slot->has_failed)
        note(relay, slot,
             device->driver->record(device->handle, slot->queue, &slot->event->handle));
}

static void send_back(struct relay *relay, struct slot *slot)
{
    if (!slot->is_busy || slot->is_sent || slot->has_failed)
        return;
    slot->is_sent = true;
    note(relay, slot, relay->send_back(relay, slot));
    mark(relay, slot);
}

static void retire(struct relay *relay, struct slot *slot)
{
    struct device_state *device = relay->device;
    if (!slot->is_busy)
        return;
    send_back(relay, slot);
    device_count(device, XOVER_COUNT_WAITS, 1);
    if (!slot->has_failed)
        note(relay, slot,
             slot->event ? device->driver->wait_event(device->handle, slot->event->handle)
                         : device->driver->wait(device->handle, slot->queue));
    if (slot->has_failed) /* what it did enqueue must be over before its memory is used again */
        device->driver->wait(device->handle, slot->queue);
    relay->finish(relay, slot, !slot->has_failed);
    slot->is_busy = slot->is_sent = false;
}

static void run_thread(void *data, size_t thread)
{
    struct relay *relay = data;
    size_t first = thread * relay->slot_count / relay->threads;
    size_t count = (thread + 1) * relay->slot_count / relay->threads - first, turn = 0;
    struct slot *slots = relay->slots + first, *previous = slots;
    for (; relay->next_piece < relay->piece_count; turn++) {
        struct slot *slot = &slots[turn % count];
        retire(relay, slot);
        if (relay->failure || (slot->piece = relay->next_piece++) >= relay->piece_count)
            break;
        slot->is_busy = true;
        slot->start_ns = devices_trace_ns(relay->device->list);
        note(relay, slot, relay->start(relay, slot));
        if (relay->sending_blocks)
            mark(relay, slot);
        if (!relay->sending_blocks || previous != slot)
            send_back(relay, relay->sending_blocks ? previous : slot);
        previous = slot;
    }
    for (size_t i = 0; i < count; i++)
        retire(relay, &slots[(turn + i) % count]);
}

xover_status relay_run(struct relay *relay)
{
    struct pool *pool = (struct pool *)relay->memory->devices->of[CPU_ID]->handle;
    pool_run(pool, relay->threads, relay->threads, run_thread, relay);
    return relay->failure ? fail(relay->failure, "%s", relay->message) : XOVER_OK;
}

void relay_close(struct relay *relay)
{
    for (size_t i = relay->slot_count; i-- > 0;) {
        struct slot *slot = &relay->slots[i];
        for (size_t j = 0; j < XOVER_MAX_ARGUMENTS; j++)
            block_release(relay->memory, slot->blocks[j]);
        block_release(relay->memory, slot->scratch);
        pinned_release(relay->memory, relay->device, slot->pinned);
        device_give_back(relay->device, LOAN_QUEUE, slot->loan);
        device_give_back(relay->device, LOAN_EVENT, slot->event);
    }
    free(relay->slots);
    relay->slots = NULL;
    relay->slot_count = 0;
}
