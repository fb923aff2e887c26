/* Decisions without calls, and calls without decisions. */
#include "src/call/inspect.h"

#include "src/call/launch.h"
#include "src/call/task.h"
#include "src/core/status.h"
#include "src/core/text.h"
#include "src/runtime/slot.h"

#include <stdlib.h>
#include <string.h>

/* A device that the results name is taken on trust; any other is looked for. */
static xover_status find_residency(xover_context *ctx, const struct stage *stage, const char *name,
                                   int *seat)
{
    const char *word = name ? skip_spaces(name) : "";
    size_t length = name_length(word);
    struct rule rule;
    *seat = CPU_SEAT;
    if (!*skip_spaces(word + length) && (!length || name_is_like(word, length, "host")))
        return XOVER_OK;
    if (rule_parse(name, NULL, &rule))
        return fail(XOVER_ERROR_ARGUMENT, "residency must be host or a device: %s",
                    xover_last_error());
    for (int attempt = 0; attempt < 2; attempt++) {
        struct inquiry inquiry;
        xover_status status = inquire(ctx, stage, CPU_SEAT, &inquiry);
        if (status)
            return status;
        const struct venue *venue = &inquiry.lane->venue;
        uint32_t seats =
            rule_seats(&rule, venue->seats, venue->usable & ~inquiry.lane->foreign_seats);
        if (seats && (attempt || venue->seats[first_seat(seats)].results)) {
            *seat = (int)first_seat(seats);
            return XOVER_OK;
        }
        slots_list(ctx, rule.device.backend);
    }
    return slots_explain_absence(ctx, rule.device);
}

static xover_status decide_for_residency(xover_context *ctx, const xover_kernel *kernel,
                                         const uint64_t *shape, const char *residency,
                                         const xover_call_options *options, struct stage *stage,
                                         struct inquiry *inquiry)
{
    int seat;
    xover_status status = stage_begin(ctx, kernel, shape, options, stage);
    if (!status)
        status = find_residency(ctx, stage, residency, &seat);
    if (!status)
        status = inquire(ctx, stage, seat, inquiry);
    return status ? status : answer(ctx, stage, seat, inquiry, &stage->choice);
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
                                const uint64_t *shape, const char *device,
                                const struct schedule *schedule, struct pinned_call **out)
{
    struct pinned_call call = {.ctx = ctx};
    struct slot *slot;
    *out = NULL;
    xover_status status = stage_begin(ctx, kernel, shape, NULL, &call.stage);
    if (!status)
        status = slot_named(ctx, device, &slot);
    if (status)
        return status;
    const struct description *description = call.stage.binding->description;
    call.stage.choice =
        (struct choice){.seat = slot->seat, .schedule = *schedule, .source = XOVER_SOURCE_FORCED};
    call.stage.is_forced = true;
    const xover_variant *variant = stage_variant(&call.stage);
    if (variant->backend != slot->backend || variant->vector_unit > os_vector_unit() ||
        !schedule_accepts(description, schedule, shape) ||
        !tiling_make(description, schedule, shape, &call.tiling))
        return fail(XOVER_ERROR_UNAVAILABLE, "%s: %s does not take this shape on %s", kernel->name,
                    variant->name, slot->label);
    if (!variant->function)
        status = runner_prepare(slot, description, schedule, &call.stage.runner);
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
                           .state = stage->runner ? stage->runner->state : NULL};
        return launch_on_cpu(call->ctx->pool, stage_variant(stage), &work, &call->tiling);
    }
    struct use uses[XOVER_MAX_ARGUMENTS];
    struct task task;
    task_init(&task, call->ctx, stage, 1, uses, NULL);
    xover_status status = stage_take_arguments(call->ctx, stage, arguments);
    call->is_direct = !status && stage->choice.seat == CPU_SEAT && !stage->has_buffers &&
                      !stage->extents.is_empty;
    return status ? status : task_run(&task);
}

xover_status pinned_call_image(struct pinned_call *call, uint64_t *key, void **image, size_t *bytes)
{
    const struct runner *runner = call->stage.runner;
    if (!runner || !runner->program)
        return fail(XOVER_ERROR_UNAVAILABLE, "the variant has no source");
    *key = runner->program->key;
    return call->ctx->slots[call->stage.choice.seat]->driver->program_image(
        runner->program->program, image, bytes);
}

void pinned_call_destroy(struct pinned_call *call)
{
    free(call);
}
