/* Searches for one device's best schedule at one rung, by glances, within an allowance of time.
 *
 * Candidates are tried in order of hope: their ratio to the best at nearby shapes, improved by any
 * trend in their favour and by how long ago they were seen. So a cheap rung races a small space in
 * full, and a costly one drops the clear losers without forgetting them. A large space starts from
 * the same nearby winners, and is then left to the model-guided search. */
#include "tuner/plan/random.h"
#include "tuner/plan/state.h"

enum {
    LARGEST_RACED_SPACE = 256,
    SEEDS_PER_SITE = 3, /* a large space starts from this many leaders of each nearby site */
    /* A group that fails this often, at one shape or before it ever ran, is given up there. */
    MOST_FAILURES_AT_A_SITE = 12,
    MOST_FAILURES_BEFORE_RUNNING = 64,
    /* New configurations that the guided search may try at one rung. */
    GUIDED_TRIALS = 16,
    PRIMARY_GUIDED_TRIALS = 64,
    /* While a launch floor hides all differences, only this many configurations are compiled. */
    BLIND_CONFIGURATIONS = 3
};

/* Hopes are logarithms of the ratio to the best; lower is better. */
#define UNVARIED_HOPE (-1.0)   /* the first change to a parameter at this rung: before all else */
#define NEIGHBOUR_HOPE 0.08    /* one step from the best so far: before all but the near ties */
#define UNSEEN_HOPE 0.4        /* never measured nearby: before the clear losers */
#define HOPE_PER_DOUBLING 0.04 /* of distance from where it was last seen */
#define CLEAR_LOSER_HOPE 1.1   /* three times slower: tried again only where calls are cheap */
/* Schedules show their differences once the work takes this many times the launch floor. */
#define TELLING_RATIO 3.0
/* A configuration picked blindly is priced at this many times the best. */
#define UNSEEN_RATIO 2.0
/* A batch with a rejection is charged at most this for each first use, so that one hang does not
 * end the search of the rest. */
#define REJECTED_FIRST_USE_S 0.25

struct wish {
    struct plan_candidate candidate;
    double hope, call_ns;
};

struct explorer {
    struct plan *plan;
    struct visit *visit;
    struct vicinity vicinity;
    double near_best_ns[PLAN_NEAR_SITES];
    double expected_ns;
    bool is_cpu, is_telling;
    struct wish wishes[PLAN_MAX_BATCH]; /* most hopeful first */
    size_t wish_count;
};

static bool is_untried(const struct explorer *explorer, struct plan_candidate candidate)
{
    return !plan_is_rejected(explorer->plan, candidate) &&
           !plan_own_result(explorer->plan, explorer->visit->site, candidate);
}

static bool is_unused(const struct plan *plan, struct plan_candidate candidate)
{
    return plan->groups[candidate.group].usage[candidate.configuration] == UNUSED;
}

static bool is_given_up(const struct plan *plan, const struct site *site, size_t group)
{
    size_t failures = 0;
    for (size_t i = 0; i < site->result_count; i++) {
        const struct plan_entry *result = &site->results[i];
        if (result->candidate.group != group || plan_is_rejected(plan, result->candidate))
            continue;
        if (result->time.ns < INFINITY)
            return false;
        failures++;
    }
    return failures >= MOST_FAILURES_AT_A_SITE ||
           (!plan->groups[group].used_count &&
            plan->groups[group].rejected_count >= MOST_FAILURES_BEFORE_RUNNING);
}

static bool is_in_play(const struct explorer *explorer, size_t group)
{
    return explorer->plan->groups[group].device == explorer->visit->device &&
           !is_given_up(explorer->plan, explorer->visit->site, group);
}

/* The logarithm of a group's best time over its device's, at the largest shape so far that has one.
 * With `only`, that of one configuration. NAN if there is none. */
static double last_gap(const struct explorer *explorer, size_t group, const size_t *only)
{
    const struct plan *plan = explorer->plan;
    for (size_t i = plan->site_count; i-- > 0;) {
        const struct site *site = plan->sites[i];
        double ns = INFINITY;
        if (only) {
            const struct plan_entry *result =
                plan_own_result(plan, site, (struct plan_candidate){group, *only});
            ns = result ? result->time.ns : ns;
        }
        for (size_t k = 0; !only && k < site->result_count; k++)
            if (site->results[k].candidate.group == group)
                ns = fmin(ns, site->results[k].time.ns);
        if (ns < INFINITY && site->at.shape.size <= explorer->visit->site->at.shape.size)
            return fmax(log(ns / site->best_ns[explorer->visit->device]), 0.0);
    }
    return NAN;
}

