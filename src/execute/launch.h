/* Starts a chosen variant on arrays that are where it runs. */
#ifndef XOVER_EXECUTE_LAUNCH_H
#define XOVER_EXECUTE_LAUNCH_H

#include "src/memory/run.h"
#include "src/runtime/stage.h"

/* False if the variant's items overflow. */
bool tiling_make(const struct description *description, const struct schedule *schedule,
                 const uint64_t *shape, struct tiling *out);

xover_status launch_tiles(struct pool *pool, const xover_variant *variant, const xover_work *work,
                          struct tiling tiling);

/* Nothing is written after XOVER_ERROR_UNAVAILABLE, nor after any failure of a function. */
static inline xover_status launch_on_cpu(struct pool *pool, const xover_variant *variant,
                                         const xover_work *work, const struct tiling *tiling)
{
    if (!variant->function)
        return variant->callback(work);
    if (tiling->tiles != 1 || variant->combine)
        return launch_tiles(pool, variant, work, *tiling);
    variant->function(work, 0, tiling->items);
    return XOVER_OK;
}

/* Runs on the CPU, or enqueues on a device, for which it needs the memory_lock. After a failure,
 * *has_begun says whether outputs may have been written. */
xover_status launch_stage(struct run *run, const struct stage *stage, const xover_value *values,
                          bool *has_begun);

#endif
