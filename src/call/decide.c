/* Puts a call's question to the cost model, and acts on the answer: it keeps the accounts by which
 * a device is started, or a buffer moved, once the savings forgone would have paid for that. */
#include "src/call/stage.h"

#include "src/core/status.h"
#include "src/memory/buffer.h"
#include "src/runtime/slot.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void observe_arrays(xover_context *ctx, const struct stage *stage, struct situation *out)
{
    bool needs_lock = stage->has_buffers || ctx->host_block_count;
    if (needs_lock)
        pthread_mutex_lock(&ctx->memory_lock);
    for (size_t k = 0; k < stage->binding->array_count; k++) {
        size_t i = stage->binding->arrays[k];
        const xover_value *value = &stage->values[i];
        struct extent extent = stage->extents.of[i];
        if (!value->buffer) {
            out->data[i] =
                host_datum(value->data, extent.rows <= 1 || value->stride == extent.row_bytes,
                           needs_lock ? host_block_find(ctx, value->data) : NULL);
            continue;
        }
        out->data[i] = buffer_datum(value->buffer);
        out->bytes[i] = buffer_bytes(value->buffer);
        if (extent_bytes(extent) < out->bytes[i])
            out->data[i].traits |= DATUM_PARTIAL;
        if (stage->reuse > 1 && !value->buffer->home)
            out->data[i].home = NONE;
    }
    if (needs_lock)
        pthread_mutex_unlock(&ctx->memory_lock);
}

/* A device is used in the driver context that the call's memory is in, and no other. */
static uint32_t open_seats(const struct lane *lane, const struct slot *home)
{
    uint32_t seats = ~lane->foreign_seats;
    if (!home || !home->foreign_context)
        return seats;
    struct rule same_device = {.has_device = true, .device = {home->backend, (int)home->index}};
    return (seats & ~rule_seats(&same_device, lane->venue.seats, lane->venue.usable)) |
           seat_bit(home->seat);
}

xover_status inquire(xover_context *ctx, const struct stage *stage, int residency,
                     struct inquiry *out)
{
    const struct description *description = stage->binding->description;
    struct situation *situation = &out->situation;
    data_resident(description, residency == NONE ? CPU_SEAT : (size_t)residency, situation->data);
    for (size_t i = 0; i < description->argument_count; i++)
        situation->bytes[i] = extent_bytes(stage->extents.of[i]);
    if (residency == NONE)
        observe_arrays(ctx, stage, situation);

    struct lane_kernel known;
    xover_status status = lane_enter(ctx, description->kernel, &out->lane, &known);
    if (status)
        return status;
    const struct slot *home = residency > CPU_SEAT ? ctx->slots[residency] : stage->home;
    bool stays = home && stage->keep_on_stream && !stage->forced.has_device;
    situation->seats = stays ? seat_bit(home->seat) : open_seats(out->lane, home);
    situation->rule_key = stage->rule_key + stays;
    situation->reuse = stage->reuse;
    out->question =
        (struct question){.knowledge = known.knowledge,
                          .venue = &out->lane->venue,
                          .demand = {description, stage->shape, &stage->extents, situation->data,
                                     situation->bytes, stage->reuse > 1 ? 1.0 / stage->reuse : 1},
                          .seats = situation->seats,
                          .forced = stage->is_forced || stays ? &stage->forced : NULL};
    return XOVER_OK;
}

static bool rule_names_variant(const struct rule *rule, const struct description *description,
                               xover_backend backend, struct schedule *out)
{
    for (size_t i = 0; i < description->variant_count; i++)
        if (description->variants[i].given->backend == backend &&
            pattern_complete(description, &rule->schedule, i, NULL, 1, out))
            return true;
    return false;
}

