/* Times the contenders side by side wherever they may matter.
 *
 * Times from different batches differ by more than close rivals do, so whenever one contender
 * lacks a time at a site, all that may matter there are measured again with it. */
#include "tuner/plan/state.h"

enum {
    /* How many of a rung's leaders join the contenders in its closing comparison. */
    CHEAP_FINALISTS = 5,
    FINALISTS = 3,
    COSTLY_FINALISTS = 2
};

/* A contender may matter if it is within these ratios of its device's best, here or next door. */
#define CHEAP_RATIO 2.5
#define CLOSE_RATIO 1.3
#define COSTLY_RATIO 1.12
/* Past cheap calls, what a contender did here overrules its neighbours, give or take this much. */
#define GLANCE_ERROR 1.1

/* One device's part in a comparison at one site. */
struct part {
    struct batch batch;
    double call_ns;
    bool is_hopeless;
    enum effort effort; /* the least that its entries need */
};

/* Past cheap calls, a hopeless device gets only glances, */
static bool only_glances(const struct plan *plan, const struct site *site, size_t device)
{
    return plan_expected_ns(plan, site, device) > PLAN_CHEAP_CALL_NS &&
           plan_is_hopeless(plan, site, device);
}

/* and none between two sizes at which it is hopeless. */
static bool is_far_behind(const struct plan *plan, const struct site *site, size_t device)
{
    struct curve curve = {.device = device};
    struct point low = plan_point_below(plan, site, &curve);
    struct point high = plan_point_above(plan, site, &curve);
    return low.site && high.site && only_glances(plan, high.site, device) &&
           plan_is_hopeless(plan, low.site, device);
}

static bool was_compared(const struct plan *plan, const struct site *site, size_t device)
{
    for (size_t i = 0; i < site->result_count; i++)
        if (site->results[i].time.effort > EFFORT_GLANCE &&
            plan->groups[site->results[i].candidate.group].device == device)
            return true;
    return false;
}

bool plan_is_closed(const struct plan *plan, const struct site *site, size_t device)
{
    return !site->is_rung || was_compared(plan, site, device) ||
           (site->best_ns[device] < INFINITY && only_glances(plan, site, device));
}

static double ratio_at(const struct plan *plan, const struct site *site,
                       struct plan_candidate candidate)
{
    const struct plan_entry *result = plan_own_result(plan, site, candidate);
    if (!result || isinf(result->time.ns))
        return INFINITY;
    return result->time.ns / site->best_ns[plan->groups[candidate.group].device];
}

/* The least of a candidate's ratios here, and at the nearest sites below and above. */
static double hopeful_ratio(const struct plan *plan, const struct site *site,
                            const struct vicinity *vicinity, struct plan_candidate candidate)
{
    double ratio = ratio_at(plan, site, candidate);
    bool seen[2] = {false, false};
    for (size_t i = 0; i < vicinity->count; i++) {
        const struct site *other = vicinity->sites[i];
        bool *side = &seen[other->at.shape.size > site->at.shape.size];
        if (!*side && (other->at.modes == site->at.modes || i == 0))
            ratio = fmin(ratio, ratio_at(plan, other, candidate));
        *side |= other->at.modes == site->at.modes;
    }
    return ratio;
}

static void enter(struct part *part, const struct site *site, struct plan_candidate candidate,
                  bool resident)
{
    const struct plan_entry *result = plan_result(site, candidate, resident);
    if (!result || result->time.ns < INFINITY)
        plan_add_entry(&part->batch, candidate, resident);
}

/* Transfers cost every schedule the same, so past cheap calls one host time serves a device. */
static void enter_contenders(const struct plan *plan, const struct site *site, size_t device,
                             const struct roster *roster, struct part *part)
{
    bool is_cpu = plan->devices[device].is_cpu, is_cheap = part->call_ns <= PLAN_CHEAP_CALL_NS;
    double limit = part->call_ns > PLAN_COSTLY_CALL_NS ? COSTLY_RATIO
                   : is_cheap && !part->is_hopeless    ? CHEAP_RATIO
                                                       : CLOSE_RATIO;
    struct vicinity vicinity;
    plan_vicinity(plan, site, device, &vicinity);
    const struct plan_candidate *favourite = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < roster->count; i++) {
        const struct plan_candidate *candidate = &roster->contenders[i];
        if (plan->groups[candidate->group].device != device)
            continue;
        double ratio = hopeful_ratio(plan, site, &vicinity, *candidate);
        if (!is_cheap && plan_own_result(plan, site, *candidate))
            ratio = fmax(ratio, ratio_at(plan, site, *candidate) / GLANCE_ERROR);
        if (ratio <= limit)
            enter(part, site, *candidate, !is_cpu);
        if (ratio <= CLOSE_RATIO && is_cheap && !part->is_hopeless)
            enter(part, site, *candidate, false);
        /* One that was timed here goes before any that was not. */
        double rank = fmin(ratio_at(plan, site, *candidate), CHEAP_RATIO * ratio);
        if (!favourite || rank < least) {
            favourite = candidate;
            least = rank;
        }
    }
    if (favourite) {
        enter(part, site, *favourite, !is_cpu);
        enter(part, site, *favourite, false);
    }
}

