/* The pool of each device's memory. */
#include "src/memory/blocks.h"

#include "src/core/status.h"
#include "src/runtime/slot.h"

#include <stdlib.h>

/* Sizes are rounded up by at most an eighth, so that nearby shapes share blocks. */
static size_t size_class(size_t bytes)
{
    size_t step = 256;
    while (step * 16 <= bytes)
        step *= 2;
    return bytes ? (bytes + step - 1) / step * step : step;
}

static size_t cap_bytes(const struct slot *slot)
{
    return slot->ctx->max_device_bytes ? slot->ctx->max_device_bytes
                                       : (size_t)(slot->info.memory_bytes / 4 * 3);
}

static void free_block(struct block *block)
{
    struct slot *slot = block->slot;
    if (block->kind != BLOCK_WRAPPED && !is_barred_by_fork(slot->ctx, slot->backend))
        slot->driver->release(slot->device, block->memory);
    if (block->kind == BLOCK_POOLED)
        slot->held_bytes -= block->bytes;
    free(block);
}

/* Frees the longest idle blocks, until `count` are left. */
static void trim_to(struct slot *slot, size_t count)
{
    struct block **link = &slot->idle_blocks;
    for (; *link && count; count--)
        link = &(*link)->next;
    while (*link) {
        struct block *block = *link;
        *link = block->next;
        free_block(block);
    }
}

void blocks_trim(struct slot *slot)
{
    trim_to(slot, 0);
}

static xover_status allocate(struct slot *slot, size_t bytes, void **memory)
{
    if (bytes > cap_bytes(slot) - slot->held_bytes)
        return fail(XOVER_ERROR_MEMORY, "%s: %zu more bytes would pass the cap of %zu", slot->label,
                    bytes, cap_bytes(slot));
    return slot->driver->allocate(slot->device, bytes, memory);
}

xover_status block_acquire(struct slot *slot, size_t bytes, struct block **out)
{
    /* Enough for any one call or small pipeline; ever-changing shapes must not fill the device. */
    enum {
        MAX_IDLE_BLOCKS = 48
    };
    size_t rounded = size_class(bytes);
    for (struct block **link = &slot->idle_blocks; *link; link = &(*link)->next) {
        if ((*link)->bytes >= bytes && (*link)->bytes <= rounded) {
            *out = *link;
            *link = (*out)->next;
            return XOVER_OK;
        }
    }
    struct block *block = calloc(1, sizeof *block);
    if (!block)
        return fail_memory();
    trim_to(slot, MAX_IDLE_BLOCKS);
    xover_status status = allocate(slot, rounded, &block->memory);
    if (status == XOVER_ERROR_MEMORY) {
        blocks_trim(slot);
        rounded = bytes ? bytes : rounded;
        status = allocate(slot, rounded, &block->memory);
    }
    if (status) {
        free(block);
        return status;
    }
    slot_count(slot, XOVER_COUNT_ALLOCATIONS, 1);
    slot->held_bytes += rounded;
    block->slot = slot;
    block->bytes = rounded;
    *out = block;
    return XOVER_OK;
}

xover_status block_share(struct slot *slot, void *host, size_t bytes, struct block **out)
{
    struct block *block = malloc(sizeof *block);
    if (!block)
        return fail_memory();
    *block = (struct block){.slot = slot, .kind = BLOCK_SHARED, .bytes = bytes};
    xover_status status = slot->driver->share(slot->device, host, bytes, &block->memory);
    if (status)
        free(block);
    else
        *out = block;
    return status;
}

void block_release(struct block *block)
{
    if (block && block->kind == BLOCK_POOLED) {
        block->is_pending = false;
        block->next = block->slot->idle_blocks;
        block->slot->idle_blocks = block;
    } else if (block) {
        free_block(block);
    }
}
