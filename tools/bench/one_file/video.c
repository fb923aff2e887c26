/* A video pipeline: decode NV12, scale, and filter 5 x 5. */
#include <math.h>
#include <xover/item.h>

static uint8_t saturated(int value)
{
    return (uint8_t)(value < 0 ? 0 : value > 255 ? 255 : value);
}

#pragma xover map(x < w, y < h) out(rgb) sizes(1 << 14, 1 << 21)
#pragma xover shape(w = sqrt(size * 16 / 9), h = size / w)
void nv12_to_rgb(size_t x, size_t y, size_t w, size_t h, const uint8_t luma[h][w],
                 const uint8_t chroma[(h + 1) / 2][(w + 1) / 2][2], uint8_t rgb[h][w][3])
{
    const int light = 298 * (luma[y][x] - 16) + 128;
    const int blue = chroma[y / 2][x / 2][0] - 128, red = chroma[y / 2][x / 2][1] - 128;
    rgb[y][x][0] = saturated((light + 409 * red) >> 8);
    rgb[y][x][1] = saturated((light - 100 * blue - 208 * red) >> 8);
    rgb[y][x][2] = saturated((light + 516 * blue) >> 8);
}

/* Two neighbours in the source, and the share of the second in 256ths. */
struct between {
    int first, second, share;
};

static struct between source_of(int at, int count, int source_count)
{
    const float place = fmaxf(((float)at + 0.5f) * ((float)source_count / (float)count) - 0.5f, 0);
    const int whole = (int)place, last = source_count - 1;
    return (struct between){whole < last ? whole : last, whole + 1 < last ? whole + 1 : last,
                            (int)((place - (float)whole) * 256)};
}

#pragma xover map(x < w, y < h) out(dst) require(sw > 0 && sh > 0) sizes(1 << 14, 1 << 20)
#pragma xover shape(w = sqrt(size * 16 / 9), h = size / w, sw = w * 3 / 2, sh = h * 3 / 2)
void bilinear(int x, int y, int sw, int sh, const uint8_t src[sh][sw][3], int w, int h,
              uint8_t dst[h][w][3])
{
    const struct between across = source_of(x, w, sw), down = source_of(y, h, sh);
    for (int c = 0; c < 3; c++) {
        const int top = src[down.first][across.first][c] * (256 - across.share) +
                        src[down.first][across.second][c] * across.share;
        const int bottom = src[down.second][across.first][c] * (256 - across.share) +
                           src[down.second][across.second][c] * across.share;
        dst[y][x][c] = (uint8_t)((top * (256 - down.share) + bottom * down.share + 32768) >> 16);
    }
}

#pragma xover map(x < w, y < h) out(dst) range(taps, -8, 24) sizes(1 << 14, 1 << 21)
#pragma xover shape(w = sqrt(size * 16 / 9), h = size / w)
void filter_5x5(size_t x, size_t y, size_t w, size_t h, const int32_t taps[25],
                const uint8_t src[h][w][3], uint8_t dst[h][w][3])
{
    for (int c = 0; c < 3; c++) {
        int sum = 128;
        for (int dy = -2; dy <= 2; dy++)
            for (int dx = -2; dx <= 2; dx++)
                sum += taps[5 * (dy + 2) + dx + 2] *
                       src[xover_clamp(y + dy, h)][xover_clamp(x + dx, w)][c];
        dst[y][x][c] = saturated(sum >> 8);
    }
}
