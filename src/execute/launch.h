/* Starts a part's variant on arrays that are where it runs. */
#ifndef XOVER_EXECUTE_LAUNCH_H
#define XOVER_EXECUTE_LAUNCH_H

#include "src/runtime/plan.h"

/* Runs on the CPU, or enqueues on the run's queue. After a failure, *has_begun says whether outputs
 * may have been written. */
xover_status launch_part(xover_context *ctx, struct run *run, const struct part *part,
                         const xover_value *values, bool *has_begun);

#endif
