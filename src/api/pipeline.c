/* Records, amends and runs pipelines. */
#include "src/api/pipeline.h"

#include "src/api/decision.h"
#include "src/execute/async.h"
#include "src/execute/steps.h"

#include <stdlib.h>
#include <string.h>

struct stage {
    struct call call;
    bool has_new_values, has_new_shape; /* since it was checked */
};

struct xover_pipeline {
    struct owned owned;
    struct stage *stages;
    size_t stage_count;
    size_t array_count; /* over all stages, counting repeats */
    bool has_run;
    uint64_t last_call; /* the ticket of its latest asynchronous run */
    struct placer placer;
    struct task task;
};

static void release(struct owned *owned)
{
    xover_pipeline *pipeline = (xover_pipeline *)owned;
    free(pipeline->stages);
    free(pipeline->task.plan.parts);
    free(pipeline->task.uses);
    placer_free(&pipeline->placer);
    free(pipeline);
}

xover_status xover_pipeline_create(xover_context *ctx, xover_pipeline **out)
{
    if (!ctx || !out)
        return fail_null(ctx ? "out" : "ctx");
    *out = calloc(1, sizeof **out);
    if (!*out)
        return fail_memory();
    (*out)->task.ctx = ctx;
    (*out)->task.placer = &(*out)->placer;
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

xover_status pipeline_record(xover_context *ctx, xover_pipeline *pipeline, const struct call *call)
{
    struct task *task = &pipeline->task;
    if (task->ctx != ctx)
        return fail(XOVER_ERROR_ARGUMENT, "pipeline is of another xover context");
    if (pipeline->stage_count == MAX_PIPELINE_STAGES)
        return fail(XOVER_ERROR_ARGUMENT, "a pipeline holds at most %d stages",
                    MAX_PIPELINE_STAGES);
    wait_until_idle(pipeline);
    size_t stage_count = pipeline->stage_count + 1;
    size_t array_count = pipeline->array_count + call->binding->array_count;
    bool has_memory = placer_grow(&pipeline->placer, stage_count, array_count);
    GROW(pipeline->stages, stage_count, &has_memory);
    GROW(task->plan.parts, stage_count, &has_memory);
    GROW(task->uses, array_count, &has_memory);
    if (!has_memory)
        return fail_memory();
    pipeline->stages[pipeline->stage_count++] = (struct stage){.call = *call};
    pipeline->array_count = array_count;
    pipeline->has_run = false;
    return XOVER_OK;
}

static xover_status find_stage(const char *function, xover_pipeline *pipeline, size_t index,
                               struct stage **out)
{
    if (!pipeline)
        return fail(XOVER_ERROR_ARGUMENT, "%s: pipeline is NULL", function);
    if (index >= pipeline->stage_count)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s: stage is %zu, but the pipeline has %zu, numbered from 0", function, index,
                    pipeline->stage_count);
    wait_until_idle(pipeline);
    *out = &pipeline->stages[index];
    return XOVER_OK;
}

static xover_status refuse_name(const struct description *description, const char *name)
{
    char names[(XOVER_MAX_ARGUMENTS + XOVER_MAX_DIMENSIONS) * (MAX_NAME_LENGTH + 3) + 32] = "";
    for (size_t i = 0; i < description->argument_count; i++)
        text_append(names, sizeof names, "%s%s", i ? ", " : "",
                    description->arguments[i].given->name);
    for (size_t i = 0; i < description->dimension_count; i++)
        text_append(names, sizeof names, "%s%s", i ? ", " : "; its dimensions are ",
                    description->kernel->dimensions[i].name);
    return fail(XOVER_ERROR_ARGUMENT, "%s has no argument \"%.64s\", only %s",
                description->kernel->name, name ? name : "", names);
}

/* A stage is checked at the next run, since an array in place, or an array and its size, are set in
 * several steps. */
xover_status xover_pipeline_set(xover_pipeline *pipeline, size_t stage, const char *name,
                                xover_value value)
{
    struct stage *found;
    xover_status status = find_stage(__func__, pipeline, stage, &found);
    if (status)
        return status;
    const struct description *description = found->call.binding->description;
    for (size_t i = 0; name && i < description->argument_count; i++) {
        if (strcmp(name, description->arguments[i].given->name) == 0) {
            found->call.values[i] = value;
            found->has_new_values = true;
            return XOVER_OK;
        }
    }
    for (size_t i = 0; name && i < description->dimension_count; i++) {
        if (strcmp(name, description->kernel->dimensions[i].name) != 0)
            continue;
        if (value.buffer || value.stride)
            return fail(
                XOVER_ERROR_ARGUMENT,
                "%s: %s is a dimension, but was given an array; pass its value, with xover_u64",
                description->kernel->name, name);
        found->has_new_shape |= found->call.shape[i] != value.u64;
        found->call.shape[i] = value.u64;
        return XOVER_OK;
    }
    return refuse_name(description, name);
}

static xover_status check_stage(xover_pipeline *pipeline, struct stage *stage)
{
    struct call *call = &stage->call;
    xover_status status = XOVER_OK;
    if (stage->has_new_shape) {
        pipeline->placer.epoch = 0;
        status = shape_extents(call->binding->description, call->shape, &call->extents);
    }
    if (!status && (stage->has_new_shape || stage->has_new_values))
        status = call_take_arguments(pipeline->task.ctx, call, call->values);
    if (!status)
        stage->has_new_shape = stage->has_new_values = false;
    return status;
}

xover_status xover_pipeline_run(xover_pipeline *pipeline, xover_event **event)
{
    if (!pipeline)
        return fail_null("pipeline");
    struct task *task = &pipeline->task;
    wait_until_idle(pipeline);
    for (size_t i = 0; i < pipeline->stage_count; i++) {
        xover_status status = check_stage(pipeline, &pipeline->stages[i]);
        if (status)
            return fail(status, "stage %zu, %s", i, xover_last_error());
    }
    for (size_t i = 0; i < pipeline->stage_count; i++)
        task->plan.parts[i] = (struct part){.call = &pipeline->stages[i].call};
    task->plan.part_count = pipeline->stage_count;
    pipeline->has_run = true;
    if (!event)
        return task_run(task);
    xover_status status = task_submit(task, event);
    if (!status)
        pipeline->last_call = (*event)->job.ticket;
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
    return decision_write(pipeline->task.ctx, &found->call,
                          &pipeline->task.plan.parts[stage].choice, out);
}
