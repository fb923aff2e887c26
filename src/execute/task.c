/* Carries a plan out, and recovers from a device's failure. */
#include "src/execute/task.h"

#include "src/core/status.h"
#include "src/execute/launch.h"
#include "src/execute/parts.h"
#include "src/os/trace.h"

void single_task_init(struct single_task *single, xover_context *ctx)
{
    struct task *task = &single->task;
    task->ctx = ctx;
    task->plan.parts = &single->part;
    task->plan.part_count = 1;
    task->uses = single->uses;
    task->placer = NULL;
    task->is_uncounted = false;
    single->part = (struct part){.call = &single->call};
}

xover_status single_task_pin(struct single_task *single, struct device_state *device,
                             const struct schedule *schedule)
{
    struct part *part = &single->part;
    part->choice = (struct choice){
        .device_id = device->id, .schedule = *schedule, .source = XOVER_SOURCE_FORCED};
    return part_variant(part)->function
               ? XOVER_OK
               : schedule_prepare(single->task.ctx, device, part_description(part), schedule,
                                  &part->prepared);
}

void task_await_buffers(const struct task *task)
{
    struct jobs *calls = &task->ctx->calls;
    if (jobs_poll(calls, calls->added)) /* which frees the memory of those that are over */
        return;
    FOR_EACH_PART (part, task)
        for (size_t i = 0; i < part_description(part)->argument_count; i++)
            if (part->call->has_buffers && part->call->values[i].buffer)
                jobs_wait(calls, part->call->values[i].buffer->storage->last_call);
}

void task_begin(struct task *task)
{
    task->holds_arrays = false;
    task->earlier_call = 0;
    task->start_ns = devices_trace_ns(&task->ctx->devices);
    run_begin(&task->run, &task->ctx->memory, task->uses);
    task->run.is_pipeline = task->plan.part_count > 1;
}

xover_status task_hold_arrays(struct task *task)
{
    xover_status status = task->holds_arrays ? XOVER_OK : plan_hold_arrays(&task->plan, &task->run);
    task->holds_arrays = true;
    return status;
}

/* The arguments as the part's device sees them. */
static void view_arrays(const struct part *part, const struct need *needs, xover_value *values)
{
    const struct call *call = part->call;
    size_t device_id = part->choice.device_id;
    for (size_t i = 0; i < part_description(part)->argument_count; i++)
        values[i] = call->values[i];
    for (size_t k = 0; k < call->binding->array_count; k++) {
        size_t i = call->binding->arrays[k];
        const struct need *need = needs;
        while (need->use != part->uses[i])
            need++;
        values[i] = part_view(part, i, device_id, need);
    }
}

static xover_status attempt_part(struct task *task, struct part *part, bool *has_begun)
{
    struct device_state *device = task->ctx->devices.of[part->choice.device_id];
    struct need needs[XOVER_MAX_ARGUMENTS];
    xover_value values[XOVER_MAX_ARGUMENTS];
    xover_status status;
    part->piece_count = 0;
    if (!task->holds_arrays) {
        status = launch_part(task->ctx, &task->run, part, part->call->values, has_begun);
        task->run.has_touched_outputs |= *has_begun;
        return status;
    }
    size_t count = part_list_needs(part, needs);
    *has_begun = false;
    if (part_needs_relay(part))
        return run_in_parts(task, part, has_begun);
    bool may_stream = device->id != CPU_ID &&
                      part_description(part)->variants[part->choice.schedule.variant].divides;
    status = may_stream ? run_make_room(&task->run, device, needs, count) : XOVER_OK;
    if (status == XOVER_ERROR_MEMORY)
        return run_in_parts(task, part, has_begun);
    if (!status)
        status = run_provide(&task->run, device, needs, count);
    if (!status) {
        view_arrays(part, needs, values);
        status = launch_part(task->ctx, &task->run, part, values, has_begun);
    }
    if (status && !*has_begun)
        return status;
    xover_status noted = run_note_writes(&task->run, device, needs, count);
    *has_begun = true;
    return status ? status : noted;
}

static bool may_fall_back(const struct part *part)
{
    return !part->call->extents.is_empty && part->choice.source != XOVER_SOURCE_FORCED &&
           !part_variant(part)->function;
}

static xover_status fall_back(struct task *task, struct part *part)
{
    xover_status status = part_fall_back(task->ctx, part);
    if (!status)
        jobs_wait(&task->ctx->calls, task->earlier_call);
    return status;
}

