/* Keeps a plan's measurements, and answers questions about them. */
#include "tuner/plan/state.h"

#include <stdlib.h>

/* The same shape with other modes is as good a guide as one this many doublings away. */
#define OTHER_MODES_DISTANCE 3.0f

static int compare_shapes(const struct plan *plan, const struct plan_shape *a,
                          const struct plan_shape *b)
{
    if (a->shape.size != b->shape.size)
        return a->shape.size < b->shape.size ? -1 : 1;
    if (a->modes != b->modes)
        return a->modes < b->modes ? -1 : 1;
    for (size_t i = 0; i < plan->problem.dimension_count; i++)
        if (a->shape.dimensions[i] != b->shape.dimensions[i])
            return a->shape.dimensions[i] < b->shape.dimensions[i] ? -1 : 1;
    return 0;
}

struct site *plan_find_site(const struct plan *plan, const struct plan_shape *at)
{
    size_t dimension_count = plan->problem.dimension_count;
    for (size_t i = 0; i < plan->site_count; i++) {
        const struct plan_shape *other = &plan->sites[i]->at;
        /* By dimensions, since a size may come back from storage rounded. */
        if (other->modes == at->modes && memcmp(other->shape.dimensions, at->shape.dimensions,
                                                dimension_count * sizeof(uint64_t)) == 0)
            return plan->sites[i];
    }
    return NULL;
}

static void note_best(const struct plan *plan, struct site *site)
{
    for (size_t device = 0; device < plan->device_count; device++) {
        const struct plan_entry *best = NULL;
        site->best_ns[device] =
            plan_leaders(plan, site, device, &best, 1) ? best->time.ns : INFINITY;
    }
}

struct site *plan_site(struct plan *plan, const struct plan_shape *at)
{
    struct site *site = plan_find_site(plan, at);
    if (site)
        return site;
    size_t index = 0;
    while (index < plan->site_count && compare_shapes(plan, &plan->sites[index]->at, at) < 0)
        index++;
    if (plan->site_count == plan->site_capacity) {
        size_t capacity = 2 * plan->site_capacity + 16;
        struct site **grown = realloc(plan->sites, capacity * sizeof *grown);
        if (!grown)
            return NULL;
        plan->sites = grown;
        plan->site_capacity = capacity;
    }
    site = calloc(1, sizeof *site + plan->device_count * sizeof *site->best_ns);
    if (!site)
        return NULL;
    site->at = *at;
    position_of(plan->problem.dimension_count, at->shape.dimensions, at->shape.size,
                &site->position);
    site->position.axes[POSITION_ALIGNMENT] = 0.0f; /* a near size is the better guide */
    memmove(&plan->sites[index + 1], &plan->sites[index],
            (plan->site_count++ - index) * sizeof *plan->sites);
    plan->sites[index] = site;
    for (; index < plan->site_count; index++)
        plan->sites[index]->index = index;
    note_best(plan, site);
    return site;
}

