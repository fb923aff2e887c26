/* Builds the schedules that calls could get, and launches each on scratch data. */
#include "src/execute/warm.h"

#include "src/core/status.h"
#include "src/execute/task.h"
#include "src/runtime/fit.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_WARMED = 64
};

/* Some OpenCL drivers compile a schedule at its first launch, and again for a large grid. */
static const uint64_t LARGE_GRID_SIZE = 1 << 19;

static void fill(const xover_argument *argument, void *data, size_t count)
{
    double value = argument->low == 0 && argument->high == 0 ? 1 : argument->high;
    size_t bytes = type_bytes(argument->type);
    xover_value element = argument->type == XOVER_F32   ? xover_f32((float)value)
                          : argument->type == XOVER_F64 ? xover_f64(value)
                          : value < 0x1p63              ? xover_i64((int64_t)value)
                                                        : xover_i64(INT64_MAX);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)data + i * bytes, &element.u64, bytes);
}

/* Valid arguments in memory of their own, which the caller frees from `arrays`. */
static xover_status make_scratch(const struct call *call, xover_value *values, void **arrays)
{
    const struct description *description = call->binding->description;
    for (size_t i = 0; i < description->argument_count; i++) {
        const struct argument *argument = &description->arguments[i];
        size_t bytes = extent_bytes(call->extents.of[i]);
        if (argument->given->access && !(arrays[i] = malloc(bytes + 1)))
            return fail_memory();
        values[i] = xover_rows(arrays[i], call->extents.of[i].row_bytes);
        fill(argument->given, arrays[i] ? arrays[i] : &values[i].u64,
             arrays[i] ? bytes / argument->element_bytes : 1);
    }
    for (size_t i = 0; i < description->argument_count; i++)
        if (argument_access(description, call->shape, i) != description->arguments[i].given->access)
            values[i] = values[description->arguments[i].in_place_of];
    if (description->kernel->generate)
        description->kernel->generate(call->shape, values, 1);
    return XOVER_OK;
}

static xover_status launch_on_scratch(struct single_task *single)
{
    xover_value values[XOVER_MAX_ARGUMENTS];
    void *arrays[XOVER_MAX_ARGUMENTS] = {0};
    single->task.is_uncounted = true;
    xover_status status = make_scratch(&single->call, values, arrays);
    if (!status)
        status = call_take_arguments(single->task.ctx, &single->call, values);
    if (!status)
        status = task_execute(&single->task);
    for (size_t i = 0; i < XOVER_MAX_ARGUMENTS; i++)
        free(arrays[i]);
    return status;
}

static xover_status begin_on_series(xover_context *ctx, const struct description *description,
                                    size_t series, uint64_t size, struct call *out)
{
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    if (!series_shape(description, series, size, shape))
        return fail(XOVER_ERROR_ARGUMENT, "%s: a series overflows", description->kernel->name);
    return call_begin(ctx, description->kernel, shape, NULL, out);
}

enum warm_cause {
    WARM_NAMED,   /* xover_warm, of this device */
    WARM_ALL,     /* xover_warm, of every device */
    WARM_FOR_CALL /* an unforced call, in the background */
};

struct warming {
    xover_context *ctx;
    struct device_state *device;
    const struct description *description;
    char rejection[MESSAGE_BYTES]; /* one that bars a schedule from a device that was named */
    bool is_asked_for;
    size_t count;
    struct schedule schedules[MAX_WARMED];
    size_t series[MAX_WARMED]; /* one on which each was found */
};

static void add_schedule(struct warming *warming, const struct choice *choice, size_t series)
{
    for (size_t i = 0; i < warming->count; i++)
        if (schedule_equal(&warming->schedules[i], &choice->schedule))
            return;
    if (warming->count < MAX_WARMED && choice->device_id == warming->device->id) {
        warming->series[warming->count] = series;
        warming->schedules[warming->count++] = choice->schedule;
    }
}

/* Finds the schedules that calls could get on the device, by asking along each series. */
static xover_status list_schedules(struct warming *warming, bool is_named)
{
    xover_context *ctx = warming->ctx;
    const struct description *description = warming->description;
    uint32_t device_id = device_bit(warming->device->id);
    warming->count = 0;
    for (size_t i = 0; i < description->series_count; i++) {
        const xover_series *series = description->series[i].given;
        for (uint64_t size = series->max_size; size >= series->min_size; size /= 4) {
            struct call call;
            struct inquiry inquiry;
            struct choice choices[MAX_TABLE_CONTENDERS];
            xover_status status = begin_on_series(ctx, description, i, size, &call);
            if (!status)
                status = inquire(ctx, &call, CPU_ID, &inquiry);
            if (status)
                return status;
            struct question *question = &inquiry.question;
            static const struct rule anything;
            question->forced = is_named ? &anything : NULL;
            question->devices = device_id;
            for (size_t j = choose_all(question, choices, XOVER_COUNT(choices)); j-- > 0;)
                add_schedule(warming, &choices[j], i);
            if (choose(question, &choices[0]))
                add_schedule(warming, &choices[0], i);
            else if (!*warming->rejection && check_rejections(question))
                text_append(warming->rejection, MESSAGE_BYTES, ": %s", xover_last_error());
            /* A graph cannot hold a callback. */
            question->no_callbacks = true;
            if (warming->device->driver->is_capturing && choose(question, &choices[0]))
                add_schedule(warming, &choices[0], i);
            question->no_callbacks = false;
            /* A default may give unforced calls another schedule than forced ones get. */
            question->forced = NULL;
            if (is_named && choose(question, &choices[0]))
                add_schedule(warming, &choices[0], i);
        }
    }
    return XOVER_OK;
}

