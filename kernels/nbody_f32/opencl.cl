/* nbody_f32 in OpenCL: a group passes all bodies through local memory, a tile at a time.
 *
 * A column of the group's items shares one body, each taking a slice of every tile, so that a few
 * thousand bodies already fill a GPU. */
#pragma OPENCL FP_CONTRACT ON

float3 attraction(float3 position, float4 other, float softening_squared)
{
    const float3 d = other.xyz - position;
    const float square = d.x * d.x + d.y * d.y + d.z * d.z;
    const float inverse = rsqrt(square + softening_squared);
    return d * (square != 0.0f ? (other.w * inverse) * (inverse * inverse) : 0.0f);
}

__kernel void nbody(__global const float *restrict bodies, float softening,
                    __global float *accelerations, ulong n, ulong first_body, ulong end_body,
                    ulong origin, __local float4 *tile)
{
    const uint width = get_local_size(0), items = width * get_local_size(1);
    const uint slice = get_local_id(1) * width, item = slice + get_local_id(0);
    const ulong i = first_body + get_global_id(0);
    const float3 position = vload4(min(i, n - 1), bodies).xyz;

    float3 sum = 0.0f;
    for (ulong first = 0; first < n; first += items) {
        if (first + item < n)
            tile[item] = vload4(first + item, bodies);
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint end = i < end_body ? (uint)min(n - first, (ulong)(slice + width)) : 0;
#pragma unroll 4
        for (uint j = slice; j < end; j++)
            sum += attraction(position, tile[j], softening * softening);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    tile[item] = (float4)(sum, 0.0f);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (slice > 0 || i >= end_body)
        return;
    for (uint j = item + width; j < items; j += width)
        sum += tile[j].xyz;
    vstore3(sum, 0, accelerations + (3 * i - origin / sizeof(float)));
}
