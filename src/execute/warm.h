/* Pays start-up ahead of the calls that would owe it. */
#ifndef XOVER_EXECUTE_WARM_H
#define XOVER_EXECUTE_WARM_H

#include "src/runtime/context.h"

/* As xover_warm. */
xover_status warm(xover_context *ctx, const struct description *description, const char *device);

/* Does nothing if the choice's device is being warmed already. */
void warm_in_background(xover_context *ctx, const struct description *description,
                        const struct choice *choice);

#endif
