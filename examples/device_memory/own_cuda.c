/* own.h on CUDA. Memory from cudaMalloc and a cudaStream_t are wrapped in the same way. */
#include "own.h"

#include <cuda.h>
#include <xover/cuda.h>

static CUdevice device;
static CUstream stream;
static CUdeviceptr memory;

bool own_create(const void *data, size_t bytes)
{
    CUcontext context;
    return !cuInit(0) && !cuDeviceGet(&device, 0) && !cuDevicePrimaryCtxRetain(&context, device) &&
           !cuCtxSetCurrent(context) && !cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) &&
           !cuMemAlloc(&memory, bytes) && !cuMemcpyHtoDAsync(memory, data, bytes, stream);
}

xover_status own_wrap(xover_context *ctx, size_t bytes, xover_buffer **out)
{
    return xover_buffer_wrap_cuda(ctx, (void *)(uintptr_t)memory, bytes, 1, 0, stream, out);
}

bool own_read(void *data, size_t bytes)
{
    return !cuMemcpyDtoHAsync(data, memory, bytes, stream) && !cuStreamSynchronize(stream);
}

bool own_destroy(void)
{
    return !cuMemFree(memory) && !cuStreamDestroy(stream) && !cuDevicePrimaryCtxRelease(device);
}
