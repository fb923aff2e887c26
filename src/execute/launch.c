/* Shares a CPU function among threads, and turns a variant's formulas into launches. */
#include "src/execute/launch.h"

#include "src/backend/cpu/pool.h"
#include "src/core/status.h"
#include "src/runtime/fit.h"
#include "src/runtime/trace.h"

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

xover_status launch_tiles(struct pool *pool, const xover_variant *variant, const xover_work *work,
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
        pool_run(pool, tiling.threads, tiling.tiles, do_tile, &job);
    else
        for (size_t tile = 0; tile < tiling.tiles; tile++)
            do_tile(&job, tile);
    if (variant->combine)
        variant->combine(work, job.partials, tiling.tiles);
    if (on_heap)
        free(on_heap);
    return XOVER_OK;
}

/* The values that a launch's arguments point to. */
struct launch_values {
    xover_value arguments[XOVER_MAX_ARGUMENTS];
    int64_t variables[VARIABLE_COUNT];
    int32_t parameters[XOVER_MAX_PARAMETERS];
    void *scratch;
};

static void add_argument(struct launch *launch, void *value, size_t bytes)
{
    launch->arguments[launch->argument_count] = value;
    launch->argument_bytes[launch->argument_count++] = bytes;
}

static void list_arguments(const struct stage *stage, struct launch_values *values,
                           struct launch *launch)
{
    const struct description *description = stage->binding->description;
    const struct variant *variant = &description->variants[stage->choice.schedule.variant];
    launch->is_forced = stage->is_forced;
    launch->argument_count = 0;
    for (size_t i = 0; i < description->argument_count; i++) {
        const struct argument *argument = &description->arguments[i];
        add_argument(launch, &values->arguments[i].data,
                     argument->given->access ? sizeof(void *) : argument->element_bytes);
        if (argument->given->rows)
            add_argument(launch, &values->arguments[i].stride, sizeof(uint64_t));
    }
    for (size_t i = 0; i < description->dimension_count; i++)
        add_argument(launch, &values->variables[i], sizeof(uint64_t));
    for (size_t i = 0; i < variant->parameter_count; i++) {
        values->parameters[i] = (int32_t)stage->choice.schedule.parameters[i];
        if (variant->given->parameters[i].passing == XOVER_PASS_ARGUMENT)
            add_argument(launch, &values->parameters[i], sizeof(int32_t));
    }
    if (variant->given->scratch_bytes)
        add_argument(launch, &values->scratch, sizeof(void *));
}

/* False if a formula overflows or is negative. */
static bool find_geometry(const struct launch_formulas *formulas, const int64_t *variables,
                          struct launch *launch)
{
    int64_t local_bytes = formula_value(&formulas->local_bytes, variables, 0);
    bool is_valid = local_bytes >= 0;
    launch->has_local = formulas->local_bytes.steps != NULL;
    launch->local_bytes = (size_t)local_bytes;
    for (size_t i = 0; i < 3; i++) {
        int64_t groups = formula_value(&formulas->groups[i], variables, 1);
        int64_t group_size = formula_value(&formulas->group_size[i], variables, 1);
        is_valid &= groups >= 0 && group_size > 0;
        launch->groups[i] = (size_t)groups;
        launch->group_size[i] = (size_t)group_size;
    }
    return is_valid;
}

static bool is_empty(const struct launch *launch)
{
    return !launch->groups[0] || !launch->groups[1] || !launch->groups[2];
}

/* Fills in all of a variant's launches, and checks them. One with an empty grid is checked too, so
 * that a schedule which never fits, and so was never verified, runs at no shape. */