/* A candidate that was dropped long ago, or whose whole group was, may be very slow by now. */
static struct wish judge_from_afar(const struct explorer *explorer, struct plan_candidate candidate)
{
    double gap = is_unused(explorer->plan, candidate)
                     ? NAN
                     : last_gap(explorer, candidate.group, &candidate.configuration);
    double ratio = exp(gap);
    if (isnan(gap)) {
        gap = fmax(last_gap(explorer, candidate.group, NULL), 0.0);
        ratio = UNSEEN_RATIO * exp(gap);
        gap += UNSEEN_HOPE;
    }
    uint64_t state =
        explorer->plan->problem.seed + (candidate.group << 32) + candidate.configuration;
    double shuffle = 1e-3 * (double)(plan_random(&state) % 100);
    return (struct wish){candidate, fmax(gap, UNSEEN_HOPE) + shuffle,
                         ratio * explorer->expected_ns};
}

static struct wish judge(const struct explorer *explorer, struct plan_candidate candidate)
{
    const struct vicinity *vicinity = &explorer->vicinity;
    struct wish wish = {.candidate = candidate};
    double nearest_gap = NAN, nearest_size = 0.0, size = explorer->visit->site->at.shape.size;
    for (size_t i = 0; i < vicinity->count; i++) {
        const struct plan_entry *result =
            plan_own_result(explorer->plan, vicinity->sites[i], candidate);
        if (!result || isinf(result->time.ns))
            continue;
        double gap = log(result->time.ns / explorer->near_best_ns[i]);
        double other_size = vicinity->sites[i]->at.shape.size;
        if (isnan(nearest_gap)) {
            nearest_gap = gap;
            nearest_size = other_size;
            wish.call_ns = explorer->expected_ns * exp(gap);
            wish.hope =
                gap > 0.0 ? fmax(gap - HOPE_PER_DOUBLING * vicinity->distances[i], 0.01) : 0;
            continue;
        }
        /* From further along the same side, the gap gives a trend; from elsewhere, a second view.
         */
        bool is_trend = (nearest_size - other_size) * (size - nearest_size) > 0.0;
        double hope = is_trend ? fmax(2.0 * nearest_gap - gap, 0.0) + NEIGHBOUR_HOPE : gap + 0.01;
        wish.hope = fmin(wish.hope, hope);
        break;
    }
    return isnan(nearest_gap) ? judge_from_afar(explorer, candidate) : wish;
}

static void wish_for(struct explorer *explorer, struct plan_candidate candidate, double most_hope)
{
    if (!is_untried(explorer, candidate))
        return;
    struct wish wish = judge(explorer, candidate);
    wish.hope = fmin(wish.hope, most_hope + 0.005 * wish.hope); /* capped, but still in order */
    /* Its ratio on the other side of a cache's edge must not price it out. */
    if (most_hope == UNVARIED_HOPE)
        wish.call_ns = fmin(wish.call_ns, UNSEEN_RATIO * explorer->expected_ns);
    if (wish.hope > CLEAR_LOSER_HOPE && wish.call_ns > PLAN_CHEAP_CALL_NS)
        return;
    bool is_full = explorer->wish_count == PLAN_MAX_BATCH;
    if (is_full && wish.hope >= explorer->wishes[PLAN_MAX_BATCH - 1].hope)
        return;
    size_t place = is_full ? PLAN_MAX_BATCH - 1 : explorer->wish_count++;
    for (; place > 0 && wish.hope < explorer->wishes[place - 1].hope; place--)
        explorer->wishes[place] = explorer->wishes[place - 1];
    explorer->wishes[place] = wish;
}

static bool is_raced(const struct plan *plan, size_t group)
{
    return plan->groups[group].space.configuration_count <= LARGEST_RACED_SPACE;
}

