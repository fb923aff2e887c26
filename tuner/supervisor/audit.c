/* Measures the regret of a kernel's dispatched calls, at shapes that calibration did not visit. */
#include "tuner/supervisor/audit.h"

#include "tuner/inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Spaces up to this size are tried whole; on a device, each schedule may cost a compilation. */
    SMALL_CPU_SPACE = 64,
    SMALL_DEVICE_SPACE = 16,
    FINALISTS = 3, /* besides each device's best */
    DRAWS = 32     /* for a shape that is new */
};

/* Below this, calls are so short that every rival can be given a proper comparison. */
static const double CHEAP_BYTES = 1 << 20;

/* A shape that comes out worse than this is measured a second time, and that counts. */
static const double SUSPECT_REGRET = 1.3;

/* In a call shorter than this, the cost of deciding would pass for a wrong choice. The chosen
 * candidate is then timed as its rivals are. */
static const double SHORT_CALL_NS = 1000;

/* Steps of the golden ratio spread any number of draws evenly, so an audit can stop anywhere. */
static const double GOLDEN_STEP = 0.6180339887498949;

/* Of a sum of logarithms; INFINITY once a shape could not be run at all. */
struct tally {
    double cpu, gpu, device;
};

struct auditor {
    struct tuning *tuning;
    struct timing *rivals;
    double *rival_ns, *rival_log_sums;
    size_t rival_count;
    struct tally tally;
};

static bool enlist_small_spaces(struct tuning *tuning, size_t device)
{
    size_t total = 0;
    for (size_t i = 0; i < tuning->description->variant_count; i++)
        total += tuning_is_eligible(tuning, device, i) ? tuning->spaces[i].count : 0;
    if (total > (device == 0 ? SMALL_CPU_SPACE : SMALL_DEVICE_SPACE))
        return true;
    for (size_t i = 0; i < tuning->description->variant_count; i++) {
        for (size_t k = 0; tuning_is_eligible(tuning, device, i) && k < tuning->spaces[i].count;
             k++) {
            struct candidate *candidate = tuning_candidate(tuning, device, i, k);
            if (!candidate)
                return false;
            candidate->contends_in = UINT64_MAX;
        }
    }
    return true;
}

static bool list_rivals(struct auditor *auditor)
{
    struct tuning *tuning = auditor->tuning;
    const struct session *session = tuning->session;
    if (!tuning_elect(tuning))
        return false;
    for (size_t device = 0; device < session->device_count; device++)
        if (session->devices[device].is_measured && !enlist_small_spaces(tuning, device))
            return false;
    size_t capacity = tuning_candidate_count(tuning) + 1;
    auditor->rivals = calloc(capacity, sizeof *auditor->rivals);
    auditor->rival_ns = calloc(capacity, sizeof *auditor->rival_ns);
    auditor->rival_log_sums = calloc(capacity, sizeof *auditor->rival_log_sums);
    if (!auditor->rivals || !auditor->rival_ns || !auditor->rival_log_sums) {
        session_fail(tuning->session, fail_memory());
        return false;
    }
    for (struct candidate *each = tuning->candidates; each; each = each->next)
        if (each->contends_in && !each->rejection && !each->schedule.route.pinned &&
            session->devices[each->device].is_measured)
            auditor->rivals[auditor->rival_count++].candidate = each;
    return true;
}

static bool was_visited(const struct tuning *tuning, const uint64_t *shape)
{
    for (size_t i = 0; i < tuning->timing_count; i++)
        if (memcmp(tuning->timings[i].shape, shape, sizeof tuning->timings[i].shape) == 0)
            return true;
    return false;
}

/* `place` is from 0 to 1, along the logarithm of the series' sizes. */
static bool draw_shape(const struct tuning *tuning, size_t series, double place, uint64_t *state,
                       uint64_t *shape)
{
    const struct description *description = tuning->description;
    double low = fmax((double)description->series[series].given->min_size, 1);
    double high = series_reach(description, series);
    for (int draw = 0; draw < DRAWS; draw++) {
        double nudged = fmod(place + random_fraction(state) * draw / DRAWS, 1);
        if (series_shape(description, series, (uint64_t)(low * pow(high / low, nudged)), shape) &&
            shape_bytes(description, shape, NULL) >= 0 && !was_visited(tuning, shape))
            return true;
    }
    return false;
}

