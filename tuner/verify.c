/* Runs a trial on a candidate, with guard bytes in whichever memory it writes. */
#include "tuner/verify.h"

#include "src/api/buffer.h"
#include "src/api/inspect.h"
#include "src/core/status.h"
#include "src/memory/blocks.h"
#include "tuner/inputs.h"
#include "tuner/labels.h"
#include "tuner/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct verifier {
    xover_context *ctx;
    char label[LABEL_BYTES];
    xover_backend kind;
    const struct backend *backend; /* NULL for the CPU */
    struct device *device;
    void *queue;
    bool has_overrun;
};

/* One of a trial's blocks in device memory. */
struct device_block {
    struct transfer transfer;
    xover_buffer *buffer;
};

static xover_status open_device(struct verifier *verifier, size_t index)
{
    struct device_info devices[MAX_BACKEND_DEVICES];
    size_t count = 0;
    xover_status status = verifier->backend->list(devices, &count);
    if (status != XOVER_OK)
        return status;
    if (index >= count)
        return fail(XOVER_ERROR_UNAVAILABLE, "there is no device %s", verifier->label);
    return verifier->backend->open(index, NULL, &verifier->device, &verifier->queue);
}

xover_status verifier_create(xover_context *ctx, const char *device, struct verifier **out)
{
    xover_backend kind;
    size_t index;
    *out = NULL;
    if (!label_read(device, &kind, &index))
        return fail(XOVER_ERROR_ARGUMENT, "\"%s\" is not a device's label", device);
    struct verifier *verifier = malloc(sizeof *verifier);
    if (!verifier)
        return fail_memory();
    *verifier = (struct verifier){.ctx = ctx, .kind = kind, .backend = backend_of(kind)};
    label_write(kind, index, verifier->label);
    xover_status status = verifier->backend->is_host ? XOVER_OK : open_device(verifier, index);
    if (status == XOVER_OK)
        *out = verifier;
    else
        free(verifier);
    return status;
}

void verifier_destroy(struct verifier *verifier)
{
    if (verifier && verifier->device)
        verifier->backend->close(verifier->device);
    free(verifier);
}

bool verifier_is_spoiled(const struct verifier *verifier)
{
    return verifier->has_overrun ||
           (verifier->device && verifier->backend->is_lost(verifier->device));
}

/* A cl_mem cannot point into an allocation, so OpenCL has no guard bytes in front. */
static xover_status upload_block(const struct verifier *verifier, const struct trial_array *array,
                                 const struct extent *extent, struct device_block *block)
{
    size_t skipped = verifier->backend->has_addresses ? 0 : array->offset;
    size_t bytes = array->bytes - skipped;
    struct transfer *transfer = &block->transfer;
    *transfer = (struct transfer){array->actual + skipped, bytes, NULL, bytes, bytes, 1, 0};
    xover_status status = verifier->backend->allocate(verifier->device, bytes, &transfer->memory);
    if (status == XOVER_OK)
        status = verifier->backend->upload(verifier->device, verifier->queue, transfer);
    if (status != XOVER_OK)
        return status;
    void *memory = (void *)((uintptr_t)transfer->memory + array->offset - skipped);
    struct region layout = {
        .row_bytes = extent->row_bytes, .rows = extent->rows, .stride = array->stride};
    return wrap_device("verifying", verifier->ctx, verifier->kind, "memory", memory, layout,
                       verifier->queue, &block->buffer);
}

static xover_status run_on_blocks(const struct verifier *verifier, struct pinned_call *call,
                                  struct trial *trial, struct device_block *blocks)
{
    const struct description *description = trial->description;
    xover_status status = XOVER_OK;
    for (size_t i = 0; status == XOVER_OK && i < description->argument_count; i++) {
        const struct extent *extent = &trial->extents.of[i];
        if (trial->arrays[i].bytes && extent->row_bytes && extent->rows)
            status = upload_block(verifier, &trial->arrays[i], extent, &blocks[i]);
    }
    xover_value arguments[XOVER_MAX_ARGUMENTS];
    for (size_t i = 0; i < description->argument_count; i++) {
        xover_buffer *buffer = blocks[argument_owner(description, trial->setting.shape, i)].buffer;
        arguments[i] = buffer ? xover_in_buffer(buffer) : trial->arguments[i];
    }
    if (status == XOVER_OK)
        status = pinned_call_run(call, arguments);
    for (size_t i = 0; status == XOVER_OK && i < description->argument_count; i++)
        if (blocks[i].buffer)
            status =
                verifier->backend->download(verifier->device, verifier->queue, &blocks[i].transfer);
    return status == XOVER_OK ? verifier->backend->wait(verifier->device, verifier->queue) : status;
}

