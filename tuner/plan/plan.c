/* A plan's life: setting up, the quick phase, and the order in which refinement proceeds. */
#include "tuner/plan/state.h"

#include <stdlib.h>

/* In the quick phase, one device's search at one rung takes at most this long, */
#define QUICK_VISIT_S 0.03
/* its first uses at most this long in all, */
#define QUICK_FIRST_USE_S 0.6
/* and no call is made that takes longer than this. */
#define QUICK_LONGEST_CALL_NS 1e8

/* In refinement, a search at a rung of the first series takes this long, */
#define VISIT_S 0.12
/* or, where calls are long, enough for a glance at this many rivals, up to a limit. */
#define VISIT_RIVALS 7.0
#define LONGEST_VISIT_S 0.8
/* Other series start from the first one's winners, and other devices matter less than the best. */
#define LESSER_SHARE 0.5
/* A device may spend this long on first uses for each configuration that it has, up to a limit. */
#define FIRST_USE_S_PER_CONFIGURATION 0.1
#define LEAST_FIRST_USE_S 2.0
#define MOST_FIRST_USE_S 60.0
/* With less than this part of the time left, gaps in what is known go before new searches. */
#define ENDGAME_PART 0.2

static bool add_groups(struct plan *plan)
{
    const struct plan_problem *problem = &plan->problem;
    plan->groups = calloc(problem->group_count + 1, sizeof *plan->groups);
    plan->devices = calloc(problem->group_count + 1, sizeof *plan->devices);
    if (!plan->groups || !plan->devices)
        return false;
    for (size_t i = 0; i < problem->group_count; i++) {
        const struct plan_group *given = &problem->groups[i];
        struct group *group = &plan->groups[i];
        size_t first = 0;
        while (problem->groups[first].device != given->device)
            first++;
        group->device = first < i ? plan->groups[first].device : plan->device_count++;
        plan->devices[group->device].is_cpu = given->is_cpu;
        plan->devices[group->device].configuration_count += given->configuration_count;
        group->usage = calloc(given->configuration_count + 1, sizeof *group->usage);
        if (!group->usage || !space_init(&group->space, given->parameter_count,
                                         given->configuration_count, given->values))
            return false;
    }
    return true;
}

static bool add_known(struct plan *plan, const struct plan_known *known)
{
    const struct plan_entry *entry = &known->entry;
    if (entry->candidate.group >= plan->problem.group_count ||
        entry->candidate.configuration >=
            plan->problem.groups[entry->candidate.group].configuration_count ||
        entry->outcome == PLAN_UNMEASURED)
        return true;
    if (entry->outcome == PLAN_REJECTED)
        return plan_record(plan, NULL, entry);
    struct site *site = plan_site(plan, &known->at);
    return site && plan_record(plan, site, entry);
}

struct plan *plan_create(const struct plan_problem *problem, const struct plan_measurer *measurer)
{
    if (problem->dimension_count > SURFACE_MAX_DIMENSIONS)
        return NULL;
    struct plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return NULL;
    plan->problem = *problem;
    plan->problem.known = NULL;
    plan->measurer = *measurer;
    bool ready = add_groups(plan) && plan_build_ladders(plan);
    for (size_t i = 0; ready && i < problem->known_count; i++)
        ready = add_known(plan, &problem->known[i]);
    enum plan_status status = ready ? PLAN_MORE : PLAN_NO_MEMORY;
    while (status == PLAN_MORE)
        status = plan_extend_step(plan, true);
    if (status == PLAN_DONE)
        return plan;
    plan_destroy(plan);
    return NULL;
}

void plan_destroy(struct plan *plan)
{
    if (!plan)
        return;
    plan_end_visit(&plan->visit);
    for (size_t i = 0; i < plan->site_count; i++) {
        free(plan->sites[i]->results);
        free(plan->sites[i]);
    }
    for (size_t i = 0; plan->groups && i < plan->problem.group_count; i++) {
        space_release(&plan->groups[i].space);
        free(plan->groups[i].usage);
    }
    free(plan->sites);
    free(plan->devices);
    free(plan->groups);
    free(plan);
}

