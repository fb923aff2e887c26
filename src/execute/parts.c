/* Plans a call's passage through a device, and sees to what is left when its parts are over. */
#include "src/execute/parts.h"

#include "src/execute/launch.h"
#include "src/execute/passage.h"
#include "src/os/trace.h"

#include <stdlib.h>
#include <string.h>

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
        return fail(XOVER_ERROR_MEMORY, "not even a part of the call fits in the %zu bytes of %s",
                    room_bytes, passage->relay.device->label);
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

/* Some arrays, as the run is to provide them on one device. */
struct provision {
    struct device_state *device;
    size_t count;
    struct need needs[XOVER_MAX_ARGUMENTS];
};

static xover_status provide(struct passage *passage, struct device_state *device, uint32_t arrays,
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
    xover_status status = provide(passage, device->list->of[CPU_ID], hosted, on_host);
    if (!status)
        status = provide(passage, device, passage->arrays & ~hosted, on_device);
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

static xover_status prepare(struct passage *passage, struct provision *on_host,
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

static xover_status run_parts(struct passage *passage)
{
    const struct division *division = &passage->division;
    uint32_t direct = passage->carried & ~passage->staged & passage->outputs;
    passage->states = calloc(division->count, 1);
    if (division->combined && division->count > 1) {
        size_t bytes = division->most_bytes[__builtin_ctz(division->combined)];
        passage->partial_stride = (bytes / sizeof(max_align_t) + 1) * sizeof(max_align_t);
        passage->partials = calloc(division->count, passage->partial_stride);
    }
    if (!passage->states || (passage->partial_stride && !passage->partials))
        return fail_memory();
    passage->relay.sending_blocks = direct & (passage->pageable | division->combined);
    /* OpenCL lets only one queue at a time change a piece of memory. */
    passage->takes_turns = division->count > 1 &&
                           (passage->outputs & ~passage->carried & ~passage->in_slot) &&
                           !passage->relay.device->driver->has_addresses;
    return relay_run(&passage->relay);
}

/* In pairs, so that rounding errors grow only with the logarithm of the parts. */
static void combine_parts(const struct passage *passage)
{
    const struct division *division = &passage->division;
    size_t argument = (size_t)__builtin_ctz(division->combined), stride = passage->partial_stride;
    for (size_t step = 1; step < division->count; step *= 2)
        for (size_t i = 0; i + step < division->count; i += 2 * step)
            division->description->extended.combine(passage->partials + i * stride,
                                                    passage->partials + (i + step) * stride);
    memcpy(passage->values[argument].data, passage->partials, division->most_bytes[argument]);
}

static bool has_part(const struct passage *passage, enum part_state state)
{
    return passage->states && memchr(passage->states, (int)state, passage->division.count);
}

/* Only a call that has overwritten some of its inputs needs this; any other can start again. */
static bool may_finish_on_cpu(const struct passage *passage)
{
    uint32_t on_host =
        passage->carried | (passage->relay.device->driver->map ? passage->mapped : 0);
    return passage->part->choice.source != XOVER_SOURCE_FORCED &&
           (passage->inputs & passage->outputs) && !(passage->outputs & ~on_host) &&
           !passage->division.combined && has_part(passage, PART_DONE) &&
           !has_part(passage, PART_SPOILED);
}

static xover_status run_part_on_cpu(const struct passage *passage, size_t index)
{
    const struct division *division = &passage->division;
    struct slice_range range = division_range(division, index);
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    xover_value values[XOVER_MAX_ARGUMENTS];
    memcpy(values, passage->values, sizeof values);
    FOR_EACH_BIT (i, division->dimension == NONE ? 0 : passage->arrays) {
        struct footprint piece = division_footprint(division, i, range);
        values[i].data =
            (char *)values[i].data + piece.first_row * values[i].stride + piece.first_byte;
    }
    passage_fill_inputs_in_place(passage, values);
    division_shape(division, range, shape);
    struct launch_site site = {
        .shape = shape, .values = values, .slices = division->dimension == NONE ? &range : NULL};
    bool has_begun;
    return launch_on_host(passage->task->ctx, passage->part, &site, &has_begun);
}

static xover_status finish_on_cpu(struct passage *passage, struct provision *on_host)
{
    xover_context *ctx = passage->task->ctx;
    device_note_failure(passage->relay.device);
    xover_status status = part_fall_back(ctx, passage->part);
    struct provision all;
    if (!status)
        status = provide(passage, on_host->device, passage->arrays, &all);
    for (size_t i = 0; !status && i < passage->division.count; i++)
        if (passage->states[i] != PART_DONE)
            status = run_part_on_cpu(passage, i);
    return status;
}

static void trace_parts(const struct passage *passage, uint64_t start_ns)
{
    uint64_t ns = os_now_ns() - start_ns + 1;
    trace_span("parts", "parts", start_ns,
               "\"device\":\"%s\",\"parts\":%zu,\"queues\":%zu,\"threads\":%zu,"
               "\"overlap_percent\":%d",
               passage->relay.device->label, passage->division.count, passage->relay.slot_count,
               passage->relay.threads,
               passage->busy_ns > ns ? (int)(100 - 100 * ns / passage->busy_ns) : 0);
}

static xover_status note_writes(struct run *run, const struct provision *provision,
                                xover_status status)
{
    xover_status noted =
        run_note_writes(run, provision->device, provision->needs, provision->count);
    return status ? status : noted;
}

xover_status run_in_parts(struct task *task, struct part *part, bool *has_begun)
{
    const struct call *call = part->call;
    struct run *run = &task->run;
    struct device_state *device = task->ctx->devices.of[part->choice.device_id];
    *has_begun = false;
    if (run->is_captured)
        return fail(XOVER_ERROR_UNAVAILABLE, "a graph cannot hold parts, staging or zero_copy");
    jobs_wait(&task->ctx->calls, task->earlier_call);
    struct passage passage = {.relay = {.memory = run->memory,
                                        .device = device,
                                        .start = piece_start,
                                        .send_back = piece_send_back,
                                        .finish = piece_finish},
                              .task = task,
                              .part = part};
    struct provision on_host, on_device;
    division_begin(&passage.division, part_description(part), part->choice.schedule.variant,
                   call->shape, &call->extents, call->values);
    memcpy(passage.values, call->values,
           part_description(part)->argument_count * sizeof *call->values);
    run->staging = part->choice.schedule.route;
    xover_status status = prepare(&passage, &on_host, &on_device);
    uint64_t start_ns = devices_trace_ns(device->list);
    if (!status)
        status = run_parts(&passage);
    run->suspect = device;
    if (!status && passage.partials)
        combine_parts(&passage);
    if (!status && device->list->is_tracing)
        trace_parts(&passage, start_ns);
    relay_close(&passage.relay);
    part->piece_count = passage.division.count;

    *has_begun = passage.has_launched;
    bool has_reached_host = has_part(&passage, PART_SPOILED) ||
                            (has_part(&passage, PART_DONE) &&
                             (!status || (passage.outputs & ~passage.division.combined)));
    if (status && may_finish_on_cpu(&passage))
        status = finish_on_cpu(&passage, &on_host);
    else if (*has_begun)
        status = note_writes(run, &on_device, status);
    if (has_reached_host)
        status = note_writes(run, &on_host, status);
    free(passage.states);
    free(passage.partials);
    return status;
}
