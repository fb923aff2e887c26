/* Asynchronous calls. One on device memory is put on a queue by its caller, and ends with an event
 * of the driver's; any other is left to the context's thread. */
#ifndef XOVER_EXECUTE_ASYNC_H
#define XOVER_EXECUTE_ASYNC_H

#include "src/core/status.h"
#include "src/execute/task.h"

struct xover_event {
    struct owned owned;
    struct job job; /* its ticket is 0 if the call was captured */
    xover_context *ctx;
    struct task *task;
    struct single_task *copy; /* of a single call; else NULL */
    bool is_begun, is_planned;
    _Atomic bool is_done;
    xover_status status;
    char *message;
};

/* A pipeline's task must outlive the event. A single call is copied. */
xover_status task_submit(struct task *task, xover_event **out);

/* Once the context's calls are finished. */
void async_orders_release(xover_context *ctx);

#endif
