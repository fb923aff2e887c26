/* histogram_u8 in CUDA: blocks count in shared memory, then add their bins to the result. */
typedef unsigned long long u64;

enum {
    BINS = 256
};

extern "C" __global__ void clear_counts(const unsigned char *in, u64 *counts, u64 n,
                                        unsigned copies)
{
    counts[threadIdx.x] = 0;
}

static __device__ void count_word(unsigned *bins, unsigned copies, unsigned word)
{
#pragma unroll
    for (int shift = 0; shift < 32; shift += 8)
        atomicAdd(&bins[(word >> shift & 0xff) * copies], 1u);
}

static __device__ void count_chunk(unsigned *bins, unsigned copies, uint4 chunk)
{
    const unsigned byte = chunk.x & 0xff, repeated = byte * 0x01010101u;
    if (chunk.x == repeated && chunk.y == repeated && chunk.z == repeated && chunk.w == repeated) {
        atomicAdd(&bins[byte * copies], (unsigned)sizeof chunk);
        return;
    }
    count_word(bins, copies, chunk.x);
    count_word(bins, copies, chunk.y);
    count_word(bins, copies, chunk.z);
    count_word(bins, copies, chunk.w);
}

/* A bin's copies lie side by side, and a thread uses the copy of its lane: with 32 of them, no two
 * threads of a warp meet in one bank, whatever the data. `copies` is a power of two. */
extern "C" __global__ void count_blocks(const unsigned char *__restrict__ in, u64 *counts, u64 n,
                                        unsigned copies)
{
    extern __shared__ unsigned shared_bins[];
    for (unsigned i = threadIdx.x; i < BINS * copies; i += blockDim.x)
        shared_bins[i] = 0;
    __syncthreads();

    unsigned *bins = shared_bins + (threadIdx.x & (copies - 1));
    const u64 head = min(n, -(u64)in % sizeof(uint4));
    const u64 chunks = (n - head) / sizeof(uint4), tail = head + chunks * sizeof(uint4);
    const u64 thread = (u64)blockIdx.x * blockDim.x + threadIdx.x;
    const u64 threads = (u64)gridDim.x * blockDim.x;
    for (u64 i = thread; i < chunks; i += threads)
        count_chunk(bins, copies, ((const uint4 *)(in + head))[i]);
    if (thread < head)
        atomicAdd(&bins[in[thread] * copies], 1u);
    if (tail + thread < n)
        atomicAdd(&bins[in[tail + thread] * copies], 1u);
    __syncthreads();

    for (unsigned bin = threadIdx.x; bin < BINS; bin += blockDim.x) {
        unsigned count = 0;
        for (unsigned copy = 0; copy < copies; copy++) /* staggered, to spread over the banks */
            count += shared_bins[bin * copies + ((bin + copy) & (copies - 1))];
        if (count)
            atomicAdd(&counts[bin], (u64)count);
    }
}
