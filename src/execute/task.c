/* Carries a task through, and recovers from a device's failure. */
#include "src/execute/task.h"

#include "src/core/status.h"
#include "src/execute/launch.h"
#include "src/runtime/device_state.h"
#include "src/runtime/trace.h"

xover_status task_decide_call(struct task *task)
{
    return task->stages->extents.is_empty ? XOVER_OK : stage_decide(task->ctx, task->stages);
}

xover_status task_meet_arrays(struct task *task, const struct stage *stage, struct stage_needs *out)
{
    const struct description *description = stage->binding->description;
    out->count = 0;
    for (size_t k = 0; k < stage->binding->array_count; k++) {
        size_t i = stage->binding->arrays[k], n = 0;
        const xover_value *value = &stage->values[i];
        struct extent extent = stage->extents.of[i];
        struct use *use;
        if (value->buffer) {
            xover_status status = run_meet_buffer(&task->run, value->buffer, &use);
            if (status)
                return status;
        } else {
            size_t stride =
                description->arguments[i].given->rows ? value->stride : extent.row_bytes;
            struct region region = {NULL, (uintptr_t)value->data, extent.row_bytes, extent.rows,
                                    stride};
            use = run_meet_host(&task->run, extent_bytes(extent) ? &region : &(struct region){0});
        }
        while (n < out->count && out->of[n].use != use)
            n++;
        if (n == out->count)
            out->of[out->count++] = (struct need){use, 0, stage->shared >> i & 1};
        out->of[n].access |= description->arguments[i].given->access;
        if (extent_bytes(extent) < buffer_bytes(use->buffer))
            out->of[n].access |= XOVER_READ;
        out->of_argument[i] = (uint8_t)n;
    }
    return XOVER_OK;
}

static void view_arrays(const struct stage *stage, const struct stage_needs *needs,
                        xover_value *values)
{
    size_t device_id = stage->choice.device_id;
    for (size_t i = 0; i < stage->binding->description->argument_count; i++)
        values[i] = stage->values[i];
    for (size_t k = 0; k < stage->binding->array_count; k++) {
        size_t i = stage->binding->arrays[k];
        const xover_buffer *buffer = needs->of[needs->of_argument[i]].use->buffer;
        values[i] =
            xover_rows(device_id == CPU_ID ? buffer->host : buffer->blocks[device_id]->memory,
                       buffer_view_stride(buffer, device_id, stage->extents.of[i]));
    }
}

static bool is_plain_cpu_call(const struct task *task)
{
    return task->stage_count == 1 && !task->stages->has_buffers &&
           task->stages->choice.device_id == CPU_ID;
}

static xover_status attempt_stage(struct task *task, const struct stage *stage, bool *has_begun)
{
    xover_context *ctx = task->ctx;
    struct device_state *device = ctx->devices[stage->choice.device_id];
    struct stage_needs needs;
    xover_value values[XOVER_MAX_ARGUMENTS];
    *has_begun = false;
    pthread_mutex_lock(&ctx->memory_lock);
    xover_status status = task_meet_arrays(task, stage, &needs);
    if (!status)
        status = run_provide(&task->run, device, needs.of, needs.count);
    if (!status) {
        view_arrays(stage, &needs, values);
        if (device->id == CPU_ID)
            pthread_mutex_unlock(&ctx->memory_lock);
        status = launch_stage(&task->run, stage, values, has_begun);
        if (device->id == CPU_ID)
            pthread_mutex_lock(&ctx->memory_lock);
    }
    if (!status || *has_begun)
        run_note_writes(&task->run, device, needs.of, needs.count);
    pthread_mutex_unlock(&ctx->memory_lock);
    return status;
}

static bool may_fall_back(const struct stage *stage)
{
    return !stage->extents.is_empty && stage->choice.source != XOVER_SOURCE_FORCED &&
           !stage_variant(stage)->function;
}

static void trace_call(const struct task *task, const struct stage *stage, uint64_t start_ns)
{
    const struct description *description = stage->binding->description;
    char shape[SHAPE_TEXT_BYTES], schedule[SCHEDULE_TEXT_BYTES];
    shape_format(description, stage->shape, shape);
    schedule_format(description, &stage->choice.schedule, schedule);
    trace_span(description->kernel->name, "call", start_ns,
               "\"shape\":\"%s\",\"device\":\"%s\",\"schedule\":\"%s\"", shape,
               task->ctx->devices[stage->choice.device_id]->label, schedule);
}

/* A candidate that refuses the stage, or lacks memory for it, costs only that stage its place. */
static xover_status run_stage(struct task *task, struct stage *stage)
{
    uint64_t start_ns = task->ctx->is_tracing ? os_now_ns() : 0;
    xover_status status;
    for (bool is_first = true;; is_first = false) {
        bool has_begun;
        if (is_plain_cpu_call(task) && !task->run.use_count) {
            status = launch_stage(&task->run, stage, stage->values, &has_begun);
            task->run.has_touched_outputs |= has_begun;
        } else {
            status = attempt_stage(task, stage, &has_begun);
        }
        if (!status || has_begun || status == XOVER_ERROR_DEVICE || !is_first ||
            !may_fall_back(stage))
            break;
        status = stage_fall_back(task->ctx, stage);
        if (status)
            break;
    }
    if (status)
        return fail(status, "%s: %s on %s: %s", stage->binding->description->kernel->name,
                    stage_variant(stage)->name, task->ctx->devices[stage->choice.device_id]->label,
                    xover_last_error());
    if (task->ctx->is_tracing && task->stage_count > 1)
        trace_call(task, stage, start_ns);
    return XOVER_OK;
}

