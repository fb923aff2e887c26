/* sum_f32 in CUDA: each block sums a run of fixed length, then one block sums the blocks. */
typedef unsigned long long u64;

enum {
    WARP = 32
};

/* The block's total, in its first thread. Blocks are whole warps. */
template <typename T> static __device__ T block_total(T value)
{
    __shared__ T of_warp[WARP];
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_down_sync(~0u, value, distance);
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    if (threadIdx.x < WARP) {
        value = threadIdx.x < blockDim.x / WARP ? of_warp[threadIdx.x] : T(0);
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            value += __shfl_down_sync(~0u, value, distance);
    }
    return value;
}

static __device__ void add(float4 &sums, float4 values)
{
    sums.x += values.x;
    sums.y += values.y;
    sums.z += values.z;
    sums.w += values.w;
}

/* Both loops add in the same order, so that the sum does not depend on the array's alignment. */
extern "C" __global__ void sum_blocks(const float *__restrict__ in, float *sum, u64 n,
                                      unsigned items, float *partials)
{
    const u64 block_quads = (u64)blockDim.x * items;
    const u64 first = blockIdx.x * block_quads + threadIdx.x;
    float4 sums = make_float4(0, 0, 0, 0);
    if ((u64)in % sizeof(float4) == 0 && (blockIdx.x + 1) * block_quads * 4 <= n) {
        const float4 *quads = (const float4 *)in + first;
#pragma unroll 4
        for (unsigned item = 0; item < items; item++)
            add(sums, quads[item * blockDim.x]);
    } else {
        u64 i = first * 4;
        for (unsigned item = 0; item < items && i < n; item++, i += blockDim.x * 4)
            add(sums, make_float4(in[i], i + 1 < n ? in[i + 1] : 0, i + 2 < n ? in[i + 2] : 0,
                                  i + 3 < n ? in[i + 3] : 0));
    }
    const float total = block_total((sums.x + sums.y) + (sums.z + sums.w));
    if (threadIdx.x == 0)
        *(gridDim.x == 1 ? sum : partials + blockIdx.x) = total;
}

/* In double precision, since this is the one chain of additions that grows with n. */
extern "C" __global__ void sum_partials(const float *in, float *sum, u64 n, unsigned items,
                                        const float *partials)
{
    const u64 block_floats = (u64)blockDim.x * items * 4;
    const u64 count = (n + block_floats - 1) / block_floats;
    double total = 0;
#pragma unroll 4
    for (u64 i = threadIdx.x; i < count; i += blockDim.x)
        total += partials[i];
    total = block_total(total);
    if (threadIdx.x == 0)
        *sum = (float)total;
}
