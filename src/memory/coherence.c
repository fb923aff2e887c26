/* Gives a run's arrays to the device that is to work on them, and takes the results home. */
#include "src/core/status.h"
#include "src/memory/run.h"

static xover_status fetch_window(struct run *run, struct use *use, struct device_state *device)
{
    xover_status status = run_fetch(run, use, window_part(use->window, 0), device);
    return status ? status : run_fetch(run, use, window_part(use->window, 1), device);
}

static xover_status fetch_to_host(struct run *run, struct use *use)
{
    return fetch_window(run, use, run->memory->devices->of[CPU_ID]);
}

/* Called with the storage's lock, which it gives up while it downloads. */
static struct block *evict(struct run *run, struct storage *storage, struct device_state *device)
{
    struct use use = {.storage = storage};
    struct piece piece;
    xover_status status = XOVER_OK;
    while (!status && piece_map_find_missing(&storage->pieces, storage_area(storage),
                                             ~device_bit(device->id), &piece)) {
        pthread_mutex_unlock(&storage->lock);
        status = run_fetch(run, &use, piece.area, run->memory->devices->of[CPU_ID]);
        if (status)
            run_wait(run, run->downloading);
        pthread_mutex_lock(&storage->lock);
    }
    if (status)
        return NULL;
    storage_forget(storage, storage_area(storage), device->id);
    storage->block_devices &= ~device_bit(device->id);
    return storage->blocks[device->id];
}

/* Sends the buffers that no run holds back to the host, and frees their memory on a device. */
static void evict_idle(struct run *run, struct device_state *device)
{
    struct memory *memory = run->memory;
    pthread_mutex_lock(&memory->lock);
    for (struct storage *storage = LIST_FIRST(&memory->storages); storage;
         storage = LIST_NEXT(storage, link)) {
        pthread_mutex_lock(&storage->lock);
        if (!storage->holders && !storage->is_being_evicted && storage->home != device &&
            (storage->block_devices & device_bit(device->id))) {
            storage->is_being_evicted = true;
            pthread_mutex_unlock(&memory->lock);
            struct block *block = evict(run, storage, device);
            pthread_mutex_unlock(&storage->lock);
            block_release(memory, block);
            pthread_mutex_lock(&memory->lock);
            pthread_mutex_lock(&storage->lock);
            storage->is_being_evicted = false;
            pthread_cond_broadcast(&storage->changed);
        }
        pthread_mutex_unlock(&storage->lock);
    }
    pthread_mutex_unlock(&memory->lock);
    log_line(LOG_INFO, "%s is out of memory, so idle buffers went back to the host", device->label);
}

xover_status run_acquire(struct run *run, struct device_state *device, size_t bytes,
                         struct block **out)
{
    xover_status status = block_acquire(run->memory, device, bytes, out);
    if (status != XOVER_ERROR_MEMORY || run->is_captured)
        return status;
    evict_idle(run, device);
    return block_acquire(run->memory, device, bytes, out);
}

xover_status run_scratch(struct run *run, struct device_state *device, size_t bytes, void **memory)
{
    struct block *block;
    xover_status status = run_acquire(run, device, bytes, &block);
    if (!status) {
        block->next = run->spent;
        run->spent = block;
        *memory = block->handle;
    }
    return status;
}

static xover_status provide_block(struct run *run, struct storage *storage,
                                  struct device_state *device)
{
    struct block *block;
    if (storage->block_devices & device_bit(device->id))
        return XOVER_OK;
    xover_status status =
        run_acquire(run, device, storage->layout.row_bytes * storage->layout.rows, &block);
    if (status)
        return status;
    pthread_mutex_lock(&storage->lock);
    if (!(storage->block_devices & device_bit(device->id))) {
        storage->blocks[device->id] = block;
        storage->block_devices |= device_bit(device->id);
        block = NULL;
    }
    pthread_mutex_unlock(&storage->lock);
    block_release(run->memory, block); /* another thread was quicker */
    return XOVER_OK;
}

