/* Measures again, and for longer, where noise or a spike may have decided the winner. */
#include "tuner/plan/state.h"

/* A race that is open within less noise than this costs too little to settle. */
#define NOISE_WORTH_SETTLING 0.06
/* However noisy, a time this many times the best has lost. */
#define LOST_RATIO 1.3
/* A time this far above the line through its neighbours is doubted, */
#define SPIKE_RATIO 1.3
#define COSTLY_SPIKE_RATIO 1.7
/* if the line comes this close to the best of the others, */
#define CHANCE_RATIO 1.5
/* or this far below it, for a candidate that does not contend. */
#define OUTSIDER_CHANCE_RATIO 0.85
/* So is a time this many times that of a larger size. */
#define REVERSAL_RATIO 2.0
/* In doublings, of proportions and alignment. Neighbours along any built-in series are closer. */
#define UNLIKE_DISTANCE 3.0f

/* The compared host times that the noise cannot tell from the best, if that noise is large. */
static void gather_open_race(const struct plan *plan, const struct site *site, struct batch *batch)
{
    const struct plan_entry *best = NULL;
    for (size_t i = 0; i < site->result_count; i++) {
        const struct plan_entry *result = &site->results[i];
        if (!result->resident && result->time.effort > EFFORT_GLANCE &&
            (!best || result->time.ns < best->time.ns) &&
            !plan_is_rejected(plan, result->candidate))
            best = result;
    }
    if (!best || best->time.ns > PLAN_COSTLY_CALL_NS)
        return;
    bool is_open = false;
    for (size_t i = 0; i < site->result_count; i++) {
        const struct plan_entry *result = &site->results[i];
        double noise = result->time.noise + best->time.noise;
        if (result->resident || result->time.effort == EFFORT_GLANCE ||
            result->time.ns > best->time.ns * fmin(1.0 + noise, LOST_RATIO) ||
            plan_is_rejected(plan, result->candidate))
            continue;
        if (result->time.effort == EFFORT_SETTLE) {
            batch->count = 0;
            return;
        }
        is_open |= result != best && noise > NOISE_WORTH_SETTLING;
        plan_add_entry(batch, result->candidate, false);
    }
    batch->count = is_open ? batch->count : 0;
}

/* A shape of quite other proportions takes another time for its size, and that is no spike. */
static struct point if_alike(const struct plan *plan, const struct site *site, struct point point)
{
    if (!point.site)
        return point;
    float distance =
        position_distance(plan->problem.dimension_count, &site->position, &point.site->position);
    bool is_alike = distance <= hypotf(size_distance(site, point.site), UNLIKE_DISTANCE);
    return is_alike ? point : (struct point){0};
}

/* What the candidate's times at the sizes on both sides say of this one; INFINITY if nothing. */
static double smooth_ns(const struct plan *plan, const struct site *site,
                        const struct plan_entry *result)
{
    struct curve curve = {.candidate = &result->candidate, .resident = result->resident};
    struct point low = if_alike(plan, site, plan_point_below(plan, site, &curve));
    struct point high = if_alike(plan, site, plan_point_above(plan, site, &curve));
    if (!high.site)
        return low.site ? low.ns * site_size(site) / low.size : INFINITY;
    if (!low.site || low.size == high.size)
        return high.ns;
    double part = log(site_size(site) / low.size) / log(high.size / low.size);
    return low.ns * pow(high.ns / low.ns, part);
}

/* The best of the others that start with the data in the same place. A device's only time here is
 * all that stands against the other devices. */
static double best_rival_ns(const struct plan *plan, const struct site *site,
                            const struct plan_entry *result)
{
    double best_ns = INFINITY;
    size_t device = plan->groups[result->candidate.group].device;
    for (size_t k = 0; k < site->result_count; k++) {
        const struct plan_entry *rival = &site->results[k];
        if (rival != result && rival->resident == result->resident &&
            (!rival->resident || plan->groups[rival->candidate.group].device == device))
            best_ns = fmin(best_ns, rival->time.ns);
    }
    bool is_alone = result->resident && !plan_result(site, result->candidate, false);
    for (size_t other = 0; is_alone && isinf(best_ns) && other < plan->device_count; other++)
        best_ns = other == device ? best_ns : site->best_ns[other];
    return best_ns;
}

static bool is_doubted(const struct plan *plan, const struct site *site,
                       const struct plan_entry *result, bool contends)
{
    double ns = smooth_ns(plan, site, result);
    size_t device = plan->groups[result->candidate.group].device;
    if (plan_is_hopeless(plan, site, device) && ns > PLAN_HOPELESS_RATIO * site->best_ns[0])
        return false;
    /* The dispatcher draws a contender's curve through every time, even one that loses. */
    struct curve curve = {.candidate = &result->candidate, .resident = result->resident};
    struct point above = if_alike(plan, site, plan_point_above(plan, site, &curve));
    if (contends && above.site && result->time.ns > REVERSAL_RATIO * above.ns)
        return true;
    double rival_ns = best_rival_ns(plan, site, result);
    if (CHANCE_RATIO * result->time.ns <= rival_ns ||
        (!contends && result->time.ns > PLAN_LONGEST_CALL_NS))
        return false;
    return result->time.ns > (ns > PLAN_CHEAP_CALL_NS ? COSTLY_SPIKE_RATIO : SPIKE_RATIO) * ns &&
           ns < (contends ? CHANCE_RATIO : OUTSIDER_CHANCE_RATIO) * rival_ns;
}

static void gather_spikes(const struct plan *plan, const struct site *site,
                          const struct roster *roster, struct batch *batch)
{
    for (size_t k = 0; k < site->result_count; k++) {
        const struct plan_entry *result = &site->results[k];
        bool contends = false;
        for (size_t i = 0; i < roster->count; i++)
            contends |= same_candidate(roster->contenders[i], result->candidate);
        if (result->time.effort != EFFORT_SETTLE && result->time.ns < INFINITY &&
            !plan_is_rejected(plan, result->candidate) && is_doubted(plan, site, result, contends))
            plan_add_entry(batch, result->candidate, result->resident);
    }
}

static enum plan_status settle_at(struct plan *plan, struct site *site, const struct roster *roster)
{
    struct batch batch = {.count = 0};
    gather_open_race(plan, site, &batch);
    gather_spikes(plan, site, roster, &batch);
    return batch.count ? plan_run_entries(plan, site, &batch, EFFORT_SETTLE) : PLAN_DONE;
}

enum plan_status plan_settle_step(struct plan *plan)
{
    enum plan_status status = PLAN_DONE;
    struct tour tour = {0};
    while (status == PLAN_DONE && plan_tour(plan, &tour))
        status = settle_at(plan, tour.site, &tour.roster);
    return status;
}
