/* Finds whether calls of a shape can go straight to a CPU variant, past planning and executing. */
#ifndef XOVER_RUNTIME_SHORT_CUT_H
#define XOVER_RUNTIME_SHORT_CUT_H

#include "src/runtime/call.h"

/* True if it has given the shape a `direct` variant, which these host arrays and options, if any,
 * may take. False leaves the call to the general path, to accept or to explain. */
bool short_cut_find(xover_context *ctx, struct thread_cache *cache,
                    const struct cached_kernel *known, struct cached_shape *cached,
                    const xover_value *values, const xover_call_options *options);

#endif
