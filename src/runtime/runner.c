/* Builds variants' programs and sets up their callbacks, once for each device. */
#include "src/runtime/runner.h"

#include "src/core/hash.h"
#include "src/core/status.h"
#include "src/runtime/slot.h"
#include "src/runtime/trace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool serves(const struct runner *runner, const struct description *description,
                   const struct schedule *schedule)
{
    if (runner->description != description || runner->schedule.variant != schedule->variant)
        return false;
    const struct variant *variant = &description->variants[schedule->variant];
    for (size_t i = 0; i < variant->parameter_count; i++)
        if (variant->given->parameters[i].passing == XOVER_PASS_MACRO &&
            runner->schedule.parameters[i] != schedule->parameters[i])
            return false;
    return true;
}

const struct runner *runner_find(const struct slot *slot, const struct description *description,
                                 const struct schedule *schedule)
{
    const struct runner *runner = slot->runners;
    while (runner && !serves(runner, description, schedule))
        runner = runner->next;
    return runner;
}

enum {
    MACRO_BYTES = MAX_NAME_LENGTH + 24
};

static void format_macro(char text[MACRO_BYTES], const char *name, int64_t value)
{
    snprintf(text, MACRO_BYTES, "%s=%" PRId64, name, value);
    for (char *at = text; *at; at++)
        if (*at >= 'a' && *at <= 'z')
            *at = (char)(*at - 'a' + 'A');
}

/* An OpenCL binary belongs to its driver; a CUBIN only to its GPU. */
static uint64_t program_key(const struct slot *slot, const struct program_source *source)
{
    uint64_t key = hash_text(hash_number(0, slot->backend), slot->info.name);
    key = hash_text(key, slot->backend == XOVER_OPENCL ? slot->info.driver : NULL);
    for (size_t i = 0; i < source->macro_count; i++)
        key = hash_text(key, source->macros[i]);
    return hash_text(key, source->text);
}

static xover_status find_program(struct slot *slot, struct program_source *source,
                                 const struct built_program **out)
{
    uint64_t key = program_key(slot, source), start_ns = os_now_ns();
    for (*out = slot->programs; *out; *out = (*out)->next)
        if ((*out)->key == key)
            return XOVER_OK;
    struct built_program *built = malloc(sizeof *built);
    if (!built)
        return fail_memory();
    void *image =
        slot->ctx->path ? snapshot_load_image(slot->ctx->path, key, &source->image_bytes) : NULL;
    source->image = image;
    log_line(LOG_INFO, "building %s for %s from %s", source->name, slot->label,
             image ? "its stored image" : "source");
    xover_status status = slot->driver->build(slot->device, source, &built->program);
    free(image);
    if (slot->ctx->is_tracing)
        trace_span("compile", "startup", start_ns, "\"kernel\":\"%s\",\"device\":\"%s\"",
                   source->name, slot->label);
    if (status) {
        free(built);
        return status;
    }
    slot_count(slot, XOVER_COUNT_COMPILATIONS, 1);
    built->key = key;
    built->next = slot->programs;
    *out = slot->programs = built;
    return XOVER_OK;
}

static xover_status build(struct slot *slot, struct runner *runner)
{
    const struct variant *variant = &runner->description->variants[runner->schedule.variant];
    char texts[XOVER_MAX_PARAMETERS][MACRO_BYTES];
    const char *macros[XOVER_MAX_PARAMETERS];
    struct program_source source = {.name = runner->description->kernel->name,
                                    .text = variant->given->source,
                                    .macros = macros};
    for (size_t i = 0; i < variant->parameter_count; i++) {
        if (variant->given->parameters[i].passing != XOVER_PASS_MACRO)
            continue;
        format_macro(texts[i], variant->parameters[i].name, runner->schedule.parameters[i]);
        macros[source.macro_count++] = texts[i];
    }
    source.ptx = source.macro_count ? NULL : variant->given->ptx;
    xover_status status = find_program(slot, &source, &runner->program);
    for (size_t i = 0; i < variant->launch_count && !status; i++)
        status = slot->driver->find_entry(runner->program->program,
                                          variant->given->launches[i].entry, &runner->entries[i]);
    return status;
}

