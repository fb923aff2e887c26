/* Records, amends and runs pipelines. */
#include "src/api/pipeline.h"

#include "src/core/status.h"

#include <stdlib.h>
#include <string.h>

static void release(struct owned *owned)
{
    xover_pipeline *pipeline = (xover_pipeline *)owned;
    free(pipeline->task.stages);
    free(pipeline->task.uses);
    free(pipeline->problem_stages);
    free(pipeline->problem_arrays);
    free(pipeline->histories);
    free(pipeline->device_choices);
    free(pipeline->wanted.choices);
    free(pipeline->ready.choices);
    free(pipeline);
}

xover_status xover_pipeline_create(xover_context *ctx, xover_pipeline **out)
{
    if (!ctx || !out)
        return fail_null(ctx ? "out" : "ctx");
    *out = calloc(1, sizeof **out);
    if (!*out)
        return fail_memory();
    task_init(&(*out)->task, ctx, NULL, 0, NULL, pipeline_decide);
    context_own(ctx, &(*out)->owned, release);
    return XOVER_OK;
}

static void wait_until_idle(xover_pipeline *pipeline)
{
    jobs_wait(&pipeline->task.ctx->calls, pipeline->last_call);
}

void xover_pipeline_destroy(xover_pipeline *pipeline)
{
    if (!pipeline)
        return;
    wait_until_idle(pipeline);
    context_disown(pipeline->task.ctx, &pipeline->owned);
    release(&pipeline->owned);
}

/* Returns the old array, with *has_memory cleared, if it cannot grow. */
static void *grow(void *array, size_t bytes, bool *has_memory)
{
    void *grown = realloc(array, bytes);
    *has_memory &= grown != NULL;
    return grown ? grown : array;
}

#define GROW(array, count, has_memory) \
    ((array) = grow(array, (count) * sizeof *(array), has_memory))

xover_status pipeline_record(xover_context *ctx, xover_pipeline *pipeline,
                             const struct stage *stage)
{
    struct task *task = &pipeline->task;
    if (task->ctx != ctx)
        return fail(XOVER_ERROR_ARGUMENT, "pipeline is of another xover context");
    if (task->stage_count == MAX_PIPELINE_STAGES)
        return fail(XOVER_ERROR_ARGUMENT, "a pipeline holds at most %d stages",
                    MAX_PIPELINE_STAGES);
    wait_until_idle(pipeline);
    size_t stage_count = task->stage_count + 1;
    size_t array_count = pipeline->array_count + stage->binding->array_count;
    bool has_memory = true;
    GROW(task->stages, stage_count, &has_memory);
    GROW(task->uses, array_count, &has_memory);
    GROW(pipeline->problem_stages, stage_count, &has_memory);
    GROW(pipeline->problem_arrays, array_count, &has_memory);
    GROW(pipeline->histories, array_count, &has_memory);
    GROW(pipeline->device_choices, MAX_DEVICES * stage_count, &has_memory);
    GROW(pipeline->wanted.choices, stage_count, &has_memory);
    GROW(pipeline->ready.choices, stage_count, &has_memory);
    if (!has_memory)
        return fail_memory();
    task->stages[task->stage_count++] = *stage;
    pipeline->array_count = array_count;
    pipeline->has_run = false;
    pipeline->epoch = 0;
    return XOVER_OK;
}

static xover_status find_stage(const char *function, xover_pipeline *pipeline, size_t index,
                               struct stage **out)
{
    if (!pipeline)
        return fail(XOVER_ERROR_ARGUMENT, "%s: pipeline is NULL", function);
    if (index >= pipeline->task.stage_count)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s: stage is %zu, but the pipeline has %zu, numbered from 0", function, index,
                    pipeline->task.stage_count);
    wait_until_idle(pipeline);
    *out = &pipeline->task.stages[index];
    return XOVER_OK;
}

/* The arguments are checked together at the next run, since an array in place is set in two steps.
 */
xover_status xover_pipeline_set(xover_pipeline *pipeline, size_t stage, const char *argument,
                                xover_value value)
{
    struct stage *found;
    xover_status status = find_stage(__func__, pipeline, stage, &found);
    if (status)
        return status;
    const struct description *description = found->binding->description;
    char names[XOVER_MAX_ARGUMENTS * (MAX_NAME_LENGTH + 3)] = "";
    for (size_t i = 0; argument && i < description->argument_count; i++) {
        if (strcmp(argument, description->arguments[i].given->name) == 0) {
            found->values[i] = value;
            return XOVER_OK;
        }
    }
    for (size_t i = 0; i < description->argument_count; i++)
        text_append(names, sizeof names, "%s%s", i ? ", " : "",
                    description->arguments[i].given->name);
    return fail(XOVER_ERROR_ARGUMENT, "%s has no argument \"%.64s\", only %s",
                description->kernel->name, argument ? argument : "", names);
}

xover_status xover_pipeline_run(xover_pipeline *pipeline, xover_event **event)
{
    if (!pipeline)
        return fail_null("pipeline");
    struct task *task = &pipeline->task;
    wait_until_idle(pipeline);
    for (size_t i = 0; i < task->stage_count; i++) {
        xover_status status =
            stage_take_arguments(task->ctx, &task->stages[i], task->stages[i].values);
        if (status)
            return fail(status, "stage %zu, %s", i, xover_last_error());
    }
    pipeline->has_run = true;
    if (!event)
        return task_run(task);
    xover_status status = task_submit(task, false, event);
    pipeline->last_call = task->ctx->calls.submitted;
    return status;
}

xover_status xover_pipeline_decision(xover_pipeline *pipeline, size_t stage, xover_decision *out)
{
    struct stage *found;
    xover_status status = find_stage(__func__, pipeline, stage, &found);
    if (status)
        return status;
    if (!out || !pipeline->has_run)
        return fail(XOVER_ERROR_ARGUMENT, "%s: %s", __func__,
                    out ? "the pipeline has not run" : "out is NULL");
    return decision_write(pipeline->task.ctx, found->binding->description, &found->choice, out);
}
