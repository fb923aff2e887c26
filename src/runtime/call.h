/* A call whose arguments have been checked. Nothing after this checks them again. */
#ifndef XOVER_RUNTIME_CALL_H
#define XOVER_RUNTIME_CALL_H

#include "src/core/hash.h"
#include "src/runtime/thread_cache.h"

struct call {
    const struct binding *binding;
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    struct extents extents;

    bool is_forced, keep_on_stream;
    struct rule forced;
    uint64_t rule_key;
    uint32_t reuse;

    xover_value values[XOVER_MAX_ARGUMENTS];
    bool has_buffers, has_host_arrays;
    struct device_state *home; /* of its wrapped device memory; NULL if it has none */
    uint32_t barred_devices;   /* by that memory's flags */
};

/* Checks the context, kernel, shape and options, which may be NULL. */
xover_status call_begin(xover_context *ctx, const xover_kernel *kernel, const uint64_t *shape,
                        const xover_call_options *options, struct call *out);

/* Checks and copies the arguments; `values` may be the call's own. */
xover_status call_take_arguments(xover_context *ctx, struct call *call, const xover_value *values);

/* Stands for what options force; 0 if they name nothing. */
static inline uint64_t options_rule_key(const xover_call_options *options)
{
    return options->device || options->schedule
               ? hash_text(hash_text(1, options->device), options->schedule)
               : 0;
}

/* What the options and the context force between them. */
xover_status options_rule(const xover_context *ctx, const char *device, const char *schedule,
                          struct rule *out, bool *is_forced);

/* An argument without rows is one run of bytes. A stride is harmless if the run lies within one
 * row, or is a whole number of packed rows. The caller's row length is not given, so padded rows
 * whose bytes happen to add up to whole strides cannot be told from those. */
static inline bool pads_run(size_t stride, size_t run_bytes)
{
    return stride && stride < run_bytes && run_bytes % stride;
}

static inline struct storage *value_storage(xover_value value)
{
    return value.buffer ? value.buffer->storage : NULL;
}

/* The window of the buffer that is an argument. */
static inline struct window call_window(const struct call *call, size_t argument)
{
    return buffer_window(call->values[argument].buffer, call->extents.of[argument]);
}

#endif
