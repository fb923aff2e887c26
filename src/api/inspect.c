/* Decisions without calls, and calls without decisions. */
#include "src/api/inspect.h"

#include "src/api/decision.h"
#include "src/core/division.h"
#include "src/core/status.h"
#include "src/core/text.h"
#include "src/execute/task.h"

#include <stdlib.h>
#include <string.h>

/* A device that the results name is taken on trust; any other is looked for. */
static xover_status find_residency(xover_context *ctx, const struct call *call, const char *name,
                                   int *device_id)
{
    const char *word = name ? skip_spaces(name) : "";
    size_t length = name_length(word);
    struct rule rule;
    *device_id = CPU_ID;
    if (!*skip_spaces(word + length) && (!length || name_is_like(word, length, "host")))
        return XOVER_OK;
    if (rule_parse(name, NULL, &rule))
        return fail(XOVER_ERROR_ARGUMENT, "residency must be host or a device: %s",
                    xover_last_error());
    for (int attempt = 0; attempt < 2; attempt++) {
        struct inquiry inquiry;
        xover_status status = inquire(ctx, call, CPU_ID, &inquiry);
        if (status)
            return status;
        const struct device_set *device_set = &inquiry.cache->device_set;
        uint32_t devices = rule_devices(&rule, device_set->devices,
                                        device_set->usable & ~inquiry.cache->foreign_devices);
        if (devices && (attempt || device_set->devices[first_device(devices)].results)) {
            *device_id = (int)first_device(devices);
            return XOVER_OK;
        }
        devices_load(&ctx->devices, rule.device.backend);
    }
    return devices_explain_absence(&ctx->devices, rule.device);
}

static xover_status decide_for_residency(xover_context *ctx, const xover_kernel *kernel,
                                         const uint64_t *shape, const char *residency,
                                         const xover_call_options *options, struct call *call,
                                         struct inquiry *inquiry, struct choice *out)
{
    int device_id;
    xover_status status = call_begin(ctx, kernel, shape, options, call);
    if (!status)
        status = find_residency(ctx, call, residency, &device_id);
    if (!status)
        status = inquire(ctx, call, device_id, inquiry);
    return status ? status : answer(ctx, call, device_id, true, inquiry, out);
}

xover_status xover_decide(xover_context *ctx, const xover_kernel *kernel, const uint64_t *shape,
                          const char *residency, const xover_call_options *options,
                          xover_decision *out)
{
    struct call call;
    struct inquiry inquiry;
    struct choice choice;
    if (!out)
        return fail_null("out");
    xover_status status =
        decide_for_residency(ctx, kernel, shape, residency, options, &call, &inquiry, &choice);
    return status ? status : decision_write(ctx, &call, &choice, out);
}

static void write_explained(xover_context *ctx, const struct call *call,
                            const struct choice *choice, xover_decision *out)
{
    out->struct_size = sizeof *out;
    decision_write(ctx, call, choice, out);
}

xover_status explain_call(xover_context *ctx, const xover_kernel *kernel, const uint64_t *shape,
                          const char *residency, struct explanation *out)
{
    struct call call;
    struct inquiry inquiry;
    struct choice choices[MAX_EXPLAINED], wanted, ready;
    xover_status status =
        decide_for_residency(ctx, kernel, shape, residency, NULL, &call, &inquiry, &wanted);
    if (status)
        return status;
    const struct choice *winner = &wanted;
    out->candidate_count = choose_all(&inquiry.question, choices, MAX_EXPLAINED);
    for (size_t i = 0; i < out->candidate_count; i++)
        write_explained(ctx, &call, &choices[i], &out->candidates[i]);
    out->parts = division_estimate(call.binding->description, &winner->schedule, call.shape);
    out->saved_ns = 0;
    for (size_t i = out->candidate_count; i-- > 0;)
        if (choices[i].device_id == winner->device_id &&
            route_is_plain(&choices[i].schedule.route) &&
            !route_is_plain(&winner->schedule.route) && choice_ns(winner) > 0)
            out->saved_ns = choice_ns(&choices[i]) - choice_ns(winner);
    inquiry.question.only_ready = true;
    bool waits = winner->source == XOVER_SOURCE_MEASURED && choose(&inquiry.question, &ready) &&
                 ready.source == XOVER_SOURCE_MEASURED &&
                 choice_ns(&ready) - choice_ns(winner) < winner->startup_ns && !winner->is_ready;
    write_explained(ctx, &call, winner, &out->winner);
    write_explained(ctx, &call, waits ? &ready : winner, &out->first_call);
    return XOVER_OK;
}

