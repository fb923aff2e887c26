/* Prepares a request's entries, and calls them. */
#include "tuner/worker/batch.h"

#include "src/memory/blocks.h"
#include "tuner/inputs.h"

#include <math.h>
#include <string.h>

/* An output this many times the last cache has left it, however it was stored. */
enum {
    UNCACHED_MULTIPLE = 2
};

static void release_buffers(struct resident_arguments *resident, const struct workload *workload)
{
    for (size_t i = 0; resident->device && i < workload->description->argument_count; i++) {
        xover_buffer *buffer = resident->arguments[i].buffer;
        void *data = NULL;
        if (!buffer || argument_owner(workload->description, workload->shape, i) != i)
            continue;
        xover_buffer_host(buffer, XOVER_WRITE, &data); /* spares a download that nobody reads */
        xover_buffer_destroy(buffer);
    }
    resident->device = NULL;
}

static xover_status make_buffers(struct resident_arguments *resident,
                                 const struct worker_device *device,
                                 const struct workload *workload)
{
    const struct description *description = workload->description;
    xover_status status = XOVER_OK;
    resident->device = device;
    memcpy(resident->arguments, workload->arguments, sizeof resident->arguments);
    for (size_t i = 0; status == XOVER_OK && i < description->argument_count; i++) {
        const struct extent *extent = &workload->extents.of[i];
        xover_buffer **buffer = &resident->arguments[i].buffer;
        if (!extent->row_bytes || !extent->rows ||
            argument_owner(description, workload->shape, i) != i)
            continue;
        status = xover_buffer_wrap(device->ctx, workload->arguments[i].data, extent->row_bytes,
                                   extent->rows, 0, buffer);
        if (status == XOVER_OK && (description->arguments[i].given->access & XOVER_READ))
            status = xover_buffer_upload(*buffer, device->label);
    }
    for (size_t i = 0; i < description->argument_count; i++) {
        xover_buffer *buffer =
            resident->arguments[argument_owner(description, workload->shape, i)].buffer;
        if (buffer)
            resident->arguments[i] = xover_in_buffer(buffer);
    }
    if (status != XOVER_OK)
        release_buffers(resident, workload);
    return status;
}

static xover_status make_pinned(struct pinned_arguments *pinned, const struct worker_device *device,
                                const struct workload *workload)
{
    size_t bytes = workload->bytes > MIN_PINNED_BYTES ? workload->bytes : MIN_PINNED_BYTES;
    xover_status status = xover_host_allocate(device->ctx, bytes, &pinned->memory);
    if (status == XOVER_OK)
        workload_copy(workload, pinned->memory, pinned->arguments);
    return status;
}

static bool schedule_streams(const struct worker *worker, size_t variant, const int64_t *parameters)
{
    int index = worker->description->variants[variant].stream_index;
    return index != NONE && parameters[index] != 0 &&
           worker->workload.output_bytes < UNCACHED_MULTIPLE * os_last_cache_bytes();
}

static xover_status prepare_dispatched(struct worker *worker, struct timed_call *timed)
{
    const struct request *request = &worker->request;
    const xover_kernel *kernel = worker->description->kernel;
    /* The audit judges what is stored, and a call that adapts would not be the one it names. */
    xover_options options = {.struct_size = sizeof options,
                             .database = request->path,
                             .profile = request->profile,
                             .learning = XOVER_LEARN_OFF};
    xover_decision *decision = &worker->reply.measure.decision;
    decision->struct_size = sizeof *decision;
    worker_step(worker, STEP_BUILD, timed->entry, 0);
    xover_status status = worker->dispatcher ? XOVER_OK : xover_open(&options, &worker->dispatcher);
    if (status == XOVER_OK)
        status = xover_decide(worker->dispatcher, kernel, request->shape, NULL, NULL, decision);
    if (status != XOVER_OK)
        return status;
    timed->is_cpu = strcmp(decision->device, "cpu") == 0;
    timed->streams = schedule_streams(worker, decision->variant, decision->parameters);
    return decision->startup_ns > 0 || !timed->is_cpu
               ? xover_warm(worker->dispatcher, kernel, decision->device)
               : XOVER_OK;
}

static xover_status prepare_pinned(struct batch *batch, struct timed_call *timed,
                                   const struct worker_device *device)
{
    struct worker *worker = batch->worker;
    const struct request_entry *entry = &worker->request.entries[timed->entry];
    timed->is_cpu = device->is_cpu;
    timed->streams = schedule_streams(worker, entry->schedule.variant, entry->schedule.parameters);
    worker_step(worker, STEP_BUILD, timed->entry, 0);
    /* Rivals share a dispatched call's threads: a second pool's would spin on the cores it needs.
     */
    bool is_audit =
        device->is_cpu && worker->request.entries[0].is_dispatched && worker->dispatcher;
    xover_status status =
        pinned_call_create(is_audit ? worker->dispatcher : device->ctx, worker->description->kernel,
                           worker->request.shape, device->label, &entry->schedule, &timed->call);
    if (status == XOVER_OK && entry->schedule.route.pinned) {
        struct pinned_arguments *pinned = &batch->pinned[device - worker->devices];
        timed->arguments = pinned->arguments;
        return pinned->memory ? XOVER_OK : make_pinned(pinned, device, &worker->workload);
    }
    if (status != XOVER_OK || !entry->resident)
        return status;
    struct resident_arguments *resident = &batch->resident[device - worker->devices];
    timed->arguments = resident->arguments;
    return resident->device ? XOVER_OK : make_buffers(resident, device, &worker->workload);
}