/* How many configurations may now be compiled and verified, judging by those before. */
static size_t affordable_first_uses(const struct explorer *explorer, size_t group)
{
    const struct device *device = &explorer->plan->devices[explorer->visit->device];
    const struct plan_measurer *measurer = &explorer->plan->measurer;
    size_t used = explorer->plan->groups[group].used_count, most = PLAN_MAX_BATCH;
    if (!explorer->is_telling && !(explorer->is_cpu && is_raced(explorer->plan, group)))
        most = used < BLIND_CONFIGURATIONS ? BLIND_CONFIGURATIONS - used : 0;
    double left_s = fmin(explorer->visit->first_use_allowance_s - device->first_use_s,
                         0.5 * measurer->left_s(measurer->user));
    if (left_s <= 0.0)
        return 0;
    if (!device->first_use_count)
        return most ? 1 : 0;
    /* Half at a time, so that what is left goes to the neighbours of a better best. */
    double each_s = fmax(device->first_use_s / (double)device->first_use_count, 1e-6);
    return (size_t)fmin(ceil(0.5 * floor(left_s / each_s)), (double)most);
}

/* Whether anything measured here differs from the best where this neighbour does. A cache's edge
 * can turn a parameter's effect around, and no smaller size gives warning of that. */
static bool is_varied(const struct explorer *explorer, struct plan_candidate best, size_t neighbour)
{
    const struct space *space = &explorer->plan->groups[best.group].space;
    const struct site *site = explorer->visit->site;
    size_t width = space->parameter_count, parameter = 0;
    const int32_t *centre = &space->values[best.configuration * width];
    while (centre[parameter] == space->values[neighbour * width + parameter])
        parameter++;
    for (size_t i = 0; i < site->result_count; i++) {
        struct plan_candidate other = site->results[i].candidate;
        if (other.group == best.group &&
            space->values[other.configuration * width + parameter] != centre[parameter])
            return true;
    }
    return false;
}

static void gather_wishes(struct explorer *explorer, const struct plan_entry *best)
{
    const struct plan *plan = explorer->plan;
    for (size_t group = 0; group < plan->problem.group_count; group++) {
        if (!is_raced(plan, group) || !is_in_play(explorer, group))
            continue;
        bool may_compile = affordable_first_uses(explorer, group) > 0;
        for (size_t i = 0; i < plan->groups[group].space.configuration_count; i++)
            if (may_compile || plan->groups[group].usage[i] == USED)
                wish_for(explorer, (struct plan_candidate){group, i}, INFINITY);
    }
    for (size_t i = 0; i < explorer->vicinity.count; i++) {
        const struct plan_entry *leaders[SEEDS_PER_SITE];
        size_t count = plan_leaders(plan, explorer->vicinity.sites[i], explorer->visit->device,
                                    leaders, SEEDS_PER_SITE);
        for (size_t k = 0; k < count; k++)
            if (!is_raced(plan, leaders[k]->candidate.group))
                wish_for(explorer, leaders[k]->candidate, INFINITY);
    }
    size_t group = best->candidate.group, neighbours[SPACE_MAX_NEIGHBOURS];
    size_t count = is_raced(plan, group)
                       ? space_neighbours(&plan->groups[group].space, best->candidate.configuration,
                                          neighbours)
                       : 0;
    for (size_t i = 0; i < count; i++)
        wish_for(explorer, (struct plan_candidate){group, neighbours[i]},
                 is_varied(explorer, best->candidate, neighbours[i]) ? NEIGHBOUR_HOPE
                                                                     : UNVARIED_HOPE);
}

static bool batch_has(const struct batch *batch, struct plan_candidate candidate)
{
    for (size_t i = 0; i < batch->count; i++)
        if (same_candidate(batch->entries[i].candidate, candidate))
            return true;
    return false;
}

/* Takes what fits in half of the allowance left, or else the first that fits in all of it. */
static void grant_wishes(const struct explorer *explorer, double left_s, struct batch *batch)
{
    double cost_s = 0.0;
    size_t first_uses = 0;
    for (size_t i = 0; i < explorer->wish_count; i++) {
        const struct wish *wish = &explorer->wishes[i];
        double entry_s = plan_entry_cost_s(wish->call_ns, EFFORT_GLANCE);
        bool is_new = is_unused(explorer->plan, wish->candidate);
        if (entry_s > left_s || batch_has(batch, wish->candidate) ||
            (is_new && first_uses >= affordable_first_uses(explorer, wish->candidate.group)))
            continue;
        if (batch->count && cost_s + entry_s > 0.5 * left_s)
            return;
        plan_add_entry(batch, wish->candidate, !explorer->is_cpu);
        first_uses += is_new;
        cost_s += entry_s;
    }
}

