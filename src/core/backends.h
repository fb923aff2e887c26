/* The list of back ends, in the order of xover_backend. */
#ifndef XOVER_CORE_BACKENDS_H
#define XOVER_CORE_BACKENDS_H

#include <xover/describe.h>

#ifndef MORE_BACKENDS
#define MORE_BACKENDS(X)
#endif

/* Each is a folder of src/backend, which defines the `struct backend` NAME_backend. */
#define BACKENDS(X) X(cpu) X(opencl) X(cuda) MORE_BACKENDS(X)

enum {
    MAX_BACKENDS = 6,
    MAX_BACKEND_DEVICES = 16,
    LABEL_BYTES = 16
};

extern const int backend_count;

/* "cpu", "opencl", "cuda" */
const char *backend_name(xover_backend backend);

#endif
