/* The pool of each device's memory. */
#include "src/memory/blocks.h"

#include "src/core/status.h"
#include "src/runtime/device_state.h"

#include <stdlib.h>

/* Sizes are rounded up by at most an eighth, so that nearby shapes share blocks. */
static size_t size_class(size_t bytes)
{
    size_t step = 256;
    while (step * 16 <= bytes)
        step *= 2;
    return bytes ? (bytes + step - 1) / step * step : step;
}

static size_t cap_bytes(const struct device_state *device)
{
    return device->ctx->max_device_bytes ? device->ctx->max_device_bytes
                                         : (size_t)(device->info.memory_bytes / 4 * 3);
}

static void free_block(struct block *block)
{
    struct device_state *device = block->device;
    if (block->kind != BLOCK_WRAPPED && !is_barred_by_fork(device->ctx, device->backend))
        device->driver->release(device->handle, block->memory);
    if (block->kind == BLOCK_POOLED)
        device->held_bytes -= block->bytes;
    free(block);
}

/* Frees the longest idle blocks, until `count` are left. */
static void trim_to(struct device_state *device, size_t count)
{
    struct block **link = &device->idle_blocks;
    for (; *link && count; count--)
        link = &(*link)->next;
    while (*link) {
        struct block *block = *link;
        *link = block->next;
        free_block(block);
    }
}

void blocks_trim(struct device_state *device)
{
    trim_to(device, 0);
}

static xover_status allocate(struct device_state *device, size_t bytes, void **memory)
{
    if (bytes > cap_bytes(device) - device->held_bytes)
        return fail(XOVER_ERROR_MEMORY, "%s: %zu more bytes would pass the cap of %zu",
                    device->label, bytes, cap_bytes(device));
    return device->driver->allocate(device->handle, bytes, memory);
}

xover_status block_acquire(struct device_state *device, size_t bytes, struct block **out)
{
    /* Enough for any one call or small pipeline; ever-changing shapes must not fill the device. */
    enum {
        MAX_IDLE_BLOCKS = 48
    };
    size_t rounded = size_class(bytes);
    for (struct block **link = &device->idle_blocks; *link; link = &(*link)->next) {
        if ((*link)->bytes >= bytes && (*link)->bytes <= rounded) {
            *out = *link;
            *link = (*out)->next;
            return XOVER_OK;
        }
    }
    struct block *block = calloc(1, sizeof *block);
    if (!block)
        return fail_memory();
    trim_to(device, MAX_IDLE_BLOCKS);
    xover_status status = allocate(device, rounded, &block->memory);
    if (status == XOVER_ERROR_MEMORY) {
        blocks_trim(device);
        rounded = bytes ? bytes : rounded;
        status = allocate(device, rounded, &block->memory);
    }
    if (status) {
        free(block);
        return status;
    }
    device_add_count(device, XOVER_COUNT_ALLOCATIONS, 1);
    device->held_bytes += rounded;
    block->device = device;
    block->bytes = rounded;
    *out = block;
    return XOVER_OK;
}

xover_status block_share(struct device_state *device, void *host, size_t bytes, struct block **out)
{
    struct block *block = malloc(sizeof *block);
    if (!block)
        return fail_memory();
    *block = (struct block){.device = device, .kind = BLOCK_SHARED, .bytes = bytes};
    xover_status status = device->driver->share(device->handle, host, bytes, &block->memory);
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
        block->next = block->device->idle_blocks;
        block->device->idle_blocks = block;
    } else if (block) {
        free_block(block);
    }
}
