/* Finds where the application's OpenCL memory lies, and what its flags allow. */
#include "src/backend/opencl/opencl.h"

#include <string.h>

static xover_status locate_queue(cl_command_queue queue, size_t *index, cl_context *context)
{
    if (!queue)
        return fail(XOVER_ERROR_ARGUMENT, "the OpenCL queue is NULL");
    cl_device_id id;
    cl_command_queue_properties properties;
    if (OPENCL_CALL(NULL, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof *context, context,
                    NULL) ||
        OPENCL_CALL(NULL, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, sizeof id, &id, NULL) ||
        OPENCL_CALL(NULL, clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, sizeof properties,
                    &properties, NULL))
        return fail(XOVER_ERROR_ARGUMENT, "the queue is not an OpenCL queue: %s",
                    xover_last_error());
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return fail(XOVER_ERROR_ARGUMENT, "the OpenCL queue is out of order; use an in-order one");
    if (!opencl_index_of(id, index))
        return fail(XOVER_ERROR_ARGUMENT,
                    "the OpenCL queue is on a sub-device, or another that xover does not list");
    return XOVER_OK;
}

static xover_status check_memory(cl_mem memory, size_t bytes, cl_command_queue queue,
                                 cl_context context)
{
    /* Each object starts with the address of its driver's table of functions. The loader jumps
     * through it unchecked, so a host pointer must be told apart first. */
    if (!memory || memcmp(memory, queue, sizeof(void *)) != 0)
        return fail(XOVER_ERROR_ARGUMENT, "the memory is not a cl_mem of the queue's platform");
    cl_context owner;
    cl_mem_object_type type;
    size_t size_bytes;
    if (OPENCL_CALL(NULL, clGetMemObjectInfo, memory, CL_MEM_CONTEXT, sizeof owner, &owner, NULL) ||
        OPENCL_CALL(NULL, clGetMemObjectInfo, memory, CL_MEM_TYPE, sizeof type, &type, NULL) ||
        OPENCL_CALL(NULL, clGetMemObjectInfo, memory, CL_MEM_SIZE, sizeof size_bytes, &size_bytes,
                    NULL))
        return fail(XOVER_ERROR_ARGUMENT, "the memory is not a cl_mem: %s", xover_last_error());
    if (owner != context)
        return fail(XOVER_ERROR_ARGUMENT, "the memory is of another OpenCL context than the queue");
    if (type != CL_MEM_OBJECT_BUFFER)
        return fail(XOVER_ERROR_ARGUMENT, "the memory is an OpenCL image or pipe, not a buffer");
    if (size_bytes < bytes)
        return fail(XOVER_ERROR_ARGUMENT, "the memory has %zu bytes, but %zu are needed",
                    size_bytes, bytes);
    return XOVER_OK;
}

#define READ_MEMORY(memory, name, value) \
    OPENCL_CALL(NULL, clGetMemObjectInfo, memory, name, sizeof(value), &(value), NULL)

/* A sub-buffer, which is never made of another, lies in its parent. A buffer over the
 * application's own array lies in the host's memory. */
static xover_status read_place(cl_mem memory, struct foreign *out)
{
    cl_mem parent = NULL;
    size_t offset_bytes = 0;
    void *host = NULL;
    cl_mem_flags flags = 0, inherited = 0;
    xover_status status = READ_MEMORY(memory, CL_MEM_ASSOCIATED_MEMOBJECT, parent);
    cl_mem whole = parent ? parent : memory;
    if (!status)
        status = READ_MEMORY(memory, CL_MEM_OFFSET, offset_bytes);
    if (!status)
        status = READ_MEMORY(memory, CL_MEM_FLAGS, flags);
    if (!status)
        status = READ_MEMORY(whole, CL_MEM_FLAGS, inherited);
    if (!status && (inherited & CL_MEM_USE_HOST_PTR))
        status = READ_MEMORY(whole, CL_MEM_HOST_PTR, host);
    out->space = host ? NULL : whole;
    out->begin = (uintptr_t)host + offset_bytes;

    flags |= inherited;
    out->kernel_access =
        (flags & CL_MEM_WRITE_ONLY ? 0 : XOVER_READ) | (flags & CL_MEM_READ_ONLY ? 0 : XOVER_WRITE);
    out->host_access = (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY) ? 0 : XOVER_READ) |
                       (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY) ? 0 : XOVER_WRITE);
    return status;
}

xover_status opencl_locate(void *memory, size_t bytes, void **queue, struct foreign *out)
{
    struct device_info devices[MAX_BACKEND_DEVICES];
    size_t count;
    cl_context context = NULL;
    xover_status status = opencl_list(devices, &count);
    if (!status)
        status = locate_queue(*queue, &out->index, &context);
    if (!status)
        status = check_memory(memory, bytes, *queue, context);
    if (!status)
        status = read_place(memory, out);
    if (!status)
        out->context = opencl_is_own_context(out->index, context) ? NULL : context;
    return status;
}
