/* An ICD that is PoCL with counters and faults. Every object of PoCL's starts with the address of
 * one table of functions, so rewriting that table catches every call. */
#include "tests/sim_opencl/sim_opencl.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

enum {
    NVIDIA_GROUP_ITEMS = 256
};

static cl_icd_dispatch pocl;
static cl_platform_id platform;
static _Atomic int64_t live_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sim_opencl_fault fault;
static bool has_fired;

static int64_t live_objects(void)
{
    return live_count;
}

static void inject(struct sim_opencl_fault next)
{
    pthread_mutex_lock(&lock);
    fault = next;
    has_fired = false;
    pthread_mutex_unlock(&lock);
}

static bool fault_fired(void)
{
    pthread_mutex_lock(&lock);
    bool result = has_fired;
    pthread_mutex_unlock(&lock);
    return result;
}

EXPORT const struct sim_opencl_control sim_opencl_control = {live_objects, inject, fault_fired};

/* The error that this call is to fail with, or CL_SUCCESS. */
static cl_int injected(const char *function)
{
    pthread_mutex_lock(&lock);
    bool counts = !fault.function || strncmp(function, fault.function, strlen(fault.function)) == 0;
    bool fails =
        (has_fired && fault.sticky) || (counts && fault.nth_call > 0 && --fault.nth_call == 0);
    has_fired = has_fired || fails;
    cl_int error = fails ? fault.error : CL_SUCCESS;
    pthread_mutex_unlock(&lock);
    return error;
}

static long number_in(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    return text && *text ? strtol(text, NULL, 10) : otherwise;
}

/* Parameters and arguments from a list of up to 14 types, so that a wrapper takes one line. */
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b
#define COUNT(...) FIFTEENTH(__VA_ARGS__, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define FIFTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, count, ...) count
#define EACH(F, ...) JOIN(EACH_, COUNT(__VA_ARGS__))(F, __VA_ARGS__)
#define EACH_1(F, type) F(type, p1)
#define EACH_2(F, type, ...) F(type, p2), EACH_1(F, __VA_ARGS__)
#define EACH_3(F, type, ...) F(type, p3), EACH_2(F, __VA_ARGS__)
#define EACH_4(F, type, ...) F(type, p4), EACH_3(F, __VA_ARGS__)
#define EACH_5(F, type, ...) F(type, p5), EACH_4(F, __VA_ARGS__)
#define EACH_6(F, type, ...) F(type, p6), EACH_5(F, __VA_ARGS__)
#define EACH_7(F, type, ...) F(type, p7), EACH_6(F, __VA_ARGS__)
#define EACH_8(F, type, ...) F(type, p8), EACH_7(F, __VA_ARGS__)
#define EACH_9(F, type, ...) F(type, p9), EACH_8(F, __VA_ARGS__)
#define EACH_10(F, type, ...) F(type, p10), EACH_9(F, __VA_ARGS__)
#define EACH_11(F, type, ...) F(type, p11), EACH_10(F, __VA_ARGS__)
#define EACH_12(F, type, ...) F(type, p12), EACH_11(F, __VA_ARGS__)
#define EACH_13(F, type, ...) F(type, p13), EACH_12(F, __VA_ARGS__)
#define EACH_14(F, type, ...) F(type, p14), EACH_13(F, __VA_ARGS__)
#define PARAMETER(type, name) type name
#define ARGUMENT(type, name) name

