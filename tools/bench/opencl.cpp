/* add_i32 written directly against OpenCL, on the first device. */
#include "tools/bench/overhead.h"

#include <xover/opencl.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace
{

void check_opencl(cl_int error)
{
    if (error != CL_SUCCESS)
        require(false, format("OpenCL failed with %d", error));
}

/* Its objects last as long as the process. */
struct Adder {
    explicit Adder(cl_device_id device)
    {
        cl_int error;
        cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &error);
        check_opencl(error);
        queue = clCreateCommandQueue(context, device, 0, &error);
        check_opencl(error);
        const xover_variant &variant = add_variant(XOVER_OPENCL);
        const char *source = variant.source;
        cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, &error);
        check_opencl(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
        kernel = clCreateKernel(program, variant.launches[0].entry, &error);
        check_opencl(error);
        for (cl_mem *array : {&in, &out}) {
            *array = clCreateBuffer(context, CL_MEM_READ_WRITE, OVERHEAD_MAX_ELEMENTS * 4, nullptr,
                                    &error);
            check_opencl(error);
        }
    }

    template <typename... Values> void set_arguments(Values... values) const
    {
        cl_uint index = 0;
        (check_opencl(clSetKernelArg(kernel, index++, sizeof values, &values)), ...);
    }

    void operator()(size_t n, const Geometry &geometry, const int32_t *host_in,
                    int32_t *host_out) const
    {
        if (host_in)
            check_opencl(
                clEnqueueWriteBuffer(queue, in, CL_FALSE, 0, n * 4, host_in, 0, nullptr, nullptr));
        set_arguments(in, OVERHEAD_ADDEND, out, cl_ulong(n), cl_ulong(0), geometry.items);
        const size_t total = geometry.groups * geometry.group_size;
        check_opencl(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &total, &geometry.group_size,
                                            0, nullptr, nullptr));
        if (host_out)
            check_opencl(
                clEnqueueReadBuffer(queue, out, CL_FALSE, 0, n * 4, host_out, 0, nullptr, nullptr));
        check_opencl(clFinish(queue));
    }

    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem in = nullptr, out = nullptr;
};

} // namespace

void bench_opencl(const Settings &settings)
{
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
        record_remark("OpenCL", "not measured: there is no device");
        return;
    }
    char name[256] = "";
    cl_device_type type = 0;
    check_opencl(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, nullptr));
    check_opencl(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr));
    const Adder adder(device);
    const Context ctx(settings);
    ByHand by_hand = {"opencl:0", nullptr, nullptr, adder};
    check(xover_buffer_wrap_opencl(ctx, adder.in, OVERHEAD_MAX_ELEMENTS * 4, 1, 0, adder.queue,
                                   &by_hand.in));
    check(xover_buffer_wrap_opencl(ctx, adder.out, OVERHEAD_MAX_ELEMENTS * 4, 1, 0, adder.queue,
                                   &by_hand.out));
    bench_overhead(settings, ctx, by_hand,
                   format("%s%s", name, type & CL_DEVICE_TYPE_CPU ? ", which is the CPU" : ""));
}
