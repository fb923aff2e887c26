/* Checks a call before anything runs, and says what is wrong with it. */
#include "src/runtime/call.h"

#include "src/core/status.h"
#include "src/core/structs.h"

#include <string.h>

xover_status options_rule(const xover_context *ctx, const char *device, const char *schedule,
                          struct rule *out, bool *is_forced)
{
    xover_status status = rule_parse(device, schedule, out);
    if (status)
        return status;
    if (!out->has_device && ctx->is_forced) {
        out->has_device = true;
        out->device = ctx->forced.device;
    }
    *is_forced = out->has_device || out->schedule.count || *out->schedule.variant;
    return XOVER_OK;
}

static xover_status take_options(const xover_context *ctx, const xover_call_options *given,
                                 struct call *call)
{
    xover_call_options whole;
    const xover_call_options *options = &whole;
    xover_status status = STRUCT_READ(xover_call_options, given, &whole);
    if (!status && !!options->decision + !!options->event + !!options->pipeline > 1)
        status = fail(XOVER_ERROR_ARGUMENT, "only one of decision, event and pipeline may be set");
    if (!status && options->decision)
        status = STRUCT_CHECK_ROOM(xover_decision, options->decision);
    if (!status)
        status =
            options_rule(ctx, options->device, options->schedule, &call->forced, &call->is_forced);
    if (status)
        return status;
    call->rule_key = options_rule_key(options);
    call->keep_on_stream = options->keep_on_stream;
    call->reuse = options->reuse;
    return XOVER_OK;
}

xover_status call_begin(xover_context *ctx, const xover_kernel *kernel, const uint64_t *shape,
                        const xover_call_options *options, struct call *out)
{
    struct thread_cache *cache;
    struct cached_kernel known;
    struct cached_shape *cached;
    if (!ctx)
        return fail(XOVER_ERROR_ARGUMENT, "ctx is NULL; get one from xover_open");
    xover_status status = thread_cache_enter(ctx, kernel, &cache, &known);
    if (status)
        return status;
    if (!shape)
        return fail(XOVER_ERROR_ARGUMENT, "%s: shape is NULL", kernel->name);
    status = thread_cache_shape(cache, known.binding, shape, &cached);
    if (status)
        return status;
    out->binding = known.binding;
    memcpy(out->shape, cached->shape, sizeof out->shape);
    out->extents = cached->extents;
    out->has_buffers = out->has_host_arrays = false;
    out->home = NULL;
    out->barred_devices = 0;
    status = take_options(ctx, options, out);
    return status ? fail(status, "%s: %s", kernel->name, xover_last_error()) : XOVER_OK;
}

static xover_status check_host_array(const struct argument *argument, const xover_value *value,
                                     struct extent extent, struct region *region)
{
    const char *name = argument->given->name;
    size_t span;
    *region = (struct region){NULL, (uintptr_t)value->data, extent.row_bytes, extent.rows,
                              argument->given->rows ? value->stride : extent.row_bytes};
    if (!extent_bytes(extent))
        return XOVER_OK;
    if (!value->data)
        return fail(XOVER_ERROR_ARGUMENT, "%s is NULL", name);
    if (!argument->given->rows && pads_run(value->stride, extent.row_bytes))
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s has no rows, so it cannot skip padding, but its %zu bytes are not whole "
                    "rows of its stride, %zu; pack the rows, or make a call for each",
                    name, extent.row_bytes, value->stride);
    if (region->stride < extent.row_bytes)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s_stride is %zu bytes, but a row of %zu elements needs %zu", name,
                    value->stride, extent.row_bytes / argument->element_bytes, extent.row_bytes);
    if (!region_span(region, &span))
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s overflows the address space: %zu rows, %zu bytes apart", name, extent.rows,
                    region->stride);
    return XOVER_OK;
}

static xover_status check_buffer_layout(const struct argument *argument, const xover_value *value,
                                        struct extent extent)
{
    const xover_buffer *buffer = value->buffer;
    const char *name = argument->given->name;
    bool has_rows = argument->given->rows != NULL;
    struct rectangle area = buffer->area;
    size_t stride = area.height == 1 ? area.width : buffer->storage->layout.stride;
    bool fits = buffer_fits(buffer, extent, has_rows);
    if (!fits && !has_rows && extent.row_bytes <= area.width * area.height)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s has no rows, but its buffer's rows of %zu bytes are padded to %zu; pass a "
                    "packed buffer, or make a call for each row",
                    name, area.width, stride);
    if (!fits)
        return fail(
            XOVER_ERROR_ARGUMENT,
            "%s is too small: the shape needs %zu x %zu bytes, and the buffer has %zu x %zu", name,
            extent.rows, extent.row_bytes, area.height, area.width);
    size_t own_stride = has_rows && area.height == 1 ? extent.row_bytes : stride;
    bool would_matter = has_rows ? value->stride && extent.rows > 1 && extent.row_bytes
                                 : pads_run(value->stride, extent.row_bytes);
    if (would_matter && value->stride != own_stride)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s is given a stride of %zu, but its buffer's rows are %zu bytes apart; give "
                    "the stride when wrapping the memory",
                    name, value->stride, own_stride);
    return XOVER_OK;
}

