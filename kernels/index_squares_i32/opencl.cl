/* index_squares_i32 in OpenCL. Neighbouring work-items write neighbouring 16 bytes. */
__kernel void index_squares(__global uint *out, ulong n, int items)
{
    ulong width = get_local_size(0);
    ulong i = get_group_id(0) * width * items + get_local_id(0) * 4;
    bool aligned = (size_t)out % 16 == 0;
    for (int done = 0; done < items; done += 4, i += width * 4) {
        if (aligned && i + 4 <= n) {
            uint4 indices = (uint)i + (uint4)(0, 1, 2, 3);
            *(__global uint4 *)(out + i) = indices * indices;
        } else {
            for (ulong j = i; j < min(i + 4, n); j++)
                out[j] = (uint)j * (uint)j;
        }
    }
}
