/* Starts, limits and counts a context's use of its devices. */
#include "src/core/status.h"
#include "src/core/text.h"
#include "src/execute/warm.h"
#include "src/runtime/thread_cache.h"

#include <string.h>

xover_status xover_warm(xover_context *ctx, const xover_kernel *kernel, const char *device)
{
    struct thread_cache *cache;
    struct cached_kernel known;
    xover_status status = ctx ? thread_cache_enter(ctx, kernel, &cache, &known) : fail_null("ctx");
    return status ? status : warm(ctx, known.binding->description, device);
}

xover_status xover_allow_devices(xover_context *ctx, const char *devices)
{
    uint32_t indices[MAX_BACKENDS];
    bool allows_integrated = false;
    if (!ctx)
        return fail_null("ctx");
    memset(indices, devices ? 0 : 0xff, sizeof indices);
    for (const char *at = devices ? skip_spaces(devices) : ""; *at;) {
        char name[64] = "";
        size_t length = strcspn(at, ",");
        struct device_pattern device;
        text_append(name, sizeof name, "%.*s", (int)(length < sizeof name ? length : sizeof name),
                    at);
        at = skip_spaces(at + length + (at[length] == ','));
        if (name_is_like(name, name_length(name), "integrated") &&
            !*skip_spaces(name + name_length(name)))
            allows_integrated = true;
        else if (device_pattern_parse(name, &device))
            return fail(XOVER_ERROR_ARGUMENT, "%s: %s", __func__, xover_last_error());
        else
            indices[device.backend] |=
                device.index == NONE ? UINT32_MAX : (uint32_t)1 << device.index;
    }
    pthread_mutex_lock(&ctx->lock);
    memcpy(ctx->allowed_indices, indices, sizeof indices);
    ctx->allows_integrated = allows_integrated;
    devices_changed(&ctx->devices);
    pthread_mutex_unlock(&ctx->lock);
    return XOVER_OK;
}

uint64_t xover_count(xover_context *ctx, xover_counter counter, const char *name)
{
    struct device_pattern pattern;
    if (!ctx || (unsigned)counter >= COUNTER_COUNT ||
        (name && device_pattern_parse(name, &pattern)))
        return 0;
    uint64_t total = 0;
    jobs_poll(&ctx->calls, ctx->calls.added); /* a call is counted when it is finished */
    for (size_t i = 0; i < ctx->devices.count; i++) {
        const struct device_state *device = ctx->devices.of[i];
        if (name && !device_pattern_matches(pattern, device->backend, device->index))
            continue;
        total += device->counters[counter];
        if (i == CPU_ID && counter == XOVER_COUNT_CALLS)
            total += thread_caches_count_calls(ctx);
    }
    return total;
}
