/* xover_call. A plain call on host arrays whose shape this thread has seen goes straight to the
 * CPU variant; all the rest is a task. */
#include "src/core/status.h"
#include "src/execute/launch.h"
#include "src/execute/task.h"

#include <string.h>

#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define NEVER_INLINE __attribute__((noinline)) static

/* The common case of stage_take_arguments: false leaves it to that to accept or to explain. It
 * makes the cached shape's layout check, and gives a bit for each array that a device could share.
 */
static bool make_layout_check(struct cached_shape *cached, const xover_value *values,
                              uint32_t *shareable)
{
    const struct binding *binding = cached->binding;
    struct layout_check *check = &cached->check;
    size_t spans[XOVER_MAX_ARGUMENTS];
    *shareable = 0;
    if (binding->pair_count > LAYOUT_MAX_PAIRS)
        return false;
    for (size_t k = 0; k < binding->array_count; k++) {
        uint32_t i = binding->arrays[k];
        uintptr_t start = (uintptr_t)values[i].data;
        struct extent extent = cached->extents.of[i];
        size_t span = extent.row_bytes, stride = values[i].stride, before_last_row;
        bool has_rows = binding->row_arrays >> i & 1;
        bool is_packed = !has_rows || stride == span || extent.rows == 1;
        if (!stride_is_usable(&binding->description->arguments[i], stride, extent))
            return false;
        if (has_rows &&
            (__builtin_mul_overflow(stride, extent.rows - 1, &before_last_row) ||
             __builtin_add_overflow(span, before_last_row, &span) || span > PTRDIFF_MAX))
            return false;
        if (values[i].buffer || !start || start > UINTPTR_MAX - span)
            return false;
        bool is_aligned = start % SHARE_ALIGNMENT == 0;
        check->arrays[k] = (struct checked_array){.argument = i,
                                                  .low_bits = is_packed ? SHARE_ALIGNMENT - 1 : 0,
                                                  .is_unaligned = is_packed && !is_aligned,
                                                  .stride = stride,
                                                  .last_start = UINTPTR_MAX - span};
        spans[i] = span;
        *shareable |= (uint32_t)(is_packed && is_aligned) << i;
    }
    for (size_t k = 0; k < binding->pair_count; k++) {
        struct array_pair pair = binding->pairs[k];
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): pairs are of arrays */
        size_t one = spans[pair.output], two = spans[pair.other];
        bool is_same = pair.may_be_same && cached->shape[binding->description->in_place_index];
        /* With equal rows and spans, the strides are equal too. */
        if (is_same &&
            (one != two || memcmp(&cached->extents.of[pair.output], &cached->extents.of[pair.other],
                                  sizeof(struct extent)) != 0))
            return false;
        check->pairs[k] = (struct checked_pair){pair.output, pair.other,
                                                .offset = is_same ? UINTPTR_MAX : one - 1,
                                                .width = is_same      ? UINTPTR_MAX
                                                         : one && two ? one + two - 1
                                                                      : 0};
    }
    check->scalars = 0;
    for (size_t i = 0; i < binding->description->argument_count; i++)
        check->scalars |= (uint32_t)!binding->description->arguments[i].given->access << i;
    check->array_count = (uint32_t)binding->array_count;
    check->pair_count = (uint32_t)binding->pair_count;
    return layout_check_passes(check, values);
}

static void remember_direct(struct cached_shape *cached, const struct schedule *schedule,
                            void *state, bool alignment_matters)
{
    const struct description *description = cached->binding->description;
    if (!tiling_make(description, schedule, cached->shape, &cached->tiling))
        return;
    cached->direct = description->variants[schedule->variant].given;
    cached->state = state;
    memcpy(cached->parameters, schedule->parameters, sizeof cached->parameters);
    for (size_t k = 0; !alignment_matters && k < cached->check.array_count; k++)
        cached->check.arrays[k].low_bits = cached->check.arrays[k].is_unaligned = false;
}

/* Finds whether a plain call goes straight to the CPU, and will whatever other calls are made. */
static bool find_direct(xover_context *ctx, struct thread_cache *cache,
                        const struct cached_kernel *known, struct cached_shape *cached,
                        uint32_t shareable)
{
    const struct description *description = known->binding->description;
    struct array_location data[XOVER_MAX_ARGUMENTS];
    for (size_t i = 0; i < description->argument_count; i++)
        data[i] = (struct array_location){HOST, CPU_ID, shareable >> i & 1 ? ARRAY_SHAREABLE : 0};
    struct question question = {
        .knowledge = known->knowledge,
        .device_set = &cache->device_set,
        .demand = {description, cached->shape, &cached->extents, data, NULL, 1},
        .devices = ~cache->foreign_devices,
        .forced = ctx->is_forced ? &ctx->forced : NULL};
    bool may_leave_cpu = !is_cpu_only(&question);
    /* Whether an array is pinned takes a lock to learn. */
    if (ctx->is_tracing || cached->extents.is_empty || (ctx->host_block_count && may_leave_cpu))
        return false;
    const struct contender *quick =
        ctx->is_forced ? NULL : choose_quickly(&question, !may_leave_cpu);
    struct choice choice;
    if (quick) {
        remember_direct(cached, &quick->schedule, NULL, may_leave_cpu);
    } else if (choose(&question, &choice) && choice.device_id == CPU_ID && choice.is_ready) {
        const struct prepared_variant *prepared =
            prepared_variant_find(ctx->devices[CPU_ID], description, &choice.schedule);
        remember_direct(cached, &choice.schedule, prepared ? prepared->state : NULL, may_leave_cpu);
    }
    return cached->direct;
}

