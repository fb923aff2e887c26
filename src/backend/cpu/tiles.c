/* Shares a CPU function's items among threads. */
#include "src/backend/cpu/tiles.h"

#include "src/backend/cpu/pool.h"
#include "src/core/status.h"

#include <stdalign.h>
#include <stdlib.h>

enum {
    STACK_PARTIAL_BYTES = 8 * 1024,      /* small enough for any thread's stack */
    MAX_PARTIALS_BYTES = 4 * 1024 * 1024 /* beyond it, a reduction's tiles are made larger */
};

static size_t divide_up(size_t a, size_t b)
{
    return a / b + (a % b != 0);
}

bool tiling_make(const struct description *description, const struct schedule *schedule,
                 const uint64_t *shape, struct tiling *out)
{
    const struct variant *variant = &description->variants[schedule->variant];
    int64_t variables[VARIABLE_COUNT];
    schedule_variables(description, schedule, shape, variables);
    int64_t items = formula_value(&variant->items, variables, 1);
    size_t threads = variant->given->items ? schedule_threads(description, schedule) : 1;
    *out = (struct tiling){(size_t)items, (size_t)items, items > 0, 1};
    if (items <= 0 || (threads == 1 && !variant->given->combine))
        return items >= 0;
    int64_t tile =
        formula_value(&variant->tile_items, variables,
                      variant->tile_index == NONE ? (int64_t)divide_up(out->items, threads)
                                                  : schedule->parameters[variant->tile_index]);
    out->tile_items = tile < 1 ? 1 : (size_t)tile;
    out->tiles = divide_up(out->items, out->tile_items);
    if (variant->given->combine) {
        out->tile_items *=
            divide_up(out->tiles, MAX_PARTIALS_BYTES / variant->given->partial_bytes);
        out->tiles = divide_up(out->items, out->tile_items);
    }
    out->threads = threads < out->tiles ? threads : out->tiles;
    return true;
}

struct tile_job {
    const xover_variant *variant;
    xover_work work; /* a copy, which spares a worker one cache miss after another */
    struct tiling tiling;
    unsigned char *partials;
};

static void do_tile(void *data, size_t tile)
{
    const struct tile_job *job = data;
    size_t begin = tile * job->tiling.tile_items, left = job->tiling.items - begin;
    xover_work work = job->work;
    __builtin_prefetch(work.arguments);
    __builtin_prefetch(work.arguments + 2);
    __builtin_prefetch(work.shape);
    __builtin_prefetch(work.parameters);
    if (job->partials)
        work.partial = job->partials + tile * job->variant->partial_bytes;
    job->variant->function(&work, begin,
                           begin + (left < job->tiling.tile_items ? left : job->tiling.tile_items));
}

xover_status cpu_run_tiles(struct device *cpu, const xover_variant *variant, const xover_work *work,
                           struct tiling tiling)
{
    alignas(64) unsigned char on_stack[STACK_PARTIAL_BYTES];
    size_t bytes = tiling.tiles * variant->partial_bytes;
    unsigned char *on_heap =
        bytes > sizeof on_stack ? aligned_alloc(64, divide_up(bytes, 64) * 64) : NULL;
    if (bytes > sizeof on_stack && !on_heap)
        return fail_memory();
    struct tile_job job = {variant, *work, tiling,
                           !variant->combine ? NULL
                           : on_heap         ? on_heap
                                             : on_stack};
    if (tiling.threads > 1)
        pool_run((struct pool *)cpu, tiling.threads, tiling.tiles, do_tile, &job);
    else
        for (size_t tile = 0; tile < tiling.tiles; tile++)
            do_tile(&job, tile);
    if (variant->combine)
        variant->combine(work, job.partials, tiling.tiles);
    if (on_heap)
        free(on_heap);
    return XOVER_OK;
}
