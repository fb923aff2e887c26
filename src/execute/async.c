/* Submits asynchronous calls, in order. */
#include "src/execute/async.h"

#include "src/execute/parts.h"
#include "src/execute/steps.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Calls that are over hold memory until they are finished, so some submissions look for them.
     */
    CALLS_BETWEEN_POLLS = 8
};

static xover_event *event_of(struct job *job)
{
    return (xover_event *)((char *)job - offsetof(xover_event, job));
}

static void conclude(xover_event *event, xover_status status, struct jobs *launched)
{
    event->status = task_finish(event->task, status, launched);
    if (event->status)
        event->message = strdup(xover_last_error());
    free(event->copy);
    event->copy = NULL;
    event->is_done = true;
}

static void finish_launched(struct job *job)
{
    xover_event *event = event_of(job);
    if (!event->is_done)
        conclude(event, XOVER_OK, &event->ctx->calls);
}

static bool is_over(struct job *job)
{
    return event_of(job)->is_done || run_poll(&event_of(job)->task->run);
}

static void finish_deferred(struct job *job)
{
    xover_event *event = event_of(job);
    if (!event->is_begun)
        task_begin(event->task);
    xover_status status = event->status;
    if (!status && !event->is_planned)
        status = task_plan(event->task, true);
    conclude(event, status ? status : task_enqueue(event->task), NULL);
}

static void release(struct owned *owned)
{
    xover_event *event = (xover_event *)owned;
    free(event->copy);
    free(event->message);
    free(event);
}

/* The one device on which a planned task can run without the host; NULL if there is none. */
static struct device_state *resident_device(const struct task *task)
{
    size_t device_id = CPU_ID;
    FOR_EACH_PART (part, task) {
        const struct call *call = part->call;
        if (call->extents.is_empty)
            continue;
        if (call->has_host_arrays || part->shared || part->choice.device_id == CPU_ID ||
            part_needs_relay(part) || (device_id != CPU_ID && part->choice.device_id != device_id))
            return NULL;
        device_id = part->choice.device_id;
        for (size_t k = 0; k < call->binding->array_count; k++) {
            size_t i = call->binding->arrays[k];
            struct storage *storage = call->values[i].buffer->storage;
            if (storage->home ? storage->home->id != device_id
                              : (part_description(part)->arguments[i].given->access & XOVER_READ) &&
                                    !storage_is_current(storage, call_window(call, i), device_id))
                return NULL;
        }
    }
    return device_id == CPU_ID ? NULL : task->ctx->devices.of[device_id];
}

/* Finds the devices whose latest call the next one on `device` must follow. False if a queue there
 * cannot wait for one of them. Polling also shows that another device's event is still good. */
static bool find_leaders(xover_context *ctx, const struct device_state *device, uint32_t *out)
{
    *out = 0;
    for (size_t id = 0; id < ctx->devices.count; id++) {
        const struct async_order *order = &ctx->async_orders[id];
        const struct device_state *other = ctx->devices.of[id];
        bool is_done = false;
        if (order->ticket <= ctx->calls.finished ||
            order->ticket < ctx->async_orders[device->id].ticket ||
            (other != device &&
             (other->driver->poll_event(other->handle, order->event->handle, &is_done) || is_done)))
            continue;
        if (other != device && !(other->driver == device->driver && device->driver->shares_events))
            return false;
        *out |= device_bit(id);
    }
    return true;
}

/* Gives the run a queue on the device that is behind the earlier calls. */
static xover_status queue_in_order(struct task *task, struct device_state *device, uint32_t leaders)
{
    struct async_order *order = &task->ctx->async_orders[device->id];
    struct run *run = &task->run;
    xover_status status = task_hold_arrays(task);
    run->suspect = device;
    if (!status && !(run->queue_devices & device_bit(device->id))) {
        status = order->queue ? XOVER_OK : device_borrow(device, LOAN_QUEUE, &order->queue);
        if (!status)
            run_share_queue(run, device, order->queue->handle, false);
    }
    if (!status && order->event_queue == run->queues[device->id].handle)
        leaders &= ~device_bit(device->id);
    for (; leaders && !status; leaders &= leaders - 1)
        status =
            device->driver->follow(device->handle, run->queues[device->id].handle,
                                   task->ctx->async_orders[first_device(leaders)].event->handle);
    return status;
}

