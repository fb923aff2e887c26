/* Finds, starts and closes a context's devices. */
#include "src/runtime/device_state.h"

#include "src/core/status.h"
#include "src/runtime/process.h"
#include "src/runtime/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct device_state *find_device(xover_context *ctx, xover_backend backend, size_t index,
                                        void *context)
{
    for (size_t i = 0; i < ctx->device_count; i++) {
        struct device_state *device = ctx->devices[i];
        if (device->backend == backend && device->index == index &&
            device->foreign_context == context)
            return device;
    }
    return NULL;
}

static struct device_state *find_or_add_device(xover_context *ctx, xover_backend backend,
                                               size_t index, void *context)
{
    struct device_state *device = find_device(ctx, backend, index, context);
    if (device || ctx->device_count == MAX_DEVICES)
        return device;
    device = calloc(1, sizeof *device);
    if (!device)
        return NULL;
    device->ctx = ctx;
    device->id = ctx->device_count;
    device->backend = backend;
    device->index = index;
    device->foreign_context = context;
    device->driver = backend_of(backend);
    device->is_started = backend == XOVER_CPU;
    device->info.has_double = true;
    text_append(device->label, sizeof device->label, "%s", backend_name(backend));
    if (backend != XOVER_CPU)
        text_append(device->label, sizeof device->label, ":%zu", index);
    recursive_mutex_init(&device->prepare_lock);
    ctx->devices[device->id] = device;
    ctx->device_count++;
    context_changed(ctx);
    return device;
}

struct device_state *device_expect(xover_context *ctx, struct device_pattern pattern)
{
    size_t index = pattern.index == NONE ? 0 : (size_t)pattern.index;
    return ctx->is_listed[pattern.backend] ? find_device(ctx, pattern.backend, index, NULL)
                                           : find_or_add_device(ctx, pattern.backend, index, NULL);
}

bool is_barred_by_fork(const xover_context *ctx, xover_backend backend)
{
    return backend != XOVER_CPU && (ctx->is_forked || process_inherited_driver(backend));
}

bool devices_are_listed(xover_context *ctx, xover_backend backend)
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
        find_or_add_device(ctx, backend, i, NULL);
    for (size_t i = 0; i < ctx->device_count; i++) {
        struct device_state *device = ctx->devices[i];
        if (device->backend != backend)
            continue;
        if (device->index < count)
            device->info = devices[device->index];
        if (!device->info.usable)
            snprintf(device->failure, sizeof device->failure, "%s",
                     device->index < count ? device->info.reason
                     : count               ? "there is no such device"
                                           : ctx->absence[backend]);
    }
    ctx->is_listed[backend] = true;
    context_changed(ctx);
}

