/* What a plan knows, and the parts that read it. Private to tuner/plan. */
#ifndef XOVER_TUNER_PLAN_STATE_H
#define XOVER_TUNER_PLAN_STATE_H

#include "src/dispatch/position.h"
#include "tuner/plan/plan.h"
#include "tuner/plan/search.h"

enum {
    PLAN_NEAR_SITES = 8 /* enough to reach past a crossover's cluster to the next rung */
};

/* Above this, sampling costs more than a batch's overhead, and only what may matter is measured. */
#define PLAN_CHEAP_CALL_NS 3e5
/* Above this, the measurer takes few samples, and every entry counts. */
#define PLAN_COSTLY_CALL_NS 5e6
/* Calls longer than this are left to extrapolation, which is proportional by then. */
#define PLAN_LONGEST_CALL_NS 1e9
/* A device this many times slower than the CPU, even with its data resident, is hopeless. */
#define PLAN_HOPELESS_RATIO 2.0

/* A shape that is measured, or is to be. */
struct site {
    struct plan_shape at;
    struct position position;
    bool is_rung;    /* schedules are searched here; elsewhere only the contenders are compared */
    bool is_coarse;  /* a rung that plan_quick visits */
    bool is_primary; /* of the first series, or named by the user */
    bool is_last;    /* the top of its series, or named by the user */
    bool searched;   /* in this run */
    struct plan_entry *results; /* the latest; by candidate, host first; INFINITY: it did not run */
    size_t result_count, result_capacity;
    size_t index;     /* among the plan's sites */
    double best_ns[]; /* of each device: its least own time, or INFINITY */
};

enum usage {
    UNUSED,
    USED,
    REJECTED
};

struct group {
    struct space space;
    size_t device;  /* an index into the plan's devices */
    uint8_t *usage; /* an enum usage for each configuration */
    size_t used_count, rejected_count;
};

struct device {
    bool is_cpu;
    size_t configuration_count;
    /* In this run, what compiling and verifying have cost, and for how many configurations. */
    double first_use_s;
    size_t first_use_count;
    bool started;
};

/* The search for one device's best schedule at one rung. */
struct visit {
    struct site *site;
    size_t device;
    double allowance_s, first_use_allowance_s; /* the second is the device's, for the whole run */
    double spent_s;                            /* first uses aside */
    size_t guided_trials;
    struct search *search; /* of one large group; owned */
    size_t search_group;
};

struct plan {
    struct plan_problem problem;
    struct plan_measurer measurer;
    struct group *groups;
    struct device *devices; /* in the order of their first groups */
    size_t device_count;
    struct site **sites; /* in order of size */
    size_t site_count, site_capacity;

    struct visit visit;  /* plan_refine's */
    double first_left_s; /* the time left when refinement began; 0 before that */
    bool cut_short;      /* something was skipped for lack of time */
    bool is_settled;
};

struct batch {
    struct plan_entry entries[PLAN_MAX_BATCH];
    size_t count;
};

/* The sites nearest to one site at which a device ran, nearest first. */
struct vicinity {
    struct site *sites[PLAN_NEAR_SITES];
    float distances[PLAN_NEAR_SITES];
    size_t count;
};

/* The contenders with one combination of modes. */
struct roster {
    struct plan_candidate contenders[PLAN_MAX_CONTENDERS];
    size_t count;
};

/* A walk over every site, one combination of modes after another. It starts zeroed. */
struct tour {
    struct site *site;
    struct roster roster; /* for that site */
    size_t first, next;
};

/* One candidate's times, or, without one, a device's best own times. */
struct curve {
    size_t device;
    const struct plan_candidate *candidate;
    bool resident;
};

/* A time on a curve. */
struct point {
    struct site *site; /* NULL: there is none */
    double size, ns;
};

/* What a curve's growth says of a larger size. */
struct bound {
    struct point last;       /* before that size */
    double power;            /* of the size, from 0 to 1, by which the time last grew */
    double least_ns;         /* 0 until two sizes are timed */
    double earlier_least_ns; /* the same without the last time, which may be a spike */
};

static inline double site_size(const struct site *site)
{
    return fmax(site->at.shape.size, 1.0);
}

/* Never more than their distance, and it only grows on the way outward from a site. */
static inline float size_distance(const struct site *a, const struct site *b)
{
    return fabsf(a->position.axes[POSITION_SIZE] - b->position.axes[POSITION_SIZE]);
}

