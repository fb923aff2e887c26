/* Runs a call through a device in parts, by its schedule's route. */
#ifndef XOVER_EXECUTE_PARTS_H
#define XOVER_EXECUTE_PARTS_H

#include "src/execute/task.h"

/* Whether its route needs this, even if the device has room for all of its arrays. */
static inline bool part_needs_relay(const struct part *part)
{
    const struct schedule *schedule = &part->choice.schedule;
    return route_threads(&schedule->route) ||
           (schedule->route.parts > 1 &&
            part_description(part)->variants[schedule->variant].divides);
}

/* Returns once the parts are over; only arrays that are whole on the device are left to the run.
 * If the device fails, the CPU does the parts that are left, where it may, and becomes the choice.
 * After a failure, *has_begun says whether outputs may have been written. */
xover_status run_in_parts(struct task *task, struct part *part, bool *has_begun);

#endif
