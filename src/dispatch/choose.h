/* The decision: forced, override, measured, the author's default, the CPU, the reference. */
#ifndef XOVER_DISPATCH_CHOOSE_H
#define XOVER_DISPATCH_CHOOSE_H

#include "src/dispatch/verdicts.h"

/* What one reading of the database says about a kernel. */
struct knowledge {
    const struct description *description;
    struct model *model;     /* NULL if it was never calibrated */
    bool has_new_tolerances; /* or test ranges, since the model's candidates were verified */
    struct verdicts verdicts;
    struct override *overrides;
    size_t override_count;
    struct rule defaults[XOVER_MAX_DEFAULTS];
};

/* NULL if memory ran out. Logs the overrides that cannot be followed. */
struct knowledge *knowledge_create(const struct description *description,
                                   const struct snapshot *snapshot);
void knowledge_destroy(struct knowledge *knowledge);

enum readiness {
    READY,
    UNPREPARED,
    FAILED
};

/* Where a process can run things. */
struct device_set {
    struct device_facts devices[MAX_DEVICES];
    uint32_t usable;  /* not known to be absent or lost */
    uint32_t allowed; /* of those, the ones for calls that are not forced */
    uint32_t started;
    size_t cores;
    xover_vector_unit vector_unit;
    /* Of a schedule that needs building or setting up. */
    enum readiness (*readiness)(const void *user, size_t device_id,
                                const struct description *description,
                                const struct schedule *schedule);
    /* Replaces a ready schedule that the device cannot launch by one like the pattern that it can.
     */
    void (*make_fit)(const void *user, size_t device_id, const struct demand *demand,
                     const struct schedule_pattern *pattern, struct schedule *schedule);
    const void *user;
};

struct question {
    const struct knowledge *knowledge;
    const struct device_set *device_set;
    struct demand demand;
    uint32_t devices;          /* that this call may use at all */
    const struct rule *forced; /* NULL if it is not */
    bool only_ready;           /* leave out whatever still owes start-up */
    bool no_callbacks;         /* which can fail, and can do what a graph cannot hold */
};

struct choice {
    size_t device_id;
    struct schedule schedule;
    xover_source source;
    bool is_ready;
    struct movement movement; /* these are 0 if it was not measured */
    double run_ns, noise_ns, startup_ns;
    xover_adaptation adaptation; /* as in xover_decision; deciding leaves these 0 */
    float slowdown;
};

static inline double choice_ns(const struct choice *choice)
{
    return choice->movement.upload_ns + choice->run_ns + choice->movement.download_ns;
}

/* False if nothing can run the call. What was rejected is never chosen: an unforced call that is
 * left with nothing else gets the reference. */
bool choose(const struct question *question, struct choice *out);

/* The best choice, and those to take while it has yet to repay what it costs at first. */
struct decision {
    struct choice wanted; /* once devices are started */
    bool has_moved, has_ready;
    struct choice moved; /* a better one, if moving the buffers cost nothing */
    double move_ns;      /* what it does cost */
    struct choice ready; /* the best that owes no start-up, if either of those owes any */
};

/* Completes a decision that has its `wanted`. */
void weigh_alternatives(const struct question *asked, bool may_move, struct decision *decision);

/* XOVER_ERROR_UNAVAILABLE, quoting the rejection, if one bars what the question forces. */
xover_status check_rejections(const struct question *question);

/* A shortcut for plain calls on host arrays: what `choose` would give, if that is a measured CPU
 * function and needs no transfer priced; else NULL. `table` is the shape's, and may be NULL. */
const struct contender *choose_quickly(const struct question *question,
                                       const struct cost_table *table);

/* Whether arrays on the host stay with the CPU at this size, whatever their kind of memory. */
static inline bool is_cpu_only(const struct cost_table *table, double size)
{
    return !table || size <= table->cpu_only_size;
}

/* Every measured candidate that could run the call, fastest first. Returns how many. */
size_t choose_all(const struct question *question, struct choice *out, size_t capacity);

#endif
