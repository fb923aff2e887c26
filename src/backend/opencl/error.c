/* Puts OpenCL's error codes into words and statuses. */
#include "src/backend/opencl/opencl.h"

#define ROW(code, status)   \
    {                       \
#code, code, status \
    }

static const struct {
    const char *name;
    cl_int code;
    xover_status status;
} errors[] = {
    /* Drivers allocate late, so a copy or a launch can be the first to run out of memory. */
    ROW(CL_MEM_OBJECT_ALLOCATION_FAILURE, XOVER_ERROR_MEMORY),
    ROW(CL_OUT_OF_RESOURCES, XOVER_ERROR_MEMORY),
    ROW(CL_OUT_OF_HOST_MEMORY, XOVER_ERROR_MEMORY),
    ROW(CL_INVALID_BUFFER_SIZE, XOVER_ERROR_MEMORY),
    ROW(CL_COMPILER_NOT_AVAILABLE, XOVER_ERROR_UNAVAILABLE),
    ROW(CL_INVALID_WORK_GROUP_SIZE, XOVER_ERROR_UNAVAILABLE),
    ROW(CL_INVALID_WORK_ITEM_SIZE, XOVER_ERROR_UNAVAILABLE),
    ROW(CL_INVALID_GLOBAL_WORK_SIZE, XOVER_ERROR_UNAVAILABLE),
    ROW(CL_DEVICE_NOT_AVAILABLE, XOVER_ERROR_DEVICE),
    ROW(CL_BUILD_PROGRAM_FAILURE, XOVER_ERROR_DEVICE),
    ROW(CL_MAP_FAILURE, XOVER_ERROR_DEVICE),
    ROW(CL_INVALID_VALUE, XOVER_ERROR_DEVICE),
    ROW(CL_INVALID_DEVICE, XOVER_ERROR_DEVICE),
    ROW(CL_INVALID_CONTEXT, XOVER_ERROR_DEVICE),
    ROW(CL_INVALID_COMMAND_QUEUE, XOVER_ERROR_DEVICE),
    ROW(CL_INVALID_MEM_OBJECT, XOVER_ERROR_DEVICE),
    ROW(CL_INVALID_BINARY, XOVER_ERROR_DEVICE),
    ROW(CL_INVALID_BUILD_OPTIONS, XOVER_ERROR_DEVICE),
    ROW(CL_INVALID_KERNEL_ARGS, XOVER_ERROR_DEVICE),
    ROW(CL_INVALID_OPERATION, XOVER_ERROR_DEVICE),
};

xover_status opencl_failure(struct opencl_device *device, const char *function, cl_int error)
{
    if (device && error == CL_DEVICE_NOT_AVAILABLE)
        atomic_store(&device->is_lost, true);
    for (size_t i = 0; i < XOVER_COUNT(errors); i++)
        if (errors[i].code == error)
            return fail(errors[i].status, "%s failed with %s (%d)", function, errors[i].name,
                        error);
    return fail(XOVER_ERROR_DEVICE, "%s failed with OpenCL error %d", function, error);
}
