/* Runs one heat: has its entrants verified and timed, and deals with those that kill the worker. */
#include "tuner/supervisor/tuning.h"

#include "tuner/os/host.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    /* A variant whose first schedules all hang would cost a deadline for each of the others. */
    HANGS_BEFORE_GIVING_UP = 2,
    /* A death that is no candidate's fault may be an earlier one's doing, so a new worker tries. */
    ATTEMPTS = 2,
    MOST_REPEATS = 2
};

/* Other programs take this share of the cores, or the clock drifts this far within a heat. */
static const double BUSY_SHARE = 0.25;
static const double DRIFT = 0.1;

/* The load is read a few times a second, so a reading is also about the heats just before it. */
static const double LOAD_LAG_S = 0.25;

/* A disturbed heat is repeated after a pause, but a machine that is always busy must still be
 * calibrated: repeats get this much time in all, plus this part of the time so far. */
static const double BUSY_PAUSE_NS = 0.25e9;
static const double REPEAT_ALLOWANCE_S = 0.1;
static const double REPEAT_PART = 0.08;

struct heat {
    struct tuning *tuning;
    struct session *session;
    struct timing at; /* the shape and the effort */
    double bytes;
    char shape_text[SHAPE_TEXT_BYTES];
    struct entrant *entrants;
    size_t count;
    struct entrant *sent[MAX_ENTRIES]; /* as the request's entries */
    int mishaps;
};

struct request_entry tuning_request_entry(const struct tuning *tuning,
                                          const struct candidate *candidate)
{
    const struct session *session = tuning->session;
    const struct found_device *device = &session->devices[candidate->device];
    struct request_entry entry = {.schedule = candidate->schedule};
    memcpy(entry.device, device->label, LABEL_BYTES);
    if (device->info.shares_host_memory)
        entry.max_device_bytes = (uint64_t)(2 * session->shared_limit_bytes);
    return entry;
}

static struct timing timing_of(const struct heat *heat, const struct entrant *entrant)
{
    struct timing timing = heat->at;
    timing.candidate = entrant->candidate;
    timing.resident = entrant->resident;
    timing.answer = entrant->answer;
    return timing;
}

static void record(struct heat *heat, struct entrant *entrant, bool is_skipped, bool is_busy)
{
    entrant->outcome = entrant->answer.median_ns > 0 ? PLAN_TIMED : PLAN_CANNOT_RUN;
    struct timing timing = timing_of(heat, entrant);
    timing.is_skipped = is_skipped;
    timing.is_busy = is_busy && entrant->outcome == PLAN_TIMED;
    timing.taken_s = session_elapsed_s(heat->session);
    if (entrant->candidate && timing.modes < MAX_MODES)
        tuning_record(heat->tuning, &timing);
}

/* An earlier answer stands; otherwise the shape stays unmeasured. */
static void skip(struct heat *heat, struct entrant *entrant)
{
    const struct timing *earlier =
        tuning_timing(heat->tuning, entrant->candidate, heat->at.shape, entrant->resident);
    entrant->answer = earlier ? earlier->answer : (struct answer){0};
    record(heat, entrant, !earlier || earlier->is_skipped, earlier && earlier->is_busy);
}

static void skip_for_memory(struct heat *heat, struct entrant *entrant)
{
    const struct candidate *candidate = entrant->candidate;
    if (!heat->session->has_noticed_memory)
        session_notice(heat->session, "%s: %s is too large for the memory of %s; it is left out",
                       heat->tuning->description->kernel->name, heat->shape_text,
                       heat->session->devices[candidate ? candidate->device : 0].label);
    heat->session->has_noticed_memory = true;
    skip(heat, entrant);
}

/* The user hears of a variant's first rejection; `rejections` has them all. */
static void reject(struct heat *heat, struct entrant *entrant, const char *reason)
{
    struct tuning *tuning = heat->tuning;
    struct candidate *candidate = entrant->candidate;
    if (!candidate) {
        text_append(tuning->failure, MESSAGE_BYTES, "the dispatched call failed: %s", reason);
        return;
    }
    bool is_first = true;
    for (const struct candidate *other = tuning->candidates; other; other = other->next)
        if (other->rejection && other->device == candidate->device &&
            other->schedule.variant == candidate->schedule.variant)
            is_first = false;
    tuning_reject(tuning, candidate, reason);
    tuning->has_news = tuning->has_measured = true;
    if (is_first)
        session_notice(heat->session, "%s: rejected %s %s: %.*s", tuning->description->kernel->name,
                       heat->session->devices[candidate->device].label, candidate->text,
                       (int)strcspn(reason, "\n"), reason);
}

