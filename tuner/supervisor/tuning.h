/* What a session knows of one kernel: its candidates, their timings, and what is published. */
#ifndef XOVER_TUNER_SUPERVISOR_TUNING_H
#define XOVER_TUNER_SUPERVISOR_TUNING_H

#include "tuner/supervisor/session.h"

enum {
    MAX_MODES = 64 /* combinations of modes in one kernel's results */
};

struct candidate {
    size_t device; /* a first twin */
    struct schedule schedule;
    size_t configuration; /* its place among its variant's schedules */
    char text[SCHEDULE_TEXT_BYTES];
    bool has_passed, has_hung;
    uint64_t criteria; /* by which it passed or was rejected; 0 if the database does not say */
    uint64_t verified_modes; /* a bit for each of tuning->modes that no series has */
    char *rejection;         /* the reason, or NULL */
    double startup_ns;       /* 0 if not measured */
    uint64_t contends_in;    /* a bit for each of tuning->modes, from the latest election */
    bool has_image;
    uint64_t image_key;
    struct candidate *next;
};

struct timing {
    struct candidate *candidate; /* NULL, in an audit's batch: the dispatched call */
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    size_t modes;
    double size;
    bool resident;
    bool is_skipped; /* left unmeasured, being too slow or too large; never stored */
    double taken_s;  /* into this session; 0 if it is from an earlier one */
    enum plan_outcome outcome;
    struct measurement time;
};

struct space {
    struct schedule *schedules;
    size_t count;
    int32_t *values; /* the schedules' parameters, as the planner takes them */
    bool is_absent;  /* the variant's library is */
    char library_version[LIBRARY_VERSION_BYTES];
};

struct tuning {
    struct session *session;
    struct description *description;
    struct space spaces[MAX_VARIANTS];
    struct store_variant variants[MAX_VARIANTS];
    /* As the session found them, but not settled if some are to be verified or timed again. */
    struct store_results *earlier;
    /* A hash of the tolerances, test ranges and generated inputs; 0 without a worker to ask. */
    uint64_t criteria;

    uint64_t modes[MAX_MODES][XOVER_MAX_DIMENSIONS]; /* the series' come first */
    size_t mode_count, series_mode_count;
    struct candidate *candidates;
    struct timing *timings;
    size_t timing_count, timing_capacity;
    struct store_image *images;
    size_t image_count;

    /* An audit times fixed schedules at every shape: with idle threads too, but not where they are
     * hopeless. A calibration leaves that to the planner. */
    bool is_audit;
    bool has_news;     /* since it was last published */
    bool has_measured; /* anything at all in this calibration; compiling is not measuring */
    bool replaces_all; /* earlier results were set aside, and are still in the database */
    char failure[MESSAGE_BYTES]; /* if not empty, why this kernel cannot be calibrated */
};

/* A function below that returns false or NULL has failed the session or the tuning, or has found
 * that the session may not go on. */

/* ---- tuning.c ---- */

/* Checks the description, and lists its schedules. */
xover_status tuning_create(struct session *session, const xover_kernel *kernel,
                           struct tuning **out);
void tuning_destroy(struct tuning *tuning); /* accepts NULL */

/* One of these two comes next. The first checks that the worker has the kernel, and asks it for the
 * libraries' versions and the criteria. The second, for a kernel that cannot be run, takes the
 * published ones. */
xover_status tuning_consult_worker(struct tuning *tuning);
xover_status tuning_assume_libraries(struct tuning *tuning);

struct store_kernel tuning_store_kernel(const struct tuning *tuning);
bool tuning_is_eligible(const struct tuning *tuning, size_t device, size_t variant);

size_t tuning_candidate_count(const struct tuning *tuning);

/* Adds it if it is new. */
struct candidate *tuning_candidate(struct tuning *tuning, size_t device, size_t variant,
                                   size_t configuration);
/* The same schedule as another's, by a route. */
struct candidate *tuning_routed_candidate(struct tuning *tuning, const struct candidate *like,
                                          const struct route *route);
/* NULL too, and no failure, if the text is not one of the schedules here. */
struct candidate *tuning_named_candidate(struct tuning *tuning, size_t device, const char *text);
void tuning_reject(struct tuning *tuning, struct candidate *candidate, const char *reason);

/* The shape's index in tuning->modes, which it is added to if new; MAX_MODES if they are full. */
size_t tuning_modes(struct tuning *tuning, const uint64_t *shape);

/* NULL if there is none. Valid until the next tuning_record. */
struct timing *tuning_timing(const struct tuning *tuning, const struct candidate *candidate,
                             const uint64_t *shape, bool resident);
bool tuning_record(struct tuning *tuning, const struct timing *timing);
/* For one that is known to be new, and is no news. */
bool tuning_append(struct tuning *tuning, const struct timing *timing);

/* Whether it counts: it has a time, and its candidate has not been rejected since. */
bool timing_is_usable(const struct timing *timing);
bool tuning_has_time(const struct tuning *tuning, size_t device);
bool tuning_has_any_time(const struct tuning *tuning);

