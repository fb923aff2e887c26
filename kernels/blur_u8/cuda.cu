/* blur_u8 in CUDA: a block stages its tile in shared memory, and blurs it across, then down.
 *
 * A row is bytes, with taps `channels` apart, and a thread works on a word of four at once. */
typedef unsigned long long u64;

__constant__ unsigned short weights_of_radius[BLUR_MAX_RADIUS + 1][BLUR_MAX_RADIUS + 1] =
    BLUR_WEIGHTS;

/* The four bytes from `at`, a multiple of 4. Past either end lie copies of the pixel at that end.
 */
static __device__ unsigned load_word(const unsigned char *row, long long at, long long row_bytes,
                                     int channels)
{
    if (at >= 0 && at + 4 <= row_bytes && (u64)row % 4 == 0)
        return *(const unsigned *)(row + at);
    unsigned word = 0;
    for (int byte = 0; byte < 4; byte++) {
        long long i = at + byte;
        if (i < 0)
            i = channels - 1 - (int)(-1 - i) % channels;
        else if (i >= row_bytes)
            i = row_bytes - channels + (int)(i - row_bytes) % channels;
        word |= (unsigned)row[i] << 8 * byte;
    }
    return word;
}

static __device__ void store_word(unsigned char *row, long long at, long long row_bytes,
                                  unsigned word)
{
    if (at + 4 <= row_bytes && (u64)row % 4 == 0) {
        *(unsigned *)(row + at) = word;
        return;
    }
    for (int byte = 0; byte < 4 && at + byte < row_bytes; byte++)
        row[at + byte] = (unsigned char)(word >> 8 * byte);
}

/* Four 16-bit sums, which cannot overflow: of bytes 0 and 2 in x, and of bytes 1 and 3 in y. */
static __device__ uint2 blur_across(const unsigned *words, int at, int channels, int radius)
{
    uint2 sums = make_uint2(0, 0);
    for (int tap = -radius; tap <= radius; tap++) {
        const unsigned i = at + tap * channels, weight = weights_of_radius[radius][abs(tap)];
        const unsigned word = __funnelshift_r(words[i / 4], words[(i + 3) / 4], 8 * i);
        sums.x += weight * (word & 0x00ff00ff);
        sums.y += weight * (word >> 8 & 0x00ff00ff);
    }
    return sums;
}

static __device__ unsigned blur_down(const uint2 *centre, int pitch, int radius)
{
    uint4 sums = make_uint4(BLUR_HALF, BLUR_HALF, BLUR_HALF, BLUR_HALF);
    for (int tap = -radius; tap <= radius; tap++) {
        const uint2 pairs = centre[tap * pitch];
        const unsigned weight = weights_of_radius[radius][abs(tap)];
        sums.x += weight * (pairs.x & 0xffff);
        sums.y += weight * (pairs.y & 0xffff);
        sums.z += weight * (pairs.x >> 16);
        sums.w += weight * (pairs.y >> 16);
    }
    return sums.x >> BLUR_SHIFT | sums.y >> BLUR_SHIFT << 8 | sums.z >> BLUR_SHIFT << 16 |
           sums.w >> BLUR_SHIFT << 24;
}

/* The grid has one dimension, since the others end at 65,535. */
static __device__ __forceinline__ void blur_tile(const unsigned char *__restrict__ src,
                                                 u64 src_stride, unsigned char *dst, u64 dst_stride,
                                                 long long row_bytes, long long h, long long begin,
                                                 long long end, int channels, int radius,
                                                 int tile_h)
{
    extern __shared__ uint2 across[];
    const int width = blockDim.x, column = threadIdx.x, rows = tile_h + 2 * radius;
    const int halo = (radius * channels + 3) / 4, pitch = width + 2 * halo;
    unsigned *staged = (unsigned *)(across + rows * width);
    const unsigned tiles_across = ((unsigned)((row_bytes + 3) / 4) + width - 1) / width;
    const long long left = 4ll * (blockIdx.x % tiles_across) * width;
    const long long top = begin + (long long)(blockIdx.x / tiles_across) * tile_h;
    const int rows_here = (int)min((long long)tile_h, end - top);
    const bool has_word = left + 4 * column < row_bytes;

    for (int y = threadIdx.y; y < rows_here + 2 * radius; y += blockDim.y) {
        const unsigned char *row = src + min(max(top + y - radius, 0ll), h - 1) * src_stride;
        for (int x = column; x < pitch && left + 4 * (x - 2 * halo) < row_bytes; x += width)
            staged[y * pitch + x] = load_word(row, left + 4 * (x - halo), row_bytes, channels);
    }
    __syncthreads();
    for (int y = threadIdx.y; has_word && y < rows_here + 2 * radius; y += blockDim.y)
        across[y * width + column] =
            blur_across(staged + y * pitch + column, 4 * halo, channels, radius);
    __syncthreads();
    for (int y = threadIdx.y; has_word && y < rows_here; y += blockDim.y)
        store_word(dst + (top + y) * dst_stride, left + 4 * column, row_bytes,
                   blur_down(across + (y + radius) * width + column, width, radius));
}

extern "C" __global__ void blur(const unsigned char *src, u64 src_stride, unsigned char *dst,
                                u64 dst_stride, u64 w, u64 h, u64 channels, u64 radius, u64 begin,
                                u64 end, u64 src_origin, u64 dst_origin, unsigned tile_h)
{
    src -= src_origin;
    dst -= dst_origin;
    /* With the commonest radius a constant, its loops unroll and its weights are immediates. */
    if (radius == 2)
        blur_tile(src, src_stride, dst, dst_stride, w * channels, h, begin, end, channels, 2,
                  tile_h);
    else
        blur_tile(src, src_stride, dst, dst_stride, w * channels, h, begin, end, channels, radius,
                  tile_h);
}
