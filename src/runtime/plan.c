/* Acts on decisions. It keeps the accounts by which a device is started, or a buffer moved, once
 * the savings forgone would have paid for that. */
#include "src/runtime/plan.h"

#include "src/core/status.h"

#include <math.h>

static xover_status hold_array(struct run *run, struct part *part, size_t argument)
{
    const struct call *call = part->call;
    const xover_value *value = &call->values[argument];
    struct extent extent = call->extents.of[argument];
    if (value->buffer)
        return run_hold_window(run, value->buffer->storage, call_window(call, argument),
                               &part->uses[argument]);
    size_t stride = call->binding->row_arrays >> argument & 1 ? value->stride : extent.row_bytes;
    struct region region = {NULL, (uintptr_t)value->data, extent.row_bytes, extent.rows, stride};
    part->uses[argument] = run_hold_host(run, extent_bytes(extent) ? region : (struct region){0});
    return XOVER_OK;
}

static size_t part_array_count(const struct part *part)
{
    return part->call->extents.is_empty ? 0 : part->call->binding->array_count;
}

xover_status plan_hold_arrays(struct plan *plan, struct run *run)
{
    xover_status status = XOVER_OK;
    for (struct part *part = plan->parts; part < plan->parts + plan->part_count; part++)
        for (size_t k = 0; k < part_array_count(part) && !status; k++)
            status = hold_array(run, part, part->call->binding->arrays[k]);
    return status;
}

size_t part_list_needs(const struct part *part, struct need needs[XOVER_MAX_ARGUMENTS])
{
    size_t count = 0;
    for (size_t k = 0; k < part_array_count(part); k++) {
        size_t i = part->call->binding->arrays[k], n = 0;
        while (n < count && needs[n].use != part->uses[i])
            n++;
        if (n == count)
            needs[count++] =
                (struct need){.use = part->uses[i], .may_share = part->shared >> i & 1};
        needs[n].access |= part_description(part)->arguments[i].given->access;
    }
    return count;
}

size_t part_stride(const struct part *part, size_t argument, size_t device_id)
{
    const xover_buffer *buffer = part->call->values[argument].buffer;
    const struct use *use = part->uses[argument];
    struct extent extent = part->call->extents.of[argument];
    if (buffer)
        return buffer_stride(buffer, device_id, extent);
    return use->window.area.height > 1 ? storage_stride(use->storage, device_id) : extent.row_bytes;
}

xover_status schedule_prepare(xover_context *ctx, struct device_state *device,
                              const struct description *description,
                              const struct schedule *schedule, const struct prepared_variant **out)
{
    xover_status status = variant_prepare(&ctx->programs, device, description, schedule, out);
    if (!status)
        staging_reserve(&ctx->memory, device, &schedule->route);
    return status;
}

/* Returns the account's new total. */
static double credit(_Atomic uint64_t *forgone_ns, const struct choice *taken,
                     const struct choice *better)
{
    /* Until the better one can be taken, the call also misses the CPU's short cut. */
    const double detour_ns = better->device_id == CPU_ID && !better->is_ready ? 2000 : 0;
    uint64_t saving_ns =
        (uint64_t)fmin(fmax(choice_ns(taken) - choice_ns(better), 0) + detour_ns, 0x1p60);
    return (double)(atomic_fetch_add(forgone_ns, saving_ns) + saving_ns);
}

/* Credits this call's forgone saving to the buffers that would have to move. */
static bool is_move_due(const struct call *call, const struct inquiry *inquiry,
                        const struct decision *decision)
{
    double least_ns = INFINITY;
    for (size_t k = 0; k < call->binding->array_count; k++) {
        size_t i = call->binding->arrays[k];
        struct storage *storage = value_storage(call->values[i]);
        if (storage && !storage->home &&
            !(inquiry->situation.data[i].current & device_bit(decision->moved.device_id)) &&
            (call->binding->description->arguments[i].given->access & XOVER_READ))
            least_ns = fmin(least_ns, credit(&storage->history.forgone_ns, &decision->wanted,
                                             &decision->moved));
    }
    return isfinite(least_ns) && least_ns >= decision->move_ns;
}

static bool is_start_due(xover_context *ctx, const struct choice *wanted,
                         const struct choice *ready)
{
    return wanted->source != XOVER_SOURCE_MEASURED || ready->source != XOVER_SOURCE_MEASURED ||
           credit(&ctx->programs.of[wanted->device_id].forgone_ns, ready, wanted) >=
               wanted->startup_ns;
}