static xover_status plan_launches(const struct device_state *device, const struct stage *stage,
                                  struct launch_values *values, struct launch *launches)
{
    const struct variant *variant =
        &stage->binding->description->variants[stage->choice.schedule.variant];
    xover_status status = XOVER_OK;
    for (size_t i = 0; i < variant->launch_count && !status; i++) {
        struct launch *launch = &launches[i];
        list_arguments(stage, values, launch);
        if (!find_geometry(&variant->launches[i], values->variables, launch))
            status =
                fail(XOVER_ERROR_UNAVAILABLE, "the geometry of launches[%zu] is out of range", i);
        else if (is_empty(launch))
            status = check_least_geometry(device, stage, values->variables, i);
        else
            status =
                device->driver->check_launch(device->handle, stage->prepared->entries[i], launch);
    }
    return status;
}

static xover_status launch_source(struct run *run, struct device_state *device,
                                  const struct stage *stage, const xover_value *arguments,
                                  bool *has_begun)
{
    const struct description *description = stage->binding->description;
    const struct variant *variant = &description->variants[stage->choice.schedule.variant];
    struct launch_values values;
    struct launch launches[XOVER_MAX_LAUNCHES];
    for (size_t i = 0; i < description->argument_count; i++)
        values.arguments[i] = arguments[i];
    schedule_variables(description, &stage->choice.schedule, stage->shape, values.variables);
    int64_t scratch_bytes = formula_value(&variant->scratch_bytes, values.variables, 0);
    xover_status status = XOVER_OK;
    if (scratch_bytes < 0)
        return fail(XOVER_ERROR_UNAVAILABLE, "scratch_bytes overflows");
    if (variant->given->scratch_bytes)
        status = run_scratch(run, device, (size_t)scratch_bytes, &values.scratch);
    if (!status)
        status = plan_launches(device, stage, &values, launches);
    for (size_t i = 0; i < variant->launch_count && !status; i++) {
        if (is_empty(&launches[i]))
            continue;
        status = device->driver->launch(device->handle, run_queue(run, device),
                                        stage->prepared->entries[i], &launches[i]);
        *has_begun |= status != XOVER_ERROR_UNAVAILABLE && status != XOVER_ERROR_DESCRIPTION;
    }
    return status;
}

static xover_status launch_callback(struct run *run, struct device_state *device,
                                    const struct stage *stage, xover_work *work, bool *has_begun)
{
    work->queue = run_queue(run, device);
    xover_status status = device->driver->check_callback
                              ? device->driver->check_callback(device->handle, stage->is_forced)
                              : XOVER_OK;
    if (!status)
        status = device->driver->enter(device->handle, work);
    if (status)
        return status;
    status = stage_variant(stage)->callback(work);
    device->driver->leave(device->handle);
    *has_begun = status != XOVER_ERROR_UNAVAILABLE;
    return status;
}

xover_status launch_stage(struct run *run, const struct stage *stage, const xover_value *values,
                          bool *has_begun)
{
    xover_context *ctx = run->ctx;
    struct device_state *device = ctx->devices[stage->choice.device_id];
    const xover_variant *variant = stage_variant(stage);
    uint64_t start_ns = ctx->is_tracing ? os_now_ns() : 0;
    xover_work work = {.shape = stage->shape,
                       .arguments = values,
                       .parameters = stage->choice.schedule.parameters,
                       .state = stage->prepared ? stage->prepared->state : NULL};
    xover_status status;
    *has_begun = false;
    if (device->id == CPU_ID) {
        struct tiling tiling;
        if (!tiling_make(stage->binding->description, &stage->choice.schedule, stage->shape,
                         &tiling))
            return fail(XOVER_ERROR_UNAVAILABLE, "items overflows");
        status = launch_on_cpu(ctx->pool, variant, &work, &tiling);
        *has_begun = !status || (variant->callback && status != XOVER_ERROR_UNAVAILABLE);
        if (ctx->is_tracing)
            trace_span("run", "run", start_ns, "\"device\":\"cpu\"");
        return status;
    }
    run->suspect = device;
    status = variant->callback ? launch_callback(run, device, stage, &work, has_begun)
                               : launch_source(run, device, stage, values, has_begun);
    if (*has_begun)
        run->unwaited |= device_bit(device->id);
    return status ? status : run_enqueued(run, device, "run", start_ns, 0);
}
