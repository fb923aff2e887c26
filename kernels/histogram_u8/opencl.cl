/* histogram_u8 in OpenCL: groups count in local memory, then add their bins to the result. */
#define BINS 256

__kernel void clear_counts(__global const uchar *in, __global ulong *counts, ulong n, uint copies)
{
    counts[get_global_id(0)] = 0;
}

void count_word(__local uint *bins, uint copies, uint word)
{
    for (int shift = 0; shift < 32; shift += 8)
        atomic_inc(&bins[(word >> shift & 0xff) * copies]);
}

void count_chunk(__local uint *bins, uint copies, uint4 chunk)
{
    const uint byte = chunk.x & 0xff;
    if (all(chunk == byte * 0x01010101u)) {
        atomic_add(&bins[byte * copies], (uint)sizeof chunk);
        return;
    }
    count_word(bins, copies, chunk.x);
    count_word(bins, copies, chunk.y);
    count_word(bins, copies, chunk.z);
    count_word(bins, copies, chunk.w);
}

/* 64-bit atomics are optional in OpenCL, so whoever wraps the low half carries into the high. */
void add_count(__global ulong *total, uint count)
{
    __global uint *low = (__global uint *)total, *high = low + 1;
    if (atomic_add(low, count) > UINT_MAX - count)
        atomic_inc(high);
}

/* A bin's copies lie side by side, and neighbouring items use different ones, so that they seldom
 * meet in one bank, whatever the data. `copies` is a power of two. */
__kernel void count_blocks(__global const uchar *restrict in, __global ulong *counts, ulong n,
                           uint copies, __local uint *local_bins)
{
    const uint lane = get_local_id(0), width = get_local_size(0);
    for (uint i = lane; i < BINS * copies; i += width)
        local_bins[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    __local uint *bins = local_bins + (lane & (copies - 1));
    const ulong head = min(n, (ulong)(-(size_t)in % sizeof(uint4)));
    const ulong chunks = (n - head) / sizeof(uint4), tail = head + chunks * sizeof(uint4);
    const ulong item = get_global_id(0);
    for (ulong i = item; i < chunks; i += get_global_size(0))
        count_chunk(bins, copies, ((__global const uint4 *)(in + head))[i]);
    if (item < head)
        atomic_inc(&bins[in[item] * copies]);
    if (tail + item < n)
        atomic_inc(&bins[in[tail + item] * copies]);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint bin = lane; bin < BINS; bin += width) {
        uint count = 0;
        for (uint copy = 0; copy < copies; copy++) /* staggered, to spread over the banks */
            count += local_bins[bin * copies + ((bin + copy) & (copies - 1))];
        if (count)
            add_count(&counts[bin], count);
    }
}