enum start_outcome plan_start(xover_context *ctx, struct plan *plan, const struct call *call,
                              struct choice choice)
{
    struct device_state *device = ctx->devices.of[choice.device_id];
    struct device_programs *programs = &ctx->programs.of[device->id];
    const struct description *description = call->binding->description;
    if (choice.source != XOVER_SOURCE_FORCED && !device->driver->is_host &&
        ctx->start != XOVER_START_AUTOMATIC) {
        if (ctx->start == XOVER_START_BACKGROUND && !plan->to_warm && !programs->warming) {
            plan->to_warm = description;
            plan->warm_choice = choice;
        }
        return START_DEFERRED;
    }
    if (!plan->may_start)
        return START_REFUSED;
    /* Once the driver is loaded another device may bear the label, so that is a step of its own. */
    if (!ctx->devices.is_listed[device->backend]) {
        devices_load(&ctx->devices, device->backend);
        return START_DONE;
    }
    const struct prepared_variant *prepared;
    xover_status status = schedule_prepare(ctx, device, description, &choice.schedule, &prepared);
    programs->forgone_ns = 0;
    if (status && status != XOVER_ERROR_UNAVAILABLE && choice.source != XOVER_SOURCE_FORCED)
        device_count(device, XOVER_COUNT_FALLBACKS, 1);
    if (status == XOVER_ERROR_MEMORY)
        return START_DEFERRED;
    if (programs->warming == description)
        jobs_drain(&ctx->starter);
    return START_DONE;
}

void part_take_choice(xover_context *ctx, struct part *part, const struct inquiry *inquiry,
                      const struct choice *choice)
{
    const struct description *description = part_description(part);
    part->choice = *choice;
    part->prepared = part_variant(part)->function
                         ? NULL
                         : prepared_variant_find(&ctx->programs, choice->device_id, description,
                                                 &choice->schedule);
    part->shared = 0;
    for (size_t i = 0; choice->device_id != CPU_ID && i < description->argument_count; i++)
        if (location_kind(inquiry->cache->device_set.devices[choice->device_id].results,
                          inquiry->situation.data[i],
                          (double)extent_bytes(part->call->extents.of[i])) == HOST_SHARED)
            part->shared |= (uint32_t)1 << i;
}

static xover_status plan_on_cpu(xover_context *ctx, struct part *part)
{
    for (;;) {
        struct inquiry inquiry;
        struct choice choice;
        xover_status status = inquire(ctx, part->call, NONE, &inquiry);
        if (status)
            return status;
        inquiry.question.devices = HOST;
        inquiry.question.no_callbacks = true;
        if (!choose(&inquiry.question, &choice)) {
            inquiry.question.no_callbacks = false;
            if (!choose(&inquiry.question, &choice))
                return explain_refusal(ctx, part->call, &inquiry.question);
        }
        if (choice.is_ready) {
            part_take_choice(ctx, part, &inquiry, &choice);
            return XOVER_OK;
        }
        if (plan_start(ctx, &(struct plan){.may_start = true}, part->call, choice) != START_DONE)
            return XOVER_ERROR_MEMORY;
    }
}

xover_status plan_part(xover_context *ctx, struct plan *plan, struct part *part)
{
    bool is_moving = false, is_starting = false, is_deferred = false;
    for (bool is_first = true;; is_first = false) {
        struct inquiry inquiry;
        const struct decision *decision;
        xover_status status = find_decision(ctx, part->call, plan->may_start, &inquiry, &decision);
        if (status)
            return status;
        is_moving = decision->has_moved &&
                    (is_first ? is_move_due(part->call, &inquiry, decision) : is_moving);
        const struct choice *choice = is_moving ? &decision->moved : &decision->wanted;
        if (!choice->is_ready && decision->has_ready) {
            is_starting = is_starting || is_start_due(ctx, choice, &decision->ready);
            if (is_deferred || !is_starting)
                choice = &decision->ready;
        }
        if (choice->is_ready) {
            part_take_choice(ctx, part, &inquiry, choice);
            return XOVER_OK;
        }
        if (is_deferred)
            return inquiry.question.forced ? XOVER_ERROR_MEMORY : plan_on_cpu(ctx, part);
        /* A set-up may call xover, and so change the cache: the choice is passed as a copy. */
        enum start_outcome outcome = plan_start(ctx, plan, part->call, *choice);
        if (outcome == START_REFUSED)
            return XOVER_ERROR_CANCELLED;
        is_deferred = outcome == START_DEFERRED;
    }
}

xover_status plan_part_for_capture(xover_context *ctx, struct part *part)
{
    const struct call *call = part->call;
    struct inquiry inquiry;
    struct choice choice;
    xover_status status = inquire(ctx, call, NONE, &inquiry);
    if (status)
        return status;
    inquiry.question.devices = device_bit(call->home->id);
    inquiry.question.forced = &call->forced;
    inquiry.question.only_ready = inquiry.question.no_callbacks = true;
    if (!choose(&inquiry.question, &choice))
        return fail(XOVER_ERROR_UNAVAILABLE,
                    "%s: its stream is being captured into a graph, which takes only a warmed "
                    "variant with source, on %s; call xover_warm first, and force no other device "
                    "and no callback",
                    part_description(part)->kernel->name, call->home->label);
    part_take_choice(ctx, part, &inquiry, &choice);
    return XOVER_OK;
}

xover_status part_fall_back(xover_context *ctx, struct part *part)
{
    struct device_state *device = ctx->devices.of[part->choice.device_id];
    device_count(device, XOVER_COUNT_FALLBACKS, 1);
    log_line(LOG_WARN, "%s falls back from %s on %s to the CPU: %s",
             part_description(part)->kernel->name, part_variant(part)->name, device->label,
             xover_last_error());
    return plan_on_cpu(ctx, part);
}
