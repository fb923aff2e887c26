/* Puts a kernel to the planner as a problem, and has its batches measured. */
#include "tuner/supervisor/tuning.h"

#include "src/core/hash.h"
#include "tuner/supervisor/scatter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of one call's arrays. With a device's copies and its compiler, a worker stays under 2 GB. */
static const double MOST_SERIES_BYTES = 800 << 20;

/* How far a series' end is drawn in at a time, until it fits. */
static const double REACH_STEP = 0.5;

struct series_link {
    const struct description *description;
    size_t index;
};

struct planning {
    struct tuning *tuning;
    struct plan *plan;
    struct plan_group groups[SNAPSHOT_MAX_DEVICES * MAX_VARIANTS];
    size_t variants[SNAPSHOT_MAX_DEVICES * MAX_VARIANTS]; /* of each group */
    size_t group_count;
    struct plan_series series[XOVER_MAX_SERIES];
    struct series_link links[XOVER_MAX_SERIES];
    struct plan_shape *shapes;
    size_t shape_count;
};

/* A built-in series may go on to this many times its end. An author's end is a limit. */
static const double LONGEST_EXTENSION = 64;

static double reach_from(const struct description *description, size_t series, double size)
{
    const xover_series *given = description->series[series].given;
    double limit_bytes = fmin(MOST_SERIES_BYTES, (double)os_available_memory_bytes() / 2);
    while (size > (double)given->min_size) {
        uint64_t shape[XOVER_MAX_DIMENSIONS] = {0};
        if (series_shape(description, series, (uint64_t)fmin(size, 0x1p62), shape)) {
            double bytes = shape_bytes(description, shape, NULL);
            if (bytes >= 0 && bytes <= limit_bytes)
                return size;
        }
        size = floor(size * REACH_STEP);
    }
    return (double)given->min_size;
}

double series_reach(const struct description *description, size_t series)
{
    return reach_from(description, series, (double)description->series[series].given->max_size);
}

static double extended_reach(const struct description *description, size_t series)
{
    bool is_built_in = !strchr(description->kernel->name, '.');
    double end = (double)description->series[series].given->max_size;
    return is_built_in ? reach_from(description, series, LONGEST_EXTENSION * end) : 0;
}

static struct surface_shape without_modes(const struct description *description,
                                          const uint64_t *shape)
{
    struct surface_shape out = {.size = 0};
    for (size_t i = 0; i < description->axis_count; i++)
        out.dimensions[i] = shape[description->axes[i]];
    shape_bytes(description, shape, &out.size);
    return out;
}

static void shape_at(void *user, double size, struct surface_shape *out)
{
    const struct series_link *link = user;
    uint64_t shape[XOVER_MAX_DIMENSIONS] = {0};
    series_shape(link->description, link->index, (uint64_t)round(fmin(size, 0x1p62)), shape);
    *out = without_modes(link->description, shape);
    out->size = out->size > 0 ? out->size : size;
}

struct candidate *planning_candidate(struct planning *planning, struct plan_candidate candidate)
{
    return tuning_candidate(planning->tuning, planning->groups[candidate.group].device,
                            planning->variants[candidate.group], candidate.configuration);
}

static bool is_entered(const struct timing *timings, size_t count, struct timing like)
{
    for (size_t i = 0; i < count; i++)
        if (timings[i].candidate == like.candidate && timings[i].resident == like.resident)
            return true;
    return false;
}

static bool measure(void *user, const struct plan_shape *at, struct plan_entry *entries,
                    size_t count, enum effort effort)
{
    struct planning *planning = user;
    struct tuning *tuning = planning->tuning;
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    memcpy(shape, tuning->modes[at->modes], sizeof shape);
    for (size_t i = 0; i < tuning->description->axis_count; i++)
        shape[tuning->description->axes[i]] = at->shape.dimensions[i];
    struct timing timings[MAX_ENTRIES];
    for (size_t i = 0; i < count; i++) {
        timings[i] =
            (struct timing){.candidate = planning_candidate(planning, entries[i].candidate),
                            .resident = entries[i].resident};
        if (!timings[i].candidate)
            return false;
    }
    /* The cost model has no use for a device's time with transfers unless it has the one without.
     */
    size_t timing_count = count;
    for (size_t i = 0; i < count; i++) {
        struct timing resident = {.candidate = timings[i].candidate, .resident = true};
        if (resident.candidate->device != 0 && !is_entered(timings, timing_count, resident) &&
            !tuning_timing(tuning, resident.candidate, shape, true))
            timings[timing_count++] = resident;
    }
    bool goes_on = tuning_run_batch(tuning, shape, timings, timing_count, effort);
    for (size_t i = 0; i < count; i++) {
        entries[i].outcome = timings[i].outcome;
        entries[i].time = timings[i].time;
    }
    return goes_on;
}

static double elapsed_s(void *user)
{
    return session_elapsed_s(((struct planning *)user)->tuning->session);
}

static double left_s(void *user)
{
    return session_left_s(((struct planning *)user)->tuning->session);
}

static void list_groups(struct planning *planning, enum scope scope)
{
    const struct tuning *tuning = planning->tuning;
    const struct session *session = tuning->session;
    for (size_t device = 0; device < (scope == SCOPE_CPU ? 1 : session->device_count); device++) {
        if (session->devices[device].first_twin != device ||
            (scope == SCOPE_MEASURED && !session->devices[device].is_measured))
            continue;
        for (size_t i = 0; i < tuning->description->variant_count; i++) {
            if (!tuning_is_eligible(tuning, device, i))
                continue;
            planning->variants[planning->group_count] = i;
            planning->groups[planning->group_count++] = (struct plan_group){
                .device = device,
                .is_cpu = device == 0,
                .parameter_count = tuning->description->variants[i].parameter_count,
                .configuration_count = tuning->spaces[i].count,
                .values = tuning->spaces[i].values};
        }
    }
}