xover_status batch_start(struct batch *batch, struct worker *worker)
{
    const struct request *request = &worker->request;
    memset(batch, 0, sizeof *batch);
    batch->worker = worker;
    worker_step(worker, STEP_REFERENCE, NONE, 0);
    xover_status status = workload_prepare(&worker->workload, worker->description, request->shape);
    while (status == XOVER_OK && batch->count < request->entry_count) {
        const struct request_entry *entry = &request->entries[batch->count];
        struct timed_call *timed = &batch->calls[batch->count];
        *timed = (struct timed_call){.entry = (int)batch->count++,
                                     .arguments = worker->workload.arguments,
                                     .call_ns = INFINITY};
        struct worker_device *device = NULL;
        if (entry->is_dispatched)
            timed->status = prepare_dispatched(worker, timed);
        else if ((status = worker_device(worker, entry, &device)) == XOVER_OK)
            timed->status = prepare_pinned(batch, timed, device);
        if (timed->status != XOVER_OK && !is_blameless(timed->status))
            status = worker_blame(worker, timed->entry, true);
    }
    return status;
}

void batch_finish(struct batch *batch)
{
    if (batch->worker->reply.needs_restart)
        return; /* cleaning up after a broken driver could hang, or replace the message */
    worker_step(batch->worker, STEP_OWN, NONE, 0);
    for (size_t i = 0; i < batch->count; i++)
        if (batch->calls[i].call)
            pinned_call_destroy(batch->calls[i].call);
    for (size_t i = 0; i < batch->worker->device_count; i++) {
        release_buffers(&batch->resident[i], &batch->worker->workload);
        if (batch->pinned[i].memory)
            xover_host_free(batch->worker->devices[i].ctx, batch->pinned[i].memory);
    }
}

void batch_keep_steady(struct batch *batch, size_t calls)
{
    struct workload *workload = &batch->worker->workload;
    if (workload->calls == 0 || workload->calls + calls <= workload->steady_calls)
        return;
    workload_refill(workload);
    for (size_t device = 0; device < batch->worker->device_count; device++) {
        const struct resident_arguments *resident = &batch->resident[device];
        if (batch->pinned[device].memory)
            workload_copy(workload, batch->pinned[device].memory, batch->pinned[device].arguments);
        for (size_t i = 0; resident->device && i < workload->description->argument_count; i++) {
            xover_buffer *buffer = resident->arguments[i].buffer;
            void *data = NULL;
            /* If this fails, so does the next call, which is where it is dealt with. */
            if (buffer && workload_feeds_back(workload, i) &&
                xover_buffer_host(buffer, XOVER_WRITE, &data) == XOVER_OK)
                xover_buffer_upload(buffer, resident->device->label);
        }
    }
}

static double time_plain_calls(const struct worker *worker, struct timed_call *timed, size_t calls)
{
    const xover_kernel *kernel = worker->description->kernel;
    xover_status status = XOVER_OK;
    uint64_t start_ns = os_now_ns();
    if (timed->call)
        for (size_t i = 0; i < calls && status == XOVER_OK; i++)
            status = pinned_call_run(timed->call, timed->arguments);
    else
        for (size_t i = 0; i < calls && status == XOVER_OK; i++)
            status = xover_call(worker->dispatcher, kernel, worker->request.shape, timed->arguments,
                                NULL);
    double ns = (double)(os_now_ns() - start_ns);
    timed->status = status;
    return fmax(ns, 1);
}

/* Streaming stores leave the output in memory. Its first reader pays for that and a second does
 * not, so the difference between the two is charged to the call. */
static double time_streaming_calls(const struct worker *worker, struct timed_call *timed,
                                   size_t calls)
{
    double call_ns = 0;
    double charge_ns = 0;
    for (size_t i = 0; i < calls && timed->status == XOVER_OK; i++) {
        call_ns += time_plain_calls(worker, timed, 1);
        charge_ns += workload_read_outputs_ns(&worker->workload);
        charge_ns -= workload_read_outputs_ns(&worker->workload);
    }
    return call_ns + fmax(charge_ns, 0);
}

double batch_time_calls(struct batch *batch, struct timed_call *timed, size_t calls)
{
    struct worker *worker = batch->worker;
    if (timed->status != XOVER_OK)
        return INFINITY;
    worker->workload.calls += calls;
    double ns = timed->streams ? time_streaming_calls(worker, timed, calls)
                               : time_plain_calls(worker, timed, calls);
    timed->spent_ns += ns;
    timed->call_ns = fmin(timed->call_ns, ns / (double)calls);
    return ns / (double)calls;
}
