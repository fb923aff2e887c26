/* Halide as a peer: every schedule of halide_pipelines.cpp, the parallel ones at two grains. */
#include "tools/bench/job.h"

#include <HalideBuffer.h>

using Pipeline = int(halide_buffer_t *in, int tasks, int dst_w, int dst_h, halide_buffer_t *out);

#define SCHEDULES(kernel) \
    halide_##kernel##_0, halide_##kernel##_1, halide_##kernel##_2, halide_##kernel##_3

extern "C" Pipeline SCHEDULES(squares), SCHEDULES(add), SCHEDULES(copy), SCHEDULES(resize),
    SCHEDULES(transpose), SCHEDULES(blur);

namespace
{

using Buffer = Halide::Runtime::Buffer<>;

void add(std::vector<Contestant> &contestants, const Job &job,
         const std::vector<Pipeline *> &pipelines, Buffer in, Buffer out)
{
    const int cores = int(core_count()), dst_w = int(job.out_w), dst_h = int(job.out_h);
    halide_set_num_threads(cores);
    auto enter = [&](Pipeline *pipeline, int tasks) {
        contestants.push_back(
            contestant("Halide", [=]() mutable { pipeline(in, tasks, dst_w, dst_h, out); }));
    };
    for (size_t schedule = 0; schedule < 2; schedule++) {
        enter(pipelines[schedule], 1);
        enter(pipelines[2 + schedule], cores);
        enter(pipelines[2 + schedule], 4 * cores);
    }
}

} // namespace

void add_halide(const Job &job, std::vector<Contestant> &contestants)
{
    const int w = int(job.w), h = int(job.h), out_w = int(job.out_w), out_h = int(job.out_h);
    const halide_type_t u8 = halide_type_of<uint8_t>(), u32 = halide_type_of<uint32_t>(),
                        f32 = halide_type_of<float>();
    if (job.kind == Kind::SQUARES)
        add(contestants, job, {SCHEDULES(squares)}, Buffer(u32, job.in, w),
            Buffer(u32, job.out, w));
    else if (job.kind == Kind::ADD)
        add(contestants, job, {SCHEDULES(add)}, Buffer(u32, job.in, w), Buffer(u32, job.out, w));
    else if (job.kind == Kind::COPY)
        add(contestants, job, {SCHEDULES(copy)}, Buffer(f32, job.in, w * 4, h),
            Buffer(f32, job.out, w * 4, h));
    else if (job.kind == Kind::RESIZE)
        add(contestants, job, {SCHEDULES(resize)}, Buffer(f32, job.in, 4, w, h),
            Buffer(u8, job.out, 3, out_w, out_h));
    else if (job.kind == Kind::TRANSPOSE)
        add(contestants, job, {SCHEDULES(transpose)}, Buffer(f32, job.in, w, h),
            Buffer(f32, job.out, h, w));
    else if (job.kind == Kind::BLUR)
        add(contestants, job, {SCHEDULES(blur)}, Buffer(u8, job.in, w, h),
            Buffer(u8, job.out, w, h));
}
