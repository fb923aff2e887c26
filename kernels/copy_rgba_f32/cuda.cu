/* copy_rgba_f32 in CUDA. Pixels move as integers, which keeps every bit of a NaN. */
typedef unsigned long long u64;

extern "C" __global__ void copy_rgba(const char *__restrict__ src, u64 src_stride,
                                     char *__restrict__ dst, u64 dst_stride, u64 w, u64 h)
{
    u64 x = (u64)blockIdx.x * blockDim.x + threadIdx.x;
    if (x >= w)
        return;
    bool aligned = ((u64)src | src_stride | (u64)dst | dst_stride) % 16 == 0;
#pragma unroll 1
    for (u64 y = blockIdx.y * blockDim.y + threadIdx.y; y < h; y += gridDim.y * blockDim.y) {
        const char *from = src + y * src_stride + x * 16;
        char *to = dst + y * dst_stride + x * 16;
        if (aligned) {
            *(uint4 *)to = *(const uint4 *)from;
        } else {
            for (int channel = 0; channel < 4; channel++)
                ((unsigned *)to)[channel] = ((const unsigned *)from)[channel];
        }
    }
}
