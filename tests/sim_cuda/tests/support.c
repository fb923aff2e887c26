/* Opens whichever libcuda.so.1 is on the path, and compiles kernels for it with NVRTC. */
#include "support.h"

#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct driver driver;
const struct sim_cuda_control *sim;

static bool find_symbol(void *library, const char *name, void *member)
{
    void *symbol = dlsym(library, name);
    memcpy(member, &symbol, sizeof symbol);
    return symbol;
}

#define TEXT_OF(name) #name
#define FIND_MEMBER(name) assert_true(find_symbol(library, TEXT_OF(name), &driver.name));

int open_driver(void **state)
{
    (void)state;
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) {
        print_error("%s\n", dlerror());
        return -1;
    }
    DRIVER_FUNCTIONS(FIND_MEMBER)
    find_symbol(library, "cuFuncGetParamInfo", &driver.cuFuncGetParamInfo);
    find_symbol(library, "cuCtxGetId", &driver.cuCtxGetId);
    sim = dlsym(library, SIM_CUDA_CONTROL_SYMBOL);
    return 0;
}

int enter_context(void **state)
{
    CUcontext context;
    if (!driver.cuInit && open_driver(state) != 0)
        return -1;
    assert_cuda(driver.cuInit(0));
    assert_cuda(driver.cuDevicePrimaryCtxRetain(&context, 0));
    assert_cuda(driver.cuCtxPushCurrent(context));
    return 0;
}

/* A real driver may refuse these calls after a sticky error, so their results are not checked. */
int leave_context(void **state)
{
    (void)state;
    CUcontext context;
    if (sim)
        sim->recover();
    driver.cuCtxPopCurrent(&context);
    driver.cuDevicePrimaryCtxRelease(0);
    return 0;
}

int architecture_of(CUdevice device)
{
    int major, minor;
    assert_cuda(
        driver.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    assert_cuda(
        driver.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    return 10 * major + minor;
}

static void print_log(nvrtcProgram program)
{
    size_t bytes = 1;
    nvrtcGetProgramLogSize(program, &bytes);
    char *log = calloc(bytes, 1);
    if (log && nvrtcGetProgramLog(program, log) == NVRTC_SUCCESS)
        print_error("%s\n", log);
    free(log);
}

char *compile(const char *source, enum image_kind kind, int architecture)
{
    char target[32];
    snprintf(target, sizeof target, "-arch=%s_%d", kind == IMAGE_PTX ? "compute" : "sm",
             architecture);
    /* Without the last option, NVRTC 13 initialises the driver by itself. */
    const char *options[] = {target, "-lineinfo", "--fmad=false", "--no-cache"};
    int option_count = (int)COUNT_OF(options) - (CUDA_VERSION < 13000);
    nvrtcProgram program;
    assert_int_equal(nvrtcCreateProgram(&program, source, "test.cu", 0, NULL, NULL), NVRTC_SUCCESS);
    if (nvrtcCompileProgram(program, option_count, options) != NVRTC_SUCCESS) {
        print_log(program);
        fail();
    }
    size_t bytes;
    assert_int_equal((kind == IMAGE_PTX ? nvrtcGetPTXSize : nvrtcGetCUBINSize)(program, &bytes),
                     NVRTC_SUCCESS);
    char *image = malloc(bytes);
    assert_int_equal((kind == IMAGE_PTX ? nvrtcGetPTX : nvrtcGetCUBIN)(program, image),
                     NVRTC_SUCCESS);
    nvrtcDestroyProgram(&program);
    return image;
}

CUmodule load(const char *source, enum image_kind kind)
{
    CUmodule module;
    char *image = compile(source, kind, architecture_of(0));
    CUresult result = driver.cuModuleLoadData(&module, image);
    free(image);
    if (result != CUDA_SUCCESS)
        fail_msg("error %d: %s", result, sim ? sim->last_error() : "the module did not load");
    return module;
}

CUfunction function_of(CUmodule module, const char *name)
{
    CUfunction function;
    assert_cuda(driver.cuModuleGetFunction(&function, module, name));
    return function;
}

CUdeviceptr upload(const void *data, size_t bytes)
{
    CUdeviceptr address;
    assert_cuda(driver.cuMemAlloc(&address, bytes));
    assert_cuda(driver.cuMemcpyHtoD(address, data, bytes));
    return address;
}

CUresult run(CUfunction function, unsigned blocks, unsigned threads, void **arguments)
{
    assert_cuda(
        driver.cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, NULL, arguments, NULL));
    return driver.cuCtxSynchronize();
}

CUgraph end_capture(CUstream stream, size_t node_count)
{
    CUgraph graph;
    size_t count = 0;
    assert_cuda(driver.cuStreamEndCapture(stream, &graph));
    assert_cuda(driver.cuGraphGetNodes(graph, NULL, &count));
    assert_int_equal(count, node_count);
    return graph;
}

void replay(CUgraph graph, CUstream stream, int times)
{
    CUgraphExec executable;
    assert_cuda(driver.cuGraphInstantiateWithFlags(&executable, graph, 0));
    for (int i = 0; i < times; i++)
        assert_cuda(driver.cuGraphLaunch(executable, stream));
    assert_cuda(driver.cuStreamSynchronize(stream));
    assert_cuda(driver.cuGraphExecDestroy(executable));
    assert_cuda(driver.cuGraphDestroy(graph));
}

CUdeviceptr reserve_granules(const char *letters)
{
    const CUmemLocation gpu = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 0};
    const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = gpu};
    const CUmemAccessDesc access = {gpu, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr range;
    assert_cuda(driver.cuMemAddressReserve(&range, strlen(letters) * GRANULE_BYTES, 0, 0, 0));
    for (size_t i = 0; letters[i]; i++) {
        CUmemGenericAllocationHandle handle;
        if (letters[i] != 'm')
            continue;
        assert_cuda(driver.cuMemCreate(&handle, GRANULE_BYTES, &properties, 0));
        assert_cuda(driver.cuMemMap(range + i * GRANULE_BYTES, GRANULE_BYTES, 0, handle, 0));
        assert_cuda(driver.cuMemSetAccess(range + i * GRANULE_BYTES, GRANULE_BYTES, &access, 1));
        assert_cuda(driver.cuMemRelease(handle));
    }
    return range;
}

void free_granules(CUdeviceptr range, const char *letters)
{
    for (size_t i = 0; letters[i]; i++)
        if (letters[i] == 'm')
            assert_cuda(driver.cuMemUnmap(range + i * GRANULE_BYTES, GRANULE_BYTES));
    assert_cuda(driver.cuMemAddressFree(range, strlen(letters) * GRANULE_BYTES));
}
