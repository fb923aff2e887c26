/* index_squares_i32 in CUDA. Neighbouring threads write neighbouring 16 bytes. */
typedef unsigned long long u64;

extern "C" __global__ void index_squares(unsigned *out, u64 n, u64 begin, u64 end, u64 out_origin,
                                         int items)
{
    out -= out_origin / sizeof *out;
    u64 first = begin + (u64)blockIdx.x * blockDim.x * items;
    if ((u64)(out + first) % 16 == 0 && first + blockDim.x * items <= end) {
        u64 i = first + threadIdx.x * 4;
        for (int done = 0; done < items; done += 4, i += blockDim.x * 4) {
            unsigned a = (unsigned)i, b = a + 1, c = a + 2, d = a + 3;
            *(uint4 *)(out + i) = make_uint4(a * a, b * b, c * c, d * d);
        }
    } else {
        u64 i = first + threadIdx.x;
        for (int done = 0; done < items && i < end; done++, i += blockDim.x)
            out[i] = (unsigned)i * (unsigned)i;
    }
}