static bool list_for_rule(xover_context *ctx, const struct question *question)
{
    const struct rule *rule = question->forced;
    bool has_listed = false;
    for (xover_backend backend = XOVER_OPENCL; rule && (int)backend < BACKEND_COUNT; backend++) {
        struct schedule schedule;
        if (slots_are_listed(ctx, backend) || is_barred_by_fork(ctx, backend) ||
            !(rule->has_device
                  ? rule->device.backend == backend
                  : (rule->schedule.count || *rule->schedule.variant) &&
                        rule_names_variant(rule, question->demand.description, backend, &schedule)))
            continue;
        slots_list(ctx, backend);
        has_listed = true;
    }
    return has_listed;
}

static xover_status explain_refusal(xover_context *ctx, const struct stage *stage,
                                    const struct question *question)
{
    const struct description *description = question->demand.description;
    const struct venue *venue = question->venue;
    const struct rule *rule = &stage->forced;
    const char *name = description->kernel->name;
    uint32_t seats =
        question->forced ? rule_seats(rule, venue->seats, question->seats & venue->usable) : HOST;
    if (!seats) {
        xover_status status = rule->has_device || !stage->home
                                  ? slots_explain_absence(ctx, rule->device)
                                  : slot_check(stage->home);
        return fail(status ? status : XOVER_ERROR_UNAVAILABLE, "%s: %s", name, xover_last_error());
    }
    if (check_rejections(question))
        return fail(XOVER_ERROR_UNAVAILABLE, "%s: %s", name, xover_last_error());
    char shape[SHAPE_TEXT_BYTES], variants[512] = "";
    for (size_t i = 0; i < description->variant_count; i++) {
        const xover_variant *given = description->variants[i].given;
        bool is_listed = false;
        for (uint32_t rest = seats; rest; rest &= rest - 1) {
            const struct slot *slot = ctx->slots[first_seat(rest)];
            struct schedule schedule;
            if (slot->backend != given->backend)
                continue;
            const struct runner *runner =
                pattern_complete(description, &rule->schedule, i, stage->shape, 1, &schedule)
                    ? runner_find(slot, description, &schedule)
                    : NULL;
            if (runner && runner->failure)
                return fail(runner->failure, "%s", runner->message);
            is_listed = true;
        }
        if (is_listed)
            text_append(variants, sizeof variants, "%s%s", *variants ? ", " : "", given->name);
    }
    shape_format(description, stage->shape, shape);
    return fail(XOVER_ERROR_UNAVAILABLE,
                "%s: no schedule%s can run %s on %s, where its variants are: %s", name,
                rule->schedule.count || *rule->schedule.variant ? " like the one pinned" : "",
                shape, seats & (seats - 1) ? "any device" : ctx->slots[first_seat(seats)]->label,
                *variants ? variants : "none");
}

xover_status answer(xover_context *ctx, const struct stage *stage, int residency,
                    struct inquiry *inquiry, struct choice *out)
{
    for (;;) {
        bool is_chosen = choose(&inquiry->question, out);
        /* A forced device that nothing is known of may not even exist. */
        if (is_chosen && (out->seat == CPU_SEAT || inquiry->lane->venue.seats[out->seat].results))
            return XOVER_OK;
        if (!list_for_rule(ctx, &inquiry->question) && lane_if_fresh(ctx))
            return is_chosen ? XOVER_OK : explain_refusal(ctx, stage, &inquiry->question);
        xover_status status = inquire(ctx, stage, residency, inquiry);
        if (status)
            return status;
    }
}

static void weigh_alternatives(const struct stage *stage, const struct inquiry *inquiry,
                               struct verdict *verdict)
{
    struct question question = inquiry->question;
    verdict->has_moved = verdict->has_ready = false;
    if (stage->has_buffers && stage->reuse <= 1 &&
        verdict->wanted.source == XOVER_SOURCE_MEASURED) {
        question.demand.kept_weight = 0;
        verdict->has_moved = choose(&question, &verdict->moved) &&
                             verdict->moved.seat != verdict->wanted.seat &&
                             choice_ns(&verdict->moved) < choice_ns(&verdict->wanted);
        question = inquiry->question;
    }
    if (verdict->has_moved) {
        struct movement full =
            demand_movement(&question.demand, question.venue->seats, verdict->moved.seat);
        verdict->move_ns =
            full.upload_ns + full.download_ns + verdict->moved.run_ns - choice_ns(&verdict->moved);
    }
    question.only_ready = true;
    if (!question.forced &&
        (!verdict->wanted.is_ready || (verdict->has_moved && !verdict->moved.is_ready)))
        verdict->has_ready = choose(&question, &verdict->ready);
}

