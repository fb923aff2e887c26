/* Places a pipeline by dynamic programming. Two ways of placing the stages so far that leave the
 * living arrays in the same places have the same future, so only the cheaper is kept. Where even
 * those are too many, only the cheapest few that end on each device are. */
#include "src/dispatch/placement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Stages priced in one search, at some tens of nanoseconds each. Seven stages on three devices,
     * or ten on two, never need more. */
    MAX_STEPS = 4096,
    MAX_STATES = 1024,
    NO_LINK = -1
};

/* One way of placing the stages so far. */
struct state {
    double cost_ns;
    uint64_t key;  /* a hash of the places; a collision could only lose an alternative */
    size_t parent; /* in the layer before */
    int link;      /* to its path; the parent's, while it is a successor */
    uint8_t device_id;
    uint32_t used_places[XOVER_MAX_ARGUMENTS]; /* of the latest stage's arrays */
};

struct layer {
    size_t count;
    struct state *states;
    uint32_t *places; /* array_count for each state; 0 for an array that is not used again */
};

/* Paths run backwards, and share their beginnings. */
struct link {
    int earlier;
    uint8_t device_id;
};

struct array_facts {
    size_t last_stage;
    bool is_written; /* by any stage */
};

struct solver {
    const struct placement_problem *problem;
    struct array_facts *arrays;
    uint32_t devices;  /* that any stage can take */
    size_t max_states; /* in one layer */
    struct layer layers[2];
    struct state *successors, **ranking;
    uint32_t *table; /* a successor's index plus one, by its key */
    struct link *links;
    size_t link_count, steps;
    bool has_dropped;
};

static size_t count_devices(uint32_t devices)
{
    return (size_t)__builtin_popcount(devices);
}

/* A power of two that leaves a hash table at most half full. */
static size_t table_size(size_t entries)
{
    size_t size = 2;
    while (size < 2 * entries)
        size *= 2;
    return size;
}

static bool solver_create(const struct placement_problem *problem, struct solver *solver)
{
    *solver = (struct solver){.problem = problem, .devices = HOST};
    solver->arrays = calloc(problem->array_count + 1, sizeof *solver->arrays);
    for (size_t stage = 0; solver->arrays && stage < problem->stage_count; stage++) {
        solver->devices |= problem->stages[stage].devices;
        for (size_t i = 0; i < problem->stages[stage].use_count; i++) {
            struct array_facts *facts = &solver->arrays[problem->stages[stage].uses[i].array];
            facts->last_stage = stage;
            facts->is_written |= (problem->stages[stage].uses[i].access & XOVER_WRITE) != 0;
        }
    }
    /* A wide layer may use the steps that narrow ones saved, up to a few times its own part. */
    size_t device_count = count_devices(solver->devices);
    size_t states = 2 * (size_t)MAX_STEPS / (problem->stage_count + 1) + device_count;
    solver->max_states = states = states < MAX_STATES ? states : MAX_STATES;
    bool has_memory = solver->arrays != NULL;
    for (struct layer *layer = solver->layers; layer < solver->layers + 2; layer++) {
        layer->states = malloc(states * sizeof *layer->states);
        layer->places = malloc((states * problem->array_count + 1) * sizeof *layer->places);
        has_memory = has_memory && layer->states && layer->places;
    }
    solver->successors = malloc(states * device_count * sizeof *solver->successors);
    solver->ranking = malloc(states * device_count * sizeof(struct state *));
    solver->table = malloc(table_size(states * device_count) * sizeof *solver->table);
    solver->links = malloc((states * problem->stage_count + 1) * sizeof *solver->links);
    return has_memory && solver->successors && solver->ranking && solver->table && solver->links;
}

static void solver_free(struct solver *solver)
{
    for (size_t i = 0; i < 2; i++) {
        free(solver->layers[i].states);
        free(solver->layers[i].places);
    }
    free(solver->arrays);
    free(solver->successors);
    free(solver->ranking);
    free(solver->table);
    free(solver->links);
}

static void place_as_at_start(const struct placement_problem *problem, uint32_t *places)
{
    for (size_t i = 0; i < problem->array_count; i++)
        places[i] = problem->arrays[i].location.current;
}

