/* Runs a variant on the CPU. */
#ifndef XOVER_BACKEND_CPU_TILES_H
#define XOVER_BACKEND_CPU_TILES_H

#include "src/backend/backend.h"
#include "src/core/schedule.h"

/* How a CPU function's items are shared among threads. */
struct tiling {
    size_t items, tile_items, tiles, threads;
};

/* False if the variant's items overflow. */
bool tiling_make(const struct description *description, const struct schedule *schedule,
                 const uint64_t *shape, struct tiling *out);

xover_status cpu_run_tiles(struct device *cpu, const xover_variant *variant, const xover_work *work,
                           struct tiling tiling);

/* Nothing is written after XOVER_ERROR_UNAVAILABLE, nor after any failure of a function. */
static inline xover_status cpu_run(struct device *cpu, const xover_variant *variant,
                                   const xover_work *work, const struct tiling *tiling)
{
    if (!variant->function)
        return variant->callback(work);
    if (tiling->tiles != 1 || variant->combine)
        return cpu_run_tiles(cpu, variant, work, *tiling);
    variant->function(work, 0, tiling->items);
    return XOVER_OK;
}

#endif
