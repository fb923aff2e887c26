/* Makes and frees buffers, and answers for their layout and state. */
#include "src/memory/buffer.h"

#include "src/core/status.h"

#include <stdlib.h>

struct window buffer_window(const xover_buffer *buffer, struct extent extent)
{
    struct rectangle area = buffer->area;
    size_t bytes = extent_bytes(extent);
    if (!bytes || area.height == 1)
        return (struct window){{area.x, area.y, bytes, 1}, 0};
    if (extent.row_bytes <= area.width)
        return (struct window){{area.x, area.y, extent.row_bytes, extent.rows}, 0};
    return (struct window){{area.x, area.y, area.width, bytes / area.width}, bytes % area.width};
}

struct region buffer_region(const xover_buffer *buffer, struct extent extent)
{
    const struct storage *storage = buffer->storage;
    size_t device_id = storage_home_id(storage);
    return (struct region){storage->layout.space,
                           storage->layout.begin + storage_offset(storage, device_id, buffer->area),
                           extent.row_bytes, extent.rows, buffer_stride(buffer, device_id, extent)};
}

struct array_location host_location(const void *data, bool is_packed,
                                    const struct host_block *block)
{
    bool is_shareable = data && is_packed && (uintptr_t)data % SHARE_ALIGNMENT == 0;
    return (struct array_location){HOST, CPU_ID,
                                   (uint16_t)((host_block_is_pinnable(block) ? ARRAY_PINNED : 0) |
                                              (is_shareable ? ARRAY_SHAREABLE : 0))};
}

/* The devices that hold all of a window; if there is none, those that hold the most of it. */
static uint32_t find_current(struct storage *storage, struct window window, bool *is_whole)
{
    uint32_t all = storage->uniform, most = all;
    size_t most_bytes = 0;
    if (!all) {
        all = UINT32_MAX;
        pthread_mutex_lock(&storage->lock);
        for (size_t i = 0; i < 2 * storage->pieces.count; i++) {
            const struct piece *piece = &storage->pieces.of[i / 2];
            struct rectangle common;
            if (!rectangles_meet(piece->area, window_part(window, i % 2), &common))
                continue;
            all &= piece->current;
            if (common.width * common.height > most_bytes) {
                most = piece->current;
                most_bytes = common.width * common.height;
            }
        }
        pthread_mutex_unlock(&storage->lock);
    }
    *is_whole = all != 0;
    return all ? all : most;
}

bool storage_is_current(struct storage *storage, struct window window, size_t device_id)
{
    bool is_whole;
    return (find_current(storage, window, &is_whole) & device_bit(device_id)) && is_whole;
}

struct array_location storage_location(struct storage *storage, struct window window)
{
    const struct region *layout = &storage->layout;
    if (storage->home)
        return (struct array_location){device_bit(storage->home->id), (int16_t)storage->home->id,
                                       0};
    const char *host = storage->host;
    bool is_whole = window_bytes(window) == layout->row_bytes * layout->rows;
    struct array_location location =
        host_location(is_whole && !storage->block_devices ? host : NULL,
                      layout->stride == layout->row_bytes, host ? storage->host_block : NULL);
    if (storage->kind == STORAGE_TRANSIENT)
        return location;
    location.current = window_bytes(window) ? find_current(storage, window, &is_whole) : HOST;
    location.traits |= storage->is_pinned ? ARRAY_KEPT | ARRAY_PINNED : ARRAY_KEPT;
    /* What the host read after the last write, it will read after the next; and not otherwise. */
    if (storage->history.was_written && !storage->history.was_read_on_host)
        location.home = NONE;
    return location;
}

static void publish(struct storage *storage)
{
    atomic_store_explicit(&storage->uniform,
                          storage->pieces.count == 1 ? storage->pieces.of->current : 0,
                          memory_order_release);
}

xover_status storage_change(struct storage *storage, struct rectangle area, uint32_t kept,
                            uint32_t added)
{
    if (!area.width || ((storage->uniform & kept) | added) == storage->uniform)
        return XOVER_OK;
    if (!piece_map_change(&storage->pieces, area, kept, added))
        return fail_memory();
    publish(storage);
    return XOVER_OK;
}

void storage_forget(struct storage *storage, struct rectangle area, size_t device_id)
{
    piece_map_forget(&storage->pieces, area, device_bit(device_id));
    publish(storage);
}

void storage_init(struct storage *storage, struct memory *memory, enum storage_kind kind,
                  const struct region *layout)
{
    char *host = kind == STORAGE_HOST || kind == STORAGE_TRANSIENT ? (char *)layout->begin : NULL;
    *storage = (struct storage){.memory = memory,
                                .kind = kind,
                                .layout = *layout,
                                .uniform = HOST,
                                .host = host,
                                .host_block = host_block_find(memory, host),
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER};
    if (kind == STORAGE_CREATED)
        storage->layout.space = storage;
    piece_map_init(&storage->pieces, (struct piece){storage_area(storage), HOST});
}

void storage_clear(struct storage *storage)
{
    for (uint32_t rest = storage->block_devices; rest; rest &= rest - 1)
        block_release(storage->memory, storage->blocks[first_device(rest)]);
    if (storage->host_block && (storage->kind == STORAGE_CREATED || storage->home))
        host_block_destroy(storage->memory, storage->host_block);
    piece_map_free(&storage->pieces);
}

