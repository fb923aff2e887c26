/* Times a request's entries interleaved, until each has the samples that the effort asks for. */
#include "tuner/worker/batch.h"

#include <math.h>
#include <stdlib.h>

enum {
    DISCARDED_RUNS = 2, /* after a switch: they wake threads, and refill caches */
    REFILLING_RUNS = 8, /* after streaming stores, which leave the last cache empty */
    CLOCK_PROBE_STEPS = 4096,
    LEAST_CLOCK_PROBES = 4
};

/* A run of calls outlasts the clock's own cost, and two of them outlast the previous entry's
 * spinning. */
static const double RUN_NS = 50e3;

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

/* Sampling close rivals stops when the median is known this well. */
static const double SETTLED_NOISE = 0.01;

static const struct quota {
    size_t samples, long_samples; /* the least, of a short call and of a very long one */
    double ns;                    /* a short call is sampled for this long too */
    size_t unsettled_multiple;    /* of the least, while its noise is high */
    /* A calibration stops earlier: at a long call that is decided after this many samples, */
    size_t decisive_samples;
    double most_ns; /* and at any that has taken this long and has its `long_samples` */
} QUOTAS[] = {
    [EFFORT_GLANCE] = {3, 1, 0.4e6, 1, 1, 4e6},
    [EFFORT_COMPARE] = {7, 3, 2e6, 1, 1, 16e6},
    [EFFORT_SETTLE] = {11, 4, 4e6, 3, 2, 40e6},
};

static bool is_paced(const struct request *request)
{
    return request->cold || request->interval_ns > 0;
}

static void announce(struct batch *batch, const struct timed_call *timed, enum step step)
{
    const struct request *request = &batch->worker->request;
    double known_ns = isfinite(timed->call_ns) ? timed->call_ns : 0;
    double call_ns = fmax(known_ns, request->entries[timed->entry].expected_ns);
    worker_step(batch->worker, step, timed->entry, call_ns + request->interval_ns);
}

/* Learns roughly how long a call takes. On a device the first may compile, and is never kept. */
static void warm_up(struct batch *batch, struct timed_call *timed)
{
    const struct request *request = &batch->worker->request;
    announce(batch, timed, timed->is_cpu ? STEP_CALL : STEP_FIRST_CALL);
    batch_keep_steady(batch, 1);
    double ns = batch_time_calls(batch, timed, 1);
    bool is_credible =
        ns > VERY_LONG_CALL_NS && ns < CREDIBLE_FACTOR * request->entries[timed->entry].expected_ns;
    if (!is_credible) {
        announce(batch, timed, STEP_CALL);
        batch_keep_steady(batch, 1);
        batch_time_calls(batch, timed, 1);
    }
    bool is_sample = timed->call_ns > VERY_LONG_CALL_NS && (timed->is_cpu || !is_credible);
    if (is_sample && !is_paced(request) && timed->status == XOVER_OK)
        timed->samples[timed->sample_count++] = timed->call_ns;
    timed->spent_ns = 0;
}

/* Whether it has clearly won or lost, among the entries whose data starts in the same place. */
static bool is_decided(const struct batch *batch, const struct timed_call *timed)
{
    const struct request_entry *entries = batch->worker->request.entries;
    double rival_ns = INFINITY;
    for (const struct timed_call *other = batch->calls; other < batch->calls + batch->count;
         other++)
        if (other != timed && other->status == XOVER_OK &&
            entries[other->entry].resident == entries[timed->entry].resident)
            rival_ns = fmin(rival_ns, other->call_ns);
    double decisive = timed->sample_count == 1 ? DECISIVE_AT_ONCE : DECISIVE_RATIO;
    return fabs(log(timed->call_ns / rival_ns)) > log(decisive);
}

static bool has_had_enough(const struct batch *batch, const struct timed_call *timed,
                           const struct quota *quota)
{
    size_t count = timed->sample_count;
    return (count >= quota->decisive_samples && timed->call_ns > LONG_CALL_NS &&
            is_decided(batch, timed)) ||
           (count > quota->decisive_samples && timed->call_ns > SELF_AVERAGING_CALL_NS) ||
           (count >= quota->long_samples && timed->spent_ns > quota->most_ns);
}

static bool needs_sample(const struct batch *batch, const struct timed_call *timed)
{
    const struct request *request = &batch->worker->request;
    const struct quota *quota = &QUOTAS[request->effort];
    if (timed->status != XOVER_OK || timed->sample_count == MAX_SAMPLES)
        return false;
    if (!request->is_audit && has_had_enough(batch, timed, quota))
        return false;
    size_t least = timed->call_ns > VERY_LONG_CALL_NS ? quota->long_samples : quota->samples;
    if (timed->sample_count < least || (!is_paced(request) && timed->spent_ns < quota->ns))
        return true;
    return timed->sample_count < least * quota->unsettled_multiple &&
           summarise(timed->samples, timed->sample_count).noise > SETTLED_NOISE;
}

