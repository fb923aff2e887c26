/* xover_call. A call on host memory whose shape this thread has seen goes straight to the CPU
 * variant; all the rest is a task. */
#include "src/api/decision.h"
#include "src/api/pipeline.h"
#include "src/execute/async.h"
#include "src/execute/steps.h"
#include "src/runtime/short_cut.h"

#include <string.h>

#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define NEVER_INLINE __attribute__((noinline)) static

NEVER_INLINE xover_status call_as_task(xover_context *ctx, const xover_kernel *kernel,
                                       const uint64_t *shape, const xover_value *arguments,
                                       const xover_call_options *options)
{
    struct single_task single;
    xover_status status = call_begin(ctx, kernel, shape, options, &single.call);
    if (!status)
        status = call_take_arguments(ctx, &single.call, arguments);
    if (status)
        return status;
    if (options && options->pipeline)
        return pipeline_record(ctx, options->pipeline, &single.call);
    single_task_init(&single, ctx);
    if (options && options->event)
        return task_submit(&single.task, options->event);
    status = task_run(&single.task);
    if (status || !options || !options->decision)
        return status;
    struct choice as_run = part_as_run(&single.part);
    return decision_write(ctx, &single.call, &as_run, options->decision);
}

/* Only a task is timed. A call that may not adapt takes that way too, once in a long while. */
NEVER_INLINE xover_status call_timed(xover_context *ctx, struct cached_shape *cached,
                                     const uint64_t *shape, const xover_value *arguments,
                                     const xover_call_options *options)
{
    cached->countdown = LONGEST_COUNTDOWN;
    cached->wants_timing = true;
    return call_as_task(ctx, cached->kernel, shape, arguments, options);
}

NEVER_INLINE xover_status recover_direct(xover_context *ctx, const xover_kernel *kernel,
                                         const uint64_t *shape, const xover_value *arguments,
                                         const xover_call_options *options,
                                         const xover_variant *variant, xover_status status)
{
    if (variant->function || status == XOVER_ERROR_UNAVAILABLE)
        return call_as_task(ctx, kernel, shape, arguments, options); /* nothing was written */
    return fail(XOVER_ERROR_PARTIAL, "%s: %s on cpu: %s; outputs may be partly written",
                kernel->name, variant->name, xover_last_error());
}

/* `on_host` are the arguments, with host memory in place of buffers. */
ALWAYS_INLINE xover_status call_directly(xover_context *ctx, struct thread_cache *cache,
                                         const struct cached_shape *cached, const uint64_t *shape,
                                         const xover_value *arguments, const xover_value *on_host,
                                         const xover_call_options *options)
{
    /* The variant may itself call xover, and so replace the cached shape. */
    const xover_kernel *kernel = cached->kernel;
    const xover_variant *variant = cached->direct;
    int64_t parameters[XOVER_MAX_PARAMETERS];
    memcpy(parameters, cached->parameters, sizeof parameters);
    xover_work work = {
        .shape = shape, .arguments = on_host, .parameters = parameters, .state = cached->state};
    xover_status status = cpu_run(ctx->devices.of[CPU_ID]->handle, variant, &work, &cached->tiling);
    if (status)
        return recover_direct(ctx, kernel, shape, arguments, options, variant, status);
    thread_cache_count_call(cache);
    return XOVER_OK;
}

/* Whether the buffer's bytes are on the host alone, idle, and plainly good for the argument. */
ALWAYS_INLINE bool find_on_host(xover_context *ctx, const struct cached_shape *cached, size_t index,
                                const xover_value *value, xover_value *out)
{
    const xover_buffer *buffer = value->buffer;
    const struct storage *storage = buffer->storage;
    struct extent extent = cached->extents.of[index];
    bool has_rows = cached->binding->row_arrays >> index & 1;
    char *host = storage->host;
    if (buffer->ctx != ctx || value->stride || storage->uniform != HOST || !host || storage->home ||
        storage->last_call > ctx->calls.finished || !extent.rows ||
        !buffer_fits(buffer, extent, has_rows))
        return false;
    out->data = host + buffer->area.y * storage->layout.stride + buffer->area.x;
    out->stride = has_rows ? buffer_stride(buffer, CPU_ID, extent) : 0;
    size_t element_bytes = cached->binding->description->arguments[index].element_bytes;
    return !((storage->layout.row_bytes | buffer->area.x) & (element_bytes - 1));
}

