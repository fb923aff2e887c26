/* Lets a described kernel's calls leave the calibrated candidate while it misses its prediction.
 *
 * Each candidate that calibration chooses gets an adapter: a learner whose alternatives are that
 * candidate and its runners-up, and whose one number is the time predicted for the call. A thread
 * asks it only when a shape's countdown has run out, and remembers the answer with the shape. */
#ifndef XOVER_RUNTIME_ADAPTER_H
#define XOVER_RUNTIME_ADAPTER_H

#include "src/learn/learner.h"
#include "src/runtime/plan.h"

/* A call that is being timed. */
struct timed_call {
    struct adapter *adapter; /* NULL if it is not */
    struct sampled_call sample;
    struct choice calibrated, picked, answer;
    uint64_t start_ns;
};

/* Where a buffer lies after a call matters to the next, which one call's time does not show. */
static inline bool call_may_adapt(const xover_context *ctx, const struct call *call)
{
    return ctx->learning != XOVER_LEARN_OFF && !call->is_forced && !call->has_buffers &&
           !call->extents.is_empty;
}

/* Between planning a part and running it. It may give the part another candidate that is ready. */
void adapt_begin(xover_context *ctx, struct part *part, struct timed_call *out);

/* Once it has finished. */
void adapt_end(xover_context *ctx, const struct part *part, const struct timed_call *timed,
               xover_status status);

/* These two bracket a fork, under the context's lock. */
void adapters_lock(xover_context *ctx);
void adapters_unlock(xover_context *ctx);

void adapters_destroy(xover_context *ctx);

#endif
