/* xover_call. A plain call on host arrays whose shape this thread has seen goes straight to the
 * CPU variant; all the rest is a task. */
#include "src/call/launch.h"
#include "src/call/task.h"
#include "src/core/status.h"

#include <string.h>

#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define NEVER_INLINE __attribute__((noinline)) static

/* The common case of stage_take_arguments: false leaves it to that to accept or to explain. */
ALWAYS_INLINE bool are_plain_host_arrays(const struct memo *memo, const xover_value *values,
                                         uint32_t *alignment)
{
    const struct binding *binding = memo->binding;
    uintptr_t ends[XOVER_MAX_ARGUMENTS];
    *alignment = 0;
    for (size_t k = 0; k < binding->array_count; k++) {
        size_t i = binding->arrays[k];
        uintptr_t begin = (uintptr_t)values[i].data;
        struct extent extent = memo->extents.of[i];
        size_t span = extent.row_bytes, before_last_row;
        bool is_packed = true;
        if (values[i].buffer || !begin)
            return false;
        if (binding->row_arrays >> i & 1) {
            is_packed = values[i].stride == span || extent.rows == 1;
            if (values[i].stride < span ||
                __builtin_mul_overflow(values[i].stride, extent.rows - 1, &before_last_row) ||
                __builtin_add_overflow(span, before_last_row, &span) || span > PTRDIFF_MAX)
                return false;
        }
        if (__builtin_add_overflow(begin, span, &ends[i]))
            return false;
        *alignment |= (uint32_t)(is_packed && begin % SHARE_ALIGNMENT == 0) << i;
    }
    for (size_t k = 0; k < binding->pair_count; k++) {
        struct array_pair pair = binding->pairs[k];
        uintptr_t one = (uintptr_t)values[pair.output].data,
                  two = (uintptr_t)values[pair.other].data;
        /* NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): pairs are of arrays */
        if (pair.may_be_same && memo->shape[binding->description->in_place_index]
                ? one != two || ends[pair.output] != ends[pair.other]
                : one < ends[pair.other] && two < ends[pair.output])
            return false;
        /* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult) */
    }
    return true;
}

static void remember_direct(struct memo *memo, const struct question *question,
                            const struct schedule *schedule, void *state, uint32_t alignment)
{
    const struct description *description = memo->binding->description;
    if (!tiling_make(description, schedule, memo->shape, &memo->tiling))
        return;
    memo->direct = description->variants[schedule->variant].given;
    memo->state = state;
    memo->alignment_mask = is_cpu_only(question) ? 0 : UINT32_MAX;
    memo->alignment = alignment & memo->alignment_mask;
    memcpy(memo->parameters, schedule->parameters, sizeof memo->parameters);
}

/* Finds whether a plain call goes straight to the CPU, and will whatever other calls are made. */
static bool find_direct(xover_context *ctx, struct lane *lane, const struct lane_kernel *known,
                        struct memo *memo, uint32_t alignment)
{
    const struct description *description = known->binding->description;
    struct datum data[XOVER_MAX_ARGUMENTS];
    for (size_t i = 0; i < description->argument_count; i++)
        data[i] = (struct datum){HOST, CPU_SEAT, alignment >> i & 1 ? DATUM_SHAREABLE : 0};
    struct question question = {.knowledge = known->knowledge,
                                .venue = &lane->venue,
                                .demand = {description, memo->shape, &memo->extents, data, NULL, 1},
                                .seats = ~lane->foreign_seats,
                                .forced = ctx->is_forced ? &ctx->forced : NULL};
    memo->direct = NULL;
    /* Whether an array is pinned takes a lock to learn. */
    if (ctx->is_tracing || memo->extents.is_empty ||
        (ctx->host_block_count && !is_cpu_only(&question)))
        return false;
    const struct contender *stored = ctx->is_forced ? NULL : choose_stored(&question);
    struct choice choice;
    if (stored) {
        remember_direct(memo, &question, &stored->schedule, NULL, alignment);
    } else if (choose(&question, &choice) && choice.seat == CPU_SEAT && choice.is_ready) {
        const struct runner *runner =
            runner_find(ctx->slots[CPU_SEAT], description, &choice.schedule);
        remember_direct(memo, &question, &choice.schedule, runner ? runner->state : NULL,
                        alignment);
    }
    return memo->direct;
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

ALWAYS_INLINE xover_status call_directly(xover_context *ctx, struct lane *lane,
                                         const struct memo *memo, const uint64_t *shape,
                                         const xover_value *arguments)
{
    /* The variant may itself call xover, and so replace the memo. */
    const xover_kernel *kernel = memo->kernel;
    const xover_variant *variant = memo->direct;
    int64_t parameters[XOVER_MAX_PARAMETERS];
    memcpy(parameters, memo->parameters, sizeof parameters);
    xover_work work = {
        .shape = shape, .arguments = arguments, .parameters = parameters, .state = memo->state};
    xover_status status = launch_on_cpu(ctx->pool, variant, &work, &memo->tiling);
    if (status)
        return recover_direct(ctx, kernel, shape, arguments, variant, status);
    lane_count_call(lane);
    return XOVER_OK;
}

NEVER_INLINE xover_status call_new_shape(xover_context *ctx, const xover_kernel *kernel,
                                         const uint64_t *shape, const xover_value *arguments)
{
    struct lane *lane;
    struct lane_kernel known;
    struct memo *memo;
    uint32_t alignment;
    xover_status status = lane_enter(ctx, kernel, &lane, &known);
    if (!status)
        status = lane_memo(lane, known.binding, shape, &memo);
    if (status)
        return status;
    bool is_known_task = memo->has_verdict && memo->verdict.wanted.seat != CPU_SEAT;
    if (!is_known_task && are_plain_host_arrays(memo, arguments, &alignment) &&
        find_direct(ctx, lane, &known, memo, alignment))
        return call_directly(ctx, lane, memo, shape, arguments);
    return call_as_task(ctx, kernel, shape, arguments, NULL);
}

xover_status xover_call(xover_context *ctx, const xover_kernel *kernel, const uint64_t *shape,
                        const xover_value *arguments, const xover_call_options *options)
{
    if (options || !ctx || !kernel || !shape || !arguments)
        return call_as_task(ctx, kernel, shape, arguments, options);
    struct lane *lane = lane_if_fresh(ctx);
    if (!lane || kernel->struct_size != sizeof *kernel)
        return call_new_shape(ctx, kernel, shape, arguments);
    size_t count = 1;
    while (count < XOVER_MAX_DIMENSIONS && kernel->dimensions[count].name)
        count++;
    size_t index = memo_index(kernel, shape, count);
    const struct memo *memo = &lane->memos[index];
    if (!memo_is_for(memo, kernel, shape, count)) {
        memo = &lane->memos[index ^ 1];
        if (!memo_is_for(memo, kernel, shape, count))
            return call_new_shape(ctx, kernel, shape, arguments);
    }
    uint32_t alignment;
    if (!memo->direct || !are_plain_host_arrays(memo, arguments, &alignment) ||
        (alignment & memo->alignment_mask) != memo->alignment)
        return call_new_shape(ctx, kernel, shape, arguments);
    return call_directly(ctx, lane, memo, shape, arguments);
}