/* The cost of one stage on one device, from `places`; its own arrays' new places go to `used`. */
static double step(const struct solver *solver, size_t index, size_t device_id,
                   const uint32_t *places, uint32_t *used)
{
    const struct placement_problem *problem = solver->problem;
    const struct placement_stage *stage = &problem->stages[index];
    struct movement sum = {0};
    for (size_t i = 0; i < stage->use_count; i++) {
        size_t array = stage->uses[i].array;
        double bytes = problem->arrays[array].bytes;
        struct array_location location = problem->arrays[array].location;
        bool is_last = solver->arrays[array].last_stage == index;
        location.current = places[array];
        location_use(&location, bytes, stage->uses[i].access, problem->devices, device_id, &sum);
        if (is_last && solver->arrays[array].is_written && location.current)
            location_settle(&location, bytes, problem->devices, &sum);
        used[i] = is_last ? 0 : location.current;
    }
    return stage->run_ns[device_id] + sum.upload_ns + sum.download_ns;
}

static void apply_step(const struct placement_stage *stage, const uint32_t *used, uint32_t *places)
{
    for (size_t i = 0; i < stage->use_count; i++)
        places[stage->uses[i].array] = used[i];
}

/* A state's key is the sum of these, so a step changes it without a look at the other arrays. The
 * mixing is SplitMix64's. */
static uint64_t place_key(size_t array, uint32_t place)
{
    uint64_t key = (uint64_t)array << 32 | place;
    key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9;
    key = (key ^ key >> 27) * 0x94d049bb133111eb;
    return key ^ key >> 31;
}

static void make_successor(const struct solver *solver, size_t index, const struct layer *from,
                           size_t parent, size_t device_id, struct state *out)
{
    const struct placement_stage *stage = &solver->problem->stages[index];
    const uint32_t *places = from->places + parent * solver->problem->array_count;
    const struct state *before = &from->states[parent];
    out->cost_ns = before->cost_ns + step(solver, index, device_id, places, out->used_places);
    out->key = before->key;
    out->parent = parent;
    out->link = before->link;
    out->device_id = (uint8_t)device_id;
    for (size_t i = 0; i < stage->use_count; i++) {
        size_t array = stage->uses[i].array;
        if (out->used_places[i] != places[array])
            out->key += place_key(array, out->used_places[i]) - place_key(array, places[array]);
    }
}

/* Tries the stage on each device after each state, and counts the successors that differ. */
static size_t list_successors(struct solver *solver, size_t index, const struct layer *from)
{
    uint32_t devices = solver->problem->stages[index].devices;
    size_t steps = from->count * count_devices(devices), size = table_size(steps), count = 0;
    solver->steps += steps;
    memset(solver->table, 0, size * sizeof *solver->table);
    for (size_t parent = 0; parent < from->count; parent++) {
        for (uint32_t rest = devices; rest; rest &= rest - 1) {
            struct state *next = &solver->successors[count];
            make_successor(solver, index, from, parent, first_device(rest), next);
            size_t at = next->key & (size - 1);
            while (solver->table[at] && solver->successors[solver->table[at] - 1].key != next->key)
                at = (at + 1) & (size - 1);
            if (!solver->table[at]) {
                solver->ranking[count] = next;
                solver->table[at] = (uint32_t)++count;
            } else if (next->cost_ns < solver->successors[solver->table[at] - 1].cost_ns) {
                solver->successors[solver->table[at] - 1] = *next;
            }
        }
    }
    return count;
}

/* How many states may follow a stage, if the later stages share the steps that are left. */
static size_t allowed_states(const struct solver *solver, size_t index)
{
    size_t device_count = count_devices(solver->devices);
    size_t later_stages = solver->problem->stage_count - index - 1;
    size_t steps_left = solver->steps < MAX_STEPS ? MAX_STEPS - solver->steps : 0;
    size_t states = later_stages ? steps_left / later_stages / device_count : 1;
    states = states < solver->max_states ? states : solver->max_states;
    return states > device_count ? states : device_count;
}

