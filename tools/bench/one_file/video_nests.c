/* The video stages' own items, in plain loops. Like the kernels, they are compiled unfused. */
#include "tools/bench/one_file/nests.h"

#define nv12_to_rgb OWN(nv12_item)
#define bilinear OWN(bilinear_item)
#define filter_5x5 OWN(filter_item)
#include "tools/bench/one_file/video.c" /* NOLINT(bugprone-suspicious-include) */
#undef bilinear

enum {
    LUMA,
    CHROMA,
    TAPS,
    FRAME,
    SCALED,
    FILTERED
};

NEST(nv12)
{
    const size_t w = 16 * (size_t)n, h = 9 * (size_t)n;
    void *restrict luma = arrays[LUMA], *restrict chroma = arrays[CHROMA],
                   *restrict frame = arrays[FRAME];
#pragma omp parallel for
    for (size_t y = 0; y < h; y++)
        for (size_t x = 0; x < w; x++)
            nv12_to_rgb(x, y, w, h, luma, chroma, frame);
}

NEST(bilinear)
{
    const int w = 32 * n / 3, h = 6 * n;
    void *restrict frame = arrays[FRAME], *restrict scaled = arrays[SCALED];
#pragma omp parallel for
    for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++)
            OWN(bilinear_item)(x, y, 16 * n, 9 * n, frame, w, h, scaled);
}

NEST(filter)
{
    const size_t w = 32 * (size_t)n / 3, h = 6 * (size_t)n;
    void *restrict taps = arrays[TAPS], *restrict scaled = arrays[SCALED],
                   *restrict filtered = arrays[FILTERED];
#pragma omp parallel for
    for (size_t y = 0; y < h; y++)
        for (size_t x = 0; x < w; x++)
            filter_5x5(x, y, w, h, taps, scaled, filtered);
}

NEST(pipeline)
{
    OWN(nv12)(n, arrays);
    OWN(bilinear)(n, arrays);
    OWN(filter)(n, arrays);
}
