/* A library with a signal handler. With IS_DRIVER it also has an OpenCL driver's entry point. */
#include <xover/xover.h>

XOVER_API void handle_signal(int number);

void handle_signal(int number)
{
    (void)number;
}

#ifdef IS_DRIVER
XOVER_API void *clGetExtensionFunctionAddress(const char *name);

void *clGetExtensionFunctionAddress(const char *name)
{
    (void)name;
    return NULL;
}
#endif
