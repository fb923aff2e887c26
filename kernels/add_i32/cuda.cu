/* add_i32 in CUDA. Neighbouring threads take neighbouring 16 bytes. */
typedef unsigned long long u64;

extern "C" __global__ void add(const unsigned *in, unsigned addend, unsigned *out, u64 n,
                               u64 in_place, int items)
{
    u64 first = (u64)blockIdx.x * blockDim.x * items;
    if (((u64)in | (u64)out) % 16 == 0 && first + blockDim.x * items <= n) {
        u64 i = first / 4 + threadIdx.x;
        for (int done = 0; done < items; done += 4, i += blockDim.x) {
            uint4 v = ((const uint4 *)in)[i];
            ((uint4 *)out)[i] = make_uint4(v.x + addend, v.y + addend, v.z + addend, v.w + addend);
        }
    } else {
        u64 i = first + threadIdx.x;
        for (int done = 0; done < items && i < n; done++, i += blockDim.x)
            out[i] = in[i] + addend;
    }
}
