/* resize_bgr_u8 in CUDA. */
typedef unsigned long long u64;

static __device__ unsigned char to_byte(float channel)
{
    return (unsigned char)(fminf(fmaxf(channel, 0.0f), 1.0f) * 255.0f); /* fmaxf drops a NaN */
}

extern "C" __global__ void resize_bgr(const char *__restrict__ src, u64 src_stride,
                                      unsigned char *__restrict__ dst, u64 dst_stride,
                                      unsigned flip, u64 src_w, u64 src_h, u64 dst_w, u64 dst_h,
                                      u64 begin, u64 end, u64 src_origin, u64 dst_origin)
{
    src -= src_origin;
    dst -= dst_origin;
    u64 x = (u64)blockIdx.x * blockDim.x + threadIdx.x;
    if (x >= dst_w)
        return;
    u64 sx = x * src_w / dst_w;
    bool aligned = ((u64)src | src_stride) % 16 == 0;
#pragma unroll 1
    for (u64 y = begin + blockIdx.y * blockDim.y + threadIdx.y; y < end;
         y += gridDim.y * blockDim.y) {
        u64 sy = y * src_h / dst_h;
        const float *from =
            (const float *)(src + (flip ? src_h - 1 - sy : sy) * src_stride) + sx * 4;
        float4 pixel = aligned ? *(const float4 *)from : make_float4(from[0], from[1], from[2], 0);
        unsigned char *to = dst + y * dst_stride + x * 3;
        to[0] = to_byte(pixel.z);
        to[1] = to_byte(pixel.y);
        to[2] = to_byte(pixel.x);
    }
}
