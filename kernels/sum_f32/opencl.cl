/* sum_f32 in OpenCL: each group sums a run of fixed length, then one group sums the groups. */

/* The group's total, in its first item. The group's size is a power of two. */
float group_total(float value, __local float *values)
{
    const uint item = get_local_id(0);
    values[item] = value;
    for (uint distance = get_local_size(0) / 2; distance > 0; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < distance)
            values[item] += values[item + distance];
    }
    return values[item];
}

/* Both loops add in the same order, so that the sum does not depend on the array's alignment. */
__kernel void sum_blocks(__global const float *restrict in, __global float *sum, ulong n,
                         uint items, __global float *partials, __local float *values)
{
    const uint width = get_local_size(0);
    const ulong group = get_group_id(0), group_quads = (ulong)width * items;
    const ulong first = group * group_quads + get_local_id(0);
    float4 sums = 0.0f;
    if ((size_t)in % sizeof(float4) == 0 && (group + 1) * group_quads * 4 <= n) {
        __global const float4 *quads = (__global const float4 *)in + first;
        for (uint item = 0; item < items; item++)
            sums += quads[item * width];
    } else {
        ulong i = first * 4;
        for (uint item = 0; item < items && i < n; item++, i += width * 4)
            sums += (float4)(in[i], i + 1 < n ? in[i + 1] : 0.0f, i + 2 < n ? in[i + 2] : 0.0f,
                             i + 3 < n ? in[i + 3] : 0.0f);
    }
    const float total = group_total((sums.x + sums.y) + (sums.z + sums.w), values);
    if (get_local_id(0) == 0)
        *(get_num_groups(0) == 1 ? sum : partials + group) = total;
}

/* The one chain of additions that grows with n. Not every device has doubles, so it is compensated
 * (Kahan), except once it is infinite, when the correction would turn it into NaN. */
__kernel void sum_partials(__global const float *in, __global float *sum, ulong n, uint items,
                           __global const float *partials, __local float *values)
{
    const ulong group_floats = (ulong)get_local_size(0) * items * 4;
    const ulong count = (n + group_floats - 1) / group_floats;
    float total = 0.0f, excess = 0.0f;
    for (ulong i = get_local_id(0); i < count; i += get_local_size(0)) {
        const float term = partials[i] - excess, next = total + term;
        excess = isfinite(next) ? (next - total) - term : 0.0f;
        total = next;
    }
    total = group_total(total, values);
    if (get_local_id(0) == 0)
        *sum = total;
}