/* Enqueues what makes a device's writes in place the host's. */
static xover_status return_writes(struct run *run, struct use *use)
{
    if (!use->is_shared_written)
        return XOVER_OK;
    struct device_state *device = run->suspect = use->shared->device;
    uint64_t start_ns = devices_trace_ns(device->list);
    use->is_shared_written = false;
    run_enqueued(run, device, NULL, 0, 0);
    xover_status status = device->driver->unshare(device->handle, run->queues[device->id].handle,
                                                  use->shared->handle, use->shared->bytes);
    return status ? status : run_enqueued(run, device, "download", start_ns, 0);
}

/* A driver may cache a view of host memory, so none is kept while others work on those bytes. */
static xover_status stop_sharing(struct run *run, struct use *use)
{
    if (!use->shared)
        return XOVER_OK;
    xover_status status = return_writes(run, use);
    if (!status)
        status = run_wait(run, device_bit(use->shared->device->id));
    if (!status) {
        block_release(run->memory, use->shared);
        use->shared = NULL;
    }
    return status;
}

static struct region use_region(const struct use *use)
{
    const struct storage *storage = use->storage;
    struct rectangle area = use->window.area;
    struct region region = storage->layout;
    region.begin += storage_offset(storage, storage_home_id(storage), area);
    region.row_bytes = area.width;
    region.rows = area.height + (use->window.tail_bytes > 0);
    return region;
}

static bool uses_overlap(const struct use *one, const struct use *other)
{
    struct rectangle common;
    if (one->storage != other->storage) {
        struct region first = use_region(one), second = use_region(other);
        return regions_overlap(&first, &second);
    }
    for (size_t i = 0; i < 4; i++)
        if (rectangles_meet(window_part(one->window, i / 2), window_part(other->window, i % 2),
                            &common))
            return true;
    return false;
}

/* Puts `other` back in the application's memory, where a use of another storage will find it. */
static xover_status meet_at_home(struct run *run, const struct use *use, struct use *other,
                                 bool is_write)
{
    struct storage *storage = other->storage;
    size_t home_id = storage_home_id(storage);
    xover_status status = fetch_window(run, other, run->memory->devices->of[home_id]);
    if (!status && home_id != storage_home_id(use->storage))
        status = run_wait(run, UINT32_MAX);
    else if (!status && home_id == CPU_ID)
        status = run_wait(run, use->reading_host | run->downloading);
    pthread_mutex_lock(&storage->lock);
    for (size_t i = 0; i < 2 && !status && is_write; i++)
        status = storage_change(storage, window_part(other->window, i), 0, device_bit(home_id));
    pthread_mutex_unlock(&storage->lock);
    return status;
}

/* The stages of a pipeline may name arrays that partly overlap. Those of the application meet in
 * its memory; views need no more than the same care for their host memory. Neither can be undone.
 */
static xover_status settle_overlap(struct run *run, const struct need *need, struct use *other)
{
    struct use *use = need->use;
    bool is_write = need->access & XOVER_WRITE;
    xover_status status = stop_sharing(run, other);
    use->reading_host |= other->reading_host;
    if (status || !(is_write || other->is_written))
        return status;
    if (use->storage != other->storage)
        status = meet_at_home(run, use, other, is_write);
    use->is_entangled = other->is_entangled = true;
    run->has_touched_outputs |= other->is_written;
    return status;
}

static xover_status settle_overlaps(struct run *run, const struct need *need)
{
    xover_status status = XOVER_OK;
    if (need->use->storage->kind == STORAGE_CREATED && !need->use->has_siblings)
        return XOVER_OK;
    for (struct use *other = run->uses; other < run->uses + run->use_count && !status; other++)
        if (other != need->use && uses_overlap(need->use, other))
            status = settle_overlap(run, need, other);
    return status;
}

