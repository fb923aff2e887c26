/* Picks the fewest candidates that leave no measured shape much slower than its best. */
#include "tuner/plan/state.h"

enum {
    MOST_CPU_CONTENDERS = 10,
    MOST_DEVICE_CONTENDERS = 6, /* each is an image to store, load and start */
    MOST_APPLICANTS = 128
};

/* Losses are logarithms of the ratio to a site's best. One this small is noise, */
#define TOLERATED_LOSS 0.03
/* a candidate that was not timed at a site counts as twice the best there, */
#define UNKNOWN_LOSS 0.7
/* and a contender must remove this much loss, summed over the sites. */
#define LEAST_GAIN 0.015
/* The least of many glances is likely a lucky one, so a compared time is preferred. */
#define GLANCE_PENALTY 1.1

struct election {
    const struct plan *plan;
    size_t modes, device;
    struct plan_candidate applicants[MOST_APPLICANTS];
    size_t applicant_count;
    struct plan_candidate *elected;
    size_t elected_count;
};

static double trusted_ns(const struct plan_entry *result)
{
    return result->time.effort == EFFORT_GLANCE ? GLANCE_PENALTY * result->time.ns
                                                : result->time.ns;
}

static double best_trusted_ns(const struct election *election, const struct site *site)
{
    const struct plan *plan = election->plan;
    double best_ns = INFINITY;
    for (size_t i = 0; site->at.modes == election->modes && i < site->result_count; i++) {
        const struct plan_entry *result = &site->results[i];
        if (trusted_ns(result) < best_ns &&
            plan->groups[result->candidate.group].device == election->device &&
            result->resident != plan->devices[election->device].is_cpu &&
            !plan_is_rejected(plan, result->candidate))
            best_ns = trusted_ns(result);
    }
    return best_ns;
}

static void apply(struct election *election, struct plan_candidate candidate)
{
    for (size_t i = 0; i < election->applicant_count; i++)
        if (same_candidate(election->applicants[i], candidate))
            return;
    if (election->applicant_count < MOST_APPLICANTS)
        election->applicants[election->applicant_count++] = candidate;
}

/* Winners apply before runners-up, so that a full list lacks only the latter. */
static void gather_applicants(struct election *election)
{
    const struct plan *plan = election->plan;
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < plan->site_count; i++) {
            const struct site *site = plan->sites[i];
            double good_ns =
                best_trusted_ns(election, site) * (pass ? exp(2 * TOLERATED_LOSS) : 1.0);
            for (size_t k = 0; good_ns < INFINITY && k < site->result_count; k++) {
                const struct plan_entry *result = &site->results[k];
                if (trusted_ns(result) <= good_ns && !plan_is_rejected(plan, result->candidate) &&
                    plan->groups[result->candidate.group].device == election->device)
                    apply(election, result->candidate);
            }
        }
    }
}

static double loss_at(const struct plan *plan, const struct site *site, double best_ns,
                      struct plan_candidate candidate)
{
    const struct plan_entry *result = plan_own_result(plan, site, candidate);
    if (!result)
        return UNKNOWN_LOSS;
    double loss = log(trusted_ns(result) / best_ns) - TOLERATED_LOSS;
    return fmin(fmax(loss, 0.0), UNKNOWN_LOSS);
}

static bool elect_one(struct election *election)
{
    const struct plan *plan = election->plan;
    double gains[MOST_APPLICANTS] = {0};
    for (size_t i = 0; i < plan->site_count; i++) {
        const struct site *site = plan->sites[i];
        double best_ns = best_trusted_ns(election, site), loss = UNKNOWN_LOSS;
        if (isinf(best_ns))
            continue;
        for (size_t k = 0; k < election->elected_count; k++)
            loss = fmin(loss, loss_at(plan, site, best_ns, election->elected[k]));
        for (size_t k = 0; loss > 0.0 && k < election->applicant_count; k++)
            gains[k] += fmax(loss - loss_at(plan, site, best_ns, election->applicants[k]), 0.0);
    }
    size_t best = 0;
    for (size_t k = 1; k < election->applicant_count; k++)
        if (gains[k] > gains[best] ||
            (gains[k] == gains[best] &&
             candidate_before(election->applicants[k], election->applicants[best])))
            best = k;
    if (gains[best] < LEAST_GAIN)
        return false;
    election->elected[election->elected_count++] = election->applicants[best];
    return true;
}

size_t plan_contenders(const struct plan *plan, size_t modes,
                       struct plan_candidate contenders[PLAN_MAX_CONTENDERS])
{
    size_t count = 0;
    for (size_t device = 0; device < plan->device_count && count < PLAN_MAX_CONTENDERS; device++) {
        size_t devices_left = plan->device_count - device;
        size_t share = (PLAN_MAX_CONTENDERS - count + devices_left - 1) / devices_left;
        size_t most = plan->devices[device].is_cpu ? MOST_CPU_CONTENDERS : MOST_DEVICE_CONTENDERS;
        struct election election = {
            .plan = plan, .modes = modes, .device = device, .elected = &contenders[count]};
        gather_applicants(&election);
        while (election.elected_count < most && election.elected_count < share)
            if (!elect_one(&election))
                break;
        count += election.elected_count;
    }
    for (size_t i = 1; i < count; i++) {
        struct plan_candidate moved = contenders[i];
        size_t place = i;
        for (; place > 0 && candidate_before(moved, contenders[place - 1]); place--)
            contenders[place] = contenders[place - 1];
        contenders[place] = moved;
    }
    return count;
}

static bool is_first_of_its_modes(const struct plan *plan, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (plan->sites[i]->at.modes == plan->sites[index]->at.modes)
            return false;
    return true;
}

bool plan_tour(const struct plan *plan, struct tour *tour)
{
    for (; tour->first < plan->site_count; tour->next = ++tour->first) {
        if (!is_first_of_its_modes(plan, tour->first))
            continue;
        size_t modes = plan->sites[tour->first]->at.modes;
        if (tour->next == tour->first)
            tour->roster.count = plan_contenders(plan, modes, tour->roster.contenders);
        while (tour->next < plan->site_count) {
            tour->site = plan->sites[tour->next++];
            if (tour->site->at.modes == modes)
                return true;
        }
    }
    return false;
}
