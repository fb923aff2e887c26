/* What the files of the CUDA back end share. */
#ifndef XOVER_BACKEND_CUDA_CUDA_H
#define XOVER_BACKEND_CUDA_CUDA_H

#include "src/backend/common.h"
#include "src/core/status.h"

#include <cuda.h>

#include <stdatomic.h>

/* Every function that xover needs, by the name that the driver exports: cuda.h renames many with
 * macros, and the old names have other signatures. */
#define CUDA_FUNCTIONS(X)           \
    X(cuCtxGetCurrent)              \
    X(cuCtxGetDevice)               \
    X(cuCtxPopCurrent_v2)           \
    X(cuCtxPushCurrent_v2)          \
    X(cuDeviceGet)                  \
    X(cuDeviceGetAttribute)         \
    X(cuDeviceGetCount)             \
    X(cuDeviceGetName)              \
    X(cuDeviceGetUuid_v2)           \
    X(cuDevicePrimaryCtxGetState)   \
    X(cuDevicePrimaryCtxRelease_v2) \
    X(cuDevicePrimaryCtxRetain)     \
    X(cuDeviceTotalMem_v2)          \
    X(cuDriverGetVersion)           \
    X(cuEventCreate)                \
    X(cuEventDestroy_v2)            \
    X(cuEventQuery)                 \
    X(cuEventRecord)                \
    X(cuEventSynchronize)           \
    X(cuFuncGetAttribute)           \
    X(cuGetErrorName)               \
    X(cuInit)                       \
    X(cuLaunchKernel)               \
    X(cuMemAlloc_v2)                \
    X(cuMemFree_v2)                 \
    X(cuMemGetAddressRange_v2)      \
    X(cuMemHostGetDevicePointer_v2) \
    X(cuMemHostRegister_v2)         \
    X(cuMemHostUnregister)          \
    X(cuMemcpy2DAsync_v2)           \
    X(cuMemcpy3DPeerAsync)          \
    X(cuMemcpyDtoHAsync_v2)         \
    X(cuMemcpyHtoDAsync_v2)         \
    X(cuMemcpyPeerAsync)            \
    X(cuModuleGetFunction)          \
    X(cuModuleLoadData)             \
    X(cuModuleUnload)               \
    X(cuPointerGetAttributes)       \
    X(cuStreamCreate)               \
    X(cuStreamDestroy_v2)           \
    X(cuStreamGetCtx)               \
    X(cuStreamIsCapturing)          \
    X(cuStreamSynchronize)          \
    X(cuStreamWaitEvent)            \
    X(cuThreadExchangeStreamCaptureMode)

struct cuda_functions {
#define DECLARE(name) __typeof__(name) *(name);
    CUDA_FUNCTIONS(DECLARE)
#undef DECLARE
    /* NULL before CUDA 12.0, and the other two before 12.4; older headers lack them too. */
    CUresult (*cuCtxGetId)(CUcontext context, unsigned long long *id);
    CUresult (*cuStreamGetGreenCtx)(CUstream stream, void **green_context);
    CUresult (*cuFuncGetParamInfo)(CUfunction function, size_t index, size_t *offset,
                                   size_t *bytes);
};

/* Filled by the first cuda_list that finds the driver. */
extern struct cuda_functions cuda;

/* A GPU as the driver lists it. */
struct cuda_hardware {
    CUdevice id;
    int architecture;   /* 90 for sm_90 */
    int driver_version; /* 13000 for CUDA 13.0 */
    struct device_info info;
    struct launch_limits limits;
};

struct cuda_device {
    struct cuda_hardware hardware;
    size_t index;
    CUcontext context;
    unsigned long long context_id;
    bool has_context_id, is_primary;
    CUstream stream;
    atomic_bool is_lost, was_reset;
};

static inline struct cuda_device *cuda_device(struct device *device)
{
    return (struct cuda_device *)device;
}

/* Notes if an error leaves the device, which may be NULL, lost. Returns whether it is an error. */
bool cuda_note_error(struct cuda_device *device, CUresult error);
/* Explains it too. */
xover_status cuda_failure(struct cuda_device *device, const char *function, CUresult error)
    __attribute__((cold));