static void trace_call(const struct task *task, const struct part *part, uint64_t start_ns)
{
    const struct description *description = part_description(part);
    char shape[SHAPE_TEXT_BYTES], schedule[SCHEDULE_TEXT_BYTES];
    shape_format(description, part->call->shape, shape);
    struct choice as_run = part_as_run(part);
    schedule_format(description, &as_run.schedule, schedule);
    trace_span(description->kernel->name, "call", start_ns,
               "\"shape\":\"%s\",\"device\":\"%s\",\"schedule\":\"%s\"", shape,
               task->ctx->devices.of[part->choice.device_id]->label, schedule);
}

/* A candidate that refuses the part, or lacks memory for it, costs only that part its place. */
static xover_status enqueue_part(struct task *task, struct part *part)
{
    uint64_t start_ns = devices_trace_ns(&task->ctx->devices);
    bool has_begun;
    xover_status status = attempt_part(task, part, &has_begun);
    if (status && !has_begun && status != XOVER_ERROR_DEVICE && may_fall_back(part)) {
        status = fall_back(task, part);
        if (!status)
            status = attempt_part(task, part, &has_begun);
    }
    if (status)
        return fail(status, "%s: %s on %s: %s", part_description(part)->kernel->name,
                    part_variant(part)->name, task->ctx->devices.of[part->choice.device_id]->label,
                    xover_last_error());
    if (task->ctx->devices.is_tracing && task->plan.part_count > 1)
        trace_call(task, part, start_ns);
    return XOVER_OK;
}

xover_status task_enqueue(struct task *task)
{
    const struct part *first = task->plan.parts;
    bool moves_nothing = task->plan.part_count == 1 && !first->call->has_buffers &&
                         first->choice.device_id == CPU_ID;
    xover_status status = moves_nothing ? XOVER_OK : task_hold_arrays(task);
    if (!status)
        status = run_order_queues(&task->run, true);
    FOR_EACH_PART (part, task)
        if (!status && !part->call->extents.is_empty)
            status = enqueue_part(task, part);
    return status ? status : run_deliver(&task->run);
}

static bool may_start_again(const struct task *task)
{
    bool has_candidate = false;
    FOR_EACH_PART (part, task) {
        if (part->choice.device_id != CPU_ID && part->choice.source == XOVER_SOURCE_FORCED)
            return false;
        has_candidate |= part->choice.device_id != CPU_ID && may_fall_back(part);
    }
    return has_candidate && task->run.use_count;
}

static xover_status start_again_on_cpu(struct task *task)
{
    xover_status status = XOVER_OK;
    bool has_inputs;
    FOR_EACH_PART (part, task)
        if (!status && part->choice.device_id != CPU_ID)
            status = fall_back(task, part);
    run_begin(&task->run, &task->ctx->memory, task->uses);
    task->holds_arrays = false;
    return run_end(&task->run, status ? status : task_enqueue(task), &has_inputs);
}

static void count_and_trace(const struct task *task)
{
    xover_context *ctx = task->ctx;
    FOR_EACH_PART (part, task) {
        if (part->call->extents.is_empty || task->is_uncounted)
            continue;
        struct thread_cache *cache =
            part->choice.device_id == CPU_ID ? thread_cache_if_fresh(ctx) : NULL;
        if (cache)
            thread_cache_count_call(cache);
        else
            device_count(ctx->devices.of[part->choice.device_id], XOVER_COUNT_CALLS, 1);
        if (ctx->devices.is_tracing && task->plan.part_count == 1)
            trace_call(task, part, task->start_ns);
    }
    if (ctx->devices.is_tracing && task->plan.part_count > 1)
        trace_span("pipeline", "pipeline", task->start_ns, "\"stages\":%zu", task->plan.part_count);
}

xover_status task_finish(struct task *task, xover_status status, struct jobs *launched)
{
    bool has_inputs;
    if (!status)
        status = run_wait(&task->run, UINT32_MAX);
    bool is_built_upon = status && launched && !jobs_hold_back(launched);
    if (is_built_upon)
        run_keep_writes(&task->run);
    status = run_end(&task->run, status, &has_inputs);
    bool has_touched_outputs = task->run.has_touched_outputs;
    if (status && has_inputs && !is_built_upon && may_start_again(task))
        status = start_again_on_cpu(task);
    if (status && (has_touched_outputs || task->run.has_touched_outputs))
        return fail(XOVER_ERROR_PARTIAL, "%s; outputs may be partly written", xover_last_error());
    if (!status)
        count_and_trace(task);
    return status;
}

xover_status task_execute(struct task *task)
{
    task_await_buffers(task);
    task_begin(task);
    return task_finish(task, task_enqueue(task), NULL);
}
