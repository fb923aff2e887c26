/* Builds variants' programs and sets up their callbacks, once for each device. */
#include "src/runtime/prepared_variant.h"

#include "db/snapshot.h"
#include "src/core/hash.h"
#include "src/core/status.h"
#include "src/os/fork.h"
#include "src/os/trace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool serves(const struct prepared_variant *prepared, const struct description *description,
                   const struct schedule *schedule)
{
    if (prepared->description != description || prepared->schedule.variant != schedule->variant)
        return false;
    const struct variant *variant = &description->variants[schedule->variant];
    for (size_t i = 0; i < variant->parameter_count; i++)
        if (variant->given->parameters[i].passing == XOVER_PASS_MACRO &&
            prepared->schedule.parameters[i] != schedule->parameters[i])
            return false;
    return true;
}

const struct prepared_variant *prepared_variant_find(const struct programs *programs,
                                                     size_t device_id,
                                                     const struct description *description,
                                                     const struct schedule *schedule)
{
    const struct prepared_variant *prepared = programs->of[device_id].variants;
    while (prepared && !serves(prepared, description, schedule))
        prepared = prepared->next;
    return prepared;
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
static uint64_t program_key(const struct device_state *device, const struct program_source *source)
{
    uint64_t key = hash_text(hash_number(0, device->backend), device->info.name);
    key = hash_text(key, device->driver->image_needs_driver ? device->info.driver : NULL);
    for (size_t i = 0; i < source->macro_count; i++)
        key = hash_text(key, source->macros[i]);
    return hash_text(key, source->text);
}

static xover_status find_program(struct programs *programs, struct device_state *device,
                                 struct program_source *source, const struct built_program **out)
{
    uint64_t key = program_key(device, source), start_ns = os_now_ns();
    for (*out = programs->of[device->id].built; *out; *out = (*out)->next)
        if ((*out)->key == key)
            return XOVER_OK;
    struct built_program *built = malloc(sizeof *built);
    if (!built)
        return fail_memory();
    os_delay_forks(); /* or a child would inherit SQLite's mutexes locked */
    void *image = programs->database
                      ? snapshot_load_image(programs->database, key, &source->image_bytes)
                      : NULL;
    os_allow_forks();
    source->image = image;
    log_line(LOG_INFO, "building %s for %s from %s", source->name, device->label,
             image ? "its stored image" : "source");
    xover_status status = device->driver->build(device->handle, source, &built->program);
    free(image);
    if (device->list->is_tracing)
        trace_span("compile", "startup", start_ns, "\"kernel\":\"%s\",\"device\":\"%s\"",
                   source->name, device->label);
    if (status) {
        free(built);
        return status;
    }
    device_count(device, XOVER_COUNT_COMPILATIONS, 1);
    built->key = key;
    built->next = programs->of[device->id].built;
    *out = programs->of[device->id].built = built;
    return XOVER_OK;
}

static xover_status build(struct programs *programs, struct device_state *device,
                          struct prepared_variant *prepared)
{
    const struct variant *variant = &prepared->description->variants[prepared->schedule.variant];
    char texts[XOVER_MAX_PARAMETERS][MACRO_BYTES];
    const char *macros[XOVER_MAX_PARAMETERS];
    struct program_source source = {.name = prepared->description->kernel->name,
                                    .text = variant->given->source,
                                    .macros = macros};
    for (size_t i = 0; i < variant->parameter_count; i++) {
        if (variant->given->parameters[i].passing != XOVER_PASS_MACRO)
            continue;
        format_macro(texts[i], variant->parameters[i].name, prepared->schedule.parameters[i]);
        macros[source.macro_count++] = texts[i];
    }
    source.ptx = source.macro_count ? NULL : variant->given->ptx;
    xover_status status = find_program(programs, device, &source, &prepared->program);
    for (size_t i = 0; i < variant->launch_count && !status; i++)
        status = device->driver->find_entry(
            prepared->program->program, variant->given->launches[i].entry, &prepared->entries[i]);
    return status;
}

xover_status callback_enter(struct device_state *device, bool is_forced, xover_work *work)
{
    const struct backend *driver = device->driver;
    xover_status status =
        driver->check_callback ? driver->check_callback(device->handle, is_forced) : XOVER_OK;
    return status ? status : driver->enter(device->handle, work);
}

static void tear_down(struct device_state *device, const struct prepared_variant *prepared)
{
    const xover_variant *given = prepared->description->variants[prepared->schedule.variant].given;
    xover_work work = {0};
    if (prepared->failure || !given->teardown)
        return;
    bool is_entered = device->driver->enter(device->handle, &work) == XOVER_OK;
    /* Its handles went with their context, and may stand for the application's by now. */
    if (!is_entered && device->driver->is_lost(device->handle))
        return;
    given->teardown(prepared->state);
    if (is_entered)
        device->driver->leave(device->handle);
}

static xover_status set_up(struct device_state *device, struct prepared_variant *prepared,
                           const xover_variant *given)
{
    struct loan *queue = NULL;
    xover_status status =
        device->driver->is_host ? XOVER_OK : device_borrow(device, LOAN_QUEUE, &queue);
    xover_work work = {.queue = queue ? queue->handle : NULL};
    if (!status)
        status = callback_enter(device, true, &work);
    if (!status) {
        xover_set_error(XOVER_OK, "its set-up failed");
        status = given->setup(&work, &prepared->state);
        device->driver->leave(device->handle);
    }
    /* What it has enqueued must be over before calls use its state on other queues. */
    if (!status && queue && (status = device->driver->wait(device->handle, queue->handle)))
        tear_down(device, prepared);
    device_give_back(device, LOAN_QUEUE, queue);
    return status;
}

static xover_status make_ready(struct programs *programs, struct device_state *device,
                               struct prepared_variant *prepared)
{
    const struct variant *variant = &prepared->description->variants[prepared->schedule.variant];
    if (variant->needs_double && !device->info.has_double)
        return fail(XOVER_ERROR_UNAVAILABLE, "the device has no double precision");
    if (variant->given->source)
        return build(programs, device, prepared);
    return variant->given->setup ? set_up(device, prepared, variant->given) : XOVER_OK;
}

/* Running out of memory is the one failure that is not remembered. */
static xover_status add_prepared_variant(struct programs *programs, struct device_state *device,
                                         const struct description *description,
                                         const struct schedule *schedule,
                                         const struct prepared_variant **out)
{
    struct prepared_variant *prepared = calloc(1, sizeof *prepared);
    if (!prepared)
        return fail_memory();
    prepared->description = description;
    prepared->schedule = *schedule;
    prepared->failure = make_ready(programs, device, prepared);
    if (prepared->failure) {
        device_note_failure(device);
        set_message("%s: %s is not usable on %s: %s", description->kernel->name,
                    description->variants[schedule->variant].given->name, device->label,
                    xover_last_error());
        log_line(prepared->failure == XOVER_ERROR_UNAVAILABLE ? LOG_INFO : LOG_WARN, "%s",
                 xover_last_error());
        if (prepared->failure != XOVER_ERROR_MEMORY)
            prepared->message = strdup(xover_last_error());
        if (!prepared->message) {
            free(prepared);
            return XOVER_ERROR_MEMORY;
        }
    }
    prepared->next = programs->of[device->id].variants;
    programs->of[device->id].variants = prepared;
    *out = prepared;
    devices_changed(device->list);
    return XOVER_OK;
}

xover_status variant_prepare(struct programs *programs, struct device_state *device,
                             const struct description *description, const struct schedule *schedule,
                             const struct prepared_variant **out)
{
    xover_status status = XOVER_OK;
    *out = prepared_variant_find(programs, device->id, description, schedule);
    if (!*out) {
        status = device_start(device);
        pthread_mutex_lock(&device->start_lock);
        *out = prepared_variant_find(programs, device->id, description, schedule);
        if (!status && !*out)
            status = add_prepared_variant(programs, device, description, schedule, out);
        pthread_mutex_unlock(&device->start_lock);
    }
    if (status)
        return status;
    return (*out)->failure ? fail((*out)->failure, "%s", (*out)->message) : XOVER_OK;
}

void programs_destroy(struct programs *programs, const struct device_list *devices)
{
    for (size_t i = devices->count; i-- > 0;) {
        struct device_state *device = devices->of[i];
        bool may_call = device_may_be_called(device);
        if (may_call && programs->of[i].turn_event)
            device->driver->release_event(device->handle, programs->of[i].turn_event);
        for (struct prepared_variant *prepared = programs->of[i].variants, *next; prepared;
             prepared = next) {
            next = prepared->next;
            if (may_call)
                tear_down(device, prepared);
            free(prepared->message);
            free(prepared);
        }
        for (struct built_program *built = programs->of[i].built, *next; built; built = next) {
            next = built->next;
            if (may_call)
                device->driver->destroy_program(built->program);
            free(built);
        }
    }
}
