/* A task: stages that are decided, enqueued and waited for together. */
#ifndef XOVER_EXECUTE_TASK_H
#define XOVER_EXECUTE_TASK_H

#include "src/memory/run.h"
#include "src/runtime/stage.h"

struct task {
    xover_context *ctx;
    struct stage *stages;
    size_t stage_count;
    struct use *uses; /* room for every array of every stage */
    /* Gives each stage a ready candidate; NULL if they have one. */
    xover_status (*decide)(struct task *task);
    bool is_uncounted;

    struct run run;
    uint64_t start_ns;
};

/* Leaves the run, which is large, to task_begin. */
static inline void task_init(struct task *task, xover_context *ctx, struct stage *stages,
                             size_t stage_count, struct use *uses,
                             xover_status (*decide)(struct task *))
{
    task->ctx = ctx;
    task->stages = stages;
    task->stage_count = stage_count;
    task->uses = uses;
    task->decide = decide;
    task->is_uncounted = false;
}

/* The `decide` of a single call. */
xover_status task_decide_call(struct task *task);

/* Decides, runs the CPU's stages and enqueues the rest. Its status goes to task_finish. */
xover_status task_begin(struct task *task);

/* Waits, and after a device's failure starts again on the CPU where that is possible. Any thread
 * may finish a task. */
xover_status task_finish(struct task *task, xover_status status);

/* Waits for the asynchronous calls that use its buffers, then does the whole task. */
xover_status task_run(struct task *task);

/* The arrays of a stage, met by the run; `of_argument` says which need each argument is.
 * Needs the memory_lock. */
struct stage_needs {
    size_t count;
    struct need of[XOVER_MAX_ARGUMENTS];
    uint8_t of_argument[XOVER_MAX_ARGUMENTS];
};

xover_status task_meet_arrays(struct task *task, const struct stage *stage,
                              struct stage_needs *out);

/* ---- event.c ---- */

/* Begins a task, here or on the context's thread, and has that thread finish it. With `copy`, the
 * task has one stage, and the event takes a copy of it; otherwise the task must outlive the event.
 */
xover_status task_submit(struct task *task, bool copy, xover_event **out);

/* ---- pipeline.c ---- */

xover_status pipeline_record(xover_context *ctx, xover_pipeline *pipeline,
                             const struct stage *stage);

#endif
