/* Copies the bytes that a device lacks, once, however many runs want them at the same time. */
#include "src/core/status.h"
#include "src/memory/relay.h"
#include "src/memory/run.h"

#include <stdlib.h>

/* Below these, a driver's own copy is as quick. */
enum {
    LEAST_STAGED_BYTES = 1 << 20,
    LEAST_STAGING_THREADS = 2
};

xover_status storage_provide_host(struct storage *storage)
{
    if (storage->host || storage->kind == STORAGE_HOST || storage->kind == STORAGE_TRANSIENT)
        return XOVER_OK;
    xover_status status = XOVER_OK;
    pthread_mutex_lock(&storage->lock);
    if (!storage->host)
        status = host_block_create(storage->layout.row_bytes * storage->layout.rows,
                                   &storage->host_block);
    if (!status)
        storage->host = storage->host_block->data;
    pthread_mutex_unlock(&storage->lock);
    return status;
}

bool storage_is_pinned(struct storage *storage, struct device_state *device)
{
    size_t span;
    host_block_pin(storage->host_block, device);
    if (storage->host_block)
        return storage->host_block->pinned_devices & device_bit(device->id);
    return device->driver->is_pinned && region_span(&storage->layout, &span) &&
           device->driver->is_pinned(storage->host, span);
}

struct device_rows run_rows(const struct run *run, const struct storage *storage,
                            const struct device_state *device, struct rectangle area)
{
    struct device_rows rows = {
        device->handle, run->queues[device->id].handle, storage->blocks[device->id]->handle,
        storage_stride(storage, device->id), storage_offset(storage, device->id, area)};
    if (device->driver->has_addresses) {
        rows.memory = (void *)((uintptr_t)rows.memory + rows.offset);
        rows.offset = 0;
    }
    return rows;
}

static bool arrives_in(const struct arrival *arrival, const struct device_state *device,
                       struct rectangle area)
{
    return arrival->device == device && rectangles_meet(arrival->area, area, &area);
}

/* Puts the run's queue behind other runs' copies to `area`. Needs the storage's lock. */
static xover_status follow_arrivals(struct run *run, const struct storage *storage,
                                    const struct device_state *device, struct rectangle area)
{
    xover_status status = XOVER_OK;
    for (const struct arrival *arrival = storage->arrivals; arrival && !status;
         arrival = arrival->next)
        if (arrival->event && arrives_in(arrival, device, area) &&
            (arrival->use < run->uses || arrival->use >= run->uses + run->use_count))
            status = device->driver->follow(device->handle, run->queues[device->id].handle,
                                            arrival->event->handle);
    return status;
}

/* A lone call's host arrays go as its schedule says, since that is how it was timed. */
static struct route staging_for(const struct run *run, const struct storage *storage,
                                const struct device_state *device, size_t bytes)
{
    const struct route plain = {0};
    if (run->staging.staging)
        return bytes > route_block_bytes(&run->staging) ? run->staging : plain;
    if (bytes < LEAST_STAGED_BYTES || (storage->kind == STORAGE_TRANSIENT && !run->is_pipeline))
        return plain;
    struct route route = run->memory->find_staging(run->memory->user, device);
    size_t blocks = bytes / route_block_bytes(&route);
    route.staging = route.staging < blocks / 2 ? route.staging : (uint32_t)(blocks / 2);
    return route.staging >= LEAST_STAGING_THREADS ? route : plain;
}

static xover_status copy_with_host(struct run *run, struct use *use, struct device_state *device,
                                   struct rectangle area, enum direction direction)
{
    struct storage *storage = use->storage;
    uint64_t start_ns = devices_trace_ns(device->list);
    size_t bytes = area.width * area.height;
    bool is_upload = direction == UPLOAD;
    struct device_rows rows = run_rows(run, storage, device, area);
    struct transfer transfer = {.host = storage->host + storage_offset(storage, CPU_ID, area),
                                .host_stride = storage_stride(storage, CPU_ID),
                                .memory = rows.memory,
                                .memory_stride = rows.stride,
                                .memory_offset = rows.offset,
                                .row_bytes = area.width,
                                .rows = area.height};
    run->suspect = device;
    host_block_pin(storage->host_block, device);
    run_enqueued(run, device, NULL, 0, 0); /* a failure may leave some rows on the queue */
    struct route route = staging_for(run, storage, device, bytes);
    xover_status status = XOVER_OK;
    bool is_staged = false;
    if (route.staging && !storage_is_pinned(storage, device))
        status =
            staged_copy(run->memory, device, rows.queue, &route, transfer, is_upload, &is_staged);
    if (!is_staged)
        status = device_copy(device, rows.queue, &transfer, is_upload);
    return status ? status
                  : run_enqueued(run, device, is_upload ? "upload" : "download", start_ns, bytes);
}

/* Finds a device that can still be read, and puts the run's queue there behind what fills it. */
static xover_status open_source(struct run *run, struct storage *storage, struct piece piece,
                                struct device_state **out)
{
    void *queue;
    for (uint32_t rest = piece.current;; rest &= rest - 1) {
        if (!rest)
            return fail(XOVER_ERROR_DEVICE, "a buffer's only copy is out of reach: %s",
                        xover_last_error());
        *out = run->memory->devices->of[first_device(rest)];
        if (device_check(*out) == XOVER_OK)
            break;
    }
    xover_status status = run_queue(run, *out, &queue);
    pthread_mutex_lock(&storage->lock);
    if (!status)
        status = follow_arrivals(run, storage, *out, piece.area);
    pthread_mutex_unlock(&storage->lock);
    return status;
}

