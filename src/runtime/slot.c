/* Finds, starts and closes a context's devices. */
#include "src/runtime/slot.h"

#include "src/core/status.h"
#include "src/runtime/process.h"
#include "src/runtime/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct slot *find_slot(xover_context *ctx, xover_backend backend, size_t index,
                              void *context)
{
    for (size_t i = 0; i < ctx->slot_count; i++) {
        struct slot *slot = ctx->slots[i];
        if (slot->backend == backend && slot->index == index && slot->foreign_context == context)
            return slot;
    }
    return NULL;
}

static struct slot *find_or_add_slot(xover_context *ctx, xover_backend backend, size_t index,
                                     void *context)
{
    struct slot *slot = find_slot(ctx, backend, index, context);
    if (slot || ctx->slot_count == MAX_SEATS)
        return slot;
    slot = calloc(1, sizeof *slot);
    if (!slot)
        return NULL;
    slot->ctx = ctx;
    slot->seat = ctx->slot_count;
    slot->backend = backend;
    slot->index = index;
    slot->foreign_context = context;
    slot->driver = backend_of(backend);
    slot->is_started = backend == XOVER_CPU;
    slot->info.has_double = true;
    text_append(slot->label, sizeof slot->label, "%s", backend_name(backend));
    if (backend != XOVER_CPU)
        text_append(slot->label, sizeof slot->label, ":%zu", index);
    recursive_mutex_init(&slot->prepare_lock);
    ctx->slots[slot->seat] = slot;
    ctx->slot_count++;
    context_changed(ctx);
    return slot;
}

struct slot *slot_expect(xover_context *ctx, struct device_pattern device)
{
    size_t index = device.index == NONE ? 0 : (size_t)device.index;
    return ctx->is_listed[device.backend] ? find_slot(ctx, device.backend, index, NULL)
                                          : find_or_add_slot(ctx, device.backend, index, NULL);
}

bool is_barred_by_fork(const xover_context *ctx, xover_backend backend)
{
    return backend != XOVER_CPU && (ctx->is_forked || process_inherited_driver(backend));
}

bool slots_are_listed(xover_context *ctx, xover_backend backend)
{
    pthread_mutex_lock(&ctx->lock);
    bool is_listed = backend == XOVER_CPU || ctx->is_listed[backend];
    pthread_mutex_unlock(&ctx->lock);
    return is_listed;
}

static void take_list(xover_context *ctx, xover_backend backend, const struct device_info *devices,
                      size_t count)
{
    for (size_t i = 0; i < count; i++)
        find_or_add_slot(ctx, backend, i, NULL);
    for (size_t i = 0; i < ctx->slot_count; i++) {
        struct slot *slot = ctx->slots[i];
        if (slot->backend != backend)
            continue;
        if (slot->index < count)
            slot->info = devices[slot->index];
        if (!slot->info.usable)
            snprintf(slot->failure, sizeof slot->failure, "%s",
                     slot->index < count ? slot->info.reason
                     : count             ? "there is no such device"
                                         : ctx->absence[backend]);
    }
    ctx->is_listed[backend] = true;
    context_changed(ctx);
}

void slots_list(xover_context *ctx, xover_backend backend)
{
    if (slots_are_listed(ctx, backend) || is_barred_by_fork(ctx, backend))
        return;
    struct device_info devices[MAX_BACKEND_DEVICES];
    size_t count = 0;
    uint64_t start_ns = os_now_ns();
    process_note_driver(backend);
    if (backend_of(backend)->list(devices, &count))
        count = 0;
    if (ctx->is_tracing)
        trace_span("load driver", "startup", start_ns, "\"backend\":\"%s\"", backend_name(backend));
    log_line(LOG_INFO, "loaded the %s driver: %zu devices%s%s", backend_name(backend), count,
             count ? "" : ": ", count ? "" : xover_last_error());
    pthread_mutex_lock(&ctx->lock);
    if (!ctx->is_listed[backend]) {
        if (!count)
            text_append(ctx->absence[backend], REASON_BYTES, "%s", xover_last_error());
        take_list(ctx, backend, devices, count);
    }
    pthread_mutex_unlock(&ctx->lock);
}

xover_status slot_check(struct slot *slot)
{
    if (is_barred_by_fork(slot->ctx, slot->backend))
        return fail(XOVER_ERROR_UNAVAILABLE, "%s cannot be used after fork; use the CPU, or exec",
                    slot->label);
    pthread_mutex_lock(&slot->ctx->lock);
    xover_status status = *slot->failure ? fail(XOVER_ERROR_UNAVAILABLE, "%s is not usable: %s",
                                                slot->label, slot->failure)
                                         : XOVER_OK;
    pthread_mutex_unlock(&slot->ctx->lock);
    return status;
}

