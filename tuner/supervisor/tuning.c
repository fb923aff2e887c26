/* Keeps one kernel's candidates and timings. */
#include "tuner/supervisor/tuning.h"

#include "src/core/hash.h"
#include "src/dispatch/verdicts.h"
#include "tuner/inputs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double shape_bytes(const struct description *description, const uint64_t *shape, double *size)
{
    struct extents extents;
    if (shape_extents(description, shape, &extents) != XOVER_OK)
        return -1;
    if (extents.is_empty) {
        set_message("%s: there is no work in this shape", description->kernel->name);
        return -1;
    }
    if (size)
        *size = extents.size;
    double bytes = 0;
    for (size_t i = 0; i < description->argument_count; i++)
        if (argument_owner(description, shape, i) == i)
            bytes += (double)extents.of[i].row_bytes * (double)extents.of[i].rows;
    return bytes;
}

static xover_status list_space(const struct description *description, size_t variant,
                               struct space *space)
{
    size_t width = description->variants[variant].parameter_count;
    xover_status status = schedule_enumerate(description, variant, os_usable_cores(),
                                             &space->schedules, &space->count);
    if (status != XOVER_OK)
        return status;
    space->values = malloc((space->count * width + 1) * sizeof *space->values);
    if (!space->values)
        return fail_memory();
    for (size_t i = 0; i < space->count * width; i++) {
        int64_t value = space->schedules[i / width].parameters[i % width];
        space->values[i] = (int32_t)fmax(INT32_MIN, fmin((double)value, INT32_MAX));
    }
    return XOVER_OK;
}

static bool has_device_for(const struct tuning *tuning, size_t variant)
{
    for (size_t i = 0; i < tuning->session->device_count; i++)
        if (tuning_is_eligible(tuning, i, variant))
            return true;
    return false;
}

/* A library is not loaded for a device that is not there. */
static void ask_library_version(struct tuning *tuning, size_t variant)
{
    struct session *session = tuning->session;
    struct space *space = &tuning->spaces[variant];
    if (!tuning->description->variants[variant].given->library_version ||
        !has_device_for(tuning, variant))
        return;
    session_request(session, REQUEST_LIBRARY, tuning->description)->entries[0].schedule.variant =
        variant;
    enum outcome outcome = session_ask(session);
    space->is_absent = outcome != OUTCOME_ANSWERED || session->reply.status != XOVER_OK;
    if (!space->is_absent)
        snprintf(space->library_version, LIBRARY_VERSION_BYTES, "%.*s", LIBRARY_VERSION_BYTES - 1,
                 session->reply.library_version);
    if (outcome == OUTCOME_DIED)
        session_notice(session, "%s: %s is left out: its library %s",
                       tuning->description->kernel->name, tuning->variants[variant].name,
                       session->death.reason);
}

/* A generator that kills the worker is reported once verification needs it. */
static void ask_criteria(struct tuning *tuning)
{
    struct session *session = tuning->session;
    uint64_t inputs = 0;
    if (tuning->description->kernel->generate) {
        session_request(session, REQUEST_GENERATOR, tuning->description);
        bool is_answered =
            session_ask(session) == OUTCOME_ANSWERED && session->reply.status == XOVER_OK;
        inputs = is_answered ? session->reply.generator_hash | 1 : 1;
    }
    tuning->criteria = hash_number(tolerances_hash(tuning->description), inputs) | 1;
}

xover_status tuning_consult_worker(struct tuning *tuning)
{
    struct session *session = tuning->session;
    session_request(session, REQUEST_DESCRIBE, tuning->description);
    enum outcome outcome = session_ask(session);
    if (outcome == OUTCOME_DIED)
        return fail(XOVER_ERROR_ARGUMENT, "the worker %s", session->death.reason);
    if (outcome == OUTCOME_ANSWERED && session->reply.status != XOVER_OK)
        return fail(session->reply.status, "%s", session->reply.message);
    for (size_t i = 0; i < tuning->description->variant_count; i++)
        ask_library_version(tuning, i);
    ask_criteria(tuning);
    if (!session_may_go_on(session) && !session->failure)
        return fail(XOVER_ERROR_STALE, "the budget ended before anything was measured");
    return session_status(session);
}

