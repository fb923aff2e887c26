/* The loop that the generated code is timed against, compiled with -O3 -march=native. */
#include "timing.h"

void hand_written_saxpy(size_t n, float a, const float *restrict x, float *restrict y)
{
    for (size_t i = 0; i < n; i++)
        y[i] = a * x[i] + y[i];
}
