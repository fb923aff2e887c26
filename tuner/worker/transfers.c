/* Measures a device's start-up and its transfer curves, straight through the back end. */
#include "tuner/worker/worker.h"

#include "tuner/labels.h"
#include "tuner/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_BYTES = 4096,
    LEAST_SAMPLES = 3,
    MOST_SAMPLES = 15
};

/* Closer together where latency gives way to bandwidth, and where caches end. */
static const size_t SIZES_BYTES[] = {64,      4 << 10, 32 << 10, 128 << 10, 512 << 10,
                                     2 << 20, 8 << 20, 32 << 20, 96 << 20};

/* A point is sampled for this long, once it has its least samples. */
static const double POINT_NS = 10e6;

struct path {
    const struct backend *backend;
    struct device *device;
    void *queue;
    void *host, *memory;
    size_t capacity_bytes;
};

static xover_status time_copies(const struct path *path, size_t bytes, double ns[DIRECTION_COUNT])
{
    struct transfer transfer = {path->host, bytes, path->memory, bytes, bytes, 1, 0};
    xover_status status = XOVER_OK;
    for (int direction = 0; status == XOVER_OK && direction < DIRECTION_COUNT; direction++) {
        uint64_t start_ns = os_now_ns();
        status = (direction == UPLOAD ? path->backend->upload : path->backend->download)(
            path->device, path->queue, &transfer);
        if (status == XOVER_OK)
            status = path->backend->wait(path->device, path->queue);
        ns[direction] = fmax((double)(os_now_ns() - start_ns), 1);
    }
    return status;
}

static xover_status time_sharing(const struct path *path, size_t bytes, double ns[DIRECTION_COUNT])
{
    const struct backend *backend = path->backend;
    void *memory = NULL;
    uint64_t start_ns = os_now_ns();
    xover_status status = backend->share(path->device, path->host, bytes, &memory);
    if (status != XOVER_OK)
        return status;
    uint64_t shared_ns = os_now_ns();
    status = backend->unshare(path->device, path->queue, memory, bytes);
    if (status == XOVER_OK)
        status = backend->wait(path->device, path->queue);
    backend->release(path->device, memory);
    ns[UPLOAD] = fmax((double)(shared_ns - start_ns), 1);
    ns[DOWNLOAD] = fmax((double)(os_now_ns() - shared_ns), 1);
    return status;
}

/* The first transfer of a size may fault pages in, which the median passes over. */
static xover_status measure_point(struct worker *worker, const struct path *path,
                                  enum host_memory kind, size_t bytes)
{
    double samples[DIRECTION_COUNT][MOST_SAMPLES];
    size_t count = 0;
    for (double spent_ns = 0;
         count < LEAST_SAMPLES || (count < MOST_SAMPLES && spent_ns < POINT_NS); count++) {
        double ns[DIRECTION_COUNT];
        worker_step(worker, STEP_DRIVER, NONE, 0);
        xover_status status =
            kind == HOST_SHARED ? time_sharing(path, bytes, ns) : time_copies(path, bytes, ns);
        if (status != XOVER_OK)
            return status;
        samples[UPLOAD][count] = ns[UPLOAD];
        samples[DOWNLOAD][count] = ns[DOWNLOAD];
        spent_ns += ns[UPLOAD] + ns[DOWNLOAD];
    }
    for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
        size_t *known = &worker->reply.device.counts[direction][kind];
        worker->reply.device.points[direction][kind][(*known)++] =
            (struct transfer_point){(double)bytes, summarise(samples[direction], count).ns};
    }
    return XOVER_OK;
}

static xover_status measure_curve(struct worker *worker, const struct path *path,
                                  enum host_memory kind)
{
    xover_status status = XOVER_OK;
    for (size_t i = 0; status == XOVER_OK && i < XOVER_COUNT(SIZES_BYTES); i++)
        if (SIZES_BYTES[i] <= path->capacity_bytes)
            status = measure_point(worker, path, kind, SIZES_BYTES[i]);
    return status;
}

/* Memory that cannot be pinned or shared here just has no curve. */
static xover_status measure_curves(struct worker *worker, const struct path *path,
                                   const struct device_info *info)
{
    void *pin = NULL;
    xover_status status = measure_curve(worker, path, HOST_PAGEABLE);
    if (status != XOVER_OK)
        return status;
    if (path->backend->pin(path->device, path->host, path->capacity_bytes, &pin) == XOVER_OK) {
        measure_curve(worker, path, HOST_PINNED);
        path->backend->unpin(path->device, pin);
    }
    if (info->shares_host_memory && path->backend->share)
        measure_curve(worker, path, HOST_SHARED);
    return XOVER_OK;
}

/* Takes the largest size that both sides have room for. */
static xover_status allocate_both(struct path *path, const struct device_info *info)
{
    xover_status status = fail(XOVER_ERROR_MEMORY, "it has no memory to spare");
    for (size_t i = XOVER_COUNT(SIZES_BYTES) - 1; status == XOVER_ERROR_MEMORY && i > 0; i--) {
        path->capacity_bytes = SIZES_BYTES[i];
        if (path->capacity_bytes <= info->memory_bytes / 2 &&
            path->capacity_bytes <= os_available_memory_bytes() / 4)
            status = path->backend->allocate(path->device, path->capacity_bytes, &path->memory);
    }
    if (status != XOVER_OK)
        return status;
    path->host = aligned_alloc(PAGE_BYTES, path->capacity_bytes);
    if (!path->host)
        return fail_memory();
    memset(path->host, 1, path->capacity_bytes);
    return XOVER_OK;
}

xover_status serve_device(struct worker *worker)
{
    struct device_info devices[MAX_BACKEND_DEVICES];
    xover_backend kind;
    size_t index = 0;
    size_t count = 0;
    label_read(worker->request.entries[0].device, &kind, &index);
    struct path path = {.backend = backend_of(kind)};
    worker->reply.needs_restart = true; /* which also frees what is taken here */
    worker_step(worker, STEP_DRIVER, NONE, 0);
    uint64_t start_ns = os_now_ns();
    xover_status status = path.backend->list(devices, &count);
    if (status == XOVER_OK && index >= count)
        status = fail(XOVER_ERROR_UNAVAILABLE, "it is no longer there");
    if (status == XOVER_OK)
        status = path.backend->open(index, NULL, &path.device, &path.queue);
    worker->reply.device.startup_ns = (double)(os_now_ns() - start_ns);
    if (status == XOVER_OK)
        status = allocate_both(&path, &devices[index]);
    if (status == XOVER_OK)
        status = measure_curves(worker, &path, &devices[index]);
    free(path.host);
    return status;
}
