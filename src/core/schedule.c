/* Schedules: their text, which are legal, and which match what a user gave. */
#include "src/core/schedule.h"

#include "src/core/status.h"
#include "src/core/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 4096
}; /* more in a stored or pinned schedule is a mistake */

size_t schedule_threads(const struct description *description, const struct schedule *schedule)
{
    int index = description->variants[schedule->variant].threads_index;
    return index == NONE || schedule->parameters[index] < 1 ? 1
                                                            : (size_t)schedule->parameters[index];
}

/* One thread takes the whole range at once, except in a reduction, whose tiles fix its result. */
static bool ignores_tile(const struct variant *variant, const int64_t *parameters)
{
    return variant->given->items && variant->tile_index != NONE && !variant->given->combine &&
           parameters[variant->threads_index] == 1;
}

void schedule_format(const struct description *description, const struct schedule *schedule,
                     char text[SCHEDULE_TEXT_BYTES])
{
    const struct variant *variant = &description->variants[schedule->variant];
    snprintf(text, SCHEDULE_TEXT_BYTES, "%s", variant->given->name);
    if (variant->threads_index != NONE)
        text_append(text, SCHEDULE_TEXT_BYTES, " threads=%" PRId64,
                    schedule->parameters[variant->threads_index]);
    for (int i = 0; i < (int)variant->parameter_count; i++)
        if (i != variant->threads_index)
            text_append(text, SCHEDULE_TEXT_BYTES, " %s=%" PRId64, variant->parameters[i].name,
                        schedule->parameters[i]);
    route_format(&schedule->route, text, SCHEDULE_TEXT_BYTES);
}

static int parameter_index(const struct variant *variant, const char *name)
{
    for (size_t i = 0; i < variant->parameter_count; i++)
        if (name_is_like(name, strlen(name), variant->parameters[i].name))
            return (int)i;
    return NONE;
}

static bool sets_every_parameter(const struct schedule_pattern *pattern,
                                 const struct variant *variant)
{
    size_t count = 0;
    for (size_t i = 0; i < pattern->count; i++)
        count += parameter_index(variant, pattern->names[i]) != NONE;
    return count == variant->parameter_count;
}

bool schedule_parse(const struct description *description, xover_backend backend, const char *text,
                    struct schedule *out)
{
    struct schedule_pattern pattern;
    if (pattern_parse(text, &pattern) || !*pattern.variant)
        return false;
    for (size_t i = 0; i < description->variant_count; i++)
        if (description->variants[i].given->backend == backend &&
            pattern_complete(description, &pattern, i, NULL, 1, out) &&
            sets_every_parameter(&pattern, &description->variants[i]))
            return true;
    return false;
}

bool schedule_equal(const struct schedule *one, const struct schedule *other)
{
    return one->variant == other->variant &&
           memcmp(one->parameters, other->parameters, sizeof one->parameters) == 0 &&
           route_compare(&one->route, &other->route) == 0;
}

void schedule_variables(const struct description *description, const struct schedule *schedule,
                        const uint64_t *shape, int64_t variables[VARIABLE_COUNT])
{
    for (size_t i = 0; i < description->dimension_count; i++)
        variables[i] = (int64_t)shape[i];
    memcpy(variables + XOVER_MAX_DIMENSIONS, schedule->parameters, sizeof schedule->parameters);
    if (!description->variants[schedule->variant].given->takes_slices)
        return;
    int64_t slices = formula_value(&description->slices, variables, 0);
    variables[SLICE_BEGIN] = 0;
    variables[SLICE_END] = slices > 0 ? slices : INT64_MAX;
}

bool schedule_accepts(const struct description *description, const struct schedule *schedule,
                      const uint64_t *shape)
{
    const struct formula *accepts = &description->variants[schedule->variant].accepts;
    if (!accepts->steps)
        return true;
    int64_t variables[VARIABLE_COUNT];
    schedule_variables(description, schedule, shape, variables);
    return formula_holds(accepts, variables);
}

size_t schedule_thread_values(size_t cores, int64_t values[MAX_PARAMETER_VALUES])
{
    size_t count = 0;
    cores = cores < 1 ? 1 : cores > MAX_THREADS ? MAX_THREADS : cores;
    for (size_t threads = 1; threads < cores; threads *= 2)
        values[count++] = (int64_t)threads;
    values[count++] = (int64_t)cores;
    return count;
}