/* Gives the arguments with host memory in place of buffers; false if that needs a task. */
ALWAYS_INLINE bool find_all_on_host(xover_context *ctx, const struct cached_shape *cached,
                                    const xover_value *arguments, xover_value *out)
{
    const struct binding *binding = cached->binding;
    int in_place = binding->description->in_place_index;
    for (size_t k = 0; in_place != NONE && cached->shape[in_place] && k < binding->pair_count;
         k++) {
        struct array_pair pair = binding->pairs[k];
        if (pair.may_be_same && arguments[pair.output].buffer != arguments[pair.other].buffer)
            return false;
    }
    for (size_t i = 0; i < binding->description->argument_count; i++) {
        out[i].buffer = NULL;
        if (!arguments[i].buffer) {
            out[i].u64 = arguments[i].u64;
            out[i].stride = arguments[i].stride;
        } else if (!find_on_host(ctx, cached, i, &arguments[i], &out[i])) {
            return false;
        }
    }
    return true;
}

NEVER_INLINE xover_status call_missed(xover_context *ctx, const xover_kernel *kernel,
                                      const uint64_t *shape, const xover_value *arguments,
                                      const xover_call_options *options)
{
    struct thread_cache *cache;
    struct cached_kernel known;
    struct cached_shape *cached;
    xover_value on_host[XOVER_MAX_ARGUMENTS];
    xover_status status = thread_cache_enter(ctx, kernel, &cache, &known);
    if (!status)
        status = thread_cache_shape(cache, known.binding, shape, &cached);
    if (status)
        return status;
    bool has_buffers = false;
    for (size_t k = 0; k < known.binding->array_count; k++)
        has_buffers |= arguments[known.binding->arrays[k]].buffer != NULL;
    /* A call with buffers leaves what it finds for the next. */
    if ((has_buffers && !find_all_on_host(ctx, cached, arguments, on_host)) ||
        !short_cut_find(ctx, cache, &known, cached, has_buffers ? on_host : arguments, options) ||
        has_buffers)
        return call_as_task(ctx, kernel, shape, arguments, options);
    cache->latest = cached;
    if (cached->wants_timing || --cached->countdown < 0)
        return call_timed(ctx, cached, shape, arguments, options);
    return call_directly(ctx, cache, cached, shape, arguments, arguments, options);
}

/* The shape goes straight to the CPU, but its arrays are not laid out as they were. */
NEVER_INLINE xover_status call_on_buffers(xover_context *ctx, struct thread_cache *cache,
                                          const struct cached_shape *cached, const uint64_t *shape,
                                          const xover_value *arguments,
                                          const xover_call_options *options)
{
    xover_value on_host[XOVER_MAX_ARGUMENTS];
    if (!cached->takes_buffers || !find_all_on_host(ctx, cached, arguments, on_host) ||
        !layout_check_passes(&cached->check, on_host))
        return call_missed(ctx, cached->kernel, shape, arguments, options);
    for (uint32_t rest = cached->binding->outputs; rest; rest &= rest - 1)
        if (arguments[__builtin_ctz(rest)].buffer)
            history_note_write(&arguments[__builtin_ctz(rest)].buffer->storage->history,
                               XOVER_READ_WRITE);
    return call_directly(ctx, cache, cached, shape, arguments, on_host, options);
}

ALWAYS_INLINE xover_status call_if_familiar(xover_context *ctx, const xover_kernel *kernel,
                                            const uint64_t *shape, const xover_value *arguments,
                                            const xover_call_options *options)
{
    uint64_t rule_key = options ? options_rule_key(options) : 0;
    struct thread_cache *cache = thread_cache_if_fresh(ctx);
    struct cached_shape *cached = cache ? thread_cache_find_shape(cache, kernel, shape) : NULL;
    if (!cached || !cached->direct || cached->direct_rule_key != rule_key)
        return call_missed(ctx, kernel, shape, arguments, options);
    if (!layout_check_passes(&cached->check, arguments))
        return call_on_buffers(ctx, cache, cached, shape, arguments, options);
    if (--cached->countdown < 0)
        return call_timed(ctx, cached, shape, arguments, options);
    return call_directly(ctx, cache, cached, shape, arguments, arguments, options);
}

NEVER_INLINE xover_status call_with_options(xover_context *ctx, const xover_kernel *kernel,
                                            const uint64_t *shape, const xover_value *arguments,
                                            const xover_call_options *options)
{
    if (options->struct_size != sizeof *options || options->decision || options->event ||
        options->pipeline)
        return call_as_task(ctx, kernel, shape, arguments, options);
    return call_if_familiar(ctx, kernel, shape, arguments, options);
}

xover_status xover_call(xover_context *ctx, const xover_kernel *kernel, const uint64_t *shape,
                        const xover_value *arguments, const xover_call_options *options)
{
    if (!ctx || !kernel || !shape || !arguments)
        return call_as_task(ctx, kernel, shape, arguments, options);
    if (options)
        return call_with_options(ctx, kernel, shape, arguments, options);
    return call_if_familiar(ctx, kernel, shape, arguments, NULL);
}
