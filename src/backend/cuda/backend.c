/* The CUDA back end: its devices and streams, and its table. */
#include "src/backend/cuda/cuda.h"
#include "src/os/driver.h"

#include <stdlib.h>

static xover_status retain_primary(struct cuda_device *device)
{
    xover_status status = cuda_check(device, "relaxing the capture mode", cuda_relax_capture());
    if (status)
        return status;
    status = CUDA_CALL(device, cuDevicePrimaryCtxRetain, &device->context, device->hardware.id);
    device->is_primary = !status;
    cuda_restore_capture();
    return status;
}

/* This is due even after a reset. */
static void release_primary(struct cuda_device *device)
{
    bool is_relaxed = cuda_relax_capture() == CUDA_SUCCESS;
    (void)CUDA_CLEAN_UP(device, cuDevicePrimaryCtxRelease_v2, device->hardware.id);
    if (is_relaxed)
        cuda_restore_capture();
}

static xover_status start(struct cuda_device *device)
{
    xover_status status = device->context ? XOVER_OK : retain_primary(device);
    if (!status && cuda.cuCtxGetId) {
        status = CUDA_CALL(device, cuCtxGetId, device->context, &device->context_id);
        device->has_context_id = !status;
    }
    void *stream = NULL;
    if (!status)
        status = cuda_create_queue((struct device *)device, &stream);
    device->stream = stream;
    return status;
}

static void close_device(struct device *handle)
{
    struct cuda_device *device = cuda_device(handle);
    if (device->stream)
        cuda_destroy_queue(handle, device->stream);
    if (device->is_primary)
        release_primary(device);
    free(device);
}

static xover_status open_device(size_t index, void *context, struct device **out, void **queue)
{
    struct cuda_device *device = calloc(1, sizeof *device);
    if (!device)
        return fail_memory();
    device->index = index;
    device->context = context;
    xover_status status = cuda_hardware_at(index, &device->hardware);
    if (!status) {
        struct os_guard guard;
        os_guard_enter(&guard);
        status = start(device);
        os_guard_leave(&guard);
    }
    if (status) {
        close_device((struct device *)device);
        return status;
    }
    *out = (struct device *)device;
    *queue = device->stream;
    return XOVER_OK;
}

static bool is_lost(struct device *device)
{
    return atomic_load(&cuda_device(device)->is_lost);
}

static xover_status order(struct device *device, void *first, void *then)
{
    return cuda_order(cuda_device(device), first, cuda_device(device), then);
}

static xover_status enter(struct device *handle, xover_work *work)
{
    struct cuda_device *device = cuda_device(handle);
    work->context = device->context;
    work->device = (void *)(intptr_t)device->hardware.id;
    return cuda_push(device);
}

static void leave(struct device *device)
{
    cuda_pop(cuda_device(device));
}

const struct backend cuda_backend = {
    .has_addresses = true,
    .shares_events = true,
    .list = cuda_list,
    .locate = cuda_locate,
    .open = open_device,
    .close = close_device,
    .is_lost = is_lost,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .pin = cuda_pin,
    .unpin = cuda_unpin,
    .map = cuda_map,
    .is_pinned = cuda_is_pinned,
    .upload = cuda_upload,
    .download = cuda_download,
    .copy_across = cuda_copy_across,
    .launch = cuda_launch,
    .wait = cuda_wait,
    .order = order,
    .is_capturing = cuda_is_capturing,
    .create_queue = cuda_create_queue,
    .destroy_queue = cuda_destroy_queue,
    .record = cuda_record,
    .wait_event = cuda_wait_event,
    .poll_event = cuda_poll_event,
    .follow = cuda_follow,
    .release_event = cuda_release_event,
    .build = cuda_build,
    .find_entry = cuda_find_entry,
    .entry_limits = cuda_entry_limits,
    .check_launch = cuda_check_launch,
    .program_image = cuda_program_image,
    .destroy_program = cuda_destroy_program,
    .enter = enter,
    .leave = leave,
};
