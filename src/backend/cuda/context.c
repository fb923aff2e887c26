/* Enters and leaves CUDA contexts, and finds the one that the application's memory is in. */
#include "src/backend/cuda/cuda.h"

xover_status cuda_push(struct cuda_device *device)
{
    return CUDA_CALL(device, cuCtxPushCurrent_v2, device->context);
}

bool cuda_push_to_clean_up(struct cuda_device *device)
{
    return CUDA_CLEAN_UP(device, cuCtxPushCurrent_v2, device->context);
}

void cuda_pop(struct cuda_device *device)
{
    CUcontext popped;
    (void)CUDA_CLEAN_UP(device, cuCtxPopCurrent_v2, &popped);
}

/* Work put on a capturing stream does not run, and a wait would spoil the application's graph. */
static xover_status check_not_capturing(struct cuda_device *device, CUstream stream,
                                        xover_status refusal)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult error = cuda.cuStreamIsCapturing(stream, &capture);
    if (error == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT || capture != CU_STREAM_CAPTURE_STATUS_NONE)
        return fail(refusal, "the CUDA stream is being captured into a graph; call xover before "
                             "or after the capture");
    return cuda_check(device, "cuStreamIsCapturing", error);
}

xover_status cuda_check_stream(struct cuda_device *device, CUstream stream)
{
    if (stream == device->stream)
        return XOVER_OK;
    return check_not_capturing(device, stream, XOVER_ERROR_UNAVAILABLE);
}

xover_status cuda_push_for_stream(struct cuda_device *device, CUstream stream)
{
    xover_status status = cuda_push(device);
    if (status)
        return status;
    status = cuda_check_stream(device, stream);
    if (status)
        cuda_pop(device);
    return status;
}

/* `context` is NULL for memory from a pool, which every context of its GPU can use. */
static xover_status locate_memory(void *memory, size_t bytes, size_t *index, CUcontext *context)
{
    CUpointer_attribute names[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_CONTEXT,     CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE,
    };
    unsigned type = 0;
    int ordinal = 0;
    CUdeviceptr pointer = (uintptr_t)memory, start = 0;
    size_t range_bytes = 0;
    void *values[] = {&type, &ordinal, context, &start, &range_bytes};
    /* For a pointer that CUDA does not know, this succeeds and gives zeros. */
    CUresult error = cuda.cuPointerGetAttributes(XOVER_COUNT(names), names, values, pointer);
    if (error != CUDA_SUCCESS && error != CUDA_ERROR_INVALID_VALUE)
        return cuda_failure(NULL, "cuPointerGetAttributes", error);
    if (type != CU_MEMORYTYPE_DEVICE || ordinal < 0)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%p is not CUDA device memory; it must be from cudaMalloc or cuMemAlloc",
                    memory);
    size_t left_bytes = range_bytes - (size_t)(pointer - start);
    if (range_bytes > 0 && left_bytes < bytes)
        return fail(XOVER_ERROR_ARGUMENT, "the memory has %zu bytes, but %zu are needed",
                    left_bytes, bytes);
    *index = (size_t)ordinal;
    return XOVER_OK;
}

/* NULL if the primary context is not active: retaining it would start it for nothing. */
static xover_status find_primary_context(CUdevice id, CUcontext *primary)
{
    unsigned flags;
    int is_active = 0;
    *primary = NULL;
    xover_status status = CUDA_CALL(NULL, cuDevicePrimaryCtxGetState, id, &flags, &is_active);
    if (status || !is_active)
        return status;
    status = CUDA_CALL(NULL, cuDevicePrimaryCtxRetain, primary, id);
    if (!status)
        (void)CUDA_CLEAN_UP(NULL, cuDevicePrimaryCtxRelease_v2, id);
    return status;
}

/* With the context current. */
static xover_status check_stream_and_gpu(CUstream stream, const struct cuda_device *place)
{
    CUdevice id;
    xover_status status = CUDA_CALL(NULL, cuCtxGetDevice, &id);
    if (status)
        return status;
    if (id != place->hardware.id)
        return fail(XOVER_ERROR_ARGUMENT,
                    "the memory is on cuda:%zu, but the stream is on another GPU", place->index);
    return check_not_capturing(NULL, stream, XOVER_ERROR_ARGUMENT);
}

/* Settles place->context, which comes in as the memory's. */
static xover_status choose_context(CUstream stream, CUcontext primary, struct cuda_device *place)
{
    xover_status status = XOVER_OK;
    if (stream == CU_STREAM_LEGACY) {
        if (!place->context)
            status = CUDA_CALL(NULL, cuCtxGetCurrent, &place->context);
        if (!place->context)
            place->context = primary;
        return status;
    }
    CUcontext owner = NULL;
    CUresult error = cuda.cuStreamGetCtx(stream, &owner);
    if (error == CUDA_ERROR_INVALID_HANDLE || error == CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return fail(XOVER_ERROR_ARGUMENT, "%p is not a CUDA stream", (void *)stream);
    if (error != CUDA_SUCCESS)
        return cuda_failure(NULL, "cuStreamGetCtx", error);
    if (place->context && place->context != owner)
        return fail(XOVER_ERROR_ARGUMENT, "the memory is of another CUDA context than the stream");
    place->context = owner;
    return XOVER_OK;
}

xover_status cuda_locate(void *memory, size_t bytes, void **queue, struct foreign *out)
{
    /* The legacy stream is ordered with every thread's own default stream. */
    CUstream stream = !*queue || *queue == CU_STREAM_PER_THREAD ? CU_STREAM_LEGACY : *queue;
    struct device_info devices[MAX_BACKEND_DEVICES];
    size_t count;
    struct cuda_device place = {0};
    CUcontext primary = NULL;
    xover_status status = cuda_list(devices, &count);
    if (!status)
        status = locate_memory(memory, bytes, &place.index, &place.context);
    if (!status)
        status = cuda_hardware_at(place.index, &place.hardware);
    if (!status)
        status = find_primary_context(place.hardware.id, &primary);
    if (!status)
        status = choose_context(stream, primary, &place);
    if (!status)
        status = cuda_push(&place);
    if (status)
        return status;
    status = check_stream_and_gpu(stream, &place);
    cuda_pop(&place);
    if (status)
        return status;
    *queue = stream;
    *out = (struct foreign){place.index, place.context == primary ? NULL : place.context};
    return XOVER_OK;
}
