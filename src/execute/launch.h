/* Starts a part's variant on arrays that are where it runs. */
#ifndef XOVER_EXECUTE_LAUNCH_H
#define XOVER_EXECUTE_LAUNCH_H

#include "src/core/division.h"
#include "src/runtime/plan.h"

/* What a variant is to work on, and where. */
struct launch_site {
    const uint64_t *shape;
    const xover_value *values;
    const struct slice_range *slices; /* for a variant that takes them; NULL: all */
    const uint64_t *origins;          /* of the arrays, likewise; NULL: zeros */
    void *queue, *scratch;
    bool is_applications, may_capture; /* of the queue */
    bool takes_turn;                   /* it must not overlap others that do, as callbacks do */
};

/* Negative if its formula overflows. */
int64_t launch_scratch_bytes(const struct part *part, const struct launch_site *site);

/* After a failure of any of these, *has_begun says whether outputs may have been written. */

xover_status launch_on_host(xover_context *ctx, const struct part *part,
                            const struct launch_site *site, bool *has_begun);
xover_status launch_on_device(xover_context *ctx, const struct part *part,
                              const struct launch_site *site, bool *has_begun);

/* Runs a whole call on the CPU, or enqueues it on the run's queue. */
xover_status launch_part(xover_context *ctx, struct run *run, const struct part *part,
                         const xover_value *values, bool *has_begun);

/* Whether this thread is in a device's callback. */
bool is_inside_callback(void);

#endif