static size_t results_before(const struct site *site, struct plan_candidate candidate,
                             bool resident)
{
    size_t low = 0, high = site->result_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct plan_entry *result = &site->results[middle];
        if (same_candidate(result->candidate, candidate)
                ? resident && !result->resident
                : candidate_before(result->candidate, candidate))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct plan_entry *plan_result(const struct site *site, struct plan_candidate candidate,
                                     bool resident)
{
    size_t index = results_before(site, candidate, resident);
    if (index == site->result_count)
        return NULL;
    const struct plan_entry *result = &site->results[index];
    return same_candidate(result->candidate, candidate) && result->resident == resident ? result
                                                                                        : NULL;
}

const struct plan_entry *plan_own_result(const struct plan *plan, const struct site *site,
                                         struct plan_candidate candidate)
{
    return plan_result(site, candidate, !plan->problem.groups[candidate.group].is_cpu);
}

bool plan_is_rejected(const struct plan *plan, struct plan_candidate candidate)
{
    return plan->groups[candidate.group].usage[candidate.configuration] == REJECTED;
}

static void note_usage(struct plan *plan, const struct plan_entry *entry)
{
    struct group *group = &plan->groups[entry->candidate.group];
    uint8_t *usage = &group->usage[entry->candidate.configuration];
    if (entry->outcome == PLAN_REJECTED && *usage != REJECTED) {
        group->used_count -= *usage == USED;
        group->rejected_count++;
        *usage = REJECTED;
        for (size_t i = 0; i < plan->site_count; i++)
            note_best(plan, plan->sites[i]);
    } else if (entry->outcome == PLAN_TIMED && *usage == UNUSED) {
        group->used_count++;
        *usage = USED;
    }
}

bool plan_record(struct plan *plan, struct site *site, const struct plan_entry *entry)
{
    const double shortest_ns = 0.1; /* a clock may read 0, which to a surface means no time */
    note_usage(plan, entry);
    if (entry->outcome != PLAN_TIMED && entry->outcome != PLAN_CANNOT_RUN)
        return true;
    size_t index = results_before(site, entry->candidate, entry->resident);
    if (!plan_result(site, entry->candidate, entry->resident)) {
        if (site->result_count == site->result_capacity) {
            size_t capacity = 2 * site->result_capacity + 16;
            struct plan_entry *grown = realloc(site->results, capacity * sizeof *grown);
            if (!grown)
                return false;
            site->results = grown;
            site->result_capacity = capacity;
        }
        memmove(&site->results[index + 1], &site->results[index],
                (site->result_count++ - index) * sizeof *site->results);
    }
    site->results[index] = *entry;
    site->results[index].time.ns =
        entry->outcome == PLAN_TIMED ? fmax(entry->time.ns, shortest_ns) : INFINITY;
    note_best(plan, site);
    return true;
}

size_t plan_leaders(const struct plan *plan, const struct site *site, size_t device,
                    const struct plan_entry **leaders, size_t capacity)
{
    size_t count = 0;
    for (size_t i = 0; i < site->result_count; i++) {
        const struct plan_entry *result = &site->results[i];
        if (plan->groups[result->candidate.group].device != device ||
            result->resident == plan->devices[device].is_cpu || isinf(result->time.ns) ||
            (count == capacity && result->time.ns >= leaders[count - 1]->time.ns) ||
            plan_is_rejected(plan, result->candidate))
            continue;
        size_t place = count < capacity ? count++ : count - 1;
        for (; place > 0 && result->time.ns < leaders[place - 1]->time.ns; place--)
            leaders[place] = leaders[place - 1];
        leaders[place] = result;
    }
    return count;
}

static void add_neighbour(struct vicinity *vicinity, struct site *site, float distance)
{
    size_t place = vicinity->count < PLAN_NEAR_SITES ? vicinity->count++ : PLAN_NEAR_SITES - 1;
    for (; place > 0 && distance < vicinity->distances[place - 1]; place--) {
        vicinity->sites[place] = vicinity->sites[place - 1];
        vicinity->distances[place] = vicinity->distances[place - 1];
    }
    vicinity->sites[place] = site;
    vicinity->distances[place] = distance;
}

void plan_vicinity(const struct plan *plan, const struct site *site, size_t device,
                   struct vicinity *vicinity)
{
    float limit = INFINITY;
    vicinity->count = 0;
    for (int is_up = 0; is_up < 2; is_up++) {
        for (struct site *other = plan_beside(plan, site, is_up);
             other && size_distance(site, other) < limit; other = plan_beside(plan, other, is_up)) {
            float distance = position_distance(plan->problem.dimension_count, &site->position,
                                               &other->position) +
                             (other->at.modes == site->at.modes ? 0.0f : OTHER_MODES_DISTANCE);
            if (distance < limit && other->best_ns[device] < INFINITY)
                add_neighbour(vicinity, other, distance);
            if (vicinity->count == PLAN_NEAR_SITES)
                limit = vicinity->distances[PLAN_NEAR_SITES - 1];
        }
    }
}
