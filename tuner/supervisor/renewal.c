/* Renews earlier results in place: verdicts reached by other criteria, and timings from a busy
 * machine. Each stays in use until something better has replaced it. */
#include "tuner/supervisor/tuning.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUSY_BATCHES_IN_A_ROW = 3 /* after which the machine is taken to be busy still */
};

/* A quiet machine has moments of load too, and must not be timed again at every calibration. */
static const double TOLERATED_BUSY_PART = 0.05;

static bool is_measured(const struct tuning *tuning, const struct candidate *candidate)
{
    return tuning->session->devices[candidate->device].is_measured;
}

/* Half of a budget is kept for the kernels that have no results at all. */
static bool may_renew(struct tuning *tuning)
{
    struct session *session = tuning->session;
    return !*tuning->failure && session_may_go_on(session) &&
           session_left_s(session) > session->options.budget_s / 2;
}

enum verdict_age verdict_age(const struct tuning *tuning, const struct candidate *candidate)
{
    if ((!candidate->has_passed && !candidate->rejection) || !tuning->criteria ||
        candidate->criteria == tuning->criteria)
        return VERDICT_CURRENT;
    return candidate->criteria ? VERDICT_STALE : VERDICT_UNDATED;
}

bool tuning_has_verdict_aged(const struct tuning *tuning, enum verdict_age age)
{
    for (const struct candidate *each = tuning->candidates; each; each = each->next)
        if (is_measured(tuning, each) && verdict_age(tuning, each) == age)
            return true;
    return false;
}

/* From a reason such as "at n=2053, unaligned: ..." or "at n=200000: crashed". */
static bool find_failing_shape(const struct description *description, const char *reason,
                               uint64_t *shape)
{
    static const char OPENING[] = "at ";
    if (strncmp(reason, OPENING, strlen(OPENING)) != 0)
        return false;
    char text[SHAPE_TEXT_BYTES] = "";
    reason += strlen(OPENING);
    text_append(text, sizeof text, "%.*s", (int)strcspn(reason, ",:"), reason);
    return shape_parse(description, text, shape) == XOVER_OK &&
           shape_bytes(description, shape, NULL) >= 0;
}

/* A fault that showed only at a large shape would get past verification, so the candidate is also
 * run at the shape that it failed at. That may lie on no series, so its time is not kept. */
static bool is_cleared(struct tuning *tuning, struct candidate *candidate, const char *reason,
                       const uint64_t *first_shape)
{
    uint64_t shape[XOVER_MAX_DIMENSIONS] = {0};
    if (!tuning_verify(tuning, candidate, first_shape) || !candidate->has_passed)
        return false;
    if (!find_failing_shape(tuning->description, reason, shape))
        return true;
    size_t timing_count = tuning->timing_count;
    struct timing timing = {.candidate = candidate};
    bool is_run = tuning_run_batch(tuning, shape, &timing, 1, EFFORT_GLANCE);
    tuning->timing_count = timing_count;
    return is_run && candidate->has_passed;
}

static void retry_rejected(struct tuning *tuning, struct candidate *candidate,
                           const uint64_t *first_shape)
{
    char *reason = candidate->rejection;
    uint64_t criteria = candidate->criteria;
    candidate->rejection = NULL;
    if (is_cleared(tuning, candidate, reason, first_shape) || candidate->rejection) {
        free(reason);
        return;
    }
    candidate->rejection = reason;
    candidate->has_passed = false;
    candidate->criteria = criteria;
}

/* Its timings say which modes it has been let run with. */
static void retry_passed(struct tuning *tuning, struct candidate *candidate,
                         const uint64_t *first_shape)
{
    uint64_t criteria = candidate->criteria;
    bool is_done = tuning_verify(tuning, candidate, first_shape);
    for (size_t i = 0; is_done && i < tuning->timing_count; i++)
        if (tuning->timings[i].candidate == candidate && timing_is_usable(&tuning->timings[i]))
            is_done = tuning_verify(tuning, candidate, tuning->timings[i].shape);
    if (!is_done && !candidate->rejection)
        candidate->criteria = criteria;
}

/* The smallest at which the candidate was timed, and so is known to run; else a series' first. */
static void find_first_shape(const struct tuning *tuning, const struct candidate *candidate,
                             uint64_t *shape)
{
    const struct timing *smallest = NULL;
    for (const struct timing *timing = tuning->timings;
         timing < tuning->timings + tuning->timing_count; timing++)
        if (timing->candidate == candidate && timing_is_usable(timing) &&
            (!smallest || timing->size < smallest->size))
            smallest = timing;
    if (smallest)
        memcpy(shape, smallest->shape, sizeof smallest->shape);
    else
        series_shape(tuning->description, 0, tuning->description->series[0].given->min_size, shape);
}

void tuning_verify_again(struct tuning *tuning)
{
    for (struct candidate *each = tuning->candidates; each; each = each->next) {
        if (verdict_age(tuning, each) == VERDICT_CURRENT || !is_measured(tuning, each) ||
            !may_renew(tuning))
            continue;
        uint64_t shape[XOVER_MAX_DIMENSIONS] = {0};
        find_first_shape(tuning, each, shape);
        bool had_passed = each->has_passed;
        if (had_passed)
            retry_passed(tuning, each, shape);
        else
            retry_rejected(tuning, each, shape);
        if (each->has_passed != had_passed)
            tuning_reopen_device(tuning, each->device);
        tuning->has_news = tuning->has_measured = true;
    }
}

static bool is_due(const struct tuning *tuning, const struct timing *timing)
{
    return timing->time.is_busy && timing_is_usable(timing) &&
           is_measured(tuning, timing->candidate);
}

bool tuning_was_busy(const struct tuning *tuning)
{
    double usable = 0, busy = 0;
    for (size_t i = 0; i < tuning->timing_count; i++) {
        usable += timing_is_usable(&tuning->timings[i]);
        busy += is_due(tuning, &tuning->timings[i]);
    }
    return busy > TOLERATED_BUSY_PART * usable;
}

/* Takes a glance at the shape of the timing at `first`, which the planner then refines as it would
 * any first result. False if the machine was busy again, and the earlier timings stand. */
static bool time_shape_again(struct tuning *tuning, size_t first)
{
    struct timing timings[MAX_ENTRIES];
    struct timing earlier[MAX_ENTRIES];
    size_t places[MAX_ENTRIES], count = 0;
    for (size_t i = first; i < tuning->timing_count && count < MAX_ENTRIES; i++) {
        const struct timing *timing = &tuning->timings[i];
        if (!is_due(tuning, timing) ||
            memcmp(timing->shape, tuning->timings[first].shape, sizeof timing->shape) != 0)
            continue;
        timings[count] = earlier[count] = *timing;
        places[count++] = i;
    }
    if (count == 0)
        return true;
    tuning_run_batch(tuning, earlier[0].shape, timings, count, EFFORT_GLANCE);
    bool is_quiet = true;
    for (size_t i = 0; i < count; i++) {
        struct timing *timing = &tuning->timings[places[i]];
        if (!timing->time.is_busy)
            continue;
        *timing = earlier[i];
        is_quiet = false;
    }
    return is_quiet;
}

void tuning_time_again(struct tuning *tuning)
{
    size_t busy_batches = 0, count = tuning_was_busy(tuning) ? tuning->timing_count : 0;
    for (size_t i = 0; i < count && busy_batches < BUSY_BATCHES_IN_A_ROW; i++)
        if (is_due(tuning, &tuning->timings[i]) && may_renew(tuning))
            busy_batches = time_shape_again(tuning, i) ? 0 : busy_batches + 1;
}
