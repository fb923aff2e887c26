/* Times a request's entries interleaved, until each has the samples that the effort asks for. */
#include "tuner/worker/race.h"

#include <math.h>
#include <stdlib.h>

enum {
    DISCARDED_BATCHES = 2, /* after a switch: they wake threads, and refill caches */
    REFILLING_BATCHES = 8, /* after streaming stores, which leave the last cache empty */
    CLOCK_PROBE_STEPS = 4096,
    LEAST_CLOCK_PROBES = 4
};

/* A batch outlasts the clock's own cost, and two of them outlast the previous entry's spinning. */
static const double BATCH_NS = 50e3;

/* Beside a call this long, what a switch costs is small; beside one five times as long, nothing. */
static const double LONG_CALL_NS = 1e6;
static const double VERY_LONG_CALL_NS = 5e6;

/* A long first call is taken for real, and not for an outlier, within this factor of a forecast. */
static const double CREDIBLE_FACTOR = 2;

/* Long calls that differ by these ratios are told apart by one sample, and by two. */
static const double DECISIVE_AT_ONCE = 1.5;
static const double DECISIVE_RATIO = 1.12;

/* A call this long averages out its own noise, and gets one sample more than a decided one. */
static const double SELF_AVERAGING_CALL_NS = 30e6;

/* Sampling a close race stops when the median is known this well. */
static const double SETTLED_NOISE = 0.01;

static const struct quota {
    size_t samples, long_samples; /* the least, of a short call and of a very long one */
    double ns;                    /* a short call is sampled for this long too */
    size_t unsettled_multiple;    /* of the least, while its noise is high */
    /* A calibration stops earlier: at a long call that is decided after this many samples, */
    size_t decisive_samples;
    double most_ns; /* and at any that has taken this long and has its `long_samples` */
} QUOTAS[] = {
    [PLAN_GLANCE] = {3, 1, 0.4e6, 1, 1, 4e6},
    [PLAN_COMPARE] = {7, 3, 2e6, 1, 1, 16e6},
    [PLAN_SETTLE] = {11, 4, 4e6, 3, 2, 40e6},
};

static bool is_paced(const struct request *request)
{
    return request->cold || request->interval_ns > 0;
}

static void announce(struct race *race, const struct runner *runner, enum step step)
{
    const struct request *request = &race->worker->request;
    double known_ns = isfinite(runner->call_ns) ? runner->call_ns : 0;
    double call_ns = fmax(known_ns, request->entries[runner->entry].expected_ns);
    worker_step(race->worker, step, runner->entry, call_ns + request->interval_ns);
}

/* Learns roughly how long a call takes. On a device the first may compile, and is never kept. */
static void warm_up(struct race *race, struct runner *runner)
{
    const struct request *request = &race->worker->request;
    announce(race, runner, runner->is_cpu ? STEP_CALL : STEP_FIRST_CALL);
    race_keep_steady(race, 1);
    double ns = race_time_calls(race, runner, 1);
    bool is_credible = ns > VERY_LONG_CALL_NS &&
                       ns < CREDIBLE_FACTOR * request->entries[runner->entry].expected_ns;
    if (!is_credible) {
        announce(race, runner, STEP_CALL);
        race_keep_steady(race, 1);
        race_time_calls(race, runner, 1);
    }
    bool is_sample = runner->call_ns > VERY_LONG_CALL_NS && (runner->is_cpu || !is_credible);
    if (is_sample && !is_paced(request) && runner->status == XOVER_OK)
        runner->samples[runner->sample_count++] = runner->call_ns;
    runner->spent_ns = 0;
}

/* Whether it has clearly won or lost, among the entries whose data starts in the same place. */
static bool is_decided(const struct race *race, const struct runner *runner)
{
    const struct request_entry *entries = race->worker->request.entries;
    double rival_ns = INFINITY;
    for (const struct runner *other = race->runners; other < race->runners + race->count; other++)
        if (other != runner && other->status == XOVER_OK &&
            entries[other->entry].resident == entries[runner->entry].resident)
            rival_ns = fmin(rival_ns, other->call_ns);
    double decisive = runner->sample_count == 1 ? DECISIVE_AT_ONCE : DECISIVE_RATIO;
    return fabs(log(runner->call_ns / rival_ns)) > log(decisive);
}

static bool has_had_enough(const struct race *race, const struct runner *runner,
                           const struct quota *quota)
{
    size_t count = runner->sample_count;
    return (count >= quota->decisive_samples && runner->call_ns > LONG_CALL_NS &&
            is_decided(race, runner)) ||
           (count > quota->decisive_samples && runner->call_ns > SELF_AVERAGING_CALL_NS) ||
           (count >= quota->long_samples && runner->spent_ns > quota->most_ns);
}

static bool needs_sample(const struct race *race, const struct runner *runner)
{
    const struct request *request = &race->worker->request;
    const struct quota *quota = &QUOTAS[request->effort];
    if (runner->status != XOVER_OK || runner->sample_count == MAX_SAMPLES)
        return false;
    if (!request->is_audit && has_had_enough(race, runner, quota))
        return false;
    size_t least = runner->call_ns > VERY_LONG_CALL_NS ? quota->long_samples : quota->samples;
    if (runner->sample_count < least || (!is_paced(request) && runner->spent_ns < quota->ns))
        return true;
    return runner->sample_count < least * quota->unsettled_multiple &&
           summarise(runner->samples, runner->sample_count).noise > SETTLED_NOISE;
}

