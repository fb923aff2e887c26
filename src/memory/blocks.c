/* The pool of each device's memory. */
#include "src/memory/blocks.h"

#include "src/core/status.h"

#include <stdlib.h>

/* Sizes are rounded up by at most an eighth, so that nearby shapes share blocks. */
static size_t size_class(size_t bytes)
{
    size_t step = 256;
    while (step * 16 <= bytes)
        step *= 2;
    return bytes ? (bytes + step - 1) / step * step : step;
}

static void free_blocks(struct block *block)
{
    for (struct block *next; block; block = next) {
        next = block->next;
        if (block->kind != BLOCK_WRAPPED && device_may_be_called(block->device))
            block->device->driver->release(block->device->handle, block->handle);
        free(block);
    }
}

/* Frees the longest idle blocks, until `count` are left. */
static void trim_to(struct block_pool *pool, size_t count)
{
    pthread_mutex_lock(&pool->lock);
    struct block **link = &pool->idle;
    for (; *link && count; count--)
        link = &(*link)->next;
    struct block *surplus = *link;
    *link = NULL;
    for (const struct block *block = surplus; block; block = block->next)
        pool->held_bytes -= block->bytes;
    pthread_mutex_unlock(&pool->lock);
    free_blocks(surplus);
}

void pools_empty(struct memory *memory)
{
    for (size_t i = 0; i < MAX_DEVICES; i++) {
        free_blocks(memory->pools[i].idle);
        free_blocks(memory->pools[i].captured);
    }
}

size_t memory_cap_bytes(const struct memory *memory, const struct device_state *device)
{
    return memory->max_device_bytes ? memory->max_device_bytes
                                    : (size_t)(device->info.memory_bytes / 4 * 3);
}

static xover_status allocate(struct memory *memory, struct block *block)
{
    struct device_state *device = block->device;
    struct block_pool *pool = &memory->pools[device->id];
    size_t cap_bytes = memory_cap_bytes(memory, device);
    pthread_mutex_lock(&pool->lock);
    bool fits = block->bytes <= cap_bytes - pool->held_bytes;
    pool->held_bytes += fits ? block->bytes : 0;
    pthread_mutex_unlock(&pool->lock);
    if (!fits)
        return fail(XOVER_ERROR_MEMORY, "%s: %zu more bytes would pass the cap of %zu",
                    device->label, block->bytes, cap_bytes);
    xover_status status = device->driver->allocate(device->handle, block->bytes, &block->handle);
    if (status) {
        pthread_mutex_lock(&pool->lock);
        pool->held_bytes -= block->bytes;
        pthread_mutex_unlock(&pool->lock);
    }
    return status;
}

static struct block *take_idle(struct block_pool *pool, size_t bytes)
{
    size_t rounded = size_class(bytes);
    pthread_mutex_lock(&pool->lock);
    struct block **link = &pool->idle;
    while (*link && ((*link)->bytes < bytes || (*link)->bytes > rounded))
        link = &(*link)->next;
    struct block *block = *link;
    if (block)
        *link = block->next;
    pthread_mutex_unlock(&pool->lock);
    return block;
}

xover_status block_acquire(struct memory *memory, struct device_state *device, size_t bytes,
                           struct block **out)
{
    /* Enough for any one call or small pipeline; ever-changing shapes must not fill the device. */
    enum {
        MAX_IDLE_BLOCKS = 48
    };
    struct block_pool *pool = &memory->pools[device->id];
    *out = take_idle(pool, bytes);
    if (*out)
        return XOVER_OK;
    struct block *block = malloc(sizeof *block);
    if (!block)
        return fail_memory();
    *block = (struct block){.device = device, .bytes = size_class(bytes)};
    trim_to(pool, MAX_IDLE_BLOCKS);
    xover_status status = allocate(memory, block);
    if (status == XOVER_ERROR_MEMORY) {
        trim_to(pool, 0);
        block->bytes = bytes ? bytes : block->bytes;
        status = allocate(memory, block);
    }
    if (status) {
        free(block);
        return status;
    }
    device_count(device, XOVER_COUNT_ALLOCATIONS, 1);
    *out = block;
    return XOVER_OK;
}

xover_status block_share(struct device_state *device, void *host, size_t bytes, struct block **out)
{
    struct block *block = malloc(sizeof *block);
    if (!block)
        return fail_memory();
    *block = (struct block){.device = device, .kind = BLOCK_SHARED, .bytes = bytes};
    xover_status status = device->driver->share(device->handle, host, bytes, &block->handle);
    if (status)
        free(block);
    else
        *out = block;
    return status;
}

static void add_to(struct block_pool *pool, struct block **list, struct block *block)
{
    pthread_mutex_lock(&pool->lock);
    block->next = *list;
    *list = block;
    pthread_mutex_unlock(&pool->lock);
}

void block_release(struct memory *memory, struct block *block)
{
    if (!block)
        return;
    struct block_pool *pool = &memory->pools[block->device->id];
    block->next = NULL;
    if (block->kind == BLOCK_POOLED)
        add_to(pool, &pool->idle, block);
    else
        free_blocks(block);
}

void block_keep_for_graph(struct memory *memory, struct block *block)
{
    struct block_pool *pool = &memory->pools[block->device->id];
    add_to(pool, &pool->captured, block);
}