/* The next site in order of size; NULL at the end. */
static inline struct site *plan_beside(const struct plan *plan, const struct site *site, bool is_up)
{
    size_t index = is_up ? site->index + 1 : site->index - 1;
    return index < plan->site_count ? plan->sites[index] : NULL;
}

static inline double odd_size(double size)
{
    return 2.0 * floor(0.5 * size) + 1.0;
}

static inline bool same_candidate(struct plan_candidate a, struct plan_candidate b)
{
    return a.group == b.group && a.configuration == b.configuration;
}

static inline bool candidate_before(struct plan_candidate a, struct plan_candidate b)
{
    return a.group != b.group ? a.group < b.group : a.configuration < b.configuration;
}

/* A step returns PLAN_MORE if it measured something, and PLAN_DONE if it had nothing to measure. */

/* records.c. A candidate's "own" time is the one that its device's schedules are ranked by:
 * resident, except on the CPU. */
struct site *plan_site(struct plan *plan, const struct plan_shape *at); /* adds it; NULL: memory */
struct site *plan_find_site(const struct plan *plan, const struct plan_shape *at);
bool plan_record(struct plan *plan, struct site *site, const struct plan_entry *entry);
const struct plan_entry *plan_result(const struct site *site, struct plan_candidate candidate,
                                     bool resident);
const struct plan_entry *plan_own_result(const struct plan *plan, const struct site *site,
                                         struct plan_candidate candidate);
bool plan_is_rejected(const struct plan *plan, struct plan_candidate candidate);
/* Writes the device's fastest own times at a site, fastest first, and returns how many. */
size_t plan_leaders(const struct plan *plan, const struct site *site, size_t device,
                    const struct plan_entry **leaders, size_t capacity);
void plan_vicinity(const struct plan *plan, const struct site *site, size_t device,
                   struct vicinity *vicinity);

/* growth.c. It looks only at sites with the same modes. */
struct point plan_point_below(const struct plan *plan, const struct site *site,
                              const struct curve *curve);
struct point plan_point_above(const struct plan *plan, const struct site *site,
                              const struct curve *curve);
struct bound plan_bound(const struct plan *plan, const struct site *site,
                        const struct curve *curve);
/* The device's best own time at a site: measured, or scaled from nearby; 0 if nothing is known. */
double plan_expected_ns(const struct plan *plan, const struct site *site, size_t device);

/* spend.c */
double plan_entry_cost_s(double call_ns, enum effort effort);
bool plan_is_hopeless(const struct plan *plan, const struct site *site, size_t device);
bool plan_is_worth_running(const struct plan *plan, const struct site *site, size_t device);
bool plan_can_afford(struct plan *plan, double cost_s);
void plan_add_entry(struct batch *batch, struct plan_candidate candidate, bool resident);
enum plan_status plan_run_batch(struct plan *plan, struct site *site, struct batch *batch,
                                enum effort effort);
/* The same, if there is time for it. */
enum plan_status plan_run_entries(struct plan *plan, struct site *site, struct batch *batch,
                                  enum effort effort);

/* contenders.c. Moves to the next site; false after the last. */
bool plan_tour(const struct plan *plan, struct tour *tour);

/* challenge.c. It may measure at a smaller site first. */
enum plan_status plan_challenge_step(struct plan *plan, struct site *site, size_t device);

/* explore.c */
enum plan_status plan_explore_step(struct plan *plan, struct visit *visit);
void plan_end_visit(struct visit *visit);

/* compare.c */
bool plan_is_closed(const struct plan *plan, const struct site *site, size_t device);
/* Compares a searched rung's leaders with the contenders. */
enum plan_status plan_close_step(struct plan *plan, struct site *site);
/* Measures the contenders at the smallest site where one that may matter lacks a time. */
enum plan_status plan_fill_step(struct plan *plan, double longest_call_ns);

/* settle.c */
enum plan_status plan_settle_step(struct plan *plan);

/* ladders.c */
struct plan_shape plan_shape_in_series(const struct plan_series *series, double size);
bool plan_build_ladders(struct plan *plan);
double plan_series_top(const struct plan *plan, const struct plan_series *series);
/* Adds a rung past the end of a series, and measures nothing: one at which a loser may win, or with
 * `only_measured` one that an earlier run added. */
enum plan_status plan_extend_step(struct plan *plan, bool only_measured);

/* sizes.c */
/* Adds the site that is most worth adding, if there is one, and measures nothing. */
enum plan_status plan_place_step(struct plan *plan);

#endif