static void enter_leaders(const struct plan *plan, const struct site *site, size_t device,
                          struct part *part)
{
    const struct plan_entry *leaders[CHEAP_FINALISTS];
    size_t wanted = part->call_ns > PLAN_COSTLY_CALL_NS || part->is_hopeless ? COSTLY_FINALISTS
                    : part->call_ns > PLAN_CHEAP_CALL_NS                     ? FINALISTS
                                                                             : CHEAP_FINALISTS;
    size_t count = plan_leaders(plan, site, device, leaders, wanted);
    for (size_t i = 0; i < count && leaders[i]->time.ns <= CLOSE_RATIO * leaders[0]->time.ns; i++)
        plan_add_entry(&part->batch, leaders[i]->candidate, leaders[i]->resident);
}

static void draw_part(const struct plan *plan, const struct site *site, size_t device,
                      const struct roster *roster, bool closing, struct part *part)
{
    part->batch.count = 0;
    part->call_ns = plan_expected_ns(plan, site, device);
    part->is_hopeless = plan_is_hopeless(plan, site, device);
    bool is_closed = plan_is_closed(plan, site, device);
    /* A comparison marks a rung as searched, so an open one gets glances until it is. */
    part->effort = (closing || is_closed) && !only_glances(plan, site, device) ? EFFORT_COMPARE
                                                                               : EFFORT_GLANCE;
    if (!plan_is_worth_running(plan, site, device) ||
        (!site->is_rung && is_far_behind(plan, site, device)) ||
        (site->is_rung && isinf(site->best_ns[device])))
        return;
    if (closing && !is_closed)
        enter_leaders(plan, site, device, part);
    enter_contenders(plan, site, device, roster, part);
}

static bool is_lacking(const struct site *site, const struct plan_entry *entry, enum effort effort)
{
    const struct plan_entry *result = plan_result(site, entry->candidate, entry->resident);
    return !result || result->time.effort < effort;
}

static bool part_lacks(const struct site *site, const struct part *part)
{
    for (size_t i = 0; i < part->batch.count; i++)
        if (is_lacking(site, &part->batch.entries[i], part->effort))
            return true;
    return false;
}

static void join(struct batch *batch, const struct site *site, const struct part *part)
{
    for (size_t i = 0; i < part->batch.count; i++) {
        const struct plan_entry *entry = &part->batch.entries[i];
        if (part->effort > EFFORT_GLANCE || is_lacking(site, entry, EFFORT_GLANCE))
            plan_add_entry(batch, entry->candidate, entry->resident);
    }
}

static double best_host_ns(const struct plan *plan, const struct site *site, size_t device)
{
    double best_ns = INFINITY;
    for (size_t i = 0; i < site->result_count; i++)
        if (!site->results[i].resident &&
            plan->groups[site->results[i].candidate.group].device == device)
            best_ns = fmin(best_ns, site->results[i].time.ns);
    return best_ns;
}

static bool is_close_on_host(const struct plan *plan, const struct site *site, size_t a, size_t b)
{
    return fabs(log(best_host_ns(plan, site, a) / best_host_ns(plan, site, b))) < log(CLOSE_RATIO);
}

/* A newcomer to a finished comparison gets a glance, before all are measured again for its sake. */
static enum plan_status glance_at_newcomers(struct plan *plan, struct site *site, size_t device,
                                            const struct part *part)
{
    if (part->call_ns <= PLAN_CHEAP_CALL_NS || !was_compared(plan, site, device))
        return PLAN_DONE;
    struct batch batch = {.count = 0};
    for (size_t i = 0; i < part->batch.count; i++) {
        const struct plan_entry *entry = &part->batch.entries[i];
        if (!plan_own_result(plan, site, entry->candidate))
            plan_add_entry(&batch, entry->candidate, !plan->devices[device].is_cpu);
    }
    return plan_run_entries(plan, site, &batch, EFFORT_GLANCE);
}

/* The first device that lacks a time is measured, with every other that has a chance against it. */
static enum plan_status compare_at(struct plan *plan, struct site *site,
                                   const struct roster *roster, bool closing,
                                   double longest_call_ns)
{
    struct part part, other;
    for (size_t device = 0; device < plan->device_count; device++) {
        draw_part(plan, site, device, roster, closing, &part);
        if (!part_lacks(site, &part) || part.call_ns > longest_call_ns)
            continue;
        enum plan_status status = glance_at_newcomers(plan, site, device, &part);
        if (status != PLAN_DONE)
            return status;
        struct batch batch = {.count = 0};
        join(&batch, site, &part);
        bool is_open_race = part.effort > EFFORT_GLANCE && !part.is_hopeless;
        for (size_t rival = 0; is_open_race && rival < plan->device_count; rival++) {
            if (rival == device)
                continue;
            draw_part(plan, site, rival, roster, closing, &other);
            if (!other.is_hopeless && other.effort == part.effort &&
                batch.count + other.batch.count <= PLAN_MAX_BATCH &&
                (part_lacks(site, &other) || is_close_on_host(plan, site, device, rival)))
                join(&batch, site, &other);
        }
        status = plan_run_entries(plan, site, &batch, part.effort);
        if (status != PLAN_DONE)
            return status;
    }
    return PLAN_DONE;
}

enum plan_status plan_close_step(struct plan *plan, struct site *site)
{
    struct roster roster;
    roster.count = plan_contenders(plan, site->at.modes, roster.contenders);
    return compare_at(plan, site, &roster, true, INFINITY);
}

enum plan_status plan_fill_step(struct plan *plan, double longest_call_ns)
{
    enum plan_status status = PLAN_DONE;
    struct tour tour = {0};
    while (status == PLAN_DONE && plan_tour(plan, &tour))
        status = compare_at(plan, tour.site, &tour.roster, false, longest_call_ns);
    return status;
}
