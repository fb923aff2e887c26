/* Opens the first GPU. */
#include "tools/bench/gpu/gpu.h"

/* 1 GiB an array, which is far past any cache. */
constexpr size_t STREAM_ELEMENTS = 256 << 20, REHEARSAL_ELEMENTS = 4096;

void with_gpu(const Settings &settings, const char *section,
              void (*run)(const Settings &, const Gpu &))
{
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    const bool is_simulated = driver && dlsym(driver, "sim_cuda_control");
    if (!driver || (is_simulated && !settings.rehearse) ||
        find<decltype(cuInit)>(driver, "cuInit")(0) != CUDA_SUCCESS) {
        record_remark(section, "not measured: there is no GPU");
        return;
    }
    const xover_variant &variant = add_variant(XOVER_CUDA);
    require(variant.ptx != nullptr, format("the section %s needs a build with nvcc", section));
    Gpu gpu = {};
    CUdevice device;
    CUmodule module;
    char name[128] = "";
    size_t memory_bytes;
    CUDA(cuDeviceGet, &device, 0);
    CUDA(cuDeviceGetName, name, sizeof name, device);
    CUDA(cuDeviceTotalMem_v2, &memory_bytes, device);
    CUDA(cuDevicePrimaryCtxRetain, &gpu.context, device);
    CUDA(cuCtxPushCurrent_v2, gpu.context);
    CUDA(cuModuleLoadData, &module, variant.ptx);
    CUDA(cuModuleGetFunction, &gpu.add, module, variant.launches[0].entry);

    const Context ctx(settings);
    gpu.ctx = ctx;
    gpu.name = name;
    gpu.elements = settings.rehearse ? REHEARSAL_ELEMENTS : STREAM_ELEMENTS;
    while (gpu.elements * 4 > memory_bytes / 4)
        gpu.elements /= 2;
    gpu.options.struct_size = sizeof gpu.options;
    gpu.options.keep_on_stream = true;
    CUDA(cuStreamCreate, &gpu.stream, CU_STREAM_NON_BLOCKING);
    CUDA(cuMemAlloc_v2, &gpu.in, gpu.elements * 4);
    CUDA(cuMemAlloc_v2, &gpu.out, gpu.elements * 4);
    run(settings, gpu);
    if (settings.rehearse)
        record_remark(section, "rehearsed, with the right results");
    CUDA(cuMemFree_v2, gpu.in);
    CUDA(cuMemFree_v2, gpu.out);
    CUDA(cuCtxPopCurrent_v2, &gpu.context);
}
