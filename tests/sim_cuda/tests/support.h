/* Opens whichever libcuda.so.1 is on the path, and compiles kernels for it with NVRTC. */
#ifndef SIM_CUDA_SUPPORT_H
#define SIM_CUDA_SUPPORT_H

#include "../sim_cuda.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <cuda.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define assert_cuda(call) assert_int_equal(call, CUDA_SUCCESS)

// clang-format off
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName)                                              \
    X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetUuid)                       \
    X(cuDeviceGetAttribute) X(cuDeviceTotalMem)                                                    \
    X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) X(cuDevicePrimaryCtxGetState)         \
    X(cuCtxPushCurrent) X(cuCtxPopCurrent) X(cuCtxGetCurrent) X(cuCtxSynchronize)                  \
    X(cuMemAlloc) X(cuMemFree) X(cuMemGetAddressRange) X(cuMemAllocHost) X(cuMemFreeHost)          \
    X(cuMemcpyHtoD) X(cuMemcpyDtoH) X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpy2D)        \
    X(cuMemsetD32) X(cuMemsetD32Async) X(cuPointerGetAttribute) X(cuPointerGetAttributes)          \
    X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) X(cuStreamQuery)                   \
    X(cuStreamWaitEvent) X(cuStreamGetCtx) X(cuStreamIsCapturing) X(cuStreamBeginCapture)          \
    X(cuStreamEndCapture)                                                                          \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventSynchronize)                      \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuFuncGetAttribute)             \
    X(cuLaunchKernel) X(cuThreadExchangeStreamCaptureMode) X(cuDevicePrimaryCtxReset)              \
    X(cuGraphGetNodes) X(cuGraphInstantiateWithFlags) X(cuGraphLaunch) X(cuGraphExecDestroy)       \
    X(cuGraphDestroy) X(cuMemAllocManaged) X(cuMemAllocAsync) X(cuMemHostRegister)                 \
    X(cuMemHostUnregister) X(cuMemAddressReserve) X(cuMemAddressFree) X(cuMemCreate)               \
    X(cuMemRelease) X(cuMemMap) X(cuMemUnmap) X(cuMemSetAccess)
// clang-format on

/* cuda.h's macros rename the members just as they rename the functions. */
#define DECLARE_MEMBER(name) __typeof__(name) *(name);
extern struct driver {
    DRIVER_FUNCTIONS(DECLARE_MEMBER)
    CUresult (*cuFuncGetParamInfo)(CUfunction, size_t, size_t *, size_t *); /* NULL before 12.4 */
    CUresult (*cuCtxGetId)(CUcontext, unsigned long long *);                /* NULL before 12.0 */
} driver;

/* NULL on a real driver. */
extern const struct sim_cuda_control *sim;

/* The text of kernels.cu. */
extern const char test_kernels[];

/* cmocka fixtures. enter_context initialises, and pushes device 0's primary context. */
int open_driver(void **state);
int enter_context(void **state);
int leave_context(void **state);
#define IN_CONTEXT(test) cmocka_unit_test_setup_teardown(test, enter_context, leave_context)

/* 86 for compute capability 8.6. */
int architecture_of(CUdevice device);

enum image_kind {
    IMAGE_CUBIN,
    IMAGE_PTX,
};
/* The caller frees the image. */
char *compile(const char *source, enum image_kind kind, int architecture);
/* Compiles for device 0, into the current context. */
CUmodule load(const char *source, enum image_kind kind);
CUfunction function_of(CUmodule module, const char *name);
CUdeviceptr upload(const void *data, size_t bytes);
/* Launches a one-dimensional grid on the default stream and returns the result of waiting. */
CUresult run(CUfunction function, unsigned blocks, unsigned threads, void **arguments);

/* The capture must have survived, with that many nodes. */
CUgraph end_capture(CUstream stream, size_t node_count);
/* Launches the graph, waits, and destroys it. */
void replay(CUgraph graph, CUstream stream, int times);

enum {
    GRANULE_BYTES = 2 << 20
};
/* A range on device 0 with a granule for each letter, mapped where that is `m`. */
CUdeviceptr reserve_granules(const char *letters);
void free_granules(CUdeviceptr range, const char *letters);

#endif
