/* add_i32 in OpenCL. Neighbouring work-items take neighbouring 16 bytes. */
__kernel void add(__global const uint *in, uint addend, __global uint *out, ulong n, ulong in_place,
                  int items)
{
    ulong width = get_local_size(0);
    ulong i = get_group_id(0) * width * items + get_local_id(0) * 4;
    bool aligned = ((size_t)in | (size_t)out) % 16 == 0;
    for (int done = 0; done < items; done += 4, i += width * 4) {
        if (aligned && i + 4 <= n) {
            *(__global uint4 *)(out + i) = *(__global const uint4 *)(in + i) + addend;
        } else {
            for (ulong j = i; j < min(i + 4, n); j++)
                out[j] = in[j] + addend;
        }
    }
}
