/* Makes a context's choices, and keeps them in step with its database. */
#include "src/runtime/choice_state.h"

#include "src/core/status.h"
#include "src/core/text.h"
#include "src/runtime/journal.h"

#include <stdlib.h>

static xover_status find_alternative(const struct definition *definition, const char *name,
                                     size_t length, int *out)
{
    char names[MAX_ALTERNATIVES * (MAX_NAME_LENGTH + 3)] = "";
    for (size_t i = 0; i < definition->alternative_count; i++) {
        if (name_is_like(name, length, definition->alternatives[i])) {
            *out = (int)i;
            return XOVER_OK;
        }
        text_append(names, sizeof names, "%s%s", i ? ", " : "", definition->alternatives[i]);
    }
    return fail(XOVER_ERROR_ARGUMENT, "XOVER_CHOOSE: %s has no alternative \"%.*s\", only %s",
                definition->name, (int)length, name, names);
}

/* Reads XOVER_CHOOSE, which is like "studio.soften=gpu, studio.sort=radix". */
static xover_status read_forced(const struct definition *definition, int *out)
{
    const char *setting = getenv("XOVER_CHOOSE");
    xover_status status = XOVER_OK;
    *out = NONE;
    for (const char *at = skip_spaces(setting ? setting : ""); *at && !status;) {
        size_t length = strcspn(at, "=, \t\r\n");
        const char *sign = skip_spaces(at + length), *name = skip_spaces(sign + (*sign == '='));
        const char *end = skip_spaces(name + name_length(name));
        if (!length || *sign != '=' || !name_length(name) || (*end && *end != ','))
            return fail(XOVER_ERROR_ARGUMENT,
                        "XOVER_CHOOSE must be like package.task=gpu,package.other=cpu, but has "
                        "\"%.128s\"",
                        at);
        if (name_is_like(at, length, definition->name))
            status = find_alternative(definition, name, name_length(name), out);
        at = skip_spaces(end + (*end == ','));
    }
    return status;
}

static xover_status follow_snapshot(xover_choice *choice, const struct snapshot *snapshot)
{
    struct ranges *ranges = ranges_create(&choice->stand_in, snapshot, choice->forced);
    if (!ranges)
        return fail_memory();
    ranges->older = choice->ranges;
    if (ranges->older && ranges->older->digest == ranges->digest) {
        ranges->older = NULL;
        ranges_destroy(ranges);
    } else {
        choice->ranges = ranges;
    }
    /* A calibration measures afresh. */
    if (choice->learner && !choice->journal)
        seed_from_results(choice->learner, &choice->stand_in,
                          stored_results(&choice->stand_in, snapshot), choice->ranges);
    return XOVER_OK;
}

static xover_status start_learning(const xover_context *ctx, xover_choice *choice)
{
    const struct definition *definition = &choice->stand_in.definition;
    choice->journal = journal_create(definition, ctx->profile, ctx->path);
    if (ctx->learning == XOVER_LEARN_OFF && !choice->journal)
        return XOVER_OK;
    choice->learner = learner_create(
        &(struct learner_options){.alternative_count = definition->alternative_count,
                                  .number_count = definition->dimension_count,
                                  .mode = choice->journal ? LEARN_FREELY : LEARN_ALWAYS,
                                  .longest_experiment_ns = definition->longest_experiment_ns});
    return choice->learner ? XOVER_OK : fail_memory();
}

static void destroy(xover_choice *choice)
{
    ranges_destroy(choice->ranges);
    learner_destroy(choice->learner);
    stand_in_release(&choice->stand_in);
    free(choice->journal);
    free(choice);
}

static xover_status add(xover_context *ctx, const struct definition *definition, xover_choice **out)
{
    xover_choice *choice = calloc(1, sizeof *choice);
    if (!choice)
        return fail_memory();
    choice->clock = os_now_ns;
    xover_status status = stand_in_make(definition, 1, STAND_IN_MAX_SIZE, &choice->stand_in);
    if (!status)
        status = read_forced(definition, &choice->forced);
    if (!status)
        status = start_learning(ctx, choice);
    if (!status)
        status = follow_snapshot(choice, ctx->table->snapshot);
    if (status) {
        destroy(choice);
        return status;
    }
    choice->next = ctx->choices;
    *out = ctx->choices = choice;
    return XOVER_OK;
}

xover_status choice_find(xover_context *ctx, const struct definition *definition,
                         xover_choice **out)
{
    xover_status status = XOVER_OK;
    pthread_mutex_lock(&ctx->lock);
    xover_choice *choice = ctx->choices;
    while (choice && strcmp(choice->stand_in.definition.name, definition->name) != 0)
        choice = choice->next;
    if (!choice)
        status = add(ctx, definition, out);
    else if (definition_equal(&choice->stand_in.definition, definition))
        *out = choice;
    else
        status =
            fail(XOVER_ERROR_ARGUMENT, "%s was already created, with other alternatives or options",
                 definition->name);
    pthread_mutex_unlock(&ctx->lock);
    return status;
}

xover_status choices_reload(xover_context *ctx)
{
    xover_status status = XOVER_OK;
    for (xover_choice *choice = ctx->choices; choice && !status; choice = choice->next)
        status = follow_snapshot(choice, ctx->table->snapshot);
    return status;
}

void choices_lock(xover_context *ctx)
{
    for (xover_choice *choice = ctx->choices; choice; choice = choice->next)
        if (choice->learner)
            learner_lock(choice->learner);
}

void choices_unlock(xover_context *ctx)
{
    for (xover_choice *choice = ctx->choices; choice; choice = choice->next)
        if (choice->learner)
            learner_unlock(choice->learner);
}

void choices_destroy(xover_context *ctx)
{
    for (xover_choice *choice = ctx->choices, *next; choice; choice = next) {
        next = choice->next;
        destroy(choice);
    }
}
