/* What the public functions that wrap device memory share with the tuner. */
#ifndef XOVER_API_BUFFER_H
#define XOVER_API_BUFFER_H

#include "src/memory/region.h"

#include <xover/describe.h>

/* Only the rows of `layout` are read. `function` and `name`, the handle's, are for messages. */
xover_status wrap_device(const char *function, xover_context *ctx, xover_backend backend,
                         const char *name, void *handle, struct region layout, void *queue,
                         xover_buffer **out);

#endif