static xover_status warm_schedule(const struct warming *warming, size_t index)
{
    xover_context *ctx = warming->ctx;
    struct device_state *device = warming->device;
    const struct description *description = warming->description;
    const struct schedule *schedule = &warming->schedules[index];
    const xover_series *series = description->series[warming->series[index]].given;
    const struct prepared_variant *prepared;
    if (description->variants[schedule->variant].given->function)
        return XOVER_OK;
    xover_status status = variant_prepare(&ctx->programs, device, description, schedule, &prepared);
    uint64_t sizes[] = {series->min_size,
                        series->max_size < LARGE_GRID_SIZE ? series->max_size : LARGE_GRID_SIZE};
    size_t size_count = device->driver->compiles_at_launch && sizes[1] > sizes[0] ? 2 : 1;
    for (size_t i = 0; i < size_count && !status; i++) {
        struct single_task single;
        single_task_init(&single, ctx);
        status = begin_on_series(ctx, description, warming->series[index], sizes[i], &single.call);
        if (status || !schedule_accepts(description, schedule, single.call.shape))
            continue;
        /* It was listed before its program was built, and so before its limits were known. */
        struct schedule fitting = *schedule;
        schedule_make_fit(ctx, device->id,
                          &(struct demand){.description = description, .shape = single.call.shape},
                          &(struct schedule_pattern){0}, &fitting);
        single.call.is_forced = warming->is_asked_for;
        status = single_task_pin(&single, device, &fitting);
        if (!status)
            status = launch_on_scratch(&single);
    }
    return status;
}

/* Fails only if there was something to warm, and none of it could be. */
static xover_status warm_device(xover_context *ctx, struct device_state *device,
                                const struct description *description, enum warm_cause cause)
{
    struct warming warming = {.ctx = ctx,
                              .device = device,
                              .description = description,
                              .is_asked_for = cause != WARM_FOR_CALL};
    bool is_named = cause == WARM_NAMED;
    xover_status status = list_schedules(&warming, is_named);
    if (!status && warming.count && !ctx->devices.is_listed[device->backend]) {
        devices_load(&ctx->devices, device->backend);
        status = list_schedules(&warming, is_named);
    }
    if (!status && is_named && !warming.count)
        return fail(XOVER_ERROR_UNAVAILABLE, "%s has no usable variant for %s%s",
                    description->kernel->name, device->label, warming.rejection);
    bool is_any_warm = false;
    for (size_t i = 0; i < warming.count; i++) {
        status = warm_schedule(&warming, i);
        is_any_warm |= !status;
    }
    ctx->programs.of[device->id].forgone_ns = 0;
    return is_any_warm ? XOVER_OK : status;
}

/* A device is warmed in each driver context that the application has used it in. */
static xover_status warm_named(xover_context *ctx, const struct description *description,
                               const char *device)
{
    struct device_state *named;
    xover_status status = device_named(&ctx->devices, device, &named);
    for (size_t i = 0; i < ctx->devices.count && !status; i++)
        if (ctx->devices.of[i]->backend == named->backend &&
            ctx->devices.of[i]->index == named->index)
            status = warm_device(ctx, ctx->devices.of[i], description, WARM_NAMED);
    return status;
}

xover_status warm(xover_context *ctx, const struct description *description, const char *device)
{
    jobs_drain(&ctx->starter);
    if (device)
        return warm_named(ctx, description, device);
    if (ctx->is_forced) {
        char label[LABEL_BYTES];
        device_pattern_format(ctx->forced.device, label);
        return warm_named(ctx, description, label);
    }
    /* A device that cannot be warmed is simply not chosen. */
    xover_status status = XOVER_OK;
    for (size_t i = 0; i < ctx->devices.count && status != XOVER_ERROR_MEMORY; i++)
        status = warm_device(ctx, ctx->devices.of[i], description, WARM_ALL);
    return status == XOVER_ERROR_MEMORY ? status : XOVER_OK;
}

struct warm_job {
    struct job job;
    xover_context *ctx;
    const struct description *description;
    struct choice choice;
};

static void do_warm_job(struct job *job)
{
    struct warm_job *asked = (struct warm_job *)job;
    xover_context *ctx = asked->ctx;
    struct device_state *device = ctx->devices.of[asked->choice.device_id];
    const struct prepared_variant *prepared;
    if (warm_device(ctx, device, asked->description, WARM_FOR_CALL) == XOVER_OK)
        schedule_prepare(ctx, device, asked->description, &asked->choice.schedule, &prepared);
    ctx->programs.of[device->id].warming = NULL;
    devices_changed(&ctx->devices);
    free(asked);
}

void warm_in_background(xover_context *ctx, const struct description *description,
                        const struct choice *choice)
{
    const struct description *none = NULL;
    struct warm_job *asked = malloc(sizeof *asked);
    if (!asked || !atomic_compare_exchange_strong(&ctx->programs.of[choice->device_id].warming,
                                                  &none, description)) {
        free(asked);
        return;
    }
    *asked = (struct warm_job){{.finish = do_warm_job}, ctx, description, *choice};
    process_watch_exit();
    jobs_add(&ctx->starter, &asked->job);
    jobs_defer(&ctx->starter, &asked->job);
}