static bool is_same_situation(const struct situation *one, const struct situation *other,
                              size_t count)
{
    return one->rule_key == other->rule_key && one->seats == other->seats &&
           one->reuse == other->reuse &&
           memcmp(one->data, other->data, count * sizeof *one->data) == 0 &&
           memcmp(one->bytes, other->bytes, count * sizeof *one->bytes) == 0;
}

/* Points into the lane. */
static xover_status find_verdict(xover_context *ctx, const struct stage *stage,
                                 struct inquiry *inquiry, const struct verdict **out)
{
    struct memo *memo;
    struct choice wanted;
    xover_status status = inquire(ctx, stage, NONE, inquiry);
    if (!status)
        status = lane_memo(inquiry->lane, stage->binding, stage->shape, &memo);
    if (status)
        return status;
    if (!memo->has_verdict || !is_same_situation(&memo->situation, &inquiry->situation,
                                                 stage->binding->description->argument_count)) {
        status = answer(ctx, stage, NONE, inquiry, &wanted);
        if (!status)
            status = lane_memo(inquiry->lane, stage->binding, stage->shape, &memo);
        if (status)
            return status;
        memo->verdict.wanted = wanted;
        weigh_alternatives(stage, inquiry, &memo->verdict);
        memo->situation = inquiry->situation;
        memo->has_verdict = true;
    }
    *out = &memo->verdict;
    return XOVER_OK;
}

/* Credits this call's forgone saving to the buffers that would have to move. */
static bool is_move_due(xover_context *ctx, const struct stage *stage,
                        const struct verdict *verdict)
{
    double least_ns = INFINITY;
    pthread_mutex_lock(&ctx->memory_lock);
    for (size_t k = 0; k < stage->binding->array_count; k++) {
        size_t i = stage->binding->arrays[k];
        xover_buffer *buffer = stage->values[i].buffer;
        if (!buffer || buffer->home || (buffer->current & seat_bit(verdict->moved.seat)) ||
            !(stage->binding->description->arguments[i].given->access & XOVER_READ))
            continue;
        buffer->forgone_ns += choice_ns(&verdict->wanted) - choice_ns(&verdict->moved);
        least_ns = fmin(least_ns, buffer->forgone_ns);
    }
    pthread_mutex_unlock(&ctx->memory_lock);
    return isfinite(least_ns) && least_ns >= verdict->move_ns;
}

static bool is_start_due(struct slot *slot, const struct choice *wanted, const struct choice *ready)
{
    if (wanted->source != XOVER_SOURCE_MEASURED || ready->source != XOVER_SOURCE_MEASURED)
        return true;
    uint64_t saving_ns = (uint64_t)fmin(fmax(choice_ns(ready) - choice_ns(wanted), 0), 0x1p60);
    return (double)(atomic_fetch_add(&slot->forgone_ns, saving_ns) + saving_ns) >=
           wanted->startup_ns;
}

/* Once the driver is loaded another device may bear the label, so that is a step of its own. */
static xover_status start_now(struct slot *slot, const struct description *description,
                              const struct choice *choice, const struct runner **runner)
{
    *runner = NULL;
    if (!slots_are_listed(slot->ctx, slot->backend)) {
        slots_list(slot->ctx, slot->backend);
        return XOVER_OK;
    }
    xover_status status = runner_prepare(slot, description, &choice->schedule, runner);
    slot->forgone_ns = 0;
    return status;
}

