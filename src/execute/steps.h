/* Takes a task through its steps: decide and prepare, then execute. */
#ifndef XOVER_EXECUTE_STEPS_H
#define XOVER_EXECUTE_STEPS_H

#include "src/execute/task.h"

/* Gives a begun task its plan. See `struct plan` for `may_start`. */
xover_status task_plan(struct task *task, bool may_start);

/* If a stream of its wrapped memory is being captured into a graph, sets *is_captured, and either
 * puts all of the task into that graph or refuses it with nothing enqueued. */
xover_status task_capture(struct task *task, bool *is_captured);

/* Every step, on this thread. */
xover_status task_run(struct task *task);

#endif
