/* Runs a call's parts, and sees to what is left when they are over or the device has failed. */
#include "src/execute/parts.h"

#include "src/execute/launch.h"
#include "src/execute/passage.h"
#include "src/os/trace.h"

#include <stdlib.h>
#include <string.h>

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
        status = passage_provide(passage, on_host->device, passage->arrays, &all);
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
    struct provision on_host = {0}, on_device = {0};
    division_begin(&passage.division, part_description(part), part->choice.schedule.variant,
                   call->shape, &call->extents, call->values);
    memcpy(passage.values, call->values,
           part_description(part)->argument_count * sizeof *call->values);
    run->staging = part->choice.schedule.route;
    xover_status status = passage_prepare(&passage, &on_host, &on_device);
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
