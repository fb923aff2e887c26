/* The OpenCL side of the shared tests. */
#include "src/backend/opencl/opencl.h"
#include "tests/device/rig.h"
#include "tests/sim_opencl/sim_opencl.h"

#include <dlfcn.h>

static const char source[] =
    "__kernel void add(__global uint *data, ulong n, uint addend) {\n"
    "    if (get_global_id(0) < n) data[get_global_id(0)] += addend * STEP;\n"
    "}\n"
    "__kernel void place(__global uint *out) {\n"
    "    uint x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);\n"
    "    out[(z * get_global_size(1) + y) * get_global_size(0) + x] = x + 10 * y + 100 * z;\n"
    "}\n"
    "__kernel void reverse(__global uint *data, __local uint *group) {\n"
    "    group[get_local_id(0)] = data[get_global_id(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    data[get_global_id(0)] = group[get_local_size(0) - 1 - get_local_id(0)];\n"
    "}\n"
    "__kernel void arithmetic(__global float *v) {\n"
    "    v[0] = v[0] * v[1] + v[2];\n"
    "    v[3] = v[3] / v[4];\n"
    "}\n";

static void create_application(struct application *out, size_t bytes)
{
    cl_device_id id = opencl_device(the.device)->hardware.id;
    out->context = opencl.clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    out->queue = opencl.clCreateCommandQueue(out->context, id, 0, NULL);
    out->memory = opencl.clCreateBuffer(out->context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    assert_true(out->queue && out->memory);
}

static void destroy_application(const struct application *application)
{
    assert_int_equal(opencl.clReleaseMemObject(application->memory), CL_SUCCESS);
    assert_int_equal(opencl.clReleaseCommandQueue(application->queue), CL_SUCCESS);
    assert_int_equal(opencl.clReleaseContext(application->context), CL_SUCCESS);
}

static const struct sim_opencl_control *sim(void)
{
    void *icd = dlopen(SIM_OPENCL_LIBRARY, RTLD_NOW);
    assert_non_null(icd);
    return dlsym(icd, SIM_OPENCL_CONTROL_SYMBOL);
}

static void arm_fault(uint64_t nth_call, int error, bool sticky)
{
    sim()->inject((struct sim_opencl_fault){nth_call, NULL, error, sticky});
}

static bool fault_fired(void)
{
    return sim()->fault_fired();
}

static int64_t live_objects(void)
{
    return sim()->live_objects();
}

const struct rig rig = {
    .backend = XOVER_OPENCL,
    .source = source,
    .create_application = create_application,
    .destroy_application = destroy_application,
    .arm_fault = arm_fault,
    .fault_fired = fault_fired,
    .live_objects = live_objects,
    .memory_error = CL_MEM_OBJECT_ALLOCATION_FAILURE,
    .other_error = CL_INVALID_OPERATION,
    .fatal_error = CL_OUT_OF_RESOURCES, /* as NVIDIA's driver reports a kernel's fault */
};