static xover_status download(struct run *run, struct use *use, struct piece piece)
{
    struct device_state *source;
    xover_status status = open_source(run, use->storage, piece, &source);
    if (!status)
        status = run_wait(run, use->reading_host & ~device_bit(source->id));
    if (status)
        return status;
    use->is_host_intact = false;
    run->has_touched_outputs |= use->is_written;
    run->downloading |= device_bit(source->id);
    status = copy_with_host(run, use, source, piece.area, DOWNLOAD);
    /* Other threads may look at a buffer's host copy as soon as it is said to be current. */
    return status || use->storage == &use->transient ? status : run_wait(run, run->downloading);
}

/* The devices from which `device` can be filled without the host. */
static uint32_t peers_of(const struct run *run, const struct device_state *device, uint32_t among)
{
    uint32_t peers = 0;
    for (uint32_t rest = device->driver->copy_across ? among : 0; rest; rest &= rest - 1)
        if (run->memory->devices->of[first_device(rest)]->backend == device->backend)
            peers |= device_bit(first_device(rest));
    return peers;
}

static xover_status copy_from_peer(struct run *run, struct use *use, struct piece piece,
                                   struct device_state *device)
{
    struct device_state *source;
    uint64_t start_ns = devices_trace_ns(device->list);
    xover_status status = open_source(run, use->storage, piece, &source);
    if (status)
        return status;
    run_enqueued(run, source, NULL, 0, 0);
    run_enqueued(run, device, NULL, 0, 0);
    run->suspect = device;
    status = device->driver->copy_across(run_rows(run, use->storage, source, piece.area),
                                         run_rows(run, use->storage, device, piece.area),
                                         piece.area.width, piece.area.height);
    return status
               ? status
               : run_enqueued(run, device, "copy", start_ns, piece.area.width * piece.area.height);
}

static xover_status copy_piece(struct run *run, struct use *use, struct piece piece,
                               struct device_state *device)
{
    uint32_t peers = piece.current & HOST ? 0 : peers_of(run, device, piece.current);
    if (peers)
        return copy_from_peer(run, use, (struct piece){piece.area, peers}, device);
    xover_status status = storage_provide_host(use->storage);
    if (status || device->id == CPU_ID)
        return status ? status : download(run, use, piece);
    status = run_fetch(run, use, piece.area, run->memory->devices->of[CPU_ID]);
    if (!status)
        status = run_wait(run, run->downloading);
    use->reading_host |= device_bit(device->id);
    return status ? status : copy_with_host(run, use, device, piece.area, UPLOAD);
}

static void drop_arrival(struct arrival **link)
{
    struct arrival *arrival = *link;
    *link = arrival->next;
    device_give_back(arrival->device, LOAN_EVENT, arrival->event);
    free(arrival);
}

void use_drop_arrivals(const struct use *use, bool has_failed)
{
    for (struct arrival **link = &use->storage->arrivals; *link;) {
        if ((*link)->use != use) {
            link = &(*link)->next;
            continue;
        }
        if (has_failed)
            storage_forget(use->storage, (*link)->area, (*link)->device->id);
        drop_arrival(link);
    }
}

/* Called with the storage's lock, which it gives up while it copies. */
static xover_status bring_piece(struct run *run, struct use *use, struct piece piece,
                                struct device_state *device)
{
    struct storage *storage = use->storage;
    struct arrival *arrival = malloc(sizeof *arrival);
    struct loan *event = NULL;
    if (!arrival)
        return fail_memory();
    *arrival = (struct arrival){storage->arrivals, use, device, piece.area, NULL};
    storage->arrivals = arrival;
    pthread_mutex_unlock(&storage->lock);

    xover_status status = copy_piece(run, use, piece, device);
    if (!status && device->id != CPU_ID && storage != &use->transient)
        status = device_borrow(device, LOAN_EVENT, &event);
    if (event)
        status =
            device->driver->record(device->handle, run->queues[device->id].handle, &event->handle);

    pthread_mutex_lock(&storage->lock);
    arrival->event = event;
    if (!status)
        status = storage_change(storage, piece.area, UINT32_MAX, device_bit(device->id));
    storage->history.forgone_ns = 0;
    struct arrival **link = &storage->arrivals;
    while (*link != arrival)
        link = &(*link)->next;
    if (status || !event)
        drop_arrival(link);
    pthread_cond_broadcast(&storage->changed);
    return status;
}

xover_status run_fetch(struct run *run, struct use *use, struct rectangle area,
                       struct device_state *device)
{
    struct storage *storage = use->storage;
    struct piece piece;
    xover_status status = XOVER_OK;
    if (!area.width)
        return XOVER_OK;
    pthread_mutex_lock(&storage->lock);
    while (!status &&
           piece_map_find_missing(&storage->pieces, area, device_bit(device->id), &piece)) {
        const struct arrival *other = storage->arrivals;
        while (other && (other->event || !arrives_in(other, device, piece.area)))
            other = other->next;
        if (other)
            pthread_cond_wait(&storage->changed, &storage->lock);
        else
            status = bring_piece(run, use, piece, device);
    }
    if (!status)
        status = follow_arrivals(run, storage, device, area);
    pthread_mutex_unlock(&storage->lock);
    return status;
}