xover_status override_check(const struct description *description, const struct snapshot *snapshot,
                            const struct snapshot_override *row)
{
    if (!override_is_for(row, description))
        return XOVER_OK;
    struct override override;
    struct verdicts verdicts;
    xover_status status = verdicts_gather(description, snapshot, &verdicts)
                              ? override_compile(description, snapshot, row, &override)
                              : fail_memory();
    if (!status && !rule_has_schedule(&override.rule, description, os_vector_unit()))
        status =
            fail(XOVER_ERROR_ARGUMENT, "this CPU lacks the instructions that its schedule needs");
    if (!status)
        status = verdicts_check_rule(&verdicts, description, snapshot, &override.rule);
    verdicts_free(&verdicts);
    return status;
}

struct pinned_call {
    struct tiling tiling;
    bool is_direct; /* with the call's own arguments again */
    struct single_task single;
};

static xover_status pin(struct pinned_call *pinned, const xover_kernel *kernel,
                        const uint64_t *shape, const char *name, const struct schedule *schedule)
{
    struct single_task *single = &pinned->single;
    struct device_state *device;
    xover_status status = call_begin(single->task.ctx, kernel, shape, NULL, &single->call);
    if (!status)
        status = device_named(&single->task.ctx->devices, name, &device);
    if (status)
        return status;
    const struct description *description = single->call.binding->description;
    const xover_variant *variant = description->variants[schedule->variant].given;
    if (variant->backend != device->backend || variant->vector_unit > os_vector_unit() ||
        !schedule_accepts(description, schedule, shape) ||
        !tiling_make(description, schedule, shape, &pinned->tiling))
        return fail(XOVER_ERROR_UNAVAILABLE, "%s: %s does not take this shape on %s", kernel->name,
                    variant->name, device->label);
    single->call.is_forced = true;
    return single_task_pin(single, device, schedule);
}

xover_status pinned_call_create(xover_context *ctx, const xover_kernel *kernel,
                                const uint64_t *shape, const char *device,
                                const struct schedule *schedule, struct pinned_call **out)
{
    struct pinned_call *pinned = malloc(sizeof *pinned);
    *out = NULL;
    if (!pinned)
        return fail_memory();
    pinned->is_direct = false;
    single_task_init(&pinned->single, ctx);
    xover_status status = pin(pinned, kernel, shape, device, schedule);
    if (status)
        free(pinned);
    else
        *out = pinned;
    return status;
}

xover_status pinned_call_run(struct pinned_call *pinned, const xover_value *arguments)
{
    struct single_task *single = &pinned->single;
    const struct part *part = &single->part;
    struct call *call = &single->call;
    /* Repeated on the CPU, it costs as little as a dispatched call does. */
    if (pinned->is_direct &&
        memcmp((const void *)call->values, arguments,
               part_description(part)->argument_count * sizeof *arguments) == 0) {
        xover_work work = {.shape = call->shape,
                           .arguments = arguments,
                           .parameters = part->choice.schedule.parameters,
                           .state = part->prepared ? part->prepared->state : NULL};
        return cpu_run(single->task.ctx->devices.of[CPU_ID]->handle, part_variant(part), &work,
                       &pinned->tiling);
    }
    xover_status status = call_take_arguments(single->task.ctx, call, arguments);
    pinned->is_direct = !status && part->choice.device_id == CPU_ID && !call->has_buffers &&
                        !call->extents.is_empty;
    return status ? status : task_execute(&single->task);
}

xover_status pinned_call_image(struct pinned_call *pinned, uint64_t *key, void **image,
                               size_t *bytes)
{
    const struct single_task *single = &pinned->single;
    const struct prepared_variant *prepared = single->part.prepared;
    if (!prepared || !prepared->program)
        return fail(XOVER_ERROR_UNAVAILABLE, "the variant has no source");
    *key = prepared->program->key;
    return single->task.ctx->devices.of[single->part.choice.device_id]->driver->program_image(
        prepared->program->program, image, bytes);
}

void pinned_call_destroy(struct pinned_call *pinned)
{
    free(pinned);
}