static double elapsed_s(const struct plan *plan)
{
    return plan->measurer.elapsed_s(plan->measurer.user);
}

/* Past its deadline, a device still gets one glance at each rung where that costs next to nothing.
 */
static enum plan_status quick_ladder(struct plan *plan, size_t device, double deadline_s)
{
    double first_use_s = fmin(QUICK_FIRST_USE_S, 0.5 * (deadline_s - elapsed_s(plan)));
    enum plan_status status = PLAN_DONE;
    for (size_t i = 0; status == PLAN_DONE && i < plan->site_count; i++) {
        struct site *site = plan->sites[i];
        double left_s = deadline_s - elapsed_s(plan),
               call_ns = plan_expected_ns(plan, site, device);
        if (!site->is_coarse || site->best_ns[device] < INFINITY ||
            call_ns > QUICK_LONGEST_CALL_NS ||
            (call_ns > PLAN_CHEAP_CALL_NS && plan_entry_cost_s(call_ns, EFFORT_GLANCE) > left_s))
            continue;
        double wanted_s =
            fmax(QUICK_VISIT_S, fmin(3.0 * plan_entry_cost_s(call_ns, EFFORT_GLANCE), VISIT_S));
        struct visit visit = {.site = site,
                              .device = device,
                              .allowance_s =
                                  fmin(wanted_s, left_s / (double)(plan->site_count - i)),
                              .first_use_allowance_s = first_use_s};
        do
            status = plan_explore_step(plan, &visit);
        while (status == PLAN_MORE);
        plan_end_visit(&visit);
    }
    return status;
}

static bool has_comparisons(const struct plan *plan)
{
    for (size_t i = 0; i < plan->site_count; i++)
        for (size_t k = 0; k < plan->sites[i]->result_count; k++)
            if (plan->sites[i]->results[k].time.effort > EFFORT_GLANCE)
                return true;
    return false;
}

enum plan_status plan_quick(struct plan *plan, double allowance_s)
{
    double deadline_s = elapsed_s(plan) + allowance_s;
    enum plan_status status = PLAN_DONE;
    plan->cut_short = false;
    for (size_t device = 0; status == PLAN_DONE && device < plan->device_count; device++) {
        double share_s = (deadline_s - elapsed_s(plan)) / (double)(plan->device_count - device);
        status = quick_ladder(plan, device, elapsed_s(plan) + share_s);
    }
    /* The contenders need their host times. Once refinement has begun, that is its work. */
    for (bool more = status == PLAN_DONE && !has_comparisons(plan); more;) {
        bool is_late = elapsed_s(plan) > deadline_s;
        status = plan_fill_step(plan, is_late ? PLAN_CHEAP_CALL_NS : QUICK_LONGEST_CALL_NS);
        more = status == PLAN_MORE;
    }
    return status == PLAN_DONE && plan->cut_short ? PLAN_STOPPED : status;
}

static double visit_allowance_s(const struct plan *plan, const struct site *site, size_t device)
{
    double call_ns = plan_expected_ns(plan, site, device);
    double allowance_s = VISIT_RIVALS * plan_entry_cost_s(call_ns, EFFORT_GLANCE);
    allowance_s = fmin(fmax(allowance_s, VISIT_S), LONGEST_VISIT_S);
    if (!site->is_primary)
        allowance_s *= LESSER_SHARE;
    if (device > 0 && call_ns > site->best_ns[0])
        allowance_s *= LESSER_SHARE;
    if (plan_is_hopeless(plan, site, device))
        allowance_s = call_ns > PLAN_COSTLY_CALL_NS ? 0.0 : allowance_s * LESSER_SHARE;
    return allowance_s;
}

static void start_visit(struct plan *plan, struct site *site, size_t device)
{
    plan_end_visit(&plan->visit);
    plan->visit.site = site;
    plan->visit.device = device;
    if (device == plan->device_count)
        return;
    double first_use_s =
        FIRST_USE_S_PER_CONFIGURATION * (double)plan->devices[device].configuration_count;
    plan->visit.allowance_s = visit_allowance_s(plan, site, device);
    plan->visit.first_use_allowance_s =
        fmin(fmax(first_use_s, LEAST_FIRST_USE_S), MOST_FIRST_USE_S);
}