static size_t batch_calls(const struct race *race, const struct runner *runner)
{
    size_t steady_calls = race->worker->workload.steady_calls / (DISCARDED_BATCHES + 1);
    return (size_t)fmax(1, fmin(ceil(BATCH_NS / runner->call_ns), (double)steady_calls));
}

static double sample_back_to_back(struct race *race, struct runner *runner,
                                  const struct runner *previous)
{
    size_t discarded = DISCARDED_BATCHES;
    if (runner->call_ns > LONG_CALL_NS)
        discarded = previous != runner && runner->call_ns <= VERY_LONG_CALL_NS ? 1 : 0;
    if (discarded && previous && previous->streams && !runner->streams &&
        runner->call_ns > BATCH_NS)
        discarded = REFILLING_BATCHES;
    race_keep_steady(race, (discarded + 1) * batch_calls(race, runner));
    double ns = 0;
    for (size_t i = 0; i <= discarded; i++) {
        size_t calls = batch_calls(race, runner);
        race_keep_steady(race, calls);
        ns = race_time_calls(race, runner, calls);
    }
    return ns;
}

/* Without `cold`, a call finds the caches as its own last call left them. */
static double sample_paced(struct race *race, struct runner *runner)
{
    const struct request *request = &race->worker->request;
    race_keep_steady(race, 2);
    if (!request->cold)
        race_time_calls(race, runner, 1);
    race_keep_steady(race, 1);
    uint64_t start_ns = os_now_ns();
    if (request->cold)
        workload_evict(&race->worker->workload);
    double idle_ns = request->interval_ns - runner->call_ns - (double)(os_now_ns() - start_ns);
    if (idle_ns > 0)
        host_sleep_ns(idle_ns);
    return race_time_calls(race, runner, 1);
}

/* A chain of dependent steps, whose time follows the core's clock and nothing else. */
static double probe_clock_ns(void)
{
    static volatile uint64_t chain = 1;
    uint64_t start_ns = os_now_ns();
    uint64_t value = chain;
    for (int i = 0; i < CLOCK_PROBE_STEPS; i++)
        value = value * value + 1;
    chain = value;
    return fmax((double)(os_now_ns() - start_ns), 1);
}

static double clock_drift(const double *probes, size_t count)
{
    if (count < LEAST_CLOCK_PROBES)
        return 0;
    double early_ns = summarise(probes, count / 2).median;
    double late_ns = summarise(probes + count / 2, count - count / 2).median;
    return fabs(late_ns - early_ns) / fmin(early_ns, late_ns);
}

static bool is_at_fault(const struct runner *runner)
{
    return runner->status != XOVER_OK && !is_blameless(runner->status);
}

static xover_status run_rounds(struct race *race)
{
    struct worker *worker = race->worker;
    double probes[MAX_SAMPLES];
    size_t rounds = 0;
    const struct runner *previous = NULL;
    for (bool has_sampled = true; has_sampled && rounds < MAX_SAMPLES;) {
        has_sampled = false;
        probes[rounds++] = probe_clock_ns();
        for (struct runner *runner = race->runners; runner < race->runners + race->count;
             runner++) {
            if (!needs_sample(race, runner))
                continue;
            announce(race, runner, STEP_CALL);
            runner->samples[runner->sample_count++] =
                is_paced(&worker->request) ? sample_paced(race, runner)
                                           : sample_back_to_back(race, runner, previous);
            if (is_at_fault(runner))
                return worker_blame(worker, runner->entry, true);
            previous = runner;
            has_sampled = true;
        }
    }
    worker->reply.measure.clock_drift = clock_drift(probes, rounds);
    return XOVER_OK;
}

static struct answer answer_of(const struct runner *runner)
{
    if (runner->status != XOVER_OK)
        return (struct answer){.lacked_memory = runner->status == XOVER_ERROR_MEMORY};
    struct summary summary = summarise(runner->samples, runner->sample_count);
    if (runner->sample_count == 2) /* their mean would keep half of a spike */
        summary.median = fmin(runner->samples[0], runner->samples[1]);
    return (struct answer){.median_ns = summary.median,
                           .spread_pct = 100 * summary.spread,
                           .noise = summary.noise,
                           .samples = (int)runner->sample_count};
}

xover_status serve_measure(struct worker *worker)
{
    struct race *race = malloc(sizeof *race);
    if (!race)
        return fail_memory();
    xover_status status = race_start(race, worker);
    for (size_t i = 0; status == XOVER_OK && i < race->count; i++) {
        warm_up(race, &race->runners[i]);
        if (is_at_fault(&race->runners[i]))
            status = worker_blame(worker, (int)i, true);
    }
    if (status == XOVER_OK)
        status = run_rounds(race);
    for (size_t i = 0; status == XOVER_OK && i < race->count; i++)
        worker->reply.measure.answers[i] = answer_of(&race->runners[i]);
    load_meter_update(&worker->load);
    worker->reply.measure.others_share = worker->load.others_share;
    race_finish(race);
    free(race);
    return status;
}
