/* Each device's pinned blocks, and copies that go through them. */
#include "src/backend/common.h"
#include "src/memory/relay.h"

enum {
    MOST_PINNED_BYTES = 128 << 20 /* for each device: 16 threads with blocks of 4 MiB */
};

/* Blocks double in size, from the least. */
static size_t size_class(size_t bytes)
{
    size_t index = 0;
    while ((size_t)MIN_PINNED_BYTES << index < bytes)
        index++;
    return index;
}

/* Needs the lock. The idle blocks are listed smallest first. */
static struct host_block **first_of_at_least(struct block_pool *pool, size_t bytes)
{
    struct host_block **link = &pool->idle_pinned;
    while (*link && (*link)->bytes < bytes)
        link = &(*link)->next;
    return link;
}

static void destroy_all(struct memory *memory, struct host_block *block)
{
    for (struct host_block *next; block; block = next) {
        next = block->next;
        host_block_destroy(memory, block);
    }
}

/* Smaller idle blocks make way for a new one, which will serve in their place. */
static xover_status create_pinned(struct memory *memory, struct device_state *device, size_t bytes,
                                  struct host_block **out)
{
    struct block_pool *pool = &memory->pools[device->id];
    struct host_block *surplus = NULL;
    pthread_mutex_lock(&pool->lock);
    while (pool->pinned_bytes + bytes > MOST_PINNED_BYTES && pool->idle_pinned) {
        struct host_block *block = pool->idle_pinned;
        pool->idle_pinned = block->next;
        pool->pinned_bytes -= block->bytes;
        block->next = surplus;
        surplus = block;
    }
    bool fits = pool->pinned_bytes + bytes <= MOST_PINNED_BYTES;
    pool->pinned_bytes += bytes;
    pthread_mutex_unlock(&pool->lock);
    destroy_all(memory, surplus);

    if (fits && host_block_create(bytes, out) == XOVER_OK) {
        host_block_pin(*out, device);
        if ((*out)->pinned_devices)
            return XOVER_OK;
        host_block_destroy(memory, *out);
    }
    *out = NULL;
    pthread_mutex_lock(&pool->lock);
    pool->pinned_bytes -= bytes;
    pthread_mutex_unlock(&pool->lock);
    return fail(XOVER_ERROR_MEMORY, "%s: no more host memory can be pinned", device->label);
}

xover_status pinned_acquire(struct memory *memory, struct device_state *device, size_t bytes,
                            struct host_block **out)
{
    struct block_pool *pool = &memory->pools[device->id];
    pthread_mutex_lock(&pool->lock);
    struct host_block **link = first_of_at_least(pool, bytes);
    *out = *link;
    if (*out)
        *link = (*out)->next;
    pthread_mutex_unlock(&pool->lock);
    return *out ? XOVER_OK
                : create_pinned(memory, device, (size_t)MIN_PINNED_BYTES << size_class(bytes), out);
}

void pinned_release(struct memory *memory, const struct device_state *device,
                    struct host_block *block)
{
    struct block_pool *pool = &memory->pools[device->id];
    if (!block)
        return;
    pthread_mutex_lock(&pool->lock);
    struct host_block **link = first_of_at_least(pool, block->bytes);
    block->next = *link;
    *link = block;
    pthread_mutex_unlock(&pool->lock);
}

void pinned_free_all(struct memory *memory)
{
    for (size_t i = 0; i < MAX_DEVICES; i++)
        destroy_all(memory, memory->pools[i].idle_pinned);
}

bool staging_is_reserved(const struct memory *memory, size_t device_id, const struct route *route)
{
    return !route->staging ||
           memory->pools[device_id].reserved_threads[size_class(route_block_bytes(route))] >=
               route->staging;
}

void staging_reserve(struct memory *memory, struct device_state *device, const struct route *route)
{
    if (staging_is_reserved(memory, device->id, route))
        return;
    struct relay relay = {.memory = memory, .device = device, .piece_count = SIZE_MAX};
    relay_open(&relay, route->staging, route_block_bytes(route), NULL);
    relay_close(&relay);
    _Atomic uint8_t *reserved = memory->pools[device->id].reserved_threads;
    for (size_t i = 0; i <= size_class(route_block_bytes(route)); i++)
        if (reserved[i] < route->staging)
            reserved[i] = (uint8_t)route->staging;
    devices_changed(memory->devices);
}