static xover_status run_stages(struct task *task)
{
    xover_context *ctx = task->ctx;
    xover_status status = XOVER_OK;
    for (size_t i = 0; i < task->stage_count && !status; i++) {
        struct stage_needs needs;
        if (task->stage_count == 1 || !task->stages[i].home)
            continue;
        pthread_mutex_lock(&ctx->memory_lock);
        status = task_meet_arrays(task, &task->stages[i], &needs);
        pthread_mutex_unlock(&ctx->memory_lock);
    }
    for (size_t i = 0; i < task->stage_count && !status; i++)
        if (!task->stages[i].extents.is_empty)
            status = run_stage(task, &task->stages[i]);
    if (!status && task->run.use_count) {
        pthread_mutex_lock(&ctx->memory_lock);
        status = run_deliver(&task->run);
        pthread_mutex_unlock(&ctx->memory_lock);
    }
    return status;
}

xover_status task_begin(struct task *task)
{
    task->start_ns = task->ctx->is_tracing ? os_now_ns() : 0;
    run_begin(&task->run, task->ctx, task->uses);
    xover_status status = task->decide ? task->decide(task) : XOVER_OK;
    return status ? status : run_stages(task);
}

/* Waits and lets go of the arrays. After a failure, says whether its inputs are intact. */
static xover_status conclude(struct task *task, xover_status status, bool *is_recoverable)
{
    struct run *run = &task->run;
    *is_recoverable = run->use_count > 0;
    if (!run->use_count)
        return status;
    if (!status)
        status = run_wait(run, UINT32_MAX);
    if (status) {
        char message[MESSAGE_BYTES] = "";
        text_append(message, sizeof message, "%s", xover_last_error());
        if (run->suspect)
            device_note_failure(run->suspect);
        run_wait(run, UINT32_MAX); /* the caller may free its arrays as soon as it hears */
        xover_set_error(status, message);
    }
    pthread_mutex_lock(&task->ctx->memory_lock);
    if (status)
        *is_recoverable = run_undo(run);
    run_end(run);
    pthread_mutex_unlock(&task->ctx->memory_lock);
    return status;
}

static bool may_start_again(const struct task *task)
{
    bool has_candidate = false;
    for (const struct stage *stage = task->stages; stage < task->stages + task->stage_count;
         stage++) {
        if (stage->choice.device_id != CPU_ID && stage->choice.source == XOVER_SOURCE_FORCED)
            return false;
        has_candidate |= stage->choice.device_id != CPU_ID && may_fall_back(stage);
    }
    return has_candidate;
}

static xover_status start_again_on_cpu(struct task *task)
{
    xover_status status = XOVER_OK;
    bool is_recoverable;
    for (size_t i = 0; i < task->stage_count && !status; i++)
        if (task->stages[i].choice.device_id != CPU_ID)
            status = stage_fall_back(task->ctx, &task->stages[i]);
    run_begin(&task->run, task->ctx, task->uses);
    return conclude(task, status ? status : run_stages(task), &is_recoverable);
}

xover_status task_finish(struct task *task, xover_status status)
{
    bool is_recoverable;
    status = conclude(task, status, &is_recoverable);
    bool has_touched_outputs = task->run.has_touched_outputs;
    if (status && is_recoverable && may_start_again(task))
        status = start_again_on_cpu(task);
    if (status && (has_touched_outputs || task->run.has_touched_outputs))
        return fail(XOVER_ERROR_PARTIAL, "%s; outputs may be partly written", xover_last_error());
    if (status)
        return status;
    for (size_t i = 0; i < task->stage_count && !task->is_uncounted; i++) {
        const struct stage *stage = &task->stages[i];
        struct thread_cache *cache =
            stage->choice.device_id == CPU_ID ? thread_cache_if_fresh(task->ctx) : NULL;
        if (stage->extents.is_empty)
            continue;
        if (cache)
            thread_cache_count_call(cache);
        else
            device_add_count(task->ctx->devices[stage->choice.device_id], XOVER_COUNT_CALLS, 1);
        if (task->ctx->is_tracing && task->stage_count == 1)
            trace_call(task, stage, task->start_ns);
    }
    if (task->ctx->is_tracing && task->stage_count > 1)
        trace_span("pipeline", "pipeline", task->start_ns, "\"stages\":%zu", task->stage_count);
    return XOVER_OK;
}

xover_status task_run(struct task *task)
{
    for (const struct stage *stage = task->stages; stage < task->stages + task->stage_count;
         stage++)
        for (size_t k = 0; stage->has_buffers && k < stage->binding->array_count; k++) {
            const xover_buffer *buffer = stage->values[stage->binding->arrays[k]].buffer;
            if (buffer)
                jobs_wait(&task->ctx->calls, buffer->last_call);
        }
    return task_finish(task, task_begin(task));
}
