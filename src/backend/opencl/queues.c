/* OpenCL queues, and the events that mark places in them. */
#include "src/backend/opencl/opencl.h"
#include "src/os/driver.h"

xover_status opencl_create_queue(struct device *handle, void **queue)
{
    struct opencl_device *device = opencl_device(handle);
    struct os_guard guard;
    cl_int error;
    os_guard_enter(&guard);
    *queue = opencl.clCreateCommandQueue(device->context, device->hardware.id, 0, &error);
    os_guard_leave(&guard);
    return opencl_check(device, "clCreateCommandQueue", error);
}

void opencl_destroy_queue(struct device *handle, void *queue)
{
    (void)handle;
    opencl.clFinish(queue);
    opencl.clReleaseCommandQueue(queue);
}

/* OpenCL has no code for a lost device, and a fault may be reported as a lack of resources. A wait
 * that fails twice with nothing added will never work. */
static xover_status lose(struct opencl_device *device)
{
    atomic_store(&device->is_lost, true);
    return XOVER_ERROR_DEVICE;
}

xover_status opencl_wait(struct device *handle, void *queue)
{
    struct opencl_device *device = opencl_device(handle);
    xover_status status = OPENCL_CALL(device, clFinish, queue);
    return status && opencl.clFinish(queue) != CL_SUCCESS ? lose(device) : status;
}

xover_status opencl_record(struct device *handle, void *queue, void **event)
{
    struct opencl_device *device = opencl_device(handle);
    cl_event marker;
    xover_status status = OPENCL_CALL(device, clEnqueueMarkerWithWaitList, queue, 0, NULL, &marker);
    if (status)
        return status;
    opencl_release_event(handle, *event);
    *event = marker;
    return OPENCL_CALL(device, clFlush, queue);
}

xover_status opencl_wait_event(struct device *handle, void *event)
{
    struct opencl_device *device = opencl_device(handle);
    cl_event marker = event;
    xover_status status = OPENCL_CALL(device, clWaitForEvents, 1, &marker);
    if (!status)
        return XOVER_OK;
    /* A command that failed stays so, even if it was the application's and the device is good. */
    cl_int error = opencl.clWaitForEvents(1, &marker);
    return error && error != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ? lose(device) : status;
}

xover_status opencl_poll_event(struct device *handle, void *event, bool *is_done)
{
    struct opencl_device *device = opencl_device(handle);
    cl_int state = CL_COMPLETE;
    xover_status status =
        OPENCL_CALL(device, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                    &state, NULL);
    *is_done = state <= CL_COMPLETE;
    return state < CL_COMPLETE ? opencl_failure(device, "a queued command", state) : status;
}

xover_status opencl_follow(struct device *handle, void *queue, void *event)
{
    cl_event marker = event;
    return OPENCL_CALL(opencl_device(handle), clEnqueueBarrierWithWaitList, queue, 1, &marker,
                       NULL);
}

void opencl_release_event(struct device *handle, void *event)
{
    (void)handle;
    if (event)
        opencl.clReleaseEvent(event);
}

xover_status opencl_order(struct device *handle, void *first, void *then)
{
    if (first == then)
        return XOVER_OK;
    void *done = NULL;
    xover_status status = opencl_record(handle, first, &done);
    if (!status)
        status = opencl_follow(handle, then, done);
    opencl_release_event(handle, done);
    return status;
}