static void give_up(struct heat *heat, const char *cause)
{
    for (size_t i = 0; i < heat->session->request.entry_count; i++) {
        const struct candidate *candidate = heat->sent[i]->candidate;
        if (candidate && candidate->device != 0) {
            session_drop_device(heat->session, candidate->device, cause);
            heat->mishaps = 0;
            return;
        }
    }
    text_append(heat->tuning->failure, MESSAGE_BYTES, "at %s, the worker failed: %s",
                heat->shape_text, cause);
}

/* Deals with a request that did not succeed, so that trying again makes progress. */
static void assign_blame(struct heat *heat, enum outcome outcome)
{
    const struct session *session = heat->session;
    const struct death *death = &session->death;
    bool has_died = outcome == OUTCOME_DIED;
    int entry = has_died ? death->entry : session->reply.culprit;
    const char *cause = session_cause(session, outcome);
    size_t count = session->request.entry_count;
    if (has_died ? death->was_killed : session->reply.status == XOVER_ERROR_MEMORY) {
        bool is_again = ++heat->mishaps >= ATTEMPTS;
        for (size_t i = 0; is_again && i < count; i++)
            skip_for_memory(heat, heat->sent[i]);
    } else if (has_died && death->step == STEP_REFERENCE) {
        text_append(heat->tuning->failure, MESSAGE_BYTES,
                    "its reference or its input generator %s; if they cannot take every shape, "
                    "say so in `requirement`",
                    cause);
    } else if (entry >= 0 && (size_t)entry < count) {
        char reason[MESSAGE_BYTES] = "";
        if (session->request.kind == REQUEST_MEASURE)
            text_append(reason, sizeof reason, "at %s: ", heat->shape_text);
        text_append(reason, sizeof reason, "%s", cause);
        if (heat->sent[entry]->candidate)
            heat->sent[entry]->candidate->has_hung = has_died && death->has_hung;
        reject(heat, heat->sent[entry], reason);
    } else if (++heat->mishaps >= ATTEMPTS) {
        give_up(heat, cause);
    }
}

static bool is_waiting(struct heat *heat, struct entrant *entrant)
{
    const struct candidate *candidate = entrant->candidate;
    if (candidate &&
        (candidate->rejection || !heat->session->devices[candidate->device].is_measured))
        entrant->outcome = PLAN_REJECTED;
    return entrant->outcome == PLAN_UNMEASURED && !*heat->tuning->failure;
}

static void add_entry(struct heat *heat, struct entrant *entrant)
{
    struct request *request = &heat->session->request;
    struct request_entry entry = {.is_dispatched = true};
    if (entrant->candidate) {
        struct timing call = timing_of(heat, entrant);
        entry = tuning_request_entry(heat->tuning, entrant->candidate);
        entry.resident = entrant->resident;
        entry.expected_ns = forecast_ns(heat->tuning, &call);
    }
    heat->sent[request->entry_count] = entrant;
    request->entries[request->entry_count++] = entry;
}

static void begin_request(struct heat *heat, enum request_kind kind)
{
    struct request *request = session_request(heat->session, kind, heat->tuning->description);
    memcpy(request->shape, heat->at.shape, sizeof request->shape);
    request->effort = heat->at.effort;
    request->is_audit = heat->tuning->is_audit;
}

static bool has_only_hung(const struct tuning *tuning, const struct candidate *candidate)
{
    size_t hangs = 0;
    for (const struct candidate *other = tuning->candidates; other; other = other->next) {
        if (other->device != candidate->device ||
            other->schedule.variant != candidate->schedule.variant)
            continue;
        if (other->has_passed)
            return false;
        hangs += other->has_hung;
    }
    return hangs >= HANGS_BEFORE_GIVING_UP;
}

/* A verdict covers the series' modes. Others are verified when a shape brings them. */
static uint64_t foreign_modes_bit(const struct heat *heat)
{
    size_t modes = heat->at.modes;
    return modes >= heat->tuning->series_mode_count && modes < MAX_MODES ? UINT64_C(1) << modes : 0;
}

static bool has_passed_now(const struct heat *heat, const struct candidate *candidate)
{
    return candidate->has_passed && verdict_age(heat->tuning, candidate) == VERDICT_CURRENT;
}

