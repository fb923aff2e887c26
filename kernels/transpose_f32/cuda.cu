/* transpose_f32 in CUDA. Squares are turned in shared memory, so that both reads and writes run
 * along rows; its rows are one longer, so that a column lies in different banks. */
typedef unsigned long long u64;

extern "C" __global__ void transpose(const char *__restrict__ src, u64 src_stride,
                                     char *__restrict__ dst, u64 dst_stride, u64 w, u64 h)
{
    extern __shared__ unsigned square[];
    unsigned side = blockDim.x, lane = threadIdx.x;
    u64 x = (u64)blockIdx.x * side;
    for (u64 y = blockIdx.y * side; y < h; y += gridDim.y * side) {
        unsigned rows = (unsigned)min((u64)side, h - y), columns = (unsigned)min((u64)side, w - x);
        if (lane < columns) {
#pragma unroll 4
            for (unsigned row = threadIdx.y; row < rows; row += blockDim.y)
                square[row * (side + 1) + lane] =
                    ((const unsigned *)(src + (y + row) * src_stride))[x + lane];
        }
        __syncthreads();
        if (lane < rows) {
#pragma unroll 4
            for (unsigned row = threadIdx.y; row < columns; row += blockDim.y)
                ((unsigned *)(dst + (x + row) * dst_stride))[y + lane] =
                    square[lane * (side + 1) + row];
        }
        __syncthreads();
    }
}
