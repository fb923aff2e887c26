/* What the programs on CUDA's runtime share. Any failure ends them, with its place. */
#ifndef XOVER_BENCH_GPU_RUNTIME_CUH
#define XOVER_BENCH_GPU_RUNTIME_CUH

#include <xover/cuda.h>
#include <xover/kernels.h>

#include <cstdio>
#include <cstdlib>

inline void expect_at(bool holds, const char *what, const char *cause, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s: %s\n", line, what, cause);
    exit(1);
}

#define EXPECT(condition) expect_at(condition, #condition, "it does not hold", __LINE__)

#define RUNTIME(call)                                                                  \
    do {                                                                               \
        const cudaError_t error_ = (call);                                             \
        expect_at(error_ == cudaSuccess, #call, cudaGetErrorString(error_), __LINE__); \
    } while (false)

#define XOVER(call)                                                          \
    do {                                                                     \
        const xover_status status_ = (call);                                 \
        expect_at(status_ == XOVER_OK, #call, xover_last_error(), __LINE__); \
    } while (false)

inline xover_value wrap(xover_context *ctx, void *memory, size_t bytes, cudaStream_t stream)
{
    xover_buffer *buffer;
    XOVER(xover_buffer_wrap_cuda(ctx, memory, bytes, 1, 0, stream, &buffer));
    return xover_in_buffer(buffer);
}

inline xover_call_options on_gpu()
{
    xover_call_options options = {};
    options.struct_size = sizeof options;
    options.device = "cuda:0";
    return options;
}

#endif
