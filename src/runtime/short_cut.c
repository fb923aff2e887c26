/* Works out all that a repeated call on the CPU needs. */
#include "src/runtime/short_cut.h"

#include <string.h>

/* Makes the layout check from arrays that pass it. It accepts only what call_take_arguments would.
 */
static bool make_layout_check(struct cached_shape *cached, const xover_value *values)
{
    const struct binding *binding = cached->binding;
    struct layout_check *check = &cached->check;
    size_t spans[XOVER_MAX_ARGUMENTS], count = binding->description->argument_count;
    uint32_t packed = 0;
    if (binding->pair_count > LAYOUT_MAX_PAIRS)
        return false;
    for (size_t i = 0; i < count; i++) {
        struct extent extent = cached->extents.of[i];
        size_t span = extent.row_bytes, stride = values[i].stride, before_last_row;
        bool has_rows = binding->row_arrays >> i & 1, is_array = has_rows || extent.rows;
        packed |= (uint32_t)(extent.rows == 1 || (has_rows && stride == span)) << i;
        if (has_rows
                ? stride < span ||
                      __builtin_mul_overflow(stride, extent.rows - 1, &before_last_row) ||
                      __builtin_add_overflow(span, before_last_row, &span) || span > PTRDIFF_MAX
                : pads_run(stride, span))
            return false;
        check->arguments[i] = (struct checked_argument){stride, is_array ? UINTPTR_MAX : 0};
        spans[i] = span;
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
    check->argument_count = (uint32_t)count;
    check->pair_count = (uint32_t)binding->pair_count;
    check->watched = packed;
    return layout_check_passes_each(check, values) && layout_check_passes_pairs(check, values);
}

static void remember_direct(struct cached_shape *cached, const struct schedule *schedule,
                            void *state)
{
    const struct description *description = cached->binding->description;
    if (!tiling_make(description, schedule, cached->shape, &cached->tiling))
        return;
    cached->direct = description->variants[schedule->variant].given;
    cached->state = state;
    memcpy(cached->parameters, schedule->parameters, sizeof cached->parameters);
}

/* Finds whether a call goes straight to the CPU, and will whatever other calls are made. */
static bool find_direct(xover_context *ctx, struct thread_cache *cache,
                        const struct cached_kernel *known, struct cached_shape *cached,
                        const xover_value *values, const struct rule *forced)
{
    const struct description *description = known->binding->description;
    struct array_location data[XOVER_MAX_ARGUMENTS];
    struct question question = {.knowledge = known->knowledge,
                                .device_set = &cache->device_set,
                                .demand = {description, cached->shape, &cached->extents, data, 1},
                                .devices = ~cache->foreign_devices,
                                .forced = forced};
    const struct cost_table *table = model_cost_table(known->knowledge->model, cached->shape);
    bool may_leave_cpu = !is_cpu_only(table, cached->extents.size) &&
                         !(forced && forced->has_device && forced->device.backend == XOVER_CPU);
    struct layout_check *check = &cached->check;
    cached->takes_buffers = !may_leave_cpu;
    check->watched = may_leave_cpu ? check->watched : 0;
    check->aligned = aligned_among(check->watched, values);
    for (size_t i = 0; i < description->argument_count; i++)
        data[i] =
            (struct array_location){HOST, CPU_ID, check->aligned >> i & 1 ? ARRAY_SHAREABLE : 0};
    /* Whether an array is pinned takes a lock to learn. */
    if (ctx->devices.is_tracing || cached->extents.is_empty ||
        (ctx->memory.host_block_count && may_leave_cpu))
        return false;
    bool is_moved = !forced && cached->moved.adaptation;
    const struct contender *quick = forced || is_moved ? NULL : choose_quickly(&question, table);
    struct choice choice;
    if (is_moved)
        choice = cached->moved;
    if (quick) {
        remember_direct(cached, &quick->schedule, NULL);
    } else if ((is_moved || choose(&question, &choice)) && choice.device_id == CPU_ID &&
               choice.is_ready) {
        const struct prepared_variant *prepared =
            prepared_variant_find(&ctx->programs, CPU_ID, description, &choice.schedule);
        remember_direct(cached, &choice.schedule, prepared ? prepared->state : NULL);
    }
    return cached->direct;
}

bool short_cut_find(xover_context *ctx, struct thread_cache *cache,
                    const struct cached_kernel *known, struct cached_shape *cached,
                    const xover_value *values, const xover_call_options *options)
{
    struct rule rule;
    bool is_forced = ctx->is_forced;
    uint64_t rule_key = options ? options_rule_key(options) : 0;
    if (cached->has_decision && cached->decision.wanted.device_id != CPU_ID &&
        cached->situation.rule_key == rule_key)
        return false;
    if (rule_key && options_rule(ctx, options->device, options->schedule, &rule, &is_forced))
        return false;
    cached->direct = NULL;
    cached->direct_rule_key = rule_key;
    return make_layout_check(cached, values) && find_direct(ctx, cache, known, cached, values,
                                                            !is_forced ? NULL
                                                            : rule_key ? &rule
                                                                       : &ctx->forced);
}
