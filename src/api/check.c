/* Says whether a kernel's results are fresh, and if not, why. */
#include "src/core/status.h"
#include "src/runtime/thread_cache.h"

#include <string.h>

static bool can_use_device(const struct description *description, const struct device_facts *facts)
{
    for (size_t i = 0; i < description->variant_count; i++) {
        const struct variant *variant = &description->variants[i];
        if (variant->given->backend == facts->backend &&
            (facts->results->is_gpu || !variant->given->gpu_only))
            return true;
    }
    return false;
}

/* Whether calibration stopped before it reached one of the allowed devices. Results that merely
 * await refinement are fresh: a process with few cores or a short budget never gets further. */
static bool lacks_a_device(const struct model *model, const struct device_set *device_set)
{
    for (uint32_t rest = model->stored->is_settled ? 0 : device_set->allowed; rest;
         rest &= rest - 1) {
        const struct device_facts *facts = &device_set->devices[first_device(rest)];
        bool is_lacking = facts->results && can_use_device(model->description, facts);
        for (size_t i = 0; is_lacking && i < model->stored->contender_count; i++)
            is_lacking = !model->contenders[i].device ||
                         strcmp(model->contenders[i].device->name, facts->results->name) != 0;
        if (is_lacking)
            return true;
    }
    return false;
}

static bool has_rejected_contender(const struct knowledge *knowledge)
{
    const struct model *model = knowledge->model;
    for (size_t i = 0; i < knowledge->verdicts.count; i++) {
        const struct snapshot_verdict *verdict = knowledge->verdicts.of[i].stored;
        for (size_t j = 0; verdict->rejection && j < model->stored->contender_count; j++) {
            const struct snapshot_contender *contender = &model->stored->contenders[j];
            if (contender->device == verdict->device &&
                strcmp(contender->schedule, verdict->schedule) == 0)
                return true;
        }
    }
    return false;
}

/* NULL if the kernel's results are fresh. */
static const char *cause_of_staleness(const struct knowledge *knowledge,
                                      const struct device_set *device_set)
{
    const struct model *model = knowledge->model;
    if (!model)
        return "is not calibrated on this machine";
    if (model->stored->revision != knowledge->description->revision)
        return "has changed since it was calibrated";
    if (knowledge->has_new_tolerances)
        return "was verified under another tolerance or other test ranges";
    if (model->stored->is_stale)
        return "was calibrated under other drivers";
    if (has_rejected_contender(knowledge))
        return "has choices that rest on a rejected candidate";
    return lacks_a_device(model, device_set) ? "is not yet calibrated on every device" : NULL;
}

xover_status xover_check(xover_context *ctx, const xover_kernel *kernel)
{
    struct thread_cache *cache;
    struct cached_kernel known;
    xover_status status = ctx ? thread_cache_enter(ctx, kernel, &cache, &known) : fail_null("ctx");
    if (status)
        return status;
    const struct snapshot *snapshot = cache->table->snapshot;
    const struct model *model = known.knowledge->model;
    if (snapshot->match != MATCH_EXACT || (!model && *snapshot->problem))
        return fail(snapshot->is_unreadable ? XOVER_ERROR_DATABASE : XOVER_ERROR_STALE, "%s",
                    ctx->path ? snapshot->problem : ctx->no_path);
    const char *cause = cause_of_staleness(known.knowledge, &cache->device_set);
    const char *how = known.binding->description->is_choice ? " -- PROGRAM"
                      : strchr(kernel->name, '.') ? " --module LIBRARY`, or call `xover_calibrate"
                                                  : "";
    return cause
               ? fail(XOVER_ERROR_STALE, "%s %s; run `xover calibrate%s`", kernel->name, cause, how)
               : XOVER_OK;
}
