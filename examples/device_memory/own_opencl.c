/* own.h on OpenCL. */
#include "own.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <xover/opencl.h>

static cl_context context;
static cl_command_queue queue;
static cl_mem memory;

bool own_create(const void *data, size_t bytes)
{
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return false;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = context ? clCreateCommandQueue(context, device, 0, NULL) : NULL;
    memory = queue ? clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL) : NULL;
    return memory && !clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, bytes, data, 0, NULL, NULL);
}

xover_status own_wrap(xover_context *ctx, size_t bytes, xover_buffer **out)
{
    return xover_buffer_wrap_opencl(ctx, memory, bytes, 1, 0, queue, out);
}

bool own_read(void *data, size_t bytes)
{
    return !clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, bytes, data, 0, NULL, NULL);
}

bool own_destroy(void)
{
    return !clReleaseMemObject(memory) && !clReleaseCommandQueue(queue) &&
           !clReleaseContext(context);
}