static xover_status provide_on_host(struct run *run, struct need *need, uint32_t *awaited)
{
    struct use *use = need->use;
    struct storage *storage = use->storage;
    xover_status status = storage_provide_host(storage);
    if (!status && (need->access & XOVER_READ))
        status = fetch_to_host(run, use);
    *awaited |= run->downloading | (need->access & XOVER_WRITE ? use->reading_host : 0);
    need->memory =
        (void *)((uintptr_t)storage->host + storage_offset(storage, CPU_ID, use->window.area));
    return status;
}

static xover_status provide_shared(struct run *run, struct device_state *device, struct need *need)
{
    struct use *use = need->use;
    uint32_t awaited = 0;
    xover_status status = provide_on_host(run, need, &awaited);
    if (!status)
        status = run_wait(run, awaited & ~device_bit(device->id));
    if (!status && !use->shared)
        status = block_share(device, need->memory, window_bytes(use->window), &use->shared);
    if (!status)
        need->memory = use->shared->handle;
    return status;
}

/* Where memory has no addresses, a kernel sees only the start of a block. A window that starts
 * further on is copied to a block of its own, and back if it is written. */
static xover_status repack(struct run *run, struct device_state *device, const struct need *need,
                           bool is_back)
{
    struct window window = need->use->window;
    struct device_rows rows = run_rows(run, need->use->storage, device, window.area);
    size_t row_bytes = window.tail_bytes ? window_bytes(window) : window.area.width;
    rows.stride = window.tail_bytes ? row_bytes : rows.stride;
    struct device_rows packed = {rows.device, rows.queue, need->memory, row_bytes, 0};
    run_enqueued(run, device, NULL, 0, 0);
    return device->driver->copy_within(is_back ? packed : rows, is_back ? rows : packed, row_bytes,
                                       window_bytes(window) / row_bytes);
}

static bool will_share(const struct need *need, const struct device_state *device)
{
    const struct use *use = need->use;
    return use->shared || (need->may_share && window_bytes(use->window) && device->driver->share &&
                           !(use->storage->block_devices & device_bit(device->id)));
}

xover_status run_make_room(struct run *run, struct device_state *device, const struct need *needs,
                           size_t count)
{
    struct storage *lacking[XOVER_MAX_ARGUMENTS];
    size_t lacking_count = 0, given = 0, room_bytes = memory_cap_bytes(run->memory, device);
    for (const struct need *need = needs; need < needs + count; need++) {
        struct storage *storage = need->use->storage;
        size_t bytes = storage->layout.row_bytes * storage->layout.rows;
        if ((storage->block_devices & device_bit(device->id)) || will_share(need, device))
            continue;
        if (bytes > room_bytes)
            return XOVER_ERROR_MEMORY;
        room_bytes -= bytes;
        lacking[lacking_count++] = storage;
    }
    xover_status status = XOVER_OK;
    run->suspect = device;
    while (given < lacking_count && !(status = provide_block(run, lacking[given], device)))
        given++;
    for (size_t i = 0; status && i < given; i++) {
        if (lacking[i]->kind != STORAGE_TRANSIENT)
            continue;
        lacking[i]->block_devices &= ~device_bit(device->id);
        block_release(run->memory, lacking[i]->blocks[device->id]);
    }
    return status;
}

static xover_status provide_on_device(struct run *run, struct device_state *device,
                                      struct need *need)
{
    struct use *use = need->use;
    size_t bytes = window_bytes(use->window);
    if (will_share(need, device))
        return provide_shared(run, device, need);
    xover_status status = provide_block(run, use->storage, device);
    if (!status && (need->access & XOVER_READ))
        status = fetch_window(run, use, device);
    if (status)
        return status;
    struct device_rows rows = run_rows(run, use->storage, device, use->window.area);
    need->memory = rows.memory;
    need->is_repacked = rows.offset && bytes;
    if (need->is_repacked)
        status = run_scratch(run, device, bytes, &need->memory);
    return need->is_repacked && !status && (need->access & XOVER_READ)
               ? repack(run, device, need, false)
               : status;
}