/* A function that returns its error, and on success changes the live objects by `change`. */
#define WRAP_ACTION(name, change, ...)                                                \
    static cl_int wrap_##name(EACH(PARAMETER, __VA_ARGS__))                           \
    {                                                                                 \
        cl_int error = (change) < 0 ? CL_SUCCESS : injected(#name);                   \
        error = error != CL_SUCCESS ? error : pocl.name(EACH(ARGUMENT, __VA_ARGS__)); \
        if (error == CL_SUCCESS)                                                      \
            live_count += (change);                                                   \
        return error;                                                                 \
    }

/* A function that returns what it makes, and its error through its last parameter. */
#define WRAP_MAKER(name, change, result, ...)                                                     \
    static result wrap_##name(EACH(PARAMETER, __VA_ARGS__), cl_int *error_out)                    \
    {                                                                                             \
        cl_int error = injected(#name);                                                           \
        void *made = error != CL_SUCCESS ? NULL : pocl.name(EACH(ARGUMENT, __VA_ARGS__), &error); \
        if (made)                                                                                 \
            live_count += (change);                                                               \
        if (error_out)                                                                            \
            *error_out = error;                                                                   \
        return made;                                                                              \
    }

typedef void (*context_notifier)(const char *, const void *, size_t, void *);
typedef void (*build_notifier)(cl_program, void *);
#define EVENTS cl_uint, const cl_event *, cl_event *
#define QUERY cl_uint, size_t, void *, size_t *
#define COPY cl_command_queue, cl_mem, cl_bool
#define RECTANGLE const size_t *, const size_t *, const size_t *, size_t, size_t, size_t, size_t

/* clang-format off */
#define WRAPPED(ACTION, MAKER)                                                                     \
    MAKER(clCreateContext, 1, cl_context, const cl_context_properties *, cl_uint,                  \
          const cl_device_id *, context_notifier, void *)                                          \
    MAKER(clCreateCommandQueue, 1, cl_command_queue, cl_context, cl_device_id, cl_bitfield)        \
    MAKER(clCreateBuffer, 1, cl_mem, cl_context, cl_mem_flags, size_t, void *)                     \
    MAKER(clCreateProgramWithSource, 1, cl_program, cl_context, cl_uint, const char **,            \
          const size_t *)                                                                          \
    MAKER(clCreateProgramWithBinary, 1, cl_program, cl_context, cl_uint, const cl_device_id *,     \
          const size_t *, const unsigned char **, cl_int *)                                        \
    MAKER(clCreateKernel, 1, cl_kernel, cl_program, const char *)                                  \
    MAKER(clEnqueueMapBuffer, 0, void *, COPY, cl_map_flags, size_t, size_t, EVENTS)               \
    ACTION(clRetainContext, 1, cl_context)                                                         \
    ACTION(clReleaseContext, -1, cl_context)                                                       \
    ACTION(clReleaseCommandQueue, -1, cl_command_queue)                                            \
    ACTION(clReleaseMemObject, -1, cl_mem)                                                         \
    ACTION(clReleaseProgram, -1, cl_program)                                                       \
    ACTION(clReleaseKernel, -1, cl_kernel)                                                         \
    ACTION(clReleaseEvent, -1, cl_event)                                                           \
    ACTION(clBuildProgram, 0, cl_program, cl_uint, const cl_device_id *, const char *,             \
           build_notifier, void *)                                                                 \
    ACTION(clSetKernelArg, 0, cl_kernel, cl_uint, size_t, const void *)                            \
    ACTION(clGetCommandQueueInfo, 0, cl_command_queue, QUERY)                                      \
    ACTION(clGetMemObjectInfo, 0, cl_mem, QUERY)                                                   \
    ACTION(clGetProgramInfo, 0, cl_program, QUERY)                                                 \
    ACTION(clGetKernelInfo, 0, cl_kernel, QUERY)                                                   \
    ACTION(clGetKernelWorkGroupInfo, 0, cl_kernel, cl_device_id, QUERY)                            \
    ACTION(clFlush, 0, cl_command_queue)                                                           \
    ACTION(clEnqueueMarkerWithWaitList, 1, cl_command_queue, EVENTS)                               \
    ACTION(clEnqueueBarrierWithWaitList, 0, cl_command_queue, EVENTS)                              \
    ACTION(clEnqueueUnmapMemObject, 0, cl_command_queue, cl_mem, void *, EVENTS)                   \
    ACTION(clEnqueueNDRangeKernel, 0, cl_command_queue, cl_kernel, cl_uint, const size_t *,        \
           const size_t *, const size_t *, EVENTS)                                                 \
    ACTION(clEnqueueReadBuffer, 0, COPY, size_t, size_t, void *, EVENTS)                           \
    ACTION(clEnqueueWriteBuffer, 0, COPY, size_t, size_t, const void *, EVENTS)                    \
    ACTION(clEnqueueReadBufferRect, 0, COPY, RECTANGLE, void *, EVENTS)                            \
    ACTION(clEnqueueWriteBufferRect, 0, COPY, RECTANGLE, const void *, EVENTS)
/* clang-format on */

WRAPPED(WRAP_ACTION, WRAP_MAKER)

static cl_int wrap_clFinish(cl_command_queue queue)
{
    cl_int error = pocl.clFinish(queue);
    return error != CL_SUCCESS ? error : injected("clFinish");
}

static cl_int wrap_clWaitForEvents(cl_uint count, const cl_event *events)
{
    cl_int error = pocl.clWaitForEvents(count, events);
    return error != CL_SUCCESS ? error : injected("clWaitForEvents");
}

static cl_int wrap_clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t bytes,
                                   void *value, size_t *needed_bytes)
{
    cl_int error = pocl.clGetDeviceInfo(device, name, bytes, value, needed_bytes);
    if (error == CL_SUCCESS && value && name == CL_DEVICE_HOST_UNIFIED_MEMORY &&
        number_in("SIM_OPENCL_OWN_MEMORY", 0))
        *(cl_bool *)value = CL_FALSE;
    return error;
}

/* Rusticl aborts unless it is given exactly one place for each device's image. */
static cl_int strict_program_info(cl_program program, cl_uint name, size_t bytes, void *value,
                                  size_t *needed_bytes)
{
    cl_uint device_count = 0;
    pocl.clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof device_count, &device_count,
                          NULL);
    if (name == CL_PROGRAM_BINARIES && value && bytes != device_count * sizeof(void *))
        abort();
    return wrap_clGetProgramInfo(program, name, bytes, value, needed_bytes);
}

static bool is_like_nvidia(void)
{
    return number_in("SIM_OPENCL_LIKE_NVIDIA", 0) != 0;
}