/* Each device searches in turn, and then the leaders are compared. */
static enum plan_status search_rung(struct plan *plan, struct site *site)
{
    struct visit *visit = &plan->visit;
    if (visit->site != site)
        start_visit(plan, site, 0);
    for (; visit->device < plan->device_count; start_visit(plan, site, visit->device + 1)) {
        enum plan_status status =
            plan_is_closed(plan, site, visit->device) ? PLAN_DONE : plan_explore_step(plan, visit);
        if (status == PLAN_DONE)
            status = plan_challenge_step(plan, site, visit->device);
        if (status != PLAN_DONE)
            return status;
    }
    for (size_t device = 0; device < plan->device_count; device++)
        if (!plan_is_closed(plan, site, device))
            return plan_close_step(plan, site);
    return PLAN_DONE;
}

static enum plan_status search_step(struct plan *plan)
{
    for (size_t i = 0; i < plan->site_count; i++) {
        struct site *site = plan->sites[i];
        if (!site->is_rung || site->searched)
            continue;
        enum plan_status status = search_rung(plan, site);
        if (status != PLAN_DONE)
            return status;
        site->searched = true;
    }
    return PLAN_DONE;
}

/* A shape is added only once the others have their times. The next turn measures it. */
static enum plan_status measure_or_add_step(struct plan *plan)
{
    for (;;) {
        enum plan_status status = search_step(plan);
        if (status == PLAN_DONE)
            status = plan_fill_step(plan, INFINITY);
        if (status != PLAN_DONE || plan->cut_short)
            return status;
        status = plan_extend_step(plan, false);
        if (status == PLAN_DONE)
            status = plan_place_step(plan);
        if (status != PLAN_MORE)
            return status;
    }
}

/* Later answers can reopen a rung, as when a device turns out not to be hopeless there. */
static enum plan_status search_again_step(struct plan *plan)
{
    plan_end_visit(&plan->visit);
    for (size_t i = 0; i < plan->site_count; i++)
        plan->sites[i]->searched = false;
    return search_step(plan);
}

enum plan_status plan_refine(struct plan *plan)
{
    double left_s = plan->measurer.left_s(plan->measurer.user);
    if (plan->is_settled)
        return PLAN_DONE;
    if (plan->first_left_s == 0.0)
        plan->first_left_s = left_s;
    plan->cut_short = false;
    enum plan_status status = PLAN_DONE;
    if (left_s < ENDGAME_PART * plan->first_left_s)
        status = plan_fill_step(plan, PLAN_COSTLY_CALL_NS);
    if (status == PLAN_DONE)
        status = measure_or_add_step(plan);
    if (status == PLAN_DONE)
        status = plan_settle_step(plan);
    if (status == PLAN_DONE)
        status = search_again_step(plan);
    if (status != PLAN_DONE)
        return status;
    plan->is_settled = !plan->cut_short;
    return plan->is_settled ? PLAN_DONE : PLAN_STOPPED;
}

double plan_work_left_s(const struct plan *plan)
{
    const double compared_entries = 5.0, placed_per_series = 14.0, placed_site_s = 0.1;
    if (plan->is_settled)
        return 0.0;
    double work_s = 0.0, placed = 0.0;
    for (size_t i = 0; i < plan->site_count; i++) {
        const struct site *site = plan->sites[i];
        placed += !site->is_rung;
        for (size_t device = 0; !site->searched && device < plan->device_count; device++)
            if (!plan_is_closed(plan, site, device) && plan_is_worth_running(plan, site, device))
                work_s += 0.5 * visit_allowance_s(plan, site, device) +
                          compared_entries * plan_entry_cost_s(plan_expected_ns(plan, site, device),
                                                               EFFORT_COMPARE);
    }
    double unplaced = placed_per_series * (double)plan->problem.series_count - placed;
    return work_s + placed_site_s * fmax(unplaced, 1.0);
}