NEVER_INLINE xover_status call_as_task(xover_context *ctx, const xover_kernel *kernel,
                                       const uint64_t *shape, const xover_value *arguments,
                                       const xover_call_options *options)
{
    struct stage stage;
    struct use uses[XOVER_MAX_ARGUMENTS];
    struct task task;
    xover_status status = stage_begin(ctx, kernel, shape, options, &stage);
    if (!status)
        status = stage_take_arguments(ctx, &stage, arguments);
    if (status)
        return status;
    task_init(&task, ctx, &stage, 1, uses, task_decide_call);
    if (options && options->pipeline)
        return pipeline_record(ctx, options->pipeline, &stage);
    if (options && options->event)
        return task_submit(&task, true, options->event);
    status = task_run(&task);
    if (!status && options && options->decision)
        status = decision_write(ctx, stage.binding->description, &stage.choice, options->decision);
    return status;
}

NEVER_INLINE xover_status recover_direct(xover_context *ctx, const xover_kernel *kernel,
                                         const uint64_t *shape, const xover_value *arguments,
                                         const xover_variant *variant, xover_status status)
{
    if (variant->function || status == XOVER_ERROR_UNAVAILABLE)
        return call_as_task(ctx, kernel, shape, arguments, NULL); /* nothing was written */
    return fail(XOVER_ERROR_PARTIAL, "%s: %s on cpu: %s; outputs may be partly written",
                kernel->name, variant->name, xover_last_error());
}

ALWAYS_INLINE xover_status call_directly(xover_context *ctx, struct thread_cache *cache,
                                         const struct cached_shape *cached, const uint64_t *shape,
                                         const xover_value *arguments)
{
    /* The variant may itself call xover, and so replace the cached shape. */
    const xover_kernel *kernel = cached->kernel;
    const xover_variant *variant = cached->direct;
    int64_t parameters[XOVER_MAX_PARAMETERS];
    memcpy(parameters, cached->parameters, sizeof parameters);
    xover_work work = {
        .shape = shape, .arguments = arguments, .parameters = parameters, .state = cached->state};
    xover_status status = launch_on_cpu(ctx->pool, variant, &work, &cached->tiling);
    if (status)
        return recover_direct(ctx, kernel, shape, arguments, variant, status);
    thread_cache_count_call(cache);
    return XOVER_OK;
}

NEVER_INLINE xover_status call_new_shape(xover_context *ctx, const xover_kernel *kernel,
                                         const uint64_t *shape, const xover_value *arguments)
{
    struct thread_cache *cache;
    struct cached_kernel known;
    struct cached_shape *cached;
    uint32_t shareable;
    xover_status status = thread_cache_enter(ctx, kernel, &cache, &known);
    if (!status)
        status = thread_cache_shape(cache, known.binding, shape, &cached);
    if (status)
        return status;
    bool is_known_task = cached->has_verdict && cached->verdict.wanted.device_id != CPU_ID;
    cached->direct = NULL;
    if (is_known_task || !make_layout_check(cached, arguments, &shareable) ||
        !find_direct(ctx, cache, &known, cached, shareable))
        return call_as_task(ctx, kernel, shape, arguments, NULL);
    cache->latest = cached;
    return call_directly(ctx, cache, cached, shape, arguments);
}

xover_status xover_call(xover_context *ctx, const xover_kernel *kernel, const uint64_t *shape,
                        const xover_value *arguments, const xover_call_options *options)
{
    if (options || !ctx || !kernel || !shape || !arguments)
        return call_as_task(ctx, kernel, shape, arguments, options);
    struct thread_cache *cache = thread_cache_if_fresh(ctx);
    const struct cached_shape *cached =
        cache ? thread_cache_find_shape(cache, kernel, shape) : NULL;
    if (!cached || !cached->direct || !layout_check_passes(&cached->check, arguments))
        return call_new_shape(ctx, kernel, shape, arguments);
    return call_directly(ctx, cache, cached, shape, arguments);
}
