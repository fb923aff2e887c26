/* A kernel that only OpenCL's compiler refuses, on line 8. */
#include <stddef.h>

#pragma xover map(i < n) out(y)
void broken(size_t i, size_t n, float y[n])
{
#ifdef __OPENCL_VERSION__
    y[i] = missing;
#endif
    y[i] = 1;
}
