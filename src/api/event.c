/* Asynchronous calls, which the context's own thread sees through. */
#include "src/core/status.h"
#include "src/execute/task.h"

#include <stddef.h>
#include <stdlib.h>

struct xover_event {
    struct owned owned;
    struct job job;
    xover_context *ctx;
    uint64_t ticket;
    struct task *task;
    bool is_begun;
    _Atomic bool is_done;
    xover_status status;
    char message[MESSAGE_BYTES];

    /* A single call's copy. */
    struct task own_task;
    struct stage stage;
    struct use uses[];
};

static void finish(struct job *job)
{
    xover_event *event = (xover_event *)((char *)job - offsetof(xover_event, job));
    event->status =
        task_finish(event->task, event->is_begun ? event->status : task_begin(event->task));
    if (event->status)
        text_append(event->message, sizeof event->message, "%s", xover_last_error());
    event->is_done = true;
}

static void release(struct owned *owned)
{
    free(owned);
}

/* The application may use its stream as soon as the call returns, so work on wrapped memory is
 * enqueued here and now: after the earlier calls, unless their streams put them in order. */
static void begin_here(xover_event *event, bool is_all_wrapped)
{
    struct jobs *calls = &event->ctx->calls;
    jobs_wait(calls, is_all_wrapped ? event->ctx->last_queued_call : calls->submitted);
    event->is_begun = true;
    event->status = task_begin(event->task);
}

static void mark_buffers(const struct task *task, uint64_t ticket)
{
    for (const struct stage *stage = task->stages; stage < task->stages + task->stage_count;
         stage++)
        for (size_t k = 0; stage->has_buffers && k < stage->binding->array_count; k++) {
            xover_buffer *buffer = stage->values[stage->binding->arrays[k]].buffer;
            uint64_t last = buffer ? buffer->last_call : ticket;
            while (last < ticket &&
                   !atomic_compare_exchange_weak(&buffer->last_call, &last, ticket))
                ;
        }
}

xover_status task_submit(struct task *task, bool copy, xover_event **out)
{
    xover_context *ctx = task->ctx;
    size_t use_count = copy ? task->stages->binding->array_count : 0;
    xover_event *event = *out = calloc(1, sizeof *event + use_count * sizeof *event->uses);
    if (!event)
        return fail_memory();
    event->job.run = finish;
    event->ctx = ctx;
    event->task = copy ? &event->own_task : task;
    if (copy) {
        event->stage = *task->stages;
        task_init(&event->own_task, ctx, &event->stage, 1, event->uses, task->decide);
    }
    context_own(ctx, &event->owned, release);
    bool has_wrapped = false, is_all_wrapped = true;
    for (size_t i = 0; i < task->stage_count; i++) {
        has_wrapped |= task->stages[i].home != NULL;
        is_all_wrapped &= task->stages[i].is_all_wrapped;
    }
    if (has_wrapped)
        begin_here(event, is_all_wrapped);
    if (event->status) {
        finish(&event->job); /* so that a fallback, too, is in the stream's order */
        return XOVER_OK;
    }
    event->ticket = process_submit(&ctx->calls, &event->job);
    mark_buffers(task, event->ticket);
    if (!has_wrapped || !is_all_wrapped)
        ctx->last_queued_call = ctx->calls.submitted;
    return XOVER_OK;
}

bool xover_event_done(const xover_event *event)
{
    return !event || event->is_done || event->ctx->calls.finished >= event->ticket;
}

xover_status xover_event_wait(xover_event *event)
{
    if (!event)
        return fail_null("event");
    jobs_wait(&event->ctx->calls, event->ticket);
    if (!xover_event_done(event))
        return fail(XOVER_ERROR_ARGUMENT, "%s: an asynchronous call cannot wait for a later one",
                    __func__);
    xover_status status = event->status;
    if (!event->is_done)
        status =
            fail(XOVER_ERROR_PARTIAL, "the call was in flight at fork, and goes on only in the "
                                      "parent; outputs may be partly written");
    else if (status)
        xover_set_error(status, event->message);
    context_disown(event->ctx, &event->owned);
    free(event);
    return status;
}