static size_t calls_per_run(const struct batch *batch, const struct timed_call *timed)
{
    size_t steady_calls = batch->worker->workload.steady_calls / (DISCARDED_RUNS + 1);
    return (size_t)fmax(1, fmin(ceil(RUN_NS / timed->call_ns), (double)steady_calls));
}

static double sample_back_to_back(struct batch *batch, struct timed_call *timed,
                                  const struct timed_call *previous)
{
    size_t discarded = DISCARDED_RUNS;
    if (timed->call_ns > LONG_CALL_NS)
        discarded = previous != timed && timed->call_ns <= VERY_LONG_CALL_NS ? 1 : 0;
    if (discarded && previous && previous->streams && !timed->streams && timed->call_ns > RUN_NS)
        discarded = REFILLING_RUNS;
    batch_keep_steady(batch, (discarded + 1) * calls_per_run(batch, timed));
    double ns = 0;
    for (size_t i = 0; i <= discarded; i++) {
        size_t calls = calls_per_run(batch, timed);
        batch_keep_steady(batch, calls);
        ns = batch_time_calls(batch, timed, calls);
    }
    return ns;
}

/* Without `cold`, a call finds the caches as its own last call left them. */
static double sample_paced(struct batch *batch, struct timed_call *timed)
{
    const struct request *request = &batch->worker->request;
    batch_keep_steady(batch, 2);
    if (!request->cold)
        batch_time_calls(batch, timed, 1);
    batch_keep_steady(batch, 1);
    uint64_t start_ns = os_now_ns();
    if (request->cold)
        workload_evict(&batch->worker->workload);
    double idle_ns = request->interval_ns - timed->call_ns - (double)(os_now_ns() - start_ns);
    if (idle_ns > 0)
        host_sleep_ns(idle_ns);
    return batch_time_calls(batch, timed, 1);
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
    double early_ns = summarise(probes, count / 2).ns;
    double late_ns = summarise(probes + count / 2, count - count / 2).ns;
    return fabs(late_ns - early_ns) / fmin(early_ns, late_ns);
}

static bool is_at_fault(const struct timed_call *timed)
{
    return timed->status != XOVER_OK && !is_blameless(timed->status);
}

static xover_status run_rounds(struct batch *batch)
{
    struct worker *worker = batch->worker;
    double probes[MAX_SAMPLES];
    size_t rounds = 0;
    const struct timed_call *previous = NULL;
    for (bool has_sampled = true; has_sampled && rounds < MAX_SAMPLES;) {
        has_sampled = false;
        probes[rounds++] = probe_clock_ns();
        for (struct timed_call *timed = batch->calls; timed < batch->calls + batch->count;
             timed++) {
            if (!needs_sample(batch, timed))
                continue;
            announce(batch, timed, STEP_CALL);
            timed->samples[timed->sample_count++] =
                is_paced(&worker->request) ? sample_paced(batch, timed)
                                           : sample_back_to_back(batch, timed, previous);
            if (is_at_fault(timed))
                return worker_blame(worker, timed->entry, true);
            previous = timed;
            has_sampled = true;
        }
    }
    worker->reply.measure.clock_drift = clock_drift(probes, rounds);
    return XOVER_OK;
}

xover_status serve_measure(struct worker *worker)
{
    struct batch *batch = malloc(sizeof *batch);
    if (!batch)
        return fail_memory();
    xover_status status = batch_start(batch, worker);
    for (size_t i = 0; status == XOVER_OK && i < batch->count; i++) {
        warm_up(batch, &batch->calls[i]);
        if (is_at_fault(&batch->calls[i]))
            status = worker_blame(worker, (int)i, true);
    }
    if (status == XOVER_OK)
        status = run_rounds(batch);
    for (size_t i = 0; status == XOVER_OK && i < batch->count; i++) {
        const struct timed_call *timed = &batch->calls[i];
        worker->reply.measure.lacked_memory[i] = timed->status == XOVER_ERROR_MEMORY;
        worker->reply.measure.times[i] = timed->status == XOVER_OK
                                             ? summarise(timed->samples, timed->sample_count)
                                             : (struct measurement){0};
    }
    load_meter_update(&worker->load);
    worker->reply.measure.others_share = worker->load.others_share;
    batch_finish(batch);
    free(batch);
    return status;
}
