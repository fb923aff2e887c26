/* blur_u8's weights, for C, OpenCL and CUDA alike.
 *
 * A row holds one radius's weights from the centre outwards; those of all 2 * radius + 1 taps add
 * up to 256. They are OpenCV's for a sigma of 0: binomial up to radius 2, and from 5 on a Gaussian
 * of sigma 0.3 * (radius - 1) + 0.8, rounded inwards with the error carried from tap to tap. */
#ifndef XOVER_KERNELS_BLUR_U8_WEIGHTS_H
#define XOVER_KERNELS_BLUR_U8_WEIGHTS_H

#define BLUR_MAX_RADIUS 16
#define BLUR_MAX_CHANNELS 4

/* Both passes together scale a pixel by 256 * 256, which is undone with one rounding. */
#define BLUR_SHIFT 16
#define BLUR_HALF (1 << (BLUR_SHIFT - 1))

/* clang-format off */
#define BLUR_WEIGHTS {                                              \
    {256},                                                          \
    {128, 64},                                                      \
    {96, 64, 16},                                                   \
    {72, 56, 28, 8},                                                \
    {60, 51, 30, 13, 4},                                            \
    {52, 45, 31, 17, 7, 2},                                         \
    {44, 41, 30, 19, 10, 5, 1},                                     \
    {40, 36, 30, 20, 12, 6, 3, 1},                                  \
    {36, 33, 28, 21, 13, 8, 4, 2, 1},                               \
    {32, 30, 27, 20, 15, 10, 5, 3, 1, 1},                           \
    {30, 28, 25, 20, 15, 11, 6, 4, 2, 2, 0},                        \
    {26, 26, 24, 20, 15, 11, 8, 5, 3, 2, 1, 0},                     \
    {24, 25, 22, 19, 15, 12, 9, 6, 3, 3, 1, 1, 0},                  \
    {24, 22, 21, 19, 15, 12, 9, 7, 4, 3, 2, 1, 1, 0},               \
    {22, 21, 20, 18, 15, 12, 10, 7, 5, 4, 2, 1, 1, 1, 0},           \
    {20, 20, 19, 17, 15, 13, 10, 7, 6, 4, 3, 2, 1, 0, 1, 0},        \
    {20, 19, 18, 16, 15, 12, 10, 8, 6, 5, 3, 2, 2, 1, 0, 1, 0}}
/* clang-format on */

#endif
