/* CUDA streams, and the events that mark places in them. */
#include "src/backend/cuda/cuda.h"

xover_status cuda_create_queue(struct device *handle, void **queue)
{
    struct cuda_device *device = cuda_device(handle);
    xover_status status = cuda_push(device);
    if (status)
        return status;
    /* Non-blocking, so that xover and the application's default stream never wait for each other
     * unless an event says so. */
    CUstream stream;
    status = CUDA_CALL(device, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    if (!status)
        *queue = stream;
    cuda_pop(device);
    return status;
}

void cuda_destroy_queue(struct device *handle, void *queue)
{
    struct cuda_device *device = cuda_device(handle);
    if (cuda_push_to_clean_up(device)) {
        (void)CUDA_CLEAN_UP(device, cuStreamSynchronize, queue);
        (void)CUDA_CLEAN_UP(device, cuStreamDestroy_v2, queue);
        cuda_pop(device);
    }
}

xover_status cuda_wait(struct device *handle, void *queue)
{
    struct cuda_device *device = cuda_device(handle);
    xover_status status = cuda_push_for_stream(device, queue);
    if (status)
        return status;
    status = CUDA_CALL(device, cuStreamSynchronize, queue);
    cuda_pop(device);
    return status;
}

xover_status cuda_record(struct device *handle, void *queue, void **event)
{
    struct cuda_device *device = cuda_device(handle);
    xover_status status = cuda_push_for_stream(device, queue);
    if (status)
        return status;
    CUevent created;
    if (!*event) {
        status = CUDA_CALL(device, cuEventCreate, &created, CU_EVENT_DISABLE_TIMING);
        *event = status ? NULL : created;
    }
    if (!status)
        status = CUDA_CALL(device, cuEventRecord, *event, queue);
    cuda_pop(device);
    return status;
}

xover_status cuda_wait_event(struct device *handle, void *event)
{
    struct cuda_device *device = cuda_device(handle);
    xover_status status = cuda_push(device);
    if (status)
        return status;
    status = CUDA_CALL(device, cuEventSynchronize, event);
    cuda_pop(device);
    return status;
}

xover_status cuda_poll_event(struct device *handle, void *event, bool *is_done)
{
    struct cuda_device *device = cuda_device(handle);
    xover_status status = cuda_push(device);
    if (status)
        return status;
    CUresult error = cuda.cuEventQuery(event);
    cuda_pop(device);
    *is_done = error != CUDA_ERROR_NOT_READY;
    return *is_done ? cuda_check(device, "cuEventQuery", error) : XOVER_OK;
}

xover_status cuda_follow(struct device *handle, void *queue, void *event)
{
    struct cuda_device *device = cuda_device(handle);
    xover_status status = cuda_push_for_stream(device, queue);
    if (status)
        return status;
    status = CUDA_CALL(device, cuStreamWaitEvent, queue, event, 0);
    cuda_pop(device);
    return status;
}

void cuda_release_event(struct device *handle, void *event)
{
    struct cuda_device *device = cuda_device(handle);
    if (event && cuda_push_to_clean_up(device)) {
        (void)CUDA_CLEAN_UP(device, cuEventDestroy_v2, event);
        cuda_pop(device);
    }
}

xover_status cuda_order(struct cuda_device *device, CUstream first, struct cuda_device *then_device,
                        CUstream then)
{
    if (first == then && device->context == then_device->context)
        return XOVER_OK;
    void *done = NULL;
    xover_status status = cuda_record((struct device *)device, first, &done);
    if (!status)
        status = cuda_follow((struct device *)then_device, then, done);
    cuda_release_event((struct device *)device, done);
    return status;
}
