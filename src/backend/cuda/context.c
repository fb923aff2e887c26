/* Enters and leaves CUDA contexts without harming the application's graph captures. */
#include "src/backend/cuda/cuda.h"

/* The capture mode that the thread had before xover relaxed it. A callback may call xover again. */
static _Thread_local struct {
    unsigned depth;
    CUstreamCaptureMode mode;
} relaxed;

CUresult cuda_relax_capture(void)
{
    CUresult error = CUDA_SUCCESS;
    if (relaxed.depth == 0) {
        relaxed.mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        error = cuda.cuThreadExchangeStreamCaptureMode(&relaxed.mode);
    }
    relaxed.depth += error == CUDA_SUCCESS;
    return error;
}

void cuda_restore_capture(void)
{
    if (--relaxed.depth == 0)
        (void)CUDA_CLEAN_UP(NULL, cuThreadExchangeStreamCaptureMode, &relaxed.mode);
}

/* A context keeps its handle through a reset, and works again once the application uses it. Only
 * its id tells that every stream, module and allocation of xover's is gone. */
static CUresult check_not_reset(struct cuda_device *device)
{
    if (atomic_load(&device->was_reset))
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    unsigned long long id = device->context_id;
    CUresult error = device->has_context_id ? cuda.cuCtxGetId(device->context, &id) : CUDA_SUCCESS;
    if (error == CUDA_ERROR_INVALID_CONTEXT || (error == CUDA_SUCCESS && id != device->context_id))
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    return error;
}

static CUresult push(struct cuda_device *device)
{
    CUresult error = check_not_reset(device);
    if (error == CUDA_SUCCESS)
        error = cuda_relax_capture();
    if (error != CUDA_SUCCESS)
        return error;
    error = cuda.cuCtxPushCurrent_v2(device->context);
    if (error != CUDA_SUCCESS)
        cuda_restore_capture();
    return error;
}

xover_status cuda_push(struct cuda_device *device)
{
    return cuda_check(device, "entering the context", push(device));
}

bool cuda_push_to_clean_up(struct cuda_device *device)
{
    bool is_pushed = !cuda_note_error(device, push(device));
    return is_pushed || !cuda_note_error(device, push(device));
}

void cuda_pop(struct cuda_device *device)
{
    CUcontext popped;
    (void)CUDA_CLEAN_UP(device, cuCtxPopCurrent_v2, &popped);
    cuda_restore_capture();
}

/* With the context current. */
static xover_status read_capture(struct cuda_device *device, CUstream stream, bool *is_capturing)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult error =
        stream == device->stream ? CUDA_SUCCESS : cuda.cuStreamIsCapturing(stream, &capture);
    *is_capturing = capture == CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (error == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
        return fail(XOVER_ERROR_UNAVAILABLE,
                    "the default CUDA stream cannot be used while a blocking stream is being "
                    "captured into a graph; wrap the memory with another stream");
    if (capture == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
        return fail(XOVER_ERROR_UNAVAILABLE,
                    "the CUDA stream was being captured into a graph, and that has failed; end the "
                    "capture");
    return cuda_check(device, "cuStreamIsCapturing", error);
}

xover_status cuda_is_capturing(struct device *handle, void *queue, bool *out)
{
    struct cuda_device *device = cuda_device(handle);
    *out = false;
    xover_status status = cuda_push(device);
    if (status)
        return status;
    status = read_capture(device, queue, out);
    cuda_pop(device);
    return status;
}

/* Work put on a capturing stream does not run, and a wait would spoil the application's graph. */
xover_status cuda_push_for_stream(struct cuda_device *device, CUstream stream)
{
    bool is_capturing;
    xover_status status = cuda_push(device);
    if (status)
        return status;
    status = read_capture(device, stream, &is_capturing);
    if (!status && is_capturing)
        status = fail(XOVER_ERROR_UNAVAILABLE,
                      "the CUDA stream is being captured into a graph, where xover cannot copy or "
                      "wait; make this call before or after the capture");
    if (status)
        cuda_pop(device);
    return status;
}
