/* Host memory of the fast kind. */
#include "src/core/status.h"
#include "src/memory/blocks.h"
#include "src/runtime/device_state.h"

#include <search.h>
#include <stdlib.h>

enum {
    PAGE_BYTES = 4096,
    MIN_PINNED_BYTES = 64 * 1024 /* drivers copy less than this through a buffer of their own */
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

xover_status host_block_create(xover_context *ctx, size_t bytes, struct host_block **out)
{
    size_t alignment = bytes < MIN_PINNED_BYTES ? SHARE_ALIGNMENT : PAGE_BYTES;
    struct host_block *block = bytes <= PTRDIFF_MAX - PAGE_BYTES ? calloc(1, sizeof *block) : NULL;
    if (block) {
        block->bytes = bytes ? (bytes + alignment - 1) / alignment * alignment : alignment;
        block->data = aligned_alloc(alignment, block->bytes);
    }
    if (!block || !block->data) {
        free(block);
        return fail(XOVER_ERROR_MEMORY, "out of host memory, for %zu bytes", bytes);
    }
    LIST_INSERT_HEAD(&ctx->host_blocks, block, link);
    *out = block;
    return XOVER_OK;
}

void host_block_destroy(xover_context *ctx, struct host_block *block)
{
    for (uint32_t rest = block->pinned_devices; rest; rest &= rest - 1) {
        struct device_state *device = ctx->devices[first_device(rest)];
        if (!is_barred_by_fork(ctx, device->backend))
            device->driver->unpin(device->handle, block->pins[device->id]);
    }
    if (block->is_public) {
        tdelete(block, &ctx->public_host_blocks, compare_addresses);
        ctx->host_block_count--;
    }
    LIST_REMOVE(block, link);
    free(block->data);
    free(block);
}

struct host_block *host_block_find(xover_context *ctx, const void *address)
{
    if (!ctx->host_block_count)
        return NULL;
    struct host_block byte = {.data = (char *)(uintptr_t)address, .bytes = 1};
    struct host_block *const *found = tfind(&byte, &ctx->public_host_blocks, compare_addresses);
    return found ? *found : NULL;
}

bool host_block_is_pinnable(const struct host_block *block)
{
    return block && block->bytes >= MIN_PINNED_BYTES && (uintptr_t)block->data % PAGE_BYTES == 0;
}

void host_block_pin(struct host_block *block, struct device_state *device)
{
    if (!host_block_is_pinnable(block) || (block->tried_devices & device_bit(device->id)))
        return;
    block->tried_devices |= device_bit(device->id);
    if (device->driver->pin(device->handle, block->data, block->bytes, &block->pins[device->id]))
        log_line(LOG_INFO, "%s: host memory stays pageable: %s", device->label, xover_last_error());
    else
        block->pinned_devices |= device_bit(device->id);
}

xover_status xover_host_allocate(xover_context *ctx, size_t bytes, void **out)
{
    if (!ctx || !out)
        return fail_null(ctx ? "out" : "ctx");
    struct host_block *block;
    *out = NULL;
    pthread_mutex_lock(&ctx->memory_lock);
    xover_status status = host_block_create(ctx, bytes, &block);
    if (!status && !tsearch(block, &ctx->public_host_blocks, compare_addresses)) {
        host_block_destroy(ctx, block);
        status = fail_memory();
    }
    if (!status) {
        block->is_public = true;
        *out = block->data;
        if (ctx->host_block_count++ == 0)
            context_changed(ctx);
    }
    pthread_mutex_unlock(&ctx->memory_lock);
    return status;
}

xover_status xover_host_free(xover_context *ctx, void *data)
{
    if (!data)
        return XOVER_OK;
    if (!ctx)
        return fail(XOVER_ERROR_ARGUMENT, "xover_host_free: ctx is NULL");
    jobs_drain(&ctx->calls);
    pthread_mutex_lock(&ctx->memory_lock);
    struct host_block *block = host_block_find(ctx, data);
    bool is_known = block && block->data == data;
    if (is_known)
        host_block_destroy(ctx, block);
    pthread_mutex_unlock(&ctx->memory_lock);
    return is_known ? XOVER_OK
                    : fail(XOVER_ERROR_ARGUMENT,
                           "xover_host_free: data is not from this context's xover_host_allocate");
}
