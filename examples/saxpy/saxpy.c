/* y = a * x + y, for every device. */
#include <stddef.h>

#pragma xover map(i < n) inout(y)
void saxpy(size_t i, size_t n, float a, const float x[n], float y[n])
{
    y[i] = a * x[i] + y[i];
}
