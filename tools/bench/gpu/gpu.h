/* A real GPU, for the sections that need one. Its driver is opened at run time, since most machines
 * lack it. */
#ifndef XOVER_BENCH_GPU_GPU_H
#define XOVER_BENCH_GPU_GPU_H

#include "tools/bench/overhead.h"

#include <xover/cuda.h>

#include <cuda.h>
#include <dlfcn.h>

inline void *driver;

inline void check_cuda(int error, const char *function)
{
    if (error != 0)
        require(false, format("%s failed with %d", function, error));
}

template <typename Function> Function *find(void *library, const char *name)
{
    void *found = dlsym(library, name);
    require(found != nullptr, format("%s is missing", name));
    return reinterpret_cast<Function *>(found);
}

/* Takes the name that the driver exports, which may end in _v2. */
#define CUDA(function, ...)                                                     \
    do {                                                                        \
        static auto *const call_ = find<decltype(function)>(driver, #function); \
        check_cuda(call_(__VA_ARGS__), #function);                              \
    } while (false)

/* Its objects last as long as the process. */
struct Gpu {
    xover_context *ctx;
    std::string name;
    CUcontext context;
    CUfunction add; /* add_i32's own entry */
    CUstream stream;
    CUdeviceptr in, out;
    size_t elements;
    xover_call_options options;

    xover_buffer *wrap(CUdeviceptr array, size_t count) const
    {
        xover_buffer *buffer;
        check(xover_buffer_wrap_cuda(ctx, reinterpret_cast<void *>(array), count * 4, 1, 0, stream,
                                     &buffer));
        return buffer;
    }

    void launch_add(CUstream on, CUdeviceptr from, CUdeviceptr to, uint64_t n,
                    Geometry geometry) const
    {
        int32_t addend = OVERHEAD_ADDEND;
        uint64_t in_place = 0;
        void *arguments[] = {&from, &addend, &to, &n, &in_place, &geometry.items};
        CUDA(cuLaunchKernel, add, unsigned(geometry.groups), 1, 1, unsigned(geometry.group_size), 1,
             1, 0, on, arguments, nullptr);
    }

    void fill(CUdeviceptr array, const std::vector<float> &values) const
    {
        CUDA(cuMemcpyHtoDAsync_v2, array, values.data(), values.size() * 4, stream);
        CUDA(cuStreamSynchronize, stream);
    }

    std::vector<float> read(CUdeviceptr array, size_t count) const
    {
        std::vector<float> values(count);
        CUDA(cuMemcpyDtoHAsync_v2, values.data(), array, count * 4, stream);
        CUDA(cuStreamSynchronize, stream);
        return values;
    }
};

/* Runs a section with the first GPU's context current, or remarks that there is none. */
void with_gpu(const Settings &settings, const char *section,
              void (*run)(const Settings &, const Gpu &));

#endif
