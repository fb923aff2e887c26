/* The OpenCL back end: its contexts and queues, and its table. */
#include "src/backend/opencl/opencl.h"
#include "src/os/driver.h"

#include <stdlib.h>

/* xover has one context on each device, as CUDA has its primary one, so that memory is good
 * wherever that device is open. */
static struct {
    cl_context context;
    size_t users;
} own[MAX_BACKEND_DEVICES];
static pthread_mutex_t own_lock = PTHREAD_MUTEX_INITIALIZER;

static xover_status retain_own_context(struct opencl_device *device)
{
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)device->hardware.platform, 0};
    cl_int error = CL_SUCCESS;
    pthread_mutex_lock(&own_lock);
    if (own[device->index].users == 0)
        own[device->index].context =
            opencl.clCreateContext(properties, 1, &device->hardware.id, NULL, NULL, &error);
    if (error == CL_SUCCESS) {
        own[device->index].users++;
        device->context = own[device->index].context;
        device->is_own_context = true;
    }
    pthread_mutex_unlock(&own_lock);
    return opencl_check(device, "clCreateContext", error);
}

static void release_own_context(size_t index)
{
    pthread_mutex_lock(&own_lock);
    if (--own[index].users == 0) {
        opencl.clReleaseContext(own[index].context);
        own[index].context = NULL;
    }
    pthread_mutex_unlock(&own_lock);
}

bool opencl_is_own_context(size_t index, cl_context context)
{
    pthread_mutex_lock(&own_lock);
    bool is_own = own[index].context == context;
    pthread_mutex_unlock(&own_lock);
    return is_own;
}

static xover_status start(struct opencl_device *device, cl_context context)
{
    xover_status status =
        context ? OPENCL_CALL(device, clRetainContext, context) : retain_own_context(device);
    if (status)
        return status;
    if (context)
        device->context = context;
    cl_int error;
    device->queue = opencl.clCreateCommandQueue(device->context, device->hardware.id, 0, &error);
    return opencl_check(device, "clCreateCommandQueue", error);
}

static void close_device(struct device *handle)
{
    struct opencl_device *device = opencl_device(handle);
    struct os_guard guard;
    os_guard_enter(&guard);
    if (device->queue) {
        opencl.clFinish(device->queue);
        opencl.clReleaseCommandQueue(device->queue);
    }
    if (device->is_own_context)
        release_own_context(device->index);
    else if (device->context)
        opencl.clReleaseContext(device->context);
    os_guard_leave(&guard);
    free(device);
}

static xover_status open_device(size_t index, void *context, struct device **out, void **queue)
{
    struct opencl_device *device = calloc(1, sizeof *device);
    if (!device)
        return fail_memory();
    device->index = index;
    xover_status status = opencl_hardware_at(index, &device->hardware);
    if (!status && !device->hardware.info.usable)
        status = fail(XOVER_ERROR_UNAVAILABLE, "opencl:%zu is unusable: %s", index,
                      device->hardware.info.reason);
    if (!status) {
        struct os_guard guard;
        os_guard_enter(&guard);
        status = start(device, context);
        os_guard_leave(&guard);
    }
    if (status) {
        close_device((struct device *)device);
        return status;
    }
    *out = (struct device *)device;
    *queue = device->queue;
    return XOVER_OK;
}

static bool is_lost(struct device *device)
{
    return atomic_load(&opencl_device(device)->is_lost);
}

/* Nothing says when a callback compiles, so each call gets the check that is quick. */
static xover_status check_callback(struct device *device, bool is_forced)
{
    return pocl_check_signal(&opencl_device(device)->hardware, is_forced);
}

static xover_status enter(struct device *device, xover_work *work)
{
    work->context = opencl_device(device)->context;
    work->device = opencl_device(device)->hardware.id;
    return XOVER_OK;
}

static void leave(struct device *device)
{
    (void)device;
}

const struct backend opencl_backend = {
    .compiles_at_launch = true,
    .image_needs_driver = true,
    .loads_icds = true,
    .list = opencl_list,
    .locate = opencl_locate,
    .open = open_device,
    .close = close_device,
    .is_lost = is_lost,
    .allocate = opencl_allocate,
    .share = opencl_share,
    .unshare = opencl_unshare,
    .release = opencl_release,
    .pin = opencl_pin,
    .unpin = opencl_unpin,
    .upload = opencl_upload,
    .download = opencl_download,
    .copy_within = opencl_copy_within,
    .launch = opencl_launch,
    .wait = opencl_wait,
    .order = opencl_order,
    .create_queue = opencl_create_queue,
    .destroy_queue = opencl_destroy_queue,
    .record = opencl_record,
    .wait_event = opencl_wait_event,
    .poll_event = opencl_poll_event,
    .follow = opencl_follow,
    .release_event = opencl_release_event,
    .build = opencl_build,
    .find_entry = opencl_find_entry,
    .entry_limits = opencl_entry_limits,
    .check_launch = opencl_check_launch,
    .program_image = opencl_program_image,
    .destroy_program = opencl_destroy_program,
    .check_callback = check_callback,
    .enter = enter,
    .leave = leave,
};
