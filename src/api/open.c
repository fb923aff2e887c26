/* Opens, reloads and closes a context. */
#include "src/core/text.h"
#include "src/execute/async.h"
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
