/* Plans a call's passage through a device: how many parts, and what each array is given. */
#include "src/execute/passage.h"

#include "src/execute/launch.h"

enum {
    /* Host memory that a kernel works on is aligned as the widest of its types may be. */
    MAPPED_ALIGNMENT = 16,
    /* With less room than this for a part, a call that may go to the CPU is quicker there. */
    LEAST_UNFORCED_PART_BYTES = 64 << 10,
    /* What others hold of the device is found out by failing, with half the room each time. */
    MOST_ATTEMPTS = 10
};

static xover_access access_of(const struct passage *passage, size_t argument)
{
    return argument_access(part_description(passage->part), passage->part->call->shape, argument);
}

static bool is_resident(const struct use *use, xover_access access, size_t device_id)
{
    struct storage *storage = use->storage;
    if (storage->home)
        return storage->home->id == device_id;
    if (!(storage->block_devices & device_bit(device_id)))
        return false;
    return access & XOVER_READ ? storage_is_current(storage, use->window, device_id)
                               : storage_location(storage, use->window).home == NONE;
}

static bool is_mappable(const struct passage *passage, size_t argument)
{
    const struct use *use = passage->part->uses[argument];
    struct storage *storage = use->storage;
    if (!passage->relay.device->driver->map)
        return storage_location(storage, use->window).traits & ARRAY_SHAREABLE;
    size_t stride = part_stride(passage->part, argument, CPU_ID);
    uintptr_t address =
        (uintptr_t)storage->host + storage_offset(storage, CPU_ID, use->window.area);
    return !(passage->pageable >> argument & 1) && address % MAPPED_ALIGNMENT == 0 &&
           (stride == passage->part->call->extents.of[argument].row_bytes ||
            stride % MAPPED_ALIGNMENT == 0);
}

/* Atomic operations on host memory need support that few devices have, so an output stays in device
 * memory unless the description says that each element has one writer. */
static bool has_plain_access(const struct passage *passage, size_t argument)
{
    const struct description *description = part_description(passage->part);
    return !(passage->outputs >> argument & 1) ||
           (description->variants[passage->part->choice.schedule.variant].divides &&
            description->extended.uses[argument].sharing <= XOVER_SHARING_UNIQUE);
}

static xover_status survey_arrays(struct passage *passage)
{
    const struct part *part = passage->part;
    struct device_state *device = passage->relay.device;
    for (size_t k = 0; k < part->call->binding->array_count; k++) {
        size_t i = part->call->binding->arrays[k];
        uint32_t bit = (1U << i) & ~passage->division.inputs_in_place;
        xover_access access = access_of(passage, i);
        passage->arrays |= bit;
        passage->inputs |= access & XOVER_READ ? bit : 0;
        passage->outputs |= access & XOVER_WRITE ? bit : 0;
        if (!bit || !window_bytes(part->uses[i]->window))
            continue;
        if (is_resident(part->uses[i], access, device->id)) {
            passage->resident |= bit;
            continue;
        }
        xover_status status = storage_provide_host(part->uses[i]->storage);
        if (status)
            return status;
        passage->pageable |= storage_is_pinned(part->uses[i]->storage, device) ? 0 : bit;
        if (!part->choice.schedule.route.zero_copy || !has_plain_access(passage, i))
            continue;
        passage->in_place |= bit;
        passage->mappable |= is_mappable(passage, i) ? bit : 0;
    }
    return XOVER_OK;
}

/* Says what each array is given, with so many parts. `may_stage` are those that blocks can hold. */
static void assign_arrays(struct passage *passage, uint32_t may_stage)
{
    const struct division *division = &passage->division;
    bool is_divided = division->count > 1;
    /* Without addresses, a kernel that knows nothing of slices cannot be shown where its own are.
     */
    bool needs_own_memory =
        is_divided && division->dimension != NONE && !passage->relay.device->driver->has_addresses;
    uint32_t resident = passage->resident & ~(is_divided ? division->combined : 0);
    passage->mapped = needs_own_memory ? 0 : division->own & passage->mappable;
    passage->carried = division->own & ~resident & ~passage->mapped;
    passage->staged = passage->carried & may_stage;
    passage->in_slot = (passage->carried & ~(passage->staged & passage->in_place)) |
                       (needs_own_memory ? division->own & resident : 0);
}