void devices_list(xover_context *ctx, xover_backend backend)
{
    if (devices_are_listed(ctx, backend) || is_barred_by_fork(ctx, backend))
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

xover_status device_check(struct device_state *device)
{
    if (is_barred_by_fork(device->ctx, device->backend))
        return fail(XOVER_ERROR_UNAVAILABLE, "%s cannot be used after fork; use the CPU, or exec",
                    device->label);
    pthread_mutex_lock(&device->ctx->lock);
    xover_status status = *device->failure ? fail(XOVER_ERROR_UNAVAILABLE, "%s is not usable: %s",
                                                  device->label, device->failure)
                                           : XOVER_OK;
    pthread_mutex_unlock(&device->ctx->lock);
    return status;
}

static void retire(struct device_state *device, const char *cause)
{
    pthread_mutex_lock(&device->ctx->lock);
    bool is_news = !*device->failure;
    if (is_news)
        text_append(device->failure, sizeof device->failure, "%s: %s", cause, xover_last_error());
    context_changed(device->ctx);
    pthread_mutex_unlock(&device->ctx->lock);
    if (is_news)
        log_line(LOG_WARN, "%s is not used again, since %s: %s", device->label, cause,
                 xover_last_error());
}

void device_note_failure(struct device_state *device)
{
    if (device->is_started && !is_barred_by_fork(device->ctx, device->backend) &&
        device->driver->is_lost(device->handle))
        retire(device, "it was lost");
}

xover_status device_start(struct device_state *device)
{
    devices_list(device->ctx, device->backend);
    pthread_mutex_lock(&device->prepare_lock);
    xover_status status = device_check(device);
    if (!status && !device->is_started) {
        uint64_t start_ns = os_now_ns();
        status = device->driver->open(device->index, device->foreign_context, &device->handle,
                                      &device->queue);
        if (device->ctx->is_tracing)
            trace_span("start", "startup", start_ns, "\"device\":\"%s\"", device->label);
        if (!status)
            log_line(LOG_INFO, "started %s, %s", device->label, device->info.name);
        else if (status != XOVER_ERROR_MEMORY)
            retire(device, "it did not start");
        device->is_started = !status;
        context_changed(device->ctx);
    }
    pthread_mutex_unlock(&device->prepare_lock);
    return status;
}

xover_status devices_explain_absence(xover_context *ctx, struct device_pattern pattern)
{
    char usable[MAX_DEVICES * (LABEL_BYTES + 2)] = "", name[LABEL_BYTES] = "";
    text_append(name, sizeof name, "%s", backend_name(pattern.backend));
    if (pattern.index != NONE)
        text_append(name, sizeof name, ":%d", pattern.index);
    if (is_barred_by_fork(ctx, pattern.backend))
        return fail(XOVER_ERROR_UNAVAILABLE, "%s cannot be used after fork; use the CPU, or exec",
                    name);
    pthread_mutex_lock(&ctx->lock);
    const char *cause =
        *ctx->absence[pattern.backend] ? ctx->absence[pattern.backend] : "there is no such device";
    for (size_t i = 0; i < ctx->device_count; i++) {
        const struct device_state *device = ctx->devices[i];
        if (*device->failure && device_pattern_matches(pattern, device->backend, device->index))
            cause = device->failure;
        else if (!*device->failure && !device->foreign_context &&
                 (i == CPU_ID || device->info.usable))
            text_append(usable, sizeof usable, "%s%s", i ? ", " : "", device->label);
    }
    set_message("%s is not usable: %s; use %s, or see `xover devices`", name, cause, usable);
    pthread_mutex_unlock(&ctx->lock);
    return XOVER_ERROR_UNAVAILABLE;
}

xover_status device_named(xover_context *ctx, const char *name, struct device_state **out)
{
    struct device_pattern pattern;
    xover_status status = device_pattern_parse(name, &pattern);
    if (status)
        return status;
    devices_list(ctx, pattern.backend);
    for (size_t i = 0; i < ctx->device_count; i++) {
        *out = ctx->devices[i];
        if (!(*out)->foreign_context &&
            device_pattern_matches(pattern, (*out)->backend, (*out)->index) && !device_check(*out))
            return device_start(*out);
    }
    return devices_explain_absence(ctx, pattern);
}

xover_status device_adopt(xover_context *ctx, xover_backend backend, struct foreign place,
                          struct device_state **out)
{
    pthread_mutex_lock(&ctx->lock);
    const struct device_state *own = find_device(ctx, backend, place.index, NULL);
    size_t count = ctx->device_count;
    *out = own ? find_or_add_device(ctx, backend, place.index, place.context) : NULL;
    if (*out && ctx->device_count > count)
        (*out)->info = own->info;
    pthread_mutex_unlock(&ctx->lock);
    if (!*out)
        return fail(XOVER_ERROR_MEMORY,
                    "out of memory, or of room: a context holds %d devices and driver contexts",
                    MAX_DEVICES);
    return device_start(*out);
}

void device_destroy(struct device_state *device)
{
    if (device->handle && !is_barred_by_fork(device->ctx, device->backend))
        device->driver->close(device->handle);
    pthread_mutex_destroy(&device->prepare_lock);
    free(device);
}
