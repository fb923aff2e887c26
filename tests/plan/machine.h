/* A made-up machine with known curves and a simulated clock, for the planner to measure. */
#ifndef XOVER_TESTS_PLAN_MACHINE_H
#define XOVER_TESTS_PLAN_MACHINE_H

#include "tuner/plan/plan.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* What a curve returns for an entry that fails. */
#define CANNOT_RUN (-1.0)
#define REJECT (-2.0)

enum {
    MACHINE_MAX_ANSWERS = 1 << 14
};

typedef double curve_function(struct plan_candidate candidate, bool resident,
                              const struct plan_shape *at);

struct machine {
    struct plan_problem problem;
    curve_function *curve;
    double noise;         /* the deviation of a compared time; a glance's is three times that */
    double drift;         /* the deviation of a slowdown that a whole batch shares */
    double first_use_s;   /* for each configuration of a device that is not the CPU */
    double budget_s;      /* 0: none */
    size_t outlier_every; /* every answer with such a number is 500 times too long; 0: none */
    /* That a glance is 2 to 30 times too long. A median of more samples is spared more often. */
    double spike_chance;
    size_t stop_at_batch; /* the measurer says stop after this many; 0: never */
    uint64_t random;

    double clock_s, slowdown;
    size_t batch_count, answer_count, first_use_count;
    uint64_t fingerprint;     /* of every question so far */
    struct plan_known *known; /* the latest answers, as a database would keep them */
    size_t known_count;
};

/* A seeded random number from 0 up to 1. */
double machine_fraction(uint64_t *state);

/* One dimension, which is the size. */
void machine_line(void *user, double size, struct surface_shape *shape);

/* A plan that starts from the machine's answers so far. */
struct plan *machine_plan(struct machine *machine);
/* Runs both phases of a new plan, which must end with `expected`. */
struct plan *machine_tune(struct machine *machine, enum plan_status expected);
void machine_release(struct machine *machine, struct plan *plan);

/* What a dispatcher would load: the contenders' times on host data, or one device's resident. */
struct verdict {
    struct plan_candidate columns[PLAN_MAX_CONTENDERS];
    size_t column_count, modes;
    curve_function *curve; /* says only whether a column can run */
    struct surface *surface;
};

void verdict_load(struct verdict *verdict, const struct machine *machine, const struct plan *plan,
                  size_t modes, bool resident);
struct plan_candidate verdict_choice(const struct verdict *verdict,
                                     const struct surface_shape *shape);

double machine_optimum_ns(const struct machine *machine, const struct plan_shape *at,
                          bool resident);

/* The worst and geometric mean regret along a series, against every configuration. */
struct regret {
    double mean, worst;
};
struct regret machine_regret(const struct machine *machine, const struct plan *plan, size_t series,
                             bool resident);

/* The ranges of the first series, for host data. */
size_t verdict_ranges(struct verdict *verdict, const struct machine *machine,
                      struct surface_range *ranges, size_t capacity);

#endif
