/* Decides what to measure next for one kernel, behind a "measure this" interface.
 *
 * The next batch depends only on the problem, the seed and the measurements so far. So a plan that
 * is given an earlier run's measurements goes on from there, and a settled one asks for nothing. */
#ifndef XOVER_TUNER_PLAN_PLAN_H
#define XOVER_TUNER_PLAN_PLAN_H

#include "db/measurement.h"
#include "src/dispatch/surface.h"

enum {
    PLAN_MAX_CONTENDERS = 24, /* for one combination of modes, over all devices */
    PLAN_MAX_BATCH = 32       /* entries in one call of `measure` */
};

/* One variant on one device. List the CPU's groups first, and simpler variants first. */
struct plan_group {
    size_t device; /* any number; groups on one device share it */
    bool is_cpu;
    size_t parameter_count;     /* may be 0, with one configuration */
    size_t configuration_count; /* the valid ones, simplest first */
    const int32_t *values;      /* configuration_count rows of parameter_count values */
};

struct plan_series {
    /* Writes the series' shape for `size`, with its actual size, into a zeroed `shape`. */
    void (*shape_at)(void *user, double size, struct surface_shape *shape);
    void *user;
    double min_size, max_size;
    double reach_size; /* how far to go on past max_size while a loser is gaining; may be 0 */
    size_t modes;      /* any number naming a combination of modes; equal ones share a surface */
};

/* A shape to tune besides the series. Its `modes` need not belong to any series. */
struct plan_shape {
    size_t modes;
    struct surface_shape shape;
};

enum plan_outcome {
    PLAN_UNMEASURED = 0, /* the measurer stopped before this entry */
    PLAN_TIMED = 1,
    PLAN_CANNOT_RUN = 2, /* at this shape: too large for the device, a mode it lacks, ... */
    PLAN_REJECTED = 3    /* for good, at every shape: wrong, crashed, does not compile */
};

struct plan_candidate {
    size_t group, configuration;
};

struct plan_entry {
    struct plan_candidate candidate;
    bool resident; /* data is on the device; if false, transfers count. False for the CPU. */
    /* The answer: */
    enum plan_outcome outcome;
    struct measurement time; /* if PLAN_TIMED; the planner fills in the effort */
};

/* An earlier run's answer. A PLAN_REJECTED one needs only its candidate. */
struct plan_known {
    struct plan_shape at;
    struct plan_entry entry;
};

/* The arrays and the series' `user` are borrowed until plan_destroy, except `known`. */
struct plan_problem {
    size_t dimension_count; /* modes aside */
    const struct plan_group *groups;
    size_t group_count;
    const struct plan_series *series; /* the most important first; may be none */
    size_t series_count;
    const struct plan_shape *shapes;
    size_t shape_count;
    const struct plan_known *known;
    size_t known_count;
    uint64_t seed;
};

struct plan_measurer {
    /* Times the entries interleaved at one shape and fills in their answers. An entry may come
     * again, beside a new rival or with more effort: store the latest answer, with its effort.
     * Returns false to stop the plan; the entries that were answered are kept. */
    bool (*measure)(void *user, const struct plan_shape *at, struct plan_entry *entries,
                    size_t count, enum effort effort);
    double (*elapsed_s)(void *user); /* a monotonic clock */
    double (*left_s)(void *user);    /* of the whole run; INFINITY: no limit; 0 or less: stop */
    void *user;
};

enum plan_status {
    PLAN_DONE = 0,    /* plan_quick: there is a usable result; plan_refine: all is settled */
    PLAN_MORE = 1,    /* plan_refine measured one batch; call it again */
    PLAN_STOPPED = 2, /* the measurer said so, or nothing useful fits in the time left */
    PLAN_NO_MEMORY = 3
};

struct plan;

/* Returns NULL if memory runs out or the problem exceeds a limit above. Measures nothing. */
struct plan *plan_create(const struct plan_problem *problem, const struct plan_measurer *measurer);
void plan_destroy(struct plan *plan); /* accepts NULL */

/* Reaches a usable result: a winner for each device along a coarse ladder of each series. Aims to
 * spend at most `allowance_s` (INFINITY: what it needs); plan_refine makes up what that cuts. */
enum plan_status plan_quick(struct plan *plan, double allowance_s);

/* Measures the one batch that is most useful now. Take turns between kernels. */
enum plan_status plan_refine(struct plan *plan);

/* A rough estimate of the time until all is settled, for a progress line. Cheap. */
double plan_work_left_s(const struct plan *plan);

/* The few candidates of each device that win somewhere with these modes: what the dispatcher loads.
 * They are in the order of groups and configurations. Returns how many; 0 if nothing ran. */
size_t plan_contenders(const struct plan *plan, size_t modes,
                       struct plan_candidate contenders[PLAN_MAX_CONTENDERS]);

#endif