static uint32_t whole_arrays(const struct passage *passage)
{
    return passage->arrays & ~passage->carried & ~passage->mapped;
}

/* Divides until a part fits a block. If none would, large arrays are staged whole or not at all. */
static uint32_t fit_blocks(struct passage *passage)
{
    const struct route *route = &passage->part->choice.schedule.route;
    struct division *division = &passage->division;
    uint32_t may_stage = route_threads(route) ? passage->pageable : 0;
    assign_arrays(passage, may_stage);
    if (division_fit(division, passage->staged, route_block_bytes(route))) {
        assign_arrays(passage, may_stage);
        if (division_fit(division, passage->staged, route_block_bytes(route)))
            return may_stage;
    }
    if (division->count == 1)
        division->own &= ~passage->staged;
    return 0;
}

static size_t thread_count(const struct passage *passage)
{
    size_t threads = passage->staged ? route_threads(&passage->part->choice.schedule.route) : 1;
    /* A callback that has called xover holds the lock that launches on other threads may need. */
    return is_inside_callback()                  ? 1
           : threads < passage->task->ctx->cores ? threads
                                                 : passage->task->ctx->cores;
}

/* The bytes that each slot may have, out of `room_bytes`. Blocks are rounded up by an eighth. */
static size_t slot_limit_bytes(const struct passage *passage, size_t room_bytes, size_t slots)
{
    FOR_EACH_BIT (i, whole_arrays(passage) & ~passage->resident) {
        size_t bytes = window_bytes(passage->part->uses[i]->window);
        room_bytes -= bytes + bytes / 8 < room_bytes ? bytes + bytes / 8 : room_bytes;
    }
    uint64_t bytes = room_bytes / slots / 8 * 7;
    uint64_t most_bytes = passage->relay.device->info.max_allocation_bytes / 8 * 7;
    return (size_t)(bytes < most_bytes ? bytes : most_bytes);
}

static xover_status divide(struct passage *passage, size_t room_bytes)
{
    struct division *division = &passage->division;
    const struct part *part = passage->part;
    division_split(division, part->choice.schedule.route.parts);
    uint32_t may_stage = fit_blocks(passage);
    assign_arrays(passage, may_stage);
    size_t slots = relay_slot_count(thread_count(passage), division->count);
    if (division_part_bytes(division, passage->in_slot) <=
            slot_limit_bytes(passage, room_bytes, slots) ||
        division->slices == 1)
        return XOVER_OK;
    if (division->count == 1) {
        division_split(division, 2);
        assign_arrays(passage, may_stage);
    }
    slots = relay_slot_count(thread_count(passage), division->slices);
    size_t limit_bytes = slot_limit_bytes(passage, room_bytes, slots);
    if ((limit_bytes < LEAST_UNFORCED_PART_BYTES && part->choice.source != XOVER_SOURCE_FORCED) ||
        !division_fit(division, passage->in_slot, limit_bytes))
        return fail(XOVER_ERROR_MEMORY,
                    "%s has no room for even a part of the call, within its cap of %zu bytes",
                    passage->relay.device->label,
                    memory_cap_bytes(passage->relay.memory, passage->relay.device));
    assign_arrays(passage, may_stage);
    return XOVER_OK;
}

/* The most that a part needs. XOVER_ERROR_UNAVAILABLE if the variant does not take some part. */
static xover_status find_scratch_bytes(const struct passage *passage, size_t *out)
{
    const struct division *division = &passage->division;
    const struct schedule *schedule = &passage->part->choice.schedule;
    const xover_variant *given = part_variant(passage->part);
    *out = 0;
    for (size_t i = 0; (given->scratch_bytes || given->accepts) && i < division->count; i++) {
        struct slice_range range = division_range(division, i);
        uint64_t shape[XOVER_MAX_DIMENSIONS];
        division_shape(division, range, shape);
        int64_t bytes = launch_scratch_bytes(
            passage->part,
            &(struct launch_site){.shape = shape, .slices = division->count > 1 ? &range : NULL});
        if (bytes < 0 || !schedule_accepts(division->description, schedule, shape))
            return fail(XOVER_ERROR_UNAVAILABLE, "it does not take the shape of part %zu of %zu",
                        i + 1, division->count);
        *out = (size_t)bytes > *out ? (size_t)bytes : *out;
    }
    return XOVER_OK;
}