/* A rival that was skipped as too slow or too large counts with its forecast. */
static double rival_time_ns(struct tuning *tuning, const struct timing *rival,
                            const uint64_t *shape)
{
    if (rival->outcome == PLAN_TIMED)
        return rival->time.ns;
    const struct timing *timing = tuning_timing(tuning, rival->candidate, shape, false);
    double ns = timing && timing->is_skipped ? forecast_ns(tuning, timing) : 0;
    return ns > 0 ? ns : INFINITY;
}

static bool run_qualifiers(struct auditor *auditor, const uint64_t *shape)
{
    struct tuning *tuning = auditor->tuning;
    bool is_cheap = shape_bytes(tuning->description, shape, NULL) < CHEAP_BYTES;
    for (size_t first = 0; first < auditor->rival_count; first += MAX_ENTRIES) {
        size_t left = auditor->rival_count - first;
        if (!tuning_run_batch(tuning, shape, auditor->rivals + first,
                              left < MAX_ENTRIES ? left : MAX_ENTRIES,
                              is_cheap ? EFFORT_COMPARE : EFFORT_GLANCE))
            return false;
    }
    for (size_t i = 0; i < auditor->rival_count; i++)
        auditor->rival_ns[i] = rival_time_ns(tuning, &auditor->rivals[i], shape);
    return true;
}

static bool is_finalist(const struct auditor *auditor, size_t rival)
{
    size_t ahead = 0;
    bool leads_device = true;
    for (size_t i = 0; i < auditor->rival_count; i++) {
        if (auditor->rival_ns[i] >= auditor->rival_ns[rival] ||
            auditor->rivals[i].outcome != PLAN_TIMED)
            continue;
        ahead++;
        if (auditor->rivals[i].candidate->device == auditor->rivals[rival].candidate->device)
            leads_device = false;
    }
    return auditor->rivals[rival].outcome == PLAN_TIMED && (ahead < FINALISTS || leads_device);
}

/* The finalists are timed anew, since the least of many first times is likely a lucky one. */
static bool run_final(struct auditor *auditor, const uint64_t *shape, struct candidate *chosen,
                      struct audited_shape *out)
{
    struct timing finalists[MAX_ENTRIES] = {{.candidate = chosen}}; /* NULL: the dispatched call */
    size_t rival_of[MAX_ENTRIES] = {SIZE_MAX};
    size_t count = 1;
    for (size_t i = 0; i < auditor->rival_count && count < MAX_ENTRIES; i++) {
        bool is_chosen = chosen && auditor->rivals[i].candidate == chosen;
        if (is_chosen)
            rival_of[0] = i;
        if (is_chosen || !is_finalist(auditor, i))
            continue;
        rival_of[count] = i;
        finalists[count++].candidate = auditor->rivals[i].candidate;
    }
    if (!tuning_run_batch(auditor->tuning, shape, finalists, count, EFFORT_SETTLE))
        return false;
    if (!chosen)
        out->decision = auditor->tuning->session->reply.measure.decision;
    out->dispatched_ns = finalists[0].time.ns;
    out->best = NULL;
    for (size_t i = rival_of[0] == SIZE_MAX; i < count; i++) {
        if (finalists[i].outcome != PLAN_TIMED)
            continue;
        auditor->rival_ns[rival_of[i]] = finalists[i].time.ns;
        if (!out->best || finalists[i].time.ns < out->best_ns) {
            out->best = finalists[i].candidate;
            out->best_ns = finalists[i].time.ns;
        }
    }
    bool is_compared = out->best && finalists[0].outcome == PLAN_TIMED;
    out->regret = is_compared ? fmax(out->dispatched_ns / out->best_ns, 1) : 0;
    return true;
}

