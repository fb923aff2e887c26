/* A contender's compiled image, and what its first call costs an application. */
#include "tuner/worker/worker.h"

#include <math.h>

/* Creates the first entry's call and runs it once. */
static xover_status call_once(struct worker *worker, xover_context *ctx, struct pinned_call **call)
{
    const struct request_entry *entry = &worker->request.entries[0];
    worker_step(worker, STEP_BUILD, 0, 0);
    xover_status status =
        pinned_call_create(ctx, worker->description->kernel, worker->request.shape, entry->device,
                           &entry->schedule, call);
    worker->workload.calls++;
    return status == XOVER_OK ? pinned_call_run(*call, worker->workload.arguments) : status;
}

static xover_status prepare_workload(struct worker *worker)
{
    worker_step(worker, STEP_REFERENCE, NONE, 0);
    return workload_prepare(&worker->workload, worker->description, worker->request.shape);
}

/* PoCL compiles for a group size at its first launch, and only then has that in the image. */
xover_status serve_image(struct worker *worker)
{
    struct worker_device *device = NULL;
    struct pinned_call *call = NULL;
    xover_status status = worker_device(worker, &worker->request.entries[0], &device);
    if (status == XOVER_OK)
        status = prepare_workload(worker);
    if (status == XOVER_OK)
        status = call_once(worker, device->ctx, &call);
    if (status == XOVER_OK)
        status = pinned_call_image(call, &worker->reply.image.key, &worker->image,
                                   &worker->reply.image.bytes);
    if (call)
        pinned_call_destroy(call);
    return status;
}

/* Uploading a byte starts the device, whose own start-up is priced apart. */
static xover_status start_device(struct worker *worker, xover_context *ctx)
{
    xover_buffer *buffer = NULL;
    if (worker->description->variants[worker->request.entries[0].schedule.variant].given->backend ==
        XOVER_CPU)
        return XOVER_OK;
    worker_step(worker, STEP_DRIVER, NONE, 0);
    xover_status status = xover_buffer_create(ctx, 1, 1, &buffer);
    return status == XOVER_OK ? xover_buffer_upload(buffer, worker->request.entries[0].device)
                              : status;
}

/* The previous context is closed only now, which keeps the driver's own context alive. */
xover_status serve_startup(struct worker *worker)
{
    xover_options options = {.struct_size = sizeof options,
                             .database = worker->request.path,
                             .profile = worker->request.profile};
    xover_context *ctx = NULL;
    struct pinned_call *call = NULL;
    xover_status status = prepare_workload(worker);
    if (status == XOVER_OK)
        status = xover_open(&options, &ctx);
    if (status == XOVER_OK)
        status = start_device(worker, ctx);
    xover_close(worker->dispatcher);
    worker->dispatcher = ctx;

    uint64_t start_ns = os_now_ns();
    if (status == XOVER_OK)
        status = call_once(worker, ctx, &call);
    uint64_t first_ns = os_now_ns() - start_ns;
    if (status == XOVER_OK)
        status = pinned_call_run(call, worker->workload.arguments);
    uint64_t second_ns = os_now_ns() - start_ns - first_ns;
    worker->reply.startup_ns = fmax((double)first_ns - (double)second_ns, 1);
    if (call)
        pinned_call_destroy(call);
    return status;
}