static int compare_costs(const void *first, const void *second)
{
    const struct state *one = *(struct state *const *)first;
    const struct state *other = *(struct state *const *)second;
    if (one->cost_ns != other->cost_ns)
        return one->cost_ns < other->cost_ns ? -1 : 1;
    return (one > other) - (one < other);
}

/* Each device keeps its own cheapest, since a move to a device is paid for before it saves
 * anything.
 */
static size_t drop_dearest(struct solver *solver, size_t count, size_t each_device)
{
    size_t on_device[MAX_DEVICES] = {0}, kept = 0;
    qsort(solver->ranking, count, sizeof(struct state *), compare_costs);
    for (size_t i = 0; i < count; i++)
        if (on_device[solver->ranking[i]->device_id]++ < each_device)
            solver->ranking[kept++] = solver->ranking[i];
    solver->has_dropped = true;
    return kept;
}

static void advance(struct solver *solver, size_t index, const struct layer *from, struct layer *to)
{
    const struct placement_stage *stage = &solver->problem->stages[index];
    size_t array_count = solver->problem->array_count;
    to->count = list_successors(solver, index, from);
    size_t allowed = allowed_states(solver, index);
    if (to->count > allowed)
        to->count = drop_dearest(solver, to->count, allowed / count_devices(stage->devices));
    for (size_t i = 0; i < to->count; i++) {
        struct state *state = &to->states[i];
        uint32_t *places = to->places + i * array_count;
        *state = *solver->ranking[i];
        memcpy(places, from->places + state->parent * array_count, array_count * sizeof *places);
        apply_step(stage, state->used_places, places);
        solver->links[solver->link_count] = (struct link){state->link, state->device_id};
        state->link = (int)solver->link_count++;
    }
}

static double search(struct solver *solver, uint8_t *devices)
{
    size_t stage_count = solver->problem->stage_count;
    struct layer *layers = solver->layers;
    layers[0].count = 1;
    layers[0].states[0] = (struct state){.link = NO_LINK};
    place_as_at_start(solver->problem, layers[0].places);
    for (size_t stage = 0; stage < stage_count; stage++)
        advance(solver, stage, &layers[stage % 2], &layers[(stage + 1) % 2]);
    /* Nothing is alive after the last stage, so one state is left at most. */
    const struct layer *last = &layers[stage_count % 2];
    if (!last->count)
        return INFINITY;
    for (int link = last->states[0].link; link != NO_LINK; link = solver->links[link].earlier)
        devices[--stage_count] = solver->links[link].device_id;
    return last->states[0].cost_ns;
}

static size_t device_or_first(const struct placement_stage *stage, size_t device_id)
{
    return stage->devices & device_bit(device_id) ? device_id : first_device(stage->devices);
}

/* Takes the placement that stays on a device wherever it can, if that beats `total_ns`. */
static double try_one_device(struct solver *solver, size_t device_id, double total_ns,
                             uint8_t *devices)
{
    const struct placement_problem *problem = solver->problem;
    uint32_t *places = solver->layers[0].places, used[XOVER_MAX_ARGUMENTS];
    double cost_ns = 0;
    place_as_at_start(problem, places);
    for (size_t i = 0; i < problem->stage_count; i++) {
        cost_ns += step(solver, i, device_or_first(&problem->stages[i], device_id), places, used);
        apply_step(&problem->stages[i], used, places);
    }
    for (size_t i = 0; cost_ns < total_ns && i < problem->stage_count; i++)
        devices[i] = (uint8_t)device_or_first(&problem->stages[i], device_id);
    return fmin(cost_ns, total_ns);
}

double placement_solve(const struct placement_problem *problem, uint8_t *devices)
{
    struct solver solver;
    double total_ns = solver_create(problem, &solver) ? search(&solver, devices) : INFINITY;
    if (solver.has_dropped && isfinite(total_ns))
        for (uint32_t rest = solver.devices; rest; rest &= rest - 1)
            total_ns = try_one_device(&solver, first_device(rest), total_ns, devices);
    solver_free(&solver);
    return total_ns;
}
