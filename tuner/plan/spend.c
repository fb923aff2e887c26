/* Prices measurements, says which are worth their price, and hands batches to the measurer. */
#include "tuner/plan/state.h"

/* A hopeless device's calls longer than this are left to extrapolation. */
#define LONGEST_HOPELESS_CALL_NS 1e8
/* No cache's edge slows a call this much: the answer is measured once more before it is believed.
 */
#define OUTLIER_RATIO 20.0
/* So is one this much slower than an earlier answer at the very same shape. */
#define RELAPSE_RATIO 1.5

/* Follows enum effort's description, with two discarded calls. */
double plan_entry_cost_s(double call_ns, enum effort effort)
{
    static const struct {
        double least_s, calls, costly_calls;
    } efforts[] = {{0.5e-3, 5, 3}, {3e-3, 9, 5}, {9e-3, 27, 11}};
    double calls =
        call_ns > PLAN_COSTLY_CALL_NS ? efforts[effort].costly_calls : efforts[effort].calls;
    return fmax(efforts[effort].least_s, calls * call_ns * 1e-9);
}

bool plan_is_hopeless(const struct plan *plan, const struct site *site, size_t device)
{
    if (plan->devices[device].is_cpu || !plan->devices[0].is_cpu)
        return false;
    return plan_expected_ns(plan, site, device) > PLAN_HOPELESS_RATIO * site->best_ns[0];
}

bool plan_is_worth_running(const struct plan *plan, const struct site *site, size_t device)
{
    double ns = plan_expected_ns(plan, site, device);
    return ns <= LONGEST_HOPELESS_CALL_NS ||
           (ns <= PLAN_LONGEST_CALL_NS && !plan_is_hopeless(plan, site, device));
}

bool plan_can_afford(struct plan *plan, double cost_s)
{
    if (cost_s < plan->measurer.left_s(plan->measurer.user))
        return true;
    plan->cut_short = true;
    return false;
}

void plan_add_entry(struct batch *batch, struct plan_candidate candidate, bool resident)
{
    for (size_t i = 0; i < batch->count; i++)
        if (same_candidate(batch->entries[i].candidate, candidate) &&
            batch->entries[i].resident == resident)
            return;
    if (batch->count < PLAN_MAX_BATCH)
        batch->entries[batch->count++] =
            (struct plan_entry){.candidate = candidate, .resident = resident};
}

/* Judges by the entry's nearest time with the same modes, scaled up if the site is larger. */
static bool is_outlier(const struct plan *plan, const struct site *site,
                       const struct plan_entry *entry)
{
    double bound_ns = INFINITY;
    float least = INFINITY;
    for (size_t i = 0; entry->outcome == PLAN_TIMED && i < plan->site_count; i++) {
        const struct site *other = plan->sites[i];
        float distance =
            position_distance(plan->problem.dimension_count, &site->position, &other->position);
        if (distance >= least || other->at.modes != site->at.modes)
            continue;
        const struct plan_entry *result = plan_result(other, entry->candidate, entry->resident);
        if (result) {
            least = distance;
            bound_ns = result->time.ns * (other == site ? RELAPSE_RATIO : OUTLIER_RATIO) *
                       fmax(site_size(site) / site_size(other), 1.0);
        }
    }
    return entry->time.ns > bound_ns;
}

/* Collects in `outliers`, if it is not NULL, the entries whose answers are not believed. */
static enum plan_status measure_once(struct plan *plan, struct site *site, struct batch *batch,
                                     enum effort effort, struct batch *outliers)
{
    const struct plan_measurer *measurer = &plan->measurer;
    if (!(measurer->left_s(measurer->user) > 0.0))
        return PLAN_STOPPED;
    bool go_on = measurer->measure(measurer->user, &site->at, batch->entries, batch->count, effort);
    for (size_t i = 0; i < batch->count; i++) {
        struct plan_entry *entry = &batch->entries[i];
        entry->time.effort = effort;
        if (outliers && is_outlier(plan, site, entry))
            plan_add_entry(outliers, entry->candidate, entry->resident);
        if (!plan_record(plan, site, entry))
            return PLAN_NO_MEMORY;
    }
    /* Asking again for a batch that got no answer at all would never end. */
    bool answered = false;
    for (size_t i = 0; i < batch->count; i++)
        answered |= batch->entries[i].outcome != PLAN_UNMEASURED;
    return go_on && answered ? PLAN_MORE : PLAN_STOPPED;
}

enum plan_status plan_run_batch(struct plan *plan, struct site *site, struct batch *batch,
                                enum effort effort)
{
    if (!batch->count)
        return PLAN_DONE;
    struct batch outliers = {.count = 0};
    enum plan_status status = measure_once(plan, site, batch, effort, &outliers);
    if (status == PLAN_MORE && outliers.count)
        status = measure_once(plan, site, &outliers, effort, NULL);
    return status;
}

/* Never asks for less effort than an entry has had, or a resumed plan would ask again. */
enum plan_status plan_run_entries(struct plan *plan, struct site *site, struct batch *batch,
                                  enum effort effort)
{
    double cost_s = 0.0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct plan_entry *entry = &batch->entries[i];
        const struct plan_entry *result = plan_result(site, entry->candidate, entry->resident);
        effort = result && result->time.effort > effort ? result->time.effort : effort;
        size_t device = plan->groups[entry->candidate.group].device;
        cost_s += plan_entry_cost_s(result ? result->time.ns : plan_expected_ns(plan, site, device),
                                    effort);
    }
    return plan_can_afford(plan, cost_s) ? plan_run_batch(plan, site, batch, effort) : PLAN_DONE;
}
