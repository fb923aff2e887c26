/* Kernels that exercise the interpreter, and faulty ones that it must catch. */
#define KERNEL extern "C" __global__ void
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL add(int *data, int addend, unsigned long long n)
{
    if (INDEX < n)
        data[INDEX] += addend;
}

KERNEL coordinates(unsigned *out)
{
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    out[block * blockDim.x * blockDim.y * blockDim.z + thread] = block << 16 | thread;
}

KERNEL collatz_steps(unsigned *out)
{
    unsigned steps = 0;
    for (unsigned long long value = INDEX + 1; value != 1; steps++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    out[INDEX] = steps;
}

KERNEL tree_sum(const int *in, int *total)
{
    extern __shared__ int partial[];
    partial[threadIdx.x] = in[INDEX];
    for (unsigned half = blockDim.x / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        atomicAdd(total, partial[0]);
}

KERNEL across_lanes(int *out)
{
    __shared__ unsigned char bytes[64];
    int thread = threadIdx.x, *mine = out + 10 * thread;
    mine[0] = __shfl_down_sync(~0u, thread, 3);
    mine[1] = __shfl_up_sync(~0u, thread, 2, 8);
    mine[2] = __shfl_xor_sync(~0u, thread, 5);
    mine[3] = __shfl_sync(~0u, thread, 3, 16);
    mine[4] = __ballot_sync(~0u, thread % 4 == 0);
    mine[5] = __any_sync(~0u, thread == 40) + 2 * __all_sync(~0u, thread != 40);
    mine[6] = __syncthreads_count(thread < 45);
    mine[7] = __match_any_sync(~0u, thread / 8);
    mine[8] = thread % 2 ? __shfl_xor_sync(0xAAAAAAAA, thread, 2) : -1;
    bytes[thread] = thread;
    __syncwarp();
    mine[9] = bytes[thread ^ 1];
}

KERNEL atomics(int *integers, float *real)
{
    int i = INDEX;
    atomicMin(&integers[0], 5 - i);
    atomicMax(&integers[1], i - 5);
    atomicOr(&integers[2], 1 << i % 8);
    atomicInc((unsigned *)&integers[3], 99);
    for (int seen = 0, old; (old = atomicCAS(&integers[4], seen, seen + 2)) != seen;)
        seen = old;
    atomicAdd(real, 0.5f);
}

struct record {
    signed char small;
    double real;
    short table[6];
};

__constant__ int primes[4] = {2, 3, 5, 7};
__device__ int squares[4] = {0, 1, 4, 9};
__device__ int *squares_pointer = squares;

__device__ __noinline__ int read_any_space(const int *pointer, int index)
{
    if (index == 3)
        return -pointer[index];
    return pointer[index];
}

__device__ __noinline__ record scaled(record value, int factor)
{
    value.real *= factor;
    value.table[factor % 6] += value.small;
    return value;
}

KERNEL spaces_and_calls(record value, int *out)
{
    __shared__ int shared[4];
    int thread = threadIdx.x, local[4], *mine = out + 5 * thread;
    for (int i = 0; i < 4; i++)
        local[i] = thread * i;
    if (thread < 4)
        shared[thread] = 100 + thread;
    __syncthreads();
    mine[0] = read_any_space(local, thread % 4);
    mine[1] = read_any_space(shared, thread % 4);
    mine[2] = read_any_space(squares_pointer, thread % 4);
    mine[3] = primes[thread % 4];
    record result = scaled(value, thread);
    mine[4] = (int)result.real + result.table[thread % 6];
}

KERNEL reverse_vectors(const float4 *__restrict__ in, uchar4 *out)
{
    float4 value = in[INDEX];
    out[INDEX] = make_uchar4(value.w, value.z, value.y, value.x);
}

KERNEL unguarded(int *data)
{
    data[INDEX] = 1;
}

/* Correct only with both barriers. */
KERNEL reverse_twice(int *data, bool after_write, bool after_read)
{
    __shared__ int staged[64];
    int value = data[threadIdx.x];
#pragma unroll 1
    for (int round = 0; round < 2; round++) {
        staged[threadIdx.x] = value;
        if (after_write)
            __syncthreads();
        value = staged[blockDim.x - 1 - threadIdx.x];
        if (after_read)
            __syncthreads();
    }
    data[threadIdx.x] = value;
}

KERNEL parted_at_barrier(int *data)
{
    if (threadIdx.x == 0)
        __syncthreads();
    else
        data[0] = __shfl_sync(~0u, 1, 0);
}

KERNEL failed_assertion(int *data)
{
    assert(data[0] == 1);
}
