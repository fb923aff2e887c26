/* Decisions without calls, and calls without decisions. */
#include "src/api/inspect.h"

#include "src/core/status.h"
#include "src/core/text.h"
#include "src/execute/launch.h"
#include "src/execute/task.h"
#include "src/runtime/device_state.h"

#include <stdlib.h>
#include <string.h>

/* A device that the results name is taken on trust; any other is looked for. */
static xover_status find_residency(xover_context *ctx, const struct stage *stage, const char *name,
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
        xover_status status = inquire(ctx, stage, CPU_ID, &inquiry);
        if (status)
            return status;
        const struct device_set *device_set = &inquiry.cache->device_set;
        uint32_t devices = rule_devices(&rule, device_set->devices,
                                        device_set->usable & ~inquiry.cache->foreign_devices);
        if (devices && (attempt || device_set->devices[first_device(devices)].results)) {
            *device_id = (int)first_device(devices);
            return XOVER_OK;
        }
        devices_list(ctx, rule.device.backend);
    }
    return devices_explain_absence(ctx, rule.device);
}

static xover_status decide_for_residency(xover_context *ctx, const xover_kernel *kernel,
                                         const uint64_t *shape, const char *residency,
                                         const xover_call_options *options, struct stage *stage,
                                         struct inquiry *inquiry)
{
    int device_id;
    xover_status status = stage_begin(ctx, kernel, shape, options, stage);
    if (!status)
        status = find_residency(ctx, stage, residency, &device_id);
    if (!status)
        status = inquire(ctx, stage, device_id, inquiry);
    return status ? status : answer(ctx, stage, device_id, inquiry, &stage->choice);
}

xover_status xover_decide(xover_context *ctx, const xover_kernel *kernel, const uint64_t *shape,
                          const char *residency, const xover_call_options *options,
                          xover_decision *out)
{
    struct stage stage;
    struct inquiry inquiry;
    if (!out)
        return fail_null("out");
    xover_status status =
        decide_for_residency(ctx, kernel, shape, residency, options, &stage, &inquiry);
    return status ? status : decision_write(ctx, stage.binding->description, &stage.choice, out);
}

static void write_explained(xover_context *ctx, const struct stage *stage,
                            const struct choice *choice, xover_decision *out)
{
    out->struct_size = sizeof *out;
    decision_write(ctx, stage->binding->description, choice, out);
}

xover_status explain_call(xover_context *ctx, const xover_kernel *kernel, const uint64_t *shape,
                          const char *residency, struct explanation *out)
{
    struct stage stage;
    struct inquiry inquiry;
    struct choice choices[MAX_EXPLAINED], ready;
    xover_status status =
        decide_for_residency(ctx, kernel, shape, residency, NULL, &stage, &inquiry);
    if (status)
        return status;
    const struct choice *winner = &stage.choice;
    out->candidate_count = choose_all(&inquiry.question, choices, MAX_EXPLAINED);
    for (size_t i = 0; i < out->candidate_count; i++)
        write_explained(ctx, &stage, &choices[i], &out->candidates[i]);
    inquiry.question.only_ready = true;
    bool waits = winner->source == XOVER_SOURCE_MEASURED && choose(&inquiry.question, &ready) &&
                 ready.source == XOVER_SOURCE_MEASURED &&
                 choice_ns(&ready) - choice_ns(winner) < winner->startup_ns && !winner->is_ready;
    write_explained(ctx, &stage, winner, &out->winner);
    write_explained(ctx, &stage, waits ? &ready : winner, &out->first_call);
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
    xover_context *ctx;
    struct stage stage;
    struct tiling tiling;
    bool is_direct; /* with the stage's own arguments again */
};

xover_status pinned_call_create(xover_context *ctx, const xover_kernel *kernel,
                                const uint64_t *shape, const char *name,
                                const struct schedule *schedule, struct pinned_call **out)
{
    struct pinned_call call = {.ctx = ctx};
    struct device_state *device;
    *out = NULL;
    xover_status status = stage_begin(ctx, kernel, shape, NULL, &call.stage);
    if (!status)
        status = device_named(ctx, name, &device);
    if (status)
        return status;
    const struct description *description = call.stage.binding->description;
    call.stage.choice = (struct choice){
        .device_id = device->id, .schedule = *schedule, .source = XOVER_SOURCE_FORCED};
    call.stage.is_forced = true;
    const xover_variant *variant = stage_variant(&call.stage);
    if (variant->backend != device->backend || variant->vector_unit > os_vector_unit() ||
        !schedule_accepts(description, schedule, shape) ||
        !tiling_make(description, schedule, shape, &call.tiling))
        return fail(XOVER_ERROR_UNAVAILABLE, "%s: %s does not take this shape on %s", kernel->name,
                    variant->name, device->label);
    if (!variant->function)
        status = variant_prepare(device, description, schedule, &call.stage.prepared);
    if (status)
        return status;
    *out = malloc(sizeof **out);
    if (!*out)
        return fail_memory();
    **out = call;
    return XOVER_OK;
}

xover_status pinned_call_run(struct pinned_call *call, const xover_value *arguments)
{
    struct stage *stage = &call->stage;
    /* Repeated on the CPU, it costs as little as a dispatched call does. */
    if (call->is_direct &&
        memcmp((const void *)stage->values, arguments,
               stage->binding->description->argument_count * sizeof *arguments) == 0) {
        xover_work work = {.shape = stage->shape,
                           .arguments = arguments,
                           .parameters = stage->choice.schedule.parameters,
                           .state = stage->prepared ? stage->prepared->state : NULL};
        return launch_on_cpu(call->ctx->pool, stage_variant(stage), &work, &call->tiling);
    }
    struct use uses[XOVER_MAX_ARGUMENTS];
    struct task task;
    task_init(&task, call->ctx, stage, 1, uses, NULL);
    xover_status status = stage_take_arguments(call->ctx, stage, arguments);
    call->is_direct = !status && stage->choice.device_id == CPU_ID && !stage->has_buffers &&
                      !stage->extents.is_empty;
    return status ? status : task_run(&task);
}

xover_status pinned_call_image(struct pinned_call *call, uint64_t *key, void **image, size_t *bytes)
{
    const struct prepared_variant *prepared = call->stage.prepared;
    if (!prepared || !prepared->program)
        return fail(XOVER_ERROR_UNAVAILABLE, "the variant has no source");
    *key = prepared->program->key;
    return call->ctx->devices[call->stage.choice.device_id]->driver->program_image(
        prepared->program->program, image, bytes);
}

void pinned_call_destroy(struct pinned_call *call)
{
    free(call);
}
