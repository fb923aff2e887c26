/* Waits for asynchronous calls. */
#include "src/execute/async.h"

bool xover_event_done(const xover_event *event)
{
    return !event || jobs_poll(&event->ctx->calls, event->job.ticket);
}

xover_status xover_event_wait(xover_event *event)
{
    if (!event)
        return fail_null("event");
    if (!jobs_wait(&event->ctx->calls, event->job.ticket))
        return fail(XOVER_ERROR_ARGUMENT, "%s: an asynchronous call cannot wait for a later one",
                    __func__);
    xover_status status = event->status;
    if (!event->is_done)
        status =
            fail(XOVER_ERROR_PARTIAL, "the call was in flight at fork, and goes on only in the "
                                      "parent; outputs may be partly written");
    else if (status)
        xover_set_error(status, event->message ? event->message : "out of host memory");
    context_disown(event->ctx, &event->owned);
    event->owned.release(&event->owned);
    return status;
}
