/* A kernel of the project's own. */
#include <stddef.h>

#pragma xover map(i < n) inout(x)
void twice(size_t i, size_t n, float x[n])
{
    x[i] *= 2;
}
