/* blur_u8 in OpenCL: a group stages its tile in local memory, and blurs it across, then down.
 *
 * A row is bytes, with taps `channels` apart, and an item works on a word of four at once. */

__constant ushort weights_of_radius[BLUR_MAX_RADIUS + 1][BLUR_MAX_RADIUS + 1] = BLUR_WEIGHTS;

/* The four bytes from `at`, a multiple of 4. Past either end lie copies of the pixel at that end.
 */
uint load_word(__global const uchar *row, long at, long row_bytes, int channels)
{
    if (at >= 0 && at + 4 <= row_bytes && (size_t)row % 4 == 0)
        return *(__global const uint *)(row + at);
    uint word = 0;
    for (int byte = 0; byte < 4; byte++) {
        long i = at + byte;
        if (i < 0)
            i = channels - 1 - (int)(-1 - i) % channels;
        else if (i >= row_bytes)
            i = row_bytes - channels + (int)(i - row_bytes) % channels;
        word |= (uint)row[i] << 8 * byte;
    }
    return word;
}

void store_word(__global uchar *row, long at, long row_bytes, uint word)
{
    if (at + 4 <= row_bytes && (size_t)row % 4 == 0) {
        *(__global uint *)(row + at) = word;
        return;
    }
    for (int byte = 0; byte < 4 && at + byte < row_bytes; byte++)
        row[at + byte] = (uchar)(word >> 8 * byte);
}

/* Four 16-bit sums, which cannot overflow: of bytes 0 and 2 in x, and of bytes 1 and 3 in y. */
uint2 blur_across(__local const uint *words, int at, int channels, int radius)
{
    uint2 sums = 0;
    for (int tap = -radius; tap <= radius; tap++) {
        const uint i = at + tap * channels, weight = weights_of_radius[radius][abs(tap)];
        const uint word = (uint)(upsample(words[(i + 3) / 4], words[i / 4]) >> 8 * (i % 4));
        sums += weight * ((uint2)(word, word >> 8) & 0x00ff00ffu);
    }
    return sums;
}

uint blur_down(__local const uint2 *centre, int pitch, int radius)
{
    uint4 sums = BLUR_HALF;
    for (int tap = -radius; tap <= radius; tap++) {
        const uint2 pairs = centre[tap * pitch];
        const uint weight = weights_of_radius[radius][abs(tap)];
        sums += weight * (uint4)(pairs & 0xffffu, pairs >> 16);
    }
    sums >>= BLUR_SHIFT;
    return sums.x | sums.y << 8 | sums.z << 16 | sums.w << 24;
}

__kernel void blur(__global const uchar *restrict src, ulong src_stride, __global uchar *dst,
                   ulong dst_stride, ulong w, ulong h, ulong channel_count, ulong tap_radius,
                   ulong begin, ulong end, ulong src_origin, ulong dst_origin, uint tile_h,
                   __local uint2 *across)
{
    src -= src_origin;
    dst -= dst_origin;
    const int channels = (int)channel_count, radius = (int)tap_radius;
    const int width = get_local_size(0), height = get_local_size(1), column = get_local_id(0);
    const int halo = (radius * channels + 3) / 4, pitch = width + 2 * halo;
    __local uint *staged = (__local uint *)(across + (tile_h + 2 * radius) * width);
    const long row_bytes = w * channels;
    const uint tile = get_group_id(0);
    const uint tiles_across = ((uint)((row_bytes + 3) / 4) + width - 1) / width;
    const long left = 4l * (tile % tiles_across) * width;
    const long top = begin + (long)(tile / tiles_across) * tile_h;
    const int rows_here = (int)min((long)tile_h, (long)end - top);
    const bool has_word = left + 4 * column < row_bytes;

    for (int y = get_local_id(1); y < rows_here + 2 * radius; y += height) {
        __global const uchar *row = src + clamp(top + y - radius, 0l, (long)h - 1) * src_stride;
        for (int x = column; x < pitch && left + 4 * (x - 2 * halo) < row_bytes; x += width)
            staged[y * pitch + x] = load_word(row, left + 4 * (x - halo), row_bytes, channels);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int y = get_local_id(1); has_word && y < rows_here + 2 * radius; y += height)
        across[y * width + column] =
            blur_across(staged + y * pitch + column, 4 * halo, channels, radius);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int y = get_local_id(1); has_word && y < rows_here; y += height)
        store_word(dst + (top + y) * dst_stride, left + 4 * column, row_bytes,
                   blur_down(across + (y + radius) * width + column, width, radius));
}
