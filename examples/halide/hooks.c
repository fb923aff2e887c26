/* Lends xover's drivers, context and queue to Halide's runtime. At exit, Halide asks with no work.
 */
#include "hooks.h"

#include <HalideRuntime.h>
#include <dlfcn.h>
#include <xover/describe.h>

/* Halide opens libcuda.so and libOpenCL.so, which only development packages are sure to have.
 * These find the libraries that xover has loaded. */
static void *find_loaded(const char *library, const char *name)
{
    void *loaded = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    return loaded ? dlsym(loaded, name) : NULL;
}

void *halide_opencl_get_symbol(void *work, const char *name)
{
    (void)work;
    return find_loaded("libOpenCL.so.1", name);
}

void *halide_cuda_get_symbol(void *work, const char *name)
{
    (void)work;
    return find_loaded("libcuda.so.1", name);
}

int halide_acquire_cl_context(void *work, void **context, void **queue, bool create)
{
    (void)create;
    const xover_work *lent = work;
    *context = lent ? lent->context : NULL;
    *queue = lent ? lent->queue : NULL;
    return 0;
}

/* There is no lock to release: xover lets one thread at a time into a device's callback. */
int halide_release_cl_context(void *work)
{
    (void)work;
    return 0;
}

int halide_cuda_acquire_context(void *work, void **context, bool create)
{
    (void)create;
    *context = work ? ((const xover_work *)work)->context : NULL;
    return 0;
}

int halide_cuda_release_context(void *work)
{
    (void)work;
    return 0;
}

int halide_cuda_get_stream(void *work, void *context, void **stream)
{
    (void)context;
    *stream = work ? ((const xover_work *)work)->queue : NULL;
    return 0;
}

/* Halide's own would abort. */
void halide_error(void *user_context, const char *message)
{
    (void)user_context;
    xover_set_error(XOVER_ERROR_DEVICE, message);
}