static bool is_verified(const struct heat *heat, const struct candidate *candidate)
{
    return !candidate || (has_passed_now(heat, candidate) &&
                          !(foreign_modes_bit(heat) & ~candidate->verified_modes));
}

static double largest_asked_size(const struct tuning *tuning)
{
    const xover_calibrate_options *options = &tuning->session->options;
    double largest = 0;
    for (size_t i = 0; i < options->shape_count; i++) {
        double size;
        if (options->shapes[i].kernel == tuning->description->kernel &&
            shape_bytes(tuning->description, options->shapes[i].shape, &size) >= 0 &&
            size > largest)
            largest = size;
    }
    return largest;
}

static bool verify(struct heat *heat, struct entrant *entrant)
{
    struct session *session = heat->session;
    struct candidate *candidate = entrant->candidate;
    session_activity(session, "%s: verifying %s %s", heat->tuning->description->kernel->name,
                     session->devices[candidate->device].label, candidate->text);
    if (has_only_hung(heat->tuning, candidate)) {
        reject(heat, entrant, "not tried, since the variant's other schedules hung");
        return true;
    }
    begin_request(heat, REQUEST_VERIFY);
    session->request.asked_size = largest_asked_size(heat->tuning);
    add_entry(heat, entrant);
    bool had_passed = has_passed_now(heat, candidate);
    if (!had_passed && foreign_modes_bit(heat))
        series_shape(heat->tuning->description, 0,
                     heat->tuning->description->series[0].given->min_size, session->request.shape);
    enum outcome outcome = session_ask(session);
    if (outcome == OUTCOME_ANSWERED && session->reply.status == XOVER_OK) {
        candidate->verified_modes |= had_passed ? foreign_modes_bit(heat) : 0;
        candidate->has_passed = true;
        candidate->criteria = heat->tuning->criteria;
    } else if (outcome != OUTCOME_STOPPED) {
        assign_blame(heat, outcome);
    }
    return outcome != OUTCOME_STOPPED;
}

/* Answers an entrant without the worker, where that can be done. */
static void screen(struct heat *heat, struct entrant *entrant)
{
    const struct candidate *candidate = entrant->candidate;
    const struct device_info *info = &heat->session->devices[candidate->device].info;
    struct timing call = timing_of(heat, entrant);
    bool is_too_large = candidate->device != 0 && info->shares_host_memory &&
                        heat->bytes > heat->session->shared_limit_bytes;
    if (heat->bytes < 0 ||
        !schedule_accepts(heat->tuning->description, &candidate->schedule, heat->at.shape))
        record(heat, entrant, heat->bytes < 0, false);
    else if (!heat->tuning->is_audit &&
             schedule_has_idle_threads(heat->tuning, &candidate->schedule, heat->at.shape))
        record(heat, entrant, false, false);
    else if (is_too_large || (heat->tuning->is_audit && forecast_is_hopeless(heat->tuning, &call)))
        skip(heat, entrant);
}

static double log_time_sum(const struct reply *reply, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += log(fmax(reply->measure.answers[i].median_ns, 1));
    return sum;
}

static bool is_disturbed(struct session *session)
{
    bool is_busy = session->reply.measure.others_share > BUSY_SHARE;
    bool has_drifted = session->reply.measure.clock_drift > DRIFT;
    if (is_busy && !session->has_noticed_load)
        session_notice(session,
                       "other programs are using %d%% of the cores; disturbed timings are taken "
                       "again, and the next calibration replaces those that stay so",
                       (int)fmin(100, 100 * session->reply.measure.others_share));
    else if (has_drifted && !is_busy && !session->has_noticed_drift)
        session_notice(session,
                       "the processor's speed is drifting; disturbed timings are taken again");
    session->has_noticed_load |= is_busy;
    session->has_noticed_drift |= has_drifted && !is_busy;
    return is_busy || has_drifted;
}