static void tally_shape(struct auditor *auditor, double best_ns)
{
    const struct session *session = auditor->tuning->session;
    struct tally least = {INFINITY, INFINITY, INFINITY};
    for (size_t i = 0; i < auditor->rival_count; i++) {
        size_t device = auditor->rivals[i].candidate->device;
        double loss = fmax(log(auditor->rival_ns[i] / best_ns), 0);
        auditor->rival_log_sums[i] += loss;
        if (device == 0)
            least.cpu = fmin(least.cpu, loss);
        else
            least.device = fmin(least.device, loss);
        if (session->devices[device].info.is_gpu)
            least.gpu = fmin(least.gpu, loss);
    }
    auditor->tally.cpu += least.cpu;
    auditor->tally.gpu += least.gpu;
    auditor->tally.device += least.device;
}

static bool audit_shape(struct auditor *auditor, const uint64_t *shape, struct audit *audit)
{
    struct audited_shape *out = &audit->shapes[audit->shape_count];
    if (!run_qualifiers(auditor, shape) || !run_final(auditor, shape, NULL, out))
        return false;
    struct candidate *chosen = NULL;
    if (out->regret > 1 && out->dispatched_ns < SHORT_CALL_NS &&
        strcmp(out->decision.device, "cpu") == 0)
        chosen = tuning_named_candidate(auditor->tuning, 0, out->decision.schedule);
    if ((chosen && !run_final(auditor, shape, chosen, out)) ||
        (out->regret > SUSPECT_REGRET && !run_final(auditor, shape, chosen, out)))
        return false;
    if (out->regret == 0)
        return true;
    shape_format(auditor->tuning->description, shape, out->shape);
    tally_shape(auditor, out->best_ns);
    audit->shape_count++;
    return true;
}

static double geometric_mean(double log_sum, size_t count)
{
    return count > 0 && isfinite(log_sum) ? exp(log_sum / (double)count) : 0;
}

static void sum_up(const struct auditor *auditor, struct audit *audit)
{
    double log_sum = 0;
    for (size_t i = 0; i < audit->shape_count; i++) {
        log_sum += log(audit->shapes[i].regret);
        if (!audit->worst || audit->shapes[i].regret > audit->worst->regret)
            audit->worst = &audit->shapes[i];
    }
    audit->regret = geometric_mean(log_sum, audit->shape_count);
    audit->always_cpu = geometric_mean(auditor->tally.cpu, audit->shape_count);
    audit->always_gpu = geometric_mean(auditor->tally.gpu, audit->shape_count);
    audit->always_device = geometric_mean(auditor->tally.device, audit->shape_count);
    for (size_t i = 0; i < auditor->rival_count; i++) {
        double fixed = geometric_mean(auditor->rival_log_sums[i], audit->shape_count);
        if (fixed > 0 && (!audit->best_fixed || fixed < audit->fixed)) {
            audit->fixed = fixed;
            audit->best_fixed = auditor->rivals[i].candidate;
        }
    }
}

bool tuning_audit(struct tuning *tuning, size_t shape_count, uint64_t seed, double end_s,
                  struct audit *out)
{
    struct session *session = tuning->session;
    tuning->is_audit = true;
    struct auditor auditor = {.tuning = tuning};
    *out = (struct audit){.shapes = calloc(shape_count, sizeof *out->shapes)};
    if (!out->shapes)
        session_fail(session, fail_memory());
    bool goes_on = out->shapes && list_rivals(&auditor);
    size_t series_count = tuning->description->series_count;
    double places[XOVER_MAX_SERIES];
    for (size_t i = 0; i < XOVER_MAX_SERIES; i++)
        places[i] = random_fraction(&seed);
    for (size_t i = 0; goes_on && i < shape_count && (i == 0 || session_elapsed_s(session) < end_s);
         i++) {
        uint64_t shape[XOVER_MAX_DIMENSIONS] = {0};
        size_t series = i % series_count;
        places[series] = fmod(places[series] + GOLDEN_STEP, 1);
        if (draw_shape(tuning, series, places[series], &seed, shape))
            goes_on = audit_shape(&auditor, shape, out);
    }
    sum_up(&auditor, out);
    free(auditor.rivals);
    free(auditor.rival_ns);
    free(auditor.rival_log_sums);
    return goes_on;
}
