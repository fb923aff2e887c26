/* Takes one part of a call through a slot: its pieces go up, it runs, and its results come down. */
#include "src/backend/common.h"
#include "src/execute/launch.h"
#include "src/execute/passage.h"
#include "src/os/trace.h"

#include <string.h>

/* One array's footprint, and where it lies. */
struct piece_places {
    struct extent extent;
    char *host;                 /* with the array's stride */
    size_t host_stride, offset; /* from the array's start, at that stride */
    char *pinned;               /* its room in the slot's block */
    size_t lead;                /* the bytes that it leaves free at the start of a room */
    size_t origin;              /* as a variant that takes slices is told */
};

static struct piece_places find_places(const struct passage *passage, const struct slot *slot,
                                       size_t argument)
{
    const struct division *division = &passage->division;
    struct footprint footprint =
        division_footprint(division, argument, division_range(division, slot->piece));
    const xover_value *whole = &passage->values[argument];
    struct piece_places places = {
        .extent = footprint.extent,
        .host_stride = whole->stride,
        .offset = footprint.first_row * whole->stride + footprint.first_byte,
        .lead = division->dimension == NONE ? footprint.first_byte % FOOTPRINT_ALIGNMENT : 0};
    places.origin =
        footprint.first_row * footprint.extent.row_bytes + footprint.first_byte - places.lead;
    if (passage->partials && (division->combined >> argument & 1))
        places.host = passage->partials + slot->piece * passage->partial_stride;
    else if (passage->carried >> argument & 1)
        places.host = (char *)whole->data + places.offset;
    if (passage->staged >> argument & 1)
        places.pinned = slot->pinned->data +
                        division_part_bytes(division, passage->staged & ((1U << argument) - 1));
    return places;
}

/* Between the slot's device memory and wherever the piece comes from. */
static xover_status copy_piece(const struct passage *passage, const struct slot *slot,
                               size_t argument, const struct piece_places *places, bool is_upload)
{
    struct device_state *device = passage->relay.device;
    struct extent extent = places->extent;
    void *memory = slot->blocks[argument]->handle;
    if (!places->host) {
        struct device_rows own = {device->handle, slot->queue, memory, extent.row_bytes, 0};
        struct device_rows whole = {device->handle, slot->queue, passage->values[argument].data,
                                    places->host_stride, places->offset};
        return device->driver->copy_within(is_upload ? whole : own, is_upload ? own : whole,
                                           extent.row_bytes, extent.rows);
    }
    struct transfer transfer = {
        .host = places->pinned ? places->pinned + places->lead : places->host,
        .host_stride = places->pinned ? extent.row_bytes : places->host_stride,
        .memory = memory,
        .memory_stride = extent.row_bytes,
        .row_bytes = extent.row_bytes,
        .rows = extent.rows};
    transfer_advance(&transfer, device->driver, places->lead);
    return device_copy(device, slot->queue, &transfer, is_upload);
}

/* Lets the kernel see the piece's room in the pinned block. */
static xover_status map_room(const struct passage *passage, struct slot *slot, size_t argument,
                             const struct piece_places *places, void **memory)
{
    struct device_state *device = passage->relay.device;
    size_t bytes = places->lead + extent_bytes(places->extent);
    bytes += !bytes;
    if (device->driver->map)
        return device->driver->map(device->handle, places->pinned, bytes, memory);
    xover_status status = block_share(device, places->pinned, bytes, &slot->blocks[argument]);
    *memory = status ? NULL : slot->blocks[argument]->handle;
    return status;
}

static xover_status bring_piece(const struct passage *passage, struct slot *slot, size_t argument,
                                xover_value *value, uint64_t *origin)
{
    struct piece_places places = find_places(passage, slot, argument);
    struct extent extent = places.extent;
    bool is_wanted = (passage->inputs >> argument & 1) && extent_bytes(extent);
    bool is_in_slot = passage->in_slot >> argument & 1;
    if (!is_in_slot && !places.pinned) {
        if (passage->division.dimension != NONE)
            value->data = (void *)((uintptr_t)value->data + places.offset);
        return XOVER_OK;
    }
    *origin = places.origin;
    value->stride = extent.row_bytes;
    if (places.pinned && is_wanted)
        rows_copy(places.pinned + places.lead, extent.row_bytes, places.host, places.host_stride,
                  extent.row_bytes, extent.rows);
    if (!is_in_slot)
        return map_room(passage, slot, argument, &places, &value->data);
    value->data = slot->blocks[argument]->handle;
    return is_wanted ? copy_piece(passage, slot, argument, &places, true) : XOVER_OK;
}