/* Starts from the simplest, and strides so that a run of failures is soon left behind. */
static bool first_untried(const struct explorer *explorer, size_t group,
                          struct plan_candidate *candidate)
{
    const uint64_t prime_stride = 2654435761U; /* above any count, so all are reached */
    size_t count = explorer->plan->groups[group].space.configuration_count;
    for (size_t i = 0; i < count; i++) {
        *candidate = (struct plan_candidate){group, (size_t)(i * prime_stride % count)};
        if (is_untried(explorer, *candidate))
            return true;
    }
    return false;
}

/* Whatever the allowance, the device must run here, and each group must run somewhere. */
static void add_essentials(const struct explorer *explorer, bool has_run, struct batch *batch)
{
    const struct plan *plan = explorer->plan;
    for (size_t i = 0; !has_run && !batch->count && i < explorer->vicinity.count; i++) {
        const struct plan_entry *leader = NULL;
        if (plan_leaders(plan, explorer->vicinity.sites[i], explorer->visit->device, &leader, 1) &&
            is_untried(explorer, leader->candidate))
            plan_add_entry(batch, leader->candidate, !explorer->is_cpu);
    }
    bool needs_any = !has_run && !batch->count;
    for (size_t group = 0; group < plan->problem.group_count; group++) {
        struct plan_candidate candidate;
        if ((needs_any || !plan->groups[group].used_count) && is_in_play(explorer, group) &&
            first_untried(explorer, group, &candidate))
            plan_add_entry(batch, candidate, !explorer->is_cpu);
    }
}

static bool tell_results(const struct plan *plan, const struct visit *visit)
{
    for (size_t i = 0; i < visit->site->result_count; i++) {
        const struct plan_entry *result = &visit->site->results[i];
        if (result->candidate.group == visit->search_group &&
            result->resident != plan->devices[visit->device].is_cpu &&
            !search_tell(visit->search, result->candidate.configuration,
                         plan_is_rejected(plan, result->candidate) ? INFINITY : result->time.ns))
            return false;
    }
    return true;
}

/* Adds one configuration from the model. Returns false if memory runs out. */
static bool ask_model(const struct explorer *explorer, size_t group, struct batch *batch)
{
    const struct plan *plan = explorer->plan;
    struct visit *visit = explorer->visit;
    if (!visit->search || visit->search_group != group) {
        search_destroy(visit->search);
        visit->search_group = group;
        visit->search = search_create(&plan->groups[group].space,
                                      plan->problem.seed + visit->site->at.shape.dimensions[0]);
    }
    if (!visit->search || !tell_results(plan, visit))
        return false;
    for (;;) {
        struct plan_candidate candidate = {group, search_ask(visit->search)};
        if (candidate.configuration == SEARCH_NONE)
            return true;
        if (is_untried(explorer, candidate)) {
            plan_add_entry(batch, candidate, !explorer->is_cpu);
            return true;
        }
        if (!search_tell(visit->search, candidate.configuration, INFINITY))
            return false;
    }
}

static double blind_pick_cost_s(const struct explorer *explorer, size_t group)
{
    double ratio = UNSEEN_RATIO * exp(fmax(last_gap(explorer, group, NULL), 0.0));
    return plan_entry_cost_s(ratio * explorer->expected_ns, EFFORT_GLANCE);
}

/* The device's large groups take turns, each for an equal share of the rung's trials. */
static bool guide(const struct explorer *explorer, double left_s, struct batch *batch)
{
    const struct plan *plan = explorer->plan;
    const struct visit *visit = explorer->visit;
    size_t trials = visit->site->is_primary ? PRIMARY_GUIDED_TRIALS : GUIDED_TRIALS, turn = 0;
    for (size_t group = 0; group < plan->problem.group_count && !batch->count; group++)
        if (!is_raced(plan, group) && is_in_play(explorer, group) &&
            visit->guided_trials < trials * ++turn && affordable_first_uses(explorer, group) &&
            blind_pick_cost_s(explorer, group) <= left_s && !ask_model(explorer, group, batch))
            return false;
    explorer->visit->guided_trials += batch->count;
    return true;
}