/* Leaves in session->reply the fastest of the attempts, which is the least disturbed. */
static enum outcome repeat_while_disturbed(struct session *session, double heat_s)
{
    size_t count = session->request.entry_count;
    struct reply best = session->reply;
    for (int repeat = 0; repeat < MOST_REPEATS && is_disturbed(session); repeat++) {
        double pause_ns = session->reply.measure.others_share > BUSY_SHARE ? BUSY_PAUSE_NS : 0;
        double cost_s = heat_s + pause_ns / 1e9;
        double allowed_s = REPEAT_ALLOWANCE_S + REPEAT_PART * session_elapsed_s(session);
        if (session->repeated_s + cost_s > allowed_s || cost_s > session_left_s(session))
            break;
        session->repeated_s += cost_s;
        host_sleep_ns(pause_ns);
        enum outcome outcome = session_ask(session);
        if (outcome != OUTCOME_ANSWERED || session->reply.status != XOVER_OK)
            return outcome;
        if (log_time_sum(&session->reply, count) < log_time_sum(&best, count))
            best = session->reply;
    }
    session->reply = best;
    return OUTCOME_ANSWERED;
}

static void mark_busy_since(struct tuning *tuning, double since_s)
{
    for (size_t i = 0; i < tuning->timing_count; i++)
        if (tuning->timings[i].taken_s > fmax(since_s, 0) && timing_is_usable(&tuning->timings[i]))
            tuning->timings[i].is_busy = true;
}

static void record_answers(struct heat *heat, double start_s)
{
    struct session *session = heat->session;
    bool is_busy = session->reply.measure.others_share > BUSY_SHARE;
    if (is_busy)
        mark_busy_since(heat->tuning, start_s - LOAD_LAG_S);
    for (size_t i = 0; i < session->request.entry_count; i++) {
        heat->sent[i]->answer = session->reply.measure.answers[i];
        if (heat->sent[i]->answer.lacked_memory)
            skip_for_memory(heat, heat->sent[i]);
        else
            record(heat, heat->sent[i], false, is_busy);
        session->timing_count++;
    }
}

static bool time_entrants(struct heat *heat)
{
    struct session *session = heat->session;
    session_activity(session, "%s: measuring %s", heat->tuning->description->kernel->name,
                     heat->shape_text);
    for (;;) {
        begin_request(heat, REQUEST_MEASURE);
        for (size_t i = 0; i < heat->count; i++)
            if (is_waiting(heat, &heat->entrants[i]) &&
                is_verified(heat, heat->entrants[i].candidate))
                add_entry(heat, &heat->entrants[i]);
        if (session->request.entry_count == 0)
            return true;
        double start_s = session_elapsed_s(session);
        enum outcome outcome = session_ask(session);
        if (outcome == OUTCOME_ANSWERED && session->reply.status == XOVER_OK)
            outcome = repeat_while_disturbed(session, session_elapsed_s(session) - start_s);
        if (outcome == OUTCOME_STOPPED)
            return false;
        if (outcome == OUTCOME_ANSWERED && session->reply.status == XOVER_OK)
            record_answers(heat, start_s);
        else
            assign_blame(heat, outcome);
    }
}

static struct heat heat_at(struct tuning *tuning, const uint64_t *shape, enum plan_effort effort)
{
    struct heat heat = {.tuning = tuning,
                        .session = tuning->session,
                        .at = {.modes = tuning_modes(tuning, shape), .effort = effort}};
    memcpy(heat.at.shape, shape, sizeof heat.at.shape);
    heat.bytes = shape_bytes(tuning->description, shape, &heat.at.size);
    shape_format(tuning->description, shape, heat.shape_text);
    return heat;
}

bool tuning_verify(struct tuning *tuning, struct candidate *candidate, const uint64_t *shape)
{
    struct heat heat = heat_at(tuning, shape, PLAN_GLANCE);
    struct entrant entrant = {.candidate = candidate};
    while (is_waiting(&heat, &entrant) && !is_verified(&heat, candidate))
        if (!verify(&heat, &entrant))
            return false;
    return candidate->rejection || is_verified(&heat, candidate);
}

bool tuning_run_heat(struct tuning *tuning, const uint64_t *shape, struct entrant *entrants,
                     size_t count, enum plan_effort effort)
{
    struct heat heat = heat_at(tuning, shape, effort);
    heat.entrants = entrants;
    heat.count = count;
    bool has_time = true;
    for (struct entrant *entrant = entrants; entrant < entrants + count; entrant++) {
        entrant->outcome = PLAN_UNMEASURED;
        entrant->answer = (struct answer){0};
        if (entrant->candidate && is_waiting(&heat, entrant))
            screen(&heat, entrant);
        while (has_time && is_waiting(&heat, entrant) && !is_verified(&heat, entrant->candidate))
            has_time = verify(&heat, entrant) && session_left_s(heat.session) > 0;
    }
    return time_entrants(&heat) && has_time && !*tuning->failure && !heat.session->failure;
}
