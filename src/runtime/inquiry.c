/* Gathers what a decision depends on, and remembers the decision while none of that changes. */
#include "src/runtime/inquiry.h"

#include "src/core/status.h"

#include <string.h>

static void observe_arrays(xover_context *ctx, const struct call *call, struct situation *out)
{
    for (size_t k = 0; k < call->binding->array_count; k++) {
        size_t i = call->binding->arrays[k];
        const xover_value *value = &call->values[i];
        struct extent extent = call->extents.of[i];
        if (!value->buffer) {
            out->data[i] =
                host_location(value->data, extent.rows <= 1 || value->stride == extent.row_bytes,
                              host_block_find(&ctx->memory, value->data));
            continue;
        }
        out->data[i] = storage_location(value->buffer->storage, call_window(call, i));
        if (call->reuse > 1 && !value->buffer->storage->home)
            out->data[i].home = NONE;
    }
}

/* A device is used in the driver context that the call's memory is in, and no other. */
static uint32_t open_devices(const struct thread_cache *cache, const struct device_state *home)
{
    uint32_t devices = ~cache->foreign_devices;
    if (!home || !home->foreign_context)
        return devices;
    struct rule same_device = {.has_device = true, .device = {home->backend, (int)home->index}};
    return (devices &
            ~rule_devices(&same_device, cache->device_set.devices, cache->device_set.usable)) |
           device_bit(home->id);
}

xover_status inquire(xover_context *ctx, const struct call *call, int residency,
                     struct inquiry *out)
{
    const struct description *description = call->binding->description;
    struct situation *situation = &out->situation;
    data_resident(description, residency == NONE ? CPU_ID : (size_t)residency, situation->data);
    if (residency == NONE)
        observe_arrays(ctx, call, situation);

    struct cached_kernel known;
    xover_status status = thread_cache_enter(ctx, description->kernel, &out->cache, &known);
    if (status)
        return status;
    const struct device_state *home = residency > CPU_ID ? ctx->devices.of[residency] : call->home;
    bool stays = home && ((call->keep_on_stream && !call->forced.has_device) ||
                          (call->barred_devices & HOST));
    situation->devices =
        stays ? device_bit(home->id) : open_devices(out->cache, home) & ~call->barred_devices;
    situation->rule_key = call->rule_key + stays;
    situation->reuse = call->reuse;
    out->question =
        (struct question){.knowledge = known.knowledge,
                          .device_set = &out->cache->device_set,
                          .demand = {description, call->shape, &call->extents, situation->data,
                                     call->reuse > 1 ? 1.0 / call->reuse : 1},
                          .devices = situation->devices,
                          .forced = call->is_forced || stays ? &call->forced : NULL};
    return XOVER_OK;
}

static bool rule_names_variant(const struct rule *rule, const struct description *description,
                               xover_backend backend, struct schedule *out)
{
    for (size_t i = 0; i < description->variant_count; i++)
        if (description->variants[i].given->backend == backend &&
            pattern_complete(description, &rule->schedule, i, NULL, 1, out))
            return true;
    return false;
}

/* A back end whose driver might let the question's rule be followed; the CPU if there is none. */
static xover_backend backend_to_load(const xover_context *ctx, const struct question *question)
{
    const struct rule *rule = question->forced;
    for (xover_backend backend = 0; rule && (int)backend < backend_count; backend++) {
        struct schedule schedule;
        if (!ctx->devices.is_listed[backend] && !is_barred_by_fork(&ctx->devices, backend) &&
            (rule->has_device
                 ? rule->device.backend == backend
                 : (rule->schedule.count || *rule->schedule.variant) &&
                       rule_names_variant(rule, question->demand.description, backend, &schedule)))
            return backend;
    }
    return XOVER_CPU;
}

