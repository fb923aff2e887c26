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
    CUresult error = cuda.cuMemHostRegister_v2(host, bytes, CU_MEMHOSTREGISTER_PORTABLE);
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

static xover_status copy_run(struct cuda_device *device, CUstream stream, void *host,
                             CUdeviceptr memory, size_t bytes, bool is_upload)
{
    return is_upload ? CUDA_CALL(device, cuMemcpyHtoDAsync_v2, memory, host, bytes, stream)
                     : CUDA_CALL(device, cuMemcpyDtoHAsync_v2, host, memory, bytes, stream);
}

static xover_status copy_rows(struct cuda_device *device, CUstream stream,
                              const struct transfer *transfer, bool is_upload)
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
    return CUDA_CALL(device, cuMemcpy2DAsync_v2, &rows, stream);
}

static xover_status copy(struct cuda_device *device, CUstream stream,
                         const struct transfer *transfer, bool is_upload)
{
    xover_status status = cuda_push_for_stream(device, stream);
    if (status)
        return status;
    CUdeviceptr memory = (uintptr_t)transfer->memory;
    if (is_packed(transfer))
        status = copy_run(device, stream, transfer->host, memory,
                          transfer->row_bytes * transfer->rows, is_upload);
    else if (transfer->host_stride <= MAX_STRIDE_BYTES &&
             transfer->memory_stride <= MAX_STRIDE_BYTES)
        status = copy_rows(device, stream, transfer, is_upload);
    else
        for (size_t row = 0; !status && row < transfer->rows; row++)
            status =
                copy_run(device, stream, (char *)transfer->host + row * transfer->host_stride,
                         memory + row * transfer->memory_stride, transfer->row_bytes, is_upload);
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
