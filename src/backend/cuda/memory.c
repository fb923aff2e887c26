/* CUDA memory, and copies to and from it. */
#include "src/backend/cuda/cuda.h"

/* The driver copies rows in one call only up to this stride. */
#define MAX_STRIDE_BYTES ((size_t)INT32_MAX)

xover_status cuda_allocate(struct device *handle, size_t bytes, void **memory)
{
    struct cuda_device *device = cuda_device(handle);
    xover_status status = cuda_push(device);
    if (status)
        return status;
    CUdeviceptr pointer = 0;
    status = CUDA_CALL(device, cuMemAlloc_v2, &pointer, bytes);
    cuda_pop(device);
    *memory = (void *)(uintptr_t)pointer;
    return status;
}

void cuda_release(struct device *handle, void *memory)
{
    struct cuda_device *device = cuda_device(handle);
    if (cuda_push_to_clean_up(device)) {
        (void)CUDA_CLEAN_UP(device, cuMemFree_v2, (uintptr_t)memory);
        cuda_pop(device);
    }
}

/* The pin of memory that was pinned already, for every context, by another GPU or the application.
 */
static char borrowed_pin;

xover_status cuda_pin(struct device *handle, void *host, size_t bytes, void **pin)
{
    struct cuda_device *device = cuda_device(handle);
    xover_status status = cuda_push(device);
    if (status)
        return status;
    CUresult error = cuda.cuMemHostRegister_v2(
        host, bytes, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
    cuda_pop(device);
    if (error != CUDA_SUCCESS && error != CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED)
        return cuda_failure(device, "cuMemHostRegister_v2", error);
    *pin = error == CUDA_SUCCESS ? host : &borrowed_pin;
    return XOVER_OK;
}

void cuda_unpin(struct device *handle, void *pin)
{
    struct cuda_device *device = cuda_device(handle);
    if (pin != &borrowed_pin && cuda_push_to_clean_up(device)) {
        (void)CUDA_CLEAN_UP(device, cuMemHostUnregister, pin);
        cuda_pop(device);
    }
}

xover_status cuda_map(struct device *handle, void *host, size_t bytes, void **memory)
{
    struct cuda_device *device = cuda_device(handle);
    xover_status status = cuda_push(device);
    if (status)
        return status;
    CUdeviceptr pointer = 0;
    status = CUDA_CALL(device, cuMemHostGetDevicePointer_v2, &pointer, host, 0);
    cuda_pop(device);
    /* Ranges that were pinned one by one are adjacent for kernels only at the host's addresses. */
    if (!status && pointer != (uintptr_t)host && cuda_pinned_bytes(host) < bytes)
        return fail(XOVER_ERROR_UNAVAILABLE, "an array that was pinned in pieces must be copied");
    *memory = (void *)(uintptr_t)pointer;
    return status;
}

static CUresult copy_run(CUstream stream, void *host, CUdeviceptr memory, size_t bytes,
                         bool is_upload)
{
    return is_upload ? cuda.cuMemcpyHtoDAsync_v2(memory, host, bytes, stream)
                     : cuda.cuMemcpyDtoHAsync_v2(host, memory, bytes, stream);
}

/* The driver refuses a copy that begins in a pinned range and ends beyond it, as when the
 * application has pinned an array in parts. */
static CUresult copy_in_pieces(CUstream stream, char *host, CUdeviceptr memory, size_t bytes,
                               bool is_upload)
{
    for (;;) {
        CUresult error = copy_run(stream, host, memory, bytes, is_upload);
        size_t piece_bytes = error == CUDA_ERROR_INVALID_VALUE ? cuda_pinned_bytes(host) : 0;
        if (piece_bytes == 0 || piece_bytes >= bytes)
            return error;
        error = copy_run(stream, host, memory, piece_bytes, is_upload);
        if (error != CUDA_SUCCESS)
            return error;
        host += piece_bytes;
        memory += piece_bytes;
        bytes -= piece_bytes;
    }
}

static CUresult copy_rows(CUstream stream, const struct transfer *transfer, bool is_upload)
{
    CUDA_MEMCPY2D rows = {.WidthInBytes = transfer->row_bytes, .Height = transfer->rows};
    if (is_upload) {
        rows.srcMemoryType = CU_MEMORYTYPE_HOST;
        rows.srcHost = transfer->host;
        rows.srcPitch = transfer->host_stride;
        rows.dstMemoryType = CU_MEMORYTYPE_DEVICE;
        rows.dstDevice = (uintptr_t)transfer->memory;
        rows.dstPitch = transfer->memory_stride;
    } else {
        rows.srcMemoryType = CU_MEMORYTYPE_DEVICE;
        rows.srcDevice = (uintptr_t)transfer->memory;
        rows.srcPitch = transfer->memory_stride;
        rows.dstMemoryType = CU_MEMORYTYPE_HOST;
        rows.dstHost = transfer->host;
        rows.dstPitch = transfer->host_stride;
    }
    return cuda.cuMemcpy2DAsync_v2(&rows, stream);
}

/* With the context current. */
static xover_status enqueue_copy(struct cuda_device *device, CUstream stream,
                                 const struct transfer *transfer, bool is_upload)
{
    size_t runs = is_packed(transfer) ? 1 : transfer->rows;
    size_t run_bytes = transfer->row_bytes * (transfer->rows / runs);
    CUresult error = CUDA_SUCCESS;
    if (runs > 1 && transfer->host_stride <= MAX_STRIDE_BYTES &&
        transfer->memory_stride <= MAX_STRIDE_BYTES) {
        error = copy_rows(stream, transfer, is_upload);
        if (error != CUDA_ERROR_INVALID_VALUE)
            return cuda_check(device, "cuMemcpy2DAsync_v2", error);
        error = CUDA_SUCCESS;
    }
    for (size_t i = 0; i < runs && error == CUDA_SUCCESS; i++)
        error = copy_in_pieces(stream, (char *)transfer->host + i * transfer->host_stride,
                               (uintptr_t)transfer->memory + i * transfer->memory_stride, run_bytes,
                               is_upload);
    return cuda_check(device, is_upload ? "cuMemcpyHtoDAsync_v2" : "cuMemcpyDtoHAsync_v2", error);
}

static xover_status copy(struct cuda_device *device, CUstream stream,
                         const struct transfer *transfer, bool is_upload)
{
    xover_status status = cuda_push_for_stream(device, stream);
    if (status)
        return status;
    status = enqueue_copy(device, stream, transfer, is_upload);
    cuda_pop(device);
    return status;
}

xover_status cuda_upload(struct device *device, void *queue, const struct transfer *transfer)
{
    return copy(cuda_device(device), queue, transfer, true);
}

xover_status cuda_download(struct device *device, void *queue, const struct transfer *transfer)
{
    return copy(cuda_device(device), queue, transfer, false);
}

/* With the destination's context current. */
static xover_status enqueue_peer_copy(struct device_rows from, struct device_rows to,
                                      size_t row_bytes, size_t rows)
{
    struct cuda_device *device = cuda_device(to.device);
    CUcontext source = cuda_device(from.device)->context;
    if (from.stride == row_bytes && to.stride == row_bytes) {
        row_bytes *= rows;
        rows = 1;
    }
    if (rows > 1 && from.stride <= MAX_STRIDE_BYTES && to.stride <= MAX_STRIDE_BYTES) {
        CUDA_MEMCPY3D_PEER copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                   .srcDevice = (uintptr_t)from.memory,
                                   .srcContext = source,
                                   .srcPitch = from.stride,
                                   .srcHeight = rows,
                                   .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                   .dstDevice = (uintptr_t)to.memory,
                                   .dstContext = device->context,
                                   .dstPitch = to.stride,
                                   .dstHeight = rows,
                                   .WidthInBytes = row_bytes,
                                   .Height = rows,
                                   .Depth = 1};
        return CUDA_CALL(device, cuMemcpy3DPeerAsync, &copy, to.queue);
    }
    xover_status status = XOVER_OK;
    for (size_t row = 0; row < rows && !status; row++)
        status = CUDA_CALL(device, cuMemcpyPeerAsync, (uintptr_t)to.memory + row * to.stride,
                           device->context, (uintptr_t)from.memory + row * from.stride, source,
                           row_bytes, to.queue);
    return status;
}

/* The driver chooses the path. Enabling peer access is left to the application, whose own attempt
 * would fail after one of xover's. */
xover_status cuda_copy_across(struct device_rows from, struct device_rows to, size_t row_bytes,
                              size_t rows)
{
    struct cuda_device *source = cuda_device(from.device), *device = cuda_device(to.device);
    xover_status status = cuda_order(source, from.queue, device, to.queue);
    if (!status)
        status = cuda_push(device);
    if (status)
        return status;
    status = enqueue_peer_copy(from, to, row_bytes, rows);
    cuda_pop(device);
    return status ? status : cuda_order(device, to.queue, source, from.queue);
}
