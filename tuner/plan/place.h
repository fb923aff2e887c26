/* Picks the shape whose measurement is expected to remove the most regret. */
#ifndef XOVER_TUNER_PLAN_PLACE_H
#define XOVER_TUNER_PLAN_PLACE_H

#include "src/dispatch/surface.h"

/* Columns that compete with each other: all that start on the host, or one device's resident. */
struct place_contest {
    size_t first_column, column_count;
    double weight;
};

struct place_problem {
    size_t dimension_count;
    /* What is measured so far, as for surface_create. There may be no shape yet. */
    const struct surface_shape *shapes;
    size_t shape_count;
    const struct surface_cell *cells;
    size_t column_count;
    const struct place_contest *contests;
    size_t contest_count;
    /* The shapes that callers may use, each as likely as another, and that may be measured. */
    const struct surface_shape *pool;
    size_t pool_count;
    /* A shape whose fastest call takes this long costs twice a tiny one; INFINITY: all the same. */
    double costly_ns;
};

struct place_choice {
    size_t index; /* in the pool; SIZE_MAX if all of it is measured */
    /* The regret, as a fraction, that this should remove, summed over the pool and divided by the
     * shape's relative cost. INFINITY while the coarse ladder is incomplete. */
    double gain;
};

/* Returns false if memory runs out. */
bool place_next(const struct place_problem *problem, struct place_choice *choice);

#endif
