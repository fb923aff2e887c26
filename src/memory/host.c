/* Host memory of the fast kind. */
#include "src/core/status.h"
#include "src/memory/blocks.h"

#include <search.h>
#include <stdlib.h>

enum {
    PAGE_BYTES = 4096
};

/* Blocks that overlap are equal, so that one byte finds the block that holds it. */
static int compare_addresses(const void *first, const void *second)
{
    const struct host_block *one = first, *other = second;
    uintptr_t start = (uintptr_t)one->data, other_start = (uintptr_t)other->data;
    if (start < other_start)
        return other_start - start >= one->bytes ? -1 : 0;
    return start - other_start >= other->bytes;
}

/* calloc leaves the pages of a large block untouched until they are used. */
xover_status host_block_create(size_t bytes, struct host_block **out)
{
    size_t alignment = bytes < MIN_PINNED_BYTES ? SHARE_ALIGNMENT : PAGE_BYTES;
    struct host_block *block =
        bytes <= PTRDIFF_MAX - 2 * PAGE_BYTES ? calloc(1, sizeof *block) : NULL;
    if (block) {
        block->bytes = bytes ? (bytes + alignment - 1) / alignment * alignment : alignment;
        block->allocation = calloc(1, block->bytes + alignment);
    }
    if (!block || !block->allocation) {
        free(block);
        return fail(XOVER_ERROR_MEMORY, "out of host memory, for %zu bytes", bytes);
    }
    block->data = (char *)block->allocation + -(uintptr_t)block->allocation % alignment;
    *out = block;
    return XOVER_OK;
}

void host_block_destroy(struct memory *memory, struct host_block *block)
{
    for (uint32_t rest = block->pinned_devices; rest; rest &= rest - 1) {
        struct device_state *device = memory->devices->of[first_device(rest)];
        if (device_may_be_called(device))
            device->driver->unpin(device->handle, block->pins[device->id]);
    }
    free(block->allocation);
    free(block);
}

struct host_block *host_block_find(struct memory *memory, const void *address)
{
    if (!memory->host_block_count)
        return NULL;
    struct host_block byte = {.data = (char *)(uintptr_t)address, .bytes = 1};
    pthread_mutex_lock(&memory->lock);
    struct host_block *const *found = tfind(&byte, &memory->host_blocks, compare_addresses);
    struct host_block *block = found ? *found : NULL;
    pthread_mutex_unlock(&memory->lock);
    return block;
}

bool host_block_is_pinnable(const struct host_block *block)
{
    return block && block->bytes >= MIN_PINNED_BYTES && (uintptr_t)block->data % PAGE_BYTES == 0;
}

void host_block_pin(struct host_block *block, struct device_state *device)
{
    uint32_t here = device_bit(device->id);
    if (!host_block_is_pinnable(block) || (atomic_fetch_or(&block->tried_devices, here) & here))
        return;
    if (device->driver->pin(device->handle, block->data, block->bytes, &block->pins[device->id]))
        log_line(LOG_INFO, "%s: host memory stays pageable: %s", device->label, xover_last_error());
    else
        block->pinned_devices |= here;
}

xover_status host_allocate(struct memory *memory, size_t bytes, void **out)
{
    struct host_block *block;
    xover_status status = host_block_create(bytes, &block);
    if (status)
        return status;
    pthread_mutex_lock(&memory->lock);
    bool is_added = tsearch(block, &memory->host_blocks, compare_addresses);
    pthread_mutex_unlock(&memory->lock);
    if (!is_added) {
        host_block_destroy(memory, block);
        return fail_memory();
    }
    if (memory->host_block_count++ == 0)
        devices_changed(memory->devices);
    *out = block->data;
    return XOVER_OK;
}

bool host_free(struct memory *memory, void *data)
{
    struct host_block *block = host_block_find(memory, data);
    if (!block || block->data != data)
        return false;
    pthread_mutex_lock(&memory->lock);
    tdelete(block, &memory->host_blocks, compare_addresses);
    pthread_mutex_unlock(&memory->lock);
    memory->host_block_count--;
    host_block_destroy(memory, block);
    return true;
}

void host_free_all(struct memory *memory)
{
    while (memory->host_blocks)
        host_free(memory, (*(struct host_block **)memory->host_blocks)->data);
}