static xover_status open_slots(struct passage *passage)
{
    struct relay *relay = &passage->relay;
    struct run *run = &passage->task->run;
    const struct division *division = &passage->division;
    size_t scratch_bytes;
    void *queue = NULL;
    relay->piece_count = division->count;
    xover_status status = find_scratch_bytes(passage, &scratch_bytes);
    if (!status && division->count == 1 && (whole_arrays(passage) || passage->mapped))
        status = run_queue(run, relay->device, &queue);
    if (status)
        return status;
    status = relay_open(relay, thread_count(passage),
                        division_part_bytes(division, passage->staged), queue);
    if (status == XOVER_ERROR_MEMORY && passage->staged) { /* nothing more can be pinned */
        relay_close(relay);
        assign_arrays(passage, 0);
        status = relay_open(relay, 1, 0, queue);
    }
    for (struct slot *slot = relay->slots; !status && slot < relay->slots + relay->slot_count;
         slot++) {
        FOR_EACH_BIT (i, passage->in_slot)
            if (!status)
                status = run_acquire(run, relay->device, piece_room(division->most_bytes[i]),
                                     &slot->blocks[i]);
        if (!status && part_variant(passage->part)->scratch_bytes)
            status = run_acquire(run, relay->device, scratch_bytes, &slot->scratch);
    }
    return status;
}

xover_status passage_provide(struct passage *passage, struct device_state *device, uint32_t arrays,
                             struct provision *out)
{
    const struct part *part = passage->part;
    out->device = device;
    out->count = 0;
    FOR_EACH_BIT (i, arrays)
        out->needs[out->count++] =
            (struct need){part->uses[i], access_of(passage, i),
                          (part->shared | passage->mapped) >> i & 1, NULL, false};
    xover_status status =
        out->count ? run_provide(&passage->task->run, device, out->needs, out->count) : XOVER_OK;
    const struct need *need = out->needs;
    FOR_EACH_BIT (i, status ? 0 : arrays)
        passage->values[i] = part_view(part, i, device->id, need++);
    return status;
}

static xover_status provide_arrays(struct passage *passage, struct provision *on_host,
                                   struct provision *on_device)
{
    struct device_state *device = passage->relay.device;
    struct run *run = &passage->task->run;
    const struct call *call = passage->part->call;
    uint32_t by_address = device->driver->map ? passage->mapped : 0;
    uint32_t hosted = passage->carried | by_address;
    if (hosted && (call->barred_devices & HOST))
        return fail(XOVER_ERROR_UNAVAILABLE, "the flags of its memory keep it from the host");
    xover_status status = passage_provide(passage, device->list->of[CPU_ID], hosted, on_host);
    if (!status)
        status = passage_provide(passage, device, passage->arrays & ~hosted, on_device);
    FOR_EACH_BIT (i, by_address) {
        xover_value *value = &passage->values[i];
        struct extent extent = call->extents.of[i];
        if (!status)
            status = device->driver->map(device->handle, value->data,
                                         (extent.rows - 1) * value->stride + extent.row_bytes,
                                         &value->data);
    }
    if (status || !on_device->count || passage->division.count == 1)
        return status;
    run_enqueued(run, device, NULL, 0, 0); /* the slots' queues know nothing of the run's */
    return run_wait(run, device_bit(device->id));
}

xover_status passage_prepare(struct passage *passage, struct provision *on_host,
                             struct provision *on_device)
{
    size_t room_bytes = memory_cap_bytes(passage->relay.memory, passage->relay.device);
    xover_status status = survey_arrays(passage);
    for (int attempt = 1; !status; attempt++, room_bytes /= 2) {
        status = divide(passage, room_bytes);
        if (status)
            break;
        status = open_slots(passage);
        if (!status)
            status = provide_arrays(passage, on_host, on_device);
        if (status != XOVER_ERROR_MEMORY || passage->division.slices == 1 ||
            attempt == MOST_ATTEMPTS)
            break;
        relay_close(&passage->relay);
        status = XOVER_OK;
    }
    return status;
}
