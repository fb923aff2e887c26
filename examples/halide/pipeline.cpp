// Compiles one Halide pipeline ahead of time, with each schedule, into the current directory.
#include <Halide.h>

using namespace Halide;

namespace
{

// The mean of 3 x 3 pixels. The source has a border of one pixel.
struct Blur {
    ImageParam src{Float(32), 2, "src"};
    Var x{"x"}, y{"y"}, inner_x{"inner_x"}, inner_y{"inner_y"};
    Func across{"across"}, dst{"dst"};

    Blur()
    {
        across(x, y) = src(x, y) + src(x + 1, y) + src(x + 2, y);
        dst(x, y) = (across(x, y) + across(x, y + 1) + across(x, y + 2)) / 9;
    }

    // xover's xover_work travels to the runtime's hooks as the user context.
    void compile(const std::string &name, const Target &target)
    {
        dst.compile_to_object(
            name + ".o", {src}, name,
            target.with_feature(Target::NoRuntime).with_feature(Target::UserContext));
    }
};

void compile_for_cpu(bool is_parallel)
{
    const Target host = get_host_target();
    Blur blur;
    blur.dst.vectorize(blur.x, host.natural_vector_size<float>(), TailStrategy::GuardWithIf);
    if (is_parallel)
        blur.dst.parallel(blur.y, 32, TailStrategy::GuardWithIf);
    blur.compile(is_parallel ? "blur_parallel" : "blur_serial", host);
}

void compile_for_gpu(const std::string &name, Target::Feature api, int tile_w)
{
    Blur blur;
    blur.dst.gpu_tile(blur.x, blur.y, blur.inner_x, blur.inner_y, tile_w, 8,
                      TailStrategy::GuardWithIf);
    Target target = get_host_target().with_feature(api);
    if (api == Target::CUDA)
        target.set_feature(Target::CUDACapability50);
    blur.compile(name + std::to_string(tile_w), target);
}

} // namespace

int main()
{
    compile_for_cpu(false);
    compile_for_cpu(true);
    for (int tile_w : {8, 16, 32}) {
        compile_for_gpu("blur_opencl_", Target::OpenCL, tile_w);
        compile_for_gpu("blur_cuda_", Target::CUDA, tile_w);
    }
    compile_standalone_runtime(
        "halide_runtime.o",
        get_host_target().with_feature(Target::OpenCL).with_feature(Target::CUDA));
}
