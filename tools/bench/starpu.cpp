/* StarPU as a peer: one synchronous task that squares 1,024 integers already registered with it. */
#include "tools/bench/bench.h"

#include <starpu.h>

namespace
{

constexpr uint32_t COUNT = 1024;

void squares(void *buffers[], void *)
{
    auto *out = reinterpret_cast<uint32_t *>(STARPU_VECTOR_GET_PTR(buffers[0]));
    for (uint32_t i = 0; i < COUNT; i++)
        out[i] = i * i;
}

} // namespace

void bench_starpu(const Settings &settings)
{
    /* Its workers never sleep, so it is faster when they leave the caller a core. */
    setenv("STARPU_SILENT", "1", 1);
    setenv("STARPU_HOME", STARPU_FOLDER, 1);
    starpu_conf configuration;
    starpu_conf_init(&configuration);
    configuration.ncpus = 1;
    configuration.ncuda = configuration.nopencl = 0;
    require(starpu_init(&configuration) == 0, "StarPU did not start");

    starpu_codelet codelet;
    starpu_codelet_init(&codelet);
    codelet.cpu_funcs[0] = squares;
    codelet.nbuffers = 1;
    codelet.modes[0] = STARPU_W;
    std::vector<int32_t> theirs(COUNT), ours(COUNT);
    starpu_data_handle_t handle;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, uintptr_t(theirs.data()), COUNT,
                                sizeof(int32_t));

    const Context ctx(settings);
    auto submit = [&] {
        starpu_task *task = starpu_task_create();
        task->cl = &codelet;
        task->handles[0] = handle;
        task->synchronous = 1;
        if (starpu_task_submit(task) != 0)
            require(false, "StarPU refused a task");
    };
    Contestant starpu = contestant("StarPU", submit);
    starpu.enter = starpu_resume;
    starpu.leave = starpu_pause;
    starpu_pause();
    std::vector<Contestant> contestants = {
        contestant("xover", [&] { check(xover_index_squares_i32(ctx, COUNT, ours.data())); }),
        starpu};
    race(contestants);
    starpu_resume();
    starpu_data_unregister(handle);
    starpu_shutdown();
    require(theirs == ours, "StarPU and xover disagree");
    record_remark("squaring 1,024 integers, whole call",
                  "xover " + format_time(team_ns(contestants, "xover")) + ", StarPU " +
                      format_time(team_ns(contestants, "StarPU")));
}