static void start_explorer(struct explorer *explorer)
{
    const struct plan *plan = explorer->plan;
    const struct site *site = explorer->visit->site;
    size_t device = explorer->visit->device;
    plan_vicinity(plan, site, device, &explorer->vicinity);
    for (size_t i = 0; i < explorer->vicinity.count; i++)
        explorer->near_best_ns[i] = explorer->vicinity.sites[i]->best_ns[device];
    explorer->expected_ns = plan_expected_ns(plan, site, device);
    explorer->is_cpu = plan->devices[device].is_cpu;
    double floor_ns = INFINITY;
    for (size_t i = 0; i < plan->site_count && isinf(floor_ns); i++)
        floor_ns = plan->sites[i]->best_ns[device];
    explorer->is_telling = site->is_last || explorer->expected_ns >= TELLING_RATIO * floor_ns;
}

/* Splits a batch's wall time into sampling, which the rung pays for, and first uses. */
static enum plan_status run_and_charge(struct plan *plan, struct visit *visit, struct batch *batch)
{
    struct device *device = &plan->devices[visit->device];
    size_t first_uses = 0;
    for (size_t i = 0; i < batch->count; i++)
        first_uses += is_unused(plan, batch->entries[i].candidate);
    double start_s = plan->measurer.elapsed_s(plan->measurer.user);
    enum plan_status status = plan_run_batch(plan, visit->site, batch, EFFORT_GLANCE);
    double wall_s = plan->measurer.elapsed_s(plan->measurer.user) - start_s, sampling_s = 0.0;
    double most_s = INFINITY;
    for (size_t i = 0; i < batch->count; i++) {
        const struct plan_entry *entry = &batch->entries[i];
        sampling_s +=
            plan_entry_cost_s(entry->outcome == PLAN_TIMED ? entry->time.ns : 0.0, EFFORT_GLANCE);
        if (entry->outcome == PLAN_REJECTED)
            most_s = REJECTED_FIRST_USE_S * (double)first_uses;
        if (entry->outcome == PLAN_REJECTED && visit->search &&
            entry->candidate.group == visit->search_group &&
            !search_tell(visit->search, entry->candidate.configuration, INFINITY))
            return PLAN_NO_MEMORY;
    }
    /* A device's first batch also starts it, and a rung's first allocates its data. */
    if (first_uses && device->started) {
        device->first_use_s += fmin(fmax(wall_s - sampling_s, 0.0), most_s);
        device->first_use_count += first_uses;
    }
    visit->spent_s += first_uses || visit->spent_s == 0.0 ? fmin(sampling_s, wall_s) : wall_s;
    device->started = true;
    return status;
}

enum plan_status plan_explore_step(struct plan *plan, struct visit *visit)
{
    struct explorer explorer = {.plan = plan, .visit = visit};
    start_explorer(&explorer);
    if (!plan_is_worth_running(plan, visit->site, visit->device))
        return PLAN_DONE;
    struct batch batch = {.count = 0};
    const struct plan_entry *best = NULL;
    bool has_run = plan_leaders(plan, visit->site, visit->device, &best, 1) > 0;
    double left_s =
        fmin(visit->allowance_s - visit->spent_s, 0.5 * plan->measurer.left_s(plan->measurer.user));
    add_essentials(&explorer, has_run, &batch);
    if (batch.count &&
        !plan_can_afford(plan, plan_entry_cost_s(explorer.expected_ns, EFFORT_GLANCE)))
        return PLAN_DONE;
    if (!batch.count && has_run && left_s > 0.0) {
        gather_wishes(&explorer, best);
        grant_wishes(&explorer, left_s, &batch);
        if (!batch.count && !guide(&explorer, left_s, &batch))
            return PLAN_NO_MEMORY;
    }
    return batch.count ? run_and_charge(plan, visit, &batch) : PLAN_DONE;
}

void plan_end_visit(struct visit *visit)
{
    search_destroy(visit->search);
    *visit = (struct visit){0};
}