void passage_fill_inputs_in_place(const struct passage *passage, xover_value *values)
{
    const struct argument *arguments = passage->division.description->arguments;
    FOR_EACH_BIT (i, passage->division.inputs_in_place ? passage->outputs : 0)
        if (arguments[i].in_place_of != NONE)
            values[arguments[i].in_place_of] = values[i];
}

xover_status piece_start(struct relay *relay, struct slot *slot)
{
    struct passage *passage = (struct passage *)relay;
    const struct division *division = &passage->division;
    struct slice_range range = division_range(division, slot->piece);
    uint64_t shape[XOVER_MAX_DIMENSIONS], origins[XOVER_MAX_ARGUMENTS] = {0};
    xover_value values[XOVER_MAX_ARGUMENTS];
    memcpy(values, passage->values, sizeof values);
    FOR_EACH_BIT (i, division->own) {
        int input = division->description->arguments[i].in_place_of;
        xover_status status = bring_piece(passage, slot, i, &values[i], &origins[i]);
        if (status)
            return status;
        if (division->inputs_in_place && input != NONE)
            origins[input] = origins[i];
    }
    passage_fill_inputs_in_place(passage, values);
    division_shape(division, range, shape);
    struct launch_site site = {.queue = slot->queue,
                               .takes_turn = passage->takes_turns,
                               .shape = shape,
                               .values = values,
                               .scratch = slot->scratch ? slot->scratch->handle : NULL,
                               .slices = division->count > 1 ? &range : NULL,
                               .origins = origins};
    bool has_begun;
    xover_status status = launch_on_device(passage->task->ctx, passage->part, &site, &has_begun);
    if (has_begun)
        passage->has_launched = true;
    if (has_begun && (passage->mapped & passage->outputs))
        passage->states[slot->piece] = PART_SPOILED;
    return status;
}

xover_status piece_send_back(struct relay *relay, struct slot *slot)
{
    struct passage *passage = (struct passage *)relay;
    const struct device_state *device = relay->device;
    xover_status status = XOVER_OK;
    FOR_EACH_BIT (i, (passage->in_slot | passage->staged) & passage->outputs) {
        struct piece_places places = find_places(passage, slot, i);
        const struct block *block = slot->blocks[i];
        if (status || !block || !extent_bytes(places.extent))
            continue;
        if (places.host && !places.pinned &&
            !(passage->partials && passage->division.combined >> i & 1))
            passage->states[slot->piece] = PART_SPOILED;
        status = block->kind == BLOCK_SHARED ? device->driver->unshare(device->handle, slot->queue,
                                                                       block->handle, block->bytes)
                                             : copy_piece(passage, slot, i, &places, false);
    }
    return status;
}

static void trace_part(struct passage *passage, const struct slot *slot)
{
    struct slice_range range = division_range(&passage->division, slot->piece);
    passage->busy_ns += os_now_ns() - slot->start_ns;
    trace_overlapping_span("part", (uintptr_t)slot, slot->start_ns,
                           "\"device\":\"%s\",\"part\":%zu,\"first_slice\":%zu,\"slices\":%zu",
                           passage->relay.device->label, slot->piece, range.begin,
                           range.end - range.begin);
}

void piece_finish(struct relay *relay, struct slot *slot, bool is_done)
{
    struct passage *passage = (struct passage *)relay;
    FOR_EACH_BIT (i, passage->staged & ~passage->in_slot) {
        block_release(relay->memory, slot->blocks[i]);
        slot->blocks[i] = NULL;
    }
    if (!is_done)
        return;
    FOR_EACH_BIT (i, passage->staged & passage->outputs) {
        struct piece_places places = find_places(passage, slot, i);
        rows_copy(places.host, places.host_stride, places.pinned + places.lead,
                  places.extent.row_bytes, places.extent.row_bytes, places.extent.rows);
    }
    passage->states[slot->piece] = PART_DONE;
    if (relay->device->list->is_tracing)
        trace_part(passage, slot);
}
