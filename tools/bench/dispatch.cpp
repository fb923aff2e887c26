/* What a typed call costs over calling the variant that it chooses. */
#include "tools/bench/bench.h"

#include <time.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <future>
#include <memory>
#include <random>

namespace
{

constexpr size_t ROUNDS = 41, CALLS_A_TURN = 20000, NEW_SHAPES = 1024, MANY_THREADS = 8;

using Shape = std::array<uint64_t, 4>;

struct Arrays {
    alignas(64) float in[8192] = {};
    alignas(64) float out[8192] = {};
};

/* A kernel's typed call, and the same call as its variants take it. */
struct Squares {
    static constexpr auto kernel = xover_index_squares_i32_kernel;
    static xover_status call(xover_context *ctx, const Shape &s, Arrays &a)
    {
        return xover_index_squares_i32(ctx, s[0], reinterpret_cast<int32_t *>(a.out));
    }
    static size_t bind(const Shape &s, Arrays &a, xover_value *arguments)
    {
        arguments[0] = xover_array(a.out);
        return s[0];
    }
};

struct Add {
    static constexpr auto kernel = xover_add_i32_kernel;
    static xover_status call(xover_context *ctx, const Shape &s, Arrays &a)
    {
        return xover_add_i32(ctx, s[0], reinterpret_cast<int32_t *>(a.in), 1,
                             reinterpret_cast<int32_t *>(a.out));
    }
    static size_t bind(const Shape &s, Arrays &a, xover_value *arguments)
    {
        arguments[0] = xover_array(a.in);
        arguments[1] = xover_i32(1);
        arguments[2] = xover_array(a.out);
        return s[0];
    }
};

struct Copy {
    static constexpr auto kernel = xover_copy_rgba_f32_kernel;
    static xover_status call(xover_context *ctx, const Shape &s, Arrays &a)
    {
        return xover_copy_rgba_f32(ctx, s[0], s[1], a.in, s[0] * 16, a.out, s[0] * 16);
    }
    static size_t bind(const Shape &s, Arrays &a, xover_value *arguments)
    {
        arguments[0] = xover_rows(a.in, s[0] * 16);
        arguments[1] = xover_rows(a.out, s[0] * 16);
        return s[0] * s[1];
    }
};

struct Resize {
    static constexpr auto kernel = xover_resize_bgr_u8_kernel;
    static xover_status call(xover_context *ctx, const Shape &s, Arrays &a)
    {
        return xover_resize_bgr_u8(ctx, s[0], s[1], a.in, s[0] * 16, s[2], s[3],
                                   reinterpret_cast<uint8_t *>(a.out), s[2] * 3, false);
    }
    static size_t bind(const Shape &s, Arrays &a, xover_value *arguments)
    {
        arguments[0] = xover_rows(a.in, s[0] * 16);
        arguments[1] = xover_rows(a.out, s[2] * 3);
        arguments[2] = xover_u32(0);
        return s[3];
    }
};

/* The chosen variant's function, with everything that it takes already laid out. */
struct Direct {
    void (*function)(const xover_work *, size_t, size_t);
    size_t items;
    xover_work work;
    xover_value arguments[3];
    int64_t parameters[XOVER_MAX_PARAMETERS];
};

template <typename Kernel>
void prepare(xover_context *ctx, const Shape &shape, Arrays &arrays, Direct &out)
{
    xover_decision decision = {};
    decision.struct_size = sizeof decision;
    check(xover_check(ctx, Kernel::kernel()));
    check(xover_decide(ctx, Kernel::kernel(), shape.data(), nullptr, nullptr, &decision));
    require(strcmp(decision.device, "cpu") == 0, "a tiny call was not given to the CPU");
    memcpy(out.parameters, decision.parameters, sizeof out.parameters);
    out.function = Kernel::kernel()->variants[decision.variant].function;
    out.items = Kernel::bind(shape, arrays, out.arguments);
    out.work = {};
    out.work.shape = shape.data();
    out.work.arguments = out.arguments;
    out.work.parameters = out.parameters;
}

/* Of this thread alone, so that having more threads than cores does not count as slowness. */
double thread_ns()
{
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return double(now.tv_sec) * 1e9 + double(now.tv_nsec);
}

struct Times {
    double typed_ns, direct_ns;
};

template <typename Kernel> Times time_repeated(xover_context *ctx, Shape shape)
{
    auto arrays = std::make_unique<Arrays>();
    Direct direct;
    prepare<Kernel>(ctx, shape, *arrays, direct);
    std::vector<double> typed_ns, direct_ns;
    for (size_t round = 0; round < ROUNDS; round++) {
        const double start_ns = thread_ns();
        for (size_t i = 0; i < CALLS_A_TURN; i++)
            check(Kernel::call(ctx, shape, *arrays));
        const double middle_ns = thread_ns();
        for (size_t i = 0; i < CALLS_A_TURN; i++)
            direct.function(&direct.work, 0, direct.items);
        direct_ns.push_back((thread_ns() - middle_ns) / CALLS_A_TURN);
        typed_ns.push_back((middle_ns - start_ns) / CALLS_A_TURN);
    }
    return {median(typed_ns), median(direct_ns)};
}

double print_times(const char *kernel, const std::string &calls, Times times)
{
    const double overhead_ns = times.typed_ns - times.direct_ns;
    print_row({kernel, calls, format_time(times.typed_ns), format_time(times.direct_ns),
               format("%.1f ns", overhead_ns)});
    return overhead_ns;
}

/* The threads share one context; the slowest of them is reported. */
template <typename Kernel>
double repeated(xover_context *ctx, const Shape &shape, const char *name, size_t threads)
{
    std::vector<std::future<Times>> results;
    for (size_t i = 0; i < threads; i++)
        results.push_back(std::async(std::launch::async, time_repeated<Kernel>, ctx, shape));
    Times worst = {0, 1e9};
    for (auto &result : results) {
        const Times times = result.get();
        if (times.typed_ns - times.direct_ns > worst.typed_ns - worst.direct_ns)
            worst = times;
    }
    return print_times(Kernel::kernel()->name,
                       threads == 1 ? name : format("%s, %zu threads", name, threads), worst);
}

/* What `call` adds to a plain call of add_i32 on the same memory, the two taking turns. */
template <typename Call>
double added_ns(xover_context *ctx, const char *name, Arrays &arrays, Call call)
{
    std::vector<double> plain_ns, other_ns;
    for (size_t round = 0; round < ROUNDS; round++) {
        const double start_ns = thread_ns();
        for (size_t i = 0; i < CALLS_A_TURN; i++)
            check(call());
        const double middle_ns = thread_ns();
        for (size_t i = 0; i < CALLS_A_TURN; i++)
            check(Add::call(ctx, {1024}, arrays));
        plain_ns.push_back((thread_ns() - middle_ns) / CALLS_A_TURN);
        other_ns.push_back((middle_ns - start_ns) / CALLS_A_TURN);
    }
    return print_times("add_i32", name, {median(other_ns), median(plain_ns)});
}

/* Every round opens a new context, and calls it once for each shape, in a random order. */
template <typename Kernel> double never_seen(const Settings &settings, Shape (*shape_of)(uint64_t))
{
    auto arrays = std::make_unique<Arrays>();
    std::vector<Shape> shapes;
    for (size_t i = 0; i < NEW_SHAPES; i++)
        shapes.push_back(shape_of(i));
    std::shuffle(shapes.begin(), shapes.end(), std::mt19937(1));
    std::vector<Direct> directs(NEW_SHAPES);
    const Context first(settings);
    for (size_t i = 0; i < NEW_SHAPES; i++)
        prepare<Kernel>(first, shapes[i], *arrays, directs[i]);
    std::vector<double> typed_ns, direct_ns;
    for (size_t round = 0; round < ROUNDS; round++) {
        const Context ctx(settings);
        check(Kernel::call(ctx, shape_of(NEW_SHAPES), *arrays)); /* which binds the kernel */
        const double start_ns = now_ns();
        for (const Shape &shape : shapes)
            check(Kernel::call(ctx, shape, *arrays));
        const double middle_ns = now_ns();
        for (const Direct &direct : directs)
            direct.function(&direct.work, 0, direct.items);
        direct_ns.push_back((now_ns() - middle_ns) / NEW_SHAPES);
        typed_ns.push_back((middle_ns - start_ns) / NEW_SHAPES);
    }
    return print_times(Kernel::kernel()->name, "a new shape each",
                       {median(typed_ns), median(direct_ns)});
}

/* Half the stages make tiles, and the rest use them. Reading the database again is a cause to place
 * the pipeline anew, so a run after that, less a run without, is the time to place it. */
double placement_ns(xover_context *ctx)
{
    constexpr size_t STAGES = 256, TILES = STAGES / 2, ELEMENTS = 1024;
    xover_call_options stage = {};
    stage.struct_size = sizeof stage;
    check(xover_pipeline_create(ctx, &stage.pipeline));
    std::vector<xover_buffer *> buffers(STAGES + 1);
    for (xover_buffer *&buffer : buffers)
        check(xover_buffer_create(ctx, ELEMENTS * sizeof(int32_t), 1, &buffer));
    for (size_t i = 0; i < STAGES; i++)
        check(xover_add_i32_with(ctx, ELEMENTS,
                                 xover_in_buffer(buffers[i < TILES ? 0 : i - TILES + 1]), 1,
                                 xover_in_buffer(buffers[i + 1]), &stage));
    std::vector<double> differences_ns;
    for (size_t round = 0; round < ROUNDS; round++) {
        check(xover_reload(ctx));
        check(xover_check(ctx, xover_add_i32_kernel())); /* which builds the kernel's model */
        const double start_ns = now_ns();
        check(xover_pipeline_run(stage.pipeline, nullptr));
        const double middle_ns = now_ns();
        check(xover_pipeline_run(stage.pipeline, nullptr));
        differences_ns.push_back(middle_ns - start_ns - (now_ns() - middle_ns));
    }
    return median(differences_ns);
}

void record_overhead(const std::string &what, std::initializer_list<double> overheads_ns,
                     double target_ns)
{
    const double worst_ns = std::max(overheads_ns);
    record("dispatch, " + what, format("%.1f ns at worst", worst_ns),
           format("at most %.0f ns", target_ns), worst_ns <= target_ns);
}

void bench_options_and_buffers(xover_context *ctx)
{
    constexpr size_t N = 1024;
    auto arrays = std::make_unique<Arrays>();
    xover_value in = xover_array(arrays->in), out = xover_array(arrays->out);
    xover_call_options options = {};
    options.struct_size = sizeof options;
    const xover_call_options *given = &options;
    auto call = [&] { return xover_add_i32_with(ctx, N, in, 1, out, given); };
    print_table("Options and buffers",
                {"kernel", "with", "that call", "a plain call", "difference"});
    record_overhead("added by options", {added_ns(ctx, "empty options", *arrays, call)}, 30);
    given = nullptr;
    in = out = xover_array(nullptr);
    check(xover_buffer_wrap(ctx, arrays->in, N * sizeof(int32_t), 1, 0, &in.buffer));
    check(xover_buffer_wrap(ctx, arrays->out, N * sizeof(int32_t), 1, 0, &out.buffer));
    record_overhead("added by buffers", {added_ns(ctx, "two buffers", *arrays, call)}, 30);
    check(xover_buffer_destroy(in.buffer));
    check(xover_buffer_destroy(out.buffer));
    in = xover_array(arrays->in);
    out = xover_array(arrays->out);
    options.device = "cpu";
    given = &options;
    record_overhead("added by options that force the CPU",
                    {added_ns(ctx, "a forced device", *arrays, call)}, 30);
}

} // namespace

