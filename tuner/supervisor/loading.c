/* Takes in the results of earlier calibrations, and finds what they leave to be measured. */
#include "tuner/supervisor/tuning.h"

#include <math.h>

static void load_verdict(struct tuning *tuning, const struct store_verdict *verdict)
{
    struct candidate *candidate =
        tuning_named_candidate(tuning, verdict->device, verdict->schedule);
    if (!candidate)
        return;
    candidate->has_passed = true;
    candidate->startup_ns = verdict->startup_ns;
    if (verdict->rejection)
        tuning_reject(tuning, candidate, verdict->rejection);
    candidate->criteria = verdict->criteria;
}

/* A timing counts only together with its candidate's verdict. */
static void load_timing(struct tuning *tuning, const struct store_timing *stored)
{
    struct timing timing = {.candidate =
                                tuning_named_candidate(tuning, stored->device, stored->schedule),
                            .resident = stored->resident,
                            .outcome = stored->time.ns > 0 ? PLAN_TIMED : PLAN_CANNOT_RUN,
                            .time = stored->time};
    if (!timing.candidate || (stored->time.ns > 0 && !timing.candidate->has_passed) ||
        shape_parse(tuning->description, stored->shape, timing.shape) != XOVER_OK ||
        shape_bytes(tuning->description, timing.shape, &timing.size) < 0)
        return;
    timing.modes = tuning_modes(tuning, timing.shape);
    if (timing.modes < MAX_MODES)
        tuning_append(tuning, &timing);
}

xover_status tuning_load(struct tuning *tuning, bool force)
{
    struct session *session = tuning->session;
    struct store_kernel kernel = tuning_store_kernel(tuning);
    os_delay_forks();
    struct store_results *earlier = store_load(session->store, &kernel, session->options.profile);
    os_allow_forks();
    if (!earlier)
        return fail(XOVER_ERROR_DATABASE, "%s", store_error(session->store));
    tuning->earlier = earlier;
    bool has_new_conditions = tuning_has_new_conditions(tuning);
    tuning->replaces_all = force || has_new_conditions;
    for (size_t i = 0; i < earlier->verdict_count; i++)
        if (!force || !session->devices[earlier->verdicts[i].device].is_measured)
            load_verdict(tuning, &earlier->verdicts[i]);
    for (size_t i = 0; i < earlier->timing_count && !has_new_conditions; i++)
        if (!force || !session->devices[earlier->timings[i].device].is_measured)
            load_timing(tuning, &earlier->timings[i]);
    if (tuning_was_busy(tuning) || tuning_has_verdict_aged(tuning, VERDICT_UNDATED) ||
        tuning_lacks_routes(tuning))
        earlier->is_settled = false;
    return session_status(session);
}

bool tuning_has_new_conditions(const struct tuning *tuning)
{
    const xover_calibrate_options *options = &tuning->session->options;
    const struct store_results *earlier = tuning->earlier;
    return earlier->is_published &&
           (earlier->profile.cold != options->cold ||
            fabs(earlier->profile.interval_ns - options->interval_s * 1e9) >= 1);
}

/* Whether the variant was tried on the device, with all the threads that it may have now. */
static bool was_variant_tried(const struct tuning *tuning, size_t device, size_t variant)
{
    const struct space *space = &tuning->spaces[variant];
    size_t most_threads =
        schedule_threads(tuning->description, &space->schedules[space->count - 1]);
    for (const struct candidate *each = tuning->candidates; each; each = each->next)
        if (each->device == device && each->schedule.variant == variant &&
            route_is_plain(&each->schedule.route) &&
            (each->rejection ||
             schedule_threads(tuning->description, &each->schedule) >= most_threads))
            return true;
    return false;
}

/* The planner takes a shape as searched once any of a device's times there is more than a glance.
 */
void tuning_reopen_device(struct tuning *tuning, size_t device)
{
    for (size_t i = 0; i < tuning->timing_count; i++)
        if (tuning->timings[i].candidate->device == device)
            tuning->timings[i].time.effort = EFFORT_GLANCE;
}

void tuning_reopen(struct tuning *tuning)
{
    for (size_t device = 0; device < tuning->session->device_count; device++) {
        bool has_news = false;
        for (size_t i = 0; i < tuning->description->variant_count; i++)
            has_news |=
                tuning_is_eligible(tuning, device, i) && !was_variant_tried(tuning, device, i);
        if (has_news && tuning->session->devices[device].is_measured)
            tuning_reopen_device(tuning, device);
    }
    tuning_verify_again(tuning);
    tuning_time_again(tuning);
}