xover_status buffer_add(xover_context *ctx, struct storage *storage, struct rectangle area,
                        xover_buffer **out)
{
    struct memory *memory = storage->memory;
    xover_buffer *buffer = *out = malloc(sizeof *buffer);
    if (!buffer)
        return fail_memory();
    *buffer = (xover_buffer){.ctx = ctx, .storage = storage, .area = area};
    pthread_mutex_lock(&memory->lock);
    LIST_INSERT_HEAD(&memory->buffers, buffer, link);
    if (storage->buffer_count++ == 0)
        LIST_INSERT_HEAD(&memory->storages, storage, link);
    pthread_mutex_unlock(&memory->lock);
    return XOVER_OK;
}

static bool is_pinned(const struct device_list *devices, const struct region *layout)
{
    size_t span;
    region_span(layout, &span);
    for (size_t i = 0; i < devices->count; i++) {
        const struct device_state *device = devices->of[i];
        if (device->is_started && device->driver->is_pinned && device_may_be_called(device))
            return device->driver->is_pinned((const void *)layout->begin, span);
    }
    return false;
}

xover_status buffer_create(xover_context *ctx, struct memory *memory, enum storage_kind kind,
                           const struct region *layout, xover_buffer **out)
{
    struct storage *storage = malloc(sizeof *storage);
    if (!storage)
        return fail_memory();
    storage_init(storage, memory, kind, layout);
    storage->is_pinned = kind == STORAGE_HOST && is_pinned(memory->devices, layout);
    xover_status status = buffer_add(ctx, storage, storage_area(storage), out);
    if (status)
        free(storage);
    return status;
}

xover_status buffer_wrap_device(xover_context *ctx, struct memory *memory, xover_backend backend,
                                void *handle, struct region layout, void *queue, xover_buffer **out)
{
    struct device_state *home;
    struct foreign place;
    size_t span;
    region_span(&layout, &span);
    xover_status status =
        device_holding(memory->devices, backend, handle, span, &queue, &place, &home);
    if (status)
        return status;
    layout.space = place.space;
    layout.begin = place.begin;
    struct block *block = malloc(sizeof *block);
    status = block ? buffer_create(ctx, memory, STORAGE_DEVICE, &layout, out) : fail_memory();
    if (status) {
        free(block);
        return status;
    }
    *block = (struct block){.device = home, .kind = BLOCK_WRAPPED, .handle = handle, .bytes = span};
    struct storage *storage = (*out)->storage;
    pthread_mutex_lock(&storage->lock);
    storage->home = home;
    storage->queue = queue;
    storage->barred_to_kernels = XOVER_READ_WRITE & ~place.kernel_access;
    storage->barred_to_host = XOVER_READ_WRITE & ~place.host_access;
    storage->blocks[home->id] = block;
    storage->block_devices = storage->pieces.of->current = device_bit(home->id);
    publish(storage);
    pthread_mutex_unlock(&storage->lock);
    return XOVER_OK;
}

void buffer_free(xover_buffer *buffer)
{
    struct storage *storage = buffer->storage;
    struct memory *memory = storage->memory;
    /* An eviction takes the memory's lock to move on, so that must be free while it is awaited. */
    pthread_mutex_lock(&storage->lock);
    while (storage->is_being_evicted)
        pthread_cond_wait(&storage->changed, &storage->lock);
    storage->holders++;
    pthread_mutex_unlock(&storage->lock);

    pthread_mutex_lock(&memory->lock);
    LIST_REMOVE(buffer, link);
    bool is_last = --storage->buffer_count == 0;
    if (is_last)
        LIST_REMOVE(storage, link);
    pthread_mutex_lock(&storage->lock);
    storage->holders--;
    pthread_mutex_unlock(&storage->lock);
    pthread_mutex_unlock(&memory->lock);
    free(buffer);
    if (is_last) {
        storage_clear(storage);
        free(storage);
    }
}

void memory_init(struct memory *memory, struct device_list *devices)
{
    memory->devices = devices;
    pthread_mutex_init(&memory->lock, NULL);
    for (size_t i = 0; i < MAX_DEVICES; i++)
        pthread_mutex_init(&memory->pools[i].lock, NULL);
}

/* The threads that held locks or were moving bytes are gone. */
void memory_after_fork(struct memory *memory)
{
    for (size_t i = 0; i < MAX_DEVICES; i++)
        pthread_mutex_init(&memory->pools[i].lock, NULL);
    for (struct storage *storage = LIST_FIRST(&memory->storages); storage;
         storage = LIST_NEXT(storage, link)) {
        pthread_mutex_init(&storage->lock, NULL);
        pthread_cond_init(&storage->changed, NULL);
        storage->arrivals = NULL;
        storage->is_being_evicted = false;
    }
}

void memory_destroy(struct memory *memory)
{
    for (xover_buffer *buffer = LIST_FIRST(&memory->buffers), *next; buffer; buffer = next) {
        next = LIST_NEXT(buffer, link);
        buffer_free(buffer);
    }
    host_free_all(memory);
    pinned_free_all(memory);
    pools_empty(memory);
}