static xover_status set_up(struct slot *slot, struct runner *runner, const xover_variant *given)
{
    xover_work work = {.queue = slot->queue};
    xover_status status =
        slot->driver ? slot->driver->check_callback(slot->device, true) : XOVER_OK;
    if (!status && slot->driver)
        status = slot->driver->enter(slot->device, &work);
    if (status)
        return status;
    xover_set_error(XOVER_OK, "its set-up failed");
    status = given->setup(&work, &runner->state);
    if (slot->driver)
        slot->driver->leave(slot->device);
    return status;
}

static xover_status make_ready(struct slot *slot, struct runner *runner)
{
    const struct variant *variant = &runner->description->variants[runner->schedule.variant];
    if (variant->needs_double && !slot->info.has_double)
        return fail(XOVER_ERROR_UNAVAILABLE, "the device has no double precision");
    if (variant->given->source)
        return build(slot, runner);
    return variant->given->setup ? set_up(slot, runner, variant->given) : XOVER_OK;
}

/* Running out of memory is the one failure that is not remembered. */
static xover_status add_runner(struct slot *slot, const struct description *description,
                               const struct schedule *schedule, const struct runner **out)
{
    struct runner *runner = calloc(1, sizeof *runner);
    if (!runner)
        return fail_memory();
    runner->description = description;
    runner->schedule = *schedule;
    runner->failure = make_ready(slot, runner);
    if (runner->failure) {
        slot_note_failure(slot);
        set_message("%s: %s is not usable on %s: %s", description->kernel->name,
                    description->variants[schedule->variant].given->name, slot->label,
                    xover_last_error());
        log_line(runner->failure == XOVER_ERROR_UNAVAILABLE ? LOG_INFO : LOG_WARN, "%s",
                 xover_last_error());
        if (runner->failure != XOVER_ERROR_MEMORY)
            runner->message = strdup(xover_last_error());
        if (!runner->message) {
            free(runner);
            return XOVER_ERROR_MEMORY;
        }
    }
    runner->next = slot->runners;
    slot->runners = runner;
    *out = runner;
    context_changed(slot->ctx);
    return XOVER_OK;
}

xover_status runner_prepare(struct slot *slot, const struct description *description,
                            const struct schedule *schedule, const struct runner **out)
{
    xover_status status = XOVER_OK;
    *out = runner_find(slot, description, schedule);
    if (!*out) {
        status = slot_start(slot);
        pthread_mutex_lock(&slot->prepare_lock);
        *out = runner_find(slot, description, schedule);
        if (!status && !*out)
            status = add_runner(slot, description, schedule, out);
        pthread_mutex_unlock(&slot->prepare_lock);
    }
    if (status)
        return status;
    return (*out)->failure ? fail((*out)->failure, "%s", (*out)->message) : XOVER_OK;
}

static void tear_down(struct slot *slot, const struct runner *runner)
{
    const xover_variant *given = runner->description->variants[runner->schedule.variant].given;
    xover_work work = {0};
    if (runner->failure || !given->teardown)
        return;
    /* Its host memory must be freed even if the device is lost. */
    bool is_entered = slot->driver && slot->driver->enter(slot->device, &work) == XOVER_OK;
    given->teardown(runner->state);
    if (is_entered)
        slot->driver->leave(slot->device);
}

void runners_destroy(struct slot *slot)
{
    bool may_call = !is_barred_by_fork(slot->ctx, slot->backend);
    for (struct runner *runner = slot->runners, *next; runner; runner = next) {
        next = runner->next;
        if (may_call)
            tear_down(slot, runner);
        free(runner->message);
        free(runner);
    }
    for (struct built_program *built = slot->programs, *next; built; built = next) {
        next = built->next;
        if (may_call)
            slot->driver->destroy_program(built->program);
        free(built);
    }
}
