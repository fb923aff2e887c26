/* Compiles Halide's side of the benchmark ahead of time, into the current folder.
 *
 * Each kernel has two schedules, each serial and parallel, named KERNEL_0 to KERNEL_3. All take
 * (input, tasks, dst_w, dst_h, output), and are built for this processor without Halide's checks.
 */
#include "tools/bench/job.h"

#include <Halide.h>

using namespace Halide;

namespace
{

struct Choice {
    bool alternative, parallel;
};

const Target TARGET =
    get_host_target().with_feature(Target::NoAsserts).with_feature(Target::NoBoundsQuery);
const int LANES = TARGET.natural_vector_size<float>();

Var x("x"), y("y"), c("c"), xi("xi"), yi("yi"), xo("xo"), yo("yo"), task("task");
Param<int> tasks("tasks"), dst_w("dst_w"), dst_h("dst_h");

/* Splits a loop of `extent` steps into the tasks. */
void share(Func out, const Var &loop, const Expr &extent, Choice choice)
{
    if (choice.parallel)
        out.split(loop, task, loop, (extent + tasks - 1) / tasks, TailStrategy::ShiftInwards)
            .parallel(task);
}

Func elementwise(const Expr &value, Choice choice)
{
    Func out;
    out(x) = value;
    const int step = choice.alternative ? 4 * LANES : LANES;
    out.split(x, x, xi, step).vectorize(xi);
    share(out, x, (out.output_buffer().width() + step - 1) / step, choice);
    return out;
}

Func squares(ImageParam &in, Choice choice)
{
    in = ImageParam(UInt(32), 1);
    return elementwise(cast<uint32_t>(x) * cast<uint32_t>(x), choice);
}

Func add(ImageParam &in, Choice choice)
{
    in = ImageParam(UInt(32), 1);
    return elementwise(in(x) + ADDEND, choice);
}

Func copy(ImageParam &in, Choice choice)
{
    in = ImageParam(Float(32), 2);
    Func out;
    out(x, y) = in(x, y);
    out.vectorize(x, choice.alternative ? 4 * LANES : LANES);
    share(out, y, out.output_buffer().height(), choice);
    return out;
}

/* Either gathers each channel, or converts whole pixels and then drops their alpha. */
Func resize(ImageParam &in, Choice choice)
{
    in = ImageParam(Float(32), 3);
    in.dim(0).set_extent(4).dim(1).set_stride(4);
    const Expr src_w = in.dim(1).extent(), src_h = in.dim(2).extent();
    Func out, column, rgba;
    column(x) = x * src_w / dst_w;
    const Expr sx = unsafe_promise_clamped(column(x), 0, src_w - 1);
    const Expr sy = unsafe_promise_clamped(y * src_h / dst_h, 0, src_h - 1);
    rgba(c, x, y) = cast<uint8_t>(cast<int32_t>(clamp(in(c, sx, sy), 0.0f, 1.0f) * 255.0f));
    out(c, x, y) = rgba(2 - c, x, y);
    out.output_buffer().dim(0).set_extent(3).dim(1).set_stride(3);
    column.compute_root();
    out.bound(c, 0, 3).unroll(c);
    share(out, y, dst_h, choice);
    out.specialize(out.output_buffer().dim(1).extent() >= 16).split(x, x, xi, 16).vectorize(xi);
    out.split(x, x, xi, 4).vectorize(xi);
    if (choice.alternative)
        rgba.compute_at(out, x).bound(c, 0, 4).vectorize(c).unroll(x);
    return out;
}

/* Blocks are loaded as vectors and turned in registers, as in Halide's own test of transposing. */
Func transpose(ImageParam &in, Choice choice)
{
    in = ImageParam(Float(32), 2);
    Func out, block, turned;
    block(x, y) = in(x, y);
    turned(x, y) = block(y, x);
    out(x, y) = turned(x, y);
    const int side = choice.alternative ? 8 : 16;
    const Expr tile = min(128, out.output_buffer().width());
    out.tile(x, y, xo, yo, x, y, tile, tile)
        .tile(x, y, xi, yi, side, side)
        .vectorize(xi)
        .unroll(yi);
    share(out, yo, (out.output_buffer().height() + tile - 1) / tile, choice);
    block.compute_at(out, x).vectorize(x).unroll(y);
    turned.compute_at(out, x).vectorize(y).unroll(x);
    return out;
}

Expr binomial(const Expr &a, const Expr &b, const Expr &centre, const Expr &d, const Expr &e)
{
    return a + e + (b + d) * 4 + centre * 6;
}

/* Blurs down into a row, which is given its edges so that blurring across needs no clamp. */
Func blur_down_first(const ImageParam &in, Choice choice)
{
    Func out, down;
    const RDom column(0, dst_w);
    auto row = [&](int dy) { return cast<uint16_t>(in(column, clamp(y + dy, 0, dst_h - 1))); };
    down(x, y) = undef<uint16_t>();
    down(column, y) = binomial(row(-2), row(-1), row(0), row(1), row(2));
    for (int distance : {1, 2}) {
        down(-distance, y) = down(0, y);
        down(dst_w - 1 + distance, y) = down(dst_w - 1, y);
    }
    const Expr sum =
        binomial(down(x - 2, y), down(x - 1, y), down(x, y), down(x + 1, y), down(x + 2, y));
    out(x, y) = cast<uint8_t>((sum + 128) >> 8);
    out.vectorize(x, 2 * LANES);
    share(out, y, dst_h, choice);
    down.compute_at(out, y).update(0).vectorize(column, 2 * LANES);
    for (int edge = 1; edge < down.num_update_definitions(); edge++)
        down.update(edge).unscheduled();
    down.store_at(out, choice.parallel ? task : Var::outermost());
    return out;
}

/* Blurs across into a sliding window of rows, and then down. */
Func blur_across_first(const ImageParam &in, Choice choice)
{
    Func out, wide, across;
    wide(x, y) = cast<uint16_t>(BoundaryConditions::repeat_edge(in)(x, y));
    across(x, y) =
        binomial(wide(x - 2, y), wide(x - 1, y), wide(x, y), wide(x + 1, y), wide(x + 2, y));
    const Expr sum = binomial(across(x, y - 2), across(x, y - 1), across(x, y), across(x, y + 1),
                              across(x, y + 2));
    out(x, y) = cast<uint8_t>((sum + 128) >> 8);
    out.vectorize(x, 2 * LANES);
    share(out, y, dst_h, choice);
    across.compute_at(out, y).vectorize(x, 2 * LANES);
    across.store_at(out, choice.parallel ? task : Var::outermost());
    return out;
}

Func blur(ImageParam &in, Choice choice)
{
    in = ImageParam(UInt(8), 2);
    return choice.alternative ? blur_across_first(in, choice) : blur_down_first(in, choice);
}

} // namespace

int main()
{
    const std::pair<std::string, Func (*)(ImageParam &, Choice)> kernels[] = {
        {"squares", squares},     {"add", add},  {"copy", copy}, {"resize", resize},
        {"transpose", transpose}, {"blur", blur}};
    for (const auto &[kernel, define] : kernels) {
        for (int i = 0; i < 4; i++) {
            ImageParam in;
            Func out = define(in, {i % 2 == 1, i / 2 == 1});
            for (OutputImageParam array : {OutputImageParam(in), out.output_buffer()}) {
                array.set_host_alignment(64);
                for (int axis = 0; axis < array.dimensions(); axis++)
                    array.dim(axis).set_min(0);
            }
            const std::string name = kernel + "_" + std::to_string(i);
            out.compile_to_object(name + ".o", {in, tasks, dst_w, dst_h}, "halide_" + name,
                                  TARGET.with_feature(Target::NoRuntime));
        }
    }
    compile_standalone_runtime("runtime.o", TARGET);
}