xover_status run_provide(struct run *run, struct device_state *device, struct need *needs,
                         size_t count)
{
    void *queue;
    uint32_t awaited = 0;
    xover_status status = device->id == CPU_ID ? XOVER_OK : run_queue(run, device, &queue);
    for (struct need *need = needs; need < needs + count && !status; need++) {
        struct use *use = need->use;
        use->is_input |= (need->access & XOVER_READ) && !use->is_written;
        status = settle_overlaps(run, need);
        if (!status && use->shared && use->shared->device != device)
            status = stop_sharing(run, use);
    }
    for (struct need *need = needs; need < needs + count && !status; need++)
        status = device->id == CPU_ID ? provide_on_host(run, need, &awaited)
                                      : provide_on_device(run, device, need);
    return status ? status : run_wait(run, awaited);
}

static xover_status note_write(struct run *run, struct use *use, size_t device_id)
{
    struct storage *storage = use->storage;
    xover_status status = XOVER_OK;
    use->is_host_intact =
        device_id != CPU_ID && !storage->home &&
        (use->is_written ? use->is_host_intact : storage_is_current(storage, use->window, CPU_ID));
    use->is_written = true;
    run->has_touched_outputs |= !use->is_host_intact || use->is_entangled;
    pthread_mutex_lock(&storage->lock);
    for (size_t i = 0; i < 2 && !status; i++)
        status = storage_change(storage, window_part(use->window, i), 0, device_bit(device_id));
    pthread_mutex_unlock(&storage->lock);
    return status;
}

xover_status run_note_writes(struct run *run, struct device_state *device, const struct need *needs,
                             size_t count)
{
    xover_status failure = XOVER_OK;
    for (const struct need *need = needs; need < needs + count; need++) {
        struct use *use = need->use;
        if (!(need->access & XOVER_WRITE))
            continue;
        xover_status status = note_write(run, use, use->shared ? CPU_ID : device->id);
        use->is_shared_written = use->shared != NULL;
        history_note_write(&use->storage->history, need->access);
        if (!status && need->is_repacked)
            status = repack(run, device, need, true);
        failure = status ? status : failure;
    }
    return failure;
}

xover_status run_deliver(struct run *run)
{
    xover_status status = XOVER_OK;
    for (struct use *use = run->uses; use < run->uses + run->use_count && !status; use++) {
        struct device_state *home = use->storage->home;
        if (use->shared)
            status = return_writes(run, use);
        else if (use->is_written && use->storage == &use->transient)
            status = fetch_to_host(run, use);
        else if (use->is_written && home &&
                 !storage_is_current(use->storage, use->window, home->id))
            status = device_check(home) ? XOVER_ERROR_UNAVAILABLE : fetch_window(run, use, home);
    }
    return status ? status : run_order_queues(run, false);
}

xover_status buffer_provide(const xover_buffer *buffer, struct device_state *device,
                            xover_access access)
{
    struct storage *storage = buffer->storage;
    struct run run;
    struct use use;
    struct need need = {.access = access};
    void *queue;
    bool has_inputs;
    run_begin(&run, storage->memory, &use);
    xover_status status =
        run_hold_window(&run, storage, (struct window){buffer->area, 0}, &need.use);
    if (device->id != CPU_ID) {
        if (!status)
            status = run_queue(&run, device, &queue);
        if (!status)
            status = provide_block(&run, storage, device);
        if (!status)
            status = fetch_window(&run, &use, device);
        storage->history.was_written = true; /* the caller means it to stay there */
        storage->history.was_read_on_host = false;
        return run_end(&run, status, &has_inputs);
    }
    if (!status)
        status = run_provide(&run, device, &need, 1);
    if (access & XOVER_READ)
        storage->history.was_read_on_host = true;
    if (!status && (access & XOVER_WRITE)) {
        status = note_write(&run, &use, CPU_ID);
        storage->history.forgone_ns = 0;
        storage->history.unchanged_runs = 0;
    }
    return run_end(&run, status, &has_inputs);
}