static xover_status run_in_device_memory(const struct verifier *verifier, struct pinned_call *call,
                                         struct trial *trial)
{
    struct device_block blocks[XOVER_MAX_ARGUMENTS] = {0};
    xover_status status = run_on_blocks(verifier, call, trial, blocks);
    char cause[MESSAGE_BYTES];
    snprintf(cause, sizeof cause, "%s", xover_last_error());
    if (status != XOVER_OK)
        verifier->backend->wait(verifier->device, verifier->queue);
    for (size_t i = 0; i < XOVER_MAX_ARGUMENTS; i++) {
        xover_buffer_destroy(blocks[i].buffer);
        if (blocks[i].transfer.memory)
            verifier->backend->release(verifier->device, blocks[i].transfer.memory);
    }
    return status == XOVER_OK ? XOVER_OK : fail(status, "%s", cause);
}

/* A route for pinned arrays takes other ways with those than with the trial's own. */
static xover_status run_in_pinned_memory(const struct verifier *verifier, struct pinned_call *call,
                                         struct trial *trial)
{
    const struct description *description = trial->description;
    size_t offsets[XOVER_MAX_ARGUMENTS], bytes = MIN_PINNED_BYTES;
    for (size_t i = 0; i < description->argument_count; i++) {
        offsets[i] = bytes + (uintptr_t)trial->arrays[i].actual % MIN_PINNED_BYTES;
        bytes += (trial->arrays[i].bytes / MIN_PINNED_BYTES + 2) * MIN_PINNED_BYTES;
    }
    void *memory;
    xover_status status = xover_host_allocate(verifier->ctx, bytes, &memory);
    if (status != XOVER_OK)
        return status;
    xover_value arguments[XOVER_MAX_ARGUMENTS];
    for (size_t i = 0; i < description->argument_count; i++) {
        size_t owner = argument_owner(description, trial->setting.shape, i);
        const struct trial_array *array = &trial->arrays[owner];
        arguments[i] = trial->arguments[i];
        if (!array->bytes)
            continue;
        memcpy((char *)memory + offsets[owner], array->actual, array->bytes);
        arguments[i].data = (char *)memory + offsets[owner] + array->offset;
    }
    status = pinned_call_run(call, arguments);
    for (size_t i = 0; i < description->argument_count; i++)
        if (trial->arrays[i].bytes)
            memcpy(trial->arrays[i].actual, (char *)memory + offsets[i], trial->arrays[i].bytes);
    xover_host_free(verifier->ctx, memory);
    return status;
}

static enum verdict wrong_in(const struct trial *trial, const struct schedule *schedule)
{
    const struct trial_setting *setting = &trial->setting;
    char shape[SHAPE_TEXT_BYTES];
    shape_format(trial->description, setting->shape, shape);
    set_message("at %s%s%s%s: %s", shape, schedule->route.parts > 1 ? ", in parts" : "",
                setting->unaligned ? ", unaligned" : "",
                trial_has_special_values(trial) ? ", with special values" : "", xover_last_error());
    return VERDICT_WRONG;
}

enum verdict verify_trial(struct verifier *verifier, const struct schedule *schedule,
                          struct trial *trial)
{
    struct pinned_call *call = NULL;
    xover_status status =
        pinned_call_create(verifier->ctx, trial->description->kernel, trial->setting.shape,
                           verifier->label, schedule, &call);
    if (status != XOVER_OK)
        return is_blameless(status) ? VERDICT_CANNOT_RUN : VERDICT_WRONG;
    trial_reset(trial);
    if (!verifier->backend->is_host && !trial->setting.from_host && !trial->extents.is_empty)
        status = run_in_device_memory(verifier, call, trial);
    else if (schedule->route.pinned && !trial->extents.is_empty)
        status = run_in_pinned_memory(verifier, call, trial);
    else
        status = pinned_call_run(call, trial->arguments);
    pinned_call_destroy(call);
    if (is_blameless(status))
        return VERDICT_CANNOT_RUN;
    if (status != XOVER_OK)
        return wrong_in(trial, schedule);
    if (!trial_kept_within_bounds(trial)) {
        verifier->has_overrun = true;
        return wrong_in(trial, schedule);
    }
    return trial_has_right_outputs(trial) ? VERDICT_RIGHT : wrong_in(trial, schedule);
}
