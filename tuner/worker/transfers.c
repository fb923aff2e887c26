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

struct route {
    const struct backend *backend;
    struct device *device;
    void *queue;
    void *host, *memory;
    size_t capacity_bytes;
};

static xover_status time_copies(const struct route *route, size_t bytes, double ns[DIRECTION_COUNT])
{
    struct transfer transfer = {route->host, bytes, route->memory, bytes, bytes, 1, 0};
    xover_status status = XOVER_OK;
    for (int direction = 0; status == XOVER_OK && direction < DIRECTION_COUNT; direction++) {
        uint64_t start_ns = os_now_ns();
        status = (direction == UPLOAD ? route->backend->upload : route->backend->download)(
            route->device, route->queue, &transfer);
        if (status == XOVER_OK)
            status = route->backend->wait(route->device, route->queue);
        ns[direction] = fmax((double)(os_now_ns() - start_ns), 1);
    }
    return status;
}

static xover_status time_sharing(const struct route *route, size_t bytes,
                                 double ns[DIRECTION_COUNT])
{
    const struct backend *backend = route->backend;
    void *memory = NULL;
    uint64_t start_ns = os_now_ns();
    xover_status status = backend->share(route->device, route->host, bytes, &memory);
    if (status != XOVER_OK)
        return status;
    uint64_t shared_ns = os_now_ns();
    status = backend->unshare(route->device, route->queue, memory, bytes);
    if (status == XOVER_OK)
        status = backend->wait(route->device, route->queue);
    backend->release(route->device, memory);
    ns[UPLOAD] = fmax((double)(shared_ns - start_ns), 1);
    ns[DOWNLOAD] = fmax((double)(os_now_ns() - shared_ns), 1);
    return status;
}

/* The first transfer of a size may fault pages in, which the median passes over. */
static xover_status measure_point(struct worker *worker, const struct route *route,
                                  enum host_memory kind, size_t bytes)
{
    double samples[DIRECTION_COUNT][MOST_SAMPLES];
    size_t count = 0;
    for (double spent_ns = 0;
         count < LEAST_SAMPLES || (count < MOST_SAMPLES && spent_ns < POINT_NS); count++) {
        double ns[DIRECTION_COUNT];
        worker_step(worker, STEP_DRIVER, NONE, 0);
        xover_status status =
            kind == HOST_SHARED ? time_sharing(route, bytes, ns) : time_copies(route, bytes, ns);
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

static xover_status measure_curve(struct worker *worker, const struct route *route,
                                  enum host_memory kind)
{
    xover_status status = XOVER_OK;
    for (size_t i = 0; status == XOVER_OK && i < XOVER_COUNT(SIZES_BYTES); i++)
        if (SIZES_BYTES[i] <= route->capacity_bytes)
            status = measure_point(worker, route, kind, SIZES_BYTES[i]);
    return status;
}

/* Memory that cannot be pinned or shared here just has no curve. */
static xover_status measure_curves(struct worker *worker, const struct route *route,
                                   const struct device_info *info)
{
    void *pin = NULL;
    xover_status status = measure_curve(worker, route, HOST_PAGEABLE);
    if (status != XOVER_OK)
        return status;
    if (route->backend->pin(route->device, route->host, route->capacity_bytes, &pin) == XOVER_OK) {
        measure_curve(worker, route, HOST_PINNED);
        route->backend->unpin(route->device, pin);
    }
    if (info->shares_host_memory && route->backend->share)
        measure_curve(worker, route, HOST_SHARED);
    return XOVER_OK;
}

/* Takes the largest size that both sides have room for. */
static xover_status allocate_both(struct route *route, const struct device_info *info)
{
    xover_status status = fail(XOVER_ERROR_MEMORY, "it has no memory to spare");
    for (size_t i = XOVER_COUNT(SIZES_BYTES) - 1; status == XOVER_ERROR_MEMORY && i > 0; i--) {
        route->capacity_bytes = SIZES_BYTES[i];
        if (route->capacity_bytes <= info->memory_bytes / 2 &&
            route->capacity_bytes <= os_available_memory_bytes() / 4)
            status = route->backend->allocate(route->device, route->capacity_bytes, &route->memory);
    }
    if (status != XOVER_OK)
        return status;
    route->host = aligned_alloc(PAGE_BYTES, route->capacity_bytes);
    if (!route->host)
        return fail_memory();
    memset(route->host, 1, route->capacity_bytes);
    return XOVER_OK;
}

xover_status serve_device(struct worker *worker)
{
    struct device_info devices[MAX_BACKEND_DEVICES];
    xover_backend kind;
    size_t index = 0;
    size_t count = 0;
    label_read(worker->request.entries[0].device, &kind, &index);
    struct route route = {.backend = backend_of(kind)};
    worker->reply.needs_restart = true; /* which also frees what is taken here */
    worker_step(worker, STEP_DRIVER, NONE, 0);
    uint64_t start_ns = os_now_ns();
    xover_status status = route.backend->list(devices, &count);
    if (status == XOVER_OK && index >= count)
        status = fail(XOVER_ERROR_UNAVAILABLE, "it is no longer there");
    if (status == XOVER_OK)
        status = route.backend->open(index, NULL, &route.device, &route.queue);
    worker->reply.device.startup_ns = (double)(os_now_ns() - start_ns);
    if (status == XOVER_OK)
        status = allocate_both(&route, &devices[index]);
    if (status == XOVER_OK)
        status = measure_curves(worker, &route, &devices[index]);
    free(route.host);
    return status;
}