void bench_dispatch(const Settings &settings)
{
    const Context ctx(settings);
    print_table("Dispatch", {"kernel", "calls", "typed call", "variant alone", "difference"});
    for (size_t threads : {size_t(1), MANY_THREADS}) {
        record_overhead(threads == 1 ? "repeated shape"
                                     : format("repeated shape, %zu threads", threads),
                        {repeated<Squares>(ctx, {1024}, "n=1024", threads),
                         repeated<Add>(ctx, {1024}, "n=1024", threads),
                         repeated<Copy>(ctx, {16, 16}, "16x16", threads),
                         repeated<Resize>(ctx, {48, 12, 16, 4}, "48x12 to 16x4", threads)},
                        12);
    }
    auto line = [](uint64_t i) { return Shape{i + 1}; };
    auto image = [](uint64_t i) { return Shape{i % 32 + 1, i / 32 + 1}; };
    auto two_images = [](uint64_t i) {
        return Shape{i % 8 + 40, i / 8 % 8 + 9, i / 64 % 4 + 16, i / 256 + 3};
    };
    record_overhead("a shape never seen, one dimension",
                    {never_seen<Squares>(settings, line), never_seen<Add>(settings, line)}, 80);
    record_overhead("a shape never seen, several dimensions",
                    {never_seen<Copy>(settings, image), never_seen<Resize>(settings, two_images)},
                    250);
    bench_options_and_buffers(ctx);
    const double placing_ns = placement_ns(ctx);
    record("placing a pipeline of 256 stages", format_time(placing_ns), "at most 1 ms",
           placing_ns <= 1e6);
}
