/* xover inside a program on CUDA's runtime. It runs the case that it is given, or lists them. */
#include "runtime.cuh"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <thread>
#include <vector>

constexpr size_t N = 1 << 20, BYTES = 4 * N;
constexpr long long SLOW_CYCLES = 20000000; /* about 10 ms, so that a missing wait shows */

static xover_context *ctx;

__global__ void fill_slowly(int *values, int value)
{
    for (const long long start = clock64(); clock64() - start < SLOW_CYCLES;) {
    }
    for (size_t i = threadIdx.x; i < N; i += blockDim.x)
        values[i] = value;
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;
    RUNTIME(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static int *on_device()
{
    int *values;
    RUNTIME(cudaMalloc(&values, BYTES));
    return values;
}

static bool are_all(const int *values, int value)
{
    return size_t(std::count(values, values + N, value)) == N;
}

static void expect_all(const int *values, int value, cudaStream_t stream)
{
    std::vector<int> copy(N);
    RUNTIME(cudaMemcpyAsync(copy.data(), values, BYTES, cudaMemcpyDefault, stream));
    RUNTIME(cudaStreamSynchronize(stream));
    EXPECT(are_all(copy.data(), value));
}

/* The call must follow the program's kernel, wherever it runs. */
static void add_in_order(int *values, cudaStream_t stream)
{
    const xover_value array = wrap(ctx, values, BYTES, stream);
    xover_call_options options = on_gpu();
    for (const char *device : {"cuda:0", "cpu"}) {
        options.device = device;
        fill_slowly<<<1, 256, 0, stream>>>(values, 40);
        XOVER(xover_add_i32_with(ctx, N, array, 2, array, &options));
        expect_all(values, 42, stream);
    }
    XOVER(xover_buffer_destroy(array.buffer));
}

static void add_on_host(int *values, const char *device, const char *schedule)
{
    xover_call_options options = on_gpu();
    options.device = device;
    options.schedule = schedule;
    std::fill(values, values + N, 40);
    XOVER(xover_add_i32_with(ctx, N, xover_array(values), 2, xover_array(values), &options));
    EXPECT(are_all(values, 42));
}

static void add_by_every_route(int *values)
{
    for (const char *route :
         {"parts=1", "parts=8", "staging=2", "zero_copy=1", "staging=2 zero_copy=1"})
        add_on_host(values, "cuda:0", route);
}

static void each_kind_of_stream()
{
    for (cudaStream_t stream : {new_stream(), cudaStream_t(nullptr), cudaStreamPerThread})
        add_in_order(on_device(), stream);
}

static void pool_memory()
{
    int *values;
    cudaStream_t stream = new_stream();
    RUNTIME(cudaMallocAsync(&values, BYTES, stream));
    add_in_order(values, stream);
    RUNTIME(cudaFreeAsync(values, stream));
}

static void pinned_memory()
{
    int *values;
    RUNTIME(cudaMallocHost(&values, BYTES));
    add_in_order(values, new_stream());
    add_by_every_route(values);
    std::vector<int> registered(N);
    RUNTIME(cudaHostRegister(registered.data(), BYTES, cudaHostRegisterDefault));
    add_by_every_route(registered.data());
    RUNTIME(cudaHostUnregister(registered.data()));
}

static void a_captured_call()
{
    int *values = on_device();
    cudaStream_t stream = new_stream();
    const xover_value array = wrap(ctx, values, BYTES, stream);
    const xover_call_options options = on_gpu();
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    XOVER(xover_warm(ctx, xover_add_i32_kernel(), "cuda:0"));
    fill_slowly<<<1, 256, 0, stream>>>(values, 40);
    RUNTIME(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    XOVER(xover_add_i32_with(ctx, N, array, 1, array, &options));
    RUNTIME(cudaStreamEndCapture(stream, &graph));
    RUNTIME(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    RUNTIME(cudaGraphLaunch(runnable, stream));
    RUNTIME(cudaGraphLaunch(runnable, stream));
    expect_all(values, 42, stream);
}

static void a_capture_in_another_thread()
{
    int *values = on_device();
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    RUNTIME(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    fill_slowly<<<1, 256, 0, stream>>>(values, 40);
    std::thread([] { add_by_every_route(std::vector<int>(N).data()); }).join();
    RUNTIME(cudaStreamEndCapture(stream, &graph));
}

static void many_threads()
{
    std::vector<std::thread> threads;
    for (int i = 0; i < 8; i++)
        threads.emplace_back([] {
            add_in_order(on_device(), new_stream());
            add_by_every_route(std::vector<int>(N).data());
        });
    for (std::thread &thread : threads)
        thread.join();
}

static void a_forked_child()
{
    std::vector<int> values(N);
    add_by_every_route(values.data());
    int status = -1;
    const pid_t child = fork();
    if (child == 0) {
        add_on_host(values.data(), nullptr, nullptr);
        _exit(0);
    }
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    add_by_every_route(values.data());
}

static void a_reset_device()
{
    std::vector<int> values(N);
    add_by_every_route(values.data());
    RUNTIME(cudaDeviceReset());
    add_on_host(values.data(), nullptr, nullptr);
    xover_close(ctx);
    XOVER(xover_open(nullptr, &ctx));
    add_in_order(on_device(), new_stream());
}

static void an_exit_without_closing()
{
    add_by_every_route(std::vector<int>(N).data());
    exit(0);
}

/* Managed memory is not among them, since it can hang a card that others share. */
#define CASE(name)  \
    {               \
#name, name \
    }
static const struct {
    const char *name;
    void (*run)();
} CASES[] = {CASE(each_kind_of_stream),
             CASE(pool_memory),
             CASE(pinned_memory),
             CASE(a_captured_call),
             CASE(a_capture_in_another_thread),
             CASE(many_threads),
             CASE(a_forked_child),
             CASE(a_reset_device),
             CASE(an_exit_without_closing)};

int main(int argc, char **argv)
{
    for (const auto &each : CASES) {
        if (argc == 1)
            puts(each.name);
        if (argc == 1 || strcmp(argv[1], each.name) != 0)
            continue;
        XOVER(xover_open(nullptr, &ctx));
        each.run();
        xover_close(ctx);
        RUNTIME(cudaDeviceSynchronize()); /* the program's own CUDA lives on */
        return 0;
    }
    return argc != 1;
}
