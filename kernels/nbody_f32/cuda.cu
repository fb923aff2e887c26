/* nbody_f32 in CUDA: a block passes all bodies through shared memory, a tile at a time.
 *
 * A column of the block's threads shares one body, each taking a slice of every tile, so that a
 * few thousand bodies already fill a GPU. */
typedef unsigned long long u64;

static __device__ float4 load_body(const float *__restrict__ bodies, u64 i)
{
    if ((u64)bodies % sizeof(float4) == 0)
        return ((const float4 *)bodies)[i];
    return make_float4(bodies[4 * i], bodies[4 * i + 1], bodies[4 * i + 2], bodies[4 * i + 3]);
}

/* rsqrtf would spend three more instructions on subnormal squares, whose cubes overflow anyway. */
static __device__ float inverse_root(float square)
{
    float root;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(square));
    return root;
}

static __device__ void attract(float4 &sum, float4 body, float4 other, float softening_squared)
{
    const float dx = other.x - body.x, dy = other.y - body.y, dz = other.z - body.z;
    const float square = fmaf(dz, dz, fmaf(dy, dy, dx * dx));
    const float inverse = inverse_root(square + softening_squared);
    const float pull = square != 0 ? (other.w * inverse) * (inverse * inverse) : 0;
    sum.x = fmaf(dx, pull, sum.x);
    sum.y = fmaf(dy, pull, sum.y);
    sum.z = fmaf(dz, pull, sum.z);
}

extern "C" __global__ void nbody(const float *__restrict__ bodies, float softening,
                                 float *accelerations, u64 n, u64 first_body, u64 end_body,
                                 u64 origin)
{
    extern __shared__ float4 tile[];
    const unsigned threads = blockDim.x * blockDim.y, slice = threadIdx.y * blockDim.x;
    const unsigned thread = slice + threadIdx.x;
    const u64 i = first_body + (u64)blockIdx.x * blockDim.x + threadIdx.x;
    const float4 body = load_body(bodies, min(i, n - 1));

    float4 sum = make_float4(0, 0, 0, 0);
    for (u64 first = 0; first < n; first += threads) {
        if (first + thread < n)
            tile[thread] = load_body(bodies, first + thread);
        __syncthreads();
        const unsigned end = i < end_body ? (unsigned)min(n - first, (u64)(slice + blockDim.x)) : 0;
#pragma unroll 8
        for (unsigned j = slice; j < end; j++)
            attract(sum, body, tile[j], softening * softening);
        __syncthreads();
    }

    tile[thread] = sum;
    __syncthreads();
    if (threadIdx.y > 0 || i >= end_body)
        return;
    for (unsigned j = thread + blockDim.x; j < threads; j += blockDim.x) {
        sum.x += tile[j].x;
        sum.y += tile[j].y;
        sum.z += tile[j].z;
    }
    accelerations -= origin / sizeof(float);
    accelerations[3 * i] = sum.x;
    accelerations[3 * i + 1] = sum.y;
    accelerations[3 * i + 2] = sum.z;
}
