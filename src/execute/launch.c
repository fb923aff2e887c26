/* Turns a variant's formulas into launches, or calls it. */
#include "src/execute/launch.h"

#include "src/core/status.h"
#include "src/os/trace.h"
#include "src/runtime/fit.h"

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

static void list_arguments(const struct part *part, struct launch_values *values,
                           struct launch *launch)
{
    const struct description *description = part_description(part);
    const struct variant *variant = &description->variants[part->choice.schedule.variant];
    launch->is_forced = part->call->is_forced;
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
        values->parameters[i] = (int32_t)part->choice.schedule.parameters[i];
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
static xover_status plan_launches(const struct device_state *device, const struct part *part,
                                  struct launch_values *values, struct launch *launches)
{
    const struct variant *variant =
        &part_description(part)->variants[part->choice.schedule.variant];
    xover_status status = XOVER_OK;
    for (size_t i = 0; i < variant->launch_count && !status; i++) {
        struct launch *launch = &launches[i];
        list_arguments(part, values, launch);
        if (!find_geometry(&variant->launches[i], values->variables, launch))
            status =
                fail(XOVER_ERROR_UNAVAILABLE, "the geometry of launches[%zu] is out of range", i);
        else if (is_empty(launch))
            status = check_least_geometry(device, part->prepared, values->variables, i);
        else
            status =
                device->driver->check_launch(device->handle, part->prepared->entries[i], launch);
    }
    return status;
}

static xover_status launch_source(struct run *run, struct device_state *device,
                                  const struct part *part, const xover_value *arguments,
                                  bool *has_begun)
{
    const struct description *description = part_description(part);
    const struct variant *variant = &description->variants[part->choice.schedule.variant];
    struct launch_values values;
    struct launch launches[XOVER_MAX_LAUNCHES];
    for (size_t i = 0; i < description->argument_count; i++)
        values.arguments[i] = arguments[i];
    schedule_variables(description, &part->choice.schedule, part->call->shape, values.variables);
    int64_t scratch_bytes = formula_value(&variant->scratch_bytes, values.variables, 0);
    xover_status status = XOVER_OK;
    if (scratch_bytes < 0)
        return fail(XOVER_ERROR_UNAVAILABLE, "scratch_bytes overflows");
    if (variant->given->scratch_bytes)
        status = run_scratch(run, device, (size_t)scratch_bytes, &values.scratch);
    if (!status)
        status = plan_launches(device, part, &values, launches);
    for (size_t i = 0; i < variant->launch_count && !status; i++) {
        if (is_empty(&launches[i]))
            continue;
        launches[i].may_capture = run->is_captured;
        status = device->driver->launch(device->handle, run->queues[device->id].handle,
                                        part->prepared->entries[i], &launches[i]);
        *has_begun |= status != XOVER_ERROR_UNAVAILABLE && status != XOVER_ERROR_DESCRIPTION;
    }
    return status;
}

/* A callback's state may hold device memory, so its work on xover's own queues must not overlap. */
static xover_status follow_last_callback(struct programs *programs, struct device_state *device,
                                         const struct run_queue *queue)
{
    void **last = &programs->of[device->id].callback_queue;
    if (queue->is_applications)
        return XOVER_OK;
    xover_status status =
        *last ? device->driver->order(device->handle, *last, queue->handle) : XOVER_OK;
    *last = status ? *last : queue->handle;
    return status;
}

static xover_status launch_callback(xover_context *ctx, struct run *run,
                                    struct device_state *device, const struct part *part,
                                    xover_work *work, bool *has_begun)
{
    work->queue = run->queues[device->id].handle;
    pthread_mutex_lock(&ctx->programs.callback_lock);
    xover_status status = follow_last_callback(&ctx->programs, device, &run->queues[device->id]);
    if (!status)
        status = callback_enter(device, part->call->is_forced, work);
    if (!status) {
        status = part_variant(part)->callback(work);
        device->driver->leave(device->handle);
        *has_begun = status != XOVER_ERROR_UNAVAILABLE;
    }
    pthread_mutex_unlock(&ctx->programs.callback_lock);
    return status;
}

static xover_status launch_on_host(struct device_state *device, const struct part *part,
                                   const xover_work *work, bool *has_begun)
{
    const xover_variant *variant = part_variant(part);
    uint64_t start_ns = devices_trace_ns(device->list);
    struct tiling tiling;
    if (!tiling_make(part_description(part), &part->choice.schedule, work->shape, &tiling))
        return fail(XOVER_ERROR_UNAVAILABLE, "items overflows");
    xover_status status = cpu_run(device->handle, variant, work, &tiling);
    *has_begun = !status || (variant->callback && status != XOVER_ERROR_UNAVAILABLE);
    if (device->list->is_tracing)
        trace_span("run", "run", start_ns, "\"device\":\"%s\"", device->label);
    return status;
}

xover_status launch_part(xover_context *ctx, struct run *run, const struct part *part,
                         const xover_value *values, bool *has_begun)
{
    struct device_state *device = ctx->devices.of[part->choice.device_id];
    xover_work work = {.shape = part->call->shape,
                       .arguments = values,
                       .parameters = part->choice.schedule.parameters,
                       .state = part->prepared ? part->prepared->state : NULL};
    *has_begun = false;
    if (device->driver->is_host)
        return launch_on_host(device, part, &work, has_begun);
    uint64_t start_ns = devices_trace_ns(device->list);
    run->suspect = device;
    xover_status status = part_variant(part)->callback
                              ? launch_callback(ctx, run, device, part, &work, has_begun)
                              : launch_source(run, device, part, values, has_begun);
    if (status && *has_begun)
        run_enqueued(run, device, NULL, 0, 0);
    return status ? status : run_enqueued(run, device, "run", start_ns, 0);
}
