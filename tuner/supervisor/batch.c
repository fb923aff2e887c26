/* Runs one batch: has its candidates verified and timed, and deals with those that kill the worker.
 */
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

/* Other programs take this share of the cores, or the clock drifts this far within a batch. */
static const double BUSY_SHARE = 0.25;
static const double DRIFT = 0.1;

/* The load is read a few times a second, so a reading is also about the batches just before it. */
static const double LOAD_LAG_S = 0.25;

/* A disturbed batch is repeated after a pause, but a machine that is always busy must still be
 * calibrated: repeats get this much time in all, plus this part of the time so far. */
static const double BUSY_PAUSE_NS = 0.25e9;
static const double REPEAT_ALLOWANCE_S = 0.1;
static const double REPEAT_PART = 0.08;

struct batch {
    struct tuning *tuning;
    struct session *session;
    struct timing at; /* the shape and the effort */
    double bytes;
    char shape_text[SHAPE_TEXT_BYTES];
    struct timing *timings;
    size_t count;
    struct timing *sent[MAX_ENTRIES]; /* as the request's entries */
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

static void record(struct batch *batch, struct timing *timing, struct measurement time)
{
    timing->outcome = time.ns > 0 ? PLAN_TIMED : PLAN_CANNOT_RUN;
    timing->time = time;
    timing->time.effort = batch->at.time.effort;
    timing->taken_s = session_elapsed_s(batch->session);
    if (timing->candidate && timing->modes < MAX_MODES)
        tuning_record(batch->tuning, timing);
}

/* An earlier answer stands; otherwise the shape stays unmeasured. */
static void skip(struct batch *batch, struct timing *timing)
{
    const struct timing *earlier =
        tuning_timing(batch->tuning, timing->candidate, batch->at.shape, timing->resident);
    timing->is_skipped = !earlier || earlier->is_skipped;
    record(batch, timing, earlier ? earlier->time : (struct measurement){0});
}

static void skip_for_memory(struct batch *batch, struct timing *timing)
{
    const struct candidate *candidate = timing->candidate;
    if (!batch->session->has_noticed_memory)
        session_notice(batch->session, "%s: %s is too large for the memory of %s; it is left out",
                       batch->tuning->description->kernel->name, batch->shape_text,
                       batch->session->devices[candidate ? candidate->device : 0].label);
    batch->session->has_noticed_memory = true;
    skip(batch, timing);
}

/* The user hears of a variant's first rejection; `rejections` has them all. */
static void reject(struct batch *batch, struct timing *timing, const char *reason)
{
    struct tuning *tuning = batch->tuning;
    struct candidate *candidate = timing->candidate;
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
        session_notice(batch->session, "%s: rejected %s %s: %.*s",
                       tuning->description->kernel->name,
                       batch->session->devices[candidate->device].label, candidate->text,
                       (int)strcspn(reason, "\n"), reason);
}

static void give_up(struct batch *batch, const char *cause)
{
    for (size_t i = 0; i < batch->session->request.entry_count; i++) {
        const struct candidate *candidate = batch->sent[i]->candidate;
        if (candidate && candidate->device != 0) {
            session_drop_device(batch->session, candidate->device, cause);
            batch->mishaps = 0;
            return;
        }
    }
    text_append(batch->tuning->failure, MESSAGE_BYTES, "at %s, the worker failed: %s",
                batch->shape_text, cause);
}

/* Deals with a request that did not succeed, so that trying again makes progress. */
static void assign_blame(struct batch *batch, enum outcome outcome)
{
    const struct session *session = batch->session;
    const struct death *death = &session->death;
    bool has_died = outcome == OUTCOME_DIED;
    int entry = has_died ? death->entry : session->reply.culprit;
    const char *cause = session_cause(session, outcome);
    size_t count = session->request.entry_count;
    if (has_died ? death->was_killed : session->reply.status == XOVER_ERROR_MEMORY) {
        bool is_again = ++batch->mishaps >= ATTEMPTS;
        for (size_t i = 0; is_again && i < count; i++)
            skip_for_memory(batch, batch->sent[i]);
    } else if (has_died && death->step == STEP_REFERENCE) {
        text_append(batch->tuning->failure, MESSAGE_BYTES,
                    "its reference or its input generator %s; if they cannot take any values, give "
                    "valid ones with `range` or `inputs` (`generate`, in a description); if not "
                    "every shape, say so in `requirement`",
                    cause);
    } else if (!has_died && entry == NONE && session->reply.status == XOVER_ERROR_DESCRIPTION) {
        text_append(batch->tuning->failure, MESSAGE_BYTES, "%s", cause);
    } else if (entry >= 0 && (size_t)entry < count) {
        char reason[MESSAGE_BYTES] = "";
        if (session->request.kind == REQUEST_MEASURE)
            text_append(reason, sizeof reason, "at %s: ", batch->shape_text);
        text_append(reason, sizeof reason, "%s", cause);
        if (batch->sent[entry]->candidate)
            batch->sent[entry]->candidate->has_hung = has_died && death->has_hung;
        reject(batch, batch->sent[entry], reason);
    } else if (++batch->mishaps >= ATTEMPTS) {
        give_up(batch, cause);
    }
}

static bool is_waiting(struct batch *batch, struct timing *timing)
{
    const struct candidate *candidate = timing->candidate;
    if (candidate &&
        (candidate->rejection || !batch->session->devices[candidate->device].is_measured))
        timing->outcome = PLAN_REJECTED;
    return timing->outcome == PLAN_UNMEASURED && !*batch->tuning->failure;
}

static void add_entry(struct batch *batch, struct timing *timing)
{
    struct request *request = &batch->session->request;
    struct request_entry entry = {.is_dispatched = true};
    if (timing->candidate) {
        entry = tuning_request_entry(batch->tuning, timing->candidate);
        entry.resident = timing->resident;
        entry.expected_ns = forecast_ns(batch->tuning, timing);
    }
    batch->sent[request->entry_count] = timing;
    request->entries[request->entry_count++] = entry;
}

static void begin_request(struct batch *batch, enum request_kind kind)
{
    struct request *request = session_request(batch->session, kind, batch->tuning->description);
    memcpy(request->shape, batch->at.shape, sizeof request->shape);
    request->effort = batch->at.time.effort;
    request->is_audit = batch->tuning->is_audit;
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
static uint64_t foreign_modes_bit(const struct batch *batch)
{
    size_t modes = batch->at.modes;
    return modes >= batch->tuning->series_mode_count && modes < MAX_MODES ? UINT64_C(1) << modes
                                                                          : 0;
}

static bool has_passed_now(const struct batch *batch, const struct candidate *candidate)
{
    return candidate->has_passed && verdict_age(batch->tuning, candidate) == VERDICT_CURRENT;
}

static bool is_verified(const struct batch *batch, const struct candidate *candidate)
{
    return !candidate || (has_passed_now(batch, candidate) &&
                          !(foreign_modes_bit(batch) & ~candidate->verified_modes));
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

static bool verify(struct batch *batch, struct timing *timing)
{
    struct session *session = batch->session;
    struct candidate *candidate = timing->candidate;
    session_activity(session, "%s: verifying %s %s", batch->tuning->description->kernel->name,
                     session->devices[candidate->device].label, candidate->text);
    if (has_only_hung(batch->tuning, candidate)) {
        reject(batch, timing, "not tried, since the variant's other schedules hung");
        return true;
    }
    begin_request(batch, REQUEST_VERIFY);
    session->request.asked_size = largest_asked_size(batch->tuning);
    add_entry(batch, timing);
    bool had_passed = has_passed_now(batch, candidate);
    if (!had_passed && foreign_modes_bit(batch))
        series_shape(batch->tuning->description, 0,
                     batch->tuning->description->series[0].given->min_size, session->request.shape);
    enum outcome outcome = session_ask(session);
    if (outcome == OUTCOME_ANSWERED && session->reply.status == XOVER_OK) {
        candidate->verified_modes |= had_passed ? foreign_modes_bit(batch) : 0;
        candidate->has_passed = true;
        candidate->criteria = batch->tuning->criteria;
    } else if (outcome != OUTCOME_STOPPED) {
        assign_blame(batch, outcome);
    }
    return outcome != OUTCOME_STOPPED;
}

/* Answers an timing without the worker, where that can be done. */
static void screen(struct batch *batch, struct timing *timing)
{
    const struct candidate *candidate = timing->candidate;
    const struct device_info *info = &batch->session->devices[candidate->device].info;
    bool is_too_large = candidate->device != 0 && info->shares_host_memory &&
                        batch->bytes > batch->session->shared_limit_bytes;
    timing->is_skipped = batch->bytes < 0;
    if (batch->bytes < 0 ||
        !schedule_accepts(batch->tuning->description, &candidate->schedule, batch->at.shape) ||
        (!batch->tuning->is_audit &&
         schedule_has_idle_threads(batch->tuning, &candidate->schedule, batch->at.shape)))
        record(batch, timing, (struct measurement){0});
    else if (is_too_large ||
             (batch->tuning->is_audit && forecast_is_hopeless(batch->tuning, timing)))
        skip(batch, timing);
}

static double log_time_sum(const struct reply *reply, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += log(fmax(reply->measure.times[i].ns, 1));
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
static enum outcome repeat_while_disturbed(struct session *session, double batch_s)
{
    size_t count = session->request.entry_count;
    struct reply best = session->reply;
    for (int repeat = 0; repeat < MOST_REPEATS && is_disturbed(session); repeat++) {
        double pause_ns = session->reply.measure.others_share > BUSY_SHARE ? BUSY_PAUSE_NS : 0;
        double cost_s = batch_s + pause_ns / 1e9;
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
            tuning->timings[i].time.is_busy = true;
}

static void record_answers(struct batch *batch, double start_s)
{
    struct session *session = batch->session;
    bool is_busy = session->reply.measure.others_share > BUSY_SHARE;
    if (is_busy)
        mark_busy_since(batch->tuning, start_s - LOAD_LAG_S);
    for (size_t i = 0; i < session->request.entry_count; i++) {
        struct measurement time = session->reply.measure.times[i];
        time.is_busy = is_busy && time.ns > 0;
        if (session->reply.measure.lacked_memory[i])
            skip_for_memory(batch, batch->sent[i]);
        else
            record(batch, batch->sent[i], time);
        session->timing_count++;
    }
}

static bool measure_waiting(struct batch *batch)
{
    struct session *session = batch->session;
    session_activity(session, "%s: measuring %s", batch->tuning->description->kernel->name,
                     batch->shape_text);
    for (;;) {
        begin_request(batch, REQUEST_MEASURE);
        for (size_t i = 0; i < batch->count; i++)
            if (is_waiting(batch, &batch->timings[i]) &&
                is_verified(batch, batch->timings[i].candidate))
                add_entry(batch, &batch->timings[i]);
        if (session->request.entry_count == 0)
            return true;
        double start_s = session_elapsed_s(session);
        enum outcome outcome = session_ask(session);
        if (outcome == OUTCOME_ANSWERED && session->reply.status == XOVER_OK)
            outcome = repeat_while_disturbed(session, session_elapsed_s(session) - start_s);
        if (outcome == OUTCOME_STOPPED)
            return false;
        if (outcome == OUTCOME_ANSWERED && session->reply.status == XOVER_OK)
            record_answers(batch, start_s);
        else
            assign_blame(batch, outcome);
    }
}

static struct batch batch_at(struct tuning *tuning, const uint64_t *shape, enum effort effort)
{
    struct batch batch = {.tuning = tuning,
                          .session = tuning->session,
                          .at = {.modes = tuning_modes(tuning, shape), .time.effort = effort}};
    memcpy(batch.at.shape, shape, sizeof batch.at.shape);
    batch.bytes = shape_bytes(tuning->description, shape, &batch.at.size);
    shape_format(tuning->description, shape, batch.shape_text);
    return batch;
}

bool tuning_verify(struct tuning *tuning, struct candidate *candidate, const uint64_t *shape)
{
    struct batch batch = batch_at(tuning, shape, EFFORT_GLANCE);
    struct timing timing = batch.at;
    timing.candidate = candidate;
    while (is_waiting(&batch, &timing) && !is_verified(&batch, candidate))
        if (!verify(&batch, &timing))
            return false;
    return candidate->rejection || is_verified(&batch, candidate);
}

bool tuning_run_batch(struct tuning *tuning, const uint64_t *shape, struct timing *timings,
                      size_t count, enum effort effort)
{
    struct batch batch = batch_at(tuning, shape, effort);
    batch.timings = timings;
    batch.count = count;
    bool has_time = true;
    for (struct timing *timing = timings; timing < timings + count; timing++) {
        struct timing asked = *timing;
        *timing = batch.at;
        timing->candidate = asked.candidate;
        timing->resident = asked.resident;
        if (timing->candidate && is_waiting(&batch, timing))
            screen(&batch, timing);
        while (has_time && is_waiting(&batch, timing) && !is_verified(&batch, timing->candidate))
            has_time = verify(&batch, timing) && session_left_s(batch.session) > 0;
    }
    return measure_waiting(&batch) && has_time && !*tuning->failure && !batch.session->failure;
}
