/* Puts a call's question to the cost model, and acts on the answer: it keeps the accounts by which
 * a device is started, or a buffer moved, once the savings forgone would have paid for that. */
#include "src/runtime/stage.h"

#include "src/core/status.h"
#include "src/memory/buffer.h"
#include "src/runtime/device_state.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void observe_arrays(xover_context *ctx, const struct stage *stage, struct situation *out)
{
    bool needs_lock = stage->has_buffers || ctx->host_block_count;
    if (needs_lock)
        pthread_mutex_lock(&ctx->memory_lock);
    for (size_t k = 0; k < stage->binding->array_count; k++) {
        size_t i = stage->binding->arrays[k];
        const xover_value *value = &stage->values[i];
        struct extent extent = stage->extents.of[i];
        if (!value->buffer) {
            out->data[i] =
                host_location(value->data, extent.rows <= 1 || value->stride == extent.row_bytes,
                              needs_lock ? host_block_find(ctx, value->data) : NULL);
            continue;
        }
        out->data[i] = buffer_location(value->buffer);
        out->bytes[i] = buffer_bytes(value->buffer);
        if (extent_bytes(extent) < out->bytes[i])
            out->data[i].traits |= ARRAY_PARTIAL;
        if (stage->reuse > 1 && !value->buffer->home)
            out->data[i].home = NONE;
    }
    if (needs_lock)
        pthread_mutex_unlock(&ctx->memory_lock);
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

xover_status inquire(xover_context *ctx, const struct stage *stage, int residency,
                     struct inquiry *out)
{
    const struct description *description = stage->binding->description;
    struct situation *situation = &out->situation;
    data_resident(description, residency == NONE ? CPU_ID : (size_t)residency, situation->data);
    for (size_t i = 0; i < description->argument_count; i++)
        situation->bytes[i] = extent_bytes(stage->extents.of[i]);
    if (residency == NONE)
        observe_arrays(ctx, stage, situation);

    struct cached_kernel known;
    xover_status status = thread_cache_enter(ctx, description->kernel, &out->cache, &known);
    if (status)
        return status;
    const struct device_state *home = residency > CPU_ID ? ctx->devices[residency] : stage->home;
    bool stays = home && stage->keep_on_stream && !stage->forced.has_device;
    situation->devices = stays ? device_bit(home->id) : open_devices(out->cache, home);
    situation->rule_key = stage->rule_key + stays;
    situation->reuse = stage->reuse;
    out->question =
        (struct question){.knowledge = known.knowledge,
                          .device_set = &out->cache->device_set,
                          .demand = {description, stage->shape, &stage->extents, situation->data,
                                     situation->bytes, stage->reuse > 1 ? 1.0 / stage->reuse : 1},
                          .devices = situation->devices,
                          .forced = stage->is_forced || stays ? &stage->forced : NULL};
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

static bool list_for_rule(xover_context *ctx, const struct question *question)
{
    const struct rule *rule = question->forced;
    bool has_listed = false;
    for (xover_backend backend = XOVER_OPENCL; rule && (int)backend < backend_count; backend++) {
        struct schedule schedule;
        if (devices_are_listed(ctx, backend) || is_barred_by_fork(ctx, backend) ||
            !(rule->has_device
                  ? rule->device.backend == backend
                  : (rule->schedule.count || *rule->schedule.variant) &&
                        rule_names_variant(rule, question->demand.description, backend, &schedule)))
            continue;
        devices_list(ctx, backend);
        has_listed = true;
    }
    return has_listed;
}

static xover_status explain_refusal(xover_context *ctx, const struct stage *stage,
                                    const struct question *question)
{
    const struct description *description = question->demand.description;
    const struct device_set *device_set = question->device_set;
    const struct rule *rule = &stage->forced;
    const char *name = description->kernel->name;
    uint32_t devices = question->forced ? rule_devices(rule, device_set->devices,
                                                       question->devices & device_set->usable)
                                        : HOST;
    if (!devices) {
        xover_status status = rule->has_device || !stage->home
                                  ? devices_explain_absence(ctx, rule->device)
                                  : device_check(stage->home);
        return fail(status ? status : XOVER_ERROR_UNAVAILABLE, "%s: %s", name, xover_last_error());
    }
    if (check_rejections(question))
        return fail(XOVER_ERROR_UNAVAILABLE, "%s: %s", name, xover_last_error());
    char shape[SHAPE_TEXT_BYTES], variants[512] = "";
    for (size_t i = 0; i < description->variant_count; i++) {
        const xover_variant *given = description->variants[i].given;
        bool is_listed = false;
        for (uint32_t rest = devices; rest; rest &= rest - 1) {
            const struct device_state *device = ctx->devices[first_device(rest)];
            struct schedule schedule;
            if (device->backend != given->backend)
                continue;
            const struct prepared_variant *prepared =
                pattern_complete(description, &rule->schedule, i, stage->shape, 1, &schedule)
                    ? prepared_variant_find(device, description, &schedule)
                    : NULL;
            if (prepared && prepared->failure)
                return fail(prepared->failure, "%s", prepared->message);
            is_listed = true;
        }
        if (is_listed)
            text_append(variants, sizeof variants, "%s%s", *variants ? ", " : "", given->name);
    }
    shape_format(description, stage->shape, shape);
    return fail(
        XOVER_ERROR_UNAVAILABLE, "%s: no schedule%s can run %s on %s, where its variants are: %s",
        name, rule->schedule.count || *rule->schedule.variant ? " like the one pinned" : "", shape,
        devices & (devices - 1) ? "any device" : ctx->devices[first_device(devices)]->label,
        *variants ? variants : "none");
}

xover_status answer(xover_context *ctx, const struct stage *stage, int residency,
                    struct inquiry *inquiry, struct choice *out)
{
    for (;;) {
        bool is_chosen = choose(&inquiry->question, out);
        /* A forced device that nothing is known of may not even exist. */
        if (is_chosen && (out->device_id == CPU_ID ||
                          inquiry->cache->device_set.devices[out->device_id].results))
            return XOVER_OK;
        if (!list_for_rule(ctx, &inquiry->question) && thread_cache_if_fresh(ctx))
            return is_chosen ? XOVER_OK : explain_refusal(ctx, stage, &inquiry->question);
        xover_status status = inquire(ctx, stage, residency, inquiry);
        if (status)
            return status;
    }
}

static void weigh_alternatives(const struct stage *stage, const struct inquiry *inquiry,
                               struct verdict *verdict)
{
    struct question question = inquiry->question;
    verdict->has_moved = verdict->has_ready = false;
    if (stage->has_buffers && stage->reuse <= 1 &&
        verdict->wanted.source == XOVER_SOURCE_MEASURED) {
        question.demand.kept_weight = 0;
        verdict->has_moved = choose(&question, &verdict->moved) &&
                             verdict->moved.device_id != verdict->wanted.device_id &&
                             choice_ns(&verdict->moved) < choice_ns(&verdict->wanted);
        question = inquiry->question;
    }
    if (verdict->has_moved) {
        struct movement full = demand_movement(&question.demand, question.device_set->devices,
                                               verdict->moved.device_id);
        verdict->move_ns =
            full.upload_ns + full.download_ns + verdict->moved.run_ns - choice_ns(&verdict->moved);
    }
    question.only_ready = true;
    if (!question.forced &&
        (!verdict->wanted.is_ready || (verdict->has_moved && !verdict->moved.is_ready)))
        verdict->has_ready = choose(&question, &verdict->ready);
}

static bool is_same_situation(const struct situation *one, const struct situation *other,
                              size_t count)
{
    return one->rule_key == other->rule_key && one->devices == other->devices &&
           one->reuse == other->reuse &&
           memcmp(one->data, other->data, count * sizeof *one->data) == 0 &&
           memcmp(one->bytes, other->bytes, count * sizeof *one->bytes) == 0;
}

/* Points into the thread cache. */
static xover_status find_verdict(xover_context *ctx, const struct stage *stage,
                                 struct inquiry *inquiry, const struct verdict **out)
{
    struct cached_shape *cached;
    struct choice wanted;
    xover_status status = inquire(ctx, stage, NONE, inquiry);
    if (!status)
        status = thread_cache_shape(inquiry->cache, stage->binding, stage->shape, &cached);
    if (status)
        return status;
    if (!cached->has_verdict || !is_same_situation(&cached->situation, &inquiry->situation,
                                                   stage->binding->description->argument_count)) {
        status = answer(ctx, stage, NONE, inquiry, &wanted);
        if (!status)
            status = thread_cache_shape(inquiry->cache, stage->binding, stage->shape, &cached);
        if (status)
            return status;
        cached->verdict.wanted = wanted;
        weigh_alternatives(stage, inquiry, &cached->verdict);
        cached->situation = inquiry->situation;
        cached->has_verdict = true;
    }
    *out = &cached->verdict;
    return XOVER_OK;
}

/* Credits this call's forgone saving to the buffers that would have to move. */
static bool is_move_due(xover_context *ctx, const struct stage *stage,
                        const struct verdict *verdict)
{
    double least_ns = INFINITY;
    pthread_mutex_lock(&ctx->memory_lock);
    for (size_t k = 0; k < stage->binding->array_count; k++) {
        size_t i = stage->binding->arrays[k];
        xover_buffer *buffer = stage->values[i].buffer;
        if (!buffer || buffer->home || (buffer->current & device_bit(verdict->moved.device_id)) ||
            !(stage->binding->description->arguments[i].given->access & XOVER_READ))
            continue;
        buffer->forgone_ns += choice_ns(&verdict->wanted) - choice_ns(&verdict->moved);
        least_ns = fmin(least_ns, buffer->forgone_ns);
    }
    pthread_mutex_unlock(&ctx->memory_lock);
    return isfinite(least_ns) && least_ns >= verdict->move_ns;
}

static bool is_start_due(struct device_state *device, const struct choice *wanted,
                         const struct choice *ready)
{
    if (wanted->source != XOVER_SOURCE_MEASURED || ready->source != XOVER_SOURCE_MEASURED)
        return true;
    uint64_t saving_ns = (uint64_t)fmin(fmax(choice_ns(ready) - choice_ns(wanted), 0), 0x1p60);
    return (double)(atomic_fetch_add(&device->forgone_ns, saving_ns) + saving_ns) >=
           wanted->startup_ns;
}

/* Once the driver is loaded another device may bear the label, so that is a step of its own. */
static xover_status start_now(struct device_state *device, const struct description *description,
                              const struct choice *choice, const struct prepared_variant **prepared)
{
    *prepared = NULL;
    if (!devices_are_listed(device->ctx, device->backend)) {
        devices_list(device->ctx, device->backend);
        return XOVER_OK;
    }
    xover_status status = variant_prepare(device, description, &choice->schedule, prepared);
    device->forgone_ns = 0;
    return status;
}

enum start_outcome stage_start(xover_context *ctx, const struct stage *stage,
                               const struct choice *choice)
{
    struct device_state *device = ctx->devices[choice->device_id];
    const struct description *description = stage->binding->description;
    if (choice->source != XOVER_SOURCE_FORCED && choice->device_id != CPU_ID) {
        if (ctx->start == XOVER_START_BACKGROUND)
            warm_in_background(device, description, &choice->schedule);
        if (ctx->start != XOVER_START_AUTOMATIC)
            return START_DEFERRED;
    }
    const struct prepared_variant *prepared;
    xover_status status = start_now(device, description, choice, &prepared);
    if (status && status != XOVER_ERROR_UNAVAILABLE && choice->source != XOVER_SOURCE_FORCED)
        device_add_count(device, XOVER_COUNT_FALLBACKS, 1);
    if (status == XOVER_ERROR_MEMORY)
        return START_DEFERRED;
    if (device->warming == description)
        jobs_drain(&ctx->starter);
    return START_DONE;
}

void stage_take_choice(xover_context *ctx, struct stage *stage, const struct inquiry *inquiry,
                       const struct choice *choice)
{
    const struct description *description = stage->binding->description;
    stage->choice = *choice;
    stage->prepared = stage_variant(stage)->function
                          ? NULL
                          : prepared_variant_find(ctx->devices[choice->device_id], description,
                                                  &choice->schedule);
    stage->shared = 0;
    for (size_t i = 0; choice->device_id != CPU_ID && i < description->argument_count; i++)
        if (location_kind(inquiry->cache->device_set.devices[choice->device_id].results,
                          inquiry->situation.data[i],
                          (double)inquiry->situation.bytes[i]) == HOST_SHARED)
            stage->shared |= (uint32_t)1 << i;
}

static xover_status decide_on_cpu(xover_context *ctx, struct stage *stage)
{
    for (;;) {
        struct inquiry inquiry;
        struct choice choice;
        xover_status status = inquire(ctx, stage, NONE, &inquiry);
        if (status)
            return status;
        inquiry.question.devices = HOST;
        inquiry.question.only_functions = true;
        if (!choose(&inquiry.question, &choice)) {
            inquiry.question.only_functions = false;
            if (!choose(&inquiry.question, &choice))
                return explain_refusal(ctx, stage, &inquiry.question);
        }
        if (choice.is_ready) {
            stage_take_choice(ctx, stage, &inquiry, &choice);
            return XOVER_OK;
        }
        if (stage_start(ctx, stage, &choice) == START_DEFERRED)
            return XOVER_ERROR_MEMORY;
    }
}

xover_status stage_decide(xover_context *ctx, struct stage *stage)
{
    bool is_moving = false, is_starting = false, is_deferred = false;
    for (bool is_first = true;; is_first = false) {
        struct inquiry inquiry;
        const struct verdict *verdict;
        xover_status status = find_verdict(ctx, stage, &inquiry, &verdict);
        if (status)
            return status;
        is_moving = verdict->has_moved && (is_first ? is_move_due(ctx, stage, verdict) : is_moving);
        const struct choice *choice = is_moving ? &verdict->moved : &verdict->wanted;
        if (!choice->is_ready && verdict->has_ready) {
            is_starting = is_starting ||
                          is_start_due(ctx->devices[choice->device_id], choice, &verdict->ready);
            if (is_deferred || !is_starting)
                choice = &verdict->ready;
        }
        if (choice->is_ready) {
            stage_take_choice(ctx, stage, &inquiry, choice);
            return XOVER_OK;
        }
        if (is_deferred)
            return inquiry.question.forced ? XOVER_ERROR_MEMORY : decide_on_cpu(ctx, stage);
        struct choice starting =
            *choice; /* a set-up may call xover, and so change the thread cache */
        is_deferred = stage_start(ctx, stage, &starting) == START_DEFERRED;
    }
}

xover_status stage_fall_back(xover_context *ctx, struct stage *stage)
{
    struct device_state *device = ctx->devices[stage->choice.device_id];
    device_add_count(device, XOVER_COUNT_FALLBACKS, 1);
    log_line(LOG_WARN, "%s falls back from %s on %s to the CPU: %s",
             stage->binding->description->kernel->name, stage_variant(stage)->name, device->label,
             xover_last_error());
    return decide_on_cpu(ctx, stage);
}
