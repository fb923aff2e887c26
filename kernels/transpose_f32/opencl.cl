/* transpose_f32 in OpenCL. Squares are turned in local memory, so that both reads and writes run
 * along rows; its rows are one longer, so that a column lies in different banks. */
__kernel void transpose(__global const uint *src, ulong src_stride, __global uint *dst,
                        ulong dst_stride, ulong w, ulong h, __local uint *square)
{
    uint side = get_local_size(0), lane = get_local_id(0);
    ulong x = get_group_id(0) * (ulong)side;
    for (ulong y = get_group_id(1) * (ulong)side; y < h; y += get_num_groups(1) * side) {
        for (uint row = get_local_id(1); row < side; row += get_local_size(1)) {
            if (x + lane < w && y + row < h)
                square[row * (side + 1) + lane] = src[(y + row) * (src_stride / 4) + x + lane];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint row = get_local_id(1); row < side; row += get_local_size(1)) {
            if (y + lane < h && x + row < w)
                dst[(x + row) * (dst_stride / 4) + y + lane] = square[lane * (side + 1) + row];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