static void retire(struct slot *slot, const char *cause)
{
    pthread_mutex_lock(&slot->ctx->lock);
    bool is_news = !*slot->failure;
    if (is_news)
        text_append(slot->failure, sizeof slot->failure, "%s: %s", cause, xover_last_error());
    context_changed(slot->ctx);
    pthread_mutex_unlock(&slot->ctx->lock);
    if (is_news)
        log_line(LOG_WARN, "%s is not used again, since %s: %s", slot->label, cause,
                 xover_last_error());
}

void slot_note_failure(struct slot *slot)
{
    if (slot->driver && slot->is_started && !is_barred_by_fork(slot->ctx, slot->backend) &&
        slot->driver->is_lost(slot->device))
        retire(slot, "it was lost");
}

xover_status slot_start(struct slot *slot)
{
    slots_list(slot->ctx, slot->backend);
    pthread_mutex_lock(&slot->prepare_lock);
    xover_status status = slot_check(slot);
    if (!status && !slot->is_started) {
        uint64_t start_ns = os_now_ns();
        status =
            slot->driver->open(slot->index, slot->foreign_context, &slot->device, &slot->queue);
        if (slot->ctx->is_tracing)
            trace_span("start", "startup", start_ns, "\"device\":\"%s\"", slot->label);
        if (!status)
            log_line(LOG_INFO, "started %s, %s", slot->label, slot->info.name);
        else if (status != XOVER_ERROR_MEMORY)
            retire(slot, "it did not start");
        slot->is_started = !status;
        context_changed(slot->ctx);
    }
    pthread_mutex_unlock(&slot->prepare_lock);
    return status;
}

xover_status slots_explain_absence(xover_context *ctx, struct device_pattern device)
{
    char usable[MAX_SEATS * (LABEL_BYTES + 2)] = "", name[LABEL_BYTES] = "";
    text_append(name, sizeof name, "%s", backend_name(device.backend));
    if (device.index != NONE)
        text_append(name, sizeof name, ":%d", device.index);
    if (is_barred_by_fork(ctx, device.backend))
        return fail(XOVER_ERROR_UNAVAILABLE, "%s cannot be used after fork; use the CPU, or exec",
                    name);
    pthread_mutex_lock(&ctx->lock);
    const char *cause =
        *ctx->absence[device.backend] ? ctx->absence[device.backend] : "there is no such device";
    for (size_t i = 0; i < ctx->slot_count; i++) {
        const struct slot *slot = ctx->slots[i];
        if (*slot->failure && device_pattern_matches(device, slot->backend, slot->index))
            cause = slot->failure;
        else if (!*slot->failure && !slot->foreign_context && (i == CPU_SEAT || slot->info.usable))
            text_append(usable, sizeof usable, "%s%s", i ? ", " : "", slot->label);
    }
    set_message("%s is not usable: %s; use %s, or see `xover devices`", name, cause, usable);
    pthread_mutex_unlock(&ctx->lock);
    return XOVER_ERROR_UNAVAILABLE;
}

xover_status slot_named(xover_context *ctx, const char *name, struct slot **out)
{
    struct device_pattern device;
    xover_status status = device_pattern_parse(name, &device);
    if (status)
        return status;
    slots_list(ctx, device.backend);
    for (size_t i = 0; i < ctx->slot_count; i++) {
        *out = ctx->slots[i];
        if (!(*out)->foreign_context &&
            device_pattern_matches(device, (*out)->backend, (*out)->index) && !slot_check(*out))
            return slot_start(*out);
    }
    return slots_explain_absence(ctx, device);
}

xover_status slot_adopt(xover_context *ctx, xover_backend backend, struct foreign place,
                        struct slot **out)
{
    pthread_mutex_lock(&ctx->lock);
    const struct slot *own = find_slot(ctx, backend, place.index, NULL);
    size_t count = ctx->slot_count;
    *out = own ? find_or_add_slot(ctx, backend, place.index, place.context) : NULL;
    if (*out && ctx->slot_count > count)
        (*out)->info = own->info;
    pthread_mutex_unlock(&ctx->lock);
    if (!*out)
        return fail(XOVER_ERROR_MEMORY,
                    "out of memory, or of room: a context holds %d devices and driver contexts",
                    MAX_SEATS);
    return slot_start(*out);
}

void slot_destroy(struct slot *slot)
{
    if (slot->device && !is_barred_by_fork(slot->ctx, slot->backend))
        slot->driver->close(slot->device);
    pthread_mutex_destroy(&slot->prepare_lock);
    free(slot);
}
