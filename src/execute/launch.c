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
    uint64_t origins[XOVER_MAX_ARGUMENTS];
    void *scratch;
};

static _Thread_local unsigned callback_depth;

bool is_inside_callback(void)
{
    return callback_depth > 0;
}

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
    if (variant->given->takes_slices) {
        add_argument(launch, &values->variables[SLICE_BEGIN], sizeof(uint64_t));
        add_argument(launch, &values->variables[SLICE_END], sizeof(uint64_t));
        for (size_t i = 0; i < description->argument_count; i++)
            if (description->extended.uses[i].first)
                add_argument(launch, &values->origins[i], sizeof(uint64_t));
    }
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

static void fill_variables(const struct part *part, const struct launch_site *site,
                           int64_t variables[VARIABLE_COUNT])
{
    schedule_variables(part_description(part), &part->choice.schedule, site->shape, variables);
    if (site->slices) {
        variables[SLICE_BEGIN] = (int64_t)site->slices->begin;
        variables[SLICE_END] = (int64_t)site->slices->end;
    }
}

int64_t launch_scratch_bytes(const struct part *part, const struct launch_site *site)
{
    int64_t variables[VARIABLE_COUNT];
    fill_variables(part, site, variables);
    return formula_value(
        &part_description(part)->variants[part->choice.schedule.variant].scratch_bytes, variables,
        0);
}

static xover_status launch_source(struct device_state *device, const struct part *part,
                                  const struct launch_site *site, bool *has_begun)
{
    const struct description *description = part_description(part);
    const struct variant *variant = &description->variants[part->choice.schedule.variant];
    struct launch_values values;
    struct launch launches[XOVER_MAX_LAUNCHES];
    for (size_t i = 0; i < description->argument_count; i++) {
        values.arguments[i] = site->values[i];
        values.origins[i] = site->origins ? site->origins[i] : 0;
    }
    values.scratch = site->scratch;
    fill_variables(part, site, values.variables);
    xover_status status = plan_launches(device, part, &values, launches);
    for (size_t i = 0; i < variant->launch_count && !status; i++) {
        if (is_empty(&launches[i]))
            continue;
        launches[i].may_capture = site->may_capture;
        status = device->driver->launch(device->handle, site->queue, part->prepared->entries[i],
                                        &launches[i]);
        *has_begun |= status != XOVER_ERROR_UNAVAILABLE && status != XOVER_ERROR_DESCRIPTION;
    }
    return status;
}

static xover_work work_at(const struct part *part, const struct launch_site *site)
{
    return (xover_work){.shape = site->shape,
                        .arguments = site->values,
                        .parameters = part->choice.schedule.parameters,
                        .state = part->prepared ? part->prepared->state : NULL,
                        .queue = site->queue};
}

static xover_status launch_callback(struct device_state *device, const struct part *part,
                                    const struct launch_site *site, bool *has_begun)
{
    xover_work work = work_at(part, site);
    xover_status status = callback_enter(device, part->call->is_forced, &work);
    if (status)
        return status;
    callback_depth++;
    status = part_variant(part)->callback(&work);
    callback_depth--;
    device->driver->leave(device->handle);
    *has_begun = status != XOVER_ERROR_UNAVAILABLE;
    return status;
}

/* A callback's state may hold device memory, so its work on xover's own queues must not overlap. */
xover_status launch_on_device(xover_context *ctx, const struct part *part,
                              const struct launch_site *site, bool *has_begun)
{
    struct device_state *device = ctx->devices.of[part->choice.device_id];
    struct device_programs *turns = &ctx->programs.of[device->id];
    bool is_callback = part_variant(part)->callback != NULL;
    *has_begun = false;
    if (!is_callback && !site->takes_turn)
        return launch_source(device, part, site, has_begun);
    xover_status status = XOVER_OK;
    pthread_mutex_lock(&ctx->programs.callback_lock);
    if (!site->is_applications && turns->turn_queue && turns->turn_queue != site->queue)
        status = device->driver->follow(device->handle, site->queue, turns->turn_event);
    if (!status)
        status = (is_callback ? launch_callback : launch_source)(device, part, site, has_begun);
    if (!status && !site->is_applications) {
        status = device->driver->record(device->handle, site->queue, &turns->turn_event);
        turns->turn_queue = status ? NULL : site->queue;
    }
    pthread_mutex_unlock(&ctx->programs.callback_lock);
    return status;
}

static xover_status run_slices(const struct part *part, const struct launch_site *site,
                               const xover_work *work, size_t items)
{
    const xover_variant *variant = part_variant(part);
    int64_t slices =
        formula_value(&part_description(part)->slices, (const int64_t *)site->shape, 0);
    if (!variant->takes_slices || variant->combine || slices < 1)
        return fail(XOVER_ERROR_UNAVAILABLE, "%s cannot run a part", variant->name);
    size_t each = items / (size_t)slices;
    if (each)
        variant->function(work, site->slices->begin * each, site->slices->end * each);
    return XOVER_OK;
}

xover_status launch_on_host(xover_context *ctx, const struct part *part,
                            const struct launch_site *site, bool *has_begun)
{
    struct device_state *device = ctx->devices.of[CPU_ID];
    const xover_variant *variant = part_variant(part);
    const struct description *description = part_description(part);
    uint64_t start_ns = devices_trace_ns(device->list);
    xover_work work = work_at(part, site);
    struct tiling tiling;
    *has_begun = false;
    if (site->shape != part->call->shape &&
        !schedule_accepts(description, &part->choice.schedule, site->shape))
        return fail(XOVER_ERROR_UNAVAILABLE, "%s does not take the shape of a part", variant->name);
    if (!tiling_make(description, &part->choice.schedule, site->shape, &tiling))
        return fail(XOVER_ERROR_UNAVAILABLE, "items overflows");
    xover_status status = site->slices ? run_slices(part, site, &work, tiling.items)
                                       : cpu_run(device->handle, variant, &work, &tiling);
    *has_begun = !status || (variant->callback && status != XOVER_ERROR_UNAVAILABLE);
    if (device->list->is_tracing)
        trace_span("run", "run", start_ns, "\"device\":\"%s\"", device->label);
    return status;
}

xover_status launch_part(xover_context *ctx, struct run *run, const struct part *part,
                         const xover_value *values, bool *has_begun)
{
    struct device_state *device = ctx->devices.of[part->choice.device_id];
    struct launch_site site = {.shape = part->call->shape, .values = values};
    if (device->driver->is_host)
        return launch_on_host(ctx, part, &site, has_begun);
    uint64_t start_ns = devices_trace_ns(device->list);
    xover_status status = XOVER_OK;
    site.queue = run->queues[device->id].handle;
    site.is_applications = run->queues[device->id].is_applications;
    site.may_capture = run->is_captured;
    run->suspect = device;
    *has_begun = false;
    if (part_variant(part)->scratch_bytes) {
        int64_t bytes = launch_scratch_bytes(part, &site);
        if (bytes < 0)
            return fail(XOVER_ERROR_UNAVAILABLE, "scratch_bytes overflows");
        status = run_scratch(run, device, (size_t)bytes, &site.scratch);
    }
    if (!status)
        status = launch_on_device(ctx, part, &site, has_begun);
    if (status && *has_begun)
        run_enqueued(run, device, NULL, 0, 0);
    return status ? status : run_enqueued(run, device, "run", start_ns, 0);
}
