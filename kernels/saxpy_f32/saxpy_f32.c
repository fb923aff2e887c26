/* saxpy_f32, as one source file: the build makes its description and every variant from this. */
#include <stddef.h>

#pragma xover map(i < n) inout(y) tolerance(0, 0) sizes(16, 1 << 26)
void saxpy_f32(size_t i, size_t n, float a, const float x[n], float y[n])
{
    y[i] = a * x[i] + y[i];
}