/* Of all the arrays; negative if the shape is not legal. `size` may be NULL. */
double shape_bytes(const struct description *description, const uint64_t *shape, double *size);

/* ---- loading.c ---- */

/* Takes in the database's results; with `force`, only those of devices that are not measured. */
xover_status tuning_load(struct tuning *tuning, bool force);

/* Verifies again what is out of date, times again what was timed on a busy machine, and has the
 * planner search again on each device where there is something new to try. */
void tuning_reopen(struct tuning *tuning);

/* Has the planner search the device again. */
void tuning_reopen_device(struct tuning *tuning, size_t device);

/* Whether the profile was published with other conditions than the session has. */
bool tuning_has_new_conditions(const struct tuning *tuning);

/* ---- freshness.c ---- */

enum freshness {
    FRESH,
    STALE,
    MISSING
};

/* The one of the same back end and name; NULL if there is none. */
const struct store_variant *find_variant(const struct store_kernel *kernel,
                                         const struct store_variant *like);

const char *freshness_name(enum freshness freshness);

/* Judges what tuning_load found. Fresh results have a reason if calibration would renew them. */
enum freshness tuning_freshness(const struct tuning *tuning, char reason[MESSAGE_BYTES]);

/* ---- renewal.c ---- */

enum verdict_age {
    VERDICT_CURRENT, /* or there is none */
    VERDICT_UNDATED, /* from a release that did not store its criteria */
    VERDICT_STALE    /* reached by other criteria */
};

enum verdict_age verdict_age(const struct tuning *tuning, const struct candidate *candidate);

/* On a device that the session measures. */
bool tuning_has_verdict_aged(const struct tuning *tuning, enum verdict_age age);

/* Whether enough of those devices' timings are from a busy machine to be worth taking again. */
bool tuning_was_busy(const struct tuning *tuning);

/* Each keeps what it has no time for, and the second what it could not improve. */
void tuning_verify_again(struct tuning *tuning);
void tuning_time_again(struct tuning *tuning);

/* ---- forecast.c ---- */

/* A call's likely time, from the timings so far; 0 if they say nothing. */
double forecast_ns(const struct tuning *tuning, const struct timing *call);

/* Whether the call would take long, and only to lose by far. */
bool forecast_is_hopeless(const struct tuning *tuning, const struct timing *call);

/* Whether the shape has so few tiles that the schedule runs just as one with fewer threads does.
 * Calibration says that it cannot run there: that saves time, and the choices name the threads
 * that are really used. */
bool schedule_has_idle_threads(const struct tuning *tuning, const struct schedule *schedule,
                               const uint64_t *shape);

/* ---- batch.c ---- */

struct request_entry tuning_request_entry(const struct tuning *tuning,
                                          const struct candidate *candidate);

/* Unless its verdict is current and covers the shape's modes. Times nothing. */
bool tuning_verify(struct tuning *tuning, struct candidate *candidate, const uint64_t *shape);

/* Takes timings that have only `candidate` and `resident`. Verifies those that need it, measures
 * them interleaved, fills them in and records them. */
bool tuning_run_batch(struct tuning *tuning, const uint64_t *shape, struct timing *timings,
                      size_t count, enum effort effort);

/* ---- planning.c ---- */

enum scope {
    SCOPE_CPU,
    SCOPE_MEASURED, /* the devices that the session measures */
    SCOPE_ALL
};

/* The planner, joined to a tuning. */
struct planning;

struct planning *planning_create(struct tuning *tuning, enum scope scope);
void planning_destroy(struct planning *planning); /* accepts NULL */
struct plan *planning_plan(const struct planning *planning);
struct candidate *planning_candidate(struct planning *planning, struct plan_candidate candidate);

/* The series' largest size whose arrays fit in the memory that a session may use. */
double series_reach(const struct description *description, size_t series);

/* ---- routes.c ---- */

/* A device's least time at a shape, with the data where it runs; NULL if it has none. */
const struct timing *tuning_best_run(const struct tuning *tuning, size_t device,
                                     const uint64_t *shape);

/* These follow the planner's work: it ranks schedules, and knows nothing of routes. */
bool tuning_lacks_routes(struct tuning *tuning);
bool tuning_time_routes(struct tuning *tuning);
void tuning_elect_routes(struct tuning *tuning);

/* ---- contenders.c ---- */

const xover_variant *candidate_variant(const struct tuning *tuning,
                                       const struct candidate *candidate);

/* Sets each candidate's `contends_in` from the timings so far. */
bool tuning_elect(struct tuning *tuning);

/* Elects, and takes the images that the contenders lack. */
bool tuning_collect_images(struct tuning *tuning);

/* Those that the elected contenders lack, from their published images. */
bool tuning_measure_startups(struct tuning *tuning);

/* ---- publish.c ---- */

/* Publishes the timings so far, with the contenders and choices that follow from them. */
bool tuning_publish(struct tuning *tuning, bool is_settled);

#endif
