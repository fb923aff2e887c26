/* copy_rgba_f32 in OpenCL. Pixels move as integers, which keeps every bit of a NaN. */
__kernel void copy_rgba(__global const uint *src, ulong src_stride, __global uint *dst,
                        ulong dst_stride, ulong w, ulong h)
{
    ulong x = get_global_id(0);
    if (x >= w)
        return;
    bool aligned = ((size_t)src | src_stride | (size_t)dst | dst_stride) % 16 == 0;
    for (ulong y = get_global_id(1); y < h; y += get_global_size(1)) {
        __global const uint *from = src + y * (src_stride / 4) + x * 4;
        __global uint *to = dst + y * (dst_stride / 4) + x * 4;
        if (aligned)
            *(__global uint4 *)to = *(__global const uint4 *)from;
        else
            vstore4(vload4(0, from), 0, to);
    }
}
