/* Compiles PolyBench's stencils with Halide, into the current folder.
 *
 * Each step has two schedules, each serial and parallel, named STEP_0 to STEP_3. All take
 * (a, b, tasks, output), and compute whatever region the output covers. The steps of fdtd-2d update
 * their output in place. */
#include <Halide.h>

using namespace Halide;

namespace
{

const Target TARGET =
    get_host_target().with_feature(Target::NoAsserts).with_feature(Target::NoBoundsQuery);

Var x("x"), y("y"), z("z"), xi("xi"), task("task");
Param<int> tasks("tasks");

Expr real(double value)
{
    return Expr(value);
}

Expr value_of(const std::string &step, const ImageParam &a, const ImageParam &b)
{
    if (step == "jacobi_1d")
        return real(0.33333) * (a(x - 1) + a(x) + a(x + 1));
    if (step == "jacobi_2d")
        return real(0.2) * (a(x, y) + a(x - 1, y) + a(x + 1, y) + a(x, y + 1) + a(x, y - 1));
    if (step == "fdtd_ex" || step == "fdtd_ey")
        return real(0.5) * (a(x, y) - (step == "fdtd_ex" ? a(x - 1, y) : a(x, y - 1)));
    if (step == "fdtd_hz")
        return real(0.7) * (a(x + 1, y) - a(x, y) + b(x, y + 1) - b(x, y));
    const Expr here = a(x, y, z);
    return real(0.125) * (a(x, y, z + 1) - 2 * here + a(x, y, z - 1)) +
           real(0.125) * (a(x, y + 1, z) - 2 * here + a(x, y - 1, z)) +
           real(0.125) * (a(x + 1, y, z) - 2 * here + a(x - 1, y, z)) + here;
}

void compile(const std::string &step, int rank, int number)
{
    const ImageParam a(Float(64), rank), b(Float(64), rank);
    std::vector<Var> place = {x, y, z};
    place.resize(size_t(rank));
    const bool is_update = step.rfind("fdtd", 0) == 0;
    Func out;
    out(place) = is_update ? undef<double>() : value_of(step, a, b);
    if (is_update)
        out(place) -= value_of(step, a, b);
    Stage stage = is_update ? out.update() : Stage(out);
    const TailStrategy tail = is_update ? TailStrategy::GuardWithIf : TailStrategy::ShiftInwards;
    const int lanes = TARGET.natural_vector_size<double>() * (number % 2 ? 2 : 1);
    const Expr extent = out.output_buffer().dim(rank - 1).extent() / (rank == 1 ? lanes : 1);
    stage.split(x, x, xi, lanes, tail).vectorize(xi);
    if (number / 2)
        stage
            .split(place.back(), task, place.back(), (extent + tasks - 1) / tasks,
                   TailStrategy::GuardWithIf)
            .parallel(task);
    const std::string name = step + "_" + std::to_string(number);
    out.compile_to_object(name + ".o", {a, b, tasks}, "halide_" + name,
                          TARGET.with_feature(Target::NoRuntime));
}

} // namespace

int main()
{
    const std::pair<std::string, int> steps[] = {{"jacobi_1d", 1}, {"jacobi_2d", 2},
                                                 {"heat_3d", 3},   {"fdtd_ex", 2},
                                                 {"fdtd_ey", 2},   {"fdtd_hz", 2}};
    for (const auto &[step, rank] : steps)
        for (int number = 0; number < 4; number++)
            compile(step, rank, number);
}
