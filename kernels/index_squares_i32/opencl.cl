/* index_squares_i32 in OpenCL. Neighbouring work-items write neighbouring 16 bytes. */
__kernel void index_squares(__global uint *out, ulong n, ulong begin, ulong end, ulong out_origin,
                            int items)
{
    out -= out_origin / sizeof *out;
    ulong width = get_local_size(0);
    ulong i = begin + get_group_id(0) * width * items + get_local_id(0) * 4;
    bool aligned = (size_t)(out + begin) % 16 == 0;
    for (int done = 0; done < items; done += 4, i += width * 4) {
        if (aligned && i + 4 <= end) {
            uint4 indices = (uint)i + (uint4)(0, 1, 2, 3);
            *(__global uint4 *)(out + i) = indices * indices;
        } else {
            for (ulong j = i; j < min(i + 4, end); j++)
                out[j] = (uint)j * (uint)j;
        }
    }
}