static void list_series(struct planning *planning)
{
    const struct description *description = planning->tuning->description;
    for (size_t i = 0; i < description->series_count; i++) {
        uint64_t min_size = description->series[i].given->min_size;
        uint64_t shape[XOVER_MAX_DIMENSIONS] = {0};
        series_shape(description, i, min_size, shape);
        planning->links[i] = (struct series_link){description, i};
        planning->series[i] = (struct plan_series){.shape_at = shape_at,
                                                   .user = &planning->links[i],
                                                   .min_size = (double)min_size,
                                                   .max_size = series_reach(description, i),
                                                   .reach_size = extended_reach(description, i),
                                                   .modes = tuning_modes(planning->tuning, shape)};
    }
}

static void list_scattered_shapes(struct planning *planning)
{
    const struct tuning *tuning = planning->tuning;
    size_t place = 0;
    for (size_t modes = 0; modes < tuning->series_mode_count; modes++) {
        uint64_t shape[XOVER_MAX_DIMENSIONS];
        memcpy(shape, tuning->modes[modes], sizeof shape);
        for (size_t i = 0;
             i < SCATTERED_SHAPES && next_scattered_shape(tuning->description, &place, shape); i++)
            planning->shapes[planning->shape_count++] =
                (struct plan_shape){modes, without_modes(tuning->description, shape)};
    }
}

static bool list_shapes(struct planning *planning)
{
    struct tuning *tuning = planning->tuning;
    const xover_calibrate_options *options = &tuning->session->options;
    planning->shapes = calloc(options->shape_count + XOVER_MAX_SERIES * SCATTERED_SHAPES,
                              sizeof *planning->shapes);
    for (size_t i = 0; planning->shapes && i < options->shape_count; i++) {
        const xover_extra_shape *extra = &options->shapes[i];
        if (extra->kernel != tuning->description->kernel)
            continue;
        size_t modes = tuning_modes(tuning, extra->shape);
        if (modes < MAX_MODES)
            planning->shapes[planning->shape_count++] =
                (struct plan_shape){modes, without_modes(tuning->description, extra->shape)};
    }
    if (planning->shapes && has_scattered_shapes(tuning->description))
        list_scattered_shapes(planning);
    return planning->shapes != NULL;
}

static bool locate(const struct planning *planning, const struct candidate *candidate,
                   struct plan_candidate *out)
{
    *out = (struct plan_candidate){0, candidate->configuration};
    for (; route_is_plain(&candidate->schedule.route) && out->group < planning->group_count;
         out->group++)
        if (planning->groups[out->group].device == candidate->device &&
            planning->variants[out->group] == candidate->schedule.variant)
            return true;
    return false;
}

static struct plan_known *list_known(const struct planning *planning, size_t *count)
{
    const struct tuning *tuning = planning->tuning;
    size_t capacity = tuning->timing_count + tuning_candidate_count(tuning) + 1;
    struct plan_known *known = calloc(capacity, sizeof *known);
    if (!known)
        return NULL;
    for (size_t i = 0; i < tuning->timing_count; i++) {
        const struct timing *timing = &tuning->timings[i];
        struct plan_entry entry = {
            .resident = timing->resident, .outcome = timing->outcome, .time = timing->time};
        if (!timing->candidate->rejection && locate(planning, timing->candidate, &entry.candidate))
            known[(*count)++] = (struct plan_known){
                {timing->modes, without_modes(tuning->description, timing->shape)}, entry};
    }
    for (const struct candidate *each = tuning->candidates; each; each = each->next)
        if (each->rejection && locate(planning, each, &known[*count].entry.candidate))
            known[(*count)++].entry.outcome = PLAN_REJECTED;
    return known;
}

struct planning *planning_create(struct tuning *tuning, enum scope scope)
{
    struct planning *planning = calloc(1, sizeof *planning);
    struct plan_known *known = NULL;
    size_t known_count = 0;
    if (planning) {
        planning->tuning = tuning;
        list_groups(planning, scope);
        list_series(planning);
        known = list_shapes(planning) ? list_known(planning, &known_count) : NULL;
    }
    if (known) {
        struct plan_problem problem = {.dimension_count = tuning->description->axis_count,
                                       .groups = planning->groups,
                                       .group_count = planning->group_count,
                                       .series = planning->series,
                                       .series_count = tuning->description->series_count,
                                       .shapes = planning->shapes,
                                       .shape_count = planning->shape_count,
                                       .known = known,
                                       .known_count = known_count,
                                       .seed = hash_text(0, tuning->description->kernel->name)};
        planning->plan =
            plan_create(&problem, &(struct plan_measurer){measure, elapsed_s, left_s, planning});
    }
    free(known);
    if (planning && planning->plan)
        return planning;
    planning_destroy(planning);
    session_fail(tuning->session, fail_memory());
    return NULL;
}

void planning_destroy(struct planning *planning)
{
    if (!planning)
        return;
    plan_destroy(planning->plan);
    free(planning->shapes);
    free(planning);
}

struct plan *planning_plan(const struct planning *planning)
{
    return planning->plan;
}
