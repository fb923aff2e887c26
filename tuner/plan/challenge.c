/* Tries the candidates that the search passed over, wherever their own growth leaves them a chance.
 *
 * The search goes by ratios at nearby sizes. Those say nothing of a candidate with a high fixed
 * cost and a low slope, which is the shape of every GPU's curve. */
#include "tuner/plan/state.h"

enum {
    /* On a device with more schedules than this, a variant is represented by its best. */
    MOST_CHALLENGERS = 8
};

/* A bound this close to the best time rules nothing out. */
#define CHANCE_RATIO 1.1
/* A curve that grew by less than this power of the size was still mostly its fixed cost. */
#define FLAT_POWER 0.5
/* A candidate is tried beyond the rung after its last time only if the call would take less than
 * this even if it grew as the square of the size. */
#define HARMLESS_NS 5e8
/* Rather than make a call this long only to check the last time, that time is taken again. */
#define DEAR_TRIAL_NS 2e8

/* Whether it was the fastest of its group, where the group was last timed. */
static bool leads_group(const struct plan *plan, const struct site *site,
                        struct plan_candidate candidate, struct point last)
{
    for (size_t i = 0; i < plan->site_count && plan->sites[i] != site; i++) {
        const struct site *other = plan->sites[i];
        if (other->at.modes != site->at.modes || site_size(other) < last.size)
            continue;
        for (size_t k = 0; k < other->result_count; k++) {
            const struct plan_entry *rival = &other->results[k];
            if (rival->candidate.group == candidate.group &&
                rival->time.ns < (other == last.site ? last.ns : INFINITY) &&
                !plan_is_rejected(plan, rival->candidate))
                return false;
        }
    }
    for (size_t k = 0; k < site->result_count; k++)
        if (site->results[k].candidate.group == candidate.group &&
            site->results[k].time.ns < INFINITY)
            return false;
    return true;
}

/* What a candidate must beat: its device's best, or the CPU's if the device is far behind that. */
static double time_to_beat_ns(const struct plan *plan, const struct site *site, size_t device)
{
    double ns = site->best_ns[device];
    if (device > 0 && plan->devices[0].is_cpu)
        ns = fmin(ns, PLAN_HOPELESS_RATIO * site->best_ns[0]);
    return fmin(ns, PLAN_LONGEST_CALL_NS);
}

/* Where to try it next on the way to `site`, so that no call takes far longer than was foreseen. */
static struct site *next_foothold(const struct plan *plan, struct site *site,
                                  struct plan_candidate candidate, struct point last)
{
    struct site *foothold = NULL;
    for (size_t i = 0; foothold != site; i++) {
        struct site *next = plan->sites[i];
        if (next != site && (!next->is_rung || next->at.modes != site->at.modes ||
                             site_size(next) < last.size || plan_own_result(plan, next, candidate)))
            continue;
        double leap = site_size(next) / fmax(last.size, 1.0);
        if (foothold && (!last.site || last.ns * leap * leap > HARMLESS_NS))
            break;
        foothold = next;
    }
    return foothold;
}

struct attempt {
    struct site *site; /* NULL: the candidate need not be tried */
    enum effort effort;
};

static struct attempt challenge_at(struct plan *plan, struct site *site,
                                   struct plan_candidate candidate, double rival_ns)
{
    const struct attempt none = {NULL, EFFORT_GLANCE};
    const struct group *group = &plan->groups[candidate.group];
    const struct device *device = &plan->devices[group->device];
    bool is_one_of_few = device->configuration_count <= MOST_CHALLENGERS;
    enum usage usage = group->usage[candidate.configuration];
    if (usage == REJECTED || (usage == UNUSED && !is_one_of_few) ||
        plan_own_result(plan, site, candidate))
        return none;
    struct curve curve = {group->device, &candidate, !device->is_cpu};
    struct bound bound = plan_bound(plan, site, &curve);
    bool was_flat = bound.least_ns > 0.0 && bound.power < FLAT_POWER && device->is_cpu;
    if (!is_one_of_few && !was_flat &&
        !(bound.last.site && leads_group(plan, site, candidate, bound.last)))
        return none;
    /* Its last two steps must both rule it out, or one spike would end its chances. */
    if (fmin(bound.least_ns, bound.earlier_least_ns) > CHANCE_RATIO * rival_ns)
        return none;
    if (bound.least_ns <= fmax(CHANCE_RATIO * rival_ns, DEAR_TRIAL_NS))
        return plan_can_afford(plan, plan_entry_cost_s(bound.least_ns, EFFORT_GLANCE))
                   ? (struct attempt){next_foothold(plan, site, candidate, bound.last),
                                      EFFORT_GLANCE}
                   : none;
    bool is_confirmed =
        plan_own_result(plan, bound.last.site, candidate)->time.effort == EFFORT_SETTLE;
    return is_confirmed || !plan_can_afford(plan, plan_entry_cost_s(bound.last.ns, EFFORT_SETTLE))
               ? none
               : (struct attempt){bound.last.site, EFFORT_SETTLE};
}

enum plan_status plan_challenge_step(struct plan *plan, struct site *site, size_t device)
{
    double rival_ns = time_to_beat_ns(plan, site, device);
    struct attempt chosen = {NULL, EFFORT_GLANCE};
    struct batch batch = {.count = 0};
    for (size_t group = 0; group < plan->problem.group_count; group++) {
        size_t count = plan->groups[group].device == device
                           ? plan->groups[group].space.configuration_count
                           : 0;
        for (struct plan_candidate each = {group, 0}; each.configuration < count;
             each.configuration++) {
            struct attempt attempt = challenge_at(plan, site, each, rival_ns);
            chosen = chosen.site ? chosen : attempt;
            if (attempt.site && attempt.site == chosen.site && attempt.effort == chosen.effort)
                plan_add_entry(&batch, each, !plan->devices[device].is_cpu);
        }
    }
    return plan_run_batch(plan, chosen.site, &batch, chosen.effort);
}
