/* Plans a task and executes it, or has it captured. */
#include "src/execute/steps.h"

#include "src/core/status.h"
#include "src/execute/warm.h"
#include "src/runtime/adapter.h"

xover_status task_plan(struct task *task, bool may_start)
{
    struct plan *plan = &task->plan;
    xover_status status = XOVER_OK;
    plan->may_start = may_start;
    plan->to_warm = NULL;
    if (task->placer) {
        status = task_hold_arrays(task);
        if (!status)
            status = plan_stages(task->ctx, task->placer, plan, &task->run);
    } else if (!plan->parts->call->extents.is_empty) {
        status = plan_part(task->ctx, plan, plan->parts);
    }
    if (plan->to_warm)
        warm_in_background(task->ctx, plan->to_warm, &plan->warm_choice);
    return status;
}

static bool share_a_queue(const struct storage *one, const struct storage *other)
{
    return one && other && one->home == other->home && one->queue == other->queue;
}

/* Finds wrapped memory whose queue is being captured; NULL if there is none. */
static xover_status find_capture(const struct task *task, const struct storage **out)
{
    const struct storage *asked = NULL;
    *out = NULL;
    FOR_EACH_PART (part, task) {
        for (size_t i = 0; part->call->home && i < part_description(part)->argument_count; i++) {
            const struct storage *storage = value_storage(part->call->values[i]);
            struct device_state *home = storage ? storage->home : NULL;
            bool is_capturing;
            if (!home || !home->driver->is_capturing || !device_may_be_called(home) ||
                share_a_queue(storage, asked))
                continue;
            asked = storage;
            xover_status status =
                home->driver->is_capturing(home->handle, storage->queue, &is_capturing);
            if (status) {
                device_note_failure(home);
                return fail(status, "%s: %s", part_description(part)->kernel->name,
                            xover_last_error());
            }
            if (is_capturing) {
                *out = storage;
                return XOVER_OK;
            }
        }
    }
    return XOVER_OK;
}

static xover_status check_all_on(const struct call *call, const struct storage *captured)
{
    const struct description *description = call->binding->description;
    for (size_t k = 0; k < call->binding->array_count; k++) {
        size_t i = call->binding->arrays[k];
        if (!share_a_queue(value_storage(call->values[i]), captured))
            return fail(XOVER_ERROR_UNAVAILABLE,
                        "%s: a stream is being captured into a graph, so %s must be device memory "
                        "that is wrapped with that stream too",
                        description->kernel->name, description->arguments[i].given->name);
    }
    return XOVER_OK;
}

xover_status task_capture(struct task *task, bool *is_captured)
{
    const struct storage *captured;
    xover_status status = find_capture(task, &captured);
    *is_captured = captured != NULL;
    if (!captured)
        return status;
    FOR_EACH_PART (part, task) {
        if (part->call->extents.is_empty)
            continue;
        status = check_all_on(part->call, captured);
        if (status || (status = plan_part_for_capture(task->ctx, part)))
            return status;
    }
    task_begin(task);
    task->run.is_captured = true;
    return task_finish(task, task_enqueue(task), NULL);
}

xover_status task_run(struct task *task)
{
    bool is_captured;
    xover_status status = task_capture(task, &is_captured);
    if (status || is_captured)
        return status;
    task_await_buffers(task);
    task_begin(task);
    status = task_plan(task, true);
    struct part *part = task->plan.parts;
    if (status || task->placer || !call_may_adapt(task->ctx, part->call))
        return task_finish(task, status ? status : task_enqueue(task), NULL);
    struct timed_call timed;
    adapt_begin(task->ctx, part, &timed);
    status = task_finish(task, task_enqueue(task), NULL);
    adapt_end(task->ctx, part, &timed, status);
    return status;
}
