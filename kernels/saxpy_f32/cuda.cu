/* saxpy_f32 in CUDA. */
typedef unsigned long long u64;

extern "C" __global__ void plain(float a, const float *__restrict__ x, float *__restrict__ y, u64 n)
{
    u64 i = (u64)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = a * x[i] + y[i];
}

/* Four elements a thread, a warp apart: more loads are in flight, and each is still coalesced. */
extern "C" __global__ void unrolled(float a, const float *__restrict__ x, float *__restrict__ y,
                                    u64 n)
{
    u64 thread = (u64)blockIdx.x * blockDim.x + threadIdx.x;
    u64 first = thread / 32 * 128 + thread % 32;
    if (first + 96 < n) {
#pragma unroll
        for (int turn = 0; turn < 4; turn++)
            y[first + 32 * turn] = a * x[first + 32 * turn] + y[first + 32 * turn];
    } else {
        for (u64 i = first; i < n; i += 32)
            y[i] = a * x[i] + y[i];
    }
}
