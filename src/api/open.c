/* Opens, steers, questions and closes a context. */
#include "src/core/text.h"
#include "src/execute/async.h"
#include "src/execute/warm.h"
#include "src/os/fork.h"
#include "src/os/trace.h"
#include "src/runtime/adapter.h"
#include "src/runtime/choice_state.h"

#include <stdlib.h>
#include <string.h>

static xover_status read_learning(xover_learning asked, xover_learning *out)
{
    const char *setting = getenv("XOVER_LEARN"), *value = skip_spaces(setting ? setting : "");
    *out = *value == '0' ? XOVER_LEARN_OFF : asked;
    if ((unsigned)asked > XOVER_LEARN_INEXACT)
        return fail(XOVER_ERROR_ARGUMENT,
                    "learning is not XOVER_LEARN_EXACT, XOVER_LEARN_OFF or XOVER_LEARN_INEXACT");
    if (*value && ((*value != '0' && *value != '1') || *skip_spaces(value + 1)))
        return fail(XOVER_ERROR_ARGUMENT, "XOVER_LEARN must be 0 or 1, but is \"%.64s\"", setting);
    return XOVER_OK;
}

static xover_status take_options(xover_context *ctx, const xover_options *options)
{
    if ((unsigned)options->start > XOVER_START_MANUAL)
        return fail(
            XOVER_ERROR_ARGUMENT,
            "start is not XOVER_START_AUTOMATIC, XOVER_START_BACKGROUND or XOVER_START_MANUAL");
    if (rule_parse(options->device ? options->device : getenv("XOVER_DEVICE"), NULL, &ctx->forced))
        return fail(XOVER_ERROR_ARGUMENT, "%s: %s", options->device ? "device" : "XOVER_DEVICE",
                    xover_last_error());
    ctx->is_forced = ctx->forced.has_device;
    if (read_learning(options->learning, &ctx->learning))
        return XOVER_ERROR_ARGUMENT;
    ctx->clock = os_now_ns;
    ctx->start = options->start;
    ctx->memory.find_staging = stored_staging;
    ctx->memory.user = ctx;
    ctx->memory.max_device_bytes = options->max_device_bytes;
    ctx->cores = os_usable_cores();
    if (options->max_threads && options->max_threads < ctx->cores)
        ctx->cores = options->max_threads;

    char found[OS_PATH_BYTES];
    const char *path = options->database                ? options->database
                       : os_database_path(false, found) ? found
                                                        : NULL;
    ctx->names_database = options->database;
    ctx->wants_no_database = path && !*path;
    if (!path || !*path)
        text_append(ctx->no_path, sizeof ctx->no_path, "%s",
                    path ? "the context was opened without a database" : xover_last_error());
    else if (!(ctx->path = os_absolute_path(path)))
        return fail_memory();
    ctx->programs.database = ctx->path;
    ctx->profile = strdup(options->profile && *options->profile ? options->profile : "default");
    return ctx->profile ? XOVER_OK : fail_memory();
}

static xover_status set_up(xover_context *ctx, const xover_options *options)
{
    pthread_mutex_init(&ctx->lock, NULL);
    os_recursive_mutex_init(&ctx->programs.callback_lock);
    memory_init(&ctx->memory, &ctx->devices);
    jobs_init(&ctx->calls);
    jobs_init(&ctx->starter);
    memset(ctx->allowed_indices, 0xff, sizeof ctx->allowed_indices);
    xover_status status = take_options(ctx, options);
    bool has_memory =
        devices_init(&ctx->devices, status ? 1 : ctx->cores) && thread_caches_create(ctx);
    process_add_context(ctx);
    return status || has_memory ? status : fail_memory();
}

/* A child that was forked meanwhile would inherit SQLite's mutexes locked. */
static xover_status read_database(xover_context *ctx, struct table **out)
{
    os_delay_forks();
    xover_status status = table_load(ctx, out);
    os_allow_forks();
    return status;
}

xover_status xover_open(const xover_options *options, xover_context **out)
{
    xover_options whole;
    if (!out)
        return fail_null("out");
    *out = NULL;
    if (STRUCT_READ(xover_options, options, &whole))
        return XOVER_ERROR_ARGUMENT;
    xover_context *ctx = calloc(1, sizeof *ctx);
    xover_status status = ctx ? set_up(ctx, &whole) : fail_memory();
    if (!status)
        status = read_database(ctx, &ctx->table);
    if (status) {
        xover_close(ctx);
        return status;
    }
    ctx->devices.is_tracing = trace_open();
    *out = ctx;
    return XOVER_OK;
}

void xover_close(xover_context *ctx)
{
    if (!ctx)
        return;
    jobs_drain(&ctx->calls);
    jobs_drain(&ctx->starter);
    process_remove_context(ctx);
    jobs_destroy(&ctx->calls);
    jobs_destroy(&ctx->starter);
    for (struct owned *owned = LIST_FIRST(&ctx->owned), *next; owned; owned = next) {
        next = LIST_NEXT(owned, link);
        owned->release(owned);
    }
    async_orders_release(ctx);
    programs_destroy(&ctx->programs, &ctx->devices);
    memory_destroy(&ctx->memory);
    devices_destroy(&ctx->devices);
    choices_destroy(ctx);
    adapters_destroy(ctx);
    thread_caches_destroy(ctx);
    table_release(ctx->table);
    bindings_free(ctx);
    if (ctx->devices.is_tracing)
        trace_close();
    free(ctx->path);
    free(ctx->profile);
    free(ctx);
}

xover_status xover_reload(xover_context *ctx)
{
    struct table *table;
    xover_status status = ctx ? read_database(ctx, &table) : fail_null("ctx");
    if (status)
        return status;
    pthread_mutex_lock(&ctx->lock);
    if (table->snapshot->is_unreadable) {
        status = fail(XOVER_ERROR_DATABASE, "%s", table->snapshot->problem);
        table_release(table);
    } else {
        table_release(ctx->table);
        ctx->table = table;
        devices_changed(&ctx->devices);
        status = choices_reload(ctx);
    }
    pthread_mutex_unlock(&ctx->lock);
    return status;
}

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