enum start_outcome stage_start(xover_context *ctx, const struct stage *stage,
                               const struct choice *choice)
{
    struct slot *slot = ctx->slots[choice->seat];
    const struct description *description = stage->binding->description;
    if (choice->source != XOVER_SOURCE_FORCED && choice->seat != CPU_SEAT) {
        if (ctx->start == XOVER_START_BACKGROUND)
            warm_in_background(slot, description, &choice->schedule);
        if (ctx->start != XOVER_START_AUTOMATIC)
            return START_DEFERRED;
    }
    const struct runner *runner;
    xover_status status = start_now(slot, description, choice, &runner);
    if (status && status != XOVER_ERROR_UNAVAILABLE && choice->source != XOVER_SOURCE_FORCED)
        slot_count(slot, XOVER_COUNT_FALLBACKS, 1);
    if (status == XOVER_ERROR_MEMORY)
        return START_DEFERRED;
    if (slot->warming == description)
        jobs_drain(&ctx->starter);
    return START_DONE;
}

void stage_take_choice(xover_context *ctx, struct stage *stage, const struct inquiry *inquiry,
                       const struct choice *choice)
{
    const struct description *description = stage->binding->description;
    stage->choice = *choice;
    stage->runner = stage_variant(stage)->function
                        ? NULL
                        : runner_find(ctx->slots[choice->seat], description, &choice->schedule);
    stage->shared = 0;
    for (size_t i = 0; choice->seat != CPU_SEAT && i < description->argument_count; i++)
        if (datum_kind(inquiry->lane->venue.seats[choice->seat].results, inquiry->situation.data[i],
                       (double)inquiry->situation.bytes[i]) == HOST_SHARED)
            stage->shared |= (uint32_t)1 << i;
}

static xover_status decide_on_cpu(xover_context *ctx, struct stage *stage)
{
    for (;;) {
        struct inquiry inquiry;
        struct choice choice;
        xover_status status = inquire(ctx, stage, NONE, &inquiry);
        if (status)
            return status;
        inquiry.question.seats = HOST;
        inquiry.question.only_functions = true;
        if (!choose(&inquiry.question, &choice)) {
            inquiry.question.only_functions = false;
            if (!choose(&inquiry.question, &choice))
                return explain_refusal(ctx, stage, &inquiry.question);
        }
        if (choice.is_ready) {
            stage_take_choice(ctx, stage, &inquiry, &choice);
            return XOVER_OK;
        }
        if (stage_start(ctx, stage, &choice) == START_DEFERRED)
            return XOVER_ERROR_MEMORY;
    }
}

xover_status stage_decide(xover_context *ctx, struct stage *stage)
{
    bool is_moving = false, is_starting = false, is_deferred = false;
    for (bool is_first = true;; is_first = false) {
        struct inquiry inquiry;
        const struct verdict *verdict;
        xover_status status = find_verdict(ctx, stage, &inquiry, &verdict);
        if (status)
            return status;
        is_moving = verdict->has_moved && (is_first ? is_move_due(ctx, stage, verdict) : is_moving);
        const struct choice *choice = is_moving ? &verdict->moved : &verdict->wanted;
        if (!choice->is_ready && verdict->has_ready) {
            is_starting =
                is_starting || is_start_due(ctx->slots[choice->seat], choice, &verdict->ready);
            if (is_deferred || !is_starting)
                choice = &verdict->ready;
        }
        if (choice->is_ready) {
            stage_take_choice(ctx, stage, &inquiry, choice);
            return XOVER_OK;
        }
        if (is_deferred)
            return inquiry.question.forced ? XOVER_ERROR_MEMORY : decide_on_cpu(ctx, stage);
        struct choice starting = *choice; /* a set-up may call xover, and so change the lane */
        is_deferred = stage_start(ctx, stage, &starting) == START_DEFERRED;
    }
}

xover_status stage_fall_back(xover_context *ctx, struct stage *stage)
{
    struct slot *slot = ctx->slots[stage->choice.seat];
    slot_count(slot, XOVER_COUNT_FALLBACKS, 1);
    log_line(LOG_WARN, "%s falls back from %s on %s to the CPU: %s",
             stage->binding->description->kernel->name, stage_variant(stage)->name, slot->label,
             xover_last_error());
    return decide_on_cpu(ctx, stage);
}