static inline xover_status cuda_check(struct cuda_device *device, const char *function,
                                      CUresult error)
{
    return error == CUDA_SUCCESS ? XOVER_OK : cuda_failure(device, function, error);
}

#define CUDA_CALL(device, function, ...) cuda_check(device, #function, cuda.function(__VA_ARGS__))

/* For clean-up, which has nobody to report to and must leave the latest message alone. A call that
 * failed has done nothing, so it is made once more. True if either succeeded. */
#define CUDA_CLEAN_UP(device, function, ...)                 \
    (!cuda_note_error(device, cuda.function(__VA_ARGS__)) || \
     !cuda_note_error(device, cuda.function(__VA_ARGS__)))

/* context.c. Each success of the first three makes the device's context current until cuda_pop,
 * and relaxes the capture mode. They fail once the context has been reset. */
xover_status cuda_push(struct cuda_device *device);
xover_status cuda_push_for_stream(struct cuda_device *device,
                                  CUstream stream); /* unless capturing */
bool cuda_push_to_clean_up(struct cuda_device *device);
void cuda_pop(struct cuda_device *device);
/* In the default mode, allocating or waiting spoils a capture in any thread. After a success, this
 * thread may do both until cuda_restore_capture. */
CUresult cuda_relax_capture(void);
void cuda_restore_capture(void);
xover_status cuda_is_capturing(struct device *handle, void *queue, bool *out);

/* queues.c */
xover_status cuda_create_queue(struct device *handle, void **queue);
void cuda_destroy_queue(struct device *handle, void *queue);
xover_status cuda_wait(struct device *handle, void *queue);
xover_status cuda_record(struct device *handle, void *queue, void **event);
xover_status cuda_wait_event(struct device *handle, void *event);
xover_status cuda_poll_event(struct device *handle, void *event, bool *is_done);
xover_status cuda_follow(struct device *handle, void *queue, void *event);
void cuda_release_event(struct device *handle, void *event);
/* Makes later work on `then` follow the work now on `first`. */
xover_status cuda_order(struct cuda_device *device, CUstream first, struct cuda_device *then_device,
                        CUstream then);

/* locate.c */
xover_status cuda_locate(void *memory, size_t bytes, void **queue, struct foreign *out);
/* From `host` to the end of the pinned range that it lies in; 0 if it lies in none. */
size_t cuda_pinned_bytes(const void *host);
bool cuda_is_pinned(const void *host, size_t bytes);

/* loader.c */
xover_status cuda_list(struct device_info devices[MAX_BACKEND_DEVICES], size_t *count);
xover_status cuda_hardware_at(size_t index, struct cuda_hardware *out);

/* memory.c */
xover_status cuda_allocate(struct device *handle, size_t bytes, void **memory);
void cuda_release(struct device *handle, void *memory);
xover_status cuda_pin(struct device *handle, void *host, size_t bytes, void **pin);
xover_status cuda_map(struct device *handle, void *host, size_t bytes, void **memory);
void cuda_unpin(struct device *handle, void *pin);
xover_status cuda_upload(struct device *device, void *queue, const struct transfer *transfer);
xover_status cuda_download(struct device *device, void *queue, const struct transfer *transfer);
xover_status cuda_copy_across(struct device_rows from, struct device_rows to, size_t row_bytes,
                              size_t rows);

/* nvrtc.c. Gives a CUBIN, or PTX with its NUL, which the caller frees.
 * XOVER_ERROR_UNAVAILABLE if no NVRTC suits the GPU and its driver, or it cannot compile at all. */
xover_status cuda_compile(const struct cuda_device *device, const struct program_source *source,
                          char **image, size_t *bytes);

/* program.c */
xover_status cuda_build(struct device *device, const struct program_source *source,
                        struct program **out);
xover_status cuda_find_entry(struct program *handle, const char *name, struct entry **out);
xover_status cuda_program_image(struct program *handle, void **image, size_t *bytes);
void cuda_destroy_program(struct program *handle);
const struct launch_limits *cuda_entry_limits(const struct entry *entry);
xover_status cuda_check_launch(struct device *device, struct entry *handle,
                               const struct launch *launch);
xover_status cuda_launch(struct device *handle, void *queue, struct entry *entry_handle,
                         const struct launch *launch);

#endif
