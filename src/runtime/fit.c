/* Holds the parts of a launch that do not vary with size against an entry's limits. */
#include "src/runtime/fit.h"

#include "src/backend/common.h"
#include "src/core/text.h"
#include "src/runtime/device_state.h"
#include "src/runtime/stage.h"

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

xover_status check_least_geometry(const struct device_state *device, const struct stage *stage,
                                  const int64_t *variables, size_t index)
{
    const struct description *description = stage->binding->description;
    const struct variant *variant = &description->variants[stage->choice.schedule.variant];
    const struct launch_formulas *formulas = &variant->launches[index];
    const xover_launch *given = &variant->given->launches[index];
    struct launch least = {.groups = {1, 1, 1}, .group_size = {1, 1, 1}};
    for (size_t i = 0; i < 3; i++)
        if (!varies_with_size(description, given->group_size[i]))
            least.group_size[i] = amount(&formulas->group_size[i], variables, 1);
    if (!varies_with_size(description, given->local_bytes))
        least.local_bytes = amount(&formulas->local_bytes, variables, 0);
    return check_geometry(given->entry, &least,
                          device->driver->entry_limits(stage->prepared->entries[index]));
}

bool schedule_never_fits(xover_context *ctx, const xover_kernel *kernel, const uint64_t *shape,
                         const char *name, const struct schedule *schedule)
{
    struct stage stage;
    struct device_state *device;
    if (stage_begin(ctx, kernel, shape, NULL, &stage) || device_named(ctx, name, &device))
        return false;
    const struct description *description = stage.binding->description;
    const struct variant *variant = &description->variants[schedule->variant];
    if (!variant->given->source || variant_prepare(device, description, schedule, &stage.prepared))
        return false;
    int64_t variables[VARIABLE_COUNT];
    schedule_variables(description, schedule, shape, variables);
    stage.choice.schedule = *schedule;
    for (size_t i = 0; i < variant->launch_count; i++)
        if (check_least_geometry(device, &stage, variables, i))
            return true;
    return false;
}
