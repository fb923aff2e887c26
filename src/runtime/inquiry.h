/* Puts a call's question to the cost model. */
#ifndef XOVER_RUNTIME_INQUIRY_H
#define XOVER_RUNTIME_INQUIRY_H

#include "src/runtime/call.h"

/* It holds until the thread next enters its cache. */
struct inquiry {
    struct thread_cache *cache;
    struct situation situation;
    struct question question;
};

/* Sees where the call's arrays are now; or, given a device, takes them to start and end there. */
xover_status inquire(xover_context *ctx, const struct call *call, int residency,
                     struct inquiry *out);

/* Answers the question, loading a driver if that is the only way to follow what forces it. Unless
 * it `may_load`, it then fails with XOVER_ERROR_CANCELLED. */
xover_status answer(xover_context *ctx, const struct call *call, int residency, bool may_load,
                    struct inquiry *inquiry, struct choice *out);

/* The decision for the arrays as they are now, which points into the thread's cache. */
xover_status find_decision(xover_context *ctx, const struct call *call, bool may_load,
                           struct inquiry *inquiry, const struct decision **out);

/* Says why a question has no answer. */
xover_status explain_refusal(xover_context *ctx, const struct call *call,
                             const struct question *question);

#endif
