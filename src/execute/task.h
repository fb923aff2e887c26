/* A task: a plan, whose parts are enqueued and waited for together. */
#ifndef XOVER_EXECUTE_TASK_H
#define XOVER_EXECUTE_TASK_H

#include "src/runtime/placer.h"

struct task {
    xover_context *ctx;
    struct plan plan;
    struct use *uses;      /* room for every array of every part */
    struct placer *placer; /* NULL for a single call */
    bool is_uncounted;

    /* From task_begin to task_finish. */
    bool holds_arrays;
    uint64_t earlier_call; /* an asynchronous one, which must finish before the host takes over */
    uint64_t start_ns;
    struct run run;
};

/* A task of one call, with room for all that it needs. It points into itself. */
struct single_task {
    struct task task;
    struct call call;
    struct part part;
    struct use uses[XOVER_MAX_ARGUMENTS]; /* on the heap, only as many as the kernel has arrays */
};

/* Leaves its call to be filled in, and its part to be planned. */
void single_task_init(struct single_task *single, xover_context *ctx);

/* Gives its part one exact candidate, and prepares that. */
xover_status single_task_pin(struct single_task *single, struct device_state *device,
                             const struct schedule *schedule);

#define FOR_EACH_PART(part, task)                   \
    for (struct part * (part) = (task)->plan.parts; \
         (part) < (task)->plan.parts + (task)->plan.part_count; (part)++)

/* Waits for the asynchronous calls that use its buffers. */
void task_await_buffers(const struct task *task);

/* The steps, in order. Holding may be left to task_enqueue, which runs the CPU's parts and enqueues
 * the rest. */
void task_begin(struct task *task);
xover_status task_hold_arrays(struct task *task);
xover_status task_enqueue(struct task *task);

/* Takes the status so far, and waits. After a device's failure it starts again on the CPU where
 * that is possible: for a task `launched` among jobs, only if no later one rests on it. Any thread
 * may finish a task. */
xover_status task_finish(struct task *task, xover_status status, struct jobs *launched);

/* All of those, for a task that has its plan. */
xover_status task_execute(struct task *task);

#endif
