/* The hand-over, and the worker's loop of requests. */
#include "tuner/worker/worker.h"

#include "src/dispatch/reference.h"
#include "tuner/catalog.h"
#include "tuner/generator.h"
#include "tuner/os/process.h"
#include "tuner/verify.h"

#include <xover/tuner.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    bool has_happened;
    const xover_kernel *const *kernels;
    size_t count;
} hand_over;

bool handed_over_kernels(const xover_kernel *const **kernels, size_t *count)
{
    *kernels = hand_over.kernels;
    *count = hand_over.count;
    return hand_over.has_happened;
}

void greeting_write(struct greeting *out)
{
    *out = (struct greeting){.request_bytes = sizeof(struct request),
                             .reply_bytes = sizeof(struct reply)};
    snprintf(out->version, sizeof out->version, "xover %s", xover_version());
}

void worker_step(struct worker *worker, enum step step, int entry, double expected_ns)
{
    struct activity *activity = worker->activity;
    activity->serial++;
    activity->expected_ns = (uint64_t)expected_ns;
    activity->entry = entry;
    activity->step = (int)step;
}

xover_status worker_blame(struct worker *worker, int entry, bool needs_restart)
{
    worker->reply.culprit = entry;
    worker->reply.needs_restart = needs_restart;
    return XOVER_ERROR_DEVICE;
}

xover_status worker_device(struct worker *worker, const struct request_entry *entry,
                           struct worker_device **out)
{
    for (*out = worker->devices; *out < worker->devices + worker->device_count; ++*out)
        if (strcmp((*out)->label, entry->device) == 0)
            return XOVER_OK;
    struct worker_device *device = *out;
    *device = (struct worker_device){.is_cpu = strcmp(entry->device, "cpu") == 0};
    memcpy(device->label, entry->device, LABEL_BYTES);
    worker_step(worker, STEP_DRIVER, NONE, 0);
    xover_options options = {
        .struct_size = sizeof options, .database = "", .max_device_bytes = entry->max_device_bytes};
    xover_status status = xover_open(&options, &device->ctx);
    if (status == XOVER_OK)
        status = verifier_create(device->ctx, device->label, &device->verifier);
    if (status == XOVER_OK)
        worker->device_count++;
    else
        worker->reply.needs_restart = true;
    return status;
}

static xover_status add_kernel(struct worker *worker, const xover_kernel *kernel)
{
    struct worker_kernel *known = malloc(sizeof *known);
    if (!known)
        return fail_memory();
    *known = (struct worker_kernel){.kernel = kernel, .next = worker->kernels};
    worker->kernels = known;
    return XOVER_OK;
}

static xover_status serve_module(struct worker *worker)
{
    const xover_kernel *const *kernels = NULL;
    worker_step(worker, STEP_DRIVER, NONE, 0);
    xover_status status = catalog_load_module(worker->request.path, &kernels);
    for (; status == XOVER_OK && *kernels; kernels++)
        status = add_kernel(worker, *kernels);
    return status;
}

static xover_status find_kernel(struct worker *worker)
{
    const char *name = worker->request.kernel;
    bool has_namesake = false;
    for (struct worker_kernel *known = worker->kernels; known; known = known->next) {
        if (!known->kernel || !known->kernel->name || strcmp(known->kernel->name, name) != 0)
            continue;
        has_namesake = true;
        /* An audit's dispatched call may name the reference as its variant. */
        if (!known->description && (description_create(known->kernel, &known->description) ||
                                    reference_add(known->description)))
            continue;
        worker->description = known->description;
        if (known->description->revision == worker->request.revision)
            return XOVER_OK;
    }
    if (has_namesake)
        return fail(XOVER_ERROR_ARGUMENT,
                    "the worker has another version of %s; build both from the same sources", name);
    return fail(XOVER_ERROR_ARGUMENT, "the worker does not have %s; pass it to xover_hand_over",
                name);
}

static xover_status serve_list(struct worker *worker)
{
    worker_step(worker, STEP_DRIVER, NONE, 0);
    return backend_of(worker->request.backend)
        ->list(worker->reply.list.devices, &worker->reply.list.count);
}

static xover_status serve_library(struct worker *worker)
{
    size_t index = worker->request.entries[0].schedule.variant;
    worker_step(worker, STEP_DRIVER, NONE, 0);
    const char *version = worker->description->variants[index].given->library_version();
    if (!version)
        return fail(XOVER_ERROR_UNAVAILABLE, "its library is absent");
    snprintf(worker->reply.library_version, LIBRARY_VERSION_BYTES, "%s", version);
    return XOVER_OK;
}

static xover_status serve(struct worker *worker)
{
    xover_status status = *worker->request.kernel ? find_kernel(worker) : XOVER_OK;
    if (status != XOVER_OK)
        return status;
    switch (worker->request.kind) {
    case REQUEST_MODULE:
        return serve_module(worker);
    case REQUEST_LIST:
        return serve_list(worker);
    case REQUEST_LIBRARY:
        return serve_library(worker);
    case REQUEST_DESCRIBE:
        return XOVER_OK;
    case REQUEST_GENERATOR:
        worker_step(worker, STEP_REFERENCE, NONE, 0);
        return generator_hash(worker->description, &worker->reply.generator_hash);
    case REQUEST_DEVICE:
        return serve_device(worker);
    case REQUEST_VERIFY:
        return serve_verify(worker);
    case REQUEST_MEASURE:
        return serve_measure(worker);
    case REQUEST_IMAGE:
        return serve_image(worker);
    case REQUEST_STARTUP:
        return serve_startup(worker);
    }
    return fail(XOVER_ERROR_ARGUMENT, "the worker was sent an unknown request");
}

static bool serve_next(struct worker *worker)
{
    if (!parent_receive(&worker->request, sizeof worker->request))
        return false;
    struct reply *reply = &worker->reply;
    memset(reply, 0, sizeof *reply);
    reply->culprit = NONE;
    worker_step(worker, STEP_OWN, NONE, 0);
    reply->status = serve(worker);
    worker_step(worker, STEP_OWN, NONE, 0);
    if (reply->status != XOVER_OK && !*reply->message)
        snprintf(reply->message, sizeof reply->message, "%s", xover_last_error());
    bool is_sent = parent_send(reply, sizeof *reply) &&
                   (!worker->image || parent_send(worker->image, reply->image.bytes));
    free(worker->image);
    worker->image = NULL;
    return is_sent;
}

static void work(struct activity *activity)
{
    struct worker *worker = calloc(1, sizeof *worker);
    if (!worker)
        _Exit(EXIT_FAILURE);
    worker->activity = activity;
    bool is_serving = true;
    for (size_t i = 0; is_serving && i < hand_over.count; i++)
        is_serving = add_kernel(worker, hand_over.kernels[i]) == XOVER_OK;
    struct greeting greeting;
    greeting_write(&greeting);
    is_serving = is_serving && parent_send(&greeting, sizeof greeting);
    load_meter_update(&worker->load);
    while (is_serving)
        is_serving = serve_next(worker);
    _Exit(EXIT_SUCCESS); /* the application's exit handlers are not for this process */
}

void xover_hand_over(const xover_kernel *const *kernels, size_t count)
{
    hand_over.has_happened = true;
    hand_over.kernels = kernels;
    hand_over.count = kernels ? count : 0;
    struct activity *activity = parent_attach();
    if (activity)
        work(activity);
}