xover_status device_copy(struct device_state *device, void *queue, const struct transfer *transfer,
                         bool is_upload)
{
    xover_status status = (is_upload ? device->driver->upload
                                     : device->driver->download)(device->handle, queue, transfer);
    if (status)
        return status;
    device_count(device, is_upload ? XOVER_COUNT_UPLOADS : XOVER_COUNT_DOWNLOADS, 1);
    device_count(device, is_upload ? XOVER_COUNT_UPLOAD_BYTES : XOVER_COUNT_DOWNLOAD_BYTES,
                 transfer->row_bytes * transfer->rows);
    return XOVER_OK;
}

struct copy {
    struct relay relay;
    struct transfer whole;
    bool is_upload;
    size_t row_bytes, rows, pieces_across; /* of a full piece; and how many make a row */
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Between the slot's block and the device. *host is where those rows are in the caller's memory. */
static struct transfer find_piece(const struct copy *copy, const struct slot *slot, char **host)
{
    struct transfer piece = copy->whole;
    size_t x = slot->piece % copy->pieces_across * copy->row_bytes;
    size_t y = slot->piece / copy->pieces_across * copy->rows;
    *host = (char *)piece.host + y * piece.host_stride + x;
    piece.host = slot->pinned->data;
    piece.host_stride = piece.row_bytes = least(copy->row_bytes, piece.row_bytes - x);
    piece.rows = least(copy->rows, piece.rows - y);
    transfer_advance(&piece, copy->relay.device->driver, y * piece.memory_stride + x);
    return piece;
}

static xover_status start_piece(struct relay *relay, struct slot *slot)
{
    const struct copy *copy = (const struct copy *)relay;
    char *host;
    struct transfer piece = find_piece(copy, slot, &host);
    if (copy->is_upload)
        rows_copy(piece.host, piece.row_bytes, host, copy->whole.host_stride, piece.row_bytes,
                  piece.rows);
    return device_copy(relay->device, slot->queue, &piece, copy->is_upload);
}

static xover_status send_nothing(struct relay *relay, struct slot *slot)
{
    (void)relay, (void)slot;
    return XOVER_OK;
}

static void finish_piece(struct relay *relay, struct slot *slot, bool is_done)
{
    const struct copy *copy = (const struct copy *)relay;
    char *host;
    struct transfer piece = find_piece(copy, slot, &host);
    if (is_done && !copy->is_upload)
        rows_copy(host, copy->whole.host_stride, piece.host, piece.row_bytes, piece.row_bytes,
                  piece.rows);
}

xover_status staged_copy(struct memory *memory, struct device_state *device, void *queue,
                         const struct route *route, struct transfer transfer, bool is_upload,
                         bool *is_done)
{
    size_t block_bytes = route_block_bytes(route);
    if (is_packed(&transfer)) {
        transfer.host_stride = transfer.memory_stride = transfer.row_bytes *= transfer.rows;
        transfer.rows = 1;
    }
    struct copy copy = {.relay = {.memory = memory,
                                  .device = device,
                                  .start = start_piece,
                                  .send_back = send_nothing,
                                  .finish = finish_piece},
                        .whole = transfer,
                        .is_upload = is_upload,
                        .row_bytes = least(transfer.row_bytes, block_bytes)};
    copy.rows = least(transfer.rows, block_bytes / copy.row_bytes);
    copy.pieces_across = (transfer.row_bytes - 1) / copy.row_bytes + 1;
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): only large copies are staged */
    copy.relay.piece_count = copy.pieces_across * ((transfer.rows - 1) / copy.rows + 1);
    xover_status status =
        relay_open(&copy.relay, route->staging, copy.rows * copy.row_bytes, queue);
    *is_done = !status;
    if (!status)
        status = relay_run(&copy.relay);
    relay_close(&copy.relay);
    return *is_done ? status : XOVER_OK;
}