/* Flags may keep a call on the device of its memory, or off it. */
static xover_status check_flags(struct call *call, const xover_argument *argument,
                                const struct storage *storage)
{
    const struct device_state *home = storage->home;
    xover_access to_kernels = storage->barred_to_kernels & argument->access;
    xover_access to_host = storage->barred_to_host & argument->access;
    if (!home || !(to_kernels | to_host))
        return XOVER_OK;
    uint32_t here = device_bit(home->id), wanted = call->keep_on_stream ? here : UINT32_MAX;
    if (call->forced.has_device)
        wanted =
            device_pattern_matches(call->forced.device, home->backend, home->index) ? here : ~here;
    call->barred_devices |= (to_kernels ? here : 0) | (to_host ? ~here : 0);
    if (wanted & ~call->barred_devices)
        return XOVER_OK;
    return fail(
        XOVER_ERROR_ARGUMENT,
        "its memory's flags forbid %s to %s %s, and the call's options or other flags leave "
        "it no way to run %s %s",
        to_kernels ? "kernels" : "the host",
        (to_kernels ? to_kernels : to_host) & XOVER_WRITE ? "write" : "read", argument->name,
        to_kernels ? "away from" : "on", home->label);
}

static xover_status check_buffer(const xover_context *ctx, struct call *call, size_t index,
                                 struct region *region)
{
    const struct argument *argument = &call->binding->description->arguments[index];
    const xover_buffer *buffer = call->values[index].buffer;
    const char *name = argument->given->name;
    struct extent extent = call->extents.of[index];
    if (buffer->ctx != ctx)
        return fail(XOVER_ERROR_ARGUMENT, "%s is a buffer of another xover context", name);
    xover_status status = check_buffer_layout(argument, &call->values[index], extent);
    if (!status)
        status = check_flags(call, argument->given, buffer->storage);
    if (status)
        return status;
    *region = buffer_region(buffer, extent);
    const struct storage *storage = buffer->storage;
    struct device_state *home = storage->home;
    size_t stride = buffer_stride(buffer, home ? home->id : MAX_DEVICES, extent);
    if ((argument->given->rows && stride % argument->element_bytes) ||
        storage_offset(storage, MAX_DEVICES, buffer->area) % argument->element_bytes ||
        (home && region->begin % argument->element_bytes))
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s is a buffer whose rows are not aligned to its %zu-byte "
                    "elements",
                    name, argument->element_bytes);
    if (home && call->home && home != call->home)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s is memory of another driver context (on %s) than the arguments before it "
                    "(on %s)",
                    name, home->label, call->home->label);
    if (home)
        call->home = home;
    return XOVER_OK;
}

static xover_status check_pair(const struct call *call, struct array_pair pair,
                               const struct region *regions)
{
    const struct description *description = call->binding->description;
    const char *output = description->arguments[pair.output].given->name;
    const char *other = description->arguments[pair.other].given->name;
    const struct region *one = &regions[pair.output], *two = &regions[pair.other];
    bool is_same =
        value_storage(call->values[pair.output]) == value_storage(call->values[pair.other]) &&
        one->begin == two->begin && one->row_bytes == two->row_bytes && one->rows == two->rows &&
        (one->stride == two->stride || one->rows == 1);
    if (pair.may_be_same && call->shape[description->in_place_index])
        return is_same ? XOVER_OK
                       : fail(XOVER_ERROR_ARGUMENT,
                              "in place, %s must be the very same array as %s, stride and all",
                              output, other);
    if (!regions_overlap(one, two))
        return XOVER_OK;
    return fail(XOVER_ERROR_ARGUMENT, "%s overlaps %s; %s", output, other,
                !pair.may_be_same ? "they must be apart"
                : is_same         ? "for that, the mode in_place must be 1"
                                  : "they must be apart, or the very same array");
}

static xover_status check_scalars(const struct description *description, const xover_value *values)
{
    for (size_t i = 0; i < description->argument_count; i++)
        if (!description->arguments[i].given->access && values[i].buffer)
            return fail(XOVER_ERROR_ARGUMENT,
                        "%s is a scalar, but was given a buffer; pass its value, with xover_i32 or "
                        "the like",
                        description->arguments[i].given->name);
    return XOVER_OK;
}

xover_status call_take_arguments(xover_context *ctx, struct call *call, const xover_value *values)
{
    const struct binding *binding = call->binding;
    const struct description *description = binding->description;
    if (!values)
        return fail(XOVER_ERROR_ARGUMENT, "%s: arguments is NULL", description->kernel->name);
    memmove(call->values, values, description->argument_count * sizeof *values);
    call->has_buffers = call->has_host_arrays = false;
    call->home = NULL;
    call->barred_devices = 0;
    struct region regions[XOVER_MAX_ARGUMENTS];
    xover_status status = check_scalars(description, call->values);
    for (size_t k = 0; k < binding->array_count && !status && !call->extents.is_empty; k++) {
        size_t i = binding->arrays[k];
        xover_buffer *buffer = call->values[i].buffer;
        status = buffer ? check_buffer(ctx, call, i, &regions[i])
                        : check_host_array(&description->arguments[i], &call->values[i],
                                           call->extents.of[i], &regions[i]);
        call->has_buffers |= buffer != NULL;
        call->has_host_arrays |= buffer == NULL;
    }
    for (size_t i = 0; i < binding->pair_count && !status && !call->extents.is_empty; i++)
        status = check_pair(call, binding->pairs[i], regions);
    return status ? fail(status, "%s: %s", description->kernel->name, xover_last_error())
                  : XOVER_OK;
}
