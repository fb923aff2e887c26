/* OpenCL memory, and copies to and from it. */
#include "src/backend/opencl/opencl.h"

#include <inttypes.h>
#include <stdlib.h>

static xover_status create_buffer(struct opencl_device *device, void *host, size_t bytes,
                                  void **memory)
{
    /* Not every driver enforces its own limit. */
    if (bytes > device->hardware.info.max_allocation_bytes)
        return fail(XOVER_ERROR_MEMORY,
                    "%zu bytes are needed in one piece, but opencl:%zu allows %" PRIu64, bytes,
                    device->index, device->hardware.info.max_allocation_bytes);
    cl_mem_flags flags = host ? CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE;
    cl_int error;
    *memory = opencl.clCreateBuffer(device->context, flags, bytes, host, &error);
    return opencl_check(device, "clCreateBuffer", error);
}

xover_status opencl_allocate(struct device *device, size_t bytes, void **memory)
{
    return create_buffer(opencl_device(device), NULL, bytes, memory);
}

xover_status opencl_share(struct device *device, void *host, size_t bytes, void **memory)
{
    return create_buffer(opencl_device(device), host, bytes, memory);
}

/* The driver may have worked on a copy, which mapping brings back. */
xover_status opencl_unshare(struct device *handle, void *queue, void *memory, size_t bytes)
{
    struct opencl_device *device = opencl_device(handle);
    cl_int error;
    void *mapped = opencl.clEnqueueMapBuffer(queue, memory, CL_FALSE, CL_MAP_READ, 0, bytes, 0,
                                             NULL, NULL, &error);
    if (error != CL_SUCCESS)
        return opencl_failure(device, "clEnqueueMapBuffer", error);
    return OPENCL_CALL(device, clEnqueueUnmapMemObject, queue, memory, mapped, 0, NULL, NULL);
}

void opencl_release(struct device *device, void *memory)
{
    (void)device;
    opencl.clReleaseMemObject(memory);
}

/* OpenCL has no call that pins. Drivers pin the host memory behind a buffer, and while the buffer
 * is mapped that memory is the host's to use. */
struct pin {
    void *buffer, *mapped;
};

xover_status opencl_pin(struct device *handle, void *host, size_t bytes, void **out)
{
    struct opencl_device *device = opencl_device(handle);
    struct pin *pin = calloc(1, sizeof *pin);
    if (!pin)
        return fail_memory();
    xover_status status = XOVER_OK;
    /* A device that shares the host's memory gains nothing, and `share` must be free to make the
     * only buffer over these bytes. */
    if (!device->hardware.info.shares_host_memory)
        status = create_buffer(device, host, bytes, &pin->buffer);
    if (pin->buffer) {
        cl_int error;
        pin->mapped =
            opencl.clEnqueueMapBuffer(device->queue, pin->buffer, CL_TRUE,
                                      CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &error);
        status = opencl_check(device, "clEnqueueMapBuffer", error);
    }
    if (status)
        opencl_unpin(handle, pin);
    else
        *out = pin;
    return status;
}

void opencl_unpin(struct device *device, void *handle)
{
    struct pin *pin = handle;
    if (pin->mapped) {
        cl_command_queue queue = opencl_device(device)->queue;
        opencl.clEnqueueUnmapMemObject(queue, pin->buffer, pin->mapped, 0, NULL, NULL);
        opencl.clFinish(queue); /* the caller may free the bytes next */
    }
    if (pin->buffer)
        opencl.clReleaseMemObject(pin->buffer);
    free(pin);
}

#define ORIGIN(offset, stride) ((const size_t[3]){(offset) % (stride), (offset) / (stride), 0})

static const size_t start[3] = {0, 0, 0};

xover_status opencl_upload(struct device *handle, void *queue, const struct transfer *transfer)
{
    struct opencl_device *device = opencl_device(handle);
    if (is_packed(transfer))
        return OPENCL_CALL(device, clEnqueueWriteBuffer, queue, transfer->memory, CL_FALSE,
                           transfer->memory_offset, transfer->row_bytes * transfer->rows,
                           transfer->host, 0, NULL, NULL);
    const size_t region[3] = {transfer->row_bytes, transfer->rows, 1};
    return OPENCL_CALL(device, clEnqueueWriteBufferRect, queue, transfer->memory, CL_FALSE,
                       ORIGIN(transfer->memory_offset, transfer->memory_stride), start, region,
                       transfer->memory_stride, 0, transfer->host_stride, 0, transfer->host, 0,
                       NULL, NULL);
}

xover_status opencl_download(struct device *handle, void *queue, const struct transfer *transfer)
{
    struct opencl_device *device = opencl_device(handle);
    if (is_packed(transfer))
        return OPENCL_CALL(device, clEnqueueReadBuffer, queue, transfer->memory, CL_FALSE,
                           transfer->memory_offset, transfer->row_bytes * transfer->rows,
                           transfer->host, 0, NULL, NULL);
    const size_t region[3] = {transfer->row_bytes, transfer->rows, 1};
    return OPENCL_CALL(device, clEnqueueReadBufferRect, queue, transfer->memory, CL_FALSE,
                       ORIGIN(transfer->memory_offset, transfer->memory_stride), start, region,
                       transfer->memory_stride, 0, transfer->host_stride, 0, transfer->host, 0,
                       NULL, NULL);
}

xover_status opencl_copy_within(struct device_rows from, struct device_rows to, size_t row_bytes,
                                size_t rows)
{
    const size_t region[3] = {row_bytes, rows, 1};
    return OPENCL_CALL(opencl_device(to.device), clEnqueueCopyBufferRect, to.queue, from.memory,
                       to.memory, ORIGIN(from.offset, from.stride), ORIGIN(to.offset, to.stride),
                       region, from.stride, 0, to.stride, 0, 0, NULL, NULL);
}
