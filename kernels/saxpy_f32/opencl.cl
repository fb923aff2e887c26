/* saxpy_f32 in OpenCL. */
__kernel void plain(float a, __global const float *restrict x, __global float *restrict y, ulong n)
{
    ulong i = get_global_id(0);
    if (i < n)
        y[i] = a * x[i] + y[i];
}

/* Four elements a work-item, 32 apart: more loads are in flight, and each is still coalesced. */
__kernel void unrolled(float a, __global const float *restrict x, __global float *restrict y,
                       ulong n)
{
    ulong first = get_global_id(0) / 32 * 128 + get_global_id(0) % 32;
    if (first + 96 < n) {
#pragma unroll
        for (int turn = 0; turn < 4; turn++)
            y[first + 32 * turn] = a * x[first + 32 * turn] + y[first + 32 * turn];
    } else {
        for (ulong i = first; i < n; i += 32)
            y[i] = a * x[i] + y[i];
    }
}
