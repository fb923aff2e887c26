/* resize_bgr_u8 in OpenCL. */
uchar to_byte(float channel)
{
    float positive = channel > 0.0f ? channel : 0.0f; /* which a NaN is not */
    return (uchar)((positive < 1.0f ? positive : 1.0f) * 255.0f);
}

__kernel void resize_bgr(__global const float *src, ulong src_stride, __global uchar *dst,
                         ulong dst_stride, uint flip, ulong src_w, ulong src_h, ulong dst_w,
                         ulong dst_h, ulong begin, ulong end, ulong src_origin, ulong dst_origin)
{
    src -= src_origin / sizeof *src;
    dst -= dst_origin;
    ulong x = get_global_id(0);
    if (x >= dst_w)
        return;
    ulong sx = x * src_w / dst_w;
    bool aligned = ((size_t)src | src_stride) % 16 == 0;
    for (ulong y = begin + get_global_id(1); y < end; y += get_global_size(1)) {
        ulong sy = y * src_h / dst_h;
        __global const float *from = src + (flip ? src_h - 1 - sy : sy) * (src_stride / 4) + sx * 4;
        float4 pixel = aligned ? *(__global const float4 *)from : vload4(0, from);
        __global uchar *to = dst + y * dst_stride + x * 3;
        to[0] = to_byte(pixel.z);
        to[1] = to_byte(pixel.y);
        to[2] = to_byte(pixel.x);
    }
}