static void become_latest(const struct task *task, uint64_t ticket)
{
    for (uint32_t rest = task->run.unwaited; rest; rest &= rest - 1) {
        struct device_state *device = task->ctx->devices.of[first_device(rest)];
        struct async_order *order = &task->ctx->async_orders[device->id];
        const struct run_queue *queue = &task->run.queues[device->id];
        device_give_back(device, LOAN_EVENT, order->event);
        queue->event->holders++;
        *order = (struct async_order){order->queue, queue->event, queue->handle, ticket};
    }
}

/* Enqueues a planned call, whose turn it is. Unless it is resident on a device that can follow the
 * earlier ones, the host waits for them. */
static void launch(xover_event *event, struct device_state *resident, uint32_t leaders)
{
    struct jobs *calls = &event->ctx->calls;
    struct task *task = event->task;
    xover_status status = event->status;
    task->earlier_call = event->job.ticket - 1;
    if (!status && resident)
        status = queue_in_order(task, resident, leaders);
    else if (!status)
        jobs_wait(calls, task->earlier_call);
    if (!status)
        status = task_enqueue(task);
    if (!status)
        status = run_mark(&task->run);
    if (status)
        conclude(event, status, NULL); /* here, so that a fallback too is in the stream's order */
    else
        become_latest(task, event->job.ticket);
    event->job.finish = finish_launched;
    jobs_launch(calls, &event->job, !resident);
}

static void mark_buffers(const struct task *task, uint64_t ticket)
{
    FOR_EACH_PART (part, task) {
        for (size_t i = 0; part->call->has_buffers && i < part_description(part)->argument_count;
             i++) {
            struct storage *storage = value_storage(part->call->values[i]);
            uint64_t last = storage ? storage->last_call : ticket;
            while (last < ticket &&
                   !atomic_compare_exchange_weak(&storage->last_call, &last, ticket))
                ;
        }
    }
}

static void submit(xover_event *event)
{
    struct jobs *calls = &event->ctx->calls;
    struct task *task = event->task;
    bool has_wrapped = false, has_host_arrays = false;
    FOR_EACH_PART (part, task) {
        has_wrapped |= part->call->home != NULL;
        has_host_arrays |= part->call->has_host_arrays;
    }
    if (calls->added % CALLS_BETWEEN_POLLS == 0)
        jobs_poll(calls, calls->added);
    process_watch_exit();
    bool is_its_turn = jobs_add(calls, &event->job);
    mark_buffers(task, event->job.ticket);
    /* The application may use its stream as soon as this returns, so wrapped memory cannot be left
     * to the thread. Other buffers are planned here only if that takes no waiting. */
    if (has_wrapped && !is_its_turn)
        jobs_await_turn(calls, &event->job);
    if (has_wrapped || (is_its_turn && !has_host_arrays)) {
        task_begin(task);
        xover_status status = task_plan(task, has_wrapped);
        event->is_begun = true;
        event->is_planned = !status;
        event->status = status == XOVER_ERROR_CANCELLED ? XOVER_OK : status;
    }
    struct device_state *resident = event->is_planned ? resident_device(task) : NULL;
    uint32_t leaders = 0;
    if (resident && !find_leaders(event->ctx, resident, &leaders))
        resident = NULL;
    if (has_wrapped || resident || event->status)
        launch(event, resident, leaders);
    else
        jobs_defer(calls, &event->job);
}

xover_status task_submit(struct task *task, xover_event **out)
{
    const struct call *call = task->placer ? NULL : task->plan.parts->call;
    xover_event *event = calloc(1, sizeof *event);
    struct single_task *copy = call ? malloc(offsetof(struct single_task, uses) +
                                             call->binding->array_count * sizeof *copy->uses)
                                    : NULL;
    bool is_captured;
    xover_status status =
        event && (copy || !call) ? task_capture(task, &is_captured) : fail_memory();
    *out = status ? NULL : event;
    if (status) {
        free(event);
        free(copy);
        return status;
    }
    if (copy) {
        single_task_init(copy, task->ctx);
        copy->call = *call;
    }
    event->job.finish = finish_deferred;
    event->job.is_over = is_over;
    event->ctx = task->ctx;
    event->task = copy ? &copy->task : task;
    event->copy = copy;
    event->is_done = is_captured;
    context_own(task->ctx, &event->owned, release);
    if (!is_captured)
        submit(event);
    return XOVER_OK;
}

void async_orders_release(xover_context *ctx)
{
    for (size_t i = 0; i < ctx->devices.count; i++) {
        device_give_back(ctx->devices.of[i], LOAN_QUEUE, ctx->async_orders[i].queue);
        device_give_back(ctx->devices.of[i], LOAN_EVENT, ctx->async_orders[i].event);
    }
}
