/* Halide as a peer for the stencils: every schedule of halide_stencils.cpp. */
#include "tools/bench/one_file/cases.h"

#include <HalideBuffer.h>

#include <algorithm>

using Step = int(halide_buffer_t *a, halide_buffer_t *b, int tasks, halide_buffer_t *out);

#define SCHEDULES(step) halide_##step##_0, halide_##step##_1, halide_##step##_2, halide_##step##_3

extern "C" Step SCHEDULES(jacobi_1d), SCHEDULES(jacobi_2d), SCHEDULES(heat_3d), SCHEDULES(fdtd_ex),
    SCHEDULES(fdtd_ey), SCHEDULES(fdtd_hz);

namespace
{

using Grid = Halide::Runtime::Buffer<double>;

Grid grid(void *data, int n, size_t rank)
{
    return Grid(static_cast<double *>(data), std::vector<int>(rank, n));
}

Contestant there_and_back(Step *step, int tasks, int n, void *const *arrays, size_t rank)
{
    const std::vector<std::pair<int, int>> inside(rank, {1, n - 2});
    Grid a = grid(arrays[0], n, rank), b = grid(arrays[1], n, rank);
    return contestant("Halide",
                      [=, into_a = a.cropped(inside), into_b = b.cropped(inside)]() mutable {
                          step(a, a, tasks, into_b);
                          step(b, b, tasks, into_a);
                      });
}

Contestant fdtd(size_t schedule, int tasks, int n, void *const *arrays)
{
    Step *const steps[][4] = {{SCHEDULES(fdtd_ey)}, {SCHEDULES(fdtd_ex)}, {SCHEDULES(fdtd_hz)}};
    Grid hz = grid(arrays[0], n, 2), ex = grid(arrays[1], n, 2), ey = grid(arrays[2], n, 2);
    Grid outputs[] = {ey.cropped(1, 1, n - 1), ex.cropped(0, 1, n - 1),
                      hz.cropped({{0, n - 1}, {0, n - 1}})};
    return contestant("Halide", [=]() mutable {
        std::fill_n(ey.data(), n, ALPHA);
        steps[0][schedule](hz, hz, tasks, outputs[0]);
        steps[1][schedule](hz, hz, tasks, outputs[1]);
        steps[2][schedule](ex, ey, tasks, outputs[2]);
    });
}

} // namespace

void add_halide_stencil(const std::string &name, int n, void *const *arrays,
                        std::vector<Contestant> &contestants)
{
    Step *const steps[][4] = {{SCHEDULES(jacobi_1d)}, {SCHEDULES(jacobi_2d)}, {SCHEDULES(heat_3d)}};
    const size_t rank = name == "jacobi-1d"   ? 1
                        : name == "jacobi-2d" ? 2
                        : name == "heat-3d"   ? 3
                                              : 0;
    const int cores = int(core_count());
    halide_set_num_threads(cores);
    for (size_t schedule = 0; schedule < 4; schedule++) {
        for (int tasks : schedule < 2 ? std::vector<int>{1} : std::vector<int>{cores, 4 * cores}) {
            if (rank)
                contestants.push_back(
                    there_and_back(steps[rank - 1][schedule], tasks, n, arrays, rank));
            else if (name == "fdtd-2d")
                contestants.push_back(fdtd(schedule, tasks, n, arrays));
        }
    }
}
