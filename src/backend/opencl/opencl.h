/* What the files of the OpenCL back end share. */
#ifndef XOVER_BACKEND_OPENCL_OPENCL_H
#define XOVER_BACKEND_OPENCL_OPENCL_H

#include "src/backend/common.h"
#include "src/core/status.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <pthread.h>
#include <stdatomic.h>

/* Every function that xover calls. */
#define OPENCL_FUNCTIONS(X)         \
    X(clBuildProgram)               \
    X(clCreateBuffer)               \
    X(clCreateCommandQueue)         \
    X(clCreateContext)              \
    X(clCreateKernel)               \
    X(clCreateProgramWithBinary)    \
    X(clCreateProgramWithSource)    \
    X(clEnqueueBarrierWithWaitList) \
    X(clEnqueueCopyBufferRect)      \
    X(clEnqueueMapBuffer)           \
    X(clEnqueueMarkerWithWaitList)  \
    X(clEnqueueNDRangeKernel)       \
    X(clEnqueueReadBuffer)          \
    X(clEnqueueReadBufferRect)      \
    X(clEnqueueUnmapMemObject)      \
    X(clEnqueueWriteBuffer)         \
    X(clEnqueueWriteBufferRect)     \
    X(clFinish)                     \
    X(clFlush)                      \
    X(clGetCommandQueueInfo)        \
    X(clGetDeviceIDs)               \
    X(clGetDeviceInfo)              \
    X(clGetEventInfo)               \
    X(clGetKernelInfo)              \
    X(clGetKernelWorkGroupInfo)     \
    X(clGetMemObjectInfo)           \
    X(clGetPlatformIDs)             \
    X(clGetPlatformInfo)            \
    X(clGetProgramBuildInfo)        \
    X(clGetProgramInfo)             \
    X(clReleaseCommandQueue)        \
    X(clReleaseContext)             \
    X(clReleaseEvent)               \
    X(clReleaseKernel)              \
    X(clReleaseMemObject)           \
    X(clReleaseProgram)             \
    X(clRetainContext)              \
    X(clSetKernelArg)               \
    X(clWaitForEvents)

struct opencl_functions {
#define DECLARE(name) __typeof__(name) *(name);
    OPENCL_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* Filled by the first opencl_list that finds the loader. */
extern struct opencl_functions opencl;

/* A device as the driver lists it. */
struct opencl_hardware {
    cl_platform_id platform;
    cl_device_id id;
    struct device_info info;
    struct launch_limits limits;
    bool has_compiler, divides_exactly;
    bool is_pocl_cpu;
};

struct opencl_device {
    struct opencl_hardware hardware;
    size_t index;
    cl_context context;
    bool is_own_context;
    cl_command_queue queue;
    atomic_bool is_lost;
};

enum {
    MAX_KNOWN_GROUPS = 32 /* of an entry; one that is forgotten is only checked again */
};

struct opencl_entry {
    struct opencl_entry *next;
    cl_kernel kernel;
    cl_uint argument_count;
    struct launch_limits limits;
    pthread_mutex_t lock; /* a kernel holds its arguments from the first being set to the enqueue */
    struct {
        size_t size[3];
        uint64_t grid_widths;
    } known[MAX_KNOWN_GROUPS]; /* the launches that the driver has compiled it for */
    size_t group_count;
    char name[];
};

static inline struct opencl_device *opencl_device(struct device *device)
{
    return (struct opencl_device *)device;
}

/* Explains a driver's error, and notes if the device, which may be NULL, is lost by it. */
xover_status opencl_failure(struct opencl_device *device, const char *function, cl_int error)
    __attribute__((cold));

static inline xover_status opencl_check(struct opencl_device *device, const char *function,
                                        cl_int error)
{
    return error == CL_SUCCESS ? XOVER_OK : opencl_failure(device, function, error);
}

#define OPENCL_CALL(device, function, ...) \
    opencl_check(device, #function, opencl.function(__VA_ARGS__))

/* backend.c */
bool opencl_is_own_context(size_t index, cl_context context);

/* locate.c */
xover_status opencl_locate(void *memory, size_t bytes, void **queue, struct foreign *out);

/* loader.c */
xover_status opencl_list(struct device_info devices[MAX_BACKEND_DEVICES], size_t *count);
xover_status opencl_hardware_at(size_t index, struct opencl_hardware *out);
bool opencl_index_of(cl_device_id id, size_t *index);

/* memory.c */
xover_status opencl_allocate(struct device *device, size_t bytes, void **memory);
xover_status opencl_share(struct device *device, void *host, size_t bytes, void **memory);
xover_status opencl_unshare(struct device *handle, void *queue, void *memory, size_t bytes);
void opencl_release(struct device *device, void *memory);
xover_status opencl_pin(struct device *handle, void *host, size_t bytes, void **out);
void opencl_unpin(struct device *device, void *handle);
xover_status opencl_upload(struct device *handle, void *queue, const struct transfer *transfer);
xover_status opencl_download(struct device *handle, void *queue, const struct transfer *transfer);
xover_status opencl_copy_within(struct device_rows from, struct device_rows to, size_t row_bytes,
                                size_t rows);

/* queues.c */
xover_status opencl_create_queue(struct device *handle, void **queue);
void opencl_destroy_queue(struct device *handle, void *queue);
xover_status opencl_wait(struct device *handle, void *queue);
xover_status opencl_record(struct device *handle, void *queue, void **event);
xover_status opencl_wait_event(struct device *handle, void *event);
xover_status opencl_poll_event(struct device *handle, void *event, bool *is_done);
xover_status opencl_follow(struct device *handle, void *queue, void *event);
void opencl_release_event(struct device *handle, void *event);
xover_status opencl_order(struct device *handle, void *first, void *then);

/* program.c */
xover_status opencl_build(struct device *handle, const struct program_source *source,
                          struct program **out);
xover_status opencl_find_entry(struct program *handle, const char *name, struct entry **out);
xover_status opencl_program_image(struct program *handle, void **image, size_t *bytes);
void opencl_destroy_program(struct program *handle);

/* launch.c */
const struct launch_limits *opencl_entry_limits(const struct entry *entry);
xover_status opencl_check_launch(struct device *device, struct entry *handle,
                                 const struct launch *launch);
xover_status opencl_launch(struct device *handle, void *queue, struct entry *entry_handle,
                           const struct launch *launch);

/* log.c: appends a compiler's log of `source`, with the places that its #line directives give. */
void opencl_log_append(char *text, size_t size, const char *log, const char *source);

/* pocl.c. The checks pass any other device. Each fails with XOVER_ERROR_UNAVAILABLE where PoCL
 * would abort the process, or might and the device is not forced. */
xover_status pocl_check_start(void); /* before the loader is opened */
void pocl_find_cache(void);          /* while devices are listed */
xover_status pocl_check_resources(const struct opencl_hardware *hardware);
xover_status pocl_check_signal(const struct opencl_hardware *hardware, bool is_forced);
xover_status pocl_check_linking(const struct opencl_hardware *hardware, bool is_forced); /* both */

#endif