xover_status tuning_assume_libraries(struct tuning *tuning)
{
    struct session *session = tuning->session;
    struct store_kernel kernel = tuning_store_kernel(tuning);
    os_delay_forks();
    struct store_results *results = store_load(session->store, &kernel, session->options.profile);
    os_allow_forks();
    if (!results)
        return fail(XOVER_ERROR_DATABASE, "%s", store_error(session->store));
    for (size_t i = 0; i < kernel.variant_count; i++) {
        const struct store_variant *published =
            find_variant(&results->published, &kernel.variants[i]);
        struct space *space = &tuning->spaces[i];
        if (published)
            snprintf(space->library_version, LIBRARY_VERSION_BYTES, "%s",
                     published->library_version);
        space->is_absent =
            tuning->description->variants[i].given->library_version && !*space->library_version;
    }
    store_results_free(results);
    return XOVER_OK;
}

xover_status tuning_create(struct session *session, const xover_kernel *kernel, struct tuning **out)
{
    struct tuning *tuning = calloc(1, sizeof *tuning);
    *out = NULL;
    if (!tuning)
        return fail_memory();
    tuning->session = session;
    xover_status status = description_create(kernel, &tuning->description);
    const struct description *description = tuning->description;
    for (size_t i = 0; status == XOVER_OK && i < description->variant_count; i++) {
        const struct variant *variant = &description->variants[i];
        tuning->variants[i] =
            (struct store_variant){backend_name(variant->given->backend), variant->given->name,
                                   variant->key, tuning->spaces[i].library_version};
        status = list_space(description, i, &tuning->spaces[i]);
    }
    for (size_t i = 0; status == XOVER_OK && i < description->series_count; i++) {
        uint64_t shape[XOVER_MAX_DIMENSIONS] = {0};
        series_shape(description, i, description->series[i].given->min_size, shape);
        tuning_modes(tuning, shape);
    }
    tuning->series_mode_count = tuning->mode_count;
    if (status == XOVER_OK)
        *out = tuning;
    else
        tuning_destroy(tuning);
    return status;
}

void tuning_destroy(struct tuning *tuning)
{
    if (!tuning)
        return;
    for (size_t i = 0; i < MAX_VARIANTS; i++) {
        free(tuning->spaces[i].schedules);
        free(tuning->spaces[i].values);
    }
    for (struct candidate *next, *candidate = tuning->candidates; candidate; candidate = next) {
        next = candidate->next;
        free(candidate->rejection);
        free(candidate);
    }
    for (size_t i = 0; i < tuning->image_count; i++)
        free((void *)tuning->images[i].data);
    free(tuning->images);
    free(tuning->timings);
    store_results_free(tuning->earlier);
    description_destroy(tuning->description);
    free(tuning);
}

struct store_kernel tuning_store_kernel(const struct tuning *tuning)
{
    const struct description *description = tuning->description;
    return (struct store_kernel){.name = description->kernel->name,
                                 .signature = description->signature,
                                 .revision = description->revision,
                                 .variants = tuning->variants,
                                 .variant_count = description->variant_count};
}

bool tuning_is_eligible(const struct tuning *tuning, size_t device, size_t variant)
{
    const struct found_device *found = &tuning->session->devices[device];
    const struct variant *checked = &tuning->description->variants[variant];
    const xover_variant *given = checked->given;
    return given->backend == found->backend && !tuning->spaces[variant].is_absent &&
           given->vector_unit <= os_vector_unit() && (!given->gpu_only || found->info.is_gpu) &&
           (!checked->needs_double || found->info.has_double);
}

size_t tuning_candidate_count(const struct tuning *tuning)
{
    size_t count = 0;
    for (const struct candidate *each = tuning->candidates; each; each = each->next)
        count++;
    return count;
}

static struct candidate *find_or_add(struct tuning *tuning, size_t device, struct schedule schedule,
                                     size_t configuration)
{
    struct candidate *candidate = tuning->candidates;
    for (; candidate; candidate = candidate->next)
        if (candidate->device == device && candidate->configuration == configuration &&
            schedule_equal(&candidate->schedule, &schedule))
            return candidate;
    candidate = malloc(sizeof *candidate);
    if (!candidate) {
        session_fail(tuning->session, fail_memory());
        return NULL;
    }
    *candidate = (struct candidate){.device = device,
                                    .schedule = schedule,
                                    .configuration = configuration,
                                    .next = tuning->candidates};
    schedule_format(tuning->description, &candidate->schedule, candidate->text);
    tuning->candidates = candidate;
    return candidate;
}