/* Counts through every combination of some lists of values, the first list fastest. */
struct odometer {
    size_t count;
    const int64_t *values[XOVER_MAX_PARAMETERS];
    size_t lengths[XOVER_MAX_PARAMETERS], places[XOVER_MAX_PARAMETERS];
    struct schedule schedule;
};

static void odometer_start(struct odometer *odometer, const struct description *description,
                           size_t index)
{
    const struct variant *variant = &description->variants[index];
    *odometer = (struct odometer){.count = variant->parameter_count, .schedule.variant = index};
    for (size_t i = 0; i < odometer->count; i++) {
        odometer->values[i] = variant->parameters[i].values;
        odometer->lengths[i] = variant->parameters[i].value_count;
    }
}

static const struct schedule *odometer_read(struct odometer *odometer)
{
    for (size_t i = 0; i < odometer->count; i++)
        odometer->schedule.parameters[i] = odometer->values[i][odometer->places[i]];
    return &odometer->schedule;
}

static bool odometer_advance(struct odometer *odometer)
{
    for (size_t i = 0; i < odometer->count; i++) {
        if (++odometer->places[i] < odometer->lengths[i])
            return true;
        odometer->places[i] = 0;
    }
    return false;
}

/* Whether an earlier tile makes a legal schedule that runs the same way. */
static bool repeats_earlier(const struct variant *variant, const struct odometer *odometer)
{
    if (!ignores_tile(variant, odometer->schedule.parameters))
        return false;
    struct schedule earlier = odometer->schedule;
    for (size_t i = 0; i < odometer->places[variant->tile_index]; i++) {
        earlier.parameters[variant->tile_index] = odometer->values[variant->tile_index][i];
        if (formula_holds(&variant->constraint, earlier.parameters))
            return true;
    }
    return false;
}

/* Counts no further than one past the limit; `out` may be NULL. */
static size_t list_schedules(const struct description *description, size_t index, size_t cores,
                             struct schedule *out)
{
    const struct variant *variant = &description->variants[index];
    int64_t threads[MAX_PARAMETER_VALUES];
    struct odometer odometer;
    odometer_start(&odometer, description, index);
    if (variant->given->items) {
        odometer.values[variant->threads_index] = threads;
        odometer.lengths[variant->threads_index] = schedule_thread_values(cores, threads);
    }
    size_t count = 0;
    do {
        const struct schedule *schedule = odometer_read(&odometer);
        if (!formula_holds(&variant->constraint, schedule->parameters) ||
            repeats_earlier(variant, &odometer))
            continue;
        if (out)
            out[count] = *schedule;
        count++;
    } while (count <= MAX_CONFIGURATIONS && odometer_advance(&odometer));
    return count;
}

xover_status schedule_enumerate(const struct description *description, size_t variant, size_t cores,
                                struct schedule **out, size_t *count)
{
    const xover_variant *given = description->variants[variant].given;
    *out = NULL;
    *count = 0;
    size_t found = list_schedules(description, variant, cores, NULL);
    if (found == 0)
        return fail(XOVER_ERROR_DESCRIPTION, "%s: the constraint of %s, %s, leaves no schedule",
                    description->kernel->name, given->name, given->constraint);
    if (found > MAX_CONFIGURATIONS)
        return fail(XOVER_ERROR_DESCRIPTION,
                    "%s: %s has more than %d schedules; give it fewer values or a constraint",
                    description->kernel->name, given->name, MAX_CONFIGURATIONS);
    *out = malloc(found * sizeof **out);
    if (!*out)
        return fail_memory();
    *count = list_schedules(description, variant, cores, *out);
    return XOVER_OK;
}

static bool copy_name(char out[MAX_NAME_LENGTH + 1], const char *name, size_t length)
{
    if (length > MAX_NAME_LENGTH)
        return false;
    memcpy(out, name, length);
    out[length] = '\0';
    return true;
}

