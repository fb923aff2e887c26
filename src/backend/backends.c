/* The table of back ends. */
#include "src/backend/backend.h"
#include "src/core/status.h"

/* Defines a back end that the build has left out: it lists nothing, and says why. */
#define LEFT_OUT(backend_variable, reason)                                                       \
    static xover_status list_##backend_variable(struct device_info devices[MAX_BACKEND_DEVICES], \
                                                size_t *count)                                   \
    {                                                                                            \
        (void)devices;                                                                           \
        *count = 0;                                                                              \
        return fail(XOVER_ERROR_UNAVAILABLE, "this xover was built without " reason);            \
    }                                                                                            \
    const struct backend backend_variable = {.list = list_##backend_variable};

#define DECLARE(name) extern const struct backend name##_backend;
BACKENDS(DECLARE)

#ifndef XOVER_HAVE_OPENCL
LEFT_OUT(opencl_backend, "OpenCL; install the OpenCL headers and build it again")
#endif
#ifndef XOVER_HAVE_CUDA
LEFT_OUT(cuda_backend, "CUDA; install the CUDA Toolkit and build it again")
#endif

const struct backend *backend_of(xover_backend backend)
{
#define ADDRESS(name) &name##_backend,
    static const struct backend *const backends[] = {BACKENDS(ADDRESS)};
    return backends[backend];
}
