/* Places a pipeline by dynamic programming. Two ways of placing the stages so far that leave the
 * living arrays in the same places have the same future, so only the cheaper is kept. */
#include "src/dispatch/placement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_STATES = 1024
};

/* The ways of placing the stages so far. The state after the last is scratch. */
struct layer {
    size_t count;
    double *costs_ns;
    uint32_t *places; /* array_count for each state; 0 for an array that is not used again */
    uint8_t *paths;   /* stage_count for each state */
};

struct solver {
    const struct placement_problem *problem;
    size_t *last_stage; /* of each array */
    bool *is_written;   /* by any stage */
};

static bool layer_create(const struct placement_problem *problem, struct layer *layer)
{
    layer->costs_ns = malloc(MAX_STATES * sizeof *layer->costs_ns);
    layer->places = calloc((MAX_STATES + 1) * problem->array_count + 1, sizeof *layer->places);
    layer->paths = calloc(MAX_STATES * problem->stage_count + 1, 1);
    return layer->costs_ns && layer->places && layer->paths;
}

static void layer_free(struct layer *layer)
{
    free(layer->costs_ns);
    free(layer->places);
    free(layer->paths);
}

/* The cost of one stage on one seat, from and to `places`. */
static double step(const struct solver *solver, size_t index, size_t seat, uint32_t *places)
{
    const struct placement_problem *problem = solver->problem;
    const struct placement_stage *stage = &problem->stages[index];
    struct movement sum = {0};
    for (size_t i = 0; i < stage->use_count; i++) {
        size_t array = stage->uses[i].array;
        struct datum datum = problem->arrays[array].datum;
        datum.current = places[array];
        datum_use(&datum, problem->arrays[array].bytes, stage->uses[i].access, problem->seats, seat,
                  &sum);
        places[array] = datum.current;
    }
    for (size_t i = 0; i < stage->use_count; i++) {
        size_t array = stage->uses[i].array;
        struct datum datum = problem->arrays[array].datum;
        if (solver->last_stage[array] != index)
            continue;
        datum.current = places[array];
        if (solver->is_written[array] && datum.current)
            datum_settle(&datum, problem->arrays[array].bytes, problem->seats, &sum);
        places[array] = 0;
    }
    return stage->run_ns[seat] + sum.upload_ns + sum.download_ns;
}

/* Where a state belongs in a layer, or MAX_STATES if one as good is there already. */
static size_t find_room(struct layer *layer, const uint32_t *places, size_t array_count,
                        double cost_ns)
{
    size_t dearest = 0;
    for (size_t i = 0; i < layer->count; i++) {
        if (memcmp(layer->places + i * array_count, places, array_count * sizeof *places) == 0)
            return cost_ns < layer->costs_ns[i] ? i : MAX_STATES;
        if (layer->costs_ns[i] > layer->costs_ns[dearest])
            dearest = i;
    }
    if (layer->count < MAX_STATES)
        return layer->count++;
    return cost_ns < layer->costs_ns[dearest] ? dearest : MAX_STATES;
}

static void advance(const struct solver *solver, size_t stage, const struct layer *from,
                    struct layer *to)
{
    size_t array_count = solver->problem->array_count, stage_count = solver->problem->stage_count;
    uint32_t *places = to->places + MAX_STATES * array_count;
    to->count = 0;
    for (size_t state = 0; state < from->count; state++) {
        for (uint32_t rest = solver->problem->stages[stage].seats; rest; rest &= rest - 1) {
            memcpy(places, from->places + state * array_count, array_count * sizeof *places);
            double cost_ns = from->costs_ns[state] + step(solver, stage, first_seat(rest), places);
            size_t room = find_room(to, places, array_count, cost_ns);
            if (room == MAX_STATES)
                continue;
            to->costs_ns[room] = cost_ns;
            memcpy(to->places + room * array_count, places, array_count * sizeof *places);
            memcpy(to->paths + room * stage_count, from->paths + state * stage_count, stage);
            to->paths[room * stage_count + stage] = (uint8_t)first_seat(rest);
        }
    }
} /* NOLINT(clang-analyzer-unix.Malloc): it loses track of the layers, which the caller frees */

double placement_solve(const struct placement_problem *problem, uint8_t *seats)
{
    struct solver solver = {problem, calloc(problem->array_count + 1, sizeof(size_t)),
                            calloc(problem->array_count + 1, sizeof(bool))};
    struct layer layers[2] = {0};
    double total_ns = INFINITY;
    if (solver.last_stage && solver.is_written && layer_create(problem, &layers[0]) &&
        layer_create(problem, &layers[1])) {
        for (size_t stage = 0; stage < problem->stage_count; stage++) {
            for (size_t i = 0; i < problem->stages[stage].use_count; i++) {
                size_t array = problem->stages[stage].uses[i].array;
                solver.last_stage[array] = stage;
                solver.is_written[array] |=
                    (problem->stages[stage].uses[i].access & XOVER_WRITE) != 0;
                layers[0].places[array] = problem->arrays[array].datum.current;
            }
        }
        layers[0].count = 1;
        layers[0].costs_ns[0] = 0;
        for (size_t stage = 0; stage < problem->stage_count; stage++)
            advance(&solver, stage, &layers[stage % 2], &layers[(stage + 1) % 2]);
        /* Nothing is alive after the last stage, so one state is left at most. */
        const struct layer *last = &layers[problem->stage_count % 2];
        if (last->count) {
            total_ns = last->costs_ns[0];
            memcpy(seats, last->paths, problem->stage_count);
        }
    }
    layer_free(&layers[0]);
    layer_free(&layers[1]);
    free(solver.last_stage);
    free(solver.is_written);
    return total_ns;
}
