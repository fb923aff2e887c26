/* Makes threads' lanes, and brings them up to date. */
#include "src/runtime/lane.h"

#include "src/core/status.h"
#include "src/runtime/runner.h"
#include "src/runtime/slot.h"

#include <stdlib.h>
#include <string.h>

static bool grow_lanes(xover_context *ctx, size_t capacity)
{
    struct lanes *older = ctx->lanes;
    struct lanes *lanes = calloc(1, sizeof *lanes + capacity * sizeof *lanes->of);
    if (!lanes)
        return false;
    lanes->older = older;
    lanes->capacity = capacity;
    if (older)
        memcpy(lanes->of, older->of, older->capacity * sizeof *older->of);
    ctx->lanes = lanes;
    return true;
}

bool lanes_create(xover_context *ctx)
{
    enum {
        FIRST_CAPACITY = 16
    };
    return grow_lanes(ctx, FIRST_CAPACITY);
}

void lanes_destroy(xover_context *ctx)
{
    struct lanes *lanes = ctx->lanes;
    for (size_t i = 0; lanes && i < lanes->capacity; i++) {
        if (lanes->of[i])
            table_release(lanes->of[i]->table);
        free(lanes->of[i]);
    }
    for (struct lanes *older; lanes; lanes = older) {
        older = lanes->older;
        free(lanes);
    }
}

uint64_t lanes_count_calls(xover_context *ctx)
{
    uint64_t calls = 0;
    pthread_mutex_lock(&ctx->lock);
    const struct lanes *lanes = ctx->lanes;
    for (size_t i = 0; i < lanes->capacity; i++)
        calls += lanes->of[i] ? lanes->of[i]->cpu_calls : 0;
    pthread_mutex_unlock(&ctx->lock);
    return calls;
}

static enum readiness readiness_in(const void *user, size_t seat,
                                   const struct description *description,
                                   const struct schedule *schedule)
{
    const struct slot *slot = ((const xover_context *)user)->slots[seat];
    const struct runner *runner = runner_find(slot, description, schedule);
    if (runner && runner->failure)
        return FAILED;
    return runner && slot->warming != description ? READY : UNPREPARED;
}

/* Before the driver is loaded a label is trusted. After, results follow the model, wherever it
 * now stands in the order; the label only tells twins apart. */
static const struct snapshot_device *results_for(const struct slot *slot,
                                                 const struct snapshot *snapshot)
{
    const struct snapshot_device *found = NULL;
    bool is_listed = slot->ctx->is_listed[slot->backend];
    for (size_t i = 0; i < snapshot->device_count; i++) {
        const struct snapshot_device *device = &snapshot->devices[i];
        if (is_listed &&
            (stored_backend(device) != slot->backend || strcmp(device->name, slot->info.name) != 0))
            continue;
        if (strcmp(device->label, slot->label) == 0)
            return device;
        if (is_listed && !found)
            found = device;
    }
    return found;
}

static bool is_allowed(const struct slot *slot, const struct seat *seat)
{
    const xover_context *ctx = slot->ctx;
    bool is_integrated = ctx->is_listed[slot->backend]
                             ? slot->info.shares_host_memory
                             : seat->results && seat->results->shares_host_memory;
    if (slot->backend == XOVER_OPENCL && ctx->table->snapshot->broken_icd && !slot->is_started)
        return false;
    return slot->seat == CPU_SEAT || (ctx->allowed_indices[slot->backend] >> slot->index & 1) ||
           (ctx->allows_integrated && is_integrated);
}

static void refresh(xover_context *ctx, struct lane *lane)
{
    lane->epoch = ctx->epoch;
    ctx->table->holders++;
    table_release(lane->table);
    lane->table = ctx->table;
    lane->latest = lane->memos;
    lane->kernel_count = 0;
    lane->foreign_seats = 0;
    for (size_t i = 0; i < MEMO_COUNT; i++)
        lane->memos[i].kernel = NULL;
    struct venue *venue = &lane->venue;
    *venue = (struct venue){.cores = ctx->cores,
                            .vector_unit = os_vector_unit(),
                            .readiness = readiness_in,
                            .user = ctx};
    for (size_t i = 0; i < ctx->slot_count; i++) {
        const struct slot *slot = ctx->slots[i];
        venue->seats[i] =
            (struct seat){slot->backend, slot->index, results_for(slot, ctx->table->snapshot),
                          slot->info.has_double};
        lane->foreign_seats |= slot->foreign_context ? seat_bit(i) : 0;
        if (*slot->failure || is_barred_by_fork(ctx, slot->backend))
            continue;
        venue->usable |= seat_bit(i);
        venue->allowed |= is_allowed(slot, &venue->seats[i]) ? seat_bit(i) : 0;
        venue->started |= slot->is_started ? seat_bit(i) : 0;
    }
}

static xover_status enter_locked(xover_context *ctx, size_t number, const xover_kernel *kernel,
                                 struct lane **out, struct lane_kernel *known)
{
    struct binding *binding;
    xover_status status = binding_find(ctx, kernel, &binding);
    if (status)
        return status;
    if (number >= ctx->lanes->capacity && !grow_lanes(ctx, 2 * number))
        return fail_memory();
    struct lane **place = &ctx->lanes->of[number];
    if (!*place)
        *place = calloc(1, sizeof **place);
    struct lane *lane = *out = *place;
    const struct knowledge *knowledge = table_knowledge(ctx->table, binding->description);
    if (!lane || !knowledge)
        return fail_memory();
    if (lane->epoch != ctx->epoch)
        refresh(ctx, lane);
    *known = (struct lane_kernel){kernel, binding, knowledge};
    lane->kernels[lane->kernel_count < LANE_KERNELS ? lane->kernel_count++
                                                    : lane->turn++ % LANE_KERNELS] = *known;
    return XOVER_OK;
}

xover_status lane_enter(xover_context *ctx, const xover_kernel *kernel, struct lane **lane,
                        struct lane_kernel *known)
{
    *lane = lane_if_fresh(ctx);
    for (size_t i = 0; *lane && i < (*lane)->kernel_count; i++) {
        if ((*lane)->kernels[i].kernel == kernel) {
            *known = (*lane)->kernels[i];
            return XOVER_OK;
        }
    }
    size_t number = process_thread_number();
    pthread_mutex_lock(&ctx->lock);
    xover_status status = enter_locked(ctx, number, kernel, lane, known);
    pthread_mutex_unlock(&ctx->lock);
    return status;
}

xover_status lane_memo(struct lane *lane, const struct binding *binding, const uint64_t *shape,
                       struct memo **out)
{
    const struct description *description = binding->description;
    size_t count = description->dimension_count;
    size_t index = memo_index(description->kernel, shape, count);
    for (size_t way = 0; way < 2; way++) {
        *out = &lane->memos[index ^ way];
        if (memo_is_for(*out, description->kernel, shape))
            return XOVER_OK;
    }
    size_t way = !lane->memos[index].kernel       ? 0
                 : !lane->memos[index ^ 1].kernel ? 1
                                                  : lane->turn++ & 1;
    struct memo *memo = *out = &lane->memos[index ^ way];
    xover_status status = shape_extents(description, shape, &memo->extents);
    memo->kernel = status ? NULL : description->kernel;
    memo->binding = binding;
    memo->dimension_count = count;
    memo->direct = NULL;
    memo->has_verdict = false;
    for (size_t i = 0; i < count; i++)
        memo->shape[i] = shape[i];
    return status;
}