static cl_int limited_group_info(cl_kernel kernel, cl_device_id device, cl_uint name, size_t bytes,
                                 void *value, size_t *needed_bytes)
{
    cl_int error = wrap_clGetKernelWorkGroupInfo(kernel, device, name, bytes, value, needed_bytes);
    if (error == CL_SUCCESS && value && name == CL_KERNEL_WORK_GROUP_SIZE)
        *(size_t *)value = NVIDIA_GROUP_ITEMS;
    return error;
}

/* Names the source as NVIDIA does, and blanks its #line directives. */
static cl_program program_without_lines(cl_context context, cl_uint count, const char **parts,
                                        const size_t *lengths, cl_int *error)
{
    char *text;
    size_t bytes;
    FILE *stream = open_memstream(&text, &bytes);
    if (!stream)
        abort();
    fputs("#line 1 \"<kernel>\"\n", stream);
    for (cl_uint i = 0; i < count; i++)
        fwrite(parts[i], 1, lengths && lengths[i] ? lengths[i] : strlen(parts[i]), stream);
    fclose(stream);
    for (char *at = text; (at = strstr(at, "\n#line ")); at++)
        memset(at + 1, ' ', strcspn(at + 1, "\n"));
    cl_program program =
        wrap_clCreateProgramWithSource(context, 1, &(const char *){text}, NULL, error);
    free(text);
    return program;
}

/* PoCL starts a line with "error: ", and Clang's own order has the place first. */
static cl_int log_with_places_first(cl_program program, cl_device_id device, cl_uint name,
                                    size_t bytes, void *value, size_t *needed_bytes)
{
    static const char LABEL[] = "error: ";
    cl_int error = pocl.clGetProgramBuildInfo(program, device, name, bytes, value, needed_bytes);
    if (error != CL_SUCCESS || !value || name != CL_PROGRAM_BUILD_LOG)
        return error;
    for (char *at = value; (at = strstr(at, "error: <kernel>:")); at++) {
        size_t place_bytes = strcspn(at + strlen(LABEL), " ") + 1;
        memmove(at, at + strlen(LABEL), place_bytes);
        memcpy(at + place_bytes, LABEL, sizeof LABEL - 1);
    }
    return error;
}

static void rewrite_table(cl_icd_dispatch *table)
{
    size_t into_page = (uintptr_t)table % (size_t)sysconf(_SC_PAGESIZE);
    if (mprotect((char *)table - into_page, into_page + sizeof *table, PROT_READ | PROT_WRITE) != 0)
        abort();
    /* PoCL's table may be shorter than these headers'; it reaches at least OpenCL 1.2's last. */
    memcpy(&pocl, table, offsetof(cl_icd_dispatch, clGetExtensionFunctionAddressForPlatform));
#define REWRITE(name, ...) table->name = wrap_##name;
    WRAPPED(REWRITE, REWRITE)
    table->clFinish = wrap_clFinish;
    table->clWaitForEvents = wrap_clWaitForEvents;
    table->clGetDeviceInfo = wrap_clGetDeviceInfo;
    table->clGetProgramInfo = strict_program_info;
    if (is_like_nvidia()) {
        table->clGetKernelWorkGroupInfo = limited_group_info;
        table->clCreateProgramWithSource = program_without_lines;
        table->clGetProgramBuildInfo = log_with_places_first;
    }
}

__attribute__((constructor)) static void take_over_pocl(void)
{
    void *library = dlopen("libpocl.so.2", RTLD_NOW | RTLD_NODELETE);
    void *address = library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    if (!address)
        return;
    void *(*find)(const char *);
    cl_int (*list_platforms)(cl_uint, cl_platform_id *, cl_uint *);
    memcpy(&find, &address, sizeof address);
    address = find("clIcdGetPlatformIDsKHR");
    memcpy(&list_platforms, &address, sizeof address);
    if (list_platforms(1, &platform, NULL) == CL_SUCCESS)
        rewrite_table(*(cl_icd_dispatch **)platform);
    inject((struct sim_opencl_fault){
        .nth_call = (uint64_t)number_in("SIM_OPENCL_FAIL_CALL", 0),
        .function = getenv("SIM_OPENCL_FAIL_FUNCTION"),
        .error = (int)number_in("SIM_OPENCL_FAIL_ERROR", CL_OUT_OF_RESOURCES),
        .sticky = number_in("SIM_OPENCL_FAIL_STICKY", 0) != 0,
    });
}

static cl_int list_platform(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    if (count)
        *count = platform != NULL;
    if (platforms && capacity > 0)
        platforms[0] = platform;
    return platform ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

/* All that the loader needs an ICD to export. */
EXPORT void *clGetExtensionFunctionAddress(const char *name)
{
    __typeof__(list_platform) *list = list_platform;
    void *address = NULL;
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        memcpy(&address, &list, sizeof address);
    else if (strcmp(name, "clGetPlatformInfo") == 0)
        memcpy(&address, &pocl.clGetPlatformInfo, sizeof address);
    return address;
}