struct candidate *tuning_candidate(struct tuning *tuning, size_t device, size_t variant,
                                   size_t configuration)
{
    return find_or_add(tuning, device, tuning->spaces[variant].schedules[configuration],
                       configuration);
}

struct candidate *tuning_routed_candidate(struct tuning *tuning, const struct candidate *like,
                                          const struct route *route)
{
    struct schedule schedule = like->schedule;
    schedule.route = *route;
    return find_or_add(tuning, like->device, schedule, like->configuration);
}

struct candidate *tuning_named_candidate(struct tuning *tuning, size_t device, const char *text)
{
    for (struct candidate *candidate = tuning->candidates; candidate; candidate = candidate->next)
        if (candidate->device == device && strcmp(candidate->text, text) == 0)
            return candidate;
    struct schedule schedule;
    if (!schedule_parse(tuning->description, tuning->session->devices[device].backend, text,
                        &schedule) ||
        !tuning_is_eligible(tuning, device, schedule.variant))
        return NULL;
    const struct space *space = &tuning->spaces[schedule.variant];
    struct schedule plain = schedule;
    plain.route = (struct route){0};
    for (size_t i = 0; i < space->count; i++)
        if (schedule_equal(&space->schedules[i], &plain))
            return find_or_add(tuning, device, schedule, i);
    return NULL;
}

void tuning_reject(struct tuning *tuning, struct candidate *candidate, const char *reason)
{
    free(candidate->rejection);
    candidate->rejection = strdup(reason);
    candidate->has_passed = false;
    candidate->criteria = tuning->criteria;
    if (!candidate->rejection)
        session_fail(tuning->session, fail_memory());
}

size_t tuning_modes(struct tuning *tuning, const uint64_t *shape)
{
    size_t modes = 0;
    while (modes < tuning->mode_count &&
           !shape_same_modes(tuning->description, tuning->modes[modes], shape))
        modes++;
    if (modes == tuning->mode_count && modes < MAX_MODES)
        shape_copy_modes(tuning->description, shape, tuning->modes[tuning->mode_count++]);
    return modes;
}

struct timing *tuning_timing(const struct tuning *tuning, const struct candidate *candidate,
                             const uint64_t *shape, bool resident)
{
    for (size_t i = 0; i < tuning->timing_count; i++) {
        struct timing *timing = &tuning->timings[i];
        if (timing->candidate == candidate && timing->resident == resident &&
            memcmp(timing->shape, shape, sizeof timing->shape) == 0)
            return timing;
    }
    return NULL;
}

bool tuning_append(struct tuning *tuning, const struct timing *timing)
{
    if (tuning->timing_count == tuning->timing_capacity) {
        size_t capacity = 2 * tuning->timing_capacity + 64;
        struct timing *grown = realloc(tuning->timings, capacity * sizeof *grown);
        if (!grown) {
            session_fail(tuning->session, fail_memory());
            return false;
        }
        tuning->timings = grown;
        tuning->timing_capacity = capacity;
    }
    tuning->timings[tuning->timing_count++] = *timing;
    return true;
}

bool tuning_record(struct tuning *tuning, const struct timing *timing)
{
    struct timing *earlier =
        tuning_timing(tuning, timing->candidate, timing->shape, timing->resident);
    tuning->has_news = tuning->has_news || !timing->is_skipped;
    tuning->has_measured = tuning->has_measured || !timing->is_skipped;
    if (earlier)
        *earlier = *timing;
    return earlier || tuning_append(tuning, timing);
}

bool timing_is_usable(const struct timing *timing)
{
    return timing->time.ns > 0 && !timing->candidate->rejection;
}

bool tuning_has_time(const struct tuning *tuning, size_t device)
{
    for (size_t i = 0; i < tuning->timing_count; i++)
        if (tuning->timings[i].candidate->device == device && timing_is_usable(&tuning->timings[i]))
            return true;
    return false;
}

bool tuning_has_any_time(const struct tuning *tuning)
{
    for (size_t i = 0; i < tuning->timing_count; i++)
        if (timing_is_usable(&tuning->timings[i]))
            return true;
    return false;
}