xover_status pattern_parse(const char *text, struct schedule_pattern *out)
{
    out->variant[0] = '\0';
    out->count = 0;
    const char *at = text ? skip_spaces(text) : "";
    size_t length = name_length(at);
    if (*skip_spaces(at + length) != '=' && copy_name(out->variant, at, length))
        at = skip_spaces(at + length);
    while (*at) {
        const char *name = at;
        if (out->count == MAX_SETTINGS || !read_setting(&at, &length, &out->values[out->count]) ||
            !copy_name(out->names[out->count], name, length))
            return fail(XOVER_ERROR_ARGUMENT,
                        "the schedule \"%.128s\" is not like \"avx2 threads=2 tile=4096\", from "
                        "\"%.24s\" on",
                        text, name);
        for (size_t i = 0; i < out->count; i++)
            if (name_is_like(name, length, out->names[i]))
                return fail(XOVER_ERROR_ARGUMENT, "the schedule \"%.128s\" sets %s twice", text,
                            out->names[i]);
        out->count++;
    }
    return XOVER_OK;
}

static bool names_variant(const struct schedule_pattern *pattern, const struct variant *variant)
{
    return !*pattern->variant ||
           name_is_like(pattern->variant, strlen(pattern->variant), variant->given->name);
}

bool pattern_matches(const struct description *description, const struct schedule_pattern *pattern,
                     const struct schedule *schedule)
{
    const struct variant *variant = &description->variants[schedule->variant];
    struct route route = {0};
    for (size_t i = 0; i < pattern->count; i++) {
        int index = parameter_index(variant, pattern->names[i]);
        if (index == NONE ? variant->given->backend == XOVER_CPU ||
                                !route_set(&route, pattern->names[i], pattern->values[i])
                          : schedule->parameters[index] != pattern->values[i])
            return false;
    }
    bool is_empty = !*pattern->variant && !pattern->count;
    return names_variant(pattern, variant) &&
           (is_empty || route_compare(&route, &schedule->route) == 0);
}

bool pattern_set_route(const struct description *description,
                       const struct schedule_pattern *pattern, struct schedule *schedule)
{
    for (size_t i = 0; i < pattern->count; i++)
        if (parameter_index(&description->variants[schedule->variant], pattern->names[i]) == NONE)
            route_set(&schedule->route, pattern->names[i], pattern->values[i]);
    return pattern_matches(description, pattern, schedule);
}

static bool has_value(const struct parameter *parameter, int64_t value)
{
    if (!parameter->values)
        return value >= 1 && value <= MAX_THREADS;
    for (size_t i = 0; i < parameter->value_count; i++)
        if (parameter->values[i] == value)
            return true;
    return false;
}

bool pattern_complete(const struct description *description, const struct schedule_pattern *pattern,
                      size_t variant, const uint64_t *shape, size_t threads, struct schedule *out)
{
    return pattern_complete_if(description, pattern, variant, shape, threads, NULL, out);
}

bool pattern_complete_if(const struct description *description,
                         const struct schedule_pattern *pattern, size_t variant,
                         const uint64_t *shape, size_t threads,
                         const struct schedule_filter *filter, struct schedule *out)
{
    const struct variant *compiled = &description->variants[variant];
    if (!names_variant(pattern, compiled))
        return false;
    /* The last two are for a constraint that refuses the threads asked for. */
    const int64_t thread_values[] = {(int64_t)threads, 1, 2};
    struct odometer odometer;
    odometer_start(&odometer, description, variant);
    if (compiled->given->items) {
        odometer.values[compiled->threads_index] = thread_values;
        odometer.lengths[compiled->threads_index] = XOVER_COUNT(thread_values);
    }
    for (size_t i = 0; i < pattern->count; i++) {
        int index = parameter_index(compiled, pattern->names[i]);
        if (index == NONE && compiled->given->backend != XOVER_CPU &&
            route_set(&odometer.schedule.route, pattern->names[i], pattern->values[i]))
            continue;
        if (index == NONE || !has_value(&compiled->parameters[index], pattern->values[i]))
            return false;
        odometer.values[index] = &pattern->values[i];
        odometer.lengths[index] = 1;
    }
    do {
        *out = *odometer_read(&odometer);
        if (formula_holds(&compiled->constraint, out->parameters) &&
            (!shape || schedule_accepts(description, out, shape)) &&
            (!filter || filter->passes(filter->user, out)))
            return true;
    } while (odometer_advance(&odometer));
    return false;
}
