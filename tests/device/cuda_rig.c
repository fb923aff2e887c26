/* The CUDA side of the shared tests. */
#include "src/backend/cuda/cuda.h"
#include "tests/device/rig.h"
#include "tests/sim_cuda/sim_cuda.h"

#include <dlfcn.h>

static const char source[] =
    "#define ID(axis) (blockIdx.axis * blockDim.axis + threadIdx.axis)\n"
    "#define SIZE(axis) (gridDim.axis * blockDim.axis)\n"
    "extern \"C\" __global__ void add(unsigned *data, unsigned long long n, unsigned addend) {\n"
    "    if (ID(x) < n) data[ID(x)] += addend * STEP;\n"
    "}\n"
    "extern \"C\" __global__ void place(unsigned *out) {\n"
    "    out[(ID(z) * SIZE(y) + ID(y)) * SIZE(x) + ID(x)] = ID(x) + 10 * ID(y) + 100 * ID(z);\n"
    "}\n"
    "extern \"C\" __global__ void reverse(unsigned *data) {\n"
    "    extern __shared__ unsigned group[];\n"
    "    group[threadIdx.x] = data[ID(x)];\n"
    "    __syncthreads();\n"
    "    data[ID(x)] = group[blockDim.x - 1 - threadIdx.x];\n"
    "}\n"
    "extern \"C\" __global__ void arithmetic(float *v) {\n"
    "    v[0] = v[0] * v[1] + v[2];\n"
    "    v[3] = v[3] / v[4];\n"
    "}\n";

static void *driver_symbol(const char *name)
{
    void *address = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    assert_non_null(address);
    return address;
}

static void create_application(struct application *out, size_t bytes)
{
    CUresult (*create_context)(CUcontext *, unsigned, CUdevice);
    void *address = driver_symbol("cuCtxCreate_v2");
    memcpy(&create_context, &address, sizeof address);
    CUcontext context = NULL;
    CUstream stream = NULL;
    CUdeviceptr memory = 0;
    assert_int_equal(create_context(&context, 0, cuda_device(the.device)->hardware.id), 0);
    assert_int_equal(cuda.cuStreamCreate(&stream, CU_STREAM_DEFAULT), 0);
    assert_int_equal(cuda.cuMemAlloc_v2(&memory, bytes), 0);
    assert_int_equal(cuda.cuCtxPopCurrent_v2(&context), 0);
    *out = (struct application){context, stream, (void *)(uintptr_t)memory};
}

static void destroy_application(const struct application *application)
{
    CUresult (*destroy_context)(CUcontext);
    void *address = driver_symbol("cuCtxDestroy_v2");
    memcpy(&destroy_context, &address, sizeof address);
    CUcontext context = application->context;
    assert_int_equal(cuda.cuCtxPushCurrent_v2(context), 0);
    assert_int_equal(cuda.cuMemFree_v2((uintptr_t)application->memory), 0);
    assert_int_equal(cuda.cuStreamDestroy_v2(application->queue), 0);
    assert_int_equal(cuda.cuCtxPopCurrent_v2(&context), 0);
    assert_int_equal(destroy_context(context), 0);
}

static const struct sim_cuda_control *sim(void)
{
    return driver_symbol(SIM_CUDA_CONTROL_SYMBOL);
}

static void arm_fault(uint64_t nth_call, int error, bool sticky)
{
    sim()->recover();
    sim()->inject((struct sim_cuda_fault){nth_call, NULL, error, sticky});
}

static bool fault_fired(void)
{
    return sim()->fault_fired();
}

/* A context left pushed counts too. */
static int64_t live_objects(void)
{
    struct sim_cuda_counters now = sim()->counters();
    return (int64_t)(now.live_allocations + now.live_host_allocations + now.live_modules +
                     now.live_streams + now.live_events + now.live_context_retains +
                     sim()->context_depth());
}

const struct rig rig = {
    .backend = XOVER_CUDA,
    .source = source,
    .create_application = create_application,
    .destroy_application = destroy_application,
    .arm_fault = arm_fault,
    .fault_fired = fault_fired,
    .live_objects = live_objects,
    .memory_error = CUDA_ERROR_OUT_OF_MEMORY,
    .other_error = CUDA_ERROR_UNKNOWN,
    .fatal_error = CUDA_ERROR_ILLEGAL_ADDRESS,
};