xover_status explain_refusal(xover_context *ctx, const struct call *call,
                             const struct question *question)
{
    const struct description *description = question->demand.description;
    const struct device_set *device_set = question->device_set;
    const struct rule *rule = &call->forced;
    const char *name = description->kernel->name;
    uint32_t devices = question->forced ? rule_devices(rule, device_set->devices,
                                                       question->devices & device_set->usable)
                                        : HOST;
    if (!devices) {
        xover_status status = rule->has_device || !call->home
                                  ? devices_explain_absence(&ctx->devices, rule->device)
                                  : device_check(call->home);
        return fail(status ? status : XOVER_ERROR_UNAVAILABLE, "%s: %s", name, xover_last_error());
    }
    if (check_rejections(question))
        return fail(XOVER_ERROR_UNAVAILABLE, "%s: %s", name, xover_last_error());
    char shape[SHAPE_TEXT_BYTES], variants[512] = "";
    for (size_t i = 0; i < description->variant_count; i++) {
        const xover_variant *given = description->variants[i].given;
        bool is_listed = false;
        for (uint32_t rest = devices; rest; rest &= rest - 1) {
            const struct device_state *device = ctx->devices.of[first_device(rest)];
            struct schedule schedule;
            if (device->backend != given->backend)
                continue;
            const struct prepared_variant *prepared =
                pattern_complete(description, &rule->schedule, i, call->shape, 1, &schedule)
                    ? prepared_variant_find(&ctx->programs, device->id, description, &schedule)
                    : NULL;
            if (prepared && prepared->failure)
                return fail(prepared->failure, "%s", prepared->message);
            is_listed = true;
        }
        if (is_listed)
            text_append(variants, sizeof variants, "%s%s", *variants ? ", " : "", given->name);
    }
    shape_format(description, call->shape, shape);
    return fail(
        XOVER_ERROR_UNAVAILABLE, "%s: no schedule%s can run %s on %s, where its variants are: %s",
        name, rule->schedule.count || *rule->schedule.variant ? " like the one pinned" : "", shape,
        devices & (devices - 1) ? "any device" : ctx->devices.of[first_device(devices)]->label,
        *variants ? variants : "none");
}

xover_status answer(xover_context *ctx, const struct call *call, int residency, bool may_load,
                    struct inquiry *inquiry, struct choice *out)
{
    for (;;) {
        bool is_chosen = choose(&inquiry->question, out);
        /* A forced device that nothing is known of may not even exist. */
        if (is_chosen && (out->device_id == CPU_ID ||
                          inquiry->cache->device_set.devices[out->device_id].results))
            return XOVER_OK;
        xover_backend backend = backend_to_load(ctx, &inquiry->question);
        if (backend != XOVER_CPU && !may_load)
            return XOVER_ERROR_CANCELLED;
        devices_load(&ctx->devices, backend);
        if (backend == XOVER_CPU && thread_cache_if_fresh(ctx))
            return is_chosen ? XOVER_OK : explain_refusal(ctx, call, &inquiry->question);
        xover_status status = inquire(ctx, call, residency, inquiry);
        if (status)
            return status;
    }
}

static bool is_same_situation(const struct situation *one, const struct situation *other,
                              size_t count)
{
    return one->rule_key == other->rule_key && one->devices == other->devices &&
           one->reuse == other->reuse &&
           memcmp(one->data, other->data, count * sizeof *one->data) == 0;
}

xover_status find_decision(xover_context *ctx, const struct call *call, bool may_load,
                           struct inquiry *inquiry, const struct decision **out)
{
    struct cached_shape *cached;
    struct choice wanted;
    xover_status status = inquire(ctx, call, NONE, inquiry);
    if (!status)
        status = thread_cache_shape(inquiry->cache, call->binding, call->shape, &cached);
    if (status)
        return status;
    if (!cached->has_decision || !is_same_situation(&cached->situation, &inquiry->situation,
                                                    call->binding->description->argument_count)) {
        status = answer(ctx, call, NONE, may_load, inquiry, &wanted);
        if (!status)
            status = thread_cache_shape(inquiry->cache, call->binding, call->shape, &cached);
        if (status)
            return status;
        cached->decision.wanted = wanted;
        weigh_alternatives(&inquiry->question, call->has_buffers && call->reuse <= 1,
                           &cached->decision);
        cached->situation = inquiry->situation;
        cached->has_decision = true;
    }
    *out = &cached->decision;
    return XOVER_OK;
}
