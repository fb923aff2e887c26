/* Holds the parts of a launch that do not vary with size against an entry's limits. */
#include "src/runtime/fit.h"

#include "src/backend/common.h"
#include "src/core/text.h"
#include "src/runtime/call.h"

/* Whether a formula names a dimension that is not a mode. */
static bool varies_with_size(const struct description *description, const char *formula)
{
    for (const char *at = formula; at && *at;) {
        size_t length = name_length(at);
        int index = length ? dimension_index(description, at, length) : NONE;
        if (index != NONE && !description->kernel->dimensions[index].is_mode)
            return true;
        at += length ? length : 1;
    }
    return false;
}

/* A formula that is out of range is the author's mistake, which launching reports. */
static size_t amount(const struct formula *formula, const int64_t *variables, int64_t least)
{
    int64_t value = formula_value(formula, variables, least);
    return (size_t)(value > least ? value : least);
}

xover_status check_least_geometry(const struct device_state *device,
                                  const struct prepared_variant *prepared, const int64_t *variables,
                                  size_t index)
{
    const struct description *description = prepared->description;
    const struct variant *variant = &description->variants[prepared->schedule.variant];
    const struct launch_formulas *formulas = &variant->launches[index];
    const xover_launch *given = &variant->given->launches[index];
    struct launch least = {.groups = {1, 1, 1}, .group_size = {1, 1, 1}};
    for (size_t i = 0; i < 3; i++)
        if (!varies_with_size(description, given->group_size[i]))
            least.group_size[i] = amount(&formulas->group_size[i], variables, 1);
    if (!varies_with_size(description, given->local_bytes))
        least.local_bytes = amount(&formulas->local_bytes, variables, 0);
    return check_geometry(given->entry, &least,
                          device->driver->entry_limits(prepared->entries[index]));
}

/* The limits that schedules are held against. */
struct bounds {
    const struct device_state *device;
    const struct prepared_variant *prepared;
    const uint64_t *shape;
};

static bool fits(const void *user, const struct schedule *schedule)
{
    const struct bounds *bounds = user;
    const struct description *description = bounds->prepared->description;
    int64_t variables[VARIABLE_COUNT];
    schedule_variables(description, schedule, bounds->shape, variables);
    for (size_t i = 0; i < description->variants[schedule->variant].launch_count; i++)
        if (check_least_geometry(bounds->device, bounds->prepared, variables, i))
            return false;
    return true;
}

bool schedule_never_fits(xover_context *ctx, const xover_kernel *kernel, const uint64_t *shape,
                         const char *name, const struct schedule *schedule)
{
    struct call call;
    const struct prepared_variant *prepared;
    struct device_state *device;
    if (call_begin(ctx, kernel, shape, NULL, &call) || device_named(&ctx->devices, name, &device))
        return false;
    const struct description *description = call.binding->description;
    const struct variant *variant = &description->variants[schedule->variant];
    if (!variant->given->source ||
        variant_prepare(&ctx->programs, device, description, schedule, &prepared))
        return false;
    return !fits(&(struct bounds){device, prepared, shape}, schedule);
}

/* The first schedule's program stands for those with other macros, which spares building each. */
void schedule_make_fit(const void *user, size_t device_id, const struct demand *demand,
                       const struct schedule_pattern *pattern, struct schedule *schedule)
{
    const xover_context *ctx = user;
    const struct bounds bounds = {
        ctx->devices.of[device_id],
        prepared_variant_find(&ctx->programs, device_id, demand->description, schedule),
        demand->shape};
    struct schedule other;
    if (bounds.prepared && !bounds.prepared->failure && !fits(&bounds, schedule) &&
        pattern_complete_if(demand->description, pattern, schedule->variant, demand->shape, 1,
                            &(struct schedule_filter){fits, &bounds}, &other))
        *schedule = other;
}
